mod common;

use std::path::Path;

use common::*;
use prismc_frontend::{Options, Stage};
use spirv::{Decoration, Op};

/// `name=value` for each use of a decoration, sorted.
fn decorated(words: &[u32], decoration: Decoration) -> String {
    let mut found: Vec<_> = (all(words, Op::Decorate).iter())
        .filter(|operands| operands[1] == decoration as u32)
        .map(|operands| format!("{}={}", string_of(words, Op::Name, operands[0]), operands[2]))
        .collect();
    found.sort();
    found.join(" ")
}

fn is_relaxed(words: &[u32]) -> bool {
    all(words, Op::Decorate).iter().any(|operands| operands[1] == Decoration::RelaxedPrecision as u32)
}

const WEBGL: &str = "precision mediump float;
#extension GL_OES_standard_derivatives : require
uniform sampler2D texture, sampler;
uniform float buffer;
invariant varying vec2 flat;
varying vec4 sample;
float round(float x) { return floor(x + buffer); }
void main() {
    gl_FragColor = sample * texture2D(sampler, flat);
    gl_FragColor += texture2DLodEXT(texture, dFdx(flat), round(flat.x));
}";

#[test]
fn webgl_keeps_names_precision_and_lines() {
    let words = compile("a.frag", WEBGL);
    assert_eq!(decorated(&words, Decoration::Binding), "=0 sampler=2 texture=1");
    assert_eq!(decorated(&words, Decoration::Location), "flat=0 gl_FragColor=0 sample=1");
    assert_eq!(all(&words, Op::FunctionCall).len(), 1);
    assert_eq!(lines(&words), ["a.frag:9", "a.frag:10", "a.frag:7"]);
    assert!(is_relaxed(&words));
}

#[test]
fn macros_are_those_of_the_original_version() {
    for (line, value) in [
        ("", 1100),
        ("#version 100", 1100),
        ("#version 120", 120),
        ("// A comment.\n#version 300 es", 1300),
        ("/*\n#version 110 */ # version 330 core // 450", 330),
        ("#version 450 compatibility", 450),
        ("#version 460", 2460),
    ] {
        let source = format!(
            "{line}\n#if defined(VULKAN)\n#define BASE 2000\n#elif defined(GL_ES)\n#define BASE 1000\n#else\n\
             #define BASE 0\n#endif\nvoid main() {{ gl_PointSize = float(BASE + __VERSION__); }}"
        );
        assert!(has_constant(&compile("a.vert", source), (value as f32).to_bits()), "{line}");
    }
}

#[test]
fn desktop_precisions_have_no_effect() {
    let source = "#version 330\nprecision mediump float; in lowp vec4 a; out vec4 b; void main() { b = a * a; }";
    assert!(!is_relaxed(&compile("a.frag", source)));
}

#[test]
fn fixed_function_state_becomes_inputs_and_uniforms() {
    let source = "vec4 lit(gl_LightSourceParameters light) { return light.diffuse * gl_FrontMaterial.diffuse; }
        void main() {
            gl_Position = ftransform();
            gl_TexCoord[1] = gl_TextureMatrix[0] * gl_MultiTexCoord0;
            gl_FrontColor = lit(gl_LightSource[0]) * (gl_NormalMatrix * gl_Normal).z;
        }";
    assert_eq!(
        decorated(&compile("a.vert", source), Decoration::Location),
        "gl_FrontColor=2 gl_MultiTexCoord0=1 gl_Normal=2 gl_TexCoord=0 gl_Vertex=0"
    );
}

#[test]
fn old_shadow_lookups_give_vectors() {
    let source = "#version 120\nuniform sampler2DShadow map;
        void main() { gl_FragData[1] = shadow2DProj(map, (gl_TexCoord[0])).rgba; }";
    assert_eq!(all(&compile("a.frag", source), Op::ImageSampleProjDrefImplicitLod).len(), 1);
}

#[test]
fn a_name_can_also_be_a_qualifier_or_a_later_function() {
    let source = "#version 140\nuniform mat2 m; layout(shared) uniform B { vec2 shared; };
        float inverse(float x) { return 1.0 / x; }
        void main() { gl_Position = vec4(inverse(m) * shared, inverse(float(gl_VertexID)), gl_InstanceID); }";
    assert_eq!(all(&compile("a.vert", source), Op::FunctionCall).len(), 1);
}

#[test]
fn automatic_numbers_avoid_explicit_ones() {
    let source = "#version 450
        uniform sampler2D free; layout(binding = 0) uniform sampler2D zero;
        layout(binding = 1) buffer One { vec4 one; }; layout(set = 1) uniform Other { vec4 v; } other;
        in mat3 m; layout(location = 2) in vec4 placed; in dvec4 wide; in float last;
        void main() { gl_Position = texture(free, m[0].xy) + texture(zero, placed.xy) + one + other.v + last + vec4(wide); }";
    let words = compile("a.vert", source);
    assert_eq!(decorated(&words, Decoration::Binding), "=1 free=2 other=0 zero=0");
    assert_eq!(decorated(&words, Decoration::Location), "last=6 m=3 placed=2 wide=0");
}

#[test]
fn arrays_over_vertices_take_no_locations() {
    let source = "#version 150\nlayout(triangles) in; layout(points, max_vertices = 1) out;
        in vec4 a[], b[]; void main() { gl_Position = a[0] + b[2]; EmitVertex(); }";
    assert_eq!(decorated(&compile("a.geom", source), Decoration::Location), "a=0 b=1");
}

#[test]
fn line_markers_fit_between_all_statements() {
    let source = "#version 450
        layout(location = 0) out float x;
        void main() {
            struct S { float a; float b; };
            S s[2] = {{1, 2}, {3, 4}};
            do x++; while (x < 3);
            for (int i = 0; i < 2; i++) if (x > s[i].a) x--; else { x++; }
            switch (int(x)) { case 0: { x++; } default: break; }
        }";
    assert_eq!(lines(&compile("a.frag", source)), [4, 5, 6, 7, 8].map(|line| format!("a.frag:{line}")));
}

#[test]
fn errors_point_at_the_users_line() {
    for version in ["", "#version 100", "#version 120", "#version 300 es", "#version 450"] {
        let source = format!("{version}\n/* two\nlines */\n#define A \\\n 1\nvoid main() {{\n  missing = A;\n}}");
        assert_eq!(error("a.vert", source), "a.vert:7: 'missing': undeclared identifier", "{version}");
        assert!(error("a.vert", format!("{version}\n\n#error no\n")).starts_with("a.vert:3: "));
    }
}

#[test]
fn bad_input_is_named() {
    for (name, source, expected) in [
        ("a.glsl", "void main() {}", "does not tell the stage"),
        ("a.vert", "\n#version 123", "a.vert:2: unknown GLSL version `123`"),
        ("a.vert", "", "entry point"),
        ("a.vert", "void main() {\né }", "a.vert:2: "),
        ("a.vert", "void main() {\n\0 }", "a.vert:2: "),
        ("a.vert", "void main() {\nint x;", "a.vert:2: "),
        ("a.vert", "\n#include \"é.h\"", "a.vert:2: cannot find the included file `é.h`"),
        ("a.frag", "uniform sampler2DRect r; void main() { gl_FragColor = texture2DRect(r, vec2(1)); }", "rectangle"),
    ] {
        let message = error(name, source);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn sampler_arrays_as_parameters_compile_or_are_refused() {
    let source = |declaration| {
        format!(
            "#version 450\n{declaration} uniform sampler2D maps[2];
            vec4 first(sampler2D all[2]) {{ return texture(all[0], vec2(x)); }}
            void main() {{ gl_Position = first(maps); }}"
        )
    };
    assert_eq!(decorated(&compile("a.vert", source("in float x;")), Decoration::Binding), "maps=0");
    assert!(error("a.vert", source("uniform float x;")).contains("array of samplers"));
}

#[test]
fn includes_and_defines() {
    let root = tempfile::tempdir().unwrap();
    let path = |name: &str| root.path().join(name);
    std::fs::create_dir(path("lib")).unwrap();
    for (name, text) in [
        ("lib/outer.h", "#pragma once\n#include \"inner.h\"\nfloat outer() {\nreturn INNER; }"),
        ("lib/inner.h", "#define INNER (float(ON) + SCALE)"),
        ("inner.h", "#error the wrong one"),
        ("broken.h", "\n\nfloat f() { return missing; }"),
        ("cycle.h", "\n#include \"cycle.h\"\n#include \"cycle.h\""),
    ] {
        std::fs::write(path(name), text).unwrap();
    }
    let defines = vec!["ON".into(), "SCALE=2.5".into()];
    let options = Options { defines, include_dirs: vec![path("lib")], ..Options::default() };
    let place = |name, line| format!("{}:{line}", path(name).display());
    for version in [100, 120, 450] {
        let including = |name| {
            let source = format!(
                "#version {version}\n#include <{name}>\n#include \"{name}\"\nvoid main() {{ gl_PointSize = outer(); }}"
            );
            compile_with(path("a.vert"), source, &options)
        };
        let words = including("outer.h").unwrap();
        assert!(has_constant(&words, 3.5f32.to_bits()));
        assert_eq!(lines(&words), [place("a.vert", 4), place("lib/outer.h", 4)]);
        assert!(including("broken.h").unwrap_err().to_string().starts_with(&place("broken.h", 3)));
        let cycle = including("cycle.h").unwrap_err().to_string();
        assert!(cycle.starts_with(&place("cycle.h", 2)) && cycle.contains("in a cycle"), "{cycle}");
    }
}

#[test]
fn encodings_and_threads_change_nothing() {
    let expected = compile("a.frag", WEBGL);
    let windows = format!("\u{feff}{}", WEBGL.replace('\n', "\r\n")).into_bytes();
    let latin1 = [b"/* \xe9 */", WEBGL.as_bytes(), b" // \xff"].concat();
    std::thread::scope(|scope| {
        for source in [&windows, &latin1].repeat(4) {
            let expected = &expected;
            scope.spawn(move || assert_eq!(&compile("a.frag", source), expected));
        }
    });
}

#[test]
fn stages_come_from_file_names() {
    let stage = |name| Stage::from_path(Path::new(name));
    for name in ["a.frag", "A.FS", "a.frag.glsl", "a.vert.frag", "a_fragment.GLSL"] {
        assert_eq!(stage(name), Some(Stage::Fragment), "{name}");
    }
    assert_eq!([stage("a.glsl"), stage("frag"), stage("a.frag.txt")], [None; 3]);
}
