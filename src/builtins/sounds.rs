//! Where sounds come from.

use std::sync::Arc;

use super::*;
use crate::error::ensure;
use crate::signal::recording::Recording;
use crate::signal::synth::{Noise, Tone};
use crate::signal::{pascals, samples};

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "click",
        about: "A one-sample click. Its level is that of its peak.",
        example: "click()",
        parameters: &[LEVEL.or(|| Value::number(85.0, Dimension::Level))],
        returns: Returns::Always(SOUND),
        behaviour: Behaviour::Plain(|call| {
            signal(Step::Click { pressure: pascals(call.arguments[0].get()?) })
        }),
    },
    Builtin {
        name: "tone",
        about: "A sine tone, with no ramps.",
        example: "tone(500 Hz, 200 ms)",
        parameters: &[
            needs("frequency", FREQUENCY).between(1.0, NYQUIST - 50.0),
            DURATION,
            USUAL_LEVEL,
            needs("phase", ANGLE).or(|| Value::number(0.0, Dimension::Angle)),
        ],
        returns: Returns::Always(SOUND),
        behaviour: Behaviour::Plain(|call| {
            let (frequency, duration, level, phase): (f64, f64, f64, f64) = call.take()?;
            signal(Step::Tone {
                tone: Tone { frequency, phase: phase.to_radians(), pressure: pascals(level) },
                length: samples(duration) as usize,
            })
        }),
    },
    Builtin {
        name: "noise",
        about: "Gaussian noise with no energy outside its band; each call is a \
            new token. The slope is per octave: -3 dB is pink.",
        example: "noise(200 ms, 500 Hz .. 2 kHz)",
        parameters: &[
            DURATION,
            needs("band", BAND)
                .between(0.0, NYQUIST)
                .or(|| Value::Range(20.0, 20_000.0, Dimension::Frequency)),
            USUAL_LEVEL,
            needs("slope", GAIN).between(-24.0, 24.0).or(|| Value::number(0.0, Dimension::Gain)),
        ],
        returns: Returns::Always(SOUND),
        behaviour: Behaviour::Draw(|call| {
            let (duration, band, level, slope): (f64, (f64, f64), f64, f64) = call.take()?;
            ensure!(
                band.1 - band.0 >= 1.0,
                "a noise's band must be at least 1 Hz wide",
                hint = "for a single frequency, use `tone`"
            );
            signal(Step::Noise(Noise {
                length: samples(duration) as usize,
                band,
                slope,
                pressure: pascals(level),
                key: call.key,
            }))
        }),
    },
    Builtin {
        name: "silence",
        about: "No sound. Added to a shorter sound, it lengthens it.",
        example: "click() + silence(1 s)",
        parameters: &[DURATION],
        returns: Returns::Always(SOUND),
        behaviour: Behaviour::Plain(|call| {
            signal(Step::Silence { length: samples(call.arguments[0].get()?) as usize })
        }),
    },
    Builtin {
        name: "sound",
        about: "An audio file as a mono sound, set to a level. Stereo is mixed down.",
        example: "sound(\"voice.wav\")",
        parameters: &[needs("file", TEXT), USUAL_LEVEL],
        returns: Returns::Always(SOUND),
        behaviour: Behaviour::Plain(|call| at_level(file(call, true)?, call.arguments[1].get()?)),
    },
    Builtin {
        name: "recording",
        about: "A stereo file as a binaural sound, left ear first. Full scale is 94 dB SPL.",
        example: "recording(\"dummy_head.wav\")",
        parameters: &[needs("file", TEXT)],
        returns: Returns::Always(BINAURAL),
        behaviour: Behaviour::Plain(|call| signal(Step::Recording(file(call, false)?))),
    },
    Builtin {
        name: "headphones",
        about: "Plays sounds straight into the ears, with no head or room. The \
            left sound goes to both unless `right` is given.",
        example: "headphones(left: noise(1 s), right: noise(1 s))",
        parameters: &[needs("left", SOUND), needs("right", SOUND).optional()],
        returns: Returns::Always(BINAURAL),
        behaviour: Behaviour::Plain(|call| match call.take()? {
            (left, Some(right)) => signal(Step::Sum(vec![
                Signal::new(Step::Gain(left, [1.0, 0.0]))?,
                Signal::new(Step::Gain(right, [0.0, 1.0]))?,
            ])),
            (both, None) => Ok(Value::Signal(both)),
        }),
    },
];

fn file(call: &Call, mono: bool) -> Result<Arc<Recording>> {
    let path = call.path()?;
    let read = call.inputs.read(&path, if mono { "sound" } else { "recording" }, || {
        let recording = Recording::decode(&path.display().to_string(), crate::files::read(&path)?, mono)?;
        ensure!(
            mono || recording.channels == 2,
            "{} is mono, and a binaural recording needs two channels",
            path.display(),
            hint = "read it with `sound`, and place it with `at`"
        );
        Ok((recording.digest, signal(Step::Recording(Arc::new(recording)))?))
    })?;
    match read.get::<Signal>()?.step() {
        Step::Recording(recording) => Ok(recording.clone()),
        _ => unreachable!("only recordings are read for these purposes"),
    }
}

pub(super) fn at_level(recording: Arc<Recording>, level: f64) -> Result<Value> {
    ensure!(recording.rms() > 0.0, "{} is silent once its channels are mixed", recording.name);
    let gain = pascals(level) / recording.rms();
    signal(Step::Gain(Signal::new(Step::Recording(recording))?, [gain; 2]))
}
