//! Works out local ids where the hardware does not count as the shader needs.
//!
//! ```text
//! input local_invocation_id.y    =>    urem (udiv (input local_invocation_index), size.x), size.y
//! ```

use prismc_ir::{Alu, Builtin, Type, Value};

use super::builtins::provided;
use crate::Emitter;

/// One component of the local id, in subgroups of `width` lanes.
pub fn compute(out: &mut Emitter, axis: u8, width: u32) -> Value {
    let [columns, rows, planes] = out.shader.workgroup_size;
    let (column, row) = if out.shader.square_quads {
        in_square_quads(out, width)
    } else {
        let index = provided(out, Builtin::LocalInvocationIndex, 0, Type::I32);
        if rows == 1 && planes == 1 {
            return index;
        }
        (out.with_int(Alu::URem, index, columns), out.with_int(Alu::UDiv, index, columns))
    };
    match axis {
        0 => column,
        1 if planes == 1 => row,
        1 => out.with_int(Alu::URem, row, rows),
        _ => out.with_int(Alu::UDiv, row, rows),
    }
}

/// The column and the row where each four lanes make a square, and squares fill a pair of rows at a time.
fn in_square_quads(out: &mut Emitter, width: u32) -> (Value, Value) {
    let (thread, lane) =
        (provided(out, Builtin::SubgroupId, 0, Type::I32), provided(out, Builtin::SubgroupInvocationId, 0, Type::I32));
    let start = out.with_int(Alu::IMul, thread, width);
    let place = out.exact(Alu::IAdd, &[start, lane]);
    let (quad, quads_in_row) = (out.with_int(Alu::UShr, place, 2), (out.shader.workgroup_size[0] / 2).max(1));
    let [column, row] = [(Alu::URem, 0), (Alu::UDiv, 1)].map(|(part, bit)| {
        let pair = out.with_int(part, quad, quads_in_row);
        let (first, shifted) = (out.with_int(Alu::Shl, pair, 1), out.with_int(Alu::UShr, place, bit));
        let inside = out.with_int(Alu::And, shifted, 1);
        out.exact(Alu::Or, &[first, inside])
    });
    (column, row)
}
