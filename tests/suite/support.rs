//! What the tests share: running scripts, and measuring sounds.

use std::f64::consts::TAU;
use std::path::{Path, PathBuf};

use locx::exec::{Cache, Renderer};
use locx::lang::{Program, Request};

use locx::signal::{Audio, Frame, RATE, fft, file};
use locx::study::{Options, Study};
use locx::syntax::Diagnostic;
use miette::{GraphicalReportHandler, GraphicalTheme};
use num_complex::Complex64;

/// A file of the reference data, which is kept beside the repository and not in it.
pub fn shared(path: &str) -> Option<PathBuf> {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path);
    if !file.exists() {
        eprintln!("skipped: there is no {}", file.display());
    }
    file.exists().then_some(file)
}

/// Checks a script and hands it to `work`, with an empty cache. Mistakes come back as a user reads them.
pub fn try_study<T>(script: &str, work: impl FnOnce(&Study) -> Result<T, Diagnostic>) -> Result<T, String> {
    let cache = tempfile::tempdir().unwrap();
    let program = Program::load(&Request::text("test.loc", script));
    let options = Options { cache: Cache::at(cache.path()), ..Options::default() };
    Study::new(&program, options).and_then(|study| work(&study).map_err(|mistake| vec![mistake])).map_err(
        |mistakes| {
            let (handler, mut text) = (
                GraphicalReportHandler::new_themed(GraphicalTheme::unicode_nocolor()).with_wrap_lines(false),
                String::new(),
            );
            mistakes.iter().for_each(|mistake| {
                handler.render_report(&mut text, mistake.report(&program.sources).as_ref()).unwrap()
            });
            text
        },
    )
}

pub fn study<T>(script: &str, work: impl FnOnce(&Study) -> Result<T, Diagnostic>) -> T {
    try_study(script, work).unwrap_or_else(|mistakes| panic!("{script}\n{mistakes}"))
}

pub fn value(expression: &str) -> locx::lang::value::Value {
    study(&format!("use std.listeners\nlet it = {expression}"), |study| {
        study.interpreter.value("it").unwrap()
    })
}

/// A quantity in seconds, hertz, degrees, metres or decibels.
pub fn number(expression: &str) -> f64 {
    value(expression).get().unwrap()
}

#[track_caller]
pub fn assert_near(expression: &str, wanted: f64, tolerance: f64) {
    let found = number(expression);
    assert!((found - wanted).abs() <= tolerance, "{expression} is {found}, and not {wanted}");
}

/// A sound's samples from time zero onwards.
pub fn sound(expression: &str) -> Vec<Frame> {
    let signal: locx::plan::Signal = value(expression).get().unwrap();
    Renderer::default().audio(&signal, 0..signal.extent().end).unwrap().frames
}

pub fn read_audio(path: &Path) -> Audio {
    file::decode(locx::files::read(path).unwrap()).unwrap().audio
}

/// The left and right channels.
pub fn ears(frames: &[Frame]) -> [Vec<f64>; 2] {
    [
        frames.iter().map(|frame| frame.re.into()).collect(),
        frames.iter().map(|frame| frame.im.into()).collect(),
    ]
}

pub fn decibels(energy_ratio: f64) -> f64 {
    10.0 * energy_ratio.log10()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The Fourier transform at one frequency.
pub fn transfer(samples: &[f64], hertz: f64) -> Complex64 {
    samples
        .iter()
        .enumerate()
        .map(|(n, &sample)| sample * Complex64::cis(-TAU * hertz * n as f64 / f64::from(RATE)))
        .sum()
}

/// Both channels through a zero-phase filter with this gain at each frequency.
pub fn shaped(frames: &[Frame], gain: impl Fn(f64) -> f64) -> Vec<Frame> {
    let length = 2 * frames.len().next_power_of_two();
    let mut bins = fft::spectrum(frames, length);
    for (index, bin) in bins.iter_mut().enumerate() {
        *bin *=
            (gain(index.min(length - index) as f64 * f64::from(RATE) / length as f64) / length as f64) as f32;
    }
    fft::inverse(&mut bins);
    bins[..frames.len()].to_vec()
}

/// The gain of an octave filter with the skirts of a fourth-order Butterworth.
pub fn octave(centre: f64) -> impl Fn(f64) -> f64 {
    move |hertz| (1.0 + ((hertz / centre - centre / hertz) * 2f64.sqrt()).powi(8)).powf(-0.5)
}

/// Schroeder's curve: the energy still to come at each sample, in dB below the total.
pub fn decay(samples: &[f64]) -> Vec<f64> {
    let (total, mut remaining) = (dot(samples, samples), 0.0);
    let mut curve: Vec<f64> = samples
        .iter()
        .rev()
        .map(|sample| {
            remaining += sample * sample;
            decibels(remaining / total)
        })
        .collect();
    curve.reverse();
    curve
}

/// The energy of the difference between two sounds, in dB relative to the first.
pub fn mismatch(a: &[Frame], b: &[Frame]) -> f64 {
    let at = |frames: &[Frame], n: usize| frames.get(n).copied().unwrap_or_default();
    let difference: Vec<Frame> = (0..a.len().max(b.len())).map(|n| at(a, n) - at(b, n)).collect();
    decibels(locx::signal::energy(&difference) / locx::signal::energy(a))
}

/// Runs the lines of an experiment.
pub fn experiment(lines: &str) -> locx::study::Outcome {
    study(&format!("use std.listeners\nexperiment test {{\n{lines}\n}}"), |study| study.run(false)).remove(0)
}

/// A table's rows, such as `1 ms, low = 2 deg`.
pub fn rows(outcome: &locx::study::Outcome, table: &str) -> Vec<String> {
    let table = outcome.findings.tables.iter().find(|found| found.name == table).unwrap();
    let levels =
        |row: &locx::analysis::Row| row.levels.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    table
        .rows
        .iter()
        .map(|row| format!("{} = {}", levels(row), table.dimension.of(row.mean)).trim_start().into())
        .collect()
}
