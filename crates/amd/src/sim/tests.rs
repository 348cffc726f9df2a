//! Each rule of the simulator gets a program that keeps it and one that breaks it.

use prismc_workload::{
    Buffer, Draw, Format, Image, ImageDim, Launch, Outcome, Output, RunError, Sampler, Slot, Triangle, Workload,
};

use super::arithmetic::VectorOp;
use super::simulate;
use crate::abi::*;
use crate::isa::Opcode::{self, *};
use crate::isa::{
    self, Dim, Dpp16, DppControl, Extension, Flags, Inst, Modifiers, Omod, Operand, Reg, WaitCounts, WaveSize, export,
};

const OFF: Operand = Operand::Off;
const EXEC: Operand = WaveSize::Wave64.exec();
const VCC: Operand = WaveSize::Wave64.vcc();
/// Where [`Shader::new`] leaves the buffer's descriptor, and each lane's byte offset.
const BUFFER: Operand = Operand::sgpr(12, 4);
const ADDRESS: Operand = Operand::vgpr(9, 1);

fn v(index: u16) -> Operand {
    Operand::vgpr(index, 1)
}

fn s(index: u16) -> Operand {
    Operand::sgpr(index, 1)
}

fn k(bits: u32) -> Operand {
    Operand::b32(bits)
}

fn op(opcode: Opcode, result: Operand, sources: &[Operand]) -> Inst {
    Inst::new(opcode, &[result], sources)
}

fn bare(opcode: Opcode, imm: i32) -> Inst {
    Inst::with_imm(opcode, imm)
}

fn flagged(flags: Flags) -> Modifiers {
    Modifiers::default().with(flags)
}

fn wait_vm(vm: u8) -> Inst {
    bare(s_waitcnt, WaitCounts { vm, ..WaitCounts::NONE }.imm())
}

fn wait_lgkm(lgkm: u8) -> Inst {
    bare(s_waitcnt, WaitCounts { lgkm, ..WaitCounts::NONE }.imm())
}

fn wait_stores() -> Inst {
    Inst::new(s_waitcnt_vscnt, &[], &[Operand::NULL])
}

fn load(result: Operand, address: Operand) -> Inst {
    op(buffer_load_dword, result, &[address, BUFFER, k(0)]).with(flagged(Flags::OFFEN))
}

fn store(data: Operand) -> Inst {
    Inst::new(buffer_store_dword, &[], &[data, ADDRESS, BUFFER, k(0)]).with(flagged(Flags::OFFEN))
}

fn export(slot: u8, value: Operand, flags: Flags) -> Inst {
    Inst::new(exp, &[], &[value, OFF, OFF, OFF]).with(Modifiers { slot, dmask: 1, ..flagged(flags) })
}

/// A shader with a buffer of the words 100, 101, ... at binding 0 and a texture at binding 1.
struct Shader {
    metadata: Metadata,
    workload: Workload,
    prologue: Vec<Inst>,
}

impl Shader {
    fn new(stage: StageAbi, launch: Launch) -> Shader {
        let kinds = [DescriptorKind::Buffer, DescriptorKind::CombinedImageSampler];
        let bindings = (0..).zip(kinds).map(|(binding, kind)| Binding { set: 0, binding, kind, count: 1 });
        let metadata = Metadata {
            vgprs: 16,
            sgprs: 40,
            user_sgprs: vec![UserSgpr::Scratch(0), UserSgpr::Scratch(1), UserSgpr::DescriptorSet(0)],
            descriptors: DescriptorLayout::new(bindings),
            ..Metadata::new(stage, WaveSize::Wave64)
        };
        let mut workload = Workload::new(launch);
        let mut image = Image::new(ImageDim::D2, Format::R32Float, [2, 2, 1], None).with_levels(2);
        image.fill(|| [0.5f32.to_bits(); 4]);
        workload.resources.buffers.insert(Slot::new(0, 0), Buffer::from_words(100..228));
        workload.resources.images.insert(Slot::new(0, 1), image);
        workload.resources.samplers.insert(Slot::new(0, 1), Sampler::default());
        let set = Operand::sgpr(10, 2);
        let prologue = vec![
            op(s_mov_b32, s(10), &[s(2)]),
            op(s_mov_b32, s(11), &[k(POINTER_HIGH)]),
            op(s_load_dwordx4, BUFFER, &[set, OFF]),
            op(s_load_dwordx8, Operand::sgpr(16, 8), &[set, OFF]).with(Modifiers::imm(32)),
            op(s_load_dwordx4, Operand::sgpr(24, 4), &[set, OFF]).with(Modifiers::imm(112)),
            wait_lgkm(0),
            op(v_lshlrev_b32, ADDRESS, &[k(2), v(0)]),
        ];
        Shader { metadata, workload, prologue }
    }

    fn compute(invocations: u32) -> Shader {
        let abi = ComputeAbi { workgroup_size: [invocations, 1, 1], ..ComputeAbi::default() };
        Shader::new(StageAbi::Compute(abi), Launch::Compute { groups: [1; 3] })
    }

    fn fragment() -> Shader {
        let abi = FragmentAbi {
            inputs: PixelInputs::PERSP_CENTER,
            attributes: vec![Attribute { varying: Varying::Location(0), flat: false }],
            colors: vec![ColorExport { location: 0, index: 0, format: ColorFormat::Bits32 }],
            ..FragmentAbi::default()
        };
        let varyings = [(0, [1f32, 2.0, 4.0].map(|value| [value.to_bits(); 4]))].into();
        Shader::new(StageAbi::Fragment(abi), Launch::Fragment(Triangle { varyings, ..Triangle::across([8, 8]) }))
    }

    fn code(&self, body: &[Inst]) -> Vec<u8> {
        let (mut code, size) = (Vec::new(), self.metadata.wave);
        for inst in self.prologue.iter().chain(body).chain(&[bare(s_endpgm, 0)]) {
            isa::encode(inst, size, &mut code).unwrap();
        }
        code
    }

    fn run(&self, body: &[Inst]) -> Outcome {
        simulate(&self.code(body), &self.metadata, &self.workload).unwrap()
    }

    fn words(&self, body: &[Inst]) -> Vec<u32> {
        self.run(body).resources.buffers[&Slot::new(0, 0)].words().collect()
    }

    #[track_caller]
    fn faults(&self, body: &[Inst], wanted: &str) {
        match simulate(&self.code(body), &self.metadata, &self.workload) {
            Err(RunError::Fault(message)) => assert!(message.contains(wanted), "{message}"),
            other => panic!("expected a fault about \"{wanted}\", got {:?}", other.err()),
        }
    }

    /// The program is good, and faults without its instruction number `needed`.
    #[track_caller]
    fn needs(&self, body: &[Inst], needed: usize, wanted: &str) -> Outcome {
        self.faults(&[&body[..needed], &body[needed + 1..]].concat(), wanted);
        self.run(body)
    }
}

#[test]
fn a_fault_names_its_place() {
    let place = "at byte 0x2c, `buffer_store_dword v5, v9, s[12:15], 0 offen`: stores an undefined value";
    Shader::compute(1).faults(&[store(v(5))], place);
}

#[test]
fn undefined_values_may_be_carried_but_not_used() {
    let shader = Shader::compute(64);
    let copy = op(v_mov_b32, v(6), &[v(5)]);
    let never = op(s_mov_b64, VCC, &[k(0)]);
    assert_eq!(shader.words(&[copy, never, op(v_cndmask_b32, v(6), &[v(0), v(6), VCC]), store(v(6))])[7], 7);
    shader.faults(&[op(v_add_f32, v(6), &[v(5), v(0)]), store(v(6))], "stores an undefined value");
    shader.faults(&[copy, load(v(7), v(6))], "the address is undefined in lane 0");
    shader.faults(&[Inst::new(v_cmpx_eq_u32, &[], &[k(3), v(5)])], "reaches exec");
    shader.faults(&[op(s_and_b64, EXEC, &[EXEC, VCC])], "reaches exec");
    shader.needs(&[op(s_add_u32, s(30), &[s(10), k(1)]), bare(s_cbranch_scc0, 0)], 0, "the condition is undefined");
    shader.faults(&[op(v_cmp_eq_u32, VCC, &[k(3), v(5)]), bare(s_cbranch_vccz, 0)], "the condition is undefined");
}

#[test]
fn lanes_and_halves_are_defined_one_by_one() {
    let shader = Shader::compute(64);
    let body = [op(s_mov_b64, EXEC, &[k(3)]), op(v_mov_b32, v(5), &[k(1)]), op(s_mov_b64, EXEC, &[k(7)]), store(v(5))];
    shader.faults(&body, "stores an undefined value");
    let half = op(v_add_nc_u16, v(5), &[v(0), k(1)]);
    let outcome = shader.needs(&[half, op(v_and_b32, v(5), &[k(0xffff), v(5)]), store(v(5))], 1, "undefined value");
    assert_eq!(outcome.resources.buffers[&Slot::new(0, 0)].read(8, 4), 3);
}

#[test]
fn vector_loads_return_in_order() {
    let shader = Shader::compute(64);
    let loads = [load(v(5), ADDRESS), load(v(6), ADDRESS), wait_vm(1)];
    shader.needs(&[&loads[..], &[store(v(5))]].concat(), 2, "reads v5 without waiting for vmcnt");
    shader.faults(&[&loads[..], &[store(v(6))]].concat(), "reads v6 without waiting for vmcnt");
    shader.faults(&[loads[0], op(v_mov_b32, v(5), &[k(0)])], "overwrites v5 without waiting for vmcnt");
    // Another load may follow into the same register, and other lanes of it are free.
    let (low, high) = (op(s_mov_b64, EXEC, &[k(1)]), op(s_mov_b64, EXEC, &[k(2)]));
    assert_eq!(
        shader.words(&[low, loads[0], loads[0], high, op(v_mov_b32, v(5), &[k(9)]), store(v(5))])[..2],
        [100, 9]
    );
}

#[test]
fn scalar_loads_return_in_any_order() {
    let mut shader = Shader::compute(64);
    shader.metadata.lds_bytes = 256;
    let scalar = |result| op(s_buffer_load_dword, result, &[BUFFER, OFF]);
    let (lds, copy) = (op(ds_read_b32, v(5), &[ADDRESS]), op(v_mov_b32, v(6), &[s(30)]));
    shader.faults(&[scalar(s(30)), scalar(s(31)), wait_lgkm(1), copy], "reads s30 without waiting for lgkmcnt");
    shader.faults(&[scalar(s(30)), scalar(s(30))], "overwrites s30");
    shader.faults(&[lds, scalar(s(30)), wait_lgkm(1), store(v(5))], "reads v5 without waiting for lgkmcnt");
    shader.needs(&[lds, op(ds_read_b32, v(6), &[ADDRESS]), wait_lgkm(1), store(v(5))], 2, "lgkmcnt");
}

#[test]
fn the_scalar_cache_does_not_see_vector_stores() {
    let scalar = op(s_buffer_load_dword, s(30), &[BUFFER, OFF]);
    let body = [
        store(v(0)),
        wait_stores(),
        bare(s_dcache_inv, 0),
        scalar,
        wait_lgkm(0),
        op(v_mov_b32, v(5), &[s(30)]),
        store(v(5)),
    ];
    Shader::compute(64).needs(&body, 2, "stores an undefined value");
}

#[test]
fn barriers_need_complete_accesses() {
    let mut shader = Shader::compute(128);
    let (other, barrier) = (op(v_xor_b32, v(4), &[k(256), ADDRESS]), bare(s_barrier, 0));
    shader.needs(&[other, store(v(0)), wait_stores(), barrier, load(v(5), v(4))], 2, "without waiting for vscnt");
    shader.metadata.lds_bytes = 512;
    let (write, read) = (Inst::new(ds_write_b32, &[], &[ADDRESS, v(0)]), op(ds_read_b32, v(5), &[v(4)]));
    let body = [other, write, wait_lgkm(0), barrier, read, wait_lgkm(0), store(v(5))];
    let outcome = shader.needs(&body, 2, "reaches a barrier without waiting for lgkmcnt");
    assert_eq!(outcome.resources.buffers[&Slot::new(0, 0)].read(4, 4), 65);
    shader.needs(&[write, bare(s_waitcnt_depctr, 0xffe3), barrier], 1, "lgkmcnt");
}

#[test]
fn declared_sizes_are_limits() {
    let mut shader = Shader::compute(64);
    shader.faults(&[op(v_mov_b32, v(16), &[k(0)])], "uses v16, but 16 VGPRs are declared");
    shader.faults(&[op(s_mov_b64, Operand::sgpr(40, 2), &[k(0)])], "uses s40, but 40 SGPRs are declared");
    shader.metadata.lds_bytes = 252;
    shader.faults(&[Inst::new(ds_write_b32, &[], &[ADDRESS, v(0)])], "offset 0xfc is past the declared LDS");
    shader.faults(&[op(ds_read_b32, v(5), &[ADDRESS]), wait_lgkm(0), store(v(5))], "stores an undefined value");
    shader.faults(&[op(ds_read_b32, v(5), &[v(0)])], "misaligned");
    shader.metadata.vgprs = 257;
    shader.faults(&[], "257 VGPRs are declared, and the limit is 256");
}

#[test]
fn scratch_must_be_set_up_and_keeps_undefined_bits() {
    let mut shader = Shader::compute(64);
    shader.metadata.scratch_bytes = 8;
    let set =
        |half: u16| Inst::new(s_setreg_b32, &[], &[s(half)]).with(Modifiers::imm(isa::FLAT_SCRATCH[usize::from(half)]));
    let set_up =
        [op(s_add_u32, s(0), &[s(0), s(3)]), op(s_addc_u32, s(1), &[s(1), k(SCRATCH_HIGH_ADDEND)]), set(0), set(1)];
    let spill = |data, offset| Inst::new(scratch_store_dword, &[], &[OFF, data, OFF]).with(Modifiers::imm(offset));
    let reload = [op(scratch_load_dword, v(6), &[OFF, OFF]), wait_vm(0), store(v(6))];
    let body = [&set_up[..], &[spill(v(0), 0), spill(v(5), 4)], &reload].concat();
    assert_eq!(shader.words(&body)[9], 9);
    shader.needs(&body, 1, "FLAT_SCRATCH does not hold");
    shader.needs(&body, 4, "stores an undefined value");
    shader.faults(&[&set_up[..], &[spill(v(0), 8)]].concat(), "past the declared scratch");
}

#[test]
fn broken_code_is_refused() {
    let shader = Shader::compute(1);
    shader.faults(&[bare(s_branch, 1), op(s_mov_b32, s(30), &[k(1234)])], "the target is no instruction");
    shader.faults(&[bare(s_clause, 1), load(v(5), ADDRESS), wait_vm(0)], "the clause holds more");
    shader.faults(
        &[op(v_add_f32, v(5), &[v(0), v(0)]).with(Modifiers { omod: Omod::Mul2, ..Modifiers::default() })],
        "output modifier",
    );
    let workload = Workload { step_limit: 64_000, ..shader.workload.clone() };
    let run = |code: &[u8]| simulate(code, &shader.metadata, &workload).unwrap_err().to_string();
    assert_eq!(run(&shader.code(&[bare(s_branch, -1)])), "time-out");
    let code = shader.code(&[]);
    assert!(run(&code[..code.len() - 4]).contains("past the end of the code"));
    // v_fma_f32 v0, s0, s1, s2 reads one SGPR more than the constant bus carries.
    assert!(run([0xd54b_0000u32, 0x0008_0200].map(u32::to_le_bytes).as_flattened()).contains("illegal instruction"));
}

#[test]
fn damaged_code_never_panics() {
    let shader = Shader::fragment();
    let good = shader.code(&textured());
    let mut random = fastrand::Rng::with_seed(1);
    let (mut refused, workload) = (0, Workload { step_limit: 12_800, ..shader.workload.clone() });
    for _ in 0..5000 {
        let mut code = good.clone();
        for _ in 0..random.usize(1..4) {
            code[random.usize(..good.len())] ^= 1 << random.u8(..8);
        }
        refused += usize::from(simulate(&code, &shader.metadata, &workload).is_err());
    }
    assert!(refused > 4000, "{refused}");
}

fn sample(opcode: Opcode, addresses: &[Operand]) -> Inst {
    let sources = [addresses, &[Operand::sgpr(16, 8), Operand::sgpr(24, 4)]].concat();
    op(opcode, v(6), &sources).with(Modifiers { dmask: 1, dim: Dim::D2, ..Modifiers::default() })
}

fn finish(value: Operand) -> Inst {
    export(export::MRT0, value, Flags::DONE | Flags::VALID_MASK)
}

fn textured() -> [Inst; 7] {
    [
        op(s_mov_b32, Operand::M0, &[s(3)]),
        op(s_wqm_b64, EXEC, &[EXEC]),
        op(v_interp_p1_f32, v(5), &[v(0)]),
        op(v_interp_p2_f32, v(5), &[v(1), v(5)]),
        sample(image_sample, &[v(5), v(5)]),
        wait_vm(0),
        finish(v(6)),
    ]
}

#[test]
fn implicit_lod_needs_the_whole_quad() {
    let shader = Shader::fragment();
    shader.needs(&textured(), 0, "m0 does not hold the primitive mask");
    let outcome = shader.run(&textured());
    let without_helpers = shader.run(&[&textured()[..1], &textured()[2..]].concat());
    assert!(without_helpers.invocations.iter().flatten().any(|outputs| outputs.is_empty()));
    assert!(outcome.invocations.iter().flatten().all(|outputs| !outputs.is_empty()));
    let red = Output::Color { location: 0, index: 0, component: 0 };
    assert_eq!((outcome.invocations[0].as_ref().unwrap()[&red], &outcome.invocations[63]), (0.5f32.to_bits(), &None));

    let Launch::Fragment(triangle) = &shader.workload.launch else { unreachable!() };
    let interpolated = shader.run(&[&textured()[..4], &[finish(v(5))]].concat());
    let wanted = prismc_workload::interpolate([1.0, 2.0, 4.0], triangle.quads()[0][1].perspective);
    assert_eq!(interpolated.invocations[1].as_ref().unwrap()[&red], wanted.to_bits());
}

#[test]
fn image_instructions_keep_their_rules() {
    let shader = Shader::fragment();
    let (whole_quads, gradients) = (op(s_wqm_b64, EXEC, &[EXEC]), sample(image_sample_d, &[v(0); 6]));
    shader.needs(&[whole_quads, bare(s_nop, 0), gradients, finish(v(0))], 1, "hazard");
    shader.faults(&[load(v(6), v(0)), gradients], "overwrites v6 without waiting for vmcnt");
    shader.faults(&[op(s_mov_b32, s(18), &[k(7)]), sample(image_sample_lz, &[v(0), v(1)])], "is no image descriptor");
}

#[test]
fn helper_lanes_do_not_store() {
    let (save, restore) = (op(s_mov_b64, VCC, &[EXEC]), op(s_mov_b64, EXEC, &[VCC]));
    let body = [save, op(s_wqm_b64, EXEC, &[EXEC]), restore, store(v(0)), finish(v(0))];
    Shader::fragment().needs(&body, 2, "it is a helper");
}

#[test]
fn a_fragment_shader_ends_with_one_done_export() {
    let shader = Shader::fragment();
    shader.needs(&[finish(v(0))], 0, "ends without an export that has `done`");
    shader.faults(&[finish(v(0)), finish(v(0))], "exports after `done`");
    shader.faults(&[export(export::MRT0, v(0), Flags::DONE)], "must have `vm`");
    assert_eq!(shader.run(&[finish(v(5))]).invocations[0], Some(Default::default()));
    shader.faults(&[finish(v(0)), op(v_mov_b32, v(0), &[k(0)])], "overwrites v0 without waiting for expcnt");
    let survivors = shader.run(&[op(s_and_b64, EXEC, &[EXEC, k(2)]), finish(v(0))]).invocations;
    assert_eq!(
        survivors.iter().enumerate().filter_map(|(pixel, outputs)| outputs.as_ref().map(|_| pixel)).collect::<Vec<_>>(),
        [1]
    );
}

#[test]
fn a_vertex_shader_allocates_and_passes_its_primitives_through() {
    let draw = Draw { vertex_count: 6, ..Draw::default() };
    let mut shader = Shader::new(StageAbi::Vertex(VertexAbi::default()), Launch::Vertex(draw));
    shader.prologue.clear();
    let body = [
        op(s_mov_b32, Operand::M0, &[k(2 << 12 | 6)]),
        bare(s_sendmsg, isa::GS_ALLOC_REQ),
        op(s_mov_b64, EXEC, &[k(3)]),
        export(export::PRIM, v(0), Flags::DONE),
        bare(s_waitcnt, WaitCounts { exp: 0, ..WaitCounts::NONE }.imm()),
        op(s_mov_b64, EXEC, &[k(63)]),
        export(export::POS0, v(5), Flags::DONE),
    ];
    let faults = [
        "the request is undefined",
        "exports before GS_ALLOC_REQ",
        "exec is undefined",
        "ends without exporting every primitive",
        "overwrites exec without waiting for expcnt",
        "ends without all position exports",
        "ends without all position exports",
    ];
    for (needed, fault) in faults.into_iter().enumerate() {
        let outcome = shader.needs(&body, needed, fault);
        assert_eq!(outcome.invocations[4].as_ref().unwrap()[&Output::Position(0)], 4);
    }
    shader.faults(&[&body[..6], &[export(export::POS0, v(5), Flags::empty())]].concat(), "must have `done`");
}

#[test]
fn wave32_has_narrow_masks() {
    let mut shader = Shader::compute(64);
    shader.metadata.wave = WaveSize::Wave32;
    let vcc = Operand::Reg(Reg::VCC, 1);
    let body = [op(v_cmp_gt_u32, vcc, &[k(36), v(0)]), op(v_mov_b32, v(5), &[vcc]), store(v(5))];
    let words = shader.words(&body);
    assert_eq!((words[31], words[32]), (u32::MAX, 15));
}

#[test]
fn dpp_keeps_or_zeroes_lanes_without_a_source() {
    let shifted = |bound_ctrl| {
        let extension = Extension::Dpp16(Dpp16 { bound_ctrl, row_mask: 0b1011, ..Dpp16::new(DppControl::RowShr(2)) });
        let shift = op(v_mov_b32, v(5), &[v(0)]).with(Modifiers { extension, ..Modifiers::default() });
        let words = Shader::compute(64).words(&[op(v_mov_b32, v(5), &[k(99)]), shift, store(v(5))]);
        [17, 18, 40].map(|lane| words[lane])
    };
    assert_eq!((shifted(false), shifted(true)), ([99, 16, 99], [0, 16, 99]));
}

#[test]
fn denormals_follow_the_float_mode() {
    let mut shader = Shader::compute(1);
    let body = [op(v_mul_f32, v(5), &[k(0x0080_0000), k(0.5f32.to_bits())]), store(v(5))];
    assert_eq!(shader.words(&body)[0], 0x0040_0000);
    shader.metadata.float_mode = FloatMode::FLUSH_32;
    assert_eq!(shader.words(&body)[0], 0);
}

#[test]
fn only_the_division_helpers_lack_a_meaning() {
    use isa::Format::*;
    let is_alu = |opcode: &&Opcode| matches!(opcode.format(), Vop1 | Vop2 | Vopc | Vop3 | Vop3p);
    let lacking = Opcode::ALL.iter().filter(is_alu).filter(|&&opcode| VectorOp::of(opcode).is_none());
    let lacking =
        lacking.filter(|&&opcode| !super::cross_lane::handles(opcode) && !opcode.name().starts_with("v_div_"));
    assert_eq!(lacking.copied().collect::<Vec<_>>(), [v_nop, v_trig_preop_f64]);
}
