//! What a kernel computes, apart from sizes: `D = alpha * contract(A, B) + beta * C`.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::{DataType, EpilogueType, WeightFormat};

/// One of a contraction's four tensors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Operand {
    /// The left input.
    A,
    /// The right input.
    B,
    /// The addend.
    C,
    /// The output.
    D,
}

impl Operand {
    /// A, B, C and D.
    pub const ALL: [Operand; 4] = [Operand::A, Operand::B, Operand::C, Operand::D];
}

/// The types of a contraction's tensors and scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct ElementTypes {
    /// The type of A.
    pub a: DataType,
    /// The type of B.
    pub b: DataType,
    /// The type of C and D.
    pub output: DataType,
    /// The type of alpha and beta. Accumulators are at least this precise.
    pub compute: DataType,
}

impl ElementTypes {
    /// A and B of one type.
    pub const fn new(input: DataType, output: DataType, compute: DataType) -> Self {
        Self::mixed(input, input, output, compute)
    }

    /// A and B each of its own type.
    pub const fn mixed(a: DataType, b: DataType, output: DataType, compute: DataType) -> Self {
        ElementTypes {
            a,
            b,
            output,
            compute,
        }
    }

    /// One type throughout.
    pub const fn uniform(data_type: DataType) -> Self {
        Self::new(data_type, data_type, data_type)
    }

    /// Returns the types that have kernels with such weights as A: B is f16 or bf16, and the output
    /// is of B's type or f32.
    pub fn quantised(format: WeightFormat) -> [Self; 4] {
        use DataType::{Bf16, F16, F32, Quantised};
        [(F16, F16), (F16, F32), (Bf16, Bf16), (Bf16, F32)]
            .map(|(b, output)| Self::mixed(Quantised(format), b, output, F32))
    }

    /// The type of one tensor.
    pub const fn of(self, operand: Operand) -> DataType {
        match operand {
            Operand::A => self.a,
            Operand::B => self.b,
            Operand::C | Operand::D => self.output,
        }
    }
}

/// How the entries of a batch are addressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Batching {
    /// By a fixed stride.
    #[default]
    Strided,
    /// Through an array of pointers on the device.
    Pointers,
}

/// How A and B are narrowed before they are multiplied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum InputRounding {
    /// They are not narrowed.
    #[default]
    Exact,
    /// f16 is truncated to bf16, since gfx90a's f16 matrix instructions flush subnormals
    /// (`Fp16AltImpl`).
    Bf16Truncated,
    /// The same, but rounded (`Fp16AltImplRound`).
    Bf16Rounded,
    /// f32 is truncated to 10 bits of mantissa (`F32XdlMathOp`).
    Xf32,
    /// A and B are converted to these types, to the nearest value; 8-bit floats saturate.
    To([DataType; 2]),
}

/// How A or B is stored, beyond its type and its strides. The default is a plain matrix.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct InputStorage {
    /// Each [`InputStorage::BLOCK`] elements along k have a scale, as in OCP's MX formats. It is a
    /// byte `e` that stands for 2^(e - 127), or for NaN if it is 255. The scales are a matrix of
    /// their own, with the input's order of dimensions.
    pub block_scales: bool,
    /// The input, whose first dimension is k, is in strips of [`InputStorage::STRIP`] rows. A strip
    /// has 16 bytes of each row in turn, and then the next 16. It takes as much room as 16 plain
    /// rows.
    pub swizzled: bool,
    /// Only two of every four elements along k are stored, and the others are zero (2:4 sparsity).
    /// The *metadata* says which: a byte for every eight k of a row, with two bits for each stored
    /// element, the lowest first. It is a dense matrix whose first dimension is always k.
    pub sparse: bool,
}

impl InputStorage {
    /// Returns the storage with these two properties.
    pub const fn new(block_scales: bool, swizzled: bool) -> Self {
        InputStorage {
            block_scales,
            swizzled,
            sparse: false,
        }
    }

    /// Returns the storage of A and B if only this one is sparse, and both are otherwise plain.
    pub fn sparse(input: Operand) -> [Self; 2] {
        [Operand::A, Operand::B].map(|own| InputStorage {
            sparse: own == input,
            ..Self::default()
        })
    }

    /// The k that one byte of a sparse input's metadata covers. Its k must be a multiple of this.
    pub const METADATA_K: u32 = 8;

    /// The elements that share a block scale.
    pub const BLOCK: u32 = 32;
    /// The rows of a swizzled input's strip, and the bytes of a row that stay together there.
    pub const STRIP: u32 = 16;

    /// Returns the elements of the stride that `size` along a dimension takes in memory: bytes for
    /// floats of under 8 bits and for quantised weights, whole strips in a swizzled input, and half
    /// of k in a sparse one.
    pub fn stored_length(
        self,
        data_type: DataType,
        dimension: usize,
        is_k: bool,
        size: u64,
    ) -> u64 {
        if let (0, Some(format)) = (dimension, data_type.weight_format()) {
            return format.row_bytes(size).unwrap_or(size);
        }
        let size = size.div_ceil(1 + u64::from(self.sparse && is_k));
        let strip = u64::from(if self.swizzled { Self::STRIP } else { 1 });
        let (length, unit) = match (dimension, data_type.packed_bits()) {
            (0, Some(bits)) => (size.saturating_mul(bits.into()).div_ceil(8), strip),
            (0, None) => (size, strip.div_ceil(data_type.size().into())),
            (1, _) => (size, strip),
            _ => (size, 1),
        };
        length.div_ceil(unit).saturating_mul(unit)
    }

    /// Whether A and B are both plain matrices.
    #[doc(hidden)]
    pub fn are_plain(both: &[Self; 2]) -> bool {
        *both == [Self::default(); 2]
    }
}

/// Two indices of an input that slide along one axis, such as a convolution's output and filter
/// do. Each problem says which part of that axis is in memory; the rest reads as zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ZeroPad {
    /// An index that is summed over.
    pub summation: u8,
    /// A free index of the input.
    pub free: u8,
}

/// The types and index structure of a tensor contraction.
///
/// Indices are numbered: first those of the output, in the order of its dimensions, then those
/// that are summed over. A batched GEMM has i = 0, j = 1, batch = 2 and the summation 3.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct ProblemType {
    /// The types of tensors and scalars.
    pub types: ElementTypes,
    /// The index of each dimension of A, the fastest first.
    pub indices_a: Vec<u8>,
    /// The index of each dimension of B, the fastest first.
    pub indices_b: Vec<u8>,
    /// The number of dimensions of C and D.
    pub output_rank: u8,
    /// Whether A and B are conjugated.
    pub conjugate: [bool; 2],
    /// The summation indices that run backwards through A, and through B, in ascending order.
    pub mirrored: [Vec<u8>; 2],
    /// The padded axes of A and of B, in ascending order. No two of one input share an index.
    pub zero_pads: [Vec<ZeroPad>; 2],
    /// Whether the accumulators have a wider type than the inputs.
    pub high_precision_accumulate: bool,
    /// How the entries of a batch are addressed.
    pub batching: Batching,
    /// Without beta, C is not read.
    pub use_beta: bool,
    /// Whether the first dimension of A and B has a stride of its own instead of 1.
    pub initial_strides_ab: bool,
    /// Whether the first dimension of C and D has a stride of its own instead of 1.
    pub initial_strides_cd: bool,
    /// How inputs are narrowed.
    pub input_rounding: InputRounding,
    /// Whether conversions to 8-bit floats round stochastically.
    pub stochastic_rounding: bool,
    /// The epilogue that the kernel can apply before it stores D.
    pub epilogue: EpilogueType,
    /// Whether one launch can run many problems (grouped GEMM).
    pub grouped: bool,
    /// How A and B are stored.
    pub storage: [InputStorage; 2],
}

/// The names of kernels hold a digest of this sequence, so a later field counts only if it is set.
impl Hash for ProblemType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        #[rustfmt::skip]
        let Self {
            types, indices_a, indices_b, output_rank, conjugate, mirrored, zero_pads,
            high_precision_accumulate, batching, use_beta, initial_strides_ab, initial_strides_cd,
            input_rounding, stochastic_rounding, epilogue, grouped, storage,
        } = self;
        (types, indices_a, indices_b, output_rank, conjugate).hash(state);
        (mirrored, zero_pads, high_precision_accumulate, batching).hash(state);
        (use_beta, initial_strides_ab, initial_strides_cd).hash(state);
        (input_rounding, stochastic_rounding, epilogue, grouped).hash(state);
        if !InputStorage::are_plain(storage) {
            storage.hash(state);
        }
    }
}

/// A contraction that is a matrix product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct GemmShape {
    /// Whether A is stored k × m, and whether B is stored n × k.
    pub transposed: [bool; 2],
    /// Whether there is a batch index.
    pub batched: bool,
}

impl ProblemType {
    /// The most indices that a contraction can have, summations included.
    pub const MAX_INDICES: usize = 12;
    /// The most dimensions that one of its tensors can have.
    pub const MAX_RANK: usize = 8;

    /// A strided, batched GEMM of column-major matrices.
    pub fn gemm(types: ElementTypes, transpose_a: bool, transpose_b: bool) -> Self {
        let [a, b] = gemm_indices(GemmShape {
            transposed: [transpose_a, transpose_b],
            batched: true,
        });
        Self::contraction(types, a, b, 3)
    }

    /// A contraction of any rank, with strided batches, beta and no epilogue.
    pub fn contraction(
        types: ElementTypes,
        indices_a: Vec<u8>,
        indices_b: Vec<u8>,
        output_rank: u8,
    ) -> Self {
        ProblemType {
            types,
            indices_a,
            indices_b,
            output_rank,
            conjugate: [false; 2],
            mirrored: Default::default(),
            zero_pads: Default::default(),
            high_precision_accumulate: types.compute != types.a,
            batching: Batching::Strided,
            use_beta: true,
            initial_strides_ab: false,
            initial_strides_cd: false,
            input_rounding: InputRounding::Exact,
            stochastic_rounding: false,
            epilogue: EpilogueType::default(),
            grouped: false,
            storage: Default::default(),
        }
    }

    /// The transposes, if this is a matrix product.
    pub fn as_gemm(&self) -> Option<GemmShape> {
        let batched = match self.output_rank {
            2 => false,
            3 => true,
            _ => return None,
        };
        let transposed = [
            self.indices_a.first() != Some(&0),
            self.indices_b.first() == Some(&1),
        ];
        let shape = GemmShape {
            transposed,
            batched,
        };
        let [a, b] = gemm_indices(shape);
        (a == self.indices_a && b == self.indices_b && self.is_plain()).then_some(shape)
    }

    /// Whether nothing is mirrored or padded.
    #[doc(hidden)]
    pub fn is_plain(&self) -> bool {
        self.mirrored.iter().all(Vec::is_empty) && self.zero_pads.iter().all(Vec::is_empty)
    }

    /// Whether A's and B's first dimension runs along the output tile, and not along k.
    #[doc(hidden)]
    pub fn tile_is_fastest(&self) -> [bool; 2] {
        [&self.indices_a, &self.indices_b].map(|x| x.first().is_some_and(|&x| x < self.output_rank))
    }

    /// The input that is [sparse](InputStorage::sparse), if one is.
    pub fn sparse_input(&self) -> Option<Operand> {
        let mut inputs = [Operand::A, Operand::B].into_iter();
        inputs.find(|&input| self.storage[input as usize].sparse)
    }

    /// The number of indices, summations included.
    pub fn index_count(&self) -> u8 {
        let inputs = self.indices_a.iter().chain(&self.indices_b);
        inputs
            .map(|index| index.saturating_add(1))
            .fold(self.output_rank, u8::max)
    }

    /// The number of dimensions of one tensor.
    pub fn rank(&self, operand: Operand) -> u8 {
        match operand {
            Operand::A => self.indices_a.len() as u8,
            Operand::B => self.indices_b.len() as u8,
            Operand::C | Operand::D => self.output_rank,
        }
    }

    /// The index of each dimension of one tensor, the fastest first.
    pub fn indices(&self, operand: Operand) -> Vec<u8> {
        match operand {
            Operand::A => self.indices_a.clone(),
            Operand::B => self.indices_b.clone(),
            Operand::C | Operand::D => (0..self.output_rank).collect(),
        }
    }

    /// The dimension of a tensor along which an index runs, if it has that index.
    #[doc(hidden)]
    pub fn dimension(&self, operand: Operand, index: u8) -> Option<u8> {
        let position = self.indices(operand).iter().position(|&own| own == index);
        position.map(|position| position as u8)
    }

    /// The indices that make up a matrix product's m, n, batch and k, each in ascending order: the
    /// free indices of A, the free indices of B, the batch indices and the summation indices.
    #[doc(hidden)]
    pub fn index_groups(&self) -> [Vec<u8>; 4] {
        let mut groups: [Vec<u8>; 4] = Default::default();
        for index in 0..self.index_count() {
            let group = match [&self.indices_a, &self.indices_b].map(|x| x.contains(&index)) {
                _ if index >= self.output_rank => 3,
                [_, false] => 0,
                [false, true] => 1,
                [true, true] => 2,
            };
            groups[group].push(index);
        }
        groups
    }

    /// The types in which A and B are multiplied. If their sizes differ, both take the wider.
    #[doc(hidden)]
    pub fn math_types(&self) -> [DataType; 2] {
        let ElementTypes { a, b, .. } = self.types;
        match self.input_rounding {
            InputRounding::To(types) => types,
            _ if a.bits() > b.bits() => [a; 2],
            _ if a.bits() < b.bits() => [b; 2],
            _ => [a, b],
        }
    }

    /// The type of the accumulators and of the workspace.
    #[doc(hidden)]
    pub fn accumulator(&self) -> DataType {
        match self.types.compute {
            _ if self.types.a == DataType::I8 => DataType::I32,
            DataType::F16 | DataType::Bf16 if self.high_precision_accumulate => DataType::F32,
            compute => compute,
        }
    }
}

fn gemm_indices(shape: GemmShape) -> [Vec<u8>; 2] {
    let sum = 2 + u8::from(shape.batched);
    let batch = shape.batched.then_some(2);
    let indices = |mut matrix: [u8; 2], transposed: bool| {
        matrix.rotate_left(transposed.into());
        matrix.into_iter().chain(batch).collect()
    };
    [
        indices([0, sum], shape.transposed[0]),
        indices([sum, 1], shape.transposed[1]),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    const SINGLE: ElementTypes = ElementTypes::uniform(DataType::F32);

    #[test]
    fn a_gemm_has_the_indices_that_logic_files_give_it() {
        let normal = ProblemType::gemm(SINGLE, false, false);
        assert_eq!(
            (&*normal.indices_a, &*normal.indices_b),
            (&[0, 3, 2][..], &[3, 1, 2][..])
        );
        assert_eq!(normal.index_count(), 4);
        let shape = ProblemType::contraction(SINGLE, vec![2, 0], vec![1, 2], 2).as_gemm();
        assert_eq!(
            shape,
            Some(GemmShape {
                transposed: [true, true],
                batched: false
            })
        );
    }

    #[test]
    fn a_batch_index_in_the_middle_is_no_gemm() {
        assert_eq!(
            ProblemType::contraction(SINGLE, vec![0, 2, 3], vec![3, 1, 2], 3).as_gemm(),
            None
        );
    }
}
