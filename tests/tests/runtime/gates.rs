//! Every default tile takes the gate and a batch of several dimensions, whole and with split-K.

use fastrand::Rng;
use tensile_rt::{
    Activation, Axis, DataType, ElementTypes, Epilogue, Error, Extra, Lack, Operand, Problem,
    ProblemType, Reason, Tensors, Transpose, bf16, f16,
};

use crate::logic::{TestLogic, assert_fails, solutions};
use crate::product::launch_count;
use crate::random_products::activate;
use crate::random_views::{TestElement, TwinView};

fn check_every_tile<T: TestElement>(target: &str) {
    let types = ElementTypes::new(T::TYPE, T::TYPE, DataType::F32);
    let (library, device) = TestLogic::new().with_defaults(target, |builder| {
        builder.only_types(types).only_transposes(true, false);
        builder.only_batching(tensile_rt::Batching::Strided);
    });
    let (stream, rng) = (device.default_stream(), &mut Rng::with_seed(1));
    for solution in solutions(&library, &device) {
        let mapping = solution.size_mapping();
        let (rows, depth) = (mapping.macro_tile[0] as usize, mapping.depth_u as usize);
        if !rows.is_multiple_of(2) {
            continue;
        }
        for splits in [1, 2] {
            // The second tile ends after an odd number of pairs. A is shared along one batch index.
            let (m, n, k) = (
                rows + (2 * rng.usize(..rows.div_ceil(4)) + 1) * 2,
                rng.usize(1..20),
                depth + 3,
            );
            let batch = if rows > 64 { [1, 1] } else { [2, 2] };
            let a = TwinView::<T>::dense(&stream, &[batch[0], m, k], rng);
            let b = TwinView::<T>::dense(&stream, &[batch[1], batch[0], n, k], rng);
            let bias = TwinView::<f32>::dense(&stream, &[m], rng);
            let mut d = TwinView::<T>::dense(&stream, &[batch[0], batch[1], n, m / 2], rng);
            let [of_a, of_b] =
                [&a, &b].map(|x| Vec::from_iter(x.host.as_slice().unwrap().chunks(k)));
            for (at, y) in d.host.indexed_iter_mut() {
                let column = of_b[(at[1] * batch[0] + at[0]) * n + at[2]];
                let [gate, up] = [2 * at[3], 2 * at[3] + 1].map(|row| {
                    let terms = of_a[at[0] * m + row].iter().zip(column).map(|(a, b)| a * b);
                    terms.sum::<f64>() + bias.host[[row]]
                });
                *y = activate(Activation::Silu, gate) * up;
            }

            let epilogue = Epilogue::new()
                .bias(DataType::F32, Axis::M)
                .activation(Activation::Silu);
            let problem_type =
                ProblemType::contraction(types, vec![4, 0, 2, 3], vec![4, 1, 3, 2], 4);
            let problem = Problem::new(
                &problem_type,
                &[m, n, batch[1], batch[0], k].map(|x| x as u64),
            );
            let problem = problem
                .unwrap()
                .strides(Operand::A, &[1, k, 0, m * k].map(|x| x as u64));
            let problem = problem
                .unwrap()
                .epilogue(epilogue.gate(Axis::M))
                .splits(splits);
            let plan = solution.plan(device.hardware(), &problem).unwrap();
            let case = format!("{} on {target}, {problem}", solution.name());
            assert_eq!(launch_count(&plan), splits as usize, "{case}");

            let workspace = device.allocate(plan.workspace_size()).unwrap();
            let [a, b, output] = [&a, &b, &d].map(|x| x.device.as_slice().unwrap());
            let tensors = Tensors::new(output).a(a).b(b).workspace(&workspace);
            let tensors = tensors.with(Extra::Bias, bias.device.as_slice().unwrap());
            plan.run(&stream, &tensors)
                .unwrap_or_else(|error| panic!("{error}: {case}"));
            d.assert_same(1e-3, &case);
        }
    }
}

#[test]
fn tiles_of_the_vector_alu_take_the_gate() {
    check_every_tile::<f32>("gfx803");
    check_every_tile::<f16>("gfx1030");
}

#[test]
fn tiles_of_mfma_take_the_gate() {
    check_every_tile::<f32>("gfx908");
    check_every_tile::<bf16>("gfx942");
}

#[test]
fn tiles_of_wmma_take_the_gate() {
    check_every_tile::<bf16>("gfx1100");
    check_every_tile::<f16>("gfx1201");
}

#[test]
fn a_gated_gemm_has_half_the_rows_in_d() {
    let types = ElementTypes::uniform(DataType::F32);
    let (library, device) = TestLogic::new().with_defaults("gfx1030", |builder| {
        builder.only_types(types).only_transposes(false, false);
    });
    let gemm = |m| Problem::gemm(types, Transpose::No, Transpose::No, m, 4, 5);
    let gate = |axis| Epilogue::new().gate(axis);
    assert_eq!(gemm(6).epilogue(gate(Axis::M)).bytes(Operand::D), 4 * 12);
    let padded = gemm(6).leading_dimensions([6, 5, 6, 6]);
    assert_eq!(padded.epilogue(gate(Axis::M)).bytes(Operand::D), 4 * 21);

    let plan = |problem: Problem| library.plan(device.hardware(), &problem);
    assert_fails(plan(gemm(7).epilogue(gate(Axis::M))), &["pairs", "is 7"]);
    assert_fails(plan(gemm(6).epilogue(gate(Axis::M)).beta(1)), &["addend"]);
    let along_n = plan(gemm(6).epilogue(gate(Axis::N)));
    assert!(matches!(
        along_n,
        Err(Error::NoSolution(Reason {
            cause: Lack::Epilogue,
            ..
        }))
    ));
}
