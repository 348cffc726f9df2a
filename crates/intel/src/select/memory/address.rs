//! The surfaces and addresses of accesses.

use prismc_ir::{Flags, Place, Space, Value, VarFlags};

use crate::Gpu;
use crate::abi::{SCRATCH_SURFACE, Uniform};
use crate::backend::description::state;
use crate::isa::{Inst, Lsc, Op, Region, Surface, Type, Unit};
use crate::select::bind::Bound;
use crate::select::build::{Assembly, Span, form, form_in_rows};
use crate::select::message::Payload;
use crate::select::source::{Source, int, payload};
use crate::select::values::Key;
use crate::select::{Result, Selector, unsupported};

/// The address is the sum of `base`, `offset` and `constant`.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub unit: Unit,
    pub bound: Bound,
    /// The words of a 64-bit address.
    pub base: Option<[Source; 2]>,
    offset: Source,
    constant: u32,
    /// Whether adding to `base` can carry into its high word.
    carries: bool,
    /// Whether the address is the same for all lanes, and harmless to read even if no lane is on.
    pub suits_block: bool,
    /// The kind of state, if it can change.
    pub state: u8,
}

impl Location {
    pub fn further(self, bytes: u32) -> Self {
        Self { constant: self.constant.wrapping_add(bytes), ..self }
    }

    fn new(bound: Bound, offset: Source, constant: u32, state: u8) -> Self {
        let (offset, constant) =
            offset.constant().map_or((offset, constant), |bits| (int(0), constant.wrapping_add(bits)));
        Self {
            unit: Unit::Global,
            bound,
            base: None,
            offset,
            constant,
            carries: false,
            suits_block: offset.is_uniform(),
            state,
        }
    }
}

impl Selector<'_> {
    pub(super) fn locate(&mut self, value: Value, place: Place) -> Result<Location> {
        let args = self.func.args(value);
        let (var, constant) = match place {
            Place::Bytes { var, offset, .. } => (var, offset),
            Place::Address { offset, .. } => {
                let (words, plain) =
                    (self.words_of(args[0]), Location::new(Bound::FLAT, int(0), offset, state::MEMORY));
                return Ok(Location { base: Some([words[0], words[1]]), carries: true, suits_block: false, ..plain });
            }
            Place::Path(_) => return unsupported("a path in lowered code"),
        };
        let (offset, constant) = (self.word(args[1]), constant.wrapping_add(self.interface.variables.bases[var]));
        Ok(match self.shader.vars[var].space {
            Space::Uniform | Space::Constant => Location::new(self.bind(var, Some(args[0])), offset, constant, 0),
            Space::Storage
                if self.shader.vars[var].flags.contains(VarFlags::READ_ONLY | VarFlags::RESTRICT)
                    && !self.func[value].flags.intersects(Flags::COHERENT | Flags::VOLATILE) =>
            {
                Location::new(self.bind(var, Some(args[0])), offset, constant, 0)
            }
            Space::Storage => Location::new(self.bind(var, Some(args[0])), offset, constant, state::MEMORY),
            Space::Push => {
                Location { suits_block: offset.constant().is_some(), ..self.push_constants(offset, constant) }
            }
            Space::Shared => {
                Location { unit: Unit::Shared, ..Location::new(Bound::FLAT, offset, constant, state::SHARED) }
            }
            Space::Local => self.in_frame(offset, constant),
            space => return unsupported(format!("an access to {space} memory in lowered code")),
        })
    }

    pub(super) fn push_constants(&self, offset: Source, constant: u32) -> Location {
        let base = Some([false, true].map(|is_high| self.driver_value(Uniform::PushConstantAddress(is_high))));
        Location { base, ..Location::new(Bound::FLAT, offset, constant, 0) }
    }

    /// Each lane has its local arrays side by side in the thread's scratch memory.
    fn in_frame(&mut self, offset: Source, constant: u32) -> Location {
        let surface = self.once(Key::ScratchSurface, |this| {
            let pointer = this.scalar(Op::And, &[payload(SCRATCH_SURFACE, Type::Ud), int(!0x3ff)]);
            this.scalar(Op::Shr, &[pointer, int(4)])
        });
        let frame = self.once(Key::Frame, |this| {
            let (lanes, size) = (this.lane_numbers(), this.metadata.scratch_bytes / u32::from(this.width));
            this.alu(Op::Mul, Type::Ud, &[int(size), lanes])
        });
        let (offset, constant) = match offset.constant() {
            Some(bits) => (frame, constant.wrapping_add(bits)),
            None => (self.alu(Op::Add, Type::Ud, &[frame, offset]), constant),
        };
        Location::new(Bound { surface: Surface::State, scalar: Some(surface) }, offset, constant, state::SCRATCH)
    }

    /// What is left for the code to add, and what the message adds.
    fn split_constant(&self, location: Location) -> (u32, i32) {
        let has_room = location.constant < 1 << (Lsc::offset_bits(location.bound.surface) - 1)
            && location.constant.is_multiple_of(4);
        let is_added = self.gpu == Gpu::Xe2 && has_room && location.bound.scalar.is_none();
        if is_added { (0, location.constant as i32) } else { (location.constant, 0) }
    }

    pub(super) fn block_address(&mut self, location: Location) -> (Payload, i32) {
        let is_constant = location.offset.constant().is_some() && location.base.is_none();
        let (constant, offset) = if is_constant { (location.constant, 0) } else { self.split_constant(location) };
        let (start, mut row) = (location.base.map_or(location.offset, |base| base[0]), Assembly::of_rows(1));
        let (op, sources) = match (start.constant(), constant) {
            (Some(_), _) => (Op::Mov, &[int(constant)][..]),
            (_, 0) => (Op::Mov, &[start][..]),
            _ => (Op::Add, &[start, int(constant)][..]),
        };
        self.assemble(&mut row, form_in_rows(op, 1, 0, Type::Ud), sources);
        if let Some([_, high]) = location.base {
            self.assemble(&mut row, form_in_rows(Op::Mov, 1, 4, Type::Ud), &[high]);
        }
        ((row.source(), 1), offset)
    }

    /// The payloads of a message with an address for each lane, and the offset that it adds to them.
    pub(super) fn lane_addresses(&mut self, location: Location, data: &[Source]) -> ([Payload; 2], i32) {
        let (constant, offset) = self.split_constant(location);
        let sum = match (location.offset.constant(), constant) {
            (Some(_), _) => int(constant),
            (_, 0) => location.offset,
            _ => {
                let add = form(Op::Add, Type::Ud);
                self.compute(add, Span::EachLane, &[location.offset, int(constant)])
            }
        };
        let words = match location.base {
            None => return (self.lane_payloads(&[sum], data), offset),
            Some(base) if sum.constant() == Some(0) => base,
            Some(base) if location.carries => self.add_wide(&base, &[sum, int(0)], false),
            Some([low, high]) => [self.alu(Op::Add, Type::Ud, &[low, sum]), high],
        };
        // The two words of each lane's address lie side by side.
        let mut addresses = Assembly::of_rows(2 * u32::from(self.width) / self.gpu.native_width());
        for (byte, word) in [0, 4].into_iter().zip(words) {
            let copy = form_in_rows(Op::Mov, self.width, byte, Type::Ud);
            let copy = Inst { no_mask: false, dst: copy.dst.with_region(Region::strided(2)), ..copy };
            self.assemble(&mut addresses, copy, &[word]);
        }
        ([(addresses.source(), 2 * self.unit_registers()), self.lane_payload(data)], offset)
    }
}
