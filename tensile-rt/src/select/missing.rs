//! Builds the error for a problem that no solution fits, with the likeliest remedy.

use tensile_core::index::Predicate;

use super::Refusal;
use super::explain::explain;
use super::sub_library::{LoadedIndex, TreeNode};
use crate::problem::Query;
use crate::{Error, InputRounding, Lack, Reason, Solution};

pub(super) fn no_solution(root: &LoadedIndex, query: Query<'_>) -> Error {
    if let Some(remedy) = nearest_refusal(root, query) {
        return query.no_solution(Lack::Fit, &remedy);
    }
    match missing_features(root, query) {
        Some((lack, remedy)) => query.no_solution(lack, &remedy),
        None if query.shape.weight_format().is_some() => query.no_solution(
            Lack::ProblemType,
            &format!(
                "build it with these weights (`Builder::weights`, or `--weights {}`), for f16 or bf16 \
                 with sums in f32",
                query.shape.kind.types.a
            ),
        ),
        None if query.shape.sparse_input().is_some() => {
            let processor = query.hardware.target.processor;
            let remedy = match processor.has_sparse_instructions() {
                true => "build it with `sparse`, for these types and transposes".to_owned(),
                false => format!("{processor} has no sparse matrix instructions"),
            };
            query.no_solution(Lack::ProblemType, &remedy)
        }
        None if query.shape.has_special_inputs() => {
            let remedy = "build it from TensileLite logic with these types, transposes, \
                          `MXBlockA/B` and `SwizzleTensorA/B`";
            query.no_solution(Lack::ProblemType, remedy)
        }
        None if query.shape.kind.operation.is_gemm() => query.no_solution(
            Lack::ProblemType,
            "build it with these types (`add_types`), transposes and this kind of batch",
        ),
        None => query.no_solution(
            Lack::Contraction,
            "it folds into no GEMM that the library has, so add `TensorContraction` logic for it; \
             that runs as HIP source, for which a compiler is needed",
        ),
    }
}

impl Query<'_> {
    pub(crate) fn no_solution(self, lack: Lack, remedy: &str) -> Error {
        let (problem, device) = (self.shape, self.hardware.target);
        let message = format!("the library has no solution for {problem} on {device}; {remedy}");
        Error::NoSolution(Reason::new(lack, message))
    }
}

fn nearest_refusal(root: &LoadedIndex, query: Query<'_>) -> Option<String> {
    let searches = explain(root, query).ok()?.searches;
    let mut refused = searches.iter().flat_map(|search| &search.refused);
    let (nearest, refusal) =
        refused.find(|(_, refusal)| !matches!(refusal, Refusal::Missing(_)))?;
    Some(refused_by(&nearest.solution, refusal))
}

fn refused_by(nearest: &Solution, refusal: &Refusal) -> String {
    format!("the nearest is solution {}, but {refusal}", nearest.index())
}

/// Describes the features that the most capable solution for these types is missing.
fn missing_features(root: &LoadedIndex, query: Query<'_>) -> Option<(Lack, String)> {
    let mut similar = Vec::new();
    root.tree.similar(&root.solutions, query, &mut similar);
    let mut kind = query.shape.kind;
    let missing = similar.iter().filter(|x| x.0.kind.serves(&kind));
    let Some(missing) = missing.map(|x| query.missing(x)).min_by_key(Vec::len) else {
        return similar.iter().find_map(|solution| {
            kind.input_rounding = solution.0.kind.input_rounding;
            match kind.input_rounding {
                InputRounding::To([a, b]) if solution.0.kind.serves(&kind) => {
                    let remedy = format!(
                        "its kernels for these types multiply {a} by {b}, \
                         which `Problem::input_rounding` must ask for"
                    );
                    Some((Lack::ExactInputs, remedy))
                }
                _ => None,
            }
        });
    };
    if missing.is_empty() {
        let capable = similar.iter().filter(|x| query.missing(x).is_empty());
        let mut refusals = capable
            .filter(|x| x.0.kind.serves(&kind))
            .map(|x| Some((x, query.refusal(x)?)));
        // No table lists the default kernels, so their refusals have not been seen yet.
        if let Some(Some((nearest, refusal))) = refusals.clone().next()
            && refusals.all(|refusal| refusal.is_some())
        {
            return Some((Lack::Fit, refused_by(nearest, &refusal)));
        }
        let remedy = "its tables serve only the exact sizes that they were tuned at (`Equality`); \
                      add `GridBased` logic, or choose by `Library::fitting`";
        return Some((Lack::Fit, remedy.into()));
    }
    let serves_epilogue = |x: &&Solution| {
        let mut parts = query
            .shape
            .epilogue
            .missing_from(&x.problem_type().epilogue);
        x.0.kind.serves(&kind) && parts.next().is_none()
    };
    let lack = match similar.iter().any(serves_epilogue) {
        true if query.shape.routed => {
            let remedy = "its kernels do not route experts; build it with `Builder::experts`, or `--experts`";
            return Some((Lack::Group, remedy.into()));
        }
        true => Lack::Group,
        false => Lack::Epilogue,
    };
    let remedy = format!(
        "its nearest kernels were built without {}; add logic with every part of the problem, or \
         call `add_epilogue`",
        missing.join(" and ")
    );
    Some((lack, remedy))
}

impl TreeNode {
    /// Collects the solutions that the query would reach if epilogues, groups and rounding matched.
    fn similar<'a>(
        &'a self,
        solutions: &'a [Solution],
        query: Query<'_>,
        found: &mut Vec<&'a Solution>,
    ) {
        use Predicate::{Epilogue, GroupedGemm, InputsRoundedTo};
        let holds = |term: &&Predicate| {
            matches!(
                term,
                Epilogue { .. } | GroupedGemm { .. } | InputsRoundedTo { .. }
            ) || query.satisfies(term)
        };
        let leaf = match self {
            TreeNode::Leaf(leaf) => leaf,
            TreeNode::SubLibrary(sub_library) => {
                let contents = sub_library.contents().into_iter();
                return contents.for_each(|x| x.tree.similar(&x.solutions, query, found));
            }
            TreeNode::Operations(children) => {
                let own = children
                    .iter()
                    .filter(|x| x.0 == query.shape.kind.operation);
                return own.for_each(|x| x.1.similar(solutions, query, found));
            }
            TreeNode::Rows(rows) => {
                let open = rows.iter().filter(|row| row.0.terms().iter().all(holds));
                return open.for_each(|row| row.1.similar(solutions, query, found));
            }
        };
        found.extend(leaf.positions().into_iter().map(|x| &solutions[x as usize]));
    }
}
