//! The Python process that runs the peers, and the taking of turns.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use locx::analysis::statistics::median;
use serde_json::{Value, json};

/// Seconds that each side spends on one turn, and the turns that each takes.
const BUDGET: f64 = 0.6;
const TURNS: usize = 3;

pub struct Peer {
    process: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

/// Whether the command line asks for the row of this name.
pub fn wanted(name: &str) -> bool {
    let filters: Vec<_> = std::env::args().skip(1).filter(|filter| !filter.starts_with('-')).collect();
    filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
}

pub fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed().as_secs_f64()
}

/// The median time of some work, once it is warm.
pub fn warm_seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    work();
    let mut times = Vec::new();
    while times.len() < 3 || times.iter().sum::<f64>() < BUDGET {
        times.push(seconds(&mut work));
    }
    median(&times)
}

/// The task in single precision, and again in bfloat16.
pub fn in_both_precisions(task: &Value) -> [Value; 2] {
    [false, true].map(|bf16| {
        let mut task = task.clone();
        task["bf16"] = json!(bf16);
        task
    })
}

impl Peer {
    pub fn start() -> Self {
        let mut process = Command::new(std::env::var_os("LOCX_BENCH_PYTHON").unwrap_or("python3".into()))
            .args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/serve.py")])
            .env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pytorch"))
            .env("LOCX_BENCH_THREADS", rayon::current_num_threads().to_string())
            // The peer keeps freed memory too.
            .envs(["MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"].map(|name| (name, "4000000000")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("Python should start; benches/run installs it");
        let answers = BufReader::new(process.stdout.take().expect("it is piped")).lines();
        let mut peer = Self { process, answers };
        println!(
            "{} threads; {}\n",
            rayon::current_num_threads(),
            peer.answer().as_str().unwrap_or_default()
        );
        peer
    }

    pub fn finish(mut self) {
        self.process.wait().expect("the peer ends when its input does");
    }

    fn answer(&mut self) -> Value {
        let line = self.answers.next().expect("the peer should answer; benches/run installs what it needs");
        serde_json::from_str(&line.expect("it answers in text")).expect("it answers in JSON")
    }

    pub fn ask(&mut self, task: &Value) -> Value {
        writeln!(self.process.stdin.as_mut().expect("it is piped"), "{task}")
            .expect("the peer should be running");
        self.answer()
    }

    /// Seconds for one item of the task's batch: infinite if the peer declines it.
    pub fn time(&mut self, task: &Value) -> f64 {
        let mut task = task.clone();
        task["budget"] = json!(BUDGET);
        self.ask(&task).as_f64().unwrap_or(f64::INFINITY) / task["batch"].as_f64().unwrap_or(1.0)
    }

    /// Prints a row. `ours` gives the seconds for one item, and the peer gets the best of its `tasks`.
    pub fn compare(&mut self, name: &str, mut ours: impl FnMut() -> f64, tasks: &[Value]) {
        if !wanted(name) {
            return;
        }
        let (mut own, mut theirs) = (f64::INFINITY, [f64::INFINITY; 2]);
        for _ in 0..TURNS {
            own = own.min(ours());
            for task in tasks {
                let best = &mut theirs[usize::from(task["bf16"] == true)];
                *best = best.min(self.time(task));
            }
        }
        let [single, half] = theirs.map(|theirs| {
            if theirs.is_finite() {
                format!("{:.2} ms | {:.1}x", theirs * 1e3, theirs / own)
            } else {
                "|".into()
            }
        });
        println!("| {name} | {:.2} ms | {single} | {half} |", own * 1e3);
    }
}
