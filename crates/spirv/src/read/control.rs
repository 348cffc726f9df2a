//! Turns structured control flow into regions, and inlines calls.
//!
//! Every construct is a [`Join`]: a place where paths meet again. A selection or a loop has its region from the start.
//! The others (a function's end, a continue target, a case that is fallen into) get a `Scope` only if something
//! jumps there early, and then only around the code from the first such jump on.

use prismc_ir::{Block, Id, Limit, Op as Ir, Region, RegionId, RegionKind, Type, Value};
use smallvec::SmallVec;
use spirv::Op;

use super::Reader;
use super::memory::Pointer;
use super::types::{Kind, Ty};
use super::values::{Entry, Meaning};
use crate::Result;
use crate::binary::{Instruction, instructions};
use crate::error::{bail, ensure, unsupported};
use crate::module::BlockSpan;

/// An open construct.
#[derive(Clone, Copy, Debug)]
pub(super) struct Join {
    /// The label that ends it, and what that meant before.
    label: Option<(u32, Meaning)>,
    /// The block that the code after it goes to.
    home: Block,
    region: Option<RegionId>,
    /// For a scope: where in `home` it starts, once it is known to be needed. `None` for other regions.
    scope_start: Option<usize>,
    reached: bool,
}

/// A function that is being inlined.
#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    function: u32,
    /// Tells this call from others of the same function.
    number: u32,
    join: usize,
    result_type: Ty,
    /// The variable for the result, if there is an early return.
    variable: Option<Pointer>,
    result: Entry,
}

impl<'a> Reader<'a> {
    /// Opens a construct that `label` ends. Without a region, it gets a scope when one is needed.
    pub(super) fn open(&mut self, label: Option<u32>, region: Option<RegionId>) -> Result<()> {
        self.options.limits.check(Limit::Nesting, self.joins.len()).map_err(crate::Error::new)?;
        let meaning = Meaning::Join(self.joins.len() as u32);
        let label = label.map(|label| (label, std::mem::replace(&mut self.ids.entry(label).meaning, meaning)));
        let scope_start = region.is_none().then_some(usize::MAX);
        self.joins.push(Join { label, home: self.builder.block(), region, scope_start, reached: false });
        Ok(())
    }

    /// Closes the innermost construct. Returns whether the code after it can be reached; if not, the block has ended.
    pub(super) fn close(&mut self) -> bool {
        let join = self.joins.pop().expect("a construct is open");
        if let Some((label, meaning)) = join.label {
            self.ids.entry(label).meaning = meaning;
        }
        match (join.region, join.scope_start) {
            (Some(region), Some(start)) => self.wrap_in_scope(region, start),
            (Some(_), None) if !join.reached => _ = self.builder.effect(Ir::Unreachable, &[]),
            _ => {}
        }
        join.reached
    }

    /// Moves the open block's instructions from `start` on into a scope.
    fn wrap_in_scope(&mut self, region: RegionId, start: usize) {
        self.stretch += 1;
        if !self.builder.is_terminated() {
            self.builder.effect(Ir::Exit(region), &[]);
        }
        let home = self.builder.block();
        let func = &mut self.builder.func;
        let body = func.blocks[home].split_off(start);
        let arm = func.blocks.push(body);
        func.regions[region].arms.push(arm);
        self.hide(arm);
        self.builder.effect(Ir::Region(region), &[]);
        for outer in self.joins.iter_mut().rev().take_while(|outer| outer.home == home) {
            if outer.region.is_some() {
                outer.scope_start = outer.scope_start.map(|outer_start| outer_start.min(start));
            }
        }
    }

    fn hide(&mut self, block: Block) {
        let func = &self.builder.func;
        self.hidden.resize(func.insts.len(), false);
        func.blocks[block].iter().for_each(|value| self.hidden[value.index()] = true);
    }

    pub(super) fn begin_arm(&mut self, region: RegionId) {
        self.stretch += 1;
        self.builder.begin_arm(region);
    }

    pub(super) fn end_arm(&mut self) {
        self.stretch += 1;
        self.hide(self.builder.block());
        self.builder.end_arm();
    }

    pub(super) fn in_loop(&self) -> bool {
        let regions = &self.builder.func.regions;
        self.joins.iter().filter_map(|join| join.region).any(|region| regions[region].kind == RegionKind::Loop)
    }

    /// Whether the code can reach the end of this construct by simply going on.
    fn falls_into(&self, index: usize) -> bool {
        index + 1 == self.joins.len() && self.joins[index].scope_start.is_some()
    }

    /// Goes to the end of an open construct.
    fn leave(&mut self, index: usize) {
        self.joins[index].reached = true;
        if self.falls_into(index) {
            return;
        }
        let (current, func) = (self.builder.block(), &mut self.builder.func);
        let join = &mut self.joins[index];
        let region = *join.region.get_or_insert_with(|| {
            // If this is a nested block, the region that holds it is the last thing in `home`.
            join.scope_start = Some(func.blocks[join.home].len() - usize::from(current != join.home));
            func.regions.push(Region {
                kind: RegionKind::Scope,
                arms: SmallVec::new(),
                params: vec![],
                results: vec![],
            })
        });
        self.builder.effect(Ir::Exit(region), &[]);
    }

    /// Whether a branch to `label` leaves a construct or repeats a loop.
    pub(super) fn is_jump(&self, label: u32) -> bool {
        matches!(self.ids.get(label).meaning, Meaning::Join(_) | Meaning::LoopHeader(_))
    }

    /// Reads blocks from `label` on, until the code leaves the innermost construct.
    pub(super) fn walk(&mut self, mut label: u32) -> Result<()> {
        loop {
            let call = *self.calls.last().expect("blocks are in functions");
            match self.ids.get(label).meaning {
                Meaning::Join(index) if index as usize > call.join => {
                    self.leave(index as usize);
                    return Ok(());
                }
                Meaning::LoopHeader(region) => {
                    self.builder.effect(Ir::Continue(region), &[]);
                    return Ok(());
                }
                Meaning::Visited(number) if number != call.number => {}
                Meaning::Undefined => {}
                _ => bail!("the control flow that reaches %{label} is not structured"),
            }
            let span = self.module.block(label)?;
            self.ids.entry(label).meaning = Meaning::Visited(call.number);
            let merge = (span.merge != 0).then(|| self.module.instruction(span.merge)).transpose()?;
            let next = match merge {
                Some(merge) if merge.op == Op::LoopMerge => self.read_loop(label, span, merge),
                _ => self.block(label, span, merge),
            };
            match next.map_err(|error| error.at(span.terminator as usize))? {
                Some(next) => label = next,
                None => return Ok(()),
            }
        }
    }

    /// Follows an edge, and reads on from there.
    pub(super) fn branch(&mut self, from: u32, to: u32) -> Result<()> {
        self.store_phis(from, to)?;
        self.walk(to)
    }

    fn read_loop(&mut self, header: u32, span: BlockSpan, merge: Instruction) -> Result<Option<u32>> {
        let (after, latch) = (merge.word(0)?, merge.word(1)?);
        ensure!(after != header && after != latch, "a loop's merge block is part of the loop");
        let (region, inst) = self.builder.begin_region(RegionKind::Loop, &[]);
        let control = spirv::LoopControl::from_bits_retain(merge.word(2)?);
        let hints = &mut self.builder.func.insts[inst].flags;
        hints.set(prismc_ir::Flags::UNROLL, control.contains(spirv::LoopControl::UNROLL));
        hints.set(prismc_ir::Flags::DONT_UNROLL, control.contains(spirv::LoopControl::DONT_UNROLL));
        self.open(Some(after), Some(region))?;
        let visited = std::mem::replace(&mut self.ids.entry(header).meaning, Meaning::LoopHeader(region));
        self.begin_arm(region);
        self.open(Some(latch), None)?;
        if let Some(next) = self.block(header, span, None)? {
            self.walk(next)?;
        }
        if self.close() {
            self.walk(latch)?;
        }
        self.end_arm();
        self.ids.entry(header).meaning = visited;
        Ok(self.close().then_some(after))
    }

    /// Reads a block and any selection that it heads. Returns the label to go on with.
    fn block(&mut self, label: u32, span: BlockSpan, merge: Option<Instruction>) -> Result<Option<u32>> {
        self.spend(1 + (span.terminator - span.start) as usize / 4)?;
        let mut at = span.start;
        while at < span.terminator {
            let inst = self.module.instruction(at)?;
            at = inst.end() as u32;
            if inst.op != Op::FunctionCall {
                self.read_or_carry(inst, Self::instruction, Self::carry).map_err(|error| error.at(inst.at))?;
                if self.options.value_names {
                    self.note_name(inst);
                }
                continue;
            }
            self.call_instruction(inst).map_err(|error| error.at(inst.at))?;
            if self.builder.is_terminated() {
                return Ok(None);
            }
        }
        let last = self.module.instruction(span.terminator)?;
        match (last.op, merge) {
            (Op::Branch, Some(merge)) => self.breakable(label, last.word(0)?, merge.word(0)?),
            (Op::Branch, None) => self.store_phis(label, last.word(0)?).map(|()| Some(last.operands[0])),
            (Op::BranchConditional, _) => self.conditional(label, last, merge.map(|merge| merge.word(0)).transpose()?),
            (Op::Switch, Some(merge)) => self.switch(label, last, merge.word(0)?),
            _ => self.end_path(last).map(|()| None),
        }
    }

    /// A selection with only one way in, which serves as something to break out of.
    pub(super) fn breakable(&mut self, from: u32, to: u32, after: u32) -> Result<Option<u32>> {
        self.open(Some(after), None)?;
        self.branch(from, to)?;
        Ok(self.close().then_some(after))
    }

    fn conditional(&mut self, from: u32, inst: Instruction, after: Option<u32>) -> Result<Option<u32>> {
        let condition = self.operand(inst, 0)?;
        self.expect_type(condition, Type::BOOL, "a condition")?;
        let targets = [inst.word(1)?, inst.word(2)?];
        if targets[0] == targets[1] {
            return match after {
                Some(after) => self.breakable(from, targets[0], after),
                None => self.store_phis(from, targets[0]).map(|()| Some(targets[0])),
            };
        }
        // Without a merge block one side jumps, and the other goes on after the `if`: the one that jumps less far.
        let distance = |label: u32| match self.ids.get(label).meaning {
            Meaning::Join(index) => 1 + self.joins.len() - index as usize,
            Meaning::LoopHeader(_) => 1,
            _ => 0,
        };
        let onward = after.is_none().then(|| targets[usize::from(distance(targets[1]) < distance(targets[0]))]);
        ensure!(after.is_some() || targets.iter().any(|&label| self.is_jump(label)), "a selection has no merge block");
        let (region, _) = self.builder.begin_region(RegionKind::If, &[condition]);
        self.open(after, Some(region))?;
        for target in targets {
            self.begin_arm(region);
            if Some(target) == onward {
                self.leave(self.joins.len() - 1)
            } else {
                self.branch(from, target)?
            }
            self.end_arm();
        }
        let reached = self.close();
        match onward {
            Some(onward) => self.store_phis(from, onward).map(|()| Some(onward)),
            None => Ok(after.filter(|_| reached)),
        }
    }

    /// Reads a terminator that has no successor.
    fn end_path(&mut self, inst: Instruction) -> Result<()> {
        let call = *self.calls.last().expect("blocks are in functions");
        match inst.op {
            Op::Return => {
                ensure!(self.types[call.result_type].kind == Kind::Void, "a function returns without its result");
                self.leave(call.join);
            }
            Op::ReturnValue => {
                self.return_value(call, self.object(inst.word(0)?)?)?;
                self.leave(call.join);
            }
            Op::Kill | Op::TerminateInvocation => {
                self.stage_effect(inst, prismc_ir::Stage::Fragment, Ir::Discard)?;
                self.builder.effect(Ir::Unreachable, &[]);
            }
            Op::Unreachable => _ = self.builder.effect(Ir::Unreachable, &[]),
            Op::Switch => bail!("a switch has no merge block"),
            op if !self.options.for_spirv => unsupported!("Op{op:?}"),
            _ => {
                self.carry(inst)?;
                self.builder.effect(Ir::Unreachable, &[]);
            }
        }
        Ok(())
    }

    fn return_value(&mut self, mut call: Call, result: Entry) -> Result<()> {
        ensure!(self.types.agree(result.ty, call.result_type), "a function returns a value of the wrong type");
        if call.variable.is_none() && self.falls_into(call.join) {
            call.result = result;
        } else {
            let variable = call.variable.map_or_else(|| self.temporary(call.result_type), Ok)?;
            call.variable = Some(variable);
            self.store(variable, result)?;
        }
        *self.calls.last_mut().expect("blocks are in functions") = call;
        Ok(())
    }

    fn call_instruction(&mut self, inst: Instruction) -> Result<()> {
        let pos = self.builder.pos;
        let result = self.call(inst.word(2)?, inst.rest(3)?)?;
        self.builder.pos = pos;
        if result.meaning == Meaning::Undefined { Ok(()) } else { self.define(inst, result) }
    }

    /// Inlines a function. The result is `Undefined` if it has none or never returns.
    pub(super) fn call(&mut self, function: u32, arguments: &[u32]) -> Result<Entry> {
        if self.calls.iter().any(|call| call.function == function) {
            let name = Some(self.module.name(function)).filter(|name| !name.is_empty());
            bail!("the function {} is recursive", name.unwrap_or_else(|| format!("%{function}")));
        }
        let header = self.module.function(function)?;
        let entry_label = self.bind_parameters(header, arguments)?;
        self.calls_started += 1;
        self.calls.push(Call {
            function,
            number: self.calls_started,
            join: self.joins.len(),
            result_type: self.ty(header.word(0)?)?,
            variable: None,
            result: Entry::default(),
        });
        self.open(None, None)?;
        self.walk(entry_label)?;
        let returns = self.close();
        match self.calls.pop().expect("it was pushed above") {
            Call { variable: Some(variable), .. } if returns => self.load(variable),
            call => Ok(call.result),
        }
    }

    /// Returns the label of the function's first block.
    fn bind_parameters(&mut self, header: Instruction, arguments: &[u32]) -> Result<u32> {
        let mut arguments = arguments.iter();
        for inst in instructions(self.module.words, header.end()..self.module.words.len()) {
            let inst = inst?;
            self.spend(1)?;
            match inst.op {
                Op::FunctionParameter => {
                    let Some(&argument) = arguments.next() else { bail!("a function gets too few arguments") };
                    self.define(inst, self.object(argument)?)?;
                }
                Op::Label => {
                    ensure!(arguments.next().is_none(), "a function gets too many arguments");
                    return inst.word(0);
                }
                Op::FunctionEnd => break,
                _ => {}
            }
        }
        bail!("a function without a body is called")
    }

    /// Gives the phis of `to` their values for the edge from `from`.
    fn store_phis(&mut self, from: u32, to: u32) -> Result<()> {
        let span = self.module.block(to)?;
        for inst in instructions(self.module.words, span.start as usize..span.phis_end as usize) {
            let inst = inst?;
            self.spend(1 + inst.operands.len() / 64)?;
            if inst.op == Op::Phi {
                self.store_phi(inst, from).map_err(|error| error.at(inst.at))?;
            }
        }
        Ok(())
    }

    fn store_phi(&mut self, phi: Instruction, from: u32) -> Result<()> {
        let Some(&[value, _]) = phi.rest(2)?.as_chunks().0.iter().find(|[_, parent]| *parent == from) else {
            bail!("a phi has no value for the edge from %{from}");
        };
        let variable = self.phi_variable(phi)?;
        self.store(variable, self.object(value)?)
    }

    fn phi_variable(&mut self, phi: Instruction) -> Result<Pointer> {
        let key = (phi.at as u32, self.calls.last().expect("phis are in functions").number);
        if let Some(&variable) = self.phis.get(&key) {
            return Ok(variable);
        }
        let variable = self.temporary(self.ty(phi.word(0)?)?)?;
        self.phis.insert(key, variable);
        Ok(variable)
    }

    /// Every phi is read at the top of its block, so the stores for one edge cannot disturb each other.
    pub(super) fn phi(&mut self, inst: Instruction) -> Result<()> {
        let variable = self.phi_variable(inst)?;
        let entry = self.load(variable)?;
        self.define(inst, entry)
    }

    /// Starts a switch region.
    pub(super) fn begin_switch(&mut self, cases: Vec<(u64, u32)>, selector: Value) -> RegionId {
        self.builder.begin_region(RegionKind::Switch(cases), &[selector]).0
    }
}
