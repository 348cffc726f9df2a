//! Pointers, loads and stores.

use prismc_ir::{Alu, Builtin, Flags, Op as Ir, Place, RegionKind, Scalar, Space, Type, Value, Var};
use smallvec::SmallVec;
use spirv::{Capability, Decoration, MemoryAccess, Op};

use super::Reader;
use super::emit::Components;
use super::types::{Kind, MatrixLayout, Ty};
use super::values::{Entry, Leaves, Meaning};
use crate::Result;
use crate::binary::Instruction;
use crate::error::{bail, ensure, error, unsupported};
use crate::module::Decorated;

/// Writable aggregates of more leaves than this are copied by loops.
const MAX_COPIED_LEAVES: u32 = 256;
/// Read-only aggregates of more leaves than this are read only as their parts are needed.
const MAX_EAGER_LEAVES: u32 = 8;
/// Arrays of more leaves than this are cleared by loops.
const MAX_CLEARED_LEAVES: u32 = 32;

pub(super) type Operands = SmallVec<[Value; 8]>;

/// What a pointer points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Root {
    Var(Var),
    /// A constant table that stands for a local variable. The stores that would fill it are dropped.
    Table(Var),
    /// A local variable that holds a handle or a logical pointer.
    Cell(u32),
    /// Device memory: `address + offset` is a multiple of `align`.
    Address {
        address: Value,
        offset: u32,
        align: u8,
        matrix: MatrixLayout,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pointer {
    pub root: Root,
    /// What it points at.
    pub ty: Ty,
    /// The indices so far, as a start and a length in the pool.
    pub path: (u32, u32),
    pub access: Flags,
    /// The path goes on into an opaque value, where only opaque operations can follow it.
    pub is_inside_opaque: bool,
}

impl Pointer {
    pub fn to(root: Root, ty: Ty) -> Self {
        Self { root, ty, path: (0, 0), access: Flags::empty(), is_inside_opaque: false }
    }
}

/// The contents of a variable that exists only while reading, and the [`Reader::stretch`] that stored them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cell(Option<(Entry, u32)>);

/// The alignment that is left after adding a multiple of `step`.
fn align_after(align: u8, step: u32) -> u8 {
    1 << (u32::from(align) | step).trailing_zeros()
}

impl Reader<'_> {
    #[inline]
    pub(super) fn pointer(&self, id: u32) -> Result<Pointer> {
        let entry = self.ids.get(id);
        match entry.meaning {
            Meaning::Pointer(index) => Ok(self.pointers[index as usize]),
            Meaning::Leaf(address) if self.type_of(address) == Type::I64 => {
                let Kind::Pointer { pointee, .. } = self.types[entry.ty].kind else { bail!("%{id} is not a pointer") };
                Ok(Pointer::to(
                    Root::Address { address, offset: 0, align: 1, matrix: MatrixLayout::default() },
                    pointee,
                ))
            }
            _ => Err(self.misuse(id, "a pointer")),
        }
    }

    #[inline]
    pub(super) fn keep_pointer(&mut self, pointer: Pointer) -> u32 {
        self.pointers.push(pointer);
        self.pointers.len() as u32 - 1
    }

    #[inline]
    pub(super) fn define_pointer(&mut self, inst: Instruction, pointer: Pointer) -> Result<()> {
        let ty = self.ty(inst.word(0)?)?;
        let fits =
            matches!(self.types[ty].kind, Kind::Pointer { pointee, .. } if self.types.agree(pointee, pointer.ty));
        let is_address = matches!(pointer.root, Root::Address { .. });
        ensure!(
            fits && is_address == (self.types[ty].leaf == Type::I64),
            "Op{:?} does not give its result type",
            inst.op
        );
        *self.ids.entry(inst.word(1)?) = Entry { meaning: Meaning::Pointer(self.keep_pointer(pointer)), ty };
        Ok(())
    }

    #[inline]
    pub(super) fn non_uniform(&self, id: u32) -> Flags {
        self.module.decoration(id, Decoration::NonUniform).map_or(Flags::empty(), |_| Flags::NON_UNIFORM)
    }

    /// Whether a decoration says what this one element of an array of descriptors is for.
    fn has_purpose(&self, id: u32) -> bool {
        use Decoration::*;
        let is_purpose =
            |it: Decorated| matches!(it.kind, WeightTextureQCOM | BlockMatchTextureQCOM | BlockMatchSamplerQCOM);
        self.module.decorations(id).any(is_purpose)
    }

    pub(super) fn access_chain(&mut self, inst: Instruction) -> Result<()> {
        let mut pointer = self.pointer(inst.word(2)?)?;
        let mut indices = inst.rest(3)?;
        if inst.op == Op::PtrAccessChain {
            let pointer_type = self.types[self.ids.get(inst.word(2)?).ty].id;
            let stride = self.module.decoration(pointer_type, Decoration::ArrayStride);
            let (Some(stride), Root::Address { .. }) = (stride, pointer.root) else {
                unsupported!("OpPtrAccessChain on anything but a device address with an ArrayStride");
            };
            let element = self.operand(inst, 3)?;
            pointer.root = self.advance(pointer.root, element, stride)?;
            indices = &indices[1..];
        }
        let picks_descriptor = matches!(pointer.root, Root::Var(var) if self.shader.descriptor_array(var).is_some());
        if let (true, 0, Some(&index)) = (picks_descriptor, pointer.path.1, indices.first()) {
            pointer.access |= self.non_uniform(index);
        }
        if picks_descriptor {
            if self.has_purpose(inst.word(1)?) {
                return self.defer(inst);
            }
            pointer.access |= self.non_uniform(inst.word(1)?);
        }
        for &index in indices {
            let index =
                if matches!(pointer.root, Root::Address { .. }) { self.value(index)? } else { self.index(index)? };
            pointer = self.step(pointer, index)?;
        }
        self.define_pointer(inst, pointer)
    }

    /// The pointer to a member, element, column or component.
    pub(super) fn step(&mut self, mut pointer: Pointer, index: Value) -> Result<Pointer> {
        let outer = pointer.ty;
        pointer.ty = match self.types[outer].kind {
            Kind::Vector { element, .. } | Kind::Array { element, .. } | Kind::Matrix { column: element, .. } => {
                element
            }
            Kind::Struct { .. } => {
                let member = self.builder.func.constant(index).and_then(|member| u32::try_from(member).ok());
                let member = member.ok_or_else(|| error!("a member must be chosen by a constant"))?;
                pointer.access |= self.types.member_access(outer, member);
                self.types.part(outer, member)?.0
            }
            Kind::Opaque { element: Some(element), .. } if !matches!(pointer.root, Root::Address { .. }) => {
                pointer.is_inside_opaque = true;
                element
            }
            Kind::Opaque { .. } => unsupported!("a pointer into an opaque value"),
            _ => bail!("an access chain has too many indices"),
        };
        if matches!(pointer.root, Root::Address { .. }) {
            pointer.root = self.step_address(pointer.root, outer, index)?;
            return Ok(pointer);
        }
        let (start, length) = (pointer.path.0 as usize, pointer.path.1 as usize);
        if start + length != self.pool.len() {
            pointer.path.0 = self.pool.len() as u32;
            self.pool.extend_from_within(start..start + length);
        }
        self.pool.push(index);
        pointer.path.1 += 1;
        Ok(pointer)
    }

    pub(super) fn step_to(&mut self, pointer: Pointer, index: u32) -> Result<Pointer> {
        self.spend(1)?;
        let index = self.builder.int(index);
        self.step(pointer, index)
    }

    fn step_address(&mut self, root: Root, outer: Ty, index: Value) -> Result<Root> {
        let Root::Address { address, offset, align, matrix } = root else { unreachable!("the caller has checked") };
        let missing = || error!("type %{} is in a buffer but has no layout", self.types[outer].id);
        let stride = match self.types[outer].kind {
            Kind::Array { stride, .. } => stride,
            Kind::Matrix { column, .. } if matrix.row_major => Some(self.types[column].leaf.scalar.bytes()),
            Kind::Vector { element, .. } if !matrix.row_major => Some(self.types[element].leaf.bytes()),
            Kind::Struct { .. } => {
                let member = self.types.members(outer)[self.builder.func.constant(index).unwrap_or(0) as usize];
                let holds_matrix = self.types[member.ty].leaf.is_void();
                let matrix = if holds_matrix { member.matrix } else { MatrixLayout::default() };
                let (step, one) = (member.offset.ok_or_else(missing)?, self.builder.int(1));
                return self.advance(Root::Address { address, offset, align, matrix }, one, step);
            }
            _ => matrix.stride,
        };
        self.advance(root, index, stride.ok_or_else(missing)?)
    }

    /// Adds `index * stride` to a device address.
    fn advance(&mut self, root: Root, index: Value, stride: u32) -> Result<Root> {
        let Root::Address { address, offset, align, matrix } = root else { unreachable!("the caller has checked") };
        let index = self.convert(Alu::SConvert, Type::I64, index)?;
        let step = self.builder.func.constant(index).and_then(|index| u32::try_from(index).ok()?.checked_mul(stride));
        if let Some((step, offset)) = step.and_then(|step| Some((step, offset.checked_add(step)?))) {
            return Ok(Root::Address { address, offset, align: align_after(align, step), matrix });
        }
        let (base, factor) = (self.visible(address), self.builder.constant(Scalar::I64, stride.into()));
        let distance = self.alu(Alu::IMul, &[index, factor])?;
        let address = self.alu(Alu::IAdd, &[base, distance])?;
        Ok(Root::Address { address, offset, align: align_after(align, stride), matrix })
    }

    /// A pointer to device memory as an integer.
    pub(super) fn address_of(&mut self, pointer: Pointer) -> Result<Value> {
        let Root::Address { address, offset, .. } = pointer.root else {
            unsupported!("a pointer that is chosen or compared at run time");
        };
        let (address, distance) = (self.visible(address), self.builder.constant(Scalar::I64, offset.into()));
        if offset == 0 { Ok(address) } else { self.alu(Alu::IAdd, &[address, distance]) }
    }

    /// The place of a pointer, its operands, and the flags of an access.
    #[inline]
    pub(super) fn place(&mut self, pointer: Pointer) -> Result<(Place, Operands, Flags)> {
        let mut operands = Operands::new();
        match pointer.root {
            _ if pointer.is_inside_opaque => unsupported!("a pointer into an opaque value"),
            Root::Address { .. } if self.types[pointer.ty].leaf == Type::OPAQUE => {
                unsupported!("an opaque value at a device address")
            }
            Root::Var(var) | Root::Table(var) => {
                for index in pointer.path.0..pointer.path.0 + pointer.path.1 {
                    operands.push(self.visible(self.pool[index as usize]));
                }
                let allowed = match self.shader.vars[var].space {
                    Space::Storage | Space::Resource => Flags::all(),
                    Space::Uniform => Flags::NON_UNIFORM,
                    Space::Shared | Space::External => Flags::VOLATILE | Flags::COHERENT,
                    // An invocation may move to another subgroup or processor while its ray is traced.
                    Space::Input if self.shader.stage.traces_rays() => Flags::VOLATILE,
                    _ => Flags::empty(),
                };
                Ok((Place::Path(var), operands, pointer.access & allowed))
            }
            Root::Address { address, offset, align, .. } => {
                operands.push(self.visible(address));
                let align = align.max(self.types[pointer.ty].leaf.scalar.bytes() as u8);
                Ok((Place::Address { offset, align }, operands, pointer.access - Flags::NON_UNIFORM))
            }
            Root::Cell(_) => bail!("a variable that holds a handle or a pointer can only be loaded and stored"),
        }
    }

    /// The pointer operand at `index`, with what the memory operands say.
    #[inline]
    fn accessed(&self, inst: Instruction, index: usize, memory_operands: &[u32]) -> Result<Pointer> {
        let mut pointer = self.pointer(inst.word(index)?)?;
        let Some(&mask) = memory_operands.first() else { return Ok(pointer) };
        let mask = MemoryAccess::from_bits_retain(mask);
        if mask.contains(MemoryAccess::VOLATILE) {
            pointer.access |= Flags::VOLATILE;
        }
        if mask.contains(MemoryAccess::NON_PRIVATE_POINTER) {
            pointer.access |= Flags::COHERENT;
        }
        if let (Root::Address { align, .. }, true, Some(&promised)) =
            (&mut pointer.root, mask.contains(MemoryAccess::ALIGNED), memory_operands.get(1))
        {
            *align = align_after(16, promised);
        }
        Ok(pointer)
    }

    pub(super) fn load_instruction(&mut self, inst: Instruction) -> Result<()> {
        if let Meaning::Deferred(at) = self.ids.get(inst.word(2)?).meaning
            && self.module.instruction(at)?.op == Op::AccessChain
        {
            return self.defer(inst);
        }
        let mut pointer = self.accessed(inst, 2, inst.rest(3)?)?;
        if self.types.is_handle(pointer.ty) {
            pointer.access |= self.non_uniform(inst.word(1)?);
            if self.has_purpose(inst.word(1)?) {
                return self.defer(inst);
            }
        }
        let entry = self.load(pointer)?;
        self.define(inst, entry)
    }

    pub(super) fn store_instruction(&mut self, inst: Instruction) -> Result<()> {
        let pointer = self.accessed(inst, 0, inst.rest(2)?)?;
        self.store(pointer, self.object(inst.word(1)?)?)
    }

    pub(super) fn copy_memory(&mut self, inst: Instruction) -> Result<()> {
        let for_target = inst.rest(2)?;
        let with_operand =
            MemoryAccess::ALIGNED | MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
        let length = for_target.first().map_or(0, |mask| 1 + (mask & with_operand.bits()).count_ones() as usize);
        let for_source = for_target.get(length..).filter(|rest| !rest.is_empty()).unwrap_or(for_target);
        let value = self.load(self.accessed(inst, 1, for_source)?)?;
        self.store(self.accessed(inst, 0, for_target)?, value)
    }

    #[inline]
    pub(super) fn load(&mut self, pointer: Pointer) -> Result<Entry> {
        let (ty, info) = (pointer.ty, &self.types[pointer.ty]);
        if !info.leaf.is_void() && !self.types.is_handle(ty) {
            return Ok(Entry { meaning: Meaning::Leaf(self.load_leaf(pointer)?), ty });
        }
        ensure!(!info.has_runtime_array, "a run-time array cannot be loaded");
        let is_read_only = match pointer.root {
            Root::Cell(cell) => {
                return self.cells[cell as usize]
                    .0
                    .map(|(entry, _)| entry)
                    .ok_or_else(|| error!("a handle is used before it is set"));
            }
            Root::Var(var) if self.shader.vars[var].space == Space::Resource => return self.load_handle(var, pointer),
            Root::Var(var) | Root::Table(var) => self.shader.vars[var].space.is_read_only(),
            Root::Address { .. } => false,
        };
        if !info.has_open_length && info.leaves <= if is_read_only { MAX_EAGER_LEAVES } else { MAX_COPIED_LEAVES } {
            let mut leaves = Leaves::new();
            self.load_leaves(pointer, &mut leaves)?;
            return Ok(self.gather(ty, &leaves));
        }
        let held = Entry { meaning: Meaning::Held(self.keep_pointer(pointer)), ty };
        if is_read_only {
            return Ok(held);
        }
        let snapshot = self.temporary(ty)?;
        self.store(snapshot, held)?;
        Ok(Entry { meaning: Meaning::Held(self.keep_pointer(snapshot)), ty })
    }

    pub(super) fn load_leaves(&mut self, pointer: Pointer, leaves: &mut Leaves) -> Result<()> {
        if !self.types[pointer.ty].leaf.is_void() {
            leaves.push(self.load_leaf(pointer)?);
            return Ok(());
        }
        (0..self.types.part_count(pointer.ty)?).try_for_each(|index| {
            let part = self.step_to(pointer, index)?;
            self.load_leaves(part, leaves)
        })
    }

    /// Whether this is a column of a row-major matrix in device memory, whose components are not side by side.
    fn is_scattered(&self, pointer: Pointer) -> bool {
        matches!(pointer.root, Root::Address { matrix, .. } if matrix.row_major)
            && self.types[pointer.ty].leaf.is_vector()
    }

    #[inline]
    fn load_leaf(&mut self, pointer: Pointer) -> Result<Value> {
        let ty = self.types[pointer.ty].leaf;
        if self.is_scattered(pointer) {
            return self.load_scattered(pointer, ty);
        }
        // This is how SPIR-V 1.6 asks whether the invocation has been demoted.
        if let (Root::Var(var), Type::BOOL, true) = (pointer.root, ty, pointer.access.contains(Flags::VOLATILE))
            && self.shader.vars[var].io.builtin == Some(Builtin::HelperInvocation)
            && self.module.has_capability(Capability::DemoteToHelperInvocation)
        {
            return Ok(self.push(Ir::IsHelper, ty, &[]));
        }
        let (place, operands, flags) = self.place(pointer)?;
        let loaded = self.builder.push(Ir::Load(place), ty, flags, &operands);
        self.note_type(loaded, pointer.ty);
        Ok(loaded)
    }

    fn load_scattered(&mut self, pointer: Pointer, ty: Type) -> Result<Value> {
        let mut components = Components::new();
        for index in 0..ty.components {
            let part = self.step_to(pointer, index.into())?;
            components.push(self.load_leaf(part)?);
        }
        Ok(self.vector(&components))
    }

    pub(super) fn require_writable(&self, pointer: Pointer) -> Result<()> {
        if let Root::Var(var) | Root::Table(var) = pointer.root {
            let space = self.shader.vars[var].space;
            ensure!(!space.is_read_only() && space != Space::Resource, "a {space} variable cannot be written");
        }
        Ok(())
    }

    pub(super) fn store(&mut self, pointer: Pointer, entry: Entry) -> Result<()> {
        ensure!(self.types.agree(pointer.ty, entry.ty), "a stored value does not have the type that its place has");
        match pointer.root {
            Root::Table(_) if pointer.path.1 == 0 => Ok(()),
            Root::Cell(cell) => self.store_cell(cell, entry),
            _ => {
                self.require_writable(pointer)?;
                self.store_parts(pointer, entry)
            }
        }
    }

    /// A cell may change only in the stretch of code that set it, so that every load knows what it gets.
    fn store_cell(&mut self, cell: u32, entry: Entry) -> Result<()> {
        let position = self.stretch;
        if let Some((old, _)) = self.cells[cell as usize].0.filter(|&(_, set_at)| set_at != position) {
            let same = match (old.meaning, entry.meaning) {
                (Meaning::Handle(a), Meaning::Handle(b)) => self.handles[a as usize] == self.handles[b as usize],
                (a, b) => a == b,
            };
            ensure!(same, "images, samplers and pointers that are chosen at run time are not supported");
            return Ok(());
        }
        self.cells[cell as usize].0 = Some((entry, position));
        Ok(())
    }

    /// Stores a value whose parts match the place's, though the types may differ in layout.
    pub(super) fn store_parts(&mut self, pointer: Pointer, entry: Entry) -> Result<()> {
        let info = self.types[pointer.ty];
        if !info.leaf.is_void() {
            let value =
                if let Meaning::Leaf(value) = entry.meaning { self.visible(value) } else { self.leaves(entry)?[0] };
            return self.store_leaf(pointer, value);
        }
        let limit = match entry.meaning {
            Meaning::Undef => return Ok(()),
            Meaning::Null => MAX_CLEARED_LEAVES,
            Meaning::Held(_) => MAX_COPIED_LEAVES,
            _ => u32::MAX,
        };
        if let Kind::Array { length: Some(length), spec, .. } = info.kind
            && limit != u32::MAX
            && (spec.is_some() || (info.leaves > limit && length > 1))
        {
            let count = if let Some(id) = spec { self.index(id)? } else { self.builder.int(length) };
            return self.store_by_loop(pointer, entry, count);
        }
        (0..self.types.part_count(pointer.ty)?).try_for_each(|index| {
            let (place, part) = (self.step_to(pointer, index)?, self.part(entry, index)?);
            self.store_parts(place, part)
        })
    }

    /// Stores an array that is `Null` or `Held`, one element a turn.
    fn store_by_loop(&mut self, pointer: Pointer, entry: Entry, count: Value) -> Result<()> {
        let (zero, one) = (self.builder.int(0), self.builder.int(1));
        let (region, _) = self.builder.begin_region(RegionKind::Loop, &[zero]);
        self.builder.begin_arm(region);
        let index = self.builder.func.regions[region].params[0];
        let done = self.alu(Alu::UGe, &[index, count])?;
        let (test, _) = self.builder.begin_region(RegionKind::If, &[done]);
        for target in [region, test] {
            self.builder.begin_arm(test);
            self.builder.effect(Ir::Exit(target), &[]);
            self.end_arm();
        }
        let element = match entry.meaning {
            Meaning::Held(source) => {
                let source = self.step(self.pointers[source as usize], index)?;
                self.held(source)?
            }
            filling => self.filled(self.types.without_array(pointer.ty), filling),
        };
        let place = self.step(pointer, index)?;
        self.store_parts(place, element)?;
        let next = self.alu(Alu::IAdd, &[index, one])?;
        self.builder.effect(Ir::Continue(region), &[next]);
        self.end_arm();
        Ok(())
    }

    /// What is behind a pointer into a `Held` aggregate.
    pub(super) fn held(&mut self, pointer: Pointer) -> Result<Entry> {
        if self.types.is_handle(pointer.ty) {
            return self.load(pointer);
        }
        let meaning = if self.types[pointer.ty].leaf.is_void() {
            Meaning::Held(self.keep_pointer(pointer))
        } else {
            Meaning::Leaf(self.load_leaf(pointer)?)
        };
        Ok(Entry { meaning, ty: pointer.ty })
    }

    #[inline]
    pub(super) fn store_leaf(&mut self, pointer: Pointer, value: Value) -> Result<()> {
        self.expect_type(value, self.types[pointer.ty].leaf, "a stored value")?;
        if self.is_scattered(pointer) {
            return self.components(value).into_iter().zip(0..).try_for_each(|(component, index)| {
                let part = self.step_to(pointer, index)?;
                self.store_leaf(part, component)
            });
        }
        let (place, mut operands, flags) = self.place(pointer)?;
        operands.push(value);
        self.builder.push(Ir::Store(place), Type::VOID, flags, &operands);
        Ok(())
    }

    pub(super) fn array_length(&mut self, inst: Instruction) -> Result<()> {
        let pointer = self.pointer(inst.word(2)?)?;
        let members = self.types.members(pointer.ty);
        let is_last = inst.word(3)? as usize + 1 == members.len();
        let is_open =
            is_last && matches!(self.types[members[members.len() - 1].ty].kind, Kind::Array { length: None, .. });
        let (place, operands, flags) = self.place(pointer)?;
        let is_block = |&var: &Var| operands.len() == usize::from(self.shader.descriptor_array(var).is_some());
        ensure!(is_open, "OpArrayLength needs a structure that ends with a run-time array");
        let Some(var) = place.var().filter(is_block).filter(|&var| self.shader.vars[var].space == Space::Storage)
        else {
            unsupported!("OpArrayLength of anything but a storage buffer");
        };
        let descriptor = operands.first().copied().unwrap_or_else(|| self.builder.int(0));
        let length = self.builder.push(Ir::ArrayLength(var), Type::I32, flags & Flags::NON_UNIFORM, &[descriptor]);
        self.define_leaf(inst, length)
    }
}
