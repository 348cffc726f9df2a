//! The optimizer of prismc: passes and algebraic rules.
