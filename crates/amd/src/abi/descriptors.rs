//! Where each binding lies in its descriptor set.

/// Where the FMASK descriptor lies in a sampled image or a combined image and sampler.
pub const FMASK_OFFSET: u32 = 32;
/// Where the sampler lies in a combined image and sampler.
pub const COMBINED_SAMPLER_OFFSET: u32 = 80;

/// What a binding holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DescriptorKind {
    /// A uniform or storage buffer.
    Buffer,
    /// A uniform or storage texel buffer.
    TexelBuffer,
    /// A sampler.
    Sampler,
    /// A storage image.
    StorageImage,
    /// A sampled image or an input attachment, then its FMASK.
    SampledImage,
    /// A sampled image, its FMASK, and a sampler at [`COMBINED_SAMPLER_OFFSET`].
    CombinedImageSampler,
}

impl DescriptorKind {
    /// Bytes from one element of a binding to the next.
    pub(crate) fn stride(self) -> u32 {
        match self {
            Self::Buffer | Self::TexelBuffer | Self::Sampler => 16,
            Self::StorageImage => 32,
            Self::SampledImage => 64,
            Self::CombinedImageSampler => 96,
        }
    }

    fn alignment(self) -> u32 {
        self.stride().min(32)
    }
}

/// One binding that a shader declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding number.
    pub binding: u32,
    /// What it holds.
    pub kind: DescriptorKind,
    /// The number of array elements; 1 when it is no array.
    pub count: u32,
}

impl Binding {
    fn key(&self) -> (u32, u32, bool) {
        (self.set, self.binding, self.kind == DescriptorKind::Buffer)
    }
}

/// A binding with its place in its set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacedBinding {
    /// The binding.
    pub binding: Binding,
    /// The byte offset of its first element from the set's pointer.
    pub offset: u32,
}

impl PlacedBinding {
    /// Bytes from one element to the next.
    pub(crate) fn stride(&self) -> u32 {
        self.binding.kind.stride()
    }

    /// The byte offset of the first element's sampler, for a binding that has one.
    pub(crate) fn sampler_offset(&self) -> u32 {
        let combined = self.binding.kind == DescriptorKind::CombinedImageSampler;
        self.offset.saturating_add(if combined { COMBINED_SAMPLER_OFFSET } else { 0 })
    }
}

/// The layout of all descriptor sets of a shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DescriptorLayout {
    /// Sorted by set and binding.
    bindings: Vec<PlacedBinding>,
}

impl DescriptorLayout {
    /// Lays out bindings as RADV does: by number, but with those aligned like the set's last
    /// binding after all others. An image and a sampler declared on one binding become a combined one.
    /// A buffer keeps a place of its own, since source from OpenGL numbers buffers and images apart.
    pub fn new(declared: impl IntoIterator<Item = Binding>) -> Self {
        let mut bindings: Vec<_> = declared.into_iter().map(|binding| PlacedBinding { binding, offset: 0 }).collect();
        bindings.sort_by_key(|placed| placed.binding.key());
        bindings.dedup_by(|PlacedBinding { binding: alias, .. }, PlacedBinding { binding: kept, .. }| {
            let same = alias.key() == kept.key();
            if same {
                kept.count = kept.count.max(alias.count);
                if kept.kind != alias.kind {
                    kept.kind = DescriptorKind::CombinedImageSampler;
                }
            }
            same
        });
        for set in bindings.chunk_by_mut(|a, b| a.binding.set == b.binding.set) {
            let last_alignment = set[set.len() - 1].binding.kind.alignment();
            let mut size = 0u32;
            for late in [false, true] {
                for placed in set.iter_mut().filter(|p| (p.binding.kind.alignment() == last_alignment) == late) {
                    placed.offset = size.checked_next_multiple_of(placed.binding.kind.alignment()).unwrap_or(u32::MAX);
                    size = placed.offset.saturating_add(placed.stride().saturating_mul(placed.binding.count));
                }
            }
        }
        Self { bindings }
    }

    /// All bindings, sorted by set and binding.
    pub(crate) fn bindings(&self) -> &[PlacedBinding] {
        &self.bindings
    }

    /// The place of the uniform or storage buffer on a binding, or of whatever else is on it.
    pub fn find(&self, set: u32, binding: u32, is_buffer: bool) -> Option<&PlacedBinding> {
        let index = self.bindings.binary_search_by_key(&(set, binding, is_buffer), |placed| placed.binding.key());
        index.ok().map(|index| &self.bindings[index])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offsets(kinds: &[(u32, DescriptorKind)]) -> Vec<u32> {
        let layout =
            DescriptorLayout::new(kinds.iter().map(|&(binding, kind)| Binding { set: 0, binding, kind, count: 1 }));
        layout.bindings().iter().map(|placed| placed.offset).collect()
    }

    #[test]
    fn descriptors_lie_where_radv_puts_them() {
        use DescriptorKind::*;
        let combined = CombinedImageSampler;
        let kinds = [combined, combined, combined, TexelBuffer, StorageImage, SampledImage, Sampler];
        assert_eq!(offsets(&(0..).zip(kinds).collect::<Vec<_>>()), [0, 0x60, 0xc0, 0x180, 0x120, 0x140, 0x190]);
        assert_eq!(offsets(&[(7, StorageImage), (2, Buffer)]), [0, 32]);
        assert_eq!(offsets(&[(0, Sampler), (0, SampledImage), (1, Buffer)]), [0, 96]);
        assert_eq!(offsets(&[(0, Buffer), (0, combined)]), [0, 96]);
    }
}
