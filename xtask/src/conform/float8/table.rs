//! Gets the values and the rounding of one 8-bit format from `ml_dtypes`.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tensile_core::DataType;

use crate::support::floats::{from_bytes, is_same, to_bytes};
use crate::support::tools;

pub struct Float8Table {
    pub data_type: DataType,
    /// The value of each code.
    pub values: Vec<f32>,
    /// Inputs to round: each value and tie with its f32 neighbours, and numbers out of range.
    pub probes: Vec<f32>,
    /// The code of each probe. A number out of range becomes NaN or infinity.
    pub nearest: Vec<u8>,
    /// The code of each probe when finite numbers saturate.
    pub saturated: Vec<u8>,
}

/// Converts an array between two of NumPy's types.
fn convert(bytes: &[u8], from: &str, to: &str) -> Result<Vec<u8>> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, bytes)?;
    let program = format!(
        "import sys, numpy, ml_dtypes; \
         numpy.fromfile(sys.argv[1], '{from}').astype('{to}').tofile(sys.argv[1])"
    );
    let mut python = Command::new("python3");
    tools::run(python.args(["-c", &program]).arg(file.path()))
        .context("this check needs Python 3 with `pip install ml_dtypes`")?;
    Ok(fs::read(&file)?)
}

impl Float8Table {
    pub fn of(data_type: DataType, name: &str) -> Result<Float8Table> {
        let values = from_bytes(&convert(&Vec::from_iter(0..=u8::MAX), name, "float32")?);
        let mut steps = values[..128].to_vec();
        steps.retain(|x| x.is_finite());
        let [.., second, largest] = steps[..] else {
            anyhow::bail!("`ml_dtypes` gives {name} no finite values");
        };
        // The last boundary lies halfway to the first value beyond the format's range.
        steps.push(2.0 * largest - second);
        let ties = steps.windows(2).map(|pair| pair[0].midpoint(pair[1]));
        let probes: Vec<_> = (steps.iter().copied().chain(ties))
            .flat_map(|x| [x.next_down(), x, x.next_up()])
            .chain([f32::MIN_POSITIVE, 4.0 * largest, f32::MAX])
            .chain([f32::INFINITY, f32::NAN])
            .flat_map(|x| [x, -x])
            .collect();
        let clamp = |&x: &f32| match x.is_finite() {
            true => x.clamp(-largest, largest),
            false => x,
        };
        let clamped: Vec<_> = probes.iter().map(clamp).collect();
        Ok(Float8Table {
            data_type,
            values,
            nearest: convert(&to_bytes(&probes), "float32", name)?,
            saturated: convert(&to_bytes(&clamped), "float32", name)?,
            probes,
        })
    }

    pub fn value(&self, code: u8) -> f32 {
        self.values[usize::from(code)]
    }

    /// Checks what each code was widened to.
    pub fn check_values(&self, found: impl IntoIterator<Item = f32>) -> Result<()> {
        let found = Vec::from_iter(found);
        let count = found.len();
        ensure!(count == self.values.len(), "there are {count} values");
        for (code, (&found, &expected)) in found.iter().zip(&self.values).enumerate() {
            ensure!(
                is_same(found, expected),
                "{code:#04x} is {found:e}, and should be {expected:e}"
            );
        }
        Ok(())
    }

    /// Checks what each probe was rounded to. All NaNs compare equal.
    pub fn check_codes(&self, found: impl IntoIterator<Item = u8>, expected: &[u8]) -> Result<()> {
        let found = Vec::from_iter(found);
        let count = found.len();
        ensure!(count == expected.len(), "there are {count} codes");
        for ((probe, &found), &expected) in self.probes.iter().zip(&found).zip(expected) {
            ensure!(
                is_same(self.value(found), self.value(expected)),
                "{probe:e} becomes {found:#04x}, and should become {expected:#04x}"
            );
        }
        Ok(())
    }
}
