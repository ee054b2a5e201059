//! One launch, with the arguments that are known after planning.

use tensile_core::Helper;
use tensile_core::arguments::{Argument, Layout, Slot};

use super::stage::LaunchStage;
use crate::Solution;
use crate::device::KernelLaunch;
use crate::solution::KernelRef;

/// One launch of a solution, with the arguments that are known after planning.
#[derive(Clone)]
pub(crate) struct PlannedCall {
    pub stage: LaunchStage,
    /// The grid, in work-items.
    pub grid: [u32; 3],
    pub threads: u32,
    pub arguments: Vec<u8>,
}

impl PlannedCall {
    /// `value` returns the arguments that do not depend on pointers or scalars.
    #[inline]
    pub fn new(
        stage: LaunchStage,
        solution: &Solution,
        [x, y, z]: [u32; 3],
        value: impl Fn(Argument) -> u64,
    ) -> Self {
        let threads = match stage {
            LaunchStage::Main | LaunchStage::Fixup => {
                solution.size_mapping().work_group.iter().product()
            }
            LaunchStage::Hipblaslt(which) => solution.kernels().hipblaslt[which].0.threads(),
            _ => Helper::THREADS,
        };
        let layout = &stage.kernel(solution).layout;
        let mut arguments = vec![0; layout.size() as usize];
        for slot in layout.slots() {
            put(&mut arguments, slot, value(slot.argument).into());
        }
        PlannedCall {
            stage,
            grid: [x * threads, y, z],
            threads,
            arguments,
        }
    }

    /// Changes an argument, if the layout has it.
    pub fn set(&mut self, layout: &Layout, argument: Argument, value: u64) {
        if let Some(slot) = layout.find(argument) {
            put(&mut self.arguments, &slot, value.into());
        }
    }

    #[inline]
    pub fn launch<'a>(&self, kernel: &'a KernelRef, arguments: &'a [u8]) -> KernelLaunch<'a> {
        KernelLaunch {
            kernel: &kernel.name,
            grid: self.grid,
            block: [self.threads, 1, 1],
            arguments,
        }
    }
}

/// Writes a value, truncated to its slot. Only strides that no address depends on can overflow.
#[inline]
pub(super) fn put(arguments: &mut [u8], slot: &Slot, value: u128) {
    let (place, bytes) = (&mut arguments[slot.offset as usize..], value.to_le_bytes());
    // A copy of a known length is one instruction.
    match slot.size as usize {
        4 => place[..4].copy_from_slice(&bytes[..4]),
        8 => place[..8].copy_from_slice(&bytes[..8]),
        size => place[..size].copy_from_slice(&bytes[..size]),
    }
}
