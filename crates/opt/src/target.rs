//! All that the optimizer knows about a target.

use prismc_ir::{Alu, Scalar};

/// What a target can do, and what that costs. Costs are in scalar instructions.
#[derive(Clone, Copy, Debug)]
pub struct TargetOptions {
    /// Arithmetic works on one component at a time.
    pub scalar: bool,
    /// A scalar target that also has arithmetic on pairs of 16-bit values.
    pub packed_16: bool,
    /// It also makes a pair from two `f32` in one instruction, reads either half as an `f32` for free, and rounds pairs.
    /// The modifiers of its operands act on both halves, and include the absolute value.
    pub narrows_relaxed: bool,
    /// The lanes in a subgroup, if that is known.
    pub subgroup_size: Option<u32>,
    /// The most workgroups in each dimension of a dispatch.
    pub max_workgroups: [u32; 3],
    /// Whether the target has this operation on this type of (first) operand. Others are expanded.
    pub is_native: fn(Alu, Scalar) -> bool,
    /// Whether the hardware provides the global invocation id, where quads are not square.
    pub has_global_id: bool,
    /// Whether a fragment shader is given the reciprocal of `FragCoord.w`, as [`FragW`](prismc_ir::Builtin::FragW).
    pub has_frag_w: bool,
    /// Whether a shift and an add are one instruction.
    pub adds_shifted: bool,
    /// Whether accesses count in elements. A dynamic offset is then a [`Alu::Scale`], or that plus a constant.
    pub indexes_elements: bool,
    /// Whether uniform arithmetic costs nothing, since it goes to a [preamble](crate::preamble).
    pub has_preamble: bool,
    /// The most that both arms of a branch may cost for it to become selects.
    pub flatten_cost: u32,
    /// The most turns of a loop that is unrolled.
    pub unroll_turns: u32,
    /// The most that an unrolled loop may cost.
    pub unroll_cost: u32,
    /// Both limits are this many times higher for a straight loop that reads memory, so that its reads can overlap.
    pub reading_unroll_factor: u32,
    /// The most that it may cost where the source asks for it, or where it frees a local array from memory.
    pub needed_unroll_cost: u32,
    /// The most registers that values moved out of one loop may take.
    pub hoist_registers: u32,
    /// The most elements that a dynamic index may choose from with selects; larger arrays stay in memory.
    pub select_elements: u32,
    /// The most 32-bit words in one load that is the same in all lanes.
    pub uniform_load_words: u32,
}

impl TargetOptions {
    /// For SPIR-V output. A driver compiles it again, so trades of size for speed are left to the driver.
    pub const SPIRV: Self = Self {
        scalar: false,
        packed_16: false,
        narrows_relaxed: false,
        subgroup_size: None,
        max_workgroups: [u32::MAX; 3],
        is_native: |_, _| true,
        has_global_id: true,
        has_frag_w: false,
        adds_shifted: false,
        indexes_elements: false,
        has_preamble: false,
        flatten_cost: 4,
        unroll_turns: 32,
        unroll_cost: 64,
        reading_unroll_factor: 4,
        needed_unroll_cost: 64,
        hoist_registers: 4,
        select_elements: 0,
        uniform_load_words: 4,
    };

    /// A typical scalar GPU, for a target to start from.
    pub const SCALAR: Self = Self {
        scalar: true,
        packed_16: false,
        narrows_relaxed: false,
        subgroup_size: Some(64),
        max_workgroups: [u32::MAX, 65535, 65535],
        is_native: |_, _| true,
        has_global_id: false,
        has_frag_w: false,
        adds_shifted: true,
        indexes_elements: false,
        has_preamble: false,
        flatten_cost: 16,
        unroll_turns: 32,
        unroll_cost: 32 * 26,
        reading_unroll_factor: 1,
        needed_unroll_cost: 1 << 15,
        hoist_registers: 8,
        select_elements: 16,
        uniform_load_words: 16,
    };
}
