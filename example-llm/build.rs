//! Builds the default kernels that the model needs, for the targets whose features are on.

use tensile_build::DataType::{Bf16, F32};
use tensile_build::{Builder, ElementTypes, WeightFormat};

fn main() {
    let mut builder = Builder::new();
    // A program would name only the formats that it uses.
    for &format in WeightFormat::ALL {
        builder.weights(format);
    }
    // Without these filters it would work too, and take longer to build.
    builder
        .only_types(ElementTypes::new(Bf16, Bf16, F32))
        .only_types(ElementTypes::new(Bf16, F32, F32))
        .only_transposes(true, false)
        .only_transposes(false, false)
        .compile("llm");
}
