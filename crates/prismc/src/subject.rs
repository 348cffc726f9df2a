//! The form of a shader that a check runs, and its workloads.
//!
//! The defaults of specialization constants are often placeholders with which the shader computes nothing. Such a
//! shader is checked with other values, and each step's name says which.

use std::collections::BTreeMap;

use prismc_check::{Case, Verdict};
use prismc_ir::Shader;

use crate::error::Result;
use crate::{Comparison, EntryPoint};

/// Workloads with a reference's runs, or why there are none.
pub(crate) type Cases = Result<Vec<Case>, String>;

/// What is tried in place of defaults that are 0. The first leaves them.
const FOR_ZERO: [u64; 3] = [0, 4, 1];

pub(crate) struct Subject {
    /// Unoptimized, with every specialization constant at its value.
    pub shader: Shader,
    pub cases: Cases,
    /// The values for specialization constants that the options gave, and those that were tried.
    pub overrides: Vec<(u32, String)>,
    /// How many of the overrides the options gave.
    given: usize,
}

impl Subject {
    pub fn comparison(&self, step: &str, verdict: Verdict) -> Comparison {
        let tried: String =
            self.overrides[self.given..].iter().map(|(id, value)| format!(" --spec {id}={value}")).collect();
        Comparison { step: if tried.is_empty() { step.to_owned() } else { format!("{step} with{tried}") }, verdict }
    }
}

/// Values to try, given each constant's id and default. Constants that share an id, as a workgroup size and the length
/// of its shared array do, take the largest of their defaults.
fn other_values(defaults: &[(u32, u64)], for_zero: u64) -> Vec<(u32, String)> {
    let mut values = BTreeMap::new();
    for &(id, default) in defaults {
        let value = values.entry(id).or_insert(0);
        *value = (*value).max(if default == 0 { for_zero } else { default });
    }
    values.retain(|&id, &mut value| defaults.iter().any(|&default| default.0 == id && default.1 != value));
    values.into_iter().map(|(id, value)| (id, value.to_string())).collect()
}

impl EntryPoint<'_> {
    /// The first specialization for which `search` finds workloads, or else the one that the options ask for.
    pub(crate) fn subject(&self, search: impl Fn(&Shader) -> Result<Cases>) -> Result<Subject> {
        let given = &self.source.options.specialization;
        let subject =
            |shader, overrides| Ok(Subject { cases: search(&shader)?, shader, overrides, given: given.len() });
        let asked = subject(self.read()?, given.clone())?;
        if asked.cases.is_ok() {
            return Ok(asked);
        }
        let Ok((module, program)) = self.read_spirv(given) else { return Ok(asked) };
        let mut defaults = module.specialization(&program);
        defaults.retain(|default| given.iter().all(|given| given.0 != default.0));
        let mut others = Vec::from(FOR_ZERO.map(|for_zero| other_values(&defaults, for_zero)));
        others.dedup();
        // The shader, or the target, may refuse a value.
        let attempt = |values: Vec<_>| {
            let overrides = [&given[..], &values].concat();
            subject(self.read_spirv(&overrides).ok()?.1.shader, overrides).ok().filter(|found| found.cases.is_ok())
        };
        Ok(others.into_iter().filter(|values| !values.is_empty()).find_map(attempt).unwrap_or(asked))
    }
}
