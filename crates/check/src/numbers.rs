//! Seeded numbers. No one range suits every shader, so each seed takes another mix of ranges.

use fastrand::Rng;
use prismc_ir::eval::from_f64;
use prismc_ir::{Alu, Function, Op, RegionKind, Scalar, Shader, Signature};

/// What a number is likely to be used for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// In push constants and uniform buffers: sizes, strides, divisors, counts and modes.
    Parameter,
    /// In storage buffers, images and stage inputs.
    Data,
}

#[derive(Clone, Copy)]
enum Integers {
    Between(u64, u64),
    /// Up to this power.
    PowersOfTwo(u32),
    /// One of two numbers.
    Either(u64, u64),
    /// What the shader compares with, or next to it.
    Compared,
    AnyBits,
    /// For shaders that keep floats in buffers of integers.
    FloatBits,
}

#[derive(Clone, Copy)]
enum Floats {
    /// Safe under roots, logarithms and division.
    Positive,
    Signed,
    /// Halves from -1 to 2, which hit equalities and edges.
    Round,
    /// Positive, up to the size of a small image.
    Large,
    /// From the reciprocal of an image's size to that size.
    Scattered,
}

// The lengths have no common factor, so that the seeds go through the combinations.
const PARAMETERS: [Integers; 11] = [
    Integers::Between(1, 4),
    Integers::PowersOfTwo(6),
    Integers::Between(0, 3),
    Integers::Between(4, 24),
    Integers::Compared,
    Integers::Either(1, 256),
    Integers::Either(0, 1),
    Integers::Either(32, 32),
    Integers::Either(1, 1),
    Integers::PowersOfTwo(10),
    Integers::Either(0, 16),
];
const DATA: [Integers; 7] = [
    Integers::Between(0, 15),
    Integers::AnyBits,
    Integers::Between(0, 3),
    Integers::Between(0, 1000),
    Integers::Compared,
    Integers::FloatBits,
    Integers::Either(0, 1),
];
/// For parameters, and for data.
const FLOATS: [(Floats, Floats); 5] = [
    (Floats::Positive, Floats::Positive),
    (Floats::Signed, Floats::Signed),
    (Floats::Round, Floats::Round),
    (Floats::Scattered, Floats::Positive),
    (Floats::Large, Floats::Scattered),
];

pub(crate) struct Numbers {
    pub rng: Rng,
    parameters: Integers,
    data: Integers,
    floats: (Floats, Floats),
    compared: Vec<u64>,
}

impl Numbers {
    pub fn new(shader: &Shader, seed: u64) -> Self {
        let turn = seed as usize;
        Self {
            rng: Rng::with_seed(seed),
            parameters: PARAMETERS[turn % PARAMETERS.len()],
            data: DATA[turn % DATA.len()],
            floats: FLOATS[turn % FLOATS.len()],
            compared: compared_constants(&shader.func),
        }
    }

    /// The bits of a scalar.
    pub fn next(&mut self, scalar: Scalar, role: Role) -> u64 {
        let integers = match scalar {
            Scalar::Bool => Integers::Either(0, 1),
            _ if scalar.is_float() => return from_f64(scalar, self.float(role)),
            _ if role == Role::Parameter => self.parameters,
            // Narrow integers in buffers are quantized values, not indices.
            Scalar::I8 | Scalar::I16 => Integers::AnyBits,
            _ => self.data,
        };
        let bits = match integers {
            Integers::Between(low, high) => self.rng.u64(low..=high),
            Integers::PowersOfTwo(power) => 1 << self.rng.u32(..=power),
            Integers::Either(first, second) => [first, second][usize::from(self.rng.bool())],
            Integers::Compared => {
                self.compared[self.rng.usize(..self.compared.len())] + u64::from(self.rng.u8(..4) == 0)
            }
            Integers::AnyBits => self.rng.u64(..),
            Integers::FloatBits => from_f64(Scalar::F32, self.float(role)),
        };
        bits & scalar.mask()
    }

    fn float(&mut self, role: Role) -> f64 {
        match if role == Role::Parameter { self.floats.0 } else { self.floats.1 } {
            Floats::Positive => 0.05 + 0.95 * self.rng.f64(),
            Floats::Signed => 4.0 * self.rng.f64() - 2.0,
            Floats::Round => f64::from(self.rng.i32(-2..=4)) / 2.0,
            Floats::Large => 1.0 + 15.0 * self.rng.f64(),
            Floats::Scattered => (1.0 + self.rng.f64()) * f64::from(1 << self.rng.u32(..10)) / 32.0,
        }
    }
}

/// The small constants in integer comparisons and switches; never none.
fn compared_constants(func: &Function) -> Vec<u64> {
    let mut constants = Vec::new();
    func.walk(Function::BODY, &mut |value| match func[value].op {
        Op::Alu(alu) if alu.signature() == Signature::IntCompare || alu == Alu::And => {
            constants.extend(func.args(value).iter().filter_map(|&arg| func.constant(arg)));
        }
        Op::Region(region) => {
            if let RegionKind::Switch(cases) = &func.regions[region].kind {
                constants.extend(cases.iter().map(|case| case.0));
            }
        }
        _ => {}
    });
    constants.retain(|&constant| constant <= 1024);
    constants.sort_unstable();
    constants.dedup();
    if constants.is_empty() { vec![1] } else { constants }
}
