//! Writes a config for GEMMs that came without one, with candidates that suit the card.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Result, bail};
use tensile_codegen::capabilities::{Capabilities, MatrixUnit};
use tensile_codegen::isa::{MatrixInput, MatrixOp, NarrowFloat};
use tensile_core::{DataType, InputRounding, ProblemType};

use tensile_logic::{Dialect, LogicMap, LogicValue, ReadContext, logic_map, maps};

use super::{priority, weight_tiles};
use crate::TuningCard;
use crate::calls::GemmRequest;
use crate::events::EventSink;

use tensile_verify::{epilogue_option, gemm_option};

const GLOBALS: &str = "\
GlobalParameters:
  NumWarmups: 2
  EnqueuesPerSync: 10
  NumBenchmarks: 3
  SleepPercent: 0
  DataInitTypeBeta: 0
";

/// Work-groups with their thread tiles, from 128 x 128 down to 16 x 16.
const VECTOR_TILES: [([u32; 3], [u32; 2]); 10] = [
    ([16, 16, 1], [8, 8]),
    ([16, 16, 1], [8, 4]),
    ([16, 16, 1], [4, 8]),
    ([16, 16, 1], [4, 4]),
    ([16, 8, 1], [4, 4]),
    ([16, 4, 1], [4, 4]),
    ([4, 16, 1], [4, 4]),
    ([8, 8, 1], [4, 4]),
    ([16, 16, 1], [2, 2]),
    ([8, 8, 1], [2, 2]),
];

/// Instructions of each wave along m and n, and then the waves along m and n.
const MATRIX_TILES: [[u32; 4]; 10] = [
    [4, 4, 2, 2],
    [4, 2, 2, 2],
    [2, 4, 2, 2],
    [2, 2, 2, 2],
    [2, 1, 2, 2],
    [1, 2, 2, 2],
    [1, 1, 2, 2],
    [1, 1, 4, 1],
    [1, 1, 1, 4],
    [1, 1, 1, 1],
];

/// Returns the text of the config. Its groups and their sizes are in the order of their priority.
pub fn config(requests: &[GemmRequest], card: &TuningCard, events: EventSink) -> Result<String> {
    let problems = BTreeSet::from_iter(requests.iter().map(|request| &request.problem));
    if let Some(refusal) = problems.iter().find_map(|problem| refusal(problem, card)) {
        bail!("{refusal}; choose others");
    }
    let (hardware, mut ranked) = (card.hardware, priority::ranked(requests, card.hardware));
    let dialect = keep_one_dialect(&mut ranked, card, events);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (priority, request) in ranked.iter().enumerate() {
        let key = (&request.problem, request.reads_c, request.workspace_limit);
        groups.entry(key).or_default().push((priority, request));
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, calls)| calls[0].0);
    let mut text = format!("# Proposed for {hardware}.\n{GLOBALS}BenchmarkProblems:\n");
    for ((problem, reads_c, workspace_limit), calls) in groups {
        let keys = maps::gemm_keys(problem, dialect);
        let _ = writeln!(text, "- - {keys}\n  - ForkParameters:");
        let (priorities, calls): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
        for (key, values) in forks(problem, dialect, &calls, card) {
            let _ = writeln!(text, "    - {key}: {values}");
        }
        text += "    - Groups:\n      -\n";
        for tile in tiles(problem, card) {
            let _ = writeln!(text, "        - {tile}");
        }
        text += "    BenchmarkFinalParameters:\n    - ProblemSizes:\n";
        for call in calls {
            let leading = call.leading.iter().filter(|_| call.leading != [0; 4]);
            let numbers = Vec::from_iter(call.sizes.iter().chain(leading));
            let _ = writeln!(text, "      - Exact: {numbers:?}");
        }
        let _ = writeln!(text, "    - Priorities: {priorities:?}");
        if reads_c {
            text += "    - DataInitTypeBeta: 2\n";
        }
        if let Some(bytes) = workspace_limit {
            let _ = writeln!(text, "    - MaxWorkspaceSize: {}", bytes.min(1 << 48));
        }
    }
    Ok(text)
}

/// Names a problem's types and its epilogue, as the options do.
fn type_name(problem: &ProblemType) -> String {
    let name = gemm_option::type_name(problem);
    match epilogue_option::describe(&problem.epilogue).join(",") {
        parts if parts.is_empty() => name,
        parts => format!("{name} with {parts}"),
    }
}

/// Says why no logic for the card can have a problem type, if that is so.
pub fn refusal(problem: &ProblemType, card: &TuningCard) -> Option<String> {
    let dialects = [Dialect::Tensile, Dialect::Lite];
    let (target, name) = (card.hardware.target, type_name(problem));
    if problem.sparse_input().is_some() && !target.processor.has_sparse_instructions() {
        return Some(format!("{target} has no sparse matrix instructions"));
    }
    (!dialects.iter().any(|&x| is_expressible(problem, x, card)))
        .then(|| format!("no kernel for {target} has the types {name}"))
}

fn is_expressible(problem: &ProblemType, dialect: Dialect, card: &TuningCard) -> bool {
    // NVIDIA's cards run only HIP source, which TensileLite's dialect has only for weights.
    let has_source = dialect == Dialect::Tensile || problem.types.a.weight_format().is_some();
    if !has_source && card.hardware.target.processor.is_cuda() {
        return false;
    }
    let keys = LogicValue::Map(maps::gemm_keys(problem, dialect)).to_document();
    let processor = Some(card.hardware.target.processor);
    maps::problem_type(keys.root(), ReadContext::new(dialect, processor)).as_ref() == Ok(problem)
}

/// Chooses the config's one dialect: Tensile's, which rocBLAS can use, unless a GEMM or hipBLASLt
/// needs the other. If both are needed, the first call that needs one decides, and those that need the other go.
fn keep_one_dialect(
    ranked: &mut Vec<GemmRequest>,
    card: &TuningCard,
    events: EventSink,
) -> Dialect {
    let mut needs = BTreeMap::new();
    let either = (ranked.iter().any(|x| x.is_for_hipblaslt)).then_some(Dialect::Lite);
    for call in ranked.iter() {
        needs
            .entry(call.problem.clone())
            .or_insert_with_key(|problem| {
                match [Dialect::Tensile, Dialect::Lite].map(|x| is_expressible(problem, x, card)) {
                    [true, true] => either,
                    [true, false] => Some(Dialect::Tensile),
                    [false, _] => Some(Dialect::Lite),
                }
            });
    }
    let deciding = |call: &GemmRequest| Some((type_name(&call.problem), needs[&call.problem]?));
    let Some((first, dialect)) = ranked.iter().find_map(deciding) else {
        return Dialect::Tensile;
    };
    needs.retain(|_, needed| needed.is_some_and(|x| x != dialect));
    ranked.retain(|call| !needs.contains_key(&call.problem));
    for name in BTreeSet::from_iter(needs.keys().map(type_name)) {
        events.warn(format_args!(
            "the calls of {name} are left out, since they cannot be tuned together with {first}, \
             which takes more time; tune them by themselves"
        ));
    }
    dialect
}

/// Returns the parameters that are forked over with every tile.
fn forks(
    problem: &ProblemType,
    dialect: Dialect,
    calls: &[&GemmRequest],
    card: &TuningCard,
) -> Vec<(&'static str, LogicValue)> {
    let is_amd = card.model().is_some();
    let has_wave32 = is_amd && Capabilities::of(card.hardware.target.processor).has_wave32();
    let any = |holds: &dyn Fn([f64; 4]) -> bool| {
        calls.iter().any(|call| holds(call.sizes.map(f64::from)))
    };
    let units = f64::from(card.hardware.compute_units);
    let leaves_units_idle =
        any(&|[m, n, batch, k]| m * n * batch < 64.0 * 64.0 * units && k >= 1024.0);
    let language = if is_amd { "Assembly" } else { "Source" };
    let mut forks = vec![("KernelLanguage", [language].into())];
    forks.extend(has_wave32.then(|| ("WavefrontSize", [32].into())));
    if problem.types.a.weight_format().is_some() {
        return forks;
    }
    if leaves_units_idle {
        // This avoids atomics, so that results are deterministic and every caller may use the winners.
        forks.push(("GlobalSplitU", [1, 4, 16].into()));
        forks.push(("GlobalSplitUAlgorithm", ["MultipleBuffer"].into()));
    }
    if problem.accumulator() == DataType::F16 && !any(&|[m, ..]| m % 2.0 != 0.0) {
        forks.push(("AssertFree0ElementMultiple", [2].into()));
    }
    // A load may be no longer than a column.
    if any(&|[m, n, ..]| m.min(n) < 16.0) {
        let keys = maps::load_width_keys(dialect.abi());
        forks.extend(keys.map(|key| (key, [-1, 1].into())));
    }
    forks
}

/// Returns the entries of `Groups`: each tile at each `DepthU`.
fn tiles(problem: &ProblemType, card: &TuningCard) -> Vec<LogicMap> {
    if problem.types.a.weight_format().is_some() {
        return weight_tiles::around_defaults(problem, card.hardware.target.processor);
    }
    let bytes = problem.types.a.size().max(problem.types.b.size());
    let unit = card
        .model()
        .and_then(|_| Capabilities::of(card.hardware.target.processor).matrix);
    let instructions = unit.map_or(Vec::new(), |unit| instructions(problem, unit));
    let mut tiles = Vec::new();
    for op in &instructions {
        for (tile, depth) in MATRIX_TILES.iter().flat_map(|x| [(x, 64), (x, 128)]) {
            let shape = [op.size, op.size, op.k, 1, 1].map(u32::from);
            tiles.push(logic_map! {
                "MatrixInstruction": LogicValue::list(shape.into_iter().chain(*tile)),
                "DepthU": (depth / bytes).max(op.k.into()),
                "SourceSwap": true,
                "VectorWidth": 1,
                "TransposeLDS": 1,
                "GlobalReadVectorWidth": 16 / bytes,
            });
        }
    }
    // Where there is a matrix unit, a few small tiles remain for the thinnest products.
    let skipped = match problem.sparse_input() {
        Some(_) => VECTOR_TILES.len(),
        None if instructions.is_empty() => 0,
        None => 5,
    };
    for (group, tile) in &VECTOR_TILES[skipped..] {
        for depth in [8, 16, 32] {
            tiles.push(logic_map! {"WorkGroup": *group, "ThreadTile": *tile, "DepthU": depth});
        }
    }
    tiles
}

/// Returns the matrix instruction with the largest k in each size, for a problem's inputs.
fn instructions(problem: &ProblemType, unit: MatrixUnit) -> Vec<MatrixOp> {
    let input = match (problem.math_types()[0].component(), problem.input_rounding) {
        _ if problem.accumulator() == DataType::F16 => return Vec::new(),
        (DataType::F32, InputRounding::Xf32) => MatrixInput::Xf32,
        (DataType::F32, _) => MatrixInput::F32,
        (DataType::F64, _) => MatrixInput::F64,
        (DataType::F16, InputRounding::Exact | InputRounding::To(_)) => MatrixInput::F16,
        (DataType::F16 | DataType::Bf16, _) => MatrixInput::Bf16,
        (narrow, _) if narrow.is_float8() && unit == MatrixUnit::Mfma4 => {
            MatrixInput::Narrow([NarrowFloat::F8; 2])
        }
        (narrow, _) if narrow.is_float8() => MatrixInput::Float8([false; 2]),
        _ if problem.types.a == DataType::I8 => MatrixInput::I8,
        _ => return Vec::new(),
    };
    let deepest = |size| {
        let ops = [128, 64, 32, 16, 8, 4, 2].map(|k| MatrixOp {
            input,
            size,
            k,
            blocks: 1,
            is_sparse: problem.sparse_input().is_some(),
        });
        ops.into_iter().find(|op| op.exists_on(unit))
    };
    [32, 16].into_iter().filter_map(deepest).collect()
}
