//! How a gradient changes a matrix: Muon for the hidden layers' weights, and AdamW for the rest.
//!
//! Muon (Jordan et al. 2024) makes each update orthogonal. On this task it reaches a lower loss
//! than AdamW does with the same examples.

use burn::optim::{AdamWConfig, AdamWState, AdaptiveMomentumState, Optimizer};
use burn::tensor::{Tensor, s};

use super::device::Device;
use super::stage::Role;

const MUON_MOMENTUM: f32 = 0.95;

/// Muon's polynomial, which takes any singular value near to 1 in a few rounds.
const POLYNOMIAL: [f32; 3] = [3.4445, -4.775, 2.0315];
const ROUNDS: usize = 5;

/// Of the gradient's average, and of its square's.
pub(super) const ADAM_MOMENTA: [f32; 2] = [0.9, 0.99];
pub(super) const ADAM_EPSILON: f32 = 1e-8;

/// How many running averages of its gradient a matrix keeps.
pub(super) fn averages(role: Role) -> usize {
    match role {
        Role::Moments => 0,
        Role::Weights => 1,
        Role::Readout | Role::Scale | Role::Shift => 2,
    }
}

/// The matrices with equal singular values, and entries of about this `size`. The rounds work on the small
/// squares of their columns' products, so that a very tall matrix is multiplied only twice. All share the rounds.
fn orthogonal(matrices: &[Tensor<2>], size: f64, device: &Device) -> Vec<Tensor<2>> {
    let is_wide = |matrix: &Tensor<2>| matrix.dims()[0] < matrix.dims()[1];
    let turn = |matrix: Tensor<2>, turned: bool| if turned { matrix.transpose() } else { matrix };
    let tall: Vec<Tensor<3>> =
        matrices.iter().map(|own| turn(own.clone(), is_wide(own)).unsqueeze()).collect();
    let Some(side) = tall.iter().map(|matrix| matrix.dims()[2]).max() else { return Vec::new() };
    let corner = |index: usize| s![index..=index, ..tall[index].dims()[2], ..tall[index].dims()[2]];

    let mut products = Tensor::zeros([tall.len(), side, side], &device.burn);
    for (index, matrix) in tall.iter().enumerate() {
        products = products.slice_assign(corner(index), device.product(&matrix.clone().transpose(), matrix));
    }
    let (identity, [a, b, c]) = (Tensor::eye(side, &device.burn).unsqueeze::<3>(), POLYNOMIAL);
    let energy = (products.clone() * identity.clone()).sum_dim(2).sum_dim(1).clamp_min(1e-14);
    let constant = identity * a;
    let factor = |products: &Tensor<3>| {
        device.product(products, products) * c + products.clone() * b + constant.clone()
    };
    products = products / energy.clone();
    let mut latest = factor(&products);
    let mut whole = latest.clone() / energy.sqrt();
    for _ in 1..ROUNDS {
        products = device.product(&device.product(&latest, &products), &latest);
        latest = factor(&products);
        whole = device.product(&whole, &latest);
    }
    let finish = |(index, own): (usize, _)| {
        let whole = whole.clone().slice(corner(index)) * (size * (tall[index].dims()[1] as f64).sqrt());
        turn(device.product(&tall[index], &whole).flatten(0, 1), is_wide(own))
    };
    matrices.iter().enumerate().map(finish).collect()
}

/// A matrix that learns.
pub(super) struct Learner<'a> {
    pub role: Role,
    pub matrix: &'a mut Tensor<2>,
    pub gradient: Tensor<2>,
    pub averages: &'a mut [Tensor<2>],
}

pub(super) struct Update<'a> {
    /// Steps taken before this one.
    pub step: usize,
    pub rate: f64,
    pub decay: f64,
    pub device: &'a Device,
}

impl Update<'_> {
    pub fn apply(&self, learners: Vec<Learner>) {
        let (mut hidden, mut headings) = (Vec::new(), Vec::new());
        for Learner { role, matrix, gradient, averages } in learners {
            if matches!(role, Role::Weights | Role::Readout) {
                matrix.inplace(|matrix| matrix * (1.0 - self.rate * self.decay));
            }
            if role == Role::Weights {
                averages[0].inplace(|velocity| velocity * MUON_MOMENTUM + gradient.clone());
                headings.push(averages[0].clone() * MUON_MOMENTUM + gradient);
                hidden.push(matrix);
            } else {
                let state = [&*matrix, &averages[0], &averages[1]].map(Tensor::clone);
                [*matrix, averages[0], averages[1]] = self.adam(state, gradient);
            }
        }
        // This size makes a step about as large as one of AdamW's (Liu et al. 2025).
        for (matrix, change) in hidden.into_iter().zip(orthogonal(&headings, 0.2 * self.rate, self.device)) {
            matrix.inplace(|matrix| matrix - change);
        }
    }

    /// From a matrix and its two running averages, the next three.
    fn adam(&self, state: [Tensor<2>; 3], gradient: Tensor<2>) -> [Tensor<2>; 3] {
        #[cfg(feature = "graphics")]
        if !self.device.is_cpu() {
            return super::card::adam(self, state, &gradient);
        }
        let ([matrix, mean, square], [first, second]) = (state, ADAM_MOMENTA);
        let state = AdamWState::new(AdaptiveMomentumState::new(self.step, mean, square));
        let adam = AdamWConfig::new().with_beta_1(first).with_beta_2(second).with_epsilon(ADAM_EPSILON);
        let (matrix, state) =
            adam.with_weight_decay(0.0).build().step(self.rate, matrix, gradient, Some(state));
        let AdamWState { momentum } = state.expect("AdamW keeps its state");
        [matrix, momentum.moment_1, momentum.moment_2]
    }
}
