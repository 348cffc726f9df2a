//! A Vulkan layer that optimizes each shader as an application creates it. `docs/layer.md` says how to use it.

mod calls;
mod loader;
mod modules;
