//! The rasterizer: one triangle over a small rectangle of single-sampled pixels.

use std::collections::BTreeMap;

use crate::CANONICAL_NAN;

/// One vertex of a [`Triangle`], after the viewport transform.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Corner {
    /// Framebuffer coordinates: the centre of the top left pixel is (0.5, 0.5).
    pub x: f32,
    pub y: f32,
    /// Depth, from 0 to 1.
    pub z: f32,
    /// Clip-space w, above 0.
    pub w: f32,
}

/// The input of a fragment shader. Primitive id, layer, viewport, view and sample index are all 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Triangle {
    /// The width and height of the framebuffer.
    pub size: [u32; 2],
    /// Corner 0 is the provoking vertex, which flat inputs come from.
    pub corners: [Corner; 3],
    /// What `FrontFacing` reads, whatever the winding.
    pub front_facing: bool,
    /// For each location, the four 32-bit components at each corner: `varyings[&location][corner][component]`.
    pub varyings: BTreeMap<u32, [[u32; 4]; 3]>,
}

/// The weights `[i, j]` of corners 1 and 2.
pub type Barycentrics = [f32; 2];

/// What the rasterizer knows about one pixel, at its centre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pixel {
    pub x: u32,
    pub y: u32,
    /// False for a helper lane.
    pub covered: bool,
    pub perspective: Barycentrics,
    pub linear: Barycentrics,
    /// `FragCoord.z`.
    pub z: f32,
    /// The interpolated clip-space w. `FragCoord.w` is `1.0 / w`.
    pub w: f32,
}

/// Four lanes: top left, top right, bottom left, bottom right.
pub type Quad = [Pixel; 4];

/// The value of a varying whose corners hold `values`.
pub fn interpolate(values: [f32; 3], [i, j]: Barycentrics) -> f32 {
    let [p0, p1, p2] = values;
    let value = j.mul_add(p2 - p0, i.mul_add(p1 - p0, p0));
    if value.is_nan() { f32::from_bits(CANONICAL_NAN) } else { value }
}

/// A pixel's barycentrics `own` at an offset from its centre. They are extrapolated along the coarse derivatives that
/// the first three pixels of its quad give.
pub fn barycentrics_at_offset(own: Barycentrics, quad: [Barycentrics; 3], [x, y]: [f32; 2]) -> Barycentrics {
    let [origin, right, below] = quad;
    [0, 1].map(|at| (below[at] - origin[at]).mul_add(y, (right[at] - origin[at]).mul_add(x, own[at])))
}

impl Triangle {
    /// A front-facing triangle with perspective and without varyings. It covers a good half of the framebuffer and
    /// cuts through quads.
    pub fn across(size: [u32; 2]) -> Self {
        let [width, height] = size.map(|extent| extent as f32);
        let corners = [
            Corner { x: -0.75, y: -0.375, z: 0.25, w: 1.0 },
            Corner { x: width + 2.125, y: 0.875, z: 0.5, w: 2.0 },
            Corner { x: 1.25, y: height + 2.625, z: 0.75, w: 1.5 },
        ];
        Triangle { size, corners, front_facing: true, varyings: BTreeMap::new() }
    }

    /// One component of a varying at the three corners; zeros where the location has none.
    pub fn varying(&self, location: u32, component: usize) -> [u32; 3] {
        self.varyings.get(&location).map_or([0; 3], |corners| corners.map(|values| values[component]))
    }

    /// The same, with each corner's float multiplied by its w.
    pub fn varying_times_w(&self, location: u32, component: usize) -> [u32; 3] {
        let values = self.varying(location, component);
        [0, 1, 2].map(|corner| (f32::from_bits(values[corner]) * self.corners[corner].w).to_bits())
    }

    /// The number of entries in [`Outcome::invocations`](crate::Outcome::invocations).
    pub fn pixel_count(&self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    /// The entry of a covered pixel in [`Outcome::invocations`](crate::Outcome::invocations).
    pub fn pixel_index(&self, pixel: &Pixel) -> usize {
        pixel.y as usize * self.size[0] as usize + pixel.x as usize
    }

    /// The quads with a covered pixel, row by row.
    pub fn quads(&self) -> Vec<Quad> {
        let origins = (0..self.size[1]).step_by(2).flat_map(|y| (0..self.size[0]).step_by(2).map(move |x| (x, y)));
        origins
            .map(|(x, y)| [0, 1, 2, 3].map(|lane| self.pixel(x + lane % 2, y + lane / 2)))
            .filter(|quad: &Quad| quad.iter().any(|pixel| pixel.covered))
            .collect()
    }

    fn pixel(&self, x: u32, y: u32) -> Pixel {
        let centre = [f64::from(x) + 0.5, f64::from(y) + 0.5];
        // The edge opposite each corner: twice the area that it spans with the centre, and its normal.
        let edges = [0, 1, 2].map(|corner| {
            let [from, to] = [1, 2].map(|step| self.corners[(corner + step) % 3]);
            let normal = [f64::from(from.y) - f64::from(to.y), f64::from(to.x) - f64::from(from.x)];
            (normal[0] * (centre[0] - f64::from(from.x)) + normal[1] * (centre[1] - f64::from(from.y)), normal)
        });
        let area: f64 = edges.iter().map(|edge| edge.0).sum();
        // A centre exactly on an edge is inside if that is a left or a top edge.
        let inside =
            edges.iter().all(|&(part, normal)| (part * area, normal[0] * area, normal[1] * area) > (0., 0., 0.));
        let linear = edges.map(|edge| edge.0 / area);
        let over_w = [0, 1, 2].map(|corner| linear[corner] / f64::from(self.corners[corner].w));
        let w = over_w.iter().sum::<f64>().recip();
        Pixel {
            x,
            y,
            covered: inside && x < self.size[0] && y < self.size[1],
            perspective: [1, 2].map(|corner| (over_w[corner] * w) as f32),
            linear: [1, 2].map(|corner| linear[corner] as f32),
            z: (0..3).map(|corner| linear[corner] * f64::from(self.corners[corner].z)).sum::<f64>() as f32,
            w: w as f32,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn triangle(points: [(f32, f32, f32); 3]) -> Triangle {
        Triangle { corners: points.map(|(x, y, w)| Corner { x, y, z: 0.5, w }), ..Triangle::across([4, 4]) }
    }

    fn covered(triangle: &Triangle) -> Vec<usize> {
        triangle
            .quads()
            .iter()
            .flatten()
            .filter(|pixel| pixel.covered)
            .map(|pixel| triangle.pixel_index(pixel))
            .collect()
    }

    #[test]
    fn triangles_that_share_an_edge_cover_each_pixel_once() {
        let mut pixels = covered(&triangle([(0., 0., 1.), (4., 0., 1.), (0., 4., 1.)]));
        assert_eq!(pixels.len(), 6);
        pixels.extend(covered(&triangle([(4., 4., 1.), (4., 0., 1.), (0., 4., 1.)])));
        pixels.sort_unstable();
        assert_eq!(pixels, (0..16).collect::<Vec<_>>());
    }

    #[test]
    fn perspective_weights_favour_the_nearer_corner() {
        let pixel = triangle([(0., 0.5, 1.), (3., 0.5, 3.), (0., 9., 1.)]).quads()[0][1];
        assert_eq!((pixel.linear, pixel.perspective, pixel.w), ([0.5, 0.], [0.25, 0.], 1.5));
        assert_eq!(interpolate([4., 8., 100.], pixel.perspective), 5.);
    }

    #[test]
    fn the_default_triangle_has_helper_lanes() {
        let quads = Triangle::across([8, 8]).quads();
        assert!(quads.len() < 16 && quads.iter().flatten().any(|pixel| !pixel.covered));
    }
}
