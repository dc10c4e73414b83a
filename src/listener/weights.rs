//! Weights and checkpoints as safetensors files that say what they are.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use burn::tensor::Tensor;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::architecture::{Architecture, Role};
use super::network::{Network, tensor, values};
use crate::digest::{Digest, NUMERIC_SOURCES};
use crate::error::{Error, Result, ensure};

const FORMAT: u32 = 1;

/// The key in the safetensors metadata under which the header is stored, as JSON.
const HEADER: &str = "locx";

/// Each field of a listener's definition, such as `training.world.snr`, in a canonical spelling.
pub type Recipe = BTreeMap<String, String>;

/// What a file holds. The shape and recipe must match a script; the provenance is only reported.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Label {
    pub shape: Architecture,
    pub recipe: Recipe,
    /// From 1.
    pub member: usize,
    pub provenance: Provenance,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Provenance {
    pub version: String,
    pub numeric_sources: String,
    pub device: String,
}

impl Provenance {
    pub fn current() -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            numeric_sources: NUMERIC_SOURCES.into(),
            device: format!("cpu ({})", std::env::consts::ARCH),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    #[serde(flatten)]
    label: Label,
    steps: usize,
    /// Of the tensors, so that damage is an error and not a wrong answer.
    checksum: String,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the weights are damaged ({cause})"))
}

impl Header {
    fn read(bytes: &[u8]) -> Result<Self> {
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let text = metadata
            .metadata()
            .as_ref()
            .and_then(|entries| entries.get(HEADER))
            .ok_or_else(|| damaged("no header"))?;
        let header: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
        ensure!(
            header["format"] == FORMAT,
            "the weights are in format {}, and this locx reads format {FORMAT}",
            header["format"],
            hint = "update locx"
        );
        serde_json::from_value(header).map_err(damaged)
    }
}

impl Label {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        Ok(Header::read(bytes)?.label)
    }
}

/// Named matrices on their way to or from a file.
#[derive(Default)]
pub(super) struct Archive(BTreeMap<String, (Dtype, Vec<usize>, Vec<u8>)>);

impl Archive {
    pub fn put(&mut self, name: &str, matrix: &Tensor<2>) {
        let bytes = values(matrix.clone()).into_iter().flat_map(f32::to_le_bytes).collect();
        self.0.insert(name.into(), (Dtype::F32, matrix.dims().into(), bytes));
    }

    /// Stores each column as whole multiples, from -127 to 127, of a step of its own.
    fn put_in_bytes(&mut self, name: &str, matrix: &Tensor<2>) {
        let step = (matrix.clone().abs().max_dim(0) / 127.0).clamp_min(f32::MIN_POSITIVE);
        let bytes = values(matrix.clone() / step.clone())
            .into_iter()
            .map(|multiple| multiple.round() as i8 as u8)
            .collect();
        self.0.insert(name.into(), (Dtype::I8, matrix.dims().into(), bytes));
        self.put(&format!("{name}.step"), &step);
    }

    pub fn get(&self, name: &str, shape: [usize; 2]) -> Result<Tensor<2>> {
        match self.0.get(name).filter(|(_, found, _)| *found == shape) {
            Some((Dtype::F32, _, bytes)) => Ok(tensor(
                bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
                shape,
            )),
            Some((Dtype::I8, _, bytes)) => {
                let multiples = tensor(bytes.iter().map(|&byte| f32::from(byte as i8)).collect(), shape);
                Ok(multiples * self.get(&format!("{name}.step"), [1, shape[1]])?)
            }
            _ => Err(damaged(format!("no matrix {name} of shape {shape:?}"))),
        }
    }

    fn checksum(&self) -> String {
        Digest::of(&self.0.values().map(|(_, _, bytes)| Digest::of_bytes(bytes)).collect::<Vec<_>>())
            .to_string()
    }

    pub fn bytes(&self, label: &Label, steps: usize) -> Vec<u8> {
        let header = Header { format: FORMAT, label: label.clone(), steps, checksum: self.checksum() };
        let metadata = HashMap::from([(
            HEADER.into(),
            serde_json::to_string(&header).expect("a header has a JSON form"),
        )]);
        let views = self.0.iter().map(|(name, (kind, shape, bytes))| {
            (name, TensorView::new(*kind, shape.clone(), bytes).expect("the bytes fill the shape"))
        });
        safetensors::serialize(views, Some(metadata)).expect("the views are sound")
    }

    /// The matrices, and the number of steps that made them.
    pub fn read(bytes: &[u8]) -> Result<(Self, usize)> {
        let header = Header::read(bytes)?;
        let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let archive = Self(
            file.iter()
                .map(|(name, view)| (name.into(), (view.dtype(), view.shape().into(), view.data().into())))
                .collect(),
        );
        if archive.checksum() != header.checksum {
            return Err(damaged("the checksum differs"));
        }
        Ok((archive, header.steps))
    }
}

impl Network {
    /// The finished network, with its weights in eight bits.
    pub fn save(&self, label: &Label, steps: usize) -> Vec<u8> {
        let mut archive = Archive::default();
        for (slot, matrix) in self.architecture.slots().iter().zip(&self.matrices) {
            match slot.role {
                Role::Weights | Role::Readout => archive.put_in_bytes(&slot.name, matrix),
                _ => archive.put(&slot.name, matrix),
            }
        }
        archive.bytes(label, steps)
    }

    pub fn load(architecture: Arc<Architecture>, bytes: &[u8]) -> Result<Self> {
        let (archive, _) = Archive::read(bytes)?;
        let matrices = architecture
            .slots()
            .iter()
            .map(|slot| archive.get(&slot.name, slot.shape))
            .collect::<Result<_>>()?;
        Ok(Self { architecture, matrices })
    }
}
