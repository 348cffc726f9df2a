use crate::{parse, verify};

const HEADER: &str = "prismc-ir 1\ncompute \"main\"\n@u = uniform {f32, [f32x2; 2]} binding(0, 0)\n\
                      @l = local f32\n@t = resource sampled_image(2d f32) binding(0, 1)\n";

#[test]
fn each_broken_rule_is_named() {
    let cases = [
        ("%a = fadd 1.0, 1", "operand 1 is i32, not f32"),
        ("%a: f32 = fadd 1.0", "it has 1 operands, not 2"),
        ("%a = iadd 1.0, 1.0", "iadd does not take f32 to f32"),
        ("%a: i32 = flt 1.0, 1.0", "the result is i32, not bool"),
        ("%a: i16 = bitcast 1.0", "bitcast does not take f32 to i16"),
        ("%a = extract(2) undef:f32x2", "f32x2 has no component 2"),
        ("%a: f32 = load @u[1]", "the path does not lead to a scalar or vector"),
        ("store @u[0], 1.0", "uniform memory is read-only"),
        ("store @l, 1", "the value is i32, and the place holds f32"),
        ("%a: f32 = atomic(add, device) @l, 1.0", "there is no atomic add of f32"),
        ("%a: f32x4 = image sample @t coord(1.0)", "coord cannot be f32"),
        ("%a: f32x4 = image fetch @t lod(0)", "operand coord is missing"),
        ("%a: i32 = subgroup reduce(fadd, 0) 1", "fadd is no reduction of i32"),
        ("discard true", "it belongs in a fragment shader"),
        ("return", "a terminator must end its block"),
        ("scope ^s {\n%a = not true\n}", "a block must end with a terminator"),
        ("scope ^s {\n%a = not true\nexit ^s\n}\n%b = not %a", "operand 0 is not in scope"),
        ("%r: i32 = scope ^s {\nexit ^s %r\n}", "operand 0 is not in scope"),
        ("loop ^l %i = 0 {\nexit ^l\n}\n%b = not %i", "operand 0 is not in scope"),
        ("%r: i32 = scope ^s {\nexit ^s\n}", "it has 0 operands, not 1"),
        ("loop ^l %i = 0 {\ncontinue ^l 1.0\n}", "operand 0 is f32, not i32"),
        ("scope ^s {\ncontinue ^s\n}", "that region is no loop"),
        ("scope ^s {\nreturn\n}", "only the body may return"),
        ("switch ^s 1 case(1) {\nexit ^s\n} default(1) {\nexit ^s\n}", "two cases have one value"),
        ("output(0, 4) 1.0", "there is no such location or component"),
        ("%a: i32 = input(workgroup_id, 3, flat, center)", "there is no such location or component"),
        ("%a: i32 = input(0, 0, flat, center)", "a compute shader has only builtin inputs"),
        ("@v = input f32\n%a: f32 = load bytes(@v, 0, 4)[0, 0]", "an input has no bytes"),
        ("@v = local sampler", "only a resource can be an image or a sampler"),
        ("@v = resource f32", "a resource is an image or a sampler, or an array of them"),
        ("@v = resource image(3d f32 arrayed)", "there is no such image"),
        ("@v = local [f32]", "only buffers can hold run-time arrays"),
        ("@v = local [f32; 0]", "an array is empty"),
        ("@v = local [f32; 1000000000]", "it is too large"),
        ("@v = local [f32x4; 2 stride(4)]", "only the parts of a buffer can overlap"),
        ("@v = local f32x5", "a vector in memory has at most four components"),
        ("@v = local matrix(i32x2, 2)", "a matrix has two to four rows and columns of floats"),
        ("@v = push {[f32; 2 stride(6)]}", "a scalar is not aligned to its size"),
    ];
    for (code, message) in cases {
        let shader = parse(&format!("{HEADER}{code}\nreturn")).unwrap();
        assert_eq!(verify(&shader).expect_err(code).message, message);
    }
    let twice = parse("prismc-ir 1\nvertex \"main\"\noutput(0, 0) 1.0\noutput(0, 0) 1.0\nreturn").unwrap();
    assert_eq!(verify(&twice).unwrap_err().message, "that output is written twice");
    let empty = parse("prismc-ir 1\ncompute \"main\" workgroup(1, 0, 1)\nreturn").unwrap();
    assert_eq!(verify(&empty).unwrap_err().place, "the workgroup");
}

#[test]
fn an_error_shows_its_instruction() {
    let shader = parse(&format!("{HEADER}%a = not true\n%b = fneg %a\nreturn")).unwrap();
    let expected = "line 7: `%1: bool = fneg %0`: fneg does not take bool to bool";
    assert_eq!(verify(&shader).unwrap_err().to_string(), expected);
}
