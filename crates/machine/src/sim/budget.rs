//! The limit on a run's length.

use prismc_workload::RunError;

/// How many more instructions a run may execute.
#[derive(Debug)]
pub struct StepBudget(pub u64);

impl StepBudget {
    /// Pays for `steps` instructions.
    #[inline]
    pub fn spend(&mut self, steps: u64) -> Result<(), RunError> {
        self.0 = self.0.checked_sub(steps).ok_or(RunError::Timeout)?;
        Ok(())
    }
}
