//! Places and rooms.

use std::sync::Arc;

use super::*;
use crate::acoustics::{
    Direction, Ears, Material, MeasuredRoom, NEAREST_SOURCE, Place, REFERENCE_DISTANCE, Room, Shoebox,
};
use crate::digest::Digest;
use crate::error::ensure;

const MATERIAL: Accepts = Accepts::Is(Kind::Material);
pub(super) const ELEVATION: Parameter = needs("elevation", ANGLE).between(-90.0, 90.0);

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
        name: "turned",
        about: "The same room, with the head turned to the right. Sources are still placed relative to the \
            head.",
        example: "office |> turned(30 deg)",
        parameters: &[needs("room", ROOM), needs("angle", ANGLE)],
        returns: Returns::First,
        behaviour: Behaviour::Plain(|call| {
            let (room, angle): (Arc<Room>, f64) = call.take()?;
            Ok(Value::Room(match &*room {
                Room::FreeField => room,
                Room::Shoebox(own) => {
                    Arc::new(Room::shoebox(Shoebox { heading: own.heading + angle, ..**own })?)
                }
                Room::Measured(_) => return Err(Error::new("the head cannot be turned in a measured room")),
            }))
        }),
    },
    Builtin {
        name: "measured_rooms",
        about: "The rooms whose responses a folder holds, as stereo files. Its index.csv has the columns \
            `file`, `azimuth_deg` (positive to the right) and `distance_m`, and may have \
            `elevation_deg` and `room`. Each room at each distance is one item, and keeps the head \
            that it was measured with.",
        example: "click() |> at(30 deg, distance: 2 m) |> render(measured_rooms(\"my_rooms\")[1])",
        parameters: &[needs("folder", TEXT)],
        returns: Returns::Always(Accepts::List(&ROOM)),
        behaviour: Behaviour::Plain(|call| {
            let path = call.path()?;
            call.inputs.read(&path, "rooms", || {
                let rooms = MeasuredRoom::all(&path)?;
                let room = |room| Value::Room(Arc::new(Room::Measured(Arc::new(room))));
                Ok((Digest::of(&rooms), Value::list(rooms.into_iter().map(room))?))
            })
        }),
    },
    Builtin {
        name: "has_loudspeaker",
        about: "Whether a measured room has a response for a direction. Other rooms have one for all.",
        example: "has_loudspeaker(office, 150 deg)",
        parameters: &[needs("room", ROOM), needs("direction", BEARING)],
        returns: Returns::Always(TRUTH),
        behaviour: Behaviour::Plain(|call| {
            let (room, direction): (Arc<Room>, _) = call.take()?;
            Ok(Value::Bool(!matches!(&*room, Room::Measured(room) if room.loudspeaker(direction).is_none())))
        }),
    },
    Builtin {
        name: "loudspeaker_distance",
        about: "The distance at which a room was measured. For other rooms it is `usual`.",
        example: "loudspeaker_distance(office, usual: 1.5 m)",
        parameters: &[
            needs("room", ROOM),
            needs("usual", LENGTH).or(|| Value::number(REFERENCE_DISTANCE, Dimension::Length)),
        ],
        returns: Returns::Always(LENGTH),
        behaviour: Behaviour::Plain(|call| {
            let (room, usual): (Arc<Room>, _) = call.take()?;
            Ok(Value::number(
                if let Room::Measured(room) = &*room { room.distance } else { usual },
                Dimension::Length,
            ))
        }),
    },
];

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
