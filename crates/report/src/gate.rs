//! Which changes from a baseline a project does not accept.

use std::str::FromStr;

use prismc_render::text::{number, printable};

use crate::compare::{Change, Section};
use crate::format::signed_change;
use crate::statistic::Statistic;
use crate::summary::Pair;
use crate::{Collection, Report};

/// How much worse a statistic may get in any one shader. It parses from `NAME=5%`, `NAME=2`, or a limit alone.
#[derive(Clone, Debug)]
pub struct Threshold {
    /// Without one, it is for each of a target's key statistics.
    statistic: Option<Statistic>,
    limit: f64,
    is_percent: bool,
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, limit) = text.rsplit_once('=').map_or((None, text), |(name, limit)| (Some(name), limit));
        let (limit, is_percent) = limit.trim().strip_suffix('%').map_or((limit, false), |limit| (limit, true));
        match limit.trim().parse::<f64>() {
            Ok(limit) if limit >= 0.0 => Ok(Self { statistic: name.map(Statistic::named), limit, is_percent }),
            _ => Err("expected [STATISTIC=]LIMIT, such as instructions=5% or vgprs=0".to_owned()),
        }
    }
}

impl Threshold {
    fn is_passed_by(&self, values: Pair) -> bool {
        let worse_by = values.difference().abs();
        // Multiplying keeps a change of exactly the limit within it.
        if self.is_percent { worse_by * 100.0 > self.limit * values.before } else { worse_by > self.limit }
    }
}

/// How a run stands against its baseline.
pub struct Gate {
    /// A line for each statistic of each shader that got worse past its threshold, or that newly spills.
    pub regressions: Vec<String>,
    /// The shaders that both have.
    pub compared: usize,
    /// The shaders that the baseline lacks, and those that only it has.
    pub new: usize,
    pub missing: usize,
}

impl Gate {
    /// Without thresholds, no key statistic may get worse at all. Fails if a threshold names a statistic that `current`
    /// does not have.
    pub fn check(
        baseline: &Collection,
        current: &Collection,
        thresholds: &[Threshold],
        key_statistics: &[&str],
    ) -> Result<Self, String> {
        let mut named = thresholds.iter().filter_map(|threshold| threshold.statistic.as_ref());
        if let Some(unknown) = named.find(|statistic| current.column(statistic).is_none()) {
            let known = Vec::from_iter(current.statistics.iter().map(|statistic| &*statistic.name)).join(", ");
            return Err(format!("there is no statistic `{}`; the statistics are: {known}", unknown.name));
        }
        let strict = [Threshold { statistic: None, limit: 0.0, is_percent: false }];
        let thresholds = if thresholds.is_empty() { &strict } else { thresholds };
        let mut gate = Self { regressions: Vec::new(), compared: 0, new: 0, missing: 0 };
        for section in &Report::by_target(baseline, current).sections {
            gate.compared += section.shared.len();
            gate.new += section.gained.len();
            gate.missing += section.lost.len();
            let mut found = Vec::new();
            for change in section.changed() {
                found.extend(regressions(section, change, threshold_for(change.statistic, thresholds, key_statistics)));
            }
            found.sort_by_key(|regression| regression.0);
            gate.regressions.extend(found.into_iter().map(|regression| regression.1));
        }
        Ok(gate)
    }
}

/// The last one that names the statistic, or else the last one for all key statistics.
fn threshold_for<'t>(statistic: &Statistic, thresholds: &'t [Threshold], keys: &[&str]) -> Option<&'t Threshold> {
    let own = thresholds.iter().rfind(|it| it.statistic.as_ref().is_some_and(|named| named.key == statistic.key));
    let is_key = keys.iter().any(|key| Statistic::named(key).key == statistic.key);
    own.or_else(|| thresholds.iter().rfind(|threshold| is_key && threshold.statistic.is_none()))
}

/// Each with the index of its shader.
fn regressions(section: &Section, change: &Change, threshold: Option<&Threshold>) -> Vec<(usize, String)> {
    let lines = change.hurt.deltas.iter().filter_map(|delta| {
        let reason = match threshold.filter(|threshold| threshold.is_passed_by(delta.values)) {
            _ if change.statistic.counts_spills() && delta.values.before == 0.0 => "newly spills".to_owned(),
            Some(passed) => format!("allowed: {}{}", number(passed.limit), if passed.is_percent { "%" } else { "" }),
            None => return None,
        };
        let (shader, name, values) =
            (section.shared[delta.shader], &change.statistic.name, signed_change(delta.values));
        let line = format!("{shader} on {}: {name} {values}; {reason}", section.target);
        Some((delta.shader, printable(&line).into_owned()))
    });
    lines.collect()
}
