//! How a gradient changes a matrix: Muon for the hidden layers' weights, and AdamW for the rest.
//!
//! Muon (Jordan et al. 2024) makes each update orthogonal. On this task it reaches a lower loss
//! than AdamW does with the same examples.

use burn::optim::{AdamWConfig, AdamWState, AdaptiveMomentumState, Optimizer};
use burn::tensor::Tensor;

use super::stage::Role;

const MUON_MOMENTUM: f32 = 0.95;

/// Muon's polynomial, which takes any singular value near to 1 in a few rounds.
const POLYNOMIAL: [f32; 3] = [3.4445, -4.775, 2.0315];
const ROUNDS: usize = 5;

/// How many running averages of its gradient a matrix keeps.
pub(super) fn averages(role: Role) -> usize {
    match role {
        Role::Moments => 0,
        Role::Weights => 1,
        Role::Readout | Role::Scale | Role::Shift => 2,
    }
}

/// The matrix with its singular values set near to `size`. The rounds work on the small square of
/// its columns' products, so that a very tall matrix is multiplied only twice.
fn orthogonal(matrix: Tensor<2>, size: f64) -> Tensor<2> {
    let ([rows, columns], [a, b, c]) = (matrix.dims(), POLYNOMIAL);
    if rows < columns {
        return orthogonal(matrix.transpose(), size).transpose();
    }
    let (identity, products) =
        (Tensor::eye(columns, &matrix.device()), matrix.clone().transpose().matmul(matrix.clone()));
    let energy = (products.clone() * identity.clone()).sum().clamp_min(1e-14).unsqueeze::<2>();
    let factor = |products: &Tensor<2>| {
        products.clone().matmul(products.clone()) * c + products.clone() * b + identity.clone() * a
    };
    let mut products = products / energy.clone();
    let mut latest = factor(&products);
    let mut whole = latest.clone() * (energy.sqrt().recip() * size);
    for _ in 1..ROUNDS {
        products = latest.clone().matmul(products).matmul(latest);
        latest = factor(&products);
        whole = whole.matmul(latest.clone());
    }
    matrix.matmul(whole)
}

pub(super) struct Update {
    /// Steps taken before this one.
    pub step: usize,
    pub rate: f64,
    pub decay: f64,
}

impl Update {
    pub fn apply(
        &self,
        role: Role,
        matrix: Tensor<2>,
        gradient: Tensor<2>,
        averages: &mut Vec<Tensor<2>>,
    ) -> Tensor<2> {
        let matrix = if matches!(role, Role::Weights | Role::Readout) {
            matrix * (1.0 - self.rate * self.decay)
        } else {
            matrix
        };
        let mut take = || averages.remove(0);
        if role == Role::Weights {
            let velocity = take() * MUON_MOMENTUM + gradient.clone();
            averages.push(velocity.clone());
            // This size makes a step about as large as one of AdamW's (Liu et al. 2025).
            let size = self.rate * 0.2 * (matrix.dims()[0].max(matrix.dims()[1]) as f64).sqrt();
            return matrix - orthogonal(velocity * MUON_MOMENTUM + gradient, size);
        }
        let state = AdamWState::new(AdaptiveMomentumState::new(self.step, take(), take()));
        let adam = AdamWConfig::new().with_beta_2(0.99).with_epsilon(1e-8).with_weight_decay(0.0);
        let (matrix, state) = adam.build().step(self.rate, matrix, gradient, Some(state));
        averages.extend(
            state.into_iter().flat_map(|AdamWState { momentum }| [momentum.moment_1, momentum.moment_2]),
        );
        matrix
    }
}
