//! A room from above, with the head, the sources and their first reflections.

use serde_json::{Value, json};

use crate::acoustics::{Echo, Placement, Room};

/// The plan's longer side, in pixels.
const SIDE: f64 = 220.0;

/// Reflections are drawn for at most this many sources.
const MOST_ECHOING: usize = 3;

const SURFACES: [&str; 6] = ["a wall", "a wall", "a wall", "a wall", "the floor", "the ceiling"];

/// Nothing, for a sound over headphones. Of several rooms, it shows the first.
pub(super) fn plan(placements: &[Placement]) -> Option<Value> {
    let room = placements.first()?.room();
    let placements: Vec<_> = placements.iter().filter(|own| own.room() == room).collect();
    let reach = 1.2 * placements.iter().map(|own| own.place().distance).fold(0.0, f64::max);
    let (size, head, heading) = match room {
        Room::Shoebox(room) => (room.size, room.head, room.heading),
        _ => ([2.0 * reach; 3], [reach; 3], 0.0),
    };
    // The room's first axis runs up the page, and its second to the left.
    let scale = SIDE / size[0].max(size[1]);
    let spot =
        |[x, y, _]: [f64; 3]| [size[1] - y, size[0] - x].map(|metres| (10.0 * scale * metres).round() / 10.0);
    let source = |(index, placement): (usize, &&Placement)| {
        let place = placement.place();
        let in_the_open = || (place.direction.vector().map(|part| reach + place.distance * part), Vec::new());
        let (position, mut echoes) = placement.first_echoes().unwrap_or_else(in_the_open);
        echoes.retain(|_| index < MOST_ECHOING);
        let echo = |Echo { surface, bounce, delay, gain }: &Echo| {
            let words = format!("{:.1} ms, {gain:.0} dB, from {}", 1e3 * delay, SURFACES[*surface]);
            json!({ "bounce": (*surface < 4).then(|| spot(*bounce)), "words": words })
        };
        json!({ "at": spot(position), "echoes": echoes.iter().map(echo).collect::<Vec<_>>() })
    };
    Some(json!({
        "name": if *room == Room::FreeField { "a free field".into() } else { room.to_string() },
        "has_walls": matches!(room, Room::Shoebox(_)),
        "size": spot([0.0; 3]),
        "head": spot(head),
        "heading": heading,
        "sources": placements.iter().enumerate().map(source).collect::<Vec<_>>(),
    }))
}
