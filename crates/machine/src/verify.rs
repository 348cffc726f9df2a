//! Checks the rules of the machine IR before allocation.

use crate::edges::phis;
use crate::liveness::Liveness;
use crate::{
    BlockId, Constraint, Error, Function, Graph, InstId, Kind, Machine, Operand, Part, RegClass, Registers, Temp, Value,
};

type Check = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Check {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Checks what the passes of this crate rely on, and names the first instruction or block that breaks a rule.
pub(crate) fn verify<M: Machine>(func: &Function<M::Op>, machine: &M) -> Result<(), Error> {
    let registers = machine.registers();
    let mut defined = vec![false; func.temp_count()];
    for block in func.block_ids() {
        check_edges(func, registers, block).map_err(|rule| Error::Invalid(format!("b{}: {rule}", block.0)))?;
        let mut verifier = BlockVerifier { func, registers, block, part: Part::Phis, flag_written: false };
        for &inst in &func[block].insts {
            let fresh = |temp: Temp| !std::mem::replace(&mut defined[temp.index()], true);
            require(func.results(inst).iter().filter_map(Operand::as_temp).all(fresh), "a temporary is defined twice")
                .and_then(|()| verifier.check(inst))
                .map_err(|rule| {
                    Error::Invalid(format!("b{}: `{}`: {rule}", block.0, func.display_inst(machine, inst)))
                })?;
        }
    }
    // A use that its definition does not dominate is live all the way back to a block without predecessors.
    let liveness = Liveness::compute(&mut func.clone(), registers)?;
    for block in func.block_ids() {
        if let Some(temp) = liveness.live_in(block).find(|&temp| func[block].preds(registers.graph(temp)).is_empty()) {
            let graph = registers.graph(temp);
            let message = format!("a {graph:?} path from b{} reads %{} without defining it", block.0, temp.index());
            return Err(Error::Invalid(message));
        }
    }
    Ok(())
}

fn check_edges<Op: Copy>(func: &Function<Op>, registers: &Registers, block: BlockId) -> Check {
    for graph in Graph::BOTH {
        let preds = func[block].preds(graph);
        let mut neighbours = preds.iter().chain(func[block].succs(graph));
        require(
            neighbours.all(|other| other.index() < func.blocks.len()),
            "an edge to a block that was never started",
        )?;
        require(preds.first().is_none_or(|&first| first < block), "the first predecessor must come earlier")?;
        if preds.iter().any(|&pred| pred >= block) {
            require(preds[1..].iter().all(|&pred| pred >= block), "a loop has one entry edge")?;
        }
        let of_graph = |result: &Operand| result.as_temp().is_some_and(|temp| registers.graph(temp) == graph);
        if preds.len() > 1 || phis(func, block).any(|phi| func.results(phi).iter().any(of_graph)) {
            let critical = ["a critical lane edge leads here", "a critical wave edge leads here"][graph as usize];
            require(preds.iter().all(|&pred| func[pred].succs(graph).len() == 1), critical)?;
        }
    }
    Ok(())
}

struct BlockVerifier<'a, Op> {
    func: &'a Function<Op>,
    registers: &'a Registers,
    block: BlockId,
    /// The part of the previous instruction.
    part: Part,
    flag_written: bool,
}

impl<Op: Copy> BlockVerifier<'_, Op> {
    fn check(&mut self, inst: InstId) -> Check {
        let (results, operands) = (self.func.results(inst), self.func.operands(inst));
        self.check_place(inst)?;
        self.check_shape(inst)?;
        results.iter().try_for_each(|result| self.check_result(result, operands))?;
        results.iter().chain(operands).try_for_each(|operand| self.check_temp(operand))?;
        let is_flag = |operand: &Operand| self.registers.is_flag(operand);
        require(self.flag_written || !operands.iter().any(is_flag), "the flag is read before this block writes it")?;
        self.flag_written |= results.iter().any(is_flag);
        Ok(())
    }

    fn check_place(&mut self, inst: InstId) -> Check {
        let (part, kind) = (self.func[inst].part, &self.func[inst].kind);
        let previous = std::mem::replace(&mut self.part, part);
        require(previous <= part, "the parts of the block are out of order")?;
        require((part == Part::Phis) == matches!(kind, Kind::Phi | Kind::Entry), "only phis and the entry go first")?;
        let temps = |operands| <[Operand]>::iter(operands).filter_map(Operand::as_temp);
        let (results, operands) = (self.func.results(inst), self.func.operands(inst));
        if temps(results).chain(temps(operands)).any(|temp| self.registers.graph(temp) == Graph::Lane) {
            let lanes_branch_alone = part == Part::Branch && self.registers.exec.is_none();
            require(
                matches!(part, Part::Phis | Part::Body) || lanes_branch_alone,
                "a lane-file temporary outside the body",
            )?;
        }
        if part == Part::Branch {
            let may_read = previous != Part::Branch && self.func[self.block].succs(Graph::Wave).len() > 1;
            require(temps(results).next().is_none(), "a branch defines a temporary")?;
            require(may_read || temps(operands).next().is_none(), "this branch may not read a temporary")?;
        }
        Ok(())
    }

    fn check_shape(&self, inst: InstId) -> Check {
        let (results, operands) = (self.func.results(inst), self.func.operands(inst));
        let total = |operands: &[Operand]| operands.iter().map(|operand| u32::from(operand.size())).sum::<u32>();
        let same_size = |result: &Operand, operand: &Operand| {
            require(result.size() == operand.size(), "a result and its operand differ in size")?;
            self.check_source(result, operand)
        };
        match (&self.func[inst].kind, results, operands) {
            (Kind::Op(_), ..) => Ok(()),
            (Kind::Entry, _, []) => {
                require(self.func.blocks[0].insts.first() == Some(&inst), "the entry must be the first instruction")?;
                let fixed = |result: &Operand| matches!(result.constraint(), Constraint::Fixed(_));
                require(results.iter().all(fixed), "the entry's results must be fixed")
            }
            (Kind::Phi, [result], _) => {
                let graph = self.registers.graph(result.as_temp().ok_or("a phi defines a temporary")?);
                require(operands.len() == self.func[self.block].preds(graph).len(), "one operand a predecessor")?;
                require(!result.is_constrained(), "a phi cannot be fixed")?;
                operands.iter().try_for_each(|operand| same_size(result, operand))
            }
            (Kind::Copy, ..) if results.len() == operands.len() => {
                results.iter().zip(operands).try_for_each(|(result, operand)| same_size(result, operand))
            }
            (Kind::Collect, [result], _) => {
                require(total(results) == total(operands), "the parts do not add up to the tuple")?;
                operands.iter().try_for_each(|operand| self.check_source(result, operand))
            }
            (Kind::Split, _, [operand]) => {
                require(total(results) == total(operands), "the parts do not add up to the tuple")?;
                results.iter().try_for_each(|result| self.check_source(result, operand))
            }
            (Kind::Removed, ..) => Err("removed instructions must be swept"),
            (Kind::Swap | Kind::Spill { .. } | Kind::Reload { .. }, ..) => Err("only allocation makes this"),
            _ => Err("the wrong number of results or operands"),
        }
    }

    /// Whether `source` can be copied to `result`.
    fn check_source(&self, result: &Operand, source: &Operand) -> Check {
        let to = result.as_temp().ok_or("a copy's result must be a temporary")?;
        let tied = matches!(result.constraint(), Constraint::Tied(_)) || result.is_early_clobber();
        require(!tied && !source.is_constrained(), "a copy can only have its results fixed")?;
        match source.value() {
            Value::Temp(from) => {
                let broadcast = (self.registers.graph(from), self.registers.graph(to)) == (Graph::Wave, Graph::Lane);
                require(from.file() == to.file() || broadcast, "there is no copy between these files")
            }
            Value::Const(_) | Value::Undef => Ok(()),
            Value::Physical(_) | Value::Block(_) => Err("a copy reads temporaries and constants only"),
        }
    }

    fn check_result(&self, result: &Operand, operands: &[Operand]) -> Check {
        let Some(temp) = result.as_temp() else {
            return require(result.as_physical().is_some(), "a result is a temporary or a physical register");
        };
        let Constraint::Tied(index) = result.constraint() else { return Ok(()) };
        let tied = operands.get(usize::from(index)).ok_or("tied to an operand that is not there")?;
        let same_class = tied.as_temp().is_some_and(|other| other.class() == temp.class());
        require(same_class || tied.is_undef(), "a tied operand is a temporary of the same class, or undefined")?;
        let fixes_it = |other: &Operand| same_class && other.as_temp() == tied.as_temp() && other.is_constrained();
        require(!operands.iter().any(fixes_it), "a tied operand cannot be fixed")
    }

    fn check_temp(&self, operand: &Operand) -> Check {
        let Some(temp) = operand.as_temp() else { return Ok(()) };
        let class = temp.class();
        let info = self.registers.files.get(class.file.index()).ok_or("no such register file")?;
        require(
            (1..=RegClass::MAX_SIZE).contains(&class.size) && class.align.is_power_of_two(),
            "a bad register class",
        )?;
        require(operand.reg().is_none(), "a temporary has a register already")?;
        let Constraint::Fixed(reg) = operand.constraint() else { return Ok(()) };
        let exists = info.is_general(reg, class.size) || info.is_special(reg, class.size);
        require(exists && reg.0.is_multiple_of(class.align.into()), "fixed to a register outside its class")
    }
}
