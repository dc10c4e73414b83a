//! The members of some listeners, hearing batches of stimuli.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use super::{Cache, Judge, Member, Renderer, Roster, try_map};
use crate::digest::{Digest, NUMERIC_SOURCES};
use crate::error::{Error, Result, ensure};
use crate::listener::{Batch, Device, Map};
use crate::plan::{Stimulus, Subject};
use crate::signal::file::{Decoded, resample};
use crate::signal::{Audio, RATE, seconds};

/// Stimuli that pass through together, and share a cache entry for each member.
pub const BATCH: usize = 128;

/// Sounds that a listener who is not a network is given at once.
const MODEL_COMPANY: usize = 32;

pub struct Panel {
    /// Every member of the first listener, then of the second, and so on. People come last, and are not here.
    pub members: Vec<Member>,
    device: Device,
}

/// Stimuli of one length, each with its window, and the members that share their cochleagrams.
struct Sitting {
    members: Vec<usize>,
    stimuli: Vec<(usize, Range<i64>)>,
}

impl Panel {
    pub fn load(subjects: &[Subject], cache: &Cache, device: &Device) -> Result<Self> {
        let all: Vec<_> = subjects
            .iter()
            .filter(|subject| !subject.is_people())
            .flat_map(|subject| (1..=subject.members()).map(move |member| (subject, member)))
            .collect();
        let members = try_map(all, |(subject, member)| match subject {
            Subject::Network(listener) => Roster(cache).load(listener, member, device),
            Subject::Model(_, members) => Ok(Member::model(&members[member - 1])),
            Subject::People(..) => unreachable!("they were left out"),
        })?;
        Ok(Self { members, device: device.clone() })
    }

    /// The cache entry of the maps that the member with these `weights` gives for a batch.
    pub fn entry(weights: Digest, device: &Device, stimuli: &[Digest]) -> Digest {
        Digest::of(&(NUMERIC_SOURCES, weights, device.name(), stimuli))
    }

    /// The maps of each member who has one of these `seats`; the others have none.
    /// An error comes with the index of its stimulus.
    pub fn hear(
        &self,
        seats: &[usize],
        stimuli: &[Stimulus],
        renderer: &Renderer,
        cache: &Cache,
        done: impl Fn(usize) + Sync,
    ) -> Result<Vec<Vec<f32>>, (usize, Error)> {
        let digests: Vec<_> = stimuli.iter().map(|stimulus| stimulus.signal.digest()).collect();
        let entry = |member: usize| {
            self.members[member].digest.map(|weights| Self::entry(weights, &self.device, &digests))
        };
        let classes = |member: usize| self.members[member].chart.directions.len();
        let (mut maps, mut missing) = (vec![Vec::new(); self.members.len()], Vec::new());
        for &member in seats {
            let length = stimuli.len() * classes(member);
            let cached =
                entry(member).and_then(|entry| cache.maps(entry)).filter(|maps| maps.len() == length);
            missing.extend(cached.is_none().then_some(member));
            maps[member] = cached.unwrap_or_else(|| vec![0.0; length]);
        }
        if missing.is_empty() {
            (0..stimuli.len()).for_each(&done);
        }

        let sittings = self.sittings(stimuli, &missing)?;
        let sit = |Sitting { members, stimuli: heard }: &Sitting| {
            let sounds = try_map(heard, |(index, window)| {
                let receive = || {
                    let audio = renderer.audio(&stimuli[*index].signal, window.clone())?;
                    ensure!(audio.peak() > 1e-15, "the stimulus is silent, so there is nothing to locate");
                    Ok(audio)
                };
                receive().map_err(|error| (*index, error))
            })?;
            let names: Vec<_> = heard.iter().map(|(index, _)| digests[*index]).collect();
            let maps = self.listen(members, &sounds, &names).map_err(|error| (heard[0].0, error))?;
            heard.iter().filter(|_| members[0] == missing[0]).for_each(|(index, _)| done(*index));
            Ok(maps)
        };
        let outcomes: Vec<Result<_, (usize, Error)>> = sittings.par_iter().with_max_len(1).map(sit).collect();
        if let Some(first) =
            outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).min_by_key(|error| error.0)
        {
            return Err(first.clone());
        }
        for (sitting, heard) in sittings.iter().zip(outcomes.into_iter().flatten()) {
            for (&member, heard) in sitting.members.iter().zip(heard) {
                for ((index, _), map) in sitting.stimuli.iter().zip(heard.chunks(classes(member))) {
                    maps[member][index * map.len()..][..map.len()].copy_from_slice(map);
                }
            }
        }
        missing.into_par_iter().for_each(|member| {
            entry(member).into_iter().for_each(|entry| cache.keep_maps(entry, &maps[member]))
        });
        Ok(maps)
    }

    /// Members that have the same ear and window share one rendering and one cochleagram.
    fn sittings(&self, stimuli: &[Stimulus], members: &[usize]) -> Result<Vec<Sitting>, (usize, Error)> {
        let ear = |member: usize| self.members[member].network().map(|network| network.architecture.ear);
        let needs: Vec<_> =
            members.iter().map(|&member| (member, ear(member), self.members[member].attention())).collect();
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        for (index, stimulus) in stimuli.iter().enumerate() {
            let mut shares = Vec::<(_, Vec<usize>)>::new();
            for &(member, ear, attention) in &needs {
                let need = (ear, stimulus.window(attention).map_err(|error| (index, error))?);
                match shares.iter_mut().find(|share| share.0 == need) {
                    Some((_, members)) => members.push(member),
                    None => shares.push((need, vec![member])),
                }
            }
            for ((_, window), members) in shares {
                alike.entry((window.end - window.start, members)).or_default().push((index, window));
            }
        }
        let mut sittings = Vec::new();
        for ((length, members), stimuli) in alike {
            let lots = stimuli.chunks(
                self.members[members[0]]
                    .network()
                    .map_or(MODEL_COMPANY, |network| network.company(seconds(length))),
            );
            sittings.extend(lots.map(|lot| Sitting { members: members.clone(), stimuli: lot.into() }));
        }
        Ok(sittings)
    }

    /// For each of these members, who have one ear, its maps of sounds of one length, with their `names`.
    pub(super) fn listen(
        &self,
        members: &[usize],
        sounds: &[Audio],
        names: &[Digest],
    ) -> Result<Vec<Vec<f32>>> {
        let judges = || members.iter().map(|&member| &self.members[member].judge);
        let networks: Vec<_> = members.iter().filter_map(|&member| self.members[member].network()).collect();
        let Some(ear) = networks.first().map(|network| network.architecture.ear) else {
            let resampled = |audio: &Audio| Audio {
                rate: RATE,
                frames: resample(Decoded { audio: audio.clone(), channels: 2 }),
            };
            let sounds: Vec<_> = sounds.iter().map(resampled).collect();
            let models =
                judges().filter_map(|judge| if let Judge::Model(model) = judge { Some(model) } else { None });
            return models.map(|model| model.maps(&sounds)).collect();
        };
        let sounds: Vec<_> =
            sounds.par_iter().zip(names).map(|(audio, &name)| ear.receive(audio).known_as(name)).collect();
        self.device.attempt(|| {
            let batch = Batch::new(&sounds, &self.device);
            self.device.each(networks, |network| network.hear(&batch))
        })
    }

    /// One member's map for one stimulus of a batch.
    pub fn map<'a>(&'a self, maps: &'a [Vec<f32>], seat: usize, stimulus: usize) -> Map<'a> {
        let chart = &self.members[seat].chart;
        Map { chart, values: &maps[seat][stimulus * chart.directions.len()..][..chart.directions.len()] }
    }
}
