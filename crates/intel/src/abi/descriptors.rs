//! How code names surfaces and samplers.
//!
//! Every buffer, image and texel buffer is a *surface*. Messages check a buffer's bounds dword by dword: past its end,
//! loads give zero and stores are dropped. The sampler's `resinfo` gives a buffer's size in bytes, and a texel buffer's
//! in texels. Storage images are read and written with typed messages, which convert formats.

/// What a binding holds. A combined image and sampler is two bindings with one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Descriptor {
    /// A uniform or storage buffer.
    Buffer,
    /// An image of any kind, or a texel buffer.
    Image,
    Sampler,
}

impl Descriptor {
    /// From the bindless handle of one element of a binding to that of the next.
    pub fn handle_stride(self) -> u32 {
        if self == Self::Sampler { 32 } else { 64 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Element `n` has this index plus `n` in the binding table, or in the table of samplers.
    ///
    /// A message's descriptor holds the low four bits of a sampler's index. From 16 on it needs a header, whose dword 3
    /// is [`SAMPLER_TABLE`](super::SAMPLER_TABLE) plus 256 for every 16 samplers.
    Table(u32),
    /// Element `n` has as its handle the sum of its set's [`Uniform::SurfaceHandles`](super::Uniform::SurfaceHandles) or
    /// [`Uniform::SamplerHandles`](super::Uniform::SamplerHandles), this offset, and `n` times
    /// [`Descriptor::handle_stride`].
    ///
    /// A surface's handle is the message's extended descriptor, in the address register. A sampler's is dword 3 of the
    /// header, and the descriptor names sampler 0.
    Bindless(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacedBinding {
    pub set: u32,
    pub binding: u32,
    pub descriptor: Descriptor,
    /// The elements of the array; 1 if it is none.
    pub count: u32,
    pub placement: Placement,
}

/// Where each binding that the code uses lies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Descriptors {
    pub bindings: Vec<PlacedBinding>,
    /// How many entries at the start of the binding table are render targets. Entry `n` is the colour at location `n`. A
    /// fragment shader has at least one.
    pub render_targets: u32,
    /// The entry of the binding table for a buffer that holds the tables of constants after the code.
    pub constants: Option<u32>,
}

impl Descriptors {
    pub(crate) const SURFACES: u32 = 240;
    pub(crate) const SAMPLERS: u32 = 128;

    /// The place of a binding. One that has none yet gets the next entries of its table, or if they would not suffice,
    /// the next handles of its set.
    pub fn place(&mut self, set: u32, binding: u32, descriptor: Descriptor, count: u32) -> Placement {
        let is_same = |placed: &&PlacedBinding| {
            (placed.set, placed.binding, placed.descriptor) == (set, binding, descriptor) && placed.count >= count
        };
        if let Some(placed) = self.bindings.iter().find(is_same) {
            return placed.placement;
        }
        let is_sampler = descriptor == Descriptor::Sampler;
        // The last surface is kept for the constants.
        let capacity = if is_sampler { Self::SAMPLERS } else { Self::SURFACES - 1 };
        let first = self.table_length(is_sampler);
        let placement = match first.saturating_add(count) <= capacity {
            true => Placement::Table(first),
            false => Placement::Bindless(self.end_of_handles(set, is_sampler)),
        };
        self.bindings.push(PlacedBinding { set, binding, descriptor, count, placement });
        placement
    }

    /// The entry for the tables of constants, which is added if there is none.
    pub(crate) fn place_constants(&mut self) -> u32 {
        let next = self.table_length(false);
        *self.constants.get_or_insert(next)
    }

    fn of_kind(&self, is_sampler: bool) -> impl Iterator<Item = &PlacedBinding> {
        self.bindings.iter().filter(move |placed| (placed.descriptor == Descriptor::Sampler) == is_sampler)
    }

    fn table_length(&self, is_sampler: bool) -> u32 {
        let reserved = self.constants.map_or(self.render_targets, |entry| entry + 1);
        let ends = self.of_kind(is_sampler).filter_map(|placed| match placed.placement {
            Placement::Table(first) => Some(first + placed.count),
            Placement::Bindless(_) => None,
        });
        ends.fold(if is_sampler { 0 } else { reserved }, u32::max)
    }

    fn end_of_handles(&self, set: u32, is_sampler: bool) -> u32 {
        let ends = self.of_kind(is_sampler).filter_map(|placed| match placed.placement {
            Placement::Bindless(offset) if placed.set == set => {
                Some(offset.saturating_add(placed.count.saturating_mul(placed.descriptor.handle_stride())))
            }
            _ => None,
        });
        ends.fold(0, u32::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_overflows_a_table_is_bindless() {
        let mut descriptors = Descriptors { render_targets: 2, ..Descriptors::default() };
        assert_eq!(descriptors.place(0, 0, Descriptor::Image, 200), Placement::Table(2));
        assert_eq!(descriptors.place(0, 0, Descriptor::Sampler, 100), Placement::Table(0));
        assert_eq!(descriptors.place_constants(), 202);
        assert_eq!(descriptors.place(1, 0, Descriptor::Buffer, 50), Placement::Bindless(0));
        assert_eq!(descriptors.place(1, 1, Descriptor::Image, 50), Placement::Bindless(50 * 64));
        assert_eq!(descriptors.place(1, 2, Descriptor::Buffer, 1), Placement::Table(203));
        assert_eq!(descriptors.place(0, 0, Descriptor::Image, 200), Placement::Table(2));
    }
}
