//! Measurements of sounds. They are the only built-ins that have anything rendered.

use super::*;
use crate::signal::measure::Measurement;

const HEARD: Parameter = needs("sound", BINAURAL);
const ANY_SOUND: Parameter = needs("sound", Accepts::OneOf(&[SOUND, BINAURAL]));
const WITHIN: Parameter =
    needs("band", BAND).between(0.0, NYQUIST).or(|| Value::Range(20.0, 20_000.0, Dimension::Frequency));
const REACH: Parameter = needs("reach", TIME).between(1e-5, 0.1).or(|| Value::number(1e-3, Dimension::Time));

const SILENT: &str = "an ear is silent in this band";

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "measure_itd",
        about: "The lag, up to `reach`, at which the ears correlate best within a band. It is positive if \
            the right ear leads.",
        example: "click() |> at(30 deg) |> render |> measure_itd(500 Hz .. 1 kHz)",
        parameters: &[HEARD, WITHIN, REACH],
        returns: Returns::Always(TIME),
        behaviour: Behaviour::Plain(|call| {
            let (_, band, reach): (Signal, _, _) = call.take()?;
            measure(call, Measurement::Itd { band, reach }, Dimension::Time, SILENT)
        }),
    },
    Builtin {
        name: "measure_ild",
        about: "How much more power the right ear has than the left, within a band.",
        example: "click() |> at(30 deg) |> render |> measure_ild(4 kHz .. 16 kHz)",
        parameters: &[HEARD, WITHIN],
        returns: Returns::Always(GAIN),
        behaviour: Behaviour::Plain(|call| {
            measure(call, Measurement::Ild { band: call.arguments[1].get()? }, Dimension::Gain, SILENT)
        }),
    },
    Builtin {
        name: "measure_level",
        about: "A sound's RMS level from onset to offset, with the power of two ears averaged.",
        example: "noise(1 s) |> lowpass(1 kHz) |> measure_level",
        parameters: &[ANY_SOUND],
        returns: Returns::Always(Accepts::Number(Dimension::Level)),
        behaviour: Behaviour::Plain(|call| {
            let duration = call.arguments[0].get::<Signal>()?.duration();
            measure(call, Measurement::Level { duration }, Dimension::Level, "the sound is silent")
        }),
    },
    Builtin {
        name: "coherence",
        about: "The highest correlation between the ears within a band, at any lag up to `reach`.",
        example: "noise(200 ms) |> at(30 deg) |> render(office) |> coherence",
        parameters: &[HEARD, WITHIN, REACH],
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Plain(|call| {
            let (_, band, reach): (Signal, _, _) = call.take()?;
            measure(call, Measurement::Coherence { band, reach }, Dimension::Plain, SILENT)
        }),
    },
    Builtin {
        name: "flatness",
        about: "The geometric over the arithmetic mean of the power spectrum within a band, in windows of \
            2,000 samples: near 1 for white noise, and near 0 for a tone.",
        example: "flatness(choose(starter), 20 Hz .. 8 kHz)",
        parameters: &[ANY_SOUND, WITHIN],
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Plain(|call| {
            measure(
                call,
                Measurement::Flatness { band: call.arguments[1].get()? },
                Dimension::Plain,
                "the sound is silent in this band",
            )
        }),
    },
    Builtin {
        name: "texture_match",
        about: "How well a `texture` has the statistics of its original, in the class of statistic in \
            which it does worst. 30 dB is good, and below 20 dB is poor.",
        example: "texture_match(noise(1 s), original: noise(1 s))",
        parameters: &[needs("sound", SOUND), needs("original", SOUND)],
        returns: Returns::Always(GAIN),
        behaviour: Behaviour::Plain(|call| {
            let frames = |index: usize| call.inputs.renderer.spanned(&call.arguments[index].get()?);
            Ok(Value::number(crate::texture::likeness(&frames(0)?, &frames(1)?)?, Dimension::Gain))
        }),
    },
    Builtin {
        name: "rt60",
        about: "The time in which a response to a click would decay by 60 dB, from its fall between -5 and \
            -25 dB.",
        example: "click() |> at(30 deg) |> render(office) |> bandpass(around(1 kHz, 1 oct)) |> rt60",
        parameters: &[ANY_SOUND],
        returns: Returns::Always(TIME),
        behaviour: Behaviour::Plain(|call| {
            measure(
                call,
                Measurement::Rt60,
                Dimension::Time,
                "the response has no decay, or its room's `tail` cuts the decay short",
            )
        }),
    },
    Builtin {
        name: "direct_to_reverberant",
        about: "In a response to a click, the energy up to 2.5 ms after the direct sound over all that \
            follows.",
        example: "click() |> at(30 deg) |> render(office) |> direct_to_reverberant",
        parameters: &[ANY_SOUND],
        returns: Returns::Always(GAIN),
        behaviour: Behaviour::Plain(|call| {
            measure(
                call,
                Measurement::DirectToReverberant,
                Dimension::Gain,
                "nothing follows the direct sound",
            )
        }),
    },
];

fn measure(
    call: &Call,
    measurement: Measurement,
    dimension: Dimension,
    otherwise: &'static str,
) -> Result<Value> {
    Ok(Value::found(
        call.inputs.renderer.measure(&call.arguments[0].get()?, measurement)?,
        dimension,
        otherwise,
    ))
}
