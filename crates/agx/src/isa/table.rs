//! Every instruction that prismc knows. The bits are those that Mesa and the applegpu project document.

use super::layout::{Bits, Case, Lengths, Place, Row};
use super::{Field, Kind, Operand, Size};

const fn register(size: Size, pattern: &str) -> Case {
    Case::new(Kind::Register, size, pattern)
}

const fn uniform(size: Size, pattern: &str) -> Case {
    Case::new(Kind::Uniform, size, pattern)
}

const fn immediate(pattern: &str) -> Case {
    Case::new(Kind::Immediate, Size::B16, pattern)
}

const fn none(pattern: &str) -> Case {
    Case::new(Kind::None, Size::B16, pattern)
}

#[rustfmt::skip]
mod operands {
    use super::{Size::*, *};

    type Cases = &'static [Case];
    /// The cases of a source of arithmetic, and how many flags they have.
    pub type Source = (Cases, u8);

    pub const PLAIN: Source = (&[register(B32, "hH01"), register(B16, "hH00"), immediate("0000"), uniform(B32, "v110"), uniform(B16, "v010")], 4);
    pub const FLOAT: Source = (&[register(B32, "hH01an"), register(B16, "hH00an"), immediate("0000an"), uniform(B32, "v110an"), uniform(B16, "v010an")], 6);
    pub const HALF: Source = (&[register(B16, "hH0an"), immediate("00000"), uniform(B16, "v01an")], 5);
    pub const ADDEND: Source = (&[register(B64, "hH11x"), register(B32, "hH01x"), register(B16, "hH00x"), immediate("0000x"), uniform(B32, "v110x"), uniform(B16, "v010x")], 5);
    pub const FACTOR: Source = (ADDEND.0.split_at(1).1, 5);
    /// The last flag is the size of the result.
    const CHOICE: Cases = &[register(B32, "hH01"), register(B16, "hH00"), immediate("001."), uniform(B32, "v111"), uniform(B16, "v110")];
    const RESULT: Cases = &[register(B32, "c1"), register(B16, "c0")];
    const VECTOR: Cases = &[register(B32, "1"), register(B16, "0")];
    const IMMEDIATE: Cases = &[immediate("")];
    const INDEX: Cases = &[immediate("1"), register(B16, "0")];
    const HEAP: Cases = &[none("0"), uniform(B64, "1")];
    const TEXTURE: Cases = &[immediate("00"), register(B16, "10"), register(B32, "11")];
    const COORDINATES: Cases = &[register(B32, "d0"), register(B16, "d1")];

    /// The high bits of the register numbers of arithmetic lie together, downward from the bit `end`.
    pub const fn result(end: u8) -> Place {
        Place { value: Bits::parse("9:14").then(end - 4, 2), ..Place::new(RESULT, "", "7:8") }
    }

    pub const fn half_result(end: u8) -> Place {
        Place { cases: RESULT.split_at(1).1, ..result(end) }
    }

    /// A 64-bit result is told by the lowest bit of its number.
    pub const fn wide_result(end: u8) -> Place {
        const CASES: Cases = &[register(B32, "c10"), register(B64, "c11"), register(B16, "c0.")];
        Place { cases: CASES, flags: Bits::parse("7:9"), ..result(end) }
    }

    pub const fn source(index: u8, (cases, flags): Source, end: u8) -> Place {
        let (first, no_bits) = (16 + 12 * index, Bits::parse(""));
        Place { cases, value: no_bits.then(first, 6).then(end - 6 - 2 * index, 2), flags: no_bits.then(first + 6, flags), scale: 0 }
    }

    pub const fn unary(form: Source, end: u8) -> [Place; 2] {
        [result(end), source(0, form, end)]
    }

    pub const fn binary(result: Place, form: Source, end: u8) -> [Place; 3] {
        [result, source(0, form, end), source(1, form, end)]
    }

    pub const fn ternary(result: Place, form: Source, third: Source) -> [Place; 4] {
        [result, source(0, form, 64), source(1, form, 64), source(2, third, 64)]
    }

    pub const fn select(form: Source) -> [Place; 5] {
        [result(80), source(0, form, 80), source(1, form, 80), Place::new(CHOICE, "40:45 70:71", "46:48 8"), Place::new(CHOICE, "52:57 68:69", "58:60 8")]
    }

    pub const fn number(bits: &str) -> Place {
        Place::new(IMMEDIATE, bits, "")
    }

    pub const NO: Place = Place::NONE;
    pub const IMMEDIATE_16: [Place; 2] = [half_result(48), number("16:31")];
    pub const IMMEDIATE_32: [Place; 2] = [Place { cases: RESULT.split_at(1).0, ..result(64) }, number("16:47")];

    pub const DATA: Place = Place::new(VECTOR, "10:15 40:41", "49");
    pub const BASE: Place = Place::new(&[register(B64, "0"), uniform(B64, "1")], "16:19 36:39", "27");
    pub const ELEMENT: Place = Place::new(&[register(B32, "0z"), immediate("1z")], "20:23 32:35 56:63", "24:25");
    pub const ATOMIC: [Place; 4] = [Place::new(&[register(B32, "1"), none("0")], "10:15 40:41", "47"), Place::new(&[register(B32, "")], "48:55", ""), BASE, ELEMENT];
    pub const UNIFORM_STORE: [Place; 2] = [Place::new(&[uniform(B16, "")], "20:23 32:35 56:63", ""), Place::new(&[register(B16, "")], "10:15 40:41", "")];
    pub const STATE_STORE: [Place; 4] = [NO, number("8:14"), Place::new(&[uniform(B64, "")], "59:62", "").scaled(2), Place::new(&[immediate("1"), register(B32, "0")], "26:49", "58")];

    pub const LOCAL_DATA: Place = Place::new(VECTOR, "9:14 60:61", "8");
    pub const LOCAL_BASE: Place = Place::new(&[register(B16, "00"), none("01"), uniform(B16, "1v")], "16:21 58:59", "22:23");
    pub const LOCAL_ELEMENT: Place = Place::new(INDEX, "28:33 48:57", "34");
    pub const LOCAL_ATOMIC: [Place; 4] = [Place::new(&[register(B32, "11"), none("00")], "9:14 60:61", "8 38"), Place::new(&[register(B32, "")], "64:71", ""), LOCAL_BASE, LOCAL_ELEMENT];

    pub const OUTPUT: [Place; 3] = [NO, Place::new(&[register(B32, "")], "9:14 24:25", ""), Place::new(INDEX, "16:21 26:27", "23")];
    pub const SAMPLE_MASKS: [Place; 3] = [NO, Place::new(INDEX, "9:14 24:25", "8"), Place::new(INDEX, "16:21 26:27", "23")];
    pub const VARYING: Place = Place::new(VECTOR, "9:14 56:57", "8");
    pub const COEFFICIENT: Place = Place::new(&[immediate("0"), register(B16, "1")], "16:21 58:59", "23");
    pub const SAMPLE_INDEX: Place = Place::new(&[none("0."), immediate("10"), register(B16, "11")], "32:39", "48:49");

    pub const LOOKUP: [Place; 7] = [
        Place::new(VECTOR, "9:14 72:73", "8"),
        Place::new(HEAP, "64:68", "39").scaled(2),
        Place::new(TEXTURE, "32:37 78:79", "38:39"),
        Place::new(&[immediate("0"), register(B16, "1")], "56:61 92:93", "62"),
        Place::new(COORDINATES, "16:21 74:75", "22 47"),
        Place::new(&[none("0000"), register(B16, "1010"), register(B16, "0110"), uniform(B16, "1000"), uniform(B16, "0100"),
            register(B32, "001."), register(B32, "1011"), uniform(B32, "1001")], "24:29 76:77", "52:55"),
        Place::new(&[none("00"), register(B32, "1."), register(B32, ".1")], "80:85 94:95", "23 91"),
    ];
    pub const IMAGE_WRITE: [Place; 6] = [
        NO,
        Place::new(HEAP, "48:52", "39").scaled(2),
        Place::new(TEXTURE, "32:37 62:63", "38:39"),
        Place::new(VECTOR, "9:14 56:57", "8"),
        Place::new(COORDINATES, "16:21 58:59", "22 47"),
        Place::new(INDEX, "24:29 60:61", "31"),
    ];
}
use operands::*;

macro_rules! fields {
    ($($field:ident $bits:literal),*) => { &[$((Field::$field, Bits::parse($bits))),*] };
}

type Fields = &'static [(Field, Bits)];
const SATURATE: Fields = fields!(Saturate "6");
const SUM: Fields = fields!(Shift "39 52:53", Saturate "6");
const WIDTH: Fields = fields!(Width "38:39 50:51 63");
const INT_NEST: Fields = fields!(Nest "11:12", IntCondition "13:15 8");
const FLOAT_NEST: Fields = fields!(Nest "11:12", FloatCondition "13:15 8");
const DEVICE: Fields = fields!(Shift "42:43", Format "7:9 48", Mask "52:55", Coherent "44:45", Slot "30");
const STACK: Fields = fields!(Format "8:9 50:51", Mask "52:55", Slot "30");
const LOCAL: Fields = fields!(Format "24:27", Mask "36:39");
const ITERATE: Fields = fields!(Count "30:31", Position "48:49");
const TEXELS: Fields = fields!(Shadow "23", Offset "91", QueryLod "31", Writable "43", Coherent "44", Dim "40:42 71",
    Mask "48:51", Lod "52:53 55", Gather "87:90", Slot "63");

const fn exactly(bytes: u8) -> Lengths {
    (bytes, bytes, 0)
}

/// The short form leaves out high bits that are all zero.
const fn either(short: u8, long: u8) -> Lengths {
    (short, long, 15)
}

const MEMORY: Lengths = (6, 8, 47);

macro_rules! table {
    ($($(#[$doc:meta])* $opcode:ident $name:literal $lengths:expr, $fixed:expr, $places:expr, $fields:expr;)*) => {
        /// Below, `a` to `d` are the sources in order. Integer sources are extended to the size of the result.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode { $($(#[$doc])* $opcode,)* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$opcode,)*];
        }

        pub(super) static ROWS: [Row; Opcode::ALL.len()] = [$(Row::new($name, $lengths, $fixed, &$places, $fields),)*];
    };
}

table! {
    /// The `F` operations take 16-bit and 32-bit operands alike, and compute at 32 bits.
    FFma "ffma" either(6, 8), 0x3a, ternary(result(64), FLOAT, FLOAT), SATURATE;
    FMul "fmul" either(4, 6), 0x1a, binary(result(48), FLOAT, 48), SATURATE;
    FAdd "fadd" either(4, 6), 0x2a, binary(result(48), FLOAT, 48), SATURATE;
    /// The `H` operations have only 16-bit operands, and no modifiers on immediates.
    HFma "hfma" either(6, 8), 0x36, ternary(half_result(64), HALF, HALF), SATURATE;
    HMul "hmul" either(4, 6), 0x16, binary(half_result(48), HALF, 48), SATURATE;
    HAdd "hadd" either(4, 6), 0x26, binary(half_result(48), HALF, 48), SATURATE;
    /// Also the move: `Logic::Move` of `a` and the immediate 0.
    Bitwise "" exactly(6), 0x7e, binary(result(48), PLAIN, 48), fields!(Logic "26:27 38:39");
    LoadImmediate16 "ldimm" either(4, 6), 0x62, IMMEDIATE_16, &[];
    LoadImmediate32 "ldimm" either(6, 8), 0x62, IMMEDIATE_32, &[];
    /// `condition(a, b) ? c : d`. Those two have the size of the result, or are integer immediates.
    IntSelect "csel" either(8, 10), 0x12, select(PLAIN), fields!(IntCondition "61:63");
    FloatSelect "csel" either(8, 10), 0x02, select(FLOAT), fields!(FloatCondition "61:63");
    /// `a + (b << shift)`.
    IAdd "iadd" exactly(8), 0x0e, binary(wide_result(48), ADDEND, 48), SUM;
    ISub "isub" exactly(8), 0x0e | 1 << 27, binary(wide_result(48), ADDEND, 48), SUM;
    /// `a * b + (c << shift)`.
    IMulAdd "imadd" exactly(8), 0x1e, ternary(wide_result(64), FACTOR, ADDEND), SUM;
    IMulSub "imsub" exactly(8), 0x1e | 1 << 27, ternary(wide_result(64), FACTOR, ADDEND), SUM;
    /// `a & !(mask << c) | (b & mask) << c`, and so the left shift. Shifts take the low 7 bits of their count.
    BitInsert "bfi" exactly(8), 0x2e, ternary(result(64), PLAIN, PLAIN), WIDTH;
    /// `a & !mask | b >> c & mask`, and so the right shift.
    BitExtract "bfeil" exactly(8), 0x802e, ternary(result(64), PLAIN, PLAIN), WIDTH;
    /// `(b << 32 | a) >> c & mask`.
    PairExtract "extr" exactly(8), 0x2e | 1 << 26, ternary(result(64), PLAIN, PLAIN), WIDTH;
    /// `a >> b`, with the sign of `a` at its own size.
    ShiftSigned "asr" exactly(8), 0x802e | 1 << 26, binary(result(64), PLAIN, 64), &[];
    /// The low 16 bits of `a` in the even bits, and those of `b` in the odd ones.
    Interleave "intl" exactly(6), 0x3e, binary(result(48), PLAIN, 48), &[];
    BitReverse "bitrev" exactly(6), 0x3e | 1 << 26, unary(PLAIN, 48), &[];
    BitCount "popcnt" exactly(6), 0x3e | 2 << 26, unary(PLAIN, 48), &[];
    /// The position of the highest set bit, or -1.
    HighestBit "ffs" exactly(6), 0x3e | 3 << 26, unary(PLAIN, 48), &[];
    Convert "" exactly(6), 0x803e, [result(48), source(1, PLAIN, 48)], fields!(Conversion "16:21", Rounding "26:27");
    Floor "floor" either(4, 6), 0x0a, unary(FLOAT, 48), SATURATE;
    Ceil "ceil" either(4, 6), 0x0a | 16 << 28, unary(FLOAT, 48), SATURATE;
    Trunc "trunc" either(4, 6), 0x0a | 32 << 28, unary(FLOAT, 48), SATURATE;
    RoundEven "rint" either(4, 6), 0x0a | 48 << 28, unary(FLOAT, 48), SATURATE;
    Rcp "rcp" either(4, 6), 0x0a | 8 << 28, unary(FLOAT, 48), SATURATE;
    Rsq "rsqrt" either(4, 6), 0x0a | 9 << 28, unary(FLOAT, 48), SATURATE;
    /// Such that its product with `a` is the root of zero and of infinity too.
    RsqForRoot "rsqrts" either(4, 6), 0x0a | 1 << 28, unary(FLOAT, 48), SATURATE;
    Log2 "log2" either(4, 6), 0x0a | 12 << 28, unary(FLOAT, 48), SATURATE;
    Exp2 "exp2" either(4, 6), 0x0a | 13 << 28, unary(FLOAT, 48), SATURATE;
    /// Folds quarter turns from [0, 4] to [-1, 1], keeping their sine.
    SinFold "sinr" either(4, 6), 0x0a | 10 << 28, unary(FLOAT, 48), SATURATE;
    /// The sine of `a` quarter turns, over `a`.
    SinRatio "sinc" either(4, 6), 0x0a | 14 << 28, unary(FLOAT, 48), SATURATE;
    DerivativeX "dfdx" either(4, 6), 0x0a | 4 << 28, unary(FLOAT, 48), SATURATE;
    DerivativeY "dfdy" either(4, 6), 0x0a | 6 << 28, unary(FLOAT, 48), SATURATE;
    GetSpecial "mov" exactly(4), 0x72, [result(32)], fields!(Special "16:21 26:27");

    /// Lanes whose counter is 0 are active. The others add `nest`, and an active lane that fails `condition(a, b)` gets 1.
    IntIf "if" exactly(6), 0x52, binary(NO, PLAIN, 48), INT_NEST;
    FloatIf "if" exactly(6), 0x42, binary(NO, FLOAT, 48), FLOAT_NEST;
    /// A counter of 0 becomes `nest`, and one of 1 becomes 0 if the condition holds.
    IntElse "else" exactly(6), 0x252, binary(NO, PLAIN, 48), INT_NEST;
    FloatElse "else" exactly(6), 0x242, binary(NO, FLOAT, 48), FLOAT_NEST;
    /// A counter below `nest` becomes 0 if the condition holds, and else `nest`.
    IntWhile "while" exactly(6), 0x452, binary(NO, PLAIN, 48), INT_NEST;
    FloatWhile "while" exactly(6), 0x442, binary(NO, FLOAT, 48), FLOAT_NEST;
    /// Subtracts `nest` from every counter, down to 0.
    Pop "pop_exec" exactly(6), 0x652, [], fields!(Nest "11:12");
    /// Jumps by `a` bytes from its own start, if any lane is active.
    JumpAny "jmp_any" exactly(6), 0xc000, [NO, number("16:47")], &[];
    JumpNone "jmp_none" exactly(6), 0xc020, [NO, number("16:47")], &[];
    Stop "stop" exactly(2), 0x88, [], &[];
    Trap "trap" exactly(2), 0x08, [], &[];
    /// For all requests that are pending in a slot.
    Wait "wait" exactly(2), 0x38, [], fields!(Slot "8");
    Barrier "barrier" exactly(2), 0x68, [], &[];
    MemoryFence "" exactly(2), 0xf5, [], fields!(Fence "8:15");

    /// From the address `a + (b << shift) * format.bytes()`. An immediate `b` has 16 bits.
    Load "load" MEMORY, 0x05 | 1 << 26 | 1 << 46, [DATA, BASE, ELEMENT], DEVICE;
    /// Stores and atomics have their data first, and then the address of the matching load.
    Store "store" MEMORY, 0x45 | 1 << 26 | 1 << 46, [NO, DATA, BASE, ELEMENT], DEVICE;
    /// On 32 bits. The result is optional.
    DeviceAtomic "atomic" exactly(8), 0x15 | 1 << 26 | 1 << 31 | 5 << 44, ATOMIC, fields!(Atomic "6:9", Coherent "45", Slot "30");
    /// From the byte `a + 4 * b * format.bytes()` of the threadgroup's memory. `a` is optional.
    LocalLoad "lload" either(6, 8), 0x69, [LOCAL_DATA, LOCAL_BASE, LOCAL_ELEMENT], LOCAL;
    LocalStore "lstore" either(6, 8), 0x29, [NO, LOCAL_DATA, LOCAL_BASE, LOCAL_ELEMENT], LOCAL;
    LocalAtomic "latomic" either(6, 10), 0x19 | 1 << 36 | 1 << 47, LOCAL_ATOMIC, fields!(Atomic "24:27");
    /// From the byte `a` of the lane's stack.
    StackLoad "stack_load" MEMORY, 0x35 | 1 << 26 | 1 << 46, [DATA, ELEMENT], STACK;
    StackStore "stack_store" MEMORY, 0xb5 | 1 << 26 | 1 << 46, [NO, DATA, ELEMENT], STACK;
    /// Grows the stack by `a` dwords.
    StackAdjust "stack_adjust" MEMORY, 0xb5 | 1 << 16 | 1 << 26 | 2 << 36, [NO, ELEMENT], &[];
    /// In a preamble, copies the halves in the mask. Both operands are `B16`.
    UniformStore "mov" MEMORY, 0xc5 | 1 << 24 | 15 << 26, UNIFORM_STORE, fields!(Mask "52:55");
    /// In a preamble, fills texture state `a` from the address `b + c`. `b` is in the first 64 halves.
    TextureStateStore "load_ts" exactly(8), 0xed | 1 << 20, STATE_STORE, fields!(Slot "16");
    SamplerStateStore "load_ss" exactly(8), 0xad | 1 << 20, STATE_STORE, fields!(Slot "16");

    /// Sources: heap, texture, sampler, coordinates, level of detail, and depth and offsets. With a heap, which is in the
    /// first 128 halves, the texture is a 32-bit offset into that. Otherwise it is the number of a state register.
    Sample "smpf" either(8, 12), 0x31 | 3 << 45, LOOKUP, TEXELS;
    /// With integer coordinates, and sampler 0.
    Fetch "smpi" either(8, 12), 0x71 | 3 << 45, LOOKUP, TEXELS;
    /// Sources: heap, texture, four components, coordinates, level.
    ImageWrite "imgw" either(6, 8), 0xf1 | 1 << 23 | 9 << 43, IMAGE_WRITE, fields!(Dim "40:42 55", Coherent "44:45");

    /// Interpolates from coefficient register `a` on. `b` is the sample, if the position takes one.
    Iterate "iter" either(4, 8), 0x21, [VARYING, COEFFICIENT, SAMPLE_INDEX], ITERATE;
    /// Also divides by the value of coefficient register `b`. The sample is `c`.
    IteratePerspective "iter" either(4, 8), 0x61, [VARYING, COEFFICIENT, number("24:29 60:61"), SAMPLE_INDEX], ITERATE;
    /// The slopes along x and y, and the value at the corner of the 32 x 32 tile.
    LoadCoefficients "ldcf" either(4, 8), 0xa1 | 1 << 30, [VARYING, COEFFICIENT], &[];
    /// Stores `a` as the word `b` of the vertex.
    StoreOutput "st_var" exactly(4), 0x11 | 1 << 31, OUTPUT, fields!(Last "7");
    /// Takes the place of the last `StoreOutput` where there is none.
    NoOutputs "no_var" exactly(4), 0x51 | 1 << 31, [], &[];
    /// Of the samples in `a`, tests those in `b` against depth and stencil, and kills the others.
    SampleMask "sample_mask" exactly(4), 0xc1, SAMPLE_MASKS, &[];
    /// Waits for earlier fragments of the pixel. With 1, it must come before a test.
    PixelWait "pixwait" exactly(4), 0x48, [NO, number("8:17")], &[];

    /// The mask of the active lanes in which `condition(a, b)` holds. For a quad, only the low four bits count.
    IntBallot "ballot" exactly(8), 0x32, binary(result(48), PLAIN, 48), fields!(Scope "48", IntCondition "61:63 47");
    FloatBallot "ballot" exactly(8), 0x22, binary(result(48), FLOAT, 48), fields!(Scope "48", FloatCondition "61:63 47");
    /// `a` of another lane. The low two bits of `b` are ORed over each quad, inactive lanes included.
    LaneShuffle "shuffle" exactly(6), 0x6f, binary(result(48), PLAIN, 48), fields!(Scope "26", Shuffle "38:39");
    Reduce "" exactly(6), 0x806f, unary(PLAIN, 48), fields!(Scope "29", Prefix "30", Reduction "28 38:40 47");
}

impl Opcode {
    pub(super) fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// With [`Field::Slot`], it is a request that runs until a `Wait`.
    #[inline]
    pub fn has(self, field: Field) -> bool {
        self.row().field_set >> field as u32 & 1 != 0
    }

    /// Whether the source with this index is a float with modifiers, whose immediates are small floats.
    pub(crate) fn reads_float(self, index: usize) -> bool {
        self.row().places[1 + index].cases[0].takes_float_modifiers()
    }

    /// Whether the source with this index has the bits for an operand. The hint does not matter.
    pub(crate) fn accepts(self, index: usize, operand: &Operand) -> bool {
        self.row().places[1 + index].encode(operand, |_, _| true).is_some()
    }

    /// The table has all arithmetic before the first instruction with a vector.
    #[inline]
    pub(super) fn has_vectors(self) -> bool {
        self as u8 >= Opcode::Load as u8
    }

    pub(crate) fn is_jump(self) -> bool {
        matches!(self, Opcode::JumpAny | Opcode::JumpNone)
    }

    /// Whether it updates the nesting counter, and with it the active lanes.
    pub(crate) fn is_nesting(self) -> bool {
        self.has(Field::Nest)
    }
}
