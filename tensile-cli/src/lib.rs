//! The arguments and the printing of `tensile`'s subcommands, shared by this crate's programs.
//!
//! Each subcommand is a module with a struct of arguments, which has a `run` method.

pub mod build;
pub mod check_card;
pub mod client;
mod console;
pub mod create_library;
pub mod inspect;
pub mod merge;
mod screen;
mod storage;
pub mod tune;
pub mod verify;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use tensile_verify::{CheckFailed, Tally};

/// Prints the totals of a check. Fails if a case failed or none ran.
fn print_totals(tally: &Tally) -> anyhow::Result<()> {
    writeln!(std::io::stdout(), "{tally}")?;
    Ok(tally.result()?)
}

/// Prints an error with its causes, and returns the program's exit status.
pub fn exit(result: anyhow::Result<()>) -> ExitCode {
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    // A closed pipe, as after `| head`, gets no message.
    let reader_left = error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe);
    // The totals of a failed check stay the last line.
    if !reader_left && !error.is::<CheckFailed>() {
        // If stderr is closed too, only the exit status reports the error.
        let _ = writeln!(std::io::stderr(), "error: {}", describe(&error));
    }
    ExitCode::FAILURE
}

/// Formats an error and its causes, leaving out those that the message already quotes.
fn describe(error: &anyhow::Error) -> String {
    let mut text = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cause_is_printed_once() {
        let error = anyhow::anyhow!("no such file")
            .context("cannot read a.dat: no such file")
            .context("cannot open the library");
        assert_eq!(
            describe(&error),
            "cannot open the library: cannot read a.dat: no such file"
        );
    }
}
