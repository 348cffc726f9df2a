//! Makes the graph from lowered IR.

use prismc_ir::Op as Ir;
use prismc_ir::{
    Alu, Block, Builtin, Derivative, Function as Code, IdVec, ImageArg, ImageOp, Place, Pos, RegionId, RegionKind,
    Scalar, Shader, Slot, Space, Stage, Value, Var,
};
use prismc_machine::target::TargetError;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Dest, End, Function, Graph, Node, NodeId, Op, Operand, Row, Source, move_of};
use crate::abi::{Buffer, Component, Constant, Guest, Input, Texture, VertexOutput};
use crate::isa::fragment::TextureOp;
use crate::isa::{ALPHA, Test};
use crate::limits::Needs;
use crate::lower::memory::table_word;

/// Leaves room between the orders of two nodes for the copies that are added later.
const ORDER_STEP: u32 = 4;

/// The rows of an array that lie in consecutive constant registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Table {
    var: Var,
    descriptor: u32,
    /// Of the first row.
    offset: u32,
    stride: u32,
    rows: usize,
}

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

pub fn select(shader: &Shader, guests: Vec<Guest>) -> Result<Graph, TargetError> {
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

fn not_lowered<T>(op: Ir) -> Result<T, TargetError> {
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
    fn comparison(&self, condition: Value) -> Result<(Test, [Operand; 2]), TargetError> {
        match (self.code[condition].op, self.code.args(condition)) {
            (Ir::Alu(alu), &[a, b]) => Ok((test_of(alu), [a, b].map(|it| self.operand(it)))),
            (op, _) => not_lowered(op),
        }
    }

    /// `body_of` is the loop whose body it is.
    fn copy_block(&mut self, block: Block, body_of: Option<RegionId>) -> Result<(), TargetError> {
        let code = self.code;
        for &value in &code.blocks[block] {
            let (inst, args) = (&code[value], code.args(value));
            self.pos = inst.pos;
            self.operands[value] = match inst.op {
                Ir::Region(region) => self.region(value, region, body_of).map(|()| None)?,
                Ir::Exit(region) => self.pass(&code.regions[region].results, args),
                Ir::Continue(region) => self.pass(&code.regions[region].params, args),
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
    fn pass(&mut self, phis: &[Value], values: &[Value]) -> Option<Operand> {
        for (&phi, &value) in phis.iter().zip(values) {
            let value = self.operand(value);
            if let Some(variable) = self.operands[phi].filter(|&it| it != value).and_then(Operand::node) {
                self.copy(value, Dest::Variable(variable));
            }
        }
        None
    }

    fn declare(&mut self, phi: Value) {
        self.operands[phi] = Some(self.add(Op::Variable, &[]).into());
    }

    fn region(&mut self, inst: Value, region: RegionId, body_of: Option<RegionId>) -> Result<(), TargetError> {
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
    fn repeat(&mut self, region: RegionId, first: &[Value]) -> Result<(), TargetError> {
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

    fn arithmetic(&mut self, alu: Alu, values: &[Value]) -> Result<Operand, TargetError> {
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

    fn choose(&mut self, values: &[Value]) -> Result<Operand, TargetError> {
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

    fn word(&self, load: Value, var: Var, offset: u32) -> Constant {
        let (variable, is_integer) = (&self.shader.vars[var], self.code.ty(load).scalar == Scalar::I32);
        let buffer = match (variable.space, table_word(self.shader, var, offset).unwrap_or(0)) {
            (Space::Constant, bits) => {
                return Constant::Number(if is_integer { (bits as i32 as f32).to_bits() } else { bits });
            }
            (Space::Push, _) => Buffer::Push,
            _ => Buffer::Uniform(self.descriptor(var, Some(self.code.args(load)[0]))),
        };
        Constant::Uniform { buffer, offset, is_integer }
    }

    fn descriptor(&self, var: Var, index: Option<Value>) -> prismc_workload::Slot {
        let (binding, element) = (self.shader.vars[var].binding, index.and_then(|it| self.code.constant(it)));
        prismc_workload::Slot::new(binding.set, binding.binding).at(element.unwrap_or(0) as u32)
    }

    /// Reads `first <= i < end ? load[i * stride] : undef`.
    fn indexed(&mut self, is_inside: Value, loaded: Value) -> Result<Operand, TargetError> {
        let code = self.code;
        let load = code.alu_args(loaded, Alu::SToF).map_or(loaded, |args| args[0]);
        let Ir::Load(Place::Bytes { var, offset, .. }) = code[load].op else { return not_lowered(code[load].op) };
        let second = |value: Value| code.constant(code.args(value)[1]).unwrap_or(0) as i32;
        let [one, other] = [0, 1].map(|side| second(code.args(is_inside)[side]));
        let (further, first_index, count) = (code.args(load)[1], one.min(other), one.abs_diff(other) as usize);
        let (stride, mut index) = (second(further) as u32, code.args(code.args(further)[0])[0]);
        // The address register takes the floor by itself.
        if let Some(&[whole, rest]) = code.alu_args(index, Alu::FAdd)
            && let Some(fraction) = self.operand(rest).negated_if(true).plain_node().map(|id| &self.graph[id])
            && fraction.op == Op::Fraction
            && fraction.args[0] == self.operand(whole)
        {
            index = whole;
        }
        let first = offset.wrapping_add_signed(first_index.wrapping_mul(stride as i32));
        let (channel, descriptor) = (first % stride % 16 / 4, code.constant(code.args(load)[0]).unwrap_or(0) as u32);
        let table = Table { var, descriptor, offset: first - 4 * channel, stride, rows: count };
        let table = self.table_with(table, channel as usize, load)?;
        let row = Row { table, index: self.outside_tables(self.operand(index)), first_index };
        let row = *self.rows.entry(row).or_insert_with(|| {
            self.graph.rows.push(row);
            self.graph.rows.len() as u32 - 1
        });
        Ok(Operand::of(Source::Indexed { row, channel: channel as u8 }))
    }

    /// The place in the graph of a copy of a table in which a channel has what `load` reads.
    fn table_with(&mut self, table: Table, channel: usize, load: Value) -> Result<usize, TargetError> {
        let refuse_if_hopeless = |constants| Needs { constants, ..Needs::default() }.check_bounds(self.graph.stage);
        let taken: usize = self.graph.tables.iter().map(Vec::len).sum();
        refuse_if_hopeless(table.rows)?;
        let word = |row: u32| Some(self.word(load, table.var, table.offset + row * table.stride + 4 * channel as u32));
        let column = Vec::from_iter((0..table.rows as u32).map(word));
        let suits = |&copy: &usize| {
            self.graph.tables[copy]
                .iter()
                .zip(&column)
                .all(|(row, word)| row[channel].is_none() || row[channel] == *word)
        };
        let copies = self.tables.entry(table).or_default();
        let copy = match copies.iter().copied().find(suits) {
            Some(copy) => copy,
            None => {
                refuse_if_hopeless(taken + table.rows)?;
                copies.push(self.graph.tables.len());
                self.graph.tables.push(vec![[None; 4]; table.rows]);
                self.graph.tables.len() - 1
            }
        };
        self.graph.tables[copy].iter_mut().zip(column).for_each(|(row, word)| row[channel] = word);
        Ok(copy)
    }

    /// For an instruction that cannot load the address register first.
    fn outside_tables(&mut self, operand: Operand) -> Operand {
        if matches!(operand.source, Source::Indexed { .. }) {
            self.copy(operand, Dest::Channel).into()
        } else {
            operand
        }
    }

    /// Where a slot is kept, if it is a varying in this stage.
    fn placed(&self, slot: Slot, stage: Stage) -> Slot {
        let (Slot::Location(location, channel), true) = (slot, self.graph.stage == stage) else { return slot };
        let guest = self.graph.guests.iter().find(|guest| guest.varying == Component { location, channel });
        guest.map_or(slot, |guest| Slot::Location(guest.place.location, guest.place.channel))
    }

    fn input_channel(&mut self, input: Input, channel: u8) -> Operand {
        if let Some(&known) = self.inputs.get(&(input, channel)) {
            return known;
        }
        let id = self.add(Op::Input(input), &[]);
        self.graph[id].channel = Some(channel);
        *self.inputs.entry((input, channel)).or_insert(id.into())
    }

    fn input(&mut self, slot: Slot) -> Result<Operand, TargetError> {
        let reciprocal = Op::Function(Function::Reciprocal);
        Ok(match slot {
            Slot::Location(location, channel) => self.input_channel(Input::Location(location), channel),
            Slot::Builtin(Builtin::PointCoord, channel) => self.input_channel(Input::PointCoord, channel),
            Slot::Builtin(Builtin::FragCoord, ALPHA) => {
                let w = self.input_channel(Input::PositionW, ALPHA);
                self.add(reciprocal, &[w]).into()
            }
            // The rasterizer gives no window coordinates, so the shader projects the position.
            Slot::Builtin(Builtin::FragCoord, axis) => {
                let block = std::mem::take(&mut self.block);
                let [clip, w] = [axis, ALPHA].map(|channel| self.input_channel(Input::Position, channel));
                let inverse = self.inverse_w.unwrap_or_else(|| self.add(reciprocal, &[w]).into());
                let device = self.add(Op::MultiplyAdd, &[clip, inverse, Operand::ZERO]);
                let [scale, offset] = [Constant::ViewportScale(axis), Constant::ViewportOffset(axis)]
                    .map(|it| Operand::of(Source::Constant(it)));
                let window = self.add(Op::MultiplyAdd, &[device.into(), scale, offset]);
                (self.block, self.inverse_w) = (block, Some(inverse));
                window.into()
            }
            Slot::Builtin(builtin, _) => return Err(TargetError::Internal(format!("selection met `{builtin}`"))),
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

    /// A computed value that goes to several channels of a register is written to them at once.
    fn write_outputs(&mut self) {
        let place = |slot: Slot| match slot {
            Slot::Location(location, channel) => (VertexOutput::Location(location), channel),
            Slot::Builtin(Builtin::PointSize, channel) => (VertexOutput::PointSize, channel),
            Slot::Builtin(_, channel) => (VertexOutput::Position, channel),
        };
        let mut outputs = std::mem::take(&mut self.outputs);
        outputs.sort_by_key(|output| place(output.0));
        if !self.graph.is_fragment() {
            self.graph.outputs.push(VertexOutput::Position);
        }
        let mut written: Vec<(u8, Operand, NodeId)> = Vec::new();
        for (slot, operand, pos) in outputs {
            self.pos = operand.node().map_or(pos, |id| self.graph[id].pos);
            let (register, channel) = match (slot, self.graph.is_fragment()) {
                (Slot::Location(target, channel), true) => (target, channel),
                (_, true) => {
                    self.copy(operand, Dest::Depth);
                    continue;
                }
                (_, false) => (position_or_push(&mut self.graph.outputs, place(slot).0) as u8, place(slot).1),
            };
            let is_computed = operand.node().is_some_and(|id| self.graph[id].op.is_arithmetic());
            let same = written.iter().find(|it| is_computed && (it.0, it.1) == (register, operand)).map(|it| it.2);
            let id = same.unwrap_or_else(|| self.copy(operand, Dest::Output { register, mask: 0 }));
            if let Dest::Output { mask, .. } = &mut self.graph[id].dest {
                *mask |= 1 << channel;
            }
            written.push((register, operand, id));
        }
    }
}

fn position_or_push<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
