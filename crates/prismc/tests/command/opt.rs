//! `prismc opt` with spirv-opt's flags, and the library that does the same.

use std::fs::File;

use prismc_spirv_opt::{Module, Options, words};

use crate::{BROKEN, Folder, RED, SCALE, finish};

const OP_NAME: u32 = 5;
const OP_LINE: u32 = 8;
const OP_SPEC_CONSTANT: u32 = 50;

/// The operands of each instruction with this opcode.
fn operands(bytes: &[u8], opcode: u32) -> Vec<Vec<u32>> {
    let (words, mut found) = (words(bytes).unwrap(), Vec::new());
    let mut rest = &words[5..];
    while let Some(first) = rest.first() {
        let (instruction, after) = rest.split_at((first >> 16) as usize);
        found.extend((first & 0xffff == opcode).then(|| instruction[1..].to_vec()));
        rest = after;
    }
    found
}

/// A folder with `scale.spv`, unoptimized.
fn with_module() -> Folder {
    let folder = Folder::with(&[("scale.comp", SCALE)]);
    folder.output("opt scale.comp -o scale.spv");
    folder
}

impl Folder {
    fn optimized(&self, flags: &str) -> Vec<u8> {
        self.output(&format!("opt {flags} scale.spv -o out.spv"));
        self.read("out.spv")
    }

    /// What a module of `SCALE` makes of the number 10.
    fn scales_ten_to(&self, module: &[u8]) -> u32 {
        self.write("module.spv", module);
        self.write("data", crate::words([10; 4]));
        self.write("push", crate::words([0]));
        self.output("run module.spv --groups 1 --push-constants push --out out --buffer 0:1=data");
        u32::from_le_bytes(self.read("out/0.1.bin")[..4].try_into().unwrap())
    }
}

#[test]
fn a_build_script_changes_one_word() {
    let folder = with_module();
    let plain = folder.optimized("-O");
    folder.write("flags", "\u{feff}# a comment\r\n--legalize-hlsl --scalar-replacement=100\r\n");
    for flags in [
        "-O --target-env=vulkan1.1 --preserve-bindings --preserve-interface --preserve-spec-constants --compact-ids",
        "--skip-validation --scalar-block-layout --ccp -O -O --target-env spv1.6",
        "-Os",
        "-Oconfig=flags",
    ] {
        assert_eq!(folder.optimized(flags), plain, "{flags}");
    }
    let one_pass = folder.optimized("--redundancy-elimination");
    assert_eq!(one_pass, folder.optimized("--only number-values"));
    assert!(one_pass.len() < folder.read("scale.spv").len());

    let mut piped = folder.command("opt -O - -o -");
    assert_eq!(piped.stdin(File::open(folder.path("scale.spv")).unwrap()).output().unwrap().stdout, plain);
    let ran = finish(folder.command("opt -O -o -").stdin(File::open(folder.path("flags")).unwrap()));
    assert!(ran.code == 1 && ran.stderr.contains("standard input: not SPIR-V"), "{}", ran.stderr);
}

#[test]
fn flags_that_cannot_be_honoured_are_refused() {
    let folder = with_module();
    folder.write("nested", "-Oconfig=nested");
    for (flags, code, message) in [
        ("--graphics-robust-access", 2, "--graphics-robust-access is not supported"),
        ("--switch-descriptorset=0:1", 2, "--switch-descriptorset is not supported"),
        ("--target-env=opencl2.0", 2, "expected vulkan1.0"),
        ("--target-env=vulkan1.0", 1, "scale.spv: the module is SPIR-V 1.3"),
        ("--set-spec-const-default-value 7", 2, "ID:VALUE"),
        ("--set-spec-const-default-value 7:-1", 1, "specialization constant 7"),
        ("--only nothing", 2, "unknown pass `nothing`"),
        ("-Oconfig=nested", 2, "nested: -Oconfig"),
        ("-Oconfig=missing", 1, "missing"),
    ] {
        folder.fails(&format!("opt -O {flags} scale.spv -o out.spv"), code, message);
    }
    assert!(!folder.path("out.spv").exists());
}

#[test]
fn defaults_change_and_freeze() {
    let folder = with_module();
    let changed = folder.optimized("-O --set-spec-const-default-value 7:5");
    assert_eq!((operands(&changed, OP_SPEC_CONSTANT)[0][2], folder.scales_ten_to(&changed)), (5, 50));
    for (flags, result) in [("--freeze-spec-const", 20), ("--set-spec-const-default-value=7:3 --freeze-spec-const", 30)]
    {
        let frozen = folder.optimized(flags);
        assert_eq!((operands(&frozen, OP_SPEC_CONSTANT).len(), folder.scales_ten_to(&frozen)), (0, result));
    }
}

#[test]
fn stripping_before_or_after_gives_the_same_module() {
    let folder = with_module();
    let (kept, stripped) = (folder.optimized("-O"), folder.optimized("-O --strip-debug"));
    for opcode in [OP_NAME, OP_LINE] {
        assert!(!operands(&kept, opcode).is_empty() && operands(&stripped, opcode).is_empty());
    }
    folder.output("opt --strip-debug scale.comp -o scale.spv");
    assert_eq!(folder.optimized("-O"), stripped);
}

#[test]
fn a_folder_is_mirrored_past_a_bad_shader() {
    let folder = Folder::with(&[("in/a/bad.frag", BROKEN), ("in/a/red.frag", RED), ("in/notes.txt", "text")]);
    folder.write("in/scale.spv", with_module().read("scale.spv"));
    folder.fails("opt -O in -o out", 1, "bad.frag:3");
    for (input, output) in [("in/a/red.frag", "out/a/red.frag.spv"), ("in/scale.spv", "out/scale.spv")] {
        folder.output(&format!("opt -O {input} -o alone.spv"));
        assert_eq!(folder.read(output), folder.read("alone.spv"));
    }
    assert!(!folder.path("out/a/bad.frag.spv").exists());
    folder.write("in/a/red.frag.spv", folder.read("alone.spv"));
    folder.fails("opt -O in -o out", 1, "another shader has become");
    folder.fails("opt -O in -o -", 2, "needs a folder");
}

#[test]
fn the_library_specializes_one_module_on_many_threads() {
    let folder = with_module();
    let input = words(&folder.read("scale.spv")).unwrap();
    let module = &Module::parse(&input).unwrap();
    assert_eq!(crate::words(module.optimize(&Options::new()).unwrap()), folder.optimized("-O"));
    let specialized = std::thread::scope(|scope| {
        let threads =
            [3, 4, 9].map(|factor| scope.spawn(move || module.optimize(&Options::new().specialize(7, factor))));
        threads.map(|thread| crate::words(thread.join().unwrap().unwrap()))
    });
    assert_eq!(specialized.map(|module| folder.scales_ten_to(&module)), [30, 40, 90]);
    assert!(prismc_spirv_opt::optimize(&input[..input.len() - 1], &Options::new()).is_err());
}
