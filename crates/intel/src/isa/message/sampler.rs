//! Messages to the sampler.

use super::{Descriptors, Surface, bit, bit_if, field};
use crate::Gpu;

coded! {
    /// With its parameters in order. `u`, `v` and `r` are the coordinates, with the layer after the last, and `ai` is
    /// the layer of a cube array.
    ///
    /// On Xe2 a message with a bias or a level has no `ai`, but for `gather4`: the layer of a cube array replaces the
    /// lowest 9 bits of that parameter. Its `po` messages take offsets for each lane, 4 bits each for a sample and 6
    /// for a gather, in the lowest 12 bits of the parameter marked `+o`. An `r+o` has the layer as an integer in its
    /// lowest 12 bits and the offsets above.
    SampleOp {
        /// `u v r ai min_lod`
        Sample = 0 "sample",
        /// `bias u v r ai min_lod`
        Bias = 1 "sample_b",
        /// `lod u v r ai`
        Lod = 2 "sample_l",
        /// `ref u v r ai min_lod`
        Compare = 3 "sample_c",
        /// `u dudx dudy v dvdx dvdy r min_lod`. It is not for cubes or three dimensions.
        Gradients = 4 "sample_d",
        /// `ref bias u v r ai`
        BiasCompare = 5 "sample_b_c",
        /// `ref lod u v r ai`
        LodCompare = 6 "sample_l_c",
        /// `u v lod r`, integers
        Load = 7 "ld",
        /// `u v r ai`
        Gather = 8 "gather4",
        /// `u v r ai`. It gives the clamped level and the unclamped one.
        QueryLod = 9 "lod",
        /// `lod`. It gives the width, the height, the depth or layers, and the number of levels.
        Size = 10 "resinfo",
        /// Only a header. It gives the number of samples.
        SampleCount = 11 "sampleinfo",
        /// `lod u v r ai`. Xe2.
        GatherLod = 13 "gather4_l",
        /// `bias u v r ai`. Xe2.
        GatherBias = 14 "gather4_b",
        /// `u v r ai`, at an implicit level. Xe2.
        GatherImplicit = 15 "gather4_i",
        /// `ref u v r ai`
        GatherCompare = 16 "gather4_c",
        /// `u v offset_u offset_v r`. Mesa gives Xe2 `u v offsets r`.
        GatherOffsets = 17 "gather4_po",
        /// `ref u v offset_u offset_v r`. Mesa gives Xe2 `ref u v r+o`.
        GatherOffsetsCompare = 18 "gather4_po_c",
        /// `ref u dudx dudy v dvdx dvdy r`. On Xe2 the layer of a 2D array is an integer in the lowest 12 bits of `r`.
        GradientsCompare = 20 "sample_d_c",
        /// `ref u v r ai`. Xe2.
        GatherImplicitCompare = 21 "gather4_i_c",
        /// `ref lod u v r ai`. Xe2.
        GatherLodCompare = 23 "gather4_l_c",
        /// `u v r ai`
        LodZero = 24 "sample_lz",
        /// `ref u v r ai`
        LodZeroCompare = 25 "sample_c_lz",
        /// `u v r`, integers
        LoadLodZero = 26 "ld_lz",
        /// `sample mcs0 mcs1 mcs2 mcs3 u v r lod`, 16-bit integers
        LoadMultisample = 28 "ld2dms_w",
        /// `u v r lod`, 16-bit integers. It gives the words that say where each sample of a pixel is stored.
        LoadControl = 29 "ld_mcs",
        /// `u v r offsets min_lod`. Xe2, as are all below.
        OffsetSample = 32 "sample_po",
        /// `bias+o u v r min_lod`
        OffsetBias = 33 "sample_po_b",
        /// `lod+o u v r`
        OffsetLod = 34 "sample_po_l",
        /// `ref u v r+o min_lod`
        OffsetCompare = 35 "sample_po_c",
        /// `u dudx dudy v dvdx dvdy r+o min_lod`
        OffsetGradients = 36 "sample_po_d",
        /// `ref lod+o u v r`
        OffsetLodCompare = 38 "sample_po_l_c",
        /// `lod+o u v r`
        OffsetGatherLod = 45 "gather4_po_l",
        /// `bias+o u v r`
        OffsetGatherBias = 46 "gather4_po_b",
        /// `ref lod+o u v r`
        OffsetGatherLodCompare = 55 "gather4_po_l_c",
        /// `u v r offsets`
        OffsetLodZero = 56 "sample_po_lz",
        /// `ref u v r+o`
        OffsetLodZeroCompare = 57 "sample_po_c_lz",
    }
}

/// The payload is a header if it has one, then a row for each parameter, in at most 11 registers. Parameters that are
/// left off the end are zero. The response is a row for each channel that the header does not turn off, as far as its
/// length goes.
///
/// The header is one register of zeros, but for two dwords. Dword 2 has the texel offsets `r`, `v` and `u` in bits 0
/// to 11, a bit that turns off each channel in 12 to 15, and the channel to gather in 16 and 17. Dword 3 is the offset
/// of the sampler states: `r0`'s dword 3 without its lowest 5 bits, or a bindless sampler's handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sample {
    pub op: SampleOp,
    pub surface: Surface,
    /// Below 16.
    pub sampler: u8,
    /// The native width or twice that.
    pub lanes: u8,
    pub has_header: bool,
    pub half_parameters: bool,
    pub half_results: bool,
}

/// Xe2 gave the older code of [`SampleOp::GatherOffsetsCompare`] to another operation, though Mesa still sends it.
const XE2_GATHER_OFFSETS_COMPARE: u32 = 48;

impl Sample {
    /// In registers.
    pub(crate) const LONGEST_PAYLOAD: u8 = 11;

    pub(super) fn encode(self, gpu: Gpu) -> Descriptors {
        let has_moved = (gpu, self.op) == (Gpu::Xe2, SampleOp::GatherOffsetsCompare);
        let op = if has_moved { XE2_GATHER_OFFSETS_COMPARE } else { self.op as u32 };
        let width = if u32::from(self.lanes) > gpu.native_width() { 2 } else { 1 };
        let descriptor = self.surface.index()
            | u32::from(self.sampler) << 8
            | (op & 31) << 12
            | width << 17
            | bit_if(self.has_header, 19)
            | bit_if(self.half_parameters, 29)
            | bit_if(self.half_results, 30)
            | (op >> 5) << 31;
        (descriptor, 0)
    }

    pub(super) fn decode(gpu: Gpu, descriptor: u32) -> Option<Self> {
        let width = Some(field(descriptor, 17, 2)).filter(|width| matches!(width, 1 | 2))?;
        Some(Self {
            op: match field(descriptor, 12, 5) | field(descriptor, 31, 1) << 5 {
                XE2_GATHER_OFFSETS_COMPARE => SampleOp::GatherOffsetsCompare,
                code => SampleOp::from_code(code)?,
            },
            surface: Surface::from_index(descriptor),
            sampler: field(descriptor, 8, 4) as u8,
            lanes: (width * gpu.native_width()) as u8,
            has_header: bit(descriptor, 19),
            half_parameters: bit(descriptor, 29),
            half_results: bit(descriptor, 30),
        })
    }
}
