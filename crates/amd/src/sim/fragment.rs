//! Runs fragment shaders: input registers, interpolation and colour exports.

use half::f16;
use prismc_machine::sim::{Spread, Value, Word, lanes};
use prismc_workload::{Output, Outputs, Pixel, Triangle};

use super::arithmetic::fused;
use super::stage::{Stage, exported_channels};
use super::vector::{self, Encoding};
use super::wave::Wave;
use super::{Result, Run, fault};
use crate::abi::{ColorExport, ColorFormat, FragmentAbi, PixelInputs, Varying};
use crate::isa::{Flags, Format, Inst, Opcode, Operand, Reg, Type, export};

/// What `m0` must hold for interpolation. All quads of a wave are of one primitive, whose parameters lie at this offset.
const PRIMITIVE_MASK: u32 = 0x1280;

struct FragmentStage<'a> {
    abi: &'a FragmentAbi,
    triangle: &'a Triangle,
    /// The covered lanes that were active at the last export with `vm`.
    survivors: u64,
    done: bool,
    outputs: Vec<Outputs>,
}

impl FragmentStage<'_> {
    /// What an export holds, channel by channel.
    fn record(&self, inst: &Inst, channel: u32, word: u32) -> Result<Option<(Output, u32)>> {
        let (abi, compressed) = (self.abi, inst.mods.has(Flags::COMPR));
        if inst.mods.slot == export::MRTZ {
            let (declared, output) = match channel {
                0 => (abi.depth && !compressed, Output::Depth),
                1 => (abi.stencil, Output::Stencil),
                _ => (abi.sample_mask && channel == 2, Output::SampleMask),
            };
            return Ok(declared.then_some((output, word)));
        }
        let color = abi.colors.get(usize::from(inst.mods.slot)).filter(|_| inst.mods.slot < export::MRTZ);
        let &ColorExport { location, index, format } =
            color.ok_or_else(|| fault!("the metadata has no such export"))?;
        let word = match (format, compressed) {
            (ColorFormat::Bits32, false) | (ColorFormat::Uint16, true) => word,
            (ColorFormat::Sint16, true) => word as i16 as u32,
            (ColorFormat::Float16, true) => f16::from_bits(word as u16).to_f32().to_bits(),
            _ => return Err(fault!("the target's format is {format:?}")),
        };
        Ok(Some((Output::Color { location, index, component: channel }, word)))
    }

    /// The bits of the attribute's channel at the three corners, and whether it is flat.
    fn corners(&self, inst: &Inst) -> Result<([u32; 3], bool)> {
        let attribute = self.abi.attributes.get(usize::from(inst.mods.slot));
        let attribute = attribute.ok_or_else(|| fault!("the metadata has no such attribute"))?;
        let corners = match attribute.varying {
            Varying::Location(location) => self.triangle.varying(location, inst.mods.channel.into()),
            _ => [0; 3],
        };
        Ok((corners, attribute.flat))
    }
}

impl Stage for FragmentStage<'_> {
    fn interpolate(&self, wave: &mut Wave, inst: &Inst, exec: u64) -> Result<()> {
        if wave.scalar(Operand::M0, Type::B32).defined() != Some(PRIMITIVE_MASK.into()) {
            return Err(fault!("m0 does not hold the primitive mask"));
        }
        let (corners, flat) = self.corners(inst)?;
        let [single, half] = [Type::F32, Type::F16].map(|ty| Encoding::new(ty, false, wave.mode));
        let [p0, p1, p2] = corners.map(|bits| match inst.format() {
            Format::Vintrp => single.decode(bits.into()),
            _ => half.decode((bits >> if inst.mods.has(Flags::HIGH) { 16 } else { 0 } & 0xffff).into()),
        });
        let differences = [p1, p2].map(|corner| if flat { 0 } else { single.encode(corner - p0) });
        let [p10, p20] = differences.map(|bits| single.decode(bits));

        let [mut values, addends] = [0, 1].map(|index| vector::source(wave, inst, index, exec));
        let result = Encoding::new(inst.opcode.info().defs[0], false, wave.mode);
        let operation = |[weight, addend, _]: [u64; 3]| {
            let (slope, start) = match inst.opcode {
                Opcode::v_interp_mov_f32 => {
                    return *differences.get(inst.mods.imm as usize).unwrap_or(&corners[0].into());
                }
                Opcode::v_interp_p1_f32 | Opcode::v_interp_p1ll_f16 => (p10, p0),
                Opcode::v_interp_p1lv_f16 => (p10, half.decode(addend)),
                _ => (p20, single.decode(addend)),
            };
            result.finish(fused(slope, single.decode(weight), start), inst.mods.omod, inst.mods.has(Flags::CLAMP))
        };
        for lane in lanes(exec) {
            values[lane] = Spread::Everywhere.apply([values[lane], addends[lane], Value::new(0)], &operation);
        }
        vector::write(wave, inst, exec, &values);
        Ok(())
    }

    fn export(&mut self, wave: &Wave, inst: &Inst, exec: u64) -> Result<()> {
        if self.done {
            return Err(fault!("exports after `done`"));
        }
        self.done = inst.mods.has(Flags::DONE);
        if inst.mods.has(Flags::VALID_MASK) {
            self.survivors = exec & wave.live;
        } else if self.done {
            return Err(fault!("the export with `done` must have `vm`"));
        }
        if inst.mods.slot == export::NULL {
            return Ok(());
        }
        for lane in lanes(exec & wave.live) {
            for (channel, word) in (0..).zip(exported_channels(wave, inst, lane)) {
                let Some(word) = word else { continue };
                let output = self.record(inst, channel, word)?;
                self.outputs[lane].extend(output);
            }
        }
        Ok(())
    }

    fn end(&self) -> Result<()> {
        if self.done || !self.abi.must_export() {
            Ok(())
        } else {
            Err(fault!("ends without an export that has `done`"))
        }
    }
}

/// The words of one input, of which the input's size tells how many count. With one sample, all places coincide.
fn input_words(input: PixelInputs, pixel: &Pixel, triangle: &Triangle) -> [u32; 3] {
    let floats = |values: [f32; 3]| values.map(f32::to_bits);
    let ([i, j], [linear_i, linear_j]) = (pixel.perspective, pixel.linear);
    match input {
        PixelInputs::PERSP_SAMPLE | PixelInputs::PERSP_CENTER | PixelInputs::PERSP_CENTROID => floats([i, j, 0.0]),
        PixelInputs::LINEAR_SAMPLE | PixelInputs::LINEAR_CENTER | PixelInputs::LINEAR_CENTROID => {
            floats([linear_i, linear_j, 0.0])
        }
        PixelInputs::PERSP_PULL_MODEL => floats([i, j, 1.0].map(|weight| weight / pixel.w)),
        PixelInputs::POSITION_X => floats([pixel.x as f32 + 0.5; 3]),
        PixelInputs::POSITION_Y => floats([pixel.y as f32 + 0.5; 3]),
        PixelInputs::POSITION_Z => floats([pixel.z; 3]),
        PixelInputs::POSITION_W => floats([pixel.w; 3]),
        PixelInputs::FRONT_FACE => floats([if triangle.front_facing { 1.0 } else { -1.0 }; 3]),
        PixelInputs::SAMPLE_COVERAGE => [pixel.covered.into(); 3],
        PixelInputs::POSITION_FIXED => [pixel.y << 16 | pixel.x; 3],
        _ => [0; 3],
    }
}

impl Run<'_> {
    pub(super) fn shade(&mut self, abi: &FragmentAbi, triangle: &Triangle) -> Result<Vec<Option<Outputs>>> {
        if abi.inputs != abi.inputs.completed() {
            return Err(fault!("the hardware cannot launch a wave with only {:?}", abi.inputs));
        }
        let mut invocations = vec![None; triangle.pixel_count()];
        for pixels in triangle.quads().as_flattened().chunks(self.metadata.wave.lanes() as usize) {
            let covered = (0..).zip(pixels).map(|(lane, pixel)| u64::from(pixel.covered) << lane).sum();
            let mut wave = self.launch(covered, |_| PRIMITIVE_MASK)?;
            wave.set_exec(Value::new(covered));
            for (lane, pixel) in pixels.iter().enumerate() {
                let words = abi.inputs.iter().flat_map(|input| {
                    input_words(input, pixel, triangle).into_iter().take(input.vgpr_count() as usize)
                });
                (0..).zip(words).for_each(|(vgpr, bits)| wave.set_vgpr(Reg::vgpr(vgpr), lane, Word::new(bits)));
            }
            let outputs = vec![Outputs::new(); pixels.len()];
            let mut stage = FragmentStage { abi, triangle, survivors: covered, done: false, outputs };
            self.run_alone(&mut wave, &mut stage)?;
            for lane in lanes(stage.survivors) {
                invocations[triangle.pixel_index(&pixels[lane])] = Some(std::mem::take(&mut stage.outputs[lane]));
            }
        }
        Ok(invocations)
    }
}
