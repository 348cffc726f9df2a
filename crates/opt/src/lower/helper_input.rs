//! The input `helper_invocation` says whether a lane started as a helper. Hardware tells only whether it is one now, so
//! the input is read before anything can demote the lane.

use prismc_ir::{Builtin, Function, Op, Shader, Slot, Stage, Value};

pub(crate) fn read_first(shader: &mut Shader) {
    let func = &mut shader.func;
    let is_input = |op: Op| matches!(op, Op::Input(Slot::Builtin(Builtin::HelperInvocation, _), ..));
    if shader.stage != Stage::Fragment || !func.insts.iter().any(|inst| is_input(inst.op)) {
        return;
    }
    let mut reads: Vec<Value> = Vec::new();
    func.walk(Function::BODY, &mut |value| reads.extend(is_input(func[value].op).then_some(value)));
    for block in func.blocks.ids() {
        func.blocks[block].retain(|&value| !is_input(func.insts[value].op));
    }
    func.blocks[Function::BODY].splice(0..0, reads);
}
