//! The sizes of buffers and images, from their descriptors. `docs/rdna2-abi.md` gives the fields.

use prismc_ir::{Dim, ImageArg, ImageKind, MemTypeKind, Value, Var};
use prismc_machine::Operand;
use prismc_machine::select::ImageAccess as Access;

use super::descriptor::Descriptor;
use crate::isa::Opcode::*;
use crate::select::values::{Words, int};
use crate::select::{Result, Selector, unsupported};

impl Selector<'_> {
    pub(in crate::select) fn array_length(&mut self, value: Value, var: Var) -> Result<()> {
        let tail = match &self.shader.types[self.shader.content_type(var)] {
            MemTypeKind::Struct(members) => members.last().map(|member| (member.offset, &self.shader.types[member.ty])),
            _ => None,
        };
        let Some((offset, &MemTypeKind::Array { stride: stride @ 1.., .. })) = tail else {
            return unsupported("the length of something else than a buffer's last array");
        };
        let descriptor = self.descriptor(var, Descriptor::Buffer, self.func.args(value).first().copied())?;
        let mut bytes = self.split(descriptor)[2];
        if offset != 0 {
            bytes = self.salu(s_max_u32, &[bytes, int(offset)]);
            bytes = self.salu(s_sub_i32, &[bytes, int(offset)]);
        }
        let length = self.divide_size(bytes, stride);
        self.define(value, length);
        Ok(())
    }

    /// An image's sizes and counts are fields of its descriptor, each less one.
    pub(super) fn measure(&mut self, access: Access, descriptor: Operand) {
        let fields = self.split(descriptor);
        let words: Words = match access.op.kind {
            ImageKind::Size if access.ty.dim == Dim::Buffer => [fields[2]].into_iter().collect(),
            ImageKind::Size => self.extent(access, &fields),
            ImageKind::Samples => {
                let log = self.bit_field(fields[3], 16, 4, false);
                [self.salu(s_lshl_b32, &[int(1), log])].into_iter().collect()
            }
            _ => {
                let (first, last) = (self.bit_field(fields[3], 12, 4, false), self.bit_field(fields[3], 16, 4, false));
                let more = self.salu(s_sub_i32, &[last, first]);
                [self.add(more, int(1))].into_iter().collect()
            }
        };
        self.define_words(access.value, &words);
    }

    fn extent(&mut self, access: Access, fields: &[Operand]) -> Words {
        // The descriptor has the whole image's size; a view starts at some level and layer of it.
        let mut level = if access.ty.multisampled { int(0) } else { self.bit_field(fields[3], 12, 4, false) };
        if let Some(lod) = access.get(ImageArg::Lod) {
            let lod = self.operand(lod);
            level = self.add(level, lod);
        }
        let (low, high) = (self.bit_field(fields[1], 30, 2, false), self.bit_field(fields[2], 0, 12, false));
        let width = self.salu(s_lshl2_add_u32, &[high, low]);
        let (height, depth) = (self.bit_field(fields[2], 14, 16, false), self.bit_field(fields[4], 0, 13, false));
        let axes = if access.ty.dim == Dim::Cube { 2 } else { access.ty.dim.coordinates() };
        let mut sizes = Words::new();
        for &last in &[width, height, depth][..axes.into()] {
            let mut size = self.add(last, int(1));
            if level != int(0) {
                size = self.shift(s_lshr_b32, v_lshrrev_b32, size, level);
                size = self.either_unit(s_max_u32, v_max_u32, &[int(1), size]);
            }
            sizes.push(size);
        }
        if access.ty.arrayed {
            let first = self.bit_field(fields[4], 16, 13, false);
            let more = self.salu(s_sub_i32, &[depth, first]);
            let layers = self.add(more, int(1));
            sizes.push(if access.ty.dim == Dim::Cube { self.divide_size(layers, 6) } else { layers });
        }
        sizes
    }

    /// Divides by a constant, with a 33-bit reciprocal where it is no power of two.
    fn divide_size(&mut self, size: Operand, divisor: u32) -> Operand {
        let shift = divisor.ilog2();
        if divisor.is_power_of_two() {
            return self.shift(s_lshr_b32, v_lshrrev_b32, size, int(shift));
        }
        let reciprocal = ((1u128 << (33 + shift)) / u128::from(divisor) + 1) as u32;
        let high = self.either_unit(s_mul_hi_u32, v_mul_hi_u32, &[size, int(reciprocal)]);
        let rest = self.either_unit(s_sub_i32, v_sub_nc_u32, &[size, high]);
        let half = self.shift(s_lshr_b32, v_lshrrev_b32, rest, int(1));
        let sum = self.add(half, high);
        self.shift(s_lshr_b32, v_lshrrev_b32, sum, int(shift))
    }
}
