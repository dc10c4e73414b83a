//! Listeners sit one experiment: stimuli stream through them, and only the answers are kept.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indicatif::ProgressBar;

use super::Study;
use super::tasks::Shard;
use super::trials::Trials;
use crate::analysis::Staircase;
use crate::exec::{BATCH, Panel, Renderer, try_map};
use crate::lang::{Answers, Design, Turn};
use crate::syntax::Diagnostic;

pub(super) struct Session<'a> {
    pub study: &'a Study<'a>,
    pub design: &'a Design,
    pub panel: &'a Panel,
    pub renderer: &'a Renderer,
    pub bar: ProgressBar,
    pub answers: Answers,
    /// The trials that have taken place, for any member.
    pub sat: BTreeSet<usize>,
    /// How many distinct stimuli have been heard.
    pub stimuli: usize,
    /// How many staircases have ended, and how many of those ran out of trials.
    pub tracks: usize,
    pub unfinished: usize,
}

impl<'a> Session<'a> {
    pub fn new(
        study: &'a Study,
        design: &'a Design,
        panel: &'a Panel,
        renderer: &'a Renderer,
    ) -> Result<Self, Diagnostic> {
        let (bar, answers) = (study.options.progress.bar(&design.name, 0), Answers::new(design)?);
        Ok(Self {
            study,
            design,
            panel,
            renderer,
            bar,
            answers,
            sat: BTreeSet::new(),
            stimuli: 0,
            tracks: 0,
            unfinished: 0,
        })
    }

    /// `first` is the trials as the first member meets them.
    pub fn sit(&mut self, first: &Trials, shard: Shard) -> Result<(), Diagnostic> {
        let design = self.design;
        if design.is_alike_for_all() {
            self.bar.set_length(first.kept.len() as u64);
            return self.hear(first, &design.machines(), &Turn::from, shard);
        }
        let seats: Vec<_> = shard.of(design.machines()).collect();
        if let Some((staircase, _)) = &design.staircase {
            self.bar.set_length((seats.len() * first.kept.len() * staircase.max_trials) as u64);
            return seats.into_iter().try_for_each(|seat| self.climb(staircase, seat, &first.kept));
        }
        // Members who turn out to be played the same things hear them together.
        let mut groups = Vec::<(Trials, Vec<usize>)>::new();
        for seat in seats {
            let trials = self.study.trials(design, seat, |_| {})?;
            match groups.iter_mut().find(|group| group.0.played == trials.played) {
                Some((_, seats)) => seats.push(seat),
                None => groups.push((trials, vec![seat])),
            }
        }
        self.bar.set_length((groups.len() * first.kept.len()) as u64);
        groups.iter().try_for_each(|(trials, seats)| {
            self.hear(trials, seats, &|trial| Turn { seat: seats[0], ..trial.into() }, Shard::WHOLE)
        })
    }

    /// Takes one member through the staircases that start at these trials, all of them a step at a time.
    fn climb(&mut self, staircase: &Staircase, seat: usize, starts: &[usize]) -> Result<(), Diagnostic> {
        let mut tracks: BTreeMap<_, _> = starts.iter().map(|&start| (start, staircase.begin())).collect();
        for step in 0..staircase.max_trials {
            let turn = |trial: usize| Turn { trial, seat, level: Some(tracks[&(trial - step)].level) };
            let turns: Vec<_> = tracks.keys().map(|start| turn(start + step)).collect();
            self.hear(
                &self.study.survey(self.design, turns.iter().copied(), |_| {})?,
                &[seat],
                &turn,
                Shard::WHOLE,
            )?;
            for (track, turn) in tracks.values_mut().zip(turns) {
                staircase.answer(track, self.answers.was_right(turn));
            }
            let left = staircase.max_trials - step - 1;
            for (start, track) in tracks.extract_if(.., |_, track| left == 0 || staircase.is_finished(track))
            {
                self.unfinished += usize::from(!staircase.is_finished(&track));
                self.tracks += 1;
                self.bar.inc(left as u64);
                self.answers.end_track(Turn { seat, ..start.into() }, track);
            }
        }
        Ok(())
    }

    fn hear(
        &mut self,
        trials: &Trials,
        seats: &[usize],
        turn: &(dyn Fn(usize) -> Turn + Sync),
        shard: Shard,
    ) -> Result<(), Diagnostic> {
        let Self { study: Study { interpreter, options, .. }, design, panel, .. } = *self;
        self.sat.extend(&trials.kept);
        for (batch, digests) in shard.of(trials.batches()) {
            self.stimuli += digests.len();
            if !design.asks() {
                continue;
            }
            let presentations = try_map(batch, |(_, trials)| interpreter.present(design, turn(trials[0])))?;
            let mut found = HashMap::new();
            for ((own, trials), presentation) in batch.iter().zip(presentations).rev() {
                found.extend(
                    own.iter()
                        .zip(presentation.stimuli)
                        .map(|(digest, stimulus)| (digest, (stimulus, trials[0]))),
                );
            }
            let (stimuli, firsts): (Vec<_>, Vec<_>) =
                digests.iter().map(|digest| found[digest].clone()).unzip();
            let share = batch.iter().map(|shared| shared.1.len()).sum::<usize>();
            let done = |index: usize| {
                self.bar.inc(((index + 1) * share / stimuli.len() - index * share / stimuli.len()) as u64)
            };
            let heard = panel.hear(seats, &stimuli, self.renderer, &options.cache, done);
            let maps = heard.map_err(|(index, error)| design.in_trial(firsts[index], error))?;
            let places: HashMap<_, _> = digests.iter().zip(0..).collect();
            let asked: Vec<_> = batch
                .iter()
                .flat_map(|(own, trials)| trials.iter().map(move |&trial| (trial, own)))
                .collect();
            for lot in asked.chunks(32 * BATCH) {
                let replies = try_map(lot, |&(trial, own)| {
                    let maps = |&seat: &usize| {
                        (seat, own.iter().map(|digest| panel.map(&maps, seat, places[digest])).collect())
                    };
                    interpreter.ask(design, turn(trial), seats.iter().map(maps))
                })?;
                lot.iter()
                    .zip(replies)
                    .for_each(|(&(trial, _), reply)| self.answers.record(trial, seats, reply));
            }
        }
        Ok(())
    }
}
