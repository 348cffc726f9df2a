//! The fields of an instruction that are not operands.

/// An enumeration that fills a [`Field`].
pub trait Modifier: Copy {
    const FIELD: Field;

    /// Its bits in the instruction.
    fn code(self) -> u8;

    fn from_code(code: u8) -> Option<Self>;
}

macro_rules! fields {
    (
        flags { $($(#[$flag_doc:meta])* $flag:ident $flag_text:literal,)* }
        numbers { $($(#[$number_doc:meta])* $number:ident,)* }
        $($(#[$doc:meta])* enum $name:ident { $($(#[$value_doc:meta])* $value:ident $code:literal $text:literal,)* })*
    ) => {
        /// Flags and numbers go through [`Op::set`](super::Op::set), and the enumerations of the same names through
        /// [`Op::with`](super::Op::with). A field that is not given is 0.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field { $($(#[$flag_doc])* $flag,)* $($(#[$number_doc])* $number,)* $($name,)* }

        impl Field {
            pub(super) const COUNT: usize = [$(Field::$flag,)* $(Field::$number,)* $(Field::$name,)*].len();

            pub(super) fn is_flag(self) -> bool {
                matches!(self, $(Field::$flag)|*)
            }

            /// The word for a value in a listing; `None` if the value means nothing. Numbers have no word.
            pub(super) fn word(self, code: u8) -> Option<&'static str> {
                match (self, code) {
                    $((Field::$flag, 1) => Some($flag_text),)*
                    $((Field::$flag, 0))|* | $((Field::$number, _))|* => Some(""),
                    $($((Field::$name, $code) => Some($text),)*)*
                    _ => None,
                }
            }
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub enum $name { $($(#[$value_doc])* $value = $code,)* }

            impl Modifier for $name {
                const FIELD: Field = Field::$name;

                fn code(self) -> u8 {
                    self as u8
                }

                fn from_code(code: u8) -> Option<Self> {
                    match code { $($code => Some(Self::$value),)* _ => None }
                }
            }
        )*
    };
}

fields! {
    flags {
        /// Floats clamp to [0, 1], and integers to their type, which is signed if a source is sign-extended.
        Saturate "sat",
        /// Bypasses the caches that other cores do not see. On an atomic it is only for chips with several dies.
        Coherent "coherent",
        /// Marks the last store of a vertex shader's outputs.
        Last "last",
        /// An exclusive scan, not a reduction.
        Prefix "prefix",
        /// The last source starts with a depth to compare with.
        Shadow "shadow",
        /// The last source ends with texel offsets, four bits for each axis.
        Offset "offset",
        /// Gives the level that a lookup would read, and its level of detail.
        QueryLod "query_lod",
        /// The shader may also write the image.
        Writable "rw",
    }
    numbers {
        /// Shifts the addend left by up to 4, or a memory index by up to 2.
        Shift,
        /// The bits in a bit field; 0 for all 32.
        Width,
        /// The levels of nesting, up to 3.
        Nest,
        /// The components that are loaded or stored. They take consecutive registers.
        Mask,
        /// The components that are interpolated; 0 for four.
        Count,
        /// The wait slot, 0 or 1.
        Slot,
    }
    /// `IntSelect` has only the first six. Signed comparisons extend a 16-bit source with its sign.
    enum IntCondition {
        Eq 0 "ieq", ULt 1 "ult", UGt 2 "ugt", SEq 4 "seq", SLt 5 "slt", SGt 6 "sgt",
        Ne 8 "ine", UGe 9 "ugte", ULe 10 "ulte", SNe 12 "nseq", SGe 13 "sgte", SLe 14 "slte",
    }
    /// `FloatSelect` has only the first seven. `Min` and `Max` are `Lt` and `Gt` that also hold if the second source is
    /// NaN.
    enum FloatCondition {
        Eq 0 "feq", Lt 1 "flt", Gt 2 "fgt", Min 3 "fltn", Ge 5 "fgte", Le 6 "flte", Max 7 "fgtn",
        Ne 8 "fneq", NotLt 9 "fnlt", NotGt 10 "fngt", NotMin 11 "fnltn", NotGe 13 "fngte", NotLe 14 "fnlte",
        NotMax 15 "fngtn",
    }
    /// A truth table, with bit `a + 2 * b` for those inputs. The tables for `b` and `!b` do not work.
    enum Logic {
        Zero 0 "zero", Nor 1 "nor", AndNotB 2 "andn2", AndNotA 4 "andn1", Not 5 "not", Xor 6 "xor", Nand 7 "nand",
        And 8 "and", Xnor 9 "xnor", Move 10 "mov", OrNotB 11 "orn2", OrNotA 13 "orn1", Or 14 "or", Ones 15 "one",
    }
    /// The float has the size of its operand.
    enum Conversion {
        FromU8 0 "u8_to_f", FromS8 1 "s8_to_f", ToU16 4 "f_to_u16", ToS16 5 "f_to_s16", FromU16 6 "u16_to_f",
        FromS16 7 "s16_to_f", ToU32 8 "f_to_u32", ToS32 9 "f_to_s32", FromU32 10 "u32_to_f", FromS32 11 "s32_to_f",
    }
    enum Rounding { TowardZero 0 "rtz", ToEven 1 "rte", }
    /// In a fragment shader, `GlobalX` and `GlobalY` are the pixel, and `GroupZ` is the layer.
    enum Special {
        GroupX 0 "threadgroup_in_grid_x", GroupY 1 "threadgroup_in_grid_y", GroupZ 2 "threadgroup_in_grid_z",
        SizeX 4 "threads_per_threadgroup_x", SizeY 5 "threads_per_threadgroup_y", SizeZ 6 "threads_per_threadgroup_z",
        SamplesLog2 14 "samples_log2",
        LocalX 48 "thread_in_threadgroup_x", LocalY 49 "thread_in_threadgroup_y", LocalZ 50 "thread_in_threadgroup_z",
        LocalIndex 51 "thread_index_in_threadgroup", Lane 52 "thread_index_in_simdgroup",
        Subgroup 53 "simdgroup_index_in_threadgroup",
        ActiveLanesBelow 58 "active_thread_index_in_simdgroup", ActiveLanes 59 "total_active_threads_in_simdgroup",
        Coverage 60 "internal_coverage_mask", BackFacing 62 "backfacing", IsNoHelper 63 "is_active_thread",
        GlobalX 80 "thread_in_grid_x", GlobalY 81 "thread_in_grid_y", GlobalZ 82 "thread_in_grid_z",
        SampleMaskIn 124 "input_sample_mask",
    }
    /// The lanes that work together.
    enum Scope { Quad 0 "quad", Simd 1 "simd", }
    /// How the second source gives the lane to read.
    enum Shuffle { Index 0 "", Xor 1 "xor", Up 2 "up", Down 3 "down", }
    enum Reduction {
        And 0 "and", FAdd 1 "fadd", Or 2 "or", FMul 3 "fmul", Xor 4 "xor", FMin 5 "fmin", FMax 7 "fmax",
        IAdd 16 "iadd", SMin 20 "smin", SMax 22 "smax", UMin 28 "umin", UMax 30 "umax",
    }
    /// Of one component in memory. A load extends it with zeros.
    enum Format { I8 0 "i8", I16 1 "i16", I32 2 "i32", }
    /// `CompareExchange` takes the new value, and then the one to compare with.
    enum Atomic {
        Add 0 "add", Sub 1 "sub", Exchange 2 "xchg", CompareExchange 3 "cmpxchg", UMin 4 "umin", SMin 5 "imin",
        UMax 6 "umax", SMax 7 "imax", And 8 "and", Or 9 "or", Xor 10 "xor",
    }
    /// Only the sequences that Apple's compiler uses are known, not what each member does.
    enum Fence {
        Memory 0x96 "memory_barrier", Memory2 0x9a "memory_barrier_2", Memory3 0x99 "memory_barrier_3",
        Image1 0xaa "image_barrier_1", Image2 0xae "image_barrier_2", Image3 0xa9 "image_barrier_3",
        Image4 0xad "image_barrier_4", Device1 0x9d "device_barrier_1", Device2 0x9e "device_barrier_2",
        Unknown1 0x33 "unknown_barrier_1", Unknown2 0x03 "unknown_barrier_2", FlushTextures 0x40 "flush_memory_to_texture",
    }
    /// `Sample` takes an immediate index, and `SampleInRegister` a register.
    enum Position { Center 0 "", Sample 1 "sample", Centroid 2 "centroid", SampleInRegister 3 "sample", }
    /// After the axes comes one more register with the layer or the sample in its low half, or with the sample and then
    /// the layer.
    enum Dim {
        D1 0 "1d", D1Array 1 "1d_array", D2 2 "2d", D2Array 3 "2d_array", D2Samples 4 "2d_ms", D3 5 "3d",
        Cube 6 "cube", CubeArray 7 "cube_array", D2SamplesArray 8 "2d_ms_array",
    }
    /// What the source for the level of detail holds. Biases, levels and minimums are `f16`, and a fetch's level is an
    /// integer.
    enum Lod {
        /// Without a source, the quad's gradients count, and a fetch reads level 0. A source has `f32` gradients: for
        /// each axis, along x and then along y.
        Gradients 0 "",
        Bias 1 "auto_lod_bias",
        Level 2 "lod_min",
        /// The minimum is in the low half of one more register.
        GradientsAndMinimum 4 "lod_grad_min",
        /// In the two halves of a 32-bit source.
        BiasAndMinimum 5 "auto_lod_bias_min",
    }
    enum Gather { None 0 "", Red 1 "gather_r", Green 3 "gather_g", Blue 5 "gather_b", Alpha 7 "gather_a", }
}

/// The bit of a condition's code that inverts it.
pub(crate) const INVERTED: u8 = 8;

impl Format {
    pub fn bytes(self) -> usize {
        1 << self.code()
    }
}

impl Dim {
    /// Of one layer; a cube has a direction.
    pub(crate) fn axes(self) -> u16 {
        match self {
            Dim::D1 | Dim::D1Array => 1,
            Dim::D3 | Dim::Cube | Dim::CubeArray => 3,
            _ => 2,
        }
    }

    pub(crate) fn has_layers(self) -> bool {
        matches!(self, Dim::D1Array | Dim::D2Array | Dim::CubeArray | Dim::D2SamplesArray)
    }

    pub(crate) fn has_samples(self) -> bool {
        matches!(self, Dim::D2Samples | Dim::D2SamplesArray)
    }
}
