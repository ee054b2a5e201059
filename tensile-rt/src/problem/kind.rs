//! A [`ProblemType`] in a form that is copied and compared without allocating.

use tensile_core::ZeroPad;

use crate::{Batching, ElementTypes, InputRounding, InputStorage, Operand, ProblemType};

pub(crate) const MAX_INDICES: usize = ProblemType::MAX_INDICES;
pub(crate) const MAX_RANK: usize = ProblemType::MAX_RANK;
/// Each padded axis takes two of an input's dimensions.
pub(crate) const MAX_PADS: usize = MAX_RANK / 2;

/// The role of an index in a contraction: free in A, free in B, batch, or summation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    FreeA,
    FreeB,
    Batch,
    Sum,
}

/// A set of indices, which iterates in increasing order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Indices(u16);

impl Indices {
    /// Returns `None` if an index is repeated or too large.
    #[inline]
    fn of(list: &[u8]) -> Option<Self> {
        list.iter().try_fold(Indices(0), |set, &index| {
            let is_new = usize::from(index) < MAX_INDICES && !set.contains(index.into());
            is_new.then(|| Indices(set.0 | 1 << index))
        })
    }

    #[inline]
    pub fn contains(self, index: usize) -> bool {
        index < MAX_INDICES && self.0 >> index & 1 == 1
    }

    pub fn union(self, other: Indices) -> Self {
        Indices(self.0 | other.0)
    }
}

impl Iterator for Indices {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let index = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        index
    }
}

/// The index structure of a contraction: each tensor's indices, conjugation, mirroring and padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operation {
    /// The index of each dimension of A and of B.
    indices: [[u8; MAX_RANK]; 2],
    /// The ranks of A, B and the output.
    ranks: [u8; 3],
    /// The indices of each [`Role`].
    roles: [Indices; 4],
    pub conjugate: [bool; 2],
    mirrored: [Indices; 2],
    pads: [[Option<ZeroPad>; MAX_PADS]; 2],
}

impl Operation {
    /// Returns a batched GEMM. The indices 0 to 3 run along m, n, the batch and k.
    #[inline]
    pub fn gemm(transposed: [bool; 2], conjugate: [bool; 2]) -> Self {
        let a = [[0, 3, 2], [3, 0, 2]][usize::from(transposed[0])];
        let b = [[3, 1, 2], [1, 3, 2]][usize::from(transposed[1])];
        Operation::new(&a, &b, 3, conjugate).expect("a GEMM is a contraction")
    }

    /// Returns `None` if an index is repeated in a tensor, or appears in too few tensors.
    #[inline]
    pub fn new(a: &[u8], b: &[u8], output_rank: u8, conjugate: [bool; 2]) -> Option<Self> {
        let mut indices = [[0; MAX_RANK]; 2];
        for (own, given) in indices.iter_mut().zip([a, b]) {
            own.get_mut(..given.len())?.copy_from_slice(given);
        }
        let output = (usize::from(output_rank) <= MAX_RANK).then(|| (1 << output_rank) - 1)?;
        let (in_a, in_b) = (Indices::of(a)?.0, Indices::of(b)?.0);
        let (all, both) = (in_a | in_b, in_a & in_b);
        let roles = [in_a & !in_b, in_b & !in_a, both & output, both & !output];
        let without_gaps = all.count_ones() == all.trailing_ones() && output & !all == 0;
        (without_gaps && (all ^ both) & !output == 0).then_some(Operation {
            indices,
            ranks: [a.len() as u8, b.len() as u8, output_rank],
            roles: roles.map(Indices),
            conjugate,
            mirrored: Default::default(),
            pads: Default::default(),
        })
    }

    /// As [`Operation::new`], but also returns `None` for invalid mirroring or padding.
    pub fn of(problem: &ProblemType) -> Option<Self> {
        let (a, b) = (&problem.indices_a, &problem.indices_b);
        let mut operation = Self::new(a, b, problem.output_rank, problem.conjugate)?;
        let sums = operation.with(Role::Sum);
        for (input, free) in [Role::FreeA, Role::FreeB].into_iter().enumerate() {
            let mirrored = Indices::of(&problem.mirrored[input])?;
            let pads = &problem.zero_pads[input];
            // No index is padded twice.
            Indices::of(&Vec::from_iter(
                pads.iter().flat_map(|x| [x.free, x.summation]),
            ))?;
            let suits = |x: &ZeroPad| {
                operation.is(x.free.into(), free) && sums.contains(x.summation.into())
            };
            (sums.union(mirrored) == sums && pads.iter().all(suits)).then_some(())?;
            operation.mirrored[input] = mirrored;
            operation.pads[input] = std::array::from_fn(|nth| pads.get(nth).copied());
        }
        Some(operation)
    }

    /// Returns the index of each dimension of a tensor.
    #[inline]
    pub fn indices(&self, operand: Operand) -> &[u8] {
        match operand {
            Operand::A => &self.indices[0][..self.ranks[0].into()],
            Operand::B => &self.indices[1][..self.ranks[1].into()],
            Operand::C | Operand::D => &[0, 1, 2, 3, 4, 5, 6, 7][..self.ranks[2].into()],
        }
    }

    pub fn index_count(&self) -> usize {
        let all = self.roles.iter().fold(0, |all, role| all | role.0);
        all.count_ones() as usize
    }

    pub fn is(&self, index: usize, role: Role) -> bool {
        self.with(role).contains(index)
    }

    /// Returns the indices that have this role.
    #[inline]
    pub fn with(&self, role: Role) -> Indices {
        self.roles[role as usize]
    }

    /// Returns the indices of C and D.
    #[inline]
    pub fn of_output(&self) -> Indices {
        Indices((1 << self.ranks[2]) - 1)
    }

    /// Returns the padded axes of a tensor.
    pub fn pads(&self, operand: Operand) -> impl Iterator<Item = ZeroPad> {
        let pads = self.pads.get(operand as usize).into_iter().flatten();
        pads.map_while(|pad| *pad)
    }

    /// Whether an index is neither mirrored nor padded.
    pub fn is_plain(&self, index: usize) -> bool {
        let mut pads = self.pads(Operand::A).chain(self.pads(Operand::B));
        !self.mirrored[0].union(self.mirrored[1]).contains(index)
            && !pads.any(|pad| [pad.free, pad.summation].contains(&(index as u8)))
    }

    /// Whether it is a GEMM, batched or not.
    pub fn is_gemm(&self) -> bool {
        let types = ElementTypes::uniform(crate::DataType::F32);
        self.to_problem_type(types).as_gemm().is_some()
    }

    fn to_problem_type(self, types: ElementTypes) -> ProblemType {
        let inputs = [Operand::A, Operand::B];
        let [a, b] = inputs.map(|input| self.indices(input).to_vec());
        let mut problem = ProblemType::contraction(types, a, b, self.ranks[2]);
        problem.conjugate = self.conjugate;
        problem.mirrored = self.mirrored.map(|set| set.map(|x| x as u8).collect());
        problem.zero_pads = inputs.map(|input| self.pads(input).collect());
        problem
    }
}

/// The part of a problem type that the caller decides. Support for beta and for initial strides is
/// a property of the kernel, and is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ProblemKind {
    pub batching: Batching,
    pub types: ElementTypes,
    pub operation: Operation,
    pub high_precision_accumulate: bool,
    pub input_rounding: InputRounding,
    pub stochastic_rounding: bool,
    pub storage: [InputStorage; 2],
}

impl ProblemKind {
    /// Returns the kind of a strided problem that rounds in the usual way.
    #[inline]
    pub fn plain(types: ElementTypes, operation: Operation) -> Self {
        ProblemKind {
            batching: Batching::Strided,
            types,
            operation,
            high_precision_accumulate: types.compute != types.a,
            input_rounding: InputRounding::Exact,
            stochastic_rounding: false,
            storage: Default::default(),
        }
    }

    pub fn of(problem: &ProblemType) -> Option<Self> {
        Some(ProblemKind {
            batching: problem.batching,
            types: problem.types,
            operation: Operation::of(problem)?,
            high_precision_accumulate: problem.high_precision_accumulate,
            input_rounding: problem.input_rounding,
            stochastic_rounding: problem.stochastic_rounding,
            storage: problem.storage,
        })
    }

    pub fn to_problem_type(self) -> ProblemType {
        let mut problem = self.operation.to_problem_type(self.types);
        problem.batching = self.batching;
        problem.high_precision_accumulate = self.high_precision_accumulate;
        problem.input_rounding = self.input_rounding;
        problem.stochastic_rounding = self.stochastic_rounding;
        problem.storage = self.storage;
        problem
    }

    /// Whether a kernel of this kind solves `problem`. Input rounding is a permission, so an exact
    /// kernel fits too, unless the problem names the types to round to.
    pub fn serves(&self, problem: &ProblemKind) -> bool {
        use InputRounding::{Bf16Rounded, Bf16Truncated, Exact, To};
        self.batching == problem.batching
            && self.types == problem.types
            && self.operation == problem.operation
            && self.high_precision_accumulate == problem.high_precision_accumulate
            && self.stochastic_rounding == problem.stochastic_rounding
            && self.storage == problem.storage
            && match (self.input_rounding, problem.input_rounding) {
                (Exact, To(_)) => false,
                (Exact, _) | (Bf16Truncated, Bf16Rounded) => true,
                (own, allowed) => own == allowed,
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_index_gets_its_role() {
        let operation = Operation::new(&[0, 4, 3, 2], &[3, 1, 4, 2], 3, [false; 2]).unwrap();
        let with = |role| operation.with(role).collect::<Vec<_>>();
        let roles = [Role::FreeA, Role::FreeB, Role::Batch, Role::Sum].map(with);
        assert_eq!(roles, [vec![0], vec![1], vec![2], vec![3, 4]]);
    }

    #[test]
    fn invalid_index_lists_are_refused() {
        for (a, b, rank) in [
            (&[0, 0][..], &[1][..], 2),
            (&[0, 2], &[1], 2),
            (&[0, 3], &[3, 1], 2),
            (&[0, 19], &[19, 1], 2),
            (&[0], &[1], 3),
            (&[0], &[1], 200),
        ] {
            assert_eq!(Operation::new(a, b, rank, [false; 2]), None, "{a:?} {b:?}");
        }
    }
}
