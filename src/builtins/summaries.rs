//! Summaries of lists and tables.

use super::*;
use crate::analysis::statistics;
use crate::error::ensure;
use crate::quantity::Quantity;

const VALUES: Parameter = needs("values", SAMPLE);
const EXTREME: &[Parameter] = &[VALUES, needs("other", Accepts::InUnitOfFirst).optional(), OVER];

const SUMMARY: Returns = Returns::Computed(summary_type);

/// The type of an item or a row, with true and false counted as numbers.
pub(super) fn summary_type(given: &[Type]) -> Type {
    match given[0].item().unwrap_or(given[0].clone()) {
        Type::Is(Kind::Bool) => Type::Number(Dimension::Plain),
        item => item,
    }
}

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "mean",
        about: "The mean of a list, or of a table's rows. Of true and \
            false, it is the share that is true.",
        example: "table bias = mean(heard) by gap",
        parameters: &[VALUES, OVER],
        returns: SUMMARY,
        behaviour: Behaviour::Summary(mean),
    },
    Builtin {
        name: "median",
        about: "The middle value.",
        example: "table typical = median(heard) by gap",
        parameters: &[VALUES, OVER],
        returns: SUMMARY,
        behaviour: Behaviour::Summary(|values| {
            statistic(values, |numbers| Some(statistics::median(numbers)))
        }),
    },
    Builtin {
        name: "geomean",
        about: "The geometric mean.",
        example: "geomean([20, 80] us)",
        parameters: &[VALUES, OVER],
        returns: SUMMARY,
        behaviour: Behaviour::Summary(|values| {
            let positive =
                values.iter().all(|value| !value.measure().is_ok_and(|number| number.value <= 0.0));
            ensure!(positive, "a geometric mean needs values above zero");
            statistic(values, statistics::geomean)
        }),
    },
    Builtin {
        name: "rms",
        about: "The root of the mean square.",
        example: "table error = rms(heard - 45 deg) by gap",
        parameters: &[VALUES, OVER],
        returns: SUMMARY,
        behaviour: Behaviour::Summary(|values| statistic(values, |numbers| Some(statistics::rms(numbers)))),
    },
    Builtin {
        name: "sd",
        about: "The sample standard deviation.",
        example: "table spread = sd(heard) by gap",
        parameters: &[VALUES, OVER],
        returns: Returns::Computed(|given| match summary_type(given) {
            Type::Number(dimension) => Type::Number(dimension.step()),
            other => other,
        }),
        behaviour: Behaviour::Summary(|values| {
            statistic(values, statistics::sd)?
                .get()
                .map(|sd: Quantity| Value::number(sd.value, sd.dimension.step()))
        }),
    },
    Builtin {
        name: "min",
        about: "The smallest value, or the smaller of two.",
        example: "min(3 m, 140 cm)",
        parameters: EXTREME,
        returns: SUMMARY,
        behaviour: Behaviour::Summary(|values| {
            statistic(values, |numbers| numbers.iter().copied().reduce(f64::min))
        }),
    },
    Builtin {
        name: "max",
        about: "The largest value, or the larger of two.",
        example: "max([1, 5, 2] ms)",
        parameters: EXTREME,
        returns: SUMMARY,
        behaviour: Behaviour::Summary(|values| {
            statistic(values, |numbers| numbers.iter().copied().reduce(f64::max))
        }),
    },
    Builtin {
        name: "sum",
        about: "The total of numbers, or a list of sounds played together.",
        example: "sum([tone(200 Hz * n, 1 s) for n in 1 .. 5])",
        parameters: &[
            needs(
                "values",
                Accepts::OneOf(&[
                    Accepts::AnyNumber,
                    TRUTH,
                    Accepts::List(&Accepts::OneOf(&[MEASURE, SIGNAL])),
                ]),
            ),
            OVER,
        ],
        returns: SUMMARY,
        behaviour: Behaviour::Summary(|values| match values.first() {
            Some(Value::Signal(_)) => {
                signal(Step::Sum(values.iter().map(Value::get).collect::<Result<_>>()?))
            }
            Some(Value::Number(Quantity { dimension: Dimension::Level, .. })) => {
                Err(Error::new("levels in dB SPL do not add"))
            }
            _ => statistic(values, |numbers| Some(numbers.iter().sum())),
        }),
    },
    Builtin {
        name: "count",
        about: "How many items or rows there are.",
        example: "table trials = count(heard) by gap",
        parameters: &[needs("values", Accepts::Anything), OVER],
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Summary(|values| Ok(Value::number(values.len() as f64, Dimension::Plain))),
    },
];

pub fn mean(values: &[Value]) -> Result<Value> {
    statistic(values, |numbers| Some(statistics::mean(numbers)))
}

fn statistic(values: &[Value], compute: fn(&[f64]) -> Option<f64>) -> Result<Value> {
    ensure!(!values.is_empty(), "there is nothing to summarise: the list is empty");
    let numbers = values.iter().map(Value::measure).collect::<Result<Vec<_>>>()?;
    let result = compute(&numbers.iter().map(|number| number.value).collect::<Vec<_>>());
    result.map(|result| Value::number(result, numbers[0].dimension)).ok_or_else(|| {
        Error::new("this needs at least two values in each row").hint("add trials with `repeat`")
    })
}
