//! The structured SSA form that prismc optimizes.
