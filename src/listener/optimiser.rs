//! How a gradient changes a matrix: Muon for the hidden layers' weights, and AdamW for the rest.
//!
//! Muon (Jordan et al. 2024) makes each update orthogonal. On this task it reaches a lower loss
//! than AdamW does with the same examples.

use burn::optim::momentum::MomentumConfig;
use burn::optim::{AdamWConfig, AdamWState, AdaptiveMomentumState, AdjustLrFn, MuonConfig, Optimizer};
use burn::tensor::Tensor;

use super::architecture::Role;

const MUON_MOMENTUM: f32 = 0.95;

/// How many running averages of its gradient a matrix keeps.
pub(super) fn averages(role: Role) -> usize {
    match role {
        Role::Moments => 0,
        Role::Weights => 1,
        Role::Readout | Role::Scale | Role::Shift => 2,
    }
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
            // Nesterov's momentum is kept here, since burn's cannot be read out for a checkpoint.
            let velocity = take() * MUON_MOMENTUM + gradient.clone();
            averages.push(velocity.clone());
            let muon = MuonConfig::new()
                .with_momentum(MomentumConfig::new().with_dampening(0.0))
                .with_adjust_lr_fn(AdjustLrFn::MatchRmsAdamW);
            return muon.build().step(self.rate, matrix, velocity * MUON_MOMENTUM + gradient, None).0;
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
