//! What each name in a script turned out to be, for an editor.

use super::{Checker, Typed};
use crate::lang::scope::{Binding, Scope};
use crate::lang::types::Type;
use crate::quantity::Dimension;
use crate::syntax::Span;
use crate::syntax::tree::Name;

/// One occurrence of a name.
#[derive(Debug, Clone)]
pub struct Mention {
    /// Its kind, unit and keys, if they are known.
    pub kind: Option<String>,
    /// `None` for a built-in.
    pub definition: Option<Span>,
}

fn describe(Typed { kind, keys, .. }: &Typed) -> Option<String> {
    let unit =
        kind.dimension().filter(|unit| ![Dimension::Plain, Dimension::Gain, Dimension::Level].contains(unit));
    let unit = unit.map_or(String::new(), |unit| format!(" ({})", unit.unit().symbol));
    let keys = if keys.is_empty() { String::new() } else { format!(", which varies with {}", keys.listed()) };
    (!matches!(kind, Type::Unknown | Type::Function(_))).then(|| format!("{}{unit}{keys}", kind.describe()))
}

impl Checker<'_> {
    pub(super) fn mention(&mut self, name: &Name, typed: &Typed, definition: Option<Span>) {
        if let Some(mentions) = self.mentions.as_mut().filter(|_| name.span.source == self.program.main) {
            let known = mentions.entry(name.span).or_insert(Mention { kind: None, definition });
            known.kind = known.kind.take().or_else(|| describe(typed));
        }
    }

    pub(super) fn mention_use(&mut self, name: &Name, typed: &Typed, scope: &Scope<Typed>, calling: bool) {
        let Some(binding) = self.mentions.as_ref().and_then(|_| self.resolve(&name.text, scope, calling))
        else {
            return;
        };
        let definition = match binding {
            Binding::Local(_) => scope.origin(&name.text),
            Binding::Statement(experiment, index) => {
                experiment.statements[index].name().map(|name| name.span)
            }
            Binding::Sibling(template, index) => Some(template.latest(index).span),
            Binding::Global(global) => Some(self.program.item(global).name.span),
            Binding::Counter(_) | Binding::Builtin(_) => None,
        };
        self.mention(name, typed, definition);
    }
}
