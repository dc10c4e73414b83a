//! Anyone who can sit an experiment.

use std::sync::Arc;

use super::Listener;
use crate::digest::Digest;
use crate::error::Result;
use crate::listener::{Attention, Chart, Model};

#[derive(Debug, Clone)]
pub enum Subject {
    Network(Box<Listener>),
    /// Its name and its members.
    Model(String, Vec<Arc<dyn Model>>),
    /// What they are called, and how many they are. Their answers are read from files.
    People(String, usize),
}

impl Subject {
    pub fn name(&self) -> &str {
        match self {
            Self::Network(listener) => &listener.name,
            Self::Model(name, _) | Self::People(name, _) => name,
        }
    }

    pub fn members(&self) -> usize {
        match self {
            Self::Network(listener) => listener.members,
            Self::Model(_, members) => members.len(),
            Self::People(_, count) => *count,
        }
    }

    pub fn is_people(&self) -> bool {
        matches!(self, Self::People(..))
    }

    pub fn attention(&self) -> Attention {
        if let Self::Network(listener) = self { listener.attention } else { Attention::ANY }
    }

    /// What its first member's maps cover. People have none.
    pub fn chart(&self) -> Result<Option<Chart>> {
        match self {
            Self::Network(listener) => listener.chart().map(Some),
            Self::Model(_, members) => Ok(Some(members[0].chart())),
            Self::People(..) => Ok(None),
        }
    }

    pub fn digest(&self) -> Digest {
        match self {
            Self::Network(listener) => Digest::of(&(listener.digest(), listener.members)),
            Self::Model(_, members) => {
                Digest::of(&members.iter().map(|own| own.digest()).collect::<Vec<_>>())
            }
            Self::People(_, count) => Digest::of(count),
        }
    }
}
