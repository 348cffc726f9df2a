//! Inputs, outputs and builtins. The line between a shader and the driver's prologue and epilogue is where Mesa's Vulkan
//! driver draws it.

mod fragment;
mod vertex;

use prismc_ir::{Builtin, Function, IdVec, Interpolation, Op as IrOp, Sampling, Shader, Slot, Space, Stage, Value};
use prismc_machine::Operand;
use prismc_machine::select::{Uses, harms_discarded_lane};
use rustc_hash::FxHashMap;

use super::facts::{Entry, Fact, WORD};
use super::values::{Key, Words, int};
use super::{Result, Selector, unsupported};
use crate::abi::{self, Uniform, root};
use crate::backend::description::class;
use crate::backend::given::word;
use crate::isa::{Field, Format, Op, Opcode, Special};
pub(crate) use vertex::POINT_SIZES;

/// The components of an input that are read together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Varying {
    /// That of its first component.
    slot: Slot,
    interpolation: Interpolation,
    sampling: Sampling,
}

impl Varying {
    /// The one that has a slot, and the slot's place in it.
    fn of(slot: Slot, interpolation: Interpolation, sampling: Sampling) -> (Self, u8) {
        let (slot, component) = match slot {
            Slot::Location(location, component) => (Slot::Location(location, 0), component),
            Slot::Builtin(builtin, index) => (Slot::Builtin(builtin, index / 4 * 4), index % 4),
        };
        (Self { slot, interpolation, sampling }, component)
    }
}

fn is_per_sample(slot: Slot, sampling: Sampling) -> bool {
    sampling == Sampling::Sample || matches!(slot, Slot::Builtin(Builtin::SampleId | Builtin::SamplePosition, _))
}

/// What the stage's code must know ahead of the walk.
#[derive(Default)]
pub(super) struct Usage {
    /// One bit for each component that is read.
    components: FxHashMap<Varying, u8>,
    /// The last position at which a discarded lane would do harm if it went on as a helper.
    last_hazard: u32,
    /// The instruction of the body that is the last discard, or has it.
    last_discard: Option<Value>,
    per_sample: bool,
    /// The epilogue tests depth and stencil, since the shader gives it one of them.
    exports_depth: bool,
    writes_sample_mask: bool,
}

impl Usage {
    pub fn new(shader: &Shader, uses: &IdVec<Value, Uses>) -> Self {
        let (mut usage, mut top) = (Self::default(), Value::default());
        if shader.stage == Stage::Compute {
            return usage;
        }
        // An input asks for it even if optimization has left no read of it.
        let inputs = shader.vars.pairs().filter(|(_, variable)| variable.space == Space::Input);
        let mut leaves = inputs.filter_map(|(var, _)| shader.io_leaves(var)).flatten();
        usage.per_sample =
            shader.stage == Stage::Fragment && leaves.any(|leaf| is_per_sample(leaf.slot, leaf.sampling));
        shader.func.walk(Function::BODY, &mut |value| {
            top = if uses[value].block == Function::BODY { value } else { top };
            match shader.func[value].op {
                IrOp::Alu(_) => return,
                IrOp::Input(slot, interpolation, sampling) => {
                    let (varying, component) = Varying::of(slot, interpolation, sampling);
                    *usage.components.entry(varying).or_default() |= 1 << component;
                    usage.per_sample |= is_per_sample(slot, sampling);
                }
                IrOp::Discard | IrOp::Demote => usage.last_discard = Some(top),
                IrOp::Output(Slot::Builtin(Builtin::FragDepth | Builtin::FragStencilRef, _)) => {
                    usage.exports_depth = true
                }
                IrOp::Output(Slot::Builtin(Builtin::SampleMask, 0)) => usage.writes_sample_mask = true,
                _ => {}
            }
            if harms_discarded_lane(shader, value) {
                usage.last_hazard = uses[value].position;
            }
        });
        usage
    }
}

impl Selector<'_> {
    pub(super) fn begin_stage(&mut self) -> Result<()> {
        if let abi::StageAbi::Fragment(fragment) = &mut self.interface.stage {
            (fragment.per_sample, fragment.early_tests) = (self.stage.per_sample, self.shader.early_tests);
            if self.shader.early_tests {
                return self.test_early();
            }
            // Writes must happen even where the tests fail, which only a depth from the shader makes sure of.
            self.stage.exports_depth |= self.interface.writes_memory;
        }
        Ok(())
    }

    pub(super) fn end_stage(&mut self) -> Result<()> {
        match self.shader.stage {
            Stage::Vertex => self.write_vertex(),
            Stage::Fragment => self.write_fragment(),
            _ => Ok(()),
        }
    }

    pub(super) fn special(&mut self, special: Special, halves: u8) -> Operand {
        self.compute(Op::from(Opcode::GetSpecial).with(special), halves, &[])
    }

    /// The word that a register holds when the shader starts.
    fn preloaded(&mut self, half: u16) -> Operand {
        self.preloaded.iter().find(|known| known.0 == half).map(|known| known.1).unwrap_or_else(|| {
            let temp = self.temp(class(2));
            self.preloaded.push((half, temp));
            temp
        })
    }

    pub(super) fn input(&mut self, value: Value, slot: Slot, how: Interpolation, place: Sampling) -> Result<()> {
        let result = match (slot, self.shader.stage) {
            (Slot::Builtin(Builtin::SubgroupInvocationId, _), _) => Some(self.special(Special::Lane, 2)),
            (Slot::Builtin(Builtin::DeviceIndex, _), _) => Some(word(0)),
            (Slot::Builtin(builtin, axis), Stage::Compute) => self.compute_input(builtin, axis),
            (Slot::Builtin(Builtin::ViewIndex, _), _) => Some(self.field(Entry::root(root::VIEW_INDEX), WORD).operand),
            (Slot::Builtin(builtin, _), Stage::Vertex) => self.vertex_input(builtin),
            (Slot::Location(location, _), Stage::Vertex) => {
                let (varying, component) = Varying::of(slot, how, place);
                let mask = self.stage.components[&varying];
                Some(self.once(Key::Varying(varying), |this| this.attribute(location, mask))[usize::from(component)])
            }
            _ => self.fragment_input(value, slot, how, place)?,
        };
        let Some(result) = result else {
            let name = if let Slot::Builtin(builtin, _) = slot { builtin.name() } else { "at a location" };
            return unsupported(format!("the input {name} in the {} stage", self.shader.stage));
        };
        self.define(value, &[result]);
        Ok(())
    }

    fn compute_input(&mut self, builtin: Builtin, axis: u8) -> Option<Operand> {
        use Special::*;
        let registers = match builtin {
            Builtin::WorkgroupId => [GroupX, GroupY, GroupZ],
            Builtin::LocalInvocationId => [LocalX, LocalY, LocalZ],
            Builtin::GlobalInvocationId => [GlobalX, GlobalY, GlobalZ],
            Builtin::SubgroupId => [Subgroup; 3],
            Builtin::NumWorkgroups => {
                let counts = self.fact(Fact::Pointer(Entry::root(root::GROUP_COUNTS_ADDRESS), 0));
                let op = Op::from(Opcode::Load).with(Format::I32).with_components(1);
                return Some(self.compute(op, 2, &[counts.into(), int(axis.into())]));
            }
            _ => return None,
        };
        Some(self.special(*registers.get(usize::from(axis))?, 2))
    }

    fn vertex_input(&mut self, builtin: Builtin) -> Option<Operand> {
        Some(match builtin {
            Builtin::VertexIndex => self.preloaded(abi::VERTEX_INDEX),
            Builtin::InstanceIndex => {
                let instance = self.preloaded(abi::INSTANCE).into();
                self.sum(2, instance, self.driver_uniform(Uniform::BaseInstance).into(), 0)
            }
            Builtin::BaseVertex => self.driver_uniform(Uniform::BaseVertex),
            Builtin::BaseInstance => self.driver_uniform(Uniform::BaseInstance),
            Builtin::DrawIndex => self.resize(2, self.driver_uniform(Uniform::DrawIndex).into()),
            _ => return None,
        })
    }

    /// Without robust access, the index is not checked against the attribute's limit.
    fn attribute(&mut self, location: u8, mask: u8) -> Words {
        let vertex = self.preloaded(abi::VERTEX_INDEX).into();
        let index = self.shifted(vertex, (abi::VERTEX_STRIDE / 16).ilog2() as i8);
        let op = Op::from(Opcode::Load).with(Format::I32).set(Field::Shift, 2).set(Field::Mask, mask);
        let base = self.driver_uniform(Uniform::AttributeAddress(location.into()));
        let loaded = self.compute(op, 2 * mask.count_ones() as u8, &[base.into(), index.into()]);
        self.spread(loaded, mask)
    }
}
