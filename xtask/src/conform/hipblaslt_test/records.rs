//! Draws a sample of tests from the data file of a test program.
//!
//! The file is a signature and then one C structure for each test. The list `Arguments` in the
//! program's YAML file names the structure's fields.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use tensile_rt::Processor;

use crate::support::interleave;

/// Where a record has each field, and the size of the field's elements.
struct RecordLayout {
    fields: HashMap<String, (Range<usize>, usize)>,
    size: usize,
}

impl RecordLayout {
    fn read(yaml: &Path) -> Result<Self> {
        let text =
            fs::read_to_string(yaml).with_context(|| format!("cannot read {}", yaml.display()))?;
        let lines = text.lines().skip_while(|&x| x != "Arguments:").skip(1);
        let lines = lines.map_while(|x| x.trim().strip_prefix("- ")?.split_once(": "));
        let (mut fields, mut end) = (HashMap::new(), 0usize);
        for (name, of_type) in lines {
            let (element, count) = of_type.split_once('*').unwrap_or((of_type, "1"));
            let each = match element {
                "c_char" | "c_bool" | "c_int8" | "c_uint8" => 1,
                "c_uint16" => 2,
                "c_int64" | "c_size_t" => 8,
                _ => 4,
            };
            let start = end.next_multiple_of(each);
            end = start + each * count.parse::<usize>()?;
            fields.insert(name.to_owned(), (start..end, each));
        }
        Ok(RecordLayout {
            fields,
            size: end.next_multiple_of(8),
        })
    }

    /// Returns a field's text, which is empty if there is no such field.
    fn text<'a>(&self, record: &'a [u8], name: &str) -> &'a str {
        let bytes = self
            .fields
            .get(name)
            .map_or(&[][..], |x| &record[x.0.clone()]);
        let text = bytes.split(|&byte| byte == 0).next();
        text.and_then(|x| str::from_utf8(x).ok())
            .unwrap_or_default()
    }

    /// Returns an element of a field of signed integers, but 1 at least.
    fn count(&self, record: &[u8], name: &str, nth: usize) -> u64 {
        let element =
            |(range, each): &(Range<usize>, usize)| record[range.clone()].chunks(*each).nth(nth);
        match self.fields.get(name).and_then(element) {
            Some(bytes @ [.., 0..0x80]) => bytes
                .iter()
                .rfold(0, |sum, &x| sum << 8 | u64::from(x))
                .max(1),
            _ => 1,
        }
    }

    /// Returns a test's multiply-adds, or the elements of its largest tensor if those are more.
    fn work(&self, record: &[u8]) -> u64 {
        let one = |nth| {
            let count = |name| self.count(record, name, nth);
            let [m, n, k] = ["M", "N", "K"].map(count);
            let strides = ["stride_a", "stride_b", "stride_c", "stride_d"].map(count);
            let product = [m, n, k]
                .into_iter()
                .fold(1u64, |x, size| x.saturating_mul(size.max(32)));
            strides.into_iter().fold(product, u64::max)
        };
        let problems = 0..self.count(record, "grouped_gemm", 0) as usize;
        let all = problems.map(one).fold(0, u64::saturating_add);
        all.saturating_mul(self.count(record, "batch_count", 0))
    }
}

/// The tests of a data file, by the name of their group.
pub struct TestData {
    layout: RecordLayout,
    signature: Vec<u8>,
    groups: BTreeMap<String, Vec<Vec<u8>>>,
}

impl TestData {
    /// Reads the tests with at most `most_work` multiply-adds. `mark` starts the file.
    pub fn read(data: &Path, yaml: &Path, mark: &str, most_work: u64) -> Result<Self> {
        let layout = RecordLayout::read(yaml)?;
        let file = File::open(data).with_context(|| format!("cannot read {}", data.display()))?;
        let mut signature = vec![0; layout.size + 2 * (mark.len() + 1)];
        let bytes = (file.metadata()?.len() as usize).saturating_sub(signature.len());
        let mut file = BufReader::with_capacity(1 << 20, file);
        file.read_exact(&mut signature)?;
        ensure!(
            signature.starts_with(mark.as_bytes())
                && layout.size > 0
                && bytes.is_multiple_of(layout.size),
            "{} does not have the records that {} describes",
            data.display(),
            yaml.display()
        );
        let (mut groups, mut record) = (BTreeMap::<_, Vec<_>>::new(), vec![0; layout.size]);
        for _ in 0..bytes / layout.size {
            file.read_exact(&mut record)?;
            if layout.work(&record) <= most_work {
                let group = groups.entry(layout.text(&record, "name").to_owned());
                group.or_default().push(record.clone());
            }
        }
        Ok(TestData {
            layout,
            signature,
            groups,
        })
    }

    /// Draws tests for a processor, round-robin over the groups whose names start with `prefix`.
    pub fn draw(
        &self,
        processor: Processor,
        prefix: &str,
        count: usize,
        rng: &mut fastrand::Rng,
    ) -> Result<Vec<&[u8]>> {
        let number = processor.name().trim_start_matches("gfx");
        let mut known = HashMap::new();
        let mut matches = |pattern| -> Result<bool> {
            if !known.contains_key(pattern) {
                known.insert(pattern, Regex::new(pattern)?.is_match(number));
            }
            Ok(known[pattern])
        };
        let mut groups = Vec::new();
        for (_, records) in self.groups.iter().filter(|x| x.0.starts_with(prefix)) {
            let mut own = Vec::new();
            for record in records {
                let [only, except] =
                    ["gpu_arch", "gpu_arch_exclude"].map(|x| self.layout.text(record, x));
                if matches(only)? && (except.is_empty() || !matches(except)?) {
                    own.push(&record[..]);
                }
            }
            rng.shuffle(&mut own);
            groups.push(own);
        }
        rng.shuffle(&mut groups);
        Ok(interleave(groups).take(count).collect())
    }

    /// Returns a data file with these tests.
    pub fn file(&self, records: &[&[u8]]) -> Vec<u8> {
        [self.signature.clone(), records.concat()].concat()
    }
}
