//! What a shader runs on and what it produces: buffers, images and stage inputs and outputs.
