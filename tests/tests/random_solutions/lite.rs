//! Generates a random solution in TensileLite's dialect, with an epilogue and split-K or Stream-K.

use fastrand::Rng;
use tensile_core::{Family, Processor};
use tensile_tests::pick;

use crate::draw::{self, file};

/// The types of A and B in memory, the one that is multiplied, and those of D and of alpha.
type LiteTypeNames = [&'static str; 5];

const COMMON_TYPES: [LiteTypeNames; 13] = [
    ["c32"; 5],
    ["c64"; 5],
    ["f32"; 5],
    ["f64"; 5],
    ["f16", "f16", "f16", "f16", "f32"],
    ["f16", "f16", "f16", "f32", "f32"],
    ["bf16", "bf16", "bf16", "bf16", "f32"],
    ["f32", "f16", "f16", "f16", "f32"],
    ["bf16", "f32", "f32", "f32", "f32"],
    ["f16", "f16", "bf16", "f16", "f32"],
    ["i8", "i8", "i8", "i32", "i32"],
    ["i8", "i8", "i8", "i8", "i32"],
    ["i8", "i8", "i8", "i8", "f32"],
];
const FLOAT8_TYPES: [LiteTypeNames; 6] = [
    ["f8", "f8", "f8", "f8", "f32"],
    ["f8", "b8", "f8b8", "b8", "f32"],
    ["f8", "f16", "f16", "f16", "f32"],
    ["f16", "b8", "f16", "f8", "f32"],
    ["f16", "f8", "f8", "f32", "f32"],
    ["f16", "f16", "b8f8", "bf16", "f32"],
];

fn epilogue(rng: &mut Rng, [.., output, compute]: LiteTypeNames, sources: &[&str]) -> String {
    if compute.starts_with('c') {
        return format!(
            "UseBias: 0, ComplexConjugateA: {}, ComplexConjugateB: {}",
            rng.bool(),
            rng.bool()
        );
    }
    let is_gradient = compute == "f32" && rng.u8(..4) == 0;
    let activation = match is_gradient {
        true => pick(rng, &["all", "dgelu", "none"]),
        false => pick(rng, &["all", "all", "leakyrelu", "none"]),
    };
    let bias_types = match compute {
        "f32" => pick(rng, &["f32", "bf16", "f32, f16, bf16"]),
        other => other,
    };
    format!(
        "Gradient: {is_gradient}, ActivationType: {activation}, UseBias: {}, BiasSrc: {},
   BiasDataTypeList: [{bias_types}], UseScaleAlphaVec: {}, UseScaleAB: '{}', UseScaleCD: {},
   UseE: {}, DataTypeE: {}, OutputAmaxD: {}",
        rng.u8(..4),
        pick(rng, sources),
        rng.u8(..4),
        pick(rng, &["", "Scalar", "Vector"]),
        rng.bool(),
        rng.bool(),
        pick(rng, &[output, compute]),
        compute == "f32" && rng.bool(),
    )
}

fn keys(rng: &mut Rng) -> String {
    draw::keys(
        rng,
        &[
            ("VectorWidthA", &[1, 2, 4]),
            ("GlobalReadVectorWidthA", &[1, 2, 4, 8, 16]),
            ("GlobalReadVectorWidthB", &[1, 2, 4, 8, 16]),
            ("WorkGroupMappingXCC", &[1, 2, 8]),
            ("WorkGroupMappingXCCGroup", &[0, 8]),
            ("DirectToLds", &[0, 1, 1, 2, 3]),
            ("LDSTrInst", &[0, 1]),
        ],
    )
}

/// Draws a kernel whose tile-major input bypasses LDS, which gfx12 loads transposed.
pub fn direct_logic(rng: &mut Rng, processor: Processor) -> String {
    let (input, direct) = (pick(rng, &["f16", "bf16", "f8"]), pick(rng, &["A", "B"]));
    let [tile_m, tile_n, waves_m, waves_n] = [3, 3, 2, 2].map(|most| rng.u32(1..=most));
    let problem = format!(
        "DataType: {input}, DestDataType: f32, ComputeDataType: f32, HighPrecisionAccumulate: true, UseBias: 0"
    );
    let solution = format!("KernelLanguage: Assembly, WavefrontSize: 32, DirectToVgpr{direct}: true, DepthU: {}, TransposeLDS: 1,
     MatrixInstruction: [16, 16, 16, 1, 1, {tile_m}, {tile_n}, {waves_m}, {waves_n}], {}",
pick(rng, &[16, 32, 64]),
draw::keys(rng, &[("GlobalReadVectorWidthA", &[8]), ("GlobalReadVectorWidthB", &[8]), ("VectorWidthA", &[1]), ("GlobalSplitU", &[1, 2])]));
    draw::file_of(
        [direct == "B" && rng.bool(), direct == "B" || rng.bool()],
        processor,
        &problem,
        &solution,
    )
}

/// Draws what only gfx950's logic has: block scales, floats of under 8 bits, xf32, and swizzled inputs.
pub fn gfx950_logic(rng: &mut Rng, processor: Processor) -> String {
    let kind = pick(rng, &["mx", "mx", "mx", "xf32", "f16", "bf16", "f8", "i8"]);
    let types = [(); 2].map(|_| match kind {
        "mx" => pick(rng, &["f8", "b8", "f6", "b6", "f4", "f4"]),
        "xf32" => "f32",
        other => other,
    });
    let tilings = std::iter::repeat_with(|| draw::tiling(rng, processor.family(), kind, &[]));
    let (tiling, depth) = tilings.into_iter().find(|x| x.1 <= 256).unwrap();
    let k_first = types.map(|x| x.ends_with('6') || rng.bool());
    let [output, compute] = match kind {
        "i8" => ["i32"; 2],
        "xf32" => ["f32"; 2],
        _ => [pick(rng, &["f32", "bf16"]), "f32"],
    };
    let mut problem = format!(
        "DataType: {}, DestDataType: {output}, ComputeDataType: {compute}, HighPrecisionAccumulate: {}, F32XdlMathOp: {}, {}",
        types[0],
        kind != "xf32",
        if kind == "xf32" { "x" } else { "s" },
        epilogue(rng, ["", "", "", output, compute], &["D"])
    );
    for (side, name) in ["A", "B"].into_iter().enumerate() {
        let block = 32 * u32::from(kind == "mx" && rng.u8(..4) != 0);
        let swizzled = k_first[side]
            && depth.is_multiple_of(64)
            && !tiling.contains("[4, 4")
            && rng.u8(..3) == 0
            && !types[side].ends_with('6');
        problem += &format!(
            ", DataType{name}: {0}, MacDataType{name}: {0}, MXBlock{name}: {block}, SwizzleTensor{name}: {swizzled}",
            types[side]
        );
    }
    // Stream-K needs a long K loop, which the unoptimised reference is slow at.
    let distributions = ["GlobalSplitU: 1", "GlobalSplitU: 2", "StreamK: 3"];
    let distribution = pick(rng, &distributions[..2 + usize::from(depth <= 64)]);
    let solution = format!(
        "{tiling}, DepthU: {depth}, {distribution},\n     {}",
        keys(rng).replace("BufferLoad: 0", "BufferLoad: 1")
    );
    draw::file_of([k_first[0], !k_first[1]], processor, &problem, &solution)
}

pub fn sparse_logic(rng: &mut Rng, processor: Processor) -> String {
    let family = processor.family();
    let float8 = if family == Family::Cdna3 { "f8n" } else { "f8" };
    let [input, output] = pick(
        rng,
        &[
            ["f16"; 2],
            ["f16", "f32"],
            ["bf16"; 2],
            ["i8"; 2],
            ["i8", "f16"],
            [float8, "f32"],
        ],
    );
    let k = if input.ends_with("16") { 32 } else { 64 };
    let (wave, instructions) = match family {
        Family::Rdna4 => (pick(rng, &[32, 32, 64]), vec![[16, 32, 1]]),
        _ => {
            let k = k << u32::from(family == Family::Cdna4 && rng.u8(..4) != 0);
            (64, vec![[16, k, 1], [32, k / 2, 1]])
        }
    };
    let (tiling, least_depth) = draw::tile(rng, instructions, &[], wave);
    let depth = least_depth * pick(rng, &[1, 2, 3, 4]).min(256 / least_depth).max(1);
    let problem = format!(
        "DataType: {input}, DestDataType: {output}, ComputeDataType: f32, HighPrecisionAccumulate: true, Sparse: {}, {}",
        rng.u8(1..3),
        epilogue(rng, ["", "", "", output, "f32"], &["D"])
    );
    let distributions = ["GlobalSplitU: 1", "GlobalSplitU: 2", "StreamK: 3"];
    let solution = format!(
        "{tiling}, WavefrontSize: {wave}, DepthU: {depth}, {},\n     {}",
        pick(rng, &distributions[..2 + usize::from(depth <= 64)]),
        keys(rng)
    );
    draw::file_of([rng.bool(), rng.bool()], processor, &problem, &solution)
}

pub fn logic(rng: &mut Rng, processor: Processor) -> String {
    let family = processor.family();
    let has_float8 = matches!(family, Family::Cdna3 | Family::Cdna4 | Family::Rdna4);
    let types = match has_float8 && rng.bool() {
        true => pick(rng, &FLOAT8_TYPES),
        false => pick(rng, &COMMON_TYPES),
    };
    let [a, b, multiplied, output, compute] = types;
    let (tiling, depth) = draw::tiling(rng, family, multiplied, &["Assembly"]);
    let keys = keys(rng);
    let distribution = pick(rng, &["GlobalSplitU: 1", "GlobalSplitU: 3", "StreamK: 3"]);
    let problem = format!(
        "DataType: {multiplied}, DataTypeA: {a}, DataTypeB: {b}, DestDataType: {output},
   ComputeDataType: {compute}, HighPrecisionAccumulate: {}, GroupedGemm: {},
   StochasticRounding: {}, {}",
        multiplied != compute,
        rng.u8(..3) == 0,
        FLOAT8_TYPES.contains(&types) && rng.u8(..4) == 0,
        epilogue(rng, types, &["A", "B", "D"]),
    );
    let solution = format!("{tiling}, DepthU: {depth}, {distribution},\n     {keys}");
    file(rng, processor, &problem, &solution)
}
