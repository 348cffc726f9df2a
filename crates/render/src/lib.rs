//! What prismc's outputs for people share: tables, text that stays text, and the frame of an HTML page.

pub mod page;
mod table;
pub mod text;

pub use table::Table;
