//! Image types and image operations.

use crate::{AtomicOp, Scalar, Value, Var};

crate::named_enum! {
    /// The shape of an image.
    pub enum Dim {
        D1 = "1d",
        D2 = "2d",
        D3 = "3d",
        Cube = "cube",
        Buffer = "buffer",
        /// An input attachment; coordinates count from the fragment's own pixel.
        Subpass = "subpass",
    }
}

impl Dim {
    /// The coordinates that address one layer when sampling.
    pub const fn coordinates(self) -> u8 {
        match self {
            Self::D1 | Self::Buffer => 1,
            Self::D2 | Self::Subpass => 2,
            Self::D3 | Self::Cube => 3,
        }
    }
}

/// What a shader declares about an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    /// Declared as a depth image.
    pub depth: bool,
    /// Read and written without a sampler.
    pub storage: bool,
    /// The type of a texel's components.
    pub scalar: Scalar,
    /// Whether integer texels are signed.
    pub signed: bool,
    /// SPIR-V's number for the `ImageFormat`; 0 if unknown.
    pub format: u8,
}

/// What is done with an image. Texels are vectors of four, except that a sample with a comparison is a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    /// The level of detail is implicit unless there is a `Lod` or gradients.
    Sample,
    /// This component of the four texels of a bilinear footprint.
    Gather(u8),
    /// One texel of a sampled image.
    Fetch,
    /// One texel of a storage image or input attachment.
    Read,
    Write,
    Atomic(AtomicOp),
    /// The extent, then the layers if arrayed.
    Size,
    Levels,
    Samples,
    /// The level that would be read, and the level of detail before clamping.
    QueryLod,
    /// Which fragment each sample of a pixel uses, four bits each.
    FragmentMask,
    /// One fragment of a pixel, named by the `Sample` operand.
    FragmentFetch,
}

impl ImageKind {
    /// Whether it may change the image.
    pub const fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Atomic(_))
    }

    /// Whether it needs a sampler.
    pub const fn uses_sampler(self) -> bool {
        matches!(self, Self::Sample | Self::Gather(_) | Self::QueryLod)
    }
}

crate::named_enum! {
    /// The operands that an image operation may have, in their order.
    pub enum ImageArg {
        /// Present if the image's variable is an array.
        ImageIndex = "image_index",
        /// Present if a sampler is used and its variable is an array.
        SamplerIndex = "sampler_index",
        /// Exactly the coordinates that the image needs, the layer last.
        Coord = "coord",
        /// Replaces `Coord` on a cube whose face the shader has picked: s and t in [1, 2], and face + 8 × layer.
        /// Gradients are then those of s and t.
        FaceCoord = "face_coord",
        /// The depth to compare with.
        Reference = "reference",
        Bias = "bias",
        Lod = "lod",
        Ddx = "ddx",
        Ddy = "ddy",
        Offset = "offset",
        MinLod = "min_lod",
        Sample = "sample",
        /// The texel to write, or an atomic's value.
        Data = "data",
        /// What a compare-and-exchange compares with.
        Comparator = "comparator",
    }
}

/// A set of [`ImageArg`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ImageArgs(u16);

impl ImageArgs {
    /// This set and `arg`.
    pub const fn with(self, arg: ImageArg) -> Self {
        Self(self.0 | 1 << arg as u16)
    }

    /// Whether `arg` is in the set.
    pub const fn has(self, arg: ImageArg) -> bool {
        self.0 & 1 << arg as u16 != 0
    }

    /// The members, in operand order.
    pub fn iter(self) -> impl Iterator<Item = ImageArg> {
        ImageArg::ALL.iter().copied().filter(move |&arg| self.has(arg))
    }

    /// Picks `arg` from the operands of an instruction that has this set.
    pub fn get(self, operands: &[Value], arg: ImageArg) -> Option<Value> {
        self.has(arg).then(|| operands[(self.0 & ((1 << arg as u16) - 1)).count_ones() as usize])
    }
}

/// An image operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageOp {
    pub kind: ImageKind,
    pub image: Var,
    /// The same as `image` for a combined image and sampler, and where no sampler is used.
    pub sampler: Var,
    /// Which operands the instruction has.
    pub args: ImageArgs,
}

impl ImageOp {
    /// Whether the image and the operands suit the operation, by the rules of SPIR-V.
    pub fn suits(self, image: ImageType) -> bool {
        use {ImageArg as Arg, ImageKind as Kind};
        let kind = self.kind;
        let has_levels = !image.storage && !image.multisampled && image.dim != Dim::Buffer;
        let is_texel = matches!(kind, Kind::Fetch | Kind::Read | Kind::Write | Kind::Atomic(_));
        let image_fits = match kind {
            Kind::Sample | Kind::QueryLod | Kind::Levels => has_levels && image.dim != Dim::Subpass,
            Kind::Gather(_) => has_levels && matches!(image.dim, Dim::D2 | Dim::Cube),
            Kind::Fetch => !image.storage && !matches!(image.dim, Dim::Cube | Dim::Subpass),
            Kind::Read => image.storage,
            Kind::Write | Kind::Atomic(_) => image.storage && image.dim != Dim::Subpass,
            Kind::Size => image.dim != Dim::Subpass,
            Kind::Samples | Kind::FragmentMask | Kind::FragmentFetch => image.multisampled,
        };
        let levels_of_detail = [Arg::Bias, Arg::Lod, Arg::Ddx].iter().filter(|&&arg| self.args.has(arg)).count();
        let only_if = |arg, allowed: bool| allowed || !self.args.has(arg);
        image_fits
            && levels_of_detail <= 1
            && [Arg::Bias, Arg::Ddx, Arg::MinLod].iter().all(|&arg| only_if(arg, kind == Kind::Sample))
            && only_if(Arg::Lod, has_levels && matches!(kind, Kind::Sample | Kind::Fetch | Kind::Size))
            && only_if(
                Arg::Offset,
                image.dim != Dim::Cube && matches!(kind, Kind::Sample | Kind::Gather(_) | Kind::Fetch),
            )
            && only_if(Arg::Reference, image.scalar.is_float())
            && self.args.has(Arg::Sample) == (kind == Kind::FragmentFetch || (is_texel && image.multisampled))
    }

    /// Whether the level of detail comes from the quad's coordinates.
    pub const fn has_implicit_lod(self) -> bool {
        match self.kind {
            ImageKind::Sample => !self.args.has(ImageArg::Lod) && !self.args.has(ImageArg::Ddx),
            ImageKind::QueryLod => true,
            _ => false,
        }
    }
}
