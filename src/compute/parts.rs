//! Large buffers that all cores fill.

use std::mem::MaybeUninit;

use bytemuck::Zeroable;
use rayon::prelude::*;

/// Bytes below which a task is not worth sharing out.
const SMALLEST_TASK: usize = 1 << 10;

/// A buffer of which `fill` gets each `part`, with its index, and what `fill` returned for each.
///
/// A part is cleared just before it is filled, while that costs no trip to memory.
pub fn in_parts<T: Zeroable + Copy + Send, R: Send>(
    length: usize,
    part: usize,
    fill: impl Fn(usize, &mut [T]) -> R + Sync,
) -> (Vec<T>, Vec<R>) {
    let mut buffer = Vec::with_capacity(length);
    let parts = buffer.spare_capacity_mut()[..length].par_chunks_mut(part.max(1));
    let results = (parts.with_min_len(SMALLEST_TASK.div_ceil(part.max(1) * size_of::<T>())).enumerate())
        .map(|(index, part)| {
            part.fill(MaybeUninit::new(T::zeroed()));
            // SAFETY: it has just been cleared.
            fill(index, unsafe { part.assume_init_mut() })
        })
        .collect();
    // SAFETY: the parts cover `length`, and each has been cleared.
    unsafe { buffer.set_len(length) };
    (buffer, results)
}
