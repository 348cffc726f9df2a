//! The registry of targets, and the passes of the whole compiler.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};

const TARGETS: &[&dyn prismc_machine::target::Target] = &[
    #[cfg(feature = "amd")]
    &prismc_amd::Gfx1030,
    #[cfg(feature = "mali")]
    &&prismc_mali::G52,
    #[cfg(feature = "mali")]
    &&prismc_mali::G57,
    #[cfg(feature = "mali")]
    &&prismc_mali::G610,
    #[cfg(feature = "mali")]
    &&prismc_mali::G72,
    #[cfg(feature = "intel")]
    &prismc_intel::Gpu::Dg2,
    #[cfg(feature = "intel")]
    &prismc_intel::Gpu::Xe2,
    #[cfg(feature = "agx")]
    &prismc_agx::G13,
    #[cfg(feature = "r500")]
    &prismc_r500::Rv530,
];

/// A GPU to compile for. It parses from its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target(usize);

impl Target {
    /// Every target of this build whose hardware runs Vulkan. Each takes vertex, fragment and compute shaders.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        Vec::from_iter(Self::all_with_legacy().filter(|target| target.backend().runs_vulkan())).into_iter()
    }

    /// [`Target::all`] and `r500`, which refuses many shaders, and every compute shader.
    pub fn all_with_legacy() -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..TARGETS.len()).map(Self)
    }

    /// A short name, such as `rdna2`.
    pub fn name(self) -> &'static str {
        self.backend().name()
    }

    /// The hardware, in one line.
    pub fn description(self) -> &'static str {
        self.backend().description()
    }

    /// The names of the few [statistics](crate::Program::statistics) that say most about a shader's cost.
    pub fn key_statistics(self) -> &'static [&'static str] {
        self.backend().key_statistics()
    }

    /// Whether [`Options::subgroup_size`](crate::Options::subgroup_size) may ask it for this many lanes.
    pub fn has_subgroup_size(self, lanes: u32) -> bool {
        self.backend().has_subgroup_size(lanes)
    }

    /// Lists raw machine code, whoever made it. Without a subgroup size, the target's usual one is assumed.
    pub fn disassemble(self, code: &[u8], subgroup_size: Option<u32>) -> Result<String> {
        self.backend().disassemble(code, subgroup_size).map_err(Error::new)
    }

    pub(crate) fn backend(self) -> &'static dyn prismc_machine::target::Target {
        TARGETS[self.0]
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::all_with_legacy().find(|target| target.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names = Vec::from_iter(Self::all_with_legacy().map(Self::name)).join(", ");
            Error::new(format_args!("unknown target `{name}`; the targets are: {names}"))
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Target").field(&self.name()).finish()
    }
}

/// An optimization that [`Options`](crate::Options) can turn off or watch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pass {
    name: &'static str,
    description: &'static str,
}

impl Pass {
    /// Stands for every pass but `idvs`, which decides how a shader is launched. [`Pass::all`] does not list it.
    pub const OPTIMIZATION: Self = Self { name: "optimization", description: "All of these together, except for idvs" };

    /// The passes on the IR, then those that targets run on machine code.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::of(Target::all_with_legacy())
    }

    pub(crate) fn of(targets: impl Iterator<Item = Target>) -> impl Iterator<Item = Self> {
        let shared = prismc_opt::Pass::ALL.iter().map(|pass| (pass.name(), pass.description()));
        let mut all: Vec<Self> = Vec::new();
        for (name, description) in shared.chain(targets.flat_map(|target| target.backend().passes()).copied()) {
            if all.iter().all(|pass| pass.name != name) {
                all.push(Self { name, description });
            }
        }
        all.into_iter()
    }

    /// Its name, such as `fuse-fma`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// What it does, in one line.
    pub fn description(self) -> &'static str {
        self.description
    }

    /// Whether it is the pass with this name, or stands for it.
    pub(crate) fn covers(self, name: &str) -> bool {
        self.name == name || (self == Self::OPTIMIZATION && name != "idvs")
    }

    pub(crate) fn named(name: &str) -> Result<Self> {
        let known = || Self::all().chain([Self::OPTIMIZATION]);
        known().find(|pass| pass.name == name).ok_or_else(|| {
            let names = Vec::from_iter(known().map(Self::name)).join(", ");
            Error::new(format_args!("unknown pass `{name}`; the passes are: {names}"))
        })
    }
}
