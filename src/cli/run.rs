//! `locx run`, and its two rehearsals: `check` and `plan`.

use serde_json::json;

use super::arguments::{Run, Script};
use super::script::Opened;
use super::{Refusal, Reply, Status};
use crate::analysis::Claim;
use crate::listener::Device;
use crate::report::manifest::Manifest;
use crate::report::{self, plan};
use crate::study::Outcome;

pub fn claims_status(outcomes: &[Outcome]) -> Status {
    if outcomes.iter().flat_map(|outcome| &outcome.findings.claims).any(Claim::fails) {
        Status::Failed
    } else {
        Status::Done
    }
}

pub fn run(Run { script, out, train }: &Run, device: &Device) -> Result<Reply, Refusal> {
    let opened = Opened::find(&script.script, &script.choices, device)?;
    let out = out.clone().unwrap_or_else(|| opened.results_folder());
    opened.study(|study| {
        let outcomes = study.run(*train)?;
        let manifest = Manifest::of(study, &opened.request, &outcomes);
        if let Some(original) = &opened.repeats {
            original.confirm(&manifest)?;
            if original.numeric_sources != manifest.numeric_sources {
                study.options.progress.say(format!(
                    "The manifest is from another build of locx ({}), so the numbers may differ.",
                    original.version
                ));
            }
        }
        let files = report::write(&out, &outcomes, &manifest)?;
        let mut parts: Vec<_> = report::own(&outcomes).map(report::terminal).collect();
        parts.push(format!(
            "Wrote {} to {}; open report.html there.",
            plan::counted(files.len(), "file"),
            out.display()
        ));
        let json = json!({
            "claims": report::claims_json(&outcomes),
            "scores": report::scores_json(&outcomes),
            "headlines": report::headlines_json(&outcomes),
            "trials": outcomes.iter().map(|outcome| outcome.trials).sum::<usize>(),
            "tables": report::tables_json(&outcomes),
            "out": out.to_string_lossy(),
            "files": files,
        });
        Ok(Reply { text: parts.join("\n\n"), json, status: claims_status(&outcomes) })
    })
}

pub fn check(Script { script, choices }: &Script, device: &Device) -> Result<Reply, Refusal> {
    let opened = Opened::find(script, choices, device)?;
    opened.study(|study| {
        let mut lines = vec![format!("{} has no mistakes.", opened.request.script.name)];
        for cast in study.listeners()? {
            if let untrained @ 1.. = study.untrained(&cast).len() {
                let seconds = study.training_cost(&cast, untrained)?.seconds;
                lines.push(format!(
                    "Its listener {} is not trained yet; `locx train` takes {}.",
                    cast.listener.name,
                    crate::plan::cost::duration(seconds)
                ));
            }
        }
        Ok(Reply { text: lines.join("\n"), json: json!({ "errors": [] }), status: Status::Done })
    })
}

pub fn plan(Script { script, choices }: &Script, device: &Device) -> Result<Reply, Refusal> {
    Opened::find(script, choices, device)?.study(|study| {
        let forecast = study.forecast()?;
        Ok(Reply {
            text: format!("{}\n\n{}", plan::jobs(&forecast), plan::estimate(&forecast)),
            json: json!(forecast),
            status: Status::Done,
        })
    })
}
