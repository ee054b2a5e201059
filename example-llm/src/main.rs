//! Continues a prompt, with the likeliest token at each step.

mod files;

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use example_llm::{Config, Model};
use files::read;
use tensile_rt::{Device, WeightFormat};
use tokenizers::Tokenizer;

/// Continues a prompt with a language model of Llama's architecture.
#[derive(Parser)]
struct Arguments {
    /// A GPU such as hip:0 or cuda:0, or the simulator, as in sim:gfx1100.
    #[arg(long, default_value = "hip:0")]
    device: String,
    /// A model of the Hugging Face hub, or a folder with its config.json, tokenizer.json and
    /// model.safetensors.
    #[arg(long, default_value = "HuggingFaceTB/SmolLM2-135M-Instruct")]
    model: String,
    /// The text to continue.
    #[arg(long)]
    prompt: String,
    /// The most tokens to add.
    #[arg(long, default_value_t = 16)]
    tokens: usize,
    /// Quantises the weights to this format, such as q8_0 or int4. A matrix whose rows are not
    /// whole blocks of it takes q8_0.
    #[arg(long, value_name = "FORMAT")]
    weights: Option<WeightFormat>,
    /// A new file that gets the tokens and each step's logits, as JSON.
    #[arg(long, value_name = "FILE")]
    logits: Option<PathBuf>,
}

fn main() -> Result<()> {
    let Arguments {
        device,
        model,
        prompt,
        tokens: count,
        weights: format,
        logits: dump,
    } = Arguments::parse();
    let stream = Device::open(&device)?.stream()?;
    if let Some(path) = &dump {
        ensure!(!path.exists(), "{} exists already", path.display());
    }
    let config = Config::parse(&String::from_utf8(read(&model, "config.json")?)?)
        .context("cannot use config.json")?;
    let tokenizer = Tokenizer::from_bytes(read(&model, "tokenizer.json")?)
        .map_err(|error| anyhow!("cannot use tokenizer.json: {error}"))?;
    let mut tokens = tokenizer
        .encode(prompt, true)
        .map_err(|x| anyhow!(x))?
        .get_ids()
        .to_vec();
    ensure!(!tokens.is_empty(), "the prompt is empty");
    let (weights, room) = (
        read(&model, "model.safetensors")?,
        tokens.len().saturating_add(count),
    );
    let mut model =
        Model::load(&stream, &config, &weights, room, format).context("cannot load the model")?;
    drop(weights);

    let (mut text, mut steps, mut seen) = (tokenizer.decode_stream(true), Vec::new(), 0);
    for _ in 0..count {
        let logits = model.forward(&tokens[seen..])?;
        let best = (0..).zip(&logits).max_by(|a, b| a.1.total_cmp(b.1));
        let token = best.context("the model has no tokens")?.0;
        seen = tokens.len();
        tokens.push(token);
        steps.extend(dump.is_some().then_some(logits));
        if config.is_end(token) {
            break;
        }
        let mut out = std::io::stdout();
        write!(
            out,
            "{}",
            text.step(token)
                .map_err(|x| anyhow!(x))?
                .unwrap_or_default()
        )?;
        out.flush()?;
    }
    writeln!(std::io::stdout())?;
    if let Some(path) = dump {
        let json = serde_json::json!({"tokens": tokens, "logits": steps}).to_string();
        let written = fs::File::create_new(&path).and_then(|mut x| x.write_all(json.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
