//! The reference texture unit: lookups through a sampler.
//!
//! It follows the chapter "Image Operations" of the Vulkan specification. As in hardware, texel coordinates, the
//! bias and the level of detail are rounded to 8 fractional bits before they select and weigh texels.

use crate::{CANONICAL_NAN, Filter, Image, ImageDim, NumberKind, Sampler, Texel, TexelAddress};

const FRACTION_BITS: u32 = 8;
const ONE: i64 = 1 << FRACTION_BITS;

/// For each cube face, the axis and sign of the direction's component that becomes s, t and the major axis.
const FACES: [[(usize, f32); 3]; 6] = [
    [(2, -1.), (1, -1.), (0, 1.)],
    [(2, 1.), (1, -1.), (0, -1.)],
    [(0, 1.), (2, 1.), (1, 1.)],
    [(0, 1.), (2, -1.), (1, -1.)],
    [(0, 1.), (1, -1.), (2, 1.)],
    [(0, -1.), (1, -1.), (2, -1.)],
];

/// Where a lookup falls.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// Normalized coordinates; for a cube, from 0 to 1 across the face.
    pub position: [f32; 3],
    /// The layer, or the cube of an array. The unit rounds it to even and clamps it.
    pub layer: f32,
    /// The cube face, from 0 to 5.
    pub face: u32,
}

impl Point {
    /// From coordinates in SPIR-V's order: each axis, or a cube's direction, then the layer if the image is arrayed.
    pub fn new(image: &Image, coordinates: &[f32]) -> Self {
        let coordinate = |index: usize| coordinates.get(index).copied().unwrap_or(0.0);
        let count = if image.dim == ImageDim::Cube { 3 } else { image.dim.axes() };
        let position = std::array::from_fn(|axis| if axis < count { coordinate(axis) } else { 0.0 });
        let layer = if image.arrayed { coordinate(count) } else { 0.0 };
        if image.dim == ImageDim::Cube { Point::toward(position, layer) } else { Point { position, layer, face: 0 } }
    }

    /// On a cube whose face the shader has picked, with `s` and `t` from 0 to 1.
    pub fn on_face(s: f32, t: f32, face: u32, layer: f32) -> Self {
        Point { position: [s, t, 0.0], layer, face: face.min(5) }
    }

    fn toward(direction: [f32; 3], layer: f32) -> Self {
        let face = face_of(direction);
        let [s, t, major] = in_face_space(direction, face);
        // Rounded between 1 and 2, where shaders that pick the face themselves compute it, so that both agree.
        let project = |coordinate: f32| coordinate.mul_add((2.0 * major).abs().recip(), 1.5) - 1.0;
        Point::on_face(project(s), project(t), face, layer)
    }

    /// The direction that meets the unit cube here.
    fn direction(&self) -> [f32; 3] {
        let in_face = [2.0 * self.position[0] - 1.0, 2.0 * self.position[1] - 1.0, 1.0];
        let mut direction = [0.0; 3];
        for ((axis, sign), value) in FACES[self.face as usize].into_iter().zip(in_face) {
            direction[axis] = sign * value;
        }
        direction
    }
}

/// The face that a direction points at. Of equal components z wins, then y.
fn face_of(direction: [f32; 3]) -> u32 {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis as u32 + u32::from(direction[axis] < 0.0)
}

fn in_face_space(vector: [f32; 3], face: u32) -> [f32; 3] {
    FACES[face as usize].map(|(axis, sign)| sign * vector[axis])
}

/// How [`Point::position`] changes from one pixel to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gradients {
    pub dx: [f32; 3],
    pub dy: [f32; 3],
}

impl Gradients {
    /// The coarse derivatives of a quad's points, which all four lanes use for an implicit level of detail.
    pub fn of_quad(quad: &[Point; 4]) -> Self {
        let origin = &quad[0];
        let difference = |from: [f32; 3], to: [f32; 3]| std::array::from_fn(|axis| to[axis] - from[axis]);
        let [dx, dy] = [&quad[1], &quad[2]].map(|point| {
            if point.face == origin.face {
                difference(origin.position, point.position)
            } else {
                face_gradient(origin.direction(), difference(origin.direction(), point.direction()))
            }
        });
        Gradients { dx, dy }
    }

    /// From the derivatives of a cube's direction.
    pub fn of_direction(direction: [f32; 3], dx: [f32; 3], dy: [f32; 3]) -> Self {
        Gradients { dx: face_gradient(direction, dx), dy: face_gradient(direction, dy) }
    }
}

fn face_gradient(direction: [f32; 3], derivative: [f32; 3]) -> [f32; 3] {
    let face = face_of(direction);
    let ([s, t, major], [ds, dt, dmajor]) = (in_face_space(direction, face), in_face_space(derivative, face));
    let quotient_rule = |value: f32, derivative: f32| 0.5 * (derivative - value * dmajor / major) / major;
    [quotient_rule(s, ds), quotient_rule(t, dt), 0.0]
}

/// Where the level of detail comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lod {
    Level(f32),
    /// Explicit gradients, or those of the quad.
    Gradients {
        gradients: Gradients,
        bias: f32,
    },
}

/// One lane's operands of a sample or gather.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lookup {
    pub point: Point,
    pub lod: Lod,
    pub min_lod: f32,
    /// In texels of the level that is read.
    pub offset: [i32; 3],
    /// What to compare each texel's red channel with. The result is then in red.
    pub reference: Option<f32>,
}

impl Lookup {
    /// At level 0, with nothing else.
    pub fn at(point: Point) -> Self {
        Lookup { point, lod: Lod::Level(0.0), min_lod: 0.0, offset: [0; 3], reference: None }
    }
}

/// Rounds to fixed point. NaN becomes 0, and huge values leave room for offsets.
fn fixed(value: f64) -> i64 {
    (value.clamp(-1e15, 1e15) * ONE as f64).round_ties_even() as i64
}

fn mix(low: Texel, high: Texel, fraction: i64) -> Texel {
    let weight = fraction as f32 / ONE as f32;
    std::array::from_fn(|channel| {
        let (low, high) = (f32::from_bits(low[channel]), f32::from_bits(high[channel]));
        let value = low + (high - low) * weight;
        if value.is_nan() { CANONICAL_NAN } else { value.to_bits() }
    })
}

impl Image {
    /// A filtered lookup.
    pub fn sample(&self, sampler: &Sampler, lookup: &Lookup) -> Texel {
        let lod = self.clamped_lod(sampler, self.lod(lookup.lod).max(lookup.min_lod));
        let (level, fraction) = ((lod / ONE) as u32, lod % ONE);
        let low = self.sample_level(sampler, lookup, level);
        if fraction == 0 { low } else { mix(low, self.sample_level(sampler, lookup, level + 1), fraction) }
    }

    /// One channel of the four texels that a linear filter would read, in Vulkan's order. A lookup with a reference
    /// gathers channel 0.
    pub fn gather(&self, sampler: &Sampler, lookup: &Lookup, channel: usize) -> Texel {
        let nearest_level = Sampler { mip_filter: Filter::Nearest, ..*sampler };
        let level = (self.clamped_lod(&nearest_level, self.lod(lookup.lod).max(lookup.min_lod)) / ONE) as u32;
        let [x, y, _] = self.texel_position(lookup, level).map(|position| (position - ONE / 2) >> FRACTION_BITS);
        [[x, y + 1, 0], [x + 1, y + 1, 0], [x + 1, y, 0], [x, y, 0]]
            .map(|position| self.tap(sampler, lookup, level, position)[channel])
    }

    /// The level that a lookup would read, and its level of detail before any clamp to the image's levels.
    pub fn query_lod(&self, sampler: &Sampler, gradients: Gradients) -> [f32; 2] {
        let lod = self.lod(Lod::Gradients { gradients, bias: 0.0 });
        [self.clamped_lod(sampler, lod), fixed(lod.clamp(-32.0, 32.0).into())].map(|lod| lod as f32 / ONE as f32)
    }

    fn lod(&self, lod: Lod) -> f32 {
        match lod {
            Lod::Level(level) => level,
            Lod::Gradients { gradients, bias } => {
                let squared_length = |gradient: [f32; 3]| -> f32 {
                    let in_texels = (0..self.dim.axes()).map(|axis| gradient[axis] * self.extent[axis] as f32);
                    in_texels.map(|texels| texels * texels).sum()
                };
                0.5 * libm::log2f(squared_length(gradients.dx).max(squared_length(gradients.dy)))
                    + (bias * ONE as f32).round_ties_even() / ONE as f32
            }
        }
    }

    fn filters(&self, filter: Filter) -> bool {
        filter == Filter::Linear && self.format.kind() == NumberKind::Float
    }

    /// The level to read, in fixed point.
    fn clamped_lod(&self, sampler: &Sampler, lod: f32) -> i64 {
        let lod = fixed(lod.into()).clamp(0, i64::from(self.levels - 1) * ONE);
        if self.filters(sampler.mip_filter) { lod } else { (lod + ONE / 2 - 1) / ONE * ONE }
    }

    /// The lookup's position in a level, in fixed-point texels.
    fn texel_position(&self, lookup: &Lookup, level: u32) -> [i64; 3] {
        let extent = self.level_extent(level);
        std::array::from_fn(|axis| {
            fixed(f64::from(lookup.point.position[axis]) * f64::from(extent[axis]))
                + i64::from(lookup.offset[axis]) * ONE
        })
    }

    fn sample_level(&self, sampler: &Sampler, lookup: &Lookup, level: u32) -> Texel {
        let position = self.texel_position(lookup, level);
        if self.filters(sampler.filter) {
            return self.filter(sampler, lookup, level, position.map(|position| position - ONE / 2), self.dim.axes());
        }
        let mut texel = position.map(|position| position >> FRACTION_BITS);
        if self.dim == ImageDim::Cube {
            let last = i64::from(self.level_extent(level)[0]) - 1;
            texel = texel.map(|coordinate| coordinate.clamp(0, last));
        }
        self.tap(sampler, lookup, level, texel)
    }

    /// Filters linearly along the first `axes` axes.
    fn filter(&self, sampler: &Sampler, lookup: &Lookup, level: u32, mut position: [i64; 3], axes: usize) -> Texel {
        let Some(axis) = axes.checked_sub(1) else {
            return self.tap(sampler, lookup, level, position.map(|position| position >> FRACTION_BITS));
        };
        let low = self.filter(sampler, lookup, level, position, axis);
        let fraction = position[axis] & (ONE - 1);
        position[axis] += ONE;
        if fraction == 0 { low } else { mix(low, self.filter(sampler, lookup, level, position, axis), fraction) }
    }

    /// One texel, wrapped and compared.
    fn tap(&self, sampler: &Sampler, lookup: &Lookup, level: u32, position: [i64; 3]) -> Texel {
        let last = i64::from(self.level_extent(level)[0]) - 1;
        let ([x, y, _], [inner_x, inner_y, _]) = (position, position.map(|coordinate| coordinate.clamp(0, last)));
        if self.dim == ImageDim::Cube && x != inner_x && y != inner_y && self.format.kind() == NumberKind::Float {
            // Only three texels meet at a cube's corner. Vulkan recommends their mean for the fourth.
            let three = [[inner_x, y, 0], [x, inner_y, 0], [inner_x, inner_y, 0]]
                .map(|position| self.tap(sampler, lookup, level, position).map(f32::from_bits));
            return std::array::from_fn(|at| ((three[0][at] + three[1][at] + three[2][at]) / 3.0).to_bits());
        }
        let address = self.wrap(sampler, &lookup.point, level, position);
        let texel = address.map_or_else(|| self.format.decode(&[0; 16]), |address| self.read(address));
        let Some(reference) = lookup.reference else { return texel };
        let passes = sampler.compare.unwrap_or_default().passes(reference, f32::from_bits(texel[0]));
        [f32::from(passes), 0.0, 0.0, 1.0].map(f32::to_bits)
    }

    /// The texel that stands at a position that may be beyond the edge; `None` for the border.
    fn wrap(&self, sampler: &Sampler, point: &Point, level: u32, position: [i64; 3]) -> Option<TexelAddress> {
        let extent = self.level_extent(level);
        let layer = (point.layer.round_ties_even() as u32).min(self.array_size() - 1);
        let mut address = TexelAddress { layer, level, ..TexelAddress::default() };
        if self.dim == ImageDim::Cube {
            // Beyond an edge, the direction through the texel's centre finds its neighbour on the next face.
            let size = extent[0] as f32;
            let [s, t, _] = position.map(|coordinate| (coordinate as f32 + 0.5) / size);
            let found = Point::toward(Point::on_face(s, t, point.face, 0.0).direction(), 0.0);
            address.position = found.position.map(|coordinate| ((coordinate * size) as u32).min(extent[0] - 1));
            address.layer = 6 * layer + found.face;
        } else {
            for axis in 0..self.dim.axes() {
                address.position[axis] = sampler.address[axis].wrap(position[axis], extent[axis])?;
            }
        }
        Some(address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AddressMode, Format};

    /// Each texel holds its own index.
    fn counting(dim: ImageDim, size: u32, levels: u32) -> Image {
        let mut image = Image::new(dim, Format::R32Float, [size, size, 1], None).with_levels(levels);
        let mut counter = 0u16..;
        image.fill(|| [f32::from(counter.next().unwrap()).to_bits(); 4]);
        image
    }

    fn linear() -> Sampler {
        Sampler { filter: Filter::Linear, mip_filter: Filter::Linear, ..Sampler::default() }
    }

    fn red(image: &Image, sampler: Sampler, coordinates: &[f32]) -> f32 {
        f32::from_bits(image.sample(&sampler, &Lookup::at(Point::new(image, coordinates)))[0])
    }

    #[test]
    fn filters_and_address_modes() {
        let image = counting(ImageDim::D2, 4, 1);
        assert_eq!(red(&image, linear(), &[0.5, 0.25]), 3.5);
        let modes =
            [AddressMode::Repeat, AddressMode::MirroredRepeat, AddressMode::ClampToEdge, AddressMode::ClampToBorder];
        let beyond = modes.map(|mode| red(&image, Sampler { address: [mode; 3], ..Sampler::default() }, &[-0.3, 0.3]));
        assert_eq!(beyond, [6.0, 5.0, 4.0, 0.0]);
        assert_eq!(red(&image, Sampler::default(), &[f32::NAN, f32::INFINITY]), 0.0);
    }

    #[test]
    fn a_quad_selects_the_level() {
        let image = counting(ImageDim::D2, 4, 3);
        let quad = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.3], [0.0, 0.0]].map(|at| Point::new(&image, &at));
        let gradients = Gradients::of_quad(&quad);
        assert_eq!(image.query_lod(&linear(), gradients), [1.0, 1.0]);
        let lookup = Lookup { lod: Lod::Gradients { gradients, bias: 0.5 }, ..Lookup::at(quad[0]) };
        assert_eq!(image.sample(&linear(), &lookup)[0], 18f32.to_bits());
        assert_eq!(image.sample(&linear(), &Lookup { min_lod: 7.0, ..lookup })[0], 20f32.to_bits());
    }

    #[test]
    fn gathers_and_compares() {
        let image = counting(ImageDim::D2, 4, 1);
        let lookup = Lookup { offset: [1, 0, 0], ..Lookup::at(Point::new(&image, &[0.25, 0.25])) };
        assert_eq!(image.gather(&linear(), &lookup, 0).map(f32::from_bits), [5.0, 6.0, 2.0, 1.0]);
        assert_eq!(image.sample(&linear(), &Lookup { reference: Some(1.5), ..lookup })[0], 0.75f32.to_bits());
    }

    #[test]
    fn cubes_are_seamless() {
        let image = counting(ImageDim::Cube, 2, 1);
        assert_eq!(Point::new(&image, &[-2.0, 1.0, 0.0]), Point::on_face(0.5, 0.25, 1, 0.0));
        // The right edge of +Z (texel 17) meets the left edge of +X (texel 0).
        assert_eq!(red(&image, linear(), &[1.0, 0.5, 1.0]), 8.5);
        // Texel 11 of +Y joins them at the corner.
        assert!((red(&image, linear(), &[1.0, 1.0, 1.0]) - (17.0 + 11.0) / 3.0).abs() < 1e-5);
    }
}
