//! Gets the register layout of matrix operands from AMD's matrix instruction calculator.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::support::tools;

/// A checkout of the calculator.
pub struct Calculator {
    folder: PathBuf,
    /// For Python's compiled files, which make each call three times as fast.
    cache: tempfile::TempDir,
}

/// The block, the row and the column of an element.
pub type ElementIndex = [usize; 3];

/// A bit field in one lane of a register, and the matrix elements that it holds.
pub struct RegisterSlot {
    pub lane: usize,
    /// The offset from the start of the operand's first register.
    pub first_bit: usize,
    pub elements: Vec<ElementIndex>,
}

impl Calculator {
    pub fn at(folder: PathBuf) -> Result<Self> {
        let cache = tempfile::tempdir()?;
        Ok(Calculator { folder, cache })
    }

    fn ask(&self, arguments: &str) -> Result<String> {
        let mut python = Command::new("python3");
        python.env("PYTHONPYCACHEPREFIX", self.cache.path());
        python.args(["-m", "matrix_calculator"]);
        python.args(arguments.split_whitespace());
        tools::run(python.current_dir(&self.folder))
    }

    /// Lists the matrix instructions of an architecture, but for the sparse ones of 4-bit integers.
    pub fn instructions(&self, architecture: &str) -> Result<Vec<String>> {
        let list = self.ask(&format!(
            "--architecture {architecture} --list-instructions"
        ))?;
        let names = list.split_whitespace().filter(|name| {
            name.starts_with("v_") && !(name.starts_with("v_s") && name.ends_with("iu4"))
        });
        Ok(names.map(str::to_owned).collect())
    }

    /// Returns an operand's layout. `arguments` name the architecture, instruction, matrix and
    /// modifiers.
    pub fn layout(&self, arguments: &str) -> Result<Vec<RegisterSlot>> {
        let table = self.ask(&format!("{arguments} --matrix-layout --csv"))?;
        let mut rows = table.lines().skip_while(|line| !line.starts_with("lane"));
        let header = rows.next().context("the calculator printed no table")?;
        let first_bits: Vec<_> = header.split(',').skip(1).map(first_bit).collect();
        let mut slots = Vec::new();
        for (lane, cells) in rows.filter_map(|row| row.split_once(',')) {
            let cells = cells.split(',').zip(&first_bits);
            for (cell, &first_bit) in cells.filter(|(cell, _)| !cell.is_empty()) {
                let elements = cell.split_whitespace().map(element).collect();
                slots.push(RegisterSlot {
                    lane: lane.parse()?,
                    first_bit,
                    elements,
                });
            }
        }
        Ok(slots)
    }
}

pub fn numbers(text: &str) -> Vec<usize> {
    text.split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect()
}

/// Reads `v1`, `v[3:2]` or `v1.[31:16]`.
fn first_bit(heading: &str) -> usize {
    let (register, bits) = heading.split_once('.').unwrap_or((heading, "0"));
    let last = |text| numbers(text).last().copied().unwrap_or(0);
    32 * last(register) + last(bits)
}

/// Reads `A[2][3]` or `A[2][3].B1`.
fn element(name: &str) -> ElementIndex {
    let numbers = numbers(name);
    [2, 0, 1].map(|at| numbers.get(at).copied().unwrap_or(0))
}
