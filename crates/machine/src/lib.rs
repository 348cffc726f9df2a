//! What prismc's back ends share: machine IR, scheduling, spilling and register allocation.
