//! Reads the GEMMs that a program called, from the log of whichever library it used.
//!
//! Each line stands alone, so logs may be joined, and may have other output between their lines.

mod blas;
mod fields;
mod own;
#[cfg(test)]
mod tests;
mod tunable_op;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tensile_core::{ProblemType, Processor};
use tensile_rt::Epilogue;
use tensile_verify::epilogues::kernel_for;
use tensile_verify::gemm_option::GemmOption;

use crate::events::EventSink;
use crate::reasons::{LISTED, ReasonCounts};
use fields::CallFields;

/// No line of these logs is nearly as long. Longer lines are other output, and are read in pieces.
const MAX_LINE: u64 = 1 << 20;
/// A config holds no more sizes of one type.
const MAX_CALLS: usize = 100_000;

/// A batched GEMM to tune, and how often it is called.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GemmRequest {
    /// Its epilogue has the features that the call uses, and no others.
    pub problem: ProblemType,
    /// m, n, the batch count and k.
    pub sizes: [u32; 4],
    /// The leading dimensions of D, C, A and B. 0 means dense.
    pub leading: [u32; 4],
    /// Whether beta is not 0.
    pub reads_c: bool,
    /// The most workspace that the call allows, if it says.
    pub workspace_limit: Option<u64>,
    /// Whether its winner is for hipBLASLt, which takes only TensileLite's dialect.
    pub is_for_hipblaslt: bool,
    pub count: u64,
}

impl GemmRequest {
    pub fn new(gemm: &GemmOption, epilogue: &Epilogue) -> Self {
        let mut problem = gemm.problem_type.clone();
        problem.epilogue = kernel_for(epilogue);
        GemmRequest {
            problem,
            sizes: gemm.sizes,
            leading: [0; 4],
            reads_c: false,
            workspace_limit: None,
            is_for_hipblaslt: false,
            count: 1,
        }
    }
}

/// Why a line gives no GEMM.
#[derive(Debug, PartialEq)]
enum LineError {
    /// It is a call that cannot be tuned, which is left out.
    Untunable(String),
    /// It cannot be understood, as when it was cut off. It is left out, and named by its number.
    Malformed(String),
}

type LineReader = fn(&str, Processor) -> Result<GemmRequest, LineError>;

/// What marks each kind of line, and the reader of the line from that mark on.
const KINDS: [(&str, LineReader); 9] = [
    (tensile_rt::tools::CALL_MARK, |x, _| {
        own::read(&CallFields::options(x))
    }),
    ("rocblas-bench -", |x, _| {
        blas::rocblas(&CallFields::options(x))
    }),
    ("rocblas_function:", |x, _| {
        blas::rocblas(&CallFields::map(x))
    }),
    ("hipblaslt-bench -", |x, card| {
        blas::hipblaslt(&CallFields::options(x), card)
    }),
    ("function: matmul", |x, card| {
        blas::hipblaslt(&CallFields::map(x), card)
    }),
    ("ScaledGemmTunableOp_", |x, _| tunable_op::read(x)),
    ("GemmTunableOp_", |x, _| tunable_op::read(x)),
    ("GemmAndBiasTunableOp_", |x, _| tunable_op::read(x)),
    ("GemmStridedBatchedTunableOp_", |x, _| tunable_op::read(x)),
];

/// Returns `None` for a line that is no call.
fn read_line(line: &str, processor: Processor) -> Option<Result<GemmRequest, LineError>> {
    let words = Vec::from_iter(line.split_whitespace()).join(" ");
    let read =
        |&(mark, read): &(&str, LineReader)| Some(read(&words[words.find(mark)?..], processor));
    KINDS
        .iter()
        .filter(|_| !words.starts_with('#'))
        .find_map(read)
}

/// Whether a text that was given as a config is a log.
pub(crate) fn is_log(text: &str) -> bool {
    KINDS.iter().any(|kind| text.contains(kind.0)) && !text.contains("BenchmarkProblems")
}

/// Returns each distinct GEMM of a log once, with its count. Those of a type that has a `refusal`
/// are left out.
pub(crate) fn read(
    path: &Path,
    processor: Processor,
    refusal: impl Fn(&ProblemType) -> Option<String>,
    events: EventSink,
) -> Result<Vec<GemmRequest>> {
    let name = path.display();
    let unreadable = || format!("cannot read {name}");
    let mut file = BufReader::new(File::open(path).with_context(unreadable)?);
    let start = file.fill_buf().with_context(unreadable)?;
    ensure!(
        !start.starts_with(b"\xff\xfe") && !start.starts_with(b"\xfe\xff"),
        "{name} is UTF-16 text; save the file as UTF-8"
    );
    let (mut counts, mut left_out) = (BTreeMap::<GemmRequest, u64>::new(), ReasonCounts::default());
    // Most lines of a long log repeat an earlier one.
    let mut seen = HashMap::<Vec<u8>, GemmRequest>::new();
    let (mut line, mut number) = (Vec::new(), 1);
    while (file.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)).with_context(unreadable)? > 0
    {
        let known = seen.get(&line).cloned().map(Ok);
        match known.or_else(|| read_line(&String::from_utf8_lossy(&line), processor)) {
            Some(Ok(request)) if request.sizes.contains(&0) => left_out.add("the product is empty"),
            Some(Ok(request)) => {
                let key = GemmRequest {
                    count: 0,
                    ..request.clone()
                };
                let count = counts.entry(key).or_default();
                *count = count.saturating_add(request.count);
                if seen.len() < MAX_CALLS && !seen.contains_key(&line) {
                    seen.insert(line.clone(), request);
                }
            }
            Some(Err(LineError::Untunable(reason))) => left_out.add(&reason),
            Some(Err(LineError::Malformed(cause))) => {
                left_out.add(&format!("line {number}: {cause}"))
            }
            None => {}
        }
        ensure!(
            counts.len() <= MAX_CALLS,
            "{name} has over {MAX_CALLS} different GEMMs; split it"
        );
        number += usize::from(line.ends_with(b"\n"));
        line.clear();
    }
    let mut refusals = HashMap::new();
    counts.retain(|request, _| {
        let refusal = refusals
            .entry(request.problem.clone())
            .or_insert_with_key(&refusal);
        refusal
            .as_ref()
            .inspect(|reason| left_out.add(reason))
            .is_none()
    });
    let reasons = left_out.lines(LISTED);
    ensure!(
        !counts.is_empty(),
        "{name} has no GEMM to tune; record a log with TENSILE_LOG, ROCBLAS_LAYER=4, \
         HIPBLASLT_LOG_MASK=32 or PYTORCH_TUNABLEOP_RECORD_UNTUNED=1{reasons}"
    );
    if let total @ 1.. = left_out.total() {
        events.warn(format_args!("{name}: {total} calls are left out:{reasons}"));
    }
    let counted = |(request, count)| GemmRequest { count, ..request };
    Ok(counts.into_iter().map(counted).collect())
}
