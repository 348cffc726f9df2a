//! Another compiler's code, with as much of its metadata as the bytes and the user give.

use prismc_ir::Stage;
use prismc_machine::anatomy::Anatomy;
use prismc_machine::target::{GivenMetadata, Measurable, TargetError};

use super::anatomy::{anatomy, vgprs_used};
use super::measure;
use crate::abi::{Attribute, ComputeAbi, FragmentAbi, Metadata, StageAbi, Varying, VertexAbi};
use crate::isa::{Cost, Decoded, Format, Opcode, WaveSize, decode_all, export};
use crate::limits::{MAX_LDS_BYTES, MAX_WORKGROUP_SIZE};

pub(crate) struct Foreign {
    code: Vec<u8>,
    metadata: Metadata,
    /// Whether the code does without LDS, or the user has said how much it has.
    knows_lds: bool,
}

/// The stage, by what the code exports. A fragment shader has the attributes that it interpolates.
fn stage(program: &[Decoded], workgroup_size: u32) -> StageAbi {
    let insts = || program.iter().map(|decoded| &decoded.inst);
    match insts().filter(|inst| inst.opcode.info().cost == Cost::Export).map(|inst| inst.mods.slot).max() {
        None => StageAbi::Compute(ComputeAbi { workgroup_size: [workgroup_size, 1, 1], ..Default::default() }),
        Some(export::POS0..) => StageAbi::Vertex(VertexAbi::default()),
        Some(_) => {
            let interpolations = insts().filter(|inst| inst.opcode.name().starts_with("v_interp"));
            let count = interpolations.map(|inst| u32::from(inst.mods.slot) + 1).max().unwrap_or(0);
            let attribute = |location| Attribute { varying: Varying::Location(location), flat: false };
            StageAbi::Fragment(FragmentAbi { attributes: (0..count).map(attribute).collect(), ..Default::default() })
        }
    }
}

impl Foreign {
    pub fn new(code: &[u8], wave: WaveSize, given: &GivenMetadata) -> Result<Self, TargetError> {
        let program = decode_all(code, wave)?;
        let has = |test: fn(Opcode) -> bool| program.iter().any(|decoded| test(decoded.inst.opcode));
        let (workgroup_size, lds_bytes) =
            (given.workgroup_size.unwrap_or(wave.lanes()), given.shared_bytes.unwrap_or(0));
        if !has(|opcode| opcode == Opcode::s_endpgm) {
            return Err(TargetError::BadCode("the code has no s_endpgm".to_owned()));
        } else if !(1..=MAX_WORKGROUP_SIZE).contains(&workgroup_size) {
            return Err(TargetError::unsupported(format!("a workgroup of {workgroup_size} invocations")));
        } else if lds_bytes > MAX_LDS_BYTES {
            return Err(TargetError::unsupported(format!("shared memory of {lds_bytes} bytes")));
        }
        let uses_lds = has(|opcode| {
            let shuffles = matches!(opcode, Opcode::ds_swizzle_b32 | Opcode::ds_permute_b32 | Opcode::ds_bpermute_b32);
            opcode.format() == Format::Ds && !shuffles
        });
        let metadata = Metadata::new(stage(&program, workgroup_size), wave);
        Ok(Self {
            code: code.to_vec(),
            metadata: Metadata { vgprs: vgprs_used(&program), lds_bytes, ..metadata },
            knows_lds: !uses_lds || given.shared_bytes.is_some(),
        })
    }
}

impl Measurable for Foreign {
    fn stage(&self) -> Stage {
        self.metadata.stage.kind()
    }

    fn subgroup_size(&self) -> u32 {
        self.metadata.wave.lanes()
    }

    fn statistics(&self, _: usize) -> Result<Vec<(&'static str, f64)>, TargetError> {
        let is_known = |name| match name {
            "LDS size" | "Subgroups per SIMD" | "Inverse Throughput" => self.knows_lds,
            // Some compilers reach it through buffer instructions, which look like any others.
            "Scratch size" => false,
            _ => true,
        };
        let measured = measure(&self.code, &self.metadata, None)?.into_iter();
        Ok(measured.filter(|found| is_known(found.0)).map(|(name, value)| (name, value as f64)).collect())
    }

    fn anatomy(&self, _: usize) -> Result<Anatomy, TargetError> {
        let mut anatomy = anatomy(&self.code, &self.metadata)?;
        (anatomy.resources.scratch_bytes, anatomy.resources.workgroup_size) = (None, None);
        if !self.knows_lds {
            (anatomy.occupancy, anatomy.latency_bound, anatomy.resources.shared_bytes) = (None, None, None);
        }
        Ok(anatomy)
    }
}
