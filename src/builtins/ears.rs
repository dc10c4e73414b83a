//! Ears as values.

use std::sync::Arc;

use walkdir::WalkDir;

use super::*;
use crate::acoustics::Ears;
use crate::digest::Digest;
use crate::error::ensure;
use crate::files::files_in;

const fn plug(side: &'static str) -> Parameter {
    needs(side, GAIN).between(0.0, 120.0).or(|| Value::number(0.0, Dimension::Gain))
}

pub(super) const ALL: &[Builtin] = &[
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
        name: "stand_in_ears",
        about: "A list of three other pairs of ears, measured within 45 deg of straight ahead, that stand \
            in for a database.",
        example: "click() |> at(30 deg) |> render(ears: stand_in_ears[1])",
        parameters: &[],
        returns: Returns::Always(Accepts::List(&EARS)),
        behaviour: Behaviour::Constant(|| Value::list(Ears::stand_ins().iter().cloned().map(Value::Ears))),
    },
    Builtin {
        name: "sofa",
        about: "The ears in a SOFA file. `mirrored` is for a file that counts azimuth the wrong way round.",
        example: "sofa(\"my_ears/first.sofa\")",
        parameters: &[needs("file", TEXT), needs("mirrored", TRUTH).or(NO)],
        returns: Returns::Always(EARS),
        behaviour: Behaviour::Plain(|call| read(call, &call.path()?)),
    },
    Builtin {
        name: "sofa_folder",
        about: "A list of the ears in a folder's SOFA files, each named after its file.",
        example: "sofa_folder(\"my_ears\")",
        parameters: &[needs("folder", TEXT), needs("mirrored", TRUTH).or(NO)],
        returns: Returns::Always(Accepts::List(&EARS)),
        behaviour: Behaviour::Plain(|call| {
            let folder = call.path()?;
            let files = files_in(WalkDir::new(&folder).follow_links(true), &["sofa"])
                .map_err(Error::at("read", &folder))?;
            ensure!(!files.is_empty(), "there is no SOFA file in {}", folder.display());
            Value::list(files.iter().map(|file| read(call, file)).collect::<Result<Vec<_>>>()?)
        }),
    },
    Builtin {
        name: "microphones",
        about: "Two bare microphones in place of a head, as ears. They are computed every 5 deg round and \
            10 deg up.",
        example: "click() |> at(30 deg) |> render(ears: microphones(15 cm))",
        parameters: &[needs("spacing", LENGTH)
            .between(0.01, 1.0)
            .or(|| Value::number(0.15, Dimension::Length))],
        returns: Returns::Always(EARS),
        behaviour: Behaviour::Plain(|call| Ok(Value::Ears(Ears::microphones(call.arguments[0].get()?)))),
    },
    Builtin {
        name: "smoothed",
        about: "Keeps the first terms of the cosine series of each response's log spectrum, and rebuilds it \
            with minimum phase and the same delay. One term is flat.",
        example: "kemar |> smoothed(16)",
        parameters: &[needs("ears", EARS), needs("terms", PLAIN).counting(1, 4096)],
        returns: Returns::First,
        behaviour: Behaviour::Plain(|call| {
            call.take().map(|(ears, terms): (Arc<Ears>, _)| Value::Ears(ears.smoothed(terms)))
        }),
    },
    Builtin {
        name: "windowed",
        about: "Ears whose responses end so long after their peaks, and fade over the last third of that time. \
            It cuts off the echoes of the place where they were measured.",
        example: "kemar |> windowed(3 ms)",
        parameters: &[needs("ears", EARS), needs("time", TIME).between(0.001, 60.0)],
        returns: Returns::First,
        behaviour: Behaviour::Plain(|call| {
            call.take().map(|(ears, time): (Arc<Ears>, _)| Value::Ears(ears.windowed(time)))
        }),
    },
    Builtin {
        name: "plugged",
        about: "Ears of which each loses so much, at all frequencies.",
        example: "kemar |> plugged(left: 20 dB)",
        parameters: &[needs("ears", EARS), plug("left"), plug("right")],
        returns: Returns::First,
        behaviour: Behaviour::Plain(|call| {
            call.take().map(|(ears, left, right): (Arc<Ears>, _, _)| Value::Ears(ears.plugged([left, right])))
        }),
    },
    Builtin {
        name: "interpolated",
        about: "Ears that blend the measurements round a source, where others take the nearest. Echoes \
            still take the nearest.",
        example: "click() |> at(2.5 deg) |> render(ears: interpolated(kemar))",
        parameters: &[needs("ears", EARS)],
        returns: Returns::First,
        behaviour: Behaviour::Plain(|call| {
            call.take().map(|(ears,): (Arc<Ears>,)| Value::Ears(ears.interpolated()))
        }),
    },
];

fn read(call: &Call, path: &Path) -> Result<Value> {
    let mirrored = call.arguments[1].get()?;
    call.inputs.read(path, if mirrored { "mirrored ears" } else { "ears" }, || {
        let (bytes, name) =
            (crate::files::read(path)?, path.file_stem().unwrap_or_default().to_string_lossy());
        let ears = Ears::from_sofa(&name, &bytes, mirrored).map_err(|error| error.within(path.display()))?;
        Ok((Digest::of_bytes(&bytes), Value::Ears(ears)))
    })
}
