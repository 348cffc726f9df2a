//! What the immediates of waits, barriers, messages and `s_setreg_b32` mean.

/// The message that asks for room for a group's exports.
pub(crate) const GS_ALLOC_REQ: i32 = 9;
/// For `s_setreg_b32`: all 32 bits of `FLAT_SCR_LO` and of `FLAT_SCR_HI`.
pub(crate) const FLAT_SCRATCH: [i32; 2] = [31 << 11 | 20, 31 << 11 | 21];

bitflags::bitflags! {
    /// What a `p_memory_barrier` waits for, in its `imm`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Barrier: i32 {
        /// Earlier LDS accesses.
        const LDS = 1 << 0;
        /// Earlier buffer, image and global loads, vector or scalar, and atomics that return a value.
        const LOADS = 1 << 1;
        /// Earlier buffer, image and global stores, and atomics that return nothing.
        const STORES = 1 << 2;
    }
}

/// A counter of operations in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    /// Vector memory instructions that return something.
    Vm,
    /// Exports.
    Exp,
    /// LDS and scalar memory.
    Lgkm,
    /// Vector memory instructions that return nothing. It has its own wait, `s_waitcnt_vscnt`.
    Vs,
}

impl Counter {
    pub const ALL: [Counter; 4] = [Self::Vm, Self::Exp, Self::Lgkm, Self::Vs];

    /// The most that it can count. Before it issues one more, the hardware waits.
    pub const fn limit(self) -> u8 {
        if matches!(self, Self::Exp) { 7 } else { 63 }
    }

    pub const fn name(self) -> &'static str {
        ["vmcnt", "expcnt", "lgkmcnt", "vscnt"][self as usize]
    }
}

/// The counts of an `s_waitcnt`: it waits until no more than so many operations are outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WaitCounts {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl WaitCounts {
    /// The largest counts, which wait for nothing.
    pub const NONE: WaitCounts =
        WaitCounts { vm: Counter::Vm.limit(), exp: Counter::Exp.limit(), lgkm: Counter::Lgkm.limit() };

    pub const fn from_imm(imm: i32) -> Self {
        WaitCounts {
            vm: (imm & 0xf | imm >> 10 & 0x30) as u8,
            exp: (imm >> 4 & 7) as u8,
            lgkm: (imm >> 8 & 0x3f) as u8,
        }
    }

    pub const fn imm(self) -> i32 {
        let vm = self.vm as i32;
        vm & 0xf | (vm & 0x30) << 10 | (self.exp as i32) << 4 | (self.lgkm as i32) << 8
    }

    pub const fn by_counter(self) -> [(Counter, u8); 3] {
        [(Counter::Vm, self.vm), (Counter::Exp, self.exp), (Counter::Lgkm, self.lgkm)]
    }
}
