//! Products of random shapes, views, broadcasts and epilogues agree with `ndarray`.
//!
//! `RANDOM_PRODUCTS=SEED,COUNT` sets the seed and the cases for each type. With `,DEVICE,LIBRARY`
//! after that, they run on this device and library instead of the simulator.

use fastrand::Rng;
use ndarray::{Array2, ArrayD, ArrayViewD, Axis, Ix2, Slice};
use tensile_rt::{
    Activation, BiasFor, DataType, Device, ElementTypes, Handle, Library, MultipliesTo, bf16, f16,
};

use crate::logic::TestLogic;
use crate::random_views::{TestElement, TwinView};

/// The error of approximate instructions: those of the activations, and gfx11's WMMA.
pub const SLACK: f64 = 1e-5;

const ACTIVATIONS: [Activation; 6] = [
    Activation::None,
    Activation::Relu,
    Activation::LeakyRelu { slope: 0.25 },
    Activation::Silu,
    Activation::Gelu,
    Activation::Sigmoid,
];

pub fn activate(activation: Activation, x: f64) -> f64 {
    match activation {
        Activation::Relu => x.max(0.0),
        Activation::LeakyRelu { slope } => x.max(slope * x),
        Activation::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        Activation::Silu => x * activate(Activation::Sigmoid, x),
        Activation::Gelu => {
            let inner = std::f64::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3));
            x / 2.0 * (1.0 + inner.tanh())
        }
        _ => x,
    }
}

/// Multiplies the matrices of two arrays with the same leading axes.
fn product(
    a: ArrayViewD<'_, f64>,
    b: ArrayViewD<'_, f64>,
    mut to: ndarray::ArrayViewMutD<'_, f64>,
) {
    if let (Ok(a), Ok(b)) = (
        a.view().into_dimensionality::<Ix2>(),
        b.view().into_dimensionality::<Ix2>(),
    ) {
        let matrix: Array2<f64> = a.dot(&b);
        return to.assign(&matrix);
    }
    for ((a, b), to) in a.outer_iter().zip(b.outer_iter()).zip(to.outer_iter_mut()) {
        product(a, b, to);
    }
}

/// Returns a shape that broadcasts to this one.
fn broadcast_from(shape: &[usize], rng: &mut Rng) -> Vec<usize> {
    let batch = shape.len() - 2;
    let shrink = |(axis, &size)| match rng.u8(..if axis < batch { 3 } else { 16 }) {
        0 => 1,
        _ => size,
    };
    let shape = Vec::from_iter(shape.iter().enumerate().map(shrink));
    shape[if rng.u8(..4) == 0 {
        rng.usize(..=batch)
    } else {
        0
    }..]
        .to_vec()
}

fn check<T, O, B>(gpu: &Handle<'_>, seed: u64)
where
    T: TestElement + MultipliesTo<O, Compute = f32>,
    O: TestElement,
    B: TestElement + BiasFor<T, O>,
{
    let (stream, rng) = (gpu.stream(), &mut Rng::with_seed(seed));
    let batch = Vec::from_iter((0..rng.usize(..=4)).map(|_| rng.usize(1..=3)));
    let longest = [72, 40, 20, 9, 5][batch.len()];
    let [m, n, mut k] = [(); 3].map(|()| match rng.u8(..40) {
        0 => 0,
        1..6 => 1,
        _ => rng.usize(1..longest),
    });
    // A long sum is split.
    k *= if batch.len() < 3 && m * n < 100 {
        1 + rng.usize(..60)
    } else {
        1
    };
    let [
        gated,
        has_bias,
        bias_is_of_rows,
        has_scales,
        keeps_input,
        has_scalars,
        has_amax,
    ] = [4, 2, 3, 6, 6, 6, 6].map(|odds| rng.u8(..odds) == 0);
    let has_amax = has_amax && !stream.device().hardware().target.processor.is_cuda();
    let (activation, alpha) = (
        ACTIVATIONS[rng.usize(..ACTIVATIONS.len())],
        [1.0, -0.5][rng.usize(..2)],
    );
    let (has_addend, beta) = (
        !gated && rng.u8(..3) == 0,
        if gated {
            0.0
        } else {
            [0.0, 1.0, 0.5][rng.usize(..3)]
        },
    );
    let columns = n << u8::from(gated);
    let shape = |rows, columns| [&batch[..], &[rows, columns]].concat();

    let [a, mut b] = [shape(m, k), shape(k, columns)]
        .map(|x| TwinView::<T>::strided(stream, &broadcast_from(&x, rng), false, rng));
    if gated {
        let mut of_b = broadcast_from(&shape(1, 1), rng);
        let (rows, is_transposed) = (of_b.len() - 2, rng.bool());
        of_b[rows..].copy_from_slice(&if is_transposed {
            [columns, k]
        } else {
            [k, columns]
        });
        b = TwinView::strided(stream, &of_b, true, rng);
        b.order[rows..].rotate_left(is_transposed.into());
    }
    let mut of_c = broadcast_from(&shape(m, n), rng);
    if has_scales {
        *of_c.last_mut().unwrap() = n;
    }
    let c = TwinView::<O>::strided(stream, &of_c, has_scales, rng);
    let mut d = match keeps_input {
        true => TwinView::<O>::dense(stream, &shape(m, n), rng),
        false => TwinView::strided(stream, &shape(m, n), gated || has_scales, rng),
    };
    let mut e = TwinView::<O>::dense(stream, &shape(m, columns), rng);
    let bias_shape = if bias_is_of_rows {
        [m, 1]
    } else {
        [1, columns]
    };
    let bias = TwinView::<B>::dense(stream, &bias_shape, rng);
    let scales = TwinView::<f32>::dense(stream, &[columns], rng);
    let scalars = stream.upload(&[0.5f32, -2.0, 0.25], [3]).unwrap();
    let mut amax = TwinView::<f32>::dense(stream, &[1], rng);

    let mut x = ArrayD::zeros(shape(m, columns));
    let (of_a, of_b) = (a.on_host(), b.on_host());
    product(
        of_a.broadcast(shape(m, k)).unwrap(),
        of_b.broadcast(shape(k, columns)).unwrap(),
        x.view_mut(),
    );
    x *= if has_scalars { -alpha } else { alpha };
    if has_scales {
        x *= &scales.host;
    }
    if beta != 0.0 {
        x += &(&if has_addend { c.on_host() } else { d.on_host() } * beta);
    }
    if has_bias {
        x += &bias.host;
    }
    let mut y = x.mapv(|x| activate(activation, x));
    if gated && n > 0 {
        let half = |array: &ArrayD<f64>, first| {
            array
                .slice_axis(Axis(batch.len() + 1), Slice::new(first, None, 2))
                .to_owned()
        };
        y = half(&y, 0) * half(&x, 1);
    }
    d.on_host_mut()
        .assign(&(&y * if has_scalars { 0.25 } else { 1.0 }));

    // The call broadcasts the leading axes itself.
    fn matrices<T: TestElement>(
        twin: &TwinView<T>,
        sizes: [usize; 2],
    ) -> tensile_rt::DeviceView<'_, T> {
        let view = twin.view();
        view.broadcast([&view.shape()[..view.shape().len() - 2], &sizes].concat())
            .unwrap()
    }
    let (a, b, output) = (
        matrices(&a, [m, k]),
        matrices(&b, [k, columns]),
        d.view_mut(),
    );
    let case = format!("seed {seed}: {a:?} times {b:?} into {output:?}");
    let mut call = gpu.matmul(a, b, output).alpha(alpha).beta(beta);
    call = if gated {
        call.gated(activation)
    } else {
        call.activation(activation)
    };
    if has_addend {
        call = call.plus(c.view());
    }
    if has_bias {
        call = if bias_is_of_rows {
            call.row_bias(bias.view())
        } else {
            call.bias(bias.view())
        };
    }
    if has_scales {
        call = call.column_scales(scales.view());
    }
    if has_scalars {
        let nth = |nth| scalars.view().select(0, nth).unwrap();
        call = call.scale_a(nth(0)).scale_b(nth(1)).scale_output(nth(2));
    }
    if keeps_input {
        e.host.assign(&x);
        call = call.pre_activation(e.view_mut());
    }
    if has_amax {
        amax.host.fill(y.fold(0.0, |most, y| y.abs().max(most)));
        call = call.amax(amax.view_mut());
    }
    call.run().unwrap_or_else(|error| panic!("{error}: {case}"));
    let slack = SLACK * x.fold(1.0, |most, x| x.abs().max(most));
    d.assert_same(slack, &case);
    e.assert_same(slack, &case);
    amax.assert_same(SLACK, &case);
}

fn check_many<T, O, B>(target: &str)
where
    T: TestElement + MultipliesTo<O, Compute = f32>,
    O: TestElement,
    B: TestElement + BiasFor<T, O>,
{
    let setting = std::env::var("RANDOM_PRODUCTS").unwrap_or("1,100".into());
    let words = Vec::from_iter(setting.split(','));
    let [seed, count] = [0, 1].map(|nth| words[nth].parse::<u64>().unwrap());
    let (library, device) = match words[2..] {
        [device, library] => (
            Library::open(library).unwrap(),
            Device::open(device).unwrap(),
        ),
        _ => TestLogic::new().with_defaults(target, |builder| {
            builder.only_types(ElementTypes::new(T::TYPE, O::TYPE, DataType::F32));
        }),
    };
    let gpu = Handle::new(&library, &device.stream().unwrap()).unwrap();
    let mut rng = Rng::with_seed(seed + u64::from(T::TYPE.letter().as_bytes()[0]) * 1000);
    (0..count).for_each(|_| check::<T, O, B>(&gpu, rng.u64(..)));
}

#[test]
fn products_of_f32_agree_with_ndarray() {
    check_many::<f32, f32, f32>("gfx1030");
}

#[test]
fn products_of_f16_agree_with_ndarray() {
    check_many::<f16, f16, f16>("gfx1100");
}

#[test]
fn products_of_bf16_agree_with_ndarray() {
    check_many::<bf16, f32, bf16>("gfx942");
}
