//! Compares ways of running a shader on seeded inputs.
