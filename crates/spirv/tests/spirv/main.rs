//! Reads modules and writes them back, as they are and optimized. What was written is read again and must compute what
//! the original does. `tools/checks/spirv-output` also gives it to spirv-val, by setting `KEEP_MODULES` to a folder.

mod assemble;
mod control;
mod damage;
mod floats;
mod interface;
mod memory;
mod opaque;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use prismc_check::Verdict;
use prismc_frontend::Language;
use prismc_ir::Shader;
use prismc_spirv::{Module, Program, ReadOptions, Result};
use spirv::{Decoration, GlslStd450Op, Op};

const SUBGROUP_SIZE: u32 = 8;

/// Compiles Vulkan GLSL for the stage with this file extension.
fn glsl(stage: &str, source: &str) -> Vec<u32> {
    let (name, source) = (format!("test.{stage}"), format!("#version 460\n{source}"));
    let compiled = prismc_frontend::compile(Language::Glsl, Path::new(&name), source.as_bytes(), &Default::default());
    compiled.and_then(|mut entries| entries.remove(0).spirv).unwrap_or_else(|error| panic!("{error}"))
}

/// A compute shader over `uint data[]`, with the invocation's element at `data[id]`.
fn kernel(declarations: &str, body: &str) -> Vec<u32> {
    let interface = "layout(local_size_x = 32) in; layout(binding = 0) buffer Data { uint data[]; };";
    glsl("comp", &format!("{declarations}\n{interface}\nvoid main() {{ uint id = gl_GlobalInvocationID.x; {body} }}"))
}

/// An assembled compute shader over `%data`. The body starts with `%x` loaded from `%element`.
fn assembled_kernel(minor: u32, annotations: &str, declarations: &str, body: &str) -> Vec<u32> {
    let text = format!(
        r#"OpCapability Shader; OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %id; OpExecutionMode %main LocalSize 32 1 1
        {annotations}
        OpDecorate %id BuiltIn LocalInvocationIndex; OpDecorate %data DescriptorSet 0; OpDecorate %data Binding 0
        OpDecorate %words ArrayStride 4; OpDecorate %Data BufferBlock; OpMemberDecorate %Data 0 Offset 0
        %void = OpTypeVoid; %signature = OpTypeFunction %void; %bool = OpTypeBool; %uint = OpTypeInt 32 0
        %0 = OpConstant %uint 0; %1 = OpConstant %uint 1; %2 = OpConstant %uint 2; %3 = OpConstant %uint 3
        %words = OpTypeRuntimeArray %uint; %Data = OpTypeStruct %words; %to_data = OpTypePointer Uniform %Data
        %to_word = OpTypePointer Uniform %uint; %to_id = OpTypePointer Input %uint
        %data = OpVariable %to_data Uniform; %id = OpVariable %to_id Input
        {declarations}
        %main = OpFunction %void 0 %signature; %entry = OpLabel
        %index = OpLoad %uint %id; %element = OpAccessChain %to_word %data %0 %index; %x = OpLoad %uint %element
        {body}"#
    );
    assemble::assemble(minor, &text)
}

fn keep(words: &[u32]) {
    if let Some(folder) = std::env::var_os("KEEP_MODULES") {
        let mut hasher = DefaultHasher::new();
        words.hash(&mut hasher);
        let name = format!("{}-{:x}.spv", std::thread::current().name().unwrap_or_default(), hasher.finish());
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        std::fs::write(Path::new(&folder).join(name), bytes).unwrap();
    }
}

fn optimize(shader: &mut Shader) {
    prismc_opt::optimize(shader, &Default::default());
}

/// Writes a module back after `change` has worked on each entry point.
fn try_rewrite(words: &[u32], overrides: &[(u32, String)], change: impl Fn(&mut Shader)) -> Result<Vec<u32>> {
    let module = Module::parse(words)?;
    let read = |entry| {
        let mut program = module.read(
            entry,
            &ReadOptions { overrides, keep_specialization: true, for_spirv: true, ..ReadOptions::default() },
        )?;
        change(&mut program.shader);
        prismc_ir::verify(&program.shader).unwrap();
        Ok(program)
    };
    module.write(&(0..module.entry_points().len()).map(read).collect::<Result<Vec<Program>>>()?, Default::default())
}

fn rewrite(words: &[u32], change: impl Fn(&mut Shader)) -> Vec<u32> {
    let output = try_rewrite(words, &[], change).unwrap();
    keep(&output);
    output
}

/// Writes other code, parsed from IR text with the same variables, in place of a module's own.
fn transplant(words: &[u32], donor: &Shader) -> Vec<u32> {
    rewrite(words, |shader| (shader.func, shader.positions) = (donor.func.clone(), donor.positions.clone()))
}

/// The first entry point, with one answer for its floats.
fn exact(words: &[u32], overrides: &[(u32, String)]) -> Shader {
    let options = ReadOptions { overrides, ..ReadOptions::default() };
    let mut shader = Module::parse(words).unwrap().read(0, &options).unwrap().shader;
    shader.func.make_exact();
    prismc_ir::verify(&shader).unwrap();
    shader
}

fn assert_agree(reference: &Shader, candidate: &Shader) {
    let cases = prismc_check::cases(reference, SUBGROUP_SIZE).unwrap();
    let options = prismc_check::options(SUBGROUP_SIZE);
    let run = |workload: &_| prismc_interp::run(candidate, workload, &options).map(|run| run.outcome);
    assert_eq!(prismc_check::check(reference, &cases, run), Verdict::Pass, "{reference}\n{candidate}");
}

/// Checks that a module computes the same once written back, with and without optimizing. Returns the optimized one,
/// for which the floats had their freedoms.
fn round_trip(words: &[u32]) -> Vec<u32> {
    keep(words);
    let reference = exact(words, &[]);
    for optimizes in [false, true] {
        let output = rewrite(words, |shader| {
            shader.func.make_exact();
            if optimizes {
                optimize(shader);
            }
        });
        assert_agree(&reference, &exact(&output, &[]));
    }
    rewrite(words, optimize)
}

/// Each instruction's opcode and operands.
fn instructions(words: &[u32]) -> impl Iterator<Item = (Op, &[u32])> {
    let mut rest = &words[5..];
    std::iter::from_fn(move || {
        let instruction = rest.split_off(..(*rest.first()? >> 16) as usize).unwrap();
        Some((Op::from_u32(instruction[0] & 0xffff).unwrap(), &instruction[1..]))
    })
}

fn all(words: &[u32], op: Op) -> Vec<&[u32]> {
    instructions(words).filter(|found| found.0 == op).map(|found| found.1).collect()
}

fn count(words: &[u32], op: Op) -> usize {
    all(words, op).len()
}

fn count_glsl(words: &[u32], op: GlslStd450Op) -> usize {
    all(words, Op::ExtInst).iter().filter(|operands| operands[3] == op as u32).count()
}

/// The opcodes of the instructions whose results have this decoration, in the module's order.
fn decorated(words: &[u32], decoration: Decoration) -> Vec<Op> {
    let decorations = all(words, Op::Decorate);
    let has = |id: &u32| decorations.iter().any(|operands| operands[..2] == [*id, decoration as u32]);
    let is_declared = |&(op, _): &(Op, _)| op.is_constant() || op == Op::Variable;
    let code = instructions(words).skip_while(|found| found.0 != Op::Function);
    let has_result = |op| !matches!(op, Op::Store | Op::Line | Op::Branch | Op::BranchConditional | Op::ImageWrite);
    let candidates = instructions(words).take_while(|found| found.0 != Op::Function).filter(is_declared).chain(code);
    candidates
        .filter(|&(op, operands)| has_result(op) && operands.get(1).is_some_and(has))
        .map(|found| found.0)
        .collect()
}
