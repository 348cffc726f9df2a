//! Running a compute shader.

use prismc_ir::{Function, Limit, Op, Shader, Space, Stage};
use prismc_workload::{Buffer, Launch, Outcome, RunError, Slot, Workload};

use crate::error::Result;
use crate::{EntryPoint, Target};

/// What a compute shader runs on: a number of workgroups, buffers and push constants.
#[derive(Clone, Debug)]
#[must_use]
pub struct Dispatch(Workload);

impl Dispatch {
    /// A dispatch of this many workgroups along x, y and z, without buffers.
    pub fn new(groups: [u32; 3]) -> Self {
        Self(Workload::new(Launch::Compute { groups }))
    }

    /// Binds a uniform or storage buffer. Past its end, reads give zero and writes are dropped.
    pub fn buffer(mut self, set: u32, binding: u32, bytes: impl Into<Vec<u8>>) -> Self {
        self.0.resources.buffers.insert(Slot::new(set, binding), Buffer { bytes: bytes.into() });
        self
    }

    /// Sets the push constants.
    pub fn push_constants(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.0.push_constants.bytes = bytes.into();
        self
    }

    /// The set, the binding and the bytes of each buffer, in order.
    pub fn buffers(&self) -> impl Iterator<Item = (u32, u32, &[u8])> {
        self.0.resources.buffers.iter().map(|(slot, buffer)| (slot.set, slot.binding, &buffer.bytes[..]))
    }
}

impl EntryPoint<'_> {
    /// Runs a compute shader, and leaves its results in the buffers of `dispatch`.
    ///
    /// With a target, its simulator runs the machine code. Without one, the interpreter runs the unoptimized IR.
    pub fn run(&self, target: Option<Target>, dispatch: &mut Dispatch) -> Result<()> {
        dispatch.0.step_limit = self.source.options.limits()[Limit::Steps];
        dispatch.0.resources = self.with_stack(|| self.outcome(target, &dispatch.0))?.resources;
        Ok(())
    }

    fn outcome(&self, target: Option<Target>, workload: &Workload) -> Result<Outcome> {
        let shader = self.read()?;
        if shader.stage != Stage::Compute {
            return Err(self
                .source
                .error(format_args!("only compute shaders can be run, and this is a {} shader", shader.stage)));
        }
        self.check_bindings(&shader, workload)?;
        let options = &self.source.options;
        let outcome = match target {
            Some(target) => {
                self.generate(&self.lower(target, shader, options)?, options)?.executable.simulate(workload)
            }
            None => {
                let defaults = prismc_interp::Options::default();
                let subgroup_size = options.subgroup_size.unwrap_or(defaults.subgroup_size);
                let options = prismc_interp::Options { subgroup_size, ..defaults };
                prismc_interp::run(&shader, workload, &options).map(|run| run.outcome)
            }
        };
        outcome.map_err(|error| match error {
            RunError::Timeout => self.source.error(options.limits().refusal(Limit::Steps)),
            _ => self.source.error(format_args!("the run failed: {error}")),
        })
    }

    /// Refuses a shader that reads or writes something that the dispatch does not give it.
    fn check_bindings(&self, shader: &Shader, workload: &Workload) -> Result<()> {
        let mut missing = None;
        shader.func.walk(Function::BODY, &mut |value| {
            let var = match shader.func[value].op {
                Op::Load(place) | Op::Store(place) | Op::Atomic(place, ..) => place.var(),
                Op::ArrayLength(var) => Some(var),
                Op::Image(_) => return missing = Some("an image, which a dispatch cannot bind".to_owned()),
                _ => None,
            };
            let Some(variable) = var.map(|var| &shader.vars[var]) else { return };
            let slot = Slot::new(variable.binding.set, variable.binding.binding);
            if variable.space.has_descriptors() && !workload.resources.buffers.contains_key(&slot) {
                missing.get_or_insert_with(|| format!("buffer {slot}, which is not given"));
            } else if variable.space == Space::Push && workload.push_constants.bytes.is_empty() {
                missing.get_or_insert_with(|| "push constants, which are not given".to_owned());
            }
        });
        missing.map_or(Ok(()), |missing| Err(self.source.error(format_args!("the shader uses {missing}"))))
    }
}
