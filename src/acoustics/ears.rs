//! Head-related impulse responses, and the search for the measured direction nearest to another.

use std::sync::{Arc, LazyLock, OnceLock};

use hdf5_reader::Hdf5File;
use serde::Serialize;

use super::Direction;
use super::direction::dot;
use super::table::Table;
use crate::digest::Digest;
use crate::error::{Result, ensure};
use crate::signal::Frame;

/// The furthest that a source may lie from a measured direction, in degrees.
const WIDEST_GAP: f64 = 10.0;

/// Cells along each edge of the cube on which directions are looked up: under 2 degrees each.
const CELLS: usize = 64;

static KEMAR_SOFA: &[u8] = include_bytes!("../../stdlib/data/kemar.sofa");

/// A pair of ears: a response for each measured direction.
#[derive(Debug, Serialize)]
pub struct Ears {
    #[serde(skip)]
    pub name: &'static str,
    digest: Digest,
    #[serde(skip)]
    vectors: Vec<[f64; 3]>,
    /// Frames in each response.
    #[serde(skip)]
    pub(super) taps: usize,
    #[serde(skip)]
    pub(super) responses: Vec<Frame>,
    #[serde(skip)]
    cube: OnceLock<Vec<u16>>,
    /// The responses as the room simulator reads them.
    #[serde(skip)]
    tables: OnceLock<[Table; 2]>,
}

impl Ears {
    /// The KEMAR mannequin of Gardner & Martin (1994): 710 directions at 44.1 kHz.
    pub fn kemar() -> Arc<Self> {
        static KEMAR: LazyLock<Arc<Ears>> = LazyLock::new(|| {
            Arc::new(Ears::from_sofa("KEMAR", KEMAR_SOFA).expect("the embedded file is sound"))
        });
        KEMAR.clone()
    }

    fn from_sofa(name: &'static str, bytes: &[u8]) -> hdf5_reader::error::Result<Self> {
        let file = Hdf5File::from_bytes(bytes)?;
        let positions = file.dataset("SourcePosition")?.read_array::<f64>()?;
        let samples = file.dataset("Data.IR")?.read_array::<f64>()?;
        // SOFA counts azimuth to the left.
        let vectors = positions
            .outer_iter()
            .map(|position| Direction::new(-position[0], position[1]).vector())
            .collect();
        let mut responses = Vec::new();
        for pair in samples.outer_iter() {
            let [left, right] = [0, 1].map(|ear| pair.index_axis(ndarray::Axis(0), ear));
            responses
                .extend(left.iter().zip(&right).map(|(&left, &right)| Frame::new(left as f32, right as f32)));
        }
        Ok(Self {
            name,
            digest: Digest::of_bytes(bytes),
            vectors,
            taps: samples.shape()[2],
            responses,
            cube: OnceLock::new(),
            tables: OnceLock::new(),
        })
    }

    pub fn directions(&self) -> usize {
        self.vectors.len()
    }

    pub(super) fn tables(&self) -> &[Table; 2] {
        self.tables.get_or_init(|| Table::both(self))
    }

    pub(super) fn admit(&self, direction: Direction) -> Result<()> {
        let vector = direction.vector();
        let gap = dot(vector, self.vectors[self.nearest(vector)]).min(1.0).acos().to_degrees();
        ensure!(
            gap <= WIDEST_GAP,
            "{} was not measured near azimuth {} deg, elevation {} deg: \
             the nearest measurement is {gap:.0} deg away",
            self.name,
            direction.azimuth,
            direction.elevation
        );
        Ok(())
    }

    /// The measured direction nearest to a unit vector.
    pub(super) fn nearest(&self, [x, y, z]: [f64; 3]) -> usize {
        // Ties go to the front, then upwards, so that neither rounding nor mirroring decides them.
        let nudged = [x + 1e-6, y + 1e-10, z + 1e-8];
        let mut best = (0, f64::MIN);
        for (index, &vector) in self.vectors.iter().enumerate() {
            let closeness = dot(vector, nudged);
            if closeness > best.1 {
                best = (index, closeness);
            }
        }
        best.0
    }

    /// Like [`Self::nearest`] to within a degree or so, for vectors of any length, in constant time.
    pub(super) fn roughly_nearest(&self) -> impl Fn([f64; 3]) -> usize {
        let cube = self.cube.get_or_init(|| {
            (0..6 * CELLS * CELLS).map(|cell| self.nearest(cell_centre(cell)) as u16).collect()
        });
        move |vector| usize::from(cube[cell_of(vector)])
    }
}

#[inline(always)]
fn cell_of(vector: [f64; 3]) -> usize {
    let [x, y, z] = vector.map(f64::abs);
    let (axis, [along, u, v]) = match vector {
        [a, b, c] if x >= y.max(z) => (0, [a, b, c]),
        [a, b, c] if z <= y => (1, [b, c, a]),
        [a, b, c] => (2, [c, a, b]),
    };
    let scale = CELLS as f64 / 2.0 / along.abs();
    let across = |part: f64| ((part * scale + CELLS as f64 / 2.0) as u32 as usize).min(CELLS - 1);
    ((2 * axis + usize::from(along < 0.0)) * CELLS + across(u)) * CELLS + across(v)
}

fn cell_centre(cell: usize) -> [f64; 3] {
    let (face, u, v) = (cell / (CELLS * CELLS), cell / CELLS % CELLS, cell % CELLS);
    let across = |index: usize| (2 * index + 1) as f64 / CELLS as f64 - 1.0;
    let mut vector = [if face % 2 == 0 { 1.0 } else { -1.0 }, across(u), across(v)];
    vector.rotate_right(face / 2);
    let length = dot(vector, vector).sqrt();
    vector.map(|part| part / length)
}
