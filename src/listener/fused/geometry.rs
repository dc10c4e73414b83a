//! Where a convolution's operands lie. A cell is one output position, with all its filters.

use std::ops::Range;

use crate::compute::vectorised;
use crate::listener::stage::Window;

#[derive(Debug)]
pub(super) struct Geometry {
    /// Examples, channels with their padding, samples and depth.
    pub input: [usize; 4],
    pub output: [usize; 4],
    pub window: Window,
    /// Where each kernel position in a pool lies, from the first.
    pub members: Vec<usize>,
}

fn grid([rows, columns]: [usize; 2], down: usize, across: usize) -> Vec<usize> {
    (0..rows).flat_map(|row| (0..columns).map(move |column| row * down + column * across)).collect()
}

impl Geometry {
    pub fn new([batch, height, width, depth]: [usize; 4], filters: usize, window: Window) -> Self {
        let ([rows, columns], (below, above)) = (window.output([height, width]), window.padding());
        Self {
            input: [batch, below + height + above, width, depth],
            output: [batch, rows, columns, filters],
            window,
            members: grid(window.pool, window.stride[0] * width * depth, window.stride[1] * depth),
        }
    }

    pub fn filters(&self) -> usize {
        self.output[3]
    }

    pub fn cells(&self) -> usize {
        self.output[0] * self.example_cells()
    }

    pub fn example_cells(&self) -> usize {
        self.output[1] * self.output[2]
    }

    /// The length of one padded example, and the part of it that is not padding.
    pub fn example(&self) -> (usize, Range<usize>) {
        let ([_, height, width, depth], (below, above)) = (self.input, self.window.padding());
        (height * width * depth, below * width * depth..(height - above) * width * depth)
    }

    /// Where each weight's input lies, from the kernel's corner.
    pub fn patch(&self) -> Vec<usize> {
        let [_, _, width, depth] = self.input;
        grid([self.window.kernel[0], self.window.kernel[1] * depth], width * depth, 1)
    }

    /// The kernel's corner in the input, for the first member of each of these cells' pools.
    pub fn pools(&self, cells: Range<usize>) -> Vec<usize> {
        let ([_, height, width, depth], [_, rows, columns, _]) = (self.input, self.output);
        let [down, across] = [0, 1].map(|axis| self.window.stride[axis] * self.window.pool[axis]);
        let mut pools = Vec::with_capacity(cells.len());
        for line in cells.start / columns..cells.end.div_ceil(columns) {
            let start = (line / rows * height + line % rows * down) * width;
            let columns = cells.start.saturating_sub(line * columns)..columns.min(cells.end - line * columns);
            pools.extend(columns.map(|column| (start + column * across) * depth));
        }
        pools
    }

    /// The same for every member: all the cells' first members, then their second, and so on.
    pub fn corners(&self, cells: Range<usize>) -> Vec<usize> {
        let pools = self.pools(cells);
        let mut corners = vec![0; pools.len() * self.members.len()];
        vectorised(
            #[inline(always)]
            || {
                for (out, &member) in corners.chunks_exact_mut(pools.len()).zip(&self.members) {
                    out.iter_mut().zip(&pools).for_each(|(out, pool)| *out = pool + member);
                }
            },
        );
        corners
    }

    /// For each of these cells, the value of its example.
    pub fn by_cell(&self, values: &[f32], cells: Range<usize>) -> Vec<f32> {
        let (each, mut spread) = (self.example_cells(), Vec::with_capacity(cells.len()));
        for (example, &value) in
            values.iter().enumerate().take(cells.end.div_ceil(each)).skip(cells.start / each)
        {
            spread.resize(cells.end.min((example + 1) * each) - cells.start, value);
        }
        spread
    }
}
