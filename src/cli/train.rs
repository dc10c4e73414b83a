//! `locx train`.

use std::path::Path;

use serde_json::json;

use super::arguments::Train;
use super::script::Opened;
use super::{Refusal, Reply, Setup};
use crate::error::{Result, ensure};
use crate::exec::{Roster, Shelf};
use crate::lang::Cast;
use crate::listener::Label;
use crate::report::plan::counted;
use crate::report::{Folder, views};
use crate::study::{Study, Trained};

pub fn train(Train { script, member, out }: &Train, setup: &Setup) -> Result<Reply, Refusal> {
    ensure!(
        script.choices.seed.is_none(),
        "`--seed` is the seed of the trials, and does not affect training",
        hint = "a listener's own seed is part of its definition: `training.seed: 1`"
    );
    let opened = Opened::find(&script.script, &script.choices, setup)?;
    opened.study(|study| {
        let mut casts = study.listeners()?;
        ensure!(
            !casts.is_empty(),
            "{} has no listener to train",
            opened.request.script.name,
            hint = "`locx train own_listener.loc` trains the bundled example"
        );
        if let Some(member) = *member {
            let most = casts.iter().map(|cast| cast.listener.members).max().unwrap_or(1);
            ensure!(
                (1..=most).contains(&member),
                "there is no member {member}: members are counted from 1 to {most}"
            );
            casts.retain(|cast| member <= cast.listener.members);
        }
        let (mut trained, mut curves) = (Vec::new(), Vec::new());
        let folder = out.clone().unwrap_or_else(|| opened.results_folder());
        for cast in &casts {
            let done = study.train(cast, *member)?;
            if !done.members.is_empty() || out.is_some() {
                curves.extend(learning_curve(study, cast, &folder)?);
            }
            trained.push(done);
            out.iter().try_for_each(|out| copy(study, cast, out))?;
        }
        let line = |Trained { listener, members, loss, seconds }: &Trained| match loss {
            Some(loss) => format!(
                "{listener}: trained {} in {seconds:.0} s, to a loss of \
                 {loss:.2}; the weights are in {}",
                counted(members.len(), "member"),
                study.options.cache.shelf(Shelf::Weights).display()
            ),
            None => format!("{listener}: trained already"),
        };
        Ok(Reply::done(
            curves.into_iter().chain(trained.iter().map(line)).collect::<Vec<_>>().join("\n"),
            json!(trained),
        ))
    })
}

fn trained_members(study: &Study, cast: &Cast) -> Vec<usize> {
    let untrained = study.untrained(cast);
    (1..=cast.listener.members).filter(|member| !untrained.contains(member)).collect()
}

/// Draws it in a folder, and returns it for the terminal.
fn learning_curve(study: &Study, cast: &Cast, out: &Path) -> Result<Option<String>> {
    let listener = &cast.listener;
    let losses = |member| Ok(Label::read(&Roster(&study.options.cache).bytes(listener, member)?)?.losses);
    let members = trained_members(study, cast).into_iter().map(losses).collect::<Result<Vec<_>>>()?;
    if members.iter().all(Vec::is_empty) {
        return Ok(None);
    }
    let figure = views::learning_curve(&listener.name, &listener.training.schedule, &members)?;
    let stem = format!("{}-learning", listener.name);
    let sketch = views::write(out, &stem, &figure)?.unwrap_or_default();
    Ok(Some(format!("{sketch}\n\nThe learning curve is in {}.svg.", out.join(stem).display())))
}

fn copy(study: &Study, cast: &Cast, out: &Path) -> Result<()> {
    for member in trained_members(study, cast) {
        let name = format!("{}-{member}.safetensors", cast.listener.name);
        Folder::claim(out, std::slice::from_ref(&name))?
            .write(&name, Roster(&study.options.cache).bytes(&cast.listener, member)?)?;
    }
    Ok(())
}
