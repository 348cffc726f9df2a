//! Layouts, buffers, local arrays and narrow types.

use prismc_ir::{Alu, Function, MemTypeKind, Op as Ir, Scalar, Space};
use spirv::{Capability, Decoration, Op};

use crate::{all, assembled_kernel, assert_agree, count, decorated, exact, glsl, kernel, round_trip};

#[test]
fn row_major_and_matrix_stride_hold_for_whole_matrices_and_for_elements() {
    let declarations = "layout(binding = 1, std140) buffer M { layout(row_major) mat2x3 r; mat3x2 c; layout(row_major) mat2x3 copy; };";
    let body = "mat2x3 whole = r; if (id == 0) copy = whole;
        data[id] = floatBitsToUint(whole[1].y) ^ floatBitsToUint(r[id & 1][id % 3]) * 3 ^ floatBitsToUint(c[id % 3].y) * 5;";
    let output = round_trip(&kernel(declarations, body));
    // The same with the offsets worked out by hand: rows of `r` and columns of `c` are 16 bytes apart.
    let body = "if (id == 0) for (int i = 0; i < 3; i++) { m[24 + 4 * i] = m[4 * i]; m[25 + 4 * i] = m[4 * i + 1]; }
        data[id] = floatBitsToUint(m[5]) ^ floatBitsToUint(m[id % 3 * 4 + (id & 1)]) * 3 ^ floatBitsToUint(m[13 + id % 3 * 4]) * 5;";
    let by_hand = kernel("layout(binding = 1) buffer M { float m[36]; };", body);
    assert_agree(&exact(&by_hand, &[]), &exact(&output, &[]));
}

#[test]
fn a_local_array_keeps_its_overridable_length() {
    let body = "uint a[N * 2]; for (int i = 0; i < N * 2; i++) a[i] = data[id] + i;
        uint b[N * 2]; for (int i = 0; i < N * 2; i++) b[i] = a[i]; a[0] = 9; data[id] = b[id % (N * 2)] + a[id % 2];";
    let input = kernel("layout(constant_id = 3) const int N = 1;", body);
    let (output, overrides) = (round_trip(&input), [(3, "5".to_string())]);
    assert_agree(&exact(&input, &overrides), &exact(&output, &overrides));
    let specialized = exact(&output, &overrides);
    let is_long = |ty| matches!(specialized.types[ty], MemTypeKind::Array { length: Some(10), .. });
    assert!(specialized.vars.iter().any(|variable| is_long(variable.ty)));
}

#[test]
fn a_constant_index_past_the_end_is_no_error_where_it_is_not_reached() {
    let declarations = "%far = OpConstant %uint 4000000000; %pair = OpTypeArray %uint %2
        %to_pair = OpTypePointer Private %pair; %to_part = OpTypePointer Private %uint; %a = OpVariable %to_pair Private";
    let body = "%first = OpAccessChain %to_part %a %0; OpStore %first %x
        %never = OpIEqual %bool %index %far; OpSelectionMerge %merge 0; OpBranchConditional %never %then %merge
        %then = OpLabel; %past = OpAccessChain %to_part %a %3; OpStore %past %1
        %way_past = OpAccessChain %to_part %a %far; %junk = OpLoad %uint %way_past; OpStore %first %junk; OpBranch %merge
        %merge = OpLabel; %y = OpLoad %uint %first; %z = OpIAdd %uint %y %index; OpStore %element %z; OpReturn; OpFunctionEnd";
    round_trip(&assembled_kernel(0, "", declarations, body));
}

#[test]
fn a_buffer_block_is_writable_and_may_alias_another() {
    let body = "%there = OpAccessChain %to_word %other %0 %index; OpStore %there %3
        %again = OpLoad %uint %element; %sum = OpIAdd %uint %x %again; OpStore %element %sum; OpReturn; OpFunctionEnd";
    let annotations = "OpDecorate %other DescriptorSet 0; OpDecorate %other Binding 1";
    let input = assembled_kernel(0, annotations, "%other = OpVariable %to_data Uniform", body);
    assert_eq!(exact(&input, &[]).vars.iter().filter(|variable| variable.space == Space::Storage).count(), 2);
    let output = round_trip(&input);
    assert_eq!((count(&output, Op::Store), count(&output, Op::Load)), (2, 3));
    assert!(all(&output, Op::Decorate).iter().any(|operands| operands[1] == Decoration::BufferBlock as u32));
}

#[test]
fn tables_shared_memory_atomics_and_lengths() {
    let declarations = "const ivec2 table[3] = ivec2[](ivec2(-1, 2), ivec2(0), ivec2(7, -9)); shared int total;";
    let body = "if (gl_LocalInvocationIndex == 0) total = 0; barrier();
        atomicMin(total, table[id % 3].y * int(data[id] / 3u & 255u)); barrier();
        data[id] = total + data.length() + bitfieldExtract(table[id % 3].x, 1, 4);";
    let output = round_trip(&kernel(declarations, body));
    assert_eq!([Op::ControlBarrier, Op::AtomicSMin, Op::ArrayLength].map(|op| count(&output, op)), [2, 1, 1]);
}

#[test]
fn device_addresses_do_without_64_bit_integers() {
    let declarations = "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; uint pad; uvec2 values[]; };
        layout(push_constant) uniform Push { Node node; };";
    let output = round_trip(&kernel(declarations, "data[id] = node.values[id & 3].y;"));
    assert!(all(&output, Op::TypeInt).iter().all(|operands| operands[1] == 32));
    assert_eq!(count(&output, Op::TypeForwardPointer), 1);
}

/// Whether a 16-bit value is used by anything but a store or a conversion.
fn computes_narrow(func: &Function) -> bool {
    let mut found = false;
    func.walk(Function::BODY, &mut |value| {
        let is_allowed =
            matches!(func[value].op, Ir::Store(_) | Ir::Alu(Alu::FConvert | Alu::UConvert | Alu::SConvert));
        found |= !is_allowed && func.args(value).iter().any(|&arg| func.ty(arg).scalar.bits() == 16);
    });
    found
}

#[test]
fn types_that_are_only_for_storage_are_only_loaded_stored_and_converted() {
    let declarations = "#extension GL_EXT_shader_16bit_storage : require
        layout(binding = 1) buffer Halves { f16vec2 h[]; }; layout(binding = 2) buffer Shorts { int16_t s[]; };";
    let input = kernel(declarations, "h[id] = f16vec2(vec2(h[id]).yx); s[id] = int16_t(data[id]);");
    round_trip(&input);
    let text = "prismc-ir 1\ncompute \"main\" workgroup(32, 1, 1)
        @id = input i32x3 builtin(global_invocation_id)
        @h = storage {[f16x2]} binding(0, 1)\n@s = storage {[s16]} binding(0, 2)
        %i = load @id[0]\n%pair = load @h[0, %i]\n%short = load @s[0, %i]\n%negative = slt %short, 3:i16
        %a: f16, %b: i16 = if ^0 %negative {\n%y = extract(1) %pair\nexit ^0 %y, -2:i16\n} else {
            %half = sshr %short, 1\nexit ^0 0.5:f16, %half\n}
        %new = vec %a, 2.0:f16\nstore @h[0, %i], %new\nstore @s[0, %i], %b\nreturn\n";
    let reference = prismc_ir::parse(text).unwrap();
    let output = crate::transplant(&input, &reference);
    let written = exact(&output, &[]);
    assert_agree(&reference, &written);
    assert!(computes_narrow(&reference.func) && !computes_narrow(&written.func));
    assert!(!written.func.insts.iter().any(|inst| matches!(inst.op, Ir::Const(_)) && inst.ty.scalar == Scalar::F16));
    assert!(!all(&output, Op::Capability).contains(&&[Capability::Float16 as u32][..]));
}

#[test]
fn a_non_uniform_index_marks_what_it_reaches() {
    let source = "#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform texture2D images[4]; layout(binding = 1) uniform sampler linear;
        layout(location = 0) flat in int index; layout(location = 1) in vec2 uv; layout(location = 0) out vec4 color;
        void main() { color = texture(nonuniformEXT(sampler2D(images[nonuniformEXT(index & 3)], linear)), uv); }";
    let output = round_trip(&glsl("frag", source));
    assert_eq!(decorated(&output, Decoration::NonUniform), [Op::AccessChain, Op::Load, Op::SampledImage]);
}

#[test]
fn layouts_that_misalign_a_scalar_are_refused() {
    let declarations = "%float = OpTypeFloat 32; %column = OpTypeVector %float 2; %matrix = OpTypeMatrix %column 2
        %pair = OpTypeArray %matrix %2; %Push = OpTypeStruct %pair; %to_push = OpTypePointer PushConstant %Push
        %to_float = OpTypePointer PushConstant %float; %push = OpVariable %to_push PushConstant";
    let body = "%at = OpAccessChain %to_float %push %0 %1 %1 %1; %y = OpLoad %float %at; %z = OpBitcast %uint %y
        OpStore %element %z; OpReturn; OpFunctionEnd";
    let read = |offset: u32, array: u32, matrix: u32| {
        let annotations = format!(
            "OpDecorate %Push Block; OpDecorate %pair ArrayStride {array}; OpMemberDecorate %Push 0 Offset {offset}
            OpMemberDecorate %Push 0 MatrixStride {matrix}; OpMemberDecorate %Push 0 ColMajor"
        );
        let words = crate::assembled_kernel(0, &annotations, declarations, body);
        let read = prismc_spirv::Module::parse(&words).unwrap().read(0, &Default::default());
        read.err().map(|error| error.to_string())
    };
    assert_eq!(read(4, 20, 8), None);
    for (error, named) in
        [(read(2, 20, 8), "Offset of 2"), (read(4, 22, 8), "ArrayStride of 22"), (read(4, 20, 9), "MatrixStride of 9")]
    {
        assert!(error.as_ref().is_some_and(|error| error.contains(named)), "{error:?}");
    }
}
