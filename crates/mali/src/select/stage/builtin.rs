//! Builtin inputs, from the registers at launch, the driver's uniforms and the varying unit.

use prismc_ir::{Builtin, Interpolation, Sampling, Stage};
use prismc_machine::Operand;

use crate::abi::{Uniform, Varying, register};
use crate::backend::given::int;
use crate::isa::{Condition, Format, Name, Number, Op, Raster, Test, Truth, Ty, Update};
use crate::select::source::Source;
use crate::select::values::{Part, Words};
use crate::select::{Result, Selector, unsupported};

impl Selector<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, component: u8) -> Result<Operand> {
        use Builtin::*;
        Ok(match (builtin, self.shader.stage) {
            (SubgroupInvocationId, _) => self.lane(),
            (DeviceIndex, _) => int(0),
            (ViewIndex, _) => self.uniform(Uniform::ViewIndex),
            (WorkgroupId, Stage::Compute) => self.preloaded(register::WORKGROUP_ID + component),
            (GlobalInvocationId, Stage::Compute) => self.preloaded(register::GLOBAL_ID + component),
            (NumWorkgroups, Stage::Compute) => self.uniform(Uniform::WorkgroupCount(component)),
            (LocalInvocationId, Stage::Compute) => self.local_id(component),
            (SubgroupId, Stage::Compute) => {
                let (index, lanes) = (self.place_in_workgroup(3), self.interface.metadata.gpu.subgroup_size());
                self.shift(Name::ShrOr, index, int(lanes.ilog2()), int(0))
            }
            (BaseVertex, Stage::Vertex) => self.uniform(Uniform::BaseVertex),
            (BaseInstance, Stage::Vertex) => self.uniform(Uniform::BaseInstance),
            (DrawIndex, Stage::Vertex) => self.uniform(Uniform::DrawIndex),
            (VertexIndex, Stage::Vertex) => {
                let base = if self.on_valhall() { int(0) } else { self.uniform(Uniform::BaseVertex) };
                let [vertex, _] = self.vertex_and_instance();
                self.add(vertex, base)
            }
            (InstanceIndex, Stage::Vertex) => {
                let ([_, instance], base) = (self.vertex_and_instance(), self.uniform(Uniform::BaseInstance));
                self.add(instance, base)
            }
            (_, Stage::Fragment) => return self.fragment_builtin(builtin, component),
            (_, stage) => return unsupported(format!("the input {builtin} in the {stage} stage")),
        })
    }

    fn hardware_id(&mut self, axis: u8) -> Operand {
        let word = self.preloaded(register::LOCAL_ID + axis / 2);
        self.extend(Part::new(word, 16, 2 * (axis % 2)), Number::Unsigned)
    }

    /// The lane's place in the order in which the hardware fills the first `axes` axes.
    fn place_in_workgroup(&mut self, axes: u8) -> Operand {
        (0..axes).rev().filter(|&axis| self.shader.workgroup_size[usize::from(axis)] > 1).fold(int(0), |outer, axis| {
            let (start, id) =
                (self.multiply(outer, int(self.shader.workgroup_size[usize::from(axis)])), self.hardware_id(axis));
            self.add(start, id)
        })
    }

    fn local_id(&mut self, axis: u8) -> Operand {
        if !self.shader.square_quads || axis == 2 {
            return self.hardware_id(axis);
        }
        // Lanes fill rows. Within each pair of rows, every four in turn must make a square.
        let [x, y] = [0, 1].map(|axis| self.hardware_id(axis));
        let row = self.shift(Name::ShlAnd, y, int(0), int(1));
        let start = self.multiply(row, int(self.shader.workgroup_size[0]));
        let place = self.add(start, x);
        let half = self.shift(Name::ShrOr, place, int(1), int(0));
        let sources = if axis == 0 { [place, half, int(1)] } else { [half, y, int(1)] };
        self.compute(Op::new(Name::Mux, Ty::I32).with(Test::Bitwise), 1, &sources)
    }

    fn raster_value(&mut self, which: Raster, count: u8) -> Words {
        let op =
            Op::untyped(Name::LoadSpecial).with(which).with(Format::F32).with(Update::Clobber).with_components(count);
        let (_, place) = self.declared_place(Sampling::Center);
        let loaded = self.compute(op, count, &[place]);
        self.split(loaded)
    }

    pub(super) fn covered_samples(&mut self) -> Operand {
        let word = self.preloaded(register::SAMPLE);
        self.extend(Part::new(word, 16, 0), Number::Unsigned)
    }

    fn fragment_builtin(&mut self, builtin: Builtin, component: u8) -> Result<Operand> {
        use Builtin::*;
        let (center, in_vector) = (self.declared_place(Sampling::Center), usize::from(component % 4));
        let first = u32::from(component / 4 * 4);
        Ok(match (builtin, component) {
            (FragCoord, 0 | 1) => {
                let pixel = Part::new(self.preloaded(register::PIXEL), 16, 2 * component);
                let corner = self.alu(Op::convert(Ty::one(Number::Unsigned, 16), Ty::F32), &[pixel.into()]);
                self.alu(Op::new(Name::FAdd, Ty::F32), &[corner.into(), Source::float(0.5)])
            }
            (FragCoord, _) => self.raster_value(if component == 2 { Raster::Z } else { Raster::W }, 1)[0],
            (PointCoord, _) => self.raster_value(Raster::Point, 2)[in_vector],
            // The pipeline has one sample, which is at the centre.
            (SamplePosition, _) => Source::float(0.5).operand,
            (SampleId, _) => {
                let word = self.preloaded(register::SAMPLE);
                self.shift(Name::ShrAnd, word, int(16), int(0x1f))
            }
            (SampleMask, _) => self.covered_samples(),
            (HelperInvocation, _) => self.is_helper(),
            (FrontFacing, _) => {
                let is_back = self.preloaded(register::BACK_FACING);
                self.compare_words(Condition::Eq, is_back, int(0), Truth::Ones)
            }
            (PrimitiveId, _) => self.preloaded(register::PRIMITIVE),
            (Layer, _) => self.uniform(Uniform::Layer),
            (ViewportIndex, _) => {
                self.interpolate(Varying::ViewportIndex, 1, Interpolation::Flat, center, Format::U32)?[0]
            }
            (ClipDistance | CullDistance, _) => {
                let varying =
                    if builtin == ClipDistance { Varying::ClipDistances(first) } else { Varying::CullDistances(first) };
                self.interpolate(varying, component % 4 + 1, Interpolation::Smooth, center, Format::F32)?[in_vector]
            }
            _ => return unsupported(format!("the input {builtin} in the fragment stage")),
        })
    }
}
