//! What each stage starts and ends with. `docs/rdna2-abi.md` describes the convention.

mod arguments;
mod input;
mod output;

use prismc_ir::{Shader, Stage};
use prismc_machine::{Constraint, Graph, Operand, Part};

use super::values::{OFF, int};
use super::{Result, Selector, memory, unsupported};
use crate::abi::{ComputeAbi, InputSgpr, Metadata, StageAbi, VertexAbi};
use crate::backend::{M0, sgprs};
use crate::isa::Opcode::*;
use crate::isa::{Flags, GS_ALLOC_REQ, Modifiers, WaveSize, export};
use crate::limits::MAX_WORKGROUP_SIZE;

pub(super) use arguments::Arguments;

/// Refuses the stages and workgroup sizes that the back end does not have.
pub(crate) fn check_stage(shader: &Shader) -> Result<()> {
    let size = shader.workgroup_size.iter().fold(1u64, |size, &axis| size.saturating_mul(axis.into()));
    match shader.stage {
        Stage::Compute if !(1..=MAX_WORKGROUP_SIZE.into()).contains(&size) => {
            unsupported(format!("a workgroup of {size} invocations (the limit is {MAX_WORKGROUP_SIZE})"))
        }
        Stage::Vertex | Stage::Fragment | Stage::Compute => Ok(()),
        stage => unsupported(format!("the {stage} stage")),
    }
}

pub(super) fn initial_metadata(shader: &Shader, wave: WaveSize) -> Result<Metadata> {
    check_stage(shader)?;
    let stage = match shader.stage {
        Stage::Vertex => StageAbi::Vertex(Default::default()),
        Stage::Fragment => StageAbi::Fragment(Default::default()),
        _ => StageAbi::Compute(ComputeAbi { workgroup_size: shader.workgroup_size, ..Default::default() }),
    };
    Ok(Metadata { descriptors: memory::descriptor_layout(shader), ..Metadata::new(stage, wave) })
}

impl Selector<'_> {
    pub(super) fn prologue(&mut self) -> Result<()> {
        match self.shader.stage {
            Stage::Vertex => {
                self.allocate_exports();
                self.export_primitives();
                self.fetch_attributes()
            }
            _ => {
                self.begin_helpers();
                self.measure_slopes();
                Ok(())
            }
        }
    }

    /// The first wave of a group asks for room for the group's vertices and primitives.
    fn allocate_exports(&mut self) {
        let [group, wave] = [InputSgpr::GroupInfo, InputSgpr::MergedWaveInfo].map(|input| self.input_sgpr(input));
        let (head, first_wave, end) = (self.out.block, self.out.new_block(), self.out.new_block());
        self.out.part = Part::Tail;
        self.salu(s_and_b32, &[wave, int(0xf << 24)]);
        self.branch(s_cbranch_scc1, Flags::empty());
        self.out.edge(Graph::Lane, head, self.out.block);
        self.out.uniform_edge(self.out.block, end);
        self.out.uniform_edge(head, first_wave);
        self.start_block(first_wave);
        let (primitives, vertices) = (self.bit_field(group, 22, 9, false), self.bit_field(group, 12, 9, false));
        let primitives = self.salu(s_lshl_b32, &[primitives, int(12)]);
        let request = Operand::from(self.out.temp(sgprs(1))).with(Constraint::Fixed(M0));
        self.salu_into(&[request], s_or_b32, &[primitives, vertices]);
        self.push(s_sendmsg, Modifiers::imm(GS_ALLOC_REQ), &[], &[request]);
        self.out.uniform_edge(first_wave, end);
        self.start_block(end);
    }

    /// Passes the wave's primitives through, and switches its vertices on.
    fn export_primitives(&mut self) {
        let (head, inside, end) = (self.out.block, self.out.new_block(), self.out.new_block());
        self.out.part = Part::Tail;
        self.switch_on_first_lanes(8);
        // An export without lanes can hang the chip.
        self.branch(s_cbranch_execz, Flags::empty());
        self.out.edge(Graph::Wave, self.out.block, end);
        self.out.uniform_edge(head, inside);
        self.start_block(inside);
        let [primitive, id] =
            [VertexAbi::PRIMITIVE_VGPR, VertexAbi::PRIMITIVE_ID_VGPR].map(|vgpr| self.input_vgpr(vgpr));
        self.export(export::PRIM, [Some(primitive), None, None, None], Flags::DONE);
        // The fragment shader is not known, and may read the id. It is the first parameter.
        self.export(export::PARAM0, [Some(id), None, None, None], Flags::empty());
        self.out.uniform_edge(inside, end);
        self.start_block(end);
        self.out.part = Part::Head;
        self.switch_on_first_lanes(0);
        self.skip_if_no_lanes();
    }

    /// Sets exec to as many lanes as the byte from bit `offset` of the wave's information says.
    fn switch_on_first_lanes(&mut self, offset: u32) {
        let wave = self.input_sgpr(InputSgpr::MergedWaveInfo);
        let count = self.salu(s_lshl_b32, &[wave, int(16 - offset)]);
        // These take the number of lanes from bits 16 and up, and unlike `s_bfm` they can count the whole wave.
        let opcode = if self.wave == WaveSize::Wave64 { s_bfe_u64 } else { s_bfe_u32 };
        self.salu_into(&[self.exec()], opcode, &[self.mask_constant(true), count]);
    }

    pub(super) fn epilogue(&mut self) -> Result<()> {
        match self.shader.stage {
            Stage::Vertex => self.export_vertex()?,
            Stage::Fragment => self.export_fragment()?,
            _ => {}
        }
        self.end_program();
        Ok(())
    }

    /// A fragment wave owes the hardware an export even when it has no lane left.
    pub(super) fn end_without_lanes(&mut self) {
        if self.shader.stage == Stage::Fragment {
            self.set_exec(s_mov_b64, &[self.mask_constant(false)]);
            self.export(export::NULL, [None; 4], Flags::DONE | Flags::VALID_MASK);
        }
        self.end_program();
    }

    fn end_program(&mut self) {
        self.out.part = Part::Branch;
        self.push(s_endpgm, Modifiers::default(), &[], &[]);
    }

    /// With `COMPR`, the first two channels are pairs.
    fn export(&mut self, slot: u8, channels: [Option<Operand>; 4], flags: Flags) {
        let bits = |index: usize| if flags.contains(Flags::COMPR) { 3 << (2 * index) } else { 1 << index };
        let dmask = (0..4).filter(|&index| channels[index].is_some()).map(bits).sum();
        let sources = channels.map(|channel| channel.map_or(OFF, |word| self.in_vgprs(word)));
        self.push(exp, Modifiers { slot, dmask, flags, ..Modifiers::default() }, &[], &sources);
    }
}
