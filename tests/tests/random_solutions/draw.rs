//! Generates a logic file in Tensile's dialect with one valid, random solution.

use fastrand::Rng;
use tensile_core::{Family, Processor};
use tensile_tests::pick;

/// Input, output and compute type.
type TypeNames = [&'static str; 3];

const HHS: TypeNames = ["f16", "f16", "f32"];
const BBS: TypeNames = ["bf16", "bf16", "f32"];
const I8: TypeNames = ["i8", "i32", "i32"];
const COMMON_TYPES: [TypeNames; 10] = [
    ["f32"; 3],
    ["f64"; 3],
    ["c32"; 3],
    ["c64"; 3],
    ["f16"; 3],
    HHS,
    ["f16", "f32", "f32"],
    BBS,
    ["bf16", "f32", "f32"],
    I8,
];
/// Types by their numbers: packed bytes, and the 8-bit floats.
const PACKED_I8: TypeNames = ["5", "i32", "i32"];
const FLOAT8_TYPES: [TypeNames; 4] = [
    ["10", "10", "f32"],
    ["11", "f16", "f32"],
    ["12", "11", "f32"],
    ["13", "f32", "f32"],
];

const NARROWINGS_OF_F16: [&str; 3] = [
    "",
    "Fp16AltImpl: true,",
    "Fp16AltImpl: true, Fp16AltImplRound: true,",
];

/// Returns a family's matrix instructions for an input type, as size, k and blocks.
fn instructions(family: Family, input: &str) -> Vec<[u32; 3]> {
    use Family::*;
    let shapes = |per_lane: u32| {
        [[32, 2], [16, 4], [4, 16], [32, 1], [16, 1]]
            .map(|[size, blocks]| [size, 64 * per_lane / size / blocks, blocks])
    };
    match (family, input) {
        (Rdna3 | Rdna4, "f16" | "bf16" | "i8") => vec![[16, 16, 1]],
        (Rdna4, "f8" | "f8b8" | "b8f8") => vec![[16, 16, 1]],
        (Gcn3 | Gcn5 | Rdna1 | Rdna2 | Rdna3 | Rdna4, _) | (_, "5") | (Cdna1, "f64" | "c64") => {
            vec![]
        }
        (_, "f64" | "c64") => vec![[16, 4, 1], [4, 4, 4]],
        (_, "f32" | "c32") => shapes(1).into(),
        (Cdna4, "f16" | "bf16") => [&shapes(4)[2..], &shapes(8)[3..], &shapes(8)[3..]].concat(),
        (Cdna4, "i8") => [&shapes(8)[3..], &shapes(16)[3..]].concat(),
        (Cdna4, "xf32") => shapes(8)[3..].into(),
        (Cdna4, "mx") => shapes(32)[3..].into(),
        (Cdna4, _) => [&shapes(8)[3..], &shapes(32)[3..]].concat(),
        (Cdna1, "bf16") => shapes(2).into(),
        (_, "f16" | "bf16") | (Cdna1 | Cdna2, "i8") => shapes(4).into(),
        _ => shapes(8)[3..].into(),
    }
}

/// Draws the keys that shape the tile, and a `DepthU` that they allow. Without `languages`, it has a
/// matrix instruction.
pub fn tiling(rng: &mut Rng, family: Family, input: &str, languages: &[&str]) -> (String, u32) {
    let wave = if family >= Family::Rdna1 {
        pick(rng, &[32, 32, 64])
    } else {
        64
    };
    let (keys, least_depth) = tile(rng, instructions(family, input), languages, wave);
    let depth = least_depth.max(pick(rng, &[1, 4, 8])) * pick(rng, &[1, 2, 2, 3, 4]);
    (format!("{keys}, WavefrontSize: {wave}"), depth)
}

pub fn tile(
    rng: &mut Rng,
    instructions: Vec<[u32; 3]>,
    languages: &[&str],
    wave: u32,
) -> (String, u32) {
    let slices = pick(rng, &[1, 1, 1, 2, 4]);
    if instructions.is_empty() || !languages.is_empty() && rng.u8(..4) == 0 {
        let [x, y] = pick(rng, &[[8, 8], [16, 4], [4, 16], [16, 8], [16, 12], [32, 4]]);
        let [rows, columns] = [(); 2].map(|_| pick(rng, &[1, 2, 2, 3, 4, 4, 6]));
        let language = pick(rng, languages);
        return (
            format!(
                "KernelLanguage: {language}, WorkGroup: [{x}, {y}, {slices}], ThreadTile: [{rows}, {columns}]"
            ),
            slices,
        );
    }
    let [size, depth, blocks] = pick(rng, &instructions);
    let blocks_m = 1 << rng.u32(..=blocks.ilog2());
    let [waves_m, waves_n] = pick(rng, &[[1, 1], [2, 1], [1, 2], [2, 2], [3, 1]]);
    // Logic cannot say that waves run along m unless all blocks do.
    let waves_m = if blocks_m == blocks && wave.is_multiple_of(size * blocks_m) {
        waves_m
    } else {
        1
    };
    let [tile_m, tile_n] = [(); 2].map(|_| rng.u32(1..=if size * blocks > 32 { 2 } else { 3 }));
    let keys = format!(
        "KernelLanguage: Assembly, WorkGroup: [16, 16, {slices}], SourceSwap: {}, DirectToVgpr{}: {}, TransposeLDS: {},
     MatrixInstruction: [{size}, {size}, {depth}, {blocks}, {blocks_m}, {tile_m}, {tile_n}, {waves_m}, {waves_n}]",
        rng.bool(),
        pick(rng, &["A", "B"]),
        rng.u8(..4) == 0,
        rng.u8(..2),
    );
    (keys, depth * slices)
}

pub fn logic(rng: &mut Rng, processor: Processor) -> String {
    let family = processor.family();
    let types = match rng.u8(..12) {
        0 => PACKED_I8,
        1..4 if family == Family::Cdna3 => pick(rng, &FLOAT8_TYPES),
        _ => pick(rng, &COMMON_TYPES),
    };
    let [input, output, compute] = types;
    let (tiling, depth) = tiling(rng, family, input, &["Assembly", "Assembly", "Source"]);
    let narrow_output = matches!(output, "10" | "11");
    let algorithm = if narrow_output || rng.bool() {
        "MultipleBuffer"
    } else {
        "SingleBuffer"
    };

    let mut keys = keys(
        rng,
        &[
            ("VectorWidth", &[1, 2, 4]),
            ("GlobalLoadVectorWidthA", &[1, 2, 4, 8, 16]),
            ("GlobalLoadVectorWidthB", &[1, 2, 4, 8, 16]),
            ("GlobalSplitU", &[1, 1, 1, 2, 3]),
            ("PersistentKernel", &[0, 0, 0, 1]),
        ],
    );
    let on_vector_alu = !tiling.contains("MatrixInstruction");
    let narrowing = match types {
        HHS if on_vector_alu || family == Family::Cdna2 => pick(rng, &NARROWINGS_OF_F16),
        ["f32", ..] if on_vector_alu && rng.bool() => "F32XdlMathOp: 9,",
        _ => "",
    };
    if types == HHS {
        keys += narrowing;
    }
    let [conjugate_a, conjugate_b] = [(); 2].map(|_| input.starts_with('c') && rng.bool());
    let problem = format!(
        "DataType: {input}, DestDataType: {output}, ComputeDataType: {compute},
   HighPrecisionAccumulate: {}, {narrowing} StridedBatched: {},
   ComplexConjugateA: {conjugate_a}, ComplexConjugateB: {conjugate_b}",
        input != compute,
        rng.u8(..4) != 0,
    );
    let solution =
        format!("{tiling}, DepthU: {depth}, GlobalSplitUAlgorithm: {algorithm},\n     {keys}");
    file(rng, processor, &problem, &solution)
}

/// Draws a value for each of a dialect's own keys, and for those that both dialects have.
pub fn keys(rng: &mut Rng, own: &[(&str, &[i32])]) -> String {
    let common: [(&str, &[i32]); 12] = [
        ("PrefetchGlobalRead", &[0, 1, 2]),
        ("PrefetchLocalRead", &[0, 1, 3, 9]),
        ("1LDSBuffer", &[0, 1]),
        ("BufferLoad", &[0, 1, 1, 1]),
        ("StaggerU", &[0, 2, 32]),
        ("StaggerUStride", &[0, 64]),
        ("StaggerUMapping", &[0, 1, 2, 3, 4]),
        ("WorkGroupMapping", &[-3, -2, 1, 2, 3, 8]),
        ("AssertFree0ElementMultiple", &[1, 1, 2, 8]),
        ("AssertFree1ElementMultiple", &[1, 1, 4]),
        ("AssertSummationElementMultiple", &[1, 1, 2, 16]),
        ("NonTemporalD", &[0, 3, 4]),
    ];
    let key = |(key, values): &(&str, &[i32])| format!("{key}: {}, ", pick(rng, values));
    own.iter().chain(&common).map(key).collect()
}

/// Returns the whole logic file, with random transposes.
pub fn file(rng: &mut Rng, processor: Processor, problem: &str, solution: &str) -> String {
    file_of([rng.bool(), rng.bool()], processor, problem, solution)
}

pub fn file_of([a, b]: [bool; 2], processor: Processor, problem: &str, solution: &str) -> String {
    format!(
        "- {{MinimumRequiredVersion: 4.33.0}}
- drawn
- {processor}
- []
- {{{problem}, Batched: true, TransposeA: {a}, TransposeB: {b}}}
- - {{MinKForGSU: 1, {solution}}}
- [2, 3, 0, 1]
- [[[64, 64, 1, 64], [0, 0]]]
"
    )
}
