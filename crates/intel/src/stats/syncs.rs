//! Which `sync.nop`s Mesa counts as instructions.
//!
//! It leaves out those that only carry what another instruction has no room for. It counts those that wait for fences,
//! and those that a workaround adds. The bytes do not say which is which, but the code round them nearly always does.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use crate::Gpu;
use crate::isa::{Arf, Inst, Message, Op, Pipe, Program, Sync, TokenUse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// It is no `sync.nop`, or it waits for fences.
    Work,
    /// Timed, but not counted.
    Carrier,
    /// Counted, but not timed.
    Workaround,
}

/// For each instruction.
pub(super) fn purposes(program: &Program) -> Vec<Purpose> {
    let jumps = LazyCell::new(|| jumps_by_target(program));
    let copies_mask = |inst: &Inst| inst.src[0].is_arf(Arf::ChannelEnable) && inst.dst.is_arf(Arf::Flag);
    let drains_after = |inst: &Inst| inst.dst.is_arf(Arf::Control) || copies_mask(inst);
    // These have room for a token, unless they wait for a pipe, but must not name one.
    let sheds_token = |inst: &Inst| {
        let reads_state = [Arf::ChannelEnable, Arf::State, Arf::Timestamp].iter().any(|&kind| inst.src[0].is_arf(kind));
        (reads_state && !copies_mask(inst)) || (program.gpu == Gpu::Dg2 && inst.ends_thread())
    };
    // The tokens of fences that nothing has waited for.
    let mut fences = 0u32;
    let each = program.insts.iter().enumerate().map(|(index, inst)| {
        let had_fences = fences != 0;
        if let Some((TokenUse::Set | TokenUse::Written, token)) = inst.swsb.token {
            let is_fence = matches!(inst.send().and_then(|send| send.message(program.gpu)), Some(Message::Fence(_)));
            fences = fences & !(1 << token) | u32::from(is_fence) << token;
        }
        if inst.op != Op::Sync(Sync::Nop) || (had_fences && fences == 0) {
            return Purpose::Work;
        }
        let has_shed_token = inst.swsb.token.is_some()
            && program.insts.get(index + 1).is_some_and(sheds_token)
            && [Pipe::Float, Pipe::Integer].iter().all(|&pipe| !waits_for(program, &jumps, index + 1, pipe));
        let drains = program.insts[..index].last().is_some_and(drains_after);
        if has_shed_token || drains { Purpose::Workaround } else { Purpose::Carrier }
    });
    each.collect()
}

type Jumps = FxHashMap<usize, Vec<usize>>;

fn jumps_by_target(program: &Program) -> Jumps {
    let mut jumps = Jumps::default();
    for (index, inst) in program.insts.iter().enumerate() {
        let target = match inst.op {
            Op::If | Op::Else | Op::While => program.target(index, inst.jip),
            Op::Continue => program.target(index, inst.uip),
            Op::Break => program.target(index, inst.uip).map(|end| end + 1),
            _ => None,
        };
        target.into_iter().for_each(|target| jumps.entry(target).or_default().push(index));
    }
    jumps
}

/// Whether, along some path, an instruction depends on one that may still be in a pipe.
fn waits_for(program: &Program, jumps: &Jumps, index: usize, pipe: Pipe) -> bool {
    const PIPE_DEPTH: u32 = 10;
    let (gpu, later) = (program.gpu, &program.insts[index]);
    let reads = |inst: &Inst| (0..3).fold(0, |all, source| all | gpu.registers_holding(inst.bytes_read(gpu, source)));
    let writes = |inst: &Inst| gpu.registers_holding(inst.bytes_written(gpu));
    let overwritten = if later.pipe(gpu) == Some(pipe) { 0 } else { writes(later) };
    // Each has the registers whose last write still matters, and those whose reads do.
    let mut paths = vec![(index, 0, reads(later) | writes(later), overwritten)];
    let mut shortest = FxHashMap::default();
    while let Some((after, distance, results, sources)) = paths.pop() {
        for at in after.checked_sub(1).into_iter().chain(jumps.get(&after).into_iter().flatten().copied()) {
            let (earlier, is_in_pipe) = (&program.insts[at], program.insts[at].pipe(gpu) == Some(pipe));
            let (read, written) = (reads(earlier), writes(earlier));
            let sets_predicate = earlier.flags_set() & later.flags_tested() != 0;
            let conflicts = written & results != 0 || read & sources & !written != 0 || sets_predicate;
            if is_in_pipe && conflicts && (later.no_mask || !earlier.no_mask) {
                return true;
            }
            let distance = distance + u32::from(is_in_pipe);
            let (results, sources) = (results & !(read | written), sources & !written);
            let known = shortest.entry(at).or_insert(PIPE_DEPTH);
            if distance < *known && (results | sources != 0 || later.predicate.is_some()) {
                *known = distance;
                paths.push((at, distance, results, sources));
            }
        }
    }
    false
}
