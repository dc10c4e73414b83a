//! The canonical spelling of an expression, free of layout and comments.
//!
//! Stored weights record their recipe in this spelling, so it must not change.

use std::fmt::{self, Display, Formatter};

use super::tree::{Argument, Experiment, Expr, Expression, Field, Form, Function, Name, Parameters};

fn commas<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// An expression inside an operator, in brackets unless it is in one piece.
fn operand(expression: &Expression) -> String {
    match expression.form {
        Form::Binary(..) | Form::If(..) | Form::Not(_) | Form::Negate(_) => {
            format!("({expression})")
        }
        _ => expression.to_string(),
    }
}

impl Display for Name {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Display for Argument {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.name.iter().try_for_each(|name| write!(f, "{name}: "))?;
        self.value.fmt(f)
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}",
            self.path.iter().map(|name| &*name.text).collect::<Vec<_>>().join("."),
            self.value
        )
    }
}

/// A name and its parameters, such as `ring(step, elevation: 0 deg)`.
fn signature(name: &Name, parameters: &Parameters) -> String {
    let parameter = |(name, default): &(Name, Option<Expr>)| {
        default.as_ref().map_or(name.to_string(), |default| format!("{name}: {default}"))
    };
    format!("{name}({})", commas(parameters.iter().map(parameter)))
}

impl Function {
    pub fn signature(&self) -> String {
        signature(&self.name, &self.parameters)
    }
}

impl Experiment {
    pub fn signature(&self) -> String {
        signature(&self.name, &self.parameters)
    }
}

impl Display for Expression {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.form {
            Form::Number(number, unit) => f.write_str(&unit.quantity(*number).to_string()),
            Form::Text(text) => write!(f, "\"{}\"", text.replace('"', "\\\"")),
            Form::Bool(truth) => truth.fmt(f),
            Form::None => f.write_str("none"),
            Form::Name(name) => name.fmt(f),
            Form::List(items) => write!(f, "[{}]", commas(items)),
            Form::Each { item, names, list, filter, .. } => {
                write!(f, "[{item} for {} in {list}", commas(names))?;
                filter.iter().try_for_each(|filter| write!(f, " if {filter}"))?;
                f.write_str("]")
            }
            Form::Record(fields) => write!(f, "{{ {} }}", commas(fields)),
            Form::Call { function, arguments, .. } => write!(f, "{function}({})", commas(arguments)),
            Form::Member(record, name) => write!(f, "{}.{name}", operand(record)),
            Form::Pick(table, levels) => write!(f, "{}[{}]", operand(table), commas(levels)),
            Form::Negate(inner) => write!(f, "-{}", operand(inner)),
            Form::Not(inner) => write!(f, "not {}", operand(inner)),
            Form::Binary(operator, left, right) => {
                write!(f, "{} {} {}", operand(left), operator.symbol(), operand(right))
            }
            Form::If(test, yes, no) => write!(f, "if {test} then {} else {no}", operand(yes)),
            Form::With(base, fields) => write!(f, "{} with {{ {} }}", operand(base), commas(fields)),
            Form::Per(inner, keys) => write!(f, "({} per {})", operand(inner), commas(keys)),
            Form::By(inner, keys) => write!(f, "({} by {})", operand(inner), commas(keys)),
            Form::Block(bindings, result) => {
                bindings.iter().try_for_each(|(name, value)| write!(f, "let {name} = {value}; "))?;
                result.fmt(f)
            }
        }
    }
}
