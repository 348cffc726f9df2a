//! The lowering that all machine targets share. `docs/optimizer.md` describes the form that it ends in.
//!
//! The steps are apart so that optimizations can run between them: [`prepare`] and [`inputs`] first, then
//! [`select_arrays`] once loops are unrolled, then [`paths`], and [`accesses`] last.

mod accesses;
mod admit;
pub mod array_lengths;
mod builtins;
mod choice;
pub mod cubes;
mod editor;
pub(crate) mod helper_input;
mod initializers;
mod inputs;
pub mod local_ids;
pub mod lookups;
pub(crate) mod outputs;
mod paths;
pub mod rounding;
mod select_arrays;
pub mod subgroups;
mod switches;
mod waterfall;

use prismc_ir::{Op, Shader};

use crate::Error;
pub(crate) use accesses::accesses;
pub(crate) use inputs::{inputs, upper_slot};
pub(crate) use paths::paths;
pub(crate) use select_arrays::select_arrays;
pub use waterfall::make_descriptors_uniform;

/// Gives specialization constants their defaults. Turns switches into branches, and outputs into local variables that
/// are handed over at the end.
pub(crate) fn prepare(shader: &mut Shader) -> Result<(), Error> {
    admit::check(shader)?;
    for inst in shader.func.insts.iter_mut() {
        if let Op::Spec { default, .. } = inst.op {
            inst.op = Op::Const(default);
        }
    }
    switches::lower(&mut shader.func);
    outputs::lower(shader);
    Ok(())
}
