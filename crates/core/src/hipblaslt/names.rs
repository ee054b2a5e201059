//! How hipBLASLt names and numbers types, activations and files.

use crate::{ActivationKind, DataType, Processor};

/// The file that says which sub-library holds a solution index, for all cards.
pub const MAPPING_FILE: &str = "TensileLiteLibrary_lazy_Mapping.dat";
/// The index of the softmax, layer normalisation and amax kernels, for all cards.
pub const EXTENSION_FILE: &str = "hipblasltExtOpLibrary.dat";
/// The bundle of the kernels of `hipblasLtMatrixTransform`, for all cards.
pub const TRANSFORM_FILE: &str = "hipblasltTransform.hsaco";

/// Each type with its name in the index, its abbreviation, and its number as an argument.
const TYPES: [(DataType, &str, &str, u32); 13] = [
    (DataType::F32, "Float", "S", 0),
    (DataType::F64, "Double", "D", 1),
    (DataType::C32, "ComplexFloat", "C", 2),
    (DataType::C64, "ComplexDouble", "Z", 3),
    (DataType::F16, "Half", "H", 4),
    (DataType::I8x4, "Int8x4", "4xi8", 5),
    (DataType::I32, "Int32", "I", 6),
    (DataType::Bf16, "BFloat16", "B", 7),
    (DataType::I8, "Int8", "I8", 8),
    (DataType::F8, "Float8_fnuz", "F8N", 11),
    (DataType::Bf8, "BFloat8_fnuz", "B8N", 12),
    (DataType::F8Ocp, "Float8", "F8", 15),
    (DataType::Bf8Ocp, "BFloat8", "B8", 16),
];

/// The pairs of different types that A and B can be multiplied in, with name and abbreviation.
const PAIRS: [([DataType; 2], &str, &str); 4] = [
    ([DataType::F8, DataType::Bf8], "Float8BFloat8_fnuz", "F8B8N"),
    ([DataType::Bf8, DataType::F8], "BFloat8Float8_fnuz", "B8F8N"),
    ([DataType::F8Ocp, DataType::Bf8Ocp], "Float8BFloat8", "F8B8"),
    ([DataType::Bf8Ocp, DataType::F8Ocp], "BFloat8Float8", "B8F8"),
];

/// Each activation with its name, its number as an argument, and whether `hipblaslt_all` has it.
const ACTIVATIONS: [(ActivationKind, &str, u32, bool); 14] = [
    (ActivationKind::None, "None", 0, true),
    (ActivationKind::Abs, "Abs", 1, false),
    (ActivationKind::ClippedRelu, "Clippedrelu", 2, false),
    (ActivationKind::Gelu, "Gelu", 3, true),
    (ActivationKind::LeakyRelu, "Leakyrelu", 4, false),
    (ActivationKind::Relu, "Relu", 5, true),
    (ActivationKind::Sigmoid, "Sigmoid", 6, true),
    (ActivationKind::Tanh, "Tanh", 7, false),
    (ActivationKind::GeluGradient, "Dgelu", 8, true),
    (ActivationKind::ScaledGelu, "Geluscaling", 9, false),
    (ActivationKind::Silu, "Silu", 10, true),
    (ActivationKind::Swish, "Swish", 11, false),
    (ActivationKind::Clamp, "Clamp", 12, true),
    (ActivationKind::Exp, "Exp", 15, false),
];

fn type_row(data_type: DataType) -> (DataType, &'static str, &'static str, u32) {
    let row = TYPES.into_iter().find(|row| row.0 == data_type);
    row.unwrap_or((data_type, "None", "X", u32::MAX))
}

/// Whether the host code knows a type.
pub fn has_type(data_type: DataType) -> bool {
    TYPES.iter().any(|row| row.0 == data_type)
}

/// Returns a type's name in the index.
pub fn type_name(data_type: DataType) -> &'static str {
    type_row(data_type).1
}

/// Returns a type's abbreviation in the names of kernels and files.
pub fn type_letter(data_type: DataType) -> &'static str {
    type_row(data_type).2
}

/// Returns the number by which a kernel is told the type of its bias.
pub fn type_code(data_type: DataType) -> u32 {
    type_row(data_type).3
}

/// Returns the type of this name, if we have it.
pub fn data_type(name: &str) -> Option<DataType> {
    TYPES.iter().find(|row| row.1 == name).map(|row| row.0)
}

/// Returns the name and the abbreviation of the types in which A and B are multiplied.
pub fn pair(types: [DataType; 2]) -> (&'static str, &'static str) {
    let mixed = PAIRS.into_iter().find(|row| row.0 == types);
    mixed.map_or((type_name(types[0]), type_letter(types[0])), |row| {
        (row.1, row.2)
    })
}

/// The inverse of [`pair`].
pub fn pair_types(name: &str) -> Option<[DataType; 2]> {
    let mixed = PAIRS.iter().find(|row| row.1 == name);
    mixed.map(|row| row.0).or(data_type(name).map(|x| [x; 2]))
}

fn activation_row(kind: ActivationKind) -> (ActivationKind, &'static str, u32, bool) {
    let row = ACTIVATIONS.into_iter().find(|row| row.0 == kind);
    row.unwrap_or((kind, "Count", 0, false))
}

/// Whether the host code knows an activation.
pub fn has_activation(kind: ActivationKind) -> bool {
    ACTIVATIONS.iter().any(|row| row.0 == kind)
}

/// Returns an activation's name in the index.
pub fn activation_name(kind: ActivationKind) -> &'static str {
    activation_row(kind).1
}

/// Returns the number by which a kernel is told its activation. It is below 16.
pub fn activation_code(kind: ActivationKind) -> u32 {
    activation_row(kind).2
}

/// Whether hipBLASLt's interface can ask for an activation.
pub fn is_offered(kind: ActivationKind) -> bool {
    activation_row(kind).3
}

/// Returns the activation of this name, if we have it.
pub fn activation(name: &str) -> Option<ActivationKind> {
    let row = ACTIVATIONS.iter().find(|row| row.1 == name);
    row.map(|row| row.0)
}

/// Whether the host code can parse a processor's name in an index.
pub(super) fn has_processor(name: &str) -> bool {
    use Processor::*;
    #[rustfmt::skip]
    let known = [
        Gfx803, Gfx900, Gfx906, Gfx908, Gfx90a, Gfx940, Gfx941, Gfx942, Gfx950, Gfx1010, Gfx1011,
        Gfx1012, Gfx1030, Gfx1031, Gfx1032, Gfx1034, Gfx1035, Gfx1100, Gfx1101, Gfx1102, Gfx1103,
        Gfx1150, Gfx1151, Gfx1200, Gfx1201,
    ];
    known.iter().any(|processor| processor.name() == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_activation_comes_back_by_its_name() {
        for &kind in ActivationKind::ALL.iter().filter(|&&x| has_activation(x)) {
            assert_eq!(activation(activation_name(kind)), Some(kind));
            assert!(activation_code(kind) < 16);
        }
    }
}
