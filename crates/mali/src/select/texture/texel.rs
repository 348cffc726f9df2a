//! Storage images and texel buffers. A message finds a texel's address and the word that describes its format, and
//! another converts it on its way in or out.

use prismc_ir::{AtomicOp, Dim, ImageArg, ImageKind};
use prismc_machine::Operand;

use super::Access;
use super::valhall::NEAR_TABLES;
use crate::backend::description::{Operation, state};
use crate::backend::given::{as_int, int};
use crate::isa::{Flag, Name, Op};
use crate::select::memory::{Address, TABLE_SHIFT};
use crate::select::values::Words;
use crate::select::{Result, Selector, unsupported};

/// The word of a texel buffer's descriptor on Valhall that describes its format.
const FORMAT_WORD: u32 = 7;

impl Selector<'_> {
    pub(super) fn texel_access(&mut self, access: Access) -> Result<()> {
        let value = access.value;
        if access.get(ImageArg::Lod).is_some_and(|level| self.func.constant(level) != Some(0)) {
            return unsupported("a level of a storage image");
        }
        if access.get(ImageArg::Offset).is_some() {
            return unsupported("an offset into a texel buffer");
        }
        let data = Vec::from_iter([ImageArg::Data, ImageArg::Comparator].into_iter().flat_map(|arg| access.get(arg)));
        match access.op.kind {
            ImageKind::Write => {
                let (texel, sources) = (self.words(data[0]), self.texel_address(access, true));
                self.exchange(
                    Op::untyped(Name::StoreConverted).with_components(texel.len() as u8),
                    state::MEMORY,
                    &texel,
                    0,
                    &sources,
                );
            }
            ImageKind::Atomic(atomic) => {
                let name = if atomic == AtomicOp::Store { Name::Store } else { Name::Atomic };
                let address = Address { op: Op::untyped(name), sources: self.texel_address(access, false) };
                self.atomic_at(value, address, atomic, &data, state::MEMORY)?;
            }
            _ => {
                let count = self.read_channels(value).ilog2() as u8 + 1;
                let (op, sources) = match (access.ty.dim, self.on_valhall()) {
                    (Dim::Buffer, false) => (Op::untyped(Name::LoadConverted), self.texel_address(access, true)),
                    (Dim::Buffer, true) => {
                        (Op::untyped(Name::LoadConverted).with(access.format()), self.texel_address(access, true))
                    }
                    (_, true) => self.at_texel(access, Op::untyped(Name::LoadTexel).with(access.format())),
                    _ => self.at_texel(access, Op::untyped(Name::LoadAttributeTexel).with(access.format())),
                };
                let reads = self.buffer_state(value);
                let operation =
                    Operation { reads, writes: self.writes_of_load(value, reads), ..op.with_components(count).into() };
                let texel = self.compute(operation, count, &sources);
                let mut words = self.split(texel);
                words.resize(4, Operand::undef(1));
                self.define(value, &words);
            }
        }
        Ok(())
    }

    /// As sources, with the word for the format after it if it is `converted`.
    fn texel_address(&mut self, access: Access, converted: bool) -> Words {
        let first_table = |name| Op::untyped(name).flagged(Flag::FirstTable, true);
        let is_buffer = access.ty.dim == Dim::Buffer;
        let (op, sources) = match (is_buffer, self.on_valhall()) {
            (true, true) => self.at_texel(access, Op::untyped(Name::ElementAddress)),
            (true, false) => self.at_texel(access, first_table(Name::AttributeAddress)),
            (false, true) => self.at_texel(access, Op::untyped(Name::TexelAddress)),
            (false, false) => self.at_texel(access, first_table(Name::AttributeTexelAddress)),
        };
        let found = self.compute(op, if is_buffer && self.on_valhall() { 2 } else { 3 }, &sources);
        let mut words = self.split(found);
        if found.size() == 2 && converted {
            let index = self.word_or_zero(access, ImageArg::ImageIndex);
            words.extend(self.descriptor_words(access.op.image, index, FORMAT_WORD, 1));
        }
        let mut sources = self.base_address([words[0], words[1]]);
        sources.extend(converted.then(|| words[2]));
        sources
    }

    /// An operation with a texel's coordinates and its image's handle, which on Valhall may fit in the instruction.
    fn at_texel(&mut self, access: Access, op: Op) -> (Op, Words) {
        let (mut sources, handle) = (self.texel_coordinates(access), self.image_handle(access));
        let known = as_int(handle).filter(|&bits| self.on_valhall() && bits >> TABLE_SHIFT < NEAR_TABLES);
        let shortened = known.map(|bits| op.naming_descriptor((bits >> TABLE_SHIFT) as u8, bits % (1 << TABLE_SHIFT)));
        if let Some(op) = shortened.filter(|op| self.architecture.table().encode(op, None).is_some()) {
            return (op, sources);
        }
        if !self.on_valhall() {
            sources[0] = self.in_register(sources[0]);
        }
        sources.push(handle);
        (op, sources)
    }

    /// x and y in one word, and what is left in another.
    fn texel_coordinates(&mut self, access: Access) -> Words {
        let words = access.get(ImageArg::Coord).map(|coord| self.words(coord)).unwrap_or_default();
        let (first, rest) = match (access.ty.dim, &words[..]) {
            (Dim::Buffer, _) if self.on_valhall() => return words,
            (Dim::D1 | Dim::Buffer, [x, rest @ ..]) => (*x, rest),
            (_, [x, y, rest @ ..]) => (self.pack_low_halves([*x, *y]), rest),
            _ => unreachable!("the verifier counts coordinates"),
        };
        let (third, sample) = (rest.first().copied().unwrap_or(int(0)), self.word_or_zero(access, ImageArg::Sample));
        let second = match self.on_valhall() {
            true if access.ty.dim == Dim::D3 => self.pack_low_halves([third, int(0)]),
            true => self.pack_low_halves([sample, third]),
            // Bifrost has the samples of all layers as the slices of a 3D image.
            false if access.ty.multisampled && third != int(0) => {
                let log = self.samples_log(access);
                self.shift(Name::ShlOr, third, log, sample)
            }
            false => self.add(third, sample),
        };
        Words::from_slice(&[first, second])
    }
}
