//! Runs programs on Debian's rocBLAS or hipBLASLt, with the stand-in HIP runtime and a given library
//! of kernels.

use std::ffi::c_int;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, anyhow};
use serde::Serialize;
use tensile_rt::{Hardware, Processor, Target};

use super::debian::{LIBRARIES, LOADER, Packages};
use crate::stand_in::link;

/// The start of the stand-in's trace of a launch.
pub const LAUNCH: &str = "tensile-sim-hip: launch ";

/// The marker that ends the output of each replayed call.
pub const DONE: &str = "\ncall done\n";

/// Makes a test program and the simulator use one thread each, since several programs run at a time.
pub const ONE_THREAD: [(&str, &str); 2] = [("OMP_NUM_THREADS", "1"), ("TENSILE_SIM_THREADS", "1")];

/// Returns the output of each replayed call. After them comes an error for the first call that did
/// not finish.
pub fn call_outputs(log: &str) -> impl Iterator<Item = Result<&str>> {
    let finished = log.split_inclusive(DONE).filter(|x| x.ends_with(DONE));
    let ended = anyhow!("the host ended: {:?}", log.lines().last());
    finished.map(Ok).chain([Err(ended)])
}

/// Returns the rest of each line that has this start.
pub fn lines_after<'a>(log: &'a str, start: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
    log.lines().filter_map(move |line| line.strip_prefix(start))
}

/// Writes a launch's arguments as the stand-in's trace and the recordings have them.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Returns the usual card with this processor, as the stand-in takes it.
pub fn card(processor: Processor) -> String {
    let mut target = Target::from(processor);
    target.xnack = processor.has_xnack().then_some(false);
    Hardware::from(target).to_string()
}

/// One of Debian's libraries that load Tensile's kernels, and the stand-in HIP runtime.
pub struct DebianHost {
    pub root: PathBuf,
    stand_in: tempfile::TempDir,
    hip_version: &'static str,
    /// The variable that names the folder of kernels.
    variable: &'static str,
}

impl DebianHost {
    pub fn new(packages: Packages) -> Result<Self> {
        let stand_in = tempfile::tempdir()?;
        link(stand_in.path())?;
        let (hip_version, variable) = match packages {
            Packages::Hipblaslt => ("7", "HIPBLASLT_TENSILE_LIBPATH"),
            Packages::Hipsparselt => ("7", "ROCSPARSELT_TENSILE_LIBPATH"),
            Packages::Rocblas7 => ("7", "ROCBLAS_TENSILE_LIBPATH"),
            _ => ("6", "ROCBLAS_TENSILE_LIBPATH"),
        };
        Ok(DebianHost {
            root: packages.unpack()?,
            stand_in,
            hip_version,
            variable,
        })
    }

    /// The folder of Debian's shared libraries.
    pub fn libraries(&self) -> PathBuf {
        self.root.join(LIBRARIES)
    }

    /// Returns a command that runs `program` with Debian's loader and C library, on one simulated
    /// device, with the host loading `library`.
    pub fn command(&self, program: &Path, device: &str, library: &Path) -> Result<Command> {
        let mut command = self.command_under(self.stand_in.path(), program, device)?;
        command.env(self.variable, library);
        Ok(command)
    }

    /// Returns a command that gives these calls, one line of JSON each, to the hidden part `caller` of
    /// `conform`. No kernel runs.
    pub fn replay(
        &self,
        caller: &str,
        device: &str,
        library: &Path,
        calls: impl Iterator<Item = impl Serialize>,
    ) -> Result<Command> {
        let mut input = tempfile::tempfile()?;
        for call in calls {
            writeln!(input, "{}", serde_json::to_string(&call)?)?;
        }
        input.rewind()?;
        let mut command = self.command(&std::env::current_exe()?, device, library)?;
        command
            .args(["conform", caller])
            .stdin(input)
            .env("TENSILE_SIM_RUN", "dry");
        Ok(command)
    }

    /// As [`Self::command`], with the host and its kernels installed in the folder `prefix`.
    pub fn command_under(&self, prefix: &Path, program: &Path, device: &str) -> Result<Command> {
        let libraries = self.libraries();
        let [blas, lapack] = ["blas", "lapack"].map(|name| libraries.join(name));
        let path = [prefix, self.stand_in.path(), &blas, &lapack, &libraries];
        let mut command = Command::new(libraries.join(LOADER));
        command
            .arg("--library-path")
            .arg(std::env::join_paths(path)?)
            .arg(program)
            .env("TENSILE_SIM_DEVICES", device)
            .env("TENSILE_SIM_HIP_VERSION", self.hip_version)
            .env_remove(self.variable);
        Ok(command)
    }
}

/// A host that is loaded into this process. It has running threads, so it is never unloaded.
pub struct LoadedHost(std::mem::ManuallyDrop<libloading::Library>);

impl LoadedHost {
    const MAX_ARGUMENTS: usize = 29;

    pub fn open(name: &str) -> Result<Self> {
        // SAFETY: loading a host runs its initialisers, which only register its kernels.
        Ok(LoadedHost(std::mem::ManuallyDrop::new(unsafe {
            libloading::Library::new(name)
        }?)))
    }

    /// Calls a function whose parameters are all integers and pointers. On x86-64 each takes one
    /// register or stack slot, and the caller may pass more than the function reads.
    ///
    /// # Safety
    ///
    /// The arguments must match the function's parameters.
    pub unsafe fn call(&self, name: &str, arguments: &[i64]) -> Result<c_int> {
        #[repr(C)]
        struct Stack([i64; LoadedHost::MAX_ARGUMENTS - 6]);
        type Function = unsafe extern "C" fn(i64, i64, i64, i64, i64, i64, Stack) -> c_int;

        let at = |i: usize| arguments.get(i).copied().unwrap_or_default();
        let stack = Stack(std::array::from_fn(|i| at(6 + i)));
        // SAFETY: on x86-64, this type passes any such list of arguments.
        unsafe {
            let function = self.0.get::<Function>(name.as_bytes())?;
            Ok(function(at(0), at(1), at(2), at(3), at(4), at(5), stack))
        }
    }
}
