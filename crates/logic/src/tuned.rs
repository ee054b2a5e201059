//! Tells the rows that our tuner wrote from the others, and finds the files that compete with them.
//!
//! A *tuning* is a file whose rows count only at their own sizes. That holds for every row of our
//! tuner, unless its file says `NearestRows`.

use std::collections::HashSet;

use tensile_core::index::{IndexNode, Property, RowAuthority, Table, TableRow};
use tensile_core::{ActivationKind, ProblemType, Processor};

use crate::{Allowance, Logic, PerfMetric, Rival, TimingSource, TuningScope};

/// The rows of a file that our tuner wrote.
#[derive(Clone, Debug, Default)]
pub struct TunedRows {
    /// What the file says about them all.
    pub scope: TuningScope,
    /// The meaning of each number of their keys: every extent, those of the batch included.
    pub properties: Vec<Property>,
    /// The rows, in the file's order.
    pub rows: Vec<TunedRow>,
}

/// A row that our tuner wrote.
#[derive(Clone, Debug)]
pub struct TunedRow {
    /// Its position in the file's table.
    pub position: usize,
    /// The row as an `Equality` table has it.
    pub exact: TableRow,
    /// Where its speed comes from.
    pub timing: TimingSource,
    /// The libraries whose own choice was no slower.
    pub beaten_by: Vec<Rival>,
    /// It counts only for calls that allow no more than this, since the others had a faster choice.
    pub ceiling: Allowance,
}

/// The calls that a file is for: its card, and its problem type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogicPurpose {
    /// `None` for fallback logic.
    pub processor: Option<Processor>,
    /// The only count of compute units that it is for, if any.
    pub compute_units: Option<u32>,
    /// The metric that callers must ask for.
    pub metric: PerfMetric,
    /// What its solutions compute.
    pub problem: ProblemType,
}

impl LogicPurpose {
    /// Whether its kernels can run every call that is of the other's problem type.
    pub fn serves(&self, other: &LogicPurpose) -> bool {
        let (own, mut rest) = (&self.problem, other.problem.clone());
        let (has, needs) = (&own.epilogue, &mut rest.epilogue);
        if needs.activations.is_empty() && !has.has_activation(ActivationKind::None) {
            return false;
        }
        needs.activations.retain(|&x| !has.has_activation(x));
        needs.bias_types.retain(|x| !has.bias_types.contains(x));
        needs.bias_axes.retain(|x| !has.bias_axes.contains(x));
        needs.alpha_axes.retain(|x| !has.alpha_axes.contains(x));
        needs.input_scales.take_if(|x| Some(*x) == has.input_scales);
        needs.auxiliary.take_if(|x| Some(*x) == has.auxiliary);
        needs.output_scales &= !has.output_scales;
        needs.largest_magnitude &= !has.largest_magnitude;
        let is_met = needs.is_empty() && !has.gradient || other.problem.epilogue == *has;
        rest.epilogue = has.clone();
        rest.grouped |= own.grouped;
        rest.use_beta |= own.use_beta;
        let is_for_all = matches!(self.metric, PerfMetric::Device | PerfMetric::Model);
        is_met && rest == *own && (is_for_all || self.metric == other.metric)
    }

    /// Whether the two problem types could share a sub-library, or serve each other's calls.
    pub fn is_like(&self, other: &LogicPurpose) -> bool {
        let (a, b) = (&self.problem, &other.problem);
        (a.types.a, a.types.output, a.conjugate) == (b.types.a, b.types.output, b.conjugate)
            && (&a.indices_a, &a.indices_b) == (&b.indices_a, &b.indices_b)
    }

    /// Whether its rows and the other's compete for the same calls on some card.
    pub fn competes_with(&self, other: &LogicPurpose) -> bool {
        let units = self.compute_units.zip(other.compute_units);
        self.processor == other.processor && units.is_none_or(|x| x.0 == x.1) && self.serves(other)
    }
}

/// Returns a row's m, n, batch count and k. In a contraction, each is a product of extents.
fn gemm_size(properties: &[Property], row: &TableRow) -> [u64; 4] {
    let mut size = [1, 1, row.batch.unwrap_or(1), 1];
    for (property, &extent) in properties.iter().zip(&row.key) {
        let at = match property {
            Property::FreeSizeA { .. } => 0,
            Property::FreeSizeB { .. } => 1,
            Property::BoundSize { .. } => 3,
            _ => continue,
        };
        size[at] = extent.saturating_mul(size[at]);
    }
    size
}

impl TunedRows {
    /// Returns the rows that count at their sizes. The first rows stay in a file when later ones
    /// take those.
    pub fn current(&self) -> impl Iterator<Item = &TunedRow> {
        let first = self.scope.first_rows.unwrap_or(0);
        let later = self.rows.iter().filter(|row| row.position >= first);
        let later = HashSet::<_>::from_iter(later.map(|row| &row.exact.key));
        (self.rows.iter())
            .filter(move |row| row.position >= first || !later.contains(&row.exact.key))
    }

    /// Returns the size of one of its rows, as [`Logic::sizes`] does.
    pub fn size(&self, row: &TunedRow) -> [u64; 4] {
        gemm_size(&self.properties, &row.exact)
    }
}

impl Logic {
    /// Returns its table, if it has one.
    pub fn table(&self) -> Option<&Table> {
        match &self.selection.first()?.library {
            IndexNode::Matching(table) => Some(table),
            _ => None,
        }
    }

    /// Returns the calls that it is for.
    pub fn purpose(&self) -> LogicPurpose {
        let named = self.hardware.and_then(|card| card.compute_units);
        let tuned_on = self.tuned.scope.compute_units.filter(|_| self.is_tuning());
        LogicPurpose {
            processor: self.hardware.map(|card| card.processor),
            compute_units: named.or(tuned_on),
            metric: self.variant.metric,
            problem: self.problem.clone(),
        }
    }

    /// Returns the rows that count only at their own sizes. Fallback logic has none, since it is
    /// for the cards that nothing was tuned on.
    pub fn own_size_rows(&self) -> &[TunedRow] {
        match self.tuned.scope.nearest_rows || self.hardware.is_none() {
            true => &[],
            false => &self.tuned.rows,
        }
    }

    /// Whether it has rows, and all count only at their own sizes.
    pub fn is_tuning(&self) -> bool {
        let own_size = self.own_size_rows().len();
        own_size > 0 && self.table().is_some_and(|x| x.table.len() == own_size)
    }

    /// Returns how far its rows count against the cost model where they serve other sizes. Only
    /// AMD's get a margin, and a file's own-size rows are not among those.
    pub fn authority(&self) -> RowAuthority {
        let tuned = self.tuned.rows.len() - self.own_size_rows().len();
        match tuned > 0 || self.is_tuning() {
            true => RowAuthority::OwnSize,
            false => RowAuthority::Nearest,
        }
    }

    /// Returns the m, n, batch count and k of each row.
    pub fn sizes(&self) -> impl Iterator<Item = [u64; 4]> {
        let tables = self.table().into_iter();
        tables.flat_map(|x| x.table.iter().map(|row| gemm_size(&x.properties, row)))
    }

    /// Returns the sizes whose winners are not modelled. A modelled row may not take those.
    pub fn measured_sizes(&self) -> impl Iterator<Item = [u64; 4]> {
        let is_unmeasured = |x: &&TunedRow| {
            x.timing == TimingSource::Modelled || x.beaten_by.contains(&Rival::Library)
        };
        let unmeasured = self.tuned.rows.iter().filter(is_unmeasured);
        let unmeasured = HashSet::<usize>::from_iter(unmeasured.map(|row| row.position));
        let sizes = self.sizes().enumerate();
        sizes.filter_map(move |(position, size)| (!unmeasured.contains(&position)).then_some(size))
    }
}
