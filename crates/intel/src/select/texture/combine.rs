//! `combine-texel-fetches`: fetches from one texel buffer that are the same for all lanes share a message.
//!
//! ```text
//! a = fetch @buffer, 16               mov(8)  row0 = 16, 17, 20, ...          no_mask
//! b = fetch @buffer, 17        =>     send(8) row1 = ld_lz row0               no_mask
//! c = fetch @buffer, 20               a, b, c = row1.0, row1.1, row1.2
//! ```
//!
//! The message's lanes have nothing to do with the thread's. It ignores the mask, its width depends only on the number of
//! fetches, and where there must be several messages each is one of its own in channel group 0.

use prismc_ir::{Alu, Dim, Divergence, ImageArg, ImageKind, Op as IrOp, Place, Value, Var};

use super::sampler::Request;
use super::spread;
use crate::isa::{Op, Operand, SampleOp, Type};
use crate::select::build::{Assembly, form_in_rows};
use crate::select::message::NO_PAYLOAD;
use crate::select::source::{Source, int};
use crate::select::values::{Key, Words};
use crate::select::{Result, Selector};

/// How many instructions after a fetch may join it, which keeps the pass linear.
const REACH: usize = 1024;
/// How deep the arithmetic for a coordinate may be that is done early.
const DEPTH: u32 = 6;
/// A vector immediate has this many elements, of four bits each.
const NIBBLES: usize = 8;

/// A fetch at the sum of a value and a constant.
#[derive(Clone, Copy)]
struct Fetch {
    value: Value,
    base: Option<Value>,
    offset: u32,
}

impl Selector<'_> {
    /// The buffer of a fetch, with its index in an array, and the coordinate.
    fn buffer_fetch(&self, value: Value) -> Option<((Var, Option<Value>), Value)> {
        let IrOp::Image(op) = self.func[value].op else { return None };
        let ty = self.shader.image_type(op.image)?;
        let [index, coordinate] =
            [ImageArg::ImageIndex, ImageArg::Coord].map(|name| op.args.get(self.func.args(value), name));
        let is_plain = op.kind == ImageKind::Fetch && !op.args.has(ImageArg::Offset);
        let suits = is_plain && ty.dim == Dim::Buffer && ty.scalar.bits() <= 32 && !self.is_defined(value);
        Some(((op.image, index), coordinate.filter(|&it| suits && self.func.ty(it).scalar.bits() == 32)?))
    }

    fn has_code(&self, value: Value) -> bool {
        self.func[value].op.is_global() || self.is_defined(value)
    }

    /// Whether a value has code, or can get it before its turn.
    fn is_within_reach(&self, value: Value, depth: u32) -> bool {
        let can_move = match self.func[value].op {
            IrOp::Load(Place::Bytes { var, .. }) => self.shader.vars[var].space.is_read_only(),
            op => op.is_pure(),
        };
        self.has_code(value)
            || (can_move && depth > 0 && self.func.args(value).iter().all(|&arg| self.is_within_reach(arg, depth - 1)))
    }

    fn select_early(&mut self, value: Value) -> Result<()> {
        if !self.has_code(value) {
            self.func.args(value).iter().try_for_each(|&arg| self.select_early(arg))?;
            self.instruction(value)?;
        }
        Ok(())
    }

    fn uniform_fetch(&self, value: Value, coordinate: Value) -> Option<Fetch> {
        let (base, offset) = match (self.func.constant(coordinate), self.func.alu_args(coordinate, Alu::IAdd)) {
            (Some(bits), _) => return Some(Fetch { value, base: None, offset: bits as u32 }),
            (_, Some(&[base, offset])) => {
                self.func.constant(offset).map_or((coordinate, 0), |bits| (base, bits as u32))
            }
            _ => (coordinate, 0),
        };
        let divergence = self.interface.divergence.get_or_init(|| Divergence::analyze(self.shader));
        (!divergence.is_divergent(base) && self.is_within_reach(base, DEPTH)).then_some(Fetch {
            value,
            base: Some(base),
            offset,
        })
    }

    /// Selects the first of the rest of a block together with others, if they are fetches that can be combined.
    pub(in crate::select) fn combine_fetches(&mut self, rest: &[Value]) -> Result<()> {
        let Some((buffer, coordinate)) = self.buffer_fetch(rest[0]).filter(|_| self.combines_fetches) else {
            return Ok(());
        };
        if self.uniform_fetch(rest[0], coordinate).is_none() {
            return Ok(());
        }
        // Only a barrier can make the sampler see a write, and a region may hold one.
        let before_barrier =
            rest.iter().take(REACH).take_while(|&&it| !matches!(self.func[it].op, IrOp::Barrier(_) | IrOp::Region(_)));
        let of_buffer =
            |&value: &Value| self.uniform_fetch(value, self.buffer_fetch(value).filter(|it| it.0 == buffer)?.1);
        let mut fetches = Vec::from_iter(before_barrier.filter_map(of_buffer));
        if fetches.len() < 2 {
            return Ok(());
        }
        fetches.sort_by_key(|fetch| (fetch.base.map(|base| base.0), fetch.offset as i32));
        let messages = fetches.chunks(2 * self.gpu.native_width() as usize);
        let text = format!("{} fetches share {} of the sampler's messages", fetches.len(), messages.len());
        self.remarks.push((self.func[rest[0]].pos, text));
        let bound = self.bind(buffer.0, buffer.1);
        for fetches in messages {
            let lanes = fetches.len().next_multiple_of(self.gpu.native_width() as usize) as u32;
            let (rows, wanted) =
                (lanes / self.gpu.native_width(), fetches.iter().fold(0, |all, it| all | self.wanted(it.value)).max(1));
            let is_prefix = (wanted + 1).is_power_of_two();
            let controls = if is_prefix { 0 } else { u32::from(!wanted & 15) << 12 };
            let request = Request { controls, ..Request::new(SampleOp::LoadLodZero, bound, Words::new(), wanted) };
            let (header, coordinates) =
                (self.sampler_header(&request), (self.coordinates(fetches, lanes)?, rows as u8));
            let payloads = header.map_or([coordinates, NO_PAYLOAD], |header| [header, coordinates]);
            let envelope = request.envelope(lanes as u8, header.is_some());
            let texels = self.send_for_thread(lanes as u8, envelope, (rows * wanted.count_ones()) as u8, payloads);
            for (lane, fetch) in (0..).zip(fetches) {
                self.define_texel(
                    fetch.value,
                    spread((0..).map(|channel| texels.dword(channel * lanes + lane)), wanted),
                );
            }
        }
        Ok(())
    }

    /// Rows with a coordinate for each fetch. The lanes that are left over get harmless ones.
    fn coordinates(&mut self, fetches: &[Fetch], lanes: u32) -> Result<Source> {
        let mut row = Assembly::of_rows(lanes / self.gpu.native_width());
        let mut base_of = (None, int(0));
        for start in (0..lanes as usize).step_by(NIBBLES) {
            let eight = fetches.get(start..).map_or(&[][..], |rest| &rest[..rest.len().min(NIBBLES)]);
            let Some(first) = eight.first() else {
                self.assemble(&mut row, form_in_rows(Op::Mov, NIBBLES as u8, 4 * start as u32, Type::Ud), &[int(0)]);
                continue;
            };
            let near = eight
                .iter()
                .take_while(|it| it.base == first.base && it.offset.wrapping_sub(first.offset) < 16)
                .count();
            let steps =
                eight[..near].iter().rev().fold(0, |steps, it| steps << 4 | it.offset.wrapping_sub(first.offset));
            // The first fills all eight, and those too far from it follow one by one.
            for (lane, fetch) in eight.iter().enumerate().filter(|&(lane, _)| lane == 0 || lane >= near) {
                if let Some(base) = fetch.base.filter(|_| base_of.0 != fetch.base) {
                    self.select_early(base)?;
                    base_of = (fetch.base, self.first_lane(self.word(base)));
                }
                let mut terms = Words::from_iter((lane == 0 && steps != 0).then(|| self.steps(steps)));
                terms.extend(fetch.base.map(|_| base_of.1));
                terms.extend((fetch.offset != 0 || terms.is_empty()).then_some(int(fetch.offset)));
                let op = [Op::Mov, Op::Add, Op::Add3][terms.len() - 1];
                let count = if lane == 0 { NIBBLES as u8 } else { 1 };
                self.assemble(&mut row, form_in_rows(op, count, 4 * (start + lane) as u32, Type::Ud), &terms);
            }
        }
        Ok(row.source())
    }

    /// Eight words, from four bits each.
    fn steps(&mut self, nibbles: u32) -> Source {
        self.once(Key::Steps(nibbles), |this| {
            let mut row = Assembly::of_rows(1);
            let vector = Operand::immediate(nibbles.into(), Type::Uv).into();
            this.assemble(&mut row, form_in_rows(Op::Mov, NIBBLES as u8, 0, Type::Uw), &[vector]);
            row.source().words()
        })
    }
}
