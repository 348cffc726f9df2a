//! Reads SPIR-V into prismc's IR and writes it back.
