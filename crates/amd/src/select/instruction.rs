//! Appends instructions, with their implicit operands and within the limits on SGPRs and literals.

use prismc_machine::{Constraint, InstId, Operand};
use smallvec::SmallVec;

use super::Selector;
use super::values::{in_vgpr, int};
use crate::backend::{EXEC, SCC, VCC, sgprs, vgprs};
use crate::isa::Opcode::{self, *};
use crate::isa::{self, Modifiers, Traits, Type};

pub(super) type Operands = SmallVec<[Operand; 6]>;

const FLAG: Operand = Operand::physical(SCC, 1);

impl Selector<'_> {
    pub(super) fn exec(&self) -> Operand {
        Operand::physical(EXEC, self.wave.mask_size())
    }

    pub(super) fn mask_constant(&self, value: bool) -> Operand {
        Operand::constant(if value { u64::MAX >> (64 - self.wave.lanes()) } else { 0 }, self.wave.mask_size())
    }

    pub(super) fn new_mask(&mut self) -> Operand {
        self.out.temp(sgprs(self.wave.mask_size())).into()
    }

    /// Appends an instruction as given, and adds the scc and exec that its opcode implies.
    #[inline]
    pub(super) fn push(&mut self, opcode: Opcode, mods: Modifiers, results: &[Operand], sources: &[Operand]) -> InstId {
        if !opcode.has(Traits::READS_SCC | Traits::WRITES_SCC | Traits::WRITES_EXEC) {
            return self.out.op((opcode, mods), results, sources);
        }
        let (mut results, mut sources) = (Operands::from_slice(results), Operands::from_slice(sources));
        results.extend(opcode.has(Traits::WRITES_SCC).then_some(FLAG));
        results.extend(opcode.has(Traits::WRITES_EXEC).then(|| self.exec()));
        sources.extend(opcode.has(Traits::READS_SCC).then_some(FLAG));
        sources.extend(opcode.has(Traits::WRITES_EXEC).then(|| self.exec()));
        self.out.op((opcode, mods), &results, &sources)
    }

    /// A scalar instruction into a new temporary. A comparison has no result but scc, and gives that.
    pub(super) fn salu(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let size = opcode.info().defs.first().and_then(|ty| ty.size(self.wave));
        let result: Option<Operand> = size.map(|size| self.out.temp(sgprs(size)).into());
        self.salu_into(result.as_slice(), opcode, sources);
        result.unwrap_or(FLAG)
    }

    pub(super) fn salu_into(&mut self, results: &[Operand], opcode: Opcode, sources: &[Operand]) {
        let mut sources = Operands::from_slice(sources);
        let mut literal = None;
        for (source, &ty) in sources.iter_mut().zip(opcode.info().srcs) {
            let fits = match source.as_const().map(|bits| isa::Operand::constant(bits, ty)) {
                None => !in_vgpr(*source),
                Some(Some(isa::Operand::Literal(bits))) => *literal.get_or_insert(bits) == bits,
                Some(inline) => inline.is_some(),
            };
            if !fits {
                *source = self.in_sgprs(*source);
            }
        }
        self.push(opcode, Modifiers::default(), results, &sources);
    }

    /// A scalar instruction on lane masks, named by its 64-bit form.
    pub(super) fn mask_op(&mut self, wide: Opcode, sources: &[Operand]) -> Operand {
        self.salu(self.wave.mask_opcode(wide), sources)
    }

    /// The same, into exec.
    pub(super) fn set_exec(&mut self, wide: Opcode, sources: &[Operand]) {
        self.salu_into(&[self.exec()], self.wave.mask_opcode(wide), sources);
        self.control.epoch += 1;
    }

    /// A vector instruction without modifiers, into a new temporary.
    pub(super) fn valu(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        self.valu_with(opcode, Modifiers::default(), sources).0
    }

    /// A vector instruction into new temporaries. Gives the first result.
    pub(super) fn valu_with(&mut self, opcode: Opcode, mods: Modifiers, sources: &[Operand]) -> (Operand, InstId) {
        let mut sources = Operands::from_slice(sources);
        self.fit_constant_bus(opcode, &mut sources);
        let mut results: SmallVec<[Operand; 2]> = SmallVec::new();
        for &ty in opcode.info().defs {
            let size = ty.size(self.wave).unwrap_or(1);
            let scalar = ty == Type::Mask || opcode.has(Traits::SCALAR_RESULT);
            results.push(self.out.temp(if scalar { sgprs(size) } else { vgprs(size) }).into());
        }
        let result = results[0];
        for (result, &ty) in results.iter_mut().zip(opcode.info().defs) {
            // These registers allow the 32-bit encodings.
            *result = result.with(match opcode {
                _ if ty == Type::Mask => Constraint::Prefer(VCC),
                _ if opcode.has(Traits::TIED) => Constraint::Tied(sources.len() as u8 - 1),
                v_fma_f32 | v_fma_f16 | v_fma_legacy_f32 | v_dot4_i32_i8 if in_vgpr(sources[2]) => {
                    Constraint::PreferOperand(2)
                }
                _ => Constraint::Any,
            });
        }
        (result, self.out.op((opcode, mods), &results, &sources))
    }

    /// Copies the SGPRs and literals that are one too many. A lane mask, which comes last, cannot be copied.
    pub(super) fn fit_constant_bus(&mut self, opcode: Opcode, sources: &mut [Operand]) {
        let mut bus: SmallVec<[Operand; 2]> = SmallVec::new();
        let mut has_literal = false;
        for (source, &ty) in sources.iter_mut().zip(opcode.info().srcs).rev() {
            if in_vgpr(*source) || source.is_undef() || bus.contains(source) {
                continue;
            }
            let encoded = source.as_const().map(|bits| isa::Operand::constant(bits, ty));
            if matches!(encoded, Some(Some(isa::Operand::Inline(_)))) && ty != Type::Mask {
                continue;
            }
            if bus.len() == opcode.constant_bus_limit() {
                *source = self.in_vgprs(*source);
                continue;
            }
            if let Some(literal) = encoded
                && (literal.is_none() || ty == Type::Mask || std::mem::replace(&mut has_literal, true))
            {
                *source = self.in_sgprs(*source);
            }
            bus.push(*source);
        }
    }

    /// On the scalar unit if the sources allow it, and else on the vector unit.
    pub(super) fn either_unit(&mut self, scalar: Opcode, vector: Opcode, sources: &[Operand]) -> Operand {
        if sources.iter().any(|&source| in_vgpr(source)) {
            self.valu(vector, sources)
        } else {
            self.salu(scalar, sources)
        }
    }

    /// The same for shifts, whose vector forms take the count first.
    pub(super) fn shift(&mut self, scalar: Opcode, vector: Opcode, value: Operand, count: Operand) -> Operand {
        if in_vgpr(value) || in_vgpr(count) {
            self.valu(vector, &[count, value])
        } else {
            self.salu(scalar, &[value, count])
        }
    }

    /// A 32-bit sum, without code where a term is zero or both are constants.
    pub(super) fn add(&mut self, a: Operand, b: Operand) -> Operand {
        match (a.as_const(), b.as_const()) {
            (Some(a), Some(b)) => int((a + b) as u32),
            (Some(0), _) => b,
            (_, Some(0)) => a,
            _ => self.either_unit(s_add_u32, v_add_nc_u32, &[a, b]),
        }
    }

    /// `count` bits, fewer than 32, from `offset` on.
    pub(super) fn bit_field(&mut self, word: Operand, offset: u32, count: u32, signed: bool) -> Operand {
        match (in_vgpr(word), signed) {
            (_, false) if offset + count == 32 => self.shift(s_lshr_b32, v_lshrrev_b32, word, int(offset)),
            (_, true) if offset + count == 32 => self.shift(s_ashr_i32, v_ashrrev_i32, word, int(offset)),
            (false, false) => self.salu(s_bfe_u32, &[word, int(count << 16 | offset)]),
            (false, true) => self.salu(s_bfe_i32, &[word, int(count << 16 | offset)]),
            (true, false) => self.valu(v_bfe_u32, &[word, int(offset), int(count)]),
            (true, true) => self.valu(v_bfe_i32, &[word, int(offset), int(count)]),
        }
    }
}
