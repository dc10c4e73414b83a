//! Staircases, psychometric functions and sensitivity.

use std::sync::Arc;

use super::*;
use crate::analysis::psychometric::{self, Curve};
use crate::analysis::{Staircase, Stride};
use crate::error::ensure;
use crate::quantity::Quantity;

const ON: Parameter = needs("on", SAMPLE);
const AT: Parameter = needs("at", PLAIN).between(0.0, 1.0).or(|| Value::number(0.707, Dimension::Plain));

/// The type of the levels in `on`.
const LEVEL_OF_ON: Returns = Returns::Computed(|given| summaries::summary_type(&given[1..]));

/// The most levels whose pairs are compared.
const MOST_LEVELS: usize = 2000;

const fn count(name: &'static str, usual: fn() -> Value) -> Parameter {
    needs(name, PLAIN).counting(1, 10_000).or(usual)
}

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "staircase",
        about: "The rule after `adapt`. The level falls after `down` right answers in a row and rises \
            after `up` wrong ones, by a `step` or a `factor`, and stays between its `bounds`. A move \
            that a bound blocks counts as a reversal.",
        example: "staircase(160 us, bounds: 1 us .. 320 us, factor: 1.4, down: 3)",
        parameters: &[
            needs("start", Accepts::AnyNumber),
            needs("bounds", Accepts::RangeOfFirst),
            needs("step", Accepts::StepOfFirst).between(1e-12, 1e12).optional(),
            needs("factor", PLAIN).between(1.001, 100.0).optional(),
            count("down", || plain(2.0)),
            count("up", || plain(1.0)),
            count("reversals", || plain(10.0)),
            count("max_trials", || plain(100.0)),
        ],
        returns: Returns::Computed(|given| given[0].dimension().map_or(Type::Unknown, Type::Staircase)),
        behaviour: Behaviour::Plain(|call| {
            let (start, bounds, step, factor, down, up, reversals, max_trials): (
                Quantity,
                (f64, f64),
                _,
                _,
                _,
                _,
                _,
                _,
            ) = call.take()?;
            let stride = match (step, factor) {
                (Some(step), None) => Stride::Step(step),
                (None, Some(factor)) => Stride::Factor(factor),
                _ => return Err(Error::new("a staircase needs either a `step` or a `factor`")),
            };
            ensure!(
                (bounds.0..=bounds.1).contains(&start.value),
                "the staircase starts at {start}, outside its bounds"
            );
            ensure!(
                factor.is_none() || bounds.0 > 0.0,
                "a staircase that moves by a factor needs bounds above zero"
            );
            let staircase = Staircase { start: start.value, bounds, stride, down, up, reversals, max_trials };
            Ok(Value::Staircase(Arc::new(staircase), start.dimension))
        }),
    },
    Builtin {
        name: "threshold",
        about: "The mean of the last reversals of each track of a staircase; it is geometric if the level \
            moves by a factor. It is missing if the track ran out of trials.",
        example: "adapt side on correct = staircase(20 deg, 1 deg .. 40 deg, factor: 2, reversals: 4)\n\
            let way = choose([-1, 1])\nplay click() |> at(way * side)\nask correct = sign(azimuth()) == way\n\
            table least = mean(threshold(side, last: 2) |> otherwise(40 deg))",
        parameters: &[needs("level", Accepts::AnyNumber), count("last", || plain(6.0))],
        returns: Returns::First,
        behaviour: Behaviour::Table(Reshaping::Threshold),
    },
    Builtin {
        name: "psychometric",
        about: "The level at which the likeliest cumulative Gaussian through right and wrong answers \
            reaches `at`. It rises from `guess` to 1 - `lapse`. It is missing if that level lies \
            outside those that were tried.",
        example: "psychometric([false, true, false, true, true, true], on: [1, 1, 2, 2, 3, 3] dB)",
        parameters: &[
            needs("correct", SAMPLE),
            ON,
            needs("guess", PLAIN).between(0.0, 1.0).or(|| plain(0.5)),
            needs("lapse", PLAIN).between(0.0, 1.0).or(|| plain(0.0)),
            AT,
            OVER,
        ],
        returns: LEVEL_OF_ON,
        behaviour: Behaviour::Relation(|Pairs { first, second, dimensions, options }| {
            let (guess, lapse, at): (f64, f64, f64) = Arguments::take(options)?;
            ensure!(
                guess < at && at < 1.0 - lapse,
                "the curve runs from {guess} to {}, so it never reaches {at}",
                1.0 - lapse
            );
            ensure!(
                first.iter().all(|share| (0.0..=1.0).contains(share)),
                "`correct` must be true or false, or a share from 0 to 1"
            );
            let found = Curve { guess, lapse }.threshold(first, second, at);
            Ok(Value::found(found, dimensions[1], "the threshold lies outside the levels that were tried"))
        }),
    },
    Builtin {
        name: "crossing",
        about: "The level of `on` at which the mean of the values first passes through `at`, on straight \
            lines. It is missing if it never does.",
        example: "crossing([20%, 60%, 90%], on: [-12, -6, 0] dB, at: 70.7%)",
        parameters: &[needs("values", SAMPLE), ON, needs("at", Accepts::InUnitOfFirst), OVER],
        returns: LEVEL_OF_ON,
        behaviour: Behaviour::Relation(|Pairs { first, second, dimensions, options }| {
            let found = psychometric::crossing(first, second, options[0].get()?);
            Ok(Value::found(found, dimensions[1], "the values never pass through `at`"))
        }),
    },
    Builtin {
        name: "discrimination",
        about: "The change in `on` that judgements tell apart `at` of the time, up to `limit`. Every two \
            trials are compared as intervals, and a cumulative Gaussian is fitted with weights of one \
            over the squared change (Saddler & McDermott 2024).",
        example: "discrimination([0, 5, 0, 10, 15] deg, on: [0, 20, 40, 60, 80] us, limit: 320 us)",
        parameters: &[
            needs("judged", SAMPLE),
            ON,
            needs("limit", Accepts::AnyNumber),
            AT.between(0.501, 0.999),
            OVER,
        ],
        returns: Returns::Computed(|given| match summaries::summary_type(&given[1..]) {
            Type::Number(dimension) => Type::Number(dimension.step()),
            other => other,
        }),
        behaviour: Behaviour::Relation(|Pairs { first, second, dimensions, options }| {
            let ((limit, at), unit): ((Quantity, f64), _) = (Arguments::take(options)?, dimensions[1].step());
            ensure!(limit.dimension == unit, "`limit` needs {}, and this is {limit}", unit.describe());
            let levels = crate::analysis::statistics::by_level(first, second).len();
            ensure!(levels <= MOST_LEVELS, "`on` has {levels} levels, and the limit is {MOST_LEVELS}");
            let found = psychometric::discrimination(first, second, at).map(|change| change.min(limit.value));
            Ok(Value::found(found, unit, "`on` does not vary"))
        }),
    },
    Builtin {
        name: "dprime",
        about: "The sensitivity d' of yes-or-no answers. Each count has half a trial added, so that a \
            perfect score is finite.",
        example: "dprime([true, true, false, true], truth: [true, true, false, false])",
        parameters: &[needs("yes", ANSWERS), needs("truth", ANSWERS), OVER],
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Relation(|pairs| {
            Ok(Value::found(
                psychometric::dprime(&pairs.first, &pairs.second),
                Dimension::Plain,
                "`truth` does not vary",
            ))
        }),
    },
];

const ANSWERS: Accepts = Accepts::OneOf(&[TRUTH, Accepts::List(&TRUTH)]);
