//! Bad modules give errors, never panics. One that is accepted all the same gives IR that verifies.

use prismc_spirv::Module;
use spirv::{BuiltIn, Decoration, Op};

use crate::{assembled_kernel, glsl, instructions, optimize, try_rewrite};

fn samples() -> [Vec<u32>; 2] {
    let fragment = "layout(constant_id = 0) const int N = 3; struct S { mat3x2 m; vec2 a[2]; };
        layout(binding = 0) uniform U { S s[2]; mat4 p; }; layout(binding = 1) uniform sampler2DArray t[2];
        layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;
        S pick(int i) { if (i > 1) discard; return s[i]; }
        void main() {
            float a[N + 1]; S local = pick(int(v.x));
            for (int i = 0; i < N; i++) { switch (i) { case 0: a[i] = v[i]; case 1: continue; default: a[i] = local.m[i].y; } }
            color = p * textureOffset(t[1], v.xyz, ivec2(1)) + a[int(v.y)] + inverse(mat2(v))[1].x + dFdx(v.x);
        }";
    let compute = "#extension GL_KHR_shader_subgroup_clustered : require
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_shader_16bit_storage : require
        layout(local_size_x_id = 1) in; layout(buffer_reference) buffer R; layout(buffer_reference) buffer R { R next; float16_t h[]; };
        layout(binding = 0) buffer B { R r; uint data[]; }; layout(binding = 1, r32ui) uniform uimage2D image;
        shared uint total; const uint table[3] = uint[](4, 5, 6);
        void main() {
            uint x = subgroupClusteredAdd(table[data[0]], 2), carry; barrier();
            while (x < data.length() && atomicAdd(total, x) != 0) x = uaddCarry(x, imageAtomicOr(image, ivec2(x), 1), carry);
            r.next.h[x] = float16_t(unpackUnorm4x8(x + carry).z);
        }";
    [glsl("frag", fragment), glsl("comp", compute)]
}

#[test]
fn every_truncation_is_an_error() {
    for words in samples() {
        crate::rewrite(&words, optimize);
        for length in 0..words.len() {
            assert!(try_rewrite(&words[..length], &[], optimize).is_err(), "{length} words");
        }
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        assert!(prismc_spirv::words(&bytes[..bytes.len() - 1]).is_err());
    }
    assert!(prismc_spirv::words(&[]).is_err());
}

fn damage(words: &[u32], random: &mut fastrand::Rng) -> Vec<u32> {
    let mut code: Vec<(u32, Vec<u32>)> = instructions(words).map(|(op, rest)| (op as u32, rest.to_vec())).collect();
    let (index, other) = (random.usize(..code.len()), random.usize(..code.len()));
    let operand = random.usize(..code[index].1.len().max(1));
    match random.u32(..10) {
        0 => _ = code.remove(index),
        1 => code.swap(index, other),
        2 => code.insert(other, code[index].clone()),
        3 => code[index].0 = if random.bool() { code[other].0 } else { random.u32(..400) },
        4 => code[index].1.truncate(operand),
        kind => {
            if let Some(word) = code[index].1.get_mut(operand) {
                *word = match kind {
                    5 => *word ^ 1 << random.u32(..32),
                    6 => word.wrapping_add_signed(random.i32(-3..4)),
                    7 => random.choice([0, 1, 2, u32::MAX]).unwrap(),
                    _ => random.u32(..words[3]),
                };
            }
        }
    }
    let encoded = code.into_iter().flat_map(|(op, rest)| [(rest.len() as u32 + 1) << 16 | op].into_iter().chain(rest));
    words[..5].iter().copied().chain(encoded).collect()
}

#[test]
fn damage_never_panics() {
    let rounds = std::env::var("DAMAGE_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    for words in samples() {
        let (mut refused, mut panicked) = (0, Vec::new());
        for seed in 0..rounds {
            let damaged = damage(&words, &mut fastrand::Rng::with_seed(seed));
            match std::panic::catch_unwind(|| {
                try_rewrite(&damaged, &[], |_| {}).and(try_rewrite(&damaged, &[], optimize))
            }) {
                Ok(result) => refused += u64::from(result.is_err()),
                Err(_) => panicked.push(seed),
            }
        }
        assert_eq!(panicked, [0; 0]);
        assert!(refused > rounds / 2);
    }
}

#[test]
fn errors_say_what_and_where() {
    let error = |body: &str| {
        try_rewrite(&assembled_kernel(0, r#"%file = OpString "a.comp""#, "", body), &[], |_| {}).unwrap_err()
    };
    let undefined = error("OpLine %file 12 0; OpStore %element %missing; OpReturn; OpFunctionEnd");
    assert!(undefined.message().ends_with("is used but not defined") && undefined.word().is_some());
    assert_eq!(undefined.source_line(), Some("a.comp:12"));
    assert!(error("%r = OpFunctionCall %void %main; OpReturn; OpFunctionEnd").message().ends_with("is recursive"));
    assert!(error("OpBranch %a; %a = OpLabel; OpBranch %a; OpFunctionEnd").message().ends_with("is not structured"));

    let grouped = "OpMemberDecorate %group 0 Offset 64; %group = OpDecorationGroup; OpGroupDecorate %group %Data";
    let words = assembled_kernel(0, grouped, "", "OpReturn; OpFunctionEnd");
    assert_eq!(Module::parse(&words).unwrap_err().message(), "a decoration group has no members");

    let mut words = assembled_kernel(7, "", "", "OpReturn; OpFunctionEnd");
    assert!(Module::parse(&words).unwrap_err().message().starts_with("SPIR-V 1.7 is not supported"));
    (words[1], words[5]) = (0x10000, Op::Capability as u32);
    assert_eq!(Module::parse(&words).unwrap_err().to_string(), "an instruction has a length of zero (SPIR-V word 5)");
}

#[test]
fn damage_in_what_is_copied_is_refused() {
    let words = glsl(
        "frag",
        "layout(binding = 0) uniform U { mat2 matrix; }; layout(location = 0) out vec2 color;
        void main() { color = matrix[0] * gl_FragCoord.x; }",
    );
    // The first instruction with this opcode and this last operand, if one is given, gets another word.
    let cases: [(Op, Option<u32>, usize, u32, &str); 13] = [
        (Op::Capability, None, 0, 999, "Capability 999 is unknown"),
        (Op::Capability, None, 0, 0, "needs the capability Shader"),
        (Op::Capability, None, 0, 6, "OpenCL kernels are not supported"),
        (Op::Capability, None, 0, 5013, "needs the extension SPV_EXT_shader_stencil_export"),
        (Op::MemoryModel, None, 1, 9, "MemoryModel 9 is unknown"),
        (Op::ExtInstImport, None, 1, 0x4141_4141, "the instruction set \"AAAA.std.450\" is not supported"),
        (Op::ExecutionMode, None, 1, 9, "a fragment shader must state its origin"),
        (Op::Name, Some(0), 1, 0, "OpName has too many operands"),
        (Op::MemberName, None, 1, 7, "has no member 7"),
        (Op::MemberDecorate, Some(Decoration::ColMajor as u32), 2, 0, "neither RowMajor nor ColMajor"),
        (
            Op::Decorate,
            Some(Decoration::Block as u32),
            1,
            Decoration::Flat as u32,
            "Flat cannot decorate an OpTypeStruct",
        ),
        (
            Op::Decorate,
            Some(Decoration::Block as u32),
            1,
            Decoration::Binding as u32,
            "OpDecorate has too few operands",
        ),
        (Op::Decorate, Some(BuiltIn::FragCoord as u32), 2, 999, "BuiltIn 999 is unknown"),
    ];
    for (op, last, operand, word, message) in cases {
        let is_before = |found: &(Op, &[u32])| found.0 != op || last.is_some_and(|last| found.1.last() != Some(&last));
        let at = 5 + instructions(&words).take_while(is_before).map(|found| 1 + found.1.len()).sum::<usize>();
        let mut damaged = words.clone();
        damaged[at + 1 + operand] = word;
        let error = try_rewrite(&damaged, &[], |_| {}).unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
}

#[test]
fn declarations_that_break_a_rule_are_refused() {
    let image = "%float = OpTypeFloat 32; %image = OpTypeImage %float 1 0 0 0 2 0; %both = OpTypeSampledImage %image";
    let cases = [
        ("OpDecorate %data Binding 1", "", "has the decoration Binding twice"),
        ("OpMemberDecorate %Data 0 Offset 4", "", "has the decoration Offset twice"),
        ("OpDecorate %id RelaxedPrecision; OpDecorate %id RelaxedPrecision", "", "RelaxedPrecision twice"),
        ("OpDecorate %Data RelaxedPrecision", "", "RelaxedPrecision cannot decorate an OpTypeStruct"),
        ("OpDecorate %Data Block", "", "is both a Block and a BufferBlock"),
        ("OpMemberDecorate %Data 0 Uniform", "", "Uniform cannot decorate a member"),
        ("OpMemberDecorate %main 0 Offset 0", "", "has no member 0"),
        ("OpExecutionMode %main OriginUpperLeft", "", "OriginUpperLeft is no mode of compute shaders"),
        (
            "OpExecutionMode %main LocalSize 1 1 0; OpExecutionMode %main LocalSize 1 1 1",
            "",
            "not a valid workgroup size",
        ),
        ("", "%none = OpTypeArray %uint %0", "must be an integer constant above 0"),
        ("", "%again = OpTypeInt 32 0", "is the same type as"),
        ("OpDecorate %1 BuiltIn FrontFacing", "", "WorkgroupSize is a constant, and no other builtin is"),
        ("OpDecorate %id UniformId %3", "", "needs OpDecorateId"),
        ("OpDecorate %id NonWritable", "", "is NonWritable, and is no buffer or image"),
        ("OpDecorate %Outer Block", "%Outer = OpTypeStruct %Data", "has a block as a member"),
        ("OpCapability GroupNonUniform", "", "needs SPIR-V 1.3"),
        ("", "%short = OpTypeInt 16 0; %4 = OpConstant %short 4", "needs the capability Int16"),
        ("", "%4 = OpSpecConstantOp %uint 0 %1 %3", "cannot have the opcode 0"),
        ("", "%samples = OpTypeImage %uint 1 0 0 1 2 0", "needs the capability StorageImageMultisample"),
        ("OpDecorate %Outer Block", "%Inner = OpTypeStruct %Data; %Outer = OpTypeStruct %Inner", "has a block as a"),
        (
            "",
            "%int = OpTypeInt 32 1; %Pair = OpTypeVector %int 2; %pair = OpConstantComposite %Pair %0 %1",
            "the type of its place",
        ),
        ("", "%volumes = OpTypeImage %uint 2 0 1 0 1 0", "cannot be arrayed"),
        ("", image, "is no image that can be sampled"),
    ];
    for (annotations, declarations, message) in cases {
        let words = assembled_kernel(0, annotations, declarations, "OpReturn; OpFunctionEnd");
        let error = try_rewrite(&words, &[], |_| {}).unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
    let error = try_rewrite(&assembled_kernel(4, "", "", "OpReturn; OpFunctionEnd"), &[], |_| {}).unwrap_err();
    assert_eq!(error.message(), "BufferBlock needs SPIR-V 1.3 or earlier");
}

#[test]
fn image_operations_that_break_a_rule_are_refused() {
    for (sampled, operation, message) in [
        (2, "%texel = OpImageFetch %uvec4 %loaded %uv", "a storage image is read"),
        (1, "%texel = OpImageRead %uvec4 %loaded %uv", "only a storage image"),
        (2, "%texel = OpImageRead %uvec4 %loaded %uv 134217728", "image operand 0x8000000 is unknown"),
        (2, "%texel = OpImageRead %uvec4 %loaded %uv 64 %0", "just if it is multisampled"),
        (2, "%size = OpImageQuerySize %uvec2 %loaded", "needs the capability Kernel or ImageQuery"),
    ] {
        let declarations = format!(
            "%uvec2 = OpTypeVector %uint 2; %uvec4 = OpTypeVector %uint 4; %uv = OpConstantComposite %uvec2 %0 %0
            %Image = OpTypeImage %uint 1 0 0 0 {sampled} 33; %to_image = OpTypePointer UniformConstant %Image
            %image = OpVariable %to_image UniformConstant"
        );
        let body = format!("%loaded = OpLoad %Image %image; {operation}; OpReturn; OpFunctionEnd");
        let error = try_rewrite(&assembled_kernel(0, "", &declarations, &body), &[], |_| {}).unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
}

#[test]
fn a_reduction_has_a_known_group_and_operation() {
    for (operands, message) in [("%0 0", "must be the subgroup or the workgroup"), ("%3 35", "GroupOperation 35")] {
        let body = format!("%sum = OpGroupNonUniformIAdd %uint {operands} %x; OpReturn; OpFunctionEnd");
        let words = assembled_kernel(3, "OpCapability GroupNonUniformArithmetic", "", &body);
        let error = try_rewrite(&words, &[], |_| {}).unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
}

#[test]
fn a_type_that_doubles_at_each_level_is_refused() {
    let levels = String::from_iter((0..40).map(|level| format!("%s{} = OpTypeStruct %s{level} %s{level};", level + 1)));
    let words = assembled_kernel(0, "", &format!("%s0 = OpTypeStruct; {levels}"), "OpReturn; OpFunctionEnd");
    assert_eq!(try_rewrite(&words, &[], |_| {}).unwrap_err().message(), "a type has more than 65536 members in all");
}

#[test]
fn an_id_bound_of_four_billion_costs_nothing() {
    let mut words = assembled_kernel(0, "", "", "OpStore %element %1; OpReturn; OpFunctionEnd");
    let honest = try_rewrite(&words, &[], optimize).unwrap();
    words[3] = u32::MAX;
    assert_eq!(try_rewrite(&words, &[], optimize).unwrap(), honest);
}
