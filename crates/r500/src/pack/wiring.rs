//! Gives the operands of a fragment instruction their source slots. Both units share three of each bank.

use smallvec::{SmallVec, smallvec};

use super::legal::{Lanes, add_new};
use super::{Pack, Packed, Place};
use crate::abi::Constant;
use crate::graph::{Dest, Graph, NodeId, Op, Operand, Source};
use crate::isa::fragment::PRESUBTRACTED;
use crate::isa::{ALPHA, Select};

/// What one lane reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pick {
    Swizzle(Select),
    Constant(Constant),
    Node(NodeId),
}

/// An operand, with the one sign and the one absolute value that all its lanes get.
#[derive(Clone, Debug)]
pub struct Shape {
    pub picks: SmallVec<[Pick; 3]>,
    pub negated: bool,
    pub absolute: bool,
}

impl Shape {
    pub fn of(graph: &Graph, lanes: &[Operand]) -> Option<Self> {
        let is_flipped = |id: NodeId| matches!(graph[id].op, Op::Presubtract { is_negated: true, .. });
        let modifiers = |it: &Operand| (it.negated != (!it.absolute && it.node().is_some_and(is_flipped)), it.absolute);
        let mut given = lanes.iter().filter(|it| it.as_number().is_none()).map(modifiers);
        let all_negative =
            || lanes.iter().any(|it| it.negated) && lanes.iter().all(|&it| it.negated || it == Operand::ZERO);
        let (negated, absolute) = given.next().unwrap_or_else(|| (all_negative(), false));
        if given.any(|other| other != (negated, absolute)) {
            return None;
        }
        let pick = |lane: &Operand| match (lane.negated_if(negated).as_number(), lane.source) {
            (Some(number), _) if number < 0.0 && absolute => None,
            (Some(number), _) => {
                let select =
                    [Select::Zero, Select::Half, Select::One].into_iter().find(|it| it.number() == Some(number));
                Some(select.map_or(Pick::Constant(Constant::Number(number.to_bits())), Pick::Swizzle))
            }
            (_, Source::Node(id)) => Some(Pick::Node(id)),
            (_, Source::Constant(constant)) => Some(Pick::Constant(constant)),
            (_, Source::Indexed { .. }) => None,
        };
        Some(Self { picks: lanes.iter().map(pick).collect::<Option<_>>()?, negated, absolute })
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.picks.iter().filter_map(|pick| if let Pick::Node(id) = *pick { Some(id) } else { None })
    }

    pub fn constants(&self) -> SmallVec<[Constant; 3]> {
        let mut constants = SmallVec::new();
        self.picks
            .iter()
            .for_each(|pick| add_new(&mut constants, if let Pick::Constant(it) = *pick { Some(it) } else { None }));
        constants
    }

    /// A presubtraction that it reads.
    pub fn presubtraction(&self, graph: &Graph) -> Option<NodeId> {
        self.nodes().find(|&id| matches!(graph[id].op, Op::Presubtract { .. }))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Slot {
    #[default]
    Empty,
    /// The register of a class.
    Register(NodeId),
    Constants([Option<Constant>; 3]),
    /// The constants of a group of presubtractions, each in the channel of the value that it goes with.
    Presubtracted(NodeId),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Slots {
    /// RGB, then alpha.
    pub banks: [[Slot; 3]; 2],
    /// The group that each bank presubtracts.
    pub groups: [Option<NodeId>; 2],
}

#[derive(Clone, Debug)]
pub struct Wired {
    pub half: usize,
    /// A, B or C.
    pub position: usize,
    pub shape: Shape,
    pub slot: u8,
    pub bank_of_constants: usize,
    /// Derivatives read the first slot.
    needs_first_slot: bool,
}

pub struct Wiring {
    pub arguments: SmallVec<[Wired; 6]>,
    pub slots: Slots,
}

/// The nodes that keep the RGB unit busy, and those that keep the alpha unit busy.
pub type Halves = [Pack; 2];

impl Packed {
    /// The channels that a node may write.
    pub fn result_mask(&self, id: NodeId) -> u8 {
        match self.graph[id].dest {
            Dest::Output { mask, .. } => mask,
            Dest::Register => 0xf,
            Dest::Depth => 1 << ALPHA,
            Dest::Variable(variable) => self.classes.place(variable).mask(),
            Dest::Channel | Dest::Test(_) => self.classes.place(id).mask(),
        }
    }

    /// A node whose place is still free counts for both units.
    pub fn halves(&self, nodes: &[NodeId]) -> Halves {
        let needs = |id: NodeId, half: usize| {
            let (node, mask) = (&self.graph[id], self.result_mask(id));
            match half {
                0 => mask & 7 != 0 || node.op == Op::Dot,
                _ => mask >> ALPHA != 0 || matches!(node.op, Op::Function(_)) || node.is_dot4(),
            }
        };
        [0, 1].map(|half| nodes.iter().copied().filter(|&id| needs(id, half)).collect())
    }

    /// The hardware's operands A, B and C, as far as the half has them.
    fn arguments(&self, half: usize, nodes: &[NodeId]) -> SmallVec<[Lanes; 3]> {
        let Some(&first) = nodes.first() else { return SmallVec::new() };
        let mut operands = self.operands(nodes);
        match (self.graph[first].op, half) {
            (Op::Function(_), 0) => operands.clear(),
            (Op::Dot, 0) => operands.iter_mut().for_each(|lanes| lanes.resize(3, Operand::ZERO)),
            (Op::Dot, _) => operands = operands.iter().filter_map(|lanes| Some(smallvec![*lanes.get(3)?])).collect(),
            (Op::Choose, _) => operands.rotate_left(1),
            (Op::Derivative { .. }, _) => {
                operands.extend([smallvec![Operand::number(-1.0); nodes.len()], operands[0].clone()])
            }
            _ => {}
        }
        operands
    }

    /// The banks that a value may be in.
    fn banks(&self, id: NodeId) -> impl Iterator<Item = usize> + use<> {
        let place = self.classes.place(id);
        (0..2).filter(move |&bank| place == Place::Free || usize::from(place == Place::ALPHA) == bank)
    }

    fn wire_presubtraction(&self, slots: &mut Slots, shape: &Shape, id: NodeId) -> Option<()> {
        let Op::Presubtract { group, .. } = self.graph[id].op else { return None };
        let is_member = |id: NodeId| matches!(self.graph[id].op, Op::Presubtract { group: own, .. } if own == group);
        (shape.nodes().all(is_member) && shape.constants().is_empty()).then_some(())?;
        let sources = &self.graph[id].args;
        for bank in self.banks(sources.iter().find_map(|it| it.node())?) {
            (*slots.groups[bank].get_or_insert(group) == group).then_some(())?;
            for (slot, source) in slots.banks[bank].iter_mut().zip(sources) {
                claim(
                    slot,
                    source.node().map_or(Slot::Presubtracted(group), |id| Slot::Register(self.classes.class(id))),
                )?;
            }
        }
        Some(())
    }

    /// Tries each slot for the first argument, and goes on with the rest.
    fn wire_from(&self, slots: Slots, arguments: &mut [Wired]) -> Option<Slots> {
        let Some((argument, rest)) = arguments.split_first_mut() else { return Some(slots) };
        if let Some(id) = argument.shape.presubtraction(&self.graph) {
            let mut slots = slots;
            self.wire_presubtraction(&mut slots, &argument.shape, id)?;
            argument.slot = PRESUBTRACTED;
            return self.wire_from(slots, rest);
        }
        let constants = argument.shape.constants();
        if constants.is_empty() && argument.shape.nodes().next().is_none() {
            return self.wire_from(slots, rest);
        }
        // A number that has a slot to itself may be an inline literal.
        let ways: &[(usize, bool)] =
            if constants.is_empty() { &[(0, false)] } else { &[(1, false), (0, false), (0, true)] };
        for &(bank, shares) in ways {
            for index in 0..if argument.needs_first_slot { 1 } else { 3 } {
                let mut next = slots;
                let mut registers = argument.shape.nodes().flat_map(|id| self.banks(id).map(move |bank| (bank, id)));
                if registers.all(|(bank, id)| {
                    claim(&mut next.banks[bank][index], Slot::Register(self.classes.class(id))).is_some()
                }) && add_constants(&mut next.banks[bank][index], &constants, [3, 1][bank], shares).is_some()
                    && let Some(done) = self.wire_from(next, rest)
                {
                    (argument.slot, argument.bank_of_constants) = (index as u8, bank);
                    return Some(done);
                }
            }
        }
        None
    }

    /// `None` if there are too few slots.
    pub fn wire(&self, halves: &Halves) -> Option<Wiring> {
        let mut arguments = SmallVec::<[Wired; 6]>::new();
        for (half, nodes) in halves.iter().enumerate() {
            for (position, lanes) in self.arguments(half, nodes).iter().enumerate() {
                let shape = Shape::of(&self.graph, lanes)?;
                let needs_first_slot = matches!(self.graph[nodes[0]].op, Op::Derivative { .. });
                arguments.push(Wired { half, position, shape, slot: 0, bank_of_constants: 0, needs_first_slot });
            }
        }
        // Those with the least choice go first.
        arguments.sort_by_key(|it| {
            (it.shape.presubtraction(&self.graph).is_none(), !it.needs_first_slot, it.shape.nodes().next().is_none())
        });
        let slots = self.wire_from(Slots::default(), &mut arguments)?;
        Some(Wiring { arguments, slots })
    }

    /// Whether a pack has the slots in an instruction of its own.
    pub(super) fn fits_alone(&self, pack: &[NodeId]) -> bool {
        self.wire(&self.halves(pack)).is_some()
    }
}

fn claim(slot: &mut Slot, wanted: Slot) -> Option<()> {
    (*slot == Slot::Empty || *slot == wanted).then(|| *slot = wanted)
}

/// With `shares`, and only then, it adds to a slot that has other constants.
fn add_constants(slot: &mut Slot, constants: &[Constant], room: usize, shares: bool) -> Option<()> {
    let (mut held, was_empty) = match *slot {
        _ if constants.is_empty() => return Some(()),
        Slot::Empty => ([None; 3], true),
        Slot::Constants(held) => (held, false),
        _ => return None,
    };
    let before = held;
    for &constant in constants {
        *held[..room].iter_mut().find(|it| it.is_none_or(|it| it == constant))? = Some(constant);
    }
    (shares == (!was_empty && held != before)).then(|| *slot = Slot::Constants(held))
}
