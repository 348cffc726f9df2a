//! Decodes a program once, and checks all that does not depend on how it runs.

use prismc_workload::RunError;

use super::access::Access;
use super::arithmetic::VectorOp;
use super::scalar::ScalarOp;
use super::waits::{Flight, Queue};
use super::{Result, cross_lane, fault};
use crate::abi::Metadata;
use crate::isa::{self, Decoded, Format, Inst, Opcode, Operand, Reg, Traits, export};

/// Which part of the simulator runs an instruction.
#[derive(Clone, Copy)]
pub(super) enum Action {
    Scalar(ScalarOp),
    Vector(VectorOp),
    CrossLane,
    ScalarLoad,
    Memory(Access),
    Image,
    Interpolate,
    Export,
    /// To the step with this index, if the condition holds.
    Branch(usize),
    /// To the address in a register.
    Jump,
    Control,
}

pub(super) struct Step {
    pub offset: u32,
    pub inst: Inst,
    pub action: Action,
    /// Set for the instructions that finish later.
    pub flight: Option<Flight>,
}

pub(super) struct Program {
    pub steps: Vec<Step>,
}

/// Puts an instruction and its place in front of an error's message.
pub(super) fn locate(error: RunError, offset: u32, inst: &Inst) -> RunError {
    match error {
        RunError::Fault(message) => fault!("at byte {offset:#x}, `{inst}`: {message}"),
        RunError::Unsupported(message) => RunError::Unsupported(format!("at byte {offset:#x}, `{inst}`: {message}")),
        other => other,
    }
}

impl Program {
    pub fn new(code: &[u8], metadata: &Metadata) -> Result<Program> {
        let all = isa::decode_all(code, metadata.wave).map_err(|error| fault!("{error}"))?;
        let step = |(index, decoded): (usize, &Decoded)| {
            let Decoded { offset, inst, .. } = *decoded;
            isa::check(&inst, metadata.wave).map_err(|illegal| fault!("at byte {offset:#x}: {illegal}"))?;
            let action = check_registers(&inst, metadata)
                .and_then(|()| check_clause(&inst, &all[index + 1..]))
                .and_then(|()| action(decoded, &all));
            Ok(Step {
                offset,
                inst,
                action: action.map_err(|error| locate(error, offset, &inst))?,
                flight: flight(&inst),
            })
        };
        Ok(Program { steps: all.iter().enumerate().map(step).collect::<Result<_>>()? })
    }
}

fn action(decoded: &Decoded, all: &[Decoded]) -> Result<Action> {
    use Opcode::*;
    let opcode = decoded.inst.opcode;
    let action = match opcode.format() {
        _ if opcode.is_branch() => {
            let index =
                decoded.branch_target().and_then(|target| all.binary_search_by_key(&target, |at| at.offset).ok());
            Some(Action::Branch(index.ok_or_else(|| fault!("the target is no instruction"))?))
        }
        _ if opcode == s_setpc_b64 => Some(Action::Jump),
        _ if cross_lane::handles(opcode) => Some(Action::CrossLane),
        _ if matches!(opcode, s_getpc_b64 | s_setreg_b32 | s_waitcnt_vscnt | v_nop) => Some(Action::Control),
        _ if matches!(opcode, buffer_gl0_inv | buffer_gl1_inv) => Some(Action::Control),
        Format::Sopp => Some(Action::Control),
        Format::Smem => Some(if opcode.has(Traits::LOAD) { Action::ScalarLoad } else { Action::Control }),
        Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc => ScalarOp::of(opcode).map(Action::Scalar),
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p => {
            VectorOp::of(opcode).map(Action::Vector)
        }
        Format::Vintrp | Format::Vop3Interp => Some(Action::Interpolate),
        Format::Ds | Format::Mubuf | Format::Mtbuf | Format::Global | Format::Scratch => {
            Access::of(opcode).map(Action::Memory)
        }
        Format::Mimg => Some(Action::Image),
        Format::Exp => Some(Action::Export),
        Format::Flat | Format::Pseudo => None,
    };
    action.ok_or_else(|| RunError::Unsupported("the simulator lacks this instruction".into()))
}

fn flight(inst: &Inst) -> Option<Flight> {
    let has_result = inst.defs().len() > 0;
    let queue = match inst.format() {
        Format::Smem if has_result => Queue::ScalarLoad,
        Format::Ds => Queue::Lds,
        Format::Exp => match inst.mods.slot {
            ..export::POS0 => Queue::ColorExport,
            export::POS0..export::PRIM => Queue::PositionExport,
            export::PRIM..export::PARAM0 => Queue::PrimitiveExport,
            export::PARAM0.. => Queue::ParameterExport,
        },
        format if format.is_vmem() && has_result => Queue::VectorLoad,
        format if format.is_vmem() && inst.opcode.has(Traits::STORE | Traits::ATOMIC) => Queue::VectorStore,
        _ => return None,
    };
    Some(Flight { queue, sampled: inst.opcode.has(Traits::SAMPLER) })
}

fn check_registers(inst: &Inst, metadata: &Metadata) -> Result<()> {
    let first_shared = metadata.vgprs.next_multiple_of(4);
    for number in inst.defs().chain(inst.srcs()).flat_map(Operand::span) {
        let (reg, index) = (Reg(number as u16), Reg(number as u16).index() as u32);
        if reg.is_vgpr() {
            if index >= metadata.vgprs && !(first_shared..first_shared + metadata.shared_vgprs).contains(&index) {
                return Err(fault!("uses v{index}, but {} VGPRs are declared", metadata.vgprs));
            }
        } else if reg.0 < Reg::SGPRS && index >= metadata.sgprs {
            return Err(fault!("uses s{index}, but {} SGPRs are declared", metadata.sgprs));
        }
    }
    Ok(())
}

/// A clause must hold memory instructions of one kind and nothing else.
fn check_clause(inst: &Inst, following: &[Decoded]) -> Result<()> {
    if inst.opcode != Opcode::s_clause {
        return Ok(());
    }
    let kind = |decoded: &Decoded| match decoded.inst.format() {
        Format::Smem | Format::Flat => Some(decoded.inst.format()),
        format => format.is_vmem().then_some(Format::Mubuf),
    };
    let members = following.get(..(inst.mods.imm as usize & 63) + 1);
    if members
        .is_some_and(|members| members.iter().all(|member| kind(member).is_some() && kind(member) == kind(&members[0])))
    {
        Ok(())
    } else {
        Err(fault!("the clause holds more than memory instructions of one kind"))
    }
}
