use crate::{parse, verify};

/// The examples in the manual, which between them use every part of the syntax.
fn examples() -> impl Iterator<Item = &'static str> {
    include_str!("../../../../docs/ir.md").split("```ir\n").skip(1).map(|rest| rest.split("```").next().unwrap())
}

#[test]
fn the_manual_prints_as_it_is_written() {
    assert_eq!(examples().count(), 3);
    for text in examples() {
        let shader = parse(text).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(verify(&shader), Ok(()));
        assert_eq!(shader.to_string(), text);
    }
}

#[test]
fn names_comments_and_evident_types_are_accepted() {
    let text = "# Doubles.\nprismc-ir 1\nvertex \"a\\22;b\"\n\n@v = local f32x2\n%v = load @v\n\
                %sum = fadd %v, %v # twice\n%y = extract(1) %sum\nreturn";
    let shader = parse(text).unwrap();
    assert_eq!(shader.entry, "a\"b");
    let expected = "prismc-ir 1\nvertex \"a\\22;b\"\n@v = local f32x2\n%0: f32x2 = load @v\n\
                    %1: f32x2 = fadd %0, %0\n%2: f32 = extract(1) %1\nreturn\n";
    assert_eq!(shader.to_string(), expected);
}

#[test]
fn constants_keep_their_bits() {
    let constants =
        "-0.0, 1e-45, inf, -inf, nan, 0xffc00001:f32, 0.1:f64, 65504.0:f16, -128:i8, 0x80000000, 0x10000:i64";
    let text = format!("prismc-ir 1\nvertex \"\"\n%0: f32 = vec {constants}\n");
    assert_eq!(parse(&text).unwrap().to_string(), text);
}

#[test]
fn errors_give_line_and_column() {
    let error = |code: &str| parse(&format!("prismc-ir 1\nvertex \"main\"\n{code}")).unwrap_err().to_string();
    assert_eq!(error("\n%a = fadd 1.0, %b"), "4:16: expected a value that is defined above, found `%b`");
    assert_eq!(error("%a = iadd 256:i8"), "3:11: expected a constant of type i8, found `256`");
    assert_eq!(error("%a = ftou 1.0"), "3:1: `%a` needs a type");
    assert_eq!(error("scope ^a {\nexit ^b"), "4:6: expected the label of an enclosing region, found `^b`");
    assert!(error(&"scope ^a {\n".repeat(10_000)).contains("nested more than 256 deep"));
    assert!(error(&format!("@a = local {}", "[".repeat(10_000))).contains("nested more than 256 deep"));
    assert_eq!(parse("prismc-ir 2").unwrap_err().to_string(), "1:11: expected version 1, found `2`");
}

#[test]
fn damaged_text_never_panics() {
    let (mut accepted, mut refused) = (0, 0);
    for text in examples() {
        for (at, _) in text.char_indices() {
            for replacement in ["", "0", "\n", "é", "\"", ", 1"] {
                let damaged = format!("{}{replacement}{}", &text[..at], &text[at + 1..]);
                match parse(&damaged) {
                    Ok(shader) if verify(&shader).is_ok() => {
                        let printed = shader.to_string();
                        assert_eq!(parse(&printed).unwrap().to_string(), printed);
                        accepted += 1;
                    }
                    _ => refused += 1,
                }
            }
        }
    }
    assert!(accepted > 0 && refused > accepted);
}
