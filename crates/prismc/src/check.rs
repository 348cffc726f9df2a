//! Comparing the forms that a shader takes on its way to machine code. `docs/checking.md` explains the steps.

use std::borrow::Cow;

use prismc_check::{Bounds, Case};
use prismc_interp::Deviant;
use prismc_ir::{Flags, Op, Shader};
use prismc_workload::{Outcome, RunError, Workload};

pub use prismc_check::Verdict;

use crate::error::Result;
use crate::subject::Cases;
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

fn interpret(shader: &Shader, workload: &Workload, subgroup_size: u32) -> Result<Outcome, RunError> {
    Ok(prismc_interp::run(shader, workload, &prismc_check::options(subgroup_size))?.outcome)
}

fn rerun(cases: &Cases, shader: &Shader, subgroup_size: u32, keeps_denormals: bool) -> Cases {
    let options = prismc_interp::Options { keeps_denormals, ..prismc_check::options(subgroup_size) };
    prismc_check::rerun(cases.as_ref().map_err(String::clone)?, shader, &options)
}

fn with_cases(cases: &Cases, compare: impl FnOnce(&[Case]) -> Verdict) -> Verdict {
    cases.as_deref().map_or_else(|reason| Verdict::Inconclusive(reason.clone()), compare)
}

/// Compares bit for bit where the reference has one answer, and elsewhere within Vulkan's precision.
fn bound_ir(reference: &Shader, cases: &Cases, candidate: &Shader, subgroup_size: u32, target: Target) -> Verdict {
    let deviant =
        if target.backend().has_less_hardware() { Deviant::CompilerWithLessHardware } else { Deviant::Compiler };
    let (mut reference, inherent) = (Cow::Borrowed(reference), target.backend().inherent_freedoms());
    if !inherent.is_empty() {
        let arithmetic = reference.to_mut().func.insts.iter_mut().filter(|inst| matches!(inst.op, Op::Alu(_)));
        arithmetic.for_each(|inst| inst.flags |= inherent);
    }
    let judge = |case: &Case| {
        let mut found = interpret(candidate, &case.workload, subgroup_size);
        if inherent.contains(Flags::NO_SIGNED_ZERO) {
            found.iter_mut().for_each(|found| copy_signs_of_zeros(&case.run.outcome, found));
        }
        Bounds::new(&reference, case, subgroup_size, deviant).judge(found, None)
    };
    with_cases(cases, |cases| prismc_check::over_cases(cases, judge))
}

/// Also for the zeros that no float operation has made, such as converted integers.
fn copy_signs_of_zeros(from: &Outcome, to: &mut Outcome) {
    for (expected, found) in from.invocations.iter().zip(&mut to.invocations) {
        for (output, word) in found.iter_mut().flatten() {
            let expected = expected.as_ref().and_then(|outputs| outputs.get(output));
            *word = expected.copied().filter(|expected| (expected | *word) << 1 == 0).unwrap_or(*word);
        }
    }
}

/// Compares bit for bit.
fn compare_ir(reference: &Shader, cases: &Cases, candidate: &Shader, subgroup_size: u32) -> Verdict {
    with_cases(cases, |cases| {
        prismc_check::check(reference, cases, |workload| interpret(candidate, workload, subgroup_size))
    })
}

/// Takes one step. After a mismatch, it is taken again without each pass in turn, to say which are involved.
fn step(options: &Options, compare: impl Fn(&Options) -> Result<Verdict>) -> Result<Verdict> {
    let mut verdict = compare(options)?;
    if let Verdict::Mismatch(message) = &mut verdict {
        let cures =
            |pass: &&str| options.unwatched().disable(pass).and_then(|fewer| compare(&fewer)) == Ok(Verdict::Pass);
        let involved = Vec::from_iter(Pass::all().map(Pass::name).filter(cures));
        if !involved.is_empty() {
            *message += &format!("; it passes with --disable {}", involved.join(" or "));
        }
    }
    Ok(verdict)
}

/// The shader without float freedoms. The interpreter gives the same for both.
fn made_exact(shader: &Shader) -> Shader {
    let mut exact = shader.clone();
    exact.func.make_exact();
    exact
}

impl EntryPoint<'_> {
    /// Runs the shader on seeded inputs before and after the optimizer, and for each target before and after lowering
    /// and as machine code in its simulator, and compares the results.
    pub fn check(&self, targets: &[Target]) -> Result<Vec<Comparison>> {
        self.with_stack(|| self.comparisons(targets))
    }

    fn comparisons(&self, targets: &[Target]) -> Result<Vec<Comparison>> {
        let options = self.source.options.clone().verify(true);
        let first_size = |shader: &Shader| match targets.first() {
            Some(&target) => self.subgroup_size(target, shader),
            None => Ok(options.subgroup_size.unwrap_or(USUAL_SUBGROUP_SIZE)),
        };
        let subject = self.subject(|shader| Ok(prismc_check::cases(shader, first_size(shader)?)))?;
        let (shader, first_size) = (&subject.shader, first_size(&subject.shader)?);
        let optimizer = step(&options, |options| {
            let mut optimized = made_exact(shader);
            options.run_optimizer(&mut optimized);
            Ok(compare_ir(shader, &subject.cases, &optimized, first_size))
        })?;
        let mut comparisons = vec![subject.comparison("optimizer", optimizer)];
        for &target in targets {
            let size = self.subgroup_size(target, shader)?;
            let own_cases = (size != first_size).then(|| prismc_check::cases(shader, size));
            let steps = self.check_target(target, shader, own_cases.as_ref().unwrap_or(&subject.cases), &options)?;
            comparisons.extend(steps.map(|(step, verdict)| subject.comparison(&format!("{target} {step}"), verdict)));
        }
        Ok(comparisons)
    }

    fn check_target(
        &self,
        target: Target,
        shader: &Shader,
        cases: &Cases,
        options: &Options,
    ) -> Result<[(&'static str, Verdict); 4]> {
        let (exact, size) = (made_exact(shader), self.subgroup_size(target, shader)?);
        let plain = self.lower(target, exact.clone(), &options.clone().optimize(false))?.shader;
        let plain_cases = rerun(cases, &plain, size, true);
        let optimizations = step(options, |options| {
            let optimized = self.lower(target, exact.clone(), options)?.shader;
            // Hardware with freedoms of its own has no one answer to keep.
            Ok(match target.backend().inherent_freedoms().is_empty() {
                true => compare_ir(&plain, &plain_cases, &optimized, size),
                false => bound_ir(&exact, cases, &optimized, size, target),
            })
        })?;
        let mut allowed = shader.clone();
        if !target.backend().narrows_relaxed() {
            allowed.func.insts.iter_mut().for_each(|inst| inst.flags -= Flags::RELAXED);
        }
        let freedoms = step(options, |options| {
            Ok(bound_ir(&allowed, cases, &self.lower(target, shader.clone(), options)?.shader, size, target))
        })?;
        let machine_code = step(options, |options| {
            let lowered = self.lower(target, shader.clone(), options)?;
            let code = self.generate(&lowered, options)?.executable;
            let mut cases = rerun(cases, &lowered.shader, size, code.keeps_denormals());
            if !code.is_robust() && cases.iter().flatten().any(|case| case.run.overran) {
                cases = prismc_check::cases_within_buffers(&lowered.shader, size, code.keeps_denormals());
            }
            cases.iter_mut().flatten().for_each(|case| code.finish_outputs(&mut case.run.outcome));
            Ok(with_cases(&cases, |cases| {
                prismc_check::check(&lowered.shader, cases, |workload| code.simulate(workload))
            }))
        })?;
        Ok([
            ("lowering", bound_ir(&exact, cases, &plain, size, target)),
            ("optimizations", optimizations),
            ("float freedoms", freedoms),
            ("machine code", machine_code),
        ])
    }
}

#[cfg(all(test, feature = "glsl"))]
mod tests {
    use super::*;
    use crate::Source;

    /// They have no loops, since a damaged loop may run until the simulator's limit.
    const SHADERS: [(&str, &str); 3] = [
        (
            "a.vert",
            "layout(location = 0) in vec4 position;
             layout(location = 0) out vec3 direction;
             layout(binding = 0) uniform View { mat4 view; };
             void main() { gl_Position = view * position; direction = normalize(gl_Position.xyz); }",
        ),
        (
            "a.frag",
            "layout(location = 0) in vec4 at;
             layout(location = 0) out vec4 color;
             layout(binding = 0) uniform sampler2D image;
             void main() { color = texture(image, at.xy) * at.z + sqrt(abs(at.wzyx)); }",
        ),
        (
            "a.comp",
            "layout(local_size_x = 128) in;
             layout(binding = 0) buffer Data { uvec4 data[]; };
             shared uint tile[128];
             void main() {
                 uvec4 own = data[gl_GlobalInvocationID.x];
                 tile[gl_LocalInvocationIndex] = own.x * own.y + own.z;
                 barrier();
                 data[gl_GlobalInvocationID.x] = own.yzwx * tile[127 - gl_LocalInvocationIndex] ^ own;
             }",
        ),
    ];

    /// In how many words one flipped bit changes a shader's code, and how often that is reported as a mismatch.
    fn damage_each_word((name, code): (&str, &str), target: Target) -> (usize, usize) {
        let options = Options::new();
        let source = Source::from_bytes(name, format!("#version 450\n{code}").as_bytes(), &options).unwrap();
        let entry = source.only_entry_point().unwrap();
        let lowered = entry.lower(target, entry.read().unwrap(), &options).unwrap();
        let mut cases = prismc_check::cases(&lowered.shader, lowered.subgroup_size).unwrap();
        let mut code = entry.generate(&lowered, &options).unwrap().executable;
        cases.iter_mut().for_each(|case| code.finish_outputs(&mut case.run.outcome));
        let size = code.statistics(0).unwrap().into_iter().find(|statistic| statistic.0 == "Code size").unwrap().1;
        // Mali's and Intel's sizes count padding.
        let words = code.code().iter().take(size as usize).rposition(|&byte| byte != 0).unwrap() / 4 + 1;
        let listing = code.listing().unwrap();
        // Bifrost's quadwords have bits that no field uses. What leaves the listing as it was is no damage.
        let mut verdict_with = |byte: usize, flipped: u8| {
            code.code_mut()[byte] ^= flipped;
            let is_other_code = flipped == 0 || code.listing().as_ref() != Ok(&listing);
            let verdict = prismc_check::check(&lowered.shader, &cases, |workload| code.simulate(workload));
            code.code_mut()[byte] ^= flipped;
            is_other_code.then_some(verdict)
        };
        assert_eq!(verdict_with(0, 0), Some(Verdict::Pass));
        let verdicts = Vec::from_iter((0..words).filter_map(|word| verdict_with(4 * word + word % 4, 1 << (word % 7))));
        (verdicts.len(), verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Mismatch(_))).count())
    }

    #[test]
    fn damaged_binaries_are_caught() {
        for target in Target::all() {
            for shader in SHADERS {
                // Some bits do no harm: those of cache policies, hints, stricter waits, and the ends of literals.
                let (words, caught) = damage_each_word(shader, target);
                // Valhall has more of them, such as its last-use marks, and so has Xe2, such as the top of a shift count.
                let percent = if matches!(target.name(), "mali-g57" | "mali-g610" | "xe2") { 65 } else { 75 };
                assert!(words > 20 && 100 * caught >= percent * words, "{} on {target}: {caught} of {words}", shader.0);
            }
        }
    }
}
