//! Holds the buffers of a call, and checks that the problem stays within their bounds.

use super::pointers::{POINTER_SIZE, Pointers, alignment, check_alignment, check_pair_alignment};
use crate::error::require;
use crate::problem::{EXTRAS, Role, Shape};
use crate::{Batch, Batching, Buffer, Device, Error, Extra, Mistake, Operand, Slice};

/// The memory of one tensor. It comes from a `&Buffer`, a [`Slice`] or a `&Batch`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Tensor<'a> {
    /// A whole strided batch.
    Strided(Slice<'a>),
    /// An array of pointers, and an offset in elements to add to each.
    Pointers(&'a Batch<'a>, u64),
}

impl<'a> From<Slice<'a>> for Tensor<'a> {
    fn from(slice: Slice<'a>) -> Self {
        Tensor::Strided(slice)
    }
}

impl<'a> From<&'a Buffer> for Tensor<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Tensor::Strided(buffer.as_slice())
    }
}

impl<'a> From<&'a Batch<'a>> for Tensor<'a> {
    fn from(batch: &'a Batch<'a>) -> Self {
        Tensor::Pointers(batch, 0)
    }
}

impl<'a> Tensor<'a> {
    /// Returns the memory that the kernel's pointer argument refers to, and the offset.
    fn start(self) -> (Slice<'a>, u64) {
        match self {
            Tensor::Strided(slice) => (slice, 0),
            Tensor::Pointers(batch, offset) => (batch.array.as_slice(), offset),
        }
    }

    fn check_bounds(self, shape: &Shape, operand: Operand) -> Result<(), Error> {
        let mut needed = shape.bytes(operand);
        let given = match (self, shape.kind.batching) {
            (Tensor::Strided(slice), Batching::Strided) => slice.len(),
            (Tensor::Pointers(batch, offset), Batching::Pointers) => {
                let count = shape.volume(Role::Batch);
                let entries = batch.array.as_slice().len() / POINTER_SIZE;
                require!(
                    OutOfBounds,
                    count <= entries,
                    "the batch has {count} entries, but the array of {operand:?} has {entries}"
                );
                check_alignment(operand, batch.address_bits, alignment(shape, operand))?;
                needed = needed.saturating_add(offset.saturating_mul(shape.element_size(operand)));
                batch.entry_len
            }
            (_, batching) => {
                let reason = format!("{operand:?} does not match the batching {batching:?}");
                return Err(Error::invalid(Mistake::Tensor, reason));
            }
        };
        if needed > given {
            return Err(Error::BufferTooShort {
                operand,
                needed,
                given,
            });
        }
        Ok(())
    }
}

fn check_length(shape: &Shape, extra: Extra, given: u64) -> Result<(), Error> {
    let Some(layout) = shape.extra(extra) else {
        return Ok(());
    };
    let may_be_longer = match extra {
        Extra::Bias => shape.epilogue.bias_stride != 0,
        Extra::Auxiliary => shape.epilogue.auxiliary_strides.is_some(),
        _ => false,
    };
    let (needed, elements, data_type) = (layout.bytes(), layout.span, layout.element);
    require!(
        Shape,
        given == needed || may_be_longer && given > needed,
        "{extra} must be {elements} of {data_type}, which is {needed} bytes, but its buffer has \
         {given}; pass a buffer or a slice of that type and length"
    );
    Ok(())
}

/// The memory of a call, for [`Plan::run`](crate::Plan::run).
///
/// A and B may be omitted if alpha or k is 0, and C if beta is 0 or the problem is in place. D may
/// be C. If an output overlaps any other tensor, the result is unspecified.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Tensors<'a> {
    tensors: [Option<Tensor<'a>>; 4],
    extras: [Option<Slice<'a>>; EXTRAS],
    workspace: Option<Slice<'a>>,
}

impl<'a> Tensors<'a> {
    /// Starts with the output D.
    pub fn new(d: impl Into<Tensor<'a>>) -> Self {
        Tensors {
            tensors: [None, None, None, Some(d.into())],
            extras: [None; EXTRAS],
            workspace: None,
        }
    }

    /// Adds A.
    pub fn a(self, a: impl Into<Tensor<'a>>) -> Self {
        self.operand(Operand::A, a.into())
    }

    /// Adds B.
    pub fn b(self, b: impl Into<Tensor<'a>>) -> Self {
        self.operand(Operand::B, b.into())
    }

    /// Adds C.
    pub fn c(self, c: impl Into<Tensor<'a>>) -> Self {
        self.operand(Operand::C, c.into())
    }

    /// Adds the workspace, of at least [`Plan::workspace_size`](crate::Plan::workspace_size) bytes.
    pub fn workspace(mut self, workspace: impl Into<Slice<'a>>) -> Self {
        self.workspace = Some(workspace.into());
        self
    }

    /// Adds an epilogue tensor. Buffers are untyped, so its length must be exactly what
    /// [`Problem::extra`](crate::Problem::extra) gives. One with custom strides may be longer.
    pub fn with(mut self, extra: Extra, memory: impl Into<Slice<'a>>) -> Self {
        self.extras[extra as usize] = Some(memory.into());
        self
    }

    fn operand(mut self, operand: Operand, tensor: Tensor<'a>) -> Self {
        self.tensors[operand as usize] = Some(tensor);
        self
    }

    /// Checks that each matrix of an array of D starts on a 32-bit word.
    pub(super) fn check_pairs(&self) -> Result<(), Error> {
        match self.tensors[Operand::D as usize] {
            Some(Tensor::Pointers(batch, _)) => check_pair_alignment(batch.address_bits),
            _ => Ok(()),
        }
    }

    /// Returns the addresses, after checking each tensor's bounds and device.
    pub(super) fn pointers(&self, shape: &Shape, device: &Device) -> Result<Pointers, Error> {
        let mut pointers = Pointers::default();
        for operand in Operand::ALL {
            let in_place = operand == Operand::C && shape.in_place;
            let stand_in = self.tensors[Operand::D as usize].filter(|_| in_place);
            let Some(tensor) = self.tensors[operand as usize].or(stand_in) else {
                require!(
                    Tensor,
                    !shape.needs(operand),
                    "{operand:?} is needed, but was not given"
                );
                continue;
            };
            let (slice, offset) = tensor.start();
            require!(
                WrongDevice,
                slice.device == device,
                "{operand:?} is not on the stream's device"
            );
            if shape.needs(operand) {
                tensor.check_bounds(shape, operand)?;
            }
            pointers.tensors[operand as usize] = slice.address();
            pointers.offsets[operand as usize] = offset;
        }
        for (&extra, slice) in Extra::ALL.iter().zip(&self.extras) {
            if let Some(slice) = slice {
                require!(
                    WrongDevice,
                    slice.device == device,
                    "{extra} is not on the stream's device"
                );
                check_length(shape, extra, slice.len())?;
                pointers = pointers.with(extra, slice.address());
            }
        }
        if let Some(workspace) = self.workspace {
            require!(
                WrongDevice,
                workspace.device == device,
                "the workspace is not on the stream's device"
            );
            pointers = pointers.workspace(workspace.address(), workspace.len());
        }
        Ok(pointers)
    }
}
