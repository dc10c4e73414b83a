//! Matrix products whose left side may be the patches of a convolution, read where they lie.

use burn::tensor::Tensor;
use cubecl::prelude::*;

use super::totals::totals;
use super::{Buffer, THREADS};

/// A group of threads is a square with this side. It also takes so many terms of its sums at a time.
const SIDE: usize = 16;

/// Groups that keep a large card busy. With fewer, long sums are cut into parts of at least `TERMS`.
const BUSY: usize = 1024;
const TERMS: usize = 256;

/// A matrix with a row for each position of a kernel, and a column for each of its weights.
/// Pairs are `[channels, samples]`.
#[derive(Clone, Copy)]
pub(super) struct Patches {
    /// `[example, channel, time, depth]`.
    pub input: [usize; 4],
    pub kernel: [usize; 2],
    pub stride: [usize; 2],
    /// The zeros before the input. There are as many after it as `positions` need.
    pub before: [usize; 2],
    /// How far apart the input's cells are set, with zeros between.
    pub spread: [usize; 2],
    pub positions: [usize; 2],
}

/// `[pairs, rows, inner]` times `[pairs, inner, columns]`.
pub(in crate::listener) fn product(left: &Tensor<3>, right: &Tensor<3>) -> Tensor<3> {
    let ([pairs, rows, inner], columns, one) = (left.dims(), right.dims()[2], [1, 1]);
    let input = [pairs * rows, 1, 1, inner];
    let plain = Patches { input, kernel: one, stride: one, before: [0, 0], spread: one, positions: one };
    plain.multiply(&Buffer::of(left), &Buffer::of(right), [pairs, rows, columns], pairs, false).tensor()
}

impl Patches {
    /// The patches of `input`, times a matrix.
    pub fn times(&self, input: &Buffer, right: &Buffer, filters: usize) -> Buffer {
        self.multiply(input, right, [self.input[0], self.positions[0], self.positions[1], filters], 1, false)
    }

    /// Their transpose, times a matrix.
    pub fn transposed_times(&self, input: &Buffer, right: &Buffer, filters: usize) -> Buffer {
        self.multiply(input, right, [self.kernel[0] * self.kernel[1] * self.input[3], filters], 1, true)
    }

    fn multiply<const D: usize>(
        &self,
        input: &Buffer,
        right: &Buffer,
        shape: [usize; D],
        pairs: usize,
        transposed: bool,
    ) -> Buffer {
        let (columns, cells) = (shape[D - 1], shape.iter().product::<usize>());
        let (rows, inner) = (cells / pairs / columns, right.len() / pairs / columns);
        // A thread with more outputs reads less for each, but leaves fewer groups.
        let most = match (cells as f64 * inner as f64).log2() {
            ..28.0 => 2,
            ..32.0 => 4,
            _ => 8,
        };
        let [tall, wide] = [rows, columns].map(|size| size.div_ceil(SIDE).next_power_of_two().clamp(2, most));
        let tiles = pairs * rows.div_ceil(SIDE * tall) * columns.div_ceil(SIDE * wide);
        let parts = (BUSY / tiles).min(inner / TERMS).max(1);
        let out = if parts == 1 { input.blank(shape) } else { input.blank([parts, cells]) };

        let Self { input: [_, height, width, depth], kernel, stride, before, spread, positions } = *self;
        let along = |axis: usize, size| AxisLaunch::new(size, stride[axis], before[axis], positions[axis]);
        let (client, groups, group) = out.grid(parts * tiles * THREADS);
        in_tiles::launch(
            client,
            groups,
            group,
            input.argument(),
            right.argument(),
            out.argument(),
            LayoutLaunch::new(along(0, height), along(1, width), depth, kernel[1]),
            SizesLaunch::new(pairs, rows, inner, columns, inner.div_ceil(parts).next_multiple_of(SIDE)),
            Style { tall, wide, transposed, spread: spread.into() },
        );
        if parts == 1 { out } else { totals(&out, shape) }
    }
}

#[derive(CubeLaunch, CubeType)]
struct Axis {
    size: usize,
    stride: usize,
    before: usize,
    positions: usize,
}

#[derive(CubeLaunch, CubeType)]
struct Layout {
    down: Axis,
    across: Axis,
    depth: usize,
    kernel_width: usize,
}

#[derive(CubeLaunch, CubeType)]
struct Sizes {
    pairs: usize,
    rows: usize,
    inner: usize,
    columns: usize,
    /// In one part.
    terms: usize,
}

/// What a kernel is compiled for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Style {
    /// The rows and columns of one thread.
    tall: usize,
    wide: usize,
    transposed: bool,
    spread: (usize, usize),
}

/// The offset, channel and sample of a weight or of a position. Together they locate a value.
#[cube]
fn place(layout: &Layout, index: usize, #[comptime] of_weight: bool) -> (usize, usize, usize) {
    let (down, across) = (&layout.down, &layout.across);
    if of_weight {
        let tap = index / layout.depth;
        (index % layout.depth, tap / layout.kernel_width, tap % layout.kernel_width)
    } else {
        let line = index / across.positions;
        let example = line / down.positions * down.size * across.size * layout.depth;
        (example, line % down.positions * down.stride, index % across.positions * across.stride)
    }
}

/// The input's cell at this point of an axis. It is past the end where there is a zero.
#[cube]
fn cell(axis: &Axis, point: usize, #[comptime] spread: usize) -> usize {
    let past = point - axis.before;
    select(point >= axis.before && past.is_multiple_of(spread), past / spread, axis.size)
}

#[cube(launch)]
fn in_tiles(
    input: &[f32],
    right: &[f32],
    out: &mut [f32],
    layout: Layout,
    sizes: Sizes,
    #[comptime] style: Style,
) {
    let (tall, wide) = comptime![(style.tall, style.wide)];
    let (height, width) = comptime![(SIDE * tall, SIDE * wide)];
    let (across, down) = (sizes.columns.div_ceil(width), sizes.rows.div_ceil(height));
    let sheet = CUBE_POS / across / down;
    let (pair, top) = (sheet % sizes.pairs, CUBE_POS / across % down * height);
    let (x, y) = (UNIT_POS as usize % SIDE, UNIT_POS as usize / SIDE);
    let column = CUBE_POS % across * width + x;
    // Neighbouring threads fetch neighbouring values.
    let (lane, term) = if style.transposed { (x, y) } else { (y, x) };

    let mut rows = Sequence::<(usize, usize, usize)>::new();
    #[unroll]
    for i in 0..tall {
        let row = (top + lane + SIDE * i).min(sizes.rows - 1);
        rows.push(place(&layout, pair * sizes.rows + row, style.transposed));
    }
    let mut sums = Array::<f32>::new(tall * wide);
    #[unroll]
    for i in 0..tall * wide {
        sums[i] = 0.0;
    }

    // The extra pitch spreads a column over the banks of shared memory.
    let pitch = comptime![height + 4];
    let mut lefts = Shared::<[f32]>::new_slice(SIDE * pitch);
    let mut rights = Shared::<[f32]>::new_slice(SIDE * width);
    let mut first = sheet / sizes.pairs * sizes.terms;
    let end = (first + sizes.terms).min(sizes.inner);
    while first < end {
        let own = place(&layout, first + term, comptime![!style.transposed]);
        #[unroll]
        for i in 0..tall {
            let row = &rows[i];
            let channel = cell(&layout.down, row.1 + own.1, style.spread.0);
            let sample = cell(&layout.across, row.2 + own.2, style.spread.1);
            let inside = first + term < end && channel < layout.down.size && sample < layout.across.size;
            let index = row.0 + own.0 + (channel * layout.across.size + sample) * layout.depth;
            lefts[term * pitch + lane + SIDE * i] = select(inside, input[select(inside, index, 0)], 0.0);
        }
        #[unroll]
        for j in 0..wide {
            let inside = first + y < end && column + SIDE * j < sizes.columns;
            let index = (pair * sizes.inner + first + y) * sizes.columns + column + SIDE * j;
            rights[y * width + x + SIDE * j] = select(inside, right[select(inside, index, 0)], 0.0);
        }
        sync_cube();
        for k in 0..SIDE {
            let mut factors = Sequence::<f32>::new();
            #[unroll]
            for j in 0..wide {
                factors.push(rights[k * width + x + SIDE * j]);
            }
            #[unroll]
            for i in 0..tall {
                let value = lefts[k * pitch + y * tall + i];
                #[unroll]
                for j in 0..wide {
                    sums[i * wide + j] += value * factors[j];
                }
            }
        }
        sync_cube();
        first += SIDE;
    }

    #[unroll]
    for i in 0..tall {
        #[unroll]
        for j in 0..wide {
            let row = top + y * tall + i;
            let index = (sheet * sizes.rows + row) * sizes.columns + column + SIDE * j;
            if row < sizes.rows && column + SIDE * j < sizes.columns && index < out.len() {
                out[index] = sums[i * wide + j];
            }
        }
    }
}
