//! `bench quantised`: the speed of one layer with cold weights in each format.

mod measured;
mod modelled;

use std::path::Path;

use anyhow::Result;
use tensile_build::Builder;
use tensile_rt::{DataType, ElementTypes, Library, Problem, Transpose, WeightFormat};

use crate::support::library;

/// The outputs and the inputs of the layer.
const LAYER: [u64; 2] = [14336, 4096];

#[derive(clap::Args)]
pub struct QuantisedBenchArgs {
    /// Measures on this NVIDIA GPU, such as cuda:0, which needs nvcc and PyTorch.
    #[arg(long, value_name = "D")]
    device: Option<String>,
    /// Without --device, the modelled cards.
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "gfx1100,gfx1151,gfx1201,gfx942"
    )]
    target: Vec<String>,
    /// The formats. [default: all]
    #[arg(long, value_delimiter = ',')]
    weights: Vec<WeightFormat>,
}

impl QuantisedBenchArgs {
    pub fn run(mut self) -> Result<()> {
        if self.weights.is_empty() {
            self.weights = WeightFormat::ALL.into();
        }
        match &self.device {
            Some(device) => measured::run(&self, device),
            None => modelled::run(&self),
        }
    }

    /// Builds the formats and the plain product for one type of activations.
    fn build(&self, target: &str, activations: DataType, folder: &Path) -> Result<Library> {
        let (mut builder, path) = (Builder::new(), folder.join(format!("{target}.tensile")));
        builder.target(target).only_transposes(true, false);
        builder.only_types(types(None, activations));
        (self.weights.iter().copied()).fold(&mut builder, Builder::weights);
        library::container(&builder, &path)
    }
}

fn types(format: Option<WeightFormat>, activations: DataType) -> ElementTypes {
    let a = format.map_or(activations, DataType::Quantised);
    ElementTypes::mixed(a, activations, activations, DataType::F32)
}

fn layer(types: ElementTypes, tokens: u64) -> Problem {
    let [m, k] = LAYER;
    Problem::gemm(types, Transpose::Yes, Transpose::No, m, tokens, k)
}
