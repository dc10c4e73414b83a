//! Slopes, correlations, effect sizes and P values.

use super::*;
use crate::analysis::{inference, statistics};
use crate::error::ensure;

const TWO: &[Parameter] = &[needs("first", SAMPLE), needs("second", SAMPLE), OVER];
const SAMPLES: &[Parameter] = &[needs("first", SAMPLE), needs("second", Accepts::LikeFirst), OVER];
const PLAINLY: Returns = Returns::Always(PLAIN);

const NO_SPREAD: &str = "the values do not vary";

/// Two samples that pair up, and the other arguments of their call.
pub struct Pairs<'a> {
    pub(super) first: Vec<f64>,
    pub(super) second: Vec<f64>,
    pub(super) dimensions: [Dimension; 2],
    pub(super) options: &'a [Value],
}

impl<'a> Pairs<'a> {
    pub fn new(first: &[Value], second: &[Value], options: &'a [Value]) -> Result<Self> {
        ensure!(
            first.len() == second.len() && !first.is_empty(),
            "lists of {} and {} items cannot be paired",
            first.len(),
            second.len()
        );
        let numbers =
            |values: &[Value]| values.iter().map(|value| Ok(value.measure()?.value)).collect::<Result<_>>();
        let dimensions = [first[0].measure()?.dimension, second[0].measure()?.dimension];
        Ok(Self { first: numbers(first)?, second: numbers(second)?, dimensions, options })
    }

    fn plain(&self, compute: fn(&[f64], &[f64]) -> Option<f64>) -> Result<Value> {
        Ok(Value::found(compute(&self.first, &self.second), Dimension::Plain, NO_SPREAD))
    }
}

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "slope",
        about: "The slope of the least-squares line. Like the others here, it is a summary of two lists or \
            two tables.",
        example: "table gain = slope(heard, on: gap / 1 ms)",
        parameters: &[needs("values", SAMPLE), needs("on", SAMPLE), OVER],
        returns: Returns::Ratio,
        behaviour: Behaviour::Relation(|pairs| {
            let [rise, run] = pairs.dimensions.map(|dimension| Value::number(1.0, dimension.step()));
            let unit = crate::lang::operators::apply(crate::syntax::tree::Operator::Divide, &rise, &run)?
                .measure()?;
            Ok(Value::found(
                statistics::slope(&pairs.first, &pairs.second),
                unit.dimension,
                "`on` does not vary",
            ))
        }),
    },
    Builtin {
        name: "pearson",
        about: "The linear correlation.",
        example: "pearson([1, 2, 3], [2, 4, 7] ms)",
        parameters: TWO,
        returns: PLAINLY,
        behaviour: Behaviour::Relation(|pairs| pairs.plain(statistics::pearson)),
    },
    Builtin {
        name: "spearman",
        about: "The correlation of ranks.",
        example: "spearman([1, 2, 3], [2, 4, 7] ms)",
        parameters: TWO,
        returns: PLAINLY,
        behaviour: Behaviour::Relation(|pairs| pairs.plain(statistics::spearman)),
    },
    Builtin {
        name: "correlation_test",
        about: "The two-tailed P value of the linear correlation.",
        example: "correlation_test([1, 2, 3, 4], [2, 4, 7, 7])",
        parameters: TWO,
        returns: PLAINLY,
        behaviour: Behaviour::Relation(|pairs| pairs.plain(inference::correlation_test)),
    },
    Builtin {
        name: "t_test",
        about: "The two-tailed P value of Student's test that the mean is zero. For a paired test, give it \
            differences.",
        example: "t_test([1.2, 0.4, 2.2] deg)",
        parameters: &[needs("values", SAMPLE), OVER],
        returns: PLAINLY,
        behaviour: Behaviour::Summary(|values| {
            Pairs::new(values, values, &[])?.plain(|values, _| inference::t_test(values))
        }),
    },
    Builtin {
        name: "welch_test",
        about: "The two-tailed P value of Welch's test that two samples have one mean. They need not pair \
            up.",
        example: "welch_test([1, 2, 3], [4, 6, 5, 9])",
        parameters: SAMPLES,
        returns: PLAINLY,
        behaviour: Behaviour::Contrast(inference::welch_test),
    },
    Builtin {
        name: "cohens_d",
        about: "The first sample's mean less the second's, over the root of the mean of their variances.",
        example: "cohens_d([4, 6, 5, 9], [1, 2, 3])",
        parameters: SAMPLES,
        returns: PLAINLY,
        behaviour: Behaviour::Contrast(inference::cohens_d),
    },
    Builtin {
        name: "bootstrap",
        about: "A value with its standard error. The named tables that have the key `over` are resampled \
            along it, and all that follows from them is computed again.",
        example: "table typical = bootstrap(median(heard, over: member), over: member)",
        parameters: &[
            needs("value", Accepts::AnyNumber),
            needs("resamples", PLAIN).counting(2, 100_000).or(|| Value::number(1000.0, Dimension::Plain)),
            needs("over", Accepts::NewKey),
        ],
        returns: Returns::First,
        behaviour: Behaviour::Table(Reshaping::Bootstrap),
    },
    Builtin {
        name: "standard_error",
        about: "The error of a value from `bootstrap`, or of a human mean.",
        example: "standard_error(tabulate({ n: [1] }, [5] deg, errors: [2] deg))",
        parameters: &[needs("estimate", Accepts::AnyNumber)],
        returns: Returns::Computed(|given| {
            given[0].dimension().map_or(Type::Unknown, |own| Type::Number(own.step()))
        }),
        behaviour: Behaviour::Plain(|call| {
            let (value, error) = call.arguments[0].estimate()?;
            Ok(Value::found(
                error,
                value.dimension.step(),
                "the value has no error of its own; `bootstrap` gives one",
            ))
        }),
    },
    Builtin {
        name: "p_value",
        about: "The two-tailed P value of `against`, under a Gaussian with an estimate's value and error.",
        example: "p_value(tabulate({ n: [1] }, [5] deg, errors: [2] deg), against: 0 deg)",
        parameters: &[needs("estimate", Accepts::AnyNumber), needs("against", Accepts::InUnitOfFirst)],
        returns: PLAINLY,
        behaviour: Behaviour::Plain(|call| {
            let ((value, error), against) = (call.arguments[0].estimate()?, call.arguments[1].get::<f64>()?);
            let p = error.and_then(|error| inference::gaussian_test(value.value - against, error));
            Ok(Value::found(
                p,
                Dimension::Plain,
                "the value has no error above zero; `bootstrap` gives one from several members",
            ))
        }),
    },
];
