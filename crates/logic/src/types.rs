//! Reads data types by name or number, and checks which combinations exist.

use tensile_core::{DataType, ElementTypes};

use super::fields::MapValues;
use super::keys::ProblemKey as Key;
use super::{Dialect, ReadContext};
use crate::numbering::{Float8Numbering, has_ocp_floats};
use crate::yaml::{Node, Result};

/// A type that logic can name: Tensile's number, its names, and the types of A and B. A number
/// above [`LAST_OF_TENSILE`] is only TensileLite's.
struct TypeName(u8, [&'static str; 3], [DataType; 2]);

/// Tensile's number for xf32. TensileLite has i64 here, and numbers the rest one higher.
const XF32: u8 = 9;

const LAST_OF_TENSILE: u8 = 13;

/// The names of the FNUZ floats that leave the encoding open, for the numbers from 10 on.
const OPEN_NAMES: [[&str; 3]; 4] = [
    ["f8", "float8", "f8"],
    ["b8", "bfloat8", "bf8"],
    ["f8b8", "float8Bfloat8", "f8bf8"],
    ["b8f8", "bfloat8Float8", "bf8f8"],
];

const TYPES: [TypeName; 21] = {
    use DataType::*;
    [
        TypeName(0, ["s", "single", "f32"], [F32; 2]),
        TypeName(1, ["d", "double", "f64"], [F64; 2]),
        TypeName(2, ["c", "complexSingle", "c32"], [C32; 2]),
        TypeName(3, ["z", "complexDouble", "c64"], [C64; 2]),
        TypeName(4, ["h", "half", "f16"], [F16; 2]),
        TypeName(5, ["4xi8", "int8x4", "i8x4"], [I8x4; 2]),
        TypeName(6, ["i", "int32", "i32"], [I32; 2]),
        TypeName(7, ["b", "bfloat16", "bf16"], [Bf16; 2]),
        TypeName(8, ["i8", "int8", "i8"], [I8; 2]),
        TypeName(XF32, ["x", "xfloat32", "xf32"], [F32; 2]),
        TypeName(10, ["f8n", "float8_fnuz", "f8fnuz"], [F8; 2]),
        TypeName(11, ["b8n", "bfloat8_fnuz", "bf8fnuz"], [Bf8; 2]),
        TypeName(12, ["f8b8n", "float8Bfloat8_fnuz", "f8bf8fnuz"], [F8, Bf8]),
        TypeName(13, ["b8f8n", "bfloat8Float8_fnuz", "bf8f8fnuz"], [Bf8, F8]),
        TypeName(14, ["f8o", "float8_ocp", "f8ocp"], [F8Ocp; 2]),
        TypeName(15, ["b8o", "bfloat8_ocp", "bf8ocp"], [Bf8Ocp; 2]),
        TypeName(
            16,
            ["f8b8o", "float8Bfloat8_ocp", "f8bf8ocp"],
            [F8Ocp, Bf8Ocp],
        ),
        TypeName(
            17,
            ["b8f8o", "bfloat8Float8_ocp", "bf8f8ocp"],
            [Bf8Ocp, F8Ocp],
        ),
        TypeName(18, ["f6", "float6", "f6"], [F6; 2]),
        TypeName(19, ["b6", "bfloat6", "bf6"], [Bf6; 2]),
        TypeName(20, ["f4", "float4", "f4"], [F4; 2]),
    ]
};

impl TypeName {
    fn number(&self, dialect: Dialect) -> u8 {
        self.0 + u8::from(dialect == Dialect::Lite && self.0 >= XF32)
    }
}

impl Dialect {
    /// Returns the dialect's number for the types of A and B, or for one type given twice.
    pub(crate) fn type_number(self, types: [DataType; 2]) -> Option<u8> {
        let types = match self {
            Dialect::Tensile => types.map(|x| encoded(x, false)),
            Dialect::Lite => types,
        };
        let named = TYPES.iter().find(|named| named.2 == types)?;
        Some(named.number(self))
    }
}

/// Returns the number by which upstream sorts a type in the index.
pub fn type_rank(data_type: DataType) -> Option<u8> {
    Dialect::Tensile.type_number([data_type; 2])
}

/// Returns an 8-bit float in OCP's encoding or in FNUZ, and any other type as it is.
fn encoded(data_type: DataType, is_ocp: bool) -> DataType {
    use DataType::*;
    match (data_type, is_ocp) {
        (F8, true) => F8Ocp,
        (Bf8, true) => Bf8Ocp,
        (F8Ocp, false) => F8,
        (Bf8Ocp, false) => Bf8,
        (other, _) => other,
    }
}

fn is_one_of(node: Node, names: &[&str]) -> bool {
    (node.scalar()).is_some_and(|text| names.iter().any(|name| name.eq_ignore_ascii_case(text)))
}

fn named(node: Node, dialect: Dialect) -> Result<&'static TypeName> {
    let number = node.integer::<u8>().ok();
    let is_named = |named: &&TypeName| match number {
        Some(number) => named.number(dialect) == number,
        None => {
            let open = OPEN_NAMES.get(usize::from(named.0).wrapping_sub(10));
            is_one_of(node, &named.1) || open.is_some_and(|names| is_one_of(node, names))
        }
    };
    let expected = match dialect {
        Dialect::Tensile => "a data type: a number up to 13, or a name such as f32",
        Dialect::Lite => "a data type: a number up to 21 but for 9 (i64), or a name such as f32",
    };
    let mut known = TYPES
        .iter()
        .filter(|x| dialect == Dialect::Lite || x.0 <= LAST_OF_TENSILE);
    known.find(is_named).ok_or_else(|| node.expected(expected))
}

/// Reads a type, and returns what it means for A and for B.
fn pair(node: Node, context: ReadContext) -> Result<[DataType; 2]> {
    use Float8Numbering::*;
    let named = named(node, context.dialect)?;
    if context.dialect == Dialect::Tensile || !named.2[0].is_float8() {
        return Ok(named.2);
    }
    let has_ocp = context.processor.is_some_and(has_ocp_floats);
    let is_number = node.integer::<u8>().is_ok();
    let is_ocp = match context.numbering {
        Borrowed => has_ocp,
        _ if named.0 > LAST_OF_TENSILE || is_one_of(node, &named.1) => return Ok(named.2),
        Current => !is_number,
        Unstated if is_number && has_ocp => {
            let number = named.number(Dialect::Lite);
            return Err(node.error(format!(
"{number} is OCP's encoding in files up to ROCm 6.4 and FNUZ in later ones, and this \
 file does not show which it is; write {} for OCP, or {} for FNUZ", number + 4, named.1[0])));
        }
        Early | Unstated => has_ocp,
    };
    Ok(named.2.map(|data_type| encoded(data_type, is_ocp)))
}

/// Reads the name or the number of a type.
pub fn data_type(node: Node, context: ReadContext) -> Result<DataType> {
    Ok(pair(node, context)?[0])
}

/// Reads the type that a key names, if the key is present.
pub(super) fn read_key(fields: &MapValues<Key>, key: Key) -> Result<Option<DataType>> {
    fields.read(key, |node| data_type(node, fields.context))
}

/// Whether f32 is to be multiplied as xf32.
pub(super) fn asks_for_xf32(fields: &MapValues<Key>) -> Result<bool> {
    let math = fields.read(Key::F32XdlMathOp, |node| {
        named(node, fields.context.dialect)
    })?;
    Ok(math.is_some_and(|named| named.0 == XF32))
}

/// Reads the types of the tensors and scalars, and the types in which A and B are multiplied.
pub(super) fn read(
    fields: &MapValues<Key>,
    high_precision: bool,
) -> Result<(ElementTypes, [DataType; 2])> {
    use DataType::*;
    let pair = |node| pair(node, fields.context);
    let both = fields.require(Key::DataType, pair)?;
    let own = |key| Ok(fields.read(key, pair)?.unwrap_or(both));
    let math_types = [own(Key::MacDataTypeA)?[0], own(Key::MacDataTypeB)?[1]];
    let stored = |key| Ok(fields.read(key, pair)?.unwrap_or(math_types));
    let output = read_key(fields, Key::DestDataType)?.unwrap_or(math_types[0]);
    let compute = match read_key(fields, Key::ComputeDataType)?.unwrap_or(output) {
        // Older files give the compute type only through `HighPrecisionAccumulate`.
        F16 | Bf16 if high_precision => F32,
        I8 if high_precision && fields.is_lite() => I32,
        narrow if high_precision && fields.is_lite() && narrow.is_float8() => F32,
        compute => compute,
    };
    let (a, b) = (stored(Key::DataTypeA)?[0], stored(Key::DataTypeB)?[1]);
    let types = ElementTypes::mixed(a, b, output, compute);
    let is_known = match fields.context.dialect {
        Dialect::Tensile => is_for_rocblas(types, high_precision),
        Dialect::Lite => is_for_lite(math_types[0], output, compute),
    };
    if !is_known {
        let message = format!(
            "{} with {output} output, computed in {compute}, is not a type of GEMM; \
             check `DestDataType`, `ComputeDataType` and `HighPrecisionAccumulate`",
            math_types[0]
        );
        return Err(fields.error(Key::DataType, message));
    }
    let inputs = [(Key::DataTypeA, types.a), (Key::DataTypeB, types.b)];
    for ((key, stored), math_type) in inputs.into_iter().zip(math_types) {
        if stored != math_type
            && !(is_short_float(stored) && is_short_float(math_type) && compute == F32)
        {
            let message = format!(
                "is {stored}, which no kernel converts to `DataType` {math_type}; \
                 both must be floats of up to 32 bits, computed in f32"
            );
            return Err(fields.error(key, message));
        }
    }
    Ok((types, math_types))
}

fn is_short_float(data_type: DataType) -> bool {
    matches!(data_type, DataType::F32 | DataType::F16 | DataType::Bf16) || data_type.is_float8()
}

/// rocBLAS's index does not store the compute type, so that must be the one which rocBLAS assumes.
fn is_for_rocblas(types: ElementTypes, high_precision: bool) -> bool {
    use DataType::*;
    match (types.a, types.output, types.compute) {
        (a @ (F32 | F64 | C32 | C64), output, compute) => output == a && compute == a,
        (F16, F16, F16) | (I8 | I8x4, I32, I32) => true,
        (F16, F16, F32) => high_precision,
        (F16, F32, F32) | (Bf16, Bf16 | F32, F32) => true,
        (F8 | Bf8, F8 | Bf8 | F16 | F32, F32) => true,
        _ => false,
    }
}

fn is_for_lite(math_type: DataType, output: DataType, compute: DataType) -> bool {
    use DataType::*;
    match (math_type, output, compute) {
        (F32 | F64 | C32 | C64, ..) => output == math_type && compute == math_type,
        (F16, F16, F16) | (I8x4, I32, I32) => true,
        (I8, I8 | I32, I32 | F32) | (I8, F16 | Bf16, F32) => true,
        (F6 | Bf6 | F4, ..) => is_short_float(output) && compute == F32,
        _ => is_short_float(math_type) && is_short_float(output) && compute == F32,
    }
}
