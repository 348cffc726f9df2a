//! Loads, stores and atomics.

use prismc_ir::{Alu, AtomicOp, Flags, MemTypeKind, Place, Scalar, Space, Value, Var, eval};
use prismc_workload::{RunError, lanes};

use crate::Resource;
use crate::program::is_private;
use crate::shadow::Write;
use crate::storage::Word;
use crate::subgroup::{Executor, Subgroup};

/// Where one lane's scalar lies.
#[derive(Clone, Copy)]
enum Location {
    /// In the subgroup's private memory.
    Private(usize),
    /// In an area, at an offset.
    Area(usize, usize),
    /// Past the end of a buffer, where robust access holds.
    PastBuffer(usize),
    /// Outside its variable, or not known.
    Stray,
}

/// What one lane's access falls in.
#[derive(Clone, Copy)]
enum Container {
    Private { start: usize, size: usize },
    Area { area: usize, is_robust: bool },
}

/// What an atomic operation leaves in memory.
pub(crate) fn atomic_result(atomic: AtomicOp, scalar: Scalar, old: u64, data: u64, comparator: u64) -> u64 {
    let alu = match atomic {
        AtomicOp::Load => return old,
        AtomicOp::Store | AtomicOp::Exchange => return data,
        AtomicOp::CompareExchange => return if old == comparator { data } else { old },
        AtomicOp::Add => Alu::IAdd,
        AtomicOp::Sub => Alu::ISub,
        AtomicOp::UMin => Alu::UMin,
        AtomicOp::UMax => Alu::UMax,
        AtomicOp::SMin => Alu::SMin,
        AtomicOp::SMax => Alu::SMax,
        AtomicOp::And => Alu::And,
        AtomicOp::Or => Alu::Or,
        AtomicOp::Xor => Alu::Xor,
        AtomicOp::FAdd => Alu::FAdd,
        AtomicOp::FMin => Alu::FMin,
        AtomicOp::FMax => Alu::FMax,
    };
    eval::scalar(alu, scalar, scalar, [old, data, 0, 0])
}

/// In memory, any word but 0 is true.
fn loaded(word: Word, scalar: Scalar) -> Word {
    Word { bits: if scalar == Scalar::Bool { (word.bits != 0).into() } else { word.bits & scalar.mask() }, ..word }
}

impl Executor<'_> {
    pub fn load(&mut self, value: Value, place: Place) -> Result<(), RunError> {
        let (scalar, active) = (self.scalar(value), self.subgroup.active);
        if let Some(fixed) = self.fixed_private_place(value, place) {
            let size = scalar.bytes() as usize;
            self.for_each_private(fixed, value, |subgroup, offset, column, lane| {
                let word = subgroup.private.read(offset, size);
                subgroup.registers.set(column, lane, loaded(word, scalar));
            });
            return Ok(());
        }
        let space = place.var().map(|var| self.program.shader.vars[var].space);
        let is_same_for_all = matches!(space, Some(Space::Uniform | Space::Push)) && self.has_constant_place(value);
        let first = active.trailing_zeros() as usize;
        let reading = if is_same_for_all { 1 << first } else { active };
        self.for_each_location(value, place, value, reading, |this, location, component, lane| {
            let word = loaded(this.read(location, scalar, lane), scalar);
            this.set(value, component, lane, word);
            Ok(())
        })?;
        if is_same_for_all {
            self.define(value, |this, component, _| this.get(value, component, first));
        }
        Ok(())
    }

    fn has_constant_place(&self, value: Value) -> bool {
        let func = self.program.func;
        func.split_access(value).0.iter().all(|&operand| func.constant(operand).is_some())
    }

    /// For a constant path into an invocation's own variable: the offset in lane 0, and the step between components.
    fn fixed_private_place(&self, value: Value, place: Place) -> Option<(usize, usize)> {
        let start = self.program.private_offsets[place.var()?].filter(|_| self.has_constant_place(value))?;
        let offset = self.path_offset(value, self.program.func.split_access(value).0, 0)?;
        Some((start + offset as usize, self.program.paths[value].as_ref()?.component_stride as usize))
    }

    /// Visits the private offset and the register column of each component of `moved` in each active lane.
    fn for_each_private(
        &mut self,
        (start, stride): (usize, usize),
        moved: Value,
        visit: impl Fn(&mut Subgroup, usize, usize, usize),
    ) {
        for component in self.components(moved) {
            let (start, column) = (start + component * stride, self.program.columns[moved] + component);
            for lane in lanes(self.subgroup.active) {
                visit(self.subgroup, start + lane * self.program.private_size, column, lane);
            }
        }
    }

    pub fn store(&mut self, value: Value, place: Place) -> Result<(), RunError> {
        let data = self.program.func.split_access(value).1[0];
        if let Some(fixed) = self.fixed_private_place(value, place) {
            let size = self.scalar(data).bytes() as usize;
            self.for_each_private(fixed, data, |subgroup, offset, column, lane| {
                subgroup.private.write(offset, size, subgroup.registers.get(column, lane));
            });
            return Ok(());
        }
        let space = place.var().map(|var| self.program.shader.vars[var].space);
        let is_seen_by_others = !matches!(space, Some(Space::Local | Space::Output));
        self.for_each_location(value, place, data, self.writing_lanes(place), |this, location, component, lane| {
            let word = this.get(data, component, lane);
            this.progress.strayed |= word.poison && is_seen_by_others;
            this.write(value, location, this.scalar(data), lane, word, None)
        })
    }

    pub fn atomic(&mut self, value: Value, place: Place, atomic: AtomicOp) -> Result<(), RunError> {
        let data = self.program.func.split_access(value).1;
        let Some(&first) = data.first() else { return self.load(value, place) };
        let scalar = self.scalar(first);
        self.define(value, |_, _, _| Word::UNDEFINED);
        self.for_each_location(value, place, first, self.writing_lanes(place), |this, location, _, lane| {
            // Only a result that is used makes the order of commuting atomics matter.
            if this.program.use_counts[value] > 0 {
                let old = this.read(location, scalar, lane);
                this.set(value, 0, lane, old);
            }
            let old = this.peek(location, scalar);
            let [data, comparator] = [first, data[data.len() - 1]].map(|operand| this.get(operand, 0, lane));
            let bits = atomic_result(atomic, scalar, old, data.bits, comparator.bits);
            let word = Word { bits, poison: data.poison || comparator.poison };
            this.write(value, location, scalar, lane, word, Some(atomic))
        })
    }

    pub fn array_length(&mut self, value: Value, var: Var) -> Result<(), RunError> {
        let types = &self.program.shader.types;
        let (mut ty, mut start) = (self.program.shader.content_type(var), 0);
        let stride = loop {
            match &types[ty] {
                MemTypeKind::Struct(members) if !members.is_empty() => {
                    let last = &members[members.len() - 1];
                    (ty, start) = (last.ty, start + last.offset as usize);
                }
                &MemTypeKind::Array { length: None, stride: stride @ 1.., .. } => break stride as usize,
                _ => return Err(RunError::Fault("the buffer does not end with a run-time array".into())),
            }
        };
        let index = self.program.func.args(value)[0];
        let is_valid = self.is_valid_descriptor_index(value, Some(index));
        for lane in lanes(self.subgroup.active) {
            let area = self.buffer_area(var, Some(index), lane)?.filter(|_| is_valid);
            let length = area.map(|area| self.memory.areas[area].contents.bytes.len().saturating_sub(start) / stride);
            self.progress.strayed |= length.is_none();
            self.set(value, 0, lane, length.map_or(Word::UNDEFINED, |length| Word::defined(length as u64)));
        }
        Ok(())
    }

    /// Helpers write only their own variables.
    fn writing_lanes(&self, place: Place) -> u64 {
        let is_private = place.var().is_some_and(|var| is_private(self.program.shader.vars[var].space));
        self.subgroup.active & if is_private { u64::MAX } else { !self.subgroup.helpers }
    }

    /// A descriptor index must be the same in all lanes, unless the instruction says otherwise.
    pub fn is_valid_descriptor_index(&self, value: Value, index: Option<Value>) -> bool {
        self.program.func[value].flags.contains(Flags::NON_UNIFORM)
            || index.is_none_or(|index| self.is_uniform(index, 0))
    }

    /// The descriptor that one lane picks, if its index is defined.
    pub fn descriptor(&self, var: Var, index: Option<Value>, lane: usize) -> Option<prismc_workload::Slot> {
        let element = index.map_or(Some(0), |index| self.get(index, 0, lane).known())?;
        Some(self.program.slot(var, element as u32))
    }

    fn buffer_area(&self, var: Var, index: Option<Value>, lane: usize) -> Result<Option<usize>, RunError> {
        let Some(slot) = self.descriptor(var, index, lane) else { return Ok(None) };
        match self.memory.resources.get(&Resource::Buffer(slot)) {
            None if slot.element == 0 => Err(RunError::Undefined(format!("there is no buffer at {slot}"))),
            area => Ok(area.copied()),
        }
    }

    /// The byte offset that one lane's path leads to, unless an index is undefined or out of range.
    pub fn path_offset(&self, value: Value, indices: &[Value], lane: usize) -> Option<u64> {
        let layout = self.program.paths[value].as_ref()?;
        let offset =
            indices.iter().zip(&layout.steps).try_fold(u64::from(layout.offset), |offset, (&index, &(step, count))| {
                let index =
                    self.get(index, 0, lane).known().filter(|&index| count.is_none_or(|count| index < count.into()))?;
                offset.checked_add(index * u64::from(step))
            });
        // Targets compute offsets in 32 bits, and may take them as signed.
        offset.filter(|&offset| offset < 1 << 31)
    }

    /// What one lane's access falls in, and how far into it.
    fn resolve(&self, value: Value, place: Place, lane: usize) -> Result<Option<(Container, u64)>, RunError> {
        let path = self.program.func.split_access(value).0;
        let aligned = |at: u64, align: u8| at.is_multiple_of(align.into()).then_some(at);
        let (var, index, offset) = match place {
            Place::Path(var) => {
                let (index, indices) = self.program.shader.split_path(var, path);
                (var, index, self.path_offset(value, indices, lane))
            }
            Place::Bytes { var, offset, align } => {
                let sum = self.get(path[1], 0, lane).known().map(|bits| (bits as u32).wrapping_add(offset));
                (var, Some(path[0]), sum.and_then(|sum| aligned(sum.into(), align)))
            }
            Place::Address { offset, align } => {
                let address = self.get(path[0], 0, lane).known();
                return Ok(address.and_then(|address| {
                    let address = aligned(address.wrapping_add(offset.into()), align)?;
                    let base = self.program.workload.resources.allocation_at(address, 1)?;
                    let area = self.memory.resources[&Resource::DeviceMemory(base)];
                    Some((Container::Area { area, is_robust: false }, address - base))
                }));
            }
        };
        let container = if let Some(start) = self.program.private_offsets[var] {
            let size = self.program.shader.types.size(self.program.shader.vars[var].ty) as usize;
            Some(Container::Private { start: lane * self.program.private_size + start, size })
        } else if let Some(area) = self.memory.variables[var] {
            Some(Container::Area { area, is_robust: false })
        } else {
            self.buffer_area(var, index, lane)?.map(|area| Container::Area { area, is_robust: true })
        };
        Ok(container.zip(offset))
    }

    /// Where `size` bytes at `offset` in a container are.
    #[inline]
    fn locate(&self, container: Container, offset: usize, size: usize) -> Location {
        match container {
            Container::Private { start, size: room } if offset + size <= room => Location::Private(start + offset),
            Container::Area { area, .. } if self.memory.areas[area].contents.contains(offset as u64, size) => {
                Location::Area(area, offset)
            }
            Container::Area { area, is_robust: true } => Location::PastBuffer(area),
            _ => Location::Stray,
        }
    }

    /// Visits each component of `moved` in each lane of `mask`, lane by lane.
    fn for_each_location(
        &mut self,
        value: Value,
        place: Place,
        moved: Value,
        mask: u64,
        mut visit: impl FnMut(&mut Self, Location, usize, usize) -> Result<(), RunError>,
    ) -> Result<(), RunError> {
        let size = self.scalar(moved).bytes() as usize;
        let stride = self.program.paths[value].as_ref().map_or(size, |layout| layout.component_stride as usize);
        let array = place.var().and_then(|var| self.program.shader.descriptor_array(var));
        let is_valid = self.is_valid_descriptor_index(value, array.map(|_| self.program.func.args(value)[0]));
        for lane in lanes(mask) {
            let resolved = self.resolve(value, place, lane)?.filter(|_| is_valid);
            for component in self.components(moved) {
                let location = resolved.map_or(Location::Stray, |(container, offset)| {
                    self.locate(container, offset as usize + component * stride, size)
                });
                self.progress.overran |= matches!(location, Location::PastBuffer(_));
                visit(self, location, component, lane)?;
            }
        }
        Ok(())
    }

    /// The bits at a location, without counting as an access.
    fn peek(&self, location: Location, scalar: Scalar) -> u64 {
        let size = scalar.bytes() as usize;
        match location {
            Location::Private(offset) => self.subgroup.private.read(offset, size).bits,
            Location::Area(area, offset) => self.memory.areas[area].contents.read(offset as u64, size),
            Location::PastBuffer(_) | Location::Stray => 0,
        }
    }

    fn read(&mut self, location: Location, scalar: Scalar, lane: usize) -> Word {
        let size = scalar.bytes() as usize;
        let poison = match location {
            Location::Private(offset) => return self.subgroup.private.read(offset, size),
            Location::Area(area, _) if self.memory.areas[area].shadow.is_none() => false,
            Location::Area(area, offset) => {
                let who = self.accessor(area, lane);
                self.memory.areas[area].shadow.as_mut().is_some_and(|shadow| shadow.read(offset, size, &who))
            }
            // A compiler may forward a store that was dropped.
            Location::PastBuffer(area) => self.memory.areas[area].shadow.is_some(),
            Location::Stray => {
                self.progress.strayed = true;
                return Word::UNDEFINED;
            }
        };
        Word { bits: self.peek(location, scalar), poison }
    }

    fn write(
        &mut self,
        value: Value,
        location: Location,
        scalar: Scalar,
        lane: usize,
        word: Word,
        atomic: Option<AtomicOp>,
    ) -> Result<(), RunError> {
        let size = scalar.bytes() as usize;
        match location {
            Location::Private(offset) => {
                let kept_poison = atomic.is_some() && self.subgroup.private.read(offset, size).poison;
                self.subgroup.private.write(offset, size, word.poisoned_if(kept_poison));
            }
            Location::Area(area, offset) => {
                let write =
                    Write { scalar, poison: word.poison, changes: self.peek(location, scalar) != word.bits, atomic };
                let who = self.accessor(area, lane);
                let area = &mut self.memory.areas[area];
                area.shadow.iter_mut().for_each(|shadow| shadow.write(offset, size, &who, write));
                area.contents.write(offset as u64, size, word.bits);
            }
            Location::PastBuffer(_) => {}
            Location::Stray => {
                return Err(self.program.undefined(value, "a store's place is undefined or out of range"));
            }
        }
        Ok(())
    }
}
