//! What a read-out asks of a person, in place of reading a map.

use std::sync::Mutex;

use serde::Serialize;

use crate::error::{Error, Result, ensure};
use crate::quantity::{same, significant};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Azimuth,
    Elevation,
    /// The azimuth of each of several sources.
    Sources,
    Movement,
    Detection,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Question {
    pub topic: Topic,
    /// Which of the things that were played it is about, if not all of them.
    pub interval: Option<usize>,
    /// What the read-out can give: angles in degrees, or the numbers of its choices.
    pub options: Vec<f64>,
}

impl Question {
    /// An option as it stands in a file of responses.
    pub fn label(&self, option: f64) -> String {
        match self.topic {
            Topic::Movement => if option < 0.0 { "left" } else { "right" }.into(),
            Topic::Detection => if option < 1.5 { "first" } else { "second" }.into(),
            _ => significant(option, 4).to_string(),
        }
    }

    /// The options that a response names. Several follow the word `at`, with spaces between them.
    fn read(&self, response: &str) -> Result<Vec<f64>> {
        let option = |word: &str| {
            let number = word.replace(',', ".").replace('−', "-").parse::<f64>().ok();
            let is_it = |option: &f64| {
                let label = self.label(*option);
                label.eq_ignore_ascii_case(word)
                    || number.zip(label.parse().ok()).is_some_and(|(a, b)| same(a, b))
            };
            self.options
                .iter()
                .copied()
                .find(is_it)
                .ok_or_else(|| Error::new(format!("`{word}` is not an answer to this question")))
        };
        let words = response.split_whitespace().filter(|word| !word.eq_ignore_ascii_case("at"));
        let options = words.map(option).collect::<Result<Vec<_>>>()?;
        ensure!(
            options.len() == 1 || (self.topic == Topic::Sources && !options.is_empty()),
            "this question takes one answer, and has `{response}`"
        );
        Ok(options)
    }
}

/// The questions of one trial, and a person's responses to them in the order in which they arise.
#[derive(Default)]
pub struct Interview {
    /// Without them, each question is answered with its first option.
    responses: Option<Vec<String>>,
    asked: Mutex<Vec<Question>>,
}

impl Interview {
    pub fn with(responses: Vec<String>) -> Self {
        Self { responses: Some(responses), ..Self::default() }
    }

    /// A question that has one option is not put, and neither is one that has been.
    pub fn answer(&self, question: Question) -> Result<Vec<f64>> {
        ensure!(!question.options.is_empty(), "there is nothing to choose `among`: the list is empty");
        if question.options.len() == 1 {
            return Ok(question.options);
        }
        let mut asked = self.asked.lock().expect("nothing panics under this lock");
        let index = asked.iter().position(|known| *known == question).unwrap_or_else(|| {
            asked.push(question.clone());
            asked.len() - 1
        });
        match self.responses.as_ref().map(|responses| responses.get(index)) {
            None => Ok(vec![question.options[0]]),
            Some(Some(response)) => question.read(response),
            Some(None) => {
                Err(Error::new(format!("there is no response to question {} of this trial", index + 1)))
            }
        }
    }

    pub fn questions(self) -> Vec<Question> {
        self.asked.into_inner().expect("nothing panics under this lock")
    }
}
