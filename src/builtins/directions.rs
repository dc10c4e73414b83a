//! Directions, and the ways to read one from a listener's map.

use super::space::ELEVATION;
use super::*;
use crate::acoustics::{self, Direction};

const INTERVAL: Accepts = Accepts::Is(Kind::Interval);
const CHOICES: Accepts = Accepts::List(&BEARING);
const AMONG: Parameter = needs("among", CHOICES).optional();

/// `of` is read in place of the listener's answer, or names one of several things that were played.
const READOUT: &[Parameter] = &[needs("of", Accepts::OneOf(&[DIRECTION, SCENE, INTERVAL])).optional(), AMONG];

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "toward",
        about: "A direction.",
        example: "toward(30 deg, 10 deg)",
        parameters: &[needs("azimuth", ANGLE), ELEVATION.or(|| Value::number(0.0, Dimension::Angle))],
        returns: Returns::Always(DIRECTION),
        behaviour: Behaviour::Plain(|call| {
            call.take().map(|(azimuth, elevation)| Value::Direction(Direction::new(azimuth, elevation)))
        }),
    },
    Builtin {
        name: "interaural",
        about: "The direction with this lateral and polar angle.",
        example: "interaural(lateral: 0 deg, polar: 120 deg)",
        parameters: &[needs("lateral", ANGLE).between(-90.0, 90.0), needs("polar", ANGLE)],
        returns: Returns::Always(DIRECTION),
        behaviour: Behaviour::Plain(|call| {
            call.take().map(|(lateral, polar)| Value::Direction(Direction::interaural(lateral, polar)))
        }),
    },
    Builtin {
        name: "direction",
        about: "After `ask`, the peak of the listener's map, or its best `among` some choices. \
            Given a scene, the direction of its source.",
        example: "ask heard = direction()",
        parameters: READOUT,
        returns: Returns::Always(DIRECTION),
        behaviour: Behaviour::Readout(|call| read(call).map(Value::Direction)),
    },
    Builtin {
        name: "azimuth",
        about: "The azimuth of the listener's answer, or of a direction or \
            scene: from -180 to 180 deg, positive to the right.",
        example: "ask heard = azimuth(among: frontal)",
        parameters: READOUT,
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Readout(|call| degrees(read(call)?.azimuth)),
    },
    Builtin {
        name: "elevation",
        about: "The elevation of the listener's answer, or of a direction or scene.",
        example: "ask heard = elevation()",
        parameters: READOUT,
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Readout(|call| degrees(read(call)?.elevation)),
    },
    Builtin {
        name: "mean_azimuth",
        about: "The mean azimuth of the listener's map, weighted by probability. Unlike the peak, it is \
            not tied to a grid.",
        example: "ask heard = mean_azimuth(among: frontal)",
        parameters: &[needs("of", INTERVAL).optional(), AMONG],
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Readout(|call| {
            degrees(map(call)?.mean_azimuth(call.arguments[1].get::<Option<Vec<_>>>()?.as_deref())?)
        }),
    },
    Builtin {
        name: "strength",
        about: "The value of the listener's map at a direction: a probability, a density or a score.",
        example: "ask ahead = strength(at: 0 deg)",
        parameters: &[needs("of", INTERVAL).optional(), needs("at", BEARING)],
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Readout(|call| map(call)?.value_at(call.arguments[1].get()?).map(plain)),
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
            let (_, among, ratio, most): (Value, Option<Vec<_>>, _, _) = call.take()?;
            Value::list(
                map(call)?.active(ratio, among.as_deref())?.into_iter().take(most).map(Value::Direction),
            )
        }),
    },
    Builtin {
        name: "nearest",
        about: "The item of a list, such as a loudspeaker, that lies nearest to a direction. Of two as \
            near, it is the first.",
        example: "nearest(toward(40 deg, 10 deg), ring(30 deg))",
        parameters: &[needs("direction", BEARING), needs("among", CHOICES)],
        returns: Returns::Computed(|given| given[1].item().unwrap_or(Type::Unknown)),
        behaviour: Behaviour::Plain(|call| nearest(call.arguments[0].get()?, &call.arguments[1])),
    },
    Builtin {
        name: "fold",
        about: "Mirrors an azimuth or a direction from behind to the front, so that \
            front-back confusions do not count.",
        example: "fold(150 deg)",
        parameters: &[needs("direction", BEARING)],
        returns: Returns::First,
        behaviour: Behaviour::Plain(|call| match call.arguments[0] {
            Value::Direction(own) => {
                Ok(Value::Direction(Direction { azimuth: acoustics::fold(own.azimuth), ..own }))
            }
            ref azimuth => degrees(acoustics::fold(azimuth.get()?)),
        }),
    },
    Builtin {
        name: "angle",
        about: "The great-circle angle between two directions.",
        example: "angle(toward(30 deg, 10 deg), 0 deg)",
        parameters: &[needs("from", BEARING), needs("to", BEARING)],
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Plain(|call| {
            call.take().and_then(|(from, to): (Direction, _)| degrees(from.angle_to(to)))
        }),
    },
    Builtin {
        name: "lateral",
        about: "A direction's angle from the median plane, positive to the right.",
        example: "lateral(toward(30 deg, 40 deg))",
        parameters: &[needs("direction", BEARING)],
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Plain(|call| degrees(call.arguments[0].get::<Direction>()?.lateral())),
    },
    Builtin {
        name: "polar",
        about: "A direction's angle round the axis through the ears, from -90 to 270 deg: 0 is ahead, 90 \
            above and 180 behind.",
        example: "polar(toward(180 deg, 40 deg))",
        parameters: &[needs("direction", BEARING)],
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Plain(|call| degrees(call.arguments[0].get::<Direction>()?.polar())),
    },
];

fn degrees(angle: f64) -> Result<Value> {
    Ok(Value::number(angle, Dimension::Angle))
}

fn map<'a>(call: &Call<'a>) -> Result<Map<'a>> {
    let map = match (&call.arguments[0], call.maps) {
        (Value::Interval(interval), maps) => maps.get(*interval),
        (_, [only]) => Some(only),
        (_, []) => None,
        _ => return Err(Error::new("a trial plays several things here, so a read-out must name one")),
    };
    map.copied().ok_or_else(|| Error::new("the listener's answer can be read only after `ask`"))
}

fn read(call: &Call) -> Result<Direction> {
    let own = match &call.arguments[0] {
        Value::None | Value::Interval(_) => {
            return map(call)?.peak(call.arguments[1].get::<Option<Vec<_>>>()?.as_deref());
        }
        Value::Signal(scene) => scene.direction()?,
        direction => direction.get()?,
    };
    if let Value::None = call.arguments[1] { Ok(own) } else { nearest(own, &call.arguments[1])?.get() }
}

fn nearest(direction: Direction, choices: &Value) -> Result<Value> {
    let gaps =
        choices.get::<Vec<Direction>>()?.into_iter().map(|choice| choice.angle_to(direction)).enumerate();
    let best = gaps.reduce(|best, next| if next.1 < best.1 - 1e-9 { next } else { best });
    Ok(choices.items()?
        [best.ok_or_else(|| Error::new("there is nothing to choose `among`: the list is empty"))?.0]
        .clone())
}
