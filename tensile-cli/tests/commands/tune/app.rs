//! A user's program, which this test executable becomes when it is started as `./app`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use tensile_rt::{
    Activation, Axis, DataType, Device, ElementTypes, Epilogue, Error, Extra, Library, Problem,
    Tensor, Tensors, Transpose,
};

use super::workdir::Workdir;
use crate::folder::TENSILE;

/// m, n, k and the number of calls. The second has an epilogue, and the third an array of pointers.
pub const CALLS: [[u64; 4]; 3] = [[64, 48, 40, 2], [40, 8, 8, 1], [24, 24, 64, 70]];

/// Makes the calls with `app.tensile`, checks their results, and prints each one's kernel.
#[test]
#[ignore = "the other tests run it as a program"]
fn main() -> Result<(), Error> {
    let Ok(arguments) = std::env::var("APP_ARGUMENTS") else {
        return Ok(());
    };
    let (library, device) = (Library::open("app.tensile")?, Device::open("hip:0")?);
    if arguments == "--tune" {
        library.tune_at_first_use(&device, "winners.txt")?;
    }
    let ones = |count: u64| device.upload(&1f32.to_le_bytes().repeat(count as usize));
    for (number, [m, n, k, calls]) in CALLS.into_iter().enumerate() {
        let types = ElementTypes::uniform(DataType::F32);
        let plain = Problem::gemm(types, Transpose::Yes, Transpose::No, m, n, k);
        let layer = Epilogue::new()
            .bias(DataType::F32, Axis::M)
            .activation(Activation::LeakyRelu { slope: 0.5 });
        let problem = [plain, plain.epilogue(layer), plain.pointer_batch(1)][number];
        let (operands, bias) = ([ones(m * k)?, ones(n * k)?, ones(m * n)?], ones(m)?);
        let arrays = operands
            .each_ref()
            .map(|x| device.batch(&[x.into()]).unwrap());
        let [a, b, d] =
            [0, 1, 2].map(|x| [Tensor::from(&operands[x]), (&arrays[x]).into()][number / 2]);
        let plan = library.plan(device.hardware(), &problem)?;
        let workspace = device.allocate(plan.workspace_size())?;
        let tensors = Tensors::new(d).a(a).b(b).workspace(&workspace);
        let tensors = [tensors, tensors.with(Extra::Bias, &bias)][number % 2];
        (0..calls).try_for_each(|_| plan.run(&device.default_stream(), &tensors))?;
        let sum = (k + number as u64 % 2) as f32;
        assert!(operands[2].to_vec()? == sum.to_le_bytes().repeat((m * n) as usize));
        println!("\nkernel {}", plan.solution().unwrap().name());
    }
    Ok(())
}

/// Returns the kernels that the program printed.
pub fn kernels(printed: &str) -> Vec<&str> {
    printed
        .lines()
        .filter_map(|line| line.strip_prefix("kernel "))
        .collect()
}

/// Makes a folder with `app` in it, and `tensile` on its `PATH`.
pub fn folder() -> Workdir {
    let (dir, program) = (Workdir::new(""), std::env::current_exe().unwrap());
    let script = format!(
        "#!/bin/sh\nAPP_ARGUMENTS=$* exec '{}' --exact tune::app::main --ignored --nocapture\n",
        program.display()
    );
    // A file that this process has open for writing while another test forks cannot be started.
    dir.write("app.sh", &script);
    let mut copy = Command::new("cp");
    assert!(
        copy.args([dir.path("app.sh"), dir.path("app")])
            .status()
            .unwrap()
            .success()
    );
    fs::set_permissions(dir.path("app"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(dir.path("bin")).unwrap();
    symlink(TENSILE, dir.path("bin/tensile")).unwrap();
    dir
}

/// Returns a shell that runs these commands on the stand-in's gfx906.
pub fn shell(dir: &Workdir, commands: &str) -> Command {
    let (mut shell, model) = (dir.program("/bin/sh"), dir.on_gpus("", "gfx906", ""));
    shell.envs(
        model
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    shell.env("GPU_TARGETS", "gfx906").args(["-ec", commands]);
    shell
}
