//! Runs every matrix instruction on the simulator, with random matrices laid out in registers
//! as AMD's calculator says, and compares the product.

mod calculator;
mod product;

use std::path::PathBuf;

use anyhow::{Context, Result};
use fastrand::Rng;
use rayon::prelude::*;
use tensile_core::Processor;

use crate::support::{CheckOptions, CheckTally};
use calculator::{Calculator, numbers};

const ARCHITECTURES: [(&str, Processor); 5] = [
    ("cdna1", Processor::Gfx908),
    ("cdna2", Processor::Gfx90a),
    ("cdna3", Processor::Gfx942),
    ("rdna3", Processor::Gfx1100),
    ("rdna4", Processor::Gfx1201),
];

#[derive(Clone)]
struct MatrixCase {
    architecture: (&'static str, Processor),
    name: String,
    lanes: usize,
    /// The modifiers in assembly syntax, and as the calculator's options for A, B and D. Those
    /// for A go to the indices of a sparse one.
    modifiers: String,
    options: [String; 3],
}

impl MatrixCase {
    fn is_wmma(&self) -> bool {
        self.architecture.0.starts_with("rdna")
    }

    fn is_sparse(&self) -> bool {
        self.name.starts_with("v_s")
    }
}

pub fn run(options: &CheckOptions) -> Result<CheckTally> {
    let mut tally = CheckTally::default();
    let variable = std::env::var_os("TENSILE_MATRIX_CALCULATOR").map(PathBuf::from);
    let folder = options.given_data()?.or(variable).context(
        "name a checkout of ROCm/amd_matrix_instruction_calculator with --data or \
         TENSILE_MATRIX_CALCULATOR",
    )?;
    let calculator = Calculator::at(folder)?;
    let (mut cases, mut rng) = (Vec::new(), options.rng());
    for architecture in ARCHITECTURES {
        for name in calculator.instructions(architecture.0)? {
            let plain = MatrixCase {
                architecture,
                name,
                lanes: 64,
                modifiers: String::new(),
                options: Default::default(),
            };
            cases.extend(variants(plain, &mut rng));
        }
    }
    let cases = options.draw(cases);
    let results: Vec<_> = cases
        .par_iter()
        .map(|case| product::check(case, &calculator, &mut options.rng()))
        .collect();
    for (case, result) in cases.iter().zip(results) {
        let (processor, lanes) = (case.architecture.1, case.lanes);
        let subject = format_args!("{processor} wave{lanes} {} {}", case.name, case.modifiers);
        tally.record(subject, result);
    }
    Ok(tally)
}

/// Returns the plain instruction, and its forms with the other wave size or with modifiers.
fn variants(plain: MatrixCase, rng: &mut Rng) -> Vec<MatrixCase> {
    let mut cases = vec![plain.clone()];
    let none = String::new;
    if plain.is_sparse() {
        // The second set of indices.
        let (lanes, modifiers, option) = match plain.is_wmma() {
            true => (32, "index_key:1", "--opsel 1"),
            false => (64, "abid:1", "--abid 1"),
        };
        let (modifiers, options) = (modifiers.into(), [option.into(), none(), none()]);
        cases.push(MatrixCase {
            lanes,
            modifiers,
            options,
            ..plain
        });
    } else if plain.is_wmma() {
        cases.push(MatrixCase {
            lanes: 32,
            ..plain.clone()
        });
        if !plain.name.contains("32_") && plain.architecture.1 == Processor::Gfx1100 {
            cases.push(MatrixCase {
                modifiers: "op_sel:[0,0,1]".to_owned(),
                options: [none(), none(), "--opsel 4".to_owned()],
                ..plain
            });
        }
    } else if matches!(
        shape(&plain.name),
        "32x32x1" | "16x16x1" | "4x4x1" | "4x4x2" | "4x4x4"
    ) && !plain.name.contains("f64")
    {
        let blocks = 64 / numbers(shape(&plain.name))[0];
        let cbsz = rng.u32(1..=blocks.ilog2());
        let (abid, blgp) = (rng.u32(..1 << cbsz), rng.u32(1..8));
        let options = [
            format!("--cbsz {cbsz} --abid {abid}"),
            format!("--blgp {blgp}"),
            none(),
        ];
        cases.push(MatrixCase {
            modifiers: format!("cbsz:{cbsz} abid:{abid} blgp:{blgp}"),
            options,
            ..plain
        });
    }
    cases
}

/// Returns the `32x32x8` of `v_mfma_f32_32x32x8f16`.
fn shape(name: &str) -> &str {
    let word = name.split('_').nth(3).unwrap_or_default();
    word.split(|c: char| !c.is_ascii_digit() && c != 'x')
        .next()
        .unwrap_or_default()
}
