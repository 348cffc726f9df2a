//! What a run leaves, or why it leaves nothing.

use std::collections::BTreeMap;
use std::fmt;

use half::f16;

use crate::{NumberKind, Resources};

/// What a finished run leaves.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The workload's resources after the run.
    pub resources: Resources,
    /// Stage outputs: one entry for each vertex in order, or for each pixel of the rectangle row by row, with `None`
    /// for a pixel that is uncovered or discarded. Empty for a dispatch.
    pub invocations: Vec<Option<Outputs>>,
}

impl Outcome {
    /// Reduces fragment outputs to what reaches a single-sampled framebuffer, and so to what a device can report: depth
    /// is clamped, the stencil reference keeps 8 bits, and a sample mask without sample 0 discards the pixel.
    pub fn apply_fragment_tests(&mut self) {
        self.apply_sample_mask();
        for outputs in self.invocations.iter_mut().flatten() {
            outputs.entry(Output::Depth).and_modify(|depth| *depth = f32::from_bits(*depth).clamp(0.0, 1.0).to_bits());
            outputs.entry(Output::Stencil).and_modify(|stencil| *stencil &= 0xff);
        }
    }

    /// Removes each sample mask, and with it the pixel if it lacks sample 0.
    pub fn apply_sample_mask(&mut self) {
        for invocation in &mut self.invocations {
            invocation.take_if(|outputs| outputs.remove(&Output::SampleMask).is_some_and(|mask| mask & 1 == 0));
        }
    }
}

/// The words that one invocation wrote. A narrower value is converted to 32 bits, and a 64-bit value takes two
/// components.
pub type Outputs = BTreeMap<Output, u32>;

/// One word of an invocation's outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Output {
    /// A vertex shader's output for the next stage.
    Varying {
        location: u32,
        component: u32,
    },
    /// A fragment shader's colour. `index` is 1 for the second source of dual-source blending.
    Color {
        location: u32,
        index: u32,
        component: u32,
    },
    Position(u32),
    PointSize,
    ClipDistance(u32),
    CullDistance(u32),
    Layer,
    ViewportIndex,
    Depth,
    Stencil,
    SampleMask,
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Output::Varying { location, component } => write!(f, "location {location} component {component}"),
            Output::Color { location, index: 0, component } => write!(f, "colour {location} component {component}"),
            Output::Color { location, index, component } => {
                write!(f, "colour {location} index {index} component {component}")
            }
            Output::Position(component) => write!(f, "position component {component}"),
            Output::PointSize => f.write_str("point size"),
            Output::ClipDistance(index) => write!(f, "clip distance {index}"),
            Output::CullDistance(index) => write!(f, "cull distance {index}"),
            Output::Layer => f.write_str("layer"),
            Output::ViewportIndex => f.write_str("viewport index"),
            Output::Depth => f.write_str("depth"),
            Output::Stencil => f.write_str("stencil reference"),
            Output::SampleMask => f.write_str("sample mask"),
        }
    }
}

/// Why a run has no outcome. Only a fault says that something is wrong with the code under test.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    /// The code broke a rule of the IR or of the hardware.
    #[error("fault: {0}")]
    Fault(String),
    /// The run passed its limit of steps or of time.
    #[error("time-out")]
    Timeout,
    /// The shader has no single answer on these inputs.
    #[error("undefined: {0}")]
    Undefined(String),
    /// The executor cannot run this shader or workload.
    #[error("unsupported: {0}")]
    Unsupported(String),
}

/// What is left of a 32-bit colour component on its way to an RGBA8 target, which takes 16 bits a component: a float
/// is rounded toward zero to f16 and an integer is clamped. The result is 32 bits again, and converts to itself.
pub fn export_color(kind: NumberKind, word: u32) -> u32 {
    match kind {
        NumberKind::Float => f16::from_bits(f16_toward_zero(f32::from_bits(word))).to_f32().to_bits(),
        NumberKind::Uint => word.min(u16::MAX.into()),
        NumberKind::Sint => (word as i32).clamp(i16::MIN.into(), i16::MAX.into()) as u32,
    }
}

/// The bits of `value` rounded toward zero to f16. A NaN becomes the canonical one.
pub fn f16_toward_zero(value: f32) -> u16 {
    if value.is_nan() {
        return 0x7e00;
    }
    let nearest = f16::from_f32(value);
    nearest.to_bits() - u16::from(nearest.to_f32().abs() > value.abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_round_toward_zero() {
        let cases = [(1.0009, 0x3c00), (-1.0009, 0xbc00), (1e9, 0x7bff), (f32::INFINITY, 0x7c00), (-5e-8, 0x8000)];
        for (value, bits) in cases {
            assert_eq!(f16_toward_zero(value), bits, "{value}");
        }
    }

    #[test]
    fn integer_colors_clamp() {
        assert_eq!(export_color(NumberKind::Uint, 0x12345), 0xffff);
        assert_eq!(export_color(NumberKind::Sint, -40000i32 as u32), -32768i32 as u32);
    }
}
