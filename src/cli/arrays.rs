//! Training examples and layers' activations, as files that NumPy opens.

use std::io::Cursor;
use std::path::Path;

use ndarray::{Array2, Array3, ArrayD, Axis};
use ndarray_npy::NpzWriter;
use serde_json::json;

use super::Reply;
use crate::ear::MARGIN;
use crate::error::{Error, Result, ensure};
use crate::exec::{Panel, Renderer, try_map};
use crate::lang::Design;
use crate::listener::{Batch, Truth};
use crate::plan::Stimulus;
use crate::report::Folder;
use crate::report::plan::counted;
use crate::study::Study;
use crate::syntax::Diagnostic;

/// Seconds of examples in one file, which bounds memory.
const SHARD: f64 = 40.0;

fn npz(arrays: impl IntoIterator<Item = (String, ArrayD<f32>)>) -> Vec<u8> {
    let mut writer = NpzWriter::new(Cursor::new(Vec::new()));
    arrays
        .into_iter()
        .for_each(|(name, array)| writer.add_array(name, &array).expect("memory can be written"));
    writer.finish().expect("memory can be written").into_inner()
}

/// What each layer of each network on a design's panel makes of a stimulus.
pub fn activations(
    study: &Study,
    design: &Design,
    panel: &Panel,
    stimulus: &Stimulus,
    renderer: &Renderer,
) -> Result<Vec<u8>> {
    let (device, mut arrays) = (&study.options.device, Vec::new());
    for (member, &[listener, number]) in panel.members.iter().zip(&design.seats) {
        let Some(network) = member.network() else { continue };
        let heard = network
            .architecture
            .ear
            .receive(&renderer.audio(&stimulus.signal, stimulus.window(member.attention())?)?)
            .known_as(stimulus.signal.digest());
        let layers = device.attempt(|| network.activations(&Batch::new(&[heard], device)))?;
        let owner = format!("{}.{}", design.subjects[listener].name(), number + 1);
        arrays.extend(
            layers
                .into_iter()
                .map(|(name, layer)| (format!("{owner}.{name}"), layer.permuted_axes([2, 0, 1]).into_dyn())),
        );
    }
    ensure!(!arrays.is_empty(), "no listener here is a network, so there are no activations");
    Ok(npz(arrays))
}

/// Writes the first examples that the script's first network is trained on.
pub fn training(study: &Study, count: usize, out: &Path) -> Result<Reply, Diagnostic> {
    let cast = study
        .listeners()?
        .into_iter()
        .next()
        .ok_or_else(|| Error::new("the script has no listener that is trained"))?;
    let (listener, training) = (&cast.listener, &cast.listener.training);
    ensure!(
        count <= training.schedule.examples,
        "`{}` is trained on only {} examples",
        listener.name,
        training.schedule.examples
    );
    let each = (SHARD / (training.duration + 2.0 * MARGIN)).ceil() as usize;
    let files: Vec<_> = (1..=count.div_ceil(each))
        .map(|number| format!("{}-training-{number:04}.npz", listener.name))
        .collect();
    let (folder, renderer) = (Folder::claim(out, &files)?, Renderer::for_training(training));
    let bar = study.options.progress.bar("rendering", count);
    for (file, first) in files.iter().zip((0..count).step_by(each)) {
        let examples = try_map(first..count.min(first + each), |index| {
            let example = study.interpreter.example(&cast, index)?;
            let audio = renderer.audio(&example.audio, example.audio.extent())?;
            let ears = Array2::from_shape_fn([2, audio.frames.len()], |(ear, time)| {
                [audio.frames[time].re, audio.frames[time].im][ear]
            });
            let nerve = listener.ear().receive_ongoing(audio).cochleagram().permuted_axes([2, 0, 1]);
            bar.inc(1);
            Ok::<_, Diagnostic>((ears.into_dyn(), nerve.into_dyn(), example.truth))
        })?;
        let stack = |views: Vec<_>| ndarray::stack(Axis(0), &views).expect("examples have one length");
        let truths: Vec<_> = examples.iter().map(|example| &example.2).collect();
        let arrays = [
            ("audio".into(), stack(examples.iter().map(|example| example.0.view()).collect())),
            ("cochleagram".into(), stack(examples.iter().map(|example| example.1.view()).collect())),
            labels(&truths),
        ];
        folder.write(file, npz(arrays))?;
    }
    let text = format!(
        "Wrote {} of {} to {} in {}",
        counted(count, "training example"),
        listener.name,
        counted(files.len(), "file"),
        out.display()
    );
    Ok(Reply::done(text, json!({ "out": out.to_string_lossy(), "files": files })))
}

fn labels(truths: &[&Truth]) -> (String, ArrayD<f32>) {
    let view = |truth: &&Truth| {
        if let Truth::View { scene, heading } = truth { Some([*scene as f32, *heading as f32]) } else { None }
    };
    if let Some(views) = truths.iter().map(view).collect::<Option<Vec<_>>>() {
        return ("views".into(), Array2::from(views).into_dyn());
    }
    let most = truths.iter().map(|truth| truth.sources().len()).max().unwrap_or(0);
    let angle = |(example, source, part): (usize, usize, usize)| {
        truths[example]
            .sources()
            .get(source)
            .map_or(f32::NAN, |own| [own.azimuth, own.elevation][part] as f32)
    };
    ("directions".into(), Array3::from_shape_fn([truths.len(), most, 2], angle).into_dyn())
}
