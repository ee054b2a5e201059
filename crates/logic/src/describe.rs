//! Describes problem types and kernels as keys, from which the readers get them back.

use tensile_core::{
    Abi, Axis, Batching, DataType, EpilogueType, InputRounding, InputStorage, KernelParameters,
    Language, ProblemType,
};

use crate::{Dialect, LogicMap, LogicValue, logic_map};

/// Returns the keys that name a problem's data types, by upstream's numbers.
pub fn type_keys(problem: &ProblemType, dialect: Dialect) -> LogicMap {
    let types = problem.types;
    let mut keys = vec![
        ("DataType", problem.math_types()),
        ("DestDataType", [types.output; 2]),
        ("ComputeDataType", [types.compute; 2]),
    ];
    // These also identify the dialect.
    if dialect == Dialect::Lite {
        keys.extend([("DataTypeA", [types.a; 2]), ("DataTypeB", [types.b; 2])]);
    }
    // No number stands for a pair with a float of under 8 bits.
    if let [a, b] = problem.math_types()
        && dialect.type_number([a, b]).is_none()
    {
        keys.extend([
            ("DataType", [a; 2]),
            ("MacDataTypeA", [a; 2]),
            ("MacDataTypeB", [b; 2]),
        ]);
    }
    let mut map = LogicMap::default();
    for (key, types) in keys {
        dialect.type_number(types).inspect(|&x| map.set(key, x));
    }
    (types.a.weight_format()).inspect(|format| map.set("WeightFormat", format.name()));
    map
}

/// Returns the keys that upstream derives from a problem's indices, but also expects in logic.
pub fn index_keys(problem: &ProblemType) -> LogicMap {
    let (a, b, rank) = (&problem.indices_a, &problem.indices_b, problem.output_rank);
    let (batch, free): (Vec<_>, Vec<_>) = (0..rank).partition(|x| a.contains(x) && b.contains(x));
    logic_map! {
        "Batched": !batch.is_empty(),
        "ComplexConjugateA": problem.conjugate[0],
        "ComplexConjugateB": problem.conjugate[1],
        "IndexAssignmentsA": &a[..],
        "IndexAssignmentsB": &b[..],
        "NumIndicesC": rank,
        "TotalIndices": problem.index_count(),
        "IndicesFree": &free[..],
        "IndicesBatch": &batch[..],
        "IndicesSummation": LogicValue::list(rank..problem.index_count()),
    }
}

/// Returns the keys of a batched GEMM. Only TensileLite's dialect has those of its epilogue.
pub fn gemm_keys(problem: &ProblemType, dialect: Dialect) -> LogicMap {
    use InputRounding::{Bf16Rounded, Bf16Truncated, Xf32};
    let transposed = problem.as_gemm().map_or([false; 2], |x| x.transposed);
    let rounding = problem.input_rounding;
    let mut map = type_keys(problem, dialect);
    if rounding == Xf32 {
        map.set("F32XdlMathOp", "x");
    }
    map.set("Batched", true);
    map.set("TransposeA", transposed[0]);
    map.set("TransposeB", transposed[1]);
    map.set("StridedBatched", problem.batching == Batching::Strided);
    let flags = [
        ("HighPrecisionAccumulate", problem.high_precision_accumulate),
        ("ComplexConjugateA", problem.conjugate[0]),
        ("ComplexConjugateB", problem.conjugate[1]),
        (
            "Fp16AltImpl",
            matches!(rounding, Bf16Truncated | Bf16Rounded),
        ),
        ("Fp16AltImplRound", rounding == Bf16Rounded),
        ("StochasticRounding", problem.stochastic_rounding),
    ];
    (flags.iter().filter(|x| x.1)).for_each(|x| map.set(x.0, true));
    if dialect == Dialect::Lite {
        add_epilogue(&mut map, &problem.epilogue);
        if let Some(input) = problem.sparse_input() {
            map.set("Sparse", input as u32 + 1);
        }
        for (storage, keys) in problem.storage.iter().zip([
            ["MXBlockA", "SwizzleTensorA"],
            ["MXBlockB", "SwizzleTensorB"],
        ]) {
            if storage.block_scales {
                map.set(keys[0], InputStorage::BLOCK);
            }
            if storage.swizzled {
                map.set(keys[1], true);
            }
        }
    }
    map
}

fn add_epilogue(map: &mut LogicMap, epilogue: &EpilogueType) {
    let bits = |axes: &[Axis]| axes.iter().map(|&axis| 1 << axis as u32).sum::<u32>();
    let number = |&data_type: &DataType| Dialect::Lite.type_number([data_type; 2]);
    if !epilogue.activations.is_empty() {
        let names = epilogue.activations.iter().map(ToString::to_string);
        map.set("ActivationType", LogicValue::list(names));
    }
    if !epilogue.bias_types.is_empty() {
        map.set("UseBias", bits(&epilogue.bias_axes).max(1));
        let types = epilogue.bias_types.iter().filter_map(number);
        map.set("BiasDataTypeList", LogicValue::list(types));
    }
    if !epilogue.alpha_axes.is_empty() {
        map.set("UseScaleAlphaVec", bits(&epilogue.alpha_axes));
    }
    (epilogue.bias_gradient).inspect(|source| map.set("BiasSrc", format!("{source:?}")));
    (epilogue.input_scales).inspect(|shape| map.set("UseScaleAB", format!("{shape:?}")));
    (epilogue.auxiliary.as_ref().and_then(number)).inspect(|&x| map.set("DataTypeE", x));
    let flags = [
        ("UseE", epilogue.auxiliary.is_some()),
        ("UseScaleCD", epilogue.output_scales),
        ("OutputAmaxD", epilogue.largest_magnitude),
        (
            "Gradient",
            epilogue.gradient || epilogue.bias_gradient.is_some(),
        ),
    ];
    (flags.iter().filter(|x| x.1)).for_each(|x| map.set(x.0, true));
}

/// Returns the keys of A's and B's load widths in the dialect of an ABI.
pub fn load_width_keys(abi: Abi) -> [&'static str; 2] {
    match abi {
        Abi::Rocblas => ["GlobalLoadVectorWidthA", "GlobalLoadVectorWidthB"],
        _ => ["GlobalReadVectorWidthA", "GlobalReadVectorWidthB"],
    }
}

/// Replaces a solution's automatic and missing values by those that its kernel got.
pub fn pin_derived(map: &mut LogicMap, kernel: &KernelParameters) {
    let [a, b] = kernel.inputs;
    let has_one_buffer = kernel.single_lds_buffer && kernel.global_prefetch > 0;
    let flags = [
        ("UnrollMajorLDSA", a.unroll_major_lds),
        ("UnrollMajorLDSB", b.unroll_major_lds),
        ("1LDSBuffer", has_one_buffer),
        ("PreloadKernelArguments", kernel.preload_arguments),
    ];
    map.retain(|key| !matches!(key, "GlobalReadVectorWidth" | "TransposeLDS"));
    map.retain(|key| flags.iter().all(|flag| flag.0 != key));
    let language = match kernel.language {
        Language::Assembly => "Assembly",
        Language::Source => "Source",
    };
    let is_lite = kernel.abi != Abi::Rocblas;
    let width_key = match is_lite {
        true => "VectorWidthA",
        false => "VectorWidth",
    };
    let [key_a, key_b] = load_width_keys(kernel.abi);
    map.set("KernelLanguage", language);
    map.set("MacroTile0", kernel.macro_tile[0]);
    map.set("MacroTile1", kernel.macro_tile[1]);
    map.set(width_key, kernel.vector_width);
    map.set(key_a, a.load_width);
    map.set(key_b, b.load_width);
    if is_lite {
        // It is on by default there, and would override `UnrollMajorLDSA` and `B`.
        map.set("TransposeLDS", 0);
    }
    (flags.iter().filter(|x| x.1)).for_each(|x| map.set(x.0, 1));
}
