//! Turns a listener's definition into a job that can be trained and run.

use std::sync::Arc;

use super::{Interpreter, Outcome, Stage, Walk};
use crate::acoustics::Direction;
use crate::digest::Digest;
use crate::error::{Error, Result, ensure};
use crate::key::Key;
use crate::lang::template::{Fields, Template};
use crate::lang::value::Value;
use crate::listener::{Architecture, Attention, Layer, Learning, Method, Output, Recipe};
use crate::plan::{CHECKPOINTING, Listener, Pool, Subject, TRAINING_SETTINGS, Training};
use crate::syntax::Diagnostic;
use crate::syntax::tree::TemplateKind;

const MOST_MEMBERS: f64 = 2000.0;

/// Scenes on which the candidates of a search are judged.
const VALIDATION_SCENES: usize = 4096;

type World = Arc<Template<Value>>;

/// A listener, with the world that it grows up in.
#[derive(Clone)]
pub struct Cast {
    pub listener: Listener,
    /// Where it was defined or last changed.
    pub span: crate::syntax::Span,
    /// The listener that it starts from.
    pub start: Option<Box<Cast>>,
    pub(super) world: World,
    validation: World,
}

impl Value {
    pub fn is_listener(&self) -> bool {
        matches!(self, Self::Template(template) if template.kind == TemplateKind::Listener)
    }
}

impl Interpreter<'_> {
    /// Any listener, and how it is trained if it is a network.
    pub fn subject(&self, listener: &Value) -> Outcome<(Subject, Option<Cast>)> {
        if let Some(guest) =
            self.guests.iter().find(|guest| matches!(listener, Value::Text(name) if **name == *guest.name()))
        {
            return Ok((guest.clone(), None));
        }
        let (template, mut walk): (Arc<Template<Value>>, _) =
            (listener.get()?, self.walk(Stage::Constant, Key::new(0)));
        let mut resolve = || match walk.named_field::<Method>(&template, "method")? {
            Some(method) => {
                let (output, head): (Output, _) = walk.required_field(&template, "head")?;
                ensure!(output == Output::Classes, "a listener with a `method` needs a head of `classes`");
                Ok((Subject::Model(template.name.to_string(), vec![method.model(head)?]), None))
            }
            None if template.position("weights").is_some() => {
                Ok((Subject::Network(Box::new(self.imported(&template)?)), None))
            }
            None => self
                .resolve_listener(&template)
                .map(|cast| (Subject::Network(Box::new(cast.listener.clone())), Some(cast))),
        };
        resolve().map_err(|mistake| mistake.at(template.span))
    }

    /// A listener that is a network.
    pub fn cast(&self, listener: &Value) -> Outcome<Cast> {
        let untrainable =
            || Error::new(format!("`{listener}` has a `method` or `weights`, and no `training`"));
        Ok(self.subject(listener)?.1.ok_or_else(untrainable)?)
    }

    /// A listener whose `weights` are in files, one for each member.
    fn imported(&self, template: &Arc<Template<Value>>) -> Outcome<Listener> {
        let mut walk = self.walk(Stage::Constant, Key::new(0));
        let (architectures, names): (_, Value) =
            (walk.architectures(template)?, walk.required_field(template, "weights")?);
        let names: Vec<Arc<str>> = names.get().map(|only| vec![only]).or_else(|_| names.get())?;
        ensure!(!names.is_empty(), "`weights` names no file");
        let written = template.latest(template.position("weights").expect("it has weights")).span;
        let file = |name: &Arc<str>| {
            let path = self.program.sources[written.source].folder.join(&**name);
            self.inputs.bytes(&path).map(|(_, digest)| (path, digest))
        };
        let files = names
            .iter()
            .map(file)
            .collect::<Result<Vec<_>>>()
            .map_err(|error| Diagnostic::from(error).at(written))?;
        Ok(Listener {
            name: template.name.to_string(),
            attention: attention(&architectures)?,
            architectures,
            members: files.len(),
            training: Training::new([0.0; TRAINING_SETTINGS.len()], Learning::All, false, false),
            recipe: files
                .iter()
                .zip(1..)
                .map(|(file, member)| (format!("weights.{member}"), file.1.to_string()))
                .collect(),
            start: None,
            files,
        })
    }

    fn resolve_listener(&self, template: &Arc<Template<Value>>) -> Outcome<Cast> {
        // A listener is the same whatever the seed of the trials.
        let mut walk = self.walk(Stage::Constant, Key::new(0));
        let at = |name| at(template, name);
        let mut architectures = walk.architectures(template)?;
        let output = architectures[0].output;
        let members: f64 = walk.named_field(template, "members")?.unwrap_or(architectures.len() as f64);
        ensure!(
            members.fract() == 0.0 && (1.0..=MOST_MEMBERS).contains(&members),
            "`members` must be a whole number from 1 to {MOST_MEMBERS}, and this is {members}"
        );
        architectures.truncate(members as usize);

        let fields: Arc<Fields<Value>> = walk.required_field(template, "training")?;
        let given = |name: &str| {
            fields.iter().find(|field| &*field.0 == name).map_or(Value::None, |field| field.1.clone())
        };
        let world: World = given("world").get()?;
        let mut recipe = Recipe::new();
        let mut settings = [0.0; TRAINING_SETTINGS.len()];
        for (index, setting) in TRAINING_SETTINGS.iter().enumerate() {
            // The first is the number of examples.
            let value = setting.admit(given(setting.name).get()?, settings[0]).map_err(at("training"))?;
            settings[index] = value;
            recipe.insert(format!("training.{}", setting.name), setting.dimension.of(value).to_string());
        }
        let learning = match given("learn").get::<Option<Arc<str>>>()?.as_deref() {
            None | Some("all") => Learning::All,
            Some("dense") => Learning::Dense,
            Some("head") => Learning::Head,
            Some(other) => {
                let message =
                    format!(r#"`training.learn` must be "all", "dense" or "head", and this is "{other}""#);
                return Err(at("training")(Error::new(message)));
            }
        };
        recipe.extend(
            (learning != Learning::All).then(|| ("training.learn".into(), given("learn").to_string())),
        );
        let start = given("start")
            .get::<Option<Value>>()?
            .map(|start| self.cast(&start).map(Box::new))
            .transpose()?;
        if let Some(Cast { listener: start, .. }) = start.as_deref() {
            admit_start(start, &architectures, members as usize).map_err(at("training"))?;
            let parent = start.architecture(1);
            let digest = Digest::of(&(&start.recipe, &parent.head, parent.output));
            recipe.insert("training.start".into(), format!("a trained listener #{digest}"));
        }
        let mirror = given("mirror").get::<Option<bool>>()?.unwrap_or(false);
        recipe.extend(mirror.then(|| ("training.mirror".into(), "true".into())));
        let checkpointing: Option<bool> = given(CHECKPOINTING).get()?;
        let mut listener = Listener {
            name: template.name.to_string(),
            attention: attention(&architectures).map_err(at("network"))?,
            architectures,
            members: members as usize,
            training: Training::new(settings, learning, mirror, checkpointing.unwrap_or(false)),
            recipe,
            start: start.as_ref().map(|start| Box::new(start.listener.clone())),
            files: Vec::new(),
        };
        let views = if let Output::Embedding { views, .. } = output { views } else { 1 };
        let (batch, group) = (listener.training.schedule.batch, views * (1 + usize::from(mirror)));
        ensure!(
            batch.is_multiple_of(group),
            "`training.batch` must be a multiple of {group}, to hold each scene's views and mirror images"
        );
        if output != Output::Classes {
            listener.training.responses = listener.training.responses.crowded();
        }
        walk.settle(&mut listener, &world)?;
        let validation = given("validation").get::<Option<World>>()?.unwrap_or_else(|| world.clone());
        Ok(Cast { listener, span: template.span, start, world, validation })
    }

    /// The same listener in its validation world, whose examples are new ones even if that is its training
    /// world.
    pub fn validation(&self, cast: &Cast) -> Outcome<Cast> {
        let mut cast = Cast { world: cast.validation.clone(), ..cast.clone() };
        let training = &mut cast.listener.training;
        (training.seed, training.schedule.examples) = (!training.seed, VALIDATION_SCENES);
        (training.responses, training.backgrounds) =
            (Pool::responses(VALIDATION_SCENES), Pool::backgrounds(VALIDATION_SCENES / 16));
        self.walk(Stage::Constant, Key::new(0)).settle(&mut cast.listener, &cast.world)?;
        Ok(cast)
    }
}

impl Walk<'_> {
    /// One for each of a listener's networks.
    fn architectures(&mut self, template: &Arc<Template<Value>>) -> Outcome<Vec<Arc<Architecture>>> {
        let (ear, (output, head)): (_, (Output, Arc<[Direction]>)) =
            (self.required_field(template, "ear")?, self.required_field(template, "head")?);
        let network: Value = self.required_field(template, "network")?;
        let networks: Vec<Vec<Layer>> = network.get().map(|only| vec![only]).or_else(|_| network.get())?;
        let architecture = |(layers, number): (&Vec<Layer>, usize)| {
            let located = |error: Error| {
                if networks.len() > 1 { error.within(format!("network {number}")) } else { error }
            };
            Architecture::new(ear, layers.clone(), head.to_vec(), output).map(Arc::new).map_err(located)
        };
        networks.iter().zip(1..).map(architecture).collect::<Result<_>>().map_err(at(template, "network"))
    }

    /// Gives a listener the recipe and the duration of a world.
    fn settle(&mut self, listener: &mut Listener, world: &World) -> Outcome<()> {
        for (index, name) in world.names().enumerate() {
            listener.recipe.insert(format!("training.world.{name}"), self.field_recipe(world, index)?);
        }
        let duration = self.duration(world).map_err(|mistake| mistake.at(world.span))?;
        let (suits, needs, seconds) = match listener.attention {
            Attention::AtLeast(shortest) => (duration >= shortest, "at least", shortest),
            Attention::Exactly(only) => ((duration - only).abs() < 1e-5, "exactly", only),
        };
        ensure!(
            suits,
            "the network needs {needs} {} ms of sound, and its world's `duration` is {} ms",
            (seconds * 1e6).round() / 1e3,
            (duration * 1e6).round() / 1e3
        );
        listener.training.duration = duration;
        Ok(())
    }
}

/// Points an error at one of a listener's fields.
fn at(template: &Template<Value>, field: &str) -> impl Fn(Error) -> Diagnostic + use<> {
    let (whole, own) =
        (template.span, template.position(field).map_or(template.span, |index| template.latest(index).span));
    move |error| Diagnostic::from(error).at(own).also(whole, "")
}

/// The durations that all these networks can hear.
fn attention(architectures: &[Arc<Architecture>]) -> Result<Attention> {
    architectures.iter().try_fold(architectures[0].attention(), |all, own| match (all, own.attention()) {
        (Attention::AtLeast(all), Attention::AtLeast(own)) => Ok(Attention::AtLeast(all.max(own))),
        (all, own) if all == own => Ok(all),
        _ => Err(Error::new("if one of a listener's networks unrolls, all must unroll the same duration")),
    })
}

fn admit_start(start: &Listener, architectures: &[Arc<Architecture>], members: usize) -> Result<()> {
    let name = &start.name;
    ensure!(
        members <= start.members,
        "{members} members cannot start from the {} of `{name}`",
        start.members
    );
    let fits = |(own, member): (&Arc<Architecture>, usize)| {
        own.ear.channels == start.ear().channels && own.network == start.architecture(member).network
    };
    ensure!(
        architectures.iter().cycle().zip(1..=members).all(fits),
        "a listener that starts from `{name}` must have its networks, and as many channels"
    );
    Ok(())
}
