//! Register demand: how many units of each file are needed at once.

use crate::{Constraint, File, Function, InstId, Kind, Operand, Temp};
use std::ops::{Add, AddAssign, Index, IndexMut, Sub, SubAssign};

/// A number of units for each file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Demand(pub [i32; File::MAX]);

impl Demand {
    #[inline]
    pub fn max(self, other: Demand) -> Demand {
        Demand(std::array::from_fn(|i| self.0[i].max(other.0[i])))
    }

    #[inline]
    pub fn min(self, other: Demand) -> Demand {
        Demand(std::array::from_fn(|i| self.0[i].min(other.0[i])))
    }

    /// Whether it is above `limit` in any file.
    #[inline]
    pub fn exceeds(self, limit: Demand) -> bool {
        self.0.iter().zip(limit.0).fold(false, |any, (&units, limit)| any | (units > limit))
    }

    /// The sum over the files, each times its weight.
    #[inline]
    pub fn weighted(self, weights: Demand) -> i32 {
        self.0.iter().zip(weights.0).map(|(units, weight)| units * weight).sum()
    }

    pub fn counts(self) -> [u32; File::MAX] {
        self.0.map(|units| units as u32)
    }
}

/// The units that a temporary takes when registers are packed: its size, rounded up to its alignment.
#[inline]
pub(crate) fn footprint(temp: Temp) -> i32 {
    let mask = i32::from(temp.class().align) - 1;
    (i32::from(temp.size()) + mask) & !mask
}

/// How an instruction changes demand, going by the [`Operand::dies`] marks.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Effect {
    /// Operands that die.
    pub freed: Demand,
    /// What the instruction needs besides the temporaries that live through it.
    pub during: Demand,
}

impl Effect {
    pub fn of<Op: Copy>(func: &Function<Op>, inst: InstId) -> Effect {
        let (mut freed, mut born, mut written, mut early) = <(Demand, Demand, Demand, Demand)>::default();
        let operands = func.operands(inst);
        for operand in operands {
            match operand.as_temp() {
                Some(temp) if operand.dies() => freed += temp,
                // A result that is fixed to the same register would need it to be in two places.
                Some(temp) if matches!(operand.constraint(), Constraint::Fixed(_)) => early += temp,
                _ => {}
            }
        }
        for result in func.results(inst) {
            let Some(temp) = result.as_temp() else { continue };
            written += temp;
            if !result.dies() {
                born += temp;
            }
            if needs_own_register(result, operands) {
                early += temp;
            }
        }
        // Copies to unused results are never made.
        let written = if is_copy(&func[inst].kind) { born } else { written };
        Effect { freed, during: (freed + early).max(written) }
    }
}

/// Whether the instruction only moves values about.
pub(crate) fn is_copy<Op>(kind: &Kind<Op>) -> bool {
    matches!(kind, Kind::Copy | Kind::Collect | Kind::Split | Kind::Phi)
}

/// Whether a result's register must be set aside while the operands are still in theirs.
#[inline]
pub(crate) fn needs_own_register(result: &Operand, operands: &[Operand]) -> bool {
    match result.constraint() {
        Constraint::Tied(index) => !operands[index as usize].as_temp().is_some_and(|temp| dies_in(operands, temp)),
        _ => result.is_early_clobber(),
    }
}

/// Whether any of the reads of `temp` among `operands` is marked as its last.
pub(crate) fn dies_in(operands: &[Operand], temp: Temp) -> bool {
    operands.iter().any(|operand| operand.dies() && operand.as_temp() == Some(temp))
}

impl Index<File> for Demand {
    type Output = i32;
    #[inline]
    fn index(&self, file: File) -> &i32 {
        &self.0[file.index() % File::MAX]
    }
}

impl IndexMut<File> for Demand {
    #[inline]
    fn index_mut(&mut self, file: File) -> &mut i32 {
        &mut self.0[file.index() % File::MAX]
    }
}

impl Add for Demand {
    type Output = Demand;
    #[inline]
    fn add(self, other: Demand) -> Demand {
        Demand(std::array::from_fn(|i| self.0[i] + other.0[i]))
    }
}

impl Sub for Demand {
    type Output = Demand;
    #[inline]
    fn sub(self, other: Demand) -> Demand {
        Demand(std::array::from_fn(|i| self.0[i] - other.0[i]))
    }
}

impl AddAssign<Temp> for Demand {
    #[inline]
    fn add_assign(&mut self, temp: Temp) {
        self[temp.file()] += footprint(temp);
    }
}

impl SubAssign<Temp> for Demand {
    #[inline]
    fn sub_assign(&mut self, temp: Temp) {
        self[temp.file()] -= footprint(temp);
    }
}
