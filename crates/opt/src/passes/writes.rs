//! What an instruction or a whole region may write, going by variables alone.

use prismc_ir::{Function, IdVec, Op, Place, RegionId, Shader, Space};

use crate::aliasing::{Area, opaque_effects_reach};

/// What an instruction may change, whatever its operands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Write {
    To(Area),
    /// What other invocations wrote becomes visible.
    Barrier,
    EmitVertex,
    Opaque,
}

impl Write {
    pub fn of(shader: &Shader, op: Op) -> Option<Self> {
        match op {
            _ if !op.has_side_effects() => None,
            Op::Store(place) | Op::Atomic(place, ..) => Some(Self::To(Area::of(shader, place.var()))),
            Op::Image(image) => Some(Self::To(Area::of(shader, Some(image.image)))),
            Op::Barrier(_) => Some(Self::Barrier),
            Op::EmitVertex => Some(Self::EmitVertex),
            Op::Opaque(..) => Some(Self::Opaque),
            _ => None,
        }
    }

    /// Whether `place`, which is in `area`, may hold something else afterwards.
    #[inline]
    pub fn reaches(self, shader: &Shader, place: Place, area: Area) -> bool {
        let space = || place.var().map_or(Space::Storage, |var| shader.vars[var].space);
        match self {
            Self::To(written) => written == area,
            Self::Barrier => space() != Space::Local,
            Self::EmitVertex => space() == Space::Output,
            Self::Opaque => place.var().is_none_or(|var| opaque_effects_reach(shader, var)),
        }
    }
}

/// Fills the entries of `region` and of those inside it.
pub(super) fn gather_writes(
    shader: &Shader,
    func: &Function,
    region: RegionId,
    found: &mut IdVec<RegionId, Option<Vec<Write>>>,
) {
    if found[region].is_some() {
        return;
    }
    let mut writes = Vec::new();
    for &value in func.regions[region].arms.iter().flat_map(|&arm| &func.blocks[arm]) {
        if let Op::Region(inner) = func[value].op {
            gather_writes(shader, func, inner, found);
            writes.extend(found[inner].iter().flatten());
        }
        writes.extend(Write::of(shader, func[value].op));
    }
    writes.sort_unstable();
    writes.dedup();
    found[region] = Some(writes);
}
