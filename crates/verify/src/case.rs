//! Describes one call to check: its sizes, the layout of its tensors, and its scalars.

use std::fmt;
use std::ops::Range;

use tensile_core::{Batching, Operand, ProblemType};
use tensile_rt::{Epilogue, Error, Problem};

use crate::epilogues;

/// The kind of value that alpha or beta takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarKind {
    /// 0. The tensors that it scales are filled with NaN.
    Zero,
    /// 1.
    One,
    /// -1.
    MinusOne,
    /// A random value other than 0, 1 and -1.
    Random,
}

/// One contraction to run and compare with the CPU.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Case {
    /// The code path of the kernel that the case is meant to reach.
    pub purpose: &'static str,
    /// The size of each index: for a batched GEMM, m, n, the batch count and k.
    pub sizes: Vec<usize>,
    /// The stride of each dimension of A, B, C and D, in elements.
    pub strides: [Vec<usize>; 4],
    /// For each padded axis of A and of B: the positions that are in memory. By default, all.
    pub in_memory: [Vec<Range<usize>>; 2],
    /// For A, B, C and D of a pointer-array batch: the elements before each matrix.
    pub offsets: [usize; 4],
    /// The scalar that multiplies A × B.
    pub alpha: ScalarKind,
    /// The scalar that multiplies C.
    pub beta: ScalarKind,
    /// Whether D is C.
    pub in_place: bool,
    /// The compute units that the launch is planned for, if not the device's.
    pub compute_units: Option<u32>,
    /// The splits of k, for a kernel whose launch chooses them.
    pub splits: Option<u32>,
    /// The fused epilogue.
    pub epilogue: Epilogue,
    /// The further problems of a grouped GEMM. If there are none, the case is launched alone.
    pub group: Vec<Case>,
    /// If the batch entries are experts: the end of each one's columns. The last is n.
    pub ends: Vec<i32>,
}

impl Case {
    /// Returns a case with densely packed tensors and random scalars, from the size of each index.
    pub fn new(problem: &ProblemType, sizes: impl Into<Vec<usize>>) -> Self {
        let mut case = Case {
            purpose: "given",
            sizes: sizes.into(),
            strides: Default::default(),
            in_memory: Default::default(),
            offsets: [0; 4],
            alpha: ScalarKind::Random,
            beta: if problem.use_beta {
                ScalarKind::Random
            } else {
                ScalarKind::Zero
            },
            in_place: false,
            compute_units: None,
            splits: None,
            epilogue: epilogues::least(&problem.epilogue),
            group: Vec::new(),
            ends: Vec::new(),
        };
        for operand in Operand::ALL {
            case.lay_out(problem, operand, 0, &[]);
        }
        case
    }

    /// Like [`Case::new`], with an epilogue.
    pub fn fused(problem: &ProblemType, sizes: impl Into<Vec<usize>>, epilogue: Epilogue) -> Self {
        let mut case = Case {
            epilogue,
            ..Case::new(problem, sizes)
        };
        if epilogue.gate.is_some() {
            case.beta = ScalarKind::Zero;
            case.lay_out(problem, Operand::C, 0, &[]);
            case.lay_out(problem, Operand::D, 0, &[]);
        }
        case
    }

    /// Like [`Case::new`], from m, n, batch count and k. Each sizes the first index of its kind.
    pub fn of_gemm(problem: &ProblemType, product: [usize; 4]) -> Self {
        let mut sizes = vec![1; problem.index_count().into()];
        for (group, size) in problem.index_groups().iter().zip(product) {
            group
                .iter()
                .take(1)
                .for_each(|&index| sizes[usize::from(index)] = size);
        }
        Case::new(problem, sizes)
    }

    /// Chooses those strides of a tensor that are not `fixed`, leaving `gap` elements between
    /// columns, between matrices, and wherever else the problem type allows.
    pub fn lay_out(
        &mut self,
        problem: &ProblemType,
        operand: Operand,
        gap: usize,
        fixed: &[Option<usize>],
    ) {
        let has_initial_stride = match operand {
            Operand::A | Operand::B => problem.initial_strides_ab,
            Operand::C | Operand::D => problem.initial_strides_cd,
        };
        let format = problem.types.of(operand).weight_format();
        let gap = gap.next_multiple_of(format.map_or(1, |x| x.alignment() as usize));
        let extents = self.extents(problem, operand);
        let fixed = |dim: usize| match dim {
            0 if !has_initial_stride => Some(1),
            _ => fixed.get(dim).copied().flatten(),
        };
        let reach = |dim: usize, stride: usize| stride.saturating_mul(extents[dim].max(1));
        let fixed_reach = (0..extents.len()).filter_map(|dim| Some(reach(dim, fixed(dim)?)));
        let mut taken = fixed_reach.fold(1, usize::max);
        let strides = (0..extents.len()).map(|dim| {
            fixed(dim).unwrap_or_else(|| {
                let stride = taken.saturating_add(gap);
                taken = reach(dim, stride);
                stride
            })
        });
        self.strides[operand as usize] = strides.collect();
        if problem.batching == Batching::Pointers {
            self.offsets[operand as usize] = gap;
        }
    }

    /// Returns the runtime's problem with these sizes, strides and epilogue.
    pub fn problem(&self, problem_type: &ProblemType) -> Result<Problem, Error> {
        let wide = |numbers: &[usize]| Vec::from_iter(numbers.iter().map(|&x| x as u64));
        let problem = Problem::new(problem_type, &wide(&self.sizes))?;
        let mut problem = problem.in_place(self.in_place).epilogue(self.epilogue);
        problem = self.splits.map_or(problem, |splits| problem.splits(splits));
        if !self.ends.is_empty() {
            problem = problem.experts(self.ends.len() as u64, 0);
        }
        for (operand, strides) in Operand::ALL.into_iter().zip(&self.strides) {
            problem = problem.strides(operand, &wide(strides))?;
        }
        for (input, pads) in Operand::ALL.into_iter().zip(&problem_type.zero_pads) {
            for (pad, positions) in pads.iter().zip(&self.in_memory[input as usize]) {
                let positions = positions.start as u64..positions.end as u64;
                problem = problem.zero_pad(input, pad.summation, positions)?;
            }
        }
        Ok(problem)
    }

    /// Returns the same problem with scalars that select the same solution as random ones do.
    pub(crate) fn selection_problem(&self, problem_type: &ProblemType) -> Result<Problem, Error> {
        let beta = if self.beta == ScalarKind::Zero { 0 } else { 2 };
        Ok(self.problem(problem_type)?.alpha(2).beta(beta))
    }

    /// Returns the extent of each dimension of a tensor, as it is stored.
    fn extents(&self, problem: &ProblemType, operand: Operand) -> Vec<usize> {
        let indices = problem.indices(operand).into_iter();
        let storage = problem
            .storage
            .get(operand as usize)
            .copied()
            .unwrap_or_default();
        Vec::from_iter(indices.enumerate().map(|(dimension, index)| {
            let size = self.size(operand, index) as u64;
            storage.stored_length(
                problem.types.of(operand),
                dimension,
                index >= problem.output_rank,
                size,
            ) as usize
        }))
    }

    /// Returns the size of an index in a tensor. A gate halves the rows of C and D.
    pub(crate) fn size(&self, operand: Operand, index: u8) -> usize {
        let is_halved = self.epilogue.gate.is_some() && operand >= Operand::C && index == 0;
        self.sizes[usize::from(index)] >> u8::from(is_halved)
    }

    /// Makes a GEMM of one batch entry a mixture of experts, whose columns have these ends.
    pub(crate) fn route(&mut self, ends: Vec<i32>) {
        (self.sizes[2], self.splits) = (ends.len(), None);
        for strides in &mut self.strides[1..] {
            strides[2] = 0;
        }
        let epilogue = &mut self.epilogue;
        let leading = epilogue.auxiliary_strides.map(|[leading, _]| leading);
        let leading = leading.unwrap_or(self.sizes[0] as u64);
        epilogue.auxiliary_strides = epilogue.auxiliary.map(|_| [leading, 0]);
        (epilogue.bias_gradient, self.ends) = (None, ends);
    }

    /// Returns the extent and the stride of each dimension of a tensor.
    pub(crate) fn dimensions(
        &self,
        problem: &ProblemType,
        operand: Operand,
    ) -> Vec<(usize, usize)> {
        let strides = self.strides[operand as usize].iter().copied();
        Vec::from_iter(self.extents(problem, operand).into_iter().zip(strides))
    }
}

impl fmt::Display for ScalarKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Zero => "0",
            Self::One => "1",
            Self::MinusOne => "-1",
            Self::Random => "random",
        })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (purpose, sizes, strides) = (self.purpose, &self.sizes, &self.strides);
        write!(f, "{purpose}: sizes {sizes:?}, strides {strides:?}")?;
        if self.in_memory.iter().any(|axes| !axes.is_empty()) {
            write!(f, ", in memory {:?}", self.in_memory)?;
        }
        write!(f, ", alpha {}, beta {}", self.alpha, self.beta)?;
        f.write_str(if self.in_place { ", in place" } else { "" })?;
        if let Some(splits) = self.splits {
            write!(f, ", k split {splits} ways")?;
        }
        if !self.ends.is_empty() {
            write!(f, ", experts that end at {:?}", self.ends)?;
        }
        if let Some(units) = self.compute_units {
            write!(f, ", on {units} compute units")?;
        }
        if !self.epilogue.is_empty() {
            write!(f, ", with {}", self.epilogue)?;
        }
        let mut others = self.group.iter().zip(1..);
        others.try_for_each(|(case, number)| write!(f, "; problem {number}, {case}"))
    }
}

#[cfg(test)]
mod tests {
    use tensile_core::{DataType, ElementTypes};

    use super::*;

    #[test]
    fn free_strides_step_over_the_fixed_ones() {
        let mut problem = ProblemType::gemm(ElementTypes::uniform(DataType::F32), true, false);
        let mut case = Case::new(&problem, [5, 6, 2, 7]);
        assert_eq!(case.strides[0], [1, 7, 35]);
        case.lay_out(&problem, Operand::A, 3, &[]);
        assert_eq!(case.strides[0], [1, 10, 53]);
        problem.initial_strides_ab = true;
        case.lay_out(&problem, Operand::A, 3, &[None, Some(1), None]);
        assert_eq!(case.strides[0], [8, 1, 59]);
    }
}
