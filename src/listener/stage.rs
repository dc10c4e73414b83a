//! Layers as they are computed, and the matrices that each one needs.

/// A convolution and the pool after it. Pairs are `[channels, samples]`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Window {
    pub kernel: [usize; 2],
    pub stride: [usize; 2],
    /// Of at most 256 members.
    pub pool: [usize; 2],
    /// Whether silent channels are added, so that the kernel takes none away.
    pub padded: bool,
}

impl Window {
    pub const DENSE: Self = Self { kernel: [1, 1], stride: [1, 1], pool: [1, 1], padded: false };

    /// The silent channels below and above.
    pub fn padding(&self) -> (usize, usize) {
        if self.padded { ((self.kernel[0] - 1) / 2, self.kernel[0] / 2) } else { (0, 0) }
    }

    /// What an input of this size becomes.
    pub fn output(&self, [channels, samples]: [usize; 2]) -> [usize; 2] {
        let along = |axis: usize, input: usize| {
            input
                .checked_sub(self.kernel[axis])
                .map_or(0, |room| (room / self.stride[axis] + 1) / self.pool[axis])
        };
        [along(0, channels + self.padding().0 + self.padding().1), along(1, samples)]
    }

    pub fn pooled(&self) -> usize {
        self.pool[0] * self.pool[1]
    }
}

/// `inputs` counts the rows of the stage's weight matrix.
#[derive(Debug, Clone, Copy)]
pub(super) enum Stage {
    /// A convolution or dense layer and its pooling; then batch normalisation and ReLU,
    /// or if `relu_first` a bias, ReLU and batch normalisation.
    Block {
        window: Window,
        inputs: usize,
        filters: usize,
        relu_first: bool,
        /// The depth of its input, if the ears are kept apart.
        apart: Option<usize>,
    },
    Attend {
        inputs: usize,
        heads: usize,
    },
    Strongest,
    Unroll,
    Dropout {
        share: f64,
    },
    Head {
        inputs: usize,
        classes: usize,
    },
}

/// How a named matrix starts, and whether gradients change it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// Of a hidden layer.
    Weights,
    /// Weights that give scores: for moments, or for directions.
    Readout,
    Scale,
    Shift,
    /// Running mean and variance.
    Moments,
}

/// One of a network's matrices.
pub struct Slot {
    pub name: String,
    pub shape: [usize; 2],
    pub role: Role,
    pub(super) apart: Option<usize>,
}

impl Slot {
    /// If the ears are kept apart, 1 for each weight that stays within an ear and 0 for each that would
    /// cross.
    pub(super) fn mask(&self) -> Option<Vec<f32>> {
        let (depth, [rows, columns]) = (self.apart?, self.shape);
        let within = |index: usize| (index / columns % depth < depth / 2) == (index % columns < columns / 2);
        Some((0..rows * columns).map(within).map(f32::from).collect())
    }
}

/// A block's matrices after its weights.
pub(super) struct Normaliser<'a, M> {
    pub scale: &'a M,
    pub shift: &'a M,
    pub moments: &'a M,
    /// Present if ReLU comes first.
    pub bias: Option<&'a M>,
}

impl<'a, M> Normaliser<'a, M> {
    /// Added to each variance.
    pub const EPSILON: f32 = 1e-5;

    /// From all of a block's matrices.
    pub fn of(matrices: &'a [M]) -> Self {
        Self { scale: &matrices[1], shift: &matrices[2], moments: &matrices[3], bias: matrices.get(4) }
    }
}

impl Stage {
    /// Its matrices, if it is the stage of this index.
    pub fn slots(&self, index: usize) -> Vec<Slot> {
        let slot =
            |part: &str, shape, role| Slot { name: format!("{index}.{part}"), shape, role, apart: None };
        match *self {
            Self::Block { inputs, filters, relu_first, apart, .. } => [
                Slot { apart, ..slot("weights", [inputs, filters], Role::Weights) },
                slot("scale", [1, filters], Role::Scale),
                slot("shift", [1, filters], Role::Shift),
                slot("moments", [2, filters], Role::Moments),
            ]
            .into_iter()
            .chain(relu_first.then(|| slot("bias", [1, filters], Role::Shift)))
            .collect(),
            Self::Attend { inputs, heads } => vec![slot("weights", [inputs, heads], Role::Readout)],
            Self::Head { inputs, classes } => vec![
                slot("weights", [inputs, classes], Role::Readout),
                slot("shift", [1, classes], Role::Shift),
            ],
            Self::Strongest | Self::Unroll | Self::Dropout { .. } => Vec::new(),
        }
    }

    /// How its weights, if it has any, slide over its input.
    pub fn window(&self) -> Window {
        if let Self::Block { window, .. } = self { *window } else { Window::DENSE }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Block { window: Window { kernel: [1, 1], .. }, .. } => "dense",
            Self::Block { .. } => "conv",
            Self::Attend { .. } => "attend",
            Self::Strongest => "strongest",
            Self::Unroll => "unroll",
            Self::Dropout { .. } => "dropout",
            Self::Head { .. } => "head",
        }
    }

    /// Whether channels and time end here.
    pub fn ends_time(&self) -> bool {
        matches!(self, Self::Attend { .. } | Self::Strongest | Self::Unroll)
    }
}
