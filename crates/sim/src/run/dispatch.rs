//! Prepares a launch as the runtime does: validates it, and lays out its arguments.

use std::sync::Arc;

use super::control::check_mode;
use crate::fault::{FaultCause, Result};
use crate::isa::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::loader::DecodedProgram;
use crate::memory::{Allocation, Word};
use crate::{Device, Fault, FaultKind, Launch, LoadedKernel, Memory, Options};

/// Offsets in the constants, which hold the dispatch packet, part of the queue, and the arguments.
pub(super) const QUEUE: u64 = 64;
pub(super) const ARGUMENTS: u64 = 256;
/// The offset of the queue's LDS and scratch apertures.
const APERTURES: u64 = QUEUE + 64;

/// The state that the work-groups of one launch share.
pub(crate) struct Dispatch<'a> {
    pub kernel: &'a LoadedKernel,
    pub program: &'a DecodedProgram,
    pub memory: &'a Memory,
    pub options: &'a Options,
    pub launch: &'a Launch<'a>,
    pub lds_bytes: u32,
    /// The index of the first instruction.
    pub entry: u32,
    /// The packet, the queue and the arguments.
    pub(super) constants: Arc<Allocation>,
    /// The user SGPRs that every wave starts with.
    pub(super) user_registers: Vec<Word>,
}

pub(super) fn invalid(detail: impl std::fmt::Display) -> FaultCause {
    FaultKind::InvalidLaunch.because(detail)
}

impl<'a> Dispatch<'a> {
    pub fn new(
        device: &'a Device,
        kernel: &'a LoadedKernel,
        launch: &'a Launch<'a>,
        options: &'a Options,
    ) -> Result<Self> {
        let (program, memory) = (kernel.program(), device.memory());
        if program.isa.target != device.target() {
            return Err(invalid(format_args!(
                "the kernel was loaded on a {}",
                program.isa.target
            )));
        }
        let lds_bytes = check_shape(kernel, launch)?;
        check_mode(program.descriptor.mode())?;
        // With preloading, the firmware skips the 256 bytes of code that load the same arguments.
        let skip = if program.descriptor.preloaded_words().is_empty() {
            0
        } else {
            256
        };
        let entry = program
            .index_of(program.entry + skip)
            .ok_or_else(|| invalid("no instruction starts at the entry"))?;
        // Scalar loads may be wider than needed; what they find in the padding is uninitialised.
        let size = ARGUMENTS + u64::from(kernel.metadata().argument_bytes).next_multiple_of(64);
        let constants = memory
            .allocate(size)
            .and_then(|start| memory.find(start, size))
            .map_err(invalid)?;
        let mut dispatch = Dispatch {
            kernel,
            program,
            memory,
            options,
            launch,
            lds_bytes,
            entry,
            constants,
            user_registers: Vec::new(),
        };
        dispatch.write_packet();
        dispatch.write_arguments()?;
        dispatch.user_registers = dispatch.user_registers()?;
        Ok(dispatch)
    }

    /// Returns the number of work-groups along each dimension.
    pub fn groups(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.launch.grid[axis].div_ceil(self.launch.block[axis]))
    }

    /// Returns the number of work-items of a work-group along each dimension.
    pub fn shape(&self, group: [u32; 3]) -> [u32; 3] {
        let Launch { grid, block, .. } = self.launch;
        [0, 1, 2].map(|axis| block[axis].min(grid[axis] - group[axis] * block[axis]))
    }

    pub fn waves(&self, shape: [u32; 3]) -> usize {
        (shape.iter().product::<u32>() as usize).div_ceil(self.program.budget.lanes)
    }

    fn dimensions(&self) -> u32 {
        let last = self.launch.grid.iter().rposition(|&size| size > 1);
        last.unwrap_or(0) as u32 + 1
    }

    fn write_packet(&self) {
        let ([x, y, z], block) = (self.launch.grid, self.launch.block);
        let arguments = self.constants.start + ARGUMENTS;
        let packet = [
            self.dimensions() << 16,
            block[0] | block[1] << 16,
            block[2],
            x,
            y,
            z,
            self.program.descriptor.scratch_bytes(),
            self.lds_bytes,
            0,
            0,
            arguments as u32,
            (arguments >> 32) as u32,
        ];
        let (start, packet) = (self.constants.start, packet.map(u32::to_le_bytes));
        self.constants.write(start, packet.as_flattened());
        let apertures = (SCRATCH_APERTURE << 32 | LDS_APERTURE).to_le_bytes();
        self.constants.write(start + APERTURES, &apertures);
    }

    /// Returns whether an address lies in the block that holds the launch's arguments.
    pub fn is_argument(&self, address: u64) -> bool {
        (self.memory.allocation(address)).is_some_and(|block| block.start == self.constants.start)
    }

    /// Writes the arguments. Like HIP's runtime, copies only those that the metadata lists.
    fn write_arguments(&self) -> Result {
        for argument in self.kernel.arguments() {
            let (offset, size) = (argument.offset as usize, argument.size as usize);
            let address = self.constants.start + ARGUMENTS + u64::from(argument.offset);
            if !self.constants.holds(address, argument.size.into()) {
                return Err(invalid(
                    "the metadata puts an argument outside the argument segment",
                ));
            }
            let hidden = argument
                .kind
                .strip_prefix("hidden_")
                .map(|kind| self.hidden(kind).to_le_bytes());
            let bytes = match &hidden {
                Some(value) => value,
                None => self.launch.arguments.get(offset..).unwrap_or_default(),
            };
            self.constants
                .write(address, &bytes[..size.min(bytes.len())]);
        }
        Ok(())
    }

    fn hidden(&self, kind: &str) -> u64 {
        let Launch { grid, block, .. } = self.launch;
        let axis = ["_x", "_y", "_z"]
            .iter()
            .position(|suffix| kind.ends_with(suffix));
        match (axis.map_or(kind, |_| &kind[..kind.len() - 2]), axis) {
            ("block_count", Some(axis)) => (grid[axis] / block[axis]).into(),
            ("group_size", Some(axis)) => block[axis].into(),
            ("remainder", Some(axis)) => (grid[axis] % block[axis]).into(),
            ("grid_dims", _) => self.dimensions().into(),
            ("dynamic_lds_size", _) => self.launch.dynamic_lds.into(),
            ("shared_base", _) => LDS_APERTURE,
            ("private_base", _) => SCRATCH_APERTURE,
            ("queue_ptr", _) => self.constants.start + QUEUE,
            _ => 0,
        }
    }

    /// Builds the fault for an instruction of a wave.
    pub fn fault(&self, index: u32, cause: FaultCause, group: [u32; 3], wave: usize) -> Fault {
        let inst = &self.program.code[index as usize];
        let cause = cause.with(&format!(" (wave {wave} of work-group {group:?})"));
        Fault {
            address: Some(inst.address),
            instruction: inst.to_string(),
            ..cause.in_kernel(self.kernel.name())
        }
    }
}

impl Drop for Dispatch<'_> {
    fn drop(&mut self) {
        // Only this launch knows the address, so it is still allocated.
        let _ = self.memory.free(self.constants.start);
    }
}

/// Checks the grid and the block, and returns the bytes of LDS that a work-group gets.
fn check_shape(kernel: &LoadedKernel, launch: &Launch<'_>) -> Result<u32> {
    let Launch { grid, block, .. } = launch;
    if grid.contains(&0) || block.contains(&0) {
        return Err(invalid(format_args!(
            "the grid {grid:?} or the block {block:?} is empty"
        )));
    }
    let is_too_long = |axis: usize| grid[axis].div_ceil(block[axis]) > 1 << 16;
    if kernel.program().isa.is_gfx12() && (is_too_long(1) || is_too_long(2)) {
        return Err(invalid(format_args!(
            "the grid {grid:?} has more work-groups along y or z than the 65536 that gfx12 can number"
        )));
    }
    let largest = kernel.metadata().largest_block.min(1024);
    if block.iter().copied().fold(1, u32::saturating_mul) > largest {
        return Err(invalid(format_args!(
            "the block {block:?} has more than the {largest} work-items allowed"
        )));
    }
    let lds = kernel.lds_bytes().saturating_add(launch.dynamic_lds);
    let most = kernel.program().isa.lds_bytes();
    if lds > most {
        return Err(invalid(format_args!(
            "it needs {lds} bytes of LDS, and a work-group can have {most}"
        )));
    }
    Ok(lds)
}
