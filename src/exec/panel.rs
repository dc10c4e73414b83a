//! The members of some listeners, hearing batches of stimuli or a recording.

use super::{Cache, Member, Renderer, Roster, try_map};
use crate::acoustics::Direction;
use crate::digest::{Digest, NUMERIC_SOURCES};
use crate::error::{Error, Result, ensure};
use crate::listener::{Batch, Map};
use crate::plan::{Listener, Stimulus};
use crate::signal::{Audio, Frame, SILENT, energy};

/// Stimuli that pass through together, and share a cache entry for each member.
pub const BATCH: usize = 128;

/// A recording is heard in stretches of at most this many seconds, which bounds memory.
const STRETCH: f64 = 4.0;

/// Seconds of silence put on each side of a stretch.
const SILENCE: f64 = 0.025;

pub struct Panel {
    /// Every member of the first listener, then of the second, and so on.
    pub members: Vec<Member>,
}

impl Panel {
    pub fn load(listeners: &[&Listener], cache: &Cache) -> Result<Self> {
        let all: Vec<_> = listeners
            .iter()
            .flat_map(|&listener| (1..=listener.members).map(move |member| (listener, member)))
            .collect();
        Ok(Self { members: try_map(all, |(listener, member)| Roster(cache).load(listener, member))? })
    }

    /// The cache entry of a member's maps for a batch.
    pub fn entry(member: &Member, stimuli: &[Digest]) -> Digest {
        Digest::of(&(NUMERIC_SOURCES, member.digest, stimuli))
    }

    /// Each member's maps, one after another. An error comes with the index of its stimulus.
    pub fn hear(
        &self,
        stimuli: &[Stimulus],
        renderer: &Renderer,
        cache: &Cache,
        done: impl Fn(usize) + Sync,
    ) -> Result<Vec<Vec<f32>>, (usize, Error)> {
        let digests: Vec<_> = stimuli.iter().map(|stimulus| stimulus.signal.digest()).collect();
        let whole = |member: &Member, maps: &Vec<f32>| {
            maps.len() == stimuli.len() * member.network.architecture.head.len()
        };
        let mut maps: Vec<_> = self
            .members
            .iter()
            .map(|member| cache.maps(Self::entry(member, &digests)).filter(|maps| whole(member, maps)))
            .collect();
        let missing: Vec<_> = (0..maps.len()).filter(|&member| maps[member].is_none()).collect();
        let heard = try_map(0..stimuli.len(), |index| {
            let members = missing.iter().map(|&member| &self.members[member]);
            hear_one(&stimuli[index], members, renderer)
                .inspect(|_| done(index))
                .map_err(|error| (index, error))
        })?;
        for (column, member) in missing.into_iter().enumerate() {
            let fresh = maps[member].insert(heard.iter().flat_map(|row| &row[column]).copied().collect());
            cache.keep_maps(Self::entry(&self.members[member], &digests), fresh);
        }
        Ok(maps.into_iter().flatten().collect())
    }

    /// Each member's map for one stimulus of a batch.
    pub fn maps<'a>(&'a self, maps: &'a [Vec<f32>], stimulus: usize) -> impl Iterator<Item = Map<'a>> {
        self.members.iter().zip(maps).map(move |(member, maps)| {
            let directions = &member.network.architecture.head;
            Map { directions, probabilities: &maps[stimulus * directions.len()..][..directions.len()] }
        })
    }

    /// Where the members of one listener, together, hear a recording.
    /// Their maps are averaged, and those of a long recording's stretches are weighted by level.
    pub fn localize(&self, mut audio: Audio) -> Result<Location> {
        let (architecture, rate) = (&self.members[0].network.architecture, f64::from(audio.rate));
        // An offset would be heard as a click at each end, and any scale must survive single precision.
        let offset = audio
            .frames
            .iter()
            .map(|frame| num_complex::Complex64::new(frame.re.into(), frame.im.into()))
            .sum::<num_complex::Complex64>()
            / audio.frames.len() as f64;
        let peak = audio.peak();
        let offset = Frame::new(offset.re as f32, offset.im as f32) / peak;
        audio.frames.iter_mut().for_each(|frame| *frame = *frame / peak - offset);
        ensure!(audio.peak() > 1e-6, "the recording is silent: it holds only a constant offset");

        let stretches: Vec<_> = audio
            .frames
            .chunks(audio.frames.len().div_ceil((audio.seconds() / STRETCH).ceil() as usize))
            .collect();
        let weighted = try_map(stretches, |stretch| {
            let silence = vec![
                SILENT;
                (SILENCE.max(architecture.shortest() - stretch.len() as f64 / rate) * rate)
                    as usize
            ];
            let batch = Batch::new(&[architecture
                .ear
                .hear(&Audio { rate: audio.rate, frames: [&silence, stretch, &silence].concat() })]);
            Ok::<_, Error>((
                energy(stretch).sqrt() as f32,
                try_map(&self.members, |member| Ok::<_, Error>(member.network.hear(&batch)))?,
            ))
        })?;
        let mut probabilities = vec![0.0; architecture.head.len()];
        let total: f32 = weighted.iter().map(|(weight, maps)| weight * maps.len() as f32).sum();
        for (weight, maps) in &weighted {
            maps.iter().for_each(|map| {
                probabilities
                    .iter_mut()
                    .zip(map)
                    .for_each(|(sum, probability)| *sum += weight / total * probability)
            });
        }
        let map = Map { directions: &architecture.head, probabilities: &probabilities };
        Ok(Location { direction: map.peak(), behind: map.behind() })
    }
}

pub struct Location {
    pub direction: Direction,
    /// The probability that the sound came from behind.
    pub behind: f64,
}

/// Members that have the same ear share one rendering and one cochleagram.
fn hear_one<'a>(
    stimulus: &Stimulus,
    members: impl Iterator<Item = &'a Member>,
    renderer: &Renderer,
) -> Result<Vec<Vec<f32>>> {
    let (mut maps, mut last) = (Vec::new(), None);
    for Member { network, .. } in members {
        let needs = (network.architecture.ear, stimulus.window(network.architecture.shortest()));
        let batch = match last.take() {
            Some((had, batch)) if had == needs => batch,
            _ => {
                let audio = renderer.audio(&stimulus.signal, needs.1.clone())?;
                ensure!(audio.peak() > 1e-15, "the stimulus is silent, so there is nothing to locate");
                Batch::new(&[needs.0.hear(&audio)])
            }
        };
        maps.push(network.hear(&batch));
        last = Some((needs, batch));
    }
    Ok(maps)
}
