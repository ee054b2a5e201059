//! The examples of the other pages, with the values that they leave to the reader.

use tensile_rt::{
    Activation, Axis, DataType, DataType::*, Device, ElementTypes, Epilogue, Error, Extra, Problem, Tensors,
    Transpose, View,
};

use crate::LIBRARY;

pub fn run(device: &Device) -> Result<(), Error> {
    let floats = |value: f32| value.to_le_bytes().repeat(4);
    let (m, n, k) = (2, 2, 2);
    let (a, b, c) = (device.upload(&floats(1.0))?, device.upload(&floats(3.0))?, device.upload(&floats(5.0))?);
    let d = device.allocate(16)?;

    // runtime.md
    let types = ElementTypes::uniform(DataType::F32);
    let problem = Problem::gemm(types, Transpose::No, Transpose::Yes, m, n, k).alpha(2.0).beta(1.0);
    let plan = LIBRARY.plan(device.hardware(), &problem)?;
    let workspace = device.allocate(plan.workspace_size())?;
    let tensors = Tensors::new(&d).a(&a).b(&b).c(&c).workspace(&workspace);
    plan.run(&device.default_stream(), &tensors)?;
    assert_eq!(d.to_vec()?, floats(17.0));

    // epilogues.md
    let (outputs, vectors, inputs, f16_ones) = (2, 2, 2, [0, 0x3c].repeat(4));
    let (weights, x, y) = (device.upload(&f16_ones)?, device.upload(&f16_ones)?, device.allocate(8)?);
    let bias = device.upload(&floats(6.0)[..8])?;
    let epilogue = Epilogue::new().bias(F32, Axis::M).activation(Activation::Gelu);
    let types = ElementTypes::new(F16, F16, F32);
    let problem = Problem::gemm(types, Transpose::Yes, Transpose::No, outputs, vectors, inputs).epilogue(epilogue);
    let plan = LIBRARY.plan(device.hardware(), &problem)?;
    let workspace = device.allocate(plan.workspace_size())?;
    let tensors = Tensors::new(&y).a(&weights).b(&x).with(Extra::Bias, &bias).workspace(&workspace);
    plan.run(&device.default_stream(), &tensors)?;
    assert_eq!(y.to_vec()?, [0, 0x48].repeat(4));

    let (problems, stream, z) = ([problem], device.default_stream(), device.allocate(8)?);
    let tensors = [Tensors::new(&z).a(&weights).b(&x).with(Extra::Bias, &bias)];
    let plan = LIBRARY.plan_group(device.hardware(), &problems)?;
    let group = plan.bind(device, &tensors)?;
    group.run(&stream)?;
    assert_eq!(z.to_vec()?, y.to_vec()?);

    // contractions.md
    let views = [View::new(&[4, 5, 6], &[64, 8, 1]), View::row_major(&[6, 7]), View::row_major(&[4, 5, 7])];
    let problem = Problem::einsum("abk,kc->abc", ElementTypes::uniform(DataType::F32), &views)?;
    LIBRARY.plan(device.hardware(), &problem).map(drop)
}
