//! `locx run`, and its two rehearsals: `check` and `plan`.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::arguments::{Run, Script};
use super::script::Opened;
use super::sit::{ME, sit};
use super::{Refusal, Reply, Setup, Status};
use crate::analysis::Claim;
use crate::lang::Program;
use crate::people::People;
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

pub fn run(arguments: &Run, setup: &Setup, json: bool) -> Result<Reply, Refusal> {
    if arguments.watch {
        super::watch::watch(&arguments.script.script, json, |files| once(arguments, setup, files))
    } else {
        once(arguments, setup, &mut Vec::new())
    }
}

/// Adds the files that the script reads to `read`.
fn once(
    Run { script, out, train, responses, sitting, port, .. }: &Run,
    setup: &Setup,
    read: &mut Vec<PathBuf>,
) -> Result<Reply, Refusal> {
    let mut opened = Opened::find(&script.script, &script.choices, setup)?;
    let out = out.clone().unwrap_or_else(|| opened.results_folder());
    read.extend(
        Program::load(&opened.request)
            .sources
            .iter()
            .filter(|own| !own.standard)
            .map(|own| PathBuf::from(&own.name)),
    );
    let people = match (opened.options.listener.take_if(|name| name == ME), responses) {
        (Some(_), None) => Some((ME.into(), sit(&mut opened, sitting, *port, &out)?)),
        (me, Some(path)) => Some((me.unwrap_or("people".into()), path.clone())),
        (None, None) => opened.repeats.as_ref().and_then(|manifest| manifest.responses.clone()),
    };
    read.extend(people.iter().map(|people| people.1.clone()));
    opened.options.people =
        people.map(|(name, path)| People::read(&name, &path).map(Arc::new)).transpose()?;
    opened.options.exhibits = true;
    opened.study(|study| {
        let outcomes = study.run(*train);
        read.extend(study.interpreter.inputs.digests().into_keys().map(PathBuf::from));
        let outcomes = outcomes?;
        setup.tidy();
        let manifest = Manifest::of(study, &outcomes);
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

pub fn check(Script { script, choices }: &Script, setup: &Setup) -> Result<Reply, Refusal> {
    let opened = Opened::find(script, choices, setup)?;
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
        Ok(Reply::done(lines.join("\n"), json!({ "errors": [] })))
    })
}

pub fn plan(Script { script, choices }: &Script, setup: &Setup) -> Result<Reply, Refusal> {
    Opened::find(script, choices, setup)?.study(|study| {
        let forecast = study.forecast()?;
        Ok(Reply::done(
            format!("{}\n\n{}", plan::jobs(&forecast), plan::estimate(&forecast)),
            json!(forecast),
        ))
    })
}
