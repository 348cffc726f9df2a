//! What must survive around the code.

use prismc_ir::Stage;
use prismc_spirv::{Module, ReadOptions, WriteOptions};
use spirv::{Decoration, Op};

use crate::assemble::assemble;
use crate::{all, assembled_kernel, assert_agree, count, decorated, exact, glsl, instructions, kernel};
use crate::{optimize, rewrite, round_trip, try_rewrite};

/// Every decoration, with the name of its target in place of the id, less those on code.
fn named_decorations(words: &[u32]) -> Vec<(Vec<u32>, Vec<u32>)> {
    let names = all(words, Op::Name);
    let name = |id| Some(names.iter().find(|name| name[0] == id)?[1..].to_vec());
    let decorations = [all(words, Op::Decorate), all(words, Op::MemberDecorate), all(words, Op::MemberName)].concat();
    let mut found: Vec<_> = decorations.iter().filter_map(|each| Some((name(each[0])?, each[1..].to_vec()))).collect();
    found.sort();
    found
}

#[test]
fn unused_bindings_inputs_and_specialization_constants_survive() {
    let source = "layout(early_fragment_tests) in;
        layout(constant_id = 7) const float unused_constant = 2.5;
        layout(set = 1, binding = 2) uniform sampler2DShadow unused_image[3];
        layout(set = 2, binding = 0) readonly restrict buffer Unused { layout(row_major) mat2x4 m; vec3 tail[]; } unused;
        layout(push_constant) uniform Push { layout(offset = 32) int p; } push;
        layout(location = 3, component = 2) centroid noperspective in vec2 unused_input;
        layout(location = 0) in vec4 v; layout(location = 0) out vec4 color; layout(location = 1) out vec4 unwritten;
        float private_one;
        void main() { private_one = unused_constant + unused_input.x + unused.tail[push.p].x; color = v; }";
    let input = glsl("frag", source);
    let output = round_trip(&input);
    assert_eq!(named_decorations(&output), named_decorations(&input));
    assert_eq!(count(&output, Op::Variable), count(&input, Op::Variable) - 1);
    assert_eq!((output[1], all(&output, Op::Capability)), (input[1], all(&input, Op::Capability)));
    assert_eq!(all(&output, Op::EntryPoint)[0].len(), all(&input, Op::EntryPoint)[0].len());
    assert_eq!(count(&output, Op::ExecutionMode), 2);
    assert_eq!(count(&output, Op::Load), 1);
}

#[test]
fn specialization_constants_stay_overridable_unless_given_a_value() {
    let source = "layout(local_size_x = 4, local_size_x_id = 0) in; layout(binding = 0) buffer Data { uint data[]; };
        layout(constant_id = 1) const bool flip = false; layout(constant_id = 2) const int bias = -3;
        const ivec2 pair = ivec2(bias, 2) * 5;
        void main() { uint id = gl_GlobalInvocationID.x; data[id] = (flip ? ~id : id) + pair[id & 1] + gl_WorkGroupSize.x; }";
    let input = glsl("comp", source);
    let overrides = [(0, "16".to_string()), (1, "true".to_string()), (2, "-40".to_string())];
    let expected = exact(&input, &overrides);
    let output = round_trip(&input);
    assert_agree(&expected, &exact(&output, &overrides));
    assert_eq!(exact(&output, &overrides).workgroup_size, [16, 1, 1]);

    let frozen = try_rewrite(&input, &overrides, optimize).unwrap();
    crate::keep(&frozen);
    assert_eq!(decorated(&frozen, Decoration::SpecId), []);
    assert_agree(&expected, &exact(&frozen, &[]));
    assert_eq!(exact(&frozen, &[]).workgroup_size, [16, 1, 1]);
}

#[test]
fn several_entry_points_keep_their_own_interfaces() {
    let text = r#"OpCapability Shader; OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %vertex "main" %vertex_out %private; OpEntryPoint Fragment %fragment "main" %color %private
        OpExecutionMode %fragment OriginUpperLeft; OpDecorate %vertex_out Location 1; OpDecorate %color Location 0
        %void = OpTypeVoid; %signature = OpTypeFunction %void; %float = OpTypeFloat 32
        %one = OpConstant %float 1.0; %two = OpConstant %float 2.0
        %to_out = OpTypePointer Output %float; %to_private = OpTypePointer Private %float
        %vertex_out = OpVariable %to_out Output; %color = OpVariable %to_out Output
        %private = OpVariable %to_private Private %two
        %vertex = OpFunction %void 0 %signature; %a = OpLabel
        OpStore %private %one; %x = OpLoad %float %private; OpStore %vertex_out %x; OpReturn; OpFunctionEnd
        %fragment = OpFunction %void 0 %signature; %b = OpLabel
        %y = OpLoad %float %private; OpStore %color %y; OpReturn; OpFunctionEnd"#;
    let input = assemble(5, text);
    let output = rewrite(&input, optimize);
    let module = Module::parse(&output).unwrap();
    assert!(module.find_entry_point(Some("main")).unwrap_err().message().contains("several"));
    let shaders = [0, 1].map(|entry| module.read(entry, &ReadOptions::default()).unwrap().shader);
    assert_eq!(
        shaders.each_ref().map(|shader| (shader.stage, shader.vars.len())),
        [(Stage::Vertex, 1), (Stage::Fragment, 1)]
    );
    assert!(shaders[0].to_string().contains(", 1.0") && shaders[1].to_string().contains(", 2.0"));

    let original = Module::parse(&input).unwrap();
    let alone = original.write(&[original.read(0, &ReadOptions::default()).unwrap()], Default::default()).unwrap();
    crate::keep(&alone);
    assert_eq!((count(&alone, Op::EntryPoint), count(&alone, Op::ExecutionMode)), (1, 0));
}

#[test]
fn decoration_groups_are_applied() {
    let annotations = "OpDecorate %group DescriptorSet 3; OpDecorate %group Binding 5; %group = OpDecorationGroup
        OpGroupDecorate %group %other; OpGroupDecorate %group %other";
    let body = "OpStore %element %index; OpReturn; OpFunctionEnd";
    let output = round_trip(&assembled_kernel(0, annotations, "%other = OpVariable %to_data Uniform", body));
    assert!(exact(&output, &[]).vars.iter().any(|variable| (variable.binding.set, variable.binding.binding) == (3, 5)));
    let is_binding = |operands: &&&[u32]| operands[1..] == [Decoration::Binding as u32, 5];
    assert_eq!(all(&output, Op::Decorate).iter().filter(is_binding).count(), 1);
}

#[test]
fn debug_information_is_kept_and_changes_no_code() {
    let body = |lines: [&str; 3]| {
        let [first, second, third] = lines;
        format!(
            "{first}; %odd = OpBitwiseAnd %uint %x %1; %c = OpIEqual %bool %odd %1
            OpSelectionMerge %merge 0; OpBranchConditional %c %then %merge
            %then = OpLabel; {second}; %y = OpUDiv %uint %x %3; OpStore %element %y; OpBranch %merge
            %merge = OpLabel; {third}; %z = OpLoad %uint %element; %w = OpIMul %uint %z %z; OpStore %element %w
            OpReturn; OpFunctionEnd"
        )
    };
    let debug = r#"%file = OpString "a.comp"; OpSource 2 450 %file "text"; OpName %data "data"; OpName %odd "odd""#;
    let lines = ["OpLine %file 10 1", "OpLine %file 20 2", "OpLine %file 30 3"];
    let with = round_trip(&assembled_kernel(0, debug, "", &body(lines)));
    let without = round_trip(&assembled_kernel(0, "", "", &body([""; 3])));
    assert_eq!(exact(&with, &[]).func.insts.len(), exact(&without, &[]).func.insts.len());
    let code = |words| {
        let is_debug = |op| matches!(op, Op::Line | Op::NoLine | Op::String | Op::Source | Op::Name);
        instructions(words).filter(|found| !is_debug(found.0)).map(|(op, rest)| (op, rest.len())).collect::<Vec<_>>()
    };
    assert_eq!(code(&with), code(&without));
    assert_eq!([Op::String, Op::Source, Op::Name].map(|op| count(&with, op)), [1, 1, 1]);
    let shader = exact(&with, &[]);
    let division = shader.func.insts.iter().find(|inst| inst.op == prismc_ir::Op::Alu(prismc_ir::Alu::UDiv)).unwrap();
    assert_eq!(shader.describe(division.pos).as_deref(), Some("a.comp:20"));
}

#[test]
fn a_huge_id_bound_costs_nothing() {
    let input = kernel("", "data[id] = data[id] * 3 + id;");
    let mut inflated = input.clone();
    inflated[3] = u32::MAX;
    assert_eq!(rewrite(&inflated, optimize), rewrite(&input, optimize));

    // The ids themselves may be huge too.
    let body = "%y = OpIAdd %uint %x %far; OpStore %element %y; OpReturn; OpFunctionEnd";
    let input = assembled_kernel(0, "", "%far = OpConstant %uint 123456", body);
    let mut sparse = input.clone();
    let constant = sparse.iter().position(|&word| word == 123456).unwrap() - 1;
    let add = sparse.iter().position(|&word| word == 5 << 16 | Op::IAdd as u32).unwrap() + 4;
    (sparse[3], sparse[constant], sparse[add]) = (u32::MAX, u32::MAX - 1, u32::MAX - 1);
    assert_eq!(rewrite(&sparse, optimize), rewrite(&input, optimize));
}

#[test]
fn thousands_of_functions_and_long_chains_need_no_deep_recursion() {
    const COUNT: usize = 5000;
    let repeated = |line: &dyn Fn(usize) -> String| (0..COUNT).map(line).collect::<String>();
    let constants = repeated(&|n| format!("%s{} = OpSpecConstantOp %uint IAdd %s{n} %1\n", n + 1));
    let calls = repeated(&|n| format!("%v{} = OpFunctionCall %uint %f{n} %v{n}\n", n + 1));
    let functions = repeated(&|n| {
        format!(
            "%f{n} = OpFunction %uint 0 %unary; %p{n} = OpFunctionParameter %uint; %l{n} = OpLabel
            %r{n} = OpBitwiseXor %uint %p{n} %s{n}; OpReturnValue %r{n}; OpFunctionEnd\n"
        )
    });
    let declarations = format!("%unary = OpTypeFunction %uint %uint; %s0 = OpSpecConstant %uint 5\n{constants}");
    let body = format!(
        "%v0 = OpIAdd %uint %x %s{COUNT}\n{calls} OpStore %element %v{COUNT}; OpReturn; OpFunctionEnd\n{functions}"
    );
    let output = round_trip(&assembled_kernel(0, "OpDecorate %s0 SpecId 0", &declarations, &body));
    assert_eq!((count(&output, Op::Function), count(&output, Op::SpecConstantOp)), (1, COUNT));
}

#[test]
fn both_byte_orders_are_read() {
    let words = kernel("", "data[id] = id;");
    for encode in [u32::to_le_bytes, u32::to_be_bytes] {
        let bytes: Vec<u8> = words.iter().copied().flat_map(encode).collect();
        assert!(prismc_spirv::is_spirv(&bytes));
        assert_eq!(prismc_spirv::words(&bytes).unwrap(), words);
    }
}

#[test]
fn every_kernel_computes_the_same_once_written() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/kernels");
    let mut checked = 0;
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension != "inc") {
            let (language, source) = (prismc_frontend::Language::Glsl, std::fs::read(&path).unwrap());
            let mut entries = prismc_frontend::compile(language, &path, &source, &Default::default()).unwrap();
            println!("{}", path.display());
            round_trip(&entries.remove(0).spirv.unwrap());
            checked += 1;
        }
    }
    assert!(checked > 40);
}

#[test]
fn reflection_goes_only_when_it_is_stripped() {
    // 5635 is `UserSemantic`.
    let annotations = r#"OpDecorateString %id 5635 "SV_GroupIndex""#;
    let input = assembled_kernel(0, annotations, "", "OpStore %element %index; OpReturn; OpFunctionEnd");
    let module = Module::parse(&input).unwrap();
    let programs = [module.read(0, &ReadOptions::default()).unwrap()];
    for strip_reflection in [false, true] {
        let output = module.write(&programs, WriteOptions { strip_reflection, ..WriteOptions::default() }).unwrap();
        assert_eq!(count(&output, Op::DecorateString), usize::from(!strip_reflection));
        assert_eq!(decorated(&output, Decoration::Binding).len(), 1);
    }
}
