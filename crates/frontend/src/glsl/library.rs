//! The two calls into glslang.

use glslang::error::GlslangError;
use glslang::include::IncludeHandler;
use glslang::{
    Compiler, CompilerOptions, Shader, ShaderInput, ShaderMessage, ShaderOptions, ShaderSource, ShaderStage,
    SpirvVersion, Target, VulkanVersion,
};

use crate::Stage;

const NO_DEFINES: Option<&[(&str, Option<&str>)]> = None;

/// The first error in glslang's log.
#[derive(Default)]
pub(super) struct Complaint {
    /// glslang's name for the file.
    pub file: String,
    pub line: Option<u32>,
    pub message: String,
}

/// Runs the preprocessor, with Vulkan's macros or without. The parser runs too, since the crate
/// offers no way to leave it out, but its errors are ignored.
pub(super) fn preprocess(
    source: String,
    stage: Stage,
    vulkan: bool,
    includes: &mut dyn IncludeHandler,
) -> Result<String, Complaint> {
    let options = CompilerOptions {
        target: if vulkan { target(stage) } else { Target::None(None) },
        // Drivers too forgive the likes of `#endif NAME` and `#define __GUARD__`.
        messages: ShaderMessage::ONLY_PREPROCESSOR | ShaderMessage::RELAXED_ERRORS,
        ..CompilerOptions::default()
    };
    let (compiler, source) = (compiler(), ShaderSource::from(source));
    let input = ShaderInput::new(&source, convert(stage), &options, NO_DEFINES, Some(includes))?;
    Ok(Shader::new(compiler, input).parse()?.get_preprocessed_code())
}

/// Compiles to SPIR-V. The relaxed Vulkan rules allow loose uniforms but mistreat some uses of
/// samplers, so source that `may_be_vulkan` gets the strict rules first.
pub(super) fn compile(source: String, stage: Stage, may_be_vulkan: bool) -> Result<Vec<u32>, Complaint> {
    let options = CompilerOptions { target: target(stage), ..CompilerOptions::default() };
    let (compiler, source) = (compiler(), ShaderSource::from(source));
    let compile_under = |rules| {
        let input = ShaderInput::new(&source, convert(stage), &options, NO_DEFINES, None)?;
        let mut builder = Shader::new(compiler, input);
        // These only stop glslang from demanding locations and bindings: the crate cannot run the
        // mapper that would assign them.
        builder.options(rules | ShaderOptions::AUTO_MAP_BINDINGS | ShaderOptions::AUTO_MAP_LOCATIONS);
        builder.parse()?.compile()
    };
    if may_be_vulkan && let Ok(words) = compile_under(ShaderOptions::DEFAULT) {
        return Ok(words);
    }
    Ok(compile_under(ShaderOptions::VULKAN_RULES_RELAXED)?)
}

/// Mesh shading and ray tracing need SPIR-V 1.4.
fn target(stage: Stage) -> Target {
    let spirv_version = if stage >= Stage::Task { SpirvVersion::SPIRV1_4 } else { SpirvVersion::SPIRV1_3 };
    Target::Vulkan { version: VulkanVersion::Vulkan1_1, spirv_version }
}

/// Sets glslang up, which must come before any other call into it.
fn compiler() -> &'static Compiler {
    Compiler::acquire().expect("glslang's initialization has no way to fail")
}

fn convert(stage: Stage) -> ShaderStage {
    match stage {
        Stage::Vertex => ShaderStage::Vertex,
        Stage::TessControl => ShaderStage::TesselationControl,
        Stage::TessEvaluation => ShaderStage::TesselationEvaluation,
        Stage::Geometry => ShaderStage::Geometry,
        Stage::Fragment => ShaderStage::Fragment,
        Stage::Compute => ShaderStage::Compute,
        Stage::Task => ShaderStage::Task,
        Stage::Mesh => ShaderStage::Mesh,
        Stage::RayGeneration => ShaderStage::RayGeneration,
        Stage::Intersection => ShaderStage::Intersect,
        Stage::AnyHit => ShaderStage::AnyHit,
        Stage::ClosestHit => ShaderStage::ClosestHit,
        Stage::Miss => ShaderStage::Miss,
        Stage::Callable => ShaderStage::Callable,
    }
}

impl From<GlslangError> for Complaint {
    fn from(error: GlslangError) -> Self {
        match error {
            GlslangError::ParseError(log) | GlslangError::LinkError(log) => Self::from_log(&log.log),
            other => Self { message: other.to_string(), ..Self::default() },
        }
    }
}

impl Complaint {
    /// Reads `ERROR: file:line: 'token' : message`, where the place is optional.
    fn from_log(log: &str) -> Self {
        let mut errors = log.lines().filter_map(|line| line.strip_prefix("ERROR: "));
        let error = errors.next().unwrap_or(log).trim();
        let placed = || {
            let (file, rest) = error.split_once(':')?;
            let (line, message) = rest.split_once(':')?;
            let message = message.trim().trim_start_matches("'' :").trim().replacen("' :", "':", 1);
            Some(Self { file: file.to_owned(), line: Some(line.parse().ok()?), message })
        };
        placed().unwrap_or_else(|| Self { message: error.to_owned(), ..Self::default() })
    }
}
