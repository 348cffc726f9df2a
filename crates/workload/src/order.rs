//! The order in which software executors take workgroups, invocations and lanes.

/// The lanes whose bits are set in `mask`, in order.
#[inline]
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize & 63);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The mask of the first `count` lanes.
#[inline]
pub fn low_lanes(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// The ids of a dispatch's workgroups in the order that they run.
pub fn workgroups(counts: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    let [width, height, depth] = if counts.contains(&0) { [0; 3] } else { counts };
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

/// The id of the invocation with this index in a workgroup of `size`.
pub fn local_id(index: u32, size: [u32; 3]) -> [u32; 3] {
    [index % size[0], index / size[0] % size[1], index / size[0] / size[1]]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn x_runs_fastest() {
        assert_eq!(workgroups([2, 1, 2]).collect::<Vec<_>>(), [[0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 0, 1]]);
        assert_eq!(workgroups([0, u32::MAX, u32::MAX]).count(), 0);
        assert_eq!(local_id(23, [4, 3, 2]), [3, 2, 1]);
        assert_eq!(lanes(low_lanes(64) ^ low_lanes(62) | 2).collect::<Vec<_>>(), [1, 62, 63]);
    }
}
