//! Single texels: fetches, writes, and atomics, for which the shader itself works out the address.

use prismc_ir::{AtomicOp, Dim as IrDim, ImageArg, ImageKind};
use prismc_machine::Operand;
use prismc_machine::select::ImageAccess;

use super::dim;
use crate::abi::descriptor::{self, texture, writable};
use crate::backend::description::{NOTHING, Operation, state};
use crate::backend::given::word;
use crate::isa::{Fence, Field, IntCondition, Lod, Logic, Op, Opcode, Special};
use crate::select::alu::Test;
use crate::select::facts::Entry;
use crate::select::memory::{Address, Memory};
use crate::select::values::{Part, Source, Words, int};
use crate::select::{Result, Selector, unsupported};

/// A coordinate that no image has.
const OUTSIDE: u32 = 0xfff0;

impl Selector<'_> {
    /// The coordinates in the driver's shape, with any offset, and the layer last.
    fn texel(&mut self, access: ImageAccess, entry: Entry) -> Result<Words> {
        let (mut place, mut offsets) = (self.words(access, ImageArg::Coord)?, self.words(access, ImageArg::Offset)?);
        if access.ty.dim == IrDim::Subpass {
            offsets = [Special::GlobalX, Special::GlobalY].map(|axis| self.special(axis, 2))[..].into();
            place.push(self.special(Special::GroupZ, 2));
        }
        for (coordinate, offset) in place.iter_mut().zip(offsets).filter(|(_, offset)| *offset != word(0)) {
            *coordinate = self.sum(2, (*coordinate).into(), offset.into(), 0);
        }
        match access.ty.dim {
            IrDim::D1 => place.insert(1, word(0)),
            IrDim::Buffer => {
                let [texels, first] =
                    [texture::BUFFER_TEXELS, texture::BUFFER_OFFSET].map(|field| self.field(entry, field));
                let index = Source::from(self.sum(2, place[0].into(), first, 0));
                let column = self.logic(Logic::And, 2, index, int(descriptor::BUFFER_WIDTH - 1));
                let row = self.shift_right(2, index, int(descriptor::BUFFER_WIDTH.ilog2()));
                place =
                    [column, self.pick(Test::new(IntCondition::ULt, place[0], texels), row, word(OUTSIDE))][..].into();
            }
            _ => {}
        }
        Ok(place)
    }

    fn level(&mut self, access: ImageAccess) -> Option<prismc_ir::Value> {
        access.get(ImageArg::Lod).filter(|&level| self.func.constant(level) != Some(0))
    }

    pub(super) fn fetch(&mut self, access: ImageAccess, entry: Entry) -> Result<Words> {
        let ([heap, texture], mut place, dim) = (self.texture(entry)?, self.texel(access, entry)?, dim(access));
        // The hardware checks neither the level nor the layer.
        let level = self.level(access);
        let mut limits = Vec::from_iter(level.map(|level| (self.unsigned(level), self.last_level(entry))));
        if dim.has_layers() && access.ty.dim != IrDim::Subpass && place[2] != word(0) {
            limits.push((place[2].into(), self.field(entry, texture::DEPTH)));
        }
        for (index, last) in limits {
            place[0] = self.pick(Test::new(IntCondition::UGt, index, last), word(OUTSIDE), place[0]);
        }
        if let Some(&sample) = self.words(access, ImageArg::Sample)?.first() {
            let layer = dim.has_layers().then(|| place.pop()).flatten();
            place.push(layer.map_or(sample, |layer| self.pack(&[sample, layer].map(Part::from), 2).operand));
        }
        let is_storage = access.op.kind == ImageKind::Read && access.ty.dim != IrDim::Subpass;
        let mask = self.uses[access.value].channels(self.func.ty(access.value));
        let op = Op::from(Opcode::Fetch).with(dim).set(Field::Mask, mask).set(Field::Writable, is_storage);
        let op = op.set(Field::Coherent, self.is_coherent(access.value));
        let (op, level) = match level {
            Some(level) => (op.with(Lod::Level), self.part(level, 0).half()),
            None => (op, NOTHING.into()),
        };
        let sources = [heap, texture, int(0), self.tuple(&place).into(), level, NOTHING.into()];
        let keeps_place = is_storage && self.is_coherent(access.value);
        let operation = if keeps_place { Operation::writing } else { Operation::reading }(
            op,
            if is_storage { state::MEMORY } else { 0 },
        );
        let texel = self.compute(operation, 2 * mask.count_ones() as u8, &sources);
        Ok(self.spread(texel, mask))
    }

    pub(super) fn write_texel(&mut self, access: ImageAccess, entry: Entry) -> Result<()> {
        if access.ty.multisampled {
            return unsupported("a write to a multisampled image");
        }
        let [heap, texture] = self.texture(entry.at(descriptor::WRITABLE))?;
        let (place, mut data) = (self.texel(access, entry)?, self.words(access, ImageArg::Data)?);
        data.resize(4, Operand::undef(2));
        let level = self.level(access).map_or(int(0), |level| self.part(level, 0).half());
        let op = Op::from(Opcode::ImageWrite).with(dim(access)).set(Field::Coherent, self.is_coherent(access.value));
        let sources = [heap, texture, self.tuple(&data).into(), self.tuple(&place).into(), level];
        self.push(Operation::writing(op, state::MEMORY), &[], &sources);
        // Writes and reads go through different units.
        if self.interface.reads_images {
            self.fences(&[Fence::Image1, Fence::Image2, Fence::Image3, Fence::Image4]);
        }
        Ok(())
    }

    pub(super) fn texel_atomic(&mut self, access: ImageAccess, entry: Entry, atomic: AtomicOp) -> Result<()> {
        use Fence::*;
        if access.ty.multisampled {
            return unsupported("an atomic on a multisampled image");
        }
        let address = self.texel_address(access, entry.at(descriptor::WRITABLE))?;
        let data = Vec::from_iter([ImageArg::Data, ImageArg::Comparator].into_iter().filter_map(|arg| access.get(arg)));
        let is_inside = self.is_inside(access, entry)?;
        self.atomic_at(access.value, address, atomic, &data, Some(is_inside))?;
        if self.interface.reads_images {
            self.fences(&[Memory, Memory2, Image1, Image2, Image3, Image4, FlushTextures]);
        }
        Ok(())
    }

    /// An address outside the image would be that of other memory.
    fn is_inside(&mut self, access: ImageAccess, entry: Entry) -> Result<Test> {
        let (place, sizes) = (self.words(access, ImageArg::Coord)?, self.size(access, entry));
        let mut x = place[0];
        for (axis, &coordinate) in place.iter().enumerate().skip(1) {
            let is_outside = match access.ty.dim {
                IrDim::Cube if axis == 2 => Test::new(IntCondition::UGt, coordinate, self.field(entry, texture::DEPTH)),
                _ => Test::new(IntCondition::UGe, coordinate, sizes[axis]),
            };
            x = self.pick(is_outside, word(OUTSIDE), x);
        }
        Ok(Test::new(IntCondition::ULt, x, sizes[0]))
    }

    /// For an image of 32-bit texels.
    fn texel_address(&mut self, access: ImageAccess, entry: Entry) -> Result<Address> {
        let place = Vec::from_iter(self.words(access, ImageArg::Coord)?.into_iter().map(Source::from));
        // The address is in units of 16 bytes, so 28 of its bits make the low word.
        let first_bit = writable::ADDRESS.0;
        let [low, high] =
            [(first_bit, 28), (first_bit + 28, writable::ADDRESS.1 - 28)].map(|field| self.field(entry, field));
        let low = self.shifted(low, 4);
        let base = self.pair([low, high.operand]);
        let (mut index, layer) = match access.ty.dim {
            IrDim::Buffer | IrDim::D1 => (place[0], place.get(1)),
            _ => (self.tiled_index(entry, place[0], place[1]), place.get(2)),
        };
        let plus = |this: &mut Self, factor: Source, field, index: Source| {
            let step = this.field(entry, field);
            Source::from(this.compute(Opcode::IMulAdd, 2, &[factor, step, index]))
        };
        if access.ty.dim == IrDim::Buffer {
            index = plus(self, int(1), writable::BUFFER_OFFSET, index);
        } else {
            // Both fields count in units of 32 texels.
            index = plus(self, int(32), writable::LEVEL_OFFSET, index);
            if let Some(&layer) = layer {
                let layer = self.shifted(layer, 5).into();
                index = plus(self, layer, writable::LAYER_STRIDE, index);
            }
        }
        Ok(Address { memory: Memory::Device(state::MEMORY), sources: [base.into(), index], shift: 0 })
    }

    /// The texels before this one in its layer: whole rows of tiles, the tiles to its left, and its place in its tile.
    fn tiled_index(&mut self, entry: Entry, x: Source, y: Source) -> Source {
        let fields = [writable::WIDTH, writable::LEVEL, writable::TILE_WIDTH_LOG2, writable::TILE_HEIGHT_LOG2];
        let [last, level, wide, high] = fields.map(|field| self.field(entry, field));
        let mut run = |op: Op, sources: &[Source]| Source::from(self.compute(op, 2, sources));
        let (logic, zero) = (|logic: Logic| Op::from(Opcode::Bitwise).with(logic), int(0));
        let [outer_x, outer_y] = [wide, high].map(|bits| run(Opcode::BitInsert.into(), &[zero, int(u32::MAX), bits]));
        let inside = [(x, outer_x), (y, outer_y)].map(|(axis, outer)| run(logic(Logic::AndNotB), &[axis, outer]));
        let [left, top] = [(x, outer_x), (y, outer_y)].map(|(axis, outer)| run(logic(Logic::And), &[axis, outer]));
        // The level's width, which is at least 1, rounded up to whole tiles.
        let width = run(Opcode::IAdd.into(), &[last, int(1)]);
        let width = run(Opcode::BitExtract.into(), &[zero, width, level]);
        let width = run(Op::from(Opcode::IntSelect).with(IntCondition::Eq), &[width, zero, word(1).into(), width]);
        let below = run(Opcode::ISub.into(), &[zero, width]);
        let below = run(logic(Logic::And), &[below, outer_x]);
        let aligned = run(Opcode::ISub.into(), &[zero, below]);
        let in_tile = run(Opcode::Interleave.into(), &inside);
        let in_row = run(Opcode::BitInsert.into(), &[zero, left, high]);
        let in_row = run(Opcode::IAdd.into(), &[in_row, in_tile]);
        run(Opcode::IMulAdd.into(), &[top, aligned, in_row])
    }
}
