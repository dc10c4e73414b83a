//! All that a person may be played and asked, worked out beforehand so that a page can run it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::Study;
use crate::analysis::State;
use crate::digest::Digest;
use crate::error::{Error, ensure};
use crate::exec::try_map;
use crate::lang::value::Value;
use crate::lang::{Design, Turn};
use crate::people::{Interview, Question, Topic};
use crate::plan::{Signal, Stimulus};
use crate::syntax::Diagnostic;
use crate::syntax::tree::Statement;

/// Seconds between the things that one trial plays, unless `after` says otherwise.
const PAUSE: f64 = 0.5;

/// The most states of a staircase, and trials at their levels in one experiment.
const MOST_STATES: usize = 20_000;
const MOST_OFFERS: usize = 100_000;

#[derive(Default, Serialize)]
pub struct Booklet {
    pub parts: Vec<Part>,
    questions: Vec<Asked>,
    #[serde(skip)]
    pub sounds: Vec<Stimulus>,
    #[serde(skip)]
    places: HashMap<Digest, usize>,
}

/// One experiment. A trial with a fixed stimulus is a track of one step, in a staircase of one state.
#[derive(Serialize)]
pub struct Part {
    pub name: String,
    /// For each `play`, the seconds of silence before it.
    pauses: Vec<f64>,
    states: Vec<State>,
    /// By track, step and rung.
    tracks: Vec<Vec<BTreeMap<i32, Offer>>>,
    /// About how many a person sits.
    pub trials: usize,
    /// How many conditions they meet, and how many the experiment has.
    #[serde(skip)]
    pub conditions: (usize, usize),
}

/// One trial at one level.
#[derive(Serialize)]
struct Offer {
    condition: String,
    stimulus: String,
    sounds: Vec<usize>,
    questions: Vec<usize>,
    /// In a staircase, the options that count as right.
    right: Vec<usize>,
}

#[derive(PartialEq, Serialize)]
struct Asked {
    topic: Topic,
    prompt: String,
    options: Vec<f64>,
    labels: Vec<String>,
}

/// An offer, before its sounds and questions have their places.
type Draft = (Vec<Stimulus>, Vec<Question>, Vec<usize>);

impl Study<'_> {
    /// For a sitting of about `budget` trials at most, shared between the experiments.
    pub fn booklet(&self, budget: usize) -> Result<Booklet, Diagnostic> {
        let designs: Vec<_> = self.designs.iter().filter(|design| design.asks()).collect();
        ensure!(
            !designs.is_empty(),
            "the script asks nothing, so there is nothing for a person to answer",
            hint = "add a line such as `ask heard = azimuth()`"
        );
        let mut booklet = Booklet::default();
        for (design, left) in designs.iter().zip((1..=designs.len()).rev()) {
            let spent: usize = booklet.parts.iter().map(|part| part.trials).sum();
            let part = self.part(design, budget.saturating_sub(spent) / left, &mut booklet);
            booklet.parts.push(part.map_err(|mistake| mistake.at(design.experiment.name.span))?);
        }
        Ok(booklet)
    }

    fn part(&self, design: &Design, budget: usize, booklet: &mut Booklet) -> Result<Part, Diagnostic> {
        ensure!(
            !design.is_fed(),
            "a person cannot sit this experiment, because its trials depend on an earlier one's results",
            hint = "give it those values as `param`s"
        );
        let too_fine = || {
            Error::new("this staircase has too many levels and trials for a page")
                .hint("take larger steps, or lower `max_trials`")
        };
        let (states, length) = match &design.staircase {
            Some((rule, _)) => (rule.states(MOST_STATES).ok_or_else(too_fine)?, rule.usual_length()),
            None => (vec![State { level: 0.0, rung: 0, next: [None; 2] }], 1),
        };
        let kept = |repeats| {
            let starts = try_map(design.first_repeats(repeats).collect::<Vec<_>>(), |trial| {
                self.interpreter.skips(design, trial).map(|skips| (!skips).then_some(trial))
            });
            starts.map(|starts| starts.into_iter().flatten().collect::<Vec<_>>())
        };
        // Repeats go first. Conditions go only if there is no room for one trial of each.
        let (room, conditions) = ((budget / length).max(1), kept(1)?.len().max(1));
        let starts = design.grid.spread(&kept((room / conditions).max(1))?, room);
        ensure!(!starts.is_empty(), "every trial of this experiment is skipped");

        let (seat, mut turns, mut open) = (design.seats.len() - 1, Vec::new(), BTreeSet::from([0]));
        for step in 0..design.track_length() {
            let levels: BTreeMap<_, _> =
                open.iter().map(|&state: &usize| (states[state].rung, states[state].level)).collect();
            for ((track, start), (&rung, &level)) in
                starts.iter().enumerate().flat_map(|own| levels.iter().map(move |level| (own, level)))
            {
                turns.push((track, step, rung, Turn { trial: start + step, seat, level: Some(level) }));
            }
            if turns.len() > MOST_OFFERS {
                return Err(too_fine().into());
            }
            open = open.into_iter().flat_map(|state| states[state].next).flatten().collect();
        }
        let mut tracks: Vec<Vec<BTreeMap<_, _>>> = starts.iter().map(|_| Vec::new()).collect();
        for lot in turns.chunks(1024) {
            for (&(track, step, rung, turn), draft) in
                lot.iter().zip(try_map(lot, |entry| self.draft(design, entry.3))?)
            {
                tracks[track].resize_with(step + 1, BTreeMap::new);
                tracks[track][step].insert(rung, booklet.offer(design, turn, draft));
            }
        }
        let pauses =
            self.interpreter.pauses(design)?.into_iter().map(|pause| pause.unwrap_or(PAUSE)).collect();
        let (name, trials) = (design.name.clone(), starts.len() * length);
        Ok(Part {
            name,
            pauses,
            states,
            tracks,
            trials,
            conditions: (conditions.min(starts.len()), conditions),
        })
    }

    fn draft(&self, design: &Design, turn: Turn) -> Result<Draft, Diagnostic> {
        let (stimuli, interview) = (self.interpreter.present(design, turn)?.stimuli, Interview::default());
        self.interpreter.interview(design, turn, &interview)?;
        let (questions, mut right) = (interview.questions(), Vec::new());
        ensure!(!questions.is_empty(), "this experiment's `ask` reads nothing that a person could answer");
        if design.staircase.is_some() {
            let question = &questions[0];
            ensure!(
                questions.len() == 1 && question.topic != Topic::Sources,
                "for a person, a staircase must follow a single choice"
            );
            for (index, &option) in question.options.iter().enumerate() {
                let answers = self.interpreter.interview(
                    design,
                    turn,
                    &Interview::with(vec![question.label(option)]),
                )?;
                right.extend(matches!(answers.last(), Some(Value::Bool(true))).then_some(index));
            }
        }
        stimuli.iter().for_each(|stimulus| _ = stimulus.signal.digest());
        Ok((stimuli, questions, right))
    }
}

impl Booklet {
    fn offer(&mut self, design: &Design, turn: Turn, (stimuli, questions, right): Draft) -> Offer {
        let stimulus = Signal::fingerprint(stimuli.iter().map(|stimulus| &stimulus.signal));
        let sound = |stimulus: Stimulus| {
            *self.places.entry(stimulus.signal.digest()).or_insert_with(|| {
                self.sounds.push(stimulus);
                self.sounds.len() - 1
            })
        };
        let sounds = stimuli.into_iter().map(sound).collect();
        let question = |(index, question): (usize, &Question)| {
            let asked = Asked {
                topic: question.topic,
                prompt: prompt(design, question, index, questions.len()),
                labels: question.options.iter().map(|&option| question.label(option)).collect(),
                options: question.options.clone(),
            };
            self.questions.iter().position(|known| *known == asked).unwrap_or_else(|| {
                self.questions.push(asked);
                self.questions.len() - 1
            })
        };
        let questions = questions.iter().enumerate().map(question).collect();
        Offer { condition: design.grid.describe(turn.trial), stimulus, sounds, questions, right }
    }
}

/// The script's own words, if it has some for each of a trial's questions, or else the usual ones.
fn prompt(design: &Design, question: &Question, index: usize, count: usize) -> String {
    let own = design
        .experiment
        .statements
        .iter()
        .filter_map(|own| if let Statement::Prompt(text) = own { Some(text) } else { None });
    let own: Vec<_> = own.collect();
    let it = match question.interval.filter(|_| design.experiment.plays().count() > 1) {
        Some(interval) => format!("sound {}", interval + 1),
        None => "the sound".into(),
    };
    let usual = match question.topic {
        Topic::Azimuth => format!("Where was {it}?"),
        Topic::Elevation => format!("How high was {it}?"),
        Topic::Sources => "Mark each direction from which you heard a sound.".into(),
        Topic::Movement => "Was the second sound to the left or to the right of the first?".into(),
        Topic::Detection => "Which sound held the signal?".into(),
    };
    if own.len() == count {
        own[index].clone()
    } else {
        own.into_iter().chain([&usual]).cloned().collect::<Vec<_>>().join(" ")
    }
}
