//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::manual::Shelf;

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
    /// Where members, candidates and shards of trials are worked on
    #[arg(long, global = true, value_enum, ignore_case = true, default_value = "local")]
    pub executor: Venue,
    /// An option for Slurm's sbatch, as in --sbatch=--partition=short
    #[arg(long, global = true, value_name = "OPTION", allow_hyphen_values = true)]
    pub sbatch: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Venue {
    /// This computer
    Local,
    /// Job arrays, on nodes that share the cache
    Slurm,
}

#[derive(Debug, Clone, Copy, ValueEnum, serde::Serialize, serde::Deserialize)]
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
    /// Write a script as a page on which a class can sit it
    Export(Export),
    /// Start a script from a template
    New(New),
    /// Put scripts in the standard layout
    Fmt(Format),
    /// List the bundled scripts, the standard library and the built-ins
    List {
        /// List only these
        what: Option<Shelf>,
    },
    /// Explain a built-in, a statement or a name from the library; with none, print the whole reference
    Doc { name: Option<String> },
    /// Install data sets, or list those that are installed
    Data {
        #[command(subcommand)]
        action: Option<DataAction>,
    },
    /// Show what the cache holds
    Cache {
        #[command(subcommand)]
        action: Option<CacheAction>,
    },
    /// Carry out one task of a Slurm job
    #[command(hide = true)]
    Work { folder: PathBuf, task: usize },
    /// Serve an editor, by the Language Server Protocol on standard input and output
    Lsp {
        /// Some editors pass this
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print the script that completes locx's commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum DataAction {
    /// Install a data set; an interrupted installation resumes
    Add {
        /// esc50, gise51, nsynth or cipic
        name: String,
        /// A folder, a .zip, .tar or .tar.gz archive, or an address [default: the official address]
        #[arg(long, value_name = "SOURCE")]
        from: Option<String>,
        /// Name the damaged files and leave them out, in place of stopping
        #[arg(long)]
        skip_damaged: bool,
    },
    /// List the data sets, and where they are installed
    List,
}

#[derive(Subcommand)]
pub enum CacheAction {
    /// Remove the maps, which can be computed again; weights and checkpoints stay
    Clear,
}

#[derive(Args)]
pub struct New {
    /// The file to write
    pub file: PathBuf,
    /// loudspeakers, headphones, room or staircase, or the name of a bundled script to copy
    #[arg(long, value_name = "NAME", default_value = "loudspeakers")]
    pub template: String,
}

#[derive(Args)]
pub struct Format {
    /// Scripts, or folders to look for them in
    #[arg(default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Change nothing, and fail if anything would change
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct Sitting {
    /// The most trials that a person sits; repeats are dropped first, then conditions
    #[arg(long, value_name = "N", default_value = "200")]
    pub trials: std::num::NonZeroUsize,
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    pub script: Script,
    /// Where to write [default: results/SCRIPT/page]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub sitting: Sitting,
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
    /// Use this listener in place of the script's first; with `me`, you sit the experiment in a browser
    #[arg(long, value_name = "NAME")]
    pub listener: Option<String>,
    /// Have this command listen in place of the script's first listener; each one given is a member
    #[arg(long = "program", value_name = "COMMAND", conflicts_with = "listener")]
    pub programs: Vec<String>,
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
    /// Run again whenever the script, or a file that it reads, changes
    #[arg(long)]
    pub watch: bool,
    /// Analyse people's responses beside the model: a CSV file, or a folder of them
    #[arg(long, value_name = "FOLDER")]
    pub responses: Option<PathBuf>,
    #[command(flatten)]
    pub sitting: Sitting,
    /// The port on which `--listener me` is served to this computer [default: any that is free]
    #[arg(long, value_name = "N", default_value = "0", hide_default_value = true)]
    pub port: u16,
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
    /// Also write what each layer of each network makes of each stimulus, as .npz
    #[arg(long)]
    pub activations: bool,
    /// Write the first N training examples of the script's listener as .npz, in place of the stimuli
    #[arg(long, value_name = "N", conflicts_with = "activations")]
    pub training: Option<std::num::NonZeroUsize>,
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
    #[arg(long, conflicts_with_all = ["settings", "listener", "seed", "programs"])]
    pub update: bool,
    /// First train any listener that has no weights
    #[arg(long)]
    pub train: bool,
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
