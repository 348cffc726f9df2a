//! GLSL and WGSL to SPIR-V.
