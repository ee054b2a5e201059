//! Runs the model's forward pass, and keeps the keys and values of earlier tokens.

use anyhow::{Context, Result, ensure};
use tensile_rt::{Activation, DeviceArray, Handle, Stream, WeightFormat, bf16};

use crate::weights::{Layer, Weights};
use crate::{Config, LIBRARY, host};

/// A model on a device, and the text that it has seen.
pub struct Model {
    gpu: Handle<'static>,
    config: Config,
    weights: Weights,
    /// For each layer: `[token, keys or values, head, 1, element]`.
    caches: Vec<DeviceArray<bf16>>,
    /// The tokens that the caches hold, and have room for.
    seen: usize,
    room: usize,
}

impl Model {
    /// Loads the bytes of `model.safetensors`, with room for a text of `room` tokens. With a
    /// format, it quantises the matrices.
    pub fn load(
        stream: &Stream,
        config: &Config,
        file: &[u8],
        room: usize,
        format: Option<WeightFormat>,
    ) -> Result<Self> {
        let most = config.max_position_embeddings;
        ensure!(
            room <= most,
            "the text would have {room} tokens, but the model takes {most}"
        );
        let weights = Weights::load(file, config, stream, format)?;
        let [heads, _, size] = config.heads();
        let cache = |_| stream.zeros([room, 2, heads, 1, size]);
        Ok(Model {
            gpu: Handle::new(&LIBRARY, stream)?,
            config: config.clone(),
            caches: weights.layers.iter().map(cache).collect::<Result<_, _>>()?,
            weights,
            seen: 0,
            room,
        })
    }

    /// Appends tokens to the text, and returns the logits of the token after them.
    pub fn forward(&mut self, tokens: &[u32]) -> Result<Vec<f32>> {
        ensure!(!tokens.is_empty(), "there are no tokens to continue from");
        ensure!(
            self.seen + tokens.len() <= self.room,
            "the text is too long"
        );
        let (stream, width) = (self.gpu.stream(), self.config.hidden_size);
        let mut x = Vec::new();
        for &token in tokens {
            let row = self.weights.embeddings.chunks(width).nth(token as usize);
            let row = row.with_context(|| format!("the model has no token {token}"))?;
            x.extend(row.iter().map(|x| x.to_f32()));
        }
        let mut x = stream.upload(&x, [tokens.len(), width])?;
        let pass = ForwardPass {
            gpu: &self.gpu,
            config: &self.config,
            past: self.seen,
            new: tokens.len(),
        };
        for (layer, cache) in self.weights.layers.iter().zip(&mut self.caches) {
            pass.block(layer, cache, &mut x)?;
        }
        self.seen += tokens.len();

        let x = pass.norm(&x, &self.weights.norm)?;
        let mut logits = stream.zeros([1, self.config.vocab_size])?;
        let last = x.view().slice(0, tokens.len() - 1..)?;
        self.gpu
            .linear(last, &self.weights.head, &mut logits)
            .run()?;
        Ok(logits.to_vec()?)
    }
}

/// A pass over `new` tokens, which follow `past` others.
struct ForwardPass<'a> {
    gpu: &'a Handle<'a>,
    config: &'a Config,
    past: usize,
    new: usize,
}

impl ForwardPass<'_> {
    /// Adds a transformer block's attention and its MLP to the residual stream `x`.
    #[rustfmt::skip]
    fn block(&self, layer: &Layer, cache: &mut DeviceArray<bf16>, x: &mut DeviceArray<f32>) -> Result<()> {
        let (gpu, stream, new, all) = (self.gpu, self.gpu.stream(), self.new, self.past + self.new);
        let [heads, group, size] = self.config.heads();

        let mut qkv = stream.zeros([new, layer.qkv.shape()[0]])?;
        gpu.linear(&self.norm(x, &layer.attention_norm)?, &layer.qkv, &mut qkv).run()?;
        let queries = self.rotate_and_cache(&qkv, cache)?;

        // Each of these has the axes [head, query of its group, token, element].
        let queries = queries.view().permute([1, 2, 0, 3])?;
        let cached = cache.view().slice(0, ..all)?.permute([1, 2, 3, 0, 4])?;
        let (keys, values) = (cached.select(0, 0)?, cached.select(0, 1)?);
        let mut scores = stream.zeros([heads, group, new, all])?;
        gpu.matmul(queries, keys.t(), &mut scores).alpha((size as f32).powf(-0.5)).run()?;
        let mut mixed = stream.zeros::<bf16>([new, heads * group * size])?;
        let by_head = mixed.view_mut().reshape([new, heads, group, size])?.permute([1, 2, 0, 3])?;
        gpu.matmul(&self.softmax(&scores)?, values, by_head).run()?;
        gpu.linear(&mixed, &layer.output, &mut *x).beta(1).run()?;

        let (input, mut hidden) = (self.norm(x, &layer.mlp_norm)?, stream.zeros::<bf16>([new, layer.down.shape()[1]])?);
        gpu.linear(&input, &layer.gate_up, &mut hidden).gated(Activation::Silu).run()?;
        Ok(gpu.linear(&hidden, &layer.down, x).beta(1).run()?)
    }

    fn norm(&self, x: &DeviceArray<f32>, weights: &[bf16]) -> Result<DeviceArray<bf16>> {
        let mut rows = x.to_vec()?;
        host::rms_norm(&mut rows, weights, self.config.rms_norm_eps);
        Ok(self.gpu.stream().upload(&host::narrow(&rows), x.shape())?)
    }

    /// Applies RoPE, appends the keys and values to the cache, and returns the queries.
    fn rotate_and_cache(
        &self,
        qkv: &DeviceArray<f32>,
        cache: &mut DeviceArray<bf16>,
    ) -> Result<DeviceArray<bf16>> {
        let (stream, [heads, group, size]) = (self.gpu.stream(), self.config.heads());
        let (mut queries, mut keys_and_values) = (Vec::new(), Vec::new());
        for (position, row) in (self.past..).zip(qkv.to_vec()?.chunks_mut(qkv.shape()[1])) {
            for head in row.chunks_mut(size).take(heads * group + heads) {
                host::rotate(head, position, self.config.rope_theta);
            }
            queries.extend(host::narrow(&row[..heads * group * size]));
            keys_and_values.extend(host::narrow(&row[heads * group * size..]));
        }
        let place = cache.view_mut().slice(0, self.past..self.past + self.new)?;
        stream.write(&keys_and_values, place)?;
        Ok(stream.upload(&queries, [self.new, heads, group, size])?)
    }

    /// Lets each token attend to itself and to those before it.
    fn softmax(&self, scores: &DeviceArray<f32>) -> Result<DeviceArray<bf16>> {
        let mut rows = scores.to_vec()?;
        for (number, row) in rows.chunks_mut(self.past + self.new).enumerate() {
            host::softmax(row, self.past + number % self.new + 1);
        }
        Ok(self
            .gpu
            .stream()
            .upload(&host::narrow(&rows), scores.shape())?)
    }
}
