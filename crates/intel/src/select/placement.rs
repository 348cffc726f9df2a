//! Gives each binding in use its entries of a table, or its bindless handles once the table is full.

use prismc_ir::{IdVec, Shader, Space, Var};
use prismc_machine::variables::descriptor_count;
use rustc_hash::FxHashMap;

use crate::abi::{Descriptor, Descriptors, PlacedBinding, Placement, Uniform};

/// For each variable that is used as such.
pub(super) struct Placements {
    pub surfaces: IdVec<Var, Option<Placement>>,
    pub samplers: IdVec<Var, Option<Placement>>,
}

impl Placements {
    /// Places `resources` in their order, each as a sampler or not, and adds what their handles need to `from_driver`.
    pub fn new(
        shader: &Shader,
        resources: &[(Var, bool)],
        descriptors: &mut Descriptors,
        from_driver: &mut Vec<Uniform>,
    ) -> Self {
        let unplaced = IdVec::filled(shader.vars.len(), None);
        let mut placements = Self { surfaces: unplaced.clone(), samplers: unplaced };
        let mut placer = Placer::new(descriptors, from_driver);
        for &(var, is_sampler) in resources {
            let placement = if is_sampler { &mut placements.samplers[var] } else { &mut placements.surfaces[var] };
            let variable = &shader.vars[var];
            let descriptor = match variable.space {
                _ if placement.is_some() => continue,
                Space::Constant => {
                    *placement = Some(placer.place_constants());
                    continue;
                }
                Space::Uniform | Space::Storage => Descriptor::Buffer,
                Space::Resource if is_sampler => Descriptor::Sampler,
                Space::Resource => Descriptor::Image,
                _ => continue,
            };
            let (set, binding) = (variable.binding.set, variable.binding.binding);
            *placement = Some(placer.place(set, binding, descriptor, descriptor_count(shader, var)));
        }
        placements
    }
}

struct Placer<'a> {
    descriptors: &'a mut Descriptors,
    from_driver: &'a mut Vec<Uniform>,
    next_surface: u32,
    next_sampler: u32,
    /// By the uniform that the handles count from.
    next_handles: FxHashMap<Uniform, u32>,
    /// By set and binding, the counts and places so far. Variables that alias a binding may differ in their counts, and
    /// one that is longer than all before it is placed again.
    placed: FxHashMap<(u32, u32, Descriptor), Vec<(u32, Placement)>>,
}

impl<'a> Placer<'a> {
    fn new(descriptors: &'a mut Descriptors, from_driver: &'a mut Vec<Uniform>) -> Self {
        let (next_handles, placed) = Default::default();
        Self {
            next_surface: descriptors.render_targets,
            next_sampler: 0,
            descriptors,
            from_driver,
            next_handles,
            placed,
        }
    }

    fn place(&mut self, set: u32, binding: u32, descriptor: Descriptor, count: u32) -> Placement {
        let earlier = self.placed.entry((set, binding, descriptor)).or_default();
        if let Some(&(_, placement)) = earlier.get(earlier.partition_point(|&(length, _)| length < count)) {
            return placement;
        }
        let (next_entry, capacity, handles) = match descriptor {
            Descriptor::Sampler => (&mut self.next_sampler, Descriptors::SAMPLERS, Uniform::SamplerHandles(set)),
            // The last surface is kept for the constants.
            _ => (&mut self.next_surface, Descriptors::SURFACES - 1, Uniform::SurfaceHandles(set)),
        };
        let placement = if next_entry.saturating_add(count) <= capacity {
            Placement::Table(take(next_entry, count))
        } else {
            let next_handle = self.next_handles.entry(handles).or_insert_with(|| {
                self.from_driver.push(handles);
                0
            });
            Placement::Bindless(take(next_handle, count.saturating_mul(descriptor.handle_stride())))
        };
        earlier.push((count, placement));
        self.descriptors.bindings.push(PlacedBinding { set, binding, descriptor, count, placement });
        placement
    }

    /// All tables of constants share one entry.
    fn place_constants(&mut self) -> Placement {
        Placement::Table(*self.descriptors.constants.get_or_insert_with(|| take(&mut self.next_surface, 1)))
    }
}

/// Gives the start of the next `size` free places.
fn take(next: &mut u32, size: u32) -> u32 {
    std::mem::replace(next, next.saturating_add(size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_overflows_a_table_is_bindless() {
        let (mut descriptors, mut from_driver) =
            (Descriptors { render_targets: 2, ..Descriptors::default() }, Vec::new());
        let mut placer = Placer::new(&mut descriptors, &mut from_driver);
        assert_eq!(placer.place(0, 0, Descriptor::Image, 200), Placement::Table(2));
        assert_eq!(placer.place(0, 0, Descriptor::Sampler, 100), Placement::Table(0));
        assert_eq!(placer.place_constants(), Placement::Table(202));
        assert_eq!(placer.place(1, 0, Descriptor::Buffer, 50), Placement::Bindless(0));
        assert_eq!(placer.place(1, 1, Descriptor::Image, 50), Placement::Bindless(50 * 64));
        assert_eq!(placer.place(1, 2, Descriptor::Buffer, 1), Placement::Table(203));
        assert_eq!(placer.place(1, 2, Descriptor::Buffer, 2), Placement::Table(204));
        assert_eq!(placer.place(1, 2, Descriptor::Buffer, 1), Placement::Table(203));
        assert_eq!(placer.place(0, 0, Descriptor::Image, 100), Placement::Table(2));
        assert_eq!(from_driver, [Uniform::SurfaceHandles(1)]);
    }
}
