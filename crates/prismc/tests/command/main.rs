//! The command as users and scripts meet it.

mod agx;
mod cost;
mod d3d9;
mod explain;
mod intel;
mod intel_code;
mod limits;
mod mali;
mod manual;
mod opt;
mod saved_files;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const RED: &str =
    "#version 450\nlayout(location = 0) out vec4 color;\nvoid main() {\n    color = vec4(1, 0, 0, 1);\n}\n";
const BROKEN: &str = "#version 450\nvoid main() {\n    missing = 1;\n}\n";
const IDLE: &str = "#version 450\nlayout(local_size_x = 1) in;\nvoid main() {}\n";
const SCALE: &str = "#version 450
layout(local_size_x = 4) in;
layout(constant_id = 7) const uint FACTOR = 2;
layout(binding = 1) buffer Data { uint data[]; };
layout(push_constant) uniform Push { uint bias; };
void main() { data[gl_GlobalInvocationID.x] = data[gl_GlobalInvocationID.x] * FACTOR + bias; }
";
const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");
const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/kernels");

/// A new folder in which the command runs.
struct Folder(TempDir);

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The command with these words, in which `EXAMPLES` and `KERNELS` stand for those folders.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_prismc"));
        command
            .args(line.split(' ').map(|word| word.replace("EXAMPLES", EXAMPLES).replace("KERNELS", KERNELS)))
            .current_dir(self.0.path());
        command
    }

    fn run(&self, line: &str) -> Ran {
        finish(&mut self.command(line))
    }

    /// Runs a shell's command line, in which `prismc` is the command.
    fn shell(&self, line: &str) -> Ran {
        let own = Path::new(env!("CARGO_BIN_EXE_prismc")).parent().unwrap().display();
        let path = format!("{own}:{}", std::env::var("PATH").unwrap());
        finish(Command::new("bash").args(["-c", line]).env("PATH", path).current_dir(self.0.path()))
    }

    /// The output of a command that must succeed in silence.
    #[track_caller]
    fn output(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!((ran.code, &ran.stderr[..]), (0, ""), "{line}: {}", ran.stdout);
        ran.stdout
    }

    #[track_caller]
    fn fails(&self, line: &str, code: i32, message: &str) {
        let ran = self.run(line);
        assert!(ran.code == code && ran.stderr.contains(message), "{line}: exit {}: {}", ran.code, ran.stderr);
    }
}

fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!stderr.contains("internal error"), "{stderr}");
    Ran { code: output.status.code().unwrap(), stdout, stderr }
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn words(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}

#[test]
fn the_three_formats_give_the_same_figures() {
    let folder = Folder::with(&[]);
    let stats = |format| folder.output(&format!("stats -t rdna2 EXAMPLES/lighting.frag --format {format}"));
    let executable = &json_lines(&stats("jsonl"))[0]["executables"][0];
    assert_eq!((&executable["name"], &executable["subgroup"]), (&"fragment".into(), &64.into()));
    let (csv, table) = (stats("csv"), stats("table"));
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let (names, row) = (reader.headers().unwrap().clone(), reader.records().next().unwrap().unwrap());
    for name in ["Instructions", "VGPRs", "Inverse Throughput", "Subgroups per SIMD"] {
        let value = executable[name].as_u64().filter(|&value| value > 0).unwrap().to_string();
        assert_eq!(row[names.iter().position(|found| found == name).unwrap()], value);
        assert!(table.lines().any(|line| line.trim().strip_prefix(name).map(str::trim) == Some(&value)), "{table}");
    }
}

#[test]
fn a_batch_searches_folders_in_order_and_goes_on_after_a_bad_shader() {
    let folder = Folder::with(&[("s/c.frag", RED), ("s/b/bad.frag", BROKEN), ("s/a.comp", IDLE), ("s/notes.txt", "")]);
    folder.write("s/b/cut.spv", words([0x0723_0203, 0x10000]));
    let ran = folder.run("stats -t rdna2 --format jsonl s gone.frag");
    let rows = json_lines(&ran.stdout);
    let found = rows.iter().map(|row| (Path::new(row["shader"].as_str().unwrap()), row["error"].is_string()));
    let wanted =
        [("s/a.comp", false), ("s/b/bad.frag", true), ("s/b/cut.spv", true), ("s/c.frag", false), ("gone.frag", true)];
    assert!(found.eq(wanted.map(|(path, fails)| (Path::new(path), fails))), "{}", ran.stdout);
    assert!(ran.code == 1 && ran.stderr.contains("bad.frag:3:"), "{}", ran.stderr);
}

#[test]
fn the_output_is_the_same_at_any_number_of_jobs() {
    let folder = Folder::with(&[("a.frag", RED), ("b.frag", BROKEN), ("c.comp", SCALE), ("d.comp", IDLE)]);
    for command in ["stats --format table", "stats --format jsonl", "stats --format csv", "check -v"] {
        let [one, many] = [1, 5].map(|jobs| folder.run(&format!("{command} EXAMPLES . --jobs {jobs}")));
        assert!(one.stdout.contains("d.comp"), "{}", one.stdout);
        assert_eq!((one.code, one.stdout, one.stderr), (many.code, many.stdout, many.stderr));
    }
}

#[test]
fn wrong_options_exit_with_2_and_bad_files_with_1() {
    let folder = Folder::with(&[("a.frag", RED), ("empty/notes.txt", ""), ("junk.bin", "abc"), ("junk.spv", "abc")]);
    folder.fails("stats", 2, "PATH");
    folder.fails("stats -t voodoo a.frag", 2, "possible values: rdna2");
    folder.fails("stats --jobs 0 a.frag", 2, "--jobs");
    folder.fails("stats --disable nothing a.frag", 2, "fuse-fma");
    folder.fails("stats --stage pixel-ish a.frag", 2, "pixel-ish");
    folder.fails("run a.frag --groups 1,2,3,4 --out out", 2, "one to three counts");
    folder.fails("stats empty", 1, "empty: the folder holds no shader");
    folder.fails("stats junk.spv", 1, "junk.spv: not a SPIR-V module");
    folder.fails("disasm -t rdna2 junk.bin", 1, "junk.bin: ");
    folder.fails("compile -t rdna2 a.frag --subgroup-size 8", 1, "a subgroup size of 8 is not supported on rdna2");
    folder.fails("compile -t rdna2 a.frag -o gone/a.bin", 1, "gone/a.bin: ");
    folder.fails("run a.frag --groups 1 --out out", 1, "only compute shaders");
}

#[test]
fn a_failure_leaves_the_old_output_and_no_other_file() {
    let folder = Folder::with(&[("bad.frag", BROKEN), ("out", "precious")]);
    folder.fails("compile -t rdna2 bad.frag -o out", 1, "bad.frag:3:");
    folder.fails("opt -O bad.frag -o out", 1, "bad.frag:3:");
    folder.fails("opt -O bad.frag -o new", 1, "bad.frag:3:");
    assert_eq!(folder.read("out"), b"precious");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn the_binary_lists_as_the_assembly() {
    let folder = Folder::with(&[]);
    folder.output("compile -t rdna2 EXAMPLES/skinning.vert -o code");
    let assembly = folder.output("compile -t rdna2 EXAMPLES/skinning.vert");
    assert!(assembly.contains("s_endpgm"));
    assert_eq!(folder.output("disasm -t rdna2 code"), assembly);
}

#[test]
fn encodings_of_the_input_make_no_difference() {
    let folder = Folder::with(&[("plain.frag", RED), ("any.name", RED)]);
    folder.write("windows.FRAG", format!("\u{feff}{}", RED.replace('\n', "\r\n")));
    folder.output("opt plain.frag -o little.spv");
    let swapped =
        folder.read("little.spv").as_chunks().0.iter().map(|&word| u32::from_be_bytes(word)).collect::<Vec<_>>();
    folder.write("big", words(swapped));
    let ir = folder.output("opt plain.frag --emit ir -o -");
    folder.write("windows.ir", format!("\u{feff}{}", ir.replace('\n', "\r\n")));
    let assembly = |input| folder.output(&format!("compile -t rdna2 {input}"));
    for input in ["windows.FRAG", "little.spv", "big", "windows.ir", "any.name --stage frag"] {
        assert_eq!(assembly(input), assembly("plain.frag"), "{input}");
    }
}

#[cfg(unix)]
#[test]
fn odd_file_names_survive_json_and_csv() {
    let names = ["=sum(1).frag", "a \"b\", c\\.frag", "line\nbreak.frag", "été.frag"];
    let folder = Folder::with(&names.map(|name| (name, RED)));
    let stats = |format| finish(folder.command(&format!("stats -t rdna2 --format {format}")).args(names)).stdout;
    assert!(
        json_lines(&stats("jsonl")).iter().map(|row| &row["executables"][0]["name"]).all(|stage| stage == "fragment")
    );
    assert_eq!(Vec::from_iter(json_lines(&stats("jsonl")).iter().map(|row| row["shader"].clone())), names);
    let cells: Vec<_> =
        csv::Reader::from_reader(stats("csv").as_bytes()).records().map(|row| row.unwrap()[0].to_owned()).collect();
    assert_eq!(cells, ["'=sum(1).frag", names[1], names[2], names[3]]);
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::with(&[("a.frag", RED)]);
    for line in ["stats --format jsonl EXAMPLES", "compile -t rdna2 a.frag", "check -v a.frag", "passes"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = finish(folder.command(line).stdout(Stdio::from(writer)));
        assert_eq!((ran.code, &ran.stderr[..]), (0, ""), "{line}");
    }
}

#[test]
fn run_writes_each_buffer() {
    let folder = Folder::with(&[("scale.comp", SCALE)]);
    folder.write("data", words(0..9));
    folder.write("push", words([100]));
    for (index, options) in ["", " -t rdna2", " -t rdna2 --subgroup-size 64"].iter().enumerate() {
        let inputs = "--groups 2 --buffer 0:1=data --push-constants push --spec 7=3";
        folder.output(&format!("run scale.comp {inputs} --out out/{index}{options}"));
        assert_eq!(folder.read(&format!("out/{index}/0.1.bin")), words([100, 103, 106, 109, 112, 115, 118, 121, 8]));
    }
    folder.fails("run scale.comp --groups 1 --push-constants push --out none", 1, "buffer 0:1, which is not given");
    folder.fails("run scale.comp --groups 1 --buffer 0:1=data 0:1=push --out none", 2, "given twice");
    assert!(!folder.path("none").exists());
}

#[test]
fn check_counts_files_and_never_passes_on_nothing() {
    let folder = Folder::with(&[("idle.comp", IDLE), ("bad.frag", BROKEN)]);
    let summary = |line| {
        let ran = folder.run(line);
        (ran.code, ran.stdout.lines().last().unwrap().to_owned())
    };
    assert_eq!(summary("check EXAMPLES idle.comp"), (0, "3 passed, 1 inconclusive, 0 mismatched, 0 failed".into()));
    assert_eq!(summary("check idle.comp"), (3, "0 passed, 1 inconclusive, 0 mismatched, 0 failed".into()));
    assert_eq!(summary("check ."), (1, "0 passed, 1 inconclusive, 0 mismatched, 1 failed".into()));
}

#[test]
fn check_says_when_there_is_no_device() {
    let folder = Folder::with(&[("a.frag", RED)]);
    let no_driver = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, folder.path("none.json")));
    let ran = finish(folder.command("check --device a.frag").envs(no_driver));
    assert!(ran.code == 1 && ran.stdout.is_empty() && ran.stderr.contains("Vulkan"), "{}", ran.stderr);
}

#[test]
fn every_pass_can_be_disabled_and_printed() {
    let folder = Folder::with(&[]);
    let passes = folder.output("passes");
    let names = Vec::from_iter(passes.lines().filter_map(|line| line.split(' ').next())).join(",");
    assert!(folder.output(&format!("check EXAMPLES --disable {names}")).starts_with("3 passed"));
    let assembly = |options| folder.run(&format!("compile -t rdna2 EXAMPLES/lighting.frag {options}"));
    let (printed, unfused) = (assembly("--print-after fuse-fma"), assembly("--disable fuse-fma"));
    assert!(printed.stderr.starts_with("# after fuse-fma\nprismc-ir 1\n"), "{}", printed.stderr);
    assert!(printed.stdout.matches("v_fma").count() > unfused.stdout.matches("v_fma").count());
}

#[test]
fn the_kernels_run_right_at_both_wave_sizes_and_without_optimization() {
    let folder = Folder::with(&[]);
    let passes = folder.output("passes");
    let names = Vec::from_iter(passes.lines().filter_map(|line| line.split(' ').next())).join(",");
    for options in ["--subgroup-size 64", "--subgroup-size 32", &format!("--disable {names}")] {
        let report = folder.output(&format!("check -t rdna2 {options} KERNELS"));
        assert!(report.ends_with(" passed, 0 inconclusive, 0 mismatched, 0 failed\n"), "{options}: {report}");
    }
}

#[test]
fn branches_reach_past_128_kib() {
    let body: String = (0..7000).map(|line| format!("x = (x ^ {}u) * 1000003u;\n", 100_000 + line)).collect();
    let source = format!(
        "#version 450
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Data {{ uint turns, data[]; }};
        void main() {{
            uint x = data[gl_LocalInvocationID.x];
            for (uint turn = 0u; turn < turns % 2u + 2u; turn++) if (turn != gl_LocalInvocationID.x) {{ {body} }}
            data[gl_LocalInvocationID.x] = x;
        }}"
    );
    let folder = Folder::with(&[("long.comp", &source)]);
    assert!(folder.output("compile -t rdna2 long.comp --emit asm").contains("s_setpc_b64"));
    assert!(folder.output("check -t rdna2 long.comp").starts_with("1 passed"));
}
