//! Comparing the forms that a shader takes on its way to machine code. `docs/checking.md` explains the steps.

use prismc_check::{Bounds, Case};
use prismc_interp::Deviant;
use prismc_ir::Shader;
use prismc_workload::{Outcome, RunError, Workload};

pub use prismc_check::Verdict;

use crate::error::Result;
use crate::{EntryPoint, Options, Pass, Target};

/// The subgroup size at which IR is compared when no target or option gives one.
const USUAL_SUBGROUP_SIZE: u32 = 64;

/// What one step of a check has shown.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// What was under test, such as `optimizer` or `rdna2 machine code`.
    pub step: String,
    /// What it has shown.
    pub verdict: Verdict,
}

/// Workloads with a reference's runs, or why there are none.
type Cases = Result<Vec<Case>, String>;

fn interpret(shader: &Shader, workload: &Workload, subgroup_size: u32) -> Result<Outcome, RunError> {
    Ok(prismc_interp::run(shader, workload, &prismc_check::options(subgroup_size))?.outcome)
}

fn rerun(cases: &Cases, shader: &Shader, options: &prismc_interp::Options) -> Cases {
    prismc_check::rerun(cases.as_ref().map_err(String::clone)?, shader, options)
}

fn with_cases(cases: &Cases, compare: impl FnOnce(&[Case]) -> Verdict) -> Verdict {
    cases.as_deref().map_or_else(|reason| Verdict::Inconclusive(reason.clone()), compare)
}

/// Compares bit for bit where the reference has one answer, and elsewhere within Vulkan's precision.
fn bound_ir(reference: &Shader, cases: &Cases, candidate: &Shader, subgroup_size: u32) -> Verdict {
    let judge = |case: &Case| {
        let found = interpret(candidate, &case.workload, subgroup_size);
        Bounds::new(reference, case, subgroup_size, Deviant::Compiler).judge(found, None)
    };
    with_cases(cases, |cases| prismc_check::over_cases(cases, judge))
}

/// Compares bit for bit.
fn compare_ir(reference: &Shader, cases: &Cases, candidate: &Shader, subgroup_size: u32) -> Verdict {
    with_cases(cases, |cases| {
        prismc_check::check(reference, cases, |workload| interpret(candidate, workload, subgroup_size))
    })
}

/// Takes one step. After a mismatch, it is taken again without each pass in turn, to say which are involved.
fn step(name: String, options: &Options, compare: impl Fn(&Options) -> Result<Verdict>) -> Result<Comparison> {
    let mut verdict = compare(options)?;
    if let Verdict::Mismatch(message) = &mut verdict {
        let cures =
            |pass: &&str| options.unwatched().disable(pass).and_then(|fewer| compare(&fewer)) == Ok(Verdict::Pass);
        let involved = Vec::from_iter(Pass::all().map(Pass::name).filter(cures));
        if !involved.is_empty() {
            *message += &format!("; it passes with --disable {}", involved.join(" or "));
        }
    }
    Ok(Comparison { step: name, verdict })
}

/// A shader as it was read, and workloads for it.
struct Reference {
    shader: Shader,
    /// Without float freedoms. The interpreter gives the same for both.
    exact: Shader,
    subgroup_size: u32,
    cases: Cases,
}

impl Reference {
    fn new(shader: Shader, subgroup_size: u32) -> Self {
        let mut exact = shader.clone();
        exact.func.make_exact();
        Self { cases: prismc_check::cases(&shader, subgroup_size), shader, exact, subgroup_size }
    }
}

impl EntryPoint<'_> {
    /// Runs the shader on seeded inputs before and after the optimizer, and for each target before and after lowering
    /// and as machine code in its simulator, and compares the results.
    pub fn check(&self, targets: &[Target]) -> Result<Vec<Comparison>> {
        let (shader, options) = (self.read()?, self.source.options.clone().verify(true));
        let sizes = targets.iter().map(|&target| self.subgroup_size(target, &shader)).collect::<Result<Vec<_>>>()?;
        let first_size = sizes.first().copied().or(options.subgroup_size).unwrap_or(USUAL_SUBGROUP_SIZE);
        let mut reference = Reference::new(shader, first_size);
        let mut comparisons = vec![step("optimizer".into(), &options, |options| {
            let mut optimized = reference.exact.clone();
            options.run_optimizer(&mut optimized);
            Ok(compare_ir(&reference.exact, &reference.cases, &optimized, first_size))
        })?];
        for (&target, size) in targets.iter().zip(sizes) {
            if size != reference.subgroup_size {
                reference = Reference::new(reference.shader, size);
            }
            comparisons.extend(self.check_target(target, &reference, &options)?);
        }
        Ok(comparisons)
    }

    fn check_target(&self, target: Target, reference: &Reference, options: &Options) -> Result<[Comparison; 4]> {
        let Reference { ref shader, ref exact, subgroup_size, ref cases } = *reference;
        let run_options = prismc_check::options(subgroup_size);

        let plain = self.lower(target, exact.clone(), &options.clone().optimize(false))?.shader;
        let plain_cases = rerun(cases, &plain, &run_options);
        let lowering =
            Comparison { step: format!("{target} lowering"), verdict: bound_ir(exact, cases, &plain, subgroup_size) };
        let optimizations = step(format!("{target} optimizations"), options, |options| {
            let optimized = self.lower(target, exact.clone(), options)?.shader;
            Ok(compare_ir(&plain, &plain_cases, &optimized, subgroup_size))
        })?;
        let freedoms = step(format!("{target} float freedoms"), options, |options| {
            Ok(bound_ir(shader, cases, &self.lower(target, shader.clone(), options)?.shader, subgroup_size))
        })?;
        let machine_code = step(format!("{target} machine code"), options, |options| {
            let lowered = self.lower(target, shader.clone(), options)?;
            let code = self.generate(&lowered, options)?.executable;
            Ok(with_cases(&rerun(cases, &lowered.shader, &run_options), |cases| {
                prismc_check::check(&lowered.shader, cases, |workload| code.simulate(workload))
            }))
        })?;
        Ok([lowering, optimizations, freedoms, machine_code])
    }
}

#[cfg(all(test, feature = "glsl"))]
mod tests {
    use super::*;
    use crate::Source;

    /// How many words a shader's code has, and in how many of them one flipped bit is reported as a mismatch.
    fn damage_each_word(example: &str, target: Target) -> (usize, usize) {
        let options = Options::new();
        let source = Source::open(format!("{}/../../examples/{example}", env!("CARGO_MANIFEST_DIR")), &options).unwrap();
        let entry = source.only_entry_point().unwrap();
        let lowered = entry.lower(target, entry.read().unwrap(), &options).unwrap();
        let cases = prismc_check::cases(&lowered.shader, lowered.subgroup_size).unwrap();
        let mut code = entry.generate(&lowered, &options).unwrap().executable;
        let size = code.statistics().unwrap().into_iter().find(|statistic| statistic.0 == "Code size").unwrap().1;
        let mut verdict_with = |byte: usize, flipped: u8| {
            code.code_mut()[byte] ^= flipped;
            let verdict = prismc_check::check(&lowered.shader, &cases, |workload| code.simulate(workload));
            code.code_mut()[byte] ^= flipped;
            verdict
        };
        assert_eq!(verdict_with(0, 0), Verdict::Pass);
        let words = size as usize / 4;
        let is_caught = |word: &usize| matches!(verdict_with(4 * word + word % 4, 1 << (word % 7)), Verdict::Mismatch(_));
        (words, (0..words).filter(is_caught).count())
    }

    #[test]
    fn damaged_binaries_are_caught() {
        for target in Target::all() {
            for example in ["lighting.frag", "skinning.vert", "prefix_sum.comp"] {
                // Some bits do no harm: those of cache policies, hints, stricter waits, and the ends of literals.
                let (words, caught) = damage_each_word(example, target);
                assert!(words > 20 && 4 * caught >= 3 * words, "{example} on {target}: {caught} of {words}");
            }
        }
    }
}
