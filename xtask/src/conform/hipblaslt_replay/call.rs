//! Draws a call that suits a problem type, and states it for both hipBLASLt and our runtime.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use tensile_core::{ActivationKind, ProblemType};
use tensile_rt::{
    Activation, Axis, DataType, Epilogue, Extra, InputRounding, Operand, Pointers, Problem,
    ScaleShape, Transpose,
};

/// The addresses of the tensors. No kernel runs, so they need not exist.
pub const OPERANDS: [u64; 4] = [0x5100 << 32, 0x5200 << 32, 0x5300 << 32, 0x5400 << 32];
pub const WORKSPACE: u64 = 0x5500 << 32;
const EXTRAS: u64 = 0x6000 << 32;

/// A call in the numbers of `hipblaslt.h`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LtCall {
    pub compute_type: i64,
    pub scale_type: i64,
    /// The type, rows, columns, leading dimension and batch stride of A, B, C and D.
    pub layouts: [[i64; 5]; 4],
    pub batch: i64,
    /// The attributes of the operation: the number, the value and its size.
    pub attributes: Vec<[i64; 3]>,
    /// The bits of alpha and beta.
    pub scalars: [u64; 2],
    pub alpha_vector: Option<u64>,
    pub workspace: u64,
}

/// One call, for each side.
pub struct DrawnCall {
    pub call: LtCall,
    pub problem: Problem,
    pub pointers: Pointers,
}

fn type_number(data_type: DataType) -> Option<i64> {
    use DataType::*;
    let numbers = [
        (F32, 0),
        (F64, 1),
        (F16, 2),
        (I8, 3),
        (I32, 10),
        (Bf16, 14),
        (F8Ocp, 28),
        (Bf8Ocp, 29),
        (F8, 1000),
        (Bf8, 1001),
    ];
    numbers.into_iter().find(|x| x.0 == data_type).map(|x| x.1)
}

fn size(rng: &mut Rng) -> u64 {
    match rng.u8(..4) {
        0 => 1 << rng.u8(..14),
        1 => 64 * rng.u64(1..100),
        _ => (rng.f64() * 13.0).exp2() as u64,
    }
}

/// Returns `None` for a type that the C interface cannot ask for.
pub fn draw(kind: &ProblemType, rng: &mut Rng) -> Option<DrawnCall> {
    let (types, transposed) = (
        kind.types,
        kind.as_gemm().filter(|_| !kind.grouped)?.transposed,
    );
    let compute_type = match (kind.input_rounding, types.compute) {
        (InputRounding::Exact, DataType::F32) => 2,
        (InputRounding::To([DataType::F16, DataType::F16]), _) => 4,
        (InputRounding::To([DataType::Bf16, DataType::Bf16]), _) => 5,
        (InputRounding::Xf32, _) => 6,
        (InputRounding::Exact, DataType::F64) => 7,
        (InputRounding::Exact, DataType::I32) => 9,
        _ => return None,
    };
    let [m, n, k] = [(); 3].map(|()| size(rng));
    let batch = if rng.u8(..4) == 0 { rng.u64(2..20) } else { 1 };
    let flip =
        |is: bool, [rows, columns]: [u64; 2]| if is { [columns, rows] } else { [rows, columns] };
    let shapes = [
        flip(transposed[0], [m, k]),
        flip(transposed[1], [k, n]),
        [m, n],
        [m, n],
    ];
    let padding = [0, 0, 1, 8][rng.usize(..4)];
    let leading = shapes.map(|[rows, _]| rows + padding);
    let strides: [u64; 4] = std::array::from_fn(|i| leading[i] * shapes[i][1]);
    let mut layouts = [[0; 5]; 4];
    for (i, data_type) in [types.a, types.b, types.output, types.output]
        .into_iter()
        .enumerate()
    {
        let [rows, columns] = shapes[i].map(|x| x as i64);
        layouts[i] = [
            type_number(data_type)?,
            rows,
            columns,
            leading[i] as i64,
            strides[i] as i64,
        ];
    }
    let [alpha, beta] = [[1.0, 2.0][rng.usize(..2)], [0.0, 1.0, 3.0][rng.usize(..3)]];
    let bits = |x: f64| match types.compute {
        DataType::F64 => x.to_bits(),
        DataType::I32 => x as u64,
        _ => (x as f32).to_bits().into(),
    };
    let [a, b] = transposed.map(|x| if x { Transpose::Yes } else { Transpose::No });
    let workspace = [32 << 20, 128 << 20][rng.usize(..2)];
    let problem = Problem::gemm(types, a, b, m, n, k)
        .leading_dimensions(leading)
        .strided_batch(batch, strides);
    let mut drawn = DrawnCall {
        call: LtCall {
            compute_type,
            scale_type: type_number(types.compute)?,
            layouts,
            batch: batch as i64,
            attributes: [0, 1]
                .map(|i| [i as i64, 111 + i64::from(transposed[i]), 4])
                .into(),
            scalars: [alpha, beta].map(bits),
            alpha_vector: None,
            workspace,
        },
        problem: problem
            .alpha(alpha)
            .beta(beta)
            .input_rounding(kind.input_rounding)
            .workspace_limit(workspace),
        pointers: Pointers::new(OPERANDS[0], OPERANDS[1], OPERANDS[2], OPERANDS[3]),
    };
    let epilogue = drawn.draw_epilogue(kind, [m, n], rng)?;
    if epilogue.alpha_vector.is_some() {
        drawn.problem = drawn.problem.alpha(1.0);
    }
    drawn.problem = drawn.problem.epilogue(epilogue);
    Some(drawn)
}

impl DrawnCall {
    fn set(&mut self, attribute: i64, value: i64) {
        self.call.attributes.push([attribute, value, 4]);
    }

    fn point(&mut self, attribute: Option<i64>, extra: Extra) -> u64 {
        let address = EXTRAS + ((extra as u64) << 36);
        self.call
            .attributes
            .extend(attribute.map(|x| [x, address as i64, 8]));
        self.pointers = self.pointers.with(extra, address);
        address
    }

    fn draw_epilogue(
        &mut self,
        kind: &ProblemType,
        [m, n]: [u64; 2],
        rng: &mut Rng,
    ) -> Option<Epilogue> {
        let (able, mut epilogue, mut code) = (&kind.epilogue, Epilogue::new(), 0);
        let bias = rng.choice(&able.bias_types).copied();
        if let Some(data_type) = able.auxiliary {
            (epilogue, code) = match able.gradient {
                true => (epilogue.gradient(Activation::GeluGradient, data_type), 192),
                false => (
                    epilogue.activation(Activation::Gelu).auxiliary(data_type),
                    160,
                ),
            };
            self.point(Some(10), Extra::Auxiliary);
            self.call
                .attributes
                .extend([[11, m as i64, 8], [12, (m * n) as i64, 8]]);
            self.set(22, type_number(data_type)?);
        } else if !able.gradient && able.activations.contains(&ActivationKind::Gelu) {
            let choices = [
                (Activation::None, 0),
                (Activation::Relu, 2),
                (Activation::Gelu, 32),
            ];
            let (activation, number) = choices[rng.usize(..3)];
            (epilogue, code) = (epilogue.activation(activation), number);
        }
        // In a batch, hipBLASLt has all bias gradients written to one place.
        match (able.bias_gradient, bias) {
            (Some(source), Some(data_type)) if self.call.batch == 1 => {
                epilogue = epilogue.bias_gradient(source, data_type);
                code |= [256, 512, 0, 16][source as usize];
                self.point(Some(3), Extra::BiasGradient);
                self.set(4, type_number(data_type)?);
            }
            (None, Some(data_type)) if !able.gradient && rng.bool() => {
                (epilogue, code) = (epilogue.bias(data_type, Axis::M), code | 4);
                self.point(Some(3), Extra::Bias);
                self.set(4, type_number(data_type)?);
            }
            _ => {}
        }
        self.set(2, code.max(1));
        let outputs = able.output_scales.then_some(ScaleShape::Scalar);
        let scales = [Extra::ScaleA, Extra::ScaleB, Extra::ScaleC, Extra::ScaleD];
        for (i, shape) in [able.input_scales, able.input_scales, outputs, outputs]
            .into_iter()
            .enumerate()
        {
            let Some(shape) = shape else { continue };
            if shape == ScaleShape::Vector {
                self.set(31 + i as i64, 3);
            }
            epilogue = epilogue.scale(Operand::ALL[i], shape);
            self.point(Some(5 + i as i64), scales[i]);
        }
        if able.largest_magnitude {
            epilogue = epilogue.largest_magnitude();
            self.point(Some(14), Extra::LargestMagnitude);
        }
        if able.alpha_axes.contains(&Axis::M) && rng.u8(..4) == 0 {
            epilogue = epilogue.alpha_vector(Axis::M);
            self.call.alpha_vector = Some(self.point(None, Extra::AlphaVector));
            self.set(13, 4);
        }
        Some(epilogue)
    }
}
