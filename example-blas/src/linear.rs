//! A neural network's linear layer, whose product, bias and activation are one kernel.

use tensile_rt::{
    Activation, Axis, BiasFor, DataType, ElementTypes, Epilogue, Error, Extra, MultipliesTo,
    Problem, Tensors, Transpose,
};

use crate::{Blas, DeviceArray, Element, LIBRARY};

/// `y = activation(x * weightsᵀ + bias)` for each row of `x`, computed in f32.
#[derive(Debug)]
pub struct Linear<T: Element, B: Element> {
    /// The weights, of `[outputs, inputs]`.
    pub weights: DeviceArray<T>,
    /// One number for each output.
    pub bias: DeviceArray<B>,
    /// The activation function.
    pub activation: Activation,
}

impl<T: Element, B: Element> Linear<T, B> {
    /// Describes the layer to the lower layer, which has groups. Its matrices are column-major.
    fn problem(&self, x: &DeviceArray<T>, y: &DeviceArray<T>) -> Result<Problem, Error> {
        let shapes = [self.weights.shape(), x.shape(), y.shape()];
        let [m, n, k] = match shapes {
            [&[m, k], &[n, inputs], y] if inputs == k && y == [n, m] => [m, n, k].map(|x| x as u64),
            _ => {
                return Err(Error::InvalidCall(
                    format!("the weights, x and y have the shapes {shapes:?}").into(),
                ));
            }
        };
        let types = ElementTypes::new(T::TYPE, T::TYPE, DataType::F32);
        let epilogue = Epilogue::new().bias(B::TYPE, Axis::M);
        let problem = Problem::gemm(types, Transpose::Yes, Transpose::No, m, n, k);
        Ok(problem.epilogue(epilogue.activation(self.activation)))
    }
}

impl Blas {
    /// Applies a layer to each row of `x`.
    pub fn linear<T: MultipliesTo<T>, B: BiasFor<T, T>>(
        &mut self,
        layer: &Linear<T, B>,
        x: &DeviceArray<T>,
        y: &mut DeviceArray<T>,
    ) -> Result<(), Error> {
        let product = self.handle.matmul(x, layer.weights.t(), y);
        let product = product.bias(&layer.bias).activation(layer.activation);
        self.last_solution = product.plan()?.solution().cloned();
        product.run()
    }

    /// Applies each layer to its own vectors in one launch, as in a mixture of experts. It waits
    /// for the launch.
    pub fn linear_group<T: Element, B: Element>(
        &mut self,
        layers: &[Linear<T, B>],
        x: &[DeviceArray<T>],
        y: &mut [DeviceArray<T>],
    ) -> Result<(), Error> {
        let counts = [layers.len(), x.len(), y.len()];
        if counts != [layers.len(); 3] {
            let reason = format!("the lists of layers, x and y have {counts:?} entries");
            return Err(Error::InvalidCall(reason.into()));
        }
        let (mut problems, mut tensors) = (Vec::new(), Vec::new());
        for ((layer, x), y) in layers.iter().zip(x).zip(y) {
            problems.push(layer.problem(x, y)?);
            let product = Tensors::new(y.as_slice()?)
                .a(layer.weights.as_slice()?)
                .b(x.as_slice()?);
            tensors.push(product.with(Extra::Bias, layer.bias.as_slice()?));
        }
        let plan = LIBRARY.plan_group(self.device().hardware(), &problems)?;
        plan.bind(self.device(), &tensors)?
            .run(self.handle.stream())?;
        self.last_solution = plan.solution().cloned();
        Ok(())
    }
}
