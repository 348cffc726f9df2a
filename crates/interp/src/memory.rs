//! The memory that invocations share: buffers, images, shared variables, push constants and constant tables.

use std::collections::BTreeMap;

use prismc_ir::{IdVec, MemoryKinds, Space, Var};
use prismc_workload::{Buffer, Resources};

use crate::program::Program;
use crate::shadow::{Accessor, Shadow};
use crate::subgroup::Executor;
use crate::{Mark, Marks, Resource};

/// The kinds of memory that barriers order separately.
const KINDS: [MemoryKinds; 3] = [MemoryKinds::BUFFER, MemoryKinds::SHARED, MemoryKinds::IMAGE];

/// For each of [`KINDS`], the time before which some invocations' accesses are ordered for all of them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fences([u32; KINDS.len()]);

impl Fences {
    /// Orders the accesses to these kinds of memory that came before `time`.
    pub fn raise(&mut self, kinds: MemoryKinds, time: u32) {
        KINDS.iter().zip(&mut self.0).filter(|(kind, _)| kinds.contains(**kind)).for_each(|(_, at)| *at = time);
    }

    fn of(&self, kind: MemoryKinds) -> u32 {
        self.0[KINDS.iter().position(|&other| other == kind).unwrap_or_default()]
    }
}

/// The bytes of one buffer, image or variable.
pub(crate) struct Area {
    pub contents: Buffer,
    /// Only where the shader can write.
    pub shadow: Option<Shadow>,
    pub kind: MemoryKinds,
}

/// An area, a piece of it, and the time of a write there that races with an earlier read.
pub(crate) type LateWrite = (usize, usize, u32);

pub(crate) struct Memory {
    pub areas: Vec<Area>,
    /// The area of each buffer and allocation, and of each image that the shader can write.
    pub resources: BTreeMap<Resource, usize>,
    /// The area of each shared, push or constant variable that is used.
    pub variables: IdVec<Var, Option<usize>>,
    /// Each shared variable's area and initializer.
    shared: Vec<(usize, Option<Vec<u8>>)>,
    /// Goes up at each workgroup and barrier.
    pub time: u32,
    /// The invocations of the present workgroup, numbered across the run.
    workgroup: std::ops::Range<u32>,
    /// Those of the present workgroup.
    fences: Fences,
}

impl Memory {
    pub fn new(program: &Program, late_writes: &[LateWrite]) -> Self {
        let (shader, resources) = (program.shader, &program.workload.resources);
        let mut memory = Memory {
            areas: Vec::new(),
            resources: BTreeMap::new(),
            variables: IdVec::filled(shader.vars.len(), None),
            shared: Vec::new(),
            time: 1,
            workgroup: 0..0,
            fences: Fences::default(),
        };
        let written =
            shader.vars.pairs().filter(|(var, variable)| program.written[*var] && variable.space.has_descriptors());
        let written: Vec<_> = written.map(|(var, _)| program.slot(var, 0)).collect();
        for (&slot, buffer) in &resources.buffers {
            let granule = written.contains(&slot.at(0)).then_some(program.granule);
            let area = memory.add(buffer.bytes.clone(), granule, MemoryKinds::BUFFER);
            memory.resources.insert(Resource::Buffer(slot), area);
        }
        for (&address, buffer) in &resources.device_memory {
            let granule = program.writes_device_memory.then_some(program.granule);
            let area = memory.add(buffer.bytes.clone(), granule, MemoryKinds::BUFFER);
            memory.resources.insert(Resource::DeviceMemory(address), area);
        }
        for (&slot, image) in resources.images.iter().filter(|(slot, _)| written.contains(&slot.at(0))) {
            let area = memory.add(image.bytes.clone(), Some(image.format.size()), MemoryKinds::IMAGE);
            memory.resources.insert(Resource::Image(slot), area);
        }
        for (var, variable) in shader.vars.pairs().filter(|&(var, _)| program.used[var]) {
            let (bytes, granule) = match variable.space {
                Space::Push => (program.workload.push_constants.bytes.clone(), None),
                Space::Constant => (variable.initializer.clone().unwrap_or_default(), None),
                Space::Shared => {
                    memory.shared.push((memory.areas.len(), variable.initializer.clone()));
                    (vec![0; shader.types.size(variable.ty) as usize], Some(program.granule))
                }
                _ => continue,
            };
            memory.variables[var] = Some(memory.add(bytes, granule, MemoryKinds::SHARED));
        }
        for &(area, piece, time) in late_writes {
            memory.areas[area].shadow.iter_mut().for_each(|shadow| shadow.expect_late_write(piece, time));
        }
        memory
    }

    /// Adds an area, with a shadow if there is a `granule` for it.
    fn add(&mut self, bytes: Vec<u8>, granule: Option<usize>, kind: MemoryKinds) -> usize {
        let shadow = granule.map(|granule| Shadow::new(bytes.len(), granule));
        self.areas.push(Area { contents: Buffer { bytes }, shadow, kind });
        self.areas.len() - 1
    }

    pub fn begin_workgroup(&mut self, size: u32) {
        self.workgroup = self.workgroup.end..self.workgroup.end.saturating_add(size);
        self.time += 1;
        for (area, initializer) in &self.shared {
            let area = &mut self.areas[*area];
            if let Some(bytes) = initializer {
                area.contents.bytes.clone_from(bytes);
            }
            let mark = if initializer.is_some() { Mark::Untouched } else { Mark::Undefined };
            area.shadow.iter_mut().for_each(|shadow| shadow.reset(mark));
        }
    }

    /// Orders all of the workgroup's accesses so far to these kinds of memory before those to come.
    pub fn fence_workgroup(&mut self, kinds: MemoryKinds) {
        self.time += 1;
        self.fences.raise(kinds, self.time);
    }

    pub fn late_writes(&self) -> Vec<LateWrite> {
        let shadows = self.areas.iter().enumerate().filter_map(|(index, area)| Some((index, area.shadow.as_ref()?)));
        shadows.flat_map(|(area, shadow)| shadow.late_writes().map(move |(piece, time)| (area, piece, time))).collect()
    }

    /// The resources after the run, given those before it, and the marks of those that the shader can write.
    pub fn finish(mut self, before: &Resources) -> (Resources, BTreeMap<Resource, Marks>) {
        let (mut after, mut marks) = (before.clone(), BTreeMap::new());
        for (resource, area) in self.resources {
            let area = &mut self.areas[area];
            let Some(shadow) = &area.shadow else { continue };
            marks.insert(resource, shadow.marks());
            let bytes = match resource {
                Resource::Buffer(slot) => after.buffers.get_mut(&slot).map(|buffer| &mut buffer.bytes),
                Resource::Image(slot) => after.images.get_mut(&slot).map(|image| &mut image.bytes),
                Resource::DeviceMemory(address) => {
                    after.device_memory.get_mut(&address).map(|buffer| &mut buffer.bytes)
                }
            };
            std::mem::swap(bytes.expect("areas come from these resources"), &mut area.contents.bytes);
        }
        (after, marks)
    }
}

impl Executor<'_> {
    /// One lane, as it accesses an area.
    pub fn accessor(&self, area: usize, lane: usize) -> Accessor {
        let memory = &*self.memory;
        let kind = memory.areas[area].kind;
        let first = memory.workgroup.start + self.subgroup.first as u32;
        let subgroup = first..first + self.subgroup.launched.count_ones();
        Accessor {
            invocation: first + lane as u32,
            time: memory.time,
            fences: [(subgroup, self.subgroup.fences.of(kind)), (memory.workgroup.clone(), memory.fences.of(kind))],
        }
    }
}
