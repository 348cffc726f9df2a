//! The metadata of a compiled shader, and the calling convention that it describes.
//!
//! The convention is that of Mesa's Vulkan driver, so [`Metadata`] describes that driver's binaries as well as ours.
//! `docs/agx-abi.md` has the rules.

pub(crate) mod descriptor;

pub use descriptor::{Descriptor, PlacedBinding, place_bindings};

use std::ops::Range;

use prismc_ir::Stage;
pub use prismc_machine::abi::ComputeAbi;
use prismc_machine::trace::Trace;
use prismc_workload::{NumberKind, Output};

use crate::isa::{Size, TRAP};

/// Programs start at a multiple of this, and Mesa counts constant data in such lines.
pub(crate) const CODE_ALIGNMENT: usize = 128;
/// How many follow a program that ends in `stop`.
pub(crate) const TRAPS: usize = 8;
pub(crate) const MOST_SETS: u32 = 8;
pub(crate) const MOST_ATTRIBUTES: usize = 16;
/// `IteratePerspective` has eight bits to name the one that it divides by.
pub(crate) const MOST_COEFFICIENTS: usize = 256;
pub(crate) const MOST_SHARED_BYTES: u32 = 32 << 10;
pub(crate) const TEXTURE_STATES: u32 = 32;
/// The first is the driver's, for fetches.
pub(crate) const SAMPLER_STATES: u32 = 16;

/// The halves at which a vertex shader finds `VertexIndex`, and the instance counted from `BaseInstance`.
pub(crate) const VERTEX_INDEX: u16 = 10;
pub(crate) const INSTANCE: u16 = 12;
/// The bytes from one vertex to the next. Mesa's figures are for a buffer of this stride.
pub(crate) const VERTEX_STRIDE: u32 = 512;
/// The half with the samples that are being shaded, if a fragment shader runs for each. It must still hold them at the end.
pub(crate) const SHADED_SAMPLES: u16 = 2;

/// A compiled shader.
#[derive(Clone, Debug, PartialEq)]
pub struct Binary {
    /// The main program, the preamble and the tables.
    pub bytes: Vec<u8>,
    /// Programs are given without their traps.
    pub main: Range<usize>,
    pub preamble: Option<Range<usize>>,
    /// Constant data that the code loads through [`Uniform::TablesAddress`].
    pub tables: Range<usize>,
    pub metadata: Metadata,
    pub(crate) record: Record,
}

/// What only the compiler knows, for `explain`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
    /// The register halves that were spilled.
    pub spills: u32,
    /// With one unit for each half.
    pub trace: Option<Trace>,
    /// For each instruction of the main program, its step in the trace plus one, or 0.
    pub origins: Vec<u32>,
}

impl Binary {
    /// Lays the parts out, with traps after each program. An empty preamble is none.
    pub fn new(main: &[u8], preamble: &[u8], tables: &[u8], metadata: Metadata) -> Binary {
        let mut bytes = Vec::new();
        let mut add = |program: &[u8]| {
            let start = bytes.len().next_multiple_of(CODE_ALIGNMENT);
            let traps = |count: usize| std::iter::repeat_n(TRAP, count).flatten();
            bytes.extend(traps((start - bytes.len()) / 2).chain(program.iter().copied()).chain(traps(TRAPS)));
            start..start + program.len()
        };
        let (main, preamble) = (add(main), (!preamble.is_empty()).then(|| add(preamble)));
        if !tables.is_empty() {
            // A zero tells whoever has only the bytes that no program follows.
            bytes.resize((bytes.len() + 2).next_multiple_of(16), 0);
        }
        bytes.extend(tables);
        Binary {
            main,
            preamble,
            tables: bytes.len() - tables.len()..bytes.len(),
            bytes,
            metadata,
            record: Record::default(),
        }
    }
}

/// What the driver must know to launch a shader.
#[derive(Clone, Debug, PartialEq)]
pub struct Metadata {
    pub stage: StageAbi,
    /// What the driver puts in uniform registers, each with its first half: [`driver_uniforms`], and any others.
    pub uniforms: Vec<(u16, Uniform)>,
    /// How many uniform halves there are, with those that the preamble fills.
    pub uniform_halves: u16,
    pub descriptors: Vec<PlacedBinding>,
    /// Of one lane's stack. The main program starts with a `StackAdjust` by `stack_dwords` if this is not 0.
    pub scratch_bytes: u32,
}

/// The frame for so many bytes of scratch. Apple's compiler adds ten dwords, and Mesa follows it.
pub(crate) fn stack_dwords(scratch_bytes: u32) -> u32 {
    (scratch_bytes.div_ceil(4) + 10).next_multiple_of(4)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Uniform {
    Constant(u64, Size),
    /// Addresses have 64 bits. This is that of the table whose offsets are in `root`.
    RootAddress,
    SetAddress(u32),
    TablesAddress,
    /// Of vertex 0 of the attribute at this location, which has four 32-bit components.
    AttributeAddress(u32),
    /// The last vertex that the attribute has, in 32 bits.
    AttributeLimit(u32),
    /// 32 bits.
    BaseVertex,
    /// 32 bits.
    BaseInstance,
    /// 16 bits.
    DrawIndex,
}

impl Uniform {
    pub(crate) fn size(self) -> Size {
        match self {
            Uniform::Constant(_, size) => size,
            Uniform::AttributeLimit(_) | Uniform::BaseVertex | Uniform::BaseInstance => Size::B32,
            Uniform::DrawIndex => Size::B16,
            _ => Size::B64,
        }
    }
}

/// The uniforms that the driver always sets, and the first half after them. `attributes` are the locations that a
/// vertex shader reads, in order.
pub fn driver_uniforms(stage: Stage, attributes: &[u32], sets: u32) -> (Vec<(u16, Uniform)>, u16) {
    let (mut uniforms, count) = (Vec::new(), attributes.len() as u16);
    let root = match stage {
        Stage::Vertex => {
            for (index, &location) in (0..).zip(attributes) {
                uniforms.push((4 * index, Uniform::AttributeAddress(location)));
                uniforms.push((4 * count + 2 * index, Uniform::AttributeLimit(location)));
            }
            uniforms.extend((6 * count..).step_by(2).zip([
                Uniform::BaseVertex,
                Uniform::BaseInstance,
                Uniform::DrawIndex,
            ]));
            (6 * count + 12).next_multiple_of(4)
        }
        // The epilogue has those below.
        Stage::Fragment => 12,
        _ => 0,
    };
    uniforms
        .extend((root..).step_by(4).zip([Uniform::RootAddress].into_iter().chain((0..sets).map(Uniform::SetAddress))));
    (uniforms, root + 4 + 4 * sets as u16)
}

/// Offsets in the root table.
pub(crate) mod root {
    /// Compute: the 64-bit address of the three workgroup counts.
    pub const GROUP_COUNTS_ADDRESS: u32 = 72;
    /// 32 bits.
    pub const VIEW_INDEX: u32 = 72;
    /// A byte for each of four samples: x and then y in sixteenths of a pixel.
    pub const SAMPLE_POSITIONS: u32 = 76;
    /// 16 bits: 0xff if the shader is to test depth and stencil after its last discard, and 0 if the epilogue does.
    pub const TESTED_SAMPLES: u32 = 396;
    /// 16 bits: the pipeline's sample mask.
    pub const SAMPLE_MASK: u32 = 400;
    /// 16 bits. If it is 1, for a triangle fan, a flat input is the second coefficient and not the third.
    pub const PROVOKING_VERTEX: u32 = 408;
    /// A byte for each [`Varying::slot`](super::Varying::slot): the index of its first word in a vertex.
    pub const VARYING_INDICES: u32 = 420;
    pub const PUSH_CONSTANTS: u32 = 488;
    pub const PUSH_CONSTANT_BYTES: u32 = 256;
}

pub type StageAbi = prismc_machine::abi::StageAbi<ComputeAbi, VertexAbi, FragmentAbi>;

/// What goes from the vertex stage to the fragment stage, with up to four 32-bit components.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Varying {
    /// This and the next two are for the distances from `4 * n` on.
    ClipDistances(u32),
    CullDistances(u32),
    /// 1.0 where the distance is at least zero, and else 0.0. The fragment prologue culls by them.
    CullFlags(u32),
    ViewportIndex,
    Location(u32),
}

impl Varying {
    /// Mesa's number for it.
    pub(crate) fn slot(self) -> u32 {
        match self {
            Varying::ClipDistances(n) => 17 + n,
            Varying::CullDistances(n) => 19 + n,
            Varying::CullFlags(n) => 28 + n,
            Varying::ViewportIndex => 23,
            Varying::Location(location) => 32 + location,
        }
    }
}

/// A vertex has these words: the position, the varyings, and then what the other fields ask for, in their order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VertexAbi {
    /// Each with its number of components. The driver orders them to suit the fragment shader, so code must take their
    /// indices from `root::VARYING_INDICES` unless there is only one.
    pub varyings: Vec<(Varying, u8)>,
    pub point_size: bool,
    /// One word has the layer in its low half and the viewport in its high half, if either is written.
    pub layer: bool,
    pub viewport: bool,
    pub clip_distances: u8,
}

impl VertexAbi {
    pub(crate) const FIRST_VARYING: u32 = 4;

    pub(crate) fn point_size_index(&self) -> u32 {
        Self::FIRST_VARYING + self.varyings.iter().map(|&(_, components)| u32::from(components)).sum::<u32>()
    }

    pub(crate) fn layer_index(&self) -> u32 {
        self.point_size_index() + u32::from(self.point_size)
    }

    pub(crate) fn clip_distances_index(&self) -> u32 {
        self.layer_index() + u32::from(self.layer || self.viewport)
    }
}

/// The main program of a fragment shader has no `stop`: it runs on into the epilogue, with every lane active.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FragmentAbi {
    /// What each coefficient register holds.
    pub coefficients: Vec<Coefficient>,
    pub exports: Vec<Export>,
    /// The epilogue takes 1.0 for the alpha of colour 0, which is then no export.
    pub is_opaque: bool,
    /// The shader starts with the nesting counter at 0, and with `SHADED_SAMPLES`.
    pub per_sample: bool,
    /// Depth and stencil are tested before the shader has any effect. It then exports neither.
    pub early_tests: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coefficient {
    /// `FragCoord.w`, which `IteratePerspective` divides by.
    InverseW,
    Depth,
    /// By component.
    PointCoord(u8),
    /// Flat.
    PrimitiveId,
    Varying(Varying, u8, Shading),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shading {
    /// For `LoadCoefficients`.
    Flat,
    /// For `Iterate`.
    Linear,
    /// For `IteratePerspective`.
    Perspective,
}

/// A value that the epilogue finds in a register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Export {
    /// A colour, the depth, the stencil reference, or after early tests the sample mask.
    pub output: Output,
    /// `B32` for the depth, `B16` for the other two, and either for all components of a colour.
    pub size: Size,
    pub kind: NumberKind,
}

impl Export {
    /// The first half of its register.
    pub(crate) fn half(&self) -> u16 {
        match self.output {
            Output::Color { location, index, component } => {
                8 * (1 + location + index) as u16 + component as u16 * self.size.halves()
            }
            Output::Depth => 4,
            Output::Stencil => 6,
            _ => 7,
        }
    }
}
