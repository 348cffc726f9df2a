//! Proves that scheduling kept every dependence that does not go through a temporary.

use crate::{BlockId, Function, Graph, InstId, Machine, Operand, Reg};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    State(usize),
    Register(Reg),
}

/// For each instruction of the target, the last writer before it of each place that it reads or writes.
type Writers = FxHashMap<InstId, Vec<Option<InstId>>>;

/// The first instruction of `output` that sees other state or physical registers than it did in `input`.
pub(super) fn first_misplaced<M: Machine>(
    input: &Function<M::Op>,
    output: &Function<M::Op>,
    machine: &M,
) -> Option<(BlockId, InstId)> {
    input.block_ids().find_map(|block| {
        let [before, after] = [input, output].map(|func| writers(input, &func[block].insts, machine));
        let differs = |inst: &&InstId| before.get(inst) != after.get(inst);
        output[block].insts.iter().find(differs).map(|&inst| (block, inst))
    })
}

fn writers<M: Machine>(input: &Function<M::Op>, order: &[InstId], machine: &M) -> Writers {
    let registers = machine.registers();
    let (mut last, mut seen) = (FxHashMap::default(), Writers::default());
    for &inst in order.iter().filter(|inst| inst.index() < input.inst_count()) {
        let Some(info) = input[inst].op().map(|op| machine.info(op)) else { continue };
        let places = |states: u8, operands: &[Operand]| -> Vec<Place> {
            let physical = operands.iter().filter_map(|operand| Some((operand.as_physical()?, operand.size())));
            let units = physical.flat_map(|(reg, size)| (0..size.into()).map(move |unit| reg.offset(unit)));
            crate::each_bit(states.into()).map(Place::State).chain(units.map(Place::Register)).collect()
        };
        let (mut reads, writes) = (places(info.reads, input.operands(inst)), places(info.writes, input.results(inst)));
        let mut temps = input.results_and_operands(inst).iter().filter_map(Operand::as_temp);
        if info.reads_exec || temps.any(|temp| registers.graph(temp) == Graph::Lane) {
            reads.extend(registers.exec.map(Place::Register));
        }
        let ordered_writes = writes.iter().filter(|&&place| Some(place) != registers.flag.map(Place::Register));
        seen.insert(inst, reads.iter().chain(ordered_writes).map(|place| last.get(place).copied()).collect());
        last.extend(writes.into_iter().map(|place| (place, inst)));
    }
    seen
}
