//! Checks that a shader keeps the IR's rules: nesting and scoping here, and the rest in [`declarations`] and [`types`].

mod declarations;
mod types;

use crate::text::instruction_text;
use crate::{Block, Function, IdVec, Op, RegionId, RegionKind, Shader, Slot, Stage, Type, Value};

/// The first broken rule that [`verify`] found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {message}")]
pub struct VerifyError {
    /// The instruction as the text form shows it, after its line in the source if that is known; or a variable.
    pub place: String,
    pub message: String,
}

/// The rule that is broken, if any.
type Checked = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($message)*));
        }
    };
}
use require;

/// Checks scoping, the shape of regions, that exits match their regions, and the number and types of all operands.
/// It takes for granted that ids are those of this shader.
pub fn verify(shader: &Shader) -> Result<(), VerifyError> {
    declarations::check(shader)?;
    let func = &shader.func;
    if func.blocks[Function::BODY].is_empty() {
        return Err(VerifyError { place: "the body".into(), message: "it must end with `return`".into() });
    }
    let mut verifier = Verifier {
        shader,
        states: IdVec::filled(func.insts.len(), State::Unseen),
        entered: IdVec::filled(func.regions.len(), false),
        open: Vec::new(),
        outputs: Vec::new(),
    };
    verifier.block(Function::BODY).map_err(|(value, message)| {
        let text = instruction_text(shader, value);
        let place = match shader.positions.get(func[value].pos) {
            Some(position) if position.line != 0 => format!("line {}: `{text}`", position.line),
            _ => format!("`{text}`"),
        };
        VerifyError { place, message }
    })
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Visible,
    OutOfScope,
}

struct Verifier<'a> {
    shader: &'a Shader,
    states: IdVec<Value, State>,
    entered: IdVec<RegionId, bool>,
    /// The enclosing regions.
    open: Vec<RegionId>,
    outputs: Vec<Slot>,
}

impl Verifier<'_> {
    fn block(&mut self, block: Block) -> Result<(), (Value, String)> {
        let func = &self.shader.func;
        let values = &func.blocks[block];
        for (index, &value) in values.iter().enumerate() {
            self.instruction(value, index + 1 == values.len()).map_err(|message| (value, message))?;
            self.states[value] = State::Visible;
            if let Op::Region(id) = func[value].op {
                let region = &func.regions[id];
                self.mark(&region.params, State::Visible);
                self.open.push(id);
                region.arms.iter().try_for_each(|&arm| self.block(arm))?;
                self.open.pop();
                self.mark(&region.params, State::OutOfScope);
                self.mark(&region.results, State::Visible);
            }
        }
        for &value in values {
            self.states[value] = State::OutOfScope;
            if let Op::Region(id) = func[value].op {
                self.mark(&func.regions[id].results, State::OutOfScope);
            }
        }
        Ok(())
    }

    fn mark(&mut self, values: &[Value], state: State) {
        values.iter().for_each(|&value| self.states[value] = state);
    }

    fn instruction(&mut self, value: Value, is_last: bool) -> Checked {
        let func = &self.shader.func;
        let (op, args) = (func[value].op, func.args(value));
        require!(self.states[value] == State::Unseen, "it is in two places");
        require!(op.is_terminator() || !is_last, "a block must end with a terminator");
        require!(!op.is_terminator() || is_last, "a terminator must end its block");
        for (index, &arg) in args.iter().enumerate() {
            let inst = &func[arg];
            require!(inst.op.is_global() || self.states[arg] == State::Visible, "operand {index} is not in scope");
            require!(!inst.ty.is_void(), "operand {index} has no value");
            if let Op::Const(bits) | Op::Spec { default: bits, .. } = inst.op {
                let fits = !inst.ty.is_vector() && bits <= inst.ty.scalar.mask();
                require!(fits, "operand {index} is no constant scalar of type {}", inst.ty);
            }
        }
        if let Op::Input(slot, ..) | Op::Output(slot) = op {
            require!(slot.exists(), "there is no such location or component");
            let is_builtin_input = matches!(op, Op::Input(Slot::Builtin(..), ..));
            require!(
                is_builtin_input || self.shader.stage != Stage::Compute,
                "a compute shader has only builtin inputs"
            );
        }
        match op {
            Op::Region(id) => self.region(id, args)?,
            Op::Exit(id) => {
                require!(self.open.contains(&id), "it is not inside that region");
                self.passes(args, &func.regions[id].results)?;
            }
            Op::Continue(id) => {
                require!(self.open.contains(&id), "it is not inside that region");
                require!(func.regions[id].kind == RegionKind::Loop, "that region is no loop");
                self.passes(args, &func.regions[id].params)?;
            }
            Op::Return => {
                require!(self.open.is_empty(), "only the body may return");
            }
            Op::Output(slot) => {
                require!(self.open.is_empty(), "only the body may write a lowered output");
                require!(!self.outputs.contains(&slot), "that output is written twice");
                self.outputs.push(slot);
            }
            _ => {}
        }
        types::check(self.shader, value)
    }

    /// Checks that `args` can become `targets`.
    fn passes(&self, args: &[Value], targets: &[Value]) -> Checked {
        let func = &self.shader.func;
        let types: Vec<Type> = targets.iter().map(|&target| func.ty(target)).collect();
        types::operands_are(func, args, &types)
    }

    fn region(&mut self, id: RegionId, args: &[Value]) -> Checked {
        let func = &self.shader.func;
        let region = &func.regions[id];
        require!(!std::mem::replace(&mut self.entered[id], true), "the region is in two places");
        require!(region.arms.iter().all(|&arm| !func.blocks[arm].is_empty()), "an arm is empty");
        for (index, &param) in (0..).zip(&region.params) {
            require!(func[param].op == Op::Param(id, index), "parameter {index} is {:?}", func[param].op);
        }
        for (index, &result) in (0..).zip(&region.results) {
            require!(func[result].op == Op::Result(id, index), "result {index} is {:?}", func[result].op);
        }
        require!(region.kind == RegionKind::Loop || region.params.is_empty(), "only a loop has parameters");
        let arms = region.arms.len();
        match &region.kind {
            RegionKind::If => {
                require!(arms == 2, "it has {arms} arms, not 2");
                types::operands_are(func, args, &[Type::BOOL])
            }
            RegionKind::Switch(cases) => {
                require!(arms > 0, "it has no arm");
                let selector = args.first().map_or(Type::I32, |&arg| func.ty(arg).element());
                require!(selector.scalar.is_int(), "the selector must be an integer");
                let in_range = |&(value, arm): &(u64, u32)| value <= selector.scalar.mask() && (arm as usize) < arms;
                require!(cases.iter().all(in_range), "a case's value or arm is out of range");
                let mut values: Vec<u64> = cases.iter().map(|case| case.0).collect();
                values.sort_unstable();
                require!(values.windows(2).all(|pair| pair[0] != pair[1]), "two cases have one value");
                types::operands_are(func, args, &[selector])
            }
            RegionKind::Loop | RegionKind::Scope => {
                require!(arms == 1, "it has {arms} arms, not 1");
                self.passes(args, &region.params)
            }
        }
    }
}

#[cfg(test)]
mod tests;
