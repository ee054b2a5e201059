//! The C interface to `tensile-rt`, as `libtensile_c.so` and `libtensile_c.a`.
//!
//! `include/tensile.h` documents it, and states each function's requirements on its caller. Rust
//! programs use `tensile-rt` itself.

mod gemm;
mod sized;
mod status;

use std::ffi::{CStr, c_char, c_void};
use std::path::Path;

use tensile_rt::{Device, Error, Group, Library, Stream};

use gemm::{CGemm, CMemory};
use status::{CStatus, guard, invalid};

/// A plan keeps its device open, and with it the kernels that it has loaded.
struct CPlan {
    plan: tensile_rt::Plan,
    device: Device,
}

/// The C program keeps a group's memory alive, so it borrows nothing here.
struct CGroup {
    group: Group<'static>,
    device: Device,
}

/// C's `T **`, which receives a new object.
type OutPointer<'a, T> = Option<&'a mut std::mem::MaybeUninit<Option<Box<T>>>>;

fn given<T>(argument: Option<T>, name: &str) -> Result<T, Error> {
    argument.ok_or_else(|| invalid(format_args!("`{name}` is null")))
}

fn create<T>(out: OutPointer<'_, T>, make: impl FnOnce() -> Result<T, Error>) -> CStatus {
    guard(|| {
        let out = out.ok_or_else(|| invalid("the pointer that receives the new object is null"))?;
        let out = out.write(None);
        *out = Some(Box::new(make()?));
        Ok(())
    })
}

fn destroy<T>(object: Option<Box<T>>) {
    guard(|| {
        drop(object);
        Ok(())
    });
}

/// # Safety
/// `text` is null, or a C string that lives for `'a`.
unsafe fn string<'a>(text: *const c_char, name: &str) -> Result<&'a CStr, Error> {
    // SAFETY: it is not null, and the caller guarantees a valid C string.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    given(text, name)
}

#[cfg(unix)]
fn path(text: &CStr) -> Result<&Path, Error> {
    use std::os::unix::ffi::OsStrExt;
    Ok(Path::new(std::ffi::OsStr::from_bytes(text.to_bytes())))
}

#[cfg(not(unix))]
fn path(text: &CStr) -> Result<&Path, Error> {
    let text = text.to_str().map_err(|_| invalid("the path is not UTF-8"));
    text.map(Path::new)
}

#[unsafe(no_mangle)]
extern "C" fn tensile_version() -> u32 {
    let parts = [
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH"),
    ];
    parts
        .iter()
        .fold(0, |version, part| 100 * version + part.parse().unwrap_or(0))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tensile_library_open(
    text: *const c_char,
    out: OutPointer<'_, Library>,
) -> CStatus {
    create(out, || {
        // SAFETY: the header asks for a C string.
        Library::open(path(unsafe { string(text, "path") }?)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tensile_library_from_bytes(
    bytes: *const u8,
    length: usize,
    out: OutPointer<'_, Library>,
) -> CStatus {
    create(out, || {
        // SAFETY: the header requires the bytes to outlive the library and its plans.
        let bytes =
            (!bytes.is_null()).then(|| unsafe { std::slice::from_raw_parts(bytes, length) });
        let library = Library::embedded("from C", given(bytes, "bytes")?);
        library.targets()?;
        Ok(library)
    })
}

#[unsafe(no_mangle)]
extern "C" fn tensile_library_destroy(library: Option<Box<Library>>) {
    destroy(library);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tensile_device_open(
    name: *const c_char,
    out: OutPointer<'_, Device>,
) -> CStatus {
    create(out, || {
        // SAFETY: the header asks for a C string.
        Device::open(&unsafe { string(name, "name") }?.to_string_lossy())
    })
}

#[unsafe(no_mangle)]
extern "C" fn tensile_device_destroy(device: Option<Box<Device>>) {
    destroy(device);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tensile_plan_create(
    library: Option<&Library>,
    device: Option<&Device>,
    gemm: *const CGemm,
    out: OutPointer<'_, CPlan>,
) -> CStatus {
    create(out, || {
        let device = given(device, "device")?.clone();
        // SAFETY: the header asks for a struct that starts with its size.
        let problem = unsafe { sized::read(gemm) }?.problem()?;
        let plan = given(library, "library")?.plan(device.hardware(), &problem)?;
        plan.load(&device)?;
        Ok(CPlan { plan, device })
    })
}

#[unsafe(no_mangle)]
extern "C" fn tensile_plan_workspace_size(plan: Option<&CPlan>) -> u64 {
    plan.map_or(0, |plan| plan.plan.workspace_size())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tensile_plan_launch(
    plan: Option<&CPlan>,
    stream: *mut c_void,
    memory: *const CMemory,
) -> CStatus {
    guard(|| {
        let CPlan { plan, device } = given(plan, "plan")?;
        // SAFETY: the header asks for a struct that starts with its size, for a stream of the
        // device, and for all that `launch` asks of the memory.
        unsafe {
            let pointers = sized::read(memory)?.pointers();
            plan.launch(&Stream::from_raw(device, stream), &pointers)
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn tensile_plan_destroy(plan: Option<Box<CPlan>>) {
    destroy(plan);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tensile_group_create(
    library: Option<&Library>,
    device: Option<&Device>,
    count: usize,
    gemms: *const CGemm,
    memories: *const CMemory,
    out: OutPointer<'_, CGroup>,
) -> CStatus {
    create(out, || {
        let device = given(device, "device")?.clone();
        // SAFETY: the header asks for arrays of `count` structs that start with their size.
        let (gemms, memories) = unsafe {
            (
                sized::read_all(gemms, count)?,
                sized::read_all(memories, count)?,
            )
        };
        let problems = gemms
            .iter()
            .map(CGemm::problem)
            .collect::<Result<Vec<_>, _>>()?;
        let plan = given(library, "library")?.plan_group(device.hardware(), &problems)?;
        let pointers = Vec::from_iter(memories.iter().map(CMemory::pointers));
        // SAFETY: the header asks of the memory all that a launch needs.
        let group = unsafe { plan.bind_pointers(&device, &pointers) }?;
        Ok(CGroup { group, device })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tensile_group_launch(group: Option<&CGroup>, stream: *mut c_void) -> CStatus {
    guard(|| {
        let CGroup { group, device } = given(group, "group")?;
        // SAFETY: the header asks for a stream of the device.
        group.run(&unsafe { Stream::from_raw(device, stream) })
    })
}

#[unsafe(no_mangle)]
extern "C" fn tensile_group_destroy(group: Option<Box<CGroup>>) {
    destroy(group);
}
