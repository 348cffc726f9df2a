//! The examples in the README, in `docs` and in the help run, and the files that those pages name exist.

use std::fs;
use std::path::{Path, PathBuf};

use super::{EXAMPLES, Folder};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Makes the files that the examples speak of.
const SET_UP: &str = "set -e
    mkdir shaders && cp examples/* shaders
    cp slow.frag blur.frag && cp examples/prefix_sum.comp sum.comp && head -c 256 /dev/zero > in.bin
    prismc opt blur.frag -o blur.spv && cp blur.spv in.spv
    prismc compile -t rdna2 blur.frag -o shader.bin && cp shader.bin blur.bin && cp shader.bin from-another-compiler.bin
    prismc compile -t xe2 blur.frag -o from-mesa.bin
    prismc stats -t rdna2 shaders/ --baseline costs.jsonl --update-baseline
    for form in jsonl csv; do prismc stats -t rdna2 shaders/ --format $form | tee before.$form > after.$form; done";

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain(["README.md", "CONTRIBUTING.md"].map(|name| Path::new(ROOT).join(name)));
    let pages = paths.filter(|path| path.extension() == Some("md".as_ref()));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    text.split(&format!("```{language}")).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

fn with_shaders() -> Folder {
    let folder = Folder::with(&[]);
    for (from, to) in [(EXAMPLES, "examples/"), (&format!("{ROOT}/docs/tutorial"), "")] {
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            folder.write(&format!("{to}{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
        }
    }
    folder
}

#[test]
fn sessions_print_what_they_show() {
    let mut commands = 0;
    for (page, text) in pages() {
        let (folder, mut code) = (with_shaders(), 0);
        for step in blocks(&text, "console").into_iter().flat_map(|block| block.split("\n$ ").skip(1)) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            assert!(code == 0 || command == "echo $?", "{}: a failure before `{command}` is not shown", page.display());
            let ran = folder.shell(&command.replace("$?", &code.to_string()));
            (code, commands) = (ran.code, commands + 1);
            // A page may leave lines out.
            let printed = ran.stdout + &ran.stderr;
            let mut lines = printed.lines();
            for wanted in shown.lines().filter(|line| !matches!(line.trim(), "" | "...")) {
                assert!(lines.any(|line| line == wanted), "`{command}` does not print\n{wanted}\nbut\n{printed}");
            }
        }
        assert_eq!(code, 0, "{}", page.display());
    }
    assert!(commands > 10, "{commands}");
}

#[test]
fn every_command_line_succeeds() {
    let folder = with_shaders();
    // mov oC0, c0 for ps_2_0, and mov oPos, c0 for vs_1_1.
    folder.write("water.pso", super::words([0xffff_0200, 0x0200_0001, 0x800f_0800, 0xa0e4_0000, 0xffff]));
    folder.write("skin.vso", super::words([0xfffe_0101, 1, 0xc00f_0000, 0xa0e4_0000, 0xffff]));
    folder.write("sky.vert", "varying vec4 tint; void main() { gl_Position = tint = gl_Vertex; }");
    folder.write("sky.frag", "varying vec4 tint; void main() { gl_FragColor = tint; }");
    assert_eq!(folder.shell(SET_UP).stderr, "");

    let commands = "stats explain report ablate compile disasm opt run check completions";
    let help =
        folder.shell(&format!("prismc --help; for command in {commands}; do prismc $command --help; done")).stdout;
    let texts = Vec::from_iter(pages().into_iter().map(|page| page.1).chain([help]));
    // A synopsis has brackets or capitals. tools/checks/device-check runs what needs a device.
    let is_example = |line: &&str| {
        line.starts_with("prismc ") && !["[", "FILE", "SHELL", "--device"].iter().any(|it| line.contains(it))
    };
    let indented = texts.iter().flat_map(|text| text.lines()).filter(|line| line.starts_with("  "));
    let lines = indented.map(|line| line.trim_start_matches([' ', '-']).trim_start_matches("run: ")).filter(is_example);
    // Graphviz and fish need not be installed.
    let lines = lines.map(|line| line.split(" | dot ").next().unwrap().split(" > ~/").next().unwrap());
    let examples = std::collections::BTreeSet::from_iter(lines.chain(texts.iter().flat_map(|text| blocks(text, "sh"))));
    for example in &examples {
        let ran = folder.shell(&format!("set -e; GITHUB_STEP_SUMMARY=summary; cp after.jsonl now.jsonl\n{example}"));
        assert_eq!(ran.code, 0, "{example}: {}", ran.stderr);
    }
    assert!(examples.len() > 40, "{}", examples.len());
}

#[test]
fn links_and_paths_lead_somewhere() {
    let anchor = |heading: &str| {
        let text = heading.trim_start_matches('#').trim().to_lowercase();
        text.replace(|c: char| !(c.is_alphanumeric() || " -_".contains(c)), "").replace(' ', "-")
    };
    for (page, text) in pages() {
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_section = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == section)
            };
            assert!(target.exists() && (section.is_empty() || has_section()), "{}: {link}", page.display());
        }
        let is_path =
            |word: &&str| ["crates/", "tools/", "docs/"].iter().any(|top| word.starts_with(top)) && !word.contains('*');
        for path in text.split(|c: char| c.is_whitespace() || "`(),#".contains(c)).filter(is_path) {
            assert!(Path::new(ROOT).join(path.trim_end_matches('.')).exists(), "{}: {path}", page.display());
        }
    }
}
