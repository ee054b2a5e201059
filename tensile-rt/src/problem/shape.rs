//! All that decides which launches a problem gets: the key of the selection cache.

use super::{
    Class, EpilogueParts, Indices, Kind, MAX_INDICES, MAX_PADS, MAX_RANK, Metric, Role, Window,
};
use crate::error::require;
use crate::{Batching, Error, Operand};

/// A problem without the values of its scalars.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shape {
    pub kind: Kind,
    /// By index.
    pub sizes: [u64; MAX_INDICES],
    /// By operand and dimension.
    pub strides: [[u64; MAX_RANK]; 4],
    /// By input and padded axis.
    pub windows: [[Window; MAX_PADS]; 2],
    pub alpha: Class,
    pub beta: Class,
    pub in_place: bool,
    pub atomics: bool,
    pub workspace_limit: u64,
    pub metric: Metric,
    /// Whether BLAS's rule for leading dimensions holds. Other tensors may overlap themselves.
    pub blas: bool,
    pub epilogue: EpilogueParts,
    /// There is none unless it is a member of a group.
    pub company: Option<Company>,
}

/// The tiles of a group's other members. They are 0 while no solution is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Company {
    pub tiles_before: u32,
    pub tiles_after: u32,
}

/// One dimension of a tensor.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dimension {
    pub index: usize,
    pub size: u64,
    pub stride: u64,
}

impl Shape {
    pub fn dimensions(&self, operand: Operand) -> impl Iterator<Item = Dimension> {
        let indices = self.kind.operation.indices(operand).iter();
        let strides = &self.strides[operand as usize];
        indices.zip(strides).map(|(&index, &stride)| Dimension {
            index: index.into(),
            size: self.sizes[usize::from(index)],
            stride,
        })
    }

    /// The dimensions along which addresses are computed: all but an array of pointers.
    pub fn strided_dimensions(&self, operand: Operand) -> impl Iterator<Item = Dimension> {
        let dimensions = self.dimensions(operand);
        dimensions.filter(|dimension| !self.is_array(dimension.index))
    }

    /// Whether an index runs along the arrays of pointers.
    pub fn is_array(&self, index: usize) -> bool {
        self.kind.batching == Batching::Pointers && self.kind.operation.is(index, Role::Batch)
    }

    pub fn stride(&self, operand: Operand, dimension: u8) -> Option<u64> {
        let rank = self.kind.operation.indices(operand).len();
        let strides = &self.strides[operand as usize][..rank];
        strides.get(usize::from(dimension)).copied()
    }

    /// The size of the `nth` index of a role.
    pub fn size(&self, role: Role, nth: u8) -> Option<u64> {
        let index = self.kind.operation.with(role).nth(nth.into())?;
        Some(self.sizes[index])
    }

    /// The roles of the indices along a tile's two edges.
    pub fn tile_roles(&self) -> [Role; 2] {
        match self.kind.operation.is(0, Role::FreeB) {
            true => [Role::FreeB, Role::FreeA],
            false => [Role::FreeA, Role::FreeB],
        }
    }

    /// The product of the sizes of a role.
    pub fn volume(&self, role: Role) -> u64 {
        self.volume_of(self.kind.operation.with(role))
    }

    pub fn volume_of(&self, indices: Indices) -> u64 {
        indices.fold(1, |volume, index| self.sizes[index].saturating_mul(volume))
    }

    pub fn elements(&self, operand: Operand) -> u64 {
        let dimensions = self.dimensions(operand);
        dimensions.fold(1, |count, dimension| dimension.size.saturating_mul(count))
    }

    pub fn element_size(&self, operand: Operand) -> u64 {
        self.kind.types.of(operand).size().into()
    }

    /// The bytes from a tensor's first element to the end of its last. It saturates.
    pub fn bytes(&self, operand: Operand) -> u64 {
        if self.elements(operand) == 0 {
            return 0;
        }
        let reach = |dimension: Dimension| dimension.stride.saturating_mul(dimension.size - 1);
        let reaches = self.strided_dimensions(operand).map(reach);
        let span = reaches.fold(1, u64::saturating_add) - self.padding(operand);
        span.saturating_mul(self.element_size(operand))
    }

    /// Whether any launch touches the tensor.
    pub fn needs(&self, operand: Operand) -> bool {
        self.uses(operand) || self.sums(operand) && self.elements(operand) != 0
    }

    /// Whether the product touches it.
    pub fn uses(&self, operand: Operand) -> bool {
        self.elements(Operand::D) != 0
            && match operand {
                Operand::A | Operand::B => self.alpha != Class::Zero && self.volume(Role::Sum) != 0,
                Operand::C => self.beta != Class::Zero,
                Operand::D => true,
            }
    }

    /// The same problem as kernels get it: alpha = 0 and an empty summation imply each other.
    pub fn normalised(mut self) -> Self {
        if !self.uses(Operand::A) {
            self.alpha = Class::Zero;
            for index in self.kind.operation.with(Role::Sum) {
                self.sizes[index] = 0;
            }
        }
        if self.epilogue.auxiliary.is_some() {
            // Its pieces keep them.
            self.epilogue.auxiliary_strides = Some(self.auxiliary_strides());
        }
        self
    }

    /// The same; but if D has no elements, with sizes that kernels are likely to accept.
    pub fn for_selection(mut self) -> Self {
        const ROUND: u64 = 1024;
        if !self.uses(Operand::D) {
            self.alpha = Class::Other;
            for index in 0..self.kind.operation.index_count() {
                let is_batch = self.kind.operation.is(index, Role::Batch);
                self.sizes[index] = if is_batch { 1 } else { ROUND };
            }
            self.strides =
                [std::array::from_fn(|dimension| ROUND.saturating_pow(dimension as u32)); 4];
            self.epilogue.auxiliary_strides = None;
            self.workspace_limit = u64::MAX;
        }
        self.normalised()
    }

    pub fn validate(&self) -> Result<(), Error> {
        for (name, class) in [("alpha", self.alpha), ("beta", self.beta)] {
            let compute = self.kind.types.compute;
            require!(class != Class::Invalid, "{name} is no value of {compute}");
        }
        require!(
            self.kind.batching == Batching::Strided
                || self.kind.operation.with(Role::Batch).count() == 1,
            "such a batch needs a problem type with exactly one batch index"
        );
        for operand in Operand::ALL {
            let rows = self.dimensions(operand).next().unwrap_or_default().size;
            let leading = self.strides[operand as usize][1];
            require!(
                !self.blas || leading >= rows,
                "the leading dimension of {operand:?} is {leading}, but it has {rows} rows"
            );
            self.check_padding(operand)?;
            require!(
                i64::try_from(self.bytes(operand).max(self.elements(operand))).is_ok(),
                "{operand:?} is larger than any memory; check its sizes and strides"
            );
        }
        if !self.epilogue.is_empty() {
            self.check_epilogue()?;
        }
        self.check_output_is_distinct(|index| format!("dimension {index}"))
    }

    /// Two threads must never write one element. `name` says what the caller calls an index.
    pub fn check_output_is_distinct(&self, name: impl Fn(usize) -> String) -> Result<(), Error> {
        if !self.uses(Operand::D) {
            return Ok(());
        }
        let dimensions = || self.strided_dimensions(Operand::D).filter(|d| d.size > 1);
        for outer in dimensions() {
            let inner = dimensions().filter(|d| (d.stride, d.index) < (outer.stride, outer.index));
            let reaches = inner.map(|d| d.stride.saturating_mul(d.size - 1));
            let span = reaches.fold(1, u64::saturating_add);
            require!(
                outer.stride >= span,
                "D overlaps itself: the stride of its {} is {}, but must be at least {span}",
                name(outer.index),
                outer.stride
            );
        }
        Ok(())
    }

    /// Whether C and D lie alike, so that they are the same tensor if they start alike.
    pub fn c_lies_like_d(&self) -> bool {
        let [c, d] = [Operand::C, Operand::D].map(|x| self.strided_dimensions(x));
        c.zip(d).all(|(c, d)| c.stride == d.stride || c.size <= 1)
    }
}
