//! `locx render`: stimuli as files.

use serde_json::json;

use super::arguments::Render;
use super::arrays;
use super::script::Opened;
use super::{Refusal, Reply, Setup};

use crate::error::ensure;
use crate::exec::{Panel, Renderer, try_map};
use crate::lang::{Design, Presentation};
use crate::plan::Stimulus;
use crate::report::plan::counted;
use crate::report::{Folder, cochleagram, csv};
use crate::signal::{file, seconds};
use crate::study::Study;
use crate::syntax::Diagnostic;

const MOST_STIMULI: usize = 10_000;

/// The last is for activations.
const EXTENSIONS: [&str; 4] = ["wav", "npy", "svg", "npz"];

struct Item<'a> {
    design: &'a Design,
    trial: usize,
    stimulus: Stimulus,
    stem: String,
}

pub fn render(
    Render { script, out, repeats, activations, training }: &Render,
    setup: &Setup,
) -> Result<Reply, Refusal> {
    let opened = Opened::find(&script.script, &script.choices, setup)?;
    let out = out.clone().unwrap_or_else(|| {
        opened.results_folder().join(if training.is_some() { "training" } else { "stimuli" })
    });
    if let Some(count) = training {
        return opened.study(|study| arrays::training(study, count.get(), &out));
    }
    let extensions = &EXTENSIONS[..3 + usize::from(*activations)];
    opened.study(|study| {
        let items = items(study, repeats.get())?;
        let index_name = |design: &Design| format!("{}-stimuli.csv", design.name);
        let mut names: Vec<_> = items
            .iter()
            .flat_map(|item| extensions.iter().map(|extension| format!("{}.{extension}", item.stem)))
            .collect();
        names.extend(
            items.chunk_by(|a, b| std::ptr::eq(a.design, b.design)).map(|items| index_name(items[0].design)),
        );
        let (folder, renderer) = (Folder::claim(&out, &names)?, Renderer::default());
        let bar = study.options.progress.bar("rendering", items.len());
        let start = |item: &Item| 1e3 * seconds(item.stimulus.sounding().start);
        for items in items.chunk_by(|a, b| std::ptr::eq(a.design, b.design)) {
            let (design, grid) = (items[0].design, &items[0].design.grid);
            design.casts.iter().filter(|_| *activations).try_for_each(|cast| study.need_weights(cast))?;
            let panel = activations
                .then(|| Panel::load(&design.subjects, &setup.cache, &setup.device))
                .transpose()?;
            let layers = |item: &Item, panel| {
                folder.write(
                    &format!("{}.npz", item.stem),
                    arrays::activations(study, design, panel, &item.stimulus, &renderer)?,
                )
            };
            try_map(items, |item| {
                let written = write(item, &renderer, &folder)
                    .and_then(|()| panel.iter().try_for_each(|panel| layers(item, panel)));
                written.inspect(|()| bar.inc(1)).map_err(|error| design.in_trial(item.trial, error))
            })?;
            let header = [vec!["file".into()], csv::key_columns(grid), vec!["file_start_ms".into()]].concat();
            let row = |item: &Item| {
                [
                    vec![json!(format!("{}.wav", item.stem))],
                    grid.levels(item.trial).iter().flat_map(csv::values).collect(),
                    vec![json!(start(item))],
                ]
                .concat()
            };
            folder.stream(&index_name(items[0].design), |file| {
                csv::write(file, &header, items.iter().map(row))
            })?;
        }
        let entry = |item: &Item| {
            let mut entry =
                json!({ "experiment": item.design.name, "trial": item.design.grid.describe(item.trial) });
            for extension in extensions {
                entry[extension] = json!(out.join(format!("{}.{extension}", item.stem)).to_string_lossy());
            }
            entry
        };
        let text = format!(
            "Wrote {} with cochleagrams (.npy, .svg) to {}",
            counted(items.len(), "WAV file"),
            out.display()
        );
        Ok(Reply::done(text, items.iter().map(entry).collect()))
    })
}

/// The first repeats of each condition, as the first member hears them.
fn items<'a>(study: &'a Study, repeats: usize) -> Result<Vec<Item<'a>>, Diagnostic> {
    study.need_experiment()?;
    study.calibrate()?;
    let mut items = Vec::new();
    for design in study.designs.iter().filter(|design| !design.is_borrowed) {
        for (number, trial) in (1..).zip(design.first_repeats(repeats)) {
            let Some(Presentation { stimuli, .. }) = study.presentation(design, trial.into())? else {
                continue;
            };
            let levels = design
                .grid
                .axes
                .iter()
                .zip(design.grid.levels(trial))
                .map(|(axis, level)| format!("_{}={level}", axis.name));
            let levels: String = levels
                .collect::<String>()
                .chars()
                .filter(|c| c.is_ascii_alphanumeric() || "_=.-".contains(*c))
                .take(100)
                .collect();
            for (play, stimulus) in design.experiment.plays().zip(stimuli) {
                let interval = design.experiment.statements[play]
                    .name()
                    .map_or(String::new(), |name| format!("_{name}"));
                items.push(Item {
                    design,
                    trial,
                    stimulus,
                    stem: format!("{}-{number:03}{levels}{interval}", design.name),
                });
            }
            ensure!(
                items.len() <= MOST_STIMULI,
                "there are more than {MOST_STIMULI} stimuli to write",
                hint = "render fewer conditions or repeats"
            );
        }
    }
    ensure!(!items.is_empty(), "the script plays nothing");
    Ok(items)
}

fn write(
    Item { design, trial, stimulus, stem }: &Item,
    renderer: &Renderer,
    folder: &Folder,
) -> crate::error::Result<()> {
    let audio = renderer.audio(&stimulus.signal, stimulus.sounding())?;
    folder.write(&format!("{stem}.wav"), file::wav(&audio)?)?;
    let ear = design.ear();
    let heard = ear.receive(&audio).known_as(stimulus.signal.digest()).cochleagram();
    folder.write(&format!("{stem}.npy"), cochleagram::npy(&heard))?;
    folder.write(
        &format!("{stem}.svg"),
        cochleagram::svg(&heard, &ear, &format!("{}, {}", design.name, design.grid.describe(*trial)), 900),
    )
}
