//! The sum of the images' head responses in each band, as a product of gains and responses.
//!
//! Images are summed sector by sector, since the responses for an eighth of the sphere stay in cache.

use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;

use super::images::{Image, images};
use super::table::{REACH, SLOT, Table, delay_filter};
use super::{BANDS, Ears, Place, Room};
use crate::compute::{Product, strided};
use crate::signal::{Frame, SILENT, fft};

/// With fewer images than this, each half of the sphere is one sector.
const CROWD: f64 = 40_000.0;

struct Sector {
    /// For each jittered image, its gains and its path.
    gains: Vec<[f32; 6]>,
    paths: Vec<Path>,
    /// The images that are not jittered.
    exact: Vec<Image>,
}

#[derive(Clone, Copy, Default)]
struct Path {
    first_tap: u32,
    direction: u16,
}

/// The sample at which an image's delay filter starts.
#[inline(always)]
fn first_tap(image: &Image) -> usize {
    // Rounding only changes a jitter of ten samples or more by under one.
    let arrival = if image.jittered { image.arrival + 0.5 } else { image.arrival };
    (arrival as u32 as usize).saturating_sub(REACH)
}

/// For each band, the spectrum over `padded` samples of the images that arrive within `length`.
pub(super) fn spectra(
    room: &Room,
    ears: &Ears,
    place: Place,
    length: usize,
    padded: usize,
) -> Vec<Vec<Frame>> {
    let (sectors, tables) = (file(room, ears, place, length), ears.tables());
    let sums: Vec<_> = sectors
        .into_par_iter()
        .with_max_len(1)
        .filter(|sector| !sector.is_empty())
        .map(|sector| sector.sum(tables, padded))
        .collect();
    let spectrum = |band: usize| {
        let which = usize::from(tables[1].bands.contains(&band));
        let table = &tables[which];
        let mut frames = vec![SILENT; padded / table.spacing];
        for sum in &sums {
            let row = &sum[which][(band - table.bands.start) * frames.len()..];
            frames.iter_mut().zip(row).for_each(|(total, frame)| *total += frame);
        }
        frames.rotate_left(table.latency);
        fft::forward(&mut frames);
        frames
    };
    (0..BANDS.len()).into_par_iter().map(spectrum).collect()
}

fn file(room: &Room, ears: &Ears, place: Place, length: usize) -> Vec<Sector> {
    let quadrants = if room.images() < CROWD { 1 } else { 4 };
    let space = (1.1 * room.images()) as usize / (2 * quadrants);
    let sector =
        |_| Sector { gains: Vec::with_capacity(space), paths: Vec::with_capacity(space), exact: Vec::new() };
    let halves = images(
        room,
        ears,
        place,
        || (0..quadrants).map(sector).collect::<Vec<_>>(),
        #[inline(always)]
        |sectors, image| {
            let (sector, tap) =
                (&mut sectors[usize::from(image.quadrant) & (quadrants - 1)], first_tap(&image));
            if tap < length && image.jittered {
                sector.gains.push(image.gains);
                sector.paths.push(Path { first_tap: tap as u32, direction: image.direction });
            } else if tap < length {
                sector.exact.push(image);
            }
        },
    );
    halves.into_iter().flatten().collect()
}

impl Sector {
    fn is_empty(&self) -> bool {
        self.exact.is_empty() && self.paths.is_empty()
    }

    /// The gains and paths in order of slot, and where each slot ends.
    fn by_slot(&self, slots: usize) -> (Vec<[f32; 6]>, Vec<Path>, Vec<usize>) {
        let (mut next, mut total) = (vec![0; slots], 0);
        self.paths.iter().for_each(|path| next[path.first_tap as usize / SLOT] += 1);
        next.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        let (mut gains, mut paths) = (vec![[0.0; 6]; total], vec![Path::default(); total]);
        for (&image_gains, &path) in self.gains.iter().zip(&self.paths) {
            let place = &mut next[path.first_tap as usize / SLOT];
            (gains[*place], paths[*place]) = (image_gains, path);
            *place += 1;
        }
        (gains, paths, next)
    }

    /// For each table, the sum over `padded` samples, band after band.
    fn sum(&self, tables: &[Table; 2], padded: usize) -> [Vec<Frame>; 2] {
        let (gains, paths, ends) = self.by_slot(padded / SLOT);
        let slots = [0].into_iter().chain(ends.iter().copied()).zip(&ends).map(|(start, &end)| start..end);
        let most = slots.clone().fold(1, |most, slot| slot.len().max(most));
        let (left_steps, taps) = (strided(most, BANDS.len()), strided(2 * REACH + 1, 1));
        let filters: Vec<_> = self.exact.iter().map(|image| delay_filter(image.arrival.fract())).collect();
        tables.each_ref().map(|table| {
            let (left_rows, length): (Vec<_>, _) = (table.bands.clone().collect(), padded / table.spacing);
            let (mut bands, out_rows) =
                (vec![SILENT; left_rows.len() * length], strided(left_rows.len(), 2 * length));
            let mut add = |gains: &[f32], right: &[Frame], rows: &[usize], slot: usize| {
                let product = Product {
                    left: gains,
                    left_rows: &left_rows,
                    left_steps: &left_steps[..rows.len()],
                    right: cast_slice(right),
                    right_steps: rows,
                    width: 2 * table.width,
                };
                product.add_to(cast_slice_mut(&mut bands[slot * SLOT / table.spacing..]), &out_rows);
            };
            let (mut rows, mut delayed) = (Vec::new(), vec![SILENT; table.width]);
            for (slot, images) in slots.clone().enumerate().filter(|(_, images)| !images.is_empty()) {
                let row =
                    |path: &Path| table.row(path.direction.into(), true, path.first_tap as usize % SLOT);
                rows.clear();
                rows.extend(paths[images.clone()].iter().map(row));
                add(gains[images].as_flattened(), &table.frames, &rows, slot);
            }
            for (image, filter) in self.exact.iter().zip(&filters) {
                let first = first_tap(image);
                rows.clear();
                rows.extend(
                    taps.iter().map(|tap| table.row(image.direction.into(), false, first % SLOT + tap)),
                );
                let product = Product {
                    left: filter,
                    left_rows: &[0],
                    left_steps: &taps,
                    right: cast_slice(&table.frames),
                    right_steps: &rows,
                    width: 2 * table.width,
                };
                product.write_to(cast_slice_mut(&mut delayed), &[0]);
                add(&image.gains, &delayed, &[0], first / SLOT);
            }
            bands
        })
    }
}
