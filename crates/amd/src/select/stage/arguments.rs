//! The registers that a wave starts with. They are asked for as selection goes, and get their places at the end.

use prismc_ir::{Builtin, Op as IrOp, Place, Shader, Slot, Space, Stage, Value};
use prismc_machine::{BlockId, Constraint, Kind, Operand, Reg, Temp};

use crate::abi::{InputSgpr, Metadata, PixelInputs, StageAbi, UserSgpr};
use crate::backend::{V0, sgprs, vgprs};
use crate::select::usage::Usage;
use crate::select::values::{Words, int};
use crate::select::{Result, Selector, unsupported};

/// The user SGPRs that are kept free for the scratch pointer, in case the shader spills.
const SCRATCH_SGPRS: usize = 2;
/// Push constants beyond this many words are loaded, so that they do not hold SGPRs from the start.
const MAX_INLINE_WORDS: usize = 16;
/// The user SGPRs that a vertex or fragment shader may want besides sets and push constants: the vertex buffer, the
/// first vertex and instance, the draw and the view.
const DRAW_SGPRS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
struct InputVgpr {
    /// The input of a fragment shader that `index` counts from. In the other stages it counts from `v0`.
    start: Option<PixelInputs>,
    index: u32,
}

pub(in crate::select) struct Arguments {
    sgprs: Vec<(InputSgpr, Temp)>,
    vgprs: Vec<(InputVgpr, Temp)>,
    /// The words of the push constants that come in user SGPRs.
    inline_words: Vec<u32>,
    /// The words that have been fetched of each vertex attribute.
    pub attributes: Vec<(Slot, Operand)>,
}

/// The byte offset of a load of push constants, if it is constant, and starts a word or stays in one.
fn push_offset(shader: &Shader, load: Value) -> Option<u32> {
    let IrOp::Load(Place::Bytes { var, offset, .. }) = shader.func[load].op else { return None };
    let dynamic = shader.func.constant(shader.func.args(load)[1])?;
    let (offset, bytes) = (offset.wrapping_add(dynamic as u32), shader.func.ty(load).bytes());
    let is_aligned = offset % 4 == 0 || offset % 4 + bytes <= 4;
    (shader.vars[var].space == Space::Push && is_aligned).then_some(offset)
}

/// For each word of a load at `offset`, its index among the push constants if it is read.
fn read_words(shader: &Shader, usage: &Usage, load: Value, offset: u32) -> impl Iterator<Item = Option<u32>> + use<> {
    let (ty, components) = (shader.func.ty(load), usage.values[load].components);
    let is_read = move |word: u32| ty.scalar.bits() != 32 || components >> word & 1 == 1;
    (0..ty.bytes().div_ceil(4)).map(move |word| is_read(word).then_some(offset / 4 + word))
}

impl Arguments {
    pub(in crate::select) fn new(shader: &Shader, usage: &Usage, metadata: &Metadata) -> Self {
        let bound =
            shader.vars.pairs().filter(|&(var, variable)| usage.vars[var].used && variable.space.has_descriptors());
        let mut sets: Vec<u32> = bound.map(|(_, variable)| variable.binding.set).collect();
        sets.sort_unstable();
        sets.dedup();
        let others = if shader.stage == Stage::Compute {
            let is_grid_size = |slot: &&Slot| matches!(slot, Slot::Builtin(Builtin::NumWorkgroups, _));
            usage.inputs.iter().filter(is_grid_size).take(3).count()
        } else {
            DRAW_SGPRS
        };
        let room = metadata.max_user_sgprs().saturating_sub(others + SCRATCH_SGPRS + sets.len());

        // Whole loads in program order, as far as they fit. If one does not, the pointer needs an SGPR too.
        let choose = |room: usize| {
            let (mut words, mut complete) = (Vec::new(), true);
            for &load in &usage.push_loads {
                let offset = push_offset(shader, load);
                let read = offset.into_iter().flat_map(|offset| read_words(shader, usage, load, offset)).flatten();
                let new: Vec<u32> = read.filter(|word| !words.contains(word)).collect();
                match offset.is_some() && words.len() + new.len() <= room.min(MAX_INLINE_WORDS) {
                    true => words.extend(new),
                    false => complete = false,
                }
            }
            (words, complete)
        };
        let inline_words = match choose(room) {
            (words, true) => words,
            _ => choose(room.saturating_sub(1)).0,
        };
        Arguments { sgprs: Vec::new(), vgprs: Vec::new(), inline_words, attributes: Vec::new() }
    }
}

impl Selector<'_> {
    pub(in crate::select) fn input_sgpr(&mut self, input: InputSgpr) -> Operand {
        if let Some(&(_, temp)) = self.arguments.sgprs.iter().find(|(known, _)| *known == input) {
            return temp.into();
        }
        let temp = self.out.temp(sgprs(1));
        self.arguments.sgprs.push((input, temp));
        temp.into()
    }

    pub(super) fn input_vgpr(&mut self, number: u32) -> Operand {
        self.vgpr(InputVgpr { start: None, index: number })
    }

    /// One of the VGPRs of a fragment shader's input.
    pub(in crate::select) fn pixel_input(&mut self, input: PixelInputs, index: u32) -> Operand {
        self.vgpr(InputVgpr { start: Some(input), index })
    }

    fn vgpr(&mut self, input: InputVgpr) -> Operand {
        if let Some(&(_, temp)) = self.arguments.vgprs.iter().find(|(known, _)| *known == input) {
            return temp.into();
        }
        let temp = self.out.temp(vgprs(1));
        self.arguments.vgprs.push((input, temp));
        temp.into()
    }

    /// The words of a load of push constants that are all in user SGPRs, and how many bytes into them it starts.
    pub(in crate::select) fn inline_push_constants(&mut self, load: Value) -> Option<(Words, u32)> {
        let offset = push_offset(self.shader, load)?;
        let words = || read_words(self.shader, self.usage, load, offset);
        if !words().flatten().all(|word| self.arguments.inline_words.contains(&word)) {
            return None;
        }
        let sgpr = |word| InputSgpr::User(UserSgpr::PushConstantDword(word));
        Some((words().map(|word| word.map_or(int(0), |word| self.input_sgpr(sgpr(word)))).collect(), offset % 4))
    }

    /// Settles the metadata, and defines every input in its register.
    pub(in crate::select) fn finish_arguments(&mut self) -> Result<()> {
        self.metadata.user_sgprs = self.user_sgprs()?;
        let asked = |input| self.arguments.sgprs.iter().any(|&(known, _)| known == input);
        let mut pixel_inputs = PixelInputs::empty();
        match &mut self.metadata.stage {
            StageAbi::Compute(compute) => {
                compute.workgroup_id = [0, 1, 2].map(|axis| asked(InputSgpr::WorkgroupId(axis)));
                compute.group_info = asked(InputSgpr::GroupInfo);
            }
            StageAbi::Fragment(fragment) => {
                pixel_inputs = self
                    .arguments
                    .vgprs
                    .iter()
                    .filter_map(|(input, _)| input.start)
                    .collect::<PixelInputs>()
                    .completed();
                fragment.inputs = pixel_inputs;
            }
            StageAbi::Vertex(_) => {}
        }
        let fixed = |temp: Temp, reg: Reg| Operand::from(temp).with(Constraint::Fixed(reg));
        let mut results = Vec::new();
        for (number, input) in self.metadata.input_sgprs() {
            let temps = self.arguments.sgprs.iter().filter(|(known, _)| *known == input);
            results.extend(temps.map(|&(_, temp)| fixed(temp, Reg(number as u16))));
        }
        for &(InputVgpr { start, index }, temp) in &self.arguments.vgprs {
            let number = start.and_then(|start| pixel_inputs.vgpr(start)).unwrap_or(0) + index;
            results.push(fixed(temp, V0.offset(number as u16)));
        }
        self.out.block = BlockId(0);
        self.out.push(Kind::Entry, &results, &[]);
        Ok(())
    }

    /// Pointers first. While there is room each has a free SGPR after it, for its upper half.
    fn user_sgprs(&self) -> Result<Vec<UserSgpr>> {
        let user = self.arguments.sgprs.iter().filter_map(|&(input, _)| match input {
            InputSgpr::User(sgpr) => Some(sgpr),
            _ => None,
        });
        let is_pointer = |sgpr: &UserSgpr| {
            matches!(sgpr, UserSgpr::DescriptorSet(_) | UserSgpr::PushConstants | UserSgpr::VertexBuffers)
        };
        let (pointers, values): (Vec<_>, Vec<_>) = user.partition(is_pointer);
        let limit = self.metadata.max_user_sgprs() - SCRATCH_SGPRS;
        let Some(spare) = limit.checked_sub(pointers.len() + values.len()) else {
            return unsupported(format!("the use of {} descriptor sets in one stage", pointers.len()));
        };
        let mut sgprs = Vec::new();
        for (index, pointer) in pointers.into_iter().enumerate() {
            sgprs.push(pointer);
            sgprs.extend((index < spare).then_some(UserSgpr::Unused));
        }
        sgprs.extend(values);
        Ok(sgprs)
    }
}
