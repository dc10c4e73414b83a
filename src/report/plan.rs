//! A forecast, for a terminal.

use crate::plan::cost::duration;
use crate::study::Forecast;

/// Everything but the times and memory, which depend on the machine.
pub fn jobs(forecast: &Forecast) -> String {
    let mut lines = Vec::new();
    for job in &forecast.listeners {
        let state = match job.untrained.len() {
            0 => "trained".into(),
            count => format!("{count} to train"),
        };
        lines.push(format!(
            "listener {}: {} of {} weights, {state}",
            job.name,
            counted(job.members, "member"),
            job.weights
        ));
        lines.push(format!(
            "  training: {} examples, from pools of {} room responses and {} backgrounds",
            job.examples, job.pooled_responses, job.pooled_backgrounds
        ));
    }
    for job in &forecast.experiments {
        let factors: Vec<_> = job.factors.iter().map(|(name, levels)| format!("{name} ({levels})")).collect();
        let steps: Vec<_> = job.steps.iter().map(|(name, count)| format!("{count} {name}")).collect();
        lines.push(format!(
            "\nexperiment {}: {} over {}",
            job.name,
            counted(job.trials, "trial"),
            factors.join(" x ")
        ));
        lines.push(format!(
            "  render: {} distinct, {:.1} s of sound, {}",
            job.stimuli,
            job.audio_seconds,
            counted(job.responses, "room response")
        ));
        lines.push(format!("  steps: {}", steps.join(", ")));
        lines.push(format!("  hear: {}, {} of them cached", counted(job.maps, "map"), job.cached_maps));
        lines.push("  the first stimulus:".into());
        lines.extend(job.graph.iter().map(|step| format!("    {step}")));
    }
    lines.join("\n").trim_start().into()
}

pub fn estimate(forecast: &Forecast) -> String {
    let training: f64 = forecast.listeners.iter().map(|job| job.cost.seconds).sum();
    let of_which =
        if training > 0.0 { format!(" (training is {})", duration(training)) } else { String::new() };
    format!(
        "estimate on {}: {}{of_which}, and {:.0} MB of memory",
        counted(rayon::current_num_threads(), "core"),
        duration(forecast.cost.seconds),
        forecast.cost.bytes / 1e6
    )
}

pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
