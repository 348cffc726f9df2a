//! Regions, as the hardware's structured control flow. [`Shapes`](super::shape::Shapes) says what each becomes.
//!
//! A jump across several loops or nested regions leaves one at a time, with a `bool` that sends its lanes on from each.

mod loops;

use prismc_ir::{Block, Function, Op as IrOp, RegionId, RegionKind, Value};
use prismc_machine::{self as machine, BlockId, Graph, Part};

use super::build::Span;
use super::shape::Form;
use super::source::{Source, int};
use super::values::{Words, word_count};
use super::{Result, Selector, unsupported};
use crate::backend::description::{LANES, lanes};
use crate::isa::{Condition, Inst, Op, Predicate, Type};
use loops::Turns;

/// An `Exit` or a `Continue`.
type Jump = IrOp;

/// Lanes that get to where they meet others.
struct Arrival {
    block: BlockId,
    jump: Jump,
    words: Vec<machine::Operand>,
}

/// A loop or a [nested](Form::Nested) region that is being selected.
struct Open {
    region: RegionId,
    turns: Option<Turns>,
    /// At its end.
    arrivals: Vec<Arrival>,
}

pub(super) struct Control {
    open: Vec<Open>,
    /// The `if`s and loops around the current block.
    depth: u32,
    loop_depth: u32,
    /// The block of the IR that is being selected.
    pub block: Block,
    /// The last block so far that every lane runs.
    pub outermost: BlockId,
}

impl Control {
    pub fn new() -> Self {
        Self { open: Vec::new(), depth: 0, loop_depth: 0, block: Function::BODY, outermost: BlockId(0) }
    }
}

/// The dwords with which lanes go on after a block or a region, if any do.
type Ending = Option<Words>;

impl Selector<'_> {
    pub(super) fn body(&mut self) -> Result<()> {
        self.block(Function::BODY, None)?;
        self.end_thread();
        Ok(())
    }

    fn block(&mut self, block: Block, owner: Option<RegionId>) -> Result<Ending> {
        for (place, &value) in self.func.blocks[block].iter().enumerate() {
            (self.control.block, self.out.position) = (block, self.func[value].pos.0);
            let step = match self.func[value].op {
                IrOp::Region(region) => match self.region(value, region)? {
                    Some(words) => {
                        self.define_all(&self.func.regions[region].results, &words);
                        Ok(())
                    }
                    None => break,
                },
                jump @ (IrOp::Exit(_) | IrOp::Continue(_)) => {
                    let words = self.func.args(value).iter().flat_map(|&arg| self.words_of(arg)).collect();
                    if owner.is_some_and(|owner| self.interface.shapes.falls_through(self.func, owner, block)) {
                        return Ok(Some(words));
                    }
                    self.jump(jump, &words);
                    break;
                }
                IrOp::Unreachable | IrOp::Return => break,
                IrOp::Image(_) => {
                    self.combine_fetches(&self.func.blocks[block][place..]).and_then(|()| self.instruction(value))
                }
                _ => self.instruction(value),
            };
            step.map_err(|error| error.or_at(|| self.shader.describe(self.func[value].pos)))?;
        }
        Ok(None)
    }

    fn define_all(&mut self, values: &[Value], mut words: &[Source]) {
        for &value in values {
            self.define(value, words);
            words = &words[word_count(self.func.ty(value))..];
        }
    }

    /// Starts a block that lanes get to from some others, and the wave from `before`.
    fn start_block(&mut self, before: BlockId, predecessors: impl IntoIterator<Item = BlockId>) -> BlockId {
        let block = self.out.new_block();
        self.out.edge(Graph::Wave, before, block);
        predecessors.into_iter().for_each(|from| self.out.edge(Graph::Lane, from, block));
        self.out.start_block(block, self.control.loop_depth);
        if self.control.depth == 0 {
            self.control.outermost = block;
        }
        block
    }

    pub(super) fn start_next_block(&mut self) -> BlockId {
        self.start_block(self.out.block, [self.out.block])
    }

    /// Adds control flow at the end of the block.
    pub(super) fn branch(&mut self, op: Op, predicate: Option<Predicate>) {
        let flag = if predicate.is_some() { self.flag.number } else { 0 };
        self.out.part = Part::Branch;
        self.issue(Inst { predicate, flag, ..Inst::bare(op, self.width) }, &[]);
        self.out.part = Part::Body;
    }

    fn arrive(&mut self, jump: Jump, words: &[Source]) -> Arrival {
        Arrival { words: words.iter().map(|&word| self.copyable(word)).collect(), block: self.out.block, jump }
    }

    fn jump(&mut self, jump: Jump, words: &[Source]) {
        let open = &self.control.open;
        let is_reached = |open: &Open| open.turns.is_some() || jump == IrOp::Exit(open.region);
        let reached = open.iter().rposition(is_reached).expect("a jump's region is open");
        let (turns, continues) = (open[reached].turns.clone(), jump == IrOp::Continue(open[reached].region));
        match turns {
            Some(turns) if continues => self.next_turn(turns, words),
            _ => {
                let (arrival, innermost) = (self.arrive(jump, words), self.control.open.len() - 1);
                self.control.open[if turns.is_some() { reached } else { innermost }].arrivals.push(arrival);
                if turns.is_some() {
                    self.branch(Op::Break, None);
                }
            }
        }
    }

    /// A phi of one dword from each arrival.
    fn merge(&mut self, arrivals: &[Arrival], word: impl Fn(&Arrival) -> machine::Operand) -> Source {
        let operands = Vec::from_iter(arrivals.iter().map(word));
        let first = operands[0];
        match (first.as_temp(), first.as_const()) {
            _ if operands.iter().any(|&other| other != first) => self.out.phi(lanes(1), &operands).0.into(),
            (Some(temp), _) if temp.file() == LANES => temp.into(),
            // Lanes that leave in different turns see different scalars.
            (Some(_), _) => self.out.phi(lanes(1), &operands).0.into(),
            (_, Some(bits)) => int(bits as u32),
            _ => Source::UNDEFINED,
        }
    }

    /// The dwords of those that arrive with one jump.
    fn merge_words(&mut self, arrivals: &[Arrival], jump: Jump) -> Words {
        let count = arrivals.iter().find(|it| it.jump == jump).map_or(0, |it| it.words.len());
        let nothing = machine::Operand::undef(1);
        (0..count)
            .map(|index| self.merge(arrivals, |it| if it.jump == jump { it.words[index] } else { nothing }))
            .collect()
    }

    fn region(&mut self, value: Value, id: RegionId) -> Result<Ending> {
        let (region, form) = (&self.func.regions[id], self.interface.shapes.regions[id].form);
        match form {
            Form::Plain => {}
            Form::Nested => self.control.open.push(Open { region: id, turns: None, arrivals: Vec::new() }),
            Form::Loop => self.open_loop(value, id),
        }
        let depth = self.control.depth;
        let ending = match region.kind {
            RegionKind::If => self.conditional(self.func.args(value)[0], id)?,
            RegionKind::Loop | RegionKind::Scope => self.block(region.arms[0], Some(id))?,
            RegionKind::Switch(_) => return unsupported("a switch in lowered code"),
        };
        if form == Form::Plain {
            return Ok(ending);
        }
        self.end_ifs(depth);
        let Open { turns, arrivals, .. } = self.control.open.pop().expect("it was opened");
        let before = turns.map_or(self.out.block, |turns| self.close_loop(turns));
        Ok(self.meet(id, before, &arrivals))
    }

    /// Starts the block after a region, and sends on the lanes that are bound for somewhere further out.
    fn meet(&mut self, id: RegionId, before: BlockId, arrivals: &[Arrival]) -> Ending {
        self.start_block(before, arrivals.iter().map(|arrival| arrival.block));
        let mut jumps: Vec<Jump> = Vec::new();
        arrivals.iter().for_each(|arrival| jumps.extend((!jumps.contains(&arrival.jump)).then_some(arrival.jump)));
        // The last needs no test: it is that of the lanes which go on from here, if there are any.
        jumps.sort_by_key(|&jump| jump == IrOp::Exit(id));
        let (&last, others) = jumps.split_last()?;
        let takes =
            |jump| move |it: &Arrival| machine::Operand::constant(if it.jump == jump { u32::MAX.into() } else { 0 }, 1);
        let merged = |&jump: &Jump| (jump, self.merge(arrivals, takes(jump)), self.merge_words(arrivals, jump));
        let (onward, words) = (Vec::from_iter(others.iter().map(merged)), self.merge_words(arrivals, last));
        for (jump, is_taken, words) in onward {
            let test = self.test_form(Condition::NotEqual, Type::Ud, Span::EachLane);
            self.issue(test, &[is_taken, int(0)]);
            self.guard(Predicate::SET, |this| this.jump(jump, &words));
        }
        if last == IrOp::Exit(id) {
            return Some(words);
        }
        self.jump(last, &words);
        None
    }

    /// An `if` whose lanes all leave. What is selected next is for the others.
    fn guard<T>(&mut self, predicate: Predicate, leave: impl FnOnce(&mut Self) -> T) -> T {
        let waiting =
            |this: &Self| this.control.open.last().filter(|open| open.turns.is_none()).map(|open| open.arrivals.len());
        let (depth, before, head) = (self.control.depth, waiting(self), self.open_if(predicate));
        let result = leave(self);
        // Lanes that wait for the end of a nested region have not jumped there, so they must sit out the rest.
        self.end_side(head, depth, waiting(self) != before);
        result
    }

    /// Starts an `if`, and gives the block with its test.
    fn open_if(&mut self, predicate: Predicate) -> BlockId {
        let head = self.out.block;
        self.branch(Op::If, Some(predicate));
        self.control.depth += 1;
        self.start_next_block();
        head
    }

    /// Ends the `if`s that are open beyond a depth.
    fn end_ifs(&mut self, depth: u32) {
        while self.control.depth > depth {
            self.branch(Op::Endif, None);
            self.control.depth -= 1;
        }
    }

    /// Ends the first side of the `if` that was opened at a depth, and goes on with the lanes that did not take it.
    fn end_side(&mut self, head: BlockId, depth: u32, has_else: bool) {
        self.end_ifs(depth + u32::from(has_else));
        if has_else {
            self.branch(Op::Else, None);
        }
        self.start_block(self.out.block, [head]);
    }

    fn conditional(&mut self, condition: Value, id: RegionId) -> Result<Ending> {
        let (arms, depth) = (&self.func.regions[id].arms, self.control.depth);
        let mut predicate = self.set_flag(condition, Span::EachLane);
        if let Some(leaving) = self.interface.shapes.leaving_arm(self.func, id) {
            predicate.invert ^= leaving == 1;
            self.guard(predicate, |this| this.block(arms[leaving], Some(id)))?;
            return self.block(arms[1 - leaving], Some(id));
        }
        let (head, mut arrivals) = (self.open_if(predicate), Vec::new());
        for (side, &arm) in arms.iter().enumerate() {
            if side == 1 {
                self.end_side(head, depth, true);
            }
            let ending = self.block(arm, Some(id))?;
            arrivals.extend(ending.map(|words| self.arrive(IrOp::Exit(id), &words)));
        }
        self.end_ifs(depth);
        Ok(if self.interface.shapes.regions[id].form == Form::Plain {
            self.meet(id, self.out.block, &arrivals)
        } else {
            None
        })
    }
}
