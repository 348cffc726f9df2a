//! The state of one subgroup, and the context in which it runs an instruction.

use prismc_ir::{MemoryKinds, Op, Scalar, Value};
use prismc_workload::{Outputs, lanes};

use crate::control::Frame;
use crate::launch::Progress;
use crate::memory::{Fences, Memory};
use crate::program::Program;
use crate::storage::{JUNK, Mask, PrivateMemory, Registers, Word, lanes_below};

pub(crate) struct Subgroup {
    pub registers: Registers,
    pub private: PrivateMemory,
    /// What `output` instructions have written, for each lane.
    pub outputs: Vec<Outputs>,
    /// The body, and the regions that enclose the next instruction.
    pub frames: Vec<Frame>,
    /// The workgroup, in a dispatch.
    pub group: [u32; 3],
    /// The number of lane 0 among the workgroup's invocations, the vertices or the lanes of all quads.
    pub first: usize,
    /// The lanes that hold an invocation.
    pub launched: Mask,
    pub active: Mask,
    /// Uncovered or demoted.
    pub helpers: Mask,
    pub discarded: Mask,
    /// Branched on poison.
    pub lost: Mask,
    /// The kinds of memory that barriers have named since the subgroup last waited for its workgroup.
    pub released: MemoryKinds,
    /// Which of the subgroup's accesses are ordered for all its lanes.
    pub fences: Fences,
}

impl Subgroup {
    /// A subgroup with its constants in place and nothing else.
    pub fn new(program: &Program) -> Self {
        let (width, columns) = (program.subgroup_size, program.column_count);
        let mut registers = Registers { width, bits: vec![0; width * columns], poison: vec![0; columns] };
        for &value in &program.globals {
            let inst = &program.func[value];
            let (bits, poison) = match inst.op {
                Op::Const(bits) | Op::Spec { default: bits, .. } => (bits, 0),
                _ => (JUNK & inst.ty.scalar.mask(), Mask::MAX),
            };
            let (first, count) = (program.columns[value], usize::from(inst.ty.components));
            registers.bits[first * width..][..count * width].fill(bits);
            registers.poison[first..][..count].fill(poison);
        }
        Self {
            registers,
            private: PrivateMemory::default(),
            outputs: Vec::new(),
            frames: Vec::new(),
            group: [0; 3],
            first: 0,
            launched: 0,
            active: 0,
            helpers: 0,
            discarded: 0,
            lost: 0,
            released: MemoryKinds::empty(),
            fences: Fences::default(),
        }
    }

    /// Makes the subgroup ready to run `count` invocations from the start, with their variables undefined.
    pub fn reset(&mut self, program: &Program, group: [u32; 3], first: usize, count: usize) {
        self.private = PrivateMemory::undefined(program.private_size * count);
        self.outputs = vec![Outputs::new(); count];
        self.frames = vec![Frame::body()];
        (self.group, self.first, self.launched, self.active) = (group, first, lanes_below(count), lanes_below(count));
        (self.helpers, self.discarded, self.lost) = (0, 0, 0);
        (self.released, self.fences) = (MemoryKinds::empty(), Fences::default());
    }
}

/// A subgroup, with all that its instructions can reach.
pub(crate) struct Executor<'a> {
    pub program: &'a Program<'a>,
    pub memory: &'a mut Memory,
    pub progress: &'a mut Progress,
    pub subgroup: &'a mut Subgroup,
}

impl Executor<'_> {
    /// One component of a value in one lane.
    #[inline]
    pub fn get(&self, value: Value, component: usize, lane: usize) -> Word {
        self.subgroup.registers.get(self.program.columns[value] + component, lane)
    }

    /// Sets one component of a value in one lane, dropping the bits past its width.
    #[inline]
    pub fn set(&mut self, value: Value, component: usize, lane: usize, word: Word) {
        let word = Word { bits: word.bits & self.scalar(value).mask(), ..word };
        self.subgroup.registers.set(self.program.columns[value] + component, lane, word);
    }

    pub fn scalar(&self, value: Value) -> Scalar {
        self.program.func.ty(value).scalar
    }

    pub fn components(&self, value: Value) -> std::ops::Range<usize> {
        0..self.program.func.ty(value).components.into()
    }

    /// The lanes in which any component of a value is poison.
    pub fn poison(&self, value: Value) -> Mask {
        let first = self.program.columns[value];
        self.components(value).fold(0, |mask, component| mask | self.subgroup.registers.poison[first + component])
    }

    /// The active lanes in which a scalar is not 0.
    pub fn true_lanes(&self, value: Value) -> Mask {
        lanes(self.subgroup.active).fold(0, |mask, lane| mask | Mask::from(self.get(value, 0, lane).bits != 0) << lane)
    }

    /// Poisons a value in all lanes.
    pub fn spoil(&mut self, value: Value) {
        let count = self.components(value).len();
        self.subgroup.registers.poison[self.program.columns[value]..][..count].fill(Mask::MAX);
    }

    /// Whether a scalar is defined and the same in all active lanes.
    pub fn is_uniform(&self, value: Value, component: usize) -> bool {
        let mut words = lanes(self.subgroup.active).map(|lane| self.get(value, component, lane));
        words.next().is_none_or(|first| !first.poison && words.all(|word| word == first))
    }

    /// Defines a value in the active lanes, from each component and lane.
    pub fn define(&mut self, value: Value, word: impl Fn(&Self, usize, usize) -> Word) {
        for component in self.components(value) {
            for lane in lanes(self.subgroup.active) {
                self.set(value, component, lane, word(self, component, lane));
            }
        }
    }
}
