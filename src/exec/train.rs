//! Trains a listener's members on shared batches, resumably.

use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::{Cache, Progress, Renderer, try_map, write_atomically};
use crate::acoustics::Direction;
use crate::ear::Spectrum;
use crate::error::{Error, ensure};
use crate::key::Key;
use crate::listener::{Batch, Device, Network, Trainer};
use crate::plan::world::Example;
use crate::plan::{Listener, cost};

/// The most work that a kill can lose, unless checkpoints would then take a twentieth of the time.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);

/// Lines of progress in a whole training.
const REPORTS: usize = 20;

/// Trains these members, counted from 1, and puts their weights in the cache. Returns the final loss.
///
/// Example `n` is the same whichever members hear it and whenever, so training alone, together
/// or across a restart gives the same weights.
pub fn train<E: From<Error> + Send>(
    listener: &Listener,
    members: &[usize],
    example: impl Fn(usize) -> Result<Example, E> + Sync,
    cache: &Cache,
    device: &Device,
    progress: Progress,
) -> Result<f32, E> {
    let schedule = listener.training.schedule;
    let mut trainers: Vec<_> = device.attempt(|| {
        members.iter().map(|&member| resume(listener, member, cache, device, progress)).collect()
    })?;
    let (first, steps) = (trainers.iter().map(|trainer| trainer.step).min().unwrap_or(0), schedule.steps());
    let bar = progress
        .bar(&format!("training {}", listener.name), steps * schedule.batch)
        .with_position((first * schedule.batch) as u64);
    bar.reset_eta();

    let renderer = Renderer::for_training(&listener.training);
    let render = |step: usize| {
        let heard = try_map(step * schedule.batch..(step + 1) * schedule.batch, |index| {
            let Example { audio, truth } = example(index)?;
            let audio = renderer.audio(&audio, audio.extent()).map_err(|error| {
                error.within(format!("training example {} of {}", index + 1, listener.name))
            })?;
            Ok::<_, E>((listener.architecture.ear.receive_ongoing(audio), truth))
        })?;
        Ok::<(Vec<_>, Vec<_>), E>(heard.into_iter().unzip())
    };

    let (started, mut due, mut loss) = (Instant::now(), Instant::now(), f32::NAN);
    let mut next = (first < steps).then(|| render(first));
    for step in first..steps {
        let (sounds, truths) = next.take().expect("the step before rendered it")?;
        let losses = rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = (step + 1 < steps).then(|| render(step + 1)));
            let pupils = trainers.iter_mut().filter(|trainer| trainer.step == step).collect();
            device.attempt(|| teach(pupils, &sounds, &truths, device))
        })?;
        let latest = losses.iter().sum::<f32>() / losses.len() as f32;
        ensure!(
            latest.is_finite(),
            "training of {} diverged at step {}",
            listener.name,
            step + 1,
            hint = "lower `training.rate`"
        );
        loss =
            if loss.is_nan() { latest } else { loss + (latest - loss) / (step - first + 1).min(50) as f32 };
        bar.inc(schedule.batch as u64);
        bar.set_message(format!("(loss {loss:.2})"));
        if bar.is_hidden() && (step + 1) % steps.div_ceil(REPORTS) == 0 {
            let left =
                started.elapsed().as_secs_f64() * (steps - step - 1) as f64 / (step + 1 - first) as f64;
            progress.say(format!(
                "{}: {} of {} examples, loss {loss:.3}, {} left",
                listener.name,
                (step + 1) * schedule.batch,
                steps * schedule.batch,
                cost::duration(left)
            ));
        }
        // The first checkpoint comes at once, to find out early if the cache cannot be written.
        let now = Instant::now();
        if now >= due && step + 1 < steps {
            for (trainer, &member) in trainers.iter().zip(members) {
                let bytes = device.attempt(|| trainer.checkpoint(&listener.label(member, device)))?;
                write_atomically(&cache.checkpoint_path(listener, member), |file| file.write_all(&bytes))?;
            }
            due = Instant::now() + CHECKPOINT_INTERVAL.max(20 * now.elapsed());
        }
    }
    for (trainer, &member) in trainers.iter().zip(members) {
        let bytes = device.attempt(|| trainer.network.save(&listener.label(member, device), steps))?;
        write_atomically(&cache.weights_path(listener, member), |file| file.write_all(&bytes))?;
        // One that stays behind is never read again.
        let _ = std::fs::remove_file(cache.checkpoint_path(listener, member));
    }
    Ok(loss)
}

/// Takes each member one step, and returns their losses.
fn teach(pupils: Vec<&mut Trainer>, sounds: &[Spectrum], truths: &[Direction], device: &Device) -> Vec<f32> {
    let batch = Batch::new(sounds, device);
    let learn = |trainer: &mut Trainer| trainer.learn(&batch, truths);
    if device.is_cpu() {
        pupils.into_par_iter().map(learn).collect()
    } else {
        pupils.into_iter().map(learn).collect()
    }
}

fn resume(listener: &Listener, member: usize, cache: &Cache, device: &Device, progress: Progress) -> Trainer {
    let (key, schedule) =
        (Key::new(listener.training.seed).child("member").nth(member), listener.training.schedule);
    let mut trainer = Trainer::new(
        Network::random(listener.architecture.clone(), key.child("weights"), device),
        schedule,
        key.child("dropout"),
    );
    if let Ok(checkpoint) = std::fs::read(cache.checkpoint_path(listener, member)) {
        progress.say(match trainer.resume(&checkpoint) {
            Ok(()) => format!(
                "{} {member}: resuming after {} examples",
                listener.name,
                trainer.step * schedule.batch
            ),
            Err(error) => {
                format!("{} {member}: starting again, because in its checkpoint {error}", listener.name)
            }
        });
    }
    trainer
}
