//! The conditions of scalar and vector comparisons.

use std::cmp::Ordering;

/// The set of relations under which a comparison holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Condition(u8);

impl Condition {
    pub const LESS: Condition = Condition(1);
    pub const GREATER: Condition = Condition(4);

    /// From its name in a mnemonic, such as `lt` or `nge`.
    pub fn named(name: &str) -> Option<Condition> {
        // In a name's position, bit 0 stands for less, bit 1 for equal, bit 2 for greater and bit 3 for unordered.
        const NAMES: [&str; 16] =
            ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"];
        let name = match name {
            "ne" => "lg",
            "t" => "tru",
            name => name,
        };
        NAMES.iter().position(|&known| known == name).map(|position| Condition(position as u8))
    }

    #[inline]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        let relation = match a.partial_cmp(&b) {
            Some(Ordering::Less) => 1,
            Some(Ordering::Equal) => 2,
            Some(Ordering::Greater) => 4,
            None => 8,
        };
        self.0 & relation != 0
    }
}
