//! Keeps each output in a local variable, and hands it over at the end of the shader.
//!
//! ```text
//! if c { store @color[0], a }     =>     if c { store @copy[0], a }
//! return                                 output(0, 0) load @copy[0]
//!                                        return
//! ```
//!
//! Reading back, partial writes and dynamic indices then need nothing special: the copy is promoted like any other
//! local variable.

use prismc_ir::{Alu, Function, IdVec, IoLeaf, MemType, MemTypeKind, MemTypes, Op, PathLayout, Place, Scalar, Shader};
use prismc_ir::{Space, Type, Value, Var, Variable};
use smallvec::SmallVec;

use super::editor::Editor;
use super::inputs::upper_slot;

/// An output variable that the shader uses.
#[derive(Clone)]
struct Output {
    copy: Var,
    /// The bytes that stores may reach. The rest is not handed over, since even an undefined clip distance clips.
    written: Vec<std::ops::Range<u64>>,
}

pub(super) fn lower(shader: &mut Shader) {
    let declared: Vec<Var> = shader.vars.ids().filter(|&var| shader.vars[var].space == Space::Output).collect();
    write_at_end(shader, &declared, |editor, _, leaf, _, value| hand_over(editor, leaf, value));
}

/// Puts copies in the place of some outputs. At the end, `write` gets each scalar that may have been stored: its
/// variable, its leaf, its path and its value.
pub(crate) fn write_at_end(
    shader: &mut Shader,
    declared: &[Var],
    write: impl Fn(&mut Editor, Var, &IoLeaf, &[Value], Value),
) {
    if declared.is_empty() {
        return;
    }
    let mut outputs: IdVec<Var, Option<Output>> = IdVec::filled(shader.vars.len(), None);
    for &var in declared {
        let initializer = shader.vars[var].initializer.take();
        let written = initializer.iter().map(|bytes| 0..bytes.len() as u64).collect();
        let copy = shader.vars.push(Variable { initializer, ..Variable::new(Space::Local, shader.vars[var].ty) });
        outputs[var] = Some(Output { copy, written });
    }
    redirect_accesses(shader, &mut outputs);

    let end = shader.func.terminator(Function::BODY);
    let pos = shader.func[end].pos;
    for &var in declared {
        let (Some(output), Some(leaves)) = (&outputs[var], shader.io_leaves(var)) else { continue };
        let mut editor = Editor::new(&mut shader.func, pos);
        for leaf in leaves.iter().filter(|leaf| output.written.iter().any(|bytes| bytes.contains(&leaf.offset.into())))
        {
            let indices = path_to(&shader.types, shader.vars[var].ty, leaf.offset);
            let path: SmallVec<[Value; 4]> = indices.into_iter().map(|index| editor.int(index)).collect();
            let value = editor.push(Op::Load(Place::Path(output.copy)), leaf.scalar.times(1), &path);
            write(&mut editor, var, leaf, &path, value);
        }
        let code = editor.take();
        let body = &mut shader.func.blocks[Function::BODY];
        body.splice(body.len() - 1..body.len() - 1, code);
    }
}

fn redirect_accesses(shader: &mut Shader, outputs: &mut IdVec<Var, Option<Output>>) {
    let mut accesses = Vec::new();
    shader.func.walk(Function::BODY, &mut |value| {
        if let Op::Load(Place::Path(var)) | Op::Store(Place::Path(var)) = shader.func[value].op
            && outputs[var].is_some()
        {
            accesses.push((value, var));
        }
    });
    for (access, var) in accesses {
        let Some(output) = &mut outputs[var] else { continue };
        let (path, data) = shader.func.split_access(access);
        shader.func.insts[access].op = if data.is_empty() {
            Op::Load(Place::Path(output.copy))
        } else {
            let reached = shader.follow(&shader.func, var, path).map(|layout| reach(&shader.func, &layout, path));
            output.written.extend(reached);
            Op::Store(Place::Path(output.copy))
        };
    }
}

/// The bytes from the first that an access may touch to the last.
fn reach(func: &Function, layout: &PathLayout, path: &[Value]) -> std::ops::Range<u64> {
    let (mut first, mut last) = (u64::from(layout.offset), u64::from(layout.offset));
    for (&index, &(step, count)) in path.iter().zip(&layout.steps) {
        let constant = func.constant(index);
        first += constant.unwrap_or(0) * u64::from(step);
        last += constant.unwrap_or(count.unwrap_or(0).saturating_sub(1).into()) * u64::from(step);
    }
    first..last + u64::from(layout.ty.bytes())
}

/// The indices of the scalar that lies `offset` bytes into an input or output.
fn path_to(types: &MemTypes, mut ty: MemType, mut offset: u32) -> SmallVec<[u32; 4]> {
    let mut path = SmallVec::new();
    let vector = loop {
        match types[ty] {
            MemTypeKind::Value { ty, .. } => break ty,
            MemTypeKind::Matrix { column, stride, .. } => {
                path.push(offset / stride);
                offset %= stride;
                break column;
            }
            MemTypeKind::Array { element, stride, .. } => {
                path.push(offset / stride);
                (ty, offset) = (element, offset % stride);
            }
            MemTypeKind::Struct(ref members) => {
                let index = members.iter().rposition(|member| member.offset <= offset).unwrap_or(0);
                path.push(index as u32);
                (ty, offset) = (members[index].ty, offset - members[index].offset);
            }
            _ => unreachable!("it has no slot"),
        }
    };
    path.extend(vector.is_vector().then_some(offset / vector.scalar.bytes()));
    path
}

/// Writes a scalar to its one or two 32-bit slots.
fn hand_over(editor: &mut Editor, leaf: &IoLeaf, value: Value) {
    let word = match leaf.scalar {
        Scalar::I32 | Scalar::F32 => value,
        Scalar::Opaque => unreachable!("`prepare` refuses opaque types"),
        Scalar::F16 => editor.push(Op::Alu(Alu::FConvert), Type::F32, &[value]),
        Scalar::I8 | Scalar::I16 => {
            editor.push(Op::Alu(if leaf.signed { Alu::SConvert } else { Alu::UConvert }), Type::I32, &[value])
        }
        Scalar::Bool => {
            let (one, zero) = (editor.int(1), editor.int(0));
            editor.alu(Alu::Select, &[value, one, zero])
        }
        Scalar::I64 | Scalar::F64 => {
            let words = editor.push(Op::Alu(Alu::Bitcast), Scalar::I32.times(2), &[value]);
            let [low, high] = [0, 1].map(|half| editor.push(Op::Extract(half), Type::I32, &[words]));
            editor.effect(Op::Output(upper_slot(leaf.slot)), &[high]);
            low
        }
    };
    editor.effect(Op::Output(leaf.slot), &[word]);
}
