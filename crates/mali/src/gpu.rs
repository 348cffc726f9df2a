//! The chips.

use crate::isa::Architecture;

#[derive(Debug, PartialEq, Eq)]
pub struct Gpu {
    /// On the command line.
    pub name: &'static str,
    /// Arm's name for it.
    pub product: &'static str,
    pub description: &'static str,
    /// 6 and 7 are Bifrost, 9 and 10 Valhall.
    pub version: u8,
}

pub static G72: Gpu =
    Gpu { name: "mali-g72", product: "Mali-G72", description: "Arm Mali-G72 (Bifrost v6)", version: 6 };
pub static G52: Gpu =
    Gpu { name: "mali-g52", product: "Mali-G52", description: "Arm Mali-G52 (Bifrost v7)", version: 7 };
pub static G57: Gpu =
    Gpu { name: "mali-g57", product: "Mali-G57", description: "Arm Mali-G57 (Valhall v9)", version: 9 };
pub static G610: Gpu =
    Gpu { name: "mali-g610", product: "Mali-G610", description: "Arm Mali-G610 (Valhall v10)", version: 10 };

impl Gpu {
    pub fn architecture(&self) -> Architecture {
        if self.version < 9 { Architecture::Bifrost } else { Architecture::Valhall }
    }

    pub(crate) fn subgroup_size(&self) -> u32 {
        match self.version {
            6 => 4,
            7 => 8,
            _ => 16,
        }
    }

    /// Whether it runs twice the threads if they keep to r0 to r15 and r48 to r63.
    pub(crate) fn can_halve_registers(&self) -> bool {
        self.version >= 7
    }

    pub(crate) fn preloads_messages(&self) -> bool {
        self.version == 7
    }
}
