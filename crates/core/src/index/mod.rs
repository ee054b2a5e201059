//! The index of a library: its solutions, and the tree that chooses among them.
//!
//! These types serialise to upstream's format, as rocBLAS reads it. Unknown keys are
//! ignored on reading, as rocBLAS ignores them.

mod columns;
mod compact;
mod node;
mod operation;
mod order;
mod predicate;
mod profile;
mod size_mapping;
mod solution;
mod solution_type;
mod type_name;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::hipblaslt::{self, LtIndex};
use crate::message::{LFS_POINTER, is_lfs_pointer};

pub use columns::{Column, Columns};
use compact::Compact;
pub use node::{
    CuScale, Distance, Feature, Forest, IndexNode, Property, Row, Split, Table, TableRow, Tree,
    WaveScale,
};
pub use predicate::{
    ArithmeticUnit, CallFeature, KernelLanguage, LoadLimit, Predicate, ScalarClass, SizeRange,
};
pub use profile::{KernelProfile, RowAuthority};
pub use size_mapping::SizeMapping;
pub use solution::{LinearModel, SolutionRecord};
pub use solution_type::SolutionType;
pub use type_name::TypeName;

/// rocBLAS's files nest about 25 deep. The limit keeps a corrupt one from overflowing the stack.
const MAX_NESTING: usize = 96;
/// The first byte of the compact form. msgpack gives it no meaning.
const COMPACT: u8 = 0xc1;

/// One index file: a whole library, the root of a lazy one, or one of its sub-libraries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    /// The solutions that `library` names by their [`SolutionRecord::index`].
    pub solutions: Vec<SolutionRecord>,
    /// The tree that chooses among them.
    pub library: IndexNode,
}

/// Why bytes are not an index.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(String);

impl Index {
    /// The bytes of a `.dat` file.
    pub fn to_msgpack(&self) -> Vec<u8> {
        msgpack(self)
    }

    /// The bytes of a `.dat` file in a container. Only we read this faster form. Its tables
    /// come back as [`IndexNode::Sorted`].
    pub fn into_compact(self) -> Vec<u8> {
        [vec![COMPACT], msgpack(&Compact::new(self))].concat()
    }

    /// Reads the bytes of a `.dat` file, in either form or in hipBLASLt's.
    // Inlining keeps the readers, half of this crate's code, out of build scripts.
    #[inline]
    pub fn from_msgpack(bytes: &[u8]) -> Result<Self, DecodeError> {
        match bytes {
            [COMPACT, compact @ ..] => decode::<Compact>(compact)?.expand(compact.len()),
            _ if is_lfs_pointer(bytes) => Err(DecodeError(LFS_POINTER.into())),
            _ if hipblaslt::is_index(bytes) => {
                decode::<LtIndex>(bytes)?.into_index().map_err(DecodeError)
            }
            _ => decode(bytes),
        }
    }
}

fn msgpack(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("an index holds only what msgpack can say")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(MAX_NESTING);
    T::deserialize(&mut reader).map_err(|error| DecodeError(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DataType, ElementTypes, ProblemType};

    fn index() -> Index {
        let problem = ProblemType::gemm(ElementTypes::uniform(DataType::F32), false, true);
        let solution = SolutionRecord {
            profile: None,
            authority: Default::default(),
            name: "kernel".into(),
            problem_type: SolutionType::from(&problem),
            hardware_predicate: Predicate::True,
            problem_predicate: Predicate::all([
                Predicate::BoundSizeMultiple {
                    index: -1,
                    value: 8,
                },
                Predicate::CEqualsD,
            ]),
            task_predicate: Predicate::WorkspaceCheck,
            size_mapping: SizeMapping::default(),
            debug_kernel: false,
            library_logic_index: Some(3),
            index: 7,
            ideals: Default::default(),
            linear_model: LinearModel::default(),
        };
        let other = SolutionRecord {
            name: "other".into(),
            problem_predicate: Predicate::CEqualsD,
            debug_kernel: true,
            index: 8,
            ..solution.clone()
        };
        let table = Table {
            properties: vec![Property::FreeSizeA { index: 0 }],
            table: vec![TableRow {
                key: vec![64],
                index: 7,
                speed: Some(1.5),
                batch: None,
            }],
            distance: Distance::Euclidean,
        };
        let rows = vec![Row {
            predicate: Predicate::hardware("gfx90a", Some(104), None),
            library: IndexNode::Matching(table),
        }];
        Index {
            solutions: vec![solution, other],
            library: IndexNode::Hardware { rows },
        }
    }

    #[test]
    fn an_index_survives_both_forms() {
        assert_eq!(Index::from_msgpack(&index().to_msgpack()).unwrap(), index());
        let mut sorted = index();
        let IndexNode::Hardware { rows } = &mut sorted.library else {
            unreachable!()
        };
        let columns = Columns {
            distance: Distance::Euclidean,
            keys: vec![(Property::FreeSizeA { index: 0 }, Column(vec![64]))],
            solutions: Column(vec![7]),
            speeds: Column(vec![1.5f64.to_bits()]),
            batches: None,
        };
        rows[0].library = IndexNode::Sorted { columns };
        assert_eq!(
            Index::from_msgpack(&index().into_compact()).unwrap(),
            sorted
        );
    }

    #[test]
    fn every_truncation_is_an_error() {
        for bytes in [index().to_msgpack(), index().into_compact()] {
            for length in 0..bytes.len() {
                assert!(Index::from_msgpack(&bytes[..length]).is_err(), "{length}");
            }
        }
    }

    #[test]
    fn a_number_of_the_compact_form_that_leads_nowhere_is_an_error() {
        let mut bytes = index().into_compact();
        let last_remainder = bytes.windows(8).position(|it| it == b"\xa7library");
        bytes[last_remainder.unwrap() - 1] = 9;
        let error = Index::from_msgpack(&bytes).unwrap_err();
        assert!(error.to_string().contains("that it lacks"), "{error}");
    }

    #[test]
    fn an_lfs_pointer_is_named() {
        let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n";
        let error = Index::from_msgpack(pointer).unwrap_err();
        assert!(error.to_string().contains("git lfs pull"), "{error}");
        let error = crate::container::Reader::new(pointer).unwrap_err();
        assert!(error.to_string().contains("git lfs pull"), "{error}");
    }

    #[test]
    fn shared_parts_cannot_expand_quadratically() {
        const COUNT: usize = 3000;
        let value = vec![Predicate::True; COUNT];
        let (mut long_term, mut long_remainder) = (index(), index());
        long_term.solutions[0].problem_predicate = Predicate::Or { value };
        long_remainder.solutions[0].ideals = (0..COUNT).map(|x| (x.to_string(), 1.0)).collect();
        for index in [long_term, long_remainder] {
            let mut compact = Compact::new(index);
            assert!(Index::from_msgpack(&[vec![COMPACT], msgpack(&compact)].concat()).is_ok());
            compact.solutions = vec![compact.solutions[0].clone(); COUNT];
            let bytes = [vec![COMPACT], msgpack(&compact)].concat();
            let error = Index::from_msgpack(&bytes).unwrap_err();
            assert!(error.to_string().contains("times its size"), "{error}");
        }
    }

    #[test]
    fn endless_nesting_is_an_error() {
        let mut bytes = b"\x81\xa7library".to_vec();
        bytes.extend(b"\x81\xa9nullValue".repeat(100_000));
        assert!(Index::from_msgpack(&bytes).is_err());
    }
}
