//! The typed API's products: their launches, their accuracy, their cost and their errors.

use std::sync::LazyLock;

use fastrand::Rng;
use tensile_core::arguments::{Argument, Layout};
use tensile_rt::DataType::{F16, F32};
use tensile_rt::{
    Activation, Axis, Device, ElementTypes, Epilogue, Error, Extra, Handle, Lack, Library, Mistake,
    Operand, Problem, Tensors, View, f16,
};
use tensile_tests::allocations;

use crate::arrays::mistake;
use crate::logic::{TestLogic, VECTOR, assert_fails, sim};
use crate::product::launch_count;
use crate::random_products::SLACK;
use crate::random_views::TwinView;

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let built = TestLogic::new().with_defaults("gfx1100", |builder| {
        builder.only_types(ElementTypes::new(F16, F16, F32));
        builder.only_types(ElementTypes::uniform(F16));
        builder
            .only_transposes(true, false)
            .only_transposes(false, false);
    });
    built.0
});

fn handle(library: &'static Library, device: &Device) -> Handle<'static> {
    Handle::new(library, &device.stream().unwrap()).unwrap()
}

/// Checks attention's scores over `[batch, token, head, dim]`, where three queries share each key,
/// and returns the launches.
fn attention<T>(gpu: &Handle<'_>) -> usize
where
    T: crate::random_views::TestElement + tensile_rt::MultipliesTo<T>,
{
    let (stream, rng) = (gpu.stream(), &mut Rng::with_seed(1));
    let q = TwinView::<T>::dense(stream, &[2, 5, 6, 8], rng);
    let k = TwinView::<T>::dense(stream, &[2, 7, 2, 8], rng);
    let mut scores = TwinView::<T>::dense(stream, &[2, 2, 3, 5, 7], rng);
    for (at, score) in scores.host.indexed_iter_mut() {
        let term =
            |i| q.host[[at[0], at[3], 3 * at[1] + at[2], i]] * k.host[[at[0], at[4], at[1], i]];
        *score = (0..8).map(term).sum();
    }
    let q = q
        .view()
        .reshape([2, 5, 2, 3, 8])
        .and_then(|x| x.permute([0, 2, 3, 1, 4]))
        .unwrap();
    let k = k
        .view()
        .permute([0, 2, 3, 1])
        .and_then(|x| x.insert_axis(2))
        .unwrap();
    gpu.matmul(q, k, scores.view_mut()).run().unwrap();
    scores.assert_same(SLACK, "attention");
    launch_count(&gpu.matmul(q, k, scores.view_mut()).plan().unwrap())
}

#[test]
fn attention_with_grouped_queries_takes_one_launch() {
    assert_eq!(attention::<f16>(&handle(&LIBRARY, &sim("gfx1100"))), 1);
}

#[test]
fn without_default_kernels_the_host_loops_over_further_batch_axes() {
    let (library, device) = TestLogic::new()
        .with("gfx1030", "f32 TN", &[VECTOR])
        .on("gfx1030");
    let gpu = Handle::new(&library, &device.default_stream()).unwrap();
    assert!(attention::<f32>(&gpu) > 1);
}

#[test]
fn sums_are_in_f32_unless_the_call_says_otherwise() {
    let gpu = Handle::with_workspace(&LIBRARY, &sim("gfx1100").default_stream(), 0).unwrap();
    let mut rng = Rng::with_seed(1);
    let numbers = Vec::from_iter((0..8 * 4096).map(|_| f16::from_f32(rng.f32())));
    let x = gpu.stream().upload(&numbers, [8, 4096]).unwrap();
    let mut y = gpu.stream().zeros::<f16>([8, 8]).unwrap();
    let narrow = gpu.matmul(&x, x.t(), &mut y).sum_in_f16().plan().unwrap();
    assert_eq!(narrow.solution().unwrap().problem_type().types.compute, F16);
    let wide = gpu.matmul(&x, x.t(), &mut y).plan().unwrap();
    assert_eq!(wide.solution().unwrap().problem_type().types.compute, F32);

    gpu.matmul(&x, x.t(), &mut y).run().unwrap();
    let dot = |a: &[f16], b: &[f16]| {
        a.iter()
            .zip(b)
            .map(|(a, b)| a.to_f64() * b.to_f64())
            .sum::<f64>()
    };
    let exact = numbers
        .chunks(4096)
        .flat_map(|a| numbers.chunks(4096).map(move |b| dot(a, b)));
    for (y, exact) in y.to_vec().unwrap().into_iter().zip(exact) {
        // Only the result is rounded to f16.
        assert!(
            (y.to_f64() / exact - 1.0).abs() < 1.01 / 2048.0,
            "{y}, {exact}"
        );
    }
}

#[test]
fn a_repeated_call_allocates_nothing() {
    let device = sim("gfx1100");
    device
        .simulator()
        .unwrap()
        .intercept(|_, _, _| Ok(Default::default()));
    let gpu = handle(&LIBRARY, &device);
    let zeros = |shape: &[usize]| gpu.stream().zeros::<f16>(shape).unwrap();
    let (x, weights, bias) = (zeros(&[2, 3, 9000]), zeros(&[8, 9000]), zeros(&[8]));
    let mut y = zeros(&[3, 2, 4]);
    let mut call = || {
        let before = allocations::count();
        let product = gpu.matmul(&x, weights.t(), y.view_mut().permute([1, 0, 2]).unwrap());
        product.bias(&bias).gated(Activation::Gelu).run().unwrap();
        allocations::count() - before
    };
    assert!(call() > 0);
    assert_eq!(call(), 0);
}

#[test]
fn threads_share_a_handle_and_its_workspace() {
    let gpu = handle(&LIBRARY, &sim("gfx1100"));
    let multiply = |value: f32| {
        let x = gpu
            .stream()
            .upload(&vec![f16::from_f32(value); 1 << 16], [1, 1 << 16])
            .unwrap();
        let mut y = gpu.stream().zeros::<f16>([1, 1]).unwrap();
        assert!(
            gpu.matmul(&x, x.t(), &mut y)
                .plan()
                .unwrap()
                .workspace_size()
                > 0
        );
        for _ in 0..3 {
            gpu.matmul(&x, x.t(), &mut y).run().unwrap();
            assert_eq!(y.to_vec().unwrap()[0].to_f32(), 65536.0 * value * value);
        }
    };
    std::thread::scope(|scope| [0.125, 0.25, 0.5].map(|x| drop(scope.spawn(move || multiply(x)))));
}

#[test]
fn a_bad_call_names_its_cause_and_changes_nothing() {
    let gpu = handle(&LIBRARY, &sim("gfx1100"));
    let ones = |shape: &[usize]| {
        let ones = vec![f16::ONE; shape.iter().product()];
        gpu.stream().upload(&ones, shape).unwrap()
    };
    let (x, w, vector, mut y) = (ones(&[2, 3]), ones(&[4, 3]), ones(&[4]), ones(&[2, 4]));
    assert_fails(
        gpu.matmul(&x, &w, &mut y).run(),
        &["[2, 3] by [4, 3] into [2, 4]", "`t()`"],
    );
    assert_fails(gpu.matmul(&x, x.t(), &mut y).run(), &["must be [2, 2]"]);
    assert_fails(gpu.matmul(&vector, &w, &mut y).run(), &["two axes"]);
    assert_fails(
        gpu.matmul(&ones(&[5, 2, 3]), w.t(), &mut y).run(),
        &["leading axes"],
    );
    assert_fails(
        gpu.matmul(&x, w.t(), &mut y).row_bias(&vector).run(),
        &["the bias must have 2 elements"],
    );
    let foreign = sim("gfx1100").default_stream().zeros([2, 3]).unwrap();
    let (column, wide, mut e) = (w.view().select(1, 0).unwrap(), ones(&[8, 3]), ones(&[4, 2]));
    let mut transposed = ones(&[4, 2]);
    let refusals = [
        (
            gpu.matmul(&x, wide.t(), transposed.view_mut().t())
                .gated(Activation::Silu)
                .run(),
            Mistake::Layout,
        ),
        (
            gpu.matmul(&x, w.t(), &mut y).gated(Activation::Silu).run(),
            Mistake::Shape,
        ),
        (
            gpu.matmul(&x, wide.t(), &mut y)
                .gated(Activation::Silu)
                .beta(1)
                .run(),
            Mistake::Epilogue,
        ),
        (gpu.matmul(&x, w.t(), &mut y).plus(&x).run(), Mistake::Shape),
        (
            gpu.matmul(&x, w.t(), &mut y)
                .plus(&vector)
                .plus(&vector)
                .run(),
            Mistake::Epilogue,
        ),
        (
            gpu.matmul(&x, w.t(), &mut y)
                .bias(&vector)
                .row_bias(&vector)
                .run(),
            Mistake::Epilogue,
        ),
        (
            gpu.matmul(&x, w.t(), &mut y).bias(column).run(),
            Mistake::Layout,
        ),
        (
            gpu.matmul(&x, w.t(), &mut y)
                .pre_activation(e.view_mut().t())
                .run(),
            Mistake::Layout,
        ),
        (
            gpu.matmul(&x, w.t(), &mut y).alpha([1, 1]).run(),
            Mistake::Scalar,
        ),
        (
            gpu.matmul(&foreign, w.t(), &mut y).run(),
            Mistake::WrongDevice,
        ),
    ];
    for (nth, (result, cause)) in refusals.into_iter().enumerate() {
        assert_eq!(mistake(result), cause, "{nth}");
    }

    let lack = |result| match result {
        Err(Error::NoSolution(reason)) => reason.cause,
        other => panic!("{other:?}"),
    };
    let mut single = gpu.stream().zeros::<f32>([2, 4]).unwrap();
    assert_eq!(
        lack(gpu.matmul(&x, w.t(), &mut single).run()),
        Lack::ProblemType
    );
    assert_eq!(
        lack(
            gpu.matmul(&x, w.t(), &mut y)
                .sum_in_f16()
                .bias(&vector)
                .run()
        ),
        Lack::Epilogue
    );
    assert_eq!(y.to_vec().unwrap(), [f16::ONE; 8]);
}

#[test]
fn an_einsum_takes_an_epilogue_along_either_input() {
    let device = sim("gfx1100");
    let (stream, rng) = (device.default_stream(), &mut Rng::with_seed(1));
    let mut draw = |shape: &[usize]| TwinView::<f16>::dense(&stream, shape, rng);
    let (x, w, bias) = (draw(&[5, 9]), draw(&[6, 9]), draw(&[6]));
    for (equation, [a, b], axis) in [
        ("tk,ok->to", [&x, &w], Axis::N),
        ("ok,tk->to", [&w, &x], Axis::M),
    ] {
        let mut y = draw(&[5, 6]);
        for (at, y) in y.host.indexed_iter_mut() {
            let sum: f64 = (0..9)
                .map(|l| x.host[[at[0], l]] * w.host[[at[1], l]])
                .sum();
            *y = (sum + bias.host[[at[1]]]).max(0.0);
        }
        let views =
            [a, b, &y].map(|x| View::row_major(&[0, 1].map(|axis| x.host.shape()[axis] as u64)));
        let problem = Problem::einsum(equation, ElementTypes::new(F16, F16, F32), &views).unwrap();
        let epilogue = Epilogue::new().bias(F16, axis).activation(Activation::Relu);
        let plan = LIBRARY
            .plan(device.hardware(), &problem.epilogue(epilogue))
            .unwrap();
        let [a, b, d, vector] = [a, b, &y, &bias].map(|x| x.device.as_slice().unwrap());
        plan.run(
            &stream,
            &Tensors::new(d).a(a).b(b).with(Extra::Bias, vector),
        )
        .unwrap();
        y.assert_same(SLACK, equation);
    }
}

#[test]
fn a_column_is_no_bias_for_the_columns_of_a_square_output() {
    let gpu = handle(&LIBRARY, &sim("gfx1100"));
    let zeros = |shape: &[usize]| gpu.stream().zeros::<f16>(shape).unwrap();
    let (x, mut y) = (zeros(&[3, 3]), zeros(&[3, 3]));
    gpu.matmul(&x, &x, &mut y)
        .bias(&zeros(&[1, 3]))
        .run()
        .unwrap();
    gpu.matmul(&x, &x, &mut y)
        .row_bias(&zeros(&[3, 1]))
        .run()
        .unwrap();
    assert_fails(
        gpu.matmul(&x, &x, &mut y).bias(&zeros(&[3, 1])).run(),
        &["[3, 1]", "`row_bias`"],
    );
}

#[test]
fn two_halves_of_an_array_take_a_product_each_with_scales_for_its_rows() {
    let gpu = handle(&LIBRARY, &sim("gfx1100"));
    let stream = gpu.stream();
    let x = stream.upload(&[f16::ONE; 6], [2, 3]).unwrap();
    let scales = stream.upload(&[1f32, 10.0], [2]).unwrap();
    let mut y = stream.zeros::<f16>([4, 2]).unwrap();
    let (upper, lower) = y.view_mut().split_at(0, 2).unwrap();
    gpu.matmul(&x, x.t(), upper).run().unwrap();
    gpu.matmul(&x, x.t(), lower.t())
        .row_scales(&scales)
        .run()
        .unwrap();
    let expected = [3.0, 3.0, 3.0, 3.0, 3.0, 30.0, 3.0, 30.0];
    assert_eq!(y.to_vec().unwrap(), expected.map(f16::from_f32));
}

#[test]
fn eight_bit_floats_are_multiplied_in_the_cards_own_format() {
    use tensile_rt::{DataType, F8E4M3};
    let (library, device) = TestLogic::new().with_defaults("gfx1201", |builder| {
        builder
            .only_types(ElementTypes::new(DataType::F8Ocp, F32, F32))
            .only_transposes(true, false);
    });
    let gpu = Handle::new(&library, &device.default_stream()).unwrap();
    // These are 1 and 2.
    let x = gpu
        .stream()
        .upload(&[0x38, 0x40].map(F8E4M3), [1, 2])
        .unwrap();
    let mut y = gpu.stream().zeros::<f32>([1, 1]).unwrap();
    gpu.matmul(&x, x.t(), &mut y).run().unwrap();
    assert_eq!(y.to_vec().unwrap(), [5.0]);
}

/// Later pieces of k add to D, so they must find it by D's batch strides and not by the addend's.
#[test]
fn a_cut_along_k_with_several_batch_axes_reads_only_its_output() {
    let (library, device) = TestLogic::new().with_defaults("gfx1100", |builder| {
        builder.only_types(ElementTypes::uniform(F32));
    });
    let gpu = Handle::new(&library, &device.default_stream()).unwrap();
    let zeros = |shape: &[usize]| gpu.stream().zeros::<f32>(shape).unwrap();
    let (x, addend, mut y) = (
        zeros(&[2, 2, 1, 1]),
        zeros(&[2, 1, 1, 1]),
        zeros(&[2, 2, 1, 1]),
    );
    let long = x.view().broadcast([2, 2, 1, 1 << 31]).unwrap();
    let plan = gpu
        .matmul(long, long.t(), &mut y)
        .plus(&addend)
        .plan()
        .unwrap();
    let solution = plan.solution().unwrap();
    let layout = Layout::main(solution.problem_type(), solution.size_mapping().signature());
    let mut carries = Vec::new();
    plan.for_each_launch(&tensile_rt::Pointers::new(8, 16, 24, 32), |launch| {
        carries.push([Operand::C, Operand::D].map(|operand| {
            let at = layout
                .find(Argument::LevelCarry(0, operand))
                .unwrap()
                .offset as usize;
            launch.arguments[at..at + 8].to_vec()
        }));
    });
    let [first, .., last] = &carries[..] else {
        panic!("k is not cut")
    };
    assert!(first[0] != first[1] && last[0] == last[1], "{carries:?}");
}

#[test]
fn a_gated_einsum_keeps_a_dense_output_dense() {
    let views = [[2, 3], [8, 3], [2, 8]].map(|shape| View::row_major(&shape));
    let problem = Problem::einsum("tk,ok->to", ElementTypes::uniform(F32), &views).unwrap();
    assert_eq!(
        problem
            .epilogue(Epilogue::new().gate(Axis::N))
            .bytes(Operand::D),
        4 * 2 * 4
    );
}
