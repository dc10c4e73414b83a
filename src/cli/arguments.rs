//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

/// Spatial-hearing experiments on neural-network listeners.
#[derive(Parser)]
#[command(
    name = "locx",
    version,
    after_help = "Try `locx run precedence.loc`.\n\nExit status: 0 done; 1 a claim or \
        snapshot failed; 2 the script, an input or the call is wrong."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON value instead of text
    #[arg(long, global = true)]
    pub json: bool,
    /// Where to compute
    #[arg(long, global = true, value_enum, ignore_case = true, default_value = "cpu")]
    pub device: Processor,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Processor {
    /// The processor's cores
    Cpu,
    /// A graphics card, through Vulkan, Metal or DirectX 12 (built with the feature `gpu`)
    #[value(alias = "wgpu")]
    Gpu,
    /// An NVIDIA card (built with the feature `cuda`)
    Cuda,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a script's experiments, and write their tables, figures and report
    Run(Run),
    /// Report all of a script's mistakes, without running it
    Check(Script),
    /// Show what a run would render and train, what is cached, and the cost
    Plan(Script),
    /// Write a script's stimuli as WAV files, with their cochleagrams
    Render(Render),
    /// Train a script's listeners; an interrupted training resumes
    Train(Train),
    /// Choose the best of a listener's networks by their validation error
    Search(Search),
    /// Check scripts' claims, and their tables against snapshots
    Test(Test),
    /// Say where a listener hears stereo recordings
    Localize(Localize),
    /// List the bundled scripts, the standard library and the built-ins
    List {
        /// List only these
        what: Option<Listing>,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Listing {
    #[value(alias = "experiments")]
    Scripts,
    Listeners,
    Worlds,
    Library,
    Builtins,
}

#[derive(Args)]
pub struct Script {
    /// A .loc file, the name of a bundled script, or a run's manifest.json
    pub script: PathBuf,
    #[command(flatten)]
    pub choices: Choices,
}

#[derive(Args, Clone, Default, PartialEq)]
pub struct Choices {
    /// Give one of the script's params a value, as in --set "gap=5 ms"
    #[arg(long = "set", value_name = "NAME=VALUE")]
    pub settings: Vec<String>,
    /// Use this listener in place of the script's first
    #[arg(long, value_name = "NAME")]
    pub listener: Option<String>,
    /// The seed of the trials' random draws [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub script: Script,
    /// Where to write [default: results/SCRIPT]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// First train any listener that has no weights
    #[arg(long)]
    pub train: bool,
}

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    pub script: Script,
    /// Where to write [default: results/SCRIPT/stimuli]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// How many repeats of each condition to write
    #[arg(long, value_name = "N", default_value = "1")]
    pub repeats: std::num::NonZeroUsize,
}

#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    pub script: Script,
    /// Train only this member, counted from 1
    #[arg(long, value_name = "N")]
    pub member: Option<usize>,
    /// Where to draw the learning curves, with a copy of the weights [default: results/SCRIPT, without it]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct Search {
    #[command(flatten)]
    pub script: Script,
    /// How many networks to choose
    #[arg(long, value_name = "N", default_value = "10")]
    pub keep: std::num::NonZeroUsize,
    /// Where to write [default: results/SCRIPT]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct Test {
    /// Scripts, or folders to look for them in
    #[arg(default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Accept the tables as the new snapshots, unless a claim fails
    #[arg(long, conflicts_with_all = ["settings", "listener", "seed"])]
    pub update: bool,
    #[command(flatten)]
    pub choices: Choices,
}

#[derive(Args)]
pub struct Localize {
    /// Stereo files, left ear first: WAV, FLAC, AIFF, Ogg Vorbis or MP3
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    /// The script that defines the listener, if it is your own
    #[arg(long, value_name = "SCRIPT")]
    pub script: Option<PathBuf>,
    /// List every source that is heard, by default with the listener `mixture`
    #[arg(long)]
    pub sources: bool,
    /// Draw each file's map of directions in this folder
    #[arg(long, value_name = "DIR")]
    pub map: Option<PathBuf>,
    #[command(flatten)]
    pub choices: Choices,
}
