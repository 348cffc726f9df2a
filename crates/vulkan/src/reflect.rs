//! What a pipeline must know about a module: its stage, descriptors, inputs and outputs.
//!
//! This does not use the compiler's SPIR-V reader, because the runner exists to judge that reader.

use ash::vk;
use prismc_workload::NumberKind;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, Dim, ExecutionModel, Op, StorageClass};

use crate::error::{Error, Result, unsupported};

pub(crate) const HEADER_WORDS: usize = 5;
/// More locations than any device has. It bounds the walk over a variable's type.
const LOCATION_LIMIT: u32 = 128;

/// One instruction, and the index of its first word in the module.
#[derive(Clone, Copy)]
pub(crate) struct Instruction<'m> {
    pub at: usize,
    pub op: Option<Op>,
    pub operands: &'m [u32],
}

impl Instruction<'_> {
    /// The index of the word after it.
    pub fn end(&self) -> usize {
        self.at + 1 + self.operands.len()
    }
}

/// The components of one location that one scalar or vector of the interface takes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub location: u32,
    pub component: u32,
    pub count: u32,
    pub number: NumberKind,
}

impl Span {
    pub fn components(&self) -> std::ops::Range<u32> {
        self.component..self.component + self.count
    }
}

/// An input or output variable, or one member of a block.
pub(crate) struct Varying {
    pub variable: u32,
    /// The block's type and the member's index.
    pub member: Option<(u32, u32)>,
    pub builtin: Option<BuiltIn>,
    /// In the order of the type. Those of a built-in count from location 0.
    pub spans: Vec<Span>,
}

pub(crate) struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub kind: vk::DescriptorType,
    /// The array's length: 1 for a single descriptor, and nothing where only the run decides it.
    pub count: Option<u32>,
}

/// A parsed module with one entry point chosen.
pub(crate) struct Reflection<'m> {
    pub words: &'m [u32],
    /// Everything before the first function.
    pub globals: Vec<Instruction<'m>>,
    pub model: ExecutionModel,
    pub entry_id: u32,
    pub entry_name: std::ffi::CString,
    interface: &'m [u32],
    definitions: FxHashMap<u32, Instruction<'m>>,
    /// The first argument, or 0, of each decoration on an id or on a member of it.
    decorations: FxHashMap<(u32, Option<u32>, u32), u32>,
}

fn bad(what: &str) -> Error {
    Error::BadModule(what.to_owned())
}

/// The instructions before the first function.
pub(crate) fn globals(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    if words.len() < HEADER_WORDS || words[0] != spirv::MAGIC_NUMBER {
        return Err(bad("it has no header"));
    }
    let mut globals = Vec::new();
    let mut at = HEADER_WORDS;
    while let Some(&first) = words.get(at) {
        let op = Op::from_u32(first & 0xffff);
        if op == Some(Op::Function) {
            break;
        }
        let end = at + (first >> 16) as usize;
        let operands = words.get(at + 1..end).ok_or_else(|| bad("an instruction has a wrong length"))?;
        globals.push(Instruction { at, op, operands });
        at = end;
    }
    Ok(globals)
}

/// Splits operands into the string that starts them and the words after it.
fn split_string(operands: &[u32]) -> (Vec<u8>, &[u32]) {
    let text: Vec<u8> = operands.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    let rest = operands.get(text.len() / 4 + 1..).unwrap_or_default();
    (text, rest)
}

impl<'m> Reflection<'m> {
    /// Takes the entry point of this name, or the first one.
    pub fn new(words: &'m [u32], entry: Option<&str>) -> Result<Self> {
        let globals = globals(words)?;
        let mut definitions = FxHashMap::default();
        let mut decorations = FxHashMap::default();
        let mut chosen = None;
        for &instruction in &globals {
            match (instruction.op, instruction.operands) {
                (Some(Op::EntryPoint), &[model, id, ref rest @ ..]) if chosen.is_none() => {
                    let (name, interface) = split_string(rest);
                    if entry.is_none_or(|wanted| wanted.as_bytes() == name) {
                        chosen = Some((model, id, name, interface));
                    }
                }
                (Some(Op::Decorate), &[id, decoration, ref arguments @ ..]) => {
                    decorations.insert((id, None, decoration), arguments.first().copied().unwrap_or(0));
                }
                (Some(Op::MemberDecorate), &[id, member, decoration, ref arguments @ ..]) => {
                    decorations.insert((id, Some(member), decoration), arguments.first().copied().unwrap_or(0));
                }
                (Some(Op::Constant | Op::SpecConstant | Op::Variable), &[_, id, ..]) => {
                    definitions.insert(id, instruction);
                }
                (Some(op), &[id, ..]) if (Op::TypeVoid as u32..=Op::TypePointer as u32).contains(&(op as u32)) => {
                    definitions.insert(id, instruction);
                }
                _ => {}
            }
        }
        let (model, entry_id, name, interface) = chosen.ok_or_else(|| bad("the entry point is missing"))?;
        Ok(Self {
            words,
            globals,
            model: ExecutionModel::from_u32(model).ok_or_else(|| bad("the execution model is unknown"))?,
            entry_id,
            entry_name: std::ffi::CString::new(name).expect("the name ends before its first zero"),
            interface,
            definitions,
            decorations,
        })
    }

    pub fn decoration(&self, id: u32, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, decoration as u32)).copied()
    }

    fn definition(&self, id: u32) -> Option<(Op, &'m [u32])> {
        self.definitions.get(&id).and_then(|found| Some((found.op?, found.operands)))
    }

    /// The storage class of a global variable and the type that it holds.
    fn variable(&self, id: u32) -> Option<(StorageClass, u32)> {
        let (Op::Variable, &[pointer, _, class, ..]) = self.definition(id)? else { return None };
        let (Op::TypePointer, &[_, _, pointee]) = self.definition(pointer)? else { return None };
        Some((StorageClass::from_u32(class)?, pointee))
    }

    fn constant(&self, id: u32) -> Option<u32> {
        match self.definition(id)? {
            (Op::Constant, &[_, _, value, ..]) => Some(value),
            _ => None,
        }
    }

    /// The id and the size in bytes of each specialization constant.
    pub fn specialization_constants(&self) -> impl Iterator<Item = (u32, usize)> {
        self.globals.iter().filter_map(|instruction| {
            let (op, &[ty, id, ..]) = (instruction.op?, instruction.operands) else { return None };
            let size = match (op, self.definition(ty)?) {
                (Op::SpecConstantTrue | Op::SpecConstantFalse, _) => size_of::<vk::Bool32>(),
                (Op::SpecConstant, (_, &[_, bits, ..])) => bits.min(64) as usize / 8,
                _ => return None,
            };
            Some((self.decoration(id, None, Decoration::SpecId)?, size))
        })
    }

    pub fn has_capability(&self, capability: spirv::Capability) -> bool {
        self.globals.iter().any(|found| found.op == Some(Op::Capability) && found.operands == [capability as u32])
    }

    pub fn has_mode(&self, mode: spirv::ExecutionMode) -> bool {
        let wanted = [self.entry_id, mode as u32];
        self.globals.iter().any(|found| found.op == Some(Op::ExecutionMode) && found.operands.starts_with(&wanted))
    }

    /// The descriptor variables that functions may use. Several may share a binding.
    pub fn descriptors(&self) -> Result<Vec<Descriptor>> {
        // A literal that equals a variable's id counts as a use, which only adds a descriptor that is never read.
        let code = self.globals.last().map_or(HEADER_WORDS, Instruction::end);
        let mentioned: FxHashSet<u32> = self.words[code..].iter().copied().collect();
        let variables = self.globals.iter().filter(|instruction| instruction.op == Some(Op::Variable));
        let mut descriptors = Vec::new();
        for &id in variables.filter_map(|instruction| instruction.operands.get(1)).filter(|id| mentioned.contains(id)) {
            let Some(binding) = self.decoration(id, None, Decoration::Binding) else { continue };
            let set = self.decoration(id, None, Decoration::DescriptorSet).unwrap_or(0);
            let (class, ty) = self.variable(id).ok_or_else(|| bad("a variable's type is not a pointer"))?;
            let (ty, count) = match self.definition(ty) {
                Some((Op::TypeArray, &[_, element, length])) => (element, self.constant(length)),
                Some((Op::TypeRuntimeArray, &[_, element])) => (element, None),
                _ => (ty, Some(1)),
            };
            let kind = self
                .descriptor_kind(class, ty)
                .ok_or_else(|| unsupported(format!("the kind of descriptor at {set}:{binding}")))?;
            descriptors.push(Descriptor { set, binding, kind, count });
        }
        Ok(descriptors)
    }

    fn descriptor_kind(&self, class: StorageClass, ty: u32) -> Option<vk::DescriptorType> {
        use vk::DescriptorType as Kind;
        let (combined, definition) = match self.definition(ty)? {
            (Op::TypeSampledImage, &[_, image]) => (true, self.definition(image)?),
            other => (false, other),
        };
        Some(match definition {
            (Op::TypeSampler, _) => Kind::SAMPLER,
            (Op::TypeStruct, _) => {
                let writable = class == StorageClass::StorageBuffer
                    || self.decoration(ty, None, Decoration::BufferBlock).is_some();
                if writable { Kind::STORAGE_BUFFER } else { Kind::UNIFORM_BUFFER }
            }
            (Op::TypeImage, &[_, _, dim, _, _, _, sampled, ..]) => match (Dim::from_u32(dim)?, sampled == 2) {
                (Dim::DimSubpassData, _) => Kind::INPUT_ATTACHMENT,
                (Dim::DimBuffer, true) => Kind::STORAGE_TEXEL_BUFFER,
                (Dim::DimBuffer, false) => Kind::UNIFORM_TEXEL_BUFFER,
                (_, true) => Kind::STORAGE_IMAGE,
                (_, false) if combined => Kind::COMBINED_IMAGE_SAMPLER,
                (_, false) => Kind::SAMPLED_IMAGE,
            },
            _ => return None,
        })
    }

    /// The entry point's inputs or outputs. Built-in inputs come without spans.
    pub fn varyings(&self, class: StorageClass) -> Result<Vec<Varying>> {
        let mut varyings = Vec::new();
        for &variable in self.interface {
            let Some((_, ty)) = self.variable(variable).filter(|found| found.0 == class) else { continue };
            let mut location = self.decoration(variable, None, Decoration::Location).unwrap_or(0);
            let parts: Vec<(Option<(u32, u32)>, u32)> = match self.definition(ty) {
                Some((Op::TypeStruct, [_, members @ ..])) if self.decoration(ty, None, Decoration::Block).is_some() => {
                    (0..).zip(members).map(|(index, &member)| (Some((ty, index)), member)).collect()
                }
                _ => vec![(None, ty)],
            };
            for (member, ty) in parts {
                let find = |decoration| match member {
                    Some((block, index)) => self.decoration(block, Some(index), decoration),
                    None => self.decoration(variable, None, decoration),
                };
                let builtin = find(Decoration::BuiltIn).and_then(BuiltIn::from_u32);
                let mut spans = Vec::new();
                location = if builtin.is_some() { 0 } else { find(Decoration::Location).unwrap_or(location) };
                if builtin.is_none() || class == StorageClass::Output {
                    self.flatten(ty, find(Decoration::Component).unwrap_or(0), &mut location, &mut spans, 0)?;
                }
                varyings.push(Varying { variable, member, builtin, spans });
            }
        }
        Ok(varyings)
    }

    fn flatten(&self, ty: u32, component: u32, location: &mut u32, spans: &mut Vec<Span>, depth: u32) -> Result<()> {
        if *location >= LOCATION_LIMIT || depth >= LOCATION_LIMIT {
            return Err(unsupported("so large a stage interface"));
        }
        let mut parts = |parts: &mut dyn Iterator<Item = u32>| {
            parts
                .take(LOCATION_LIMIT as usize + 1)
                .try_for_each(|part| self.flatten(part, component, location, spans, depth + 1))
        };
        let (scalar, count) = match self.definition(ty) {
            Some((Op::TypeStruct, [_, members @ ..])) if !members.is_empty() => {
                return parts(&mut members.iter().copied());
            }
            Some((Op::TypeMatrix, &[_, column, count @ 2..=4])) => return parts(&mut (0..count).map(|_| column)),
            Some((Op::TypeArray, &[_, element, length])) => {
                let length = self.constant(length).filter(|&length| length > 0);
                let length = length.ok_or_else(|| unsupported("an input or output array of specialized length"))?;
                return parts(&mut (0..length).map(|_| element));
            }
            Some((Op::TypeVector, &[_, scalar, count])) => (scalar, count),
            _ => (ty, 1),
        };
        let number = match self.definition(scalar) {
            Some((Op::TypeFloat, [_, 32])) => NumberKind::Float,
            Some((Op::TypeInt, [_, 32, 0])) => NumberKind::Uint,
            Some((Op::TypeInt, [_, 32, _])) => NumberKind::Sint,
            _ => return Err(unsupported("an input or output that is not 32 bits wide")),
        };
        if count == 0 || component.saturating_add(count) > 4 {
            return Err(bad("an input or output does not fit its location"));
        }
        spans.push(Span { location: *location, component, count, number });
        *location += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::emit::pass_through;

    fn sample() -> Vec<u32> {
        pass_through(&[
            Span { location: 2, component: 1, count: 3, number: NumberKind::Sint },
            Span { location: 2, component: 0, count: 1, number: NumberKind::Float },
        ])
    }

    #[test]
    fn finds_the_interface_of_a_pass_through_shader() {
        let words = sample();
        let reflection = Reflection::new(&words, Some("main")).unwrap();
        let summary = |class| {
            let varyings = reflection.varyings(class).unwrap();
            Vec::from_iter(
                varyings.iter().map(|found| (found.builtin, found.spans[0].location, found.spans[0].components())),
            )
        };
        assert_eq!(summary(StorageClass::Input), [(None, 0, 0..4), (None, 3, 0..4)]);
        assert_eq!(
            summary(StorageClass::Output),
            [(Some(BuiltIn::Position), 0, 0..4), (None, 2, 1..4), (None, 2, 0..1)]
        );
        assert!(matches!(Reflection::new(&words, Some("other")), Err(Error::BadModule(_))));
    }

    #[test]
    fn damaged_modules_give_errors_or_answers() {
        let words = sample();
        let mut refused = 0;
        for (at, damage) in (0..words.len()).flat_map(|at| [0, 1, 14, u32::MAX].map(|damage| (at, damage))) {
            let mut damaged = words.clone();
            damaged[at] = damage;
            let reflected = Reflection::new(&damaged, None)
                .and_then(|reflection| Ok((reflection.descriptors()?, reflection.varyings(StorageClass::Output)?)));
            refused += usize::from(reflected.is_err());
        }
        assert!(refused > 0);
    }
}
