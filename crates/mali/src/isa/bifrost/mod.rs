//! Bifrost's encoding.
//!
//! A *clause* is a header, up to eight *tuples*, and constants. A tuple is an instruction for the FMA unit, one for the
//! ADD unit, and a block that names the registers that they read, and those that the tuple before them writes.

mod clause;
mod constants;
mod quadwords;
mod texture;
mod tuple;

use std::sync::LazyLock;

pub(super) use clause::decode;
pub use clause::{Clause, MOST_TUPLES};
pub(crate) use constants::{Fau, Pool};
pub(crate) use texture::{Indices, TextureKind, TextureOperation};
pub use tuple::Tuple;
pub(crate) use tuple::{UNITS, can_take_fma_result, can_take_previous_result, form_of, port_write};

use super::{Table, Traits};

/// The slots that any message may use.
pub(crate) const GENERAL_SLOTS: u8 = 6;

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    Table::parse(include_str!("bifrost.table"), |form| {
        let order = if form.traits.contains(Traits::ORDERED) { 1 << tuple::ORDERED_BIT } else { 0 };
        form.variable |= form.sources.iter().fold(order, |bits, source| bits | 7 << source.start);
    })
});
