//! Instructions for the fragment unit, with their waits and idle cycles.

use prismc_ir::Pos;
use smallvec::SmallVec;

use super::constants::Pool;
use crate::abi::{Constant, ConstantRegister};
use crate::allocate::Allocation;
use crate::graph::{self, Dest, End, Function, NodeId, Operand};
use crate::isa::fragment::{
    self, Alu, Argument, Body, Counting, Flow, FlowOp, Instruction, JUMP_ALWAYS, JUMP_IF_FALSE, Op, Source, Swizzled,
    Texture, TextureOp,
};
use crate::isa::{ALPHA, Program, Select, channels};
use crate::limits::LOOP_TURNS;
use crate::pack::Packed;
use crate::pack::wiring::{Pick, Slot, Wiring};
use crate::schedule::Step;

/// The channels of the RGB bank and of the alpha bank.
const BANKS: [u8; 2] = [7, 8];

struct Emitter<'a> {
    packed: &'a Packed,
    allocation: &'a Allocation,
    instructions: Vec<Instruction>,
    positions: Vec<Pos>,
    pos: Pos,
    pool: Pool,
    /// The channels that lookups are yet to write.
    in_flight: Vec<(u16, u8)>,
    /// The `if` of each open branch, and its `else` once that is there.
    branches: Vec<usize>,
    /// The start of each open loop, then its breaks.
    loops: Vec<Vec<usize>>,
}

pub(super) fn emit(
    packed: &Packed,
    steps: &[Step],
    allocation: &Allocation,
) -> (Program, Vec<ConstantRegister>, Vec<Pos>) {
    let mut emitter = Emitter {
        packed,
        allocation,
        instructions: Vec::new(),
        positions: Vec::new(),
        pos: Pos::default(),
        pool: Pool::default(),
        in_flight: Vec::new(),
        branches: Vec::new(),
        loops: Vec::new(),
    };
    for step in steps {
        match step {
            Step::Arithmetic(nodes) => emitter.arithmetic(nodes),
            Step::Lookup { pack, is_last } => emitter.lookup(pack, *is_last),
            &Step::End(block) => emitter.end(packed.graph.ends[block]),
        }
    }
    let program =
        fragment::Program { instructions: emitter.instructions, legacy_multiply: true, loop_turns: LOOP_TURNS as u8 };
    (Program::Fragment(program), emitter.pool.registers, emitter.positions)
}

/// An instruction that does nothing.
fn blank() -> Alu {
    let mut alu = Alu::default();
    for half in &mut alu.halves {
        (half.scale, half.arguments) = (Some(0), [Argument { swizzle: [Select::Zero; 3], ..Argument::default() }; 3]);
    }
    alu
}

fn hardware_op(node: &graph::Node, half: usize) -> Op {
    match (node.op, half) {
        (graph::Op::MultiplyAdd, _) => Op::MultiplyAdd,
        (graph::Op::Dot, 0) if node.is_dot4() => Op::Dot4,
        (graph::Op::Dot, 0) => Op::Dot3,
        (graph::Op::Dot, _) => Op::Dot,
        (graph::Op::Min, _) => Op::Min,
        (graph::Op::Max, _) => Op::Max,
        (graph::Op::Choose, _) => Op::Compare,
        (graph::Op::Fraction, _) => Op::Fraction,
        (graph::Op::Derivative { is_vertical }, _) => [Op::Horizontal, Op::Vertical][usize::from(is_vertical)],
        (graph::Op::Function(_), 0) => Op::Function,
        (graph::Op::Function(Function::Reciprocal), _) => Op::Reciprocal,
        (graph::Op::Function(Function::InverseRoot), _) => Op::InverseRoot,
        (graph::Op::Function(Function::Exp2), _) => Op::Exp2,
        (graph::Op::Function(Function::Log2), _) => Op::Log2,
        (graph::Op::Function(Function::Sine), _) => Op::Sine,
        (graph::Op::Function(Function::Cosine), _) => Op::Cosine,
        (op, _) => unreachable!("the fragment unit has no {op:?}"),
    }
}

impl Emitter<'_> {
    fn push(&mut self, body: Body) -> usize {
        let is_in_flight = |place: (u16, u8)| self.in_flight.contains(&place);
        let waits = match &body {
            Body::Alu(alu) => {
                let is_late =
                    |it: &fragment::Read| matches!(it.source, Source::Temporary(at) if is_in_flight((at, it.channel)));
                alu.reads().iter().any(is_late)
            }
            Body::Texture(texture) => texture.acquires || texture.reads().any(is_in_flight),
            Body::Flow(_) => !self.in_flight.is_empty(),
        };
        // A wait in the middle of a run does not cover the lookups of that run.
        let is_in_run = matches!(self.instructions.last(), Some(Instruction { body: Body::Texture(it), .. }) if !it.acquires && it.mask != 0);
        if waits && !is_in_run {
            self.in_flight.clear();
        }
        match (self.instructions.last_mut(), &body) {
            (Some(Instruction { body: Body::Alu(before), idles, .. }), Body::Alu(alu)) => {
                *idles = alu.must_idle_after(before)
            }
            (_, Body::Texture(texture)) => {
                self.in_flight.extend(channels(texture.mask).map(|it| (texture.result.register, it)))
            }
            _ => {}
        }
        self.instructions.push(Instruction { waits, idles: false, waits_for_alu: matches!(body, Body::Flow(_)), body });
        self.positions.push(self.pos);
        self.instructions.len() - 1
    }

    /// The channel that an operand reads for a node.
    fn channel_of(&self, id: NodeId) -> u8 {
        let node = &self.packed.graph[id];
        let stored = if matches!(node.op, graph::Op::Presubtract { .. }) { node.args[0].node() } else { Some(id) };
        self.allocation.homes[stored.unwrap_or(id)].1
    }

    fn source(&mut self, wiring: &Wiring, bank: usize, slot: Slot) -> Source {
        let graph = &self.packed.graph;
        let wanted: SmallVec<[(Constant, u8); 6]> = match slot {
            Slot::Empty => return Source::default(),
            Slot::Register(class) => return Source::Temporary(self.allocation.homes[class].0),
            Slot::Constants(constants) => constants.into_iter().flatten().map(|it| (it, BANKS[bank])).collect(),
            Slot::Presubtracted(wanted) => {
                let constant_of = |id: NodeId| match (graph[id].op, graph[id].args.get(1)?) {
                    (
                        graph::Op::Presubtract { group, .. },
                        &it @ Operand { source: graph::Source::Constant(constant), .. },
                    ) if group == wanted => Some((
                        it.as_number().map_or(constant, |number| Constant::Number(number.to_bits())),
                        1 << self.channel_of(id),
                    )),
                    _ => None,
                };
                wiring.arguments.iter().flat_map(|it| it.shape.nodes()).filter_map(constant_of).collect()
            }
        };
        let literal = match wanted[0].0 {
            first @ Constant::Number(bits) if wanted.iter().all(|it| it.0 == first) => {
                Source::literal(f32::from_bits(bits))
            }
            _ => None,
        };
        literal.unwrap_or_else(|| Source::Constant(self.pool.place(&wanted)))
    }

    /// Gives a node its destination in one half, and returns the lanes that it has there.
    fn write(&self, alu: &mut Alu, id: NodeId, index: usize) -> u8 {
        let (graph, in_half) = (&self.packed.graph, |mask: u8| (mask & BANKS[index]) >> (ALPHA * index as u8));
        let (half, (register, channel)) = (&mut alu.halves[index], self.allocation.homes[graph.home(id).unwrap_or(id)]);
        let lanes = match graph[id].dest {
            Dest::Channel | Dest::Variable(_) => in_half(1 << channel),
            _ => in_half(self.packed.result_mask(id)),
        };
        match graph[id].dest {
            _ if lanes == 0 => {}
            Dest::Output { register, .. } => {
                (half.target, half.output_mask, alu.is_output) = (register, half.output_mask | lanes, true)
            }
            Dest::Depth => (alu.writes_depth, alu.is_output) = (true, true),
            Dest::Test(test) => (alu.sets_result, alu.tests_alpha, alu.test) = (true, index == 1, test),
            _ => (half.register, half.mask) = (register, half.mask | lanes),
        }
        lanes
    }

    fn arithmetic(&mut self, nodes: &[NodeId]) {
        let (graph, halves) = (&self.packed.graph, self.packed.halves(nodes));
        let wiring = self.packed.wire(&halves).expect("the scheduler has made sure of the slots");
        let mut alu = blank();
        // For each half and lane, the position of its node.
        let mut owners = [[None; 3]; 2];
        for (index, nodes) in halves.iter().enumerate() {
            for (position, &id) in nodes.iter().enumerate() {
                channels(self.write(&mut alu, id, index))
                    .for_each(|lane| owners[index][usize::from(lane)] = Some(position));
                let half = &mut alu.halves[index];
                (half.op, half.scale, half.clamps) =
                    (hardware_op(&graph[id], index), Some(graph[id].scale), graph[id].clamps);
                if !graph[id].op.has_lanes() {
                    owners[index] = [0, 1, 2].map(Some);
                }
            }
            alu.halves[index].sources = wiring.slots.banks[index].map(|slot| self.source(&wiring, index, slot));
            if let Some(graph::Op::Presubtract { kind, .. }) = wiring.slots.groups[index].map(|group| graph[group].op) {
                alu.halves[index].presubtract = kind;
            }
        }
        for wired in &wiring.arguments {
            let select = |owner: Option<usize>| {
                let channel = match owner.and_then(|owner| wired.shape.picks.get(owner)) {
                    None => return Select::Zero,
                    Some(&Pick::Swizzle(select)) => return select,
                    Some(&Pick::Node(id)) => self.channel_of(id),
                    Some(&Pick::Constant(constant)) => match (
                        wired.bank_of_constants,
                        alu.halves[wired.bank_of_constants].sources[usize::from(wired.slot)],
                    ) {
                        (bank, Source::Constant(register)) => self.pool.channel(register, constant, BANKS[bank]),
                        (bank, _) => ALPHA * bank as u8,
                    },
                };
                Select::CHANNELS[usize::from(channel)]
            };
            let (swizzle, negated, absolute) =
                (owners[wired.half].map(select), wired.shape.negated, wired.shape.absolute);
            alu.halves[wired.half].arguments[wired.position] =
                Argument { slot: wired.slot, swizzle, negated, absolute };
        }
        self.pos = graph[nodes[0]].pos;
        self.push(Body::Alu(alu));
    }

    fn lookup(&mut self, pack: &[NodeId], acquires: bool) {
        let (graph, homes) = (&self.packed.graph, &self.allocation.homes);
        let graph::Op::Lookup { op, unit, dimensions } = graph[pack[0]].op else {
            unreachable!("a lookup leads its pack")
        };
        let places = Vec::from_iter(graph[pack[0]].args.iter().filter_map(|it| Some(homes[it.node()?])));
        // Lanes past the dimensions repeat the first, but for the fourth.
        let vector = |places: &[(u16, u8)]| {
            let lane =
                |lane: usize| if lane == 3 { places.len() - 1 } else { lane * usize::from(lane < dimensions.into()) };
            Swizzled { register: places[0].0, swizzle: [0, 1, 2, 3].map(|index| places[lane(index)].1) }
        };
        let mut texture = Texture { op, unit, acquires, coordinates: vector(&places), ..Texture::default() };
        match (op, places.chunks(dimensions.into())) {
            (TextureOp::Kill, _) => texture.coordinates.swizzle = [0, 1, 2, 3],
            (TextureOp::Gradients, mut vectors) => {
                let [coordinates, across, down] = [(); 3].map(|()| vectors.next().map(vector).unwrap_or_default());
                (texture.coordinates, texture.gradients) = (coordinates, [across, down]);
            }
            _ => {}
        }
        for &id in pack {
            if let (graph::Op::Texel { component, .. }, (register, channel)) = (graph[id].op, homes[id]) {
                (texture.result.register, texture.result.swizzle[usize::from(channel)]) = (register, component);
                texture.mask |= 1 << channel;
            }
        }
        self.pos = graph[pack[0]].pos;
        self.push(Body::Texture(texture));
    }

    fn flow_at(&mut self, index: usize) -> &mut Flow {
        let Body::Flow(flow) = &mut self.instructions[index].body else { unreachable!("it was noted as flow control") };
        flow
    }

    /// Uncovered pixels take part in every decision, since derivatives may need what they compute.
    fn end(&mut self, end: End) {
        use Counting::{Decrement, Increment, None};
        let (plain, next) = (Flow::default(), self.instructions.len() as u16 + 1);
        match end {
            End::If => {
                let index = self.push(Body::Flow(Flow { function: JUMP_IF_FALSE, counting: [Increment; 2], ..plain }));
                self.branches.push(index);
            }
            End::Else => {
                let index =
                    self.push(Body::Flow(Flow { is_else: true, pop_count: 1, counting: [None, Decrement], ..plain }));
                self.flow_at(self.branches[self.branches.len() - 1]).target = next;
                self.branches.push(index);
            }
            End::Join => {
                let [middle, opening] = [(); 2].map(|()| self.branches.pop().expect("a branch is open"));
                let closing = Flow { if_any: true, pop_count: 1, counting: [Decrement, None], ..plain };
                // With nothing in the second arm, the `else` becomes the end.
                if middle + 1 == self.instructions.len() {
                    *self.flow_at(middle) = Flow { target: next - 1, ..closing };
                    self.flow_at(opening).counting[1] = None;
                } else {
                    self.push(Body::Flow(Flow { target: next, ..closing }));
                    self.flow_at(middle).target = next;
                }
            }
            End::Loop(_) => {
                let index = self.push(Body::Flow(Flow { op: FlowOp::Loop, ..plain }));
                self.loops.push(vec![index]);
            }
            End::Break(_) => {
                let index = self.push(Body::Flow(Flow { op: FlowOp::Break, function: JUMP_IF_FALSE, ..plain }));
                self.loops.last_mut().expect("a loop is open").push(index);
            }
            End::Repeat => {
                let jumps = self.loops.pop().expect("a loop is open");
                let target = jumps[0] as u16 + 1;
                self.push(Body::Flow(Flow {
                    op: FlowOp::EndLoop,
                    function: JUMP_ALWAYS,
                    if_any: true,
                    target,
                    ..plain
                }));
                jumps.iter().for_each(|&index| self.flow_at(index).target = next - u16::from(index == jumps[0]));
            }
            End::Return => {
                if !matches!(self.instructions.last(), Some(Instruction { body: Body::Alu(alu), .. }) if alu.is_output)
                {
                    self.push(Body::Alu(Alu { is_output: true, ..blank() }));
                }
                self.instructions.last_mut().into_iter().for_each(|last| last.waits = true);
            }
        }
    }
}
