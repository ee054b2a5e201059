//! Folds a contraction into equivalent forms, so that a kernel for another operation can compute
//! it.
//!
//! Its merged indices are assigned to the kernel's, and kernel indices that are left over get size
//! 1. The epilogue's axes follow their indices.

use super::gemm_layout::{GemmLayout, with_gemm_strides};
use super::merge::{self, MergedIndex, fastest, with_surplus_as_batch};
use super::{MAX_INDICES, MAX_LEVELS, MAX_RANK, Operation, Shape};
use crate::{Axis, Batching, Extra, Operand};

/// The tensors whose layout ranks a form. C has the same indices as D.
const RANKED: [Operand; 3] = [Operand::A, Operand::B, Operand::D];

/// A problem, rewritten for the operation that some kernels compute.
#[derive(Clone, Debug)]
pub(crate) struct FoldedForm {
    pub shape: Shape,
    /// Whether its A is the caller's B.
    pub swapped: bool,
    /// The indices that the shape does not have. It is launched for each of their steps.
    pub loops: Vec<MergedIndex>,
}

/// The kinds of form, in order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FormKind {
    Gemm,
    AsGiven,
    /// A free index has become a batch index, along which one input is broadcast.
    BroadcastGemm,
    Contraction,
    /// The batch has several dimensions, which only default kernels take.
    NestedGemm,
    /// The host loops over all batch dimensions but one.
    LoopedGemm,
}

/// The kind of form, the number of tensors whose fastest index is not first, and the index count.
type FormRank = (FormKind, usize, usize);

impl FoldedForm {
    /// Returns the problem without folding.
    pub fn given(shape: &Shape) -> FoldedForm {
        FoldedForm {
            shape: shape.normalised(),
            swapped: false,
            loops: Vec::new(),
        }
    }

    /// Returns a valid problem's forms, the best first: unfolded and folded, for each operation.
    pub fn all(shape: &Shape, operations: &[Operation]) -> Vec<FoldedForm> {
        let given = FoldedForm::given(shape);
        let mut forms = folded(&given.shape, operations);
        let form_kind = match shape.kind.operation.is_gemm() {
            true => FormKind::Gemm,
            false => FormKind::AsGiven,
        };
        if operations.contains(&shape.kind.operation) {
            forms.push(((form_kind, 0, 0), given));
        }
        forms.sort_by_key(|form| form.0);
        forms.into_iter().map(|form| form.1).collect()
    }

    /// Returns the GEMM that suits a valid problem best, whatever kernels there are.
    pub fn as_gemm(shape: &Shape) -> Option<FoldedForm> {
        let transposes = [[false, false], [false, true], [true, false], [true, true]];
        let gemms = transposes.map(|x| Operation::gemm(x, shape.kind.operation.conjugate));
        let mut forms = folded(&shape.normalised(), &gemms);
        forms.retain(|(_, form)| form.shape.strides.iter().all(|strides| strides[0] == 1));
        forms.into_iter().min_by_key(|form| form.0).map(|x| x.1)
    }
}

/// Folds a normalised problem into each operation, with A and B in either order.
fn folded(shape: &Shape, operations: &[Operation]) -> Vec<(FormRank, FoldedForm)> {
    let mut forms = Vec::new();
    if shape.kind.batching != Batching::Strided
        || !is_plain(&shape.kind.operation)
        || shape.has_special_inputs()
    {
        return forms;
    }
    let mut axes = merge::merged(merge::axes(shape));
    // A bias gradient takes one launch over a batch of one dimension.
    let mut nested =
        with_gemm_strides(shape, &axes).filter(|_| shape.epilogue.bias_gradient.is_none());
    let is_used = Operand::ALL.map(|operand| shape.uses(operand));
    let mut oriented = *shape;
    for swapped in [false, true] {
        let mut layouts = vec![(None, GemmLayout::flat(&axes))];
        for (kind, levels) in [
            (FormKind::NestedGemm, MAX_LEVELS),
            (FormKind::LoopedGemm, 0),
        ] {
            layouts.extend(
                nested
                    .iter()
                    .map(|x| (Some(kind), GemmLayout::new(x, levels))),
            );
        }
        let conjugate = oriented.kind.operation.conjugate;
        for &operation in operations
            .iter()
            .filter(|x| x.conjugate == conjugate && is_plain(x))
        {
            let count = if operation.is_gemm() {
                layouts.len()
            } else {
                1
            };
            for (kind, layout) in &layouts[..count] {
                if let Some((mut rank, mut shape)) =
                    fold_into(oriented, operation, &layout.axes, is_used)
                {
                    (rank.0, shape.levels) = (kind.unwrap_or(rank.0), layout.levels);
                    let loops = layout.loops.clone();
                    forms.push((
                        rank,
                        FoldedForm {
                            shape,
                            swapped,
                            loops,
                        },
                    ));
                }
            }
        }
        oriented = merge::swapped(oriented);
        for axis in axes.iter_mut().chain(nested.iter_mut().flatten()) {
            *axis = axis.swapped();
        }
    }
    forms
}

fn is_plain(operation: &Operation) -> bool {
    (0..operation.index_count()).all(|index| operation.is_plain(index))
}

/// Gives `shape` this operation, with the sizes and strides of `given`. `is_used` says which
/// tensors the product touches.
fn fold_into(
    mut shape: Shape,
    operation: Operation,
    given: &[MergedIndex],
    is_used: [bool; 4],
) -> Option<(FormRank, Shape)> {
    shape.kind.operation = operation;
    let axes = with_surplus_as_batch(given, &operation);
    let places = assign(&axes, &operation)?;
    let is_gemm = operation.is_gemm();
    shape.sizes = places.map(|axis| axis.map_or(1, |axis| axis.size));
    shape.sizes[operation.index_count()..].fill(0);
    for operand in Operand::ALL {
        let mut strides = [0; MAX_RANK];
        let indices = operation.indices(operand);
        let is_addressed = operand == Operand::C || is_used[operand as usize];
        for (dimension, &index) in indices.iter().enumerate() {
            strides[dimension] = match (places[usize::from(index)], dimension) {
                (Some(axis), _) if is_addressed => axis.strides[operand as usize],
                (_, 0) => 1,
                // Assembly kernels expect a leading dimension to cover its rows.
                (_, 1) if is_gemm => {
                    shape.sizes[usize::from(indices[0])].saturating_mul(strides[0])
                }
                _ => 0,
            };
        }
        shape.strides[operand as usize] = strides;
    }
    fold_epilogue(&mut shape, &places)?;
    let is_strided = |&operand: &Operand| {
        let first = operation.indices(operand).first();
        fastest(&axes, operand)
            .is_some_and(|axis| first.and_then(|&x| places[usize::from(x)]) != Some(axis))
    };
    let strided = RANKED.into_iter().filter(is_strided).count();
    let form_kind = match (is_gemm, axes == given) {
        (true, true) => FormKind::Gemm,
        (true, false) => FormKind::BroadcastGemm,
        (false, _) => FormKind::Contraction,
    };
    Some(((form_kind, strided, 1 + operation.index_count()), shape))
}

/// Gives a GEMM the strides of its bias and E, or fails if its epilogue cannot address its tensors.
fn fold_epilogue(shape: &mut Shape, places: &[Option<MergedIndex>; MAX_INDICES]) -> Option<()> {
    if shape.epilogue.is_empty() {
        return Some(());
    }
    shape.kind.operation.is_gemm().then_some(())?;
    let outputs = &places[..shape.kind.operation.of_output().count()];
    let stride = |index, extra: Extra| {
        outputs
            .get(index)
            .copied()
            .flatten()
            .map(|x: MergedIndex| x.extras[extra as usize])
    };
    shape.epilogue.bias_stride = stride(2, Extra::Bias).unwrap_or(0);
    shape.epilogue.auxiliary_strides = shape.epilogue.auxiliary.map(|_| {
        let [leading, batch] = [1, 2].map(|index| stride(index, Extra::Auxiliary));
        [leading.unwrap_or(shape.sizes[0]), batch.unwrap_or(0)]
    });
    let agrees = |&extra: &Extra| {
        let same = |(index, own)| stride(index, extra).is_none_or(|given| given == own);
        (shape.extra(extra)).is_none_or(|layout| layout.strides.into_iter().enumerate().all(same))
    };
    let is_gated = shape
        .epilogue
        .gate
        .is_none_or(|axis| axis == Axis::M && outputs[0].is_some());
    (Extra::ALL.iter().all(agrees) && is_gated).then_some(())
}

/// Assigns each folded index to one of the operation's, or fails. Each tensor's fastest index goes
/// to its first dimension where possible, and the others follow in the order of their strides.
fn assign(
    axes: &[MergedIndex],
    operation: &Operation,
) -> Option<[Option<MergedIndex>; MAX_INDICES]> {
    let (mut left, mut places) = (axes.to_vec(), [None; MAX_INDICES]);
    let mut fill = |index: u8, wanted: &dyn Fn(&MergedIndex) -> bool, by: Operand| {
        let index = usize::from(index);
        let suitable =
            (0..left.len()).filter(|&x| operation.is(index, left[x].role) && wanted(&left[x]));
        let best = suitable.min_by_key(|&x| left[x].strides[by as usize].wrapping_sub(1));
        if let (None, Some(best)) = (places[index], best) {
            places[index] = Some(left.remove(best));
        }
    };
    for operand in RANKED {
        if let Some(&first) = operation.indices(operand).first() {
            let wanted = fastest(axes, operand);
            fill(first, &|axis| wanted == Some(*axis), operand);
        }
    }
    for operand in [Operand::A, Operand::B] {
        for &index in operation.indices(operand) {
            fill(index, &|_| true, operand);
        }
    }
    left.is_empty().then_some(places)
}
