//! Decodes and measures another compiler's code, for `tools/checks/rdna2-cost-model`.
//!
//! Each line of the input is `STAGE LANES VGPRS LDS_BYTES GROUP_SIZE ATTRIBUTES WORD...`, with the words in hex.
//! Each line of the output is the statistics as `NAME=VALUE,...`. An illegal instruction is an error.

use prismc_amd::abi::{Attribute, ComputeAbi, FragmentAbi, Metadata, StageAbi, Varying, VertexAbi};
use prismc_amd::{isa, stats};

type Failure = Box<dyn std::error::Error>;

fn measure(line: &str) -> Result<String, Failure> {
    let [stage, lanes, vgprs, lds, group, attributes, words @ ..] = &line.split(' ').collect::<Vec<_>>()[..] else {
        return Err("too few fields".into());
    };
    let attribute = |location| Attribute { varying: Varying::Location(location), flat: false };
    let stage = match *stage {
        "vertex" => StageAbi::Vertex(VertexAbi::default()),
        "compute" => StageAbi::Compute(ComputeAbi { workgroup_size: [group.parse()?, 1, 1], ..Default::default() }),
        "fragment" => StageAbi::Fragment(FragmentAbi {
            attributes: (0..attributes.parse()?).map(attribute).collect(),
            ..Default::default()
        }),
        other => return Err(format!("unknown stage {other}").into()),
    };
    let wave = isa::WaveSize::from_lanes(lanes.parse()?).ok_or("a wave has 32 or 64 lanes")?;
    let metadata = Metadata { vgprs: vgprs.parse()?, lds_bytes: lds.parse()?, ..Metadata::new(stage, wave) };
    let mut code = Vec::new();
    for word in words {
        code.extend(u32::from_str_radix(word, 16)?.to_le_bytes());
    }
    for decoded in isa::decode_all(&code, wave)? {
        isa::check(&decoded.inst, wave)?;
    }
    let statistics = stats::measure(&code, &metadata, None)?;
    Ok(statistics.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(","))
}

fn main() -> Result<(), Failure> {
    for line in std::io::stdin().lines() {
        println!("{}", measure(&line?).unwrap_or_else(|error| format!("error: {error}")));
    }
    Ok(())
}
