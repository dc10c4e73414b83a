//! Rooms whose responses were recorded through a head, loudspeaker by loudspeaker.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::{Direction, Place};
use crate::digest::Digest;
use crate::error::{Error, Result, ensure};
use crate::quantity::Dimension::{Angle, Length};
use crate::sheet::Sheet;
use crate::signal::Frame;
use crate::signal::recording::Recording;

/// How far a source may lie from its loudspeaker, in degrees and in metres.
const SLACK: (f64, f64) = (0.5, 0.05);

/// The longest response, in seconds.
const LONGEST: f64 = 10.0;

/// One room, with its loudspeakers at one distance.
#[derive(Debug, Serialize)]
pub struct MeasuredRoom {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub distance: f64,
    #[serde(skip)]
    responses: Vec<(Direction, Recording)>,
    /// Makes the mean energy of a response 1, so that a source has about its stated level.
    #[serde(skip)]
    gain: f32,
    digest: Digest,
}

impl PartialEq for MeasuredRoom {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl MeasuredRoom {
    /// The rooms that a folder's index lists.
    pub fn all(folder: &Path) -> Result<Vec<Self>> {
        let index = folder.join("index.csv");
        let bytes = crate::files::read(&index).map_err(|error| {
            error.hint(
                "a folder of room responses lists them there, with `file`, `azimuth_deg` and `distance_m`",
            )
        })?;
        let mut rooms = BTreeMap::<_, (f64, Vec<(Direction, Recording)>)>::new();
        for (room, Place { direction, distance }, name) in
            listed(&bytes).map_err(|error| error.within(index.display()))?
        {
            let path = folder.join(name);
            let response = Recording::decode(&path.display().to_string(), crate::files::read(&path)?, false)?;
            ensure!(response.channels == 2, "{} is mono, and a head has two ears", path.display());
            ensure!(
                crate::signal::seconds(response.length() as i64) <= LONGEST,
                "{} is longer than the limit of {LONGEST} s",
                path.display()
            );
            let (_, responses) =
                rooms.entry(format!("{room} at {distance} m")).or_insert((distance, Vec::new()));
            ensure!(
                responses.iter().all(|known| known.0.angle_to(direction) > SLACK.0),
                "{} has the same room, direction and distance as an earlier response",
                path.display()
            );
            responses.push((direction, response));
        }
        ensure!(!rooms.is_empty(), "{} lists no responses", index.display());
        let room = |(name, (distance, responses)): (String, (f64, Vec<(Direction, Recording)>))| {
            let energy: f64 = responses.iter().flat_map(|(_, response)| &response.profile).sum();
            let (gain, digest) =
                ((responses.len() as f64 / energy).sqrt() as f32, Digest::of(&(distance, &responses)));
            Self { name, distance, responses, gain, digest }
        };
        Ok(rooms.into_iter().map(room).collect())
    }

    pub fn loudspeaker(&self, direction: Direction) -> Option<&Recording> {
        self.responses.iter().find(|known| known.0.angle_to(direction) <= SLACK.0).map(|known| &known.1)
    }

    pub(super) fn admit(&self, Place { direction, distance }: Place) -> Result<()> {
        ensure!(
            self.loudspeaker(direction).is_some(),
            "{} has no loudspeaker at azimuth {} deg, elevation {} deg",
            self.name,
            direction.azimuth,
            direction.elevation,
            hint = "leave such trials out with `skip not has_loudspeaker(room, direction)`"
        );
        ensure!(
            (distance - self.distance).abs() <= SLACK.1,
            "the source is {distance} m away, and this room is {}",
            self.name,
            hint = "place it with `at(direction, distance: loudspeaker_distance(room))`"
        );
        Ok(())
    }

    pub(super) fn response(&self, direction: Direction) -> Vec<Frame> {
        self.loudspeaker(direction)
            .iter()
            .flat_map(|response| response.frames_from(0))
            .map(|frame| frame * self.gain)
            .collect()
    }
}

/// The room, place and file of each row. Azimuth is positive to the right.
fn listed(index: &[u8]) -> Result<Vec<(String, Place, String)>> {
    let sheet = Sheet::read(index, "file")?;
    let (file, azimuth) = (sheet.needed("file")?, sheet.needed("azimuth")?);
    let (distance, elevation, room) =
        (sheet.needed("distance")?.or_in("m"), sheet.column("elevation")?, sheet.column("room")?);
    let row = |line| {
        let elevation = elevation.map_or(Ok(0.0), |column| sheet.number(line, column, Angle))?;
        let direction = Direction::new(sheet.number(line, azimuth, Angle)?, elevation);
        let place = Place { direction, distance: sheet.number(line, distance, Length)? };
        let room = room.map_or("a measured room".into(), |column| line.cells[column.index].clone());
        Ok::<_, Error>((room, place, line.cells[file.index].clone()))
    };
    sheet.rows.iter().map(row).collect()
}
