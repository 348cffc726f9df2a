//! Files as people save them, and writes that go wrong.

use super::{Folder, RED, json_lines};

const WGSL: &str = "@fragment\nfn main() -> @location(0) vec4f {\n    return vec4f(1, 0, 0, 1);\n}\n";

#[test]
fn source_gives_the_same_under_any_usual_name_and_encoding() {
    for (text, names) in
        [(RED, &["a.frag", "a b.fs", "A.FRAG", "é.frag.glsl", "a_fs.GLSL"][..]), (WGSL, &["a.wgsl", "A B.WGSL"])]
    {
        let folder = Folder::with(&[
            ("my shaders/notes.txt", "no shader"),
            ("my shaders/.git/HEAD", ""),
            ("my shaders/a.png", ""),
        ]);
        let forms: [Vec<u8>; 5] = [
            text.into(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
            text.trim_end().into(),
            format!("// größer, 色\n{text}/* — */").into(),
            [b"// gr\xf6\xdfer\n", text.as_bytes()].concat(),
        ];
        for (index, form) in forms.iter().enumerate() {
            names.iter().for_each(|name| folder.write(&format!("my shaders/{index}/{name}"), form));
        }
        let ran = folder.shell("prismc stats -t rdna2 --format jsonl 'my shaders'");
        let rows = json_lines(&ran.stdout);
        assert_eq!((ran.code, rows.len()), (0, forms.len() * names.len()), "{}", ran.stderr);
        assert!(rows.iter().all(|row| row["executables"] == rows[0]["executables"]));
    }
}

#[test]
fn utf16_source_is_read_by_its_byte_order_mark() {
    let folder = Folder::with(&[("a.frag", RED)]);
    folder.write("b.frag", Vec::from_iter(format!("\u{feff}{RED}").encode_utf16().flat_map(u16::to_le_bytes)));
    assert_eq!(folder.output("compile -t agx a.frag"), folder.output("compile -t agx b.frag"));
}

#[test]
fn statistics_survive_a_spreadsheet() {
    let folder = Folder::with(&[]);
    folder.write("é", std::fs::read(format!("{}/lighting.frag", super::EXAMPLES)).unwrap());
    let stats = |more: &str| folder.output(&format!("stats -t mali-g57 --stage frag é --format csv{more}"));
    folder.write("before.csv", stats(" --disable optimization"));
    let clean = stats("");
    assert!(clean.contains('.'), "no statistic is a fraction");
    let report = |bytes: &[u8]| {
        folder.write("after.csv", bytes);
        folder.run("report before.csv after.csv")
    };
    let each_line =
        |change: &dyn Fn(&str) -> String| String::from_iter(clean.lines().map(|line| change(line) + "\r\n"));
    let expected = report(clean.as_bytes()).stdout;
    assert!(expected.contains("helped"), "{expected}");
    for saved in [
        format!("\u{feff}{}", each_line(&|line| format!("\"{}\"", line.replace(',', "\",\"")))).into_bytes(),
        clean.replace(',', ";").into(),
        clean.replace(',', ", ").replacen("shader", "Shader", 1).into(),
        clean.replace(',', ";").replace('.', ",").into(),
        format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        each_line(&|line| Vec::from_iter(line.rsplit(',')).join(",")).into(),
        each_line(&|line| format!("{line},,\r\n{},,", line.replace(|c| c != ',', ""))).into(),
    ] {
        assert_eq!(report(&saved).stdout, expected, "{}", String::from_utf8_lossy(&saved));
    }
    for (saved, cause) in [
        (&b"shader;Code size\na;1.024\n"[..], "after.csv:2: `Code size` is `1.024`, whose point may"),
        (b"shader,Code size\na,\"1,024\"\n", "after.csv:2: `Code size` is not a number from 0 up: `1,024`"),
        (b"shader,Code size\n\xe9,8\n", "after.csv:2: the shader's name is not UTF-8"),
        (b"shader,Code size\na,8\n,8\n", "after.csv:3: the row has statistics and no `shader`"),
        (b"My results\nshader,Code size\na,8\n", "CSV that starts with prismc's or fossilize-replay's header"),
    ] {
        let ran = report(saved);
        assert!(ran.code == 1 && ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn statistics_of_a_file_whose_name_is_not_utf8_can_be_read_back() {
    let folder = Folder::with(&[("a.frag", RED)]);
    let ran = folder
        .shell(r"mv a.frag $(printf '\351').frag; prismc stats . --format csv > a.csv && prismc report a.csv a.csv");
    assert_eq!((ran.code, &*ran.stderr), (0, ""));
}

/// A limit on the size of files fails a write halfway, as a full disk does, or else ends the command there with a signal.
#[test]
fn a_full_disk_or_an_interrupt_leaves_the_old_file() {
    let folder =
        Folder::with(&[("a.comp", &std::fs::read_to_string(format!("{}/prefix_sum.comp", super::EXAMPLES)).unwrap())]);
    for (line, file) in [
        ("stats a.comp --update-baseline --baseline", "costs.jsonl"),
        ("opt a.comp -o", "a.spv"),
        ("explain a.comp --html", "a.html"),
    ] {
        folder.output(&format!("{line} {file}"));
        let (old, files) = (folder.read(file), folder.shell("ls -A").stdout);
        let cut_short = format!("ulimit -f 1; prismc {line} {file} --disable optimization > /dev/null; exit $?");
        let ran = folder.shell(&format!("trap '' XFSZ; {cut_short}"));
        assert!(ran.code == 1 && ran.stderr.contains(&format!("{file}: File too large")), "{}", ran.stderr);
        assert_eq!(folder.shell("ls -A").stdout, files);
        assert!(folder.shell(&cut_short).code > 128 && folder.read(file) == old);
    }
    assert!(folder.shell("prismc stats a.comp > /dev/full").stderr.contains("standard output: No space left"));
}

#[test]
fn only_a_module_may_be_replaced_by_its_own_output() {
    let folder = Folder::with(&[("a.frag", RED)]);
    folder.fails("compile -t rdna2 a.frag -o ./a.frag", 2, "the output would replace an input");
    folder.fails("opt a.frag -o a.frag", 2, "the output would replace an input");
    assert_eq!(folder.read("a.frag"), RED.as_bytes());
    folder.output("opt a.frag -o a.spv");
    folder.output("opt -O a.spv -o a.spv");
}
