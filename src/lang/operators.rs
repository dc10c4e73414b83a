//! What the operators do to types and to values.

use std::cmp::Ordering;

use super::types::{Kind, Type};
use super::value::Value;
use crate::error::{Error, Result, ensure};
use crate::plan::{Signal, Step};
use crate::quantity::Dimension::{self, Frequency, Gain, Level, Octaves, Plain, Time};
use crate::quantity::Quantity;
use crate::syntax::tree::Operator::{self, *};

/// The dimension of arithmetic on two numbers, if it makes sense.
fn dimension(operator: Operator, left: Dimension, right: Dimension) -> Option<Dimension> {
    match (operator, left, right) {
        (Add | Subtract, Level, Gain) | (Add, Gain, Level) => Some(Level),
        (Subtract, Level, Level) => Some(Gain),
        (Add, Level, Level) | (Divide, Level, _) => None,
        (Add | Subtract, Frequency, Octaves) => Some(Frequency),
        (Add | Subtract, a, b) if a == b => Some(a),
        (Multiply, Plain, other) | (Multiply | Divide, other, Plain) => Some(other),
        (Multiply, Time, Frequency) | (Multiply, Frequency, Time) | (Power, Plain, Plain) => Some(Plain),
        (Divide, Plain, Time) => Some(Frequency),
        (Divide, Plain, Frequency) => Some(Time),
        (Divide, a, b) if a == b => Some(Plain),
        _ => None,
    }
}

/// The type of `left operator right`, if it makes sense.
pub fn result(operator: Operator, left: &Type, right: &Type) -> Option<Type> {
    let truth = |sensible: bool| sensible.then_some(Type::Is(Kind::Bool));
    let comparable = |a: &Type, b: &Type| {
        a.unify(b).is_some_and(|both| {
            both.is_datum() || matches!(both, Type::Template(_) | Type::Range(_) | Type::Is(Kind::Ears))
        })
    };
    match (operator, left, right) {
        (_, Type::Unknown, _) | (_, _, Type::Unknown) => {
            truth(operator.compares() || matches!(operator, And | Or)).or(Some(Type::Unknown))
        }
        (And | Or, ..) => truth(left.is(Kind::Bool) && right.is(Kind::Bool)),
        (Equal | Unequal, ..) => truth(comparable(left, right)),
        (In, Type::Number(a), Type::Range(b))
        | (Less | AtMost | Greater | AtLeast, Type::Number(a), Type::Number(b)) => truth(a == b),
        (In, _, Type::List(item)) => truth(comparable(left, item)),
        (Range, Type::Number(a), Type::Number(b)) => (a == b).then_some(Type::Range(*a)),
        (_, Type::Number(a), Type::Number(b)) => dimension(operator, *a, *b).map(Type::Number),
        (Add, Type::Is(kind), _) if kind.is_signal() => left.unify(right),
        (Add, Type::List(_), Type::List(_)) => left.unify(right),
        _ => None,
    }
}

pub fn apply(operator: Operator, left: &Value, right: &Value) -> Result<Value> {
    let order = |a: &Value, b: &Value| a.datum().zip(b.datum()).and_then(|(a, b)| a.order(&b));
    let compare = |holds: fn(Ordering) -> bool| Ok(Value::Bool(order(left, right).is_some_and(holds)));
    match (operator, left, right) {
        (_, Value::Missing(_) | Value::Estimate(..), _) => {
            apply(operator, &Value::Number(left.get()?), right)
        }
        (_, _, Value::Missing(_) | Value::Estimate(..)) => {
            apply(operator, left, &Value::Number(right.get()?))
        }
        (And, Value::Bool(a), Value::Bool(b)) => Ok(Value::Bool(*a && *b)),
        (Or, Value::Bool(a), Value::Bool(b)) => Ok(Value::Bool(*a || *b)),
        (Equal, ..) => compare(Ordering::is_eq),
        (Unequal, ..) => compare(Ordering::is_ne),
        (Less, ..) => compare(Ordering::is_lt),
        (AtMost, ..) => compare(Ordering::is_le),
        (Greater, ..) => compare(Ordering::is_gt),
        (AtLeast, ..) => compare(Ordering::is_ge),
        (In, _, Value::Range(from, to, dimension)) => {
            let [low, high] = [from, to].map(|&end| order(left, &Value::number(end, *dimension)));
            Ok(Value::Bool(low.is_some_and(Ordering::is_ge) && high.is_some_and(Ordering::is_le)))
        }
        (In, _, Value::List(items)) => {
            Ok(Value::Bool(items.iter().any(|item| order(left, item) == Some(Ordering::Equal))))
        }
        (Range, Value::Number(from), Value::Number(to)) => {
            // `1 .. 0` counts through nothing, as `1 .. n` should when n is zero.
            ensure!(
                from.value <= to.value || (from.dimension == Plain && from.value == to.value + 1.0),
                "the range {from} .. {to} runs backwards",
                hint = "put the smaller end first"
            );
            Ok(Value::Range(from.value, to.value, from.dimension))
        }
        (_, Value::Number(a), Value::Number(b)) => arithmetic(operator, *a, *b),
        (Add, Value::Signal(a), Value::Signal(b)) => {
            Ok(Value::Signal(Signal::new(Step::Sum(vec![a.clone(), b.clone()]))?))
        }
        (Add, Value::List(a), Value::List(b)) => Value::list(a.iter().chain(b.iter()).cloned()),
        _ => Err(Error::new(format!("`{}` cannot join {left} and {right}", operator.symbol()))),
    }
}

fn arithmetic(operator: Operator, left: Quantity, right: Quantity) -> Result<Value> {
    let (a, b) = (left.value, right.value);
    let value = match (operator, left.dimension, right.dimension) {
        (Add, Frequency, Octaves) => a * b.exp2(),
        (Subtract, Frequency, Octaves) => a / b.exp2(),
        (Add, ..) => a + b,
        (Subtract, ..) => a - b,
        (Multiply, ..) => a * b,
        (Divide, ..) => a / b,
        _ => a.powf(b),
    };
    // The distance to a wall of a free field is endless, and stays so.
    let sound = value.is_finite() || (value.is_infinite() && (a.is_infinite() || b.is_infinite()));
    let dimension = dimension(operator, left.dimension, right.dimension).filter(|_| sound);
    dimension
        .map(|dimension| Value::number(value, dimension))
        .ok_or_else(|| Error::new(format!("{left} {} {right} is not a finite number", operator.symbol())))
}
