//! Holds a batch of matrices on the host, with the same bytes as the device gets.
//!
//! Every byte between the elements is poison, and an allocation ends with its last element.

use tensile_core::{Batching, Operand, ProblemType};

use super::case::Case;
use super::number::Number;
use super::offsets::ElementOffsets;

/// The most bytes of one tensor, where every element is checked.
pub(super) const MAX_BYTES: usize = u32::MAX as usize;

#[derive(Clone, Debug)]
pub(super) struct HostTensor {
    /// The tensor's name in error messages.
    pub name: String,
    pub number: Number,
    /// Numbers in one element.
    pub lanes: usize,
    /// Rows, columns and batch count, after any transposition.
    pub extents: [usize; 3],
    offsets: ElementOffsets,
    /// Elements before the first.
    offset: usize,
    /// One allocation for a strided batch, or one for each entry of a pointer-array batch.
    pub allocations: Vec<Vec<u8>>,
}

impl HostTensor {
    /// Lays out A, B, C or D without allocating it. Returns `None` if it is too large.
    pub fn operand(
        problem: &ProblemType,
        case: &Case,
        operand: Operand,
        number: Number,
        max_bytes: usize,
    ) -> Option<Self> {
        let offsets = ElementOffsets::new(problem, case, operand, max_bytes)?;
        let count = match problem.batching {
            Batching::Strided => 1,
            Batching::Pointers => offsets.extents()[2],
        };
        let (size, offset) = (
            problem.types.of(operand).size() as usize,
            case.offsets[operand as usize],
        );
        let length = offset.checked_add(offsets.span)?.checked_mul(size)?;
        (length.checked_mul(count)? <= max_bytes).then(|| HostTensor {
            name: format!("{operand:?}"),
            number,
            lanes: size / number.size(),
            extents: offsets.extents(),
            offsets,
            offset,
            allocations: vec![Vec::new(); count],
        })
    }

    /// Allocates a poisoned, strided batch of real matrices. Returns `None` if it is too large.
    pub fn strided(
        name: String,
        number: Number,
        extents: [usize; 3],
        strides: [usize; 3],
    ) -> Option<Self> {
        let offsets = ElementOffsets::strided(extents, strides, MAX_BYTES)?;
        (offsets.span <= MAX_BYTES / number.size()).then_some(())?;
        let (lanes, offset, allocations) = (1, 0, vec![Vec::new()]);
        HostTensor {
            name,
            number,
            lanes,
            extents,
            offsets,
            offset,
            allocations,
        }
        .allocated()
    }

    /// Allocates bytes of poison that are only copied and compared.
    pub fn of_bytes(name: String, number: Number, length: usize) -> Option<Self> {
        let mut tensor = Self::strided(name, number, [0; 3], [0; 3])?;
        tensor.allocations[0] = number.poisoned(length)?;
        Some(tensor)
    }

    /// Allocates the tensor, full of poison. Returns `None` if the host is out of memory.
    pub fn allocated(mut self) -> Option<Self> {
        let length = (self.offset + self.offsets.span) * self.element_size();
        for bytes in &mut self.allocations {
            *bytes = self.number.poisoned(length)?;
        }
        Some(self)
    }

    pub fn element_size(&self) -> usize {
        self.lanes * self.number.size()
    }

    /// Returns the first byte of an element in its allocation, or `None` for zero padding.
    pub fn byte_of(&self, at: [usize; 3]) -> Option<usize> {
        Some((self.offset + self.offsets.offset(at)?) * self.element_size())
    }

    /// Returns one number of the element at a row, column and batch entry. Zero padding is 0.
    pub fn get(&self, at @ [_, _, entry]: [usize; 3], lane: usize) -> f64 {
        let Some(byte) = self.byte_of(at) else {
            return 0.0;
        };
        let bytes = &self.allocations[self.allocation_of(entry)];
        self.number.read(&bytes[byte + lane * self.number.size()..])
    }

    /// Returns the bytes of a row, whose elements must be bytes that lie together.
    pub fn row(&self, row: usize, entry: usize) -> &[u8] {
        let start = self.byte_of([row, 0, entry]).unwrap_or_default();
        &self.allocations[self.allocation_of(entry)][start..][..self.extents[1]]
    }

    pub fn row_mut(&mut self, row: usize, entry: usize) -> &mut [u8] {
        let start = self.byte_of([row, 0, entry]).unwrap_or_default();
        let allocation = self.allocation_of(entry);
        &mut self.allocations[allocation][start..][..self.extents[1]]
    }

    fn allocation_of(&self, entry: usize) -> usize {
        entry.min(self.allocations.len() - 1)
    }

    /// Sets every number of every element, given its coordinates and lane.
    pub fn fill(&mut self, mut value: impl FnMut([usize; 3], usize) -> f64) {
        let (number, lanes) = (self.number, self.lanes);
        self.edit(|at, element| {
            for lane in 0..lanes {
                number.write(value(at, lane), &mut element[lane * number.size()..]);
            }
        });
    }

    fn edit(&mut self, mut edit: impl FnMut([usize; 3], &mut [u8])) {
        let [rows, columns, entries] = self.extents;
        let size = self.element_size();
        for entry in 0..entries {
            let allocation = self.allocation_of(entry);
            let bytes = &mut self.allocations[allocation][..];
            for column in 0..columns {
                for row in 0..rows {
                    let at = [row, column, entry];
                    if let Some(offset) = self.offsets.offset(at) {
                        let byte = (self.offset + offset) * size;
                        edit(at, &mut bytes[byte..byte + size]);
                    }
                }
            }
        }
    }

    /// Returns the allocation and the byte of the first change between the elements.
    pub fn first_stray_write(mut self) -> Option<(usize, usize)> {
        let poison = self.number.poison();
        self.edit(|_, element| element.fill(poison));
        let mut allocations = self.allocations.iter().enumerate();
        allocations.find_map(|(i, bytes)| Some((i, self.number.first_unpoisoned(bytes)?)))
    }
}
