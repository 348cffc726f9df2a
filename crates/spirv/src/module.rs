//! An index of a module: where its definitions, decorations and blocks are.

use prismc_ir::Stage;
use spirv::{Capability, Decoration, ExecutionModel, Op};

use crate::Result;
use crate::binary::{HEADER_WORDS, IdMap, Instruction, instructions};
use crate::error::{bail, ensure, error};

/// More than any variable has, and few enough that damaged input takes no quadratic time.
const MAX_COMPARED_DECORATIONS: usize = 64;

/// An entry point that a module declares.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: String,
    /// `None` for an OpenCL kernel.
    pub stage: Option<Stage>,
    /// The offset of its instruction.
    pub(crate) at: u32,
    pub(crate) model: ExecutionModel,
    pub(crate) function: u32,
    pub(crate) interface: Vec<u32>,
}

/// What is known of one id without interpreting the module. Offsets and indices are 0 where there is nothing.
#[derive(Clone, Copy, Debug, Default)]
struct IdFacts {
    /// The offset of its `OpFunction`, `OpString` or `OpExtInstImport`.
    origin: u32,
    /// The offset of the declaration of a type, a constant or a variable outside the functions.
    declaration: u32,
    /// For a label: its index in [`Module::blocks`].
    block: u32,
    /// The offset of its `OpName`.
    name: u32,
    /// The last of its decorations, as an index in [`Module::decorations`].
    decoration: u32,
}

/// One decoration of an id or of a structure's member.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decorated<'a> {
    /// The instruction that applies it.
    pub op: Op,
    pub kind: Decoration,
    pub member: Option<u32>,
    pub operands: &'a [u32],
    previous: u32,
}

impl Decorated<'_> {
    /// The first operand, or 0.
    pub fn value(&self) -> u32 {
        self.operands.first().copied().unwrap_or(0)
    }
}

/// The offsets of a basic block's parts.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BlockSpan {
    /// The instruction after the label.
    pub start: u32,
    /// The end of the last `OpPhi`; `start` if there is none.
    pub phis_end: u32,
    /// The merge instruction, or 0.
    pub merge: u32,
    pub terminator: u32,
}

/// A module, checked for its outline and indexed. It borrows the words.
#[derive(Debug)]
pub struct Module<'a> {
    pub(crate) words: &'a [u32],
    /// The offset of the first type or constant.
    pub(crate) declarations_start: usize,
    /// The offset of the first function.
    pub(crate) functions_start: usize,
    /// Extensions, execution modes, strings and imports of instruction sets.
    pub(crate) preamble: Vec<Instruction<'a>>,
    /// It discards with `OpTerminateInvocation`, which drivers may not treat as a demotion as they may `OpKill`.
    pub(crate) has_terminate_invocation: bool,
    pub(crate) capabilities: Vec<u32>,
    entry_points: Vec<EntryPoint>,
    facts: IdMap<IdFacts>,
    decorations: Vec<Decorated<'a>>,
    blocks: Vec<BlockSpan>,
}

impl<'a> Module<'a> {
    /// Indexes a module. The words are in the machine's byte order, as [`words`](crate::words) gives them.
    pub fn parse(words: &'a [u32]) -> Result<Self> {
        ensure!(words.first() == Some(&spirv::MAGIC_NUMBER), "not a SPIR-V module: the magic number is missing");
        ensure!(words.len() >= HEADER_WORDS, "the module ends in the middle of its header");
        ensure!(u32::try_from(words.len()).is_ok(), "the module is too large");
        let [0, major, minor, 0] = words[1].to_be_bytes() else { bail!("{:#x} is no version of SPIR-V", words[1]) };
        ensure!(major == 1 && minor <= 6, "SPIR-V {major}.{minor} is not supported; 1.0 to 1.6 are");
        let none = Decorated { op: Op::Nop, kind: Decoration::Block, member: None, operands: &[], previous: 0 };
        let mut module = Self {
            words,
            declarations_start: words.len(),
            functions_start: words.len(),
            preamble: Vec::new(),
            has_terminate_invocation: false,
            capabilities: Vec::new(),
            entry_points: Vec::new(),
            facts: IdMap::for_module(words),
            decorations: Vec::with_capacity(words.len() / 16),
            blocks: Vec::with_capacity(words.len() / 32),
        };
        module.decorations.push(none);
        module.blocks.push(BlockSpan::default());
        for inst in instructions(words, HEADER_WORDS..words.len()) {
            let inst = inst?;
            if inst.op == Op::Function {
                module.functions_start = inst.at;
                break;
            }
            module.index_global(inst).map_err(|error| error.at(inst.at))?;
        }
        module.index_functions()?;
        Ok(module)
    }

    /// The entry points, in the module's order.
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.entry_points
    }

    /// Whether its outputs may be captured in buffers.
    pub fn has_transform_feedback(&self) -> bool {
        self.has_capability(spirv::Capability::TransformFeedback)
    }

    /// The `SpecId` and the bits of each specialization constant that has a fixed value in `program`.
    pub fn specialization(&self, program: &crate::Program) -> Vec<(u32, u64)> {
        let by_spec_id = |(&id, &bits): (&u32, &u64)| Some((self.decoration(id, Decoration::SpecId)?, bits));
        program.origin.frozen.iter().filter_map(by_spec_id).collect()
    }

    /// The index of the entry point with this name, or of the only one.
    pub fn find_entry_point(&self, name: Option<&str>) -> Result<usize> {
        let fits = |&index: &usize| name.is_none_or(|name| name == self.entry_points[index].name);
        let mut found = (0..self.entry_points.len()).filter(fits);
        let all = || {
            let described = self.entry_points.iter().map(|entry| format!("{} ({:?})", entry.name, entry.model));
            described.collect::<Vec<_>>().join(", ")
        };
        match (found.next(), found.next(), name) {
            (Some(index), None, _) => Ok(index),
            (None, ..) if self.entry_points.is_empty() => bail!("the module has no entry point"),
            (None, _, Some(name)) => bail!("no entry point is named `{name}`; the module has {}", all()),
            (_, _, Some(name)) => bail!("several entry points are named `{name}`: {}", all()),
            _ => bail!("the module has several entry points; choose one of {}", all()),
        }
    }

    fn index_global(&mut self, inst: Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Capability => {
                let known = Capability::from_u32(inst.word(0)?).filter(|&capability| !self.has_capability(capability));
                self.capabilities.extend(known.map(|capability| capability as u32));
            }
            Op::Extension | Op::ExecutionMode | Op::ExecutionModeId => self.preamble.push(inst),
            Op::String | Op::ExtInstImport => {
                self.facts.entry(inst.word(0)?).origin = inst.at as u32;
                self.preamble.push(inst);
            }
            Op::EntryPoint => self.entry_points.push(entry_point(inst)?),
            Op::Name => self.facts.entry(inst.word(0)?).name = inst.at as u32,
            Op::Decorate | Op::DecorateId | Op::DecorateString => self.decorate(inst, None, 1)?,
            Op::MemberDecorate | Op::MemberDecorateString => self.decorate(inst, Some(inst.word(1)?), 2)?,
            Op::GroupDecorate => {
                inst.rest(1)?.iter().try_for_each(|&target| self.apply_group(inst.operands[0], target, None))?;
            }
            Op::GroupMemberDecorate => {
                for &[target, member] in inst.rest(1)?.as_chunks().0 {
                    self.apply_group(inst.operands[0], target, Some(member))?;
                }
            }
            op if op.is_type() || op.is_constant() || matches!(op, Op::Variable | Op::Undef) => {
                self.declarations_start = self.declarations_start.min(inst.at);
                let id = inst.word(usize::from(!op.is_type()))?;
                let earlier = self.declaration(id).filter(|earlier| earlier.op != Op::TypeForwardPointer);
                ensure!(earlier.is_none(), "%{id} is defined twice");
                self.facts.entry(id).declaration = inst.at as u32;
            }
            _ => {}
        }
        Ok(())
    }

    fn decorate(&mut self, inst: Instruction<'a>, member: Option<u32>, kind_at: usize) -> Result<()> {
        let number = inst.word(kind_at)?;
        let kind = Decoration::from_u32(number).ok_or_else(|| error!("decoration {number} is unknown"))?;
        let operands = &inst.operands[kind_at + 1..];
        self.link(inst.operands[0], Decorated { op: inst.op, kind, member, operands, previous: 0 });
        Ok(())
    }

    fn link(&mut self, target: u32, decorated: Decorated<'a>) {
        let previous = std::mem::replace(&mut self.facts.entry(target).decoration, self.decorations.len() as u32);
        self.decorations.push(Decorated { previous, ..decorated });
    }

    fn apply_group(&mut self, group: u32, target: u32, member: Option<u32>) -> Result<()> {
        for decorated in self.decorations(group).collect::<Vec<_>>() {
            ensure!(self.decorations.len() < 8 * self.words.len(), "decoration groups expand too far");
            let op = match decorated.op {
                _ if decorated.member.is_some() => bail!("a decoration group has no members"),
                Op::DecorateId if member.is_some() => bail!("OpDecorateId cannot apply to a member"),
                Op::Decorate if member.is_some() => Op::MemberDecorate,
                Op::DecorateString if member.is_some() => Op::MemberDecorateString,
                op => op,
            };
            // Groups may repeat what the target already has, though a decoration of its own may not.
            let is_same = |known: Decorated| {
                (known.kind, known.member, known.operands) == (decorated.kind, member, decorated.operands)
            };
            if member.is_some() || !self.decorations(target).take(MAX_COMPARED_DECORATIONS).any(is_same) {
                self.link(target, Decorated { op, member, ..decorated });
            }
        }
        Ok(())
    }

    fn index_functions(&mut self) -> Result<()> {
        let mut open: Option<BlockSpan> = None;
        let mut in_function = false;
        for inst in instructions(self.words, self.functions_start..self.words.len()) {
            let inst = inst?;
            let (at, end) = (inst.at as u32, inst.end() as u32);
            match (inst.op, &mut open) {
                (Op::Function, None) if !in_function => {
                    self.facts.entry(inst.word(1)?).origin = at;
                    in_function = true;
                }
                (Op::FunctionEnd, None) if in_function => in_function = false,
                (Op::Label, None) if in_function => {
                    self.facts.entry(inst.word(0)?).block = self.blocks.len() as u32;
                    open = Some(BlockSpan { start: end, phis_end: end, merge: 0, terminator: 0 });
                }
                (Op::Function | Op::FunctionEnd | Op::Label, _) => {
                    return Err(error!("Op{:?} comes before a block or function has ended", inst.op).at(inst.at));
                }
                (Op::Phi, Some(block)) => block.phis_end = end,
                (Op::LoopMerge | Op::SelectionMerge, Some(block)) => block.merge = at,
                (op, Some(block)) if is_terminator(op) => {
                    self.has_terminate_invocation |= op == Op::TerminateInvocation;
                    self.blocks.push(BlockSpan { terminator: at, ..*block });
                    open = None;
                }
                (Op::FunctionParameter | Op::Line | Op::NoLine | Op::ExtInst | Op::Nop, _) | (_, Some(_)) => {}
                (op, None) => return Err(error!("Op{op:?} is outside a block").at(inst.at)),
            }
        }
        if in_function {
            return Err(error!("the module ends in the middle of a function").at(self.words.len()));
        }
        Ok(())
    }

    pub(crate) fn instruction(&self, at: u32) -> Result<Instruction<'a>> {
        Instruction::decode(self.words, at as usize)
    }

    /// The instruction that declares a type, a constant or a variable outside the functions.
    pub(crate) fn definition(&self, id: u32) -> Result<Instruction<'a>> {
        self.declaration(id).ok_or_else(|| error!("%{id} is used but not declared"))
    }

    /// Like [`Module::definition`], for an id that need not have one.
    pub(crate) fn declaration(&self, id: u32) -> Option<Instruction<'a>> {
        Some(self.facts.get(id).declaration).filter(|&at| at != 0).and_then(|at| self.instruction(at).ok())
    }

    /// The text of the `OpString` or `OpExtInstImport` with this id.
    pub(crate) fn text(&self, op: Op, id: u32) -> Result<String> {
        Ok(self.origin(op, id)?.string(1)?.0)
    }

    fn origin(&self, op: Op, id: u32) -> Result<Instruction<'a>> {
        let found = Some(self.facts.get(id).origin).filter(|&at| at != 0).and_then(|at| self.instruction(at).ok());
        found.filter(|inst| inst.op == op).ok_or_else(|| error!("%{id} is not an Op{op:?}"))
    }

    /// Whether an instruction set never affects what a shader computes.
    pub(crate) fn is_non_semantic(&self, set: u32) -> bool {
        self.text(Op::ExtInstImport, set).is_ok_and(|name| is_non_semantic(&name))
    }

    pub(crate) fn block(&self, label: u32) -> Result<BlockSpan> {
        match self.facts.get(label).block {
            0 => bail!("%{label} is not a label"),
            index => Ok(self.blocks[index as usize]),
        }
    }

    pub(crate) fn function(&self, id: u32) -> Result<Instruction<'a>> {
        self.origin(Op::Function, id)
    }

    /// The debug name; empty if there is none.
    pub(crate) fn name(&self, id: u32) -> String {
        let at = Some(self.facts.get(id).name).filter(|&at| at != 0);
        at.and_then(|at| Some(self.instruction(at).ok()?.string(1).ok()?.0)).unwrap_or_default()
    }

    /// The decorations of an id and of its members, last first.
    #[inline]
    pub(crate) fn decorations(&self, id: u32) -> impl Iterator<Item = Decorated<'a>> {
        let mut index = self.facts.get(id).decoration;
        std::iter::from_fn(move || {
            let decorated = (index != 0).then(|| self.decorations[index as usize])?;
            index = decorated.previous;
            Some(decorated)
        })
    }

    /// The first operand (or 0) of a decoration of the id itself.
    #[inline]
    pub(crate) fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.decorations(id).find(|found| found.kind == kind && found.member.is_none()).map(|found| found.value())
    }

    pub(crate) fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    pub(crate) fn has_extension(&self, name: &str) -> bool {
        self.preamble.iter().any(|inst| inst.op == Op::Extension && inst.string(0).is_ok_and(|found| found.0 == name))
    }

    /// The minor version of SPIR-V 1.
    pub(crate) fn minor_version(&self) -> u8 {
        self.words[1].to_be_bytes()[2]
    }
}

fn entry_point(inst: Instruction) -> Result<EntryPoint> {
    let number = inst.word(0)?;
    let model = ExecutionModel::from_u32(number).ok_or_else(|| error!("execution model {number} is unknown"))?;
    let stage = match model {
        ExecutionModel::Vertex => Some(Stage::Vertex),
        ExecutionModel::TessellationControl => Some(Stage::TessControl),
        ExecutionModel::TessellationEvaluation => Some(Stage::TessEvaluation),
        ExecutionModel::Geometry => Some(Stage::Geometry),
        ExecutionModel::Fragment => Some(Stage::Fragment),
        ExecutionModel::GLCompute => Some(Stage::Compute),
        ExecutionModel::TaskEXT | ExecutionModel::TaskNV => Some(Stage::Task),
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => Some(Stage::Mesh),
        ExecutionModel::RayGenerationKHR => Some(Stage::RayGeneration),
        ExecutionModel::IntersectionKHR => Some(Stage::Intersection),
        ExecutionModel::AnyHitKHR => Some(Stage::AnyHit),
        ExecutionModel::ClosestHitKHR => Some(Stage::ClosestHit),
        ExecutionModel::MissKHR => Some(Stage::Miss),
        ExecutionModel::CallableKHR => Some(Stage::Callable),
        ExecutionModel::Kernel => None,
    };
    let (name, interface) = inst.string(2)?;
    let mut interface = interface.to_vec();
    interface.sort_unstable();
    Ok(EntryPoint { name, stage, at: inst.at as u32, model, function: inst.word(1)?, interface })
}

pub(crate) fn is_non_semantic(instruction_set: &str) -> bool {
    instruction_set.starts_with("NonSemantic.") || instruction_set.contains("DebugInfo")
}

fn is_terminator(op: Op) -> bool {
    matches!(op, Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue | Op::Unreachable)
        || matches!(op, Op::Kill | Op::TerminateInvocation)
        || matches!(op, Op::IgnoreIntersectionKHR | Op::TerminateRayKHR | Op::EmitMeshTasksEXT)
}
