//! What to say about a name that means nothing.

use super::{Checker, Typed};
use crate::analysis::LISTENER;
use crate::lang::scope::Scope;
use crate::syntax::tree::{Name, Statement};
use crate::syntax::{Diagnostic, nearest};

/// Words from other languages and from the laboratory, with what locx has in their place.
const FOREIGN: [(&[&str], &str); 9] = [
    (
        &["left", "right", "front", "ahead", "behind"],
        "a direction is an angle: `0 deg` is ahead, and `-90 deg` is to the left",
    ),
    (&["average", "avg"], "did you mean `mean`?"),
    (&["std", "stdev"], "did you mean `sd`?"),
    (&["random", "rand"], "draw with `uniform`, `gaussian` or `choose`"),
    (&["sine", "beep"], "did you mean `tone`?"),
    (&["volume", "attenuate", "louder"], "set a level with `level`, or change it with `gain`"),
    (&["human", "person", "me", "people"], "a person sits any script with `locx run SCRIPT --listener me`"),
    (&["range", "seq", "linspace"], "list values with `steps(low .. high, step)`"),
    (&["reverb", "echo"], "put the scene in a room, as in `|> render(office)`"),
];

impl Checker<'_> {
    pub(super) fn unknown_name(&self, name: &Name, scope: &Scope<Typed>, calling: bool) -> Diagnostic {
        if calling && self.resolve(&name.text, scope, false).is_some() {
            return Diagnostic::new(name.span, format!("`{name}` is not a function"))
                .hint("leave out the brackets, or define a function with `fn`");
        }
        let mistake = Diagnostic::new(name.span, format!("nothing is called `{name}`"));
        let mut later = scope
            .experiment
            .iter()
            .flat_map(|(experiment, visible)| &experiment.statements[*visible..])
            .filter_map(Statement::name);
        let import = |name: &str| {
            self.program
                .standard(name)
                .map(|global| format!("`use {}`", self.program.modules[global.module].name))
        };
        let visible: Vec<String> = scope.names(self.program).iter().map(ToString::to_string).collect();
        let all: Vec<_> =
            self.program.standard_names().map(ToString::to_string).chain(visible.clone()).collect();
        let statements =
            scope.experiment.iter().flat_map(|(experiment, visible)| &experiment.statements[..*visible]);
        let own: Vec<_> = statements.filter_map(Statement::name).map(Name::to_string).collect();
        let part = name.text.rsplit('_').find(|part| calling && visible.iter().any(|known| known == part));
        if let Some(definition) = later.find(|found| found.text == name.text) {
            mistake.also(definition.span, "it is defined here").hint("define it before it is used")
        } else if let Some(import) = import(&name.text) {
            mistake.hint(format!("add {import} at the top of the script"))
        } else if &*name.text == LISTENER {
            mistake.hint("name the listeners first, as in `vary listener in [natural]`")
        } else if let Some((_, hint)) =
            FOREIGN.iter().find(|entry| entry.0.contains(&&*name.text.to_lowercase()))
        {
            mistake.hint(*hint)
        } else if let Some(near) = nearest(&name.text, &own).or(nearest(&name.text, &all)).or(part) {
            let import = import(near).filter(|_| !visible.iter().any(|name| name == near));
            let needs = import.map_or(String::new(), |import| format!(" It needs {import}"));
            mistake.hint(format!("did you mean `{near}`?{needs}"))
        } else {
            mistake.hint(if calling {
                "`locx list` shows everything that is built in".into()
            } else {
                format!("define it with `let`, or write \"{name}\" in quotes if it is only a label")
            })
        }
    }
}
