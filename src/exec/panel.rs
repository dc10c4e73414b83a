//! The members of some listeners, hearing batches of stimuli.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use super::{Cache, Member, Renderer, Roster, try_map};
use crate::digest::{Digest, NUMERIC_SOURCES};
use crate::ear::Spectrum;
use crate::error::{Error, Result, ensure};
use crate::listener::{Batch, Device, Map};
use crate::plan::{Listener, Stimulus};
use crate::signal::seconds;

/// Stimuli that pass through together, and share a cache entry for each member.
pub const BATCH: usize = 128;

pub struct Panel {
    /// Every member of the first listener, then of the second, and so on.
    pub members: Vec<Member>,
    device: Device,
}

/// Stimuli of one length, each with its window, and the members that share their cochleagrams.
struct Sitting {
    members: Vec<usize>,
    stimuli: Vec<(usize, Range<i64>)>,
}

impl Panel {
    pub fn load(listeners: &[&Listener], cache: &Cache, device: &Device) -> Result<Self> {
        let all: Vec<_> = listeners
            .iter()
            .flat_map(|&listener| (1..=listener.members).map(move |member| (listener, member)))
            .collect();
        let members = try_map(all, |(listener, member)| Roster(cache).load(listener, member, device))?;
        Ok(Self { members, device: device.clone() })
    }

    /// The cache entry of the maps that the member with these `weights` gives for a batch.
    pub fn entry(weights: Digest, device: &Device, stimuli: &[Digest]) -> Digest {
        Digest::of(&(NUMERIC_SOURCES, weights, device.name(), stimuli))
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
        let entry = |member: usize| Self::entry(self.members[member].digest, &self.device, &digests);
        let classes = |member: usize| self.members[member].network.architecture.head.len();
        let (mut maps, mut missing) = (Vec::new(), Vec::new());
        for member in 0..self.members.len() {
            let length = stimuli.len() * classes(member);
            let cached = cache.maps(entry(member)).filter(|maps| maps.len() == length);
            missing.extend(cached.is_none().then_some(member));
            maps.push(cached.unwrap_or_else(|| vec![0.0; length]));
        }
        if missing.is_empty() {
            (0..stimuli.len()).for_each(&done);
        }

        let sittings = self.sittings(stimuli, &missing)?;
        let sit = |Sitting { members, stimuli: heard }: &Sitting| {
            let ear = self.members[members[0]].network.architecture.ear;
            let sounds = try_map(heard, |(index, window)| {
                let receive = || {
                    let audio = renderer.audio(&stimuli[*index].signal, window.clone())?;
                    ensure!(audio.peak() > 1e-15, "the stimulus is silent, so there is nothing to locate");
                    Ok(ear.receive(&audio))
                };
                receive().map_err(|error| (*index, error))
            })?;
            let maps = self.listen(members, &sounds).map_err(|error| (heard[0].0, error))?;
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
        missing.into_par_iter().for_each(|member| cache.keep_maps(entry(member), &maps[member]));
        Ok(maps)
    }

    /// Members that have the same ear and window share one rendering and one cochleagram.
    fn sittings(&self, stimuli: &[Stimulus], members: &[usize]) -> Result<Vec<Sitting>, (usize, Error)> {
        let networks = members.iter().map(|&member| (member, &self.members[member].network.architecture));
        let needs: Vec<_> =
            networks.map(|(member, network)| (member, network.ear, network.attention())).collect();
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
            let lots = stimuli.chunks(self.members[members[0]].network.company(seconds(length)));
            sittings.extend(lots.map(|lot| Sitting { members: members.clone(), stimuli: lot.into() }));
        }
        Ok(sittings)
    }

    /// For each of these members, who have one ear, its maps of sounds of one length.
    pub(super) fn listen(&self, members: &[usize], sounds: &[Spectrum]) -> Result<Vec<Vec<f32>>> {
        self.device.attempt(|| {
            let batch = Batch::new(sounds, &self.device);
            let hear = |&member: &usize| self.members[member].network.hear(&batch);
            if self.device.is_cpu() {
                members.par_iter().map(hear).collect()
            } else {
                members.iter().map(hear).collect()
            }
        })
    }

    /// Each member's map for one stimulus of a batch.
    pub fn maps<'a>(&'a self, maps: &'a [Vec<f32>], stimulus: usize) -> impl Iterator<Item = Map<'a>> {
        self.members.iter().zip(maps).map(move |(member, maps)| {
            let directions = &member.network.architecture.head;
            Map { directions, probabilities: &maps[stimulus * directions.len()..][..directions.len()] }
        })
    }
}
