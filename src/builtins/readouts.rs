//! The ways to read a listener's map. Of a person, each asks a question instead.

use super::directions::{CHOICES, degrees, nearest};
use super::*;
use crate::acoustics::Direction;
use crate::error::ensure;
use crate::people::{Question, Topic};

const INTERVAL: Accepts = Accepts::Is(Kind::Interval);
const AMONG: Parameter = needs("among", CHOICES).optional();
const BOTH: &[Parameter] = &[needs("first", INTERVAL), needs("second", INTERVAL)];

/// `of` is read in place of the listener's answer, or names one of several things that were played.
const READOUT: &[Parameter] = &[needs("of", Accepts::OneOf(&[DIRECTION, SCENE, INTERVAL])).optional(), AMONG];

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "direction",
        about: "After `ask`, the peak of the listener's map, or its best `among` some choices. \
            Given a scene, the direction of its source.",
        example: "ask heard = direction()",
        parameters: READOUT,
        returns: Returns::Always(DIRECTION),
        behaviour: Behaviour::Readout(|call| {
            read(call, &[Topic::Azimuth, Topic::Elevation]).map(Value::Direction)
        }),
    },
    Builtin {
        name: "azimuth",
        about: "The azimuth of the listener's answer, or of a direction or \
            scene: from -180 to 180 deg, positive to the right.",
        example: "ask heard = azimuth(among: frontal)",
        parameters: READOUT,
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Readout(|call| degrees(read(call, &[Topic::Azimuth])?.azimuth)),
    },
    Builtin {
        name: "elevation",
        about: "The elevation of the listener's answer, or of a direction or scene.",
        example: "ask heard = elevation()",
        parameters: READOUT,
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Readout(|call| degrees(read(call, &[Topic::Elevation])?.elevation)),
    },
    Builtin {
        name: "mean_azimuth",
        about: "The mean azimuth of the listener's map, weighted by probability. Unlike the peak, it is \
            not tied to a grid.",
        example: "ask heard = mean_azimuth(among: frontal)",
        parameters: &[needs("of", INTERVAL).optional(), AMONG],
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Readout(|call| match call.interview {
            Some(interview) => degrees(pointed(call, interview, Topic::Azimuth)?[0]),
            None => degrees(map_of(call, 0)?.mean_azimuth(among(call)?.as_deref())?),
        }),
    },
    Builtin {
        name: "strength",
        about: "The value of the listener's map at a direction: a probability, a density or a score.",
        example: "ask ahead = strength(at: 0 deg)",
        parameters: &[needs("of", INTERVAL).optional(), needs("at", BEARING)],
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Readout(|call| map_of(call, 0)?.value_at(call.arguments[1].get()?).map(plain)),
    },
    Builtin {
        name: "active",
        about: "For a listener who hears several sources, the directions at which its map is at least \
            `ratio` times its highest: the strongest first, and no more than `most`.",
        example: "vary listener in [counter]\nplay noise(100 ms) |> at(30 deg)\nask units = \
            count(active(ratio: 10%))",
        parameters: &[
            needs("of", INTERVAL).optional(),
            AMONG,
            needs("ratio", PLAIN).between(0.0, 1.0),
            needs("most", PLAIN).counting(1, 100_000).or(|| plain(8.0)),
        ],
        returns: Returns::Always(Accepts::List(&DIRECTION)),
        behaviour: Behaviour::Readout(|call| {
            let (_, _, ratio, most): (Value, Value, _, _) = call.take()?;
            let found = match call.interview {
                Some(interview) => pointed(call, interview, Topic::Sources)?
                    .into_iter()
                    .map(|own| Direction::new(own, 0.0))
                    .collect(),
                None => map_of(call, 0)?.active(ratio, among(call)?.as_deref())?,
            };
            Value::list(found.into_iter().take(most).map(Value::Direction))
        }),
    },
    Builtin {
        name: "movement",
        about: "1 if the second of two things that were played is heard to the right of the first, and -1 \
            if to \
                the left. It compares the mean azimuths of the maps' frontal horizons.",
        example: "vary listener in [natural]\nplay a = click() |> at(0 deg)\nplay b = click() |> at(10 deg)\n\
                  ask moved = movement(a, b)",
        parameters: BOTH,
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Readout(|call| {
            if let Some(interview) = call.interview {
                return choice(call, interview, Topic::Movement, [-1.0, 1.0]);
            }
            let frontal: Vec<_> = (-18..=18).map(|step| Direction::new(5.0 * f64::from(step), 0.0)).collect();
            let [first, second] = [0, 1].map(|which| map_of(call, which)?.mean_azimuth(Some(&frontal)));
            let shift = second? - first?;
            Ok(plain(if crate::quantity::same(shift, 0.0) { 0.0 } else { shift.signum() }))
        }),
    },
    Builtin {
        name: "detected",
        about: "Which of two things that were played holds a signal: 1 or 2. It is the one of which \
                `canceller` can cancel less.",
        example: "vary listener in [canceller]\nplay a = noise(300 ms) |> headphones\n\
                  play b = (noise(300 ms) + tone(500 Hz, 300 ms)) |> headphones\nask chosen = detected(a, b)",
        parameters: BOTH,
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Readout(|call| match call.interview {
            Some(interview) => choice(call, interview, Topic::Detection, [1.0, 2.0]),
            None => {
                Ok(plain(if map_of(call, 0)?.residue()? >= map_of(call, 1)?.residue()? { 1.0 } else { 2.0 }))
            }
        }),
    },
];

/// Which of the things that were played an argument names.
fn interval(call: &Call, argument: usize) -> Option<usize> {
    if let Value::Interval(interval) = call.arguments[argument] { Some(interval) } else { None }
}

fn map_of<'a>(call: &Call<'a>, argument: usize) -> Result<Map<'a>> {
    ensure!(
        call.interview.is_none(),
        "a person has no map of directions to read a strength from",
        hint = "people can answer `azimuth`, `elevation`, `direction`, `active`, `movement` and `detected`"
    );
    let map = match (interval(call, argument), call.maps) {
        (Some(interval), maps) => maps.get(interval),
        (None, [only]) => Some(only),
        (None, []) => None,
        _ => return Err(Error::new("a trial plays several things here, so a read-out must name one")),
    };
    map.copied().ok_or_else(|| Error::new("the listener's answer can be read only after `ask`"))
}

fn among(call: &Call) -> Result<Option<Vec<Direction>>> {
    call.arguments[1].get()
}

/// A person chooses between the two intervals, which they hear in the order of the `play` lines.
fn choice(call: &Call, interview: &Interview, topic: Topic, mut options: [f64; 2]) -> Result<Value> {
    let chosen = interview.answer(Question { topic, interval: None, options: options.into() })?[0];
    let place = usize::from(chosen == options[1]);
    if interval(call, 0) > interval(call, 1) {
        options.reverse();
    }
    Ok(plain(options[place]))
}

/// A person points at angles: those of the choices, or else any in steps of 5 deg round or 10 deg up.
fn pointed(call: &Call, interview: &Interview, topic: Topic) -> Result<Vec<f64>> {
    let is_height = topic == Topic::Elevation;
    let mut options: Vec<_> = match among(call)? {
        Some(choices) => {
            choices.iter().map(|own| if is_height { own.elevation } else { own.azimuth }).collect()
        }
        None if is_height => (-4..=9).map(|step| 10.0 * f64::from(step)).collect(),
        None => (-35..=36).map(|step| 5.0 * f64::from(step)).collect(),
    };
    options.sort_by(f64::total_cmp);
    options.dedup_by(|a, b| (*a - *b).abs() < 0.1);
    interview.answer(Question { topic, interval: interval(call, 0), options })
}

/// The direction that is heard, or that of the first argument. A person is asked only for the `wanted`
/// angles.
fn read(call: &Call, wanted: &[Topic]) -> Result<Direction> {
    let own = match (&call.arguments[0], call.interview) {
        (Value::None | Value::Interval(_), None) => return map_of(call, 0)?.peak(among(call)?.as_deref()),
        (Value::None | Value::Interval(_), Some(interview)) => {
            let angle = |topic| {
                if wanted.contains(&topic) {
                    pointed(call, interview, topic).map(|angles| angles[0])
                } else {
                    Ok(0.0)
                }
            };
            let pointed = Direction::new(angle(Topic::Azimuth)?, angle(Topic::Elevation)?);
            if wanted.len() == 1 {
                return Ok(pointed);
            }
            pointed
        }
        (Value::Signal(scene), _) => scene.direction()?,
        (direction, _) => direction.get()?,
    };
    if let Value::None = call.arguments[1] { Ok(own) } else { nearest(own, &call.arguments[1])?.get() }
}
