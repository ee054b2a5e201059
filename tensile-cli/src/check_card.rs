//! `tensile check-card`: builds a range of kernels for the installed card, checks them against the CPU,
//! and writes a report to send in. It needs no logic, no compiler and no checkout.

use std::fmt::Display;
use std::fs::File;
use std::io::{Read, Write, stderr, stdout};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail, ensure};
use tensile_build::folder::FileRecord;
use tensile_rt::Device;
use tensile_rt::tools::hip_runtime;
use tensile_tune::probe::{PROBES, ProbeOutcome, TimedProduct, is_hip};
use tensile_verify::{Tally, TestPlan};

/// The version of the report's layout.
const REPORT_VERSION: u32 = 3;

/// The name of the timed products, for `--only`.
const SPEEDS: &str = "speeds";

/// Checks our kernels on your AMD card, and writes a report to send in.
#[derive(Clone, Debug, clap::Args)]
pub struct CheckCardArgs {
    /// The card; sim:gfx90a shows what a report looks like. It may be repeated. [default: hip:0 and
    /// kfd:0, as far as they open]
    #[arg(long, value_name = "D")]
    device: Vec<String>,
    /// Where to write the report.
    #[arg(long, value_name = "FILE", default_value = "tensile-report.txt")]
    report: PathBuf,
    /// Runs only the checks with this text in their name.
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    only: String,
    /// How many cases each kernel gets: spot, quick or thorough.
    #[arg(long, default_value = "thorough")]
    plan: TestPlan,
    /// The m, n and k of the largest timed products.
    #[arg(long, value_name = "N", default_value_t = 4096, value_parser = clap::value_parser!(u32).range(1..=16384))]
    size: u32,
    /// The rocBLAS to time beside our kernels. [default: that of the HIP runtime, if it has one]
    #[arg(long, value_name = "FILE")]
    rocblas: Option<PathBuf>,
    /// Only prints rocBLAS's seconds. The command runs itself so, since rocBLAS may abort its process.
    #[arg(long, hide = true)]
    time_rocblas: bool,
    /// Only prints the report. The command runs itself so for each further device, since the driver
    /// gives a card to one runtime in a process.
    #[arg(long, hide = true)]
    print_only: bool,
}

/// Writes to the terminal and to the file without buffering, since a bad kernel may end the process.
#[derive(Default)]
struct CardReport {
    file: Option<File>,
    text: String,
    /// The record of the file's folder, and its name there. A device or a pipe has none.
    record: Option<(FileRecord, String)>,
}

impl CardReport {
    /// Replaces only an earlier report that nobody has edited.
    fn create(path: &Path) -> Result<Self> {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let is_device = real.exists() && !real.is_file();
        let record = real.parent().zip(real.file_name()).filter(|_| !is_device);
        let record = record.map(|(x, name)| (FileRecord::within(x), name.display().to_string()));
        if let Some((record, name)) = &record {
            record.check(name)?;
        }
        Ok(CardReport {
            file: Some(File::create(path)?),
            text: String::new(),
            record,
        })
    }

    fn append(&mut self, text: &str) -> std::io::Result<()> {
        self.text += text;
        if let Some((record, name)) = &mut self.record {
            // Without its record, the report only stays when the next run would replace it.
            let _ = record.claim(name, self.text.as_bytes());
        }
        let Some(file) = &mut self.file else {
            return Ok(());
        };
        let written = file.write_all(text.as_bytes());
        // A kernel may even take the machine down. Only a regular file can be synchronised.
        let _ = file.sync_data();
        if let Some((record, _)) = &mut self.record {
            let _ = record.settle();
        }
        written
    }

    fn write(&mut self, text: impl Display) -> Result<()> {
        let text = text.to_string();
        let written = self.append(&text);
        written.context("cannot write the report")?;
        // The file matters even if nobody reads the terminal.
        let _ = write!(stdout(), "{text}").and_then(|()| stdout().flush());
        Ok(())
    }
}

impl CheckCardArgs {
    /// Prints the report as it writes it. It fails if any check does.
    pub fn run(self) -> Result<()> {
        let (device, unopened, further) = self.open_first()?;
        let hardware = device.hardware();
        ensure!(
            !hardware.target.processor.is_cuda(),
            "{device} is not an AMD card; use --device hip:0"
        );
        if self.time_rocblas {
            let print = |seconds| drop(writeln!(stdout(), "{seconds}"));
            return TimedProduct::time_rocblas(
                &TimedProduct::all(self.size),
                &device,
                self.rocblas.as_deref(),
                print,
            );
        }
        let has_speeds = SPEEDS.contains(&self.only);
        let probes = Vec::from_iter(PROBES.iter().filter(|x| x.name.contains(&self.only)));
        let names = || Vec::from_iter(PROBES.iter().map(|probe| probe.name)).join(", ");
        ensure!(
            !probes.is_empty() || has_speeds,
            "--only: no check has `{}` in its name; they are {} and {SPEEDS}",
            self.only,
            names()
        );
        let path = self.report.display();
        let mut report = CardReport::default();
        if !self.print_only {
            report = CardReport::create(&self.report)
                .with_context(|| format!("cannot write {path}; choose another --report"))?;
            let _ = writeln!(
                stderr(),
                "Writing {path}. Please attach it to an issue, even if this run never ends."
            );
            report.write(format_args!(
                "tensile check-card report {REPORT_VERSION}\ntensile {} on {} {}\n{unopened}",
                env!("CARGO_PKG_VERSION"),
                std::env::consts::OS,
                std::env::consts::ARCH,
            ))?;
        }
        report.write(format_args!("device {device}: {hardware}\n"))?;
        if device.to_string().starts_with("kfd:") {
            let release = std::fs::read_to_string("/proc/sys/kernel/osrelease");
            report.write(format_args!(
                "Linux {}\n",
                release.unwrap_or_default().trim()
            ))?;
        } else if is_hip(&device) {
            let (path, [major, minor]) = hip_runtime()?;
            // The folder may hold the user's name.
            let name = path.file_name().unwrap_or_default().display();
            let xnack = std::env::var("HSA_XNACK").unwrap_or("unset".into());
            report.write(format_args!(
                "HIP {major}.{minor} in {name}; HSA_XNACK is {xnack}\n"
            ))?;
        }
        if !probes.is_empty() {
            report.write("\n")?;
        }

        let mut tally = Tally::default();
        for probe in probes {
            report.write(format_args!("{:24}", probe.name))?;
            let outcome = match probe.check(&device, self.plan, self.size.into()) {
                Ok(ProbeOutcome::Passed(text)) => {
                    tally.pass();
                    format!("ok, {text}")
                }
                Ok(ProbeOutcome::Skipped(reason)) => {
                    tally.skip(reason);
                    "skipped".into()
                }
                Err(error) => {
                    tally.fail();
                    format!("FAILED {error:#}")
                }
            };
            report.write(format_args!("{outcome}\n"))?;
        }
        if has_speeds {
            self.time_products(&device, &mut report, &mut tally)?;
        }
        for name in further {
            self.check_apart(name, &mut report, &mut tally)?;
        }
        report
            .append(&format!("{tally}\n"))
            .context("cannot write the report")?;
        crate::print_totals(&tally)
    }

    /// Returns the first device, why the default ones before it did not open, and the names after it.
    fn open_first(&self) -> Result<(Device, String, Vec<&str>)> {
        if let [first, further @ ..] = &self.device[..] {
            return Ok((
                Device::open(first)?,
                String::new(),
                Vec::from_iter(further.iter().map(|x| &**x)),
            ));
        }
        // With one of HIP's own lists, kfd:0 may be a card that the user has excluded.
        let lists = ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"];
        let has_driver =
            cfg!(target_os = "linux") && lists.iter().all(|x| std::env::var_os(x).is_none());
        match Device::open("hip:0") {
            Ok(device) => Ok((
                device,
                String::new(),
                Vec::from_iter(has_driver.then_some("kfd:0")),
            )),
            Err(hip) if has_driver => match Device::open("kfd:0") {
                Ok(device) => Ok((device, "device hip:0 does not open\n".into(), Vec::new())),
                Err(kfd) => bail!("{hip}\nWithout HIP, kfd:0 would do, but {kfd}"),
            },
            Err(hip) => Err(hip.into()),
        }
    }

    /// Adds a further device's part of the report, which counts as one check.
    fn check_apart(&self, name: &str, report: &mut CardReport, tally: &mut Tally) -> Result<()> {
        let mut command = self.own_command(name)?;
        command.args([
            "--print-only",
            "--only",
            &self.only,
            "--plan",
            &format!("{:?}", self.plan).to_lowercase(),
        ]);
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        report.write("\n")?;
        let (mut chunk, mut has_opened) = ([0; 4096], false);
        // A check's name comes without a newline, and must reach the file before the check runs.
        while let Some(pipe) = &mut child.stdout
            && let len @ 1.. = pipe.read(&mut chunk)?
        {
            report.write(String::from_utf8_lossy(&chunk[..len]))?;
            has_opened = true;
        }
        match succeeded(&child.wait_with_output()?) {
            Ok(()) => tally.pass(),
            Err(why) if has_opened || !self.device.is_empty() => {
                tally.fail();
                report.write(format_args!("device {name} FAILED: {why}\n"))?;
            }
            Err(why) => report.write(format_args!("device {name} does not open: {why}\n"))?,
        }
        report.write("\n")
    }

    /// Returns this command for one device.
    fn own_command(&self, device: &str) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([
            "check-card",
            "--device",
            device,
            "--size",
            &self.size.to_string(),
        ]);
        if let Some(file) = &self.rocblas {
            command.arg("--rocblas").arg(file);
        }
        Ok(command)
    }

    /// Writes the table of the default kernels' times.
    fn time_products(
        &self,
        device: &Device,
        report: &mut CardReport,
        tally: &mut Tally,
    ) -> Result<()> {
        report.write("\nspeeds of the default kernels, in µs, with cold operands\n")?;
        let mut of_rocblas = Vec::new();
        if is_hip(device)
            && let Err(why) = self.time_rocblas_apart(device, &mut of_rocblas)
        {
            report.write(format_args!(
                "rocBLAS was timed at {} products: {why:#}\n",
                of_rocblas.len()
            ))?;
        }
        report.write("bound by    product                 tile, splits   measured    rocBLAS   detailed  closed form\n")?;
        for (position, product) in TimedProduct::all(self.size).iter().enumerate() {
            report.write(format_args!("{:12}{:24}", product.bound, product.text))?;
            match product.time(device, self.plan) {
                Ok(times) => {
                    tally.pass();
                    let [rows, columns, splits] = times.launch;
                    let all = [
                        times.measured,
                        of_rocblas.get(position).copied(),
                        Some(times.detailed),
                        Some(times.closed_form),
                    ];
                    let cells = all
                        .map(|x| x.map_or(format!("{:>11}", "-"), |x| format!("{:11.1}", x * 1e6)));
                    report.write(format_args!(
                        "{:12}{}\n",
                        format!("{rows}x{columns}, {splits}"),
                        cells.concat()
                    ))?;
                }
                Err(error) => {
                    tally.fail();
                    report.write(format_args!("FAILED {error:#}\n"))?;
                }
            }
        }
        Ok(())
    }

    /// Collects rocBLAS's times from a process of its own, as far as that gets.
    fn time_rocblas_apart(&self, device: &Device, seconds: &mut Vec<f64>) -> Result<()> {
        let output = self
            .own_command(&device.to_string())?
            .arg("--time-rocblas")
            .output()?;
        let times = String::from_utf8_lossy(&output.stdout);
        seconds.extend(times.lines().filter_map(|line| line.parse::<f64>().ok()));
        succeeded(&output)
    }
}

/// Fails with the first line of a process's errors, unless it succeeded.
fn succeeded(output: &Output) -> Result<()> {
    let errors = String::from_utf8_lossy(&output.stderr);
    let first = errors.lines().find(|line| !line.is_empty());
    let why = first.map_or(output.status.to_string(), |x| {
        x.trim_start_matches("error: ").into()
    });
    ensure!(output.status.success(), "{why}");
    Ok(())
}
