//! A methods paragraph, written from what ran.

use super::plan::counted;
use crate::analysis::{Axis, Staircase, Stride};
use crate::ear::Filters;
use crate::lang::Readout;
use crate::plan::{Inventory, Listener, Subject};
use crate::quantity::Dimension;
use crate::study::Outcome;

/// A factor with more levels than this is given by its ends.
const MOST_LEVELS: usize = 12;

/// Such as `a, b and c`.
fn listed<S: ToString>(items: impl IntoIterator<Item = S>) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

pub(super) fn methods(outcome: &Outcome) -> String {
    let mut sentences: Vec<_> = outcome.subjects.iter().map(|subject| listener(subject, outcome)).collect();
    sentences.push(design(outcome));
    sentences.extend(outcome.staircase.iter().map(|(rule, unit)| staircase(rule, *unit)));
    sentences.extend(stimuli(&outcome.inventory));
    if !outcome.readouts.is_empty() {
        sentences
            .push(format!("On each trial the answer was {}.", listed(outcome.readouts.iter().map(readout))));
    }
    if outcome.subjects.iter().any(|subject| subject.members() > 1) {
        sentences.push(
            "Results were computed for each member and then averaged, with standard errors from \
            a bootstrap over members."
                .into(),
        );
    }
    sentences.join(" ")
}

fn listener(subject: &Subject, Outcome { sitters, .. }: &Outcome) -> String {
    let what = match subject {
        Subject::Network(listener) => networks(listener),
        Subject::Model(_, members) => listed(members.iter().map(|member| member.describe())),
        Subject::People(..) => {
            let each = sitters.iter().map(|(code, trials)| format!("{code}, {}", counted(*trials, "trial")));
            let who =
                if sitters.len() == 1 { "one person".into() } else { format!("{} people", sitters.len()) };
            format!(
                "{who}, who listened over their own headphones at a level that they chose (in order of \
                 member: {})",
                each.collect::<Vec<_>>().join("; ")
            )
        }
    };
    format!("The listener “{}” was {what}.", subject.name())
}

fn networks(listener: &Listener) -> String {
    let (ear, weights) = (listener.ear(), listener.weights());
    let filters = if ear.filters == Filters::Gammatone { "gammatone" } else { "half-cosine" };
    let each = if listener.architectures.len() > 1 { "on average " } else { "" };
    let (count, limit) =
        (counted(listener.members, "neural network"), Dimension::Frequency.of(ear.phase_locking));
    let (examples, duration) =
        (listener.training.schedule.examples, Dimension::Time.of(listener.training.duration));
    let origin = match &listener.files[..] {
        [] => format!("trained on {examples} scenes of {duration}"),
        files => format!("read from {}", listed(files.iter().map(|file| file.0.display()))),
    };
    let ear = format!("a cochlea of {} {filters} filters that locked to phase up to {limit}", ear.channels);
    let nerve = listener
        .ear()
        .fibres
        .map(|fibres| format!(", with {fibres} spiking nerve fibres"))
        .unwrap_or_default();
    format!("{count} of {each}{weights} weights, {origin}, behind {ear}{nerve}")
}

fn design(Outcome { factors, repeats, trials, stimuli, staircase, .. }: &Outcome) -> String {
    let factor = |axis: &std::sync::Arc<Axis>| match &axis.levels[..] {
        [first, .., last] if axis.levels.len() > MOST_LEVELS => format!(
            "{} ({} levels, the first {first:.4} and the last {last:.4})",
            axis.name,
            axis.levels.len()
        ),
        levels => format!("{} ({})", axis.name, listed(levels.iter().map(|level| format!("{level:.4}")))),
    };
    let varied = match factors.axes.len() {
        0 => "There was one condition".into(),
        1 => format!("The one factor was {}", factor(&factors.axes[0])),
        _ => format!("The factors were {}", listed(factors.axes.iter().map(factor))),
    };
    let each = counted(*repeats, if staircase.is_some() { "track" } else { "trial" });
    format!(
        "{varied}, with {each} in each condition that was not skipped: {} and {stimuli} distinct stimuli \
         in all.",
        counted(*trials, "trial")
    )
}

fn staircase(
    Staircase { start, bounds, stride, down, up, reversals, max_trials }: &Staircase,
    unit: Dimension,
) -> String {
    let stride = match *stride {
        Stride::Step(step) => format!("steps of {}", unit.step().of(step)),
        Stride::Factor(factor) => format!("a factor of {factor}"),
    };
    format!(
        "A {down}-down, {up}-up staircase started at {} and moved by {stride} between {} and {}, for \
         {reversals} reversals or at most {max_trials} trials.",
        unit.of(*start),
        unit.of(bounds.0),
        unit.of(bounds.1)
    )
}

fn stimuli(inventory: &Inventory) -> Vec<String> {
    let span = |step, name| inventory.span(step, name);
    let sound = |step, plural| {
        let details: Vec<_> =
            ["frequency", "duration", "level"].into_iter().filter_map(|name| span(step, name)).collect();
        inventory.steps.contains(step).then(|| format!("{plural} ({})", details.join(", ")))
    };
    let made = [sound("click", "clicks"), sound("tone", "tones"), sound("noise", "Gaussian noise")];
    let recorded = inventory.recordings.iter().map(|name| format!("recordings from {name}"));
    let mut sentences = vec![format!(
        "Stimuli were made at 44.1 kHz from {}.",
        listed(made.into_iter().flatten().chain(recorded))
    )];
    let step = |name, words: &str| inventory.steps.contains(name).then(|| words.to_string());
    let changes = [
        span("excerpt", "duration").map(|time| format!("cut to {time}")),
        step("texture", "synthesised as textures"),
        step("filter", "Butterworth-filtered"),
        step("phase", "shifted in phase"),
        step("modulate", "modulated in amplitude"),
        step("reverse", "reversed in time"),
        span("ramp", "duration").map(|time| format!("gated with squared-cosine ramps of {time}")),
        span("level", "level").map(|level| format!("set to {level}")),
        span("mix", "ratio").map(|ratio| format!("mixed at a signal-to-noise ratio of {ratio}")),
        span("delay", "difference").map(|time| format!("given an interaural time difference of {time}")),
        span("gain", "difference").map(|gain| format!("given an interaural level difference of {gain}")),
    ];
    let changes = listed(changes.into_iter().flatten());
    sentences.extend((!changes.is_empty()).then(|| format!("Some or all were {changes}.")));
    let [Some(azimuth), Some(elevation), Some(distance)] =
        ["azimuth", "elevation", "distance"].map(|name| span("spatialise", name))
    else {
        sentences.push("They went straight to the ears, as over headphones.".into());
        return sentences;
    };
    let simulated = if inventory.has_many_rooms() {
        vec!["several simulated rooms".into()]
    } else {
        Vec::from_iter(inventory.simulated_rooms.clone())
    };
    let ears = match inventory.ears.len() {
        0 => String::new(),
        1..=4 => format!(", and were heard through the ears of {}", listed(&inventory.ears)),
        count => format!(", and were heard through {count} pairs of ears"),
    };
    let rooms = listed(simulated.iter().chain(&inventory.measured_rooms));
    sentences.push(format!(
        "Sources stood {distance} away, at azimuth {azimuth} and elevation {elevation}, in {rooms}{ears}."
    ));
    sentences
}

fn readout(Readout { name, is_forced }: &Readout) -> String {
    let what = match *name {
        "mean_azimuth" => "the mean azimuth of the listener's map".into(),
        "strength" => "the value of the listener's map at one direction".into(),
        "active" => "the set of directions at which the listener's map was high".into(),
        "movement" => "the side to which the second sound was heard to lie from the first".into(),
        "detected" => "the interval that was judged to hold the signal".into(),
        part => format!("the {part} that the listener found likeliest"),
    };
    what + if *is_forced { " among the choices" } else { "" }
}
