//! The text form of the machine IR, for people and file tests.

use super::{Constraint, Function, Graph, InstId, Kind, Operand, Part, Reg, Value};
use crate::Machine;
use std::fmt::{self, Display, Formatter};

impl<Op: Copy> Function<Op> {
    /// The whole function as text.
    pub fn display<'a>(&'a self, machine: &'a impl Machine<Op = Op>) -> impl Display + 'a {
        Printer(move |f: &mut Formatter| self.write(machine, f))
    }

    /// One instruction as text.
    pub(crate) fn display_inst<'a>(&'a self, machine: &'a impl Machine<Op = Op>, inst: InstId) -> impl Display + 'a {
        Printer(move |f: &mut Formatter| self.write_inst(machine, inst, f))
    }

    fn write(&self, machine: &impl Machine<Op = Op>, f: &mut Formatter) -> fmt::Result {
        for id in self.block_ids() {
            let block = &self[id];
            write!(f, "b{}:", id.0)?;
            for (graph, name) in [(Graph::Lane, "lane"), (Graph::Wave, "wave")] {
                if !block.preds(graph).is_empty() {
                    write!(f, " {name}")?;
                    block.preds(graph).iter().try_for_each(|pred| write!(f, " b{}", pred.0))?;
                    write!(f, ";")?;
                }
            }
            if block.loop_depth > 0 {
                write!(f, " depth {}", block.loop_depth)?;
            }
            writeln!(f)?;
            for &inst in &block.insts {
                let margin = match self[inst].part {
                    Part::Head => "  ^ ",
                    Part::Tail => "  $ ",
                    Part::Phis | Part::Body | Part::Branch => "    ",
                };
                writeln!(f, "{margin}{}", self.display_inst(machine, inst))?;
            }
        }
        Ok(())
    }

    fn write_inst(&self, machine: &impl Machine<Op = Op>, inst: InstId, f: &mut Formatter) -> fmt::Result {
        for (i, result) in self.results(inst).iter().enumerate() {
            write_operand(machine, result, true, f)?;
            f.write_str(if i + 1 == self.results(inst).len() { " = " } else { ", " })?;
        }
        match &self[inst].kind {
            Kind::Op(op) => machine.write_op(op, f)?,
            Kind::Entry => f.write_str("entry")?,
            Kind::Phi => f.write_str("phi")?,
            Kind::Copy => f.write_str("copy")?,
            Kind::Collect => f.write_str("collect")?,
            Kind::Split => f.write_str("split")?,
            Kind::Swap => f.write_str("swap")?,
            Kind::Spill { slot } => write!(f, "spill[{slot}]")?,
            Kind::Reload { slot } => write!(f, "reload[{slot}]")?,
            Kind::Removed => f.write_str("removed")?,
        }
        for (i, operand) in self.operands(inst).iter().enumerate() {
            f.write_str(if i == 0 { " " } else { ", " })?;
            write_operand(machine, operand, false, f)?;
        }
        Ok(())
    }
}

fn write_operand(machine: &impl Machine, operand: &Operand, is_result: bool, f: &mut Formatter) -> fmt::Result {
    let write_reg = |reg: Reg, f: &mut Formatter| match reg.0.checked_sub(Reg::FIRST_RESERVED.0) {
        Some(index) => write!(f, "reserved{index}"),
        None => machine.write_reg(reg, operand.size(), f),
    };
    let temp = match operand.value() {
        Value::Temp(temp) => temp,
        Value::Const(bits) => return machine.write_constant(bits, f),
        Value::Undef => return f.write_str("undef"),
        Value::Physical(reg) => return write_reg(reg, f),
        Value::Block(block) => return write!(f, "b{}", block.0),
    };
    write!(f, "%{}", temp.index())?;
    if let Some(reg) = operand.reg() {
        f.write_str(":")?;
        return write_reg(reg, f);
    }
    if is_result {
        write!(f, ":{}{}", machine.registers().file(temp.file()).name, temp.size())?;
    }
    if operand.is_early_clobber() {
        f.write_str("!")?;
    }
    match operand.constraint() {
        Constraint::Any => Ok(()),
        Constraint::Fixed(reg) => f.write_str("@").and_then(|()| write_reg(reg, f)),
        Constraint::Prefer(reg) => f.write_str("~").and_then(|()| write_reg(reg, f)),
        Constraint::Tied(operand) => write!(f, "@#{operand}"),
        Constraint::PreferOperand(operand) => write!(f, "~#{operand}"),
        Constraint::PreferAfterPrevious => f.write_str("~+"),
    }
}

struct Printer<F>(F);

impl<F: Fn(&mut Formatter) -> fmt::Result> Display for Printer<F> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0(f)
    }
}
