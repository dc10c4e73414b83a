//! The tree that a script becomes.

use std::sync::Arc;

use super::Span;
use crate::quantity::Unit;

#[derive(Debug, Clone)]
pub struct Name {
    pub text: Arc<str>,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Script {
    pub imports: Vec<Vec<Name>>,
    pub items: Vec<Item>,
    /// The words on lines that could not be read. They are not reported again as unknown names.
    pub unread: Vec<String>,
}

#[derive(Debug)]
pub struct Item {
    pub name: Name,
    pub definition: Definition,
}

#[derive(Debug)]
pub enum Definition {
    Let(Expr),
    Param(Expr),
    Function(Arc<Function>),
    Template(TemplateKind, Vec<Field>),
    Experiment(Arc<Experiment>),
}

/// The records whose fields are evaluated only when they are used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TemplateKind {
    World,
    Listener,
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub parameters: Parameters,
    pub body: Expr,
}

/// Each with its default, if it has one.
pub type Parameters = Vec<(Name, Option<Expr>)>;

#[derive(Debug)]
pub struct Experiment {
    pub name: Name,
    pub parameters: Parameters,
    /// They start with one for each parameter.
    pub statements: Vec<Statement>,
}

#[derive(Debug)]
pub enum Statement {
    Parameter(Name),
    About(String),
    Cite(String),
    Note(String),
    Vary(Name, Expr),
    Repeat(Expr),
    Adapt {
        name: Name,
        verdict: Name,
        rule: Expr,
    },
    Skip(Expr),
    Let(Name, Expr),
    Function(Arc<Function>),
    Play(Option<Name>, Expr),
    /// The silence that a person gets before the next `play`.
    Pause(Expr),
    Ask(Name, Expr),
    /// The words in which a person is asked.
    Prompt(String),
    Table {
        name: Name,
        value: Expr,
        tolerance: Option<Expr>,
    },
    Compare {
        name: Name,
        model: Expr,
        human: Expr,
    },
    Plot(Expr),
    Expect {
        name: String,
        known_miss: bool,
        test: Expr,
    },
    Headline(String, Expr),
}

impl Statement {
    /// The name that this statement defines.
    pub fn name(&self) -> Option<&Name> {
        match self {
            Self::Parameter(name)
            | Self::Vary(name, _)
            | Self::Let(name, _)
            | Self::Ask(name, _)
            | Self::Adapt { name, .. }
            | Self::Table { name, .. }
            | Self::Compare { name, .. } => Some(name),
            Self::Play(name, _) => name.as_ref(),
            Self::Function(function) => Some(&function.name),
            _ => None,
        }
    }

    pub fn expression(&self) -> Option<&Expr> {
        match self {
            Self::Parameter(_) | Self::About(_) | Self::Cite(_) | Self::Note(_) | Self::Prompt(_) => None,
            Self::Function(function) => Some(&function.body),
            Self::Vary(_, value)
            | Self::Repeat(value)
            | Self::Skip(value)
            | Self::Pause(value)
            | Self::Let(_, value)
            | Self::Adapt { rule: value, .. }
            | Self::Compare { model: value, .. }
            | Self::Headline(_, value)
            | Self::Play(_, value)
            | Self::Ask(_, value)
            | Self::Table { value, .. }
            | Self::Plot(value)
            | Self::Expect { test: value, .. } => Some(value),
        }
    }

    /// Calls `visit` on every expression in this statement.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expression)) {
        let second = if let Self::Compare { human, .. } = self { Some(human) } else { None };
        self.expression().into_iter().chain(second).for_each(|expression| expression.walk(visit));
    }
}

impl Experiment {
    /// The statements of one kind, by their place.
    pub fn find(&self, wanted: fn(&Statement) -> bool) -> impl Iterator<Item = usize> {
        (0..self.statements.len()).filter(move |&index| wanted(&self.statements[index]))
    }

    /// The place of the statement that defines a name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.statements.iter().position(|statement| statement.name().is_some_and(|own| &*own.text == name))
    }

    pub fn plays(&self) -> impl Iterator<Item = usize> {
        self.find(|statement| matches!(statement, Statement::Play(..)))
    }

    pub fn questions(&self) -> impl Iterator<Item = usize> {
        self.find(|statement| matches!(statement, Statement::Ask(..)))
    }

    pub fn adaptation(&self) -> Option<usize> {
        self.find(|statement| matches!(statement, Statement::Adapt { .. })).next()
    }
}

pub type Expr = Arc<Expression>;

#[derive(Debug)]
pub struct Expression {
    pub form: Form,
    pub span: Span,
    /// Levels of nesting, counting this one.
    pub depth: usize,
}

/// A pipe becomes a call, and `[1, 2] ms` becomes `[1 ms, 2 ms]`.
#[derive(Debug)]
pub enum Form {
    Number(f64, Unit),
    Text(Arc<str>),
    Bool(bool),
    None,
    Name(Name),
    List(Vec<Expr>),
    Each {
        item: Expr,
        names: Vec<Name>,
        list: Expr,
        filter: Option<Expr>,
        ordinal: usize,
    },
    Record(Vec<Field>),
    /// `ordinal` counts the earlier calls of the same function in this definition.
    /// With the function's name it names the call's draws, wherever the line moves to.
    Call {
        function: Name,
        arguments: Vec<Argument>,
        ordinal: usize,
    },
    Member(Expr, Name),
    Pick(Expr, Vec<Argument>),
    Negate(Expr),
    Not(Expr),
    Binary(Operator, Expr, Expr),
    If(Expr, Expr, Expr),
    With(Expr, Vec<Field>),
    Per(Expr, Vec<Name>),
    By(Expr, Vec<Name>),
    Block(Vec<(Name, Expr)>, Expr),
}

#[derive(Debug, Clone)]
pub struct Field {
    /// `training.world.room` has three parts.
    pub path: Vec<Name>,
    pub value: Expr,
}

#[derive(Debug, Clone)]
pub struct Argument {
    pub name: Option<Name>,
    pub value: Expr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Range,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    And,
    Or,
}

impl Operator {
    const SYMBOLS: [(Self, &str); 17] = [
        (Self::Add, "+"),
        (Self::Subtract, "-"),
        (Self::Subtract, "−"),
        (Self::Subtract, "–"),
        (Self::Multiply, "*"),
        (Self::Divide, "/"),
        (Self::Power, "^"),
        (Self::Range, ".."),
        (Self::Equal, "=="),
        (Self::Unequal, "!="),
        (Self::Less, "<"),
        (Self::AtMost, "<="),
        (Self::Greater, ">"),
        (Self::AtLeast, ">="),
        (Self::In, "in"),
        (Self::And, "and"),
        (Self::Or, "or"),
    ];

    pub(super) fn written(symbol: &str) -> Self {
        Self::SYMBOLS
            .into_iter()
            .find(|entry| entry.1 == symbol)
            .expect("the grammar has no other operators")
            .0
    }

    pub fn symbol(self) -> &'static str {
        Self::SYMBOLS.into_iter().find(|entry| entry.0 == self).expect("each operator has a symbol").1
    }

    pub fn compares(self) -> bool {
        matches!(
            self,
            Self::Equal
                | Self::Unequal
                | Self::Less
                | Self::AtMost
                | Self::Greater
                | Self::AtLeast
                | Self::In
        )
    }
}

impl Form {
    pub fn children(&self) -> Vec<&Expr> {
        match self {
            Self::Number(..) | Self::Text(_) | Self::Bool(_) | Self::None | Self::Name(_) => Vec::new(),
            Self::List(items) => items.iter().collect(),
            Self::Each { item, list, filter, .. } => [list, item].into_iter().chain(filter).collect(),
            Self::Record(fields) => fields.iter().map(|field| &field.value).collect(),
            Self::Call { arguments, .. } => arguments.iter().map(|argument| &argument.value).collect(),
            Self::Member(inner, _)
            | Self::Negate(inner)
            | Self::Not(inner)
            | Self::Per(inner, _)
            | Self::By(inner, _) => vec![inner],
            Self::Pick(table, levels) => {
                std::iter::once(table).chain(levels.iter().map(|level| &level.value)).collect()
            }
            Self::Binary(_, left, right) => vec![left, right],
            Self::If(test, yes, no) => vec![test, yes, no],
            Self::With(base, fields) => {
                std::iter::once(base).chain(fields.iter().map(|field| &field.value)).collect()
            }
            Self::Block(bindings, result) => {
                bindings.iter().map(|binding| &binding.1).chain([result]).collect()
            }
        }
    }
}

impl Expression {
    /// The name that this is, if it is nothing more.
    pub fn name(&self) -> Option<&Name> {
        if let Form::Name(name) = &self.form { Some(name) } else { None }
    }

    /// Calls `visit` on this expression and all inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.form.children().into_iter().for_each(|child| child.walk(visit));
    }
}
