//! Developer commands: checks against outside data, and the measurements that the docs state.

mod bench;
mod conform;
mod fuzz;

mod stand_in;
mod support;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Command {
    /// Runs one check against something that we did not write.
    #[command(subcommand)]
    Conform(conform::Part),
    /// Measures a figure that the docs state.
    #[command(subcommand)]
    Bench(bench::Part),
    /// Fuzzes our readers of logic, configs, indices and code objects.
    Fuzz(fuzz::Command),
    /// `tensile create-library`, for the parts that need it in a process of its own.
    #[command(hide = true)]
    CreateLibrary(Box<tensile_cli::create_library::Command>),
    /// Writes the stand-in libamdhip64.so.6, for programs that are linked against HIP.
    StandIn { folder: std::path::PathBuf },
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Conform(part) => part.run(),
        Command::Bench(part) => part.run(),
        Command::Fuzz(command) => command.run(),
        Command::CreateLibrary(command) => command.run(),
        Command::StandIn { folder } => stand_in::link(&folder),
    }
}
