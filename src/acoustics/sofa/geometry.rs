//! Where a SOFA file's sources are, as its listener sees them.

use hdf5_reader::Hdf5File;

use super::numbers;
use crate::acoustics::direction::dot;
use crate::acoustics::{Direction, Place};
use crate::error::{Result, ensure};

type Point = [f64; 3];

fn attribute(file: &Hdf5File, variable: &str, name: &str) -> Option<String> {
    file.dataset(variable)
        .and_then(|own| own.attribute(name)?.read_string())
        .ok()
        .map(|text| text.to_lowercase())
}

/// A variable's points, in cartesian coordinates. `like` is the variable whose attributes say how they are
/// written.
fn points(file: &Hdf5File, name: &str, like: &str, is_bearing: bool) -> Result<Vec<Point>> {
    if file.dataset(name).is_err() {
        return Ok(Vec::new());
    }
    let mut values = numbers(file, name)?;
    if values.ndim() == 3 {
        // By emitter, coordinate and measurement.
        ensure!(values.shape()[2] == 1, "its `{name}` moves, which locx does not read");
        values = values.remove_axis(ndarray::Axis(2));
    }
    ensure!(values.shape().last() == Some(&3), "its `{name}` does not have three coordinates");
    let (kind, units) = (attribute(file, like, "Type"), attribute(file, like, "Units").unwrap_or_default());
    let is_spherical = kind
        .map_or(name == "SourcePosition" && !units.starts_with("met"), |kind| !kind.starts_with("cartesian"));
    let degrees = if units.starts_with("rad") { 1f64.to_degrees() } else { 1.0 };
    let point = |&[azimuth, elevation, radius]: &Point| {
        // SOFA counts azimuth to the left. Some files give a direction and no distance.
        let radius = if radius == 0.0 && is_bearing { 1.0 } else { radius };
        Direction::new(-degrees * azimuth, degrees * elevation).vector().map(|part| part * radius)
    };
    let values: Vec<_> = values.into_iter().collect();
    Ok(values.as_chunks().0.iter().map(|own| if is_spherical { point(own) } else { *own }).collect())
}

fn unit(vector: Point) -> Option<Point> {
    let length = dot(vector, vector).sqrt();
    (length > 1e-9).then(|| vector.map(|part| part / length))
}

/// Where the loudspeakers of a file's source are, relative to it.
pub(super) fn emitters(file: &Hdf5File) -> Result<Vec<Point>> {
    points(file, "EmitterPosition", "EmitterPosition", false)
}

/// For each measurement, the place of each emitter. Without any, it is the place of the source.
pub(super) fn places(file: &Hdf5File, measurements: usize, emitters: &[Point]) -> Result<Vec<Place>> {
    let each = |name: &str, like: &str, usual: Point| {
        let points = points(file, name, like, name == "SourcePosition" && emitters.is_empty())?;
        ensure!(
            [0, 1, measurements].contains(&points.len()),
            "it has {measurements} measurements, and {} of `{name}`",
            points.len()
        );
        Result::Ok(move |index: usize| points.get(index).or(points.first()).copied().unwrap_or(usual))
    };
    let (source, head) = (
        each("SourcePosition", "SourcePosition", [0.0; 3])?,
        each("ListenerPosition", "ListenerPosition", [0.0; 3])?,
    );
    let (view, up) =
        (each("ListenerView", "ListenerView", [0.0; 3])?, each("ListenerUp", "ListenerView", [0.0; 3])?);
    let mut places = Vec::new();
    for index in 0..measurements {
        let ahead = unit(view(index)).unwrap_or([1.0, 0.0, 0.0]);
        let left_of =
            |up: Point| unit([1, 2, 0].map(|a| up[a] * ahead[(a + 1) % 3] - up[(a + 1) % 3] * ahead[a]));
        let left = left_of(up(index)).or(left_of([0.0, 0.0, 1.0])).unwrap_or([0.0, 1.0, 0.0]);
        let above = [1, 2, 0].map(|a| ahead[a] * left[(a + 1) % 3] - ahead[(a + 1) % 3] * left[a]);
        for emitter in if emitters.is_empty() { &[[0.0; 3]] } else { emitters } {
            let path = [0, 1, 2].map(|axis| source(index)[axis] + emitter[axis] - head(index)[axis]);
            ensure!(
                unit(path).is_some(),
                "its measurement {} has no direction: the source is where the listener is",
                index + 1
            );
            let direction = Direction::along([ahead, left, above].map(|axis| dot(axis, path)));
            places.push(Place { direction, distance: dot(path, path).sqrt() });
        }
    }
    Ok(places)
}
