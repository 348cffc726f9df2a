//! The names of statistics. Each of Mesa's tools spells them its own way.

/// Mesa's names, each with the short one that its reports use, and any other spellings.
const NAMES: &[(&str, &str, &[&str])] = &[
    ("Instructions", "Instrs", &["inst", "Instruction count"]),
    ("Code size", "CodeSize", &["bytes"]),
    ("Spilled SGPRs", "SpillSGPRs", &[]),
    ("Spilled VGPRs", "SpillVGPRs", &[]),
    ("LDS size", "LDS", &[]),
    ("Scratch size", "Scratch", &[]),
    ("Subgroups per SIMD", "MaxWaves", &["Max Waves Per Core"]),
    ("Combined inputs", "Inputs", &[]),
    ("Combined outputs", "Outputs", &[]),
    ("Inverse Throughput", "InvThroughput", &[]),
    ("VMEM Clause", "VClause", &[]),
    ("SMEM Clause", "SClause", &[]),
    ("Pre-Sched SGPRs", "PreSGPRs", &[]),
    ("Pre-Sched VGPRs", "PreVGPRs", &[]),
    ("Arithmetic", "Arith", &[]),
    ("Texture", "Texture", &["t"]),
    ("Varying", "Varying", &["v"]),
    ("Load/store", "LDST", &["ls"]),
];

/// By [`Statistic::key`].
const MORE_IS_BETTER: [&str; 6] = ["subgroupspersimd", "threads", "threadcount", "waves", "maxdispatchwidth", "vopd"];
const SPILLS: [&str; 4] = ["spilledsgprs", "spilledvgprs", "spills", "spillcount"];

#[derive(Clone, Debug)]
pub(crate) struct Statistic {
    pub name: String,
    /// As fossil-db reports have it.
    pub short_name: String,
    /// The same for every spelling.
    pub key: String,
}

fn simplified(name: &str) -> String {
    name.chars().filter(|c| !matches!(c, ' ' | '-' | '_' | '/')).flat_map(char::to_lowercase).collect()
}

impl Statistic {
    pub fn named(spelling: &str) -> Self {
        let key = simplified(spelling);
        let known = NAMES.iter().find(|(name, short, others)| {
            [name, short].into_iter().chain(*others).any(|known| simplified(known) == key)
        });
        let (name, short_name) = known.map_or((spelling, spelling), |known| (known.0, known.1));
        Self { name: name.to_owned(), short_name: short_name.to_owned(), key: simplified(name) }
    }

    pub fn more_is_better(&self) -> bool {
        MORE_IS_BETTER.contains(&&*self.key)
    }

    pub fn counts_spills(&self) -> bool {
        SPILLS.contains(&&*self.key)
    }

    /// Drivers list hashes among their statistics, and fossilize-replay its own timings.
    pub fn is_measure(&self) -> bool {
        !self.key.ends_with("hash") && !self.key.ends_with("duration(ns)")
    }
}
