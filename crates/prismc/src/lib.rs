//! An optimizing GPU shader compiler and offline analyzer.
