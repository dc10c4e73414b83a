//! Weights and checkpoints as safetensors files that say what they are.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use burn::tensor::Tensor;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::architecture::Architecture;
use super::device::{Device, values};
use super::network::Network;
use super::stage::Role;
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
    /// The mean loss in each equal share of the training.
    #[serde(default)]
    pub losses: Vec<f32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Provenance {
    pub version: String,
    pub numeric_sources: String,
    pub device: String,
}

impl Provenance {
    pub fn current(device: &Device) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            numeric_sources: NUMERIC_SOURCES.into(),
            device: device.name().into(),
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
    /// Whether a file says that it is locx's.
    pub fn is_in(bytes: &[u8]) -> bool {
        let metadata = SafeTensors::read_metadata(bytes);
        metadata
            .is_ok_and(|(_, own)| own.metadata().as_ref().is_some_and(|entries| entries.contains_key(HEADER)))
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        Ok(Header::read(bytes)?.label)
    }
}

/// Named matrices on their way to or from a file.
#[derive(Default)]
pub(super) struct Archive<'a>(BTreeMap<String, Stored<'a>>);

/// A matrix's type, shape and bytes.
type Stored<'a> = (Dtype, Vec<usize>, Cow<'a, [u8]>);

impl<'a> Archive<'a> {
    pub fn put(&mut self, name: &str, matrix: &Tensor<2>) {
        let bytes =
            values(matrix).into_iter().map(f32::to_le_bytes).collect::<Vec<_>>().into_flattened().into();
        self.0.insert(name.into(), (Dtype::F32, matrix.dims().into(), bytes));
    }

    /// Stores each column as whole multiples, from -127 to 127, of a step of its own.
    fn put_in_bytes(&mut self, name: &str, matrix: &Tensor<2>) {
        let (values, columns) = (values(matrix), matrix.dims()[1]);
        let mut steps = vec![f32::MIN_POSITIVE; columns];
        for row in values.chunks(columns) {
            steps.iter_mut().zip(row).for_each(|(step, value)| *step = step.max(value.abs() / 127.0));
        }
        let mut bytes = Vec::with_capacity(values.len());
        for row in values.chunks(columns) {
            bytes.extend(row.iter().zip(&steps).map(|(value, step)| (value / step).round() as i8 as u8));
        }
        self.0.insert(name.into(), (Dtype::I8, matrix.dims().into(), bytes.into()));
        self.put(&format!("{name}.step"), &Device::cpu().tensor(steps, [1, columns]));
    }

    pub fn get(&self, name: &str, shape: [usize; 2], device: &Device) -> Result<Tensor<2>> {
        Ok(device.tensor(self.values(name, shape)?, shape))
    }

    fn values(&self, name: &str, shape: [usize; 2]) -> Result<Vec<f32>> {
        match self.0.get(name).filter(|(_, found, _)| *found == shape) {
            Some((Dtype::F32, _, bytes)) => {
                Ok(bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
            }
            Some((Dtype::I8, _, bytes)) => {
                let steps = self.values(&format!("{name}.step"), [1, shape[1]])?;
                let mut values = Vec::with_capacity(bytes.len());
                for row in bytes.chunks(shape[1]) {
                    values.extend(row.iter().zip(&steps).map(|(&byte, step)| f32::from(byte as i8) * step));
                }
                Ok(values)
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
    pub fn read(bytes: &'a [u8]) -> Result<(Self, usize)> {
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

    pub fn load(architecture: Arc<Architecture>, bytes: &[u8], device: &Device) -> Result<Self> {
        let (archive, _) = Archive::read(bytes)?;
        let matrices = architecture
            .slots()
            .iter()
            .map(|slot| archive.get(&slot.name, slot.shape, device))
            .collect::<Result<_>>()?;
        Ok(Self { architecture, matrices, device: device.clone() })
    }
}
