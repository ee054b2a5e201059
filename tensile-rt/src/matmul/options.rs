//! A product's named options. Their types decide which combinations compile.

use std::marker::PhantomData;

use half::f16;

use super::Handle;
use super::call::ProductCall;
use crate::array::RawView;
use crate::{
    Activation, Axis, BiasFor, DataType, DeviceView, DeviceViewMut, Element, Epilogue, Error,
    Extra, Mistake, MultipliesTo, Operand, Plan, Reason, Scalar, ScaleShape,
};

/// A product of inputs of `T` into an output of `O`, from [`Handle::matmul`].
///
/// With every option, one kernel takes each element through these steps, in the type of the sums:
///
/// ```text
/// x = alpha * scale_a * scale_b * scales * (a · b) + beta * addend + bias
/// pre_activation = x
/// y = activation(x)          gated: y[j] = activation(x[2j]) * x[2j + 1]
/// amax = max |y|
/// output = scale_output * y
/// ```
///
/// Inputs of two types do not compile, nor does an output or a bias that no kernel pairs with them:
///
/// ```compile_fail,E0277
/// # use tensile_rt::{DeviceArray, Handle, bf16, f16};
/// fn f(gpu: &Handle, a: &DeviceArray<f16>, b: &DeviceArray<bf16>, y: &mut DeviceArray<f32>) {
///     let _ = gpu.matmul(a, b, y).run();
/// }
/// ```
/// ```compile_fail,E0277
/// # use tensile_rt::{DeviceArray, Handle, bf16, f16};
/// fn f(gpu: &Handle, a: &DeviceArray<f16>, b: &DeviceArray<f16>, y: &mut DeviceArray<bf16>) {
///     let _ = gpu.matmul(a, b, y).run();
/// }
/// ```
/// ```compile_fail,E0277
/// # use tensile_rt::{DeviceArray, Handle, bf16, f16};
/// fn f(gpu: &Handle, a: &DeviceArray<f16>, bias: &DeviceArray<bf16>, y: &mut DeviceArray<f32>) {
///     let _ = gpu.matmul(a, a, y).bias(bias).run();
/// }
/// ```
///
/// Neither does an output that is not `&mut`, or that is also an input or another output:
///
/// ```compile_fail,E0277
/// # use tensile_rt::{DeviceArray, Handle};
/// fn f(gpu: &Handle, a: DeviceArray<f32>, y: DeviceArray<f32>) {
///     let _ = gpu.matmul(&a, &a, &y).run();
/// }
/// ```
/// ```compile_fail,E0502
/// # use tensile_rt::{DeviceArray, Handle};
/// fn f(gpu: &Handle, a: DeviceArray<f32>, mut y: DeviceArray<f32>) {
///     let _ = gpu.matmul(&a, y.t(), &mut y).run();
/// }
/// ```
/// ```compile_fail,E0499
/// # use tensile_rt::{DeviceArray, Handle};
/// fn f(gpu: &Handle, a: DeviceArray<f32>, mut y: DeviceArray<f32>) {
///     let _ = gpu.matmul(&a, &a, &mut y).pre_activation(&mut y).run();
/// }
/// ```
///
/// The same calls compile with the right types and separate arrays:
///
/// ```
/// # use tensile_rt::{DeviceArray, Handle, f16};
/// fn f(gpu: &Handle, a: DeviceArray<f16>, mut e: DeviceArray<f32>, mut y: DeviceArray<f32>) {
///     let _ = gpu.matmul(&a, a.t(), &mut y).bias(&a).pre_activation(&mut e).run();
/// }
/// ```
#[derive(Debug)]
#[must_use = "nothing is enqueued before `run`"]
pub struct Matmul<'a, T, O> {
    call: ProductCall<'a>,
    /// The first mistake in an option.
    mistake: Option<Reason<Mistake>>,
    types: PhantomData<(&'a [T], &'a mut [O])>,
}

impl Handle<'_> {
    /// Starts `output = a · b`, for `a` of `[.., m, k]`, `b` of `[.., k, n]` and an output of
    /// `[.., m, n]`. The inputs' leading axes are broadcast to the output's, as in NumPy.
    ///
    /// The strides decide the transposes, and the default kernels take all leading axes in one
    /// launch. Any strides work, but for speed every matrix should be contiguous along one of its
    /// two axes, and the addend along the same one as the output.
    #[inline]
    pub fn matmul<'a, T: MultipliesTo<O>, O: Element>(
        &'a self,
        a: impl Into<DeviceView<'a, T>>,
        b: impl Into<DeviceView<'a, T>>,
        output: impl Into<DeviceViewMut<'a, O>>,
    ) -> Matmul<'a, T, O> {
        Matmul::new(self, [a.into().raw, b.into().raw, output.into().raw])
    }
}

impl<'a, T: MultipliesTo<O>, O: Element> Matmul<'a, T, O> {
    #[inline]
    pub(super) fn new(handle: &'a Handle<'a>, [a, b, output]: [RawView<'a>; 3]) -> Self {
        let call = ProductCall {
            handle,
            a,
            b,
            output,
            addend: None,
            pre_activation: None,
            compute: T::Compute::TYPE,
            alpha: 1.into(),
            beta: None,
            epilogue: Epilogue::new(),
            extras: Default::default(),
        };
        Matmul {
            call,
            mistake: None,
            types: PhantomData,
        }
    }

    /// Scales the product. If alpha is 0, the inputs are not read.
    pub fn alpha(mut self, alpha: impl Into<Scalar>) -> Self {
        self.call.alpha = alpha.into();
        self
    }

    /// Adds an array that broadcasts to the output's shape, such as a residual or a mask.
    pub fn plus(mut self, addend: impl Into<DeviceView<'a, O>>) -> Self {
        if self.call.addend.replace(addend.into().raw).is_some() {
            let twice = Reason::new(Mistake::Epilogue, "the addend was given twice");
            self.mistake.get_or_insert(twice);
        }
        self
    }

    /// Scales the addend. Without [`plus`](Self::plus), the addend is the output's old contents, so
    /// `beta(1)` accumulates.
    pub fn beta(mut self, beta: impl Into<Scalar>) -> Self {
        self.call.beta = Some(beta.into());
        self
    }

    /// Adds a vector with one element for each column, as a linear layer does.
    pub fn bias<B: BiasFor<T, O>>(self, bias: impl Into<DeviceView<'a, B>>) -> Self {
        self.with(Extra::Bias, bias.into().raw, |x| x.bias(B::TYPE, Axis::N))
    }

    /// Adds a vector with one element for each row, in place of [`bias`](Self::bias).
    pub fn row_bias<B: BiasFor<T, O>>(self, bias: impl Into<DeviceView<'a, B>>) -> Self {
        self.with(Extra::Bias, bias.into().raw, |x| x.bias(B::TYPE, Axis::M))
    }

    /// Scales each column of the product. With the default kernels, the output and the addend must
    /// be row-major.
    pub fn column_scales(self, scales: impl Into<DeviceView<'a, T::Compute>>) -> Self {
        self.with(Extra::AlphaVector, scales.into().raw, |x| {
            x.alpha_vector(Axis::N)
        })
    }

    /// Scales each row of the product, in place of [`column_scales`](Self::column_scales). With the
    /// default kernels, they must be column-major.
    pub fn row_scales(self, scales: impl Into<DeviceView<'a, T::Compute>>) -> Self {
        self.with(Extra::AlphaVector, scales.into().raw, |x| {
            x.alpha_vector(Axis::M)
        })
    }

    /// Scales `a` by one number on the device, as 8-bit floats need.
    pub fn scale_a(self, scale: impl Into<DeviceView<'a, T::Compute>>) -> Self {
        self.with(Extra::ScaleA, scale.into().raw, |x| {
            x.scale(Operand::A, ScaleShape::Scalar)
        })
    }

    /// Scales `b` by one number on the device.
    pub fn scale_b(self, scale: impl Into<DeviceView<'a, T::Compute>>) -> Self {
        self.with(Extra::ScaleB, scale.into().raw, |x| {
            x.scale(Operand::B, ScaleShape::Scalar)
        })
    }

    /// Scales the result by one number on the device, just before it is rounded.
    pub fn scale_output(self, scale: impl Into<DeviceView<'a, T::Compute>>) -> Self {
        self.with(Extra::ScaleD, scale.into().raw, |x| {
            x.scale(Operand::D, ScaleShape::Scalar)
        })
    }

    /// Applies a function to each element.
    pub fn activation(mut self, activation: Activation) -> Self {
        self.call.epilogue = self.call.epilogue.activation(activation);
        self
    }

    /// Computes `activation(a · gate) * (a · up)`: SwiGLU with [`Activation::Silu`], and GeGLU with
    /// [`Activation::Gelu`].
    ///
    /// The columns of `b` come from `gate` and `up` in turn, as do those of the bias, the scales and
    /// the pre-activation. [`Stream::interleave`](crate::Stream::interleave) arranges weights so.
    /// The output has half as many columns, and takes no addend. Its rows must be contiguous, as
    /// must the rows or the columns of `b`.
    pub fn gated(mut self, activation: Activation) -> Self {
        self.call.epilogue = self.call.epilogue.gate(Axis::N);
        self.activation(activation)
    }

    /// Also stores each element before its activation, for a backward pass. The array must be
    /// dense, with its axes in the same order in memory as the output's.
    pub fn pre_activation(mut self, target: impl Into<DeviceViewMut<'a, O>>) -> Self {
        let target = target.into().raw;
        self.call.pre_activation = Some(target.layout);
        self.with(Extra::Auxiliary, target, |x| x.auxiliary(O::TYPE))
    }

    /// Also stores the largest absolute value of all results, in an array of one element.
    pub fn amax(self, target: impl Into<DeviceViewMut<'a, T::Compute>>) -> Self {
        self.with(
            Extra::LargestMagnitude,
            target.into().raw,
            Epilogue::largest_magnitude,
        )
    }

    /// Enqueues the product on the handle's stream, and returns without waiting. After an error,
    /// nothing is enqueued. A call with the shapes and options of a recent one allocates nothing.
    ///
    /// # Errors
    /// [`Error::InvalidCall`] if the shapes or options do not go together, [`Error::NoSolution`] if
    /// the library has no kernel for them, and any device error.
    pub fn run(self) -> Result<(), Error> {
        self.check().and_then(|()| self.call.run())
    }

    /// Returns the launches that [`run`](Self::run) would make, to inspect or to load them.
    pub fn plan(&self) -> Result<Plan, Error> {
        self.check().and_then(|()| self.call.plan())
    }

    fn check(&self) -> Result<(), Error> {
        self.mistake
            .clone()
            .map_or(Ok(()), |why| Err(Error::InvalidCall(why)))
    }

    #[inline]
    pub(super) fn with(
        mut self,
        extra: Extra,
        view: RawView<'a>,
        enable: impl FnOnce(Epilogue) -> Epilogue,
    ) -> Self {
        self.call.epilogue = enable(self.call.epilogue);
        if let Err(why) = self.call.add_extra(extra, view) {
            self.mistake.get_or_insert(why);
        }
        self
    }
}

impl Matmul<'_, f16, f16> {
    /// Sums in f16 instead of f32. That is faster on cards without matrix units, but loses much
    /// accuracy in long sums, and has no epilogue besides alpha and the addend.
    pub fn sum_in_f16(mut self) -> Self {
        self.call.compute = DataType::F16;
        self
    }
}
