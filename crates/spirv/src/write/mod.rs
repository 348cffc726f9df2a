//! Writes optimized entry points back as SPIR-V.
//!
//! The IR knows only what it needs of a module's interface, so declarations are not rebuilt from it. They are copied
//! from the original, decorations and all, when something first refers to them ([`Declarations`]). Each entry point
//! becomes one function, in one walk over its regions ([`Writer`]).

mod arithmetic;
mod callbacks;
mod code;
mod control;
mod declarations;
mod float;
mod image;
mod integer;
mod jumps;
mod long;
mod matrix;
mod memory;
mod narrow;
mod opaque;
mod precision;
mod sections;
mod signs;
mod subgroup;
mod sync;
mod types;
mod values;
mod vectors;

use prismc_ir::{Function, IdVec, Op as Ir, Pos, RegionId, Shader, Value, Var};
use rustc_hash::FxHashMap;
use spirv::{Capability, FunctionControl, Op};

pub(crate) use self::types::literal;

use self::callbacks::Callbacks;
use self::code::Code;
use self::control::Frame;
use self::declarations::Declarations;
use self::jumps::Plan;
use self::memory::Variable;
use self::values::Slot;
use crate::error::{ensure, error};
use crate::validate::Validator;
use crate::{Module, Origin, Program, Result, WriteOptions};

/// Writes one entry point's function.
struct Writer<'w, 'a> {
    module: &'a Module<'a>,
    out: &'w mut Declarations<'a>,
    shader: &'w Shader,
    /// The shader's code, or a copy that does without arithmetic on storage-only types.
    func: &'w Function,
    origin: &'w Origin,
    code: Code,
    slots: IdVec<Value, Slot>,
    /// Whether each integer value had best get a signed type.
    signs: IdVec<Value, bool>,
    opaque_types: FxHashMap<Value, u32>,
    callbacks: Callbacks,
    uses: IdVec<Value, u32>,
    /// Whether a storage buffer can change, or be seen to change, while the function runs.
    writes_buffers: bool,
    variables: IdVec<Var, Option<Variable>>,
    /// The ids of the module's variables that the function refers to.
    referenced: Vec<u32>,
    plans: IdVec<RegionId, Plan>,
    /// The open constructs, outermost first.
    frames: Vec<Frame>,
    /// The label of the block that is being written; `None` after a terminator.
    label: Option<u32>,
    /// The last label that is neither a header nor a merge block.
    plain_label: u32,
    /// The frame of the loop whose header is being written.
    header: Option<usize>,
    /// The source position that `OpLine` last set in this block.
    line: Pos,
}

impl Module<'_> {
    /// A module with these entry points, which were read from this one with the same options.
    ///
    /// It has this module's version, capabilities and interface, used or not.
    pub fn write(&self, programs: &[Program], options: WriteOptions) -> Result<Vec<u32>> {
        ensure!(!programs.is_empty(), "there is no entry point to write");
        Validator::new(self).globals()?;
        let mut out = Declarations::new(self, &programs[0].origin.frozen, options)?;
        let mut functions = Vec::with_capacity(self.words.len() - self.functions_start);
        let mut entries = Vec::new();
        for Program { shader, origin, .. } in programs {
            let entry = self.entry_points().get(origin.entry);
            let entry = entry.ok_or_else(|| error!("the entry point was not read from this module"))?;
            let widened = narrow::widen(&shader.func, |scalar| out.is_storage_only(scalar));
            let writer = Writer::new(&mut out, shader, widened.as_ref().unwrap_or(&shader.func), origin);
            let (function, referenced) = writer.function(&mut functions);
            out.rename(entry.function, function);
            entries.push(sections::Entry { original: entry, function, referenced });
        }
        sections::assemble(out, &entries, &functions)
    }
}

impl<'w, 'a> Writer<'w, 'a> {
    fn new(out: &'w mut Declarations<'a>, shader: &'w Shader, func: &'w Function, origin: &'w Origin) -> Self {
        let mut writer = Self {
            module: out.module,
            out,
            shader,
            func,
            origin,
            code: Code::with_capacity(4 * func.insts.len()),
            slots: IdVec::filled(func.insts.len(), Slot::default()),
            signs: IdVec::default(),
            opaque_types: FxHashMap::default(),
            callbacks: Callbacks::default(),
            uses: func.use_counts(),
            writes_buffers: memory::writes_buffers(shader, func),
            variables: IdVec::filled(shader.vars.len(), None),
            referenced: Vec::new(),
            plans: jumps::plan(func),
            frames: Vec::new(),
            label: None,
            plain_label: 0,
            header: None,
            line: Pos::default(),
        };
        writer.signs = writer.choose_signs();
        writer.opaque_types = writer.infer_opaque_types();
        writer
    }

    /// Appends the function to `words`. Returns its id, and those of the module's variables that it refers to.
    fn function(mut self, words: &mut Vec<u32>) -> (u32, Vec<u32>) {
        let void = self.out.intern(Op::TypeVoid, &[]);
        let signature = self.out.intern(Op::TypeFunction, &[void]);
        let (id, entry) = (self.out.fresh(), self.out.fresh());
        self.effect(Op::Function, &[void, id, FunctionControl::NONE.bits(), signature]);
        self.begin_block(entry);
        self.code.mark_variables();
        self.block(Function::BODY);
        self.effect(Op::FunctionEnd, &[]);
        let finished = self.code.finish(words);
        if let Err(error) = finished.and_then(|()| self.callbacks.copy(self.out, words, &mut self.referenced)) {
            self.out.fail(error);
        }
        self.referenced.sort_unstable();
        (id, self.referenced)
    }

    /// Writes an instruction that is no region or terminator. Returns the id of its result, if it has one.
    fn instruction(&mut self, value: Value) -> u32 {
        let args = self.func.args(value);
        match self.func[value].op {
            Ir::Alu(alu) => self.arithmetic(value, alu),
            Ir::Vec | Ir::Swizzle(_) => self.vector(value),
            Ir::Extract(index) => self.extract(value, index),
            Ir::Load(place) => self.load_column(value).unwrap_or_else(|| self.load(value, place)),
            Ir::Store(place) => self.store(value, place),
            Ir::Atomic(place, atomic, scope) => self.atomic(value, place, atomic, scope),
            Ir::ArrayLength(var) => self.array_length(value, var),
            Ir::Interpolate(var, sampling) => self.interpolate(value, var, sampling),
            Ir::Image(op) => self.image(value, op),
            Ir::Derivative(derivative) => self.derivative(value, derivative),
            Ir::Subgroup(op) => self.subgroup(value, op),
            Ir::Barrier(barrier) => self.barrier(barrier),
            Ir::Clock(scope) => self.clock(value, scope),
            Ir::IsHelper => self.is_helper(),
            Ir::Discard if self.module.has_terminate_invocation => self.effect_if(args[0], Op::TerminateInvocation),
            Ir::Discard => self.effect_if(args[0], Op::Kill),
            Ir::Demote => self.effect_if(args[0], Op::DemoteToHelperInvocation),
            Ir::EmitVertex => self.effect(Op::EmitVertex, &[]),
            Ir::EndPrimitive => self.effect(Op::EndPrimitive, &[]),
            Ir::Opaque(number, effects) => self.opaque(value, number, effects),
            _ => self.unsupported(value, "lowered code"),
        }
    }

    /// Writes an instruction with a result, and returns its id.
    #[inline]
    fn emit(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.out.fresh();
        self.code.push(op, &[ty, id], operands);
        self.out.inherit_precision(op, id, operands);
        id
    }

    /// Writes an instruction without a result. It returns 0, which is no id.
    #[inline]
    fn effect(&mut self, op: Op, operands: &[u32]) -> u32 {
        self.code.push(op, &[], operands);
        0
    }

    /// Makes the whole writing fail in the end. Until then, 0 stands in for the instruction's id.
    #[cold]
    fn unsupported(&mut self, value: Value, what: impl std::fmt::Display) -> u32 {
        let source = self.shader.describe(self.func[value].pos);
        self.out.fail(error!("{what} cannot be written as SPIR-V").in_source(source))
    }

    /// Fails unless the module has this capability: output never needs one that the input did not.
    fn require(&mut self, value: Value, capability: Capability) {
        if !self.module.has_capability(capability) {
            self.unsupported(value, format_args!("an operation that needs the new capability {capability:?}"));
        }
    }

    fn set_line(&mut self, pos: Pos) {
        let (last, position) = (self.shader.positions[self.line], self.shader.positions[pos]);
        self.line = pos;
        if position == last || self.out.options.strip_debug {
            return;
        }
        match self.shader.files.get(position.file as usize).filter(|_| position.line != 0) {
            Some(file) => {
                let file = self.out.file(file);
                self.effect(Op::Line, &[file, position.line, position.column])
            }
            None => self.effect(Op::NoLine, &[]),
        };
    }
}
