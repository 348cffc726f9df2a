//! Building vectors and taking them apart. Only 16-bit components, which share registers, need code for that.

use prismc_ir::{Scalar, Value};
use smallvec::SmallVec;

use super::values::{Padding, Words, int};
use super::{Result, Selector, unsupported};
use crate::isa::Opcode::*;

impl Selector<'_> {
    pub(super) fn vector(&mut self, value: Value, parts: &[Value]) -> Result<()> {
        let ty = self.func.ty(value);
        let mut words = Words::new();
        match ty.scalar.bits() {
            32 | 64 => parts.iter().for_each(|&part| words.extend(self.words(part))),
            16 => {
                for pair in parts.chunks(2) {
                    words.push(match *pair {
                        [low, high] => self.pack_values(low, high),
                        _ => self.operand(pair[0]),
                    });
                }
            }
            _ => return unsupported(format!("a {ty} in lowered code")),
        }
        self.define_words(value, &words);
        Ok(())
    }

    pub(super) fn extract(&mut self, value: Value, vector: Value, index: u8) -> Result<()> {
        let (words, index) = (self.words(vector), usize::from(index));
        match self.func.ty(value).scalar.bits() {
            64 => self.define_words(value, &words[2 * index..][..2]),
            32 => self.define_for_users(value, words[index]),
            16 if index % 2 == 0 => self.define(value, words[index / 2]),
            16 => {
                let high = self.shift(s_lshr_b32, v_lshrrev_b32, words[index / 2], int(16));
                self.define(value, high);
                self.homes.of[value].padding = Padding::Zeros;
            }
            _ => return unsupported(format!("a {} in lowered code", self.func.ty(vector))),
        }
        Ok(())
    }

    pub(super) fn swizzle(&mut self, value: Value, vector: Value, indices: [u8; 4]) -> Result<()> {
        let ty = self.func.ty(value);
        let words = self.words(vector);
        let indices = indices[..ty.components.into()].iter().map(|&index| usize::from(index));
        let picked: Words = match ty.scalar {
            Scalar::I32 | Scalar::F32 => indices.map(|index| words[index]).collect(),
            Scalar::I64 | Scalar::F64 => indices.flat_map(|index| [words[2 * index], words[2 * index + 1]]).collect(),
            Scalar::I16 | Scalar::F16 => {
                let halves: SmallVec<[_; 4]> = indices.map(|index| (words[index / 2], index % 2 == 1)).collect();
                halves.chunks(2).map(|pair| self.pack_halves(pair[0], pair[pair.len() - 1])).collect()
            }
            _ => return unsupported(format!("a {ty} in lowered code")),
        };
        self.define_words(value, &picked);
        Ok(())
    }
}
