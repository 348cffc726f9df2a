//! Shader stages and the names that people give them.

use std::path::Path;
use std::str::FromStr;

/// A pipeline stage. It parses from a name such as `frag`, `fs` or `fragment`, in any letter case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// `vert`
    Vertex,
    /// `tesc`
    TessControl,
    /// `tese`
    TessEvaluation,
    /// `geom`
    Geometry,
    /// `frag`
    Fragment,
    /// `comp`
    Compute,
    /// `task`
    Task,
    /// `mesh`
    Mesh,
    /// `rgen`
    RayGeneration,
    /// `rint`
    Intersection,
    /// `rahit`
    AnyHit,
    /// `rchit`
    ClosestHit,
    /// `rmiss`
    Miss,
    /// `rcall`
    Callable,
}

impl Stage {
    /// The usual name of each stage, for messages.
    pub(crate) const NAMES: &str =
        "vert, tesc, tese, geom, frag, comp, task, mesh, rgen, rint, rahit, rchit, rmiss, rcall";

    /// The stage in a file name: `blur.frag`, or the last word before `.glsl` or `.essl`, as in
    /// `blur.frag.glsl` and `blur_fs.glsl`.
    pub fn from_path(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let word = match name.rsplit_once('.')? {
            (stem, "glsl" | "essl") => stem.rsplit(['.', '_', '-']).next()?,
            (_, extension) => extension,
        };
        word.parse().ok()
    }
}

impl FromStr for Stage {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "vert" | "vertex" | "vs" | "vsh" => Self::Vertex,
            "tesc" | "tcs" => Self::TessControl,
            "tese" | "tes" => Self::TessEvaluation,
            "geom" | "geometry" | "gs" | "gsh" => Self::Geometry,
            "frag" | "fragment" | "fs" | "fsh" => Self::Fragment,
            "comp" | "compute" | "csh" => Self::Compute,
            "task" => Self::Task,
            "mesh" => Self::Mesh,
            "rgen" => Self::RayGeneration,
            "rint" => Self::Intersection,
            "rahit" => Self::AnyHit,
            "rchit" => Self::ClosestHit,
            "rmiss" => Self::Miss,
            "rcall" => Self::Callable,
            _ => {
                return Err(format!("unknown stage `{name}`: use one of {}", Self::NAMES));
            }
        })
    }
}
