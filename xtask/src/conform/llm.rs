//! `conform llm`: compares the logits of `example-llm` with those of the `transformers` package.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::support::{CheckOptions, CheckTally, data, tools};

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const PROMPT: &str = "The capital of France is";
const TOKENS: &str = "4";
/// The share of a step's range of logits by which one may differ from that of `transformers` in
/// f32. The example rounds every product's inputs to bf16.
const BOUND: f32 = 0.01;

/// Prints the logits after each token but the last, in f32 and then in bf16.
const REFERENCE: &str = "
import json, sys, torch, transformers
tokens = torch.tensor([json.loads(sys.argv[2])[:-1]])
load = lambda kind: transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=kind)
with torch.no_grad():
    print([load(kind)(tokens).logits[0].tolist() for kind in (torch.float32, torch.bfloat16)])
";

#[derive(clap::Args)]
pub struct LlmArgs {
    /// `--data` is a folder with the model, instead of the hub.
    #[command(flatten)]
    options: CheckOptions,
    /// The simulated cards.
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "gfx942,gfx1100,gfx1151"
    )]
    target: Vec<String>,
}

/// What `example-llm --logits` writes.
#[derive(Deserialize)]
struct LoggedLogits {
    tokens: Vec<u32>,
    logits: Vec<Vec<f32>>,
}

pub fn run(args: &LlmArgs) -> Result<CheckTally> {
    let folder = args
        .options
        .given_data()?
        .map(std::path::absolute)
        .transpose()?;
    let model = folder.map_or(MODEL.into(), |x| x.display().to_string());
    tools::run(Command::new("python3").args(["-c", "import torch, transformers"]))
        .context("this check needs Python 3 with `pip install torch transformers`")?;
    let mut tally = CheckTally::default();
    for target in args.options.draw(args.target.clone()) {
        tally.record(&target, check(&model, &target, &args.target));
    }
    Ok(tally)
}

fn check(model: &str, target: &str, all_targets: &[String]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("logits.json");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args("run --release --manifest-path example-llm/Cargo.toml --".split(' '));
    cargo.args(["--model", model, "--prompt", PROMPT, "--tokens", TOKENS]);
    cargo
        .args(["--device", &format!("sim:{target}"), "--logits"])
        .arg(&file);
    cargo.env("GPU_TARGETS", all_targets.join(";"));
    let text = tools::run(cargo.current_dir(data::workspace()))?;
    ensure!(text.starts_with(" Paris"), "it continues with {text:?}");
    let ours: LoggedLogits = serde_json::from_slice(&fs::read(&file)?)?;

    let mut python = Command::new("python3");
    python.args(["-c", REFERENCE, model, &format!("{:?}", ours.tokens)]);
    let [exact, rounded]: [Vec<Vec<f32>>; 2] = serde_json::from_str(&tools::run(&mut python)?)?;
    let first = exact.len() - ours.logits.len();
    let [error, of_theirs] = [&ours.logits[..], &rounded[first..]].map(|steps| {
        let errors = steps
            .iter()
            .zip(&exact[first..])
            .map(|(x, y)| largest_error(x, y));
        errors.fold(0.0, f32::max)
    });
    let [percent, of_theirs] = [error, of_theirs].map(|share| 100.0 * share);
    println!(
        "{target}: {:?}, off by {percent:.2}% of the range; transformers in bf16 is off by {of_theirs:.2}%",
        text.trim_end()
    );
    ensure!(error <= BOUND, "the bound is {}%", 100.0 * BOUND);
    Ok(())
}

/// Returns the largest difference as a share of the expected range, or infinity for NaN or a
/// missing logit.
fn largest_error(found: &[f32], expected: &[f32]) -> f32 {
    let [least, most] =
        [f32::min, f32::max].map(|pick| expected.iter().copied().fold(f32::NAN, pick));
    let found = found.iter().chain(std::iter::repeat(&f32::NAN));
    let errors = expected
        .iter()
        .zip(found)
        .map(|(x, y)| (x - y).abs().min(f32::INFINITY));
    errors.fold(0.0, f32::max) / (most - least)
}
