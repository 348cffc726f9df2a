//! Random valid programs for a toy machine.

use super::toy::{EXEC, FLAG, Op, Toy};
use crate::{BlockId, Builder, Constraint, Function, Graph, Kind, Operand, Part, Reg, RegClass, Temp};
use fastrand::Rng;

pub fn generate(toy: &Toy, seed: u64) -> Function<Op> {
    let mut rng = Rng::with_seed(seed);
    let (fuel, reach) = (rng.u32(4..160), rng.usize(2..60));
    let mut generator = Generator { toy, rng, out: Builder::new(0), scope: Vec::new(), fuel, reach, loop_depth: 0 };
    generator.entry();
    while generator.fuel > 0 {
        generator.statements();
    }
    for _ in 0..reach {
        let operand = generator.any_operand();
        generator.out.op(Op::Store, &[], &[operand]);
    }
    generator.out.finish()
}

struct Generator<'a> {
    toy: &'a Toy,
    rng: Rng,
    out: Builder<Op>,
    /// The temporaries whose definitions dominate this point.
    scope: Vec<Temp>,
    fuel: u32,
    /// How far back in the scope operands come from, which sets the register pressure.
    reach: usize,
    loop_depth: u32,
}

/// The operands that one predecessor gives to each of some phis.
type Arrival = Vec<Operand>;

impl Generator<'_> {
    fn chance(&mut self, one_in: u32) -> bool {
        self.rng.u32(..one_in) == 0
    }

    fn class(&mut self) -> RegClass {
        self.toy.classes[self.rng.usize(..self.toy.classes.len())]
    }

    fn graph(&self, class: RegClass) -> Graph {
        self.toy.registers.file(class.file).graph
    }

    fn pick(&mut self, suits: impl Fn(Temp) -> bool) -> Option<Temp> {
        let recent: Vec<Temp> = self.scope.iter().rev().take(self.reach).copied().filter(|&temp| suits(temp)).collect();
        self.rng.choice(recent)
    }

    fn any_operand(&mut self) -> Operand {
        self.pick(|_| true).map_or(Operand::constant(7, 1), Operand::temp)
    }

    /// Something that can be copied to `class`.
    fn source(&mut self, class: RegClass) -> Operand {
        let (registers, broadcast) = (&self.toy.registers, self.graph(class) == Graph::Lane && self.chance(4));
        let readable = |temp: Temp| temp.file() == class.file || broadcast && registers.graph(temp) == Graph::Wave;
        match self.pick(|temp| temp.size() == class.size && readable(temp)) {
            Some(temp) if !self.chance(8) => temp.into(),
            _ if self.chance(3) => Operand::undef(class.size),
            _ => Operand::constant(self.rng.i64(-2..3) as u64, class.size),
        }
    }

    fn define(&mut self, class: RegClass) -> Operand {
        let temp = self.out.temp(class);
        self.scope.push(temp);
        temp.into()
    }

    /// A special register, or one near the start of the file.
    fn fixed_register(&mut self, class: RegClass) -> Reg {
        let info = self.toy.registers.file(class.file);
        let special = info.special.iter().filter(|&&reg| info.is_special(reg, class.size) && reg.0 % 2 == 0);
        let special: Vec<Reg> = special.copied().collect();
        let general = info.first.offset(self.rng.u16(..3) * u16::from(class.align));
        self.rng.choice(special).filter(|_| self.rng.bool()).unwrap_or(general)
    }

    fn entry(&mut self) {
        let (mut results, mut next) = (Vec::new(), [0u16; 4]);
        for _ in 0..self.rng.u32(..5) {
            let class = self.class();
            let info = self.toy.registers.file(class.file);
            let start = (next[class.file.index()] + self.rng.u16(..2)).next_multiple_of(class.align.into());
            if start + u16::from(class.size) <= info.capacity() / 2 {
                next[class.file.index()] = start + u16::from(class.size);
                results.push(self.define(class).with(Constraint::Fixed(info.first.offset(start))));
            }
        }
        self.out.push(Kind::Entry, &results, &[]);
    }

    fn statements(&mut self) {
        for _ in 0..self.rng.u32(..10) {
            let Some(left) = self.fuel.checked_sub(1) else { return };
            self.fuel = left;
            match self.rng.u32(..32) {
                0 => self.branch(false),
                1 => self.branch(true),
                2 if self.loop_depth < 3 => self.repeat(),
                3..=5 => self.collect(),
                6..=8 => self.split(),
                9 => self.copy(),
                10 => self.through_flag(),
                11 => _ = self.out.op(Op::Alu, &[Operand::physical(EXEC, 1)], &[]),
                12 | 13 => {
                    let class = self.class();
                    let result = self.define(class);
                    self.out.op(Op::Constant, &[result], &[Operand::constant(1, 1)]);
                }
                _ => self.instruction(),
            }
        }
    }

    fn instruction(&mut self) {
        let op = [Op::Alu, Op::Alu, Op::Alu, Op::Fetch, Op::Load, Op::Store][self.rng.usize(..6)];
        let mut operands: Vec<Operand> = (0..self.rng.u32(..4)).map(|_| self.any_operand()).collect();
        let count = if op == Op::Store { 0 } else { 1 + usize::from(self.chance(6)) };
        let mut results = Vec::new();
        let first = operands.first().and_then(Operand::as_temp);
        let twist = self.rng.u32(..12);
        for index in 0..count {
            let class = first.filter(|_| twist < 2 && index == 0).map(Temp::class).unwrap_or_else(|| self.class());
            let result = self.define(class);
            results.push(match (index, twist) {
                (0, 0 | 1) if first.is_some() => result.with(Constraint::Tied(0)),
                (0, 2 | 3) => result.with(Constraint::Fixed(self.fixed_register(class))),
                (_, 4) => result.early_clobber(),
                (_, 5) => result.with(Constraint::Prefer(self.fixed_register(class))),
                (_, 6) => result.with(Constraint::PreferOperand(0)),
                _ => result,
            });
        }
        match (first, twist) {
            (Some(temp), 3 | 7) => operands[0] = operands[0].with(Constraint::Fixed(self.fixed_register(temp.class()))),
            (_, 8) => operands.iter_mut().for_each(|operand| *operand = operand.with(Constraint::PreferAfterPrevious)),
            _ => {}
        }
        results.extend((op == Op::Alu && self.chance(4)).then_some(Operand::physical(FLAG, 1)));
        self.out.op(op, &results, &operands);
    }

    fn through_flag(&mut self) {
        let (flag, operand) = (Operand::physical(FLAG, 1), self.any_operand());
        self.out.op(Op::Alu, &[flag], &[operand]);
        for _ in 0..self.rng.u32(1..3) {
            let (operand, class) = (self.any_operand(), self.class());
            let result = self.define(class);
            self.out.op(Op::Alu, &[result], &[operand, flag]);
        }
    }

    /// Classes of the same file whose sizes add up to that of `whole`.
    fn parts(&mut self, whole: RegClass) -> Vec<RegClass> {
        let (mut parts, mut left) = (Vec::new(), whole.size);
        while left > 0 {
            let class = self.class();
            if class.file == whole.file && class.size <= left {
                parts.push(class);
                left -= class.size;
            }
        }
        parts
    }

    fn collect(&mut self) {
        let class = self.class();
        let operands: Vec<Operand> = self.parts(class).into_iter().map(|part| self.source(part)).collect();
        let result = self.define(class);
        self.out.push(Kind::Collect, &[result], &operands);
    }

    fn split(&mut self) {
        let Some(tuple) = self.pick(|temp| temp.size() > 1) else { return };
        let results: Vec<Operand> = self.parts(tuple.class()).into_iter().map(|part| self.define(part)).collect();
        self.out.push(Kind::Split, &results, &[tuple.into()]);
    }

    fn copy(&mut self) {
        let classes: Vec<RegClass> = (0..self.rng.u32(1..4)).map(|_| self.class()).collect();
        let operands: Vec<Operand> = classes.iter().map(|&class| self.source(class)).collect();
        let mut results: Vec<Operand> = classes.iter().map(|&class| self.define(class)).collect();
        if self.chance(3) {
            results[0] = results[0].with(Constraint::Fixed(self.fixed_register(classes[0])));
        }
        self.out.push(Kind::Copy, &results, &operands);
    }

    fn phi_classes(&mut self) -> Vec<RegClass> {
        (0..self.rng.usize(..=self.reach / 3)).map(|_| self.class()).collect()
    }

    fn arrival(&mut self, classes: &[RegClass]) -> Arrival {
        classes.iter().map(|&class| self.source(class)).collect()
    }

    fn phis(&mut self, classes: &[RegClass], arrivals: &[Arrival]) {
        for (index, &class) in classes.iter().enumerate() {
            let operands: Vec<Operand> = arrivals.iter().map(|arrival| arrival[index]).collect();
            self.scope.push(self.out.phi(class, &operands).0);
        }
    }

    /// Starts a block with these predecessors in the lane graph and in the wave graph.
    fn block(&mut self, lane: &[BlockId], wave: &[BlockId]) -> BlockId {
        let block = self.out.new_block();
        lane.iter().for_each(|&pred| self.out.edge(Graph::Lane, pred, block));
        wave.iter().for_each(|&pred| self.out.edge(Graph::Wave, pred, block));
        self.out.start_block(block, self.loop_depth);
        block
    }

    /// Ends a block that has two wave successors.
    fn fork(&mut self) -> BlockId {
        let registers = &self.toy.registers;
        let uniform = |temp: Temp| registers.graph(temp) == Graph::Wave;
        if self.out.part == Part::Body && self.chance(3) {
            self.through_flag();
            self.out.part = Part::Branch;
            self.out.op(Op::Branch, &[], &[Operand::physical(FLAG, 1)]);
        } else if let Some(mask) = self.pick(uniform) {
            self.out.part = Part::Tail;
            let saved = self.define(mask.class());
            self.out.op(Op::Alu, &[saved, Operand::physical(EXEC, 1)], &[mask.into()]);
            let fixed = Constraint::Fixed(self.fixed_register(mask.class()));
            self.out.part = Part::Branch;
            self.out.op(Op::Branch, &[], &[Operand::temp(mask).with(fixed)]);
        }
        self.out.block
    }

    /// Fills one side of a branch. Returns its last block and what it gives to the phis.
    fn side(&mut self, classes: &[RegClass]) -> (BlockId, Arrival) {
        let outer = self.scope.len();
        self.statements();
        let arrival = self.arrival(classes);
        self.scope.truncate(outer);
        (self.out.block, arrival)
    }

    fn branch(&mut self, divergent: bool) {
        let classes = self.phi_classes();
        let head = self.fork();
        if !divergent {
            let sides = [(); 2].map(|()| {
                self.block(&[head], &[head]);
                self.side(&classes)
            });
            self.block(&[sides[0].0, sides[1].0], &[sides[0].0, sides[1].0]);
            return self.phis(&classes, &sides.map(|side| side.1));
        }
        let (lane, wave): (Vec<_>, Vec<_>) = classes.iter().partition(|&&class| self.graph(class) == Graph::Lane);
        let (mut from, mut ends, mut arrivals) = (head, Vec::new(), Vec::new());
        for is_last in [false, true] {
            self.block(&[head], &[from]);
            let (end, mut arrival) = self.side(&[&lane[..], &wave[..]].concat());
            let skip = self.block(&[], &[from]);
            let wave_arrivals = [arrival.split_off(lane.len()), self.arrival(&wave)];
            ends.push(end);
            arrivals.push(arrival);
            self.block(if is_last { &ends } else { &[] }, &[end, skip]);
            self.phis(&wave, &wave_arrivals);
            self.out.part = Part::Head;
            let registers = &self.toy.registers;
            let mask = self.pick(|temp| registers.graph(temp) == Graph::Wave).map(Operand::temp);
            self.out.op(Op::Alu, &[Operand::physical(EXEC, 1)], mask.as_slice());
            if !is_last {
                from = self.fork();
            }
        }
        self.out.part = Part::Body;
        self.phis(&lane, &arrivals);
    }

    fn repeat(&mut self) {
        let (carried, results) = (self.phi_classes(), self.phi_classes());
        let (initial, before) = (self.arrival(&carried), self.out.block);
        self.loop_depth += 1;
        let header = self.block(&[before], &[before]);
        self.phis(&carried, std::slice::from_ref(&initial));
        let (mut lane_exits, mut wave_exits, mut arrivals, mut dominating) = (Vec::new(), Vec::new(), Vec::new(), None);
        for _ in 0..self.rng.u32(1..4) {
            self.statements();
            dominating.get_or_insert(self.scope.len());
            arrivals.push(self.arrival(&results));
            let test = self.out.block;
            let parked = self.rng.bool().then(|| self.block(&[test], &[test]));
            let outer = self.scope.len();
            let from = self.fork();
            self.scope.truncate(outer);
            let leave = self.block(if parked.is_some() { &[] } else { std::slice::from_ref(&test) }, &[from]);
            lane_exits.push(parked.unwrap_or(leave));
            wave_exits.push(leave);
            self.block(&[test], &[from]);
        }
        self.statements();
        let next = self.arrival(&carried);
        self.out.uniform_edge(self.out.block, header);
        for (index, operands) in initial.into_iter().zip(next).enumerate() {
            self.out.func.set_operands(self.out.func[header].insts[index], &<[Operand; 2]>::from(operands));
        }
        self.loop_depth -= 1;
        self.scope.truncate(dominating.unwrap_or(0));
        self.block(&lane_exits, &wave_exits);
        self.phis(&results, &arrivals);
    }
}
