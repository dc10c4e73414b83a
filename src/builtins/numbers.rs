//! Arithmetic, and making lists.

use std::sync::Arc;

use super::*;
use crate::error::ensure;
use crate::quantity::Quantity;

const NUMBER: &[Parameter] = &[needs("number", Accepts::AnyNumber)];
const PLAIN_NUMBER: &[Parameter] = &[needs("number", PLAIN)];

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "abs",
        about: "A number without its sign.",
        example: "abs(-30 deg)",
        parameters: NUMBER,
        returns: Returns::First,
        behaviour: Behaviour::Plain(|call| {
            call.take().map(|(number,): (Quantity,)| Value::number(number.value.abs(), number.dimension))
        }),
    },
    Builtin {
        name: "sign",
        about: "-1, 0 or 1.",
        example: "sign(-30 deg)",
        parameters: NUMBER,
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Plain(|call| {
            plain(call, |number| if crate::quantity::same(number, 0.0) { 0.0 } else { number.signum() })
        }),
    },
    Builtin {
        name: "round",
        about: "The nearest multiple of a step. The step of a plain number \
            may be left out, and is then 1.",
        example: "round(37 deg, to: 15 deg)",
        parameters: &[NUMBER[0], needs("to", Accepts::StepOfFirst).between(1e-12, 1e12).optional()],
        returns: Returns::First,
        behaviour: Behaviour::Plain(|call| {
            let (number, step): (Quantity, Option<f64>) = call.take()?;
            ensure!(
                step.is_some() || number.dimension == Dimension::Plain,
                "{number} has a unit, so `round` needs a step",
                hint = format!("as in `round(x, to: {})`", number.dimension.step().unit().after(1))
            );
            Ok(Value::number(
                (number.value / step.unwrap_or(1.0)).round() * step.unwrap_or(1.0) + 0.0,
                number.dimension,
            ))
        }),
    },
    Builtin {
        name: "sqrt",
        about: "The square root of a plain number.",
        example: "sqrt(2)",
        parameters: PLAIN_NUMBER,
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Plain(|call| plain(call, f64::sqrt)),
    },
    Builtin {
        name: "ln",
        about: "The natural logarithm of a plain number.",
        example: "ln(2)",
        parameters: PLAIN_NUMBER,
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Plain(|call| plain(call, f64::ln)),
    },
    Builtin {
        name: "exp",
        about: "The number whose natural logarithm this is.",
        example: "exp(1)",
        parameters: PLAIN_NUMBER,
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Plain(|call| plain(call, f64::exp)),
    },
    Builtin {
        name: "sin",
        about: "The sine of an angle.",
        example: "sin(30 deg)",
        parameters: &[needs("angle", ANGLE)],
        returns: Returns::Always(PLAIN),
        behaviour: Behaviour::Plain(|call| plain(call, |degrees| degrees.to_radians().sin())),
    },
    Builtin {
        name: "steps",
        about: "The list of values from one end of a range towards the other, a step apart.",
        example: "steps(-90 deg .. 90 deg, 15 deg)",
        parameters: &[
            needs("range", Accepts::AnyRange),
            needs("step", Accepts::StepOfFirst).between(1e-12, 1e12),
        ],
        returns: Returns::Computed(|given| {
            Type::list(given[0].dimension().map_or(Type::Unknown, Type::Number))
        }),
        behaviour: Behaviour::Plain(|call| {
            let ((from, to), step): ((f64, f64), f64) = call.take()?;
            let Value::Range(.., dimension) = call.arguments[0] else {
                unreachable!("it was taken as a range")
            };
            let count = ((to - from) / step + 1e-9).floor() + 1.0;
            Value::list((0..count as usize).map(|index| Value::number(from + index as f64 * step, dimension)))
        }),
    },
    Builtin {
        name: "zip",
        about: "Pairs the items of two lists of equal length.",
        example: "[tone(f, 1 s) |> at(a) for f, a in zip([500, 900] Hz, [-30, 30] deg)]",
        parameters: &[needs("first", LIST), needs("second", LIST)],
        returns: Returns::Computed(|given| {
            Type::list(Type::Record(pair(
                given[0].item().unwrap_or(Type::Unknown),
                given[1].item().unwrap_or(Type::Unknown),
            )))
        }),
        behaviour: Behaviour::Plain(|call| {
            let (first, second): (Vec<Value>, Vec<Value>) = call.take()?;
            ensure!(
                first.len() == second.len(),
                "lists of {} and {} items cannot be paired",
                first.len(),
                second.len()
            );
            Value::list(
                first.into_iter().zip(second).map(|(first, second)| Value::Record(pair(first, second))),
            )
        }),
    },
    Builtin {
        name: "flatten",
        about: "Joins a list of lists into one.",
        example: "flatten([[1, 2], [3]])",
        parameters: &[needs("lists", Accepts::List(&LIST))],
        returns: Returns::Computed(|given| {
            Type::list(given[0].item().and_then(|list| list.item()).unwrap_or(Type::Unknown))
        }),
        behaviour: Behaviour::Plain(|call| {
            let lists = call.arguments[0].items()?;
            let mut failure = Ok(());
            let items = lists.iter().flat_map(|list| {
                list.items().map_err(|error| failure = Err(error)).map_or(Vec::new(), |items| items.to_vec())
            });
            let joined = Value::list(items);
            failure.and(joined)
        }),
    },
];

fn pair<T>(first: T, second: T) -> Arc<Vec<(Arc<str>, T)>> {
    Arc::new(vec![("first".into(), first), ("second".into(), second)])
}

fn plain(call: &Call, function: fn(f64) -> f64) -> Result<Value> {
    let result = function(call.arguments[0].get()?);
    ensure!(result.is_finite(), "this has no value for {}", call.arguments[0]);
    Ok(Value::number(result, Dimension::Plain))
}
