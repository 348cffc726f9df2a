//! Interpolation at an offset, which the hardware lacks: the value at the centre is moved along its slopes in the quad.

use prismc_ir::{Alu, Flags, Function, IdVec, Interpolation, Op, Sampling, Slot, SubgroupOp, Value};
use prismc_opt::{Emitter, Site};

pub fn at_offset(out: &mut Emitter, site: &Site, slot: Slot, interpolation: Interpolation) -> Value {
    let ty = site.inst.ty;
    let centre = out.emit(Op::Input(slot, interpolation, Sampling::Center), ty, Flags::empty(), &[]);
    let [origin, right, below] = [0, 1, 2].map(|lane| {
        let lane = out.int(lane);
        out.emit(Op::Subgroup(SubgroupOp::QuadBroadcast), ty, Flags::empty(), &[centre, lane])
    });
    let less_origin = out.exact(Alu::FNeg, &[origin]);
    [right, below].into_iter().zip(site.args).fold(centre, |sum, (neighbour, &offset)| {
        let slope = out.exact(Alu::FAdd, &[neighbour, less_origin]);
        out.exact(Alu::FFma, &[slope, offset, sum])
    })
}

/// Moves the reads of a neighbour's input to the start, where the whole quad is there.
pub fn read_neighbours_first(func: &mut Function) {
    let (mut moved, mut is_moved) = (Vec::new(), IdVec::filled(func.insts.len(), false));
    func.walk(Function::BODY, &mut |value| {
        if let (Op::Subgroup(SubgroupOp::QuadBroadcast), &[input, lane]) = (func[value].op, func.args(value))
            && matches!(func[input].op, Op::Input(.., Sampling::Center))
            && func.constant(lane).is_some()
        {
            moved.extend([input, value].into_iter().filter(|&it| !std::mem::replace(&mut is_moved[it], true)));
        }
    });
    for block in func.blocks.ids() {
        func.blocks[block].retain(|&value| !is_moved[value]);
    }
    func.blocks[Function::BODY].splice(0..0, moved);
}
