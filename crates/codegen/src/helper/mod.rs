//! Generates the helper kernels as machine instructions.

mod elementwise;
mod partial_sums;
mod row_sums;
mod sum;

pub use partial_sums::PartialSums;
pub use row_sums::RowSums;

use tensile_core::arguments::Layout;
use tensile_core::{Batching, Helper, HelperKind, Target};

use crate::capabilities::Capabilities;
use crate::emit::{Kernargs, KernelBuilder};
use crate::error::ensure;
use crate::passes::{Allocated, LaunchShape};
use crate::{Error, Kernel, supported};

pub fn generate(helper: &Helper, target: Target) -> Result<Kernel, Error> {
    let capabilities = Capabilities::of(target.processor);
    supported::helper_types(&capabilities, helper)?;
    ensure(
        helper.batching == Batching::Strided || helper.rank == 3,
        || "pointer arrays need a batch index".into(),
    )?;
    let mut b = KernelBuilder::new(capabilities, capabilities.native_wave_size(), false);
    let layout = Layout::helper(helper);
    let arguments = Kernargs::load(&mut b, layout.clone());
    let lds_bytes = match helper.kind {
        HelperKind::Sum(input) => sum::emit(&mut b, helper, &arguments, input),
        _ => {
            elementwise::emit(&mut b, helper, arguments);
            0
        }
    };
    let launch = LaunchShape {
        threads: Helper::THREADS,
        lds_bytes,
        arguments: layout,
    };
    Allocated::new(b, launch)?.finish(target)
}
