//! Reads a model's weights from a file of safetensors, and puts its matrices on the device.

use anyhow::{Context, Result, bail, ensure};
use safetensors::{Dtype, SafeTensors};
use tensile_rt::weights::quantise;
use tensile_rt::{DeviceArray, QuantisedArray, Stream, WeightFormat, WeightsView, bf16, f16};

use crate::Config;

/// Weights of `[outputs, inputs]`, as in PyTorch.
pub enum Matrix {
    Plain(DeviceArray<bf16>),
    Quantised(QuantisedArray),
}

impl Matrix {
    /// Uploads rows of `inputs` weights. If they are not whole blocks of the format, they take
    /// `q8_0`, or else stay in bf16.
    fn new(
        stream: &Stream,
        weights: &[bf16],
        inputs: usize,
        format: Option<WeightFormat>,
    ) -> Result<Self> {
        let shape = [weights.len() / inputs, inputs];
        let mut formats = format.into_iter().flat_map(|x| [x, WeightFormat::Q8_0]);
        let Some(format) = formats.find(|x| x.row_bytes(inputs as u64).is_some()) else {
            return Ok(Matrix::Plain(stream.upload(weights, shape)?));
        };
        let bytes = quantise(
            format,
            &Vec::from_iter(weights.iter().map(|x| x.to_f32())),
            inputs,
        )?;
        Ok(Matrix::Quantised(
            stream.upload_weights(format, &bytes, shape)?,
        ))
    }

    pub fn shape(&self) -> &[usize] {
        match self {
            Matrix::Plain(array) => array.shape(),
            Matrix::Quantised(array) => array.shape(),
        }
    }
}

impl<'a> From<&'a Matrix> for WeightsView<'a, bf16> {
    fn from(matrix: &'a Matrix) -> Self {
        match matrix {
            Matrix::Plain(array) => array.into(),
            Matrix::Quantised(array) => array.into(),
        }
    }
}

/// The weights of one transformer block.
pub struct Layer {
    pub attention_norm: Vec<bf16>,
    /// The rows of the queries, then those of the keys and of the values.
    pub qkv: Matrix,
    pub output: Matrix,
    pub mlp_norm: Vec<bf16>,
    /// The rows of the gate and of the up projection in turn.
    pub gate_up: Matrix,
    pub down: Matrix,
}

pub struct Weights {
    pub embeddings: Vec<bf16>,
    pub layers: Vec<Layer>,
    pub norm: Vec<bf16>,
    pub head: Matrix,
}

impl Weights {
    pub fn load(
        file: &[u8],
        config: &Config,
        stream: &Stream,
        format: Option<WeightFormat>,
    ) -> Result<Self> {
        let file = SafeTensors::deserialize(file)?;
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let [shared, _, head] = config.heads();
        let matrix = |name: &str, shape: [usize; 2]| {
            Matrix::new(stream, &read(&file, name, &shape)?, shape[1], format)
        };
        let layer = |number| -> Result<_> {
            let name = |part| format!("model.layers.{number}.{part}");
            let mut qkv = read(&file, &name("self_attn.q_proj"), &[width, width])?;
            for part in ["self_attn.k_proj", "self_attn.v_proj"] {
                qkv.extend(read(&file, &name(part), &[shared * head, width])?);
            }
            let gate = read(&file, &name("mlp.gate_proj"), &[inner, width])?;
            let up = read(&file, &name("mlp.up_proj"), &[inner, width])?;
            let pairs = gate.chunks(width).zip(up.chunks(width));
            let gate_up = Vec::from_iter(pairs.flat_map(|(gate, up)| [gate, up])).concat();
            Ok(Layer {
                attention_norm: read(&file, &name("input_layernorm"), &[width])?,
                qkv: Matrix::new(stream, &qkv, width, format)?,
                output: matrix(&name("self_attn.o_proj"), [width, width])?,
                mlp_norm: read(&file, &name("post_attention_layernorm"), &[width])?,
                gate_up: Matrix::new(stream, &gate_up, width, format)?,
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
