mod common;

use std::path::Path;

use common::*;
use prismc_frontend::{Language, Options, Stage};
use spirv::Op;

const SOURCE: &str = "
@id(7) override scale: f32 = 2.0;
override count: u32;
@group(0) @binding(0) var<storage, read_write> data: array<f32>;
@compute @workgroup_size(8) fn fill() {
    for (var i = 0u; i < count; i++) { data[i] = scale; }
}
@fragment fn paint() -> @location(0) vec4f {
    return vec4f(scale);
}";

fn overriding(values: &[(&str, &str)]) -> Options {
    let overrides = values.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    Options { overrides, ..Options::default() }
}

#[test]
fn each_entry_point_has_its_own_result() {
    let path = Path::new("a.wgsl");
    let entries = prismc_frontend::compile(Language::Wgsl, path, SOURCE.as_bytes(), &Options::default()).unwrap();
    let [fill, paint] = &entries[..] else { panic!("{entries:?}") };
    assert_eq!((&*fill.name, fill.stage), ("fill", Stage::Compute));
    assert!(fill.spirv.as_ref().unwrap_err().message.contains("`count` has no default"));
    let paint = paint.spirv.as_ref().unwrap();
    assert_eq!(all(paint, Op::EntryPoint).len(), 1);
    assert_eq!(lines(paint), ["a.wgsl:9"]);
}

#[test]
fn entry_points_are_selected_by_name() {
    let named =
        |name: &str| compile_with("a.wgsl", SOURCE, &Options { entry: Some(name.into()), ..Options::default() });
    assert!(has_constant(&named("paint").unwrap(), 2f32.to_bits()));
    assert!(named("other").unwrap_err().message.contains("`fill` (Compute), `paint` (Fragment)"));
}

#[test]
fn overrides_go_by_id_or_name_and_no_checks_are_added() {
    for key in ["7", "scale"] {
        let options = overriding(&[(key, "0.25"), ("count", "0x51"), ("absent", "1")]);
        let words = compile_with("a.wgsl", SOURCE, &options).unwrap();
        assert!(has_constant(&words, 0.25f32.to_bits()) && has_constant(&words, 0x51));
        assert_eq!(all(&words, Op::BranchConditional).len(), 1);
        assert!(all(&words, Op::ArrayLength).is_empty());
    }
    let error = compile_with("a.wgsl", SOURCE, &overriding(&[("count", "1.5")])).unwrap_err();
    assert_eq!(error.to_string(), "a.wgsl:3:1: `1.5` is not a value for override `count`");
}

#[test]
fn errors_have_line_and_column() {
    assert!(error("a.wgsl", "fn f() {\n  let x = y;\n}").starts_with("a.wgsl:2:11: "));
    let invalid = "@group(0) @binding(0) var<uniform> u: f32;\nfn f() {\n  u = 1.0;\n}";
    assert!(error("a.wgsl", invalid).starts_with("a.wgsl:3:"));
}

#[test]
fn windows_files_give_the_same_words() {
    let source = "@fragment fn f() -> @location(0) f32 {\nreturn 1.0;\n}";
    assert_eq!(compile("a.wgsl", source), compile("a.wgsl", format!("\u{feff}{}", source.replace('\n', "\r\n"))));
}
