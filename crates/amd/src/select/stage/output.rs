//! The exports that end a vertex or a fragment shader.

use prismc_ir::{Alu, Builtin, Function, Scalar, Slot, Space, Value, eval};
use prismc_machine::Operand;

use crate::abi::{ColorExport, ColorFormat, FragmentAbi, PositionExport, StageAbi, Varying, VertexAbi};
use crate::isa::Opcode::*;
use crate::isa::{Flags, export};
use crate::limits::{MAX_COLORS, MAX_DISTANCES, MAX_PARAMETERS};
use crate::select::values::int;
use crate::select::{Result, Selector, unsupported};

impl Selector<'_> {
    fn output(&self, slot: Slot) -> Option<Value> {
        self.outputs.iter().find(|(written, _)| *written == slot).map(|&(_, value)| value)
    }

    fn output_word(&mut self, slot: Slot) -> Option<Operand> {
        self.output(slot).map(|value| self.operand(value))
    }

    /// The locations that are written, in order. A builtin outside `known` is an error.
    fn output_locations(&self, known: &[Builtin]) -> Result<Vec<u8>> {
        let mut locations = Vec::new();
        for &(slot, _) in &self.outputs {
            match slot {
                Slot::Location(location, _) => locations.push(location),
                Slot::Builtin(builtin, _) if known.contains(&builtin) => {}
                Slot::Builtin(builtin, _) => {
                    return unsupported(format!("the output {builtin} in the {} stage", self.shader.stage));
                }
            }
        }
        locations.sort_unstable();
        locations.dedup();
        Ok(locations)
    }

    pub(super) fn export_vertex(&mut self) -> Result<()> {
        use Builtin::*;
        let locations =
            self.output_locations(&[Position, PointSize, ClipDistance, CullDistance, Layer, ViewportIndex])?;
        let length = |builtin| {
            let ends = self.outputs.iter().filter_map(|&(slot, _)| match slot {
                Slot::Builtin(written, index) if written == builtin => Some(u32::from(index) + 1),
                _ => None,
            });
            ends.max().unwrap_or(0)
        };
        let at_locations = locations.iter().map(|&location| Varying::Location(location.into()));
        let mut abi = VertexAbi {
            parameters: [Varying::PrimitiveId].into_iter().chain(at_locations).collect(),
            point_size: length(PointSize) > 0,
            layer: length(Layer) > 0,
            viewport_index: length(ViewportIndex) > 0,
            clip_distances: length(ClipDistance),
            cull_distances: length(CullDistance),
        };
        let distances = abi.clip_distances + abi.cull_distances;
        // The fragment shader is not known, and may read these too.
        abi.parameters.extend(abi.viewport_index.then_some(Varying::ViewportIndex));
        abi.parameters.extend((0..abi.clip_distances).step_by(4).map(Varying::ClipDistances));
        abi.parameters.extend((0..abi.cull_distances).step_by(4).map(Varying::CullDistances));
        if abi.parameters.len() > MAX_PARAMETERS || distances > MAX_DISTANCES {
            return unsupported(format!(
                "more than {MAX_PARAMETERS} output locations or {MAX_DISTANCES} clip and cull distances"
            ));
        }

        let positions = abi.position_exports();
        for (index, &position) in (0..).zip(&positions) {
            let channels = self.position_channels(position, &abi);
            let flags = if usize::from(index) + 1 == positions.len() { Flags::DONE } else { Flags::empty() };
            self.export(export::POS0 + index, channels, flags);
        }
        for (index, &parameter) in (0..).zip(&abi.parameters).skip(1) {
            let slot = |channel: u8| match parameter {
                Varying::Location(location) => Slot::Location(location as u8, channel),
                Varying::ClipDistances(first) => Slot::Builtin(ClipDistance, first as u8 + channel),
                Varying::CullDistances(first) => Slot::Builtin(CullDistance, first as u8 + channel),
                _ => Slot::Builtin(ViewportIndex, channel),
            };
            let channels = [0, 1, 2, 3].map(|channel| self.output_word(slot(channel)));
            self.export(export::PARAM0 + index, channels, Flags::empty());
        }
        self.metadata.stage = StageAbi::Vertex(abi);
        Ok(())
    }

    fn position_channels(&mut self, position: PositionExport, abi: &VertexAbi) -> [Option<Operand>; 4] {
        use Builtin::*;
        match position {
            PositionExport::Position => [0, 1, 2, 3].map(|component| {
                let unwritten = int(if component == 3 { 1f32.to_bits() } else { 0 });
                self.output_word(Slot::Builtin(Position, component)).or(Some(unwritten))
            }),
            PositionExport::Miscellaneous => {
                let [size, layer, viewport] =
                    [PointSize, Layer, ViewportIndex].map(|b| self.output_word(Slot::Builtin(b, 0)));
                let both =
                    viewport.map(|viewport| self.valu(v_lshl_or_b32, &[viewport, int(16), layer.unwrap_or(int(0))]));
                [size, None, both.or(layer), None]
            }
            PositionExport::Distances(first) => [0, 1, 2, 3].map(|channel| {
                self.output_word(match (first + channel).checked_sub(abi.clip_distances) {
                    Some(cull) => Slot::Builtin(CullDistance, cull as u8),
                    None => Slot::Builtin(ClipDistance, (first + channel) as u8),
                })
            }),
        }
    }

    pub(super) fn export_fragment(&mut self) -> Result<()> {
        let builtins = [Builtin::FragDepth, Builtin::FragStencilRef, Builtin::SampleMask];
        let locations = self.output_locations(&builtins)?;
        if let Some(location) = locations.last().filter(|&&location| location >= MAX_COLORS) {
            return unsupported(format!("a colour output at location {location}"));
        }
        let [depth, stencil, mask] = builtins.map(|builtin| self.output_word(Slot::Builtin(builtin, 0)));
        let mut exports = Vec::new();
        if depth.or(stencil).or(mask).is_some() {
            exports.push((export::MRTZ, [depth, stencil, mask, None], Flags::empty()));
        }
        let colors: Vec<ColorExport> = locations.iter().map(|&location| self.color_export(location)).collect();
        for (index, (&location, color)) in (0..).zip(locations.iter().zip(&colors)) {
            let [low, high] = [0, 2].map(|first| self.color_pair(location, first, color.format));
            exports.push((export::MRT0 + index, [low, high, None, None], Flags::COMPR));
        }
        match exports.last_mut() {
            Some(last) => last.2 |= Flags::DONE | Flags::VALID_MASK,
            None if !self.usage.discards => {}
            None => exports.push((export::NULL, [None; 4], Flags::DONE | Flags::VALID_MASK)),
        }
        exports.into_iter().for_each(|(slot, channels, flags)| self.export(slot, channels, flags));
        if let StageAbi::Fragment(abi) = &mut self.metadata.stage {
            let (depth, stencil, sample_mask) = (depth.is_some(), stencil.is_some(), mask.is_some());
            *abi = FragmentAbi {
                colors,
                depth,
                stencil,
                sample_mask,
                discards: self.usage.discards,
                ..std::mem::take(abi)
            };
        }
        Ok(())
    }

    /// The format of a target follows from the type of the variable that is written to it.
    fn color_export(&self, slot: u8) -> ColorExport {
        let mut color = ColorExport { location: slot.into(), index: 0, format: ColorFormat::Float16 };
        for (var, variable) in self.shader.vars.pairs().filter(|(_, variable)| variable.space == Space::Output) {
            let leaves = self.shader.io_leaves(var).unwrap_or_default();
            if let Some(leaf) = leaves.iter().find(|leaf| matches!(leaf.slot, Slot::Location(at, _) if at == slot)) {
                color.index = variable.io.index.into();
                color.location = u32::from(slot) - color.index;
                color.format = match (leaf.scalar.is_float(), leaf.signed) {
                    (true, _) => ColorFormat::Float16,
                    (_, true) => ColorFormat::Sint16,
                    (_, false) => ColorFormat::Uint16,
                };
            }
        }
        color
    }

    /// Two channels of a colour in one word, if either is written.
    fn color_pair(&mut self, location: u8, first: u8, format: ColorFormat) -> Option<Operand> {
        let [low, high] = [first, first + 1].map(|channel| self.output(Slot::Location(location, channel)));
        let pair = [low.or(high)?, high.or(low)?];
        let opcode = match format {
            ColorFormat::Uint16 => v_cvt_pk_u16_u32,
            ColorFormat::Sint16 => v_cvt_pk_i16_i32,
            _ => v_cvt_pkrtz_f16_f32,
        };
        if let (v_cvt_pkrtz_f16_f32, [Some(low), Some(high)]) = (opcode, pair.map(|part| self.func.constant(part))) {
            let half = |bits| eval::scalar(Alu::FConvertRtz, Scalar::F16, Scalar::F32, [bits, 0, 0, 0]) as u32;
            return Some(int(half(low) | half(high) << 16));
        }
        // The conversion can be a part of the arithmetic, if no other result minds the rounding mode.
        if opcode == v_cvt_pkrtz_f16_f32
            && !self.usage.rounds_16_or_64
            && pair[0] != pair[1]
            && pair.iter().all(|&part| self.can_narrow(part, Function::BODY))
        {
            self.metadata.float_mode.truncates_16_64 = true;
            let low = self.narrowed(pair[0], None);
            return Some(self.narrowed(pair[1], Some(low)));
        }
        Some(self.valu_on(opcode, &pair).0)
    }
}
