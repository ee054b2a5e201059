//! Links the stand-in HIP runtime with its symbol versions.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::support::tools::run;

/// rocBLAS's clients import these for a clock monitor, which is off unless asked for. All succeed.
const MONITOR_FUNCTIONS: [&str; 7] = [
    "rsmi_dev_gpu_clk_freq_get",
    "rsmi_dev_gpu_metrics_info_get",
    "rsmi_dev_metrics_xcd_counter_get",
    "rsmi_dev_pci_id_get",
    "rsmi_init",
    "rsmi_num_monitor_devices",
    "rsmi_status_string",
];

/// Writes `libamdhip64` and `librocm_smi64` into `folder`, under their names in ROCm 6 and 7.
pub fn link(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let sources = tempfile::tempdir()?;
    let shared_library = |name: &str| {
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", &format!("-Wl,-soname,{name}"), "-o"]);
        cc.arg(folder.join(name));
        cc
    };

    let script = sources.path().join("hip.map");
    fs::write(&script, tensile_sim_hip::version_script())?;
    let monitor = sources.path().join("monitor.c");
    let functions = MONITOR_FUNCTIONS.map(|name| format!("int {name}(void) {{ return 0; }}\n"));
    fs::write(&monitor, functions.concat())?;
    for (hip_version, monitor_version) in [(6, 1), (7, 7)] {
        run(shared_library(&format!("libamdhip64.so.{hip_version}"))
            .args(["-Xlinker", "--version-script", "-Xlinker"])
            .arg(&script)
            .args(tensile_sim_hip::symbols().map(|(_, name)| format!("-Wl,-u,{name}")))
            .arg(archive()?)
            .arg("-Wl,--gc-sections,--strip-debug,--no-undefined")
            .args(["-lpthread", "-ldl", "-lm"]))?;
        run(shared_library(&format!("librocm_smi64.so.{monitor_version}")).arg(&monitor))?;
    }
    Ok(())
}

/// Returns the stand-in's static library, which Cargo built as a dependency of this program.
fn archive() -> Result<PathBuf> {
    let archive = std::env::current_exe()?.with_file_name("deps/libtensile_sim_hip.a");
    ensure!(
        archive.exists(),
        "{} is missing; start this through `cargo xtask`",
        archive.display()
    );
    Ok(archive)
}
