//! Looks into libraries, solutions, problems, plans and errors.

use std::convert::Infallible;
use std::ops::{Deref, DerefMut};

use tensile_core::index::{Predicate, SizeMapping};
use tensile_sim::Fault;

use super::{EpilogueParts, Explanation, Launch, Part, Refusal};
use crate::problem::Class;
use crate::select::{self, explain::explain};
use crate::{
    Epilogue, Error, GroupPlan, Hardware, Library, Operand, Plan, Pointers, Problem, ProblemType,
    Solution, Target,
};

impl Library {
    /// The index files that list a target's solutions. Only the root is read for this.
    pub fn parts(&self, target: Target) -> Result<Vec<Part>, Error> {
        let root = self.root(target)?;
        let contents = root.contents()?;
        let mut parts = select::reachable(contents, target).parts;
        if !contents.solutions.is_empty() {
            parts.insert(0, root.clone());
        }
        Ok(parts)
    }

    /// Says which solution [`Library::plan`] would choose, and why.
    pub fn explain(&self, hardware: &Hardware, problem: &Problem) -> Result<Explanation, Error> {
        self.ask(hardware, problem, explain)
    }
}

impl Solution {
    /// Its `SolutionIndex` in the logic file, if the library tells.
    pub fn logic_index(&self) -> Option<i32> {
        let index = self.0.record.library_logic_index;
        index.filter(|&index| index >= 0)
    }

    /// The name of the index file that lists it.
    pub fn file(&self) -> &str {
        self.file_name()
    }

    /// Its tile, depth, split and the other numbers that shape its launch.
    pub fn size_mapping(&self) -> &SizeMapping {
        self.mapping()
    }

    /// What it needs of sizes, strides, scalars and the device, beyond its type. All must hold.
    pub fn conditions(&self) -> &[Predicate] {
        &self.0.conditions
    }

    /// Whether it adds atomically, so that [`Problem::atomics`] must allow it.
    pub fn uses_atomics(&self) -> bool {
        self.adds_atomically()
    }

    /// Plans a group with this solution, whichever the tables would choose. It fails with
    /// [`Error::Unfit`] if the solution does not fit every member.
    pub fn plan_group(
        &self,
        hardware: &Hardware,
        problems: &[Problem],
    ) -> Result<GroupPlan, Error> {
        GroupPlan::new(hardware, problems, |_, _| Ok(self.clone()))
    }
}

impl Problem {
    /// Its types and index structure.
    pub fn problem_type(&self) -> ProblemType {
        self.shape.kind.to_problem_type()
    }

    /// The size of each index.
    pub fn sizes(&self) -> &[u64] {
        &self.shape.sizes[..self.shape.kind.operation.index_count()]
    }

    /// Whether D stays as it is: it is empty, or only C, in place. Such a call need not be made.
    pub fn changes_nothing(&self) -> bool {
        let shape = &self.shape;
        let keeps_c = shape.in_place && shape.beta == Class::One && !shape.uses(Operand::A);
        !shape.uses(Operand::D) && !shape.has_totals() || keeps_c && shape.epilogue.is_empty()
    }
}

impl Deref for Epilogue {
    type Target = EpilogueParts;

    fn deref(&self) -> &EpilogueParts {
        &self.0
    }
}

impl DerefMut for Epilogue {
    fn deref_mut(&mut self) -> &mut EpilogueParts {
        &mut self.0
    }
}

impl Plan {
    /// Shows `visit` each launch that these addresses would get, without making any.
    pub fn for_each_launch(&self, pointers: &Pointers, mut visit: impl FnMut(&Launch<'_>)) {
        let Ok(()) = self.pack(pointers, |packed| {
            visit(&packed.launch);
            Ok::<_, Infallible>(())
        });
    }
}

impl Error {
    /// The reason of an [`Error::Unfit`].
    pub fn refusal(&self) -> Option<&Refusal> {
        match self {
            Error::Unfit { reason, .. } => reason.downcast_ref(),
            _ => None,
        }
    }

    /// What the simulator found, in an [`Error::Fault`].
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Error::Fault(fault) => fault.downcast_ref(),
            _ => None,
        }
    }
}
