//! Takes the float freedoms from everything that an `Invariant` output depends on. Each such operation then has one
//! answer, so two shaders that compute the output alike get the same bits, whatever else they do.

use prismc_ir::{
    Block, Flags, Function, IdVec, MemType, MemTypeKind, Member, Op, RegionId, Shader, Space, Value, Var, VarFlags,
};

struct Slice<'a> {
    shader: &'a Shader,
    /// The stores to each variable, until something in the slice loads from it.
    stores: IdVec<Var, Vec<Value>>,
    /// The instruction of the region that holds each instruction.
    parents: IdVec<Value, Option<Value>>,
    pending: Vec<Value>,
}

impl Slice<'_> {
    fn survey(&mut self, block: Block, parent: Option<(Value, RegionId)>) {
        let func = &self.shader.func;
        for &value in &func.blocks[block] {
            self.parents[value] = parent.map(|(value, _)| value);
            match func[value].op {
                Op::Region(region) => {
                    func.regions[region].arms.iter().for_each(|&arm| self.survey(arm, Some((value, region))));
                }
                Op::Store(place) => {
                    let Some(var) = place.var() else { continue };
                    // An opaque operation may read an exposed variable.
                    let is_exposed = self.shader.vars[var].flags.contains(VarFlags::EXPOSED);
                    if is_exposed || self.is_invariant(var, func.split_access(value).0) {
                        self.pending.push(value);
                    }
                    self.stores[var].push(value);
                }
                Op::EmitVertex => self.pending.push(value),
                // A jump decides whether the stores after it happen.
                Op::Exit(target) | Op::Continue(target) if parent.is_some_and(|(_, region)| region != target) => {
                    self.pending.push(value);
                }
                _ => {}
            }
        }
    }

    fn is_invariant(&self, var: Var, path: &[Value]) -> bool {
        let variable = &self.shader.vars[var];
        let (members, depth) = members(self.shader, variable.ty);
        let member = path.get(depth).and_then(|&index| members.get(self.shader.func.constant(index)? as usize));
        variable.space == Space::Output && (variable.io.invariant || member.is_some_and(|member| member.io.invariant))
    }
}

/// The members of a block, and how many arrays are around it, such as that of a patch's vertices.
fn members(shader: &Shader, ty: MemType) -> (&[Member], usize) {
    match &shader.types[ty] {
        MemTypeKind::Struct(members) => (members, 0),
        &MemTypeKind::Array { element, .. } => {
            let (members, depth) = members(shader, element);
            (members, depth + 1)
        }
        _ => (&[], 0),
    }
}

pub(super) fn make_slices_exact(shader: &mut Shader) {
    let declares_invariant = shader.vars.iter().filter(|variable| variable.space == Space::Output).any(|variable| {
        variable.io.invariant || members(shader, variable.ty).0.iter().any(|member| member.io.invariant)
    });
    if !declares_invariant {
        return;
    }
    let func = &shader.func;
    let mut slice = Slice {
        shader,
        stores: IdVec::filled(shader.vars.len(), Vec::new()),
        parents: IdVec::filled(func.insts.len(), None),
        pending: Vec::new(),
    };
    slice.survey(Function::BODY, None);
    let mut in_slice = IdVec::<Value, _>::filled(func.insts.len(), false);
    while let Some(value) = slice.pending.pop() {
        if std::mem::replace(&mut in_slice[value], true) {
            continue;
        }
        slice.pending.extend(func.args(value));
        slice.pending.extend(slice.parents[value]);
        if let Op::Load(place) = func[value].op
            && let Some(var) = place.var()
        {
            slice.pending.append(&mut slice.stores[var]);
        }
    }
    for (inst, _) in shader.func.insts.iter_mut().zip(in_slice.iter()).filter(|(_, in_slice)| **in_slice) {
        inst.flags -= Flags::FREEDOMS;
    }
}
