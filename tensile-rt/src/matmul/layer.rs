//! Products with a layer's weights, which may be quantised, sparse, or one matrix for each expert.
//!
//! Such a product is not folded. It is one GEMM whose A is the weights, and whose columns are the
//! tokens.

use super::call::ProductCall;
use super::{Handle, Matmul};
use crate::array::ViewLayout;
use crate::error::require;
use crate::{
    DeviceView, DeviceViewMut, Element, ElementTypes, Error, Extra, InputStorage, Mistake,
    MultipliesTo, Operand, Problem, Transpose, WeightsView,
};

impl Handle<'_> {
    /// Starts `output = x · weightsᵀ`, for `x` of `[.., inputs]`, weights of `[outputs, inputs]` and
    /// an output of `[.., outputs]`. It takes the options of [`Handle::matmul`].
    ///
    /// With quantised or sparse weights, the rows of `x`, of the output and of the addend must be contiguous
    /// and evenly spaced. The library needs kernels for them: `Builder::weights`, or
    /// `Builder::sparse(Operand::A)`.
    #[inline]
    pub fn linear<'a, T: MultipliesTo<O>, O: Element>(
        &'a self,
        x: impl Into<DeviceView<'a, T>>,
        weights: impl Into<WeightsView<'a, T>>,
        output: impl Into<DeviceViewMut<'a, O>>,
    ) -> Matmul<'a, T, O> {
        let WeightsView {
            raw: mut weights,
            metadata,
            ..
        } = weights.into();
        weights.layout = weights.layout.transposed();
        let product = Matmul::new(self, [x.into().raw, weights, output.into().raw]);
        match metadata {
            Some(metadata) => product.with(Extra::Metadata, metadata, |same| same),
            None => product,
        }
    }

    /// As [`Handle::linear`], for a mixture of experts with weights of `[experts, outputs, inputs]`.
    ///
    /// The rows of `x` are sorted by expert: expert `e` has those from `ends[e - 1]`, or 0, up to
    /// `ends[e]`, and may have none. The kernel reads `ends` on the device, so a captured graph
    /// follows the routing. Rows after the last end are left as they are. Ends that decrease or lie
    /// outside `x` give unspecified rows, but no access outside the arrays.
    ///
    /// A [`bias`](Matmul::bias) may be `[experts, outputs]`. Plain weights need a library that was
    /// built with `Builder::experts`.
    #[inline]
    pub fn experts<'a, T: MultipliesTo<O>, O: Element>(
        &'a self,
        x: impl Into<DeviceView<'a, T>>,
        weights: impl Into<WeightsView<'a, T>>,
        ends: impl Into<DeviceView<'a, i32>>,
        output: impl Into<DeviceViewMut<'a, O>>,
    ) -> Matmul<'a, T, O> {
        (self.linear(x, weights, output)).with(Extra::ExpertEnds, ends.into().raw, |same| same)
    }
}

/// Returns the distance between the rows of an array of `[.., length]`.
fn row_stride(name: &str, layout: ViewLayout, [rows, length]: [usize; 2]) -> Result<u64, Error> {
    match layout
        .reshape(&[rows, length])
        .as_ref()
        .map(ViewLayout::strides)
    {
        _ if rows * length == 0 => Ok(length as u64),
        Ok(&[stride, step]) if step == 1 || length == 1 => {
            Ok(if rows > 1 { stride } else { length } as u64)
        }
        _ => {
            let reason = format!(
                "the rows of {name} must be contiguous and evenly spaced, but it has the shape {:?} \
                 and the strides {:?}",
                layout.shape(),
                layout.strides()
            );
            Err(Error::invalid(Mistake::Layout, reason))
        }
    }
}

impl ProductCall<'_> {
    pub(super) fn has_experts(&self) -> bool {
        self.extras[Extra::ExpertEnds as usize].is_some()
    }

    fn is_sparse(&self) -> bool {
        self.extras[Extra::Metadata as usize].is_some()
    }

    /// Whether the product is such a GEMM, in which A and B have changed places.
    pub(super) fn is_layer(&self) -> bool {
        self.has_experts() || self.is_sparse() || self.b.element.weight_format().is_some()
    }

    /// Checks that the shapes go together, and returns the experts, outputs, tokens and inputs.
    fn layer_sizes(&self) -> Result<[usize; 4], Error> {
        let layouts = [
            self.a.layout,
            self.b.layout.transposed(),
            self.output.layout,
        ];
        let [x, weights, output] = layouts.each_ref().map(ViewLayout::shape);
        let refuse = |why: &str| {
            let reason =
                format!("cannot apply weights of {weights:?} to {x:?}, giving {output:?}: {why}");
            Err(Error::invalid(Mistake::Shape, reason))
        };
        let (experts, outputs, inputs) = match (weights, self.has_experts()) {
            (&[outputs, inputs], false) => (1, outputs, inputs),
            (&[experts, outputs, inputs], true) => (experts, outputs, inputs),
            (_, false) => return refuse("the weights must be [outputs, inputs]"),
            (_, true) => return refuse("the weights must be [experts, outputs, inputs]"),
        };
        let per_column = 1 + usize::from(self.epilogue.gate.is_some());
        match (x.split_last(), output.split_last()) {
            (Some((&k, tokens)), Some((&columns, rows))) if k == inputs => match tokens == rows {
                false => refuse("`x` and the output must have the same leading axes"),
                true if columns * per_column == outputs => {
                    Ok([experts, outputs, tokens.iter().product(), inputs])
                }
                true => refuse(
                    "the output needs a column for each row of the weights or, with a gate, for each pair",
                ),
            },
            _ => refuse("the last axis of `x` must be the inputs, and the output needs an axis"),
        }
    }

    pub(super) fn layer_problem(&self) -> Result<Problem, Error> {
        let [experts, outputs, tokens, inputs] = self.layer_sizes()?;
        let (weights, output) = (&self.b.layout, self.output.layout);
        let rank = weights.shape().len();
        let [along_k, along_m] = [2, 1].map(|back| weights.strides()[rank - back]);
        let (transpose, leading, least) = match (along_k, along_m) {
            _ if along_k == 1 || inputs <= 1 => (Transpose::Yes, along_m, outputs),
            _ if along_m == 1 || outputs <= 1 => (Transpose::No, along_k, inputs),
            _ => {
                let reason = "the rows or the columns of the weights must be contiguous";
                return Err(Error::invalid(Mistake::Layout, reason));
            }
        };
        let types = ElementTypes::mixed(
            self.b.element,
            self.a.element,
            self.output.element,
            self.compute,
        );
        let [m, n, k] = [outputs, tokens, inputs].map(|size| size as u64);
        let mut problem = Problem::gemm(types, transpose, Transpose::No, m, n, k);
        if self.is_sparse() {
            problem = problem.input_storage(InputStorage::sparse(Operand::A));
        }
        if self.has_experts() {
            problem = problem.experts(
                experts as u64,
                (weights.strides()[0] * usize::from(experts > 1)) as u64,
            );
        }

        let of_output = [tokens, output.shape()[output.shape().len() - 1]];
        let addend = self
            .addend
            .map_or(Ok(output), |c| c.layout.broadcast(output.shape()));
        let addend = addend.map_err(|error| error.within("the addend"))?;
        let shape = &mut problem.shape;
        if least > 1 {
            shape.strides[Operand::A as usize][1] = leading as u64;
        }
        shape.strides[Operand::B as usize][1] = row_stride("`x`", self.a.layout, [tokens, inputs])?;
        shape.strides[Operand::D as usize][1] = row_stride("the output", output, of_output)?;
        shape.strides[Operand::C as usize][1] = row_stride("the addend", addend, of_output)?;
        // An addend may be broadcast, which BLAS's rule would refuse.
        shape.blas = false;
        shape.epilogue = self.epilogue.0.swapped();
        let of_bias = shape.epilogue.bias_stride;
        require!(
            Shape,
            of_bias == 0 || of_bias == m,
            "the bias has {of_bias} elements for each expert, but there are {m} outputs"
        );
        if let Some(layout) = self.pre_activation {
            require!(
                Layout,
                layout.is_row_major() && layout.shape().last() == Some(&outputs),
                "the pre-activation must be dense, with {outputs} columns, but it has the shape {:?} and the strides {:?}",
                layout.shape(),
                layout.strides()
            );
        }
        Ok(problem)
    }
}
