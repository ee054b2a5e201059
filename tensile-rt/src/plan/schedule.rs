//! Cuts a problem into pieces that each fit the launch limits, and chooses their solutions. Nearly
//! always, the whole problem is one piece.

use super::limits::{self, Cut};
use super::pack::PlannedPiece;
use super::pointers::POINTER_SIZE;
use super::reductions;
use crate::call_log::LoggedCall;
use crate::error::require;
use crate::problem::{
    ExtraLayout, FoldedForm, MergedIndex, Operation, Query, Role, ScalarCase, Shape,
};
use crate::{Batching, Error, Extra, Hardware, Lack, Operand, Pointers, Solution};

/// Each piece along k reads and writes all of D, so many of them cost far more than the product.
const MAX_SUM_PIECES: u64 = 256;

/// Chooses the solution for a piece.
pub(crate) type Chooser<'a> = dyn Fn(Query<'_>) -> Result<Solution, Error> + 'a;

/// A plan without its scalars, as the cache stores it.
pub(crate) struct Schedule {
    pub hardware: Hardware,
    /// The problem as the caller gave it.
    pub shape: Shape,
    /// The problem as the kernels compute it.
    pub form: FoldedForm,
    /// Counts its launches, if the program logs its calls.
    pub log: Option<Box<LoggedCall>>,
    pub(super) workspace_size: u64,
    /// Whether any piece adds to D in aligned pairs of 16-bit elements.
    pub(super) swaps_pairs: bool,
    /// `None` if the output is empty.
    pub(super) step: Option<ScheduleStep>,
    /// The launches before and after `step` for amax and the bias gradient.
    reductions: [Option<Box<PlannedPiece>>; 2],
}

pub(super) enum ScheduleStep {
    Piece(PlannedPiece),
    Pieces {
        /// How far each tensor moves for each element along the index that is cut.
        strides: Pointers,
        runs: Vec<PieceRun>,
    },
}

/// Consecutive pieces of the same length.
pub(super) struct PieceRun {
    count: u64,
    length: u64,
    step: ScheduleStep,
}

impl Schedule {
    /// `operations` lists the operations that `choose` has solutions for.
    pub fn new(
        hardware: &Hardware,
        shape: &Shape,
        operations: &dyn Fn() -> Vec<Operation>,
        choose: &Chooser<'_>,
    ) -> Result<Self, Error> {
        shape.validate()?;
        let planner = ScheduleBuilder {
            hardware,
            choose,
            whole_k: shape.volume(Role::Sum),
        };
        let given = FoldedForm::given(shape);
        // As in rocBLAS, a BLAS call runs with the transposes that it names.
        // So does any GEMM with a bias gradient, which is summed even from inputs that go unused.
        let is_summed = shape.epilogue.bias_gradient.is_some() && shape.kind.operation.is_gemm();
        let is_layer = shape.routed || shape.weight_format().is_some();
        let stays = shape.blas || is_layer || shape.group_offsets.is_some() || is_summed;
        let (form, step) = match (shape.uses(Operand::D), stays) {
            (false, _) => (given, None),
            (true, true) => {
                let step = planner.step(&given.shape, false)?;
                (given, Some(step))
            }
            (true, false) => {
                let (form, step) = planner.first_solvable(shape, &operations())?;
                (form, Some(step))
            }
        };
        let mut reductions = [None, None];
        if shape.has_reductions() {
            let solution = match step.as_ref().and_then(ScheduleStep::first) {
                Some(piece) => piece.solution.clone(),
                None => {
                    let mut filled = shape.for_selection();
                    if !stays {
                        filled = FoldedForm::as_gemm(&filled).map_or(filled, |form| form.shape);
                    }
                    choose(Query {
                        hardware,
                        shape: &filled,
                    })?
                }
            };
            if solution.size_mapping().hipblaslt.is_some() {
                // Its launches compute both themselves, and each starts afresh.
                require!(
                    TooLarge,
                    matches!(step, Some(ScheduleStep::Piece(_))),
                    "hipBLASLt's kernels give amax and a bias gradient only of a product that is \
                     one launch; split the problem, and leave out an empty one"
                );
            } else {
                reductions = [
                    reductions::before(shape, &solution),
                    reductions::after(if stays { shape } else { &form.shape }, &solution)?,
                ];
            }
        }
        let mut schedule = Schedule {
            hardware: *hardware,
            shape: *shape,
            form,
            log: None,
            workspace_size: 0,
            swaps_pairs: false,
            step,
            reductions: reductions.map(|piece| piece.map(Box::new)),
        };
        let (mut most, mut swaps_pairs) = (0, false);
        schedule.each_distinct(&mut |piece| {
            most = piece.workspace_size.max(most);
            swaps_pairs |= piece.solution.swaps_pairs();
            Ok(())
        })?;
        (schedule.workspace_size, schedule.swaps_pairs) = (most, swaps_pairs);
        Ok(schedule)
    }

    /// Schedules a problem with this solution, regardless of the tables.
    pub fn with(solution: &Solution, hardware: &Hardware, shape: &Shape) -> Result<Self, Error> {
        let index = solution.index();
        let choose = |query: Query<'_>| match query.refusal(solution) {
            None => Ok(solution.clone()),
            Some(refusal) => Err(Error::Unfit {
                index,
                reason: refusal.into(),
            }),
        };
        let operations = || vec![solution.0.kind.operation];
        Self::new(hardware, shape, &operations, &choose)
    }

    /// Returns its solution, unless the problem is empty or cut into pieces.
    pub fn only_solution(&self) -> Option<&Solution> {
        match &self.step {
            Some(ScheduleStep::Piece(piece)) => Some(&piece.solution),
            _ => None,
        }
    }

    /// Visits one of each run of equal pieces.
    pub(super) fn each_distinct(
        &self,
        visit: &mut impl FnMut(&PlannedPiece) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.step.iter().try_for_each(|x| x.each_distinct(visit))?;
        self.reductions.iter().flatten().try_for_each(|x| visit(x))
    }

    /// Visits every piece in order, with the pointers to its part of the tensors.
    pub(super) fn each<E>(
        &self,
        pointers: &Pointers,
        visit: &mut impl FnMut(&PlannedPiece, &Pointers) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut pointers = *pointers;
        if self.form.swapped {
            pointers.swap_inputs();
        }
        let [before, after] = &self.reductions;
        before.iter().try_for_each(|x| visit(x, &pointers))?;
        (self.step.iter()).try_for_each(|step| step.each(&pointers, visit))?;
        after.iter().try_for_each(|x| visit(x, &pointers))
    }
}

struct ScheduleBuilder<'a> {
    hardware: &'a Hardware,
    choose: &'a Chooser<'a>,
    /// The product of the summation sizes, before any cut.
    whole_k: u64,
}

impl ScheduleBuilder<'_> {
    /// Schedules the first form that has a solution. An error describes the GEMM that the problem
    /// folds into, or else the caller's own form.
    fn first_solvable(
        &self,
        shape: &Shape,
        operations: &[Operation],
    ) -> Result<(FoldedForm, ScheduleStep), Error> {
        for form in FoldedForm::all(shape, operations) {
            match self.step(&form.shape, false) {
                Err(Error::NoSolution(_) | Error::Unfit { .. }) => {}
                step => {
                    let step = form
                        .loops
                        .iter()
                        .fold(step?, |step, axis| looped(&form.shape, axis, step));
                    return Ok((form, step));
                }
            }
        }
        let given = FoldedForm::given(shape);
        let error = match self.step(&given.shape, false) {
            Ok(step) => return Ok((given, step)),
            Err(error) => error,
        };
        let is_of_library = matches!(error, Error::NoSolution(_));
        let gemm = is_of_library.then(|| FoldedForm::as_gemm(shape)).flatten();
        let of_gemm = gemm.and_then(|form| self.step(&form.shape, false).err());
        Err(of_gemm.unwrap_or(error))
    }

    fn step(&self, shape: &Shape, continues: bool) -> Result<ScheduleStep, Error> {
        if let Some(cut) = limits::for_arguments(shape) {
            return self.cut(shape, cut, continues);
        }
        let hardware = self.hardware;
        let query = Query { hardware, shape };
        let solution = match (self.choose)(query) {
            Ok(solution) => solution,
            Err(error @ (Error::NoSolution(_) | Error::Unfit { .. })) => {
                return self.without_huge_strides(shape, continues).ok_or(error);
            }
            Err(error) => return Err(error),
        };
        match limits::for_solution(shape, &solution) {
            Some(cut) => self.cut(shape, cut, continues),
            None => Ok(ScheduleStep::Piece(PlannedPiece::new(
                query, solution, continues,
            ))),
        }
    }

    /// Retries without huge leading dimensions, which may be why no solution fits.
    fn without_huge_strides(&self, shape: &Shape, continues: bool) -> Option<ScheduleStep> {
        if let Some(shrunk) = limits::shrink_unused_strides(shape) {
            return self.step(&shrunk, continues).ok();
        }
        let cuts = limits::for_leading_dimensions(shape).into_iter();
        let steps = cuts.filter_map(|cut| self.cut(shape, cut, continues).ok());
        steps.min_by_key(ScheduleStep::pieces)
    }

    fn cut(&self, shape: &Shape, cut: Cut, continues: bool) -> Result<ScheduleStep, Error> {
        let Cut { index, length } = cut;
        if shape.batch_levels().next().is_some() && shape.kind.operation.is(index, Role::Batch) {
            // A later form loops over the batch's dimensions, and can be cut.
            let (hardware, remedy) = (self.hardware, "its batch is too large for one launch");
            return Err(Query { hardware, shape }.no_solution(Lack::Fit, remedy));
        }
        require!(
            TooLarge,
            shape.gated_index() != Some(index),
            "the gated index is too long, or its stride too large, for one launch; split the problem"
        );
        require!(
            TooLarge,
            shape.kind.operation.is_plain(index),
            "index {index} is too long or its stride too large for one launch, and it cannot be cut \
             as it is mirrored or padded; split the problem"
        );
        require!(
            TooLarge,
            !shape.has_special_inputs(),
            "it is too large for one launch, and a sparse, packed, scaled or swizzled input cannot be cut; split the problem"
        );
        require!(
            TooLarge,
            !shape.routed || index == 0,
            "its experts, columns or strides are too large for one launch; split the problem"
        );
        let size = shape.sizes[index];
        let is_sum = shape.kind.operation.is(index, Role::Sum);
        require!(
            TooLarge,
            shape.group_offsets.is_none(),
            "its sizes or strides are too large for a group's one launch; plan it alone"
        );
        require!(
            TooLarge,
            !is_sum || shape.weight_format().is_none(),
            "quantised weights cannot be cut along k, and B's stride along it is too large"
        );
        require!(
            TooLarge,
            !is_sum || shape.epilogue.is_empty(),
            "k, or a stride along it, is too large for one launch, and an epilogue cannot be \
             applied in pieces; split k, and give the last piece the epilogue"
        );
        if is_sum {
            self.check_cut_along_k(shape, cut)?;
        }
        require!(
            TooLarge,
            !shape.reduces(Operand::D),
            "D is too large for one launch, which its bias gradient needs; split the problem"
        );
        // Along k, only the first piece adds `beta * C`. Later pieces accumulate into D.
        let first = u64::from(is_sum);
        let mut runs = Vec::new();
        for (count, length, accumulates) in [
            (first, length, false),
            (size / length - first, length, is_sum),
            ((size % length).min(1), size % length, is_sum),
        ] {
            if count > 0 {
                let mut piece = *shape;
                if accumulates {
                    (piece.beta, piece.in_place) = (ScalarCase::One, true);
                    piece.strides[Operand::C as usize] = shape.strides[Operand::D as usize];
                    for level in &mut piece.levels {
                        level.carries[Operand::C as usize] = level.carries[Operand::D as usize];
                    }
                }
                piece.sizes[index] = length;
                let step = self.step(&piece, continues || accumulates)?;
                runs.push(PieceRun {
                    count,
                    length,
                    step,
                });
            }
        }
        let strides = strides_along(shape, index);
        Ok(ScheduleStep::Pieces { strides, runs })
    }

    /// Pieces along k pass their sum on through D, which must hold it without further rounding.
    fn check_cut_along_k(&self, shape: &Shape, cut: Cut) -> Result<(), Error> {
        let (output, compute) = (shape.kind.types.output, shape.kind.types.compute);
        let accumulator = shape.kind.to_problem_type().accumulator();
        require!(
            TooLarge,
            output == accumulator && output == compute,
            "k, or a stride along it, is too large for one launch, and pieces would round their \
             {accumulator} sums to D's {output}; transpose or pack the input, or widen D"
        );
        let others = shape.volume(Role::Sum) / shape.sizes[cut.index];
        let pieces = (self.whole_k).div_ceil(others.saturating_mul(cut.length).max(1));
        require!(
            TooLarge,
            pieces <= MAX_SUM_PIECES,
            "k, or a stride along it, is so large that it would take {pieces} launches, and the \
             limit is {MAX_SUM_PIECES}; transpose or pack the input, or split the problem"
        );
        Ok(())
    }
}

/// Repeats a step along an index that its shape does not have.
fn looped(shape: &Shape, axis: &MergedIndex, step: ScheduleStep) -> ScheduleStep {
    let mut strides = Pointers::default();
    for operand in shape.used_operands() {
        let at = operand as usize;
        strides.tensors[at] = axis.strides[at] * shape.element_size(operand);
    }
    for (at, &extra) in Extra::ALL.iter().enumerate() {
        let size = shape.extra(extra).map_or(0, |x| x.element.size());
        strides.extras[at] = axis.extras[at] * u64::from(size);
    }
    let runs = vec![PieceRun {
        count: axis.size,
        length: 1,
        step,
    }];
    ScheduleStep::Pieces { strides, runs }
}

fn strides_along(shape: &Shape, index: usize) -> Pointers {
    let mut strides = Pointers::default();
    let has_arrays = shape.kind.batching == Batching::Pointers;
    // A tensor that is not used may be null, and must stay so.
    for operand in shape.used_operands() {
        let along = shape.dimensions(operand).find(|x| x.index == index);
        let stride = along.map_or(0, |dimension| dimension.stride);
        let at = operand as usize;
        if shape.is_array(index) {
            strides.tensors[at] = POINTER_SIZE;
        } else if has_arrays {
            strides.offsets[at] = stride;
        } else {
            strides.tensors[at] = stride * shape.element_size(operand);
        }
    }
    if !shape.kind.operation.is(index, Role::Sum) {
        for (stride, &extra) in strides.extras.iter_mut().zip(Extra::ALL) {
            let bytes = |x: ExtraLayout| x.strides[index].wrapping_mul(x.element.size().into());
            *stride = shape.extra(extra).map_or(0, bytes);
        }
    }
    strides
}

impl ScheduleStep {
    /// Visits one of each run of equal pieces.
    fn each_distinct(
        &self,
        visit: &mut impl FnMut(&PlannedPiece) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match self {
            ScheduleStep::Piece(piece) => visit(piece),
            ScheduleStep::Pieces { runs, .. } => runs
                .iter()
                .try_for_each(|run| run.step.each_distinct(visit)),
        }
    }

    fn each<E>(
        &self,
        pointers: &Pointers,
        visit: &mut impl FnMut(&PlannedPiece, &Pointers) -> Result<(), E>,
    ) -> Result<(), E> {
        let (strides, runs) = match self {
            ScheduleStep::Piece(piece) => return visit(piece, pointers),
            ScheduleStep::Pieces { strides, runs } => (strides, runs),
        };
        let mut pointers = *pointers;
        for run in runs {
            for _ in 0..run.count {
                run.step.each(&pointers, visit)?;
                pointers.advance(strides, run.length);
            }
        }
        Ok(())
    }

    /// Counts the pieces. The count saturates.
    fn pieces(&self) -> u64 {
        match self {
            ScheduleStep::Piece(_) => 1,
            ScheduleStep::Pieces { runs, .. } => runs
                .iter()
                .map(|run| run.count.saturating_mul(run.step.pieces()))
                .fold(0, u64::saturating_add),
        }
    }

    pub fn first(&self) -> Option<&PlannedPiece> {
        match self {
            ScheduleStep::Piece(piece) => Some(piece),
            ScheduleStep::Pieces { runs, .. } => runs.first()?.step.first(),
        }
    }
}
