//! Stages and instructions that the IR lacks go through to SPIR-V output, while the code round them is optimized.

use prismc_spirv::WriteOptions;

use super::*;

/// The optimized module. Like the original and the unoptimized one, it is kept for the validator.
fn carried(words: &[u32]) -> Vec<u32> {
    keep(words);
    rewrite(words, |_| ());
    rewrite(words, optimize)
}

/// The module's opcodes that are among these, in order.
fn order(words: &[u32], ops: &[Op]) -> Vec<Op> {
    instructions(words).map(|found| found.0).filter(|op| ops.contains(op)).collect()
}

/// Gives 6, once it is inlined, unrolled and folded.
const SIX: &str = "uint six() { uint sum = 0; for (uint i = 1; i < 4; i++) sum += i; return sum; }";

#[test]
fn every_stage_is_optimized_and_keeps_its_own_instructions() {
    let mesh = "#extension GL_EXT_mesh_shader : require\n layout(local_size_x = 1) in;";
    let ray = "#extension GL_EXT_ray_tracing : require\n";
    let payload = "layout(location = 0) rayPayloadInEXT uint hits;";
    let stages = [
        (
            "tesc",
            "layout(vertices = 3) out;".to_owned(),
            "gl_out[gl_InvocationID].gl_Position.x = six(); barrier(); gl_TessLevelOuter[0] = gl_out[1].gl_Position.x;",
            Op::ControlBarrier,
        ),
        ("tese", "layout(triangles) in;".to_owned(), "gl_Position = gl_in[1].gl_Position * six();", Op::Store),
        (
            "geom",
            "layout(points) in; layout(points, max_vertices = 1) out; layout(stream = 1, location = 0) out uint n;"
                .to_owned(),
            "n = six(); EmitStreamVertex(1);",
            Op::EmitStreamVertex,
        ),
        ("task", mesh.to_owned(), "EmitMeshTasksEXT(six(), 1, 1);", Op::EmitMeshTasksEXT),
        (
            "mesh",
            format!("{mesh} layout(points, max_vertices = 8, max_primitives = 8) out;"),
            "SetMeshOutputsEXT(six(), six());",
            Op::SetMeshOutputsEXT,
        ),
        (
            "rgen",
            format!("{ray} layout(location = 0) callableDataEXT uint data;"),
            "executeCallableEXT(six(), 0);",
            Op::ExecuteCallableKHR,
        ),
        ("rint", ray.to_owned(), "reportIntersectionEXT(1.0, six());", Op::ReportIntersectionKHR),
        ("rahit", format!("{ray} {payload}"), "if (hits++ > six()) ignoreIntersectionEXT;", Op::IgnoreIntersectionKHR),
        ("rchit", format!("{ray} {payload}"), "hits += six();", Op::Store),
        ("rmiss", format!("{ray} {payload}"), "hits = six();", Op::Store),
        ("rcall", format!("{ray} layout(location = 0) callableDataInEXT uint data;"), "data = six();", Op::Store),
    ];
    for (stage, declarations, body, own) in stages {
        let output = carried(&glsl(stage, &format!("{declarations}\n{SIX}\nvoid main() {{ {body} }}")));
        assert_eq!([own, Op::LoopMerge, Op::FunctionCall].map(|op| count(&output, op)), [1, 0, 0], "{stage}");
    }
}

#[test]
fn a_payload_is_stored_before_each_trace_and_loaded_after_it() {
    let source = "#extension GL_EXT_ray_tracing : require
        layout(binding = 0) uniform accelerationStructureEXT scene;
        layout(binding = 1) buffer Result { uint result; };
        layout(location = 0) rayPayloadEXT uint payload;
        void trace() { traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0.0, vec3(1), 9.0, 0); }
        void main() { payload = 1; trace(); payload = 2; trace(); result = payload + 1; }";
    let output = carried(&glsl("rgen", source));
    let (store, trace) = (Op::Store, Op::TraceRayKHR);
    assert_eq!(order(&output, &[store, trace, Op::IAdd]), [store, trace, store, trace, Op::IAdd, store]);
}

#[test]
fn equal_questions_to_a_ray_query_are_not_merged_across_its_steps() {
    let declarations = "#extension GL_EXT_ray_query : require
        layout(binding = 1) uniform accelerationStructureEXT scene;";
    let body = "rayQueryEXT query; rayQueryInitializeEXT(query, scene, 0, 255, vec3(id), 0.0, vec3(1), 9.0);
        uint before = rayQueryGetIntersectionTypeEXT(query, true);
        rayQueryProceedEXT(query);
        data[id] = rayQueryGetIntersectionTypeEXT(query, true) - before;";
    let (ask, step) = (Op::RayQueryGetIntersectionTypeKHR, Op::RayQueryProceedKHR);
    assert_eq!(order(&carried(&kernel(declarations, body)), &[ask, step]), [ask, step, ask]);
}

#[test]
fn cooperative_matrices_go_round_loops_as_values() {
    let declarations = "#extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        #define Matrix(use) coopmat<uint, gl_ScopeSubgroup, 16, 16, use>";
    let body = "Matrix(gl_MatrixUseA) a; Matrix(gl_MatrixUseB) b;
        Matrix(gl_MatrixUseAccumulator) sum = Matrix(gl_MatrixUseAccumulator)(0), unused = sum + sum;
        for (uint i = 0; i < data[0]; i++) {
            coopMatLoad(a, data, i * 256, 16, gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(b, data, i * 256, 16, gl_CooperativeMatrixLayoutColumnMajor);
            sum = coopMatMulAdd(a, b, sum);
        }
        coopMatStore(sum, data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);";
    let output = carried(&kernel(declarations, body));
    let ops = [Op::Phi, Op::CooperativeMatrixMulAddKHR, Op::CooperativeMatrixLoadKHR, Op::IAdd, Op::Store];
    assert_eq!(ops.map(|op| count(&output, op)), [2, 1, 2, 1, 0]);
}

#[test]
fn a_sparse_read_gives_its_code_and_its_texel() {
    let source = "#extension GL_ARB_sparse_texture2 : require
        layout(binding = 0) uniform sampler2D image; layout(location = 0) out vec4 colour;
        void main() {
            vec4 texel;
            colour = sparseTexelsResidentARB(sparseTextureARB(image, gl_FragCoord.xy * 1.0, texel)) ? texel : vec4(0);
        }";
    let output = carried(&glsl("frag", source));
    let ops = [Op::ImageSparseSampleImplicitLod, Op::ImageSparseTexelsResident, Op::VectorTimesScalar];
    assert_eq!(ops.map(|op| count(&output, op)), [1, 1, 0]);
}

#[test]
fn a_store_through_a_variable_pointer_is_seen_by_later_loads() {
    let text = r#"OpCapability Shader; OpCapability VariablePointers; OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %id; OpExecutionMode %main LocalSize 2 1 1
        OpDecorate %id BuiltIn LocalInvocationIndex; OpDecorate %data DescriptorSet 0; OpDecorate %data Binding 0
        OpDecorate %Data Block; OpMemberDecorate %Data 0 Offset 0; OpMemberDecorate %Data 1 Offset 4
        %void = OpTypeVoid; %signature = OpTypeFunction %void; %bool = OpTypeBool; %uint = OpTypeInt 32 0
        %0 = OpConstant %uint 0; %1 = OpConstant %uint 1; %Data = OpTypeStruct %uint %uint
        %to_data = OpTypePointer StorageBuffer %Data; %to_word = OpTypePointer StorageBuffer %uint
        %to_id = OpTypePointer Input %uint; %data = OpVariable %to_data StorageBuffer; %id = OpVariable %to_id Input
        %main = OpFunction %void 0 %signature; %entry = OpLabel
        %a = OpAccessChain %to_word %data %0; %b = OpAccessChain %to_word %data %1
        %index = OpLoad %uint %id; %is_first = OpIEqual %bool %index %0; %either = OpSelect %to_word %is_first %a %b
        OpStore %a %0; OpStore %either %1; %x = OpLoad %uint %a; %square = OpIMul %uint %x %x; OpStore %b %square
        OpReturn; OpFunctionEnd"#;
    let (load, store) = (Op::Load, Op::Store);
    let output = carried(&assemble::assemble(3, text));
    assert_eq!(order(&output, &[store, Op::IMul]), [store, store, Op::IMul, store]);
    assert_eq!(count(&output, load), 2);
}

#[test]
fn printing_stays_unless_it_is_stripped() {
    let words = kernel("#extension GL_EXT_debug_printf : require", r#"debugPrintfEXT("%u", id * 1); data[id] = 1;"#);
    let output = carried(&words);
    assert_eq!([Op::ExtInst, Op::IMul].map(|op| count(&output, op)), [1, 0]);
    let module = Module::parse(&words).unwrap();
    let program = module.read(0, &ReadOptions { for_spirv: true, ..Default::default() }).unwrap();
    let stripped = module.write(&[program], WriteOptions { strip_reflection: true, ..Default::default() }).unwrap();
    keep(&stripped);
    assert_eq!(count(&stripped, Op::ExtInst), 0);
}

#[test]
fn a_sampled_image_is_made_in_the_block_that_uses_it() {
    let source = "layout(binding = 0) uniform texture2D image; layout(binding = 1) uniform sampler filtering;
        layout(location = 0) out vec4 colour;
        void main() {
            colour = texture(sampler2D(image, filtering), gl_FragCoord.xy);
            while (colour.x > 0.5) colour = textureLod(sampler2D(image, filtering), colour.yz, 0.0);
        }";
    assert_eq!(count(&carried(&glsl("frag", source)), Op::SampledImage), 2);
}

#[test]
fn what_is_only_carried_is_refused_for_machine_code() {
    let words = kernel("#extension GL_EXT_ray_query : require", "rayQueryEXT query; rayQueryTerminateEXT(query);");
    let error = Module::parse(&words).unwrap().read(0, &ReadOptions::default()).err().unwrap().to_string();
    assert!(error.contains("OpTypeRayQueryKHR is supported only in SPIR-V output"), "{error}");
}

/// The validator refuses such modules, so they are not kept for it.
#[test]
fn float_atomics_on_words_are_carried_as_zink_writes_them() {
    let declarations =
        "%float = OpTypeFloat 32; %half = OpConstant %float 0.5; %to_float = OpTypePointer Uniform %float";
    let body = "%cast = OpBitcast %to_float %element; %a = OpAtomicFAddEXT %float %cast %1 %0 %half
        %b = OpAtomicFAddEXT %float %element %1 %0 %a; %y = OpLoad %uint %element; %z = OpIAdd %uint %x %y
        OpStore %element %z; OpReturn; OpFunctionEnd";
    let output = try_rewrite(
        &assembled_kernel(
            0,
            r#"OpCapability AtomicFloat32AddEXT; OpExtension "SPV_EXT_shader_atomic_float_add""#,
            declarations,
            body,
        ),
        &[],
        optimize,
    )
    .unwrap();
    let (load, add) = (Op::Load, Op::AtomicFAddEXT);
    assert_eq!(order(&output, &[load, Op::Bitcast, add]), [load, load, Op::Bitcast, add, add, load]);
}

#[test]
fn the_purpose_of_one_descriptor_in_an_array_is_kept() {
    let source = "#extension GL_QCOM_image_processing : require
        layout(binding = 0) uniform sampler2D images[4];
        layout(location = 0) out vec4 colour;
        void main() { colour = textureBlockMatchSSDQCOM(images[0], uvec2(1), images[1], uvec2(2), uvec2(3)); }";
    let words = glsl("frag", source);
    let output = try_rewrite(&words, &[], optimize).unwrap();
    assert_eq!(count(&output, Op::Decorate), count(&words, Op::Decorate));
}
