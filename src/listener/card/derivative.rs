//! Lets burn differentiate what a kernel has computed.

use std::fmt;
use std::sync::Arc;

use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Cube, Dispatch, backend_extension};
use burn::tensor::Tensor;
use burn_autodiff::checkpoint::{base::Checkpointer, strategy::CheckpointStrategy};
use burn_autodiff::grads::Gradients;
use burn_autodiff::ops::{Backward, Ops, OpsKind};

use super::Buffer;

/// From the slope at an output, the gradients of those operands that want one.
type Slopes = dyn Fn(Buffer, [bool; 3]) -> [Option<Buffer>; 3] + Send + Sync;

#[derive(Clone)]
struct Rule(Arc<Slopes>);

impl fmt::Debug for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Rule")
    }
}

/// A layer's `output`, as a function of its input and of two matrices.
pub(super) fn derived(
    output: Buffer,
    input: Tensor<4>,
    matrices: [&Tensor<2>; 2],
    rule: impl Fn(Buffer, [bool; 3]) -> [Option<Buffer>; 3] + Send + Sync + 'static,
) -> Tensor<4> {
    let [output, input] = [output.tensor(), input].map(Tensor::into_dispatch);
    let [first, second] = matrices.map(|matrix| matrix.clone().into_dispatch());
    Tensor::from_dispatch(Dispatch::derived(output, input, first, second, Rule(Arc::new(rule))))
}

#[backend_extension(Cube, Autodiff)]
trait Derived: Backend {
    fn derived(
        output: FloatTensor<Self>,
        input: FloatTensor<Self>,
        first: FloatTensor<Self>,
        second: FloatTensor<Self>,
        rule: Rule,
    ) -> FloatTensor<Self>;
}

impl Derived for Cube {
    fn derived(
        output: FloatTensor<Self>,
        _: FloatTensor<Self>,
        _: FloatTensor<Self>,
        _: FloatTensor<Self>,
        _: Rule,
    ) -> FloatTensor<Self> {
        output
    }
}

impl<C: CheckpointStrategy> Derived for Autodiff<Cube, C> {
    fn derived(
        output: FloatTensor<Self>,
        input: FloatTensor<Self>,
        first: FloatTensor<Self>,
        second: FloatTensor<Self>,
        rule: Rule,
    ) -> FloatTensor<Self> {
        let (parents, output) = ([input.node(), first.node(), second.node()], output.primitive().clone());
        match ByRule.prepare::<C>(parents).compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish(rule, output),
            OpsKind::UnTracked(step) => step.finish(output),
        }
    }
}

#[derive(Debug)]
struct ByRule;

impl Backward<Cube, 3> for ByRule {
    type State = Rule;

    fn backward(self, ops: Ops<Rule, 3>, grads: &mut Gradients, _: &mut Checkpointer) {
        let slope = Buffer::of(&Tensor::<4>::from_primitive::<Cube>(grads.consume::<Cube>(&ops.node)));
        let gradients = (ops.state.0)(slope, ops.parents.each_ref().map(Option::is_some));
        for (parent, gradient) in ops.parents.into_iter().zip(gradients) {
            if let (Some(node), Some(gradient)) = (parent, gradient) {
                grads.register::<Cube>(node.id, gradient.0);
            }
        }
    }
}
