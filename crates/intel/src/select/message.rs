//! Messages: their payloads, their descriptors and their results.

use std::ops::Range;

use prismc_ir::Stage;
use prismc_machine::{self as machine, Kind, Temp};
use smallvec::SmallVec;

use super::Selector;
use super::bind::Bound;
use super::build::{Assembly, form, form_in_rows};
use super::flag::COVERED;
use super::source::{Source, int};
use super::values::Words;
use crate::Gpu;

use crate::backend::description::{LANES, Operation, lanes, rows, state};
use crate::backend::partition::widest_part;
use crate::isa::{Inst, Lengths, Lsc, Message, Op, Operand, Predicate, Region, Send, Surface, Type, Typed};

/// The bits of a descriptor with the indices of a surface and a sampler.
const INDEX_BITS: u32 = 0xfff;

/// What a message needs beside its payloads.
#[derive(Clone, Copy)]
pub(super) struct Envelope {
    pub message: Message,
    /// See [`Bound::scalar`].
    pub surface: Option<Source>,
    /// A scalar to add to the index of the sampler.
    pub sampler: Option<Source>,
    pub reads: u8,
    pub writes: u8,
}

impl Envelope {
    pub fn new(message: Message, bound: Bound, reads: u8, writes: u8) -> Self {
        Self { message, surface: bound.scalar, sampler: None, reads, writes }
    }

    /// Whether others can see what it does. A volatile load has `writes` only to keep its place, and helpers need its result.
    fn has_effect(&self) -> bool {
        let is_load = matches!(self.message, Message::Lsc(Lsc { access, .. }) | Message::Typed(Typed { access, .. }) if access.is_load());
        !is_load && self.writes & (state::MEMORY | state::OUTPUTS) != 0
    }
}

/// A payload, and its registers in one message.
pub(super) type Payload = (Source, u8);
pub(super) const NO_PAYLOAD: Payload = (Source { temp: None, view: Operand::NONE }, 0);

impl Selector<'_> {
    /// The lanes of one message, where it can have as many as any.
    pub(super) fn message_lanes(&self) -> u8 {
        widest_part(self.gpu, self.width.into()) as u8
    }

    /// The registers that a dword for each of those takes.
    pub(super) fn unit_registers(&self) -> u8 {
        self.message_lanes() / self.gpu.native_width() as u8
    }

    /// Makes the `send` take what is not constant from `a0`, and gives the scalars that are combined with the rest there.
    fn complete_descriptors(&mut self, send: &mut Send, envelope: &Envelope) -> SmallVec<[machine::Operand; 2]> {
        let mut addend = envelope.sampler.map(|index| self.scalar(Op::Shl, &[index, int(8)]));
        let mut extended = None;
        match (envelope.surface, envelope.message) {
            (None, _) => {}
            (handle, _) if send.extended_is_surface => extended = handle,
            (Some(index), Message::Lsc(_)) => {
                let entry = self.scalar(Op::Add, &[index, int(send.extended >> 24)]);
                extended = Some(self.scalar(Op::Shl, &[entry, int(24)]));
                send.extended &= (1 << 24) - 1;
                send.extended_register = Some(Send::SURFACE_DWORD);
            }
            (Some(index), _) => addend = Some(addend.map_or(index, |sampler| self.scalar(Op::Add, &[sampler, index]))),
        }
        // An index that is out of range must not turn the message into another.
        let descriptor = addend.map(|addend| {
            let indices = self.scalar(Op::Add, &[addend, int(send.descriptor & INDEX_BITS)]);
            send.descriptor &= !INDEX_BITS;
            self.scalar(Op::And, &[indices, int(INDEX_BITS)])
        });
        send.descriptor_in_register = descriptor.is_some();
        send.unfused = descriptor.or(extended).is_some()
            && self.gpu == Gpu::Dg2
            && !matches!(envelope.message, Message::Lsc(lsc) if lsc.surface == Surface::State);
        descriptor.into_iter().chain(extended).map(|scalar| self.whole_scalar(scalar).into()).collect()
    }

    /// Sends a message with the lanes, the group and the mask control of `shape`. The response has a length too.
    pub(super) fn send(
        &mut self,
        shape: Inst,
        envelope: Envelope,
        response: Option<(Temp, u8)>,
        payloads: [Payload; 2],
    ) {
        let lengths = Lengths { response: response.map_or(0, |it| it.1), first: payloads[0].1, second: payloads[1].1 };
        let mut send = Send::new(self.gpu, envelope.message, lengths);
        let scalars = self.complete_descriptors(&mut send, &envelope);
        let dst = if response.is_some() { Operand::grf(0, Type::Ud) } else { Operand::NONE };
        let mut inst = Inst { op: Op::Send(send), dst, ..shape };
        // The hardware does not keep helpers, or pixels that were discarded, from having effects.
        if self.interface.tracks_coverage && !inst.no_mask && envelope.has_effect() {
            (inst.predicate, inst.flag) = (Some(Predicate::SET), COVERED);
        }
        let coverage = if self.shader.stage == Stage::Fragment { state::COVERAGE } else { 0 };
        let operation = Operation { reads: envelope.reads | coverage, writes: envelope.writes, ..inst.into() };
        self.push(operation, response.map(|it| it.0.into()), &payloads.map(|it| it.0), &scalars);
    }

    /// An unmasked message of rows, which gives this many.
    pub(super) fn send_for_thread(
        &mut self,
        count: u8,
        envelope: Envelope,
        length: u8,
        payloads: [Payload; 2],
    ) -> Source {
        let response = (length > 0).then(|| (self.out.temp(rows(length)), length));
        self.send(Inst::bare(Op::Nop, count).unmasked(), envelope, response, payloads);
        response.map_or(Source::UNDEFINED, |(temp, _)| temp.into())
    }

    /// A payload with these dwords of each lane.
    pub(super) fn lane_payload(&mut self, words: &[Source]) -> Payload {
        if words.is_empty() {
            NO_PAYLOAD
        } else {
            (self.tuple(words).into(), words.len() as u8 * self.unit_registers())
        }
    }

    /// Two such payloads, which must not overlap.
    pub(super) fn lane_payloads(&mut self, first: &[Source], second: &[Source]) -> [Payload; 2] {
        let mut payloads = [first, second].map(|words| self.lane_payload(words));
        if payloads[0].0 == payloads[1].0 {
            let copies: Words = second.iter().map(|&word| self.copy_to_lanes(word).into()).collect();
            payloads[1] = self.lane_payload(&copies);
        }
        payloads
    }

    /// A message for all of the thread's lanes, which gives this many dwords to each.
    pub(super) fn send_for_lanes(&mut self, envelope: Envelope, count: u8, payloads: [Payload; 2]) -> Words {
        let response = (count > 0).then(|| (self.out.temp(lanes(count)), count * self.unit_registers()));
        self.send(Inst::bare(Op::Nop, self.width), envelope, response, payloads);
        match response {
            Some((tuple, _)) if count > 1 => {
                let parts: SmallVec<[machine::Operand; 4]> =
                    (0..count).map(|_| self.out.temp(lanes(1)).into()).collect();
                self.out.push(Kind::Split, &parts, &[tuple.into()]);
                parts.iter().filter_map(|part| part.as_temp().map(Source::from)).collect()
            }
            _ => response.iter().map(|&(temp, _)| temp.into()).collect(),
        }
    }

    /// Rows with these elements of as many lanes as fit a register.
    pub(super) fn slice_payload(&mut self, words: &[Source], lanes: Range<u8>, ty: Type) -> Payload {
        let (first_lane, count, register) = (lanes.start, lanes.len() as u8, self.gpu.register_bytes());
        let mut assembly = Assembly::of_rows(words.len() as u32);
        for (row, &word) in (0..).zip(words) {
            let copy = Inst { group: first_lane, no_mask: false, ..form_in_rows(Op::Mov, count, row * register, ty) };
            let word = self.readable_from_any_lane(word).typed(ty);
            self.assemble(&mut assembly, copy, &[word]);
        }
        if words.is_empty() { NO_PAYLOAD } else { (assembly.source(), words.len() as u8) }
    }

    /// A source that an instruction for some of the lanes can read as it is.
    pub(super) fn readable_from_any_lane(&mut self, word: Source) -> Source {
        let is_in_lanes = word.temp.is_some_and(|temp| temp.file() == LANES);
        if word.is_uniform() || is_in_lanes { word } else { self.in_lanes(word).into() }
    }

    /// As [`Self::send_for_lanes`], for a message that takes `step` lanes, with a register for each element of theirs.
    /// Its payloads do not have the layout of the lanes' file, so they are copied to rows, and its results back.
    pub(super) fn send_in_slices(
        &mut self,
        step: u8,
        envelope: impl Fn(u8) -> Envelope,
        header: Option<Payload>,
        (words, ty): ([&[Source]; 2], Type),
        wanted: u16,
    ) -> Words {
        let (count, channel_rows) = ((u16::BITS - wanted.leading_zeros()) as u8, step / self.gpu.native_width() as u8);
        let (length, channel_bytes) = (count * channel_rows, u32::from(channel_rows) * self.gpu.register_bytes());
        let mut results: SmallVec<[Assembly; 4]> = (0..count).map(|_| Assembly::new(lanes(1))).collect();
        for group in (0..self.width).step_by(step.into()) {
            let [first, second] = words.map(|words| self.slice_payload(words, group..group + step, ty));
            let response = (count > 0).then(|| (self.out.temp(rows(length)), length));
            let payloads = header.map_or([first, second], |header| [header, first]);
            self.send(Inst { group, ..Inst::bare(Op::Nop, step) }, envelope(group), response, payloads);
            for (row, result) in (0..).zip(&mut results).filter(|(row, _)| wanted >> row & 1 != 0) {
                let from = response.map_or(Source::UNDEFINED, |it| it.0.into()).offset(row * channel_bytes);
                self.assemble(result, Inst { lanes: step, group, ..form(Op::Mov, Type::Ud) }, &[from]);
            }
        }
        results.iter().map(Assembly::source).collect()
    }

    /// A register of zeros, to be filled in.
    pub(super) fn start_header(&mut self) -> Assembly {
        let mut header = Assembly::of_rows(1);
        self.assemble(&mut header, form_in_rows(Op::Mov, self.gpu.native_width() as u8, 0, Type::Ud), &[int(0)]);
        header
    }

    /// One register that all parts of a message share.
    pub(super) fn shared_payload(source: Source) -> Payload {
        (source.with_region(Region::SCALAR), 1)
    }
}
