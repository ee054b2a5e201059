//! Runs the example that borrows from `rocmrc`, on the stand-in HIP runtime.

#![cfg(target_os = "linux")]

use std::process::Command;

#[path = "../examples/rocmrc.rs"]
mod example;

#[test]
fn the_memory_and_the_stream_of_rocmrc_are_borrowed() {
    // Both crates must find the stand-in, which only a new process can be told to.
    if std::env::var_os("TENSILE_SIM_DEVICES").is_some() {
        return example::main().unwrap();
    }
    let (test, folder) = (
        std::env::current_exe().unwrap(),
        tempfile::tempdir().unwrap(),
    );
    let hip = folder.path().join("libamdhip64.so");
    std::os::unix::fs::symlink(test.with_file_name("libtensile_sim_hip.so"), &hip).unwrap();
    let output = Command::new(test)
        .arg("--nocapture")
        .env("LD_LIBRARY_PATH", folder.path())
        .env("TENSILE_HIP_LIBRARY", hip)
        .env(
            "TENSILE_SIM_DEVICES",
            example_blas::LIBRARY.targets().unwrap()[0].to_string(),
        )
        .output()
        .unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|x| String::from_utf8(x).unwrap());
    assert!(
        output.status.success() && out.contains("[14.0, 32.0, 32.0, 77.0]"),
        "{out}\n{err}"
    );
}
