//! Comparing SPIR-V before and after the optimizer, and the interpreter, on a Vulkan device.

use std::collections::BTreeMap;

use prismc_check::{Bounds, Verdict};
use prismc_interp::Deviant;
use prismc_vulkan::ProgramOptions;
use prismc_workload::{Outcome, RunError, Workload};

use crate::error::{Error, Result};
use crate::{Comparison, EntryPoint};

/// An open Vulkan device.
///
/// Its driver runs inside this process. A shader can crash it, or keep it busy for good, so a caller that must
/// survive that opens the device in a process of its own, as the command does.
pub struct Device(prismc_vulkan::Device);

impl Device {
    /// Loads Vulkan and opens the first Vulkan 1.3 device that has `VK_EXT_robustness2`.
    pub fn open() -> Result<Self> {
        prismc_vulkan::Device::open().map(Self).map_err(Error::new)
    }

    /// The name that the driver gives the device.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// A function that runs workloads with one module.
    fn runner(&self, words: &[u32], options: &ProgramOptions) -> impl FnMut(&Workload) -> Result<Outcome, RunError> {
        let mut program = self.0.program(words, options).map_err(RunError::from);
        move |workload| program.as_mut().map_err(|error| error.clone())?.run(workload)
    }
}

impl EntryPoint<'_> {
    /// Runs the original SPIR-V on a device and compares it with the interpreter, and then does so with the optimized
    /// SPIR-V where that differs from the original. `report` gets each of the two steps as soon as it is done.
    pub fn check_on(&self, device: &Device, report: impl FnMut(Comparison)) -> Result<()> {
        self.with_stack(|| self.compare_on(device, report))
    }

    fn compare_on(&self, device: &Device, mut report: impl FnMut(Comparison)) -> Result<()> {
        if self.source.partner.is_some() {
            return Err(self.source.error("a linked shader cannot be checked on a device, which runs one stage"));
        }
        let (options, subgroup_size) = (self.source.options.clone().verify(true), device.0.subgroup_size());
        let subject = self.subject(|shader| Ok(prismc_check::portable_cases(shader, subgroup_size)))?;
        let (original, mut specialization) = if self.bytecode().is_some() {
            (self.source.write_spirv(&[*self], |_| {})?, Vec::new())
        } else {
            let (module, program) = self.read_spirv(&subject.overrides)?;
            (self.spirv()?.0.to_vec(), module.specialization(&program))
        };
        specialization.retain(|constant| subject.overrides.iter().any(|set| set.0 == constant.0));
        let (shader, pipeline) =
            (&subject.shader, ProgramOptions { entry: Some(self.name().to_owned()), specialization });
        let mut report = |step: &str, verdict| report(subject.comparison(step, verdict));
        let cases = match &subject.cases {
            Ok(cases) => cases,
            Err(reason) => {
                report("device", Verdict::Inconclusive(reason.clone()));
                return Ok(());
            }
        };
        // For each seed: the bounds, and what the original gave.
        let start = |case| (Bounds::new(shader, case, subgroup_size, Deviant::Device), None);
        let mut known: BTreeMap<_, _> = cases.iter().map(|case| (case.seed, start(case))).collect();

        let mut run = device.runner(&original, &pipeline);
        let verdict = prismc_check::over_cases(cases, |case| {
            let (bounds, original) = known.get_mut(&case.seed).expect("each case has its bounds");
            let found = run(&case.workload);
            *original = found.clone().ok();
            bounds.judge(found, None)
        });
        report("original on the device", verdict);

        let optimized = self.source.write_spirv(&[*self], |shader| options.run_optimizer(shader))?;
        let mut run = device.runner(&optimized, &pipeline);
        let verdict = prismc_check::over_cases(cases, |case| {
            let (bounds, original) = known.get_mut(&case.seed).expect("each case has its bounds");
            bounds.judge(run(&case.workload), original.as_ref())
        });
        report("optimized on the device", verdict);
        Ok(())
    }
}
