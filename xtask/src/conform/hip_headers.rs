//! Checks what the HIP backend and the stand-in assume of HIP against the real thing: the headers
//! of HIP 5 and 6, the symbol versions that rocBLAS imports, and the installed runtime.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use tensile_rt::tools::hip_declarations as ffi;
use tensile_sim_hip::abi;

use crate::stand_in;
use crate::support::debian::{LIBRARIES, Packages};
use crate::support::{CheckOptions, CheckTally, tools};

pub fn run(options: &CheckOptions) -> Result<CheckTally> {
    let mut tally = CheckTally::default();
    let debian = Packages::Rocblas.unpack()?;
    let installed = options.data_or(|| Ok(PathBuf::from("/usr/include")))?;
    for include in [installed, debian.join("usr/include")] {
        let major = major_version(&include)?;
        println!("HIP {major}: {}", include.display());
        check_claims(&include, major, &mut tally)?;
    }
    check_symbols(&debian, &mut tally)?;
    tally.record("the installed runtime", check_real_runtime());
    Ok(tally)
}

fn major_version(include: &Path) -> Result<u32> {
    let header = include.join("hip/hip_version.h");
    let text = std::fs::read_to_string(&header)
        .with_context(|| format!("cannot read {}; install libamdhip64-dev", header.display()))?;
    let major = text.lines().find_map(|line| {
        let value = line.strip_prefix("#define HIP_VERSION_MAJOR")?;
        value.trim().parse().ok()
    });
    major.with_context(|| format!("{} names no version", header.display()))
}

/// Compiles and runs a C++ program that evaluates every claim.
fn check_claims(include: &Path, major: u32, tally: &mut CheckTally) -> Result<()> {
    let claims = claims(usize::from(major >= 6));
    let prints = claims
        .iter()
        .map(|claim| format!("std::printf(\"%d\\n\", bool({claim}));\n"));
    let program = format!(
        "#include <cstddef>\n#include <cstdio>\n#include <cstring>\n#include <type_traits>\n\
         #include <hip/hip_runtime_api.h>\n\
         #define QUOTE(name) #name\n#define SYMBOL(name) QUOTE(name)\n\
         int main() {{\n{}}}\n",
        prints.collect::<String>()
    );
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("claims.cpp"), program)?;
    let mut compiler = Command::new("c++");
    compiler.args(["-D__HIP_PLATFORM_AMD__", "-w", "claims.cpp", "-o", "claims"]);
    compiler.arg("-I").arg(std::path::absolute(include)?);
    tools::run(compiler.current_dir(&folder))?;
    let answers = tools::run(&mut Command::new(folder.path().join("claims")))?;
    ensure!(
        answers.lines().count() == claims.len(),
        "a claim has no answer"
    );
    for (claim, answer) in claims.iter().zip(answers.lines()) {
        let holds = (answer == "1").then_some(()).ok_or("the headers disagree");
        tally.record(format_args!("HIP {major}, {claim}"), holds);
    }
    Ok(())
}

/// Returns C++ expressions that must hold with the old (0) or the new (1) `hipDeviceProp_t`.
fn claims(layout: usize) -> Vec<String> {
    let offset = |field: &str, at: usize| format!("offsetof(hipDeviceProp_t, {field}) == {at}");
    let has_type = |name: &str, output: &str, parameters: &str| {
        // The cast picks one out of the overloads that the headers add for C++.
        format!("sizeof(static_cast<{output} (*)({parameters})>(&{name}))")
    };
    let size = |name: &str, bytes: usize| format!("sizeof({name}) == {bytes}");
    let properties = &ffi::PROPERTIES[layout];
    let function = properties.function;
    let mut claims = vec![
        format!("!std::strcmp(SYMBOL(hipGetDeviceProperties), {function:?})"),
        has_type(function, "hipError_t", "hipDeviceProp_t *, int"),
        size("hipDeviceProp_t", properties.size),
        size("hipDeviceProp_t::gcnArchName", ffi::TARGET_SIZE),
        offset("gcnArchName", properties.target),
        size("hipDeviceProp_t", abi::PROPERTIES_SIZE[layout]),
        size("hipPointerAttribute_t", size_of::<abi::PointerAttributes>()),
    ];
    for (name, parameters, output) in ffi::FUNCTIONS {
        let parameters: Vec<_> = parameters.iter().map(|rust| c_type(rust)).collect();
        claims.push(has_type(name, &c_type(output), &parameters.join(", ")));
    }
    let enums = ["hipError_t", "hipDeviceAttribute_t", "hipMemcpyKind"];
    claims.extend(enums.map(|name| format!("sizeof({name}) == sizeof(int)")));
    let handles = ["hipModule_t", "hipFunction_t", "hipStream_t"];
    claims.extend(handles.map(|name| format!("std::is_pointer<{name}>::value")));

    let mut constants = ffi::CONSTANTS.to_vec();
    constants.extend(abi::Error::ALL.iter().map(|x| (x.1, x.0 as i64)));
    constants.extend(abi::Attribute::ALL.iter().map(|x| (x.1, x.0 as i64)));
    for (name, value) in constants {
        claims.push(format!("long({}) == {value}", name.trim_end_matches('\0')));
    }
    for (field, at) in abi::PROPERTIES.iter() {
        claims.push(offset(field, at[layout]));
    }
    claims
}

/// Turns `*mut *const c_char` into `char const * *`.
fn c_type(rust: &str) -> String {
    let mut words = rust
        .rsplit(['*', ' ', '\n'])
        .filter(|word| !word.is_empty());
    let pointee = match words.next().unwrap_or_default() {
        "usize" => "size_t",
        "c_uint" => "unsigned",
        name => name.trim_start_matches("c_"),
    };
    let pointers = words.map(|word| if word == "const" { " const *" } else { " *" });
    [pointee].into_iter().chain(pointers).collect()
}

/// Checks that the stand-in exports every HIP function that rocBLAS imports, with the same version.
fn check_symbols(debian: &Path, tally: &mut CheckTally) -> Result<()> {
    let symbols = |library: &Path, which: &str| -> Result<BTreeSet<String>> {
        let listing = tools::run(Command::new("nm").args(["-D", which]).arg(library))?;
        let names = listing
            .split_whitespace()
            .filter(|word| word.contains("@hip_"));
        Ok(names.map(|name| name.replace("@@", "@")).collect())
    };
    let folder = tempfile::tempdir()?;
    stand_in::link(folder.path())?;
    let exported = symbols(&folder.path().join("libamdhip64.so.6"), "--defined-only")?;
    let rocblas = debian.join(LIBRARIES).join("librocblas.so.4");
    let imported = symbols(&rocblas, "--undefined-only")?;
    ensure!(!imported.is_empty(), "rocBLAS imports nothing from HIP");
    for symbol in imported {
        let found = exported.contains(&symbol).then_some(());
        tally.record(&symbol, found.ok_or("the stand-in does not export it"));
    }
    Ok(())
}

/// Checks that the real runtime loads, has every function we use, and reports a missing GPU.
fn check_real_runtime() -> Result<()> {
    match tensile_rt::Device::open("hip:0") {
        Ok(device) => println!("hip:0 is {}", device.hardware()),
        Err(error @ tensile_rt::Error::NoDevice(_)) => println!("hip:0: {error}"),
        Err(other) => bail!(other),
    }
    Ok(())
}
