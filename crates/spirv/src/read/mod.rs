//! Translates one entry point to IR in a single walk, inlining calls as it meets them.
//!
//! Each SPIR-V id gets a [`Meaning`]. Only scalars and vectors become IR values: aggregates are lists of them, and
//! pointers and handles are resolved here. Whatever does not fit the IR's scoping (phis, results of early returns,
//! values used after their region) goes through a local variable, which the optimizer turns back into SSA. What the IR
//! has no words for is an error, or for SPIR-V output [`opaque`].

mod arithmetic;
mod composite;
mod constants;
mod control;
mod debug;
mod emit;
mod float;
mod glsl;
mod image;
mod invariant;
mod matrix;
mod memory;
mod opaque;
mod subgroup;
mod switch;
mod sync;
mod tables;
mod types;
mod values;
mod variables;

use prismc_ir::{Builder, Flags, Limit, Op as Ir, Shader, Stage, Value, Var};
use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionMode, Op};

use self::control::{Call, Join};
use self::image::Handle;
use self::memory::{Cell, Pointer};
use self::types::{Ty, Types};
use self::values::{Entry, Meaning};
use crate::binary::{IdMap, Instruction, instructions};
use crate::error::{bail, ensure, error, unsupported};
use crate::template::Template;
use crate::validate::Validator;
use crate::{EntryPoint, Error, Module, Origin, Program, ReadOptions, Result, opcodes};

struct Reader<'a> {
    module: &'a Module<'a>,
    entry: &'a EntryPoint,
    options: &'a ReadOptions<'a>,
    /// Everything but the code, which is in `builder`.
    shader: Shader,
    builder: Builder,
    origin: Origin,
    ids: IdMap<Entry>,
    types: Types,
    /// The leaves of aggregates and the indices of paths.
    pool: Vec<Value>,
    pointers: Vec<Pointer>,
    handles: Vec<Handle>,
    cells: Vec<Cell>,
    /// Why some declarations could not be read. That is an error only if the entry point uses them.
    refusals: Vec<Error>,
    joins: Vec<Join>,
    calls: Vec<Call>,
    calls_started: u32,
    /// Numbers the present stretch of code without branches.
    stretch: u32,
    /// The variable of each phi, by its offset and the number of its call.
    phis: FxHashMap<(u32, u32), Pointer>,
    /// The values whose block has ended.
    hidden: Vec<bool>,
    /// The variables that carry hidden values to their later uses.
    escapes: FxHashMap<Value, Var>,
    tables: tables::Tables,
    template_numbers: FxHashMap<Template, u32>,
    opaque_types: FxHashMap<Value, Ty>,
    /// Made when it is first needed.
    validator: Option<Validator<'a>>,
    /// The float freedoms of the present instruction at 16, 32 and 64 bits.
    freedoms: [Flags; 3],
    value_names: Vec<(Value, String)>,
    /// The work that may still be done.
    fuel: usize,
}

impl Module<'_> {
    /// Translates the entry point with this index.
    pub fn read(&self, entry: usize, options: &ReadOptions) -> Result<Program> {
        let entry_point = self.entry_points().get(entry).ok_or_else(|| error!("there is no entry point {entry}"))?;
        let stage = entry_point.stage.ok_or_else(|| error!("{:?} shaders are not supported", entry_point.model))?;
        if !options.for_spirv && !matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute) {
            unsupported!("the {stage} stage");
        }
        options.limits.check(Limit::EntryPoints, self.entry_points().len()).map_err(Error::new)?;
        let mut reader = Reader {
            module: self,
            entry: entry_point,
            options,
            shader: Shader::new(stage, &entry_point.name),
            builder: Builder::with_capacity(self.words.len() / 4),
            origin: Origin { entry, default_freedoms: [Flags::FAST; 3], ..Origin::default() },
            ids: IdMap::for_module(self.words),
            types: Types::default(),
            pool: Vec::with_capacity(256),
            pointers: Vec::with_capacity(self.words.len() / 16),
            handles: Vec::new(),
            cells: Vec::new(),
            refusals: Vec::new(),
            joins: Vec::new(),
            calls: Vec::new(),
            calls_started: 0,
            stretch: 0,
            phis: FxHashMap::default(),
            hidden: Vec::new(),
            escapes: FxHashMap::default(),
            tables: tables::Tables::default(),
            template_numbers: FxHashMap::default(),
            opaque_types: FxHashMap::default(),
            validator: None,
            freedoms: [Flags::FAST; 3],
            value_names: Vec::new(),
            // The entry points share the allowance, since SPIR-V output holds them all at once.
            fuel: self.words.len() + options.limits[Limit::Inlining] as usize / self.entry_points().len(),
        };
        reader.translate().map_err(|error| error.in_source(reader.shader.describe(reader.builder.pos)))?;
        let Reader { mut shader, builder, origin, value_names, .. } = reader;
        shader.func = builder.func;
        invariant::make_slices_exact(&mut shader);
        Ok(Program { shader, origin, value_names })
    }
}

impl<'a> Reader<'a> {
    fn translate(&mut self) -> Result<()> {
        let module = self.module;
        self.debug_declarations()?;
        let mut size_builtin = None;
        for inst in instructions(module.words, module.declarations_start..module.functions_start) {
            let inst = inst?;
            self.declaration(inst).map_err(|error| error.at(inst.at))?;
            if matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite)
                && module.decoration(inst.word(1)?, Decoration::BuiltIn) == Some(spirv::BuiltIn::WorkgroupSize as u32)
            {
                size_builtin = Some(inst);
            }
        }
        for &inst in &module.preamble {
            if matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId) && inst.word(0)? == self.entry.function {
                self.execution_mode(inst, size_builtin.is_some()).map_err(|error| error.at(inst.at))?;
            }
        }
        if let Some(inst) = size_builtin.filter(|_| self.shader.stage.has_workgroups()) {
            self.workgroup_size_from_ids(inst.rest(2)?).map_err(|error| error.at(inst.at))?;
        }
        self.call(self.entry.function, &[])?;
        if !self.builder.is_terminated() {
            self.builder.effect(Ir::Return, &[]);
        }
        self.store_escapes();
        Ok(())
    }

    /// Reads an instruction outside the functions.
    fn declaration(&mut self, inst: Instruction<'a>) -> Result<()> {
        let (id, declared) = match inst.op {
            Op::Line | Op::NoLine => return Ok(()),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => return self.extended(inst),
            Op::Variable => (inst.word(1)?, self.global_variable(inst)),
            op if op.is_type() => (inst.word(0)?, self.read_or_carry(inst, Self::declare_type, Self::carry_type)),
            op if op.is_constant() || op == Op::Undef => {
                (inst.word(1)?, self.read_or_carry(inst, Self::declare_constant, Self::carry_constant))
            }
            op => bail!("Op{op:?} is not supported among the declarations"),
        };
        if let Err(error) = declared {
            // Another entry point may be the only one that needs it.
            if self.module.entry_points().len() == 1 {
                return Err(error);
            }
            self.ids.entry(id).meaning = self.refuse(error.at(inst.at));
        }
        Ok(())
    }

    /// The meaning of an id whose every use is this error.
    fn refuse(&mut self, error: Error) -> Meaning {
        self.refusals.push(error);
        Meaning::Refused(self.refusals.len() as u32 - 1)
    }

    fn execution_mode(&mut self, inst: Instruction, size_is_builtin: bool) -> Result<()> {
        let number = inst.word(1)?;
        let operands = inst.rest(2)?;
        match ExecutionMode::from_u32(number).ok_or_else(|| error!("execution mode {number} is unknown"))? {
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId if size_is_builtin => {}
            ExecutionMode::LocalSize => self.set_workgroup_size(operands)?,
            ExecutionMode::LocalSizeId => self.workgroup_size_from_ids(operands)?,
            ExecutionMode::DerivativeGroupQuadsKHR => self.shader.square_quads = true,
            ExecutionMode::EarlyFragmentTests => self.shader.early_tests = true,
            mode => return self.float_mode(mode, inst),
        }
        Ok(())
    }

    fn workgroup_size_from_ids(&mut self, ids: &[u32]) -> Result<()> {
        let mut size = Vec::new();
        for &id in ids {
            let (extent, overridable) = self.integer_constant(id)?;
            self.shader.workgroup_size_overridable |= overridable;
            size.push(u32::try_from(extent).unwrap_or(u32::MAX).max(overridable.into()));
        }
        self.set_workgroup_size(&size)
    }

    fn set_workgroup_size(&mut self, size: &[u32]) -> Result<()> {
        ensure!(self.shader.stage.has_workgroups(), "{} shaders have no workgroup size", self.shader.stage);
        let invocations = size.iter().try_fold(1u32, |product, &extent| product.checked_mul(extent));
        match (size.try_into(), invocations) {
            (Ok(size), Some(1..)) => self.shader.workgroup_size = size,
            _ => bail!("{size:?} is not a valid workgroup size"),
        }
        Ok(())
    }

    /// Reads an instruction inside a block, other than a call or control flow.
    #[inline]
    fn instruction(&mut self, inst: Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Load => self.load_instruction(inst),
            Op::Store => self.store_instruction(inst),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain => self.access_chain(inst),
            Op::Variable => self.function_variable(inst),
            Op::CopyMemory => self.copy_memory(inst),
            Op::ArrayLength => self.array_length(inst),
            Op::Phi => self.phi(inst),
            Op::Undef => self.declare_constant(inst),
            Op::Line => self.set_line(inst.word(0)?, inst.word(1)?, inst.word(2)?),
            Op::NoLine => self.set_line(0, 0, 0),
            Op::Nop | Op::LoopMerge | Op::SelectionMerge | Op::AssumeTrueKHR => Ok(()),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.extended(inst),
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(inst),
            Op::EmitVertex => self.stage_effect(inst, Stage::Geometry, Ir::EmitVertex),
            Op::EndPrimitive => self.stage_effect(inst, Stage::Geometry, Ir::EndPrimitive),
            Op::DemoteToHelperInvocation => self.stage_effect(inst, Stage::Fragment, Ir::Demote),
            Op::IsHelperInvocationEXT => {
                self.require_stage(inst, Stage::Fragment)?;
                let is_helper = self.push(Ir::IsHelper, prismc_ir::Type::BOOL, &[]);
                self.define_leaf(inst, is_helper)
            }
            Op::ReadClockKHR => self.clock(inst),
            Op::SampledImage | Op::Image | Op::ImageTexelPointer => self.derive_handle(inst),
            Op::Bitcast if self.casts_logical_pointer(inst)? => self.defer(inst),
            Op::AtomicIIncrement | Op::AtomicIDecrement => self.atomic(inst),
            op if opcodes::read_atomic(op).is_some() => self.atomic(inst),
            op if image::is_access(op) => self.image_instruction(inst),
            op if subgroup::is_subgroup(op) => self.subgroup_instruction(inst),
            _ => self.computation(inst),
        }
    }

    fn require_stage(&self, inst: Instruction, stage: Stage) -> Result<()> {
        ensure!(self.shader.stage == stage, "Op{:?} is only for {stage} shaders", inst.op);
        Ok(())
    }

    /// Emits an unconditional effect that only one stage has.
    fn stage_effect(&mut self, inst: Instruction, stage: Stage, op: Ir) -> Result<()> {
        self.require_stage(inst, stage)?;
        let always = [self.builder.constant(prismc_ir::Scalar::Bool, 1)];
        self.builder.effect(op, if stage == Stage::Fragment { &always } else { &[] });
        Ok(())
    }

    /// Accounts for work, so that no module takes unbounded time or memory.
    #[inline]
    fn spend(&mut self, work: usize) -> Result<()> {
        self.fuel =
            self.fuel.checked_sub(work).ok_or_else(|| Error::new(self.options.limits.refusal(Limit::Inlining)))?;
        Ok(())
    }
}
