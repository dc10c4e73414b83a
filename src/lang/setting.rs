//! What `--set` gives a script's `param`s.

use std::path::Path;
use std::sync::Arc;

use super::program::Program;
use super::types::{Kind, Type};
use crate::builtins;
use crate::error::Error;
use crate::syntax::tree::{Argument, Definition, Expr, Expression, Form, Name};
use crate::syntax::{Diagnostic, Source, parse_setting};

#[derive(Clone)]
pub(super) struct Setting(Expr);

impl Setting {
    /// The value for a `param` of this type. A path stands for what is in its file or folder.
    pub fn expression(&self, wanted: &Type) -> Expr {
        let reader = match (wanted, wanted.item()) {
            _ if !matches!(self.0.form, Form::Text(_)) => return self.0.clone(),
            (Type::Is(Kind::Corpus), _) => "folder",
            (Type::Is(Kind::Sound), _) => "sound",
            (Type::Is(Kind::Ears), _) => "sofa",
            (_, Some(Type::Is(Kind::Ears))) => "sofa_folder",
            (_, Some(Type::Is(Kind::Room))) => "measured_rooms",
            _ => return self.0.clone(),
        };
        let (span, arguments) = (self.0.span, vec![Argument { name: None, value: self.0.clone() }]);
        let form = Form::Call { function: Name { text: reader.into(), span }, arguments, ordinal: 0 };
        Arc::new(Expression { form, span, depth: 2 })
    }
}

impl Program {
    pub(super) fn set(&mut self, setting: &str) -> Result<(), Diagnostic> {
        let (name, value) = setting.split_once('=').ok_or_else(|| {
            Error::new(format!("`--set {setting}` gives no value")).hint("write `--set name=value`")
        })?;
        let (name, value) = (name.trim(), value.trim());
        let param = |global| match &self.item(global).definition {
            Definition::Param(default) => {
                Some((global, self.item(global).name.text.clone(), default.clone()))
            }
            _ => None,
        };
        let params: Vec<_> = (self.main..self.modules.len())
            .flat_map(|module| self.globals(module))
            .filter_map(param)
            .collect();
        if !params.iter().any(|param| &*param.1 == name) && !self.modules[self.main].broken {
            let known: std::collections::BTreeSet<_> = params.iter().map(|param| &param.1).collect();
            let mistake = Diagnostic::from(Error::new(format!("the script has no `param` called `{name}`")));
            return Err(mistake.suggest(name, known));
        }
        for (global, _, default) in params.into_iter().filter(|param| &*param.1 == name) {
            // A shell removes quotes, so a text needs none.
            let bare =
                !value.starts_with('"') && (matches!(default.form, Form::Text(_)) || self.is_path(value));
            let text = if bare { format!("\"{}\"", value.replace('"', "\\\"")) } else { value.into() };
            let parsed = parse_setting(&text, self.sources.len());
            self.sources.push(Source {
                name: format!("--set {name}"),
                text,
                folder: "".into(),
                standard: false,
            });
            self.settings.insert(global, Setting(parsed?));
        }
        Ok(())
    }

    /// Whether a value looks like a path, and makes no sense as an expression.
    fn is_path(&self, value: &str) -> bool {
        let known = |name: &Name| {
            self.modules[self.main].names.contains_key(&name.text) || builtins::find(&name.text).is_some()
        };
        let is_code = parse_setting(value, 0).is_ok_and(|expression| {
            let mut sensible = true;
            expression.walk(&mut |part| sensible &= part.name().is_none_or(known));
            sensible || matches!(expression.form, Form::Call { .. } | Form::List(_) | Form::Each { .. })
        });
        let path = Path::new(value);
        let has_extension =
            path.extension().is_some_and(|end| end.to_string_lossy().starts_with(char::is_alphabetic));
        !is_code && (path.exists() || has_extension || path.components().count() > 1)
    }
}
