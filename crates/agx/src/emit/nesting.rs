//! Control flow with the nesting counter. A lane is active while its counter is 0. Each open `if`, loop and scope is a
//! level, and a lane jumps by setting its counter to the number of levels that it leaves.

use super::expand::load_immediate;
use super::tree::{Node, condition_field, invert};
use super::{Label, Line, Placed, Program};
use crate::isa::{Field, INVERTED, Inst, Op, Opcode, Operand, Size};

const COUNTER: Operand = Operand::register(0, Size::B16);
const ZERO: Operand = Operand::immediate(0);
/// The most levels that one instruction opens or closes.
const MOST_LEVELS: u8 = 3;
/// The largest immediate of a select. A conditional jump across more levels needs an `if` of its own.
const MOST_SELECTED: u32 = 255;
/// What a jump costs, in simple instructions. Mesa's developers measured this.
const JUMP_COST: u32 = 19;

pub(super) fn lay_out(nodes: &[Node], program: &mut Program, skips: bool) {
    Nesting { program, levels: Vec::new(), skips, is_stale: false }.list(nodes);
}

/// An open level.
struct Level {
    label: Label,
    /// The target before the instruction that next wakes lanes, if a jump goes there.
    target: Option<usize>,
}

struct Nesting<'a> {
    program: &'a mut Program,
    levels: Vec<Level>,
    skips: bool,
    /// A counter has been set, and the lanes that are active do not show that yet.
    is_stale: bool,
}

impl Nesting<'_> {
    fn list(&mut self, nodes: &[Node]) {
        for (index, node) in nodes.iter().enumerate() {
            match *node {
                Node::Code(ref code) => self.program.lines.extend(code.clone().map(Line::Inst)),
                Node::If(test, [ref first, ref second]) => {
                    self.open(self.program.insts[test], 1);
                    self.levels.push(Level { label: Label::Unnamed, target: None });
                    self.skip(first);
                    self.list(first);
                    if !second.is_empty() {
                        self.land();
                        self.update(Op::from(Opcode::IntElse).set(Field::Nest, 1), &[ZERO, ZERO]);
                        self.skip(second);
                        self.list(second);
                    }
                    self.close();
                }
                Node::Loop(label, ref body) => {
                    self.open_level(label);
                    let start = self.new_target();
                    self.program.lines.push(Line::Target(start));
                    self.list(body);
                    if self.is_stale {
                        self.update(Opcode::Pop.into(), &[]);
                    }
                    self.program.lines.push(Line::Jump(Opcode::JumpAny, start));
                    self.close();
                }
                Node::Scope(label, ref body) => {
                    self.open_level(label);
                    self.list(body);
                    self.close();
                }
                Node::Jump(label) => {
                    self.program.push(load_immediate(COUNTER, self.distance(label)), 0);
                    self.is_stale = true;
                }
                Node::JumpIf(test, label) => {
                    self.jump_if(self.program.insts[test], self.distance(label));
                    self.skip(&nodes[index + 1..]);
                }
            }
        }
    }

    fn distance(&self, label: Label) -> u32 {
        1 + self.levels.iter().rev().position(|level| level.label == label).expect("a jump's level is open") as u32
    }

    fn new_target(&mut self) -> usize {
        self.program.targets += 1;
        self.program.targets - 1
    }

    fn update(&mut self, op: Op, sources: &[Operand]) {
        self.program.push_bare(op, sources);
        self.is_stale = false;
    }

    /// Takes the last line back if it is this instruction without a test, and gives its levels.
    fn take_back(&mut self, opcode: Opcode, more: u8) -> u8 {
        let Some(&Line::Inst(last)) = self.program.lines.last() else { return 0 };
        let Inst { op, sources, .. } = self.program.insts[last].inst;
        let levels = op.number(Field::Nest);
        let is_bare =
            op == Op::from(opcode).set(Field::Nest, levels) && (opcode == Opcode::Pop || sources[..2] == [ZERO; 2]);
        if !is_bare || levels + more > MOST_LEVELS {
            return 0;
        }
        self.program.lines.pop();
        levels
    }

    fn open(&mut self, Placed { inst, origin }: Placed, levels: u8) {
        let levels = levels + self.take_back(Opcode::IntIf, levels);
        let opcode = match inst.op.opcode {
            _ if levels > 0 => inst.op.opcode,
            Opcode::IntIf => Opcode::IntWhile,
            _ => Opcode::FloatWhile,
        };
        let mut op = inst.op.set(Field::Nest, levels.max(1));
        op.opcode = opcode;
        self.program.push(Inst { op, ..inst }, origin);
    }

    /// Lanes that are already waiting must move one level away. In the outermost code there are none.
    fn open_level(&mut self, label: Label) {
        if !self.levels.is_empty() {
            self.open(Placed { inst: Inst::new(Opcode::IntIf, Operand::NONE, &[ZERO, ZERO]), origin: 0 }, 1);
        }
        self.levels.push(Level { label, target: None });
    }

    fn land(&mut self) {
        let target = self.levels.last_mut().and_then(|level| level.target.take());
        self.program.lines.extend(target.map(Line::Target));
    }

    fn close(&mut self) {
        self.land();
        self.levels.pop();
        let levels = 1 + self.take_back(Opcode::Pop, 1);
        self.update(Op::from(Opcode::Pop).set(Field::Nest, levels), &[]);
    }

    fn jump_if(&mut self, mut test: Placed, distance: u32) {
        if distance == 1 {
            invert(&mut test.inst);
            return self.open(test, 0);
        }
        if distance > MOST_SELECTED {
            self.open(test, 1);
            self.program.push(load_immediate(COUNTER, distance + 1), 0);
            return self.update(Op::from(Opcode::Pop).set(Field::Nest, 1), &[]);
        }
        let (field, [a, b, ..]) = (condition_field(&test.inst), test.inst.sources);
        let (code, far) = (test.inst.op.number(field), Operand::immediate(distance));
        let select = Op::from(if field == Field::IntCondition { Opcode::IntSelect } else { Opcode::FloatSelect });
        let [yes, no] = if code & INVERTED == 0 { [far, ZERO] } else { [ZERO, far] };
        self.program.push(Inst::new(select.set(field, code & !INVERTED), COUNTER, &[a, b, yes, no]), test.origin);
        self.update(Opcode::Pop.into(), &[]);
    }

    /// Jumps to the end of the innermost level if no lane is active, where `rest` costs more than that.
    fn skip(&mut self, rest: &[Node]) {
        if self.skips && self.cost(rest) >= JUMP_COST {
            let innermost = self.levels.len() - 1;
            let target = self.levels[innermost].target.unwrap_or_else(|| self.new_target());
            self.levels[innermost].target = Some(target);
            self.program.lines.push(Line::Jump(Opcode::JumpNone, target));
        }
    }

    /// Counts no further than it must.
    fn cost(&self, nodes: &[Node]) -> u32 {
        let weight = |placed: &Placed| match placed.inst.op.opcode {
            Opcode::Sample | Opcode::Fetch => JUMP_COST,
            Opcode::Load => JUMP_COST / 2,
            _ => 1,
        };
        let each = nodes.iter().take(JUMP_COST as usize).map(|node| match node {
            Node::Code(code) => self.program.insts[code.clone()].iter().take(JUMP_COST as usize).map(weight).sum(),
            Node::If(_, [first, second]) => 2 + self.cost(first) + self.cost(second),
            Node::Loop(_, body) | Node::Scope(_, body) => 2 + self.cost(body),
            Node::Jump(_) | Node::JumpIf(..) => 1,
        });
        each.sum()
    }
}
