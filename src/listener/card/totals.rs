//! Adds up partial sums, in a fixed order.

use cubecl::prelude::*;

use super::{Buffer, THREADS};

/// About how many numbers each thread adds.
const SHARE: usize = 16;

/// The sum of the tensors of this shape that lie one after another in `parts`.
pub(super) fn totals<const D: usize>(parts: &Buffer, shape: [usize; D]) -> Buffer {
    let out = parts.blank(shape);
    let lanes = (parts.len() / out.len()).div_ceil(SHARE).next_power_of_two().min(THREADS);
    let (client, groups, group) = out.grid(out.len() * lanes);
    add::launch(client, groups, group, parts.argument(), out.argument(), THREADS / lanes);
    out
}

/// Each group of threads makes `width` totals.
#[cube(launch)]
fn add(parts: &[f32], out: &mut [f32], width: usize) {
    let thread = UNIT_POS as usize;
    let column = CUBE_POS * width + thread % width;
    let mut sum = 0.0f32;
    let mut index = thread / width * out.len() + column;
    while column < out.len() && index < parts.len() {
        sum += parts[index];
        index += THREADS / width * out.len();
    }
    let mut sums = Shared::<[f32]>::new_slice(THREADS);
    #[unroll]
    for round in 1..=8usize {
        let half = comptime![THREADS >> round];
        sums[thread] = sum;
        sync_cube();
        if thread < half && half >= width {
            sum += sums[thread + half];
        }
        sync_cube();
    }
    if thread < width && column < out.len() {
        out[column] = sum;
    }
}
