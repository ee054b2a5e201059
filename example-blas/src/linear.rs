//! A neural network's linear layer, whose product, bias and activation are one kernel.

use tensile_rt::{
    Activation, Axis, DataType, ElementTypes, Epilogue, Error, Extra, Problem, Tensors, Transpose,
};

use crate::{Blas, DeviceVec, Element, LIBRARY};

/// `y = activation(weights * x + bias)` for each of many vectors `x`, computed in f32.
#[derive(Debug)]
pub struct Linear<T, B> {
    /// The weights, with a contiguous row of `inputs` for each output.
    pub weights: DeviceVec<T>,
    /// One number for each output.
    pub bias: DeviceVec<B>,
    /// The length of one `x`.
    pub inputs: usize,
    /// The length of one `y`.
    pub outputs: usize,
    /// The activation function.
    pub activation: Activation,
}

impl<T: Element, B: Element> Linear<T, B> {
    fn problem(&self, x: &DeviceVec<T>) -> Result<Problem, Error> {
        let (given, inputs) = (x.len(), self.inputs);
        if inputs == 0 || !given.is_multiple_of(inputs) {
            let reason = format!("{given} numbers do not divide into vectors of {inputs}");
            return Err(Error::InvalidCall(reason.into()));
        }
        let types = ElementTypes::new(T::TYPE, T::TYPE, DataType::F32);
        let [m, n, k] = [self.outputs, given / inputs, inputs].map(|size| size as u64);
        let epilogue = Epilogue::new().bias(B::TYPE, Axis::M);
        let problem = Problem::gemm(types, Transpose::Yes, Transpose::No, m, n, k);
        Ok(problem.epilogue(epilogue.activation(self.activation)))
    }

    fn tensors<'a>(&'a self, x: &'a DeviceVec<T>, y: &'a DeviceVec<T>) -> Tensors<'a> {
        let tensors = Tensors::new(&y.buffer).a(&self.weights.buffer).b(&x.buffer);
        tensors.with(Extra::Bias, &self.bias.buffer)
    }
}

impl Blas {
    /// Applies a layer to the consecutive vectors in `x`.
    pub fn linear<T: Element, B: Element>(
        &mut self,
        layer: &Linear<T, B>,
        x: &DeviceVec<T>,
        y: &mut DeviceVec<T>,
    ) -> Result<(), Error> {
        let plan = self.plan(&layer.problem(x)?)?;
        self.run(&plan, layer.tensors(x, y))
    }

    /// Applies each layer to its own vectors in one launch, as in a mixture of experts. It waits
    /// for the launch.
    pub fn linear_group<T: Element, B: Element>(
        &mut self,
        layers: &[Linear<T, B>],
        x: &[DeviceVec<T>],
        y: &mut [DeviceVec<T>],
    ) -> Result<(), Error> {
        let counts = [layers.len(), x.len(), y.len()];
        if counts != [layers.len(); 3] {
            let reason = format!("the lists of layers, x and y have {counts:?} entries");
            return Err(Error::InvalidCall(reason.into()));
        }
        let (mut problems, mut tensors) = (Vec::new(), Vec::new());
        for ((layer, x), y) in layers.iter().zip(x).zip(y) {
            problems.push(layer.problem(x)?);
            tensors.push(layer.tensors(x, y));
        }
        let plan = LIBRARY.plan_group(self.device().hardware(), &problems)?;
        plan.bind(self.device(), &tensors)?.run(&self.stream)?;
        self.last_solution = plan.solution().cloned();
        Ok(())
    }
}
