//! A listener as a job: what to build, and how to train it.

use std::path::PathBuf;
use std::sync::Arc;

use super::Pool;
use crate::acoustics::Direction;
use crate::digest::Digest;
use crate::ear::Cochlea;
use crate::error::{Error, Result, ensure};
use crate::listener::{
    Architecture, Attention, Chart, Device, Label, Learning, Provenance, Recipe, Schedule,
};
use crate::quantity::Dimension;

/// The furthest that a training source may lie from the head's nearest direction, in degrees.
const WIDEST_GAP: f64 = 15.0;

/// A network that learns.
#[derive(Debug, Clone)]
pub struct Listener {
    pub name: String,
    /// The members take these in turn. They differ only in their layers.
    pub architectures: Vec<Arc<Architecture>>,
    /// What suits them all, which each trial asks for.
    pub attention: Attention,
    pub members: usize,
    pub training: Training,
    pub recipe: Recipe,
    /// Whose trained members its own start from.
    pub start: Option<Box<Listener>>,
    /// If it was trained elsewhere, each member's file with its digest. It then has no training.
    pub files: Vec<(PathBuf, Digest)>,
}

#[derive(Debug, Clone, Copy)]
pub struct Training {
    pub schedule: Schedule,
    pub seed: u64,
    /// Of rooms, with a source's place in each.
    pub responses: Pool,
    /// Of noise scenes.
    pub backgrounds: Pool,
    /// Of each example, in seconds.
    pub duration: f64,
}

/// A numeric field of a listener's `training`.
pub struct Setting {
    pub name: &'static str,
    pub dimension: Dimension,
    default: Option<f64>,
    limits: (f64, f64),
    whole: bool,
    /// The default is at most one for each so many examples.
    uses: Option<f64>,
}

const fn count(name: &'static str, default: Option<f64>, limits: (f64, f64)) -> Setting {
    Setting { name, dimension: Dimension::Plain, default, limits, whole: true, uses: None }
}

pub const TRAINING_SETTINGS: [Setting; 8] = [
    count("examples", None, (2.0, 1e10)),
    count("batch", Some(64.0), (2.0, 4096.0)),
    Setting { whole: false, ..count("rate", Some(3e-3), (1e-7, 1.0)) },
    Setting { whole: false, ..count("decay", Some(0.02), (0.0, 1.0)) },
    Setting { dimension: Dimension::Angle, whole: false, ..count("blur", Some(3.0), (0.0, 45.0)) },
    count("seed", Some(0.0), (0.0, 1e15)),
    Setting { uses: Some(2.0), ..count("responses", Some(100_000.0), (1.0, 1e10)) },
    Setting { uses: Some(100.0), ..count("backgrounds", Some(1000.0), (1.0, 1e10)) },
];

/// A setting that is no part of a recipe, since it changes no weight.
pub const CHECKPOINTING: &str = "gradient_checkpointing";

impl Setting {
    /// The given value if it is allowed, or the default for so many `examples`.
    pub fn admit(&self, given: Option<f64>, examples: f64) -> Result<f64> {
        let most = self.uses.map_or(f64::INFINITY, |uses| (examples / uses).ceil());
        let value = given
            .or(self.default.map(|default| default.min(most)))
            .ok_or_else(|| Error::new(format!("training needs its `{}`", self.name)))?;
        let [least, greatest, found] =
            [self.limits.0, self.limits.1, value].map(|number| self.dimension.of(number));
        let allowed =
            (least.value..=greatest.value).contains(&value) && (!self.whole || value.fract() == 0.0);
        ensure!(
            allowed,
            "`training.{}` must be {}from {least} to {greatest}, and this is {found}",
            self.name,
            if self.whole { "a whole number " } else { "" }
        );
        Ok(value)
    }
}

impl Training {
    /// From the values of the [`TRAINING_SETTINGS`], in their order. Its world gives it a duration later.
    pub fn new(
        [examples, batch, rate, decay, blur, seed, responses, backgrounds]: [f64; 8],
        learning: Learning,
        mirror: bool,
        gradient_checkpointing: bool,
    ) -> Self {
        let schedule = Schedule {
            examples: examples as usize,
            batch: batch as usize,
            rate,
            decay,
            blur,
            learning,
            mirror,
            gradient_checkpointing,
        };
        Self {
            schedule,
            seed: seed as u64,
            responses: Pool::responses(responses as usize),
            backgrounds: Pool::backgrounds(backgrounds as usize),
            duration: 0.0,
        }
    }
}

impl Listener {
    /// Of a member, counted from 1.
    pub fn architecture(&self, member: usize) -> &Arc<Architecture> {
        &self.architectures[(member - 1) % self.architectures.len()]
    }

    /// The mean number in a network.
    pub fn weights(&self) -> usize {
        self.architectures.iter().map(|network| network.weights()).sum::<usize>() / self.architectures.len()
    }

    pub fn ear(&self) -> Cochlea {
        self.architectures[0].ear
    }

    /// What a member's weights must record. Its name and the number of members play no part.
    pub fn label(&self, member: usize, device: &Device) -> Label {
        Label {
            shape: (**self.architecture(member)).clone(),
            recipe: self.recipe.clone(),
            member,
            provenance: Provenance::current(device),
            losses: Vec::new(),
        }
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&(&self.architectures, &self.recipe))
    }

    /// Of all that a member's weights follow from.
    pub fn member_digest(&self, member: usize) -> Digest {
        Digest::of(&(self.architecture(member), &self.recipe))
    }

    /// The fields in which stored weights differ from this listener, with both values where they can be
    /// shown.
    pub fn differences(&self, Label { shape, recipe, member, .. }: &Label) -> Vec<String> {
        let own = self.architecture((*member).max(1));
        let parts = [
            ("ear", own.ear != shape.ear),
            ("network", own.network != shape.network),
            ("head", own.head != shape.head || own.output != shape.output),
        ];
        let names: std::collections::BTreeSet<_> = self.recipe.keys().chain(recipe.keys()).collect();
        let fields =
            names.into_iter().filter(|&name| self.recipe.get(name) != recipe.get(name)).map(|name| {
                let [here, there] = [&self.recipe, recipe].map(|recipe| {
                    recipe
                        .get(name)
                        .map_or("absent", |text| text.rsplit_once(" #").map_or(text, |(text, _)| text))
                });
                if here == there {
                    format!("what `{name}` refers to")
                } else {
                    format!("`{name}` ({here}, not {there})")
                }
            });
        parts.into_iter().filter(|part| part.1).map(|part| format!("`{}`", part.0)).chain(fields).collect()
    }

    /// The label of a file of weights or a checkpoint, if it is this member's.
    pub fn own(&self, bytes: &[u8], member: usize) -> Result<Label> {
        let label = Label::read(bytes)?;
        let differences = self.differences(&label);
        ensure!(
            differences.is_empty(),
            "the weights are those of another listener, which differs in {}",
            differences.join(" and ")
        );
        ensure!(label.member == member, "the weights are those of member {}, and not {member}", label.member);
        Ok(label)
    }

    /// What its maps cover. A head that is an embedding makes none.
    pub fn chart(&self) -> Result<Chart> {
        let (Architecture { head, output, .. }, name) = (&*self.architectures[0], &self.name);
        output.meaning().map(|meaning| Chart::new(head, meaning)).ok_or_else(|| {
            let hint = format!(
                "read it out with another listener, which has `training.start: {name}` and a head of \
                 `classes`"
            );
            Error::new(format!("`{name}` gives an embedding, and no directions")).hint(hint)
        })
    }

    /// Refuses a direction that the head could not learn to answer with.
    pub fn admit(&self, direction: Direction) -> Result<()> {
        let head = &self.architectures[0].head;
        let near =
            head.contains(&direction) || head.iter().any(|class| class.angle_to(direction) <= WIDEST_GAP);
        ensure!(
            near,
            "the source at azimuth {} deg, elevation {} deg is more than \
             {WIDEST_GAP} deg from every direction of the head",
            direction.azimuth,
            direction.elevation,
            hint = "give the head and the world the same directions"
        );
        Ok(())
    }
}
