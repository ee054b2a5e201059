//! Quantised weights and experts, through the typed API.

use std::sync::LazyLock;

use fastrand::Rng;
use tensile_rt::DataType::{F16, F32};
use tensile_rt::WeightFormat::{self, Int4, Int4G32, Int8, Q4K, Q8_0};
use tensile_rt::weights::{Checkpoint, CheckpointLayout, dequantise, pack_integers, quantise};
use tensile_rt::{
    Activation, DataType, DeviceArray, ElementTypes, Handle, Library, Mistake, Problem,
    QuantisedArray, Transpose, WeightsView, f16,
};
use tensile_tests::allocations;

use crate::arrays::mistake;
use crate::logic::{TestLogic, assert_fails, sim};
use crate::product::launch_count;

const K: usize = 256;

fn library(experts: bool, formats: &[WeightFormat]) -> Library {
    let built = TestLogic::new().with_defaults("gfx1100", |builder| {
        builder.only_types(ElementTypes::new(F16, F32, F32));
        builder.only_transposes(true, false).experts(experts);
        formats.iter().for_each(|&x| _ = builder.weights(x));
    });
    built.0
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| library(true, &[Q8_0, Q4K]));

fn handle() -> Handle<'static> {
    Handle::new(&LIBRARY, &sim("gfx1100").stream().unwrap()).unwrap()
}

/// Draws numbers from -1 to 1 that are exact in f16.
fn draw(count: usize, seed: u64) -> Vec<f32> {
    let mut rng = Rng::with_seed(seed);
    Vec::from_iter((0..count).map(|_| f32::from(rng.i8(..)) / 128.0))
}

fn halves(gpu: &Handle<'_>, numbers: &[f32], shape: &[usize]) -> DeviceArray<f16> {
    let numbers = Vec::from_iter(numbers.iter().map(|&x| f16::from_f32(x)));
    gpu.stream().upload(&numbers, shape).unwrap()
}

/// Returns weights on the device, and their values.
fn quantised(
    gpu: &Handle<'_>,
    format: WeightFormat,
    shape: &[usize],
) -> (QuantisedArray, Vec<f32>) {
    let bytes = quantise(format, &draw(shape.iter().product(), 1), K).unwrap();
    let array = gpu.stream().upload_weights(format, &bytes, shape).unwrap();
    (array, dequantise(format, &bytes, K).unwrap())
}

fn apply(weights: &[f32], token: &[f32]) -> Vec<f32> {
    let dot = |row: &[f32]| row.iter().zip(token).map(|(w, x)| w * x).sum();
    weights.chunks(K).map(dot).collect()
}

/// The bound allows for the rounding of weights to f16.
fn assert_near(found: &[f32], expected: &[f32]) {
    assert_eq!(found.len(), expected.len());
    for (at, (x, y)) in found.iter().zip(expected).enumerate() {
        assert!(
            (x - y).abs() < 0.01 * (1.0 + y.abs()),
            "{at}: {x} is not {y}"
        );
    }
}

#[test]
fn a_layer_streams_its_weights_for_one_token_and_fuses_a_gate_for_any_number() {
    let gpu = handle();
    for (format, tokens) in [(Q8_0, 1), (Q4K, 1), (Q4K, 3), (Q8_0, 70)] {
        let (weights, values) = quantised(&gpu, format, &[22, K]);
        let (x, bias) = (draw(tokens * K, 2), draw(22, 3));
        let (input, of_bias) = (halves(&gpu, &x, &[tokens, K]), halves(&gpu, &bias, &[22]));
        let mut y = gpu.stream().zeros::<f32>([tokens, 11]).unwrap();
        let layer = gpu.linear(&input, &weights, &mut y).bias(&of_bias);
        layer.gated(Activation::Relu).run().unwrap();
        let expected = x.chunks(K).flat_map(|token| {
            let sums = Vec::from_iter(apply(&values, token).iter().zip(&bias).map(|(x, y)| x + y));
            Vec::from_iter(sums.chunks(2).map(|pair| pair[0].max(0.0) * pair[1]))
        });
        assert_near(&y.to_vec().unwrap(), &Vec::from_iter(expected));
    }
    let shape = [4096, 16 * K];
    let bytes = gpu.stream().zeros::<u8>([shape[0], 16 * 144]).unwrap();
    let weights = WeightsView::quantised(Q4K, &bytes).unwrap();
    let x = gpu.stream().zeros::<f16>([shape[1]]).unwrap();
    let mut y = gpu.stream().zeros::<f32>([shape[0]]).unwrap();
    let plan = gpu.linear(&x, weights, &mut y).plan().unwrap();
    assert!(plan.solution().unwrap().size_mapping().streams);
}

#[test]
fn one_plan_follows_any_routing_and_leaves_the_rows_after_the_last_end() {
    const TOKENS: usize = 40;
    let (gpu, shape) = (handle(), [4, 18, K]);
    let (packed, of_packed) = quantised(&gpu, Q8_0, &shape);
    let of_plain = draw(of_packed.len(), 4);
    let plain = halves(&gpu, &of_plain, &shape);
    let (x, bias) = (draw(TOKENS * K, 2), draw(4 * 18, 3));
    let (input, of_bias) = (
        halves(&gpu, &x, &[TOKENS, K]),
        halves(&gpu, &bias, &[4, 18]),
    );
    for (weights, values) in [
        (WeightsView::from(&packed), of_packed),
        ((&plain).into(), of_plain),
    ] {
        for ends in [[0, 19, 19, 37], [40; 4], [0; 4], [1, 2, 3, 40]] {
            let routing = gpu.stream().upload(&ends, [4]).unwrap();
            let mut y = gpu
                .stream()
                .upload(&[7f32; TOKENS * 18], [TOKENS, 18])
                .unwrap();
            let call = gpu
                .experts(&input, weights, &routing, &mut y)
                .bias(&of_bias);
            let plan = call.plan().unwrap();
            assert_eq!((launch_count(&plan), plan.workspace_size()), (1, 0));
            call.run().unwrap();
            let row = |(number, token)| match ends.iter().position(|&end| number < end) {
                Some(expert) => {
                    let sums = apply(&values[expert * 18 * K..][..18 * K], token);
                    Vec::from_iter(sums.iter().zip(&bias[expert * 18..]).map(|(x, y)| x + y))
                }
                None => vec![7.0; 18],
            };
            let expected = Vec::from_iter((0..).zip(x.chunks(K)).flat_map(row));
            assert_near(&y.to_vec().unwrap(), &expected);
        }
    }
}

#[test]
fn ends_that_make_no_sense_stay_inside_the_arrays() {
    let gpu = handle();
    let (weights, _) = quantised(&gpu, Q8_0, &[4, 18, K]);
    for tokens in [2, 150] {
        let x = gpu.stream().zeros::<f16>([tokens, K]).unwrap();
        for ends in [[0, 1, i32::MAX, 1000], [-1; 4], [0, 0, 0, i32::MIN]] {
            let ends = gpu.stream().upload(&ends, [4]).unwrap();
            let mut y = gpu.stream().zeros::<f32>([tokens, 18]).unwrap();
            gpu.experts(&x, &weights, &ends, &mut y).run().unwrap();
            y.to_vec().unwrap();
        }
    }
}

#[test]
fn a_repeated_call_of_experts_allocates_nothing() {
    let gpu = handle();
    let simulator = gpu.stream().device().simulator().unwrap();
    simulator.intercept(|_, _, _| Ok(Default::default()));
    let (weights, _) = quantised(&gpu, Q8_0, &[2, 8, K]);
    let x = gpu.stream().zeros::<f16>([3, K]).unwrap();
    let ends = gpu.stream().zeros::<i32>([2]).unwrap();
    let mut y = gpu.stream().zeros::<f32>([3, 8]).unwrap();
    let mut call = || {
        let before = allocations::count();
        gpu.experts(&x, &weights, &ends, &mut y).run().unwrap();
        allocations::count() - before
    };
    assert!(call() > 0);
    assert_eq!(call(), 0);
}

#[test]
fn mistakes_and_missing_kernels_are_named() {
    let (gpu, stream) = (handle(), sim("gfx1100").stream().unwrap());
    assert_fails(
        stream.upload_weights(Q4K, &[], [2, 100]),
        &["q4_k", "256", "100"],
    );
    assert_fails(
        stream.upload_weights(Q8_0, &[0; 30], [1, 32]),
        &["34 bytes"],
    );
    assert_fails(quantise(Q8_0, &[f32::NAN; 32], 32), &["not finite"]);
    assert_fails(
        pack_integers(Int4G32, &[8; 32], 32, &[f16::ONE], None),
        &["-8 to 7"],
    );

    let x = gpu.stream().zeros::<f16>([3, K]).unwrap();
    let mut y = gpu.stream().zeros::<f32>([3, 8]).unwrap();
    let (tall, _) = quantised(&gpu, Q8_0, &[9, K]);
    assert_eq!(mistake(gpu.linear(&x, &tall, &mut y).run()), Mistake::Shape);
    let (unbuilt, _) = quantised(&gpu, Int8, &[8, K]);
    assert_fails(gpu.linear(&x, &unbuilt, &mut y).run(), &["--weights int8"]);
    let (experts, _) = quantised(&gpu, Q8_0, &[2, 8, K]);
    let ends = gpu.stream().zeros::<i32>([3]).unwrap();
    assert_eq!(
        mistake(gpu.experts(&x, &experts, &ends, &mut y).run()),
        Mistake::Shape
    );

    let without = library(false, &[]);
    let gpu = Handle::new(&without, gpu.stream()).unwrap();
    let plain = gpu.stream().zeros::<f16>([3, 8, K]).unwrap();
    assert_fails(
        gpu.experts(&x, &plain, &ends, &mut y).run(),
        &["Builder::experts"],
    );
}

#[test]
fn every_format_rounds_to_within_a_step_of_its_codes() {
    let weights = draw(4 * K, 5);
    for &format in WeightFormat::ALL {
        let values = dequantise(format, &quantise(format, &weights, K).unwrap(), K).unwrap();
        let errors = values.iter().zip(&weights).map(|(x, y)| (x - y).abs());
        let step = 4.0 / (1 << format.layout().code_bits()) as f32;
        assert!(errors.fold(0.0, f32::max) <= step, "{format}");
    }
}

/// Packs a layer as AutoGPTQ and AutoAWQ do, and compares the repacked weights with their formula.
#[test]
fn checkpoints_keep_every_weight() {
    use CheckpointLayout::{Awq, Gptq, GptqV2};
    const OUTPUTS: usize = 16;
    for (layout, bits, group, shuffled, format) in [
        (Gptq, 4, 128, false, Int4),
        (Gptq, 4, 32, true, Int4G32),
        (GptqV2, 8, K, false, Int8),
        (Awq, 4, 128, false, Int4),
    ] {
        let (mut rng, per_word, groups) = (Rng::with_seed(6), 32 / bits as usize, K / group);
        let mut table = |lines: usize| {
            let mut line = || [0; OUTPUTS].map(|_| rng.i32(1..1 << bits));
            Vec::from_iter((0..lines).map(|_| line()))
        };
        let (codes, zeros) = (table(K), table(groups));
        let scales = Vec::from_iter(draw(groups * OUTPUTS, 7).into_iter().map(f16::from_f32));
        let mut g_idx = Vec::from_iter((0..K).map(|k| (k / group) as i32));
        if shuffled {
            rng.shuffle(&mut g_idx);
        }
        let word = |number: &dyn Fn(usize) -> i32| {
            (0..per_word).fold(0, |word, nth| word | number(nth) << (nth as u32 * bits))
        };
        let across = |lines: &[[i32; OUTPUTS]], less: i32| {
            let order = |nth: usize| {
                if layout == Awq {
                    [0, 2, 4, 6, 1, 3, 5, 7][nth]
                } else {
                    nth
                }
            };
            let words = lines.as_flattened().chunks(per_word);
            Vec::from_iter(words.map(|numbers| word(&|nth| numbers[order(nth)] - less)))
        };
        let down = codes
            .chunks(per_word)
            .flat_map(|lines| (0..OUTPUTS).map(move |x| word(&|nth| lines[nth][x])));
        let checkpoint = Checkpoint {
            layout,
            bits,
            inputs: K,
            group_size: group,
            qweight: &if layout == Awq {
                across(&codes, 0)
            } else {
                down.collect()
            },
            qzeros: &across(&zeros, (layout == Gptq).into()),
            scales: &scales,
            g_idx: Some(&g_idx),
        };
        assert_eq!(checkpoint.repack().is_err(), shuffled);
        let (weights, order) = checkpoint.repack_sorted().unwrap();
        assert_eq!((weights.format, weights.shape), (format, [OUTPUTS, K]));
        for (at, found) in dequantise(format, &weights.bytes, K)
            .unwrap()
            .into_iter()
            .enumerate()
        {
            let (output, k) = (at / K, order[at % K]);
            let group = g_idx[k] as usize;
            let steps = (codes[k][output] - zeros[group][output]) as f32;
            assert_eq!(found, steps * scales[group * OUTPUTS + output].to_f32());
        }
        let (scales, qzeros) = (&scales[1..], &vec![-1; checkpoint.qzeros.len()]);
        let short = Checkpoint {
            scales,
            ..checkpoint
        };
        assert_eq!(mistake(short.repack_sorted()), Mistake::Shape);
        let ragged = Checkpoint {
            group_size: 192,
            ..checkpoint
        };
        assert_fails(ragged.repack_sorted(), &["not whole groups of 192"]);
        let full = Checkpoint {
            qzeros,
            ..checkpoint
        }
        .repack_sorted();
        match layout {
            Gptq => assert_fails(full, &["output 0 has a zero point of 0 in group 0"]),
            _ => assert!(full.is_ok()),
        }
    }
}

fn layer(tokens: u64, inputs: u64) -> Problem {
    let types = ElementTypes::mixed(DataType::Quantised(Q8_0), F16, F32, F32);
    Problem::gemm(types, Transpose::Yes, Transpose::No, 64, tokens, inputs)
}

#[test]
fn a_member_of_a_group_may_have_no_tokens() {
    let (device, group) = (sim("gfx1100"), [layer(0, 64), layer(3, 64)]);
    assert!(LIBRARY.plan_group(device.hardware(), &group).is_ok());
    assert!(LIBRARY.plan_group(device.hardware(), &group[..1]).is_ok());
}

#[test]
fn the_error_says_why_the_default_kernels_refuse() {
    let far_apart = layer(1, 1 << 30);
    let plan = LIBRARY.plan(sim("gfx1100").hardware(), &far_apart);
    assert_fails(plan, &["the nearest is solution"]);
}
