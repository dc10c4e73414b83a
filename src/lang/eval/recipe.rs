//! Spells out a world's fields, so that weights can be matched to the definition that made them.
//!
//! A field is code. Its recipe is its canonical text and a digest of all that the text refers to,
//! so layout, comments and unrelated edits change nothing, and no corpus is opened.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Outcome, Walk};
use crate::builtins::Behaviour;
use crate::digest::Digest;
use crate::lang::check::DEEPEST;
use crate::lang::scope::{Binding, Callable, Scope};
use crate::lang::template::{Change, Template};
use crate::lang::value::Value;
use crate::syntax::Diagnostic;
use crate::syntax::tree::{Expr, Field, Form, Name};

/// What each name that a text refers to stands for.
type References = BTreeMap<String, String>;

impl Walk<'_> {
    pub(super) fn field_recipe(&mut self, world: &Arc<Template<Value>>, index: usize) -> Outcome<String> {
        let (mut texts, mut references) = (Vec::new(), References::new());
        for Change { path, value, scope } in &world.fields[index].1 {
            let mut scope = scope.clone();
            scope.template = Some((world.clone(), index));
            self.references(value, &scope, &mut Vec::new(), &mut references)?;
            texts.push(if path.is_empty() {
                value.to_string()
            } else {
                Field { path: path.clone(), value: value.clone() }.to_string()
            });
        }
        Ok(spelt(texts.join(" with "), &references))
    }

    /// `bound` holds the names that the text itself defines.
    fn references(
        &mut self,
        expression: &Expr,
        scope: &Scope<Value>,
        bound: &mut Vec<Arc<str>>,
        found: &mut References,
    ) -> Outcome<()> {
        let outer = bound.len();
        match &expression.form {
            Form::Name(name) if !bound.contains(&name.text) => self.reference(name, scope, false, found)?,
            Form::Call { function, .. } if self.resolve(function, scope, true).is_ok() => {
                self.reference(function, scope, true, found)?;
                // What a file holds is part of the recipe, as it would be if a `let` named it.
                let binding = self.resolve(function, scope, true)?;
                let reads = matches!(binding, Binding::Builtin(builtin) if builtin.reads_files());
                if let Some(value) = reads.then(|| self.expression(expression, scope).ok()).flatten() {
                    found.insert(expression.to_string(), self.value_recipe(&value)?);
                }
            }
            _ => {}
        }
        for (index, child) in expression.form.children().into_iter().enumerate() {
            self.references(child, scope, bound, found)?;
            match &expression.form {
                Form::Each { names, .. } if index == 0 => {
                    bound.extend(names.iter().map(|name| name.text.clone()))
                }
                Form::Block(bindings, _) => {
                    bound.extend(bindings.get(index).map(|binding| binding.0.text.clone()))
                }
                _ => {}
            }
        }
        bound.truncate(outer);
        Ok(())
    }

    fn reference(
        &mut self,
        name: &Name,
        scope: &Scope<Value>,
        calling: bool,
        found: &mut References,
    ) -> Outcome<()> {
        let label = if calling { format!("{name}()") } else { name.to_string() };
        let value = match self.resolve(name, scope, calling) {
            // A field of a world inside the text, or of this one, which has a recipe of its own.
            Err(_) | Ok(Binding::Sibling(..)) => return Ok(()),
            Ok(Binding::Builtin(builtin)) if !matches!(builtin.behaviour, Behaviour::Constant(_)) => {
                return Ok(());
            }
            Ok(_) if found.contains_key(&label) => return Ok(()),
            Ok(_) => self.name(name, scope, calling)?,
        };
        if self.depth > DEEPEST {
            let mistake = Diagnostic::new(
                name.span,
                format!("a training world cannot refer to itself through `{name}`"),
            );
            return Err(mistake.hint("refer to its other fields by their bare names"));
        }
        self.depth += 1;
        found.insert(label, self.value_recipe(&value)?);
        self.depth -= 1;
        Ok(())
    }

    fn value_recipe(&mut self, value: &Value) -> Outcome<String> {
        match value {
            Value::Function(callable) if let Callable::Script(function, scope) = &**callable => {
                let (mut bound, mut references) = (Vec::new(), References::new());
                for (name, default) in &function.parameters {
                    default.iter().try_for_each(|default| {
                        self.references(default, scope, &mut bound, &mut references)
                    })?;
                    bound.push(name.text.clone());
                }
                self.references(&function.body, scope, &mut bound, &mut references)?;
                Ok(spelt(format!("{} = {}", function.signature(), function.body), &references))
            }
            Value::Template(template) => {
                let fields = template
                    .names()
                    .enumerate()
                    .map(|(index, name)| Ok((name.to_string(), self.field_recipe(template, index)?)));
                Ok(spelt(template.kind.describe().into(), &fields.collect::<Outcome<_>>()?))
            }
            Value::List(items) => {
                Ok(items.iter().map(|item| self.value_recipe(item)).collect::<Outcome<Vec<_>>>()?.join(", "))
            }
            Value::Record(fields) => Ok(spelt(
                "a record".into(),
                &fields
                    .iter()
                    .map(|(name, field)| Ok((name.to_string(), self.value_recipe(field)?)))
                    .collect::<Outcome<_>>()?,
            )),
            Value::Keyed(keyed) => {
                let row =
                    |(cell, value): (usize, &Value)| (keyed.table.grid.describe(cell), format!("{value:#}"));
                Ok(spelt("a table".into(), &keyed.table.rows().map(row).collect()))
            }
            plain => Ok(format!("{plain:#}")),
        }
    }
}

fn spelt(text: String, references: &References) -> String {
    if references.is_empty() {
        text
    } else {
        format!("{text} #{}", &Digest::of(references).to_string()[..12])
    }
}
