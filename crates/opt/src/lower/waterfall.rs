//! Runs an access whose descriptor differs between lanes once for each descriptor, for hardware that takes one a wave.
//!
//! ```text
//! %v = load @buffers[%i] !non_uniform    =>    %v = loop ^0 {
//!                                                %first = subgroup broadcast_first %i
//!                                                if ^1 (ieq %i, %first) { exit ^0 (load @buffers[%first]) }
//!                                                continue ^0
//!                                              }
//! ```
//!
//! An implicit level of detail needs the whole quad to name one image, as on Vulkan devices that do not report
//! `quadDivergentImplicitLod`.

use prismc_ir::{
    Alu, Block, Divergence, Flags, Function, IdVec, ImageArg, Op, Place, Region, RegionId, RegionKind, Shader,
    SubgroupOp, Type, Value,
};
use smallvec::SmallVec;

/// Wraps each access with a divergent `NON_UNIFORM` descriptor index in a loop. It takes lowered code, and comes last.
pub fn make_descriptors_uniform(shader: &mut Shader) {
    if !shader.func.insts.iter().any(|inst| inst.flags.contains(Flags::NON_UNIFORM)) {
        return;
    }
    let divergence = Divergence::analyze(shader);
    let func = &mut shader.func;
    let mut read = IdVec::filled(func.insts.len(), 0u16);
    func.walk(Function::BODY, &mut |user| {
        let components = if let Op::Extract(index) = func[user].op { 1 << index } else { u16::MAX };
        func.args(user).iter().for_each(|&arg| read[arg] |= components);
    });
    for block in func.blocks.ids() {
        for value in std::mem::take(&mut func.blocks[block]) {
            let mut indices = descriptor_operands(func, value);
            indices.retain(|&mut position| divergence.is_divergent(func.args(value)[position]));
            if indices.is_empty() {
                func.blocks[block].push(value);
            } else {
                Waterfall { func, access: value }.build(block, &indices, read[value]);
            }
        }
    }
}

/// The positions of the operands that may pick another descriptor in each lane.
fn descriptor_operands(func: &Function, value: Value) -> SmallVec<[usize; 2]> {
    let count = match func[value].op {
        _ if !func[value].flags.contains(Flags::NON_UNIFORM) => 0,
        Op::Load(place) | Op::Store(place) | Op::Atomic(place, ..) => usize::from(matches!(place, Place::Bytes { .. })),
        Op::ArrayLength(_) => func.args(value).len(),
        Op::Image(op) => {
            [ImageArg::ImageIndex, ImageArg::SamplerIndex].into_iter().filter(|&arg| op.args.has(arg)).count()
        }
        _ => 0,
    };
    (0..count).collect()
}

struct Waterfall<'a> {
    func: &'a mut Function,
    access: Value,
}

impl Waterfall<'_> {
    fn create(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.func.create(op, ty, Flags::empty(), args, self.func[self.access].pos)
    }

    fn append(&mut self, block: Block, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.create(op, ty, args);
        self.func.blocks[block].push(value);
        value
    }

    fn append_region<const N: usize>(
        &mut self,
        block: Block,
        kind: RegionKind,
        args: &[Value],
    ) -> (RegionId, [Block; N]) {
        let arms = [(); N].map(|()| self.func.blocks.push(Vec::new()));
        let region = Region { kind, arms: arms[..].into(), params: Vec::new(), results: Vec::new() };
        let region = self.func.regions.push(region);
        self.append(block, Op::Region(region), Type::VOID, args);
        (region, arms)
    }

    /// Appends the loop to `block`. The access's own id becomes its result, of which the components in `read` are kept.
    fn build(&mut self, block: Block, indices: &[usize], read: u16) {
        let (inst, mut args) = (self.func[self.access], self.func.args(self.access).to_vec());
        let (repeat, [turn]) = self.append_region(block, RegionKind::Loop, &[]);
        let mut is_served = None;
        for (done, &position) in indices.iter().enumerate() {
            let index = self.func.args(self.access)[position];
            if done > 0 && index == self.func.args(self.access)[indices[0]] {
                args[position] = args[indices[0]];
                continue;
            }
            args[position] = self.append(turn, Op::Subgroup(SubgroupOp::BroadcastFirst), Type::I32, &[index]);
            self.func.insts[args[position]].flags = Flags::NON_UNIFORM;
            let same = self.append(turn, Op::Alu(Alu::IEq), Type::BOOL, &[index, args[position]]);
            is_served = Some(
                is_served.map_or(same, |so_far| self.append(turn, Op::Alu(Alu::And), Type::BOOL, &[so_far, same])),
            );
        }
        let (choice, [served, waiting]) = self.append_region(turn, RegionKind::If, is_served.as_slice());
        self.append(waiting, Op::Exit(choice), Type::VOID, &[]);
        self.append(turn, Op::Continue(repeat), Type::VOID, &[]);

        let uniform = self.append(served, inst.op, inst.ty, &args);
        self.func.insts[uniform].flags = inst.flags - Flags::NON_UNIFORM;
        let (mut leaving, mut parts) = (Vec::new(), Vec::new());
        for index in 0..inst.ty.components {
            let (result, element) = (Op::Result(repeat, leaving.len() as u32), inst.ty.element());
            if !inst.ty.is_vector() {
                leaving.push(uniform);
                self.func.insts[self.access].op = result;
                self.func.regions[repeat].results.push(self.access);
            } else if read >> index & 1 == 1 {
                leaving.push(self.append(served, Op::Extract(index), element, &[uniform]));
                let result = self.create(result, element, &[]);
                self.func.regions[repeat].results.push(result);
                parts.push(result);
            } else {
                parts.push(self.create(Op::Undef, element, &[]));
            }
        }
        self.append(served, Op::Exit(repeat), Type::VOID, &leaving);
        self.func.set_args(self.access, &parts);
        self.func.insts[self.access].flags = Flags::empty();
        if inst.ty.is_vector() {
            self.func.insts[self.access].op = Op::Vec;
            self.func.blocks[block].push(self.access);
        }
    }
}
