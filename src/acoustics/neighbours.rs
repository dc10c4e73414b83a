//! The measured directions that lie near another. Directions are unit vectors.

use super::direction::dot;

/// Cells along each edge of the cube on which directions are looked up: under 2 degrees each.
const CELLS: usize = 64;

/// How many of the nearest directions may be corners of the triangle round another.
const CANDIDATES: usize = 12;

pub(super) fn nearest(measured: &[[f64; 3]], [x, y, z]: [f64; 3]) -> usize {
    // Ties go to the front, then upwards, so that neither rounding nor mirroring decides them.
    let nudged = [x + 1e-6, y + 1e-10, z + 1e-8];
    let mut best = (0, f64::MIN);
    for (index, &vector) in measured.iter().enumerate() {
        let closeness = dot(vector, nudged);
        if closeness > best.1 {
            best = (index, closeness);
        }
    }
    best.0
}

/// In degrees.
pub(super) fn gap(measured: &[[f64; 3]], vector: [f64; 3]) -> f64 {
    dot(vector, measured[nearest(measured, vector)]).min(1.0).acos().to_degrees()
}

/// The nearest direction to each cell of the cube.
pub(super) fn cube(measured: &[[f64; 3]]) -> Vec<u16> {
    (0..6 * CELLS * CELLS).map(|cell| nearest(measured, cell_centre(cell)) as u16).collect()
}

/// The largest gap anywhere on the sphere, to within a few degrees.
pub(super) fn widest_gap(measured: &[[f64; 3]]) -> f64 {
    (0..6 * CELLS * CELLS).step_by(37).map(|cell| gap(measured, cell_centre(cell))).fold(0.0, f64::max)
}

fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The corners of the Delaunay triangle round a direction, each with its weight. On a line between
/// two measurements there are two, and outside the measured part of the sphere there is the nearest.
pub(super) fn surrounding(measured: &[[f64; 3]], target: [f64; 3]) -> Vec<(usize, f64)> {
    let mut near: Vec<_> = (0..measured.len()).collect();
    near.sort_by(|&a, &b| dot(measured[b], target).total_cmp(&dot(measured[a], target)));
    near.truncate(CANDIDATES);
    let mut sets = Vec::new();
    for (first, &i) in near.iter().enumerate() {
        for (second, &j) in near.iter().enumerate().skip(first + 1) {
            let (a, b) = (measured[i], measured[j]);
            // The normal is a third corner that has no weight if the target lies between the two.
            let thirds =
                near[second + 1..].iter().map(|&k| (Some(k), measured[k])).chain([(None, cross(a, b))]);
            for (k, c) in thirds {
                let volume = dot(cross(a, b), c);
                let [u, v, w] =
                    [cross(b, c), cross(c, a), cross(a, b)].map(|side| dot(side, target) / volume);
                if volume.abs() > 1e-9 && u.min(v).min(w) > -1e-9 && (k.is_some() || w < 1e-6) {
                    sets.push([(i, u), (j, v)].into_iter().chain(k.map(|k| (k, w))).collect::<Vec<_>>());
                }
            }
        }
    }
    // The Delaunay triangle is the one that lies closest under the sphere.
    let total = |set: &Vec<(usize, f64)>| set.iter().map(|corner| corner.1).sum::<f64>();
    let Some(best) = sets.iter().min_by(|a, b| total(a).total_cmp(&total(b))) else {
        return vec![(nearest(measured, target), 1.0)];
    };
    best.iter()
        .filter(|corner| corner.1 > 1e-6)
        .map(|&(index, weight)| (index, weight / total(best)))
        .collect()
}

#[inline(always)]
pub(super) fn cell_of(vector: [f64; 3]) -> usize {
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
