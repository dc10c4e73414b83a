//! Directions, and the angles between them.

use super::space::ELEVATION;
use super::*;
use crate::acoustics::{self, Direction};

pub(super) const CHOICES: Accepts = Accepts::List(&BEARING);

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

pub(super) fn degrees(angle: f64) -> Result<Value> {
    Ok(Value::number(angle, Dimension::Angle))
}

pub(super) fn nearest(direction: Direction, choices: &Value) -> Result<Value> {
    let gaps =
        choices.get::<Vec<Direction>>()?.into_iter().map(|choice| choice.angle_to(direction)).enumerate();
    let best = gaps.reduce(|best, next| if next.1 < best.1 - 1e-9 { next } else { best });
    Ok(choices.items()?
        [best.ok_or_else(|| Error::new("there is nothing to choose `among`: the list is empty"))?.0]
        .clone())
}
