//! Reads a model's weights from a file of safetensors, and puts its matrices on the device.

use anyhow::{Context, Result, bail, ensure};
use safetensors::{Dtype, SafeTensors};
use tensile_rt::{DeviceArray, Stream, bf16, f16};

use crate::Config;

/// The weights of one transformer block. Each matrix is `[outputs, inputs]`, as in PyTorch.
pub struct Layer {
    pub attention_norm: Vec<bf16>,
    /// The rows of the queries, then those of the keys and of the values.
    pub qkv: DeviceArray<bf16>,
    pub output: DeviceArray<bf16>,
    pub mlp_norm: Vec<bf16>,
    /// The rows of the gate and of the up projection in turn.
    pub gate_up: DeviceArray<bf16>,
    pub down: DeviceArray<bf16>,
}

pub struct Weights {
    pub embeddings: Vec<bf16>,
    pub layers: Vec<Layer>,
    pub norm: Vec<bf16>,
    pub head: DeviceArray<bf16>,
}

impl Weights {
    pub fn load(file: &[u8], config: &Config, stream: &Stream) -> Result<Self> {
        let file = SafeTensors::deserialize(file)?;
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let [shared, _, head] = config.heads();
        let matrix = |name: &str, shape: [usize; 2]| -> Result<_> {
            Ok(stream.upload(&read(&file, name, &shape)?, shape)?)
        };
        let layer = |number| -> Result<_> {
            let name = |part| format!("model.layers.{number}.{part}");
            let mut qkv = read(&file, &name("self_attn.q_proj"), &[width, width])?;
            for part in ["self_attn.k_proj", "self_attn.v_proj"] {
                qkv.extend(read(&file, &name(part), &[shared * head, width])?);
            }
            let gate = matrix(&name("mlp.gate_proj"), [inner, width])?;
            let up = matrix(&name("mlp.up_proj"), [inner, width])?;
            Ok(Layer {
                attention_norm: read(&file, &name("input_layernorm"), &[width])?,
                qkv: stream.upload(&qkv, [qkv.len() / width, width])?,
                output: matrix(&name("self_attn.o_proj"), [width, width])?,
                mlp_norm: read(&file, &name("post_attention_layernorm"), &[width])?,
                gate_up: stream.interleave(&gate, &up)?,
                down: matrix(&name("mlp.down_proj"), [width, inner])?,
            })
        };
        let (embeddings, table) = ("model.embed_tokens", [config.vocab_size, width]);
        Ok(Weights {
            embeddings: read(&file, embeddings, &table)?,
            layers: (0..config.num_hidden_layers)
                .map(layer)
                .collect::<Result<_>>()?,
            norm: read(&file, "model.norm", &[width])?,
            head: matrix(
                if config.tie_word_embeddings {
                    embeddings
                } else {
                    "lm_head"
                },
                table,
            )?,
        })
    }
}

/// Returns a module's weights in bf16, after checking their shape.
fn read(file: &SafeTensors<'_>, module: &str, shape: &[usize]) -> Result<Vec<bf16>> {
    let name = format!("{module}.weight");
    let tensor = file
        .tensor(&name)
        .with_context(|| format!("there is no {name}"))?;
    let own = tensor.shape();
    ensure!(
        own == shape,
        "{name} has the shape {own:?}, but the config gives {shape:?}"
    );
    let (halves, singles) = (
        tensor.data().as_chunks().0.iter(),
        tensor.data().as_chunks().0.iter(),
    );
    Ok(match tensor.dtype() {
        Dtype::BF16 => halves.map(|&x| bf16::from_le_bytes(x)).collect(),
        Dtype::F16 => halves
            .map(|&x| bf16::from_f32(f16::from_le_bytes(x).into()))
            .collect(),
        Dtype::F32 => singles
            .map(|&x| bf16::from_f32(f32::from_le_bytes(x)))
            .collect(),
        other => bail!("{name} is of {other}, but must be of BF16, F16 or F32"),
    })
}
