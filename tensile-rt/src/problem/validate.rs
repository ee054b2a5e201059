//! Validates a problem's scalars, strides and epilogue.

use super::{Activation, Extra, Role, Scalar, ScalarCase, Shape};
use crate::error::require;
use crate::{Batching, Error, Operand, ScaleShape};

impl Shape {
    pub fn validate(&self) -> Result<(), Error> {
        for (name, class) in [("alpha", self.alpha), ("beta", self.beta)] {
            let compute = self.kind.types.compute;
            let is_valid = class != ScalarCase::Invalid;
            require!(Scalar, is_valid, "{name} is not a value of {compute}");
        }
        require!(
            Shape,
            self.kind.batching == Batching::Strided
                || self.kind.operation.with(Role::Batch).count() == 1,
            "a pointer batch, or a batch count other than 1, needs a problem type with exactly one batch index"
        );
        self.check_storage()?;
        self.check_weights()?;
        self.check_experts()?;
        for operand in Operand::ALL {
            let first = self.dimensions(operand).next().unwrap_or_default();
            let rows = self.stored_length(operand, first.index, first.size);
            let leading = self.strides[operand as usize][1];
            require!(
                Layout,
                !self.blas || leading >= rows,
                "the leading dimension of {operand:?} is {leading}, but it has {rows} rows"
            );
            self.check_padding(operand)?;
            require!(
                TooLarge,
                i64::try_from(self.bytes(operand).max(self.elements(operand))).is_ok(),
                "{operand:?} is larger than any memory; check its sizes and strides"
            );
        }
        if !self.epilogue.is_empty() {
            self.check_epilogue()?;
        }
        self.check_output_is_distinct(|index| format!("dimension {index}"))
    }

    /// Checks that no two elements of D share an address. `name` gives an index's name in errors.
    pub fn check_output_is_distinct(&self, name: impl Fn(usize) -> String) -> Result<(), Error> {
        if !self.uses(Operand::D) {
            return Ok(());
        }
        // Experts share D, and each has columns of its own.
        let all = || {
            self.strided_dimensions(Operand::D)
                .filter(|d| !self.routed || d.index != 2)
        };
        let dimensions = || all().filter(|d| d.size > 1);
        for outer in dimensions() {
            let inner = dimensions().filter(|d| (d.stride, d.index) < (outer.stride, outer.index));
            let reaches = inner.map(|d| d.stride.saturating_mul(d.size - 1));
            let span = reaches.fold(1, u64::saturating_add);
            require!(
                Layout,
                outer.stride >= span,
                "D overlaps itself: the stride of its {} is {}, but must be at least {span}",
                name(outer.index),
                outer.stride
            );
        }
        Ok(())
    }

    fn check_padding(&self, operand: Operand) -> Result<(), Error> {
        for pad in self.kind.operation.pads(operand) {
            require!(
                TooLarge,
                self.padded_axis(operand, pad).0 < u32::MAX.into(),
                "indices {} and {} of {operand:?} are padded, so they must span under 2^32 elements",
                pad.free,
                pad.summation
            );
        }
        Ok(())
    }

    fn check_epilogue(&self) -> Result<(), Error> {
        let (epilogue, compute) = (&self.epilogue, self.kind.types.compute);
        require!(
            Epilogue,
            epilogue.auxiliary_strides.is_none() || self.kind.operation.is_gemm(),
            "E can have its own strides only in a GEMM, such as `Problem::gemm` makes"
        );
        let kind = epilogue.activation.kind();
        require!(
            Epilogue,
            kind.exists_for(compute),
            "the activation {kind} does not exist for the compute type {compute}; compute in f32"
        );
        for parameter in epilogue.activation.parameters() {
            require!(
                Scalar,
                Scalar::from(parameter).encode(compute).0 != ScalarCase::Invalid,
                "the activation's parameter {parameter} is not a value of {compute}"
            );
        }
        require!(
            Epilogue,
            !epilogue.gradient
                || epilogue.auxiliary.is_some() && epilogue.activation != Activation::None,
            "a gradient needs E and a function of it, such as `Activation::GeluGradient`"
        );
        for operand in [Operand::C, Operand::D] {
            require!(
                Epilogue,
                epilogue.scales[operand as usize].is_none_or(|shape| shape == ScaleShape::Scalar),
                "the scale of {operand:?} can only be a scalar"
            );
        }
        require!(
            Epilogue,
            !self.reduces(Operand::C),
            "a bias gradient is summed from A, B or D, not from C"
        );
        require!(
            Epilogue,
            self.kind.batching == Batching::Strided
                || !self.reduces(Operand::A) && !self.reduces(Operand::B),
            "a bias gradient from A or B needs a strided batch"
        );
        let reads_all = Operand::ALL
            .into_iter()
            .all(|x| x == Operand::C || self.uses(x));
        require!(
            Epilogue,
            epilogue.bias_gradient.is_none() || reads_all || self.kind.operation.is_gemm(),
            "with an empty tensor or an alpha of 0, a bias gradient needs `Problem::gemm`"
        );
        for &extra in Extra::ALL {
            require!(
                TooLarge,
                self.extra(extra).is_none_or(|x| x.bytes() < 1 << 63),
                "{extra} is larger than any memory; check its sizes and strides"
            );
        }
        self.check_gate()?;
        self.check_auxiliary()
    }

    fn check_gate(&self) -> Result<(), Error> {
        let Some(axis) = self.epilogue.gate else {
            return Ok(());
        };
        let indices = self.indices_along(axis);
        require!(
            Epilogue,
            indices.count() == 1,
            "a gate needs one index along its axis, but there are {}",
            indices.count()
        );
        let size = self.volume_of(indices);
        require!(
            Shape,
            size.is_multiple_of(2),
            "a gate takes pairs, but the size along its axis is {size}"
        );
        let is_forward = !self.epilogue.gradient && self.epilogue.bias_gradient.is_none();
        require!(
            Epilogue,
            is_forward && self.beta == ScalarCase::Zero,
            "a gate goes with neither an addend nor a gradient"
        );
        Ok(())
    }

    fn check_auxiliary(&self) -> Result<(), Error> {
        let is_dense = self.epilogue.auxiliary_strides.is_none();
        if self.epilogue.auxiliary.is_none() || is_dense || !self.uses(Operand::D) {
            return Ok(());
        }
        let ([m, n, count], [leading, batch]) = (self.output_sizes(), self.auxiliary_strides());
        require!(
            Layout,
            leading >= m,
            "the leading dimension of E is {leading}, but it has {m} rows"
        );
        let matrix = leading * (n - 1) + m;
        require!(
            Layout,
            self.epilogue.gradient || self.routed || count == 1 || batch >= matrix,
            "E overlaps itself: its batch stride is {batch}, but must be at least {matrix}"
        );
        Ok(())
    }
}
