//! Image instructions: they take their operands apart, and the shared texture unit does the rest.

use half::f16;
use prismc_ir::{Scalar, eval};
use prismc_machine::select::IDENTITY_FRAGMENT_MASK;
use prismc_machine::sim::{Word, lanes};
use prismc_workload::{Gradients, Image, ImageDim, Lod, Lookup, NumberKind, Point, RunError, Texel, TexelAddress};
use smallvec::SmallVec;

use super::access::{Atomic, Half};
use super::device::View;
use super::memory::Accessor;
use super::{Result, fault};
use crate::isa::{Dim, Flags, Opcode, Reg, Traits};

/// The address operands of one lane. Floats are widened to 32 bits, and what an opcode lacks is zero.
#[derive(Clone, Copy)]
struct Address {
    offsets: Word,
    bias: Word,
    reference: Word,
    gradients: [[Word; 3]; 2],
    coordinates: [Word; 4],
    /// The level of detail, its lower bound, or the mip level.
    level: Word,
}

impl Address {
    fn is_defined(&self) -> bool {
        let singles = [self.offsets, self.bias, self.reference, self.level];
        singles.iter().chain(self.gradients.as_flattened()).chain(&self.coordinates).all(|word| word.undefined == 0)
    }
}

fn widen(half: Word, kind: NumberKind) -> Word {
    match kind {
        NumberKind::Float if half.undefined & 0xffff != 0 => Word::UNDEFINED,
        NumberKind::Float => Word::new(f16::from_bits(half.bits as u16).to_f32().to_bits()),
        _ => half.extract(0, 16, kind == NumberKind::Sint),
    }
}

fn float(word: Word) -> f32 {
    f32::from_bits(word.bits)
}

/// How many coordinates of a dimension are no layer, face or sample.
fn axes(dim: Dim) -> usize {
    dim.derivatives().into()
}

fn is_multisampled(dim: Dim) -> bool {
    matches!(dim, Dim::D2Msaa | Dim::D2MsaaArray)
}

/// Where a sample falls. The layer is truncated, as under a sampler with `TRUNC_COORD`.
fn point(dim: Dim, coordinates: [Word; 4]) -> Point {
    let coordinates = coordinates.map(float);
    if dim == Dim::Cube {
        let slice = coordinates[2] as u32;
        return Point::on_face(coordinates[0] - 1.0, coordinates[1] - 1.0, slice % 8, (slice / 8) as f32);
    }
    let position = std::array::from_fn(|axis| if axis < axes(dim) { coordinates[axis] } else { 0.0 });
    Point { position, layer: coordinates[axes(dim)].trunc(), face: 0 }
}

impl Accessor<'_> {
    pub fn image(&mut self, exec: u64) -> Result<()> {
        let (inst, operands) = (self.inst, self.inst.memory());
        if inst.mods.has(Flags::TFE | Flags::LWE) || inst.opcode.name().contains("_pck") {
            return Err(RunError::Unsupported("sparse or packed image access".into()));
        }
        if exec == 0 {
            return Ok(());
        }
        self.check_writers(exec)?;
        let view = self.device.view(self.wave.descriptor(operands.resource)?)?;
        if let View::Image(index) = view {
            self.check_dim(&self.device.images[index].1)?;
        }
        // All addresses are read before any result is written, since a lane also needs those of its neighbours.
        let registers: SmallVec<[Reg; 16]> = inst.image_addresses().collect();
        let lane_count = (u64::BITS - exec.leading_zeros()).next_multiple_of(4) as usize;
        let addresses: SmallVec<[Address; 64]> = (0..lane_count).map(|lane| self.address(&registers, lane)).collect();
        for lane in lanes(exec) {
            match view {
                // No coordinates take a sampler outside its image.
                _ if !addresses[lane].is_defined() && inst.opcode.has(Traits::SAMPLER) => self.undefined_result(lane),
                _ if !addresses[lane].is_defined() => self.undefined_address(lane)?,
                View::Null => self.put_texel(lane, [0; 4], NumberKind::Uint),
                View::Fmask => self.put_texel(lane, [IDENTITY_FRAGMENT_MASK, 0, 0, 0], NumberKind::Uint),
                View::Image(image) if inst.opcode.has(Traits::SAMPLER) => self.sample(image, &addresses, lane)?,
                View::Image(image) => self.unsampled(image, &addresses[lane], lane)?,
            }
        }
        Ok(())
    }

    fn check_dim(&self, image: &Image) -> Result<()> {
        let dim = self.inst.mods.dim;
        let sampled = self.inst.opcode.has(Traits::SAMPLER);
        let agrees = axes(dim) == image.dim.axes()
            && (image.samples == 1 || is_multisampled(dim))
            && !(sampled && (dim == Dim::Cube) != (image.dim == ImageDim::Cube));
        if sampled && self.inst.mods.has(Flags::UNORM) {
            return Err(fault!("the sampler takes normalized coordinates"));
        }
        if agrees { Ok(()) } else { Err(fault!("the image is {:?} with {} samples", image.dim, image.samples)) }
    }

    fn address(&self, registers: &[Reg], lane: usize) -> Address {
        let (opcode, mods) = (self.inst.opcode, &self.inst.mods);
        let kind = if opcode.has(Traits::SAMPLER) { NumberKind::Float } else { NumberKind::Uint };
        let mut words = registers.iter().map(|&reg| self.wave.vgpr(reg)[lane]);
        // Each group of 16-bit values starts in a register of its own.
        let mut take = |count: usize, halves: bool| {
            let (mut values, mut word) = ([Word::new(0); 5], Word::UNDEFINED);
            for (index, value) in values.iter_mut().enumerate().take(count) {
                if !halves || index % 2 == 0 {
                    word = words.next().unwrap_or(Word::UNDEFINED);
                }
                *value = if halves { widen(word.extract(16 * (index as u32 % 2), 16, false), kind) } else { word };
            }
            values
        };
        let count = |traits: Traits| usize::from(opcode.has(traits));
        let a16 = mods.has(Flags::A16);
        let offsets = take(count(Traits::OFFSET), false)[0];
        let bias = take(count(Traits::BIAS), a16)[0];
        let reference = take(count(Traits::COMPARE), false)[0];
        let gradients = [(); 2].map(|()| {
            let [x, y, z, ..] = take(count(Traits::DERIVATIVES) * axes(mods.dim), opcode.has(Traits::G16));
            [x, y, z]
        });
        let coordinate_count = if opcode == Opcode::image_get_resinfo { 0 } else { mods.dim.coordinates().into() };
        let mut body = take(coordinate_count + count(Traits::LOD | Traits::MIN_LOD), a16);
        let level = std::mem::replace(&mut body[coordinate_count], Word::new(0));
        Address { offsets, bias, reference, gradients, coordinates: [body[0], body[1], body[2], body[3]], level }
    }

    /// The derivatives over a lane's quad, from registers that the neighbours have whether or not they are active.
    fn quad_gradients(&self, addresses: &[Address], lane: usize) -> Option<Gradients> {
        let dim = self.inst.mods.dim;
        let quad: [[Word; 4]; 4] = std::array::from_fn(|index| addresses[lane & !3 | index].coordinates);
        let needed = if dim == Dim::Cube { 3 } else { axes(dim) };
        let defined = quad.iter().all(|coordinates| coordinates[..needed].iter().all(|word| word.undefined == 0));
        defined.then(|| Gradients::of_quad(&quad.map(|coordinates| point(dim, coordinates))))
    }

    fn sample(&mut self, image: usize, addresses: &[Address], lane: usize) -> Result<()> {
        let (opcode, mods, address) = (self.inst.opcode, &self.inst.mods, &addresses[lane]);
        let sampler = self.device.sampler(self.wave.descriptor(self.inst.memory().scalar)?)?;
        let lod = if opcode.has(Traits::LOD | Traits::LOD_ZERO) {
            Lod::Level(float(address.level))
        } else if opcode.has(Traits::DERIVATIVES) {
            let [dx, dy] = address.gradients.map(|gradient| gradient.map(float));
            Lod::Gradients { gradients: Gradients { dx, dy }, bias: 0.0 }
        } else if let Some(gradients) = self.quad_gradients(addresses, lane) {
            Lod::Gradients { gradients, bias: float(address.bias) }
        } else if self.device.images[image].1.levels == 1 && opcode != Opcode::image_get_lod {
            Lod::Level(0.0)
        } else {
            self.undefined_result(lane);
            return Ok(());
        };
        let lookup = Lookup {
            point: point(mods.dim, address.coordinates),
            lod,
            min_lod: if opcode.has(Traits::MIN_LOD) { float(address.level) } else { 0.0 },
            offset: [0, 8, 16].map(|offset| address.offsets.extract(offset, 6, true).bits as i32),
            reference: opcode.has(Traits::COMPARE).then_some(float(address.reference)),
        };
        let image = &self.device.images[image].1;
        let (texel, kind) = match lod {
            Lod::Gradients { gradients, .. } if opcode == Opcode::image_get_lod => {
                let [clamped, unclamped] = image.query_lod(&sampler, gradients);
                ([clamped.to_bits(), unclamped.to_bits(), 0, 0], NumberKind::Float)
            }
            _ if !opcode.has(Traits::GATHER) => (image.sample(&sampler, &lookup), image.format.kind()),
            _ => (image.gather(&sampler, &lookup, mods.dmask.ilog2() as usize), image.format.kind()),
        };
        self.put_texel(lane, texel, kind);
        Ok(())
    }

    fn unsampled(&mut self, index: usize, address: &Address, lane: usize) -> Result<()> {
        let (opcode, mods, image) = (self.inst.opcode, &self.inst.mods, &self.device.images[index].1);
        let (coordinates, level) = (address.coordinates.map(|word| word.bits), address.level.bits);
        if opcode == Opcode::image_get_resinfo {
            let [width, height, depth] = image.level_extent(level);
            let mut sizes = [width, height, depth, if image.samples > 1 { 1 } else { image.levels }];
            if image.dim != ImageDim::D3 {
                sizes[image.dim.axes()] = image.layers;
            }
            self.put_texel(lane, sizes, NumberKind::Uint);
            return Ok(());
        }
        let (axes, count) = (axes(mods.dim), usize::from(mods.dim.coordinates()));
        let samples = usize::from(is_multisampled(mods.dim));
        let address = TexelAddress {
            position: std::array::from_fn(|axis| if axis < axes { coordinates[axis] } else { 0 }),
            layer: if count > axes + samples { coordinates[axes] } else { 0 },
            sample: if samples > 0 { coordinates[count - 1] } else { 0 },
            level,
        };
        if opcode.has(Traits::ATOMIC) {
            let operation = Atomic::of(opcode).ok_or_else(|| RunError::Unsupported("this atomic".into()))?;
            return self.texel_atomic(index, address, lane, operation);
        }
        self.texel(index, address, lane, mods.dmask, mods.has(Flags::D16).then_some(Half::Low))
    }

    /// Loads or stores the `channels` of one texel.
    pub(super) fn texel(
        &mut self,
        image: usize,
        address: TexelAddress,
        lane: usize,
        channels: u8,
        half: Option<Half>,
    ) -> Result<()> {
        let format = self.device.images[image].1.format;
        let enabled = (0..4).filter(|channel| channels >> channel & 1 != 0).enumerate();
        if self.inst.opcode.has(Traits::LOAD) {
            let texel = self.device.images[image].1.read(address);
            enabled.for_each(|(item, channel)| {
                self.put_channel(lane, item, Word::new(texel[channel]), format.kind(), half)
            });
            return Ok(());
        }
        // A store writes the whole texel, with zero in the channels that are off.
        let mut texel = [0; 4];
        for (item, channel) in enabled.filter(|&(_, channel)| channel < format.channels()) {
            let word = self.stored_channel(lane, item, format.kind(), half);
            texel[channel] = word.defined().ok_or_else(|| fault!("channel {channel} is undefined in lane {lane}"))?;
        }
        self.device.images[image].1.write(address, texel);
        Ok(())
    }

    pub(super) fn texel_atomic(
        &mut self,
        image: usize,
        address: TexelAddress,
        lane: usize,
        operation: Atomic,
    ) -> Result<()> {
        let operands = self.atomic_operands(lane, 1)?;
        let old = self.device.images[image].1.atomic(address, |old| operation.apply(old.into(), operands, 32) as u32);
        self.put_result(lane, 0, Word::new(old), None);
        Ok(())
    }

    /// Writes the channels that the instruction asks for.
    fn put_texel(&mut self, lane: usize, texel: Texel, kind: NumberKind) {
        let mods = self.inst.mods;
        let channels = if self.inst.opcode.has(Traits::GATHER) { 0xf } else { mods.dmask };
        for (item, channel) in (0..4).filter(|channel| channels >> channel & 1 != 0).enumerate() {
            self.put_channel(lane, item, Word::new(texel[channel]), kind, mods.has(Flags::D16).then_some(Half::Low));
        }
    }

    /// Writes one 32-bit channel as item `item` of the result, narrowed for a `d16` instruction.
    pub(super) fn put_channel(
        &mut self,
        lane: usize,
        item: usize,
        mut word: Word,
        kind: NumberKind,
        half: Option<Half>,
    ) {
        if half.is_some() && kind == NumberKind::Float {
            word.bits = eval::from_f64(Scalar::F16, float(word).into()) as u32;
        }
        self.put_result(lane, item, word, half);
    }

    /// Item `item` of a store's data, as a 32-bit channel.
    pub(super) fn stored_channel(&self, lane: usize, item: usize, kind: NumberKind, half: Option<Half>) -> Word {
        let data = self.inst.memory().data;
        match half.map(|half| half as usize + item) {
            None => self.wave.lane_word(data, item, lane),
            Some(item) => {
                widen(self.wave.lane_word(data, item / 2, lane).extract(16 * (item as u32 % 2), 16, false), kind)
            }
        }
    }
}
