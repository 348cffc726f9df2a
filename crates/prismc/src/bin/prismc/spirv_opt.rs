//! Turns the flags that only spirv-opt has into those of `prismc opt`. `docs/spirv-opt.md` has the same table.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use crate::Failure;

/// What stands in for some flags of spirv-opt, and those flags.
const STAND_INS: &[(&[&str], &str)] = &[
    (&["-O"], "--legalize-hlsl"),
    (&["-O", "--disable=unroll"], "-Os"),
    (
        &["--only=promote-variables"],
        "--convert-local-access-chains --copy-propagate-arrays --eliminate-local-multi-store --private-to-local \
         --eliminate-local-single-block --eliminate-local-single-store --scalar-replacement --ssa-rewrite",
    ),
    (&["--only=dead-code"], "--eliminate-dead-code-aggressive --eliminate-dead-inserts"),
    (&["--only=dead-code,shrink-phis"], "--vector-dce --reduce-load-size"),
    (&["--only=fold"], "--ccp --eliminate-insert-extract"),
    (&["--only=fold,algebra"], "--simplify-instructions --strength-reduction"),
    (&["--only=number-values"], "--local-redundancy-elimination --redundancy-elimination"),
    (&["--only=fold,simplify-regions"], "--cfg-cleanup --eliminate-dead-branches --merge-blocks"),
    (&["--only=flatten"], "--if-conversion"),
    (&["--only=hoist-invariants"], "--loop-invariant-code-motion"),
    (&["--only=fold,unroll"], "--loop-unroll"),
    (&["--only=sink"], "--code-sink"),
    // Reading and writing a module does these anyway.
    (
        &[],
        "--combine-access-chains --compact-ids --eliminate-dead-const --eliminate-dead-functions \
         --eliminate-dead-variables --fix-func-call-param --flatten-decorations --fold-spec-const-op-composite \
         --inline-entry-points-exhaustive --inline-entry-points-opaque --merge-return --preserve-bindings \
         --preserve-interface --preserve-spec-constants --remove-duplicates --unify-const --wrap-opkill",
    ),
    // These are for its validator.
    (
        &[],
        "--before-hlsl-legalization --max-id-bound --relax-block-layout --relax-logical-pointer --relax-struct-store \
         --scalar-block-layout --skip-block-layout --skip-validation --uniform-buffer-standard-layout \
         --validate-after-all --workgroup-scalar-block-layout",
    ),
    // A module works the same without these.
    (
        &[],
        "--eliminate-dead-input-components --eliminate-dead-members --loop-fission --loop-fusion --loop-peeling \
         --loop-peeling-threshold --loop-unroll-partial --loop-unswitch --print-all --relax-float-ops \
         --remove-unused-interface-variables --time-report --trim-capabilities",
    ),
];

/// These change what a module means or how it is bound, so passing over one would give a wrong module.
const REFUSED: &str = "--amd-ext-to-khr --convert-relaxed-to-half --convert-to-sampled-image \
    --descriptor-array-scalar-replacement --descriptor-composite-scalar-replacement --descriptor-scalar-replacement \
    --graphics-robust-access --modify-maximal-reconvergence --replace-desc-array-access-using-var-index \
    --replace-invalid-opcode --spread-volatile-semantics --struct-packing --switch-descriptorset \
    --upgrade-memory-model --workaround-1209";

/// The whole command line, translated if it is that of `opt`.
pub fn translate(arguments: impl Iterator<Item = OsString>) -> Result<Vec<OsString>, Failure> {
    let mut translated: Vec<OsString> = Vec::new();
    for argument in arguments {
        let is_flag = translated.get(1).is_some_and(|command| command == "opt") && !translated.contains(&"--".into());
        match argument.to_str().filter(|_| is_flag) {
            Some(flag) => match flag.strip_prefix("-Oconfig=") {
                Some(file) => add_file(Path::new(file), &mut translated)?,
                None => add_flag(flag, &mut translated)?,
            },
            None => translated.push(argument),
        }
    }
    Ok(translated)
}

/// A file holds flags apart by white space. A line that starts with `#` is a comment.
fn add_file(path: &Path, translated: &mut Vec<OsString>) -> Result<(), Failure> {
    let text = fs::read_to_string(path).map_err(|error| Failure::in_file(path, error))?;
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.flat_map(str::split_whitespace).try_for_each(|flag| match flag.starts_with("-Oconfig=") {
        true => Err(Failure::Usage(format!("{}: -Oconfig cannot be used inside such a file", path.display()))),
        false => add_flag(flag, translated),
    })
}

fn add_flag(flag: &str, translated: &mut Vec<OsString>) -> Result<(), Failure> {
    let name = flag.split_once('=').map_or(flag, |(name, _)| name);
    let is_among = |names: &str| name.starts_with('-') && names.contains(name) && names.split(' ').any(|it| it == name);
    if is_among(REFUSED) {
        return Err(Failure::Usage(format!("spirv-opt's {name} is not supported")));
    }
    match STAND_INS.iter().find(|(_, names)| is_among(names)) {
        Some((stand_ins, _)) => translated.extend(stand_ins.iter().map(OsString::from)),
        None => translated.push(flag.into()),
    }
    Ok(())
}

/// The newest SPIR-V 1.x that a value of `--target-env` takes.
pub fn newest_minor_version(environment: &str) -> Result<u8, String> {
    match environment {
        "vulkan1.0" | "spv1.0" => Ok(0),
        "spv1.1" => Ok(1),
        "spv1.2" => Ok(2),
        "vulkan1.1" | "spv1.3" => Ok(3),
        "vulkan1.1spv1.4" | "spv1.4" => Ok(4),
        "vulkan1.2" | "spv1.5" => Ok(5),
        "vulkan1.3" | "vulkan1.4" | "spv1.6" => Ok(6),
        _ => Err("expected vulkan1.0 to vulkan1.4, vulkan1.1spv1.4, or spv1.0 to spv1.6".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_flag_is_in_the_manual_and_names_real_passes() {
        let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/spirv-opt.md")).unwrap();
        for flag in STAND_INS.iter().map(|row| row.1).chain([REFUSED]).flat_map(|names| names.split(' ')) {
            assert!(manual.contains(&format!("`{flag}`")), "{flag}");
        }
        let named = STAND_INS.iter().flat_map(|row| row.0).filter_map(|flag| flag.split_once('='));
        for name in named.flat_map(|(_, names)| names.split(',')) {
            assert!(prismc::Pass::all().any(|pass| pass.name() == name), "{name}");
        }
    }
}
