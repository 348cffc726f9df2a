//! Instructions for the vertex engine.
//!
//! A loop always makes all its turns. A vertex leaves it by clearing the predicate, which every instruction inside obeys.

use prismc_ir::Pos;
use smallvec::{SmallVec, smallvec};

use super::constants::Pool;
use crate::abi::{ConstantRegister, Input};
use crate::allocate::Allocation;
use crate::graph::{self, Dest, End, Function, NodeId, Operand, Source};
use crate::isa::vertex::{self, Edges, File, Instruction, Loop, Op};
use crate::isa::{ALPHA, Program, Select, Test, channels};
use crate::limits::LOOP_TURNS;
use crate::pack::Packed;
use crate::schedule::Step;

/// What each lane of an operand reads.
type Lanes = [Option<Operand>; 4];

struct Emitter<'a> {
    packed: &'a Packed,
    allocation: &'a Allocation,
    inputs: &'a [(Input, u16)],
    program: vertex::Program,
    positions: Vec<Pos>,
    pos: Pos,
    pool: Pool,
    /// The first register of each table.
    tables: Vec<usize>,
    /// What each channel of the address register holds.
    addresses: [Option<Operand>; 4],
    /// The channel of it that is overwritten next.
    next_address: u8,
    /// The counter and the first instruction of each open loop.
    loops: Vec<(NodeId, u16)>,
}

pub(super) fn emit(
    packed: &Packed,
    steps: &[Step],
    allocation: &Allocation,
    inputs: &[(Input, u16)],
) -> (Program, Vec<ConstantRegister>, Vec<Pos>) {
    let (graph, mut pool) = (&packed.graph, Pool::default());
    // An operand has no negative offset.
    let least = |table: usize| {
        graph.rows.iter().filter(|row| row.table == table).map(|row| row.first_index.max(0) as usize).max()
    };
    let tables = Vec::from_iter(
        graph.tables.iter().enumerate().map(|(index, rows)| pool.add_table(rows, least(index).unwrap_or(0))),
    );
    let mut emitter = Emitter {
        packed,
        allocation,
        inputs,
        program: vertex::Program::default(),
        positions: Vec::new(),
        pos: Pos::default(),
        pool,
        tables,
        addresses: [None; 4],
        next_address: 0,
        loops: Vec::new(),
    };
    for step in steps {
        match step {
            Step::Arithmetic(nodes) => emitter.arithmetic(nodes),
            &Step::End(block) => emitter.end(graph.ends[block]),
            Step::Lookup { .. } => unreachable!("lowering refuses textures in vertex shaders"),
        }
    }
    if emitter.program.instructions.is_empty() {
        emitter.push(Instruction::default(), &[]);
    }
    (Program::Vertex(emitter.program), emitter.pool.registers, emitter.positions)
}

impl Emitter<'_> {
    fn next_index(&self) -> u16 {
        self.program.instructions.len() as u16
    }

    fn writing(&self, op: Op, home: NodeId) -> Instruction {
        let (register, channel) = self.allocation.homes[home];
        Instruction { op, register, mask: 1 << channel, ..Instruction::default() }
    }

    /// The channel of the address register that holds an index, after loading it if need be.
    fn address(&mut self, index: Operand) -> u8 {
        if let Some(channel) = self.addresses.iter().position(|&held| held == Some(index)) {
            return channel as u8;
        }
        let channel = self.next_address;
        (self.addresses[usize::from(channel)], self.next_address) = (Some(index), (channel + 1) % 4);
        self.push(
            Instruction { op: Op::Address, file: File::Address, mask: 1 << channel, ..Instruction::default() },
            &[[Some(index); 4]],
        );
        channel
    }

    /// `None` if no lane reads a register. `constants` is the instruction's constant register.
    fn place_of(&mut self, lanes: &Lanes, constants: u16) -> Option<vertex::Operand> {
        let operand = lanes.iter().flatten().find(|it| !it.is_swizzle())?;
        let (graph, blank) = (&self.packed.graph, vertex::Operand::default());
        Some(match (operand.source, graph.input_of(*operand)) {
            (_, Some(input)) => {
                vertex::Operand { file: File::Input, register: self.inputs.iter().find(|it| it.0 == input)?.1, ..blank }
            }
            (Source::Node(id), _) => vertex::Operand { register: self.allocation.homes[id].0, ..blank },
            (Source::Constant(_), _) => vertex::Operand { file: File::Constant, register: constants, ..blank },
            (Source::Indexed { row, .. }, _) => {
                let row = graph.rows[row as usize];
                let register = (self.tables[row.table] as i32 - row.first_index) as u16;
                vertex::Operand {
                    file: File::Constant,
                    register,
                    is_relative: true,
                    address_channel: self.address(row.index),
                    ..blank
                }
            }
        })
    }

    fn with_operands(&mut self, mut instruction: Instruction, operands: &[Lanes]) -> Instruction {
        let read = operands.iter().flatten().flatten().filter(|it| !it.is_swizzle());
        let wanted = SmallVec::<[_; 12]>::from_iter(
            read.filter_map(|it| if let Source::Constant(it) = it.source { Some((it, 0xf)) } else { None }),
        );
        let constants = if wanted.is_empty() { 0 } else { self.pool.place(&wanted) };
        let places = SmallVec::<[_; 3]>::from_iter(operands.iter().map(|lanes| self.place_of(lanes, constants)));
        // An operand that reads nothing still takes a port, unless it names the register of another.
        let idle = vertex::Operand {
            swizzle: [Select::Zero; 4],
            ..places.iter().flatten().next().copied().unwrap_or_default()
        };
        instruction.operands = [idle; 3];
        for ((lanes, place), &position) in operands.iter().zip(places).zip(instruction.op.operands()) {
            let mut operand = place.unwrap_or(idle);
            for (index, lane) in lanes.iter().map(|lane| lane.unwrap_or(Operand::ZERO)).enumerate() {
                let in_channel = |channel: u8| Select::CHANNELS[usize::from(channel)];
                operand.swizzle[index] = match lane.source {
                    _ if lane.is_swizzle() => [Select::Zero, Select::One][usize::from(lane.is_unit())],
                    Source::Node(id) => {
                        in_channel(self.packed.graph[id].channel.unwrap_or(self.allocation.homes[id].1))
                    }
                    Source::Constant(constant) => in_channel(self.pool.channel(constants, constant, 0xf)),
                    Source::Indexed { channel, .. } => in_channel(channel),
                };
                operand.negated |= u8::from(lane.negated) << index;
                operand.absolute |= lane.absolute;
            }
            instruction.operands[position] = operand;
        }
        instruction
    }

    fn push(&mut self, instruction: Instruction, operands: &[Lanes]) {
        let obeys = !self.loops.is_empty() && !instruction.op.sets_predicate();
        let instruction =
            self.with_operands(Instruction { is_predicated: obeys, predicate_sense: obeys, ..instruction }, operands);
        self.program.instructions.push(instruction);
        self.positions.push(self.pos);
    }

    fn arithmetic(&mut self, nodes: &[NodeId]) {
        let (graph, homes) = (&self.packed.graph, &self.allocation.homes);
        let first = &graph[nodes[0]];
        let mut instruction = Instruction { clamps: first.clamps, ..Instruction::default() };
        let mut operands: SmallVec<[Lanes; 3]> = smallvec![[None; 4]; first.args.len()];
        for &id in nodes {
            let mask;
            (instruction.file, instruction.register, mask) = match (graph[id].dest, homes[graph.home(id).unwrap_or(id)])
            {
                (Dest::Output { register, mask }, _) => (File::Output, register.into(), mask),
                (_, (register, channel)) => (File::Temporary, register, 1 << channel),
            };
            instruction.mask |= mask;
            for channel in channels(if first.op.has_lanes() { mask } else { 0xf }) {
                operands
                    .iter_mut()
                    .zip(&graph[id].args)
                    .for_each(|(lanes, &arg)| lanes[usize::from(channel)] = Some(arg));
            }
        }
        let is_all = |index: usize, number: Operand| operands[index].iter().flatten().all(|&lane| lane == number);
        let (op, operands) = match first.op {
            graph::Op::MultiplyAdd if is_all(1, Operand::ONE) => (Op::Add, smallvec![operands[0], operands[2]]),
            graph::Op::MultiplyAdd if is_all(0, Operand::ONE) => (Op::Add, operands[1..].into()),
            graph::Op::MultiplyAdd if is_all(2, Operand::ZERO) => (Op::Multiply, operands[..2].into()),
            graph::Op::MultiplyAdd => (Op::MultiplyAdd, operands),
            graph::Op::Dot => {
                (Op::Dot, (0..2).map(|side| [0, 2, 4, 6].map(|term| first.args.get(term + side).copied())).collect())
            }
            graph::Op::Min => (Op::Min, operands),
            graph::Op::Max => (Op::Max, operands),
            graph::Op::Choose => (Op::Choose(Test::GreaterOrEqual), operands),
            graph::Op::Fraction => (Op::Fraction, operands),
            graph::Op::Set(test) => (Op::Set(test), operands),
            graph::Op::Function(function) => (function_op(function), operands),
            op => unreachable!("the vertex engine has no {op:?}"),
        };
        self.pos = first.pos;
        instruction.op = op;
        let has_ports = self.with_operands(instruction, &operands).distinct_registers(File::Temporary) < 3;
        match op {
            _ if has_ports => self.push(instruction, &operands),
            Op::MultiplyAdd => self.push(Instruction { op: Op::SlowMultiplyAdd, ..instruction }, &operands),
            _ => {
                self.push(Instruction { op: Op::Add, ..instruction }, &operands[2..]);
                self.push(Instruction { op: Op::WriteIf(Test::GreaterOrEqual), ..instruction }, &operands[..2]);
            }
        }
    }

    /// Sets the predicate, and a loop's counter, from the counter of the innermost open loop.
    fn set_predicate(&mut self, counter: NodeId) {
        let outer = self.loops.last().map_or(Operand::ZERO, |open| open.0.into());
        self.push(self.writing(Op::SetPredicate(Test::Equal), counter), &[[Some(outer); 4]]);
    }

    fn end(&mut self, end: End) {
        (self.addresses, self.next_address) = ([None; 4], 0);
        match (end, self.loops.last().copied()) {
            (End::Loop(Some(counter)), _) => {
                self.set_predicate(counter);
                self.loops.push((counter, self.next_index()));
            }
            (End::Break(Some((test, margin))), Some((counter, _))) => {
                // There is no test for "less".
                let (test, margin) =
                    if test == Test::Less { (Test::Greater, margin.negated_if(true)) } else { (test, margin) };
                let in_w =
                    |operand: Operand| std::array::from_fn(|lane| (lane == usize::from(ALPHA)).then_some(operand));
                self.push(self.writing(Op::PushPredicate(test), counter), &[in_w(counter.into()), in_w(margin)]);
            }
            (End::Repeat, Some((_, first))) => {
                self.loops.pop();
                let (before, last) = (first - 1, self.next_index() - 1);
                let place = self.program.loops.partition_point(|range| range.first < first);
                self.program.loops.insert(place, Loop { before, turns: LOOP_TURNS as u8, first, last, index: 0 });
                self.loops.last().copied().into_iter().for_each(|(outer, _)| self.set_predicate(outer));
            }
            _ => {}
        }
    }
}

fn function_op(function: Function) -> Op {
    match function {
        Function::Reciprocal => Op::Reciprocal(Edges::Ieee),
        Function::InverseRoot => Op::InverseRoot(Edges::Ieee),
        Function::Exp2 => Op::Exp2,
        Function::Log2 => Op::Log2(Edges::Ieee),
        Function::Sine => Op::Sine,
        Function::Cosine => Op::Cosine,
        Function::Power => Op::Power,
    }
}
