//! `dead-code` in place, for what the last sweep's rules left unused.
//!
//! ```text
//! a = fmul x, y
//! b = ffma x, y, z     =>     b = ffma x, y, z
//! ```

use prismc_ir::{Block, Function, Op, RegionKind, Shader, Value};

use super::edit;
use crate::Config;
use crate::emitter::Values;
use crate::liveness::Liveness;

pub(crate) fn run(shader: &mut Shader, config: Config) {
    let live = Liveness::new(shader, config);
    prune(&mut shader.func, &live, Function::BODY);
}

fn prune(func: &mut Function, live: &Liveness, block: Block) {
    let mut values = std::mem::take(&mut func.blocks[block]);
    values.retain(|&value| live.is_live(value) || func[value].op.is_terminator());
    for &value in &values {
        match func[value].op {
            Op::Region(region) => {
                for index in 0..func.regions[region].arms.len() {
                    prune(func, live, func.regions[region].arms[index]);
                }
                if func.regions[region].kind == RegionKind::Loop {
                    keep_live_operands(func, live, value, |func| &func.regions[region].params);
                }
                let data = &mut func.regions[region];
                data.params.retain(|&param| live.is_live(param));
                data.results.retain(|&result| live.is_live(result));
                (0..).zip(&data.params).for_each(|(index, &param)| func.insts[param].op = Op::Param(region, index));
                (0..).zip(&data.results).for_each(|(index, &value)| func.insts[value].op = Op::Result(region, index));
            }
            Op::Exit(region) => keep_live_operands(func, live, value, |func| &func.regions[region].results),
            Op::Continue(region) => keep_live_operands(func, live, value, |func| &func.regions[region].params),
            Op::Vec => {
                for index in 0..func.args(value).len() {
                    if !live.is_live(func.args(value)[index]) {
                        func.args_mut(value)[index] = edit::global(func, Op::Undef, func.ty(value).element());
                    }
                }
            }
            _ => {}
        }
    }
    func.blocks[block] = values;
}

/// Drops the operands of `user` that go to dead parameters or results.
fn keep_live_operands(func: &mut Function, live: &Liveness, user: Value, phis: impl Fn(&Function) -> &[Value]) {
    let pairs = func.args(user).iter().zip(phis(func));
    let kept: Values = pairs.filter(|pair| live.is_live(*pair.1)).map(|pair| *pair.0).collect();
    if kept.len() < func.args(user).len() {
        func.set_args(user, &kept);
    }
}
