//! Launches kernels.
//!
//! Launching a kernel on another device than its module's is an error here, since that works only
//! on some real cards.

use tensile_sim::{FaultKind, Launch, LoadedKernel};

use crate::abi::{Error, HipHandle, LaunchParams, Result};
use crate::config::{SETTINGS, report};
use crate::{devices, events, managed, memory, modules, streams};

/// The size of a launch.
pub(crate) struct LaunchDimensions {
    /// In work-items.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_lds: usize,
}

impl LaunchDimensions {
    pub fn of_groups(groups: [u32; 3], block: [u32; 3], dynamic_lds: usize) -> Result<Self> {
        let mut limits = groups.into_iter().zip(devices::MAX_GROUPS);
        if limits.any(|(count, most)| count > most as u32) {
            return Err(Error::InvalidValue);
        }
        let items = |i: usize| {
            groups[i]
                .checked_mul(block[i])
                .ok_or(Error::InvalidConfiguration)
        };
        Ok(LaunchDimensions {
            grid: [items(0)?, items(1)?, items(2)?],
            block,
            dynamic_lds,
        })
    }
}

/// # Safety
///
/// `parameters` and `extra` are as `hipModuleLaunchKernel` wants them.
pub(crate) unsafe fn launch(
    function: HipHandle,
    dimensions: LaunchDimensions,
    stream: HipHandle,
    parameters: LaunchParams,
    extra: LaunchParams,
) -> Result {
    let (device, simulator, kernel) = modules::kernel(function)?;
    if device != streams::device(stream)? {
        report(format_args!(
            "{} was loaded on another device",
            kernel.name()
        ));
        return Err(Error::InvalidDevice);
    }
    // SAFETY: the caller guarantees that the pointers are valid.
    let arguments = unsafe {
        match (parameters.is_null(), extra.is_null()) {
            (true, _) => argument_buffer(extra)?,
            (false, true) => gather(&kernel, parameters)?,
            (false, false) => return Err(Error::InvalidValue),
        }
    };
    streams::submit(stream, move || {
        if SETTINGS.traces_arguments {
            let LaunchDimensions { grid, block, .. } = dimensions;
            let bytes: String = arguments.iter().map(|x| format!("{x:02x}")).collect();
            report(format_args!(
                "launch {} {grid:?} {block:?} {bytes}",
                kernel.name()
            ));
        } else if SETTINGS.trace {
            report(format_args!("launch {}", kernel.name()));
        }
        let options = SETTINGS.options.as_ref();
        let Some(options) = options.filter(|_| SETTINGS.sabotage.should_run(kernel.name())) else {
            return Ok(());
        };
        let mut launch = Launch::new(dimensions.grid, dimensions.block, &arguments);
        launch.dynamic_lds =
            (dimensions.dynamic_lds.try_into()).map_err(|_| Error::InvalidValue)?;
        let outcome = managed::with_copies(simulator.memory(), || {
            simulator.launch(&kernel, &launch, options)
        });
        let outcome = outcome.map_err(memory::invalid_value)?;
        events::advance_clock(|| simulator.time(&kernel, &launch).map_or(0.0, |x| x.seconds));
        outcome.map(drop).map_err(|fault| {
            report(&fault);
            match fault.kind {
                FaultKind::InvalidLaunch => Error::InvalidConfiguration,
                _ => Error::LaunchFailure,
            }
        })
    })
}

/// Puts each argument where the kernel's metadata says.
///
/// # Safety
///
/// `parameters` holds a valid or null pointer for each of the kernel's explicit arguments.
unsafe fn gather(kernel: &LoadedKernel, parameters: LaunchParams) -> Result<Vec<u8>> {
    let explicit = kernel.arguments().iter();
    let explicit = explicit.filter(|argument| !argument.kind.starts_with("hidden_"));
    let mut buffer = Vec::new();
    for (position, argument) in explicit.enumerate() {
        // SAFETY: the caller guarantees that the list is this long.
        let value = unsafe { parameters.add(position).read() };
        if value.is_null() {
            return Err(Error::InvalidValue);
        }
        let (offset, size) = (argument.offset as usize, argument.size as usize);
        // SAFETY: the caller guarantees this pointer, and the metadata gives its value's size.
        let value = unsafe { std::slice::from_raw_parts(value.cast(), size) };
        buffer.resize(buffer.len().max(offset + size), 0);
        buffer[offset..][..size].copy_from_slice(value);
    }
    Ok(buffer)
}

/// # Safety
///
/// `extra` is null, or a list that ends with `HIP_LAUNCH_PARAM_END` and whose pointers are valid.
unsafe fn argument_buffer(extra: LaunchParams) -> Result<Vec<u8>> {
    if extra.is_null() {
        return Ok(Vec::new());
    }
    // SAFETY: each word is read only if those before it say that the list goes on.
    let word = |i: usize| unsafe { extra.add(i).read() };
    let well_formed = word(0).addr() == 1 && word(2).addr() == 2 && word(4).addr() == 3;
    if !well_formed || word(1).is_null() || word(3).is_null() {
        return Err(Error::InvalidValue);
    }
    // SAFETY: the keys say that these are the buffer and the address of its size.
    Ok(
        unsafe { std::slice::from_raw_parts(word(1).cast(), word(3).cast::<usize>().read()) }
            .to_vec(),
    )
}
