//! Joins scalar operations that the hardware does as one, and adds the copies that its rules ask for.
//!
//! ```text
//! a = x * y; b = a + z; c = b * 2; output = clamp c     =>     output = mad.x2.sat x, y, z
//! ```

use prismc_ir::IdVec;
use prismc_machine::target::CodeSettings;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Dest, Function, Graph, Node, NodeId, Op, Operand, Operands, Source, move_of};
use crate::compile::OUTPUT_MODIFIERS;
use crate::isa::fragment::TextureOp;

type Uses = IdVec<NodeId, u32>;

pub fn combine(graph: &mut Graph, settings: &CodeSettings) {
    let uses = graph.count_uses();
    let (live, mut other_uses) = (graph.in_order(&uses), uses.clone());
    for sum in live.iter().filter_map(|&id| as_sum(&graph[id])) {
        sum.iter().filter(|it| !it.absolute).filter_map(|it| it.node()).for_each(|term| other_uses[term] -= 1);
    }
    live.into_iter().for_each(|id| _ = fuse_product(graph, &uses, &other_uses, id));
    let uses = graph.count_uses();
    for id in graph.in_order(&uses) {
        match graph[id].op {
            Op::MultiplyAdd => _ = absorb(graph, &uses, id, settings.runs(OUTPUT_MODIFIERS)),
            Op::Function(Function::Exp2) if !graph.is_fragment() => _ = make_power(graph, &uses, id),
            Op::Lookup { op: TextureOp::Sample, .. } => _ = project(graph, &uses, id),
            _ => {}
        }
    }
    break_cycles(graph);
    if !graph.is_fragment() {
        respect_ports(graph);
    }
}

/// The node behind an operand of `reader`, if `reader` could do its work.
fn producer(graph: &Graph, reader: NodeId, operand: Operand) -> Option<(NodeId, &Node)> {
    let (id, node) = operand.node().map(|id| (id, &graph[id]))?;
    (!operand.absolute && node.block == graph[reader].block && node.op.is_arithmetic() && node.channel.is_none())
        .then_some((id, node))
}

fn as_sum(node: &Node) -> Option<[Operand; 2]> {
    let (Op::MultiplyAdd, &[a, Operand::ONE, c]) = (node.op, &node.args[..]) else { return None };
    (c != Operand::ZERO).then_some([a, c])
}

/// A sum takes in a product that only sums use. With `other_uses` the product stays, and the sum may be a presubtraction.
fn fuse_product(graph: &mut Graph, uses: &Uses, other_uses: &Uses, id: NodeId) -> Option<()> {
    let [a, c] = as_sum(&graph[id])?;
    let fused = |(product, addend): (Operand, Operand)| {
        let (source, node) = producer(graph, id, product).filter(|it| !it.1.has_modifier() && other_uses[it.0] == 0)?;
        let [x, y] = node.as_product()?;
        let on_first = y.as_number().is_none();
        let args: Operands =
            smallvec![x.negated_if(product.negated && on_first), y.negated_if(product.negated && !on_first), addend];
        (graph.is_fragment() || port_conflict(graph, &args).is_none())
            .then_some(((uses[source] == 1, node.order), args))
    };
    graph[id].args = [(a, c), (c, a)].into_iter().filter_map(fused).max_by_key(|it| it.0)?.1;
    Some(())
}

/// Has a move, a clamp or a product with a small power of two do the work of its operand.
fn absorb(graph: &mut Graph, uses: &Uses, id: NodeId, has_modifiers: bool) -> Option<()> {
    let [operand, factor] = graph[id].as_product()?;
    let (_, source) = producer(graph, id, operand).filter(|it| uses[it.0] == 1)?;
    let most = if graph.is_fragment() && has_modifiers { 3 } else { 0 };
    let scale = (-most..=most).find(|&power| factor.as_number().map(f32::abs) == Some(2f32.powi(power.into())))?;
    let negates = operand.negated != factor.negated;
    // The vertex engine may need two steps for a choice, and the first already writes the variable.
    let may_clobber = !graph.is_fragment()
        && source.op == Op::Choose
        && matches!(graph[id].dest, Dest::Variable(_))
        && source.args[..2].iter().any(|&arg| graph.is_variable(arg));
    if (scale != 0 && source.has_modifier())
        || (negates && (source.op != Op::MultiplyAdd || source.clamps))
        || may_clobber
    {
        return None;
    }
    let mut source = source.clone();
    if negates {
        [0, 2].into_iter().for_each(|index| source.args[index] = source.args[index].negated_if(true));
    }
    let node = &mut graph[id];
    (node.op, node.args, node.pos) = (source.op, source.args, source.pos);
    (node.scale, node.clamps) = (source.scale + scale, source.clamps || node.clamps);
    // Like channels of a vector keep their distance, and stay apart from the others.
    (node.order, node.origin) = (source.order, source.origin);
    Some(())
}

fn make_power(graph: &mut Graph, uses: &Uses, id: NodeId) -> Option<()> {
    let only = |reader: NodeId, operand: Operand| {
        producer(graph, reader, operand).filter(|it| uses[it.0] == 1 && !it.1.clamps)
    };
    let exponent = graph[id].args[0];
    let [a, b] = only(id, exponent)?.1.as_product()?;
    let base_of = |(log, factor): (Operand, Operand)| {
        let (_, node) = only(id, log).filter(|it| it.1.op == Op::Function(Function::Log2))?;
        Some(smallvec![node.args[0], factor.negated_if(log.negated != exponent.negated)])
    };
    graph[id].args = [(a, b), (b, a)].into_iter().find_map(base_of)?;
    graph[id].op = Op::Function(Function::Power);
    Some(())
}

/// Lets the texture unit divide the coordinates.
fn project(graph: &mut Graph, uses: &Uses, id: NodeId) -> Option<()> {
    let split = |&coordinate: &Operand| {
        let node = &graph[coordinate.plain_node().filter(|&it| uses[it] == 1)?];
        let [a, b] = node.as_product().filter(|_| !node.has_modifier())?;
        let divisor_of = |(inverse, dividend): (Operand, Operand)| {
            let inverse = &graph[inverse.plain_node()?];
            let is_plain = inverse.op == Op::Function(Function::Reciprocal) && !inverse.has_modifier();
            Some((dividend.plain_node().filter(|_| is_plain)?, inverse.args[0].plain_node()?))
        };
        [(b, a), (a, b)].into_iter().find_map(divisor_of)
    };
    let quotients = graph[id].args.iter().map(split).collect::<Option<SmallVec<[_; 3]>>>()?;
    let divisor = Some(quotients[0].1).filter(|&divisor| quotients.iter().all(|it| it.1 == divisor))?;
    let Op::Lookup { unit, dimensions, .. } = graph[id].op else { return None };
    graph[id].op = Op::Lookup { op: TextureOp::Projected, unit, dimensions };
    graph[id].args = quotients.iter().map(|it| it.0).chain([divisor]).map(Operand::from).collect();
    Some(())
}

/// A variable is written after all reads of its old value. Where writers read each other's variables in a cycle, one of
/// them computes into a temporary first.
fn break_cycles(graph: &mut Graph) {
    let mut writers = Vec::from_iter(graph.nodes.ids().filter(|&id| matches!(graph[id].dest, Dest::Variable(_))));
    writers.sort_by_key(|&id| graph[id].block);
    let blocks = Vec::from_iter(writers.chunk_by(|&a, &b| graph[a].block == graph[b].block).map(<[_]>::to_vec));
    let mut readers = IdVec::filled(graph.nodes.len(), 0);
    let count_reads = |graph: &Graph, readers: &mut IdVec<NodeId, i32>, writer: NodeId, change: i32| {
        graph.for_each_read(writer, &mut |read| {
            readers[read] += if Some(read) == graph.home(writer) { 0 } else { change }
        });
    };
    for mut left in blocks {
        left.iter().for_each(|&writer| count_reads(graph, &mut readers, writer, 1));
        while !left.is_empty() {
            let free =
                left.iter().position(|&writer| graph.home(writer).is_some_and(|variable| readers[variable] == 0));
            let writer = left.swap_remove(free.unwrap_or(0));
            count_reads(graph, &mut readers, writer, -1);
            if free.is_none() {
                let (op, args, order) = (Op::MultiplyAdd, move_of(writer.into()), graph[writer].order + 1);
                graph.nodes.push(Node { op, args, scale: 0, clamps: false, order, origin: 0, ..graph[writer] });
                graph[writer].dest = Dest::Channel;
            }
        }
    }
}

/// An operand that must be copied, since the vertex engine reads one input and one constant register at a time.
fn port_conflict(graph: &Graph, args: &[Operand]) -> Option<usize> {
    let inputs = || args.iter().map(|&arg| graph.input_of(arg));
    let least = inputs().flatten().min();
    let row = args.iter().find_map(|arg| if let Source::Indexed { row, .. } = arg.source { Some(row) } else { None });
    let is_elsewhere = |arg: &Operand| match arg.source {
        Source::Indexed { row: own, .. } => Some(own) != row,
        Source::Constant(_) => row.is_some() && !arg.is_swizzle(),
        Source::Node(_) => false,
    };
    inputs().position(|input| input.is_some() && input != least).or_else(|| args.iter().position(is_elsewhere))
}

fn respect_ports(graph: &mut Graph) {
    let mut copies = FxHashMap::default();
    for id in graph.in_order(&graph.count_uses()) {
        while let Some(index) = port_conflict(graph, &graph[id].args) {
            let source = graph[id].args[index].source;
            let copy =
                *copies.entry((source, graph[id].block)).or_insert_with(|| graph.copy_for(id, Operand::of(source)));
            graph[id].args[index].source = Source::Node(copy);
        }
    }
}
