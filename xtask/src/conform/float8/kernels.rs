//! Checks our kernels' conversions, with GEMMs that multiply one column by 1.

use anyhow::{Context, Result, ensure};
use tensile_core::{Axis, DataType, ElementTypes, InputRounding, Processor};
use tensile_rt::{Device, Epilogue, Extra, Problem, Tensors, Transpose};

use super::table::Float8Table;
use crate::support::floats::{from_bytes, to_bytes};

/// Checks the conversion of an 8-bit A to an f32 D.
pub fn multiply(table: &Float8Table, processor: Processor) -> Result<()> {
    let codes = Vec::from_iter(0..=u8::MAX);
    let types = ElementTypes::new(table.data_type, DataType::F32, DataType::F32);
    let found = run(table, processor, types, &codes, None)?;
    compare(table, &table.values, &from_bytes(&found), &codes)
}

/// Checks the rounding of an f32 A to the 8-bit type that is multiplied.
pub fn round_input(table: &Float8Table, processor: Processor) -> Result<()> {
    let mut types = ElementTypes::new(table.data_type, DataType::F32, DataType::F32);
    types.a = DataType::F32;
    let found = run(table, processor, types, &to_bytes(&table.probes), None)?;
    compare(table, &table.probes, &from_bytes(&found), &table.saturated)
}

/// Checks the rounding of the alpha vector to an 8-bit D.
pub fn store(table: &Float8Table, processor: Processor) -> Result<()> {
    let types = ElementTypes::new(table.data_type, table.data_type, DataType::F32);
    let ones = vec![one(table)?; table.probes.len()];
    let found = run(table, processor, types, &ones, Some(&table.probes))?;
    let found: Vec<_> = found.into_iter().map(|code| table.value(code)).collect();
    compare(table, &table.probes, &found, &table.saturated)
}

fn one(table: &Float8Table) -> Result<u8> {
    let code = (0..=u8::MAX).find(|&code| table.value(code) == 1.0);
    code.context("the format has no 1")
}

/// Compares by value, since accumulation may lose the sign of a zero.
fn compare(table: &Float8Table, given: &[f32], found: &[f32], expected: &[u8]) -> Result<()> {
    for (row, &code) in expected.iter().enumerate() {
        let (given, found, expected) = (given[row], found[row], table.value(code));
        ensure!(
            found == expected || found.is_nan() && expected.is_nan(),
            "{given:e} becomes {found:e}, and should become {expected:e}"
        );
    }
    Ok(())
}

fn logic(processor: Processor, types: ElementTypes) -> String {
    let name = |data_type| match data_type {
        DataType::F8 | DataType::F8Ocp => "f8",
        DataType::Bf8 | DataType::Bf8Ocp => "bf8",
        _ => "f32",
    };
    let [a, b, d] = [types.a, types.b, types.output].map(name);
    let (k, lanes) = match processor {
        Processor::Gfx1201 => (16, 32),
        _ => (32, 64),
    };
    format!(
        "- {{}}\n- column\n- {processor}\n- []\n\
         - {{DataType: {b}, DataTypeA: {a}, DestDataType: {d}, ComputeDataType: f32, UseScaleAlphaVec: 1, \
             HighPrecisionAccumulate: true, Batched: true, TransposeA: false, TransposeB: false}}\n\
         - [{{MatrixInstruction: [16, 16, {k}, 1, 1, 2, 1, 2, 1], DepthU: 32, WavefrontSize: {lanes}}}]\n\
         - [2, 3, 0, 1]\n- [[[64, 64, 1, 64], [0, 1]]]\n"
    )
}

/// Multiplies the column `a` by 1, and returns the bytes of D.
fn run(
    table: &Float8Table,
    processor: Processor,
    types: ElementTypes,
    a: &[u8],
    alpha_vector: Option<&[f32]>,
) -> Result<Vec<u8>> {
    let library = tensile_tune::probe::build_library(&logic(processor, types), processor.into())?;
    let device = Device::open(&format!("sim:{processor}"))?;

    let rows = a.len() as u64 / u64::from(types.a.size());
    let mut problem = Problem::gemm(types, Transpose::No, Transpose::No, rows, 1, 1);
    if types.a != types.b {
        problem = problem.input_rounding(InputRounding::To([types.b; 2]));
    }
    let (a, b) = (device.upload(a)?, device.upload(&[one(table)?])?);
    let d = device.allocate(rows * u64::from(types.output.size()))?;
    let mut tensors = Tensors::new(&d).a(&a).b(&b);
    let upload = |vector| device.upload(&to_bytes(vector));
    let vector = alpha_vector.map(upload).transpose()?;
    if let Some(vector) = &vector {
        problem = problem.epilogue(Epilogue::new().alpha_vector(Axis::M));
        tensors = tensors.with(Extra::AlphaVector, vector);
    }
    let plan = library.plan(device.hardware(), &problem)?;
    plan.run(&device.default_stream(), &tensors)?;
    Ok(d.to_vec()?)
}
