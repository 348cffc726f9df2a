//! Compares outcomes word by word.

use std::collections::BTreeMap;
use std::fmt;

use prismc_interp::{Deviant, Mark, Resource, Run, output_of};
use prismc_ir::eval::{from_f64, to_f64};
use prismc_ir::{Scalar, Shader, Space};
use prismc_workload::{Buffer, NumberKind, Outcome, Output, Resources, RunError, Slot, export_color};

/// Where one word of an outcome is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// At a byte offset.
    Memory(Resource, usize),
    Texel {
        image: Slot,
        texel: usize,
        channel: usize,
    },
    /// Of the invocation with this index.
    Output(usize, Output),
    /// 1 if the invocation has outputs, and 0 if it is discarded.
    Survival(usize),
}

/// A word that has one answer in the reference, and another in the candidate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    pub place: Place,
    pub scalar: Scalar,
    pub expected: u64,
    /// `None` for an output that is unwritten or undefined.
    pub found: Option<u64>,
    /// The reference leaves this byte as it was.
    is_untouched: bool,
}

pub(crate) fn describe(scalar: Scalar, bits: u64) -> String {
    match scalar {
        Scalar::F64 => format!("{bits:#x} ({:?})", to_f64(scalar, bits)),
        Scalar::F16 | Scalar::F32 => format!("{bits:#x} ({:?})", to_f64(scalar, bits) as f32),
        _ => format!("{bits:#x}"),
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Place::Memory(resource, offset) => write!(f, "{resource} at byte {offset}"),
            Place::Texel { image, texel, channel } => write!(f, "image {image} texel {texel} channel {channel}"),
            Place::Output(index, output) => write!(f, "invocation {index} {output}"),
            Place::Survival(index) if self.expected == 0 => return write!(f, "invocation {index} is not discarded"),
            Place::Survival(index) => return write!(f, "invocation {index} is discarded or undefined"),
        }?;
        let found = self.found.map_or("unwritten or undefined".into(), |found| describe(self.scalar, found));
        write!(f, " is {found}, not {}", describe(self.scalar, self.expected))?;
        f.write_str(if self.is_untouched { ", and should not have been written" } else { "" })
    }
}

/// The first of some differences, and how many there are.
pub(crate) fn summarize(differences: &[Difference]) -> Option<String> {
    match differences {
        [] => None,
        [only] => Some(only.to_string()),
        [first, ..] => Some(format!("{first} (the first of {} words)", differences.len())),
    }
}

pub(crate) fn buffer(resources: &Resources, resource: Resource) -> Option<&Buffer> {
    match resource {
        Resource::Buffer(slot) => resources.buffers.get(&slot),
        Resource::DeviceMemory(address) => resources.device_memory.get(&address),
        Resource::Image(_) => None,
    }
}

pub(crate) fn is_nan(scalar: Scalar, bits: u64) -> bool {
    scalar.is_float() && to_f64(scalar, bits).is_nan()
}

pub(crate) fn is_same(scalar: Scalar, expected: u64, found: u64) -> bool {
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

pub(crate) fn scalar_of(kind: NumberKind) -> Scalar {
    if kind == NumberKind::Float { Scalar::F32 } else { Scalar::I32 }
}

/// Reads the words of a shader's outcomes.
pub(crate) struct Words {
    /// The type of each output word that the shader declares.
    kinds: BTreeMap<Output, NumberKind>,
    /// A device leaves colours in 32-bit targets. Compiled code exports them to RGBA8 ones.
    exports_colors: bool,
}

impl Words {
    pub fn new(shader: &Shader, candidate: Deviant) -> Self {
        let vars = shader.vars.pairs().filter(|(_, variable)| variable.space == Space::Output);
        let kinds = vars.filter_map(|(var, _)| shader.io_leaves(var)).flatten().filter_map(|leaf| {
            let kind = match leaf.scalar {
                Scalar::F16 | Scalar::F32 => NumberKind::Float,
                _ if leaf.signed => NumberKind::Sint,
                _ => NumberKind::Uint,
            };
            Some((output_of(shader, leaf.slot)?, kind))
        });
        Self { kinds: kinds.collect(), exports_colors: candidate != Deviant::Device }
    }

    /// The type of an output, and what leaves the shader when it is `word`.
    pub fn exported(&self, output: Output, word: u32) -> (Scalar, u64) {
        let kind = self.kinds.get(&output).copied();
        let word = match (output, kind) {
            (Output::Color { .. }, Some(kind)) if self.exports_colors => export_color(kind, word),
            // The bits that a stencil buffer and the samples of a pixel can take.
            (Output::Stencil, _) => word & 0xff,
            (Output::SampleMask, _) => word & 0xffff,
            _ => word,
        };
        (scalar_of(kind.unwrap_or(NumberKind::Uint)), word.into())
    }

    /// The word at a place, if the outcome has it.
    pub fn at(&self, outcome: &Outcome, place: Place, scalar: Scalar) -> Option<u64> {
        Some(match place {
            Place::Memory(resource, offset) => {
                buffer(&outcome.resources, resource)?.read(offset as u64, scalar.bytes() as usize)
            }
            Place::Texel { image, texel, channel } => {
                let image = outcome.resources.images.get(&image)?;
                image.format.decode(&image.bytes[texel * image.format.size()..])[channel].into()
            }
            Place::Output(index, output) => {
                self.exported(output, *outcome.invocations[index].as_ref()?.get(&output)?).1
            }
            Place::Survival(index) => outcome.invocations[index].is_some().into(),
        })
    }

    /// Every word that has one answer in `expected` and another in `found`. Bits must be equal, except that NaN equals
    /// NaN.
    pub fn differences(&self, expected: &Run, found: &Outcome) -> Result<Vec<Difference>, RunError> {
        let mut places = memory_places(expected, &found.resources)?;
        if expected.outcome.invocations.len() != found.invocations.len() {
            let (expected, found) = (expected.outcome.invocations.len(), found.invocations.len());
            return Err(RunError::Fault(format!("there are {found} invocations, not {expected}")));
        }
        for (index, pair) in expected.outcome.invocations.iter().zip(&found.invocations).enumerate() {
            match pair {
                (Some(outputs), Some(_)) => places
                    .extend(outputs.keys().map(|&output| (Place::Output(index, output), self.exported(output, 0).0))),
                _ => places.push((Place::Survival(index), Scalar::Bool)),
            }
        }
        let difference = |(place, scalar): (Place, Scalar)| {
            let wanted = self.at(&expected.outcome, place, scalar).filter(|_| is_defined(expected, place))?;
            let found = self.at(found, place, scalar);
            let differs = found.is_none_or(|found| !is_same(scalar, wanted, found));
            let is_untouched =
                matches!(place, Place::Memory(resource, at) if mark(expected, resource, at) == Mark::Untouched);
            differs.then_some(Difference { place, scalar, expected: wanted, found, is_untouched })
        };
        Ok(places.into_iter().filter_map(difference).collect())
    }
}

fn mark(run: &Run, resource: Resource, offset: usize) -> Mark {
    run.marks.get(&resource).map(|marks| marks.at(offset)).unwrap_or_default()
}

/// False if the run says that the word at a place has no one answer.
pub(crate) fn is_defined(run: &Run, place: Place) -> bool {
    match place {
        Place::Memory(resource, offset) => mark(run, resource, offset) != Mark::Undefined,
        Place::Texel { image, texel, .. } => {
            run.marks.get(&Resource::Image(image)).is_none_or(|marks| marks.pieces[texel] != Mark::Undefined)
        }
        Place::Output(index, _) | Place::Survival(index) => !run.lost_invocations.contains(&index),
    }
}

/// The words of buffers and images whose bytes differ, with the types that were stored there.
fn memory_places(expected: &Run, found: &Resources) -> Result<Vec<(Place, Scalar)>, RunError> {
    let wanted = &expected.outcome.resources;
    let buffers = (wanted.buffers.iter().map(|(&slot, buffer)| (Resource::Buffer(slot), &buffer.bytes)))
        .chain(wanted.device_memory.iter().map(|(&address, buffer)| (Resource::DeviceMemory(address), &buffer.bytes)));
    let images = wanted.images.iter().map(|(&slot, image)| (Resource::Image(slot), &image.bytes));
    let mut places = Vec::new();
    for (resource, bytes) in buffers.chain(images) {
        let other = match resource {
            Resource::Image(slot) => found.images.get(&slot).map(|image| &image.bytes),
            _ => buffer(found, resource).map(|buffer| &buffer.bytes),
        };
        let Some(other) = other.filter(|other| other.len() == bytes.len()) else {
            return Err(RunError::Fault(format!("{resource} is missing or has another size")));
        };
        if bytes == other {
            continue;
        }
        let differing = (0..bytes.len()).filter(|&at| bytes[at] != other[at]);
        if let Resource::Image(image) = resource {
            let format = wanted.images[&image].format;
            let mut texels = Vec::from_iter(differing.map(|at| at / format.size()));
            texels.dedup();
            let channels = |texel| (0..format.channels()).map(move |channel| Place::Texel { image, texel, channel });
            places.extend(texels.into_iter().flat_map(channels).map(|place| (place, scalar_of(format.kind()))));
            continue;
        }
        for at in differing {
            let scalar = match mark(expected, resource, at) {
                Mark::Undefined => continue,
                Mark::Untouched => Scalar::I8,
                Mark::Written(scalar) => scalar,
            };
            let word = (Place::Memory(resource, at - at % scalar.bytes() as usize), scalar);
            if places.last() != Some(&word) {
                places.push(word);
            }
        }
    }
    Ok(places)
}
