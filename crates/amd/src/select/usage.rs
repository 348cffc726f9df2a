//! What selection must know ahead of its walk: how values are used, where jumps go, and what memory is touched.

use prismc_ir::{
    Alu, Block, Divergence, Function, IdVec, Interpolation, Op, Place, RegionId, RegionKind, Sampling, Scalar, Shader,
    Signature, Slot, Space, SubgroupOp, Value, Var,
};
use prismc_machine::select::{Uses, harms_discarded_lane};

/// The jumps in and out of one region.
#[derive(Clone, Copy, Default)]
pub(super) struct Jumps {
    /// The exits to it from each of its first two arms.
    pub exits: [u32; 2],
    /// Some lanes that enter it never get to its end.
    pub loses_lanes: bool,
    /// The most regions with masks that nest from this one inwards.
    pub divergent_levels: u32,
    /// How many regions are around it.
    depth: u32,
    /// The arm being walked.
    arm: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct VarUses {
    pub used: bool,
    pub written: bool,
    /// The block of its first use.
    pub first_block: Option<Block>,
}

pub(super) struct Usage {
    pub values: IdVec<Value, Uses>,
    /// Some user of the value is uniform, and runs on the scalar unit if it is in an SGPR.
    pub wants_sgpr: IdVec<Value, bool>,
    pub regions: IdVec<RegionId, Jumps>,
    pub vars: IdVec<Var, VarUses>,
    /// Every input that is read, in program order.
    pub inputs: Vec<Slot>,
    /// Every load of push constants.
    pub push_loads: Vec<Value>,
    /// The first write to a buffer or image, or the outermost loop around it. No write can come before that.
    pub first_write: Option<Value>,
    /// The last instruction of the body that is or holds something that needs helper lanes.
    pub last_quad_use: Option<Value>,
    /// A discarded lane cannot stay on as a helper: before the helpers end, it could hang, fault or be seen.
    pub stops_discarded_lanes: bool,
    /// The kinds of interpolation that are done at an offset.
    pub at_offsets: Vec<Interpolation>,
    /// There is a discard or a demotion.
    pub discards: bool,
    /// Some value is a float of 16 or 64 bits.
    pub rounds_16_or_64: bool,
}

impl Usage {
    pub(super) fn new(shader: &Shader, divergence: &Divergence) -> Self {
        let func = &shader.func;
        let usage = Usage {
            values: Uses::of(func),
            wants_sgpr: IdVec::filled(func.insts.len(), false),
            regions: IdVec::filled(func.regions.len(), Jumps::default()),
            vars: IdVec::filled(shader.vars.len(), VarUses::default()),
            inputs: Vec::new(),
            push_loads: Vec::new(),
            first_write: None,
            last_quad_use: None,
            stops_discarded_lanes: false,
            at_offsets: Vec::new(),
            discards: false,
            rounds_16_or_64: false,
        };
        let mut scan = Scan {
            shader,
            divergence,
            usage,
            top: Value(0),
            outermost_loop: None,
            depth: 0,
            divergent_levels: 0,
            follows_discard: false,
            harms_discarded: false,
        };
        scan.block(Function::BODY);
        scan.usage
    }

    /// Whether the invocation that runs `value` may have written to a buffer or image before.
    pub(super) fn may_follow_write(&self, value: Value) -> bool {
        self.first_write.is_some_and(|write| self.values[write].position < self.values[value].position)
    }
}

struct Scan<'a> {
    shader: &'a Shader,
    divergence: &'a Divergence,
    usage: Usage,
    /// The instruction of the body that is being walked.
    top: Value,
    outermost_loop: Option<Value>,
    depth: u32,
    /// The most of the regions so far inside the open one.
    divergent_levels: u32,
    follows_discard: bool,
    /// Something so far must not be run by a lane that was discarded before it.
    harms_discarded: bool,
}

impl Scan<'_> {
    /// Returns the depth of the outermost region that a jump in the block goes to: 0 for leaving the shader.
    fn block(&mut self, block: Block) -> u32 {
        let func = &self.shader.func;
        let mut outermost = u32::MAX;
        for &value in &func.blocks[block] {
            if block == Function::BODY {
                self.top = value;
            }
            self.note_operands(value);
            self.usage.rounds_16_or_64 |= matches!(func.ty(value).scalar, Scalar::F16 | Scalar::F64);
            let reach = match func[value].op {
                Op::Region(region) => self.region(value, region),
                Op::Exit(region) => {
                    let jumps = &mut self.usage.regions[region];
                    jumps.exits[jumps.arm.min(1)] += 1;
                    jumps.depth
                }
                Op::Continue(region) => self.usage.regions[region].depth,
                Op::Discard | Op::Demote | Op::Unreachable => {
                    self.follows_discard |= func[value].op == Op::Discard;
                    self.usage.discards = true;
                    0
                }
                op => {
                    self.note_resources(value, op);
                    u32::MAX
                }
            };
            outermost = outermost.min(reach);
            self.harms_discarded |= self.follows_discard && self.needs_real_lanes(value);
            if self.usage.last_quad_use == Some(value) {
                self.usage.stops_discarded_lanes = self.harms_discarded;
            }
        }
        outermost
    }

    fn needs_real_lanes(&self, value: Value) -> bool {
        // Its descriptor keeps an access to a buffer in bounds.
        let is_bounded = match self.shader.func[value].op {
            Op::Load(place) | Op::Store(place) | Op::Atomic(place, ..) => {
                place.var().is_some_and(|var| self.shader.vars[var].space.has_descriptors())
            }
            _ => false,
        };
        !is_bounded && harms_discarded_lane(self.shader, value)
    }

    fn region(&mut self, value: Value, id: RegionId) -> u32 {
        let region = &self.shader.func.regions[id];
        let (is_loop, around) = (region.kind == RegionKind::Loop, self.outermost_loop);
        self.outermost_loop = around.or(is_loop.then_some(value));
        self.depth += 1;
        self.usage.regions[id].depth = self.depth;
        let (mut outermost, levels_before) = (u32::MAX, std::mem::take(&mut self.divergent_levels));
        for (index, &arm) in region.arms.iter().enumerate() {
            self.usage.regions[id].arm = index;
            outermost = outermost.min(self.block(arm));
        }
        self.usage.regions[id].loses_lanes = outermost < self.depth;
        let is_divergent_if =
            region.kind == RegionKind::If && self.divergence.is_divergent(self.shader.func.args(value)[0]);
        let levels = self.divergent_levels + u32::from(is_divergent_if || self.divergence.has_divergent_exit(id));
        (self.usage.regions[id].divergent_levels, self.divergent_levels) = (levels, levels.max(levels_before));
        self.outermost_loop = around;
        self.depth -= 1;
        outermost
    }

    fn note_operands(&mut self, value: Value) {
        let func = &self.shader.func;
        let op = func[value].op;
        let scalar_operands = match op {
            _ if self.divergence.is_divergent(value) => 0,
            Op::Alu(Alu::Select) => 0,
            Op::Alu(alu) => {
                let integer = matches!(alu.signature(), Signature::Int | Signature::Bits | Signature::Counted(_));
                if integer { alu.arity() } else { 0 }
            }
            Op::Load(Place::Bytes { var, .. }) if self.shader.vars[var].space != Space::Shared => 2,
            _ => 0,
        };
        func.args(value).iter().take(scalar_operands).for_each(|&arg| self.usage.wants_sgpr[arg] = true);
    }

    fn note_resources(&mut self, value: Value, op: Op) {
        let usage = &mut self.usage;
        let (var, writes) = match op {
            Op::Load(place) => (place.var(), false),
            Op::Store(place) | Op::Atomic(place, ..) => (place.var(), true),
            Op::ArrayLength(var) => (Some(var), false),
            Op::Image(image) => {
                usage.vars[image.sampler].used = true;
                (Some(image.image), image.kind.writes())
            }
            Op::Input(slot, ..) => {
                usage.inputs.push(slot);
                (None, false)
            }
            _ => (None, false),
        };
        let space = var.map(|var| self.shader.vars[var].space);
        if let Some(var) = var {
            usage.vars[var].used = true;
            usage.vars[var].written |= writes;
            usage.vars[var].first_block.get_or_insert(usage.values[value].block);
        }
        if space == Some(Space::Push) {
            usage.push_loads.push(value);
        }
        if writes && space.is_none_or(Space::has_descriptors) {
            usage.first_write.get_or_insert(self.outermost_loop.unwrap_or(value));
        }
        let reads_quad = matches!(op, Op::Subgroup(SubgroupOp::QuadBroadcast | SubgroupOp::QuadSwap(_)))
            || matches!(op, Op::Input(_, _, Sampling::AtOffset));
        if let Op::Input(_, interpolation, Sampling::AtOffset) = op
            && !usage.at_offsets.contains(&interpolation)
        {
            usage.at_offsets.push(interpolation);
        }
        if reads_quad || op.takes_derivatives() {
            usage.last_quad_use = Some(self.top);
        }
    }
}
