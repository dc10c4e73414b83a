//! Directions, rooms and ears.

use std::sync::Arc;

use super::*;
use crate::acoustics::{
    self, Direction, Ears, Material, NEAREST_SOURCE, Place, REFERENCE_DISTANCE, Room, Shoebox,
};
use crate::error::ensure;

const ROOM: Accepts = Accepts::Is(Kind::Room);
const EARS: Accepts = Accepts::Is(Kind::Ears);
const MATERIAL: Accepts = Accepts::Is(Kind::Material);
const ELEVATION: Parameter = needs("elevation", ANGLE).between(-90.0, 90.0);

/// What a read-out reads in place of the listener's answer.
const SUBJECT: Parameter = needs("of", Accepts::OneOf(&[DIRECTION, SCENE])).optional();

fn free_field() -> Value {
    Value::Room(Arc::new(Room::FreeField))
}

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "at",
        about: "Places a sound. Azimuth is positive to the right. Its level \
            is the one that it has at 1.4 m.",
        example: "click() |> at(45 deg, elevation: 20 deg)",
        parameters: &[
            needs("sound", SOUND),
            needs("azimuth", BEARING),
            ELEVATION.optional(),
            needs("distance", LENGTH)
                .between(NEAREST_SOURCE, 1000.0)
                .or(|| Value::number(REFERENCE_DISTANCE, Dimension::Length)),
        ],
        returns: Returns::Always(SCENE),
        behaviour: Behaviour::Plain(|call| {
            let (sound, bearing, elevation, distance): (Signal, Direction, Option<f64>, f64) = call.take()?;
            ensure!(
                elevation.is_none() || matches!(call.arguments[1], Value::Number(_)),
                "a direction has its own elevation, so `elevation` cannot be given too"
            );
            signal(Step::At(
                sound,
                Place {
                    direction: Direction { elevation: elevation.unwrap_or(bearing.elevation), ..bearing },
                    distance,
                },
            ))
        }),
    },
    Builtin {
        name: "render",
        about: "Turns a scene into what reaches two ears. `play` does this \
            by itself, in a free field.",
        example: "click() |> at(30 deg) |> render(office)",
        parameters: &[
            needs("scene", SCENE),
            needs("room", ROOM).or(free_field),
            needs("ears", EARS).or(|| Value::Ears(Ears::kemar())),
        ],
        returns: Returns::Always(BINAURAL),
        behaviour: Behaviour::Plain(|call| {
            call.take()
                .and_then(|(scene, room, ears): (Signal, _, _)| scene.heard_in(&room, &ears))
                .map(Value::Signal)
        }),
    },
    Builtin {
        name: "room",
        about: "A box with a head in it, by default in the middle and 1.2 m \
            up. `walls` is one material, or four: at x = 0, x = X, y = 0 \
            and y = Y. A heading of 0 deg faces +x.",
        example: "room([6, 4, 3] m, walls: brick, floor: carpet_on_foam, ceiling: plaster_on_lath)",
        parameters: &[
            needs("size", Accepts::List(&LENGTH)).between(0.5, 1000.0),
            needs("walls", Accepts::OneOf(&[MATERIAL, Accepts::List(&MATERIAL)])),
            needs("floor", MATERIAL).optional(),
            needs("ceiling", MATERIAL).optional(),
            needs("head", Accepts::List(&LENGTH)).optional(),
            needs("heading", ANGLE).or(|| Value::number(0.0, Dimension::Angle)),
            needs("tail", TIME).or(|| Value::number(0.5, Dimension::Time)),
            needs("jitter", TRUTH).or(|| Value::Bool(true)),
        ],
        returns: Returns::Always(ROOM),
        behaviour: Behaviour::Plain(room),
    },
    Builtin {
        name: "material",
        about: "A surface, by the share of energy that it absorbs at 125, 250, \
            500, 1000, 2000 and 4000 Hz, or at all of them.",
        example: "material([0.1, 0.2, 0.4, 0.6, 0.7, 0.7])",
        parameters: &[needs("absorption", Accepts::OneOf(&[PLAIN, Accepts::List(&PLAIN)])).between(0.0, 1.0)],
        returns: Returns::Always(MATERIAL),
        behaviour: Behaviour::Plain(|call| {
            let bands = call.arguments[0].get().map(|everywhere: f64| [everywhere; 6]).or_else(|_| {
                exactly(call.arguments[0].get()?, "absorption is given in octaves from 125 Hz to 4 kHz")
            })?;
            Ok(Value::Material(Arc::new(Material(bands))))
        }),
    },
    Builtin {
        name: "free_field",
        about: "No room at all: only the direct sound arrives.",
        example: "click() |> at(30 deg) |> render(free_field)",
        parameters: &[],
        returns: Returns::Always(ROOM),
        behaviour: Behaviour::Constant(|| Ok(free_field())),
    },
    Builtin {
        name: "kemar",
        about: "The ears of the KEMAR mannequin, measured in 710 directions \
            from -40 deg upwards (Gardner & Martin 1994).",
        example: "click() |> at(30 deg) |> render(ears: kemar)",
        parameters: &[],
        returns: Returns::Always(EARS),
        behaviour: Behaviour::Constant(|| Ok(Value::Ears(Ears::kemar()))),
    },
    Builtin {
        name: "reach",
        about: "The distance from the head to the first surface in a \
            direction. In a free field it is endless.",
        example: "reach(office, 90 deg)",
        parameters: &[needs("room", ROOM), needs("direction", BEARING)],
        returns: Returns::Always(LENGTH),
        behaviour: Behaviour::Plain(|call| {
            call.take().map(|(room, direction): (Arc<Room>, _)| {
                Value::number(room.reach(direction), Dimension::Length)
            })
        }),
    },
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
        name: "direction",
        about: "After `ask`, the direction that the listener finds most \
            probable. Given a scene, the direction of its source.",
        example: "ask heard = direction()",
        parameters: &[SUBJECT],
        returns: Returns::Always(DIRECTION),
        behaviour: Behaviour::Readout(|call| read(call).map(Value::Direction)),
    },
    Builtin {
        name: "azimuth",
        about: "The azimuth of the listener's answer, or of a direction or \
            scene: from -180 to 180 deg, positive to the right.",
        example: "ask heard = azimuth()",
        parameters: &[SUBJECT],
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Readout(|call| {
            read(call).map(|direction| Value::number(direction.azimuth, Dimension::Angle))
        }),
    },
    Builtin {
        name: "elevation",
        about: "The elevation of the listener's answer, or of a direction or scene.",
        example: "ask heard = elevation()",
        parameters: &[SUBJECT],
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Readout(|call| {
            read(call).map(|direction| Value::number(direction.elevation, Dimension::Angle))
        }),
    },
    Builtin {
        name: "fold",
        about: "Mirrors an azimuth from behind to the front, so that \
            front-back confusions do not count.",
        example: "fold(150 deg)",
        parameters: &[needs("azimuth", ANGLE)],
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Plain(|call| {
            Ok(Value::number(acoustics::fold(call.arguments[0].get()?), Dimension::Angle))
        }),
    },
    Builtin {
        name: "angle",
        about: "The great-circle angle between two directions.",
        example: "angle(toward(30 deg, 10 deg), 0 deg)",
        parameters: &[needs("from", BEARING), needs("to", BEARING)],
        returns: Returns::Always(ANGLE),
        behaviour: Behaviour::Plain(|call| {
            call.take().map(|(from, to): (Direction, _)| Value::number(from.angle_to(to), Dimension::Angle))
        }),
    },
];

fn read(call: &Call) -> Result<Direction> {
    match &call.arguments[0] {
        Value::None => call
            .map
            .map(|map| map.peak())
            .ok_or_else(|| Error::new("the listener's answer can be read only after `ask`")),
        Value::Signal(scene) => scene.direction(),
        direction => direction.get(),
    }
}

fn room(call: &Call) -> Result<Value> {
    let (size, walls, floor, ceiling, head, heading, tail, jitter) = call.take()?;
    let (walls, floor, ceiling): (Value, Option<Material>, Option<Material>) = (walls, floor, ceiling);
    let head: Option<Vec<f64>> = head;
    let size: [f64; 3] = exactly(size, "`size` is the length, width and height")?;
    let head = head.map_or(Ok([size[0] / 2.0, size[1] / 2.0, 1.2]), |head| {
        exactly(head, "`head` is a position along the length, width and height")
    })?;
    let all_walls = walls.get::<Material>().ok();
    let [a, b, c, d] = all_walls.map_or_else(
        || exactly(walls.get()?, "`walls` has a material for each wall"),
        |material| Ok([material; 4]),
    )?;
    let horizontal = floor.or(all_walls).zip(ceiling.or(all_walls));
    let (floor, ceiling) = horizontal
        .ok_or_else(|| Error::new("a room whose walls differ needs its `floor` and `ceiling` too"))?;
    Ok(Value::Room(Arc::new(Room::shoebox(Shoebox {
        size,
        surfaces: [a, b, c, d, floor, ceiling],
        head,
        heading,
        tail,
        jitter,
    })?)))
}
