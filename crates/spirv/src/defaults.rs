//! Values for specialization constants: reading what the user wrote, and making it a module's default.

use prismc_ir::{Scalar, eval};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use crate::binary::instructions;
use crate::error::{ensure, error};
use crate::write::literal;
use crate::{Module, Result};

impl Module<'_> {
    /// The module's words with other defaults for the constants of these `SpecId`s, which stay overridable.
    pub fn with_defaults(&self, values: &[(u32, String)]) -> Result<Vec<u32>> {
        let mut words = self.words.to_vec();
        let mut scalars = FxHashMap::default();
        for inst in instructions(self.words, self.declarations_start..self.functions_start) {
            let inst = inst?;
            match (inst.op, inst.operands) {
                (Op::TypeBool, &[id]) => scalars.extend([(id, (Scalar::Bool, false))]),
                (Op::TypeInt, &[id, bits, sign]) => scalars.extend(Scalar::int(bits).map(|int| (id, (int, sign != 0)))),
                (Op::TypeFloat, &[id, bits]) => scalars.extend(Scalar::float(bits).map(|float| (id, (float, false)))),
                (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, &[ty, id, ..]) => {
                    let spec_id = self.decoration(id, Decoration::SpecId);
                    let Some((spec_id, text)) = values.iter().rfind(|given| Some(given.0) == spec_id) else { continue };
                    let &(scalar, signed) =
                        scalars.get(&ty).ok_or_else(|| error!("%{ty} is not a scalar type").at(inst.at))?;
                    let bits = parse_value(*spec_id, text, scalar, signed)?;
                    if scalar == Scalar::Bool {
                        let op = if bits == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
                        words[inst.at] = words[inst.at] & !0xffff | op as u32;
                    } else {
                        let new = Vec::from_iter(literal(scalar, signed, bits));
                        ensure!(new.len() + 2 == inst.operands.len(), "%{id} does not have the size of its type");
                        words[inst.at + 3..inst.end()].copy_from_slice(&new);
                    }
                }
                _ => {}
            }
        }
        Ok(words)
    }
}

/// The bits of a value for the constant with this `SpecId` and type.
pub(crate) fn parse_value(spec_id: u32, text: &str, scalar: Scalar, signed: bool) -> Result<u64> {
    parse_override(text.trim(), scalar, signed).ok_or_else(|| {
        let sign = match (signed, scalar.is_int()) {
            (true, _) => "signed ",
            (_, true) => "unsigned ",
            _ => "",
        };
        error!("`{text}` is not a value of specialization constant {spec_id}, whose type is {sign}{scalar}")
    })
}

fn parse_override(text: &str, scalar: Scalar, signed: bool) -> Option<u64> {
    if scalar.is_float() {
        return Some(eval::from_f64(scalar, text.parse().ok()?));
    }
    let (value, is_hex) = match (text, text.strip_prefix("0x")) {
        ("true" | "false", _) if scalar == Scalar::Bool => (i128::from(text == "true"), false),
        (_, Some(digits)) => (u64::from_str_radix(digits, 16).ok()?.into(), true),
        _ => (text.parse().ok()?, false),
    };
    let highest = i128::from(scalar.mask());
    let range = if signed && !is_hex { -(highest >> 1) - 1..=highest >> 1 } else { 0..=highest };
    range.contains(&value).then_some(value as u64 & scalar.mask())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overrides_are_parsed_by_type() {
        assert_eq!(parse_override("-1", Scalar::I32, true), Some(0xffff_ffff));
        assert_eq!(parse_override("-1", Scalar::I32, false), None);
        assert_eq!(parse_override("128", Scalar::I8, true), None);
        assert_eq!(parse_override("0x80", Scalar::I8, true), Some(0x80));
        assert_eq!(parse_override("1.5", Scalar::I32, false), None);
        assert_eq!(parse_override("2", Scalar::F32, false), Some(0x4000_0000));
        assert_eq!(parse_override("0.5", Scalar::F16, false), Some(0x3800));
        assert_eq!(parse_override("true", Scalar::Bool, false), Some(1));
        assert_eq!(parse_override("2", Scalar::Bool, false), None);
    }
}
