//! Weights that PyTorch saved, as a `state_dict` or as safetensors, laid out as a network's matrices.
//!
//! Names differ from model to model, so each layer takes the module that has its shape.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use burn::tensor::{bf16, f16};
use pytorch_reader::PytorchReader;
use safetensors::SafeTensors;

use super::stage::{Normaliser, Stage};
use super::{Architecture, Device, Label, Network, Output};
use crate::error::{Error, Result, ensure};

/// Where a training checkpoint usually keeps its weights.
const WRAPPERS: [&str; 3] = ["state_dict", "model_state_dict", "model"];

/// A tensor's shape and values.
type Stored = (Vec<usize>, Vec<f32>);

/// A module's tensors, by the last part of their names.
type Module = HashMap<String, Stored>;

/// The modules that no layer has taken yet, by name.
struct Modules(BTreeMap<String, Module>);

fn floats(name: &str, kind: &str, bytes: &[u8]) -> Result<Vec<f32>> {
    let values: Vec<f32> = match kind {
        "F64" => bytes.as_chunks().0.iter().map(|&own| f64::from_le_bytes(own) as f32).collect(),
        "F32" => bytes.as_chunks().0.iter().map(|&own| f32::from_le_bytes(own)).collect(),
        "F16" => bytes.as_chunks().0.iter().map(|&own| f16::from_le_bytes(own).into()).collect(),
        "BF16" => bytes.as_chunks().0.iter().map(|&own| bf16::from_le_bytes(own).into()).collect(),
        _ => return Err(Error::new(format!("`{name}` holds {kind}, and not floating-point numbers"))),
    };
    ensure!(values.iter().all(|value| value.is_finite()), "`{name}` holds numbers that are not finite");
    Ok(values)
}

/// A name without its numbers, and those numbers.
fn parts(name: &str) -> (String, Vec<u64>) {
    let numbers =
        name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    (name.replace(|letter: char| letter.is_ascii_digit(), ""), numbers.collect())
}

impl Modules {
    fn read(path: &Path, bytes: &[u8]) -> Result<Self> {
        let mut modules = BTreeMap::<_, Module>::new();
        let mut add = |name: &str, kind: String, shape: &[usize], bytes: &[u8]| {
            let (module, part) = name.rsplit_once('.').unwrap_or(("", name));
            if part != "num_batches_tracked" {
                modules
                    .entry(module.into())
                    .or_default()
                    .insert(part.into(), (shape.into(), floats(name, &kind, bytes)?));
            }
            Result::Ok(())
        };
        if bytes.get(8) == Some(&b'{') {
            let file = SafeTensors::deserialize(bytes)
                .map_err(|cause| Error::new(format!("the file is damaged ({cause})")))?;
            file.iter().try_for_each(|(name, own)| {
                add(name, format!("{:?}", own.dtype()), own.shape(), own.data())
            })?;
        } else {
            let unreadable = |cause: &dyn std::fmt::Display| {
                Error::new(format!("it is neither safetensors nor a state_dict of PyTorch ({cause})"))
                    .hint("save it with `torch.save(model.state_dict(), file)`")
            };
            let wrapped = WRAPPERS.into_iter().find_map(|key| {
                PytorchReader::with_top_level_key(path, key).ok().filter(|own| !own.is_empty())
            });
            for (name, own) in wrapped
                .map_or_else(|| PytorchReader::new(path), Ok)
                .map_err(|cause| unreadable(&cause))?
                .tensors()
            {
                add(
                    name,
                    format!("{:?}", own.dtype()),
                    own.shape(),
                    &own.read().map_err(|cause| unreadable(&cause))?,
                )?;
            }
        }
        Ok(Self(modules))
    }

    fn fitting(&self, shape: &[usize]) -> Vec<String> {
        let fits = |module: &Module| {
            module.get("weight").or(module.get("running_mean")).is_some_and(|own| own.0 == shape)
        };
        self.0.iter().filter(|own| fits(own.1)).map(|own| own.0.clone()).collect()
    }

    /// The first module of a shape. One that is named like `neighbour` comes before others.
    fn take(&mut self, shape: &[usize], neighbour: Option<&str>) -> Result<(String, Module)> {
        let mut names = self.fitting(shape);
        let is_kin = |name: &String| neighbour.is_some_and(|own| parts(own).0 == parts(name).0);
        if names.iter().any(is_kin) {
            names.retain(is_kin);
        }
        names.sort_by_key(|name| parts(name));
        ensure!(
            names.iter().all(|name| parts(name).0 == parts(&names[0]).0),
            "it is not clear which of `{}` comes first, since they have one shape",
            names.join("`, `"),
            hint = "name them alike, with numbers in their order, as `nn.Sequential` does"
        );
        names.first().and_then(|name| self.0.remove_entry(name)).ok_or_else(|| {
            Error::new(format!("it has no weights of shape {shape:?}"))
                .hint(format!("those that are left are {}", self.listed()))
        })
    }

    fn listed(&self) -> String {
        let shape = |module: &Module| {
            module.get("weight").or(module.values().next()).map(|own| own.0.clone()).unwrap_or_default()
        };
        self.0
            .iter()
            .take(12)
            .map(|(name, module)| format!("`{name}` {:?}", shape(module)))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// A module's values for each filter, or else `usual` for all.
fn row(module: &Module, part: &str, width: usize, usual: f32) -> Result<Vec<f32>> {
    let values = module.get(part).map_or_else(|| vec![usual; width], |own| own.1.clone());
    ensure!(values.len() == width, "its `{part}` has {} numbers, and not {width}", values.len());
    Ok(values)
}

/// What a layer hears.
#[derive(Clone, Copy)]
struct Input {
    /// Filters at each place.
    depth: usize,
    /// How many places have been laid side by side. PyTorch's `flatten` counts them within each filter.
    places: usize,
    is_flat: bool,
}

/// A stage's matrices, in the order of its slots. `norms` says whether a width has batch normalisation.
fn matrices(
    stage: Stage,
    input: Input,
    norms: &dyn Fn(usize) -> bool,
    modules: &mut Modules,
) -> Result<Vec<Vec<f32>>> {
    let (rows, width, apart) = match stage {
        Stage::Block { inputs, filters, apart, .. } => (inputs, filters, apart.is_some()),
        Stage::Attend { inputs, heads: width } | Stage::Head { inputs, classes: width } => {
            (inputs, width, false)
        }
        _ => return Ok(Vec::new()),
    };
    let ([high, wide], groups) = (stage.window().kernel, 1 + usize::from(apart));
    let is_linear = input.is_flat || matches!(stage, Stage::Attend { .. });
    let shape = if is_linear { vec![width, rows] } else { vec![width, input.depth / groups, high, wide] };
    let (name, module) = modules.take(&shape, None)?;
    let (depth, places) =
        if is_linear { (rows / input.places, input.places) } else { (input.depth, high * wide) };
    let weight = |index: usize| {
        let (place, plane, filter, own) =
            (index / width / depth, index / width % depth, index % width, depth / groups);
        let is_joined = plane / own == filter / (width / groups);
        if is_joined { module["weight"].1[(filter * own + plane % own) * places + place] } else { 0.0 }
    };
    let (weights, bias) = (
        (0..rows * width).map(weight).collect(),
        row(&module, "bias", width, 0.0).map_err(|error| error.within(&name))?,
    );
    let Stage::Block { relu_first, .. } = stage else {
        return Ok(if let Stage::Head { .. } = stage { vec![weights, bias] } else { vec![weights] });
    };
    let norm = if norms(width) { modules.take(&[width], Some(&name))?.1 } else { Module::new() };
    ensure!(
        norm.is_empty() || norm.contains_key("running_var"),
        "its normalisation keeps no running variance"
    );
    let mut moments = row(&norm, "running_mean", width, 0.0)?;
    moments.iter_mut().zip(&bias).filter(|_| !relu_first).for_each(|(mean, bias)| *mean -= bias);
    moments.extend(row(&norm, "running_var", width, 1.0 - Normaliser::<()>::EPSILON)?);
    let all = [weights, row(&norm, "weight", width, 1.0)?, row(&norm, "bias", width, 0.0)?, moments];
    Ok(all.into_iter().chain(relu_first.then_some(bias)).collect())
}

impl Network {
    /// From a file of locx's own or of PyTorch's, which has these `bytes`.
    pub fn import(
        architecture: Arc<Architecture>,
        path: &Path,
        bytes: &[u8],
        device: &Device,
    ) -> Result<Self> {
        if Label::is_in(bytes) {
            ensure!(
                Label::read(bytes)?.shape == *architecture,
                "the weights are those of another ear, network or head"
            );
            return Self::load(architecture, bytes, device);
        }
        let (mut modules, stages) = (Modules::read(path, bytes)?, architecture.stages());
        let widths = stages
            .iter()
            .filter_map(|stage| if let Stage::Block { filters, .. } = stage { Some(*filters) } else { None });
        let norms: HashMap<_, _> =
            widths.clone().map(|width| (width, modules.fitting(&[width]).len())).collect();
        for (&width, &count) in &norms {
            let layers = widths.clone().filter(|own| *own == width).count();
            ensure!(
                [0, layers].contains(&count),
                "it has {count} normalisations of width {width}, and the network has {layers} such layers"
            );
        }
        let (mut input, mut found) = (Input { depth: 2, places: 1, is_flat: false }, HashMap::new());
        for (index, &stage) in stages.iter().enumerate() {
            if let (Stage::Block { inputs, .. } | Stage::Head { inputs, .. }, 0) = (stage, input.places) {
                input.places = inputs / input.depth;
            }
            let mut own = matrices(stage, input, &|width| norms[&width] > 0, &mut modules)
                .map_err(|error| error.within(format!("for layer {} ({})", index + 1, stage.name())))?;
            if let (Stage::Head { classes, .. }, Output::Sigmoids) = (stage, architecture.output) {
                own[1].iter_mut().for_each(|bias| *bias += (classes as f32).ln());
            }
            found.extend(stage.slots(index).into_iter().map(|slot| slot.name).zip(own));
            input = match stage {
                Stage::Block { filters, .. } => Input { depth: filters, places: 1, ..input },
                Stage::Attend { .. } => Input { is_flat: true, ..input },
                // The next layer's size tells how many places there are.
                Stage::Strongest | Stage::Unroll => Input { places: 0, is_flat: true, ..input },
                Stage::Dropout { .. } | Stage::Head { .. } => input,
            };
        }
        ensure!(modules.0.is_empty(), "the network has no place for {}", modules.listed());
        Ok(Self::new(architecture, device, |slot| found[&slot.name].clone()))
    }
}
