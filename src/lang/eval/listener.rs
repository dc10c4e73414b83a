//! Turns a listener's definition into a job that can be trained and run.

use std::sync::Arc;

use super::{Interpreter, Outcome, Stage};
use crate::acoustics::Direction;
use crate::error::ensure;
use crate::key::Key;
use crate::lang::template::{Fields, Template};
use crate::lang::value::Value;
use crate::listener::{Architecture, Attention, Classical, Recipe};
use crate::plan::{CHECKPOINTING, Listener, Subject, TRAINING_SETTINGS, Training};
use crate::syntax::tree::TemplateKind;

const MOST_MEMBERS: f64 = 2000.0;

/// A listener, with the world that it grows up in.
#[derive(Clone)]
pub struct Cast {
    pub listener: Listener,
    /// Where it was defined or last changed.
    pub span: crate::syntax::Span,
    pub(super) world: Arc<Template<Value>>,
}

impl Value {
    pub fn is_listener(&self) -> bool {
        matches!(self, Self::Template(template) if template.kind == TemplateKind::Listener)
    }
}

impl Interpreter<'_> {
    /// Any listener, and how it is trained if it is a network.
    pub fn subject(&self, listener: &Value) -> Outcome<(Subject, Option<Cast>)> {
        let (template, mut walk): (Arc<Template<Value>>, _) =
            (listener.get()?, self.walk(Stage::Constant, Key::new(0)));
        let mut resolve = || match walk.named_field(&template, "method")? {
            Some(method) => {
                let classical = Classical::new(method, walk.required_field(&template, "head")?)?;
                Ok((Subject::Classical(template.name.to_string(), Arc::new(classical)), None))
            }
            None => self
                .resolve_listener(&template)
                .map(|cast| (Subject::Network(Box::new(cast.listener.clone())), Some(cast))),
        };
        resolve().map_err(|mistake| mistake.at(template.span))
    }

    /// A listener that is a network.
    pub fn cast(&self, listener: &Value) -> Outcome<Cast> {
        let untrainable = || {
            crate::error::Error::new(format!("`{listener}` follows a fixed method, and has nothing to learn"))
        };
        Ok(self.subject(listener)?.1.ok_or_else(untrainable)?)
    }

    fn resolve_listener(&self, template: &Arc<Template<Value>>) -> Outcome<Cast> {
        // A listener is the same whatever the seed of the trials.
        let mut walk = self.walk(Stage::Constant, Key::new(0));
        let span_of =
            |name: &str| template.position(name).map_or(template.span, |index| template.latest(index).span);
        let at = |name: &'static str| {
            move |error| crate::syntax::Diagnostic::from(error).at(span_of(name)).also(template.span, "")
        };
        let head: Arc<[Direction]> = walk.required_field(template, "head")?;
        let architecture = Architecture::new(
            walk.required_field(template, "ear")?,
            walk.required_field(template, "network")?,
            head.to_vec(),
        )
        .map_err(at("network"))?;
        let members: f64 = walk.named_field(template, "members")?.unwrap_or(1.0);
        ensure!(
            members.fract() == 0.0 && (1.0..=MOST_MEMBERS).contains(&members),
            "`members` must be a whole number from 1 to {MOST_MEMBERS}, and this is {members}"
        );

        let fields: Arc<Fields<Value>> = walk.required_field(template, "training")?;
        let given = |name: &str| {
            fields.iter().find(|field| &*field.0 == name).map_or(Value::None, |field| field.1.clone())
        };
        let world: Arc<Template<Value>> = given("world").get()?;
        let mut recipe = Recipe::new();
        let mut settings = [0.0; TRAINING_SETTINGS.len()];
        for (index, setting) in TRAINING_SETTINGS.iter().enumerate() {
            // The first is the number of examples.
            let value = setting.admit(given(setting.name).get()?, settings[0]).map_err(at("training"))?;
            settings[index] = value;
            recipe.insert(format!("training.{}", setting.name), setting.dimension.of(value).to_string());
        }
        for (index, name) in world.names().enumerate() {
            recipe.insert(format!("training.world.{name}"), walk.field_recipe(&world, index)?);
        }
        let duration = walk.duration(&world).map_err(|mistake| mistake.at(world.span))?;
        let (suits, needs, seconds) = match architecture.attention() {
            Attention::AtLeast(shortest) => (duration >= shortest, "at least", shortest),
            Attention::Exactly(only) => ((duration - only).abs() < 1e-5, "exactly", only),
        };
        ensure!(
            suits,
            "the network needs {needs} {} ms of sound, and its world's `duration` is {} ms",
            (seconds * 1e6).round() / 1e3,
            (duration * 1e6).round() / 1e3
        );
        let checkpointing: Option<bool> = given(CHECKPOINTING).get()?;
        let listener = Listener {
            name: template.name.to_string(),
            attention: architecture.attention(),
            architecture: Arc::new(architecture),
            members: members as usize,
            training: Training::new(settings, checkpointing.unwrap_or(false), duration),
            recipe,
        };
        Ok(Cast { listener, span: template.span, world })
    }
}
