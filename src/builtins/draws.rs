//! Random draws. Each depends on the trial and on where it is written, and on nothing else.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::*;
use crate::error::ensure;
use crate::quantity::Quantity;

const BOUNDS: &[Parameter] = &[needs("low", Accepts::AnyNumber), needs("high", Accepts::InUnitOfFirst)];

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "uniform",
        about: "A number between two others, each as likely as the next.",
        example: "uniform(100 ms, 300 ms)",
        parameters: BOUNDS,
        returns: Returns::First,
        behaviour: Behaviour::Draw(|call| {
            bounds(call).map(|(low, high, share)| {
                Value::number(low.value + share * (high - low.value), low.dimension)
            })
        }),
    },
    Builtin {
        name: "log_uniform",
        about: "A number between two others, with each doubling as likely as the next.",
        example: "log_uniform(100 Hz, 10 kHz)",
        parameters: BOUNDS,
        returns: Returns::First,
        behaviour: Behaviour::Draw(|call| {
            let (low, high, share) = bounds(call)?;
            ensure!(low.value > 0.0, "`low` must be above zero, and this is {low}");
            Ok(Value::number(low.value * (high / low.value).powf(share), low.dimension))
        }),
    },
    Builtin {
        name: "gaussian",
        about: "A number from a normal distribution.",
        example: "gaussian(70 dB SPL, 3 dB)",
        parameters: &[needs("mean", Accepts::AnyNumber), needs("sd", Accepts::StepOfFirst).between(0.0, 1e9)],
        returns: Returns::First,
        behaviour: Behaviour::Draw(|call| {
            call.take().map(|(mean, sd): (Quantity, f64)| {
                Value::number(
                    mean.value + sd * call.key.generator().sample::<f64, _>(StandardNormal),
                    mean.dimension,
                )
            })
        }),
    },
    Builtin {
        name: "chance",
        about: "True with this probability.",
        example: "chance(25%)",
        parameters: &[needs("probability", PLAIN).between(0.0, 1.0)],
        returns: Returns::Always(TRUTH),
        behaviour: Behaviour::Draw(|call| {
            Ok(Value::Bool(call.key.generator().random::<f64>() < call.arguments[0].get()?))
        }),
    },
    Builtin {
        name: "choose",
        about: "One item of a list, whole number of a range, or sound of a corpus (at 70 \
            dB SPL). With a count, a list of that many different ones.",
        example: "choose([-1, 1]) * 45 deg",
        parameters: &[
            needs("from", Accepts::OneOf(&[LIST, CORPUS])),
            needs("count", PLAIN).counting(0, crate::lang::value::LONGEST_LIST).optional(),
        ],
        returns: Returns::Computed(|given| {
            let item = given[0].item().unwrap_or(Type::Is(Kind::Sound));
            if given[1].is(Kind::None) { item } else { Type::list(item) }
        }),
        behaviour: Behaviour::Draw(choose),
    },
];

/// The two bounds, and how far from the first to the second the draw lies.
fn bounds(call: &Call) -> Result<(Quantity, f64, f64)> {
    let (low, high): (Quantity, Quantity) = call.take()?;
    ensure!(
        low.value <= high.value && (high.value - low.value).is_finite(),
        "nothing can be drawn from {low} up to {high}"
    );
    Ok((low, high.value, call.key.generator().random()))
}

fn choose(call: &Call) -> Result<Value> {
    let count: Option<usize> = call.arguments[1].get()?;
    let draw = |length: usize| {
        let wanted = count.unwrap_or(1);
        ensure!(wanted <= length, "{wanted} cannot be chosen from {length}");
        Ok::<_, Error>(rand::seq::index::sample(&mut call.key.generator(), length, wanted).into_iter())
    };
    let mut chosen: Vec<Value> = match &call.arguments[0] {
        Value::Corpus(corpus) => draw(corpus.size()?)?
            .map(|index| sounds::at_level(corpus.clip(index)?, 70.0))
            .collect::<Result<_>>()?,
        list => {
            let items = list.items()?;
            draw(items.len())?.map(|index| items[index].clone()).collect()
        }
    };
    if count.is_some() { Value::list(chosen) } else { Ok(chosen.remove(0)) }
}
