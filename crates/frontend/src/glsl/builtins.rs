//! The names that GLSL has gained and lost, from the GLSL and GLSL ES specifications.

use crate::Stage;

/// Later than any version.
const NEVER: u32 = u32::MAX;

/// Keywords that older source, or source for OpenGL, may use as names.
pub(super) fn is_later_keyword(name: &str) -> bool {
    const WORDS: &str = "active atomic_uint buffer case centroid coherent common filter flat \
        invariant layout noperspective partition patch precise readonly resource restrict sample \
        sampler samplerShadow shared smooth subroutine superp uint uvec2 uvec3 uvec4 writeonly \
        devicecoherent queuefamilycoherent workgroupcoherent subgroupcoherent nonprivate";
    const TYPE_STEMS: [&str; 4] = ["texture", "image", "sampler", "subpassInput"];
    const SHAPES: &str = " 1D 2D 3D Cube 1DArray 2DArray CubeArray 2DRect Buffer 2DMS 2DMSArray MS";
    let unsigned = name.strip_prefix(['i', 'u']).unwrap_or(name);
    let is_opaque_type = |name: &str| {
        let mut shapes = TYPE_STEMS.iter().filter_map(|stem| name.strip_prefix(stem));
        shapes.any(|shape| SHAPES.split(' ').any(|known| known == shape))
    };
    WORDS.split(' ').any(|word| word == name) || is_opaque_type(name) || is_opaque_type(unsigned)
}

/// The desktop and ES versions that brought a built-in function. Older source may have its own
/// function of that name.
pub(super) fn function_introduced(name: &str) -> Option<(u32, u32)> {
    Some(match name {
        "transpose" | "outerProduct" => (120, 300),
        "round" | "roundEven" | "trunc" | "modf" | "isnan" | "isinf" | "sinh" | "cosh" | "tanh" | "asinh" | "acosh"
        | "atanh" | "texture" | "textureProj" | "textureLod" | "textureGrad" | "textureOffset" | "textureProjLod"
        | "textureProjGrad" | "textureLodOffset" | "textureSize" | "texelFetch" | "texelFetchOffset" => (130, 300),
        "inverse" => (140, 300),
        "determinant" => (150, 300),
        "floatBitsToInt" | "floatBitsToUint" | "intBitsToFloat" | "uintBitsToFloat" => (330, 300),
        "packUnorm2x16" | "unpackUnorm2x16" => (400, 300),
        "packSnorm2x16" | "unpackSnorm2x16" | "packHalf2x16" | "unpackHalf2x16" => (420, 300),
        "fma" => (400, 320),
        "frexp"
        | "ldexp"
        | "packUnorm4x8"
        | "unpackUnorm4x8"
        | "packSnorm4x8"
        | "unpackSnorm4x8"
        | "bitfieldExtract"
        | "bitfieldInsert"
        | "bitfieldReverse"
        | "bitCount"
        | "findLSB"
        | "findMSB"
        | "uaddCarry"
        | "usubBorrow"
        | "umulExtended"
        | "imulExtended"
        | "textureGather"
        | "textureGatherOffset" => (400, 310),
        "textureQueryLod" => (400, NEVER),
        "imageLoad" | "imageStore" | "imageSize" => (420, 310),
        "dFdxFine" | "dFdyFine" | "dFdxCoarse" | "dFdyCoarse" | "fwidthFine" | "fwidthCoarse" => (450, NEVER),
        _ if modern_texture_function(name).is_some() => (NEVER, NEVER),
        _ => return None,
    })
}

/// The function that replaced one with the sampler's type in its name: `texture2DProjLod` became
/// `textureProjLod`.
pub(super) fn modern_texture_function(name: &str) -> Option<String> {
    const STEMS: [(&str, &str); 4] =
        [("textureSize", "textureSize"), ("texture", "texture"), ("shadow", "texture"), ("texelFetch", "texelFetch")];
    const SHAPES: [&str; 8] = ["1DArray", "2DArray", "2DRect", "1D", "2D", "3D", "Cube", "Buffer"];
    let (modern, rest) = STEMS.iter().find_map(|(old, new)| Some((new, name.strip_prefix(old)?)))?;
    let mut variant = SHAPES.iter().find_map(|shape| rest.strip_prefix(shape))?;
    for vendor in ["EXT", "ARB", "OES", "NV"] {
        variant = variant.trim_end_matches(vendor);
    }
    let base = variant.trim_end_matches("Offset");
    matches!(base, "" | "Proj" | "Lod" | "Grad" | "ProjLod" | "ProjGrad").then(|| format!("{modern}{variant}"))
}

/// The core name for one that an extension gave.
pub(super) fn core_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "gl_FragDepthEXT" => "gl_FragDepth",
        "gl_InstanceIDARB" | "gl_InstanceIDEXT" => "gl_InstanceID",
        "samplerExternalOES" => "sampler2D",
        _ => return None,
    })
}

/// A variable that Vulkan GLSL lacks, and that becomes an ordinary one.
pub(super) struct Removed {
    /// What stands before the name in its declaration.
    pub declaration: String,
    pub size: Size,
}

pub(super) enum Size {
    Single,
    /// An array of this length.
    Fixed(u32),
    /// An array as long as its constant indices need, and else of this length.
    UpTo(u32),
}

/// The members of the structs of fixed-function state.
pub(super) fn state_members(name: &str) -> Option<&'static str> {
    Some(match name {
        "gl_DepthRangeParameters" => "highp float near, far, diff;",
        "gl_FogParameters" => "vec4 color; float density, start, end, scale;",
        "gl_LightModelParameters" => "vec4 ambient;",
        "gl_LightModelProducts" => "vec4 sceneColor;",
        "gl_LightProducts" => "vec4 ambient, diffuse, specular;",
        "gl_MaterialParameters" => "vec4 emission, ambient, diffuse, specular; float shininess;",
        "gl_LightSourceParameters" => {
            "vec4 ambient, diffuse, specular, position, halfVector; vec3 spotDirection; \
             float spotExponent, spotCutoff, spotCosCutoff, constantAttenuation, \
             linearAttenuation, quadraticAttenuation;"
        }
        "gl_PointParameters" => {
            "float size, sizeMin, sizeMax, fadeThresholdSize, distanceConstantAttenuation, \
             distanceLinearAttenuation, distanceQuadraticAttenuation;"
        }
        _ => return None,
    })
}

/// The struct type of a uniform of fixed-function state.
pub(super) fn state_type(name: &str) -> Option<&'static str> {
    Some(match name.strip_prefix("gl_")? {
        "DepthRange" => "gl_DepthRangeParameters",
        "Fog" => "gl_FogParameters",
        "LightModel" => "gl_LightModelParameters",
        "FrontLightModelProduct" | "BackLightModelProduct" => "gl_LightModelProducts",
        "FrontLightProduct" | "BackLightProduct" => "gl_LightProducts",
        "FrontMaterial" | "BackMaterial" => "gl_MaterialParameters",
        "LightSource" => "gl_LightSourceParameters",
        "Point" => "gl_PointParameters",
        _ => return None,
    })
}

/// The stand-in for a `gl_` variable of the compatibility profile or of GLSL ES 1.00.
pub(super) fn removed_variable(full_name: &str, stage: Stage, es: bool) -> Option<Removed> {
    let name = full_name.strip_prefix("gl_")?;
    if es && !matches!(name, "FragColor" | "FragData" | "DepthRange") {
        return None;
    }
    let matrix = name.trim_end_matches("Transpose").trim_end_matches("Inverse");
    let (vertex, fragment) = (stage == Stage::Vertex, stage == Stage::Fragment);
    let declaration = match name {
        "FragColor" | "FragData" if fragment && es => "layout(location = 0) out mediump vec4",
        "FragColor" | "FragData" if fragment => "layout(location = 0) out vec4",
        "Color" | "SecondaryColor" if vertex || fragment => "in vec4",
        "TexCoord" if fragment => "in vec4",
        "FogFragCoord" if fragment => "in float",
        "TexCoord" | "FrontColor" | "BackColor" | "FrontSecondaryColor" | "BackSecondaryColor" | "ClipVertex"
            if !fragment =>
        {
            "out vec4"
        }
        "FogFragCoord" => "out float",
        "Vertex" if vertex => "in vec4",
        "Normal" if vertex => "in vec3",
        "FogCoord" if vertex => "in float",
        _ if vertex && name.starts_with("MultiTexCoord") => "in vec4",
        "NormalMatrix" => "uniform mat3",
        "NormalScale" => "uniform float",
        "ClipPlane" | "TextureEnvColor" | "EyePlaneS" | "EyePlaneT" | "EyePlaneR" | "EyePlaneQ" | "ObjectPlaneS"
        | "ObjectPlaneT" | "ObjectPlaneR" | "ObjectPlaneQ" => "uniform vec4",
        _ => match matrix {
            "ModelViewMatrix" | "ProjectionMatrix" | "ModelViewProjectionMatrix" | "TextureMatrix" => "uniform mat4",
            _ => &format!("uniform {}{}", super::PREFIX, state_type(full_name)?),
        },
    };
    let size = match matrix {
        "FragData" | "TexCoord" => Size::UpTo(8),
        "TextureMatrix" | "LightSource" | "FrontLightProduct" | "BackLightProduct" | "TextureEnvColor" => {
            Size::Fixed(8)
        }
        _ if name.contains("Plane") => Size::Fixed(8),
        _ => Size::Single,
    };
    Some(Removed { declaration: declaration.to_owned(), size })
}

/// The limits that are the lengths of the arrays above.
pub(super) fn removed_constant(name: &str) -> Option<&'static str> {
    matches!(
        name,
        "gl_MaxDrawBuffers" | "gl_MaxLights" | "gl_MaxClipPlanes" | "gl_MaxTextureCoords" | "gl_MaxTextureUnits"
    )
    .then_some("8")
}
