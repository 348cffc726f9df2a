//! The end of a vertex shader, which takes its position to window coordinates itself.

use std::collections::BTreeMap;

use prismc_ir::{Builtin, Slot};
use prismc_machine::{InstId, Kind, Operand, Temp};

use crate::abi::{MOST_INVERSE_W, PlacedVarying, StageAbi, Uniform, Varying, VertexAbi, register};
use crate::backend::given::int;
use crate::isa::{Access, Name, Op, Ty};
use crate::select::memory::access_type;
use crate::select::source::Source;
use crate::select::values::Words;
use crate::select::{Result, Selector, unsupported};

/// On Valhall: table 61, which has the output buffer, as an instruction names it.
const OUTPUT_TABLE: u8 = 13;
/// The point size and the layer are this many elements after the position.
const EXTRAS_INDEX: u32 = 4;
/// Four floats that are snapped to the rasterizer's grid. v6 adds a swizzle.
const POSITION_FORMAT: u32 = 0x0105_e000;
const IDENTITY_SWIZZLE: u32 = 0x688;

impl Selector<'_> {
    fn vertex_abi(&mut self) -> &mut VertexAbi {
        let StageAbi::Vertex(vertex) = &mut self.interface.metadata.stage else { unreachable!("the stage is checked") };
        vertex
    }

    pub(super) fn write_vertex(&mut self) -> Result<()> {
        let mut varyings: BTreeMap<Varying, Words> = BTreeMap::new();
        for (slot, mut word) in self.outputs.clone() {
            let (varying, component) = match slot {
                Slot::Location(location, component) if self.interface.without_perspective.contains(&location) => {
                    let w = self.output(Slot::Builtin(Builtin::Position, 3)).map_or(Source::float(1.0), Source::from);
                    word = self.alu(Op::new(Name::Fma, Ty::F32), &[word.into(), w, Source::MINUS_ZERO]);
                    (Varying::LocationTimesW(location.into()), component)
                }
                Slot::Location(location, component) => (Varying::Location(location.into()), component),
                Slot::Builtin(Builtin::Position, _) => continue,
                Slot::Builtin(Builtin::PointSize, _) => (Varying::PointSize, 0),
                Slot::Builtin(Builtin::Layer, _) => (Varying::Layer, 0),
                Slot::Builtin(Builtin::ViewportIndex, _) => (Varying::ViewportIndex, 0),
                Slot::Builtin(Builtin::ClipDistance, index) => {
                    (Varying::ClipDistances(u32::from(index & !3)), index % 4)
                }
                Slot::Builtin(Builtin::CullDistance, index) => {
                    (Varying::CullDistances(u32::from(index & !3)), index % 4)
                }
                Slot::Builtin(builtin, _) => return unsupported(format!("the output {builtin} in the vertex stage")),
            };
            let words = varyings.entry(varying).or_default();
            words.resize(words.len().max(usize::from(component) + 1), Operand::undef(1));
            words[usize::from(component)] = word;
        }
        if self.is_first_part {
            varyings.insert(Varying::Position, self.window_position());
        }
        match (self.vertex_abi().is_index_driven, self.on_valhall(), self.is_first_part) {
            (true, true, true) => self.write_position_buffer(varyings),
            (true, true, false) => self.write_varying_buffer(varyings),
            (true, false, true) => {
                let [low, high] = [0, 1].map(|word| self.preloaded(register::POSITION_ADDRESS + word));
                let swizzle = if self.interface.metadata.gpu.version == 6 { IDENTITY_SWIZZLE } else { 0 };
                self.store_converted(&varyings[&Varying::Position], [low, high, int(POSITION_FORMAT | swizzle)]);
            }
            _ => {
                for (varying, words) in varyings {
                    let index = self.place_varying(varying, words.len());
                    self.early(|this| {
                        let place = this.on_attribute(Op::untyped(Name::AttributeAddress), index, 3);
                        this.store_converted(&words, [place[0], place[1], place[2]]);
                    });
                }
            }
        }
        Ok(())
    }

    /// Moves what `append` appends up its block to its last operand, so that outputs do not all wait in registers.
    fn early<T>(&mut self, append: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.out.func[self.out.block].insts.len();
        let (result, func) = (append(self), &self.out.func);
        let (before, added) = func[self.out.block].insts.split_at(start);
        let needed = Vec::from_iter(added.iter().flat_map(|&inst| func.operands(inst)).filter_map(Operand::as_temp));
        let gives_one =
            |inst: InstId| func.results(inst).iter().any(|it| it.as_temp().is_some_and(|it| needed.contains(&it)));
        let place = before
            .iter()
            .rposition(|&inst| matches!(func[inst].kind, Kind::Phi) || gives_one(inst))
            .map_or(0, |last| last + 1);
        self.out.func[self.out.block].insts[place..].rotate_left(start - place);
        result
    }

    fn window_position(&mut self) -> Words {
        let one = Source::float(1.0).operand;
        let clip = [0, 1, 2, 3].map(|axis| self.output(Slot::Builtin(Builtin::Position, axis)));
        let (w, fma) = (clip[3].unwrap_or(one), Op::new(Name::Fma, Ty::F32));
        let inverse = (w != one).then(|| {
            let inverse = self.compute(Op::new(Name::FRcp, Ty::F32), 1, &[w]);
            let above =
                self.alu(Op::new(Name::FMax, Ty::F32), &[inverse.into(), Source::float(MOST_INVERSE_W).negated()]);
            self.alu(Op::new(Name::FMin, Ty::F32), &[above.into(), Source::float(MOST_INVERSE_W)])
        });
        let project = |axis: u8| {
            let clip = clip[usize::from(axis)].unwrap_or(int(0));
            let device =
                inverse.map_or(clip, |inverse| self.alu(fma, &[clip.into(), inverse.into(), Source::MINUS_ZERO]));
            let sources =
                [device, self.uniform(Uniform::ViewportScale(axis)), self.uniform(Uniform::ViewportOffset(axis))];
            self.compute(fma, 1, &sources)
        };
        (0..3).map(project).chain([inverse.unwrap_or(one)]).collect()
    }

    /// Gives a varying the next descriptor, and the next words of the buffer.
    fn place_varying(&mut self, varying: Varying, components: usize) -> u32 {
        let placed = &mut self.vertex_abi().varyings;
        let offset = placed.last().map_or(0, |last| last.offset + 4 * u32::from(last.components));
        placed.push(PlacedVarying { varying, offset, components: components as u8 });
        placed.len() as u32 - 1
    }

    fn store_converted(&mut self, words: &[Operand], [low, high, format]: [Operand; 3]) {
        let mut sources = self.base_address([low, high]);
        sources.push(format);
        self.exchange(Op::untyped(Name::StoreConverted).with_components(words.len() as u8), 0, words, 0, &sources);
    }

    fn output_address(&mut self, element: u32) -> Operand {
        let first = self.preloaded(register::OUTPUT_INDEX);
        let index = self.add(first, int(element));
        self.compute(Op::untyped(Name::ElementAddress).naming_descriptor(OUTPUT_TABLE, 0), 2, &[index])
    }

    fn store_output(&mut self, address: Operand, offset: u32, words: &[Operand], bytes: u32, access: Access) {
        let op = Op::new(Name::Store, access_type(bytes)).with(access).at(offset);
        self.exchange(op, 0, words, 0, &[address]);
    }

    fn write_position_buffer(&mut self, mut varyings: BTreeMap<Varying, Words>) {
        if let Some(size) = varyings.get_mut(&Varying::PointSize) {
            size[0] = self.compute(Op::convert(Ty::V2F32, Ty::V2F16), 1, &[size[0]; 2]);
        }
        let address = self.output_address(0);
        self.store_output(address, 0, &varyings[&Varying::Position], 16, Access::Internal);
        let address = self.output_address(EXTRAS_INDEX);
        for (varying, offset, bytes) in [(Varying::PointSize, 0, 2), (Varying::Layer, 2, 1)] {
            if let Some(words) = varyings.get(&varying) {
                self.store_output(address, offset, words, bytes, Access::Internal);
            }
        }
    }

    /// The varyings lie without gaps, in the order in which they are ready, so that one store can take the ends of several.
    fn write_varying_buffer(&mut self, varyings: BTreeMap<Varying, Words>) {
        let (mut all, mut varyings) = (Vec::new(), Vec::from_iter(varyings));
        varyings.sort_by_key(|(_, words)| words.iter().filter_map(Operand::as_temp).map(Temp::index).max());
        for (varying, words) in varyings {
            self.place_varying(varying, words.len());
            all.extend(words);
        }
        let address = self.early(|this| this.output_address(0));
        for (offset, words) in (0..).step_by(16).zip(all.chunks(4)) {
            self.early(|this| this.store_output(address, offset, words, 4 * words.len() as u32, Access::External));
        }
    }
}
