//! Makes the graph from lowered IR.

mod interface;
mod memory;

use prismc_ir::Op as Ir;
use prismc_ir::{
    Alu, Block, Derivative, Function as Code, IdVec, ImageArg, ImageOp, Place, Pos, RegionId, RegionKind, Scalar,
    Shader, Slot, Stage, Value,
};
use prismc_machine::select::Result;
use prismc_machine::target::TargetError;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Dest, End, Function, Graph, Node, NodeId, ORDER_STEP, Op, Operand, Row, Source, move_of};
use crate::abi::{Guest, Input, Texture};
use crate::isa::fragment::TextureOp;
use crate::isa::{ALPHA, Test};
use memory::Table;

struct Selector<'a> {
    shader: &'a Shader,
    code: &'a Code,
    graph: Graph,
    /// For a vector from a lookup, the lookup.
    operands: IdVec<Value, Option<Operand>>,
    inputs: FxHashMap<(Input, u8), Operand>,
    inverse_w: Option<Operand>,
    /// The copies of each table in the graph. A channel is either converted from an integer or not, so one that is read
    /// both ways takes a second copy.
    tables: FxHashMap<Table, SmallVec<[usize; 2]>>,
    /// The place of each row in the graph.
    rows: FxHashMap<Row, u32>,
    /// The operands of derivatives in this block, and their copies in fixed channels.
    derived: FxHashMap<Operand, NodeId>,
    outputs: Vec<(Slot, Operand, Pos)>,
    block: usize,
    pos: Pos,
    /// The origin of the last arithmetic, and its position.
    origin: (u32, Pos),
}

pub fn select(shader: &Shader, guests: Vec<Guest>) -> Result<Graph> {
    let graph = Graph {
        stage: shader.stage,
        nodes: IdVec::default(),
        ends: Vec::new(),
        tables: Vec::new(),
        rows: Vec::new(),
        textures: Vec::new(),
        outputs: Vec::new(),
        guests,
    };
    let mut selector = Selector {
        shader,
        code: &shader.func,
        graph,
        operands: IdVec::filled(shader.func.insts.len(), None),
        inputs: FxHashMap::default(),
        inverse_w: None,
        tables: FxHashMap::default(),
        rows: FxHashMap::default(),
        derived: FxHashMap::default(),
        outputs: Vec::new(),
        block: 0,
        pos: Pos::default(),
        origin: Default::default(),
    };
    selector.copy_block(Code::BODY, None)?;
    selector.write_outputs();
    selector.end_block(End::Return);
    Ok(selector.graph)
}

fn not_lowered<T>(op: Ir) -> Result<T> {
    Err(TargetError::Internal(format!("selection met {op:?}")))
}

/// A lookup's four texels follow it.
fn texel(lookup: NodeId, component: u8) -> Operand {
    NodeId(lookup.0 + 1 + u32::from(component)).into()
}

fn test_of(alu: Alu) -> Test {
    match alu {
        Alu::FLt => Test::Less,
        Alu::FGe => Test::GreaterOrEqual,
        Alu::FEq => Test::Equal,
        _ => Test::NotEqual,
    }
}

impl Selector<'_> {
    fn add(&mut self, op: Op, args: &[Operand]) -> NodeId {
        let (block, pos, order) = (self.block, self.pos, ORDER_STEP * (self.graph.nodes.len() as u32 + 1));
        if op.is_arithmetic() && self.origin.1 != pos {
            self.origin = (self.origin.0 + 1, pos);
        }
        let (args, dest, origin) = (args.into(), Dest::Channel, self.origin.0);
        self.graph.nodes.push(Node {
            op,
            args,
            scale: 0,
            clamps: false,
            dest,
            channel: None,
            block,
            order,
            origin,
            pos,
        })
    }

    fn copy(&mut self, operand: Operand, dest: Dest) -> NodeId {
        let id = self.add(Op::MultiplyAdd, &move_of(operand));
        (self.graph[id].dest, self.graph[id].origin) = (dest, if dest == Dest::Channel { self.origin.0 } else { 0 });
        id
    }

    fn end_block(&mut self, end: End) {
        self.graph.ends.push(end);
        self.block += 1;
        self.derived.clear();
    }

    fn operand(&self, value: Value) -> Operand {
        match self.code.constant(value) {
            Some(bits) => Operand::number(f32::from_bits(bits as u32)),
            None => self.operands[value].unwrap_or(Operand::ZERO),
        }
    }

    /// The test that a `bool` makes, and its two operands.
    fn comparison(&self, condition: Value) -> Result<(Test, [Operand; 2])> {
        match (self.code[condition].op, self.code.args(condition)) {
            (Ir::Alu(alu), &[a, b]) => Ok((test_of(alu), [a, b].map(|it| self.operand(it)))),
            (op, _) => not_lowered(op),
        }
    }

    /// `body_of` is the loop whose body it is.
    fn copy_block(&mut self, block: Block, body_of: Option<RegionId>) -> Result<()> {
        let code = self.code;
        for &value in &code.blocks[block] {
            let (inst, args) = (&code[value], code.args(value));
            self.pos = inst.pos;
            self.operands[value] = match inst.op {
                Ir::Region(region) => self.region(value, region, body_of).map(|()| None)?,
                Ir::Exit(region) => {
                    self.pass(&code.regions[region].results, args);
                    None
                }
                Ir::Continue(region) => {
                    self.pass(&code.regions[region].params, args);
                    None
                }
                Ir::Output(slot) => {
                    self.outputs.push((self.placed(slot, Stage::Vertex), self.operand(args[0]), inst.pos));
                    None
                }
                Ir::Demote => {
                    let margin = self.copy(self.comparison(args[0])?.1[0], Dest::Register);
                    self.add(Op::Lookup { op: TextureOp::Kill, unit: 0, dimensions: 1 }, &[margin.into()]);
                    None
                }
                Ir::Load(Place::Bytes { var, offset, .. }) if code.constant(args[1]).is_some() => {
                    Some(Operand::of(Source::Constant(self.word(value, var, offset))))
                }
                Ir::Return | Ir::Vec | Ir::Load(_) => None,
                _ if inst.ty.scalar != Scalar::F32 => None,
                Ir::Alu(alu) => Some(self.arithmetic(alu, args)?),
                Ir::Input(slot, ..) => Some(self.input(self.placed(slot, Stage::Fragment))?),
                Ir::Derivative(derivative) => Some(self.derivative(derivative, self.operand(args[0]))),
                Ir::Image(image) => Some(self.lookup(value, image)),
                Ir::Extract(component) => self.operand(args[0]).node().map(|lookup| texel(lookup, component)),
                op => return not_lowered(op),
            };
        }
        Ok(())
    }

    /// Copies values to those parameters or results that are variables.
    fn pass(&mut self, phis: &[Value], values: &[Value]) {
        for (&phi, &value) in phis.iter().zip(values) {
            let value = self.operand(value);
            if let Some(variable) = self.operands[phi].filter(|&it| it != value).and_then(Operand::node) {
                self.copy(value, Dest::Variable(variable));
            }
        }
    }

    fn declare(&mut self, phi: Value) {
        self.operands[phi] = Some(self.add(Op::Variable, &[]).into());
    }

    fn region(&mut self, inst: Value, region: RegionId, body_of: Option<RegionId>) -> Result<()> {
        let (code, data, args) = (self.code, &self.code.regions[region], self.code.args(inst));
        if data.kind == RegionKind::Loop {
            return self.repeat(region, args);
        }
        let (test, [margin, _]) = self.comparison(args[0])?;
        let breaks = body_of.is_some_and(|open| code[code.terminator(data.arms[1])].op == Ir::Exit(open));
        if breaks {
            self.copy_block(data.arms[1], None)?;
        }
        if !self.graph.is_fragment() {
            let margin = self.outside_tables(margin);
            self.end_block(End::Break(Some((test, margin))));
            return Ok(());
        }
        self.copy(margin, Dest::Test(test));
        self.end_block(if breaks { End::Break(None) } else { End::If });
        if !breaks {
            data.results.iter().for_each(|&result| self.declare(result));
            for (&arm, end) in data.arms.iter().zip([End::Else, End::Join]) {
                self.copy_block(arm, None)?;
                self.end_block(end);
            }
        }
        Ok(())
    }

    /// An invocation that has left a loop writes nothing, so a result that is always the same value needs no copy.
    fn repeat(&mut self, region: RegionId, first: &[Value]) -> Result<()> {
        let (code, data) = (self.code, &self.code.regions[region]);
        let mut exits = Vec::new();
        code.walk(data.arms[0], &mut |value| {
            exits.extend((code[value].op == Ir::Exit(region)).then(|| code.args(value)))
        });
        let common =
            |index: usize| Some(exits.first()?[index]).filter(|&value| exits.iter().all(|exit| exit[index] == value));
        data.params.iter().for_each(|&param| self.declare(param));
        (0..data.results.len())
            .filter(|&index| common(index).is_none())
            .for_each(|index| self.declare(data.results[index]));
        self.pass(&data.params, first);
        let counter = (!self.graph.is_fragment()).then(|| self.add(Op::Variable, &[]));
        counter.into_iter().for_each(|counter| self.graph[counter].channel = Some(ALPHA));
        self.end_block(End::Loop(counter));
        self.copy_block(data.arms[0], Some(region))?;
        self.end_block(End::Repeat);
        for (index, &result) in data.results.iter().enumerate() {
            self.operands[result] = self.operands[result].or_else(|| Some(self.operand(common(index)?)));
        }
        Ok(())
    }

    fn arithmetic(&mut self, alu: Alu, values: &[Value]) -> Result<Operand> {
        let [a, b] = [values[0], values[values.len() - 1]].map(|value| self.operand(value));
        let is_floor_of = |negated: Value, value: Value| {
            let floor =
                self.code.alu_args(negated, Alu::FNeg).and_then(|inner| self.code.alu_args(inner[0], Alu::FFloor));
            floor == Some(&[value])
        };
        let (op, args): (Op, &[Operand]) = match alu {
            Alu::FNeg => return Ok(a.negated_if(true)),
            Alu::FAbs => return Ok(a.abs()),
            // An integer is only ever loaded, and a floor is only ever subtracted from its operand.
            Alu::SToF | Alu::FFloor => return Ok(a),
            Alu::Select => return self.choose(values),
            Alu::FSat => {
                let id = self.copy(a, Dest::Channel);
                self.graph[id].clamps = true;
                return Ok(id.into());
            }
            Alu::FAdd if is_floor_of(values[1], values[0]) => (Op::Fraction, &[a]),
            Alu::FAdd if is_floor_of(values[0], values[1]) => (Op::Fraction, &[b]),
            Alu::FAdd => (Op::MultiplyAdd, &[a, Operand::ONE, b]),
            Alu::FMulZ if b.node().is_none() => {
                (Op::MultiplyAdd, &[a.negated_if(a.negated), b.negated_if(a.negated), Operand::ZERO])
            }
            Alu::FMulZ => (Op::MultiplyAdd, &[a.negated_if(b.negated), b.negated_if(b.negated), Operand::ZERO]),
            Alu::FMin => (Op::Min, &[a, b]),
            Alu::FMax => (Op::Max, &[a, b]),
            Alu::FRcp => (Op::Function(Function::Reciprocal), &[a]),
            Alu::FRsq => (Op::Function(Function::InverseRoot), &[a]),
            Alu::FExp2 => (Op::Function(Function::Exp2), &[a]),
            Alu::FLog2 => (Op::Function(Function::Log2), &[a]),
            Alu::FSin | Alu::FSinTurns => (Op::Function(Function::Sine), &[a]),
            Alu::FCos | Alu::FCosTurns => (Op::Function(Function::Cosine), &[a]),
            _ => return not_lowered(Ir::Alu(alu)),
        };
        Ok(self.add(op, args).into())
    }

    fn choose(&mut self, values: &[Value]) -> Result<Operand> {
        match self.code[values[0]].op {
            Ir::Input(..) => return Ok(self.input_channel(Input::BackFace, 0)),
            Ir::Alu(Alu::And) => return self.indexed(values[0], values[1]),
            _ => {}
        }
        let ((test, compared), [a, b]) =
            (self.comparison(values[0])?, [values[1], values[2]].map(|it| self.operand(it)));
        Ok(match !self.graph.is_fragment() && [a, b] == [Operand::ONE, Operand::ZERO] {
            true => self.add(Op::Set(test), &compared).into(),
            false => self.add(Op::Choose, &[compared[0], a, b]).into(),
        })
    }

    /// A derivative takes no swizzle, so its result is in the channel of its operand.
    fn derivative(&mut self, derivative: Derivative, operand: Operand) -> Operand {
        let placed = operand.plain_node().filter(|&id| self.graph[id].channel.is_some());
        let placed = placed.or_else(|| self.derived.get(&operand).copied()).unwrap_or_else(|| {
            let copy = self.copy(operand, Dest::Channel);
            self.graph[copy].channel = Some((self.derived.len() % 3) as u8);
            self.derived.insert(operand, copy);
            copy
        });
        let is_vertical = matches!(derivative, Derivative::Y | Derivative::YCoarse);
        let id = self.add(Op::Derivative { is_vertical }, &[placed.into()]);
        self.graph[id].channel = self.graph[placed].channel;
        id.into()
    }

    fn lookup(&mut self, value: Value, image: ImageOp) -> Operand {
        let code = self.code;
        let get = |arg: ImageArg| image.args.get(code.args(value), arg);
        let mut args = Vec::new();
        for value in
            [ImageArg::Coord, ImageArg::Bias, ImageArg::Lod, ImageArg::Ddx, ImageArg::Ddy].into_iter().filter_map(get)
        {
            let parts = if code[value].op == Ir::Vec { code.args(value) } else { &[value] };
            args.extend(parts.iter().map(|&part| self.operand(part)));
        }
        let kinds = [
            (ImageArg::Bias, TextureOp::Biased),
            (ImageArg::Lod, TextureOp::Level),
            (ImageArg::Ddx, TextureOp::Gradients),
        ];
        let op = kinds.into_iter().find(|kind| image.args.has(kind.0)).map_or(TextureOp::Sample, |kind| kind.1);
        let texture = Texture {
            image: self.descriptor(image.image, get(ImageArg::ImageIndex)),
            sampler: self.descriptor(image.sampler, get(ImageArg::SamplerIndex)),
            is_compared: image.args.has(ImageArg::Reference),
        };
        let unit = position_or_push(&mut self.graph.textures, texture) as u8;
        let dimensions = get(ImageArg::Coord).map_or(1, |coord| code.ty(coord).components);
        let lookup = self.add(Op::Lookup { op, unit, dimensions }, &args);
        (0..4).for_each(|component| _ = self.add(Op::Texel { lookup, component }, &[]));
        let Some(reference) = get(ImageArg::Reference).map(|it| self.operand(it)) else { return lookup.into() };
        let margin = self.add(Op::MultiplyAdd, &[texel(lookup, 0), Operand::ONE, reference.negated_if(true)]);
        self.add(Op::Choose, &[margin.into(), Operand::ONE, Operand::ZERO]).into()
    }
}

fn position_or_push<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
