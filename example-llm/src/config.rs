//! Reads a model's `config.json`.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

/// The sizes and constants of a model.
#[derive(Clone, Debug, Deserialize)]
pub struct Config {
    pub(crate) vocab_size: usize,
    pub(crate) hidden_size: usize,
    pub(crate) intermediate_size: usize,
    pub(crate) num_hidden_layers: usize,
    pub(crate) num_attention_heads: usize,
    pub(crate) num_key_value_heads: usize,
    pub(crate) max_position_embeddings: usize,
    pub(crate) rms_norm_eps: f32,
    pub(crate) rope_theta: f32,
    #[serde(default)]
    pub(crate) tie_word_embeddings: bool,
    /// One token, or a list of them.
    #[serde(default)]
    eos_token_id: Value,
}

impl Config {
    /// Parses the file's text, and refuses a model that this program would compute wrongly.
    pub fn parse(text: &str) -> Result<Self> {
        let mut file: Value = serde_json::from_str(text)?;
        let assumed = [
            ("/model_type", json!("llama")),
            ("/hidden_act", json!("silu")),
            ("/attention_bias", json!(false)),
            ("/mlp_bias", json!(false)),
            ("/rope_scaling", Value::Null),
            ("/rope_parameters/rope_type", json!("default")),
        ];
        for (key, value) in assumed {
            let given = file.pointer(key).unwrap_or(&value);
            ensure!(
                *given == value,
                "`{}` is {given}, but only {value} is supported",
                &key[1..]
            );
        }
        // From version 5 on, `transformers` writes it here.
        if let Some(theta) = file.pointer("/rope_parameters/rope_theta").cloned() {
            file["rope_theta"] = theta;
        }
        let config: Config = serde_json::from_value(file)?;
        let (width, heads, shared) = (
            config.hidden_size,
            config.num_attention_heads,
            config.num_key_value_heads,
        );
        ensure!(
            width.min(heads) > 0
                && heads.is_multiple_of(shared)
                && width.is_multiple_of(heads.saturating_mul(2)),
            "a width of {width} does not divide into {heads} heads of even size with {shared} keys"
        );
        ensure!(config.intermediate_size > 0, "`intermediate_size` is 0");
        Ok(config)
    }

    /// Whether this token ends the text.
    pub fn is_end(&self, token: u32) -> bool {
        let ends = &self.eos_token_id;
        *ends == token || ends.as_array().is_some_and(|x| x.contains(&token.into()))
    }

    /// Returns the heads of keys, the queries that share each, and the size of a head.
    pub(crate) fn heads(&self) -> [usize; 3] {
        let (heads, shared) = (self.num_attention_heads, self.num_key_value_heads);
        [shared, heads / shared, self.hidden_size / heads]
    }
}
