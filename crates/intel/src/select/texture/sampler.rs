//! The sampler's messages: their header, their payloads and their width.

use crate::backend::description::state;
use crate::isa::{Message, Op, Sample, SampleOp, Type};
use crate::select::Selector;
use crate::select::bind::{Bound, SamplerState};
use crate::select::build::form_in_rows;
use crate::select::message::{Envelope, NO_PAYLOAD, Payload};
use crate::select::source::int;
use crate::select::values::{Key, Words};

#[derive(Clone)]
pub(super) struct Request {
    pub op: SampleOp,
    pub bound: Bound,
    pub sampler: Option<SamplerState>,
    pub parameters: Words,
    pub has_half_parameters: bool,
    /// Dword 2 of the header.
    pub controls: u32,
    /// One bit for each channel that is read.
    pub wanted: u16,
}

impl Request {
    pub fn new(op: SampleOp, bound: Bound, parameters: Words, wanted: u16) -> Self {
        Self { op, bound, sampler: None, parameters, has_half_parameters: false, controls: 0, wanted: wanted.max(1) }
    }

    fn needs_header(&self) -> bool {
        use SampleOp::*;
        let always = matches!(self.op, SampleCount | Gather | GatherCompare | GatherOffsets | GatherOffsetsCompare);
        always || self.controls != 0 || self.sampler.is_some_and(|sampler| sampler.pointer.is_some())
    }

    pub fn envelope(&self, lanes: u8, has_header: bool) -> Envelope {
        let (SamplerState { index, addend, .. }, surface) = (self.sampler.unwrap_or_default(), self.bound.surface);
        let half_parameters = self.has_half_parameters;
        let sample =
            Sample { op: self.op, surface, sampler: index, lanes, has_header, half_parameters, half_results: false };
        // A fetch may be of what the shader wrote before a barrier.
        let reads = if self.sampler.is_none() { state::MEMORY } else { 0 };
        Envelope { sampler: addend, ..Envelope::new(Message::Sample(sample), self.bound, reads, 0) }
    }
}

impl Selector<'_> {
    pub(super) fn sampler_header(&mut self, request: &Request) -> Option<Payload> {
        if !request.needs_header() {
            return None;
        }
        let pointer = request.sampler.map(|sampler| sampler.pointer.unwrap_or_else(|| self.sampler_table()));
        let header = self.remembered(Key::Header(self.out.block, request.controls, pointer), |this| {
            let mut header = this.start_header();
            for (byte, word) in [(8, (request.controls != 0).then_some(int(request.controls))), (12, pointer)] {
                if let Some(word) = word {
                    this.assemble(&mut header, form_in_rows(Op::Mov, 1, byte, Type::Ud), &[word]);
                }
            }
            header.source()
        });
        Some(Self::shared_payload(header))
    }

    /// Gives the channels up to the last that is wanted.
    pub(super) fn sample(&mut self, mut request: Request) -> Words {
        let count = (u16::BITS - request.wanted.leading_zeros()) as u8;
        if request.needs_header() {
            // The length of the response must then agree with the channels that are on.
            request.controls |= (0xf << count & 0xf) << 12;
        }
        let header = self.sampler_header(&request);
        let (parameters, native) = (&request.parameters[..], self.gpu.native_width() as u8);
        let length = u8::from(header.is_some()) + parameters.len() as u8 * self.unit_registers();
        let has_gradients = matches!(request.op, SampleOp::Gradients | SampleOp::GradientsCompare);
        if request.has_half_parameters && self.width == self.message_lanes() {
            let rows = self.slice_payload(parameters, 0..self.width, Type::Uw);
            let payloads = header.map_or([rows, NO_PAYLOAD], |header| [header, rows]);
            return self.send_for_lanes(request.envelope(self.width, header.is_some()), count, payloads);
        }
        if request.has_half_parameters || (self.width > native && (has_gradients || length > Sample::LONGEST_PAYLOAD)) {
            let (step, ty) =
                if request.has_half_parameters { (self.message_lanes(), Type::Uw) } else { (native, Type::Ud) };
            let envelope = request.envelope(step, header.is_some());
            return self.send_in_slices(step, |_| envelope, header, ([parameters, &[]], ty), request.wanted);
        }
        // A parameter that is a payload by itself needs no copy, even if something else reads it later.
        let payloads = match header {
            Some(header) => [header, self.lane_payload(parameters)],
            None => self.lane_payloads(&parameters[..1], &parameters[1..]),
        };
        self.send_for_lanes(request.envelope(self.message_lanes(), header.is_some()), count, payloads)
    }
}
