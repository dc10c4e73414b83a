//! The command line.

mod arguments;
mod arrays;
mod cluster;
mod list;
mod localize;
mod render;
mod run;
mod script;
mod search;
mod serve;
mod sit;
mod stores;
mod test;
mod train;
mod watch;
mod write;

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser};
use serde_json::json;

use crate::error::{Error, ensure};
use crate::exec::{Cache, Progress, Slurm};
use crate::listener::Device;
use crate::study::Executor;
use crate::syntax::{Diagnostic, Source};
use arguments::{Arguments, Command, Processor, Venue};
use cluster::Cluster;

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
            // Standard error has no buffer, and a report is formatted a character at a time.
            let report = format!("{:?}", mistake.report(&self.sources));
            let _ = writeln!(std::io::stderr(), "{report}");
            let mut entry = json!({ "message": mistake.error.message, "hint": mistake.error.hint });
            if let Some((source, line, column)) = mistake.location(&self.sources) {
                (entry["file"], entry["line"], entry["column"]) =
                    (json!(source.name), json!(line), json!(column));
            }
            entry
        };
        self.mistakes.iter().map(show).collect()
    }
}

/// Where a command's work is done.
struct Setup {
    device: Device,
    cache: Cache,
    executor: Option<Arc<dyn Executor>>,
}

impl Processor {
    fn device(self) -> Result<Device, Error> {
        match self {
            Self::Cpu => Ok(Device::cpu()),
            Self::Gpu => Device::gpu(),
            Self::Cuda => Device::cuda(),
        }
    }
}

impl Setup {
    fn tidy(&self) {
        self.cache.tidy(self.executor.is_some());
    }
}

fn carry_out(
    Arguments { command, json, device: processor, executor, sbatch }: Arguments,
) -> Result<Reply, Refusal> {
    ensure!(sbatch.is_empty() || executor == Venue::Slurm, "`--sbatch` needs `--executor slurm`");
    let cluster = Cluster { slurm: Slurm { options: sbatch, progress: Progress::Shown }, processor };
    let executor = (executor == Venue::Slurm).then(|| Arc::new(cluster) as _);
    let setup = &Setup { device: processor.device()?, cache: Cache::usual().limited()?, executor };
    if !setup.device.is_cpu() {
        Progress::Shown.say(format!("Computing on {}.", setup.device.name()));
    }
    let reply = match command {
        Command::Data { action } => stores::data(action),
        Command::Cache { action } => Ok(stores::cache(action, &setup.cache)),
        Command::Work { folder, task } => cluster::work(&folder, task),
        Command::Run(run) => run::run(&run, setup, json),
        Command::Check(script) => run::check(&script, setup),
        Command::Plan(script) => run::plan(&script, setup),
        Command::Render(render) => render::render(&render, setup),
        Command::Train(train) => train::train(&train, setup),
        Command::Search(search) => search::search(&search, setup),
        Command::Test(test) => test::test(&test, setup),
        Command::Localize(localize) => localize::localize(&localize, setup),
        Command::Export(export) => sit::export(&export, setup),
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
    };
    setup.tidy();
    reply
}

pub fn main() -> ExitCode {
    let arguments @ Arguments { json, .. } = Arguments::parse();
    // A message that is not broken across lines can be searched for.
    let _ = miette::set_hook(Box::new(|_| {
        Box::new(miette::MietteHandlerOpts::new().wrap_lines(console::user_attended_stderr()).build())
    }));
    conclude(carry_out(arguments), json)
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
