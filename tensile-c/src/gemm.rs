//! Converts the header's structs and constants to the runtime's types.

use std::mem::offset_of;

use tensile_rt::{
    Activation, ActivationKind, Axis, DataType, ElementTypes, Epilogue, Error, Extra, Operand,
    Pointers, Problem, ScaleShape, Transpose,
};

use crate::sized::{SizedStruct, later_release};
use crate::status::invalid;

const NO_BATCH: u32 = 0;
const STRIDED_BATCH: u32 = 1;
const POINTER_BATCH: u32 = 2;

const IN_PLACE: u32 = 1;
const ALLOW_ATOMICS: u32 = 2;
const LARGEST_MAGNITUDE: u32 = 4;
const GRADIENT: u32 = 8;
const GATE: u32 = 16;

/// Each of these lists maps the header's constants, from 1 on, to the runtime's values.
const TYPES: [DataType; 12] = {
    use DataType::*;
    [
        F32, F64, C32, C64, F16, Bf16, I8, I32, F8, Bf8, F8Ocp, Bf8Ocp,
    ]
};
const ACTIVATIONS: [ActivationKind; 14] = {
    use ActivationKind::*;
    [
        Abs,
        Relu,
        ClippedRelu,
        LeakyRelu,
        Gelu,
        ScaledGelu,
        Sigmoid,
        Tanh,
        Silu,
        Exp,
        GeluGradient,
        Swish,
        Clamp,
        ReluGradient,
    ]
};
const TRANSPOSES: [Transpose; 2] = [Transpose::Yes, Transpose::Conjugate];
const AXES: [Axis; 2] = [Axis::M, Axis::N];
const SOURCES: [Operand; 3] = [Operand::A, Operand::B, Operand::D];
const SCALES: [ScaleShape; 2] = [ScaleShape::Scalar, ScaleShape::Vector];

/// `tensile_gemm`.
#[repr(C)]
pub(crate) struct CGemm {
    size: u64,
    types: [u32; 4],
    transposes: [u32; 2],
    sizes: [u64; 3],
    leading_dimensions: [u64; 4],
    alpha: [f64; 2],
    beta: [f64; 2],
    workspace_limit: u64,
    flags: u32,
    batching: u32,
    batch_count: u64,
    batch_strides: [u64; 4],
    bias_type: u32,
    bias_axis: u32,
    bias_stride: u64,
    scales: [u32; 4],
    alpha_vector: u32,
    activation: u32,
    activation_parameters: [f64; 2],
    auxiliary_strides: [u64; 2],
    auxiliary_type: u32,
    bias_gradient: u32,
    bias_gradient_type: u32,
    reserved: u32,
}

/// `tensile_memory`.
#[repr(C)]
pub(crate) struct CMemory {
    size: u64,
    tensors: [usize; 4],
    workspace: usize,
    workspace_size: u64,
    bias: usize,
    scales: [usize; 4],
    alpha_vector: usize,
    largest_magnitude: usize,
    auxiliary: usize,
    bias_gradient: usize,
}

// SAFETY: it is `repr(C)`, starts with its size, and holds only numbers.
unsafe impl SizedStruct for CGemm {
    const NAME: &str = "gemm";
    const FIRST_SIZE: usize = offset_of!(CGemm, auxiliary_strides);
}

// SAFETY: as above.
unsafe impl SizedStruct for CMemory {
    const NAME: &str = "memory";
    const FIRST_SIZE: usize = offset_of!(CMemory, auxiliary);
}

/// Looks up a constant in its list, and returns `None` for 0.
fn option<T: Copy>(values: &[T], number: u32, field: &str) -> Result<Option<T>, Error> {
    let value = |at: u32| {
        values
            .get(at as usize)
            .copied()
            .ok_or_else(|| unknown(number, field))
    };
    number.checked_sub(1).map(value).transpose()
}

fn required<T: Copy>(values: &[T], number: u32, field: &str) -> Result<T, Error> {
    option(values, number, field)?.ok_or_else(|| unknown(number, field))
}

fn unknown(number: u32, field: &str) -> Error {
    invalid(format_args!(
        "`{field}` is {number}; set it to one of its constants in tensile.h"
    ))
}

impl CGemm {
    pub fn problem(&self) -> Result<Problem, Error> {
        if self.flags & !(IN_PLACE | ALLOW_ATOMICS | LARGEST_MAGNITUDE | GRADIENT | GATE) != 0 {
            return Err(unknown(self.flags, "flags"));
        }
        if self.reserved != 0 {
            return Err(later_release(CGemm::NAME));
        }
        let types = ElementTypes::mixed(
            required(&TYPES, self.types[0], "a_type")?,
            required(&TYPES, self.types[1], "b_type")?,
            required(&TYPES, self.types[2], "output_type")?,
            required(&TYPES, self.types[3], "compute_type")?,
        );
        let a = option(&TRANSPOSES, self.transposes[0], "transpose_a")?;
        let b = option(&TRANSPOSES, self.transposes[1], "transpose_b")?;
        let [m, n, k] = self.sizes;
        let of_d = if self.flags & GATE == 0 { m } else { m / 2 };
        let rows = [a.map_or(m, |_| k), b.map_or(k, |_| n), of_d, of_d];
        let leading = std::array::from_fn(|at| match self.leading_dimensions[at] {
            0 => rows[at].max(1),
            given => given,
        });
        let [a, b] = [a, b].map(|transpose| transpose.unwrap_or(Transpose::No));
        let problem = Problem::gemm(types, a, b, m, n, k)
            .leading_dimensions(leading)
            .alpha(self.alpha)
            .beta(self.beta)
            .in_place(self.flags & IN_PLACE != 0)
            .atomics(self.flags & ALLOW_ATOMICS != 0)
            .workspace_limit(self.workspace_limit)
            .epilogue(self.epilogue()?);
        match self.batching {
            NO_BATCH if self.batch_count > 1 => {
                Err(invalid("`batch_count` is set, but `batching` is not"))
            }
            NO_BATCH => Ok(problem),
            STRIDED_BATCH => Ok(problem.strided_batch(self.batch_count, self.batch_strides)),
            POINTER_BATCH => Ok(problem.pointer_batch(self.batch_count)),
            other => Err(unknown(other, "batching")),
        }
    }

    fn epilogue(&self) -> Result<Epilogue, Error> {
        let mut epilogue = Epilogue::new().bias_stride(self.bias_stride);
        if (self.bias_type, self.bias_axis) != (0, 0) {
            let data_type = required(&TYPES, self.bias_type, "bias_type")?;
            epilogue = epilogue.bias(data_type, required(&AXES, self.bias_axis, "bias_axis")?);
        }
        epilogue = epilogue.activation(self.activation()?);
        for operand in Operand::ALL {
            if let Some(shape) = option(&SCALES, self.scales[operand as usize], "scales")? {
                epilogue = epilogue.scale(operand, shape);
            }
        }
        if let Some(axis) = option(&AXES, self.alpha_vector, "alpha_vector")? {
            epilogue = epilogue.alpha_vector(axis);
        }
        if self.flags & LARGEST_MAGNITUDE != 0 {
            epilogue = epilogue.largest_magnitude();
        }
        if self.flags & GATE != 0 {
            epilogue = epilogue.gate(Axis::M);
        }
        if (self.bias_gradient, self.bias_gradient_type) != (0, 0) {
            let source = required(&SOURCES, self.bias_gradient, "bias_gradient")?;
            epilogue = epilogue.bias_gradient(
                source,
                required(&TYPES, self.bias_gradient_type, "bias_gradient_type")?,
            );
        }
        self.with_auxiliary(epilogue)
    }

    fn with_auxiliary(&self, epilogue: Epilogue) -> Result<Epilogue, Error> {
        let is_gradient = self.flags & GRADIENT != 0;
        if (self.auxiliary_type, self.auxiliary_strides, is_gradient) == (0, [0; 2], false) {
            return Ok(epilogue);
        }
        let data_type = required(&TYPES, self.auxiliary_type, "auxiliary_type")?;
        let or = |given: u64, dense: u64| if given == 0 { dense } else { given };
        let ([m, n, _], [leading, batch]) = (self.sizes, self.auxiliary_strides);
        let leading = or(leading, m.max(1));
        let epilogue = epilogue.auxiliary_strides(leading, or(batch, leading.saturating_mul(n)));
        Ok(match is_gradient {
            true => epilogue.gradient(self.activation()?, data_type),
            false => epilogue.auxiliary(data_type),
        })
    }

    fn activation(&self) -> Result<Activation, Error> {
        let kind = option(&ACTIVATIONS, self.activation, "activation")?;
        Ok(Activation::new(
            kind.unwrap_or_default(),
            self.activation_parameters,
        ))
    }
}

impl CMemory {
    pub fn pointers(&self) -> Pointers {
        let [a, b, c, d] = self.tensors.map(|address| address as u64);
        let extras = [
            (Extra::Bias, self.bias),
            (Extra::ScaleA, self.scales[0]),
            (Extra::ScaleB, self.scales[1]),
            (Extra::ScaleC, self.scales[2]),
            (Extra::ScaleD, self.scales[3]),
            (Extra::AlphaVector, self.alpha_vector),
            (Extra::LargestMagnitude, self.largest_magnitude),
            (Extra::Auxiliary, self.auxiliary),
            (Extra::BiasGradient, self.bias_gradient),
        ];
        let plain = Pointers::new(a, b, c, d).workspace(self.workspace as u64, self.workspace_size);
        let add = |pointers: Pointers, (extra, address)| pointers.with(extra, address as u64);
        extras.into_iter().fold(plain, add)
    }
}
