//! Builtins, vertex attributes and interpolation.

use prismc_ir::{Builtin, Derivative, Interpolation, Sampling, Slot, Stage, Value};
use prismc_machine::{Constraint, Operand};

use crate::abi::{
    ATTRIBUTE_BYTES, Attribute, InputSgpr, PixelInputs, StageAbi, UserSgpr, VERTEX_STRIDE, Varying, VertexAbi,
};
use crate::backend::{M0, vgprs};
use crate::isa::Opcode::*;
use crate::isa::{Flags, Modifiers, WaveSize};
use crate::limits::MAX_PARAMETERS;
use crate::select::values::{Padding, int};
use crate::select::{Result, Selector, unsupported};

/// Makes `v_interp_mov_f32` read the provoking vertex.
const PROVOKING_VERTEX: i32 = 2;

impl Selector<'_> {
    pub(in crate::select) fn input(
        &mut self,
        value: Value,
        slot: Slot,
        interpolation: Interpolation,
        sampling: Sampling,
    ) -> Result<()> {
        let word = match (slot, self.shader.stage) {
            _ if interpolation == Interpolation::TimesW => return unsupported("an input that is multiplied by w"),
            (Slot::Location(location, channel), Stage::Fragment) => {
                let weights = self.barycentrics(value, interpolation, sampling);
                self.interpolate(Varying::Location(location.into()), channel, weights)?
            }
            (Slot::Location(..), _) => match self.arguments.attributes.iter().find(|(known, _)| *known == slot) {
                Some(&(_, word)) => word,
                None => return unsupported("an input at a location in a compute shader"),
            },
            (Slot::Builtin(Builtin::HelperInvocation, _), _) => {
                self.is_helper(value);
                return Ok(());
            }
            (Slot::Builtin(Builtin::FrontFacing, _), _) => {
                let face = self.pixel_input(PixelInputs::FRONT_FACE, 0);
                let mask = self.valu(v_cmp_lt_f32, &[int(0), face]);
                self.define_mask(value, mask, Padding::ZerosOutside(self.control.epoch));
                return Ok(());
            }
            (Slot::Builtin(builtin, component), _) => self.builtin(builtin, component)?,
        };
        self.define(value, word);
        Ok(())
    }

    fn builtin(&mut self, builtin: Builtin, component: u8) -> Result<Operand> {
        use Builtin::*;
        let user = |selector: &mut Self, sgpr| selector.input_sgpr(InputSgpr::User(sgpr));
        Ok(match (builtin, self.shader.stage) {
            (SubgroupInvocationId, _) => self.count_lanes_below([int(u32::MAX); 2]),
            (DeviceIndex, _) => int(0),
            (ViewIndex, _) => user(self, UserSgpr::ViewIndex),
            (WorkgroupId, Stage::Compute) => self.input_sgpr(InputSgpr::WorkgroupId(component)),
            (NumWorkgroups, Stage::Compute) => user(self, UserSgpr::GridSize(component)),
            (LocalInvocationId, Stage::Compute) => self.local_id(component),
            (SubgroupId, Stage::Compute) => self.subgroup_id(),
            (BaseVertex, Stage::Vertex) => user(self, UserSgpr::BaseVertex),
            (BaseInstance, Stage::Vertex) => user(self, UserSgpr::BaseInstance),
            (DrawIndex, Stage::Vertex) => user(self, UserSgpr::DrawId),
            (VertexIndex, Stage::Vertex) => self.index(VertexAbi::VERTEX_ID_VGPR, UserSgpr::BaseVertex),
            (InstanceIndex, Stage::Vertex) => self.index(VertexAbi::INSTANCE_ID_VGPR, UserSgpr::BaseInstance),
            (_, Stage::Fragment) => return self.fragment_builtin(builtin, component),
            (_, stage) => return unsupported(format!("the input {builtin} in the {stage} stage")),
        })
    }

    fn fragment_builtin(&mut self, builtin: Builtin, component: u8) -> Result<Operand> {
        use Builtin::*;
        let position = PixelInputs::from_bits_retain(PixelInputs::POSITION_X.bits() << (component % 4));
        let center = |selector: &mut Self, input| Some([0, 1].map(|index| selector.pixel_input(input, index)));
        Ok(match builtin {
            FragCoord if component < 3 => self.pixel_input(position, 0),
            FragW => self.pixel_input(PixelInputs::POSITION_W, 0),
            SamplePosition => {
                let word = self.pixel_input(position, 0);
                self.valu(v_fract_f32, &[word])
            }
            SampleId | Layer => {
                let ancillary = self.pixel_input(PixelInputs::ANCILLARY, 0);
                let (offset, bits) = if builtin == SampleId { (8, 4) } else { (16, 13) };
                self.bit_field(ancillary, offset, bits, false)
            }
            SampleMask => self.pixel_input(PixelInputs::SAMPLE_COVERAGE, 0),
            PrimitiveId => self.interpolate(Varying::PrimitiveId, 0, None)?,
            ViewportIndex => self.interpolate(Varying::ViewportIndex, 0, None)?,
            PointCoord => {
                let weights = center(self, PixelInputs::PERSP_CENTER);
                self.interpolate(Varying::PointCoord, component, weights)?
            }
            ClipDistance | CullDistance => {
                let distances = if builtin == ClipDistance { Varying::ClipDistances } else { Varying::CullDistances };
                let weights = center(self, PixelInputs::PERSP_CENTER);
                self.interpolate(distances((component / 4 * 4).into()), component % 4, weights)?
            }
            _ => return unsupported(format!("the input {builtin} in the fragment stage")),
        })
    }

    fn index(&mut self, vgpr: u32, base: UserSgpr) -> Operand {
        let sources = [self.input_sgpr(InputSgpr::User(base)), self.input_vgpr(vgpr)];
        self.valu(v_add_nc_u32, &sources)
    }

    /// The bits of a two-word mask that are set below this lane's.
    pub(in crate::select) fn count_lanes_below(&mut self, [low, high]: [Operand; 2]) -> Operand {
        let count = self.valu(v_mbcnt_lo_u32_b32, &[low, int(0)]);
        if self.wave == WaveSize::Wave64 { self.valu(v_mbcnt_hi_u32_b32, &[high, count]) } else { count }
    }

    pub(in crate::select) fn subgroup_id(&mut self) -> Operand {
        if self.waves_in_workgroup() == 1 {
            return int(0);
        }
        let group = self.input_sgpr(InputSgpr::GroupInfo);
        self.bit_field(group, 20, 5, false)
    }

    fn local_id(&mut self, axis: u8) -> Operand {
        if !self.shader.square_quads || axis == 2 {
            return self.input_vgpr(axis.into());
        }
        // Lanes fill rows. Within each pair of rows, every four in turn must make a square.
        let (x, y) = (self.input_vgpr(0), self.input_vgpr(1));
        let row = self.valu(v_and_b32, &[int(1), y]);
        let place = self.valu(v_mad_u32_u24, &[row, int(self.shader.workgroup_size[0]), x]);
        let half = self.valu(v_lshrrev_b32, &[int(1), place]);
        self.valu(v_bfi_b32, &if axis == 0 { [int(1), place, half] } else { [int(1), half, y] })
    }

    /// Fetches what is read of each attribute, all at the start so that the loads overlap.
    pub(super) fn fetch_attributes(&mut self) -> Result<()> {
        let read = self.usage.inputs.iter().filter_map(|&slot| match slot {
            Slot::Location(location, component) => Some((location, component)),
            Slot::Builtin(..) => None,
        });
        let mut read: Vec<(u8, u8)> = read.collect();
        read.sort_unstable();
        let Some(&(last_location, _)) = read.last() else { return Ok(()) };
        if u32::from(last_location) >= VERTEX_STRIDE / ATTRIBUTE_BYTES {
            return unsupported(format!("a vertex attribute at location {last_location}"));
        }
        let pointer = self.pointer(UserSgpr::VertexBuffers);
        let descriptor = self.scalar_load(pointer, int(0), 0, 4, Flags::PRIVATE);
        let vertex = self.index(VertexAbi::VERTEX_ID_VGPR, UserSgpr::BaseVertex);
        for attribute in read.chunk_by(|a, b| a.0 == b.0) {
            let ((location, first), (_, last)) = (attribute[0], attribute[attribute.len() - 1]);
            let opcodes = [buffer_load_dword, buffer_load_dwordx2, buffer_load_dwordx3, buffer_load_dwordx4];
            let offset = u32::from(location) * ATTRIBUTE_BYTES + 4 * u32::from(first);
            let mods = Modifiers::imm(offset as i32).with(Flags::IDXEN | Flags::PRIVATE);
            let loaded = self.out.temp(vgprs(last - first + 1)).into();
            self.push(opcodes[usize::from(last - first)], mods, &[loaded], &[vertex, descriptor, int(0)]);
            let words = self.split(loaded);
            self.arguments.attributes.extend((first..).map(|component| Slot::Location(location, component)).zip(words));
        }
        Ok(())
    }

    /// Later, a neighbour in another branch may have reused the registers of its weights.
    pub(super) fn measure_slopes(&mut self) {
        for &interpolation in &self.usage.at_offsets {
            let Some(weights) = self.weights(interpolation, Sampling::Center) else { continue };
            let axes = [Derivative::XCoarse, Derivative::YCoarse];
            let slopes = weights.map(|weight| axes.map(|axis| self.difference(weight, axis, v_sub_f32)));
            self.slopes.push((interpolation, slopes));
        }
    }

    /// The weights of the second and third vertex, or none for a flat input.
    fn barycentrics(&mut self, value: Value, interpolation: Interpolation, sampling: Sampling) -> Option<[Operand; 2]> {
        let mut weights = self.weights(interpolation, sampling)?;
        if sampling == Sampling::AtOffset {
            let offsets = [0, 1].map(|axis| self.operand(self.func.args(value)[axis]));
            let measured = self.slopes.iter().find(|known| known.0 == interpolation);
            for (weight, slopes) in weights.iter_mut().zip(measured.expect("the prologue has measured them").1) {
                *weight = self.valu(v_fma_f32, &[slopes[0], offsets[0], *weight]);
                *weight = self.valu(v_fma_f32, &[slopes[1], offsets[1], *weight]);
            }
        }
        Some(weights)
    }

    /// The same before any offset.
    fn weights(&mut self, interpolation: Interpolation, sampling: Sampling) -> Option<[Operand; 2]> {
        use PixelInputs as P;
        let [sample, center, centroid] = match interpolation {
            Interpolation::Flat => return None,
            Interpolation::Smooth | Interpolation::TimesW => [P::PERSP_SAMPLE, P::PERSP_CENTER, P::PERSP_CENTROID],
            Interpolation::NoPerspective => [P::LINEAR_SAMPLE, P::LINEAR_CENTER, P::LINEAR_CENTROID],
        };
        let input = match sampling {
            Sampling::Sample => sample,
            Sampling::Centroid => centroid,
            // The pipeline has one sample, which is at the centre.
            Sampling::Center | Sampling::AtSample | Sampling::AtOffset => center,
        };
        Some([0, 1].map(|index| self.pixel_input(input, index)))
    }

    fn interpolate(&mut self, varying: Varying, channel: u8, weights: Option<[Operand; 2]>) -> Result<Operand> {
        let StageAbi::Fragment(fragment) = &mut self.metadata.stage else { unreachable!("only fragments interpolate") };
        let attribute = Attribute { varying, flat: weights.is_none() };
        let slot = fragment.attributes.iter().position(|&known| known == attribute).unwrap_or_else(|| {
            fragment.attributes.push(attribute);
            fragment.attributes.len() - 1
        });
        if slot >= MAX_PARAMETERS {
            return unsupported(format!("a fragment shader with more than {MAX_PARAMETERS} input locations"));
        }
        let mods = Modifiers { slot: slot as u8, channel, ..Modifiers::default() };
        let primitive = self.input_sgpr(InputSgpr::PrimitiveMask).with(Constraint::Fixed(M0));
        let first = Operand::from(self.out.temp(vgprs(1)));
        let Some([i, j]) = weights else {
            self.push(v_interp_mov_f32, Modifiers { imm: PROVOKING_VERTEX, ..mods }, &[first], &[primitive]);
            return Ok(first);
        };
        let second = Operand::from(self.out.temp(vgprs(1)));
        self.push(v_interp_p1_f32, mods, &[first], &[i, primitive]);
        self.push(v_interp_p2_f32, mods, &[second.with(Constraint::Tied(1))], &[j, first, primitive]);
        Ok(second)
    }
}
