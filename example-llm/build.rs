//! Builds the default kernels that the model needs, for the targets whose features are on.

use tensile_build::DataType::{Bf16, F32};
use tensile_build::{Builder, ElementTypes};

fn main() {
    // Without these filters it would work too, and take longer to build.
    Builder::new()
        .only_types(ElementTypes::new(Bf16, Bf16, F32))
        .only_types(ElementTypes::new(Bf16, F32, F32))
        .only_transposes(true, false)
        .only_transposes(false, false)
        .compile("llm");
}
