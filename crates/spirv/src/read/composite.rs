//! Building vectors and aggregates, and taking them apart.

use prismc_ir::{Alu, Op as Ir, Type, Value};
use spirv::Op;

use super::Reader;
use super::emit::Components;
use super::types::{Kind, Ty};
use super::values::{Entry, Leaves, Meaning};
use crate::Result;
use crate::binary::Instruction;
use crate::error::{bail, ensure, unsupported};

impl Reader<'_> {
    pub(super) fn composite(&mut self, inst: Instruction) -> Result<()> {
        let entry = match inst.op {
            Op::CompositeConstruct => self.construct(self.ty(inst.word(0)?)?, inst.rest(2)?)?,
            Op::CompositeExtract => self.extract(self.object(inst.word(2)?)?, inst.rest(3)?)?,
            Op::CompositeInsert => {
                self.insert(self.object(inst.word(3)?)?, inst.rest(4)?, self.object(inst.word(2)?)?)?
            }
            Op::CopyLogical => self.copy_logical(self.object(inst.word(2)?)?, self.ty(inst.word(0)?)?)?,
            Op::CompositeConstructReplicateEXT => self.replicate(self.ty(inst.word(0)?)?, inst.word(2)?)?,
            _ => self.copy_object(inst)?,
        };
        self.define(inst, entry)
    }

    fn copy_object(&mut self, inst: Instruction) -> Result<Entry> {
        let (mut entry, non_uniform) = (self.object(inst.word(2)?)?, self.non_uniform(inst.word(1)?));
        match entry.meaning {
            Meaning::Pointer(index) => {
                let mut pointer = self.pointers[index as usize];
                pointer.access |= non_uniform;
                entry.meaning = Meaning::Pointer(self.keep_pointer(pointer));
            }
            Meaning::Handle(index) => entry.meaning = self.keep_handle(self.handles[index as usize], non_uniform),
            _ => {}
        }
        Ok(entry)
    }

    pub(super) fn construct(&mut self, ty: Ty, constituents: &[u32]) -> Result<Entry> {
        let mut leaves = Leaves::new();
        let leaf = self.types[ty].leaf;
        if leaf.is_vector() {
            for &id in constituents {
                let value = self.value(id)?;
                ensure!(self.type_of(value).scalar == leaf.scalar, "%{id} cannot be part of a {leaf}");
                leaves.extend(self.components(value));
            }
            ensure!(leaves.len() == leaf.components.into(), "a {leaf} cannot be made of {} components", leaves.len());
            return Ok(Entry { meaning: Meaning::Leaf(self.vector(&leaves)), ty });
        }
        ensure!(
            self.types.part_count(ty)? as usize == constituents.len(),
            "an aggregate has the wrong number of parts"
        );
        for (index, &id) in constituents.iter().enumerate() {
            let part = self.object(id)?;
            ensure!(self.types.agree(self.types.part(ty, index as u32)?.0, part.ty), "%{id} has the wrong type");
            self.append_leaves(part, &mut leaves)?;
        }
        Ok(self.gather(ty, &leaves))
    }

    /// A vector or an aggregate all of whose parts are one value.
    pub(super) fn replicate(&mut self, ty: Ty, part: u32) -> Result<Entry> {
        let leaf = self.types[ty].leaf;
        let count = if leaf.is_vector() { leaf.components.into() } else { self.types.part_count(ty)? as usize };
        self.spend(count)?;
        self.construct(ty, &vec![part; count])
    }

    /// A column, element or member of an aggregate.
    pub(super) fn part(&mut self, aggregate: Entry, index: u32) -> Result<Entry> {
        let (ty, first_leaf) = self.types.part(aggregate.ty, index)?;
        let meaning = match aggregate.meaning {
            Meaning::Leaves(start) if self.types[ty].leaf.is_void() => Meaning::Leaves(start + first_leaf),
            Meaning::Leaves(start) => Meaning::Leaf(self.pool[(start + first_leaf) as usize]),
            Meaning::Held(pointer) => {
                let pointer = self.step_to(self.pointers[pointer as usize], index)?;
                self.held(pointer)?.meaning
            }
            filling => self.filled(ty, filling).meaning,
        };
        Ok(Entry { meaning, ty })
    }

    fn extract(&mut self, mut entry: Entry, indices: &[u32]) -> Result<Entry> {
        for &index in indices {
            entry = match (entry.meaning, self.types[entry.ty].kind) {
                (Meaning::Leaf(vector), Kind::Vector { element, count }) if index < count.into() => {
                    let vector = self.visible(vector);
                    Entry { meaning: Meaning::Leaf(self.component(vector, index as u8)), ty: element }
                }
                _ => self.part(entry, index)?,
            };
        }
        Ok(entry)
    }

    fn insert(&mut self, composite: Entry, indices: &[u32], object: Entry) -> Result<Entry> {
        let (mut leaves, mut inserted) = (Leaves::new(), Leaves::new());
        self.append_leaves(composite, &mut leaves)?;
        let (mut ty, mut first, mut component) = (composite.ty, 0, None);
        for &index in indices {
            if let Kind::Vector { element, count } = self.types[ty].kind
                && index < count.into()
            {
                (ty, component) = (element, Some(index as usize));
            } else {
                let (part, first_leaf) = self.types.part(ty, index)?;
                (ty, first) = (part, first + first_leaf as usize);
            }
        }
        ensure!(self.types.agree(ty, object.ty), "an inserted value has the wrong type");
        self.append_leaves(object, &mut inserted)?;
        if let Some(component) = component {
            let vector = self.visible(leaves[first]);
            let mut components = self.components(vector);
            components[component] = self.visible(inserted[0]);
            inserted[0] = self.vector(&components);
        }
        leaves[first..][..inserted.len()].copy_from_slice(&inserted);
        Ok(self.gather(composite.ty, &leaves))
    }

    fn copy_logical(&mut self, entry: Entry, ty: Ty) -> Result<Entry> {
        ensure!(self.match_logically(entry.ty, ty)?, "OpCopyLogical needs types with the same parts");
        Ok(Entry { ty, ..entry })
    }

    fn match_logically(&mut self, a: Ty, b: Ty) -> Result<bool> {
        self.spend(1)?;
        match (self.types[a].kind, self.types[b].kind) {
            (
                Kind::Array { element: a, length, spec, .. },
                Kind::Array { element: b, length: other_length, spec: other_spec, .. },
            ) => Ok((length, spec) == (other_length, other_spec) && self.match_logically(a, b)?),
            (Kind::Struct { count, .. }, Kind::Struct { count: other_count, .. }) if count == other_count => {
                for index in 0..count {
                    if !self.match_logically(self.types.part(a, index)?.0, self.types.part(b, index)?.0)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            _ => Ok(self.types.agree(a, b)),
        }
    }

    pub(super) fn shuffle(&mut self, inst: Instruction) -> Result<Value> {
        let ([a, b], picks) = (self.operands(inst, 2)?, inst.rest(4)?);
        let (a_type, b_type) = (self.type_of(a), self.type_of(b));
        ensure!(a_type.scalar == b_type.scalar && (2..=4).contains(&picks.len()), "a shuffle is ill-typed");
        let mut sources = [(a, 0); 4];
        for (source, &pick) in sources.iter_mut().zip(picks) {
            *source = match pick.checked_sub(a_type.components.into()) {
                None => (a, pick as u8),
                Some(pick) if pick < b_type.components.into() => (b, pick as u8),
                _ if pick == u32::MAX => (self.builder.undef(a_type.element()), 0),
                _ => bail!("a shuffle picks component {pick}, which does not exist"),
            };
        }
        let sources = &sources[..picks.len()];
        if sources.iter().all(|source| source.0 == sources[0].0) {
            let picks: [u8; 4] = std::array::from_fn(|index| sources.get(index).map_or(0, |source| source.1));
            return Ok(self.swizzle(sources[0].0, &picks[..sources.len()]));
        }
        let components: Components = sources.iter().map(|&(source, pick)| self.component(source, pick)).collect();
        Ok(self.vector(&components))
    }

    fn is_index(&mut self, index: Value, candidate: usize) -> Result<Value> {
        let candidate = self.builder.int(candidate as u32);
        self.alu(Alu::IEq, &[index, candidate])
    }

    pub(super) fn extract_dynamic(&mut self, inst: Instruction) -> Result<Value> {
        let (vector, index) = (self.operand(inst, 2)?, self.index(inst.word(3)?)?);
        let components = self.components(vector);
        components.iter().enumerate().skip(1).try_fold(components[0], |picked, (candidate, &component)| {
            let is_it = self.is_index(index, candidate)?;
            self.alu(Alu::Select, &[is_it, component, picked])
        })
    }

    pub(super) fn insert_dynamic(&mut self, inst: Instruction) -> Result<Value> {
        let ([vector, inserted], index) = (self.operands(inst, 2)?, self.index(inst.word(4)?)?);
        let mut components = self.components(vector);
        for (candidate, component) in components.iter_mut().enumerate() {
            let is_it = self.is_index(index, candidate)?;
            *component = self.alu(Alu::Select, &[is_it, inserted, *component])?;
        }
        Ok(self.vector(&components))
    }

    /// `OpSelect`, whose condition may be one `bool` for whole vectors and aggregates.
    pub(super) fn select_instruction(&mut self, inst: Instruction) -> Result<()> {
        let (condition, a, b) = (self.operand(inst, 2)?, self.object(inst.word(3)?)?, self.object(inst.word(4)?)?);
        ensure!(self.types.agree(a.ty, b.ty), "OpSelect needs values of one type");
        let mut leaves = self.leaves(a)?;
        for (leaf, other) in leaves.iter_mut().zip(self.leaves(b)?) {
            *leaf = self.select(condition, *leaf, other)?;
        }
        let entry = self.gather(a.ty, &leaves);
        self.define(inst, entry)
    }

    pub(super) fn select(&mut self, mut condition: Value, a: Value, b: Value) -> Result<Value> {
        if self.type_of(a) == Type::OPAQUE {
            unsupported!("choosing between opaque values");
        }
        if !self.type_of(condition).is_vector() {
            condition = self.broadcast(condition, self.type_of(a).components)?;
        }
        self.alu(Alu::Select, &[condition, a, b])
    }

    /// Whether every component is the constant 0.
    pub(super) fn is_zero(&self, value: Value) -> bool {
        let func = &self.builder.func;
        func.constant(value) == Some(0)
            || (func[value].op == Ir::Vec && func.args(value).iter().all(|&arg| self.is_zero(arg)))
    }
}
