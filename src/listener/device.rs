//! Where tensors live, and how layers are computed there.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use burn::tensor::{Tensor, TensorData};
use rayon::prelude::*;

use crate::compute::Pair;
use crate::error::{Error, Result};

#[derive(Debug, Clone)]
pub struct Device {
    pub(super) burn: burn::tensor::Device,
    pub(super) layers: Layers,
    name: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Layers {
    /// The CPU's. If `narrow`, most products are of 16-bit integers.
    Fused { narrow: bool },
    /// A card's. If `half`, convolutions learn in bfloat16, through burn's kernels for tensor cores.
    #[cfg(feature = "graphics")]
    Card { half: bool },
}

/// Held while a graphics card works, so that threads do not each fill its memory.
static TURN: Mutex<()> = Mutex::new(());

/// Why the card's libraries first panicked.
static FAULT: Mutex<Option<String>> = Mutex::new(None);

fn not_built(what: &str, feature: &str) -> Error {
    Error::new(format!("this locx was built without {what}"))
        .hint(format!("install it again with `--features {feature}`, or use `--device cpu`"))
}

impl Device {
    pub fn cpu() -> Self {
        Self::flex(Layers::Fused { narrow: Pair::is_quick() })
    }

    /// The CPU without its 16-bit products, as a reference for other devices.
    pub fn cpu_in_single_precision() -> Self {
        Self::flex(Layers::Fused { narrow: false })
    }

    fn flex(layers: Layers) -> Self {
        Self { burn: burn::tensor::Device::flex(), layers, name: format!("cpu ({})", std::env::consts::ARCH) }
    }

    /// The strongest card that Vulkan, Metal or DirectX 12 offers.
    pub fn gpu() -> Result<Self> {
        #[cfg(feature = "gpu")]
        {
            static OPENED: std::sync::LazyLock<Result<Device>> = std::sync::LazyLock::new(|| {
                let burn = burn::tensor::Device::wgpu_options().init().map_err(|cause| {
                    Error::new(format!("no GPU was found ({cause})"))
                        .hint("install a Vulkan driver for your graphics card, or use `--device cpu`")
                })?;
                Device::card("gpu", burn)
            });
            return OPENED.clone();
        }
        #[cfg_attr(feature = "gpu", expect(unreachable_code))]
        Err(not_built("GPU support", "gpu"))
    }

    /// The first of NVIDIA's cards.
    pub fn cuda() -> Result<Self> {
        #[cfg(feature = "cuda")]
        {
            let cards = burn::tensor::Device::enumerate(burn::tensor::DeviceType::Cuda).into_vec();
            let absent = || {
                Error::new("no CUDA device was found").hint("install NVIDIA's driver, or use `--device cpu`")
            };
            return Self::card("cuda", cards.into_iter().next().ok_or_else(absent)?);
        }
        #[cfg_attr(feature = "cuda", expect(unreachable_code))]
        Err(not_built("CUDA support", "cuda"))
    }

    #[cfg(feature = "graphics")]
    fn card(kind: &str, burn: burn::tensor::Device) -> Result<Self> {
        // These libraries panic when a card runs out of memory or is lost. `attempt` reports that.
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let file = panic.location().map_or("", |place| place.file());
            if ["burn-", "cubecl-", "cubek-", "cudarc-", "wgpu-"].iter().any(|library| file.contains(library))
            {
                let cause = panic.payload_as_str().unwrap_or_default();
                FAULT.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| cause.into());
            } else {
                usual(panic);
            }
        }));
        let unnamed = Self { burn: burn.clone(), layers: Layers::Card { half: false }, name: kind.into() };
        unnamed.attempt(|| {
            let model = burn.identity().map_or(String::new(), |identity| identity.name);
            let layers = Layers::Card { half: burn.supports_dtype(burn::tensor::FloatDType::BF16) };
            Self { burn, layers, name: format!("{kind} ({model})") }
        })
    }

    /// Such as `cpu (x86_64)`.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_cpu(&self) -> bool {
        matches!(self.layers, Layers::Fused { .. })
    }

    /// Does work on the device. On a card it must not wait for other threads, and a fault is an error.
    pub fn attempt<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        if self.is_cpu() {
            return Ok(work());
        }
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
            let fault = FAULT.lock().unwrap_or_else(PoisonError::into_inner).clone();
            let cause = fault.unwrap_or_else(|| std::panic::resume_unwind(panic));
            Error::new(format!("the device {} failed: {}", self.name, cause.trim())).hint(
                "if it ran out of memory, lower `training.batch` or shorten the sounds; \
                    or use `--device cpu`",
            )
        })
    }

    /// Does the same work for several networks: side by side on the CPU, and in turn on a card.
    pub fn each<T: Send, U: Send>(&self, items: Vec<T>, work: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
        if self.is_cpu() {
            items.into_par_iter().map(work).collect()
        } else {
            items.into_iter().map(work).collect()
        }
    }

    pub(super) fn tensor<const D: usize>(&self, values: Vec<f32>, shape: [usize; D]) -> Tensor<D> {
        Tensor::from_data(TensorData::new(values, shape), &self.burn)
    }
}

pub(super) fn values<const D: usize>(tensor: &Tensor<D>) -> Vec<f32> {
    tensor.to_data().try_into_vec().expect("tensors hold f32")
}
