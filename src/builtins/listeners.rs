//! The parts of a listener.

use std::sync::Arc;

use super::*;
use crate::acoustics::Direction;
use crate::ear::{Cochlea, FEWEST_FIBRES, Filters, NERVE_RATE, nerve_samples};
use crate::error::ensure;
use crate::listener::{ALGORITHMS, Cancellation, Layer, Method, Microphones, Output};

const LAYER: Returns = Returns::Always(Accepts::Is(Kind::Layer));
const PAIR: Accepts = Accepts::List(&PLAIN);
const WIDEST: usize = 16_384;

const EAR: Returns = Returns::Always(Accepts::Is(Kind::Cochlea));
const HEAD: Returns = Returns::Always(Accepts::Is(Kind::Head));
const CHANNELS: Parameter = needs("channels", PLAIN).counting(1, 128);
const SPAN: Parameter = needs("band", BAND).between(10.0, NYQUIST);
const PHASE_LOCKING: Parameter = needs("phase_locking", FREQUENCY)
    .between(10.0, NERVE_RATE as f64 / 2.0)
    .or(|| Value::number(Cochlea::USUAL.phase_locking, Dimension::Frequency));
const ROLL_OFF: Parameter = needs("roll_off", PLAIN).counting(1, 16).optional();
const INTERNAL_NOISE: Parameter = needs("internal_noise", GAIN).between(-120.0, 40.0).optional();
const FIBRES: Parameter = needs("fibres", PLAIN).counting(1, 100_000_000).optional();
const DIRECTIONS: Parameter = needs("directions", Accepts::List(&BEARING));

fn one() -> Value {
    plain(1.0)
}

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "cochlea",
        about: "The ear of Francl & McDermott (2022): half-cosine filters on the ERB scale, rectified, \
            low-passed at the limit of phase locking and raised to the power 0.3. With `roll_off`, the \
            low-pass is that many first-order stages, as in a hair cell. `internal_noise` is each \
            channel's own noise, relative to the channels' mean power. With `fibres`, the spikes of \
            that many nerve fibres take the place of the power, and people have about 32,000.",
        example: "cochlea(channels: 39, phase_locking: 1 kHz, roll_off: 7)",
        parameters: &[
            CHANNELS.or(|| plain(Cochlea::USUAL.channels as f64)),
            SPAN.or(|| Value::Range(Cochlea::USUAL.band.0, Cochlea::USUAL.band.1, Dimension::Frequency)),
            PHASE_LOCKING,
            ROLL_OFF,
            INTERNAL_NOISE,
            FIBRES,
        ],
        returns: EAR,
        behaviour: Behaviour::Plain(|call| ear(call, Filters::HalfCosine)),
    },
    Builtin {
        name: "gammatone",
        about: "Like `cochlea`, with causal gammatone filters of human bandwidths whose centres span the \
            band.",
        example: "gammatone(internal_noise: -60 dB)",
        parameters: &[
            CHANNELS.or(|| plain(40.0)),
            SPAN.or(|| Value::Range(40.0, 20_000.0, Dimension::Frequency)),
            PHASE_LOCKING,
            ROLL_OFF,
            INTERNAL_NOISE,
            FIBRES,
        ],
        returns: EAR,
        behaviour: Behaviour::Plain(|call| ear(call, Filters::Gammatone)),
    },
    Builtin {
        name: "conv",
        about: "A convolution over [channels, samples]. Its pool, if one follows, then batch \
            normalisation and ReLU come with it. `padded` adds silent channels, so that the kernel \
            takes none away. `relu_first` puts a bias and ReLU before the normalisation. \
            `apart` gives each ear half of the filters, which delays their integration.",
        example: "conv([3, 4], filters: 48, stride: [2, 2])",
        parameters: &[
            needs("kernel", PAIR).counting(1, 1024),
            needs("filters", PLAIN).counting(1, WIDEST),
            needs("stride", PAIR).counting(1, 64).or(|| Value::List([one(), one()].into())),
            needs("padded", TRUTH).or(NO),
            needs("relu_first", TRUTH).or(NO),
            needs("apart", TRUTH).or(NO),
        ],
        returns: LAYER,
        behaviour: Behaviour::Plain(|call| {
            let (kernel, filters, stride, padded, relu_first, apart) = call.take()?;
            layer(Layer::Conv {
                kernel: pair(kernel)?,
                stride: pair(stride)?,
                filters,
                padded,
                relu_first,
                apart,
            })
        }),
    },
    Builtin {
        name: "pool",
        about: "Keeps the largest value in each window of [channels, \
            samples] of the convolution before it.",
        example: "pool([1, 4])",
        parameters: &[needs("window", PAIR).counting(1, 16)],
        returns: LAYER,
        behaviour: Behaviour::Plain(|call| layer(Layer::Pool { window: pair(call.arguments[0].get()?)? })),
    },
    Builtin {
        name: "attend",
        about: "Averages over all time, with a learned weight for each \
            moment, so that a sound of any duration can be heard. Each \
            head weighs its own share of the features.",
        example: "attend(heads: 4)",
        parameters: &[needs("heads", PLAIN).counting(1, WIDEST).or(one)],
        returns: LAYER,
        behaviour: Behaviour::Plain(|call| layer(Layer::Attend { heads: call.arguments[0].get()? })),
    },
    Builtin {
        name: "strongest",
        about: "Keeps each feature's largest value over all time.",
        example: "strongest()",
        parameters: &[],
        returns: LAYER,
        behaviour: Behaviour::Plain(|_| layer(Layer::Strongest)),
    },
    Builtin {
        name: "unroll",
        about: "Lays all channels and moments side by side. The network then hears exactly this duration.",
        example: "unroll(1 s)",
        parameters: &[needs("duration", TIME).between(0.02, 10.0)],
        returns: LAYER,
        behaviour: Behaviour::Plain(|call| {
            layer(Layer::Unroll { samples: nerve_samples(call.arguments[0].get()?) })
        }),
    },
    Builtin {
        name: "dense",
        about: "A fully connected layer, with batch normalisation and ReLU, as in `conv`.",
        example: "dense(256)",
        parameters: &[needs("units", PLAIN).counting(1, WIDEST), needs("relu_first", TRUTH).or(NO)],
        returns: LAYER,
        behaviour: Behaviour::Plain(|call| {
            let (units, relu_first) = call.take()?;
            layer(Layer::Dense { units, relu_first })
        }),
    },
    Builtin {
        name: "dropout",
        about: "Silences this share of the activity at random, in training only.",
        example: "dropout(50%)",
        parameters: &[needs("share", PLAIN).between(0.0, 0.95)],
        returns: LAYER,
        behaviour: Behaviour::Plain(|call| layer(Layer::Dropout { share: call.arguments[0].get()? })),
    },
    Builtin {
        name: "classes",
        about: "A head that gives the probability of each of these directions.",
        example: "classes(ring(10 deg))",
        parameters: &[DIRECTIONS],
        returns: HEAD,
        behaviour: Behaviour::Plain(|call| head(call, Output::Classes)),
    },
    Builtin {
        name: "sigmoids",
        about: "A head for any number of sources, which says for each direction whether one is there.",
        example: "sigmoids(directions)",
        parameters: &[DIRECTIONS],
        returns: HEAD,
        behaviour: Behaviour::Plain(|call| head(call, Output::Sigmoids)),
    },
    Builtin {
        name: "von_mises",
        about: "A head for any number of sources: a mixture of von Mises densities in azimuth and \
            elevation, which learns by likelihood. Its map is the density at each direction.",
        example: "von_mises(directions, components: 8)",
        parameters: &[DIRECTIONS, needs("components", PLAIN).counting(1, 256).or(|| plain(8.0))],
        returns: HEAD,
        behaviour: Behaviour::Plain(|call| {
            head(call, Output::Mixture { components: call.arguments[1].get()? })
        }),
    },
    Builtin {
        name: "embedding",
        about: "A head that learns from head motion, and is told no direction. Each scene is heard in so \
            many `views`, with the world's `heading` drawn afresh. Views whose headings are `near` \
            learn to be alike, and all others to differ.",
        example: "embedding(64, views: 8, near: 10 deg)",
        parameters: &[
            needs("size", PLAIN).counting(2, WIDEST),
            needs("views", PLAIN).counting(2, 4096).or(|| plain(8.0)),
            needs("near", ANGLE).between(0.0, 180.0).or(|| Value::number(10.0, Dimension::Angle)),
        ],
        returns: HEAD,
        behaviour: Behaviour::Plain(|call| {
            call.take()
                .map(|(size, views, near)| Value::Head(Output::Embedding { size, views, near }, [].into()))
        }),
    },
    Builtin {
        name: "two_microphones",
        about: "A listener's `method`, in place of an ear and a network: SRP-PHAT, MUSIC, CSSM, WAVES or \
            TOPS. It takes the ears for two bare microphones, and cannot tell front from back.",
        example: "two_microphones(\"MUSIC\", spacing: 26 cm)",
        parameters: &[
            needs("algorithm", TEXT),
            needs("spacing", LENGTH).between(0.01, 2.0),
            needs("band", BAND)
                .between(0.0, NYQUIST)
                .or(|| Value::Range(30.0, 20_000.0, Dimension::Frequency)),
        ],
        returns: Returns::Always(Accepts::Is(Kind::Method)),
        behaviour: Behaviour::Plain(|call| {
            let (name, spacing, band): (Arc<str>, _, _) = call.take()?;
            let found = ALGORITHMS.into_iter().find(|known| known.0.eq_ignore_ascii_case(&name));
            let (_, algorithm) = found.ok_or_else(|| {
                let known = ALGORITHMS.map(|known| known.0).join(", ");
                Error::new(format!("there is no method called {name}"))
                    .hint(format!("the methods are {known}"))
            })?;
            Ok(Value::Method(Method::Microphones(Microphones { algorithm, spacing, band })))
        }),
    },
    Builtin {
        name: "cancellation",
        about: "A listener's `method` for detection: equalisation and cancellation (Durlach 1963) in the \
                auditory filter at one frequency. It answers `detected`, and the peak of its map is the \
                delay that cancels best, with half a period at 90 deg. The errors are standard \
                deviations for each ear.",
        example: "cancellation(500 Hz, gain_error: 0.25, time_error: 105 us)",
        parameters: &[
            needs("frequency", FREQUENCY).between(50.0, 16_000.0),
            needs("gain_error", PLAIN).between(0.001, 1.0),
            needs("time_error", TIME).between(0.0, 0.001),
        ],
        returns: Returns::Always(Accepts::Is(Kind::Method)),
        behaviour: Behaviour::Plain(|call| {
            let (centre, gain_error, time_error) = call.take()?;
            Ok(Value::Method(Method::Cancellation(Cancellation { centre, gain_error, time_error })))
        }),
    },
];

fn ear(call: &Call, filters: Filters) -> Result<Value> {
    let (channels, band, phase_locking, roll_off, internal_noise, fibres): (
        usize,
        (f64, f64),
        _,
        _,
        _,
        Option<usize>,
    ) = call.take()?;
    ensure!(band.1 - band.0 >= 10.0, "a cochlea's band must be at least 10 Hz wide");
    let fewest = FEWEST_FIBRES * channels;
    ensure!(
        fibres.is_none_or(|fibres| fibres >= fewest),
        "`fibres` must be at least {FEWEST_FIBRES} for each channel, which is {fewest} here"
    );
    Ok(Value::Cochlea(Arc::new(Cochlea {
        channels,
        band,
        phase_locking,
        filters,
        roll_off,
        internal_noise,
        fibres,
    })))
}

fn head(call: &Call, output: Output) -> Result<Value> {
    Ok(Value::Head(output, call.arguments[0].get::<Vec<Direction>>()?.into()))
}

fn layer(layer: Layer) -> Result<Value> {
    Ok(Value::Layer(Arc::new(layer)))
}

fn pair(sizes: Vec<usize>) -> Result<[usize; 2]> {
    exactly(sizes, "a size is [channels, samples]")
}
