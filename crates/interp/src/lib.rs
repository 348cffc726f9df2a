//! Runs prismc's IR on many lanes: the reference meaning of a shader.
