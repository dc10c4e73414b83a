//! Trains a listener's members on shared batches, resumably.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::{Cache, Progress, Renderer, Roster, try_map};
use crate::ear::Spectrum;
use crate::error::{Error, Result, ensure};
use crate::files::write_atomically;
use crate::key::Key;
use crate::listener::{Batch, Device, Network, Trainer, Truth};
use crate::plan::world::Example;
use crate::plan::{Listener, cost};

/// The most work that a kill can lose, unless checkpoints would then take a twentieth of the time.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);

/// Lines of progress in a whole training.
const REPORTS: usize = 20;

/// A listener's training. Example `n` is the same whichever members hear it and whenever, so
/// training alone, together or across a restart gives the same weights.
pub struct Course<'a, E> {
    pub listener: &'a Listener,
    pub example: &'a (dyn Fn(usize) -> Result<Example, E> + Sync),
    pub cache: &'a Cache,
    pub device: &'a Device,
    pub progress: Progress,
}

impl<E: From<Error> + Send> Course<'_, E> {
    /// Trains these members, counted from 1, and puts their weights in the cache.
    pub fn train(&self, members: &[usize]) -> Result<(), E> {
        let Self { listener, cache, device, .. } = *self;
        let trainers = self.advance(members, listener.training.schedule.steps())?;
        for (trainer, &member) in trainers.iter().zip(members) {
            let bytes = device.attempt(|| trainer.weights(&listener.label(member, device)))?;
            let path = cache.weights_path(listener, member);
            write_atomically(&path, |file| file.write_all(&bytes))?;
            // The checkpoint goes only once the weights would survive a power cut.
            let file = std::fs::File::options().append(true).open(&path);
            file.and_then(|file| file.sync_all()).map_err(Error::at("write", &path))?;
            self.forget(member);
        }
        Ok(())
    }

    /// Removes a member's checkpoint. One that stays behind does no harm.
    pub(super) fn forget(&self, member: usize) {
        let _ = std::fs::remove_file(self.cache.checkpoint_path(self.listener, member));
    }

    /// Some examples as they reach the ear's filters, with their truths.
    pub(super) fn render(
        &self,
        renderer: &Renderer,
        examples: Range<usize>,
    ) -> Result<(Vec<Spectrum>, Vec<Truth>), E> {
        let heard = try_map(examples, |index| {
            let Example { audio, truth } = (self.example)(index)?;
            let audio = renderer.audio(&audio, audio.extent()).map_err(|error| {
                error.within(format!("training example {} of {}", index + 1, self.listener.name))
            })?;
            Ok::<_, E>((self.listener.ear().receive_ongoing(audio), truth))
        })?;
        Ok(heard.into_iter().unzip())
    }

    /// Takes these members up to a step.
    pub(super) fn advance(&self, members: &[usize], until: usize) -> Result<Vec<Trainer>, E> {
        let Self { listener, cache, device, progress, .. } = *self;
        let schedule @ crate::listener::Schedule { batch, .. } = listener.training.schedule;
        let mut trainers =
            members.iter().map(|&member| self.resume(member, until)).collect::<Result<Vec<_>>>()?;
        let first = trainers.iter().map(|trainer| trainer.step).min().unwrap_or(until);
        if let Some(furthest @ 1..) = trainers.iter().map(|trainer| trainer.step).max() {
            progress.say(format!("{}: resuming after {} examples", listener.name, furthest * batch));
        }
        let bar = progress.bar(&format!("training {}", listener.name), until * batch);
        bar.set_position((first * batch) as u64);
        bar.reset_eta();

        let renderer = Renderer::for_training(&listener.training);
        let render = |step: usize| {
            (step < until).then(|| self.render(&renderer, step * batch..step * batch + schedule.rendered()))
        };
        let (started, mut due, mut loss) = (Instant::now(), Instant::now(), 0.0);
        let mut next = render(first);
        for step in first..until {
            let (sounds, truths) = next.take().expect("the step before rendered it")?;
            let losses = rayon::in_place_scope(|scope| {
                scope.spawn(|_| next = render(step + 1));
                let pupils = trainers.iter_mut().filter(|trainer| trainer.step == step).collect();
                device.attempt(|| teach(pupils, &sounds, truths, schedule.mirror, device))
            })?;
            let (latest, done) = (losses.iter().sum::<f32>() / losses.len() as f32, step + 1);
            ensure!(
                latest.is_finite(),
                "training of {} diverged at step {done}",
                listener.name,
                hint = "lower `training.rate`"
            );
            loss += (latest - loss) / (done - first).min(50) as f32;
            bar.inc(batch as u64);
            bar.set_message(format!("(loss {loss:.2})"));
            if bar.is_hidden() && done % schedule.steps().div_ceil(REPORTS) == 0 {
                let left = started.elapsed().as_secs_f64() * (until - done) as f64 / (done - first) as f64;
                progress.say(format!(
                    "{}: {} of {} examples, loss {loss:.3}, {} left",
                    listener.name,
                    done * batch,
                    until * batch,
                    cost::duration(left)
                ));
            }
            // The first checkpoint comes at once, to find out early if the cache cannot be written.
            let now = Instant::now();
            if (now >= due || done == until) && done < schedule.steps() {
                for (trainer, &member) in trainers.iter().zip(members) {
                    let bytes = device.attempt(|| trainer.checkpoint(&listener.label(member, device)))?;
                    write_atomically(&cache.checkpoint_path(listener, member), |file| {
                        file.write_all(&bytes)
                    })?;
                }
                due = Instant::now() + CHECKPOINT_INTERVAL.max(20 * now.elapsed());
            }
        }
        Ok(trainers)
    }

    fn begin(&self, member: usize) -> Result<Trainer> {
        let Self { listener, device, .. } = *self;
        let key = Key::new(listener.training.seed).child("member").nth(member);
        let start = listener.start.as_ref().map(|start| Roster(self.cache).network(start, member, device));
        let start = start.transpose()?;
        device.attempt(|| {
            let mut network =
                Network::random(listener.architecture(member).clone(), key.child("weights"), device);
            start.into_iter().for_each(|(parent, ..)| network.inherit(parent));
            Trainer::new(network, listener.training.schedule, key.child("dropout"))
        })
    }

    /// A member from its checkpoint, unless that has gone past the step `until`.
    fn resume(&self, member: usize, until: usize) -> Result<Trainer> {
        let (mut trainer, name) = (self.begin(member)?, &self.listener.name);
        let Ok(checkpoint) = std::fs::read(self.cache.checkpoint_path(self.listener, member)) else {
            return Ok(trainer);
        };
        match self
            .device
            .attempt(|| self.listener.own(&checkpoint, member).and_then(|_| trainer.resume(&checkpoint)))?
        {
            Ok(()) if trainer.step > until => return self.begin(member),
            Ok(()) => {}
            Err(error) => {
                self.progress
                    .say(format!("{name} {member}: starting again, because in its checkpoint {error}"));
            }
        }
        Ok(trainer)
    }
}

/// Takes each member one step, and returns their losses.
fn teach(
    pupils: Vec<&mut Trainer>,
    sounds: &[Spectrum],
    mut truths: Vec<Truth>,
    mirror: bool,
    device: &Device,
) -> Vec<f32> {
    let mut batch = Batch::new(sounds, device);
    if mirror {
        truths.extend(truths.iter().map(Truth::mirrored).collect::<Vec<_>>());
        batch = batch.with_mirror_images(device);
    }
    device.each(pupils, |trainer| trainer.learn(&batch, &truths))
}
