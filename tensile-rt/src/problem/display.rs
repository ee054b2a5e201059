//! Formats a problem as one line, for errors and reports.

use std::fmt;

use super::{Problem, Role, Shape};
use crate::Batching;

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shape.fmt(f)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let types = self.kind.types;
        let [a, b, output, compute] = [types.a, types.b, types.output, types.compute];
        write!(f, "{a} × {b} → {output} (compute {compute}), ")?;
        let problem_type = self.kind.to_problem_type();
        let sizes = &self.sizes[..self.kind.operation.index_count()];
        match (problem_type.as_gemm(), sizes) {
            (Some(gemm), [m, n, .., k]) => {
                for (transposed, conjugate) in gemm.transposed.iter().zip(problem_type.conjugate) {
                    let letter = usize::from(*transposed) + 2 * usize::from(conjugate);
                    f.write_str(["N", "T", "R", "C"][letter])?;
                }
                write!(f, " {m} × {n} × {k}, batch {}", self.volume(Role::Batch))?;
            }
            _ => write!(f, "{} of {sizes:?}", problem_type.operation())?,
        }
        if self.kind.batching == Batching::Pointers {
            f.write_str(" by pointers")?;
        }
        for (name, storage) in ["A", "B"].into_iter().zip(self.kind.storage) {
            if storage.block_scales {
                write!(f, ", {name} with block scales")?;
            }
            if storage.sparse {
                write!(f, ", {name} sparse")?;
            }
            if storage.swizzled {
                write!(f, ", {name} swizzled")?;
            }
        }
        if self.routed {
            f.write_str(" of experts")?;
        }
        if self.group_offsets.is_some() {
            f.write_str(" in a group")?;
        }
        match self.epilogue.is_empty() {
            true => Ok(()),
            false => write!(f, " (with {})", self.epilogue),
        }
    }
}
