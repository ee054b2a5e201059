//! Generates the kernels that hipBLASLt expects beside its GEMM kernels and their conversions.

mod rows;
mod transform;

use tensile_core::arguments::Argument;
use tensile_core::hipblaslt::LtHelper;
use tensile_core::{DataType, Target};

use crate::capabilities::Capabilities;
use crate::emit::{Kernargs, KernelBuilder};
use crate::helper::RowSums;
use crate::isa::Op;
use crate::number::Math;
use crate::passes::{Allocated, LaunchShape};
use crate::{Error, Kernel};

pub fn generate(helper: &LtHelper, target: Target) -> Result<Kernel, Error> {
    let capabilities = Capabilities::of(target.processor);
    let mut builder = KernelBuilder::new(capabilities, capabilities.native_wave_size(), false);
    let (b, threads) = (&mut builder, helper.threads());
    let arguments = &Kernargs::load_some(b, helper.arguments(), |_| true);
    let mut lds_bytes = 0;
    match *helper {
        LtHelper::BiasSum {
            output, compute, ..
        } => bias_sum(b, arguments, [output, compute], threads, helper.rows_each()),
        LtHelper::Softmax { columns } => rows::softmax(b, arguments, threads, columns),
        LtHelper::LayerNorm => lds_bytes = rows::layer_norm(b, arguments, threads),
        LtHelper::Amax { input, output } => {
            lds_bytes = rows::amax(b, arguments, threads, [input, output])
        }
        LtHelper::Transform {
            element,
            scalar,
            row_major,
            vector_width,
        } => transform::emit(b, arguments, [element, scalar], row_major, vector_width),
        LtHelper::Conversion(_) => unreachable!("a conversion kernel is made of a GEMM's parts"),
    }
    let launch = LaunchShape {
        threads,
        lds_bytes,
        arguments: helper.arguments(),
    };
    Allocated::new(builder, launch)?.finish(target)
}

/// The grid has one work-group for each `rows_each` rows. The host sums only one batch entry.
fn bias_sum(
    b: &mut KernelBuilder,
    arguments: &Kernargs,
    [output, compute]: [DataType; 2],
    threads: u32,
    rows_each: u32,
) {
    let [rows, columns] = [0, 1].map(|index| arguments.get(Argument::Size(index)));
    let rounded_up = b.make(Op::SAdd, (rows, rows_each - 1));
    let (groups, _) = b.divide_by_constant(rounded_up, rows_each);
    let (one, stride) = (
        b.make(Op::SMov, 1),
        arguments.get(Argument::WorkspaceStride(1)),
    );
    let sums = RowSums {
        input: (arguments.get(Argument::BiasGradientInput), compute),
        sizes: [rows, columns, one],
        strides: [1.into(), stride.into(), 0.into()],
        math: Math::of(compute),
        output: arguments.get(Argument::BiasGradient),
        output_stride: 0.into(),
        output_types: vec![(1, output)],
        type_code: one,
    };
    sums.emit(b, threads, b.entry.group[0], groups);
}
