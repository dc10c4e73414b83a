//! `locx test`: claims, and tables against their snapshots.

use std::path::Path;

use serde_json::json;

use super::arguments::{Choices, Test};
use super::run::claims_status;
use super::script::{Opened, scripts};
use super::{Refusal, Reply, Setup, Status};
use crate::error::{Error, Result, ensure};
use crate::files::write_atomically;

use crate::report;
use crate::report::snapshot::{self, Difference, Snapshot};
use crate::study::bundled;

pub fn test(test: &Test, setup: &Setup) -> Result<Reply, Refusal> {
    let mut replies = Vec::new();
    for script in scripts(&test.paths)? {
        replies.extend(one(&script, test, setup).unwrap_or_else(|refusal| {
            let json =
                json!({ "script": script.to_string_lossy(), "passed": false, "errors": refusal.show() });
            Some(Reply {
                text: format!("{}: could not be run", script.display()),
                json,
                status: Status::Wrong,
            })
        }));
    }
    ensure!(
        !replies.is_empty(),
        "there is no script with an experiment to test",
        hint = "name one, as in `locx test precedence.loc`"
    );
    let passed = replies.iter().filter(|reply| reply.status == Status::Done).count();
    let mut lines: Vec<_> = replies.iter().map(|reply| reply.text.clone()).collect();
    lines.push(format!("{passed} passed, {} failed", replies.len() - passed));
    let status = replies.iter().map(|reply| reply.status).max().unwrap_or(Status::Done);
    Ok(Reply { text: lines.join("\n"), json: replies.into_iter().map(|reply| reply.json).collect(), status })
}

/// `None` for a module, which has nothing to run.
fn one(
    script: &Path,
    Test { update, choices, train, .. }: &Test,
    setup: &Setup,
) -> Result<Option<Reply>, Refusal> {
    let opened = Opened::find(script, choices, setup)?;
    ensure!(!(*update && opened.bundled), "a bundled script's snapshot cannot be updated");
    opened.study(|study| {
        if study.designs.is_empty() {
            return Ok(None);
        }
        let outcomes = study.run(*train)?;
        let (now, mut status) = (Snapshot::of(&outcomes), claims_status(&outcomes));
        let path = opened.request.script.folder.join("snapshots").join(format!("{}.json", opened.stem()));
        let mut differences = Vec::new();
        let verdict = if *choices != Choices::default() {
            "not compared, since the settings were changed"
        } else if *update && status == Status::Done {
            write_atomically(&path, |file| file.write_all(now.text().as_bytes()))?;
            "updated"
        } else if let Some(accepted) = accepted(&path, opened.bundled)? {
            differences = now.differences(&accepted);
            if differences.is_empty() { "matches" } else { "differs" }
        } else {
            "missing"
        };
        let mut lines: Vec<_> = outcomes.iter().flat_map(report::claims).collect();
        if outcomes
            .iter()
            .flat_map(|outcome| &outcome.findings.claims)
            .any(|claim| claim.holds && claim.known_miss)
        {
            lines.push("A known miss has started to hold: remove its mark.".into());
        }
        lines.push(format!("snapshot {verdict}"));
        if ["differs", "missing"].contains(&verdict) {
            lines.extend(advice(&differences, status));
            status = Status::Failed;
        }
        let name = &opened.request.script.name;
        let text = format!(
            "{name}: {}\n  {}",
            if status == Status::Done { "ok" } else { "FAILED" },
            lines.join("\n  ")
        );
        let json = json!({
            "script": name,
            "passed": status == Status::Done,
            "claims": report::claims_json(&outcomes),
            "scores": report::scores_json(&outcomes),
            "headlines": report::headlines_json(&outcomes),
            "snapshot": verdict,
            "differences": differences,
        });
        Ok(Some(Reply { text, json, status }))
    })
}

fn accepted(path: &Path, is_bundled: bool) -> Result<Option<Snapshot>> {
    let text = if is_bundled {
        bundled::file(path).map(String::from)
    } else {
        path.exists().then(|| std::fs::read_to_string(path)).transpose().map_err(Error::at("read", path))?
    };
    text.map(|text| {
        Snapshot::parse(&text)
            .map_err(|error| error.within(path.display()).hint("`locx test --update` writes it afresh"))
    })
    .transpose()
}

fn advice(differences: &[Difference], claims: Status) -> Vec<String> {
    let mut lines = if differences.is_empty() { Vec::new() } else { snapshot::lines(differences) };
    lines.push(
        if claims == Status::Done {
            "If the tables are right, accept them with `--update`."
        } else {
            "`--update` accepts nothing while a claim fails."
        }
        .into(),
    );
    lines
}
