//! Messages to storage images: the data port's on DG2, and the LSC's on Xe2.

use prismc_machine::sim::{Value, Word};
use prismc_workload::{Image, TexelAddress};

use super::alu::UNDEFINED;
use super::device::Bound;
use super::memory::{atomic_result, elements};
use super::message::{Reply, Request};
use super::thread::Executor;
use super::{Result, fault, lanes};
use crate::isa::{Access, DataSize, Lsc, Surface, Typed};

/// The dword of a header that masks the lanes.
const PIXEL_MASK: u32 = 28;

impl Executor<'_, '_> {
    pub(super) fn typed_lsc(&mut self, lsc: &Lsc, request: &Request) -> Result<Reply> {
        if lsc.data != DataSize::D32
            || lsc.address_bytes != 4
            || matches!(lsc.access, Access::Load(_) | Access::Store(_))
        {
            return Err(fault!("a typed message has 32-bit coordinates and channels"));
        }
        self.access_image(lsc.access, lsc.surface, request, 0, request.lanes)
    }

    pub(super) fn typed_data_port(&mut self, typed: &Typed, request: &Request) -> Result<Reply> {
        if matches!(typed.access, Access::Atomic(_)) && typed.returns == request.response.is_empty() {
            return Err(fault!("the descriptor and the response disagree on whether the old value returns"));
        }
        if !typed.has_header {
            return self.access_image(typed.access, typed.surface, request, 0, request.lanes);
        }
        let mask =
            request.dword(&self.thread.registers, PIXEL_MASK)?.extract(8 * u32::from(typed.upper_half), 8, false);
        let mask = mask.defined().ok_or_else(|| fault!("the header's mask is undefined"))?;
        self.access_image(typed.access, typed.surface, request, self.gpu.register_bytes(), request.lanes & mask)
    }

    /// The coordinates start at `start` in the first source.
    fn access_image(
        &mut self,
        access: Access,
        surface: Surface,
        request: &Request,
        start: u32,
        served: u32,
    ) -> Result<Reply> {
        if !access.is_load() {
            self.check_writers(served)?;
        }
        let slot = match self.run.device.surface(surface, request.handle)? {
            Bound::Image(slot) => Some(slot),
            Bound::Null => None,
            Bound::Buffer(..) => return Err(fault!("the surface is no image")),
        };
        let (registers, row) = (&self.thread.registers, self.row_bytes(self.inst.lanes, 4));
        let mut image = slot.and_then(|slot| self.run.device.images.get_mut(&slot));
        let data = if access.is_load() { request.payload_bytes() } else { request.first.len() as u32 };
        let mut reply = Reply::new();
        for lane in lanes(served) {
            let coordinate = |index: u32| match start + index * row + 4 * lane {
                offset if offset < data => request.dword(registers, offset).ok()?.defined(),
                _ => Some(0),
            };
            let datum = |index: u32| request.read(registers, data + index * row + 4 * lane, 4);
            let texel = match &mut image {
                Some(image) => access_texel(access, image, &coordinate, &datum)?,
                None => Some([0; 4]),
            };
            for (index, channel) in (0..).zip(elements(access)).filter(|_| !request.response.is_empty()) {
                let value = texel.map_or(UNDEFINED, |texel| Word::new(texel[channel as usize]).into());
                reply.push((index * row + 4 * lane, 4, value));
            }
        }
        Ok(reply)
    }
}

/// Gives the texel as it was, unless that is undefined.
fn access_texel(
    access: Access,
    image: &mut Image,
    coordinate: &dyn Fn(u32) -> Option<u32>,
    datum: &dyn Fn(u32) -> Result<Value>,
) -> Result<Option<[u32; 4]>> {
    let Some(address) = texel_address(image, coordinate) else {
        return if access.is_load() { Ok(None) } else { Err(fault!("a coordinate is undefined")) };
    };
    let old = image.read(address);
    let mut new = [UNDEFINED; 4];
    match access {
        Access::Atomic(atomic) => {
            let operand = |index: u32| if index < atomic.operands() { datum(index) } else { Ok(Value::new(0)) };
            new[0] = atomic_result(atomic, 4, Word::new(old[0]).into(), [operand(0)?, operand(1)?]);
        }
        _ if access.is_load() => return Ok(Some(old)),
        _ => (0..)
            .zip(elements(access))
            .try_for_each(|(index, channel)| datum(index).map(|it| new[channel as usize] = it))?,
    }
    if image.offset(address).is_some() && new[..image.format.channels()].iter().any(|value| value.undefined != 0) {
        return Err(fault!("stores an undefined value"));
    }
    image.write(address, new.map(|value| value.bits as u32));
    Ok(Some(old))
}

fn texel_address(image: &Image, coordinate: &dyn Fn(u32) -> Option<u32>) -> Option<TexelAddress> {
    let mut coordinates = [0; 3];
    for (index, known) in (0..).zip(&mut coordinates).take(super::sampler::integer_coordinates(image)) {
        *known = coordinate(index)?;
    }
    Some(TexelAddress { level: coordinate(3)?, ..image.address(&coordinates) })
}
