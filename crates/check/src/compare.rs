//! Compares outcomes word by word.

use std::collections::BTreeMap;

use prismc_interp::{Mark, Marks, Resource, Run, output_of};
use prismc_ir::eval::{from_f64, to_f64};
use prismc_ir::{Scalar, Shader, Space};
use prismc_workload::{Buffer, Image, NumberKind, Outcome, Output, Outputs, Resources, export_color};

/// The first word that has one answer in `expected`, a run of `shader`, and another in `found`.
///
/// Bits must be equal, except that NaN equals NaN and that colours are compared as their targets receive them.
pub fn first_difference(shader: &Shader, expected: &Run, found: &Outcome) -> Option<String> {
    let (before, after) = (&expected.outcome.resources, &found.resources);
    let resource_difference = |resource: Resource| {
        let marks = expected.marks.get(&resource);
        match resource {
            Resource::Image(slot) => match after.images.get(&slot) {
                Some(image) => image_difference(&before.images[&slot], image, marks),
                None => Some("is missing".into()),
            },
            _ => match buffer(after, resource) {
                Some(found) => buffer_difference(buffer(before, resource)?, found, marks),
                None => Some("is missing".into()),
            },
        }
    };
    let mut resources = (before.buffers.keys().map(|&slot| Resource::Buffer(slot)))
        .chain(before.images.keys().map(|&slot| Resource::Image(slot)))
        .chain(before.device_memory.keys().map(|&address| Resource::DeviceMemory(address)));
    resources
        .find_map(|resource| Some(format!("{resource} {}", resource_difference(resource)?)))
        .or_else(|| invocation_difference(shader, expected, found))
}

pub fn buffer(resources: &Resources, resource: Resource) -> Option<&Buffer> {
    match resource {
        Resource::Buffer(slot) => resources.buffers.get(&slot),
        Resource::DeviceMemory(address) => resources.device_memory.get(&address),
        Resource::Image(_) => None,
    }
}

pub fn is_nan(scalar: Scalar, bits: u64) -> bool {
    scalar.is_float() && to_f64(scalar, bits).is_nan()
}

fn is_same(scalar: Scalar, expected: u64, found: u64) -> bool {
    // A NaN has no one sign. One that arithmetic made is still recognized after a cast to an integer.
    let is_cast_nan = |float: Scalar, shift: u32| {
        [expected, found].iter().all(|bits| bits >> shift & float.mask() >> 1 == from_f64(float, f64::NAN))
    };
    let halves_agree = || {
        (0..scalar.bits())
            .step_by(16)
            .all(|shift| (expected ^ found) >> shift & 0xffff == 0 || is_cast_nan(Scalar::F16, shift))
    };
    expected == found
        || is_nan(scalar, expected) && is_nan(scalar, found)
        || scalar.is_int()
            && (halves_agree() || Scalar::float(scalar.bits()).is_some_and(|float| is_cast_nan(float, 0)))
}

fn describe(scalar: Scalar, expected: u64, found: u64) -> String {
    let [expected, found] = [expected, found].map(|bits| match scalar.is_float() {
        true => format!("{bits:#x} ({:?})", to_f64(scalar, bits) as f32),
        false => format!("{bits:#x}"),
    });
    format!("is {found}, not {expected}")
}

fn buffer_difference(expected: &Buffer, found: &Buffer, marks: Option<&Marks>) -> Option<String> {
    if expected.bytes.len() != found.bytes.len() {
        return Some("has another size".into());
    }
    if expected == found {
        return None;
    }
    (0..expected.bytes.len()).filter(|&at| expected.bytes[at] != found.bytes[at]).find_map(|at| {
        let scalar = match marks.map(|marks| marks.at(at)).unwrap_or_default() {
            Mark::Undefined => return None,
            Mark::Untouched => Scalar::I8,
            Mark::Written(scalar) => scalar,
        };
        let size = scalar.bytes() as usize;
        let start = at / size * size;
        let [expected, found] = [expected, found].map(|buffer| buffer.read(start as u64, size));
        (!is_same(scalar, expected, found)).then(|| format!("at byte {start} {}", describe(scalar, expected, found)))
    })
}

pub fn scalar_of(kind: NumberKind) -> Scalar {
    if kind == NumberKind::Float { Scalar::F32 } else { Scalar::I32 }
}

fn image_difference(expected: &Image, found: &Image, marks: Option<&Marks>) -> Option<String> {
    if expected.bytes.len() != found.bytes.len() {
        return Some("has another size".into());
    }
    if expected.bytes == found.bytes {
        return None;
    }
    let (format, scalar) = (expected.format, scalar_of(expected.format.kind()));
    let is_defined = |texel: &usize| marks.is_none_or(|marks| marks.pieces[*texel] != Mark::Undefined);
    (0..expected.bytes.len() / format.size()).filter(is_defined).find_map(|texel| {
        let [expected, found] =
            [expected, found].map(|image| format.decode(&image.bytes[texel * format.size()..]).map(u64::from));
        let channel = (0..4).find(|&channel| !is_same(scalar, expected[channel], found[channel]))?;
        Some(format!("texel {texel} channel {channel} {}", describe(scalar, expected[channel], found[channel])))
    })
}

/// The type of each output word that a shader declares.
pub struct OutputKinds(BTreeMap<Output, NumberKind>);

impl OutputKinds {
    pub fn new(shader: &Shader) -> Self {
        let vars = shader.vars.pairs().filter(|(_, variable)| variable.space == Space::Output);
        let kinds = vars.filter_map(|(var, _)| shader.io_leaves(var)).flatten().filter_map(|leaf| {
            let kind = match leaf.scalar {
                Scalar::F16 | Scalar::F32 => NumberKind::Float,
                _ if leaf.signed => NumberKind::Sint,
                _ => NumberKind::Uint,
            };
            Some((output_of(shader, leaf.slot)?, kind))
        });
        Self(kinds.collect())
    }

    /// The type of an output, and what leaves the shader when it is `word`.
    pub fn exported(&self, output: Output, word: u32) -> (Scalar, u64) {
        let kind = self.0.get(&output).copied().unwrap_or(NumberKind::Uint);
        let word = match output {
            Output::Color { .. } if self.0.contains_key(&output) => export_color(kind, word),
            // The bits that a stencil buffer and the samples of a pixel can take.
            Output::Stencil => word & 0xff,
            Output::SampleMask => word & 0xffff,
            _ => word,
        };
        (scalar_of(kind), word.into())
    }

    fn difference(&self, expected: &Outputs, found: &Outputs) -> Option<String> {
        expected.iter().find_map(|(&output, &expected)| {
            let Some(&found) = found.get(&output) else { return Some(format!("{output} is unwritten or undefined")) };
            let [(scalar, expected), (_, found)] = [expected, found].map(|word| self.exported(output, word));
            (!is_same(scalar, expected, found)).then(|| format!("{output} {}", describe(scalar, expected, found)))
        })
    }
}

fn invocation_difference(shader: &Shader, expected: &Run, found: &Outcome) -> Option<String> {
    if expected.outcome.invocations.len() != found.invocations.len() {
        return Some(format!(
            "there are {} invocations, not {}",
            found.invocations.len(),
            expected.outcome.invocations.len()
        ));
    }
    let kinds = OutputKinds::new(shader);
    let pairs = expected.outcome.invocations.iter().zip(&found.invocations).enumerate();
    pairs.filter(|(index, _)| !expected.lost_invocations.contains(index)).find_map(|(index, pair)| {
        let difference = match pair {
            (Some(expected), Some(found)) => kinds.difference(expected, found)?,
            (Some(_), None) => "is discarded or undefined".into(),
            (None, Some(_)) => "is not discarded".into(),
            (None, None) => return None,
        };
        Some(format!("invocation {index} {difference}"))
    })
}
