//! Chooses the uniforms that the driver puts in the payload. Those cost no instruction, but hold registers throughout.

use std::collections::BTreeMap;
use std::ops::Range;

use prismc_ir::{Function, Op, Place, Shader, Space, Stage, Value};
use prismc_workload::Slot;
use rustc_hash::{FxHashMap, FxHashSet};

use super::source::{Source, payload};
use super::usage::Usage;
use super::values::{word_count, words_in_component};
use super::{Result, Selector, unsupported};
use crate::abi::{ComputeAbi, Metadata, Uniform};
use crate::isa::Type;

/// Ranges are made of these many words.
const CHUNK: u32 = 8;
/// The most unused chunks in a row that a range spans.
const LONGEST_GAP: u32 = 1;

/// The index of each of the metadata's uniforms.
pub(super) type Pushed = FxHashMap<Uniform, usize>;

/// The words that a load reads and something uses, each with its index in the result, if they are the same each time.
pub(super) fn words_read(
    shader: &Shader,
    usage: &Usage,
    load: Value,
) -> Option<impl Iterator<Item = (usize, Uniform)> + use<>> {
    let func = &shader.func;
    let (Op::Load(Place::Bytes { var, offset, .. }), &[index, start]) = (func[load].op, func.args(load)) else {
        return None;
    };
    let variable = &shader.vars[var];
    let slot = match variable.space {
        Space::Push => None,
        Space::Uniform => {
            Some(Slot::new(variable.binding.set, variable.binding.binding).at(func.constant(index)? as u32))
        }
        _ => return None,
    };
    let (first, ty) = ((func.constant(start)? as u32).wrapping_add(offset) / 4, func.ty(load));
    let components = usage.values[load].components;
    let used = (0..word_count(ty)).filter(move |word| components >> (word / words_in_component(ty)) & 1 != 0);
    let uniform = move |word: u32| slot.map_or(Uniform::PushConstant(word), |slot| Uniform::Buffer(slot, word));
    Some(used.map(move |word| (word, uniform(first + word as u32))))
}

/// Sets the metadata's uniforms: the `words` that only the driver has, then push constants, then ranges of buffers.
pub(super) fn choose(
    shader: &Shader,
    usage: &Usage,
    metadata: &mut Metadata,
    mut words: Vec<Uniform>,
    pushes_buffers: bool,
) -> Result<Pushed> {
    let (mut constants, mut seen) = (Vec::new(), FxHashSet::default());
    let (mut chunks, mut needs_address) = (BTreeMap::new(), false);
    shader.func.walk(Function::BODY, &mut |value| {
        let Op::Load(Place::Bytes { var, .. }) = shader.func[value].op else { return };
        let Some(read) = words_read(shader, usage, value) else {
            return needs_address |= shader.vars[var].space == Space::Push;
        };
        for (_, word) in read {
            match word {
                Uniform::Buffer(slot, word) => *chunks.entry((slot, word / CHUNK)).or_insert(0) += 1,
                _ => constants.extend(seen.insert(word).then_some(word)),
            }
        }
    });
    let is_compute = shader.stage == Stage::Compute;
    let room = if is_compute { ComputeAbi::INLINE_WORDS } else { room_in_payload(shader, metadata) };
    if needs_address || words.len() + constants.len() > room {
        words.extend([false, true].map(Uniform::PushConstantAddress));
    }
    if words.len() > room {
        return unsupported("a shader that needs more values from the driver than its payload holds");
    }
    words.extend(constants.into_iter().take(room - words.len()));
    if !is_compute {
        words.resize(words.len().next_multiple_of(CHUNK as usize), Uniform::Unused);
        let ranges = if pushes_buffers { Metadata::PUSHED_RANGES - usize::from(!words.is_empty()) } else { 0 };
        for Run { slot, chunks, .. } in best_ranges(&chunks).into_iter().take(ranges) {
            let all = (chunks.start * CHUNK..chunks.end * CHUNK).map(|word| Uniform::Buffer(slot, word));
            words.extend(all.take(room - words.len()));
        }
    }
    let pushed = words.iter().enumerate().map(|(index, &word)| (word, index)).collect();
    metadata.uniforms = words;
    Ok(pushed)
}

/// In words. A fragment shader gets less, since it can use the registers for more lanes.
fn room_in_payload(shader: &Shader, metadata: &Metadata) -> usize {
    let taken = metadata.payload_bytes() / metadata.gpu.register_bytes();
    let registers =
        if shader.stage == Stage::Vertex { 72u32.saturating_sub(taken) } else { 40u32.saturating_sub(taken).min(24) };
    ((registers.max(2) * metadata.gpu.native_width()) as usize).min(Metadata::PUSHED_WORDS)
}

struct Run {
    slot: Slot,
    chunks: Range<u32>,
    reads: u32,
}

/// The runs of chunks that are read, those with the most reads first.
fn best_ranges(chunks: &BTreeMap<(Slot, u32), u32>) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (&(slot, chunk), &reads) in chunks {
        match runs.last_mut() {
            Some(run) if run.slot == slot && chunk - run.chunks.end <= LONGEST_GAP => {
                run.reads += reads;
                run.chunks.end = chunk + 1;
            }
            _ => runs.push(Run { slot, chunks: chunk..chunk + 1, reads }),
        }
    }
    runs.sort_by_key(|run| std::cmp::Reverse(run.reads));
    runs
}

impl Selector<'_> {
    pub(super) fn pushed(&self, uniform: Uniform) -> Option<Source> {
        self.interface.pushed.get(&uniform).map(|&index| payload(self.metadata.uniform(index), Type::Ud))
    }

    pub(super) fn driver_value(&self, uniform: Uniform) -> Source {
        self.pushed(uniform).expect("the interface has what the shader needs from the driver")
    }
}
