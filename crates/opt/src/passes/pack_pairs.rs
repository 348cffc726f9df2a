//! `pack-pairs`: does two like operations on 16-bit values as one on a pair.
//!
//! ```text
//! x = fmul p.x, s; y = fmul p.y, s; q = vec x, y    =>    q = fmul p, (vec s, s)
//! ```
//!
//! This is bottom-up superword parallelism (Larsen and Amarasinghe, 2000). It starts from each pair that the code builds
//! anyway, then from like operations that stand close together, follows their operands, and keeps the tree if it saves
//! more than packing its leaves costs. Either half of a register can be read for free.

use prismc_ir::{Alu, Block, Flags, Function, IdVec, Op, Shader, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::dead_code;
use super::edit::{Replacements, redefine};
use crate::{Config, Pass};

/// The most pairs in one tree, and how many instructions back a partner is looked for. They keep the pass linear.
const MOST_PAIRS: usize = 48;
const WINDOW: usize = 8;

/// The low and the high half.
type Pair = [Value; 2];

#[derive(Clone, Copy)]
struct Place {
    block: Block,
    /// In program order.
    position: u32,
    first_use: u32,
    pair: Option<Pair>,
}

struct Packer<'a> {
    func: &'a mut Function,
    places: IdVec<Value, Place>,
    converts_pairs: bool,
    /// The pairs of the tree that is being tried.
    tree: Vec<Pair>,
}

pub(crate) fn run(shader: &mut Shader, config: Config) {
    if !config.target.packed_16
        || !shader.func.insts.ids().any(|value| saving(&shader.func, value, config.target.narrows_relaxed).is_some())
    {
        return;
    }
    if config.runs(Pass::DeadCode) {
        dead_code::run(shader, config);
    }
    let (func, converts_pairs) = (&mut shader.func, config.target.narrows_relaxed);
    let nowhere = Place { block: Function::BODY, position: 0, first_use: u32::MAX, pair: None };
    let mut packer =
        Packer { places: IdVec::filled(func.insts.len(), nowhere), func, converts_pairs, tree: Vec::new() };
    let mut blocks = Vec::new();
    packer.number(Function::BODY, &mut 0, &mut blocks);
    blocks.iter().rev().for_each(|&block| packer.choose(block));
    blocks.iter().for_each(|&block| packer.rebuild(block));
    let mut replacements = Replacements::new(func);
    blocks.iter().for_each(|&block| forward_pairs(func, block, &mut replacements));
}

/// How many instructions it saves to pack two of these, if they can be packed.
fn saving(func: &Function, value: Value, converts_pairs: bool) -> Option<i32> {
    use Alu::*;
    match func[value].op {
        _ if func.ty(value).scalar.bits() != 16 || func.ty(value).is_vector() => None,
        Op::Alu(FAdd | FMul | FFma | FMin | FMax | IAdd | ISub | IMul) => Some(1),
        Op::Alu(UMin | UMax | SMin | SMax | And | Or | Xor | Not) => Some(1),
        Op::Alu(FFloor | FCeil | FTrunc | FRoundEven) if converts_pairs => Some(1),
        Op::Alu(FAbs) if converts_pairs => Some(0),
        Op::Alu(FNeg | FSat) => Some(0),
        _ => None,
    }
}

impl Packer<'_> {
    /// Also lists the blocks, each before those inside it.
    fn number(&mut self, block: Block, position: &mut u32, blocks: &mut Vec<Block>) {
        blocks.push(block);
        for index in 0..self.func.blocks[block].len() {
            let value = self.func.blocks[block][index];
            *position += 1;
            (self.places[value].block, self.places[value].position) = (block, *position);
            for &arg in self.func.args(value) {
                self.places[arg].first_use = self.places[arg].first_use.min(*position);
            }
            if let Op::Region(region) = self.func[value].op {
                self.func.regions[region].arms.clone().into_iter().for_each(|arm| self.number(arm, position, blocks));
            }
        }
    }

    fn choose(&mut self, block: Block) {
        let values = std::mem::take(&mut self.func.blocks[block]);
        for &value in values.iter().rev() {
            if let (Op::Vec, &[low, high]) = (self.func[value].op, self.func.args(value)) {
                self.attempt([low, high], 1);
            }
        }
        for (index, &high) in values.iter().enumerate().rev() {
            if saving(self.func, high, self.converts_pairs) == Some(1) {
                values[..index].iter().rev().take(WINDOW).for_each(|&low| self.attempt([low, high], 0));
            }
        }
        self.func.blocks[block] = values;
    }

    /// Keeps the tree from `pair` if it pays; `bonus` is what the pair saves its users.
    fn attempt(&mut self, pair: Pair, bonus: i32) {
        if self.can_pack(pair) && bonus + self.grow(pair) <= 0 {
            self.tree.iter().flatten().for_each(|&half| self.places[half].pair = None);
        }
        self.tree.clear();
    }

    /// The packed operation takes the later one's place, so nothing before that may use the earlier one.
    fn can_pack(&self, [low, high]: Pair) -> bool {
        let (a, b) = (self.places[low], self.places[high]);
        saving(self.func, low, self.converts_pairs).is_some()
            && (self.func[low].op, self.func.ty(low)) == (self.func[high].op, self.func.ty(high))
            && low != high
            && a.pair.or(b.pair).is_none()
            && a.block == b.block
            && a.first_use.min(b.first_use) > a.position.max(b.position)
    }

    /// Packs what it can from `pair` on, and gives the instructions saved.
    fn grow(&mut self, pair: Pair) -> i32 {
        if self.is_one_register(pair) {
            return 0;
        } else if self.tree.len() == MOST_PAIRS || !self.can_pack(pair) {
            // Where a modifier cannot act on one half, a sign takes an instruction before the halves are joined.
            let signs = pair.iter().filter(|&&half| matches!(self.func[half].op, Op::Alu(Alu::FNeg | Alu::FAbs)));
            return -1 - if self.converts_pairs { signs.count() as i32 } else { 0 };
        }
        self.tree.push(pair);
        pair.iter().for_each(|&half| self.places[half].pair = Some(pair));
        self.align_operands(pair);
        let operands = self.operands(pair);
        saving(self.func, pair[0], self.converts_pairs).unwrap_or(0)
            + operands.into_iter().map(|operand| self.grow(operand)).sum::<i32>()
    }

    fn operands(&self, [low, high]: Pair) -> SmallVec<[Pair; 3]> {
        self.func.args(low).iter().zip(self.func.args(high)).map(|(&low, &high)| [low, high]).collect()
    }

    /// Swaps the operands of a commutative high half if they then look more like those of the low half.
    fn align_operands(&mut self, [low, high]: Pair) {
        let (Op::Alu(alu), &[a, b, ..], &[c, d, ..]) = (self.func[low].op, self.func.args(low), self.func.args(high))
        else {
            return;
        };
        let likeness = |pair: Pair| if self.is_one_register(pair) { 2 } else { u8::from(self.can_pack(pair)) };
        if alu.is_commutative() && likeness([a, d]) + likeness([b, c]) > likeness([a, c]) + likeness([b, d]) {
            self.func.args_mut(high).swap(0, 1);
        }
    }

    fn is_one_register(&self, pair: Pair) -> bool {
        let [low, high] = pair.map(|half| self.func.alu_args(half, Alu::FNeg).map_or(half, |args| args[0]));
        match (self.func[low].op, self.func[high].op) {
            _ if self.converts_pairs && (low == pair[0]) != (high == pair[1]) => false,
            (Op::Const(_), Op::Const(_)) => true,
            (Op::Alu(Alu::FConvert), Op::Alu(Alu::FConvert)) if self.converts_pairs => true,
            (Op::Extract(a), Op::Extract(b)) => a / 2 == b / 2 && self.func.args(low) == self.func.args(high),
            _ => low == high || self.places[low].pair.is_some_and(|packed| packed.contains(&high)),
        }
    }

    /// Both halves become components of the packed operation, for the users that stay scalar.
    fn rebuild(&mut self, block: Block) {
        let mut rebuilt = Vec::with_capacity(self.func.blocks[block].len());
        let mut vectors: FxHashMap<Pair, Value> = FxHashMap::default();
        for value in std::mem::take(&mut self.func.blocks[block]) {
            let Some(pair) = self.places[value].pair else {
                rebuilt.push(value);
                continue;
            };
            if pair.iter().any(|&half| self.places[half].position > self.places[value].position) {
                continue;
            }
            let (inst, ty) = (self.func[value], self.func.ty(value).scalar.times(2));
            let operands = self.operands(pair);
            let vector = |operand: Pair| {
                *vectors.entry(operand).or_insert_with(|| {
                    rebuilt.push(self.func.create(Op::Vec, ty, Flags::empty(), &operand, inst.pos));
                    rebuilt[rebuilt.len() - 1]
                })
            };
            let args: SmallVec<[Value; 3]> = operands.into_iter().map(vector).collect();
            let flags = self.func[pair[0]].flags & self.func[pair[1]].flags;
            let packed = self.func.create(inst.op, ty, flags, &args, inst.pos);
            rebuilt.extend([packed, pair[0], pair[1]]);
            (0..2).for_each(|index| {
                redefine(self.func, pair[usize::from(index)], Op::Extract(index), inst.ty, &[packed])
            });
        }
        self.func.blocks[block] = rebuilt;
    }
}

/// Replaces each vector of the two components of a pair, in their order, with that pair.
fn forward_pairs(func: &mut Function, block: Block, replacements: &mut Replacements) {
    for index in 0..func.blocks[block].len() {
        let value = func.blocks[block][index];
        replacements.apply(func, value);
        if let (Op::Vec, &[low, high]) = (func[value].op, func.args(value))
            && (func[low].op, func[high].op) == (Op::Extract(0), Op::Extract(1))
            && func.args(low) == func.args(high)
            && func.ty(func.args(low)[0]) == func.ty(value)
        {
            replacements.set(value, func.args(low)[0]);
        }
    }
}
