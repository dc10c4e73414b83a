//! Mistakes in a script, and where they are.

use std::path::PathBuf;

use miette::{LabeledSpan, MietteDiagnostic, NamedSource, Report, SourceCode};

use crate::error::Error;

/// A line of more bytes than this would fill the screen, so a report names it and does not quote it.
const LONGEST_QUOTED: usize = 2000;

/// The text of one script or module.
#[derive(Debug, Clone)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// Where its relative paths start.
    pub folder: PathBuf,
    /// Whether it belongs to the standard library, which a user cannot mend.
    pub standard: bool,
}

impl Source {
    /// Whether the lines of `span`, and those beside them, are short enough to show.
    fn quotable(&self, span: Span) -> bool {
        self.text.read_span(&(span.start..span.end).into(), 1, 1).is_ok_and(|quote| {
            quote.data().split(|&byte| byte == b'\n').all(|line| line.len() <= LONGEST_QUOTED)
        })
    }
}

/// A range of bytes in one of a program's sources.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub source: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn to(self, other: Self) -> Self {
        Self { end: other.end, ..self }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Diagnostic {
    pub error: Error,
    /// The places concerned, with a few words on each. The cause comes first, then what led there.
    pub labels: Vec<(Span, String)>,
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self { error, labels: Vec::new() }
    }
}

impl Diagnostic {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self::from(Error::new(message)).at(span)
    }

    /// Points at `span`, unless the cause is known already.
    pub fn at(self, span: Span) -> Self {
        if self.labels.is_empty() { self.also(span, "") } else { self }
    }

    pub fn also(mut self, span: Span, label: impl Into<String>) -> Self {
        self.labels.push((span, label.into()));
        self
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { error: self.error.hint(hint), ..self }
    }

    pub fn within(self, subject: impl std::fmt::Display) -> Self {
        Self { error: self.error.within(subject), ..self }
    }

    /// Offers the nearest of `known` to a misspelt word, or else lists them if they are few.
    pub fn suggest<S: AsRef<str>>(self, word: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<String> = known.into_iter().map(|name| name.as_ref().into()).collect();
        match nearest(word, &known) {
            Some(near) => self.hint(format!("did you mean `{near}`?")),
            None if (1..=16).contains(&known.len()) => {
                self.hint(format!("the choices are `{}`", known.join("`, `")))
            }
            None => self,
        }
    }

    /// The first place that the user can change, or failing that the cause.
    pub fn place(&self, sources: &[Source]) -> Option<Span> {
        let mut spans = self.labels.iter().map(|label| label.0);
        spans.clone().find(|span| !sources[span.source].standard).or(spans.next())
    }

    /// The source, line and column of that place.
    pub fn location<'a>(&self, sources: &'a [Source]) -> Option<(&'a Source, usize, usize)> {
        let span = self.place(sources)?;
        let (line, column) = pest::Position::new(&sources[span.source].text, span.start)?.line_col();
        Some((&sources[span.source], line, column))
    }

    pub fn report(&self, sources: &[Source]) -> Report {
        let mut diagnostic = MietteDiagnostic::new(&self.error.message);
        diagnostic.help.clone_from(&self.error.hint);
        let Some(place) = self.place(sources) else { return diagnostic.into() };
        let source = &sources[place.source];
        let labels = self.labels.iter().filter(|(span, _)| span.source == place.source).take(3);
        if !labels.clone().all(|(span, _)| source.quotable(*span))
            && let Some((_, line, column)) = self.location(sources)
        {
            diagnostic.message = format!("{}:{line}:{column}: {}", source.name, diagnostic.message);
            return diagnostic.into();
        }
        let labels = labels.map(|(span, label)| {
            let label = (!label.is_empty()).then(|| label.clone());
            let make =
                if *span == place { LabeledSpan::new_primary_with_span } else { LabeledSpan::new_with_span };
            make(label, span.start..span.end)
        });
        Report::from(diagnostic.with_labels(labels))
            .with_source_code(NamedSource::new(&source.name, source.text.clone()))
    }
}

/// The known word that `word` is most likely a misspelling of.
pub fn nearest<'a, S: AsRef<str>>(word: &str, known: &'a [S]) -> Option<&'a str> {
    // No name is this long, and comparing costs the product of the lengths.
    let word = Some(word.to_lowercase()).filter(|word| word.len() <= 64)?;
    let distances =
        known.iter().map(|name| (strsim::osa_distance(&word, &name.as_ref().to_lowercase()), name.as_ref()));
    distances.filter(|(distance, _)| *distance <= (word.chars().count() + 1) / 3).min().map(|(_, name)| name)
}
