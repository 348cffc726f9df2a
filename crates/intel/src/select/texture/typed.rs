//! Storage images. The hardware converts their formats.

use prismc_ir::{Flags, ImageArg, ImageKind};

use super::Access;
use crate::Gpu;
use crate::backend::description::state;
use crate::isa::{self, Atomic, Lsc, Message, Type, Typed, Unit};
use crate::select::memory::atomic_form;
use crate::select::message::Envelope;
use crate::select::source::int;
use crate::select::values::Words;
use crate::select::{Result, Selector, unsupported};

impl Selector<'_> {
    pub(super) fn typed_access(&mut self, image: Access) -> Result<Words> {
        let is_at_base = self.widened(image, ImageArg::Lod).iter().all(|level| level.constant() == Some(0));
        if image.ty.multisampled || !is_at_base {
            return unsupported("a storage image with several samples or levels");
        }
        let (coordinates, mut data, mut wanted) =
            (self.texel(image), self.widened(image, ImageArg::Data), self.wanted(image.value));
        let access = match image.op.kind {
            ImageKind::Write => isa::Access::StoreChannels((1 << data.len()) - 1),
            ImageKind::Atomic(op) => {
                data.extend(self.widened(image, ImageArg::Comparator));
                let mut atomic;
                (atomic, data) = atomic_form(op, &data);
                match atomic {
                    Atomic::Load => (atomic, data) = (Atomic::Or, Words::from_slice(&[int(0)])),
                    Atomic::FloatAdd | Atomic::FloatMin | Atomic::FloatMax if self.gpu == Gpu::Dg2 => {
                        return unsupported("atomic arithmetic on an image of floats");
                    }
                    _ => {}
                }
                isa::Access::Atomic(atomic)
            }
            _ => {
                wanted = wanted.max(1);
                isa::Access::LoadChannels(wanted as u8)
            }
        };
        let (bound, count) = (self.bind(image.op.image, image.get(ImageArg::ImageIndex)), wanted.count_ones() as u8);
        let (surface, gpu, cache) = (bound.surface, self.gpu, self.cache_policy(image.value));
        let keeps_place = image.op.kind.writes() || self.func[image.value].flags.contains(Flags::VOLATILE);
        let envelope = |group: u8| {
            let message = match gpu {
                Gpu::Dg2 => Message::Typed(Typed {
                    access,
                    surface,
                    upper_half: group % 16 == 8,
                    returns: count > 0 && image.op.kind.writes(),
                    has_header: false,
                }),
                Gpu::Xe2 => Message::Lsc(Lsc { cache, ..Lsc::new(Unit::Typed, access, surface) }),
            };
            Envelope::new(message, bound, state::MEMORY, if keeps_place { state::MEMORY } else { 0 })
        };
        let results = if gpu == Gpu::Dg2 && self.width > 8 {
            self.send_in_slices(8, envelope, None, ([&coordinates, &data], Type::Ud), (1 << count) - 1)
        } else {
            let payloads = self.lane_payloads(&coordinates, &data);
            self.send_for_lanes(envelope(0), count, payloads)
        };
        Ok(super::spread(results, wanted))
    }
}
