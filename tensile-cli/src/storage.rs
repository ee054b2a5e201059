//! The options that say how the inputs of a product are stored.

use anyhow::{Error, Result};
use tensile_rt::{Operand, WeightFormat};
use tensile_verify::gemm_option::{GemmOption, sparse_input};

#[derive(Clone, Debug, clap::Args)]
#[group(id = "storage", multiple = false)]
pub struct StorageArgs {
    /// A is quantised weights in this format, such as int4, q8_0 or mxfp4.
    #[arg(long, value_name = "FORMAT")]
    pub weights: Option<WeightFormat>,
    /// This input, A or B, has 2:4 sparsity.
    #[arg(long, value_name = "INPUT", value_parser = sparse_input)]
    pub sparse: Option<Operand>,
}

impl StorageArgs {
    /// Returns the same product with inputs that are stored so.
    pub fn apply(&self, gemm: &GemmOption) -> Result<GemmOption> {
        let gemm = gemm.clone().with_weights(self.weights);
        let gemm = gemm.and_then(|gemm| gemm.with_sparse(self.sparse));
        gemm.map_err(Error::msg)
    }
}
