//! The types of calls, to a script's functions and to built-ins.

use super::keys::Keys;
use super::{Checker, Typed};
use crate::analysis::{LISTENER, MEMBER};
use crate::builtins::{Behaviour, Builtin, Returns};
use crate::lang::scope::{Callable, Scope};
use crate::lang::types::{Accepts, Kind, Type};
use crate::syntax::tree::{Argument, Expr, Form, Function, Name};
use crate::syntax::{Diagnostic, Span};

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        name: &Name,
        arguments: &[Argument],
        span: Span,
        scope: &Scope<Typed>,
    ) -> Typed {
        let callee = self.name(name, scope, true);
        let Type::Function(functions) = &callee.kind else { return self.unbound(arguments, scope) };
        let call = |function: &std::sync::Arc<Callable<Typed>>| match (
            function.bind(arguments, name.span),
            &**function,
        ) {
            (Err(mistake), _) => {
                self.complain(mistake);
                self.unbound(arguments, scope)
            }
            (Ok(bound), Callable::Builtin(builtin)) => self.builtin(builtin, &bound, name.span, scope),
            (Ok(bound), Callable::Script(function, home)) => {
                let given = bound
                    .iter()
                    .map(|argument| argument.map(|argument| self.expression(argument, scope)))
                    .collect();
                self.body(function, home, given, span)
            }
        };
        let results: Vec<_> = functions.iter().map(call).collect();
        self.one_of(&callee, &results, span)
    }

    /// Looks for independent mistakes in the arguments of a call that is itself wrong.
    fn unbound(&mut self, arguments: &[Argument], scope: &Scope<Typed>) -> Typed {
        // A bare name after a label may be a key, which is not a value.
        for argument in
            arguments.iter().filter(|argument| argument.name.is_none() || argument.value.name().is_none())
        {
            self.expression(&argument.value, scope);
        }
        Typed::unknown()
    }

    fn body(
        &mut self,
        function: &Function,
        home: &Scope<Typed>,
        given: Vec<Option<Typed>>,
        call: Span,
    ) -> Typed {
        self.enter(&function.name.text, function.name.span, call, |this| {
            let mut scope = home.clone();
            for ((name, default), given) in function.parameters.iter().zip(given) {
                let typed =
                    given.or_else(|| default.as_ref().map(|default| this.expression(default, &scope)));
                scope = scope.with(name, typed.unwrap_or_else(Typed::unknown));
            }
            this.expression(&function.body, &scope)
        })
    }

    /// Finds the mistakes that a function has whatever it is given.
    pub(super) fn uncalled(&mut self, function: &Callable<Typed>) {
        if let Callable::Script(function, home) = function {
            let asking = std::mem::replace(&mut self.setting.asking, true);
            self.body(function, home, vec![None; function.parameters.len()], function.name.span);
            self.setting.asking = asking;
        }
    }

    fn builtin(
        &mut self,
        builtin: &Builtin,
        bound: &[Option<&Expr>],
        span: Span,
        scope: &Scope<Typed>,
    ) -> Typed {
        let (mut given, mut keys, mut sound) = (Vec::<Typed>::new(), Vec::new(), true);
        for (parameter, argument) in builtin.parameters.iter().zip(bound) {
            given.push(match (argument, parameter.accepts) {
                (None, _) => Typed::constant(Type::Is(Kind::None)),
                (Some(argument), Accepts::Key) => {
                    keys.extend(self.key_names(argument, &given[0]));
                    Typed::constant(Type::Is(Kind::Text))
                }
                (Some(argument), accepts) => {
                    let (typed, subject) = (self.expression(argument, scope), format!("`{}`", builtin.name));
                    let first = given.first().map_or(Type::Unknown, |first| first.kind.clone());
                    let wanted = match accepts {
                        Accepts::LikeFirst => first,
                        Accepts::InUnitOfFirst => first.dimension().map_or(Type::Unknown, Type::Number),
                        Accepts::StepOfFirst => {
                            first.dimension().map_or(Type::Unknown, |first| Type::Number(first.step()))
                        }
                        _ => Type::Unknown,
                    };
                    if wanted.unify(&typed.kind).is_none() {
                        self.unlike(&subject, &wanted, (&given[0], bound[0]), (&typed, argument));
                        sound = false;
                    }
                    if self.require(&subject, accepts, &typed, argument) {
                        typed
                    } else {
                        typed.retyped(Type::Unknown)
                    }
                }
            });
        }
        let kinds: Vec<_> = given.iter().map(|typed| typed.kind.clone()).collect();
        let kind = match builtin.returns {
            Returns::Always(kind) => kind.example(),
            Returns::First if sound => kinds[0].clone(),
            Returns::Computed(compute) if sound => compute(&kinds),
            _ => Type::Unknown,
        };
        let mut typed = self.joined(kind, &given);
        match builtin.behaviour {
            Behaviour::Draw(_) => {
                self.setting.drew = Some(span);
                let draw = Typed { keys: self.setting.draw_keys.clone(), ..Typed::unknown() };
                typed = self.joined(typed.kind.clone(), [&typed, &draw]);
            }
            Behaviour::Readout(_) if bound[0].is_none() && !self.setting.asking => {
                let mistake = Diagnostic::new(
                    span,
                    format!("`{}()` reads the listener's answer, so it belongs after `ask`", builtin.name),
                );
                return self
                    .fail(mistake.hint(format!("write `ask heard = {}()`, then use `heard`", builtin.name)));
            }
            Behaviour::Summary(_) if given[0].kind.is_unknown() => {
                self.setting.by.iter_mut().for_each(|(_, used)| *used = true);
                return Typed::unknown();
            }
            Behaviour::Summary(_) if given[0].kind.item().is_none() && !builtin.is_pairwise(bound) => {
                return self.summary(typed, &Keys::of(keys), builtin, span);
            }
            Behaviour::Filter => (typed.analysed, typed.via) = (true, None),
            Behaviour::Figure(_) if !given[0].kind.is_unknown() => self.figure(&given[0], &keys, span),
            _ => {}
        }
        typed
    }

    /// Reports an argument that is unlike the first. If the first lacks a unit, the fault is its.
    fn unlike(
        &mut self,
        subject: &str,
        wanted: &Type,
        (first, written): (&Typed, Option<&Expr>),
        (typed, argument): (&Typed, &Expr),
    ) {
        match (written, &typed.kind) {
            (Some(written), Type::Number(dimension))
                if wanted.dimension() == Some(crate::quantity::Dimension::Plain) =>
            {
                let wanted = if let Type::Range(_) = first.kind {
                    Type::Range(*dimension)
                } else {
                    typed.kind.clone()
                };
                self.mismatch(subject, &wanted.describe(), &wanted, first, written)
            }
            _ => self.mismatch(subject, &wanted.describe(), wanted, typed, argument),
        };
    }

    /// The keys of `table` that an argument names.
    fn key_names(&mut self, argument: &Expr, table: &Typed) -> Vec<std::sync::Arc<str>> {
        let items =
            if let Form::List(items) = &argument.form { &items[..] } else { std::slice::from_ref(argument) };
        let mut names = Vec::new();
        for item in items.iter().filter(|_| !table.kind.is_unknown()) {
            match item.name().map(|name| table.keys.need(name).map(|()| name)) {
                Some(Ok(name)) => names.push(name.text.clone()),
                Some(Err(mistake)) => self.complain(mistake),
                None => self.complain(
                    Diagnostic::new(item.span, "this must be the bare name of a key")
                        .hint(format!("the keys are {}", table.keys.listed())),
                ),
            }
        }
        if names.len() < items.len() {
            names.push("".into());
        }
        names
    }

    fn summary(&mut self, rows: Typed, over: &Keys, builtin: &Builtin, span: Span) -> Typed {
        if rows.keys.is_empty() && !self.setting.trial_keys.is_empty() && !rows.analysed {
            return self.fail(Diagnostic::new(
                span,
                format!(
                    "`{}` needs a list, or a value that varies, and this is a single value",
                    builtin.name
                ),
            ));
        }
        let participants = rows.keys.keeping(|key| [LISTENER, MEMBER].contains(&key));
        let kept = match &mut self.setting.by {
            Some((by, used)) => {
                *used = true;
                participants.and(by)
            }
            None if over.is_empty() => participants,
            None => rows.keys.clone(),
        };
        Typed { keys: kept.keeping(|key| !over.has(key)), analysed: true, via: None, ..rows }
    }

    /// Every key of a plotted table must be on an axis, or have one level.
    fn figure(&mut self, table: &Typed, shown: &[std::sync::Arc<str>], span: Span) {
        let shown = Keys::of(shown);
        // With no `colour`, the listeners take it.
        let spare = shown.iter().count() < 2 || !self.setting.several_listeners;
        let hidden =
            table.keys.keeping(|key| !(shown.has(key) || key == MEMBER || (key == LISTENER && spare)));
        if !hidden.is_empty() && !shown.has("") {
            let mistake = Diagnostic::new(span, format!("the figure has no place for {}", hidden.listed()));
            self.complain(mistake.hint(
                "show a key with `x` or `colour`, pick one of its levels as \
                 in `table[key: level]`, or take a mean first",
            ));
        }
    }
}
