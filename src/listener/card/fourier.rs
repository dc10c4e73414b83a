//! Fourier transforms of the ear's lengths, which are not the powers of two that burn's need.
//!
//! Each pass of Stockham's algorithm takes one factor of the length, and has a thread for each output.

use cubecl::prelude::*;

use super::Buffer;

/// A larger factor means fewer passes over memory, and more arithmetic.
const FACTOR: usize = 20;

/// Transforms each row of `length` complex numbers, with `sign` in the exponent and without scaling.
/// Neither part of an output is less than `least`. `turns` goes once round the unit circle, in a
/// multiple of `length` steps.
pub(super) fn transform(mut rows: Buffer, length: usize, turns: &Buffer, sign: f32, least: f32) -> Buffer {
    let mut done = 1;
    while done < length {
        let left = length / done;
        let factor = (2..=FACTOR).rfind(|&factor| left.is_multiple_of(factor)).unwrap_or(left);
        let (out, least) = (rows.blank([rows.len()]), if factor == left { least } else { f32::MIN });
        let (client, groups, group) = rows.grid(rows.len() / 2);
        let [input, turns, output] = [&rows, turns, &out].map(Buffer::argument);
        pass::launch(client, groups, group, input, turns, output, length, done, sign, least, factor);
        (rows, done) = (out, done * factor);
    }
    rows
}

/// Joins transforms of length `done`, `factor` at a time.
#[cube(launch)]
fn pass(
    input: &[f32],
    turns: &[f32],
    out: &mut [f32],
    length: usize,
    done: usize,
    sign: f32,
    least: f32,
    #[comptime] factor: usize,
) {
    if 2 * ABSOLUTE_POS < out.len() {
        let (bin, joined) = (ABSOLUTE_POS % length, done * factor);
        let first = ABSOLUTE_POS - bin + bin / joined * done + bin % done;
        let (turn, apart) = (bin % joined * (turns.len() / joined), length / factor);
        let (cos, sin) = (turns[turn], turns[turn + 1] * sign);
        let mut re = 0.0f32;
        let mut im = 0.0f32;
        // Horner's rule.
        #[unroll]
        for term in 0..factor {
            let index = 2 * (first + comptime![factor - 1 - term] * apart);
            let turned = re * cos - im * sin;
            im = re * sin + im * cos + input[index + 1];
            re = turned + input[index];
        }
        out[2 * ABSOLUTE_POS] = re.max(least);
        out[2 * ABSOLUTE_POS + 1] = im.max(least);
    }
}
