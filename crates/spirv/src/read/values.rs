//! What ids stand for, and how their values reach their uses.

use prismc_ir::{Flags, Id, MemTypeKind, Op as Ir, Place, Space, Type, Value, Var, Variable};
use smallvec::SmallVec;

use super::Reader;
use super::types::{Kind, Ty};
use crate::binary::Instruction;
use crate::error::{ensure, error};
use crate::{Error, Result};

/// The scalars and vectors of a value, in order.
pub(super) type Leaves = SmallVec<[Value; 8]>;

/// What an id stands for. Indices are into the reader's lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Meaning {
    #[default]
    Undefined,
    /// The entry's type itself.
    Type,
    /// A scalar, a vector, a device address or an opaque value.
    Leaf(Value),
    /// An aggregate whose leaves start here in the pool.
    Leaves(u32),
    /// An aggregate of zeros.
    Null,
    /// An aggregate that is undefined.
    Undef,
    /// A large aggregate that stays behind this pointer, where nothing changes it.
    Held(u32),
    Pointer(u32),
    /// An image, a sampler or both.
    Handle(u32),
    /// A pointer to a texel, or a handle with decorations of its own. Each use reads the instruction at this offset.
    Deferred(u32),
    /// A label that ends an open construct.
    Join(u32),
    /// The header of an open loop.
    LoopHeader(prismc_ir::RegionId),
    /// A block that was read during the call with this number.
    Visited(u32),
    /// A string, as its index in the module's preamble.
    String(u32),
    /// A source file.
    File(u32),
    InstructionSet(super::debug::InstructionSet),
    /// A declaration that could not be read.
    Refused(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Entry {
    pub meaning: Meaning,
    pub ty: Ty,
}

impl Reader<'_> {
    /// The error for an id that is not `wanted`.
    #[cold]
    pub(super) fn misuse(&self, id: u32, wanted: &str) -> Error {
        match self.ids.get(id).meaning {
            Meaning::Refused(index) => self.refusals[index as usize].clone(),
            Meaning::Undefined => error!("%{id} is used but not defined"),
            _ => error!("%{id} is not {wanted}"),
        }
    }

    /// Any kind of value.
    #[inline]
    pub(super) fn object(&self, id: u32) -> Result<Entry> {
        use Meaning::*;
        let entry = self.ids.get(id);
        match entry.meaning {
            Leaf(_) | Leaves(_) | Null | Undef | Held(_) | Pointer(_) | Handle(_) | Deferred(_) => Ok(entry),
            _ => Err(self.misuse(id, "a value")),
        }
    }

    /// A scalar or vector, ready to be used here.
    #[inline]
    pub(super) fn value(&mut self, id: u32) -> Result<Value> {
        let entry = self.ids.get(id);
        match entry.meaning {
            Meaning::Leaf(value) if self.type_of(value) != Type::OPAQUE => Ok(self.visible(value)),
            Meaning::Pointer(_) if self.types[entry.ty].leaf == Type::I64 => Ok(self.leaves(entry)?[0]),
            _ => Err(self.misuse(id, "a scalar or a vector")),
        }
    }

    #[inline]
    pub(super) fn operand(&mut self, inst: Instruction, index: usize) -> Result<Value> {
        self.value(inst.word(index)?)
    }

    /// `N` operands in a row.
    #[inline]
    pub(super) fn operands<const N: usize>(&mut self, inst: Instruction, first: usize) -> Result<[Value; N]> {
        let mut values = [Value::default(); N];
        for (index, value) in values.iter_mut().enumerate() {
            *value = self.operand(inst, first + index)?;
        }
        Ok(values)
    }

    /// The leaves of a value, ready to be used here.
    pub(super) fn leaves(&mut self, entry: Entry) -> Result<Leaves> {
        let mut leaves = Leaves::new();
        self.append_leaves(entry, &mut leaves)?;
        for leaf in &mut leaves {
            *leaf = self.visible(*leaf);
        }
        Ok(leaves)
    }

    /// Appends the leaves of a value, which may be hidden.
    pub(super) fn append_leaves(&mut self, entry: Entry, leaves: &mut Leaves) -> Result<()> {
        let count = self.types[entry.ty].leaves as usize;
        self.spend(count.max(1))?;
        match entry.meaning {
            Meaning::Leaf(value) => leaves.push(value),
            Meaning::Leaves(start) => leaves.extend_from_slice(&self.pool[start as usize..][..count]),
            Meaning::Held(pointer) => self.load_leaves(self.pointers[pointer as usize], leaves)?,
            Meaning::Pointer(_) if self.types[entry.ty].leaf == Type::OPAQUE => leaves.push(self.pointer_value(entry)?),
            Meaning::Pointer(pointer) => leaves.push(self.address_of(self.pointers[pointer as usize])?),
            Meaning::Null | Meaning::Undef => {
                for index in 0..self.types.part_count(entry.ty)? {
                    let part = self.filled(self.types.part(entry.ty, index)?.0, entry.meaning);
                    self.append_leaves(part, leaves)?;
                }
            }
            _ => return Err(error!("images and samplers inside aggregates, or chosen at run time, are not supported")),
        }
        Ok(())
    }

    /// A value of any type that is all `Null` or all `Undef`.
    pub(super) fn filled(&mut self, ty: Ty, filling: Meaning) -> Entry {
        let meaning = match self.types[ty].leaf {
            leaf if leaf.is_void() => filling,
            leaf if filling == Meaning::Undef => Meaning::Leaf(self.builder.undef(leaf)),
            leaf => Meaning::Leaf(self.constant_like(leaf, 0)),
        };
        Entry { meaning, ty }
    }

    /// A value from leaves that are known to fit its type.
    pub(super) fn gather(&mut self, ty: Ty, leaves: &[Value]) -> Entry {
        if !self.types[ty].leaf.is_void() {
            return Entry { meaning: Meaning::Leaf(leaves[0]), ty };
        }
        let start = self.pool.len() as u32;
        self.pool.extend_from_slice(leaves);
        Entry { meaning: Meaning::Leaves(start), ty }
    }

    /// Defines an instruction's result as a scalar or vector.
    #[inline]
    pub(super) fn define_leaf(&mut self, inst: Instruction, value: Value) -> Result<()> {
        let (ty, found) = (self.ty(inst.word(0)?)?, self.type_of(value));
        ensure!(self.types[ty].leaf == found, "Op{:?} gives {found}, which is not its result type", inst.op);
        *self.ids.entry(inst.word(1)?) = Entry { meaning: Meaning::Leaf(value), ty };
        Ok(())
    }

    /// Defines an instruction's result as a value whose type is known.
    #[inline]
    pub(super) fn define(&mut self, inst: Instruction, entry: Entry) -> Result<()> {
        let ty = self.ty(inst.word(0)?)?;
        ensure!(self.types.agree(ty, entry.ty), "Op{:?} does not give its result type", inst.op);
        *self.ids.entry(inst.word(1)?) = Entry { meaning: entry.meaning, ty };
        Ok(())
    }

    /// Defines an instruction's result as a matrix or a structure of scalars and vectors.
    pub(super) fn define_parts(&mut self, inst: Instruction, parts: &[Value]) -> Result<()> {
        let ty = self.ty(inst.word(0)?)?;
        let fits = |(index, &part): (usize, &Value)| {
            self.types.part(ty, index as u32).is_ok_and(|(ty, _)| self.types[ty].leaf == self.type_of(part))
        };
        let is_array = matches!(self.types[ty].kind, Kind::Array { .. });
        let fit = !is_array && self.types.part_count(ty)? as usize == parts.len() && parts.iter().enumerate().all(fits);
        ensure!(fit, "Op{:?} does not give its result type", inst.op);
        let entry = self.gather(ty, parts);
        self.define(inst, entry)
    }

    /// The value itself, or a copy of it if its block has ended: SPIR-V asks only for dominance.
    #[inline]
    pub(super) fn visible(&mut self, value: Value) -> Value {
        if self.hidden.get(value.index()) == Some(&true) { self.escape(value) } else { value }
    }

    #[cold]
    fn escape(&mut self, value: Value) -> Value {
        let opaque = self.opaque_types.get(&value).copied();
        let memory = opaque.and_then(|ty| self.tight_type(ty).ok());
        let (ty, shader) = (self.type_of(value), &mut self.shader);
        let var = *self.escapes.entry(value).or_insert_with(|| {
            let ty = memory.unwrap_or_else(|| shader.types.add(MemTypeKind::Value { ty, signed: false }));
            shader.vars.push(Variable::new(Space::Local, ty))
        });
        let copy = self.push(Ir::Load(Place::Path(var)), ty, &[]);
        self.opaque_types.extend(opaque.map(|ty| (copy, ty)));
        copy
    }

    /// Stores each value that escapes from its block right after its definition.
    pub(super) fn store_escapes(&mut self) {
        if self.escapes.is_empty() {
            return;
        }
        let func = &mut self.builder.func;
        let mut carriers: Vec<Option<Var>> = vec![None; func.insts.len()];
        self.escapes.iter().for_each(|(value, &var)| carriers[value.index()] = Some(var));
        for block in func.blocks.ids() {
            if func.blocks[block].iter().all(|value| carriers[value.index()].is_none()) {
                continue;
            }
            for value in std::mem::take(&mut func.blocks[block]) {
                func.blocks[block].push(value);
                if let Some(var) = carriers[value.index()] {
                    let (op, pos) = (Ir::Store(Place::Path(var)), func[value].pos);
                    let store = func.create(op, Type::VOID, Flags::empty(), &[value], pos);
                    func.blocks[block].push(store);
                }
            }
        }
    }
}
