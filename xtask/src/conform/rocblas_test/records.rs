//! Extracts a sample of GEMM tests from `rocblas_gtest.data`.
//!
//! The file is a signature and then one fixed-size record, rocBLAS's `Arguments`, for each test.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::support::interleave;

const RECORD: usize = 576;
/// A record of known bytes between two marks, by which `rocblas-test` checks the layout.
const SIGNATURE: usize = 8 + RECORD + 8;

// Offsets of the record's fields. The numbers have 64 bits.
const STRIDES: [usize; 4] = [288, 296, 304, 312];
const SIZES: [usize; 3] = [344, 352, 360];
const LEADING_DIMENSIONS: [usize; 4] = [384, 392, 400, 408];
const BATCH: usize = 432;

const LIMIT: u64 = 1 << 24;

/// The condition of [`TestRecord::is_small`], in words.
pub const BOUND: &str = "m * n * k * batch is at most 2^24, with m, n and k counted as 64 at least, \
    and no leading dimension times a size, or stride times the batch count, is above 2^24";

#[derive(Clone)]
struct TestRecord([u8; RECORD]);

impl TestRecord {
    /// Returns the function's name if it is `gemm` or `gemm_ex` with any kind of batch, or one of
    /// their tests of bad arguments and solution lists.
    fn gemm_function(&self) -> Option<&str> {
        let name = str::from_utf8(self.0[..64].split(|&byte| byte == 0).next()?).ok()?;
        let mut words = name.split('_');
        (words.next() == Some("gemm") && !words.any(|word| word == "ex3")).then_some(name)
    }

    /// Whether it multiplies uninitialised memory, as the tests of bad arguments and of the
    /// solutions for a matrix-vector product do.
    fn has_unset_inputs(&self) -> bool {
        let name = String::from_utf8_lossy(&self.0[64..128]);
        name.contains("gemv_get_solutions")
            || self.gemm_function().is_some_and(|x| x.ends_with("bad_arg"))
    }

    fn number(&self, offset: usize) -> u64 {
        i64::from_le_bytes(std::array::from_fn(|i| self.0[offset + i])).max(1) as u64
    }

    fn is_small(&self) -> bool {
        let largest =
            |offsets: &[usize]| offsets.iter().fold(1, |max, &at| self.number(at).max(max));
        let batch = self.number(BATCH);
        let work = SIZES.map(|at| self.number(at).max(64));
        work.into_iter().fold(batch, u64::saturating_mul) <= LIMIT
            && largest(&LEADING_DIMENSIONS).saturating_mul(largest(&SIZES)) <= LIMIT
            && largest(&STRIDES).saturating_mul(batch) <= LIMIT
    }
}

/// A random sample of tests, taken round-robin over the functions.
pub struct TestSample {
    signature: [u8; SIGNATURE],
    records: Vec<TestRecord>,
}

impl TestSample {
    pub fn draw(data: &Path, count: usize, rng: &mut fastrand::Rng) -> Result<Self> {
        let file = File::open(data).with_context(|| format!("cannot read {}", data.display()))?;
        let records = file.metadata()?.len().saturating_sub(SIGNATURE as u64) / RECORD as u64;
        let mut file = BufReader::with_capacity(1 << 20, file);
        let mut signature = [0; SIGNATURE];
        file.read_exact(&mut signature)?;
        ensure!(
            signature.starts_with(b"rocBLAS\0") && signature.ends_with(b"ROCblas\0"),
            "{} does not have the records of rocBLAS 6.4 or 7.2",
            data.display()
        );

        // Reservoir sampling keeps a uniform sample of each function's records.
        let mut functions = BTreeMap::<String, (usize, Vec<TestRecord>)>::new();
        let mut record = TestRecord([0; RECORD]);
        for _ in 0..records {
            file.read_exact(&mut record.0)?;
            let Some(function) = record.gemm_function().filter(|_| record.is_small()) else {
                continue;
            };
            let (seen, kept) = functions.entry(function.to_owned()).or_default();
            *seen += 1;
            if kept.len() < count {
                kept.push(record.clone());
            } else if let Some(replaced) = kept.get_mut(rng.usize(..*seen)) {
                *replaced = record.clone();
            }
        }
        let mut functions: Vec<_> = functions.into_values().map(|(_, kept)| kept).collect();
        functions.iter_mut().for_each(|kept| rng.shuffle(kept));
        Ok(TestSample {
            signature,
            records: interleave(functions).take(count).collect(),
        })
    }

    /// Splits the sample into data files of at most `size` tests, those with unset inputs first.
    pub fn files(&self, size: usize) -> Vec<TestFile> {
        let mut files = Vec::new();
        for unset_inputs in [true, false] {
            let records = self.records.iter();
            let records = records.filter(|x| x.has_unset_inputs() == unset_inputs);
            let records: Vec<_> = records.map(|x| x.0).collect();
            files.extend(records.chunks(size).map(|records| TestFile {
                bytes: [&self.signature, records.as_flattened()].concat(),
                unset_inputs,
            }));
        }
        files
    }
}

/// A data file for `rocblas-test`.
pub struct TestFile {
    pub bytes: Vec<u8>,
    /// Whether these tests multiply uninitialised memory.
    pub unset_inputs: bool,
}
