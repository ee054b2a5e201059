//! Other ways to write one contraction, so that a kernel for another operation can compute it.
//!
//! Indices of size 1 are dropped, and those that follow each other in every tensor become one. What
//! is left takes the places of the operation's indices, and places left over get size 1.

use super::{Kind, MAX_INDICES, MAX_RANK, Operation, Role, Shape};
use crate::{Batching, InputRounding, Operand};

const ROLES: [Role; 4] = [Role::FreeA, Role::FreeB, Role::Batch, Role::Sum];

/// A problem, as the operation of some kernels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Form {
    pub shape: Shape,
    /// Whether its A is the caller's B.
    pub swapped: bool,
}

/// The kinds of form, the preferred first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kinship {
    Gemm,
    AsGiven,
    /// A free index has become a batch, of which one input has a single member.
    BroadcastGemm,
    Contraction,
}

/// One or more indices that are counted through as one.
#[derive(Clone, Copy, PartialEq)]
struct Axis {
    role: Role,
    size: u64,
    /// By operand, and 0 where it lacks the axis.
    strides: [u64; 4],
}

impl Form {
    /// The problem as it is.
    pub fn given(shape: &Shape) -> Form {
        Form {
            shape: shape.normalised(),
            swapped: false,
        }
    }

    /// The forms of a valid problem, the best first: as it is, and as these operations.
    pub fn all(shape: &Shape, operations: &[Operation]) -> Vec<Form> {
        let given = Form::given(shape);
        let (shape, own) = (&given.shape, shape.kind.operation);
        let kinship = if own.is_gemm() {
            Kinship::Gemm
        } else {
            Kinship::AsGiven
        };
        let mut forms = vec![((kinship, 0, 0), given)];
        if shape.kind.batching == Batching::Strided && is_plain(&own) {
            for swapped in [false, true] {
                let (kind, axes) = oriented(shape, swapped);
                let suits = |x: &&Operation| x.conjugate == kind.operation.conjugate && is_plain(x);
                for &operation in operations.iter().filter(suits) {
                    let kind = Kind { operation, ..kind };
                    let cast = cast(Shape { kind, ..*shape }, &axes);
                    forms.extend(cast.map(|(rank, shape)| (rank, Form { shape, swapped })));
                }
            }
        }
        forms.sort_by_key(|form| form.0);
        forms.into_iter().map(|form| form.1).collect()
    }
}

fn is_plain(operation: &Operation) -> bool {
    (0..operation.index_count()).all(|index| operation.is_straight(index))
}

/// The problem's types and axes, perhaps with its inputs exchanged.
fn oriented(shape: &Shape, swapped: bool) -> (Kind, Vec<Axis>) {
    let (mut kind, mut axes) = (shape.kind, merged(axes(shape)));
    if swapped {
        (kind.types.a, kind.types.b) = (kind.types.b, kind.types.a);
        kind.operation.conjugate.reverse();
        if let InputRounding::To(types) = &mut kind.input_rounding {
            types.reverse();
        }
        for axis in &mut axes {
            axis.strides.swap(0, 1);
            axis.role = match axis.role {
                Role::FreeA => Role::FreeB,
                Role::FreeB => Role::FreeA,
                shared => shared,
            };
        }
    }
    (kind, axes)
}

/// The strides of a tensor that is not read must not keep axes apart.
fn axes(shape: &Shape) -> Vec<Axis> {
    let stride = |operand, index| {
        let operand = if operand == Operand::C && !shape.uses(operand) {
            Operand::D
        } else {
            operand
        };
        let along = shape.dimensions(operand).find(|x| x.index == index);
        along
            .filter(|_| shape.uses(operand))
            .map_or(0, |x| x.stride)
    };
    let of_role = |role| {
        shape.kind.operation.with(role).map(move |index| Axis {
            role,
            size: shape.sizes[index],
            strides: Operand::ALL.map(|operand| stride(operand, index)),
        })
    };
    ROLES
        .into_iter()
        .flat_map(of_role)
        .filter(|axis| axis.size != 1)
        .collect()
}

fn merged(mut axes: Vec<Axis>) -> Vec<Axis> {
    let continues = |inner: &Axis, outer: &Axis| {
        let after = inner.strides.map(|stride| stride.checked_mul(inner.size));
        inner.role == outer.role && after == outer.strides.map(Some)
    };
    loop {
        let mut pairs = (0..axes.len()).flat_map(|i| (0..axes.len()).map(move |j| (i, j)));
        let Some((inner, outer)) = pairs.find(|&(i, j)| i != j && continues(&axes[i], &axes[j]))
        else {
            return axes;
        };
        axes[inner].size = axes[inner].size.saturating_mul(axes[outer].size);
        axes.remove(outer);
    }
}

/// The axis along which a tensor's elements lie closest.
fn fastest(axes: &[Axis], operand: Operand) -> Option<Axis> {
    let own = axes
        .iter()
        .filter(|axis| axis.strides[operand as usize] != 0);
    own.min_by_key(|axis| axis.strides[operand as usize])
        .copied()
}

/// Gives `shape`, which has the wanted operation, the sizes and strides of the axes. It ranks by its
/// kinship, by the tensors that it would walk across their grain, and by its number of indices.
fn cast(mut shape: Shape, given: &[Axis]) -> Option<((Kinship, usize, usize), Shape)> {
    let operation = shape.kind.operation;
    let axes = with_surplus_as_batch(given, &operation);
    let places = assign(&axes, &operation)?;
    let is_gemm = operation.is_gemm();
    shape.sizes = places.map(|axis| axis.map_or(1, |axis| axis.size));
    shape.sizes[operation.index_count()..].fill(0);
    for operand in Operand::ALL {
        let mut strides = [0; MAX_RANK];
        let (indices, is_addressed) = (
            operation.indices(operand),
            operand == Operand::C || shape.uses(operand),
        );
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
    let is_across = |&operand: &Operand| {
        let first = operation.indices(operand).first();
        fastest(&axes, operand)
            .is_some_and(|axis| first.and_then(|&x| places[usize::from(x)]) != Some(axis))
    };
    let across = [Operand::A, Operand::B, Operand::D]
        .into_iter()
        .filter(is_across)
        .count();
    let kinship = match (is_gemm, axes == given) {
        (true, true) => Kinship::Gemm,
        (true, false) => Kinship::BroadcastGemm,
        (false, _) => Kinship::Contraction,
    };
    Some(((kinship, across, 1 + operation.index_count()), shape))
}

/// Where there are more free axes than places, the short ones that are no tensor's fastest become
/// batches.
fn with_surplus_as_batch(given: &[Axis], operation: &Operation) -> Vec<Axis> {
    let is_fastest = |axis: &Axis| {
        Operand::ALL
            .iter()
            .any(|&x| fastest(given, x) == Some(*axis))
    };
    let mut axes = given.to_vec();
    for role in [Role::FreeA, Role::FreeB] {
        let mut free: Vec<_> = axes.iter_mut().filter(|axis| axis.role == role).collect();
        free.sort_by_key(|axis| std::cmp::Reverse((is_fastest(axis), axis.size)));
        for surplus in free.into_iter().skip(operation.with(role).count()) {
            surplus.role = Role::Batch;
        }
    }
    axes
}

/// The axis of each index, if all find a place. Each tensor's fastest axis goes to its first
/// dimension where it can, and the others follow in the order of their strides.
fn assign(axes: &[Axis], operation: &Operation) -> Option<[Option<Axis>; MAX_INDICES]> {
    let (mut left, mut places) = (axes.to_vec(), [None; MAX_INDICES]);
    let mut fill = |index: u8, wanted: &dyn Fn(&Axis) -> bool, by: Operand| {
        let index = usize::from(index);
        let suitable =
            (0..left.len()).filter(|&x| operation.is(index, left[x].role) && wanted(&left[x]));
        let best = suitable.min_by_key(|&x| left[x].strides[by as usize].wrapping_sub(1));
        if let (None, Some(best)) = (places[index], best) {
            places[index] = Some(left.remove(best));
        }
    };
    for operand in [Operand::A, Operand::B, Operand::D] {
        if let Some(&first) = operation.indices(operand).first() {
            fill(
                first,
                &|axis| fastest(axes, operand) == Some(*axis),
                operand,
            );
        }
    }
    for operand in [Operand::A, Operand::B] {
        for &index in operation.indices(operand) {
            fill(index, &|_| true, operand);
        }
    }
    left.is_empty().then_some(places)
}
