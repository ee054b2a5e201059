//! Exports HIP's functions, each under the symbol version that it has in the real library.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{c_char, c_int};

use crate::abi::{
    Dim3, Error, HipHandle, LaunchParams, OutPtr, PROPERTIES_SIZE, PointerAttributes, Result,
};
use crate::config::report;
use crate::fat_binary::{self, FatBinary};
use crate::launch::{LaunchDimensions, launch};
use crate::{devices, events, managed, memory, modules, streams};

thread_local! {
    /// The status of the last call that failed, and that of the last call.
    static LAST_ERROR: Cell<c_int> = const { Cell::new(0) };
    static LAST_STATUS: Cell<c_int> = const { Cell::new(0) };
}

/// Defines the exported functions. One without a return type converts its body's `Result` to a
/// `hipError_t`. Ignored trailing parameters are left out, as the C calling convention allows.
macro_rules! exports {
    ($($version:literal {
        $(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $output:ty)? = $body:expr;)*
    })*) => {
        const SYMBOLS: &[(&str, &str)] = &[$($(($version, stringify!($name)),)*)*];
        $($(exports!(@one $name($($parameter: $type),*) $(-> $output)?, $body);)*)*
    };
    (@one $name:ident($($parameter:ident: $type:ty),*), $body:expr) => {
        exports!(@one $name($($parameter: $type),*) -> c_int, status(|| $body));
    };
    (@one $name:ident($($parameter:ident: $type:ty),*) -> $output:ty, $body:expr) => {
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $output {
            // SAFETY: the bodies ask no more of their arguments than HIP's documentation does.
            unsafe { $body }
        }
    };
}

exports! {
    "hip_4.2" {
        fn hipInit() = devices::current().map(drop);
        fn hipRuntimeGetVersion(version: OutPtr<c_int>) = version.set(devices::runtime_version());
        fn hipGetLastError() -> c_int = LAST_ERROR.take();
        fn hipPeekAtLastError() -> c_int = LAST_ERROR.get();
        fn hipGetErrorName(error: c_int) -> *const c_char = error_name(error);
        fn hipGetErrorString(error: c_int) -> *const c_char = error_name(error);

        fn hipGetDeviceCount(count: OutPtr<c_int>) = devices::count(count);
        fn hipGetDevice(device: OutPtr<c_int>) = device.set(devices::current()? as c_int);
        fn hipDeviceGet(device: OutPtr<c_int>, ordinal: c_int) = device.set(devices::card(ordinal).and(Ok(ordinal))?);
        fn hipSetDevice(device: c_int) = devices::select(device);
        fn hipDeviceSynchronize() = streams::synchronize_all();
        fn hipDeviceGetAttribute(value: OutPtr<c_int>, attribute: c_int, device: c_int)
            = value.set(devices::attribute(attribute, device)?);
        fn hipGetDeviceProperties(properties: OutPtr<[u8; PROPERTIES_SIZE[0]]>, device: c_int)
            = properties.set(devices::properties(device)?);
        fn hipDeviceGetPCIBusId(text: OutPtr<[u8; 13]>, room: c_int, device: c_int) = text.set(devices::bus_id(device, room)?);
        fn hipDeviceCanAccessPeer(can: OutPtr<c_int>) = can.set(0);
        fn hipDeviceEnablePeerAccess() = unsupported("access to a peer's memory");

        fn hipMalloc(address: OutPtr<u64>, size: u64) = address.create(|| memory::allocate(size));
        fn hipFree(address: u64) = memory::free(address);
        fn hipMallocManaged(address: OutPtr<u64>, size: u64) = address.create(|| managed::allocate(size));
        fn hipHostMalloc(address: OutPtr<u64>, size: u64, flags: u32) = address.create(|| managed::allocate_pinned(size, flags));
        fn hipHostFree(address: u64) = managed::free(address);
        // Any host memory can be copied asynchronously here, so there is nothing to pin or to move.
        fn hipHostRegister() = Ok(());
        fn hipHostUnregister() = Ok(());
        fn hipMemAdvise() = Ok(());
        fn hipHostGetDevicePointer() = unsupported("mapped host memory");
        fn hipMemGetInfo(available: OutPtr<u64>, total: OutPtr<u64>)
            = available.set(memory::CAPACITY).and(total.set(memory::CAPACITY));
        fn hipPointerGetAttributes(attributes: OutPtr<PointerAttributes>, address: u64)
            = attributes.set(memory::attributes(address)?);
        fn hipMemPtrGetInfo(address: u64, size: OutPtr<u64>) = size.set(memory::size(address)?);
        fn hipMemset(address: u64, value: c_int, size: u64) = memory::fill(address, value, size, 0);
        fn hipMemsetAsync(address: u64, value: c_int, size: u64, stream: HipHandle)
            = memory::fill(address, value, size, stream);
        fn hipMemcpy(to: u64, from: u64, size: u64)
            = memory::copy((to, size), (from, size), [size, 1], 0);
        fn hipMemcpyHtoD(to: u64, from: u64, size: u64)
            = memory::copy((to, size), (from, size), [size, 1], 0);
        fn hipMemcpyDtoH(to: u64, from: u64, size: u64)
            = memory::copy((to, size), (from, size), [size, 1], 0);
        fn hipMemcpyAsync(to: u64, from: u64, size: u64, _kind: c_int, stream: HipHandle)
            = memory::copy((to, size), (from, size), [size, 1], stream);
        fn hipMemcpyPeerAsync(to: u64, _to_device: c_int, from: u64, _from_device: c_int, size: u64, stream: HipHandle)
            = memory::copy((to, size), (from, size), [size, 1], stream);
        fn hipMemcpyHtoDAsync(to: u64, from: u64, size: u64, stream: HipHandle)
            = memory::copy((to, size), (from, size), [size, 1], stream);
        fn hipMemcpyDtoHAsync(to: u64, from: u64, size: u64, stream: HipHandle)
            = memory::copy((to, size), (from, size), [size, 1], stream);
        fn hipMemsetD8Async(address: u64, value: u8, size: u64, stream: HipHandle)
            = memory::fill(address, value.into(), size, stream);
        fn hipMemcpy2D(to: u64, to_pitch: u64, from: u64, from_pitch: u64, width: u64, height: u64)
            = memory::copy((to, to_pitch), (from, from_pitch), [width, height], 0);
        fn hipMemcpy2DAsync(
            to: u64, to_pitch: u64, from: u64, from_pitch: u64, width: u64, height: u64,
            _kind: c_int, stream: HipHandle
        ) = memory::copy((to, to_pitch), (from, from_pitch), [width, height], stream);

        fn hipStreamCreate(stream: OutPtr<HipHandle>) = stream.create(streams::create);
        fn hipStreamCreateWithFlags(stream: OutPtr<HipHandle>) = stream.create(streams::create);
        fn hipStreamWaitEvent(stream: HipHandle, event: HipHandle)
            = streams::device(stream).and(events::synchronize(event));
        fn hipGetStreamDeviceId(stream: HipHandle) -> c_int = streams::device(stream).map_or(-1, |device| device as c_int);
        fn hipStreamDestroy(stream: HipHandle) = streams::destroy(stream);
        fn hipStreamQuery(stream: HipHandle) = streams::synchronize(stream);
        fn hipStreamSynchronize(stream: HipHandle) = streams::synchronize(stream);

        fn hipEventCreate(event: OutPtr<HipHandle>) = event.create(events::create);
        fn hipEventCreateWithFlags(event: OutPtr<HipHandle>) = event.create(events::create);
        fn hipEventQuery(event: HipHandle) = events::synchronize(event);
        fn hipEventDestroy(event: HipHandle) = events::destroy(event);
        fn hipEventRecord(event: HipHandle, stream: HipHandle) = events::record(event, stream);
        fn hipEventSynchronize(event: HipHandle) = events::synchronize(event);
        fn hipEventElapsedTime(milliseconds: OutPtr<f32>, start: HipHandle, stop: HipHandle)
            = milliseconds.set(events::elapsed(start, stop)?);

        fn hipModuleLoadData(module: OutPtr<HipHandle>, image: *const u8) = module.create(|| modules::load(image, |card| &card.device));
        fn hipModuleLoad(module: OutPtr<HipHandle>, path: *const c_char) = module.create(|| modules::load_file(path));
        fn hipModuleUnload(module: HipHandle) = modules::unload(module);
        fn hipModuleGetFunction(function: OutPtr<HipHandle>, module: HipHandle, name: *const c_char)
            = function.set(modules::function(module, name)?);
        fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor() = unsupported("occupancy queries");
        fn hipModuleLaunchKernel(
            function: HipHandle, x: u32, y: u32, z: u32, block_x: u32, block_y: u32, block_z: u32,
            dynamic_lds: u32, stream: HipHandle, parameters: LaunchParams, extra: LaunchParams
        ) = {
            let dimensions = LaunchDimensions::of_groups([x, y, z], [block_x, block_y, block_z], dynamic_lds as usize)?;
            launch(function, dimensions, stream, parameters, extra)
        };
        fn hipExtModuleLaunchKernel(
            function: HipHandle, x: u32, y: u32, z: u32, block_x: u32, block_y: u32, block_z: u32,
            dynamic_lds: usize, stream: HipHandle, parameters: LaunchParams, extra: LaunchParams
        ) = {
            let dimensions = LaunchDimensions { grid: [x, y, z], block: [block_x, block_y, block_z], dynamic_lds };
            launch(function, dimensions, stream, parameters, extra)
        };

        // The compiler calls these for a program's own kernels.
        fn __hipRegisterFatBinary(wrapper: &FatBinary) -> *const u8 = wrapper.bundle;
        fn __hipRegisterFunction(bundle: *const u8, stub: HipHandle, _name: *const c_char, name: *const c_char) -> ()
            = fat_binary::register(bundle, stub, name);
        fn __hipUnregisterFatBinary(bundle: *const u8) -> () = fat_binary::unregister(bundle);
        fn __hipPushCallConfiguration(groups: Dim3, block: Dim3, dynamic_lds: usize, stream: HipHandle)
            = { fat_binary::push_call((groups, block, dynamic_lds, stream)); Ok(()) };
        fn __hipPopCallConfiguration(
            groups: OutPtr<Dim3>, block: OutPtr<Dim3>, dynamic_lds: OutPtr<usize>, stream: OutPtr<HipHandle>
        ) = {
            let call = fat_binary::pop_call()?;
            groups.set(call.0).and(block.set(call.1)).and(dynamic_lds.set(call.2)).and(stream.set(call.3))
        };
        fn hipLaunchKernel(
            stub: HipHandle, groups: Dim3, block: Dim3, parameters: LaunchParams, dynamic_lds: usize, stream: HipHandle
        ) = {
            let dimensions = LaunchDimensions::of_groups(groups.0, block.0, dynamic_lds)?;
            launch(fat_binary::function(stub)?, dimensions, stream, parameters, std::ptr::null())
        };
        // The attributes are hints, or raise a limit on LDS that AMD's cards do not have.
        fn hipFuncSetAttribute() = Ok(());
        fn hipLaunchCooperativeKernel() = unsupported("cooperative launches");
        fn hipOccupancyMaxActiveBlocksPerMultiprocessor() = unsupported("occupancy queries");
    }
    "hip_4.3" {
        fn hipStreamIsCapturing(stream: HipHandle, status: OutPtr<c_int>)
            = status.set(streams::is_capturing(stream)?.into());
        fn hipStreamBeginCapture(stream: HipHandle) = streams::begin_capture(stream);
        fn hipStreamEndCapture(stream: HipHandle, graph: OutPtr<HipHandle>) = graph.set(streams::end_capture(stream)?);
        fn hipGraphInstantiate(instance: OutPtr<HipHandle>, graph: HipHandle) = instance.create(|| streams::instantiate(graph));
        fn hipGraphLaunch(instance: HipHandle, stream: HipHandle) = streams::launch_graph(instance, stream);
        fn hipGraphDestroy(graph: HipHandle) = streams::destroy_graph(graph);
        fn hipGraphExecDestroy(instance: HipHandle) = streams::destroy_graph(instance);
    }
    "hip_4.5" {
        fn hipGraphExecUpdate() = unsupported("updates of a graph");
    }
    "hip_5.1" {
        fn hipMallocAsync(address: OutPtr<u64>, size: u64) = address.create(|| memory::allocate(size));
        fn hipFreeAsync(address: u64, stream: HipHandle) = streams::submit(stream, move || memory::free(address));
        // Freed memory is released at once, so the single pool never needs trimming.
        fn hipDeviceGetDefaultMemPool(pool: OutPtr<HipHandle>) = pool.set(1);
        fn hipMemPoolTrimTo() = Ok(());
    }
    "hip_6.0" {
        fn hipExtGetLastError() -> c_int = LAST_STATUS.take();
        fn hipGetDevicePropertiesR0600(properties: OutPtr<[u8; PROPERTIES_SIZE[1]]>, device: c_int)
            = properties.set(devices::properties(device)?);
    }
}

fn status(body: impl FnOnce() -> Result) -> c_int {
    let status = body().map_or_else(|error| error as c_int, |()| 0);
    LAST_STATUS.set(status);
    if status != 0 {
        LAST_ERROR.set(status);
    }
    status
}

fn error_name(error: c_int) -> *const c_char {
    let other = if error == 0 {
        c"hipSuccess"
    } else {
        c"hipErrorUnknown"
    };
    Error::find(error).map_or(other, |(_, name)| name).as_ptr()
}

fn unsupported(what: &str) -> Result {
    report(format_args!("the stand-in does not support {what}"));
    Err(Error::NotSupported)
}

/// Returns the version and the name of each function.
pub fn symbols() -> impl Iterator<Item = (&'static str, &'static str)> {
    SYMBOLS.iter().copied()
}

/// Returns the linker script that exports these functions, and only them, under HIP's symbol versions.
pub fn version_script() -> String {
    let mut versions = BTreeMap::<_, String>::new();
    for (version, name) in symbols() {
        *versions.entry(version).or_default() += &format!("  {name};\n");
    }
    let node = |(version, names)| format!("{version} {{\nglobal:\n{names}local: *;\n}};\n");
    versions.into_iter().map(node).collect()
}
