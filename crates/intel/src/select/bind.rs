//! How a message names a variable's surface or sampler: by its entry in a table, or by a handle.

use prismc_ir::{Value, Var};
use prismc_machine::variables::descriptor_count;

use super::Selector;
use super::source::{Source, int, payload};
use crate::abi::{Descriptor, Placement, SAMPLER_TABLE, Uniform};
use crate::isa::{Op, Surface, Type};

/// A surface, and the scalar that completes it: an index to add to its entry in the table, or its handle.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub surface: Surface,
    pub scalar: Option<Source>,
}

impl Bound {
    pub const FLAT: Self = Self { surface: Surface::Flat, scalar: None };
}

/// How a message names its sampler.
#[derive(Clone, Copy, Default)]
pub(super) struct SamplerState {
    /// The index in the descriptor, and a scalar to add to it.
    pub index: u8,
    pub addend: Option<Source>,
    /// The states that it counts from, unless they are the start of the table.
    pub pointer: Option<Source>,
}

impl Selector<'_> {
    /// The element of an array of descriptors, which all lanes agree on.
    fn element(&mut self, index: Option<Value>) -> Source {
        index.map_or(int(0), |index| self.first_lane(self.word(index)))
    }

    /// The bindless handle of an element, where the first is at `offset`.
    fn handle(&mut self, handles: Uniform, offset: u32, element: Source, stride: u32) -> Source {
        let start = self.driver_value(handles);
        match element.constant() {
            Some(index) => self.scalar(Op::Add, &[start, int(offset.wrapping_add(index.wrapping_mul(stride)))]),
            None => {
                let (first, step) = (
                    self.scalar(Op::Add, &[start, int(offset)]),
                    self.scalar(Op::Shl, &[element, int(stride.ilog2())]),
                );
                self.scalar(Op::Add, &[first, step])
            }
        }
    }

    pub(super) fn bind(&mut self, var: Var, index: Option<Value>) -> Bound {
        let element = self.element(index);
        match (self.interface.placements.surfaces[var].expect("every surface in use is placed"), element.constant()) {
            (Placement::Table(first), Some(index)) => {
                // An index that is out of range must not name one of the entries that have a meaning of their own.
                let last = descriptor_count(self.shader, var).saturating_sub(1);
                Bound { surface: Surface::Table((first + index.min(last)) as u8), scalar: None }
            }
            (Placement::Table(first), None) => Bound { surface: Surface::Table(first as u8), scalar: Some(element) },
            (Placement::Bindless(offset), _) => {
                let handles = Uniform::SurfaceHandles(self.shader.vars[var].binding.set);
                let handle = self.handle(handles, offset, element, Descriptor::Image.handle_stride());
                Bound { surface: Surface::Bindless, scalar: Some(handle) }
            }
        }
    }

    pub(super) fn sampler_table(&mut self) -> Source {
        self.scalar(Op::And, &[payload(SAMPLER_TABLE, Type::Ud), int(!31)])
    }

    pub(super) fn bind_sampler(&mut self, var: Var, index: Option<Value>) -> SamplerState {
        let (element, plain) = (self.element(index), SamplerState::default());

        match (self.interface.placements.samplers[var].expect("every sampler in use is placed"), element.constant()) {
            (Placement::Table(first), Some(element)) => {
                let index = first.wrapping_add(element);
                let pointer = (index >= 16).then(|| {
                    let table = self.sampler_table();
                    self.scalar(Op::Add, &[table, int((index / 16).wrapping_mul(256))])
                });
                SamplerState { index: (index % 16) as u8, pointer, ..plain }
            }
            (Placement::Table(first), None) if first + descriptor_count(self.shader, var) <= 16 => {
                SamplerState { index: first as u8, addend: Some(element), ..plain }
            }
            (Placement::Table(first), None) => {
                let (index, table) = (self.scalar(Op::Add, &[element, int(first)]), self.sampler_table());
                let [addend, rest] = [15, !15].map(|mask| self.scalar(Op::And, &[index, int(mask)]));
                let offset = self.scalar(Op::Shl, &[rest, int(4)]);
                SamplerState { index: 0, addend: Some(addend), pointer: Some(self.scalar(Op::Add, &[table, offset])) }
            }
            (Placement::Bindless(offset), _) => {
                let handles = Uniform::SamplerHandles(self.shader.vars[var].binding.set);
                SamplerState {
                    pointer: Some(self.handle(handles, offset, element, Descriptor::Sampler.handle_stride())),
                    ..plain
                }
            }
        }
    }
}
