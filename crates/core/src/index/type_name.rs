//! How the index spells data types.

use serde::{Deserialize, Serialize};

use crate::{DataType, WeightFormat};

macro_rules! type_names {
    ($($name:ident $data_type:ident,)*) => {
        /// A data type, as the index spells it.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum TypeName {
            /// f32 that is cut to 10 bits of mantissa when it is multiplied.
            XFloat32,
            /// [`DataType::F32`].
            #[default]
            Float,
            $(#[doc = concat!("[`DataType::", stringify!($data_type), "`].")] $name,)*
            /// [`DataType::Quantised`].
            Quantised(WeightFormat),
        }

        impl From<DataType> for TypeName {
            fn from(data_type: DataType) -> Self {
                match data_type {
                    DataType::F32 => TypeName::Float,
                    $(DataType::$data_type => TypeName::$name,)*
                    DataType::Quantised(format) => TypeName::Quantised(format),
                }
            }
        }

        impl From<TypeName> for DataType {
            fn from(name: TypeName) -> Self {
                match name {
                    TypeName::XFloat32 | TypeName::Float => DataType::F32,
                    $(TypeName::$name => DataType::$data_type,)*
                    TypeName::Quantised(format) => DataType::Quantised(format),
                }
            }
        }
    };
}

type_names! {
    Double F64,
    ComplexFloat C32,
    ComplexDouble C64,
    Half F16,
    BFloat16 Bf16,
    Int8 I8,
    Int8x4 I8x4,
    Int32 I32,
    Float8 F8,
    BFloat8 Bf8,
    Float8Ocp F8Ocp,
    BFloat8Ocp Bf8Ocp,
    Float6 F6,
    BFloat6 Bf6,
    Float4 F4,
}
