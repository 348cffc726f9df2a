//! Works out the metadata of one of ANV's programs from its listing, by ANV's rules.

use prismc_intel::abi::{
    Attribute, ComputeAbi, Descriptor, FragmentAbi, Metadata, PixelInput, PlacedBinding, Placement, StageAbi, Uniform,
    Varying, VertexAbi, VertexInput,
};
use prismc_intel::isa::Program;
use prismc_kernels::{Result, Stage, number_after};
use prismc_workload::{Slot, Workload};

use crate::listing::Listing;

/// The listings do not say how much the spills take.
const SCRATCH_BYTES: u32 = 1 << 17;
/// The words of ANV's block of driver constants with the first workgroup's id, which the count of workgroups follows.
const BASE_WORKGROUP: u32 = 146;
/// The values that the vertex fetcher adds, in its order, with their bits in NIR's mask of system values.
const VERTEX_VALUES: [(u32, VertexInput); 5] = [
    (14, VertexInput::BaseVertex),
    (16, VertexInput::BaseInstance),
    (12, VertexInput::VertexId),
    (10, VertexInput::InstanceId),
    (17, VertexInput::DrawIndex),
];
const PIXEL_VALUES: [(u32, PixelInput); 2] = [(21, PixelInput::Depth), (22, PixelInput::W)];

pub fn recover(listing: &Listing, program: &Program, workload: &Workload) -> Result<Metadata> {
    let (stage, width) = match listing.stage() {
        // The message that ends the thread has its width.
        Stage::Compute => (StageAbi::Compute(compute(listing)?), program.insts.last().map(|inst| inst.lanes.into())),
        Stage::Vertex => (StageAbi::Vertex(vertex(listing)), Some(program.gpu.native_width())),
        Stage::Fragment => (StageAbi::Fragment(fragment(listing)), number_after(listing.name, "SIMD")),
    };
    let mut metadata = Metadata::new(program.gpu, width.ok_or("the width is unknown")?, stage);
    metadata.code_bytes = program.bytes();
    metadata.scratch_bytes = if listing.stage() == Stage::Compute { SCRATCH_BYTES } else { 0 };
    metadata.uniforms = uniforms(listing.push_map).ok_or("something unknown is pushed")?;
    let bindings = listing.lines("@resource_intel").map(|line| binding(line, workload).ok_or("a binding is unknown"));
    metadata.descriptors.bindings = bindings.collect::<std::result::Result<_, _>>()?;
    if listing.stage() == Stage::Fragment {
        metadata.descriptors.render_targets = 1 + listing.numbers("shader_out", "FRAG_RESULT_DATA").max().unwrap_or(0);
    }
    Ok(metadata)
}

/// From a line such as `@resource_intel (%7 (0xdeaddead), %8 (0x1), ...) (desc_set=0, binding=4, resource_intel=0, ...`.
fn binding(line: &str, workload: &Workload) -> Option<PlacedBinding> {
    let (set, binding) = (number_after(line, "desc_set=")?, number_after(line, "binding=")?);
    let entry = line.split(", ").nth(1)?.split(['(', ')', ' ']).find(|word| word.starts_with('0'))?;
    let entry = entry.strip_prefix("0x").map_or(Some(0), |digits| u32::from_str_radix(digits, 16).ok())?;
    let descriptor = match workload.resources.buffers.contains_key(&Slot::new(set, binding)) {
        _ if line.contains("resource_intel=sampler") => Descriptor::Sampler,
        true => Descriptor::Buffer,
        false => Descriptor::Image,
    };
    Some(PlacedBinding { set, binding, descriptor, count: 1, placement: Placement::Table(entry) })
}

fn uniforms(push_map: &str) -> Option<Vec<Uniform>> {
    let mut uniforms = Vec::new();
    for line in push_map.lines() {
        if let Some(words) = line.strip_prefix("Inline promoted dwords: ") {
            for word in words.split_terminator(", ") {
                uniforms.push(match word.parse::<u32>().ok()?.checked_sub(BASE_WORKGROUP)? {
                    0..3 => Uniform::Constant(0),
                    index => Uniform::WorkgroupCount(index as u8 - 3),
                });
            }
        } else if line.contains("RANGE") {
            let words = 0..number_after(line, " (")? / 4;
            match number_after(line, "binding=").zip(number_after(line, "start=")) {
                Some((binding, start)) => {
                    uniforms.extend(words.map(|word| Uniform::Buffer(Slot::new(0, binding), start / 4 + word)));
                }
                // The kernels have no push constants, so this is the dynamic state of a fragment shader. None is on.
                None => uniforms.extend(words.map(|_| Uniform::Constant(0))),
            }
        }
    }
    Some(uniforms)
}

fn compute(listing: &Listing) -> Result<ComputeAbi> {
    let sizes = listing.header("workgroup_size").ok_or("the workgroup has no size")?.split(", ").map(str::parse);
    let size: [u32; 3] =
        sizes.collect::<std::result::Result<Vec<_>, _>>()?.try_into().map_err(|_| "a size is missing")?;
    let has_ids = size[0].is_power_of_two() && size[1].is_power_of_two();
    Ok(ComputeAbi {
        workgroup_size: size,
        shared_bytes: listing.header("shared_size").map_or(Ok(0), str::parse)?,
        local_id_axes: size.iter().rposition(|&size| has_ids && size > 1).map_or(0, |axis| axis as u32 + 1),
    })
}

/// Those of some system values that the program reads.
fn read<T: Copy>(listing: &Listing, values: &[(u32, T)]) -> impl Iterator<Item = T> {
    let lowest_word = listing.header("system_values_read").and_then(|mask| mask.rsplit('\'').next());
    let mask = lowest_word.and_then(|word| u32::from_str_radix(word, 16).ok()).unwrap_or(0);
    values.iter().filter(move |(bit, _)| mask >> bit & 1 != 0).map(|&(_, value)| value)
}

fn clip_distances(listing: &Listing) -> u32 {
    listing.header("clip_distance_array_size").and_then(|count| count.parse().ok()).unwrap_or(0)
}

/// The kernels read each attribute in one piece, from its first component.
fn vertex(listing: &Listing) -> VertexAbi {
    let mut inputs = Vec::new();
    for line in listing.lines("@load_input") {
        if let Some(location) = number_after(line, "VERT_ATTRIB_GENERIC") {
            let components = 0..number_after(line, "32x").unwrap_or(1);
            inputs.extend(components.map(|component| VertexInput::Attribute(location as u8, component as u8)));
        }
    }
    inputs.sort();
    inputs.dedup();
    inputs.extend(read(listing, &VERTEX_VALUES));
    let locations = 0..listing.numbers("shader_out", "VARYING_SLOT_VAR").max().map_or(0, |last| last + 1);
    let varyings = [0, 4].map(Varying::Distances).into_iter().chain(locations.map(Varying::Location));
    VertexAbi {
        inputs,
        varyings: varyings.map(Some).collect(),
        has_point_size: listing.has("VARYING_SLOT_PSIZ"),
        clip_distances: clip_distances(listing),
        ..VertexAbi::default()
    }
}

fn fragment(listing: &Listing) -> FragmentAbi {
    let mut abi = FragmentAbi {
        runs_helpers: true,
        discards: listing.header("uses_discard").is_some(),
        has_depth: listing.has("FRAG_RESULT_DEPTH"),
        ..FragmentAbi::default()
    };
    let inputs = [
        ("@load_barycentric_pixel (interp_mode=INTERP_MODE_SMOOTH)", PixelInput::Perspective),
        ("@load_barycentric_pixel (interp_mode=INTERP_MODE_NOPERSPECTIVE)", PixelInput::Linear),
    ];
    inputs.into_iter().filter(|(load, _)| listing.has(load)).for_each(|(_, input)| abi.inputs.insert(input));
    read(listing, &PIXEL_VALUES).for_each(|input| abi.inputs.insert(input));
    // Attributes are read in pairs of slots, from the first pair that is used.
    let locations = || listing.numbers("shader_in", "VARYING_SLOT_VAR");
    for location in locations().min().unwrap_or(0) & !1..locations().max().map_or(0, |last| last + 1) {
        let is_flat = listing.numbers("shader_in INTERP_MODE_FLAT", "VARYING_SLOT_VAR").any(|flat| flat == location);
        abi.attributes.push(Some(Attribute { varying: Varying::Location(location), is_flat }));
    }
    abi
}
