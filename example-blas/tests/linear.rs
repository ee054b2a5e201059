//! The fused linear layer, on the simulator.

use example_blas::{Activation, Blas, LIBRARY, Linear, check, f16};

fn simulators() -> Vec<Blas> {
    let open = |target| Blas::open(&format!("sim:{target}")).unwrap();
    LIBRARY.targets().unwrap().iter().map(open).collect()
}

#[test]
fn layers_are_right_alone_and_in_a_group() {
    let experts = [[70, 37, 21], [9, 0, 8], [130, 3, 100]];
    for mut blas in simulators() {
        for sizes in [&[[1, 1, 1]][..], &[[70, 37, 21]], &[[9, 8, 4100]], &experts] {
            let accuracy = check::linear(&mut blas, sizes).unwrap();
            assert!(
                accuracy.is_within_bound(),
                "{}: {sizes:?}: {accuracy:?}",
                blas.device()
            );
        }
    }
}

#[test]
fn a_bad_layer_is_an_error_and_changes_nothing() {
    let mut blas = simulators().remove(0);
    let stream = blas.stream().clone();
    let halves = |numbers: &[f32], shape: [usize; 2]| {
        let numbers = Vec::from_iter(numbers.iter().copied().map(f16::from_f32));
        stream.upload(&numbers, shape).unwrap()
    };
    let mut layer = Linear {
        weights: halves(&[1.0, 2.0, 3.0, -4.0, -5.0, -6.0], [2, 3]),
        bias: blas.upload(&[0.5f32, 1.0]).unwrap(),
        activation: Activation::Relu,
    };
    let (x, mut y) = (halves(&[1.0, 0.0, 2.0], [1, 3]), halves(&[9.0; 2], [1, 2]));
    blas.linear(&layer, &x, &mut y).unwrap();

    let ragged = halves(&[1.0; 4], [1, 4]);
    let mut refuses = |layer: &Linear<f16, f32>, x, cause| {
        let error = blas.linear(layer, x, &mut y).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    };
    refuses(&layer, &ragged, "cannot multiply [1, 4] by [3, 2]");
    layer.bias = stream.zeros([1]).unwrap();
    refuses(&layer, &x, "the bias must have 2 elements");
    assert_eq!(y.to_vec().unwrap(), [7.5, 0.0].map(f16::from_f32));
}
