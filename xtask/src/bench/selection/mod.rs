//! `bench selection`: how near the default kernels and the model's choice come to the best.

mod gpu;
mod modelled;
mod sizes;

use std::path::PathBuf;

use anyhow::Result;

#[derive(clap::Args)]
pub struct SelectionArgs {
    /// The targets to model.
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(default_value = "gfx906,gfx90a,gfx942,gfx950,gfx1030,gfx1100,gfx1151,gfx1201")]
    target: Vec<tensile_core::Processor>,
    /// The types, as `--gemm` names them. [default: all that have default kernels]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    types: Vec<String>,
    /// The sizes for each target and type.
    #[arg(long, value_name = "N", default_value_t = 40)]
    sample: usize,
    /// The seed of the sizes. The kernels and the constants were chosen on the seeds 1 to 9, 100 and 101.
    #[arg(long, value_name = "S", default_value_t = 102)]
    seed: u64,
    /// Measures f32 on this NVIDIA GPU, such as `cuda:0`, instead of modelling AMD's targets.
    #[arg(long, value_name = "DEVICE", requires = "library")]
    device: Option<String>,
    /// The library for `--device`, as `tensile build` writes it.
    #[arg(requires = "device")]
    library: Option<PathBuf>,
    /// Gives every call on `--device` the same matrices, so that the cache may hold them.
    #[arg(long, requires = "device")]
    warm: bool,
    /// Prints every size.
    #[arg(long)]
    verbose: bool,
}

impl SelectionArgs {
    pub fn run(self) -> Result<()> {
        match self.device.as_ref().zip(self.library.as_ref()) {
            Some((device, library)) => gpu::run(&self, device, library),
            None => modelled::run(&self),
        }
    }
}
