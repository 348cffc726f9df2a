//! The JSON that scripts written for Arm's Mali Offline Compiler read. The shape is Arm's, and the numbers are ours.

use prismc_machine::anatomy::Anatomy;
use prismc_render::text::capitalized;
use serde_json::{Value, json};

use crate::flow::{self, Flow};

const SCHEMA_VERSION: u32 = 2;

struct Pipeline {
    name: &'static str,
    display_name: &'static str,
    /// Its cycles are those of the busiest of these.
    units: &'static [&'static str],
    description: &'static str,
}

#[rustfmt::skip]
const PIPELINES: [Pipeline; 8] = [
    Pipeline { name: "arithmetic", display_name: "Arithmetic", units: &["Arithmetic"],
               description: "Tuples of arithmetic instructions." },
    Pipeline { name: "arith_total", display_name: "Arithmetic", units: &["FMA", "CVT", "SFU"],
               description: "The busiest of the three arithmetic pipes." },
    Pipeline { name: "arith_fma", display_name: "Arith FMA", units: &["FMA"],
               description: "Floating-point multiplication and addition." },
    Pipeline { name: "arith_cvt", display_name: "Arith CVT", units: &["CVT"],
               description: "Moves, conversions, comparisons and integer addition." },
    Pipeline { name: "arith_sfu", display_name: "Arith SFU", units: &["SFU"],
               description: "Special functions, shifts and integer multiplication." },
    Pipeline { name: "load_store", display_name: "Load/Store", units: &["Load/store"],
               description: "Accesses to buffers, attributes and the stack." },
    Pipeline { name: "varying", display_name: "Varying", units: &["Varying"],
               description: "Interpolation of a fragment shader's inputs." },
    Pipeline { name: "texture", display_name: "Texture", units: &["Texture"],
               description: "Lookups in textures." },
];

/// A Mali GPU.
pub struct MaliCore {
    /// Such as `Mali-G52`.
    pub name: &'static str,
    /// `Bifrost` or `Valhall`.
    pub architecture: &'static str,
    /// As [`Anatomy::units`].
    pub units: &'static [&'static str],
}

impl MaliCore {
    fn pipelines(&self) -> impl Iterator<Item = &Pipeline> {
        PIPELINES.iter().filter(|pipeline| self.units.contains(&pipeline.units[0]))
    }

    /// The report on a file: on the stage and the programs of its shader, or on why it does not compile.
    pub fn report(&self, file: &str, shader: Result<(&str, &[Anatomy]), &str>) -> String {
        let describe =
            |it: &Pipeline| json!({ "description": it.description, "display_name": it.display_name, "name": it.name });
        let pipelines = Vec::from_iter(self.pipelines().map(describe));
        let stage = shader.map_or("unknown", |shader| shader.0);
        let mut entry = json!({
            "driver": "prismc",
            "filename": file,
            "hardware": { "architecture": self.architecture, "core": self.name, "pipelines": pipelines, "revision": "r0p0" },
            "notes": ["These numbers are prismc's, and not Arm's."],
            "shader": { "api": "Vulkan", "type": capitalized(stage) },
            "warnings": [],
        });
        match shader {
            Ok((_, programs)) => {
                let profiles = || programs.iter().filter_map(|program| program.profile.as_ref());
                let names: &[_] = if programs.len() > 1 { &["Position", "Varying"] } else { &["Main"] };
                entry["properties"] = json!([property(
                    "has_uniform_computation",
                    "Has uniform computation",
                    "Whether some arithmetic reads nothing but uniform registers and constants.",
                    profiles().any(|profile| profile.has_uniform_computation),
                )]);
                entry["variants"] =
                    names.iter().zip(programs).map(|(name, it)| self.variant(name, stage, it)).collect();
            }
            Err(error) => entry["errors"] = json!([error]),
        }
        let version = Vec::from_iter(env!("CARGO_PKG_VERSION").split('.').filter_map(|part| part.parse::<u32>().ok()));
        let report = json!({
            "producer": { "build": env!("CARGO_PKG_VERSION"), "documentation": "docs/mali-statistics.md", "name": "prismc", "version": version },
            "schema": { "name": if shader.is_ok() { "performance" } else { "error" }, "version": SCHEMA_VERSION },
            "shaders": [entry],
        });
        format!("{report:#}\n")
    }

    fn variant(&self, name: &str, stage: &str, anatomy: &Anatomy) -> Value {
        let pipelines = Vec::from_iter(self.pipelines().filter(|it| it.name != "varying" || stage == "fragment"));
        let cycles = |busy: &[f64]| {
            let busiest = |pipeline: &&Pipeline| {
                let own = anatomy.units.iter().zip(busy).filter(|unit| pipeline.units.contains(unit.0));
                // Arm's have single precision, which also hides the order of summing.
                own.map(|unit| f64::from(*unit.1 as f32)).fold(0.0, f64::max)
            };
            let counts = Vec::from_iter(pipelines.iter().map(busiest));
            let most = counts.iter().copied().fold(0.0, f64::max);
            let bound = pipelines.iter().zip(&counts).filter(|(_, count)| **count == most).map(|(it, _)| it.name);
            json!({ "bound_pipelines": Vec::from_iter(bound), "cycle_count": counts })
        };
        let flow = Flow::new(anatomy);
        // How often a loop turns is not known.
        let unbounded = json!({ "bound_pipelines": [null], "cycle_count": vec![Value::Null; pipelines.len()] });
        let performance = json!({
            "longest_path_cycles": if flow.loops.is_empty() { cycles(&flow.longest.busy) } else { unbounded },
            "pipelines": Vec::from_iter(pipelines.iter().map(|pipeline| pipeline.name)),
            "shortest_path_cycles": cycles(&flow.shortest.busy),
            "total_cycles": cycles(&flow::busy(anatomy, 0..anatomy.instructions.len(), |_| 1.0)),
        });
        json!({ "name": name, "performance": performance, "properties": variant_properties(anatomy) })
    }
}

fn property(name: &str, display_name: &str, description: &str, value: impl Into<Value>) -> Value {
    json!({ "description": description, "display_name": display_name, "name": name, "value": value.into() })
}

/// What is not known, or does not exist, is `null`.
fn variant_properties(anatomy: &Anatomy) -> [Value; 6] {
    let (registers, profile) = (&anatomy.files[0], anatomy.profile.as_ref());
    let occupancy = anatomy.occupancy.as_ref().map(|it| 100 * it.now / it.most);
    let spills = registers.spilled.map(|count| count > 0);
    let stack = spills.zip(anatomy.resources.scratch_bytes).map(|(spills, bytes)| if spills { bytes } else { 0 });
    let narrow_share = profile.and_then(|it| (100 * it.narrow_arithmetic).checked_div(it.arithmetic));
    let uniforms = profile.map(|it| it.uniform_words);
    [
        property("work_registers_used", "Work Registers Used", "The registers that the code names.", registers.used),
        property("thread_occupancy", "Thread Occupancy", "The percentage of a core's threads that fit.", occupancy),
        property("uniform_registers_used", "Uniform Registers Used", "The words of fast-access uniforms.", uniforms),
        property("has_stack_spilling", "Has Stack Spilling", "Whether registers are spilled.", spills),
        property("stack_spill_bytes", "Stack Spill Size (bytes)", "The stack of a thread that spills.", stack),
        property(
            "fp16_arithmetic",
            "16-bit Arithmetic",
            "The percentage of arithmetic on 16 bits or fewer.",
            narrow_share,
        ),
    ]
}
