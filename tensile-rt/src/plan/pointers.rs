//! Holds and checks the raw device addresses of a call.

use crate::error::require;
use crate::problem::{EXTRAS, Shape};
use crate::solution::distribution::WORKSPACE_ALIGNMENT;
use crate::{Batching, Error, Extra, Operand};

/// The bytes of an address on a device.
pub(super) const POINTER_SIZE: u64 = 8;

/// The addresses of a call, for [`Plan::launch`](crate::Plan::launch). Unused tensors may be 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pointers {
    /// A, B, C and D, or their arrays of pointers.
    pub(super) tensors: [u64; 4],
    /// For each array: the elements to add to its pointers.
    pub(super) offsets: [u64; 4],
    pub(super) workspace: u64,
    pub(super) workspace_size: u64,
    pub(super) extras: [u64; EXTRAS],
}

impl Pointers {
    /// Takes the addresses of A, B, C and D, without offsets or a workspace.
    pub fn new(a: u64, b: u64, c: u64, d: u64) -> Self {
        Pointers {
            tensors: [a, b, c, d],
            ..Pointers::default()
        }
    }

    /// Adds these offsets, in elements, to each pointer in the arrays of A, B, C and D.
    #[must_use]
    pub fn offsets(mut self, elements: [u64; 4]) -> Self {
        self.offsets = elements;
        self
    }

    /// Adds a workspace of this many bytes.
    #[must_use]
    pub fn workspace(mut self, address: u64, bytes: u64) -> Self {
        (self.workspace, self.workspace_size) = (address, bytes);
        self
    }

    /// Adds an epilogue tensor.
    #[must_use]
    pub fn with(mut self, extra: Extra, address: u64) -> Self {
        self.extras[extra as usize] = address;
        self
    }

    /// Exchanges A and B, with their scales.
    #[inline]
    pub(crate) fn swap_inputs(&mut self) {
        self.tensors.swap(0, 1);
        (self.extras).swap(Extra::ScaleA as usize, Extra::ScaleB as usize);
    }

    pub(super) fn advance(&mut self, strides: &Pointers, by: u64) {
        let places = self.tensors.iter_mut().chain(&mut self.offsets);
        let steps = strides.tensors.iter().chain(&strides.offsets);
        for (place, stride) in (places.chain(&mut self.extras)).zip(steps.chain(&strides.extras)) {
            *place = place.wrapping_add(stride.wrapping_mul(by));
        }
    }

    fn c_is_d(&self, shape: &Shape) -> bool {
        let start = |x: Operand| (self.tensors[x as usize], self.offsets[x as usize]);
        start(Operand::C) == start(Operand::D) && shape.c_matches_d()
    }

    /// Makes the checks that are possible without knowing the allocations.
    pub(super) fn check(&self, shape: &Shape, workspace_size: u64) -> Result<(), Error> {
        for operand in Operand::ALL.into_iter().filter(|&x| shape.needs(x)) {
            let address = self.tensors[operand as usize];
            require!(Tensor, address != 0, "{operand:?} is null, but is needed");
            match shape.kind.batching {
                Batching::Pointers => {
                    check_alignment(operand, address, POINTER_SIZE)?;
                    let offset =
                        self.offsets[operand as usize].wrapping_mul(shape.element_size(operand));
                    check_alignment(operand, offset, alignment(shape, operand))?;
                }
                Batching::Strided => {
                    check_alignment(operand, address, alignment(shape, operand))?;
                    let offset = self.offsets[operand as usize];
                    require!(
                        Layout,
                        offset == 0,
                        "{operand:?} has an offset, but no array of pointers"
                    );
                }
            }
        }
        require!(
            Layout,
            !shape.in_place || !shape.uses(Operand::C) || self.c_is_d(shape),
            "the problem is in place, but C and D differ in their address or strides"
        );
        if !shape.epilogue.is_empty()
            || shape.routed
            || self.extras != [0; EXTRAS]
            || shape.has_special_inputs()
        {
            self.check_extras(shape)?;
        }
        let given = self.workspace_size * u64::from(self.workspace != 0);
        if given < workspace_size {
            let needed = workspace_size;
            return Err(Error::WorkspaceTooSmall { needed, given });
        }
        let aligned = workspace_size == 0 || self.workspace.is_multiple_of(WORKSPACE_ALIGNMENT);
        require!(
            Alignment,
            aligned,
            "the workspace is not aligned to {WORKSPACE_ALIGNMENT} bytes"
        );
        Ok(())
    }

    /// Checks that D starts on a 32-bit word. The pointers within an array cannot be seen here.
    pub(super) fn check_pairs(&self) -> Result<(), Error> {
        let d = Operand::D as usize;
        check_pair_alignment(self.tensors[d] | self.offsets[d].wrapping_mul(2))
    }

    /// Checks that exactly the epilogue's tensors were given. A kernel skips any part whose pointer
    /// is null, so a missing or surplus tensor would otherwise go unnoticed.
    fn check_extras(&self, shape: &Shape) -> Result<(), Error> {
        for (&extra, address) in Extra::ALL.iter().zip(self.extras) {
            let Some(layout) = shape.extra(extra) else {
                require!(
                    Tensor,
                    address == 0,
                    "{extra} was given, but the problem's epilogue does not have it"
                );
                continue;
            };
            require!(
                Tensor,
                address != 0 || layout.span == 0,
                "{extra} is needed, but was not given; add it by `with(Extra::{extra:?}, ..)`"
            );
            let bytes = layout.element.component().size();
            let aligned = address.is_multiple_of(bytes.into());
            require!(
                Alignment,
                aligned,
                "{extra} is not aligned to {bytes} bytes"
            );
        }
        Ok(())
    }
}

pub(super) fn alignment(shape: &Shape, operand: Operand) -> u64 {
    let element = shape.kind.types.of(operand);
    let of_weights = element.weight_format().map(|format| format.alignment());
    of_weights.unwrap_or(element.component().size()).into()
}

pub(super) fn check_alignment(operand: Operand, address: u64, bytes: u64) -> Result<(), Error> {
    let aligned = address.is_multiple_of(bytes);
    require!(
        Alignment,
        aligned,
        "{operand:?} is not aligned to {bytes} bytes"
    );
    Ok(())
}

/// Checks an address of D for a kernel that would otherwise touch the element before it.
pub(super) fn check_pair_alignment(address: u64) -> Result<(), Error> {
    require!(
        Alignment,
        address.is_multiple_of(4),
        "D is not aligned to 4 bytes, and the kernel adds atomically to pairs of its elements; \
         align D, or do not allow atomics"
    );
    Ok(())
}
