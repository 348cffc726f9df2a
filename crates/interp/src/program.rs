//! What is worked out once before a shader runs.

use prismc_ir::{Barrier, Function, IdVec, IoLeaf, Op, PathLayout, Place, Scope, Shader, Space, Stage, Value, Var};
use prismc_workload::{Launch, Pixel, RunError, Slot, Workload};
use smallvec::SmallVec;

use crate::image::changes_image;
use crate::io::split_interpolate;
use crate::{Deviant, Deviation, Options};

/// The most bytes in an invocation's own variables, and in a workgroup's.
const MAX_VARIABLE_BYTES: u64 = 1 << 18;
/// The most bytes in the registers of the subgroups that are under way at once.
const MAX_REGISTER_BYTES: u64 = 1 << 30;
const MAX_WORKGROUP_SIZE: u64 = 1024;

pub(crate) struct Program<'a> {
    pub shader: &'a Shader,
    pub func: &'a Function,
    pub workload: &'a Workload,
    /// The pixel of each lane, across all subgroups of a fragment shader.
    pub pixels: Vec<Pixel>,
    pub subgroup_size: usize,
    pub step_limit: u64,
    pub keeps_denormals: bool,
    pub deviation: Option<Deviation>,
    /// The register column of each value's first component.
    pub columns: IdVec<Value, usize>,
    pub column_count: usize,
    /// The constants, undefined values and specialization constants that are used.
    pub globals: Vec<Value>,
    pub use_counts: IdVec<Value, u32>,
    /// For each access by path.
    pub paths: IdVec<Value, Option<Box<PathLayout>>>,
    /// Where each local, input or output variable that is used lies among an invocation's own bytes.
    pub private_offsets: IdVec<Var, Option<usize>>,
    pub private_size: usize,
    /// The scalars of the input and output variables that are used.
    pub leaves: IdVec<Var, SmallVec<[IoLeaf; 4]>>,
    pub used: IdVec<Var, bool>,
    pub written: IdVec<Var, bool>,
    pub writes_device_memory: bool,
    /// The size of the smallest scalar that is stored where other invocations can see it.
    pub granule: usize,
    /// No invocation can affect another except through a derivative.
    pub lanes_are_independent: bool,
    /// Whether any barrier makes a subgroup wait for its workgroup.
    pub waits: bool,
}

impl<'a> Program<'a> {
    pub fn new(shader: &'a Shader, workload: &'a Workload, options: &Options) -> Result<Self, RunError> {
        check_launch(shader, workload, options)?;
        let (func, vars) = (&shader.func, shader.vars.len());
        let mut program = Program {
            shader,
            func,
            workload,
            pixels: if let Launch::Fragment(triangle) = &workload.launch {
                triangle.quads().concat()
            } else {
                Vec::new()
            },
            subgroup_size: options.subgroup_size as usize,
            step_limit: options.step_limit.min(workload.step_limit / u64::from(options.subgroup_size)),
            keeps_denormals: options.keeps_denormals,
            deviation: None,
            columns: IdVec::filled(func.insts.len(), 0),
            column_count: 0,
            globals: Vec::new(),
            use_counts: func.use_counts(),
            paths: IdVec::filled(func.insts.len(), None),
            private_offsets: IdVec::filled(vars, None),
            private_size: 0,
            leaves: IdVec::filled(vars, SmallVec::new()),
            used: IdVec::filled(vars, false),
            written: IdVec::filled(vars, false),
            writes_device_memory: false,
            granule: 4,
            lanes_are_independent: shader.stage != Stage::Compute,
            waits: false,
        };
        func.walk(Function::BODY, &mut |value| program.note(value));
        for (value, inst) in func.insts.pairs() {
            if inst.op.is_global() && program.use_counts[value] > 0 {
                program.allocate(value);
                program.globals.push(value);
            }
        }
        program.place_variables()?;
        program.check_registers()?;
        Ok(program)
    }

    fn allocate(&mut self, value: Value) {
        self.columns[value] = self.column_count;
        self.column_count += usize::from(self.func.ty(value).components);
    }

    fn note(&mut self, value: Value) {
        let func = self.func;
        self.allocate(value);
        match func[value].op {
            Op::Region(id) => {
                func.regions[id].params.iter().chain(&func.regions[id].results).for_each(|&v| self.allocate(v))
            }
            Op::Load(place) | Op::Store(place) | Op::Atomic(place, ..) => self.note_access(value, place),
            Op::Interpolate(var, _) => {
                self.used[var] = true;
                self.note_path(value, var, split_interpolate(func, value).0);
            }
            Op::Image(image) if changes_image(image.kind) => {
                self.written[image.image] = true;
                self.lanes_are_independent = false;
            }
            Op::Barrier(barrier) => self.waits |= self.waits_at(barrier),
            Op::Subgroup(_) => self.lanes_are_independent = false,
            _ => {}
        }
    }

    fn note_access(&mut self, value: Value, place: Place) {
        let (path, data) = self.func.split_access(value);
        if let Place::Path(var) = place {
            self.note_path(value, var, self.shader.split_path(var, path).1);
        }
        match place.var() {
            Some(var) => {
                self.used[var] = true;
                self.written[var] |= !data.is_empty();
            }
            None => self.writes_device_memory |= !data.is_empty(),
        }
        let is_private = place.var().is_some_and(|var| is_private(self.shader.vars[var].space));
        if let (Some(&stored), false) = (data.first(), is_private) {
            self.granule = self.granule.min(self.func.ty(stored).scalar.bytes() as usize);
            self.lanes_are_independent = false;
        }
    }

    fn note_path(&mut self, value: Value, var: Var, indices: &[Value]) {
        self.paths[value] = self.shader.follow(self.func, var, indices).map(Box::new);
    }

    fn place_variables(&mut self) -> Result<(), RunError> {
        let mut bytes = 0;
        for (var, variable) in self.shader.vars.pairs() {
            let is_initialized_output = variable.space == Space::Output && variable.initializer.is_some();
            if !self.used[var] && !is_initialized_output {
                continue;
            }
            let size = self.shader.types.size(variable.ty);
            if is_private(variable.space) {
                self.private_offsets[var] = Some(self.private_size);
                self.private_size += size as usize;
            }
            if is_private(variable.space) || variable.space == Space::Shared {
                bytes += u64::from(size);
            }
            if matches!(variable.space, Space::Input | Space::Output) {
                let unplaced = || RunError::Unsupported(format!("`{}` has no usable location", variable.name));
                self.leaves[var] = self.shader.io_leaves(var).ok_or_else(unplaced)?;
            }
        }
        if bytes > MAX_VARIABLE_BYTES {
            return Err(RunError::Unsupported(format!("{bytes} bytes of local and shared variables")));
        }
        Ok(())
    }

    /// Each value has registers of its own, and at a barrier all subgroups of a workgroup hold theirs.
    fn check_registers(&self) -> Result<(), RunError> {
        let invocations = if self.waits { self.shader.workgroup_size.iter().product() } else { 1 };
        let lanes = u64::from(invocations).next_multiple_of(self.subgroup_size as u64);
        match lanes * self.column_count as u64 * size_of::<u64>() as u64 {
            0..=MAX_REGISTER_BYTES => Ok(()),
            bytes => Err(RunError::Unsupported(format!("{bytes} bytes of values in the interpreter"))),
        }
    }

    /// Whether a subgroup must wait for its workgroup at this barrier.
    pub fn waits_at(&self, barrier: Barrier) -> bool {
        barrier.execution >= Scope::Workgroup && self.shader.stage == Stage::Compute
    }

    /// The deviation, if it also reaches the fixed-function units.
    pub fn device_deviation(&self) -> Option<Deviation> {
        self.deviation.filter(|deviation| deviation.of == Deviant::Device)
    }

    /// The descriptor at `element` of a variable.
    pub fn slot(&self, var: Var, element: u32) -> Slot {
        let binding = self.shader.vars[var].binding;
        Slot::new(binding.set, binding.binding).at(element)
    }

    /// The error for a run in which `what` happened at this instruction.
    pub fn undefined(&self, value: Value, what: &str) -> RunError {
        match self.shader.describe(self.func[value].pos) {
            Some(place) => RunError::Undefined(format!("{what} at {place}")),
            None => RunError::Undefined(what.to_owned()),
        }
    }
}

/// Whether each invocation has its own copy.
pub(crate) fn is_private(space: Space) -> bool {
    matches!(space, Space::Local | Space::Input | Space::Output)
}

fn check_launch(shader: &Shader, workload: &Workload, options: &Options) -> Result<(), RunError> {
    let launched = match workload.launch {
        Launch::Compute { .. } => Stage::Compute,
        Launch::Vertex(_) => Stage::Vertex,
        Launch::Fragment(_) => Stage::Fragment,
    };
    let [x, y, z] = shader.workgroup_size.map(u64::from);
    let problem = if shader.stage != launched {
        format!("a {} shader on a {launched} workload", shader.stage)
    } else if !(4..=64).contains(&options.subgroup_size) || !options.subgroup_size.is_power_of_two() {
        format!("subgroups of {}", options.subgroup_size)
    } else if !(1..=MAX_WORKGROUP_SIZE).contains(&(x * y).saturating_mul(z))
        || (shader.square_quads && (x | y) % 2 == 1)
    {
        format!("workgroups of {x} by {y} by {z}")
    } else {
        return Ok(());
    };
    Err(RunError::Unsupported(problem))
}
