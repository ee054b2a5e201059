//! Weights with 2:4 sparsity, through the typed API.

use fastrand::Rng;
use tensile_build::Builder;
use tensile_rt::DataType::{F16, F32};
use tensile_rt::weights::{compress, prune};
use tensile_rt::{
    Activation, ElementTypes, F8E4M3, F8E4M3Fnuz, Handle, Library, Mistake, Operand, SparseArray,
    f16,
};

use crate::arrays::mistake;
use crate::logic::{TestLogic, assert_fails, sim};

fn library(targets: &[&str]) -> Library {
    let built = TestLogic::new().with_defaults(targets[0], |builder| {
        targets[1..]
            .iter()
            .for_each(|more| _ = builder.target(more));
        builder.only_types(ElementTypes::new(F16, F32, F32));
        builder.only_transposes(true, false).sparse(Operand::A);
    });
    built.0
}

fn draw(count: usize, seed: u64) -> Vec<f16> {
    let mut rng = Rng::with_seed(seed);
    Vec::from_iter((0..count).map(|_| f16::from(rng.i8(-4..5))))
}

#[test]
fn pruning_keeps_the_two_largest_of_four() {
    let mut weights = [1, -128, 3, 2, 5, 5, 5, 0];
    prune::<i8>(&mut weights, 8).unwrap();
    assert_eq!(weights, [0, -128, 3, 0, 5, 5, 0, 0]);
    let compressed = compress(&weights, 8).unwrap();
    assert_eq!(compressed.values, [-128, 3, 5, 5]);
    assert_eq!(compressed.metadata, [0b0100_1001]);

    let lone = compress::<i8>(&[0, 0, 0, 7, 0, 0, 0, 0], 8).unwrap();
    assert_eq!(
        (lone.values, lone.metadata),
        (vec![0, 7, 0, 0], vec![0b0100_1100])
    );
}

#[test]
fn a_matrix_that_is_not_sparse_is_an_error_that_names_the_place() {
    let mut weights = [f16::NEG_ZERO; 48];
    weights[29..32].copy_from_slice(&[f16::ONE, f16::NAN, f16::MIN_POSITIVE_SUBNORMAL]);
    assert_fails(
        compress(&weights, 16),
        &["in row 1, more than two of columns 12 to 15"],
    );
    assert_fails(compress(&weights, 12), &["a row has 12 weights"]);
    assert_fails(
        prune(&mut weights, 40),
        &["there are 48, which is not whole rows"],
    );
    // These bits are a zero in one format, and NaN in the other.
    assert!(compress(&[F8E4M3(0x80); 8], 8).is_ok());
    assert_fails(compress(&[F8E4M3Fnuz(0x80); 8], 8), &["columns 0 to 3"]);
}

#[test]
fn a_layer_with_sparse_weights_equals_the_dense_one() {
    for target in ["gfx942", "gfx1201"] {
        let library = library(&[target]);
        let gpu = Handle::new(&library, &sim(target).stream().unwrap()).unwrap();
        let stream = gpu.stream();
        for [tokens, outputs, inputs] in [[1, 2, 8], [19, 70, 200], [3, 6, 0], [0, 6, 8]] {
            let mut weights = draw(outputs * inputs, 1);
            prune(&mut weights, inputs).unwrap();
            let sparse = stream.upload_sparse(&weights, [outputs, inputs]).unwrap();
            let dense = stream.upload(&weights, [outputs, inputs]).unwrap();
            let x = stream
                .upload(&draw(tokens * inputs, 2), [tokens, inputs])
                .unwrap();
            let bias = stream.upload(&draw(outputs, 3), [outputs]).unwrap();
            for is_gated in [false, true] {
                let results = [(&sparse).into(), (&dense).into()].map(
                    |weights: tensile_rt::WeightsView<'_, f16>| {
                        let mut y = stream
                            .zeros::<f32>([tokens, outputs >> usize::from(is_gated)])
                            .unwrap();
                        let layer = gpu.linear(&x, weights, &mut y).bias(&bias);
                        let layer = if is_gated {
                            layer.gated(Activation::Relu)
                        } else {
                            layer
                        };
                        layer.run().unwrap();
                        stream.download(&y).unwrap()
                    },
                );
                assert_eq!(
                    results[0], results[1],
                    "{target} {tokens} {outputs} {inputs}"
                );
                assert!(tokens < 2 || results[0].iter().any(|&y| y != 0.0));
            }
        }
    }
}

#[test]
fn a_card_without_the_instructions_is_an_error_that_says_so() {
    let library = library(&["gfx1100", "gfx1201"]);
    let gpu = Handle::new(&library, &sim("gfx1100").stream().unwrap()).unwrap();
    let stream = gpu.stream();
    let weights = stream.upload_sparse(&[f16::ZERO; 16], [2, 8]).unwrap();
    let (x, mut y) = (
        stream.zeros::<f16>([1, 8]).unwrap(),
        stream.zeros::<f32>([1, 2]).unwrap(),
    );
    assert_fails(
        gpu.linear(&x, &weights, &mut y).run(),
        &["gfx1100 has no sparse matrix instructions"],
    );

    let folder = tempfile::tempdir().unwrap();
    let built = Builder::new()
        .target("gfx90a")
        .sparse(Operand::A)
        .out_dir(folder.path())
        .try_compile("x");
    assert!(
        built
            .unwrap_err()
            .to_string()
            .contains("no sparse matrix instructions on gfx90a")
    );

    let parts = SparseArray::from_parts(x, stream.zeros([1, 1]).unwrap());
    assert_eq!(mistake(parts), Mistake::Shape);
}
