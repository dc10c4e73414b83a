//! Builds the tree of an expression.

use std::cell::RefCell;
use std::sync::{Arc, LazyLock};

use pest::iterators::Pair;
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::parser::{Builder, Parts, Rule, unquote};
use super::tree::{Argument, Expr, Expression, Field, Form, Name, Operator};
use super::{Diagnostic, Span, mistakes};
use crate::quantity::Unit;

/// The deepest tree, which a long chain of operators also makes.
const DEEPEST: usize = 128;

/// From the loosest to the tightest. A pipe takes only the value just before it.
static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    let left = |rule| Op::infix(rule, Assoc::Left);
    PrattParser::new()
        .op(Op::postfix(Rule::per) | Op::postfix(Rule::by))
        .op(left(Rule::or))
        .op(left(Rule::and))
        .op(Op::prefix(Rule::not))
        .op(left(Rule::comparison))
        .op(left(Rule::range))
        .op(left(Rule::add) | left(Rule::subtract))
        .op(left(Rule::multiply) | left(Rule::divide))
        .op(Op::infix(Rule::power, Assoc::Right))
        .op(Op::postfix(Rule::pipe) | Op::postfix(Rule::with))
        .op(Op::prefix(Rule::negate))
        .op(Op::postfix(Rule::member) | Op::postfix(Rule::pick))
});

impl Builder {
    pub fn node(&mut self, form: Form, span: Span) -> Expr {
        let depth = 1 + form.children().iter().map(|child| child.depth).max().unwrap_or(0);
        if depth > DEEPEST {
            return self.too_deep(span);
        }
        Arc::new(Expression { form, span, depth })
    }

    fn too_deep(&mut self, span: Span) -> Expr {
        let mistake = Diagnostic::new(
            Span { end: span.start, ..span },
            format!("this expression has more than {DEEPEST} steps in a row"),
        );
        self.unreadable(mistake.hint("name some of its parts with `let`"), span)
    }

    /// Records a mistake, and gives a name that the checker passes over.
    fn unreadable(&mut self, mistake: Diagnostic, span: Span) -> Expr {
        self.mistakes.push(mistake);
        self.node(Form::Name(Name { text: "".into(), span }), span)
    }

    pub fn expression(&mut self, pair: Pair<Rule>) -> Expr {
        // Checked first, because the precedence parser recurses along a chain.
        if pair.clone().into_inner().len() > 4 * DEEPEST {
            return self.too_deep(self.span(&pair));
        }
        let builder = RefCell::new(self);
        // A span is carried beside each expression, to take in the brackets round it.
        PRECEDENCE
            .map_primary(|pair| builder.borrow_mut().primary(pair))
            .map_prefix(|operator, (inner, end)| {
                let span = builder.borrow().span(&operator).to(end);
                let form =
                    if operator.as_rule() == Rule::not { Form::Not(inner) } else { Form::Negate(inner) };
                (builder.borrow_mut().node(form, span), span)
            })
            .map_postfix(|(inner, start), operator| {
                let expression = builder.borrow_mut().postfix(inner, start, operator);
                (expression.clone(), expression.span)
            })
            .map_infix(|(left, start), operator, (right, end)| {
                (builder.borrow_mut().infix(left, start, &operator, right, end), start.to(end))
            })
            .parse(pair.into_inner())
            .0
    }

    fn infix(
        &mut self,
        left: Expr,
        left_span: Span,
        operator: &Pair<Rule>,
        right: Expr,
        right_span: Span,
    ) -> Expr {
        let (operator, span) = (Operator::written(operator.as_str()), left_span.to(right_span));
        // `-x |> f` negates first, as `-45 deg |> fold` should; but `-x ^ 2` follows mathematics.
        if let (Operator::Power, Form::Negate(base), true) = (operator, &left.form, left.span == left_span) {
            let power = self.node(Form::Binary(operator, base.clone(), right), base.span.to(right_span));
            return self.node(Form::Negate(power), span);
        }
        self.node(Form::Binary(operator, left, right), span)
    }

    fn postfix(&mut self, inner: Expr, start: Span, operator: Pair<Rule>) -> Expr {
        let (rule, whole) = (operator.as_rule(), self.span(&operator));
        let last = operator.clone().into_inner().next_back().map_or(whole, |part| self.span(&part));
        let mut parts = Parts::of(operator);
        let form = match rule {
            Rule::member => Form::Member(inner, self.name(&parts.needed())),
            Rule::pick => Form::Pick(inner, self.arguments(parts)),
            Rule::with => Form::With(inner, self.fields(parts.needed(), true)),
            Rule::per => Form::Per(inner, parts.map(|part| self.name(&part)).collect()),
            Rule::by => Form::By(inner, parts.map(|part| self.name(&part)).collect()),
            _ => self.call(Some(inner), parts),
        };
        self.node(form, start.to(last))
    }

    fn primary(&mut self, pair: Pair<Rule>) -> (Expr, Span) {
        let (rule, mut span) = (pair.as_rule(), self.span(&pair));
        if matches!(rule, Rule::quantity | Rule::list) {
            span = pair.clone().into_inner().next_back().map_or(span, |last| span.to(self.span(&last)));
        }
        let mut parts = Parts::of(pair.clone());
        let form = match rule {
            Rule::group => return (self.expression(parts.needed()), span),
            Rule::quantity => self.quantity(parts),
            Rule::list => self.list(parts),
            Rule::text => Ok(Form::Text(unquote(&pair).into())),
            Rule::constant => Ok(pair.as_str().parse().map_or(Form::None, Form::Bool)),
            Rule::name => Ok(Form::Name(self.name(&pair))),
            Rule::call => Ok(self.call(None, parts)),
            Rule::record => Ok(Form::Record(self.fields(pair, false))),
            _ => {
                let [test, yes, no] = std::array::from_fn(|_| self.expression(parts.needed()));
                span = span.to(no.span);
                Ok(Form::If(test, yes, no))
            }
        };
        (
            match form {
                Ok(form) => self.node(form, span),
                Err(mistake) => self.unreadable(mistake, span),
            },
            span,
        )
    }

    fn unit(&self, pair: Option<Pair<Rule>>) -> Result<Unit, Diagnostic> {
        let Some(pair) = pair else { return Ok(Unit::PLAIN) };
        let symbol = pair.as_str().split_whitespace().collect::<Vec<_>>().join(" ");
        Unit::named(&symbol).ok_or_else(|| mistakes::unknown_unit(self.span(&pair), &symbol))
    }

    fn quantity(&mut self, mut parts: Parts) -> Result<Form, Diagnostic> {
        let digits = parts.needed();
        let number = digits.as_str().replace('_', "").parse().ok().filter(|number: &f64| *number < 1e30);
        Ok(Form::Number(
            number.ok_or_else(|| Diagnostic::new(self.span(&digits), "this number is too large"))?,
            self.unit(parts.next())?,
        ))
    }

    fn list(&mut self, mut parts: Parts) -> Result<Form, Diagnostic> {
        let mut items: Vec<_> = std::iter::from_fn(|| parts.optional(Rule::expression))
            .map(|item| self.expression(item))
            .collect();
        let each = parts.optional(Rule::each);
        if let Some(unit) = parts.next() {
            let unit = self.unit(Some(unit))?;
            items = items.iter().map(|item| self.in_unit(item, unit)).collect::<Result<_, _>>()?;
        }
        let Some(each) = each else { return Ok(Form::List(items)) };
        let mut each = Parts::of(each);
        let names = std::iter::from_fn(|| each.optional(Rule::name)).map(|name| self.name(&name)).collect();
        let (list, filter) =
            (self.expression(each.needed()), each.next().map(|filter| self.expression(filter)));
        Ok(Form::Each { item: items.remove(0), names, list, filter, ordinal: self.ordinal(&"for".into()) })
    }

    fn in_unit(&mut self, item: &Expr, unit: Unit) -> Result<Expr, Diagnostic> {
        let form = match &item.form {
            Form::Number(number, Unit::PLAIN) => Form::Number(*number, unit),
            Form::Number(..) => {
                return Err(Diagnostic::new(item.span, "this number has a unit, and so has its list")
                    .hint("remove one of them"));
            }
            Form::Negate(inner) => Form::Negate(self.in_unit(inner, unit)?),
            _ => {
                Form::Binary(Operator::Multiply, item.clone(), self.node(Form::Number(1.0, unit), item.span))
            }
        };
        Ok(self.node(form, item.span))
    }

    fn call(&mut self, piped: Option<Expr>, mut parts: Parts) -> Form {
        let function = self.name(&parts.needed());
        let written = parts.next().map_or(Vec::new(), |arguments| self.arguments(Parts::of(arguments)));
        let arguments =
            piped.map(|value| Argument { name: None, value }).into_iter().chain(written).collect();
        Form::Call { ordinal: self.ordinal(&function.text), function, arguments }
    }

    fn arguments(&mut self, parts: Parts) -> Vec<Argument> {
        let argument = |pair| {
            let mut parts = Parts::of(pair);
            Argument {
                name: parts.optional(Rule::name).map(|name| self.name(&name)),
                value: self.expression(parts.needed()),
            }
        };
        parts.map(argument).collect()
    }

    /// If `apart`, each field is a definition of its own, as in a world.
    pub fn fields(&mut self, record: Pair<Rule>, apart: bool) -> Vec<Field> {
        let field = |pair| {
            let mut parts = Parts::of(pair);
            let path =
                std::iter::from_fn(|| parts.optional(Rule::name)).map(|name| self.name(&name)).collect();
            Field {
                path,
                value: if apart { self.definition(parts.needed()) } else { self.expression(parts.needed()) },
            }
        };
        Parts::of(record).map(field).collect()
    }
}
