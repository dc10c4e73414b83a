//! The command line.

mod arguments;
mod list;
mod localize;
mod render;
mod run;
mod script;
mod search;
mod serve;
mod sit;
mod test;
mod train;
mod watch;
mod write;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use serde_json::json;

use crate::error::Error;
use crate::exec::Progress;
use crate::listener::Device;
use crate::syntax::{Diagnostic, Source};
use arguments::{Arguments, Command, Processor};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done = 0,
    /// A claim or a snapshot failed.
    Failed = 1,
    /// The script, an input or the call is wrong.
    Wrong = 2,
}

/// What a command has to say, for people and for programs.
struct Reply {
    text: String,
    json: serde_json::Value,
    status: Status,
}

impl Reply {
    fn done(text: String, json: serde_json::Value) -> Self {
        Self { text, json, status: Status::Done }
    }
}

/// Why a command could not be carried out.
struct Refusal {
    mistakes: Vec<Diagnostic>,
    sources: Vec<Source>,
}

impl From<Diagnostic> for Refusal {
    fn from(mistake: Diagnostic) -> Self {
        Self { mistakes: vec![mistake], sources: Vec::new() }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Diagnostic::from(error).into()
    }
}

impl Refusal {
    /// Shows the mistakes on standard error, and returns them as JSON.
    fn show(&self) -> Vec<serde_json::Value> {
        let show = |mistake: &Diagnostic| {
            let _ = writeln!(std::io::stderr(), "{:?}", mistake.report(&self.sources));
            let mut entry = json!({ "message": mistake.error.message, "hint": mistake.error.hint });
            if let Some(span) = mistake.place(&self.sources) {
                let source = &self.sources[span.source];
                let (line, column) = pest::Position::new(&source.text, span.start)
                    .map_or((1, 1), |position| position.line_col());
                (entry["file"], entry["line"], entry["column"]) =
                    (json!(source.name), json!(line), json!(column));
            }
            entry
        };
        self.mistakes.iter().map(show).collect()
    }
}

fn carry_out(command: Command, processor: Processor, json: bool) -> Result<Reply, Refusal> {
    let device = &match processor {
        Processor::Cpu => Device::cpu(),
        Processor::Gpu => Device::gpu()?,
        Processor::Cuda => Device::cuda()?,
    };
    if !device.is_cpu() {
        Progress::Shown.say(format!("Computing on {}.", device.name()));
    }
    match command {
        Command::Run(run) => run::run(&run, device, json),
        Command::Check(script) => run::check(&script, device),
        Command::Plan(script) => run::plan(&script, device),
        Command::Render(render) => render::render(&render, device),
        Command::Train(train) => train::train(&train, device),
        Command::Search(search) => search::search(&search, device),
        Command::Test(test) => test::test(&test, device),
        Command::Localize(localize) => localize::localize(&localize, device),
        Command::Export(export) => sit::export(&export, device),
        Command::New(new) => write::new(&new),
        Command::Fmt(format) => write::fmt(&format),
        Command::List { what } => Ok(list::list(what)),
        Command::Doc { name } => list::doc(name.as_deref()),
        Command::Lsp { .. } => Ok(crate::editor::serve().map(|()| Reply::done(String::new(), json!(null)))?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "locx", &mut script);
            let script = String::from_utf8_lossy(&script).into_owned();
            Ok(Reply::done(script.clone(), json!(script)))
        }
    }
}

pub fn main() -> ExitCode {
    let Arguments { command, json, device } = Arguments::parse();
    // A message that is not broken across lines can be searched for.
    let _ = miette::set_hook(Box::new(|_| {
        Box::new(miette::MietteHandlerOpts::new().wrap_lines(console::user_attended_stderr()).build())
    }));
    conclude(carry_out(command, device, json), json)
}

/// Prints what a command has to say.
fn conclude(outcome: Result<Reply, Refusal>, json: bool) -> ExitCode {
    let reply = outcome.unwrap_or_else(|refusal| Reply {
        text: String::new(),
        json: json!({ "errors": refusal.show() }),
        status: Status::Wrong,
    });
    let output = if json { format!("{:#}", reply.json) } else { reply.text };
    let written = if output.is_empty() { Ok(()) } else { writeln!(std::io::stdout(), "{output}") };
    match written {
        // A reader such as `head` may stop early.
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Refusal::from(Error::new(format!("cannot write the output: {cause}"))).show();
            ExitCode::from(Status::Wrong as u8)
        }
        _ => ExitCode::from(reply.status as u8),
    }
}
