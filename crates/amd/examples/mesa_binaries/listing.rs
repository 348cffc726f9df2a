//! Recovers a binary and its metadata from RADV's listings of NIR, ACO's IR and assembly.
//!
//! The listings do not name the user SGPRs, but for the shaders in `tests/kernels` their number tells which they are.

use prismc_amd::abi::{
    Attribute, Binding, ColorExport, ColorFormat, ComputeAbi, DescriptorKind, DescriptorLayout, FloatMode, FragmentAbi,
    Metadata, PixelInputs, StageAbi, UserSgpr, Varying, VertexAbi,
};
use prismc_amd::isa::{self, WaveSize};
use prismc_kernels::{Result, number_after};

const S_CODE_END: u32 = 0xbf9f_0000;
/// NIR's number for the varying at location 0, and for the colour at location 0.
const FIRST_VARYING: u32 = 32;
const FIRST_COLOR: u32 = 4;

pub struct Listing<'a> {
    text: &'a str,
}

/// The descriptors that `common.inc` and `resources.inc` declare.
fn layout(stage: &StageAbi) -> DescriptorLayout {
    let kind = |binding| match (stage, binding) {
        (StageAbi::Compute(_), _) | (_, 0 | 10) => DescriptorKind::Buffer,
        (_, 8) => DescriptorKind::TexelBuffer,
        (_, 9) => DescriptorKind::StorageImage,
        _ => DescriptorKind::CombinedImageSampler,
    };
    let count = if matches!(stage, StageAbi::Compute(_)) { 2 } else { 11 };
    DescriptorLayout::new((0..count).map(|binding| Binding { set: 0, binding, kind: kind(binding), count: 1 }))
}

fn hex_words(text: &str) -> Result<Vec<u32>> {
    Ok(text.split_whitespace().map(|word| u32::from_str_radix(word, 16)).collect::<std::result::Result<_, _>>()?)
}

impl<'a> Listing<'a> {
    pub fn find(all: &'a str, path: &str) -> Result<Self> {
        let rest = all.split_once(&format!("=== {path}: ")).ok_or("Mesa gave no listing")?.1;
        Ok(Listing { text: rest.split_once("\n=== ").map_or(rest, |(own, _)| own) })
    }

    pub fn code(&self) -> Result<Vec<u8>> {
        let assembly = self.text.split_once("--- Assembly").ok_or("the listing has no assembly")?.1;
        let (instructions, data) = assembly.split_once("/* constant data */").unwrap_or((assembly, ""));
        let (mut words, mut last) = (Vec::new(), Vec::new());
        for line in instructions.lines() {
            if let Some(count) = number_after(line, "(then repeated ") {
                words.extend(last.repeat(count as usize));
            } else if let Some((_, encoding)) = line.split_once(';') {
                last = hex_words(encoding)?;
                words.extend(&last);
            }
        }
        words.extend([S_CODE_END; 5]);
        for (_, row) in data.lines().filter_map(|line| line.split_once(']')) {
            words.extend(hex_words(row)?);
        }
        Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }

    pub fn metadata(&self, code: &[u8], statistics: &serde_json::Value) -> Result<Metadata> {
        let statistic = |name: &str| statistics[name].as_u64().map(|value| value as u32).ok_or(format!("no {name}"));
        let (stage, user_sgprs) = match self.text.lines().next() {
            Some("compute") => self.compute()?,
            Some("vertex") => self.vertex()?,
            _ => self.fragment(),
        };
        let wave = WaveSize::from_lanes(statistic("subgroup")?).ok_or("a wave has 32 or 64 lanes")?;
        let descriptors = layout(&stage);
        let mut metadata = Metadata {
            vgprs: statistic("VGPRs")?,
            sgprs: statistic("SGPRs")?,
            float_mode: FloatMode::FLUSH_32,
            lds_bytes: statistic("LDS size")?,
            scratch_bytes: statistic("Scratch size")? / wave.lanes(),
            user_sgprs,
            descriptors,
            ..Metadata::new(stage, wave)
        };
        if self.text.contains("_shared_vgpr") {
            // The statistics leave these out: they are the last group of four that the code names.
            let instructions = isa::decode_all(code, WaveSize::Wave64)?;
            let highest = instructions.iter().flat_map(|decoded| decoded.inst.defs()).filter_map(|def| def.reg()).max();
            metadata.vgprs = highest.ok_or("the code has no result")?.index() as u32 & !3;
            metadata.shared_vgprs = 2;
        }
        Ok(metadata)
    }

    /// The numbers on a line of NIR's header, such as `inputs_read: 32,35-36`.
    fn numbers(&self, key: &str) -> Vec<u32> {
        let list = self.text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": ")).unwrap_or("");
        let range = |item: &str| {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
        };
        list.split(',').filter_map(|item| range(item.trim())).flatten().collect()
    }

    /// The number of single SGPRs among the shader's arguments.
    fn scalar_arguments(&self) -> usize {
        self.text.lines().find(|line| line.contains("p_startpgm")).map_or(0, |line| line.matches(" s1: ").count())
    }

    fn compute(&self) -> Result<(StageAbi, Vec<UserSgpr>)> {
        // Every kernel has one set, two workgroup ids and the scratch offset.
        let (grid_size, group_info) = match self.scalar_arguments() {
            4 => (false, false),
            5 => (false, true),
            7 => (true, false),
            8 => (true, true),
            count => return Err(format!("{count} scalar arguments").into()),
        };
        let mut user = vec![UserSgpr::Scratch(0), UserSgpr::Scratch(1), UserSgpr::DescriptorSet(0)];
        user.extend((0..3).map(UserSgpr::GridSize).filter(|_| grid_size));
        let workgroup_size = self.numbers("workgroup_size").try_into().map_err(|_| "no workgroup size")?;
        Ok((StageAbi::Compute(ComputeAbi { workgroup_size, workgroup_id: [true, true, false], group_info }), user))
    }

    fn vertex(&self) -> Result<(StageAbi, Vec<UserSgpr>)> {
        use UserSgpr::*;
        let user = vec![VertexBuffers, BaseVertex, BaseInstance, DescriptorSet(0), Unused];
        if self.scalar_arguments() != 6 + user.len() {
            return Err(format!("{} scalar arguments", self.scalar_arguments()).into());
        }
        let locations = self.numbers("outputs_written").into_iter().filter_map(|slot| slot.checked_sub(FIRST_VARYING));
        let clip_distances = self.numbers("clip_distance_array_size").first().copied().unwrap_or(0);
        // RADV does not know the next stage, so it also passes on these.
        let built_in = (0..clip_distances).step_by(4).map(Varying::ClipDistances).chain([Varying::PrimitiveId]);
        let parameters = locations.map(Varying::Location).chain(built_in).collect();
        Ok((StageAbi::Vertex(VertexAbi { parameters, clip_distances, ..VertexAbi::default() }), user))
    }

    fn fragment(&self) -> (StageAbi, Vec<UserSgpr>) {
        // The input VGPRs are the arguments after the scratch pointer and the single SGPRs.
        let first_input = 1 + self.scalar_arguments() as u32;
        let arguments = self.text.lines().filter_map(|line| number_after(line, "@load_vector_arg_amd (base="));
        let inputs: PixelInputs =
            arguments.map(|index| PixelInputs::from_bits_retain(1 << (index - first_input))).collect();
        let attribute = |location: u32| {
            let slot = format!("VARYING_SLOT_VAR{location} ");
            let flat = self.text.lines().any(|line| line.contains("@load_input ") && line.contains(&slot));
            Attribute { varying: Varying::Location(location), flat }
        };
        let color = |location: u32| {
            let format = [ColorFormat::Float16, ColorFormat::Uint16, ColorFormat::Sint16][location as usize % 3];
            ColorExport { location, index: 0, format }
        };
        let (read, written) = (self.numbers("inputs_read"), self.numbers("outputs_written"));
        let abi = FragmentAbi {
            inputs: inputs.completed(),
            attributes: read.iter().filter_map(|slot| slot.checked_sub(FIRST_VARYING)).map(attribute).collect(),
            colors: written.iter().filter_map(|slot| slot.checked_sub(FIRST_COLOR)).map(color).collect(),
            depth: written.contains(&0),
            ..FragmentAbi::default()
        };
        (StageAbi::Fragment(abi), vec![UserSgpr::Scratch(0), UserSgpr::Scratch(1), UserSgpr::DescriptorSet(0)])
    }
}
