//! `locx train`.

use std::path::Path;

use serde_json::json;

use super::arguments::Train;
use super::script::Opened;
use super::{Refusal, Reply, Status};
use crate::error::{Result, ensure};
use crate::exec::Roster;
use crate::lang::Cast;
use crate::listener::Device;
use crate::report::Folder;
use crate::report::plan::counted;
use crate::study::{Study, Trained};

pub fn train(Train { script, member, out }: &Train, device: &Device) -> Result<Reply, Refusal> {
    ensure!(
        script.choices.seed.is_none(),
        "`--seed` is the seed of the trials, and does not affect training",
        hint = "a listener's own seed is part of its definition: `training.seed: 1`"
    );
    let opened = Opened::find(&script.script, &script.choices, device)?;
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
        let mut trained = Vec::new();
        for cast in &casts {
            trained.push(study.train(cast, *member)?);
            out.iter().try_for_each(|out| copy(study, cast, out))?;
        }
        let line = |Trained { listener, members, loss, seconds }: &Trained| match loss {
            Some(loss) => format!(
                "{listener}: trained {} in {seconds:.0} s, to a loss of \
                 {loss:.2}; the weights are in {}",
                counted(members.len(), "member"),
                study.options.cache.weights_folder().display()
            ),
            None => format!("{listener}: trained already"),
        };
        Ok(Reply {
            text: trained.iter().map(line).collect::<Vec<_>>().join("\n"),
            json: json!(trained),
            status: Status::Done,
        })
    })
}

fn copy(study: &Study, cast: &Cast, out: &Path) -> Result<()> {
    let untrained = study.untrained(cast);
    for member in (1..=cast.listener.members).filter(|member| !untrained.contains(member)) {
        let name = format!("{}-{member}.safetensors", cast.listener.name);
        Folder::claim(out, std::slice::from_ref(&name))?
            .write(&name, Roster(&study.options.cache).bytes(&cast.listener, member)?)?;
    }
    Ok(())
}
