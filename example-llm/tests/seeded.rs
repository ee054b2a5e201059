//! A small model with seeded weights gives the logits of a plain forward pass on the CPU, in f64.
//!
//! It runs on the simulator for each target, or on the device that `LLM_DEVICE` names.

use std::collections::HashMap;
use std::ops::Range;

use example_llm::{Config, LIBRARY, Model};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use tensile_rt::weights::{dequantise, quantise};
use tensile_rt::{Device, WeightFormat, bf16};

const WORDS: usize = 101;
const LAYERS: usize = 2;
const HEADS: usize = 6;
const KEYS: usize = 2;
const HEAD: usize = 16;
const WIDTH: usize = HEADS * HEAD;
/// Every format fits the rows of the down projection, and only some fit those of the others.
const INNER: usize = 256;
const THETA: f64 = 1000.0;
/// The share of the logits' range by which the roundings to bf16 between products may move one.
const BOUND: f64 = 0.01;

/// Each module's shape and weights.
type Modules = HashMap<String, (Vec<usize>, Vec<bf16>)>;

fn config() -> Value {
    json!({
        "vocab_size": WORDS, "hidden_size": WIDTH, "intermediate_size": INNER,
        "num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "num_key_value_heads": KEYS,
        "max_position_embeddings": 32, "rms_norm_eps": 1e-5, "rope_theta": THETA,
    })
}

fn modules() -> Modules {
    let (mut rng, mut modules) = (fastrand::Rng::with_seed(1), Modules::new());
    let mut add = |name: String, shape: &[usize]| {
        let number = |_| match shape {
            [_, inputs] => (rng.f32() - 0.5) * (12.0 / *inputs as f32).sqrt(),
            _ => rng.f32() + 0.5,
        };
        let weights = (0..shape.iter().product()).map(number).map(bf16::from_f32);
        modules.insert(name, (shape.to_vec(), weights.collect()));
    };
    add("model.embed_tokens".into(), &[WORDS, WIDTH]);
    add("lm_head".into(), &[WORDS, WIDTH]);
    add("model.norm".into(), &[WIDTH]);
    for layer in 0..LAYERS {
        let mut add = |part, shape: &[usize]| add(format!("model.layers.{layer}.{part}"), shape);
        add("input_layernorm", &[WIDTH]);
        add("self_attn.q_proj", &[WIDTH, WIDTH]);
        add("self_attn.k_proj", &[KEYS * HEAD, WIDTH]);
        add("self_attn.v_proj", &[KEYS * HEAD, WIDTH]);
        add("self_attn.o_proj", &[WIDTH, WIDTH]);
        add("post_attention_layernorm", &[WIDTH]);
        add("mlp.gate_proj", &[INNER, WIDTH]);
        add("mlp.up_proj", &[INNER, WIDTH]);
        add("mlp.down_proj", &[WIDTH, INNER]);
    }
    modules
}

fn file(modules: &Modules) -> Vec<u8> {
    let bytes = |x: &[bf16]| Vec::from_iter(x.iter().flat_map(|x| x.to_le_bytes()));
    let all = Vec::from_iter(modules.iter().map(|(name, x)| (name, &x.0, bytes(&x.1))));
    let views = all.iter().map(|(name, shape, bytes)| {
        let view = TensorView::new(Dtype::BF16, shape.to_vec(), bytes).unwrap();
        (format!("{name}.weight"), view)
    });
    safetensors::serialize(views, None).unwrap()
}

fn zip(a: &[f64], b: &[f64], each: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(&a, &b)| each(a, b)).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    zip(a, b, |a, b| a * b).iter().sum()
}

fn rotated(heads: &[f64], position: usize) -> Vec<f64> {
    let turn = |i: usize| {
        let angle = position as f64 * THETA.powf(-2.0 * (i % (HEAD / 2)) as f64 / HEAD as f64);
        let other = if i % HEAD < HEAD / 2 {
            -heads[i + HEAD / 2]
        } else {
            heads[i - HEAD / 2]
        };
        heads[i] * angle.cos() + other * angle.sin()
    };
    (0..heads.len()).map(turn).collect()
}

/// Returns a module's weights as the model holds them. It looks embeddings up on the host.
fn held(name: &str, shape: &[usize], weights: &[bf16], format: Option<WeightFormat>) -> Vec<f64> {
    let mut weights = Vec::from_iter(weights.iter().map(|x| x.to_f32()));
    if let (&[_, k], Some(format), false) = (shape, format, name.ends_with("embed_tokens")) {
        let format = format
            .row_bytes(k as u64)
            .map_or(WeightFormat::Q8_0, |_| format);
        weights = dequantise(format, &quantise(format, &weights, k).unwrap(), k).unwrap();
    }
    weights.into_iter().map(f64::from).collect()
}

/// Returns the logits after each token. It takes one token at a time.
fn reference(modules: &Modules, tokens: &[u32], format: Option<WeightFormat>) -> Vec<Vec<f64>> {
    let all = modules
        .iter()
        .map(|(name, x)| (&name[..], held(name, &x.0, &x.1, format)));
    let all = HashMap::<_, _>::from_iter(all);
    let weights = |name: &str| &all[name][..];
    let linear = |name: &str, x: &[f64]| {
        Vec::from_iter(weights(name).chunks(x.len()).map(|row| dot(row, x)))
    };
    let norm = |name: &str, x: &[f64]| {
        let root = (dot(x, x) / WIDTH as f64 + 1e-5).sqrt();
        zip(x, weights(name), |x, weight| x / root * weight)
    };
    let mut earlier: Vec<Vec<[Vec<f64>; 2]>> = vec![Vec::new(); LAYERS];
    let step = |(position, &token): (usize, &u32)| {
        let mut x = weights("model.embed_tokens")[token as usize * WIDTH..][..WIDTH].to_vec();
        for (layer, earlier) in earlier.iter_mut().enumerate() {
            let name = |part: &str| format!("model.layers.{layer}.{part}");
            let input = norm(&name("input_layernorm"), &x);
            let [q, k, v] =
                ["q", "k", "v"].map(|x| linear(&name(&format!("self_attn.{x}_proj")), &input));
            earlier.push([rotated(&k, position), v]);
            let mut mixed = Vec::new();
            for (head, query) in rotated(&q, position).chunks(HEAD).enumerate() {
                let first = head / (HEADS / KEYS) * HEAD;
                let weight = |[key, _]: &[Vec<f64>; 2]| {
                    (dot(query, &key[first..]) / (HEAD as f64).sqrt()).exp()
                };
                let total: f64 = earlier.iter().map(weight).sum();
                let element = |i| {
                    earlier
                        .iter()
                        .map(|x| weight(x) / total * x[1][first + i])
                        .sum::<f64>()
                };
                mixed.extend((0..HEAD).map(element));
            }
            x = zip(&x, &linear(&name("self_attn.o_proj"), &mixed), |a, b| a + b);
            let input = norm(&name("post_attention_layernorm"), &x);
            let [gate, up] = ["mlp.gate_proj", "mlp.up_proj"].map(|x| linear(&name(x), &input));
            let hidden = zip(&gate, &up, |gate, up| gate / (1.0 + (-gate).exp()) * up);
            x = zip(&x, &linear(&name("mlp.down_proj"), &hidden), |a, b| a + b);
        }
        linear("lm_head", &norm("model.norm", &x))
    };
    tokens.iter().enumerate().map(step).collect()
}

#[test]
fn the_logits_are_those_of_the_cpu() {
    compare(None, &[0..1, 1..6, 6..7, 7..9]);
}

#[test]
fn the_logits_of_each_format_are_those_of_the_cpu_on_the_same_weights() {
    for &format in WeightFormat::ALL {
        compare(Some(format), &[0..2, 2..3]);
    }
}

/// Compares the logits after each of these steps through a text.
fn compare(format: Option<WeightFormat>, steps: &[Range<usize>]) {
    let (modules, tokens) = (modules(), [5, 99, 17, 0, 42, 42, 7, 100, 63]);
    let tokens = &tokens[..steps[steps.len() - 1].end];
    let (expected, file) = (reference(&modules, tokens, format), file(&modules));
    let config = Config::parse(&config().to_string()).unwrap();
    let simulators = || {
        Vec::from_iter(
            LIBRARY
                .targets()
                .unwrap()
                .iter()
                .map(|x| format!("sim:{x}")),
        )
    };
    for device in std::env::var("LLM_DEVICE").map_or_else(|_| simulators(), |x| vec![x]) {
        let stream = Device::open(&device).unwrap().stream().unwrap();
        let mut model = Model::load(&stream, &config, &file, tokens.len(), format).unwrap();
        for range in steps.iter().cloned() {
            let expected = &expected[range.end - 1];
            let found = model.forward(&tokens[range]).unwrap();
            let (least, most) = expected
                .iter()
                .fold((0f64, 0f64), |x, &y| (x.0.min(y), x.1.max(y)));
            let errors = found
                .iter()
                .zip(expected)
                .map(|(&x, y)| (f64::from(x) - y).abs());
            let share = errors.max_by(f64::total_cmp).unwrap() / (most - least);
            println!(
                "{device}, {format:?}: the logits are off by {:.2}% of their range",
                100.0 * share
            );
            assert!(found.len() == WORDS && share < BOUND);
        }
        assert!(model.forward(&[1]).is_err(), "the text is full");
    }
}

#[test]
fn another_architecture_is_refused_by_its_key() {
    for (key, value, words) in [
        ("model_type", json!("gpt2"), "`model_type`"),
        ("rope_scaling", json!({"factor": 8}), "`rope_scaling`"),
        ("num_key_value_heads", json!(0), "with 0 keys"),
        ("num_attention_heads", json!(0), "0 heads"),
    ] {
        let mut config = config();
        config[key] = value;
        let error = Config::parse(&config.to_string()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
