//! Finds a listener's weights: built into locx, or trained by the user.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};

use super::{Cache, Shelf};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::listener::{Attention, Chart, Device, Frozen, Label, Model, Network, Provenance};
use crate::plan::Listener;

static WEIGHTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/stdlib/weights");

static BUILT_IN: LazyLock<Vec<(Label, &[u8])>> = LazyLock::new(|| {
    WEIGHTS
        .files()
        .filter(|file| file.path().extension().is_some_and(|extension| extension == "safetensors"))
        .map(|file| (Label::read(file.contents()).expect("the embedded weights are sound"), file.contents()))
        .collect()
});

/// One participant.
pub struct Member {
    pub judge: Judge,
    pub chart: Chart,
    /// Of its weights' file, or of its method. Without one, its maps are not cached.
    pub digest: Option<Digest>,
    pub provenance: Provenance,
}

/// What makes a member's maps.
pub enum Judge {
    Network(Frozen),
    Model(Arc<dyn Model>),
}

impl Member {
    pub fn model(model: &Arc<dyn Model>) -> Self {
        let (judge, provenance) = (Judge::Model(model.clone()), Provenance::current(&Device::cpu()));
        Self { judge, chart: model.chart(), digest: model.digest(), provenance }
    }

    pub fn network(&self) -> Option<&Frozen> {
        if let Judge::Network(network) = &self.judge { Some(network) } else { None }
    }

    pub fn attention(&self) -> Attention {
        self.network().map_or(Attention::ANY, |network| network.architecture.attention())
    }
}

#[derive(Clone, Copy)]
pub struct Roster<'a>(pub &'a Cache);

impl Roster<'_> {
    fn built_in(listener: &Listener, member: usize) -> Option<&'static [u8]> {
        BUILT_IN
            .iter()
            .find(|(label, _)| label.member == member && listener.differences(label).is_empty())
            .map(|found| found.1)
    }

    /// The members, counted from 1, that have no weights.
    pub fn untrained(self, listener: &Listener) -> Vec<usize> {
        (1..=listener.members)
            .filter(|&member| {
                listener.files.is_empty()
                    && Self::built_in(listener, member).is_none()
                    && !self.0.weights_path(listener, member).exists()
            })
            .collect()
    }

    /// A member's weights file.
    pub fn bytes(self, listener: &Listener, member: usize) -> Result<Cow<'static, [u8]>> {
        let path = self.0.weights_path(listener, member);
        Self::built_in(listener, member).map_or_else(
            || std::fs::read(&path).map(Cow::Owned).map_err(Error::at("read", &path)),
            |bytes| Ok(Cow::Borrowed(bytes)),
        )
    }

    /// The digest of a member's file.
    pub fn digest(self, listener: &Listener, member: usize) -> Result<Digest> {
        match listener.files.get(member - 1) {
            // Such a file does not say what it is, so the same one may serve another ear or other strides.
            Some((_, file)) => Ok(Digest::of(&(file, listener.architecture(member)))),
            None => Ok(Digest::of_bytes(&self.bytes(listener, member)?)),
        }
    }

    pub fn load(self, listener: &Listener, member: usize, device: &Device) -> Result<Member> {
        let (network, label, digest) = self.network(listener, member, device)?;
        let judge = Judge::Network(device.attempt(|| network.freeze())?);
        Ok(Member { judge, chart: listener.chart()?, digest: Some(digest), provenance: label.provenance })
    }

    /// A member as it was trained, with its file's label and digest.
    pub fn network(
        self,
        listener: &Listener,
        member: usize,
        device: &Device,
    ) -> Result<(Network, Label, Digest)> {
        if let Some((path, _)) = listener.files.get(member - 1) {
            let (bytes, architecture) = (crate::files::read(path)?, listener.architecture(member).clone());
            let network = device.attempt(|| Network::import(architecture, path, &bytes, device))?;
            let network = network.map_err(|error| error.within(path.display()))?;
            return Ok((network, listener.label(member, device), self.digest(listener, member)?));
        }
        let bytes = self.bytes(listener, member)?;
        let read = || {
            let label = listener.own(&bytes, member)?;
            let network = Network::load(listener.architecture(member).clone(), &bytes, device)?;
            Ok((network, label, Digest::of_bytes(&bytes)))
        };
        device.attempt(read)?.map_err(|error: Error| {
            let error = error.within(self.0.weights_path(listener, member).display());
            if error.hint.is_some() {
                error
            } else {
                error.hint("move the file away, and train the listener again")
            }
        })
    }

    /// How a listener differs from the trained one that is most like it.
    pub fn nearest_differences(self, listener: &Listener) -> Vec<String> {
        let files = self.0.entries(Shelf::Weights).into_iter();
        let trained = files.filter_map(|(file, _)| Label::read(&std::fs::read(file).ok()?).ok());
        let labels = BUILT_IN.iter().map(|(label, _)| label.clone()).chain(trained);
        labels.map(|label| listener.differences(&label)).min_by_key(Vec::len).unwrap_or_default()
    }
}
