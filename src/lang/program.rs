//! A script with the modules that it uses, and what each name in them refers to.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::setting::Setting;
use crate::error::{Error, Result, ensure};
use crate::syntax::tree::{Definition, Item, Name, Script};
use crate::syntax::{Diagnostic, Source, parse_script};

/// The standard library, each module after those that it uses. Every script sees the first.
const STANDARD: [(&str, &str); 9] = [
    ("std.prelude", include_str!("../../stdlib/prelude.loc")),
    ("std.materials", include_str!("../../stdlib/materials.loc")),
    ("std.rooms", include_str!("../../stdlib/rooms.loc")),
    ("std.worlds", include_str!("../../stdlib/worlds.loc")),
    ("std.networks", include_str!("../../stdlib/networks.loc")),
    ("std.listeners", include_str!("../../stdlib/listeners.loc")),
    ("std.classical", include_str!("../../stdlib/classical.loc")),
    ("std.human", include_str!("../../stdlib/human.loc")),
    ("std.published", include_str!("../../stdlib/published.loc")),
];

/// The largest script or module, in bytes.
const LARGEST: u64 = 1 << 20;

const MOST_MODULES: usize = 100;

/// What to load.
#[derive(Debug, Clone)]
pub struct Request {
    pub script: Source,
    /// `name=value` for the script's `param`s.
    pub settings: Vec<String>,
    /// Modules to take from here and not from files, by the name that `use` gives them.
    pub modules: BTreeMap<String, String>,
}

/// One item of one module.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Global {
    pub module: usize,
    pub item: usize,
}

pub struct Module {
    /// As `use` spells it.
    pub name: String,
    pub script: Script,
    /// Its own items and those that it imports.
    pub names: HashMap<Arc<str>, Global>,
    /// Whether some of it, or of what it imports, could not be read at all.
    pub broken: bool,
}

pub struct Program {
    /// One for each module, in the same order, then one for each setting.
    pub sources: Vec<Source>,
    pub modules: Vec<Module>,
    pub main: usize,
    /// The settings as they were given, and as they were read.
    pub given: Vec<String>,
    pub(super) settings: HashMap<Global, Setting>,
    /// Those found while loading.
    pub mistakes: Vec<Diagnostic>,
}

impl Request {
    pub fn file(path: &Path) -> Result<Self> {
        let mut request = Self::text(&path.display().to_string(), &read(path)?);
        request.script.folder = path.parent().unwrap_or(path).into();
        Ok(request)
    }

    /// A script that is not in a file. Its relative paths start from the current folder.
    pub fn text(name: &str, text: &str) -> Self {
        let script = Source { name: name.into(), text: text.into(), folder: "".into(), standard: false };
        Self { script, settings: Vec::new(), modules: BTreeMap::new() }
    }
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(LARGEST + 1).read_to_end(&mut bytes))
        .map_err(Error::at("read", path))?;
    ensure!(
        bytes.len() as u64 <= LARGEST,
        "{} is larger than the limit of 1 MB for a script",
        path.display()
    );
    crate::files::text(&bytes).map(String::from).map_err(|error| error.within(path.display()))
}

impl Program {
    pub fn load(request: &Request) -> Self {
        let mut program = Self {
            sources: Vec::new(),
            modules: Vec::new(),
            main: STANDARD.len(),
            given: request.settings.clone(),
            settings: HashMap::new(),
            mistakes: Vec::new(),
        };
        for (name, text) in STANDARD {
            let source = Source { name: name.into(), text: text.into(), folder: "".into(), standard: true };
            program.add(name, source, request, &mut Vec::new());
        }
        program.add("", request.script.clone(), request, &mut Vec::new());
        for setting in &request.settings {
            if let Err(mistake) = program.set(setting) {
                program.mistakes.push(mistake);
            }
        }
        program
    }

    fn add(&mut self, name: &str, source: Source, request: &Request, loading: &mut Vec<usize>) -> usize {
        let index = self.modules.len();
        let (script, mistakes) = parse_script(&source.text, index);
        self.mistakes.extend(mistakes);
        self.sources.push(source);
        let (mut broken, script) = (script.is_none(), script.unwrap_or_default());
        let imports = script.imports.clone();
        let mut names = self.modules.first().map_or(HashMap::new(), |prelude| prelude.names.clone());
        self.modules.push(Module { name: name.into(), script, names: HashMap::new(), broken });

        loading.push(index);
        for path in &imports {
            match self.import(path, request, loading).and_then(|module| self.merge(&mut names, module, path))
            {
                Ok(damaged) => broken |= damaged,
                Err(mistake) => {
                    self.mistakes.push(mistake);
                    broken = true;
                }
            }
        }
        loading.pop();

        for (item, Item { name, .. }) in self.modules[index].script.items.iter().enumerate() {
            if let Some(earlier) = names
                .insert(name.text.clone(), Global { module: index, item })
                .filter(|earlier| earlier.module == index)
            {
                self.mistakes.push(defined_twice(name, &self.item(earlier).name));
            }
        }
        (self.modules[index].names, self.modules[index].broken) = (names, broken);
        index
    }

    fn import(
        &mut self,
        path: &[Name],
        request: &Request,
        loading: &mut Vec<usize>,
    ) -> Result<usize, Diagnostic> {
        let parts: Vec<&str> = path.iter().map(|part| &*part.text).collect();
        let (name, span) = (parts.join("."), path[0].span.to(path[path.len() - 1].span));
        if let Some(index) = self.modules.iter().position(|module| module.name == name) {
            return if loading.contains(&index) {
                Err(Diagnostic::new(span, format!("`{name}` ends up using itself")))
            } else {
                Ok(index)
            };
        }
        if parts[0] == "std" {
            return Err(Diagnostic::new(span, format!("the standard library has no module `{name}`"))
                .suggest(&name, STANDARD.map(|module| module.0)));
        }
        if self.modules.len() > MOST_MODULES {
            return Err(Diagnostic::new(span, format!("a script may use at most {MOST_MODULES} modules")));
        }
        let file = request.script.folder.join(parts.join("/")).with_extension("loc");
        let text = request.modules.get(&name).cloned().map_or_else(|| read(&file), Ok).map_err(|error| {
            let diagnostic = Diagnostic::from(error).at(span);
            if self.modules.iter().any(|module| module.name == format!("std.{name}")) {
                diagnostic.hint(format!("did you mean `std.{name}`?"))
            } else {
                diagnostic
            }
        })?;
        let source = Source {
            name: file.display().to_string(),
            text,
            folder: file.parent().unwrap_or(&file).into(),
            standard: false,
        };
        Ok(self.add(&name, source, request, loading))
    }

    /// Adds a module's names to `names`, and says whether the module is damaged.
    fn merge(
        &self,
        names: &mut HashMap<Arc<str>, Global>,
        module: usize,
        path: &[Name],
    ) -> Result<bool, Diagnostic> {
        let standard = |global: Global| self.sources[global.module].standard;
        // `--set` reaches every `param` of one name, so modules may share it.
        let is_param = |global: Global| matches!(self.item(global).definition, Definition::Param(_));
        for (name, &global) in self.modules[module].names.iter().collect::<BTreeMap<_, _>>() {
            let known = names.entry(name.clone()).or_insert(global);
            if standard(*known) {
                *known = global;
            } else if *known != global && !standard(global) && !(is_param(*known) && is_param(global)) {
                let [first, second] = [*known, global].map(|global| &self.modules[global.module].name);
                return Err(Diagnostic::new(
                    path[0].span,
                    format!("both `{first}` and `{second}` define `{name}`"),
                )
                .hint("rename one of them"));
            }
        }
        Ok(self.modules[module].broken || !self.modules[module].script.unread.is_empty())
    }

    /// Whether every line could be read. If not, what seems to be missing may be on such a line.
    pub fn is_whole(&self) -> bool {
        self.modules.iter().all(|module| module.script.unread.is_empty())
    }

    pub fn item(&self, global: Global) -> &Item {
        &self.modules[global.module].script.items[global.item]
    }

    /// What a module defines, in order.
    pub fn globals(&self, module: usize) -> impl Iterator<Item = Global> + use<> {
        (0..self.modules[module].script.items.len()).map(move |item| Global { module, item })
    }

    /// A name anywhere in the standard library, whether or not the script uses its module.
    pub fn standard(&self, name: &str) -> Option<Global> {
        self.modules[..self.main].iter().find_map(|module| module.names.get(name).copied())
    }

    /// Every name in the standard library.
    pub fn standard_names(&self) -> impl Iterator<Item = &Arc<str>> {
        self.modules[..self.main].iter().flat_map(|module| &module.script.items).map(|item| &item.name.text)
    }
}

pub(super) fn defined_twice(again: &Name, first: &Name) -> Diagnostic {
    Diagnostic::new(again.span, format!("`{again}` is defined twice"))
        .also(first.span, "first defined here")
        .hint("values never change, so give this one another name")
}
