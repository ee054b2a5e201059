//! Downloads Debian's builds of ROCm and unpacks them into the data folder. Nothing is installed.
//!
//! `apt-get` runs with sources and lists of its own, on the machine's mirror or on `DEBIAN_MIRROR`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt};

use anyhow::{Context, Result};

use super::data;
use super::tools::run;

/// The folder of shared libraries, from the root of a set of packages.
pub const LIBRARIES: &str = "usr/lib/x86_64-linux-gnu";
/// The loader of the packages' own C library, in that folder.
pub const LOADER: &str = "ld-linux-x86-64.so.2";

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// Debian's programs run on the C library of their own suite.
const C_LIBRARY: &str = "libc6 libgcc-s1 libstdc++6";
const ROCBLAS: &str = "libamdhip64-dev librocblas-dev librocblas4 libroctx64-4";
const HOST_BLAS: &str = "libblas3 libgfortran5 libquadmath0";
/// What the test programs of ROCm 7 need besides.
const FOR_TESTS: &str = "libdrm-amdgpu1 libdrm2 libgomp1 liblapack3 libomp5 libroctx64-4";

/// A set of Debian's packages.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Packages {
    /// rocBLAS 6.4, its Tensile library, and HIP's headers.
    Rocblas,
    /// The same, with `rocblas-test`.
    Clients,
    /// hipBLASLt 7.2.4, its kernels, `hipblaslt-test` and Origami.
    Hipblaslt,
    /// hipSPARSELt 7.2.4, its kernels and `hipsparselt-test`.
    Hipsparselt,
    /// rocBLAS 7.2.4, whose library has kernels for gfx942, with its `rocblas-test`.
    Rocblas7,
    /// rocBLAS, ggml's HIP backend, and ggml's tests.
    Ggml,
    /// clang, lld and LLVM 23.
    Llvm23,
    /// ROCr, the runtime under HIP, with its headers.
    Rocr,
}

/// The context of an error that the network or the mirror may have caused.
#[derive(Debug)]
pub struct DownloadFailed;

impl fmt::Display for DownloadFailed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cannot download Debian's packages")
    }
}

impl Packages {
    /// Returns its folder, its packages from sid, and those from experimental.
    #[rustfmt::skip]
    fn contents(self) -> (&'static str, &'static [&'static str], &'static str) {
        match self {
            Self::Rocblas => ("rocm", &[ROCBLAS], ""),
            Self::Clients => ("rocm", &[ROCBLAS, HOST_BLAS, "librocblas4-tests librocblas4-tests-data"], ""),
            Self::Ggml => ("rocm", &[ROCBLAS, "libggml0 libggml0-backend-hip libgomp1 libhipblas2",
                "libllama0 librocsolver0 llama.cpp-tests"], ""),
            Self::Llvm23 => ("rocm", &["clang-23 libclang-common-23-dev libclang-cpp23 libllvm23 lld-23 llvm-23",
                "libbsd0 libedit2 libffi8 libmd0 libtinfo6 libxml2-16 libz3-4 libzstd1 zlib1g"], ""),
            Self::Rocr => ("rocr", &["libhsa-runtime-dev libhsa-runtime64-1",
                "libdrm-amdgpu1 libdrm2 libelf1t64 libnuma1 libzstd1 zlib1g"], ""),
            Self::Rocblas7 => ("rocm-7", &[HOST_BLAS, FOR_TESTS],
                "librocblas5 librocblas5-tests librocblas5-tests-data"),
            Self::Hipblaslt => ("hipblaslt-7", &[HOST_BLAS, FOR_TESTS],
                "libhipblaslt-dev libhipblaslt1 libhipblaslt1-tests libhipblaslt1-tests-data"),
            Self::Hipsparselt => ("hipsparselt-7", &[HOST_BLAS, FOR_TESTS], "hipsparselt-tests libhipsparselt0"),
        }
    }

    /// Unpacks the packages, and returns their folder of shared libraries.
    pub fn libraries(self) -> Result<PathBuf> {
        Ok(self.unpack()?.join(LIBRARIES))
    }

    /// Unpacks those of the packages that are missing, and returns their root folder.
    pub fn unpack(self) -> Result<PathBuf> {
        let (name, from_sid, from_experimental) = self.contents();
        let (folder, lock) = (data::folder()?.join(name), data::folder()?.join("apt.lock"));
        let (root, done) = (folder.join("root"), folder.join("done"));
        let from_sid = format!("{C_LIBRARY} {}", from_sid.join(" "));
        for (suite, names) in [("sid", &*from_sid), ("experimental", from_experimental)] {
            let missing = || names.split_whitespace().filter(|x| !done.join(x).exists());
            if missing().count() == 0 {
                continue;
            }
            let lock = File::create(&lock)?;
            lock.lock()?;
            eprintln!(
                "unpacking {self:?} of Debian's {suite} into {}",
                root.display()
            );
            fs::create_dir_all(&done)?;
            let state = update(suite)?;
            for name in missing() {
                let archives = tempfile::tempdir_in(&folder)?;
                run(apt_get(&state)
                    .args(["download", name])
                    .current_dir(&archives))
                .context(DownloadFailed)?;
                for archive in fs::read_dir(&archives)? {
                    let archive = archive?;
                    run(Command::new("dpkg-deb")
                        .arg("--extract")
                        .args([&archive.path(), &root]))?;
                    fs::write(done.join(name), archive.file_name().as_encoded_bytes())?;
                }
            }
        }
        Ok(root)
    }
}

/// Fetches the list of a suite's packages, and returns the folder that holds it.
fn update(suite: &str) -> Result<PathBuf> {
    let state = data::folder()?.join(format!("apt-{suite}"));
    fs::create_dir_all(state.join("lists/partial"))?;
    let source = format!(
        "deb [arch=amd64 signed-by={KEYRING}] {} {suite} main\n",
        mirror()?
    );
    fs::write(state.join("sources.list"), source)?;
    run(apt_get(&state).args(["update", "--error-on=any"])).context(DownloadFailed)?;
    Ok(state)
}

fn mirror() -> Result<String> {
    if let Ok(named) = env::var("DEBIAN_MIRROR") {
        return Ok(named);
    }
    let arguments = ["indextargets", "--no-release-info", "--format=$(REPO_URI)"];
    let sources = run(Command::new("apt-get").args(arguments))?;
    let own = sources.lines().find(|uri| uri.ends_with("/debian/"));
    Ok(own
        .context("apt has no mirror of Debian; name one in DEBIAN_MIRROR")?
        .into())
}

fn apt_get(state: &Path) -> Command {
    let (mut command, state) = (Command::new("apt-get"), state.display());
    let options = [
        format!("Dir::Etc::SourceList={state}/sources.list"),
        format!("Dir::State::Lists={state}/lists"),
        format!("Dir::Cache={state}"),
        "Dir::Etc::SourceParts=/dev/null".into(),
        "Dir::State::status=/dev/null".into(),
        // apt's own user cannot write to these folders.
        "APT::Sandbox::User=root".into(),
    ];
    command.args(options.map(|option| format!("--option={option}")));
    command
}
