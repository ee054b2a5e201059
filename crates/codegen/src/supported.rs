//! Checks that a kernel exists for a combination of types, epilogue and ABI.

use tensile_core::hipblaslt::LtLaunch;
use tensile_core::{
    Abi, ActivationKind, Batching, DataType, ElementTypes, Helper, HelperKind, InputRounding,
    InputStorage, KernelParameters, Language, Operand, ProblemType, Processor, WorkDistribution,
    XcdMapping,
};

use crate::capabilities::Capabilities;
use crate::error::ensure;
use crate::number::Math;
use crate::{Error, KernelSpec};

/// A bound above any card's XCD count, and above any useful chunk of work-groups.
const MAX_XCDS: u32 = 1 << 16;

/// Rejects a processor for which the generator has no machine code.
pub fn machine_code(processor: Processor) -> Result<(), Error> {
    match processor.is_cuda() {
        true => Err(Error::Unsupported {
            processor,
            feature: "assembly kernels; use `KernelLanguage: Source`".to_owned(),
        }),
        false => Ok(()),
    }
}

/// Rejects the kernels that exist only as HIP source.
pub fn without_compiler(spec: &KernelSpec) -> Result<(), Error> {
    let kernel = match spec {
        KernelSpec::Gemm(solution) if solution.packed_batch.is_some() => {
            "a kernel with PackBatchDims"
        }
        KernelSpec::Gemm(solution) if solution.is_packed() => {
            "a contraction that is no matrix product"
        }
        KernelSpec::Helper(helper) if !(2..=3).contains(&helper.rank) => {
            "a split-K helper of a contraction"
        }
        _ => return Ok(()),
    };
    Err(Error::NeedsCompiler(kernel))
}

/// Checks that A and B have the type that their input rounding expects. Both generators rely on it.
pub fn narrowing(problem: &ProblemType) -> Result<(), Error> {
    let (key, wide) = match problem.input_rounding {
        InputRounding::Bf16Truncated | InputRounding::Bf16Rounded => ("Fp16AltImpl", DataType::F16),
        InputRounding::Xf32 => ("F32XdlMathOp", DataType::F32),
        _ => return Ok(()),
    };
    let ElementTypes { a, b, .. } = problem.types;
    ensure([a, b] == [wide; 2], || {
        format!("{key} needs A and B of type {wide}, not {a} and {b}")
    })
}

/// Checks a kernel with quantised weights, one that streams A, and one that routes experts. Both
/// generators rely on it.
pub fn weights(solution: &KernelParameters) -> Result<(), Error> {
    let (problem, types) = (&solution.problem, solution.problem.types);
    let is_split_k = solution.adaptive && solution.distribution == WorkDistribution::SplitK;
    ensure(!solution.routes || is_split_k, || {
        "only default kernels route experts".into()
    })?;
    let quantised = [types.a, types.b, types.output, types.compute].map(DataType::weight_format);
    if quantised == [None; 4] && !solution.streams() {
        return Ok(());
    }
    let is_source = solution.language == Language::Source;
    let has_types = match quantised[0] {
        Some(format) => ElementTypes::quantised(format).contains(&types),
        None => is_source && types.a == types.b && types.a.bits() == 16,
    };
    let is_plain = problem
        .as_gemm()
        .is_some_and(|x| x.transposed == [true, false])
        && problem.input_rounding == InputRounding::Exact
        && problem.accumulator() == DataType::F32
        && problem.epilogue.bias_gradient.is_none()
        && !problem.initial_strides_ab;
    ensure(has_types && is_plain && solution.abi == Abi::Native, || {
        format!(
            "no kernel multiplies {} by {} in this way; weights are A of a TN product with f16 or \
             bf16, which sums in f32",
            types.a, types.b
        )
    })?;
    let (chunk, depth_u) = (solution.inputs[0].load_width, solution.depth_u);
    let block = quantised[0].map_or(1, |format| format.block());
    let has_chunks = matches!(chunk, 8 | 16 | 32)
        && depth_u.is_power_of_two()
        && depth_u >= chunk
        && solution.size_multiples[2].is_multiple_of(block)
        && (is_source || solution.narrow_offsets);
    let ([waves, across, lanes], [rows, columns]) = (solution.work_group, solution.macro_tile);
    let fits = match solution.streams() {
        true => {
            let counts = [waves, lanes, rows, columns];
            (across, lanes.saturating_mul(chunk)) == (1, depth_u)
                && counts.iter().all(|count| count.is_power_of_two())
                && (2..=32).contains(&(rows / waves))
                && (lanes == solution.wave_size || is_source && lanes >= 32)
        }
        false => solution
            .threads()
            .is_multiple_of((2 * depth_u / chunk.max(1)).max(1)),
    };
    ensure(has_chunks && fits, || {
        format!(
            "threads take weights in chunks of 8, 16 or 32, and k in whole blocks; chunks of \
             {chunk} do not fit DepthU {depth_u} and WorkGroup {:?}",
            solution.work_group
        )
    })
}

fn on_processor(capabilities: &Capabilities, data_type: DataType) -> Result<(), Error> {
    if data_type.is_float8() && !capabilities.has_float8(data_type) {
        let is_fnuz = matches!(data_type, DataType::F8 | DataType::Bf8);
        let encoding = if is_fnuz { "FNUZ" } else { "OCP" };
        return Err(capabilities.unsupported(format!("{encoding} 8-bit floats")));
    }
    Ok(())
}

/// Checks that the tensor of the logic key `key` can have the type `stored` in an epilogue, which
/// also converts between integers and f32.
fn epilogue_type(
    capabilities: &Capabilities,
    key: &str,
    stored: DataType,
    compute: DataType,
) -> Result<(), Error> {
    let math = Math::of(stored).data_type();
    let fits =
        math == Math::of(compute).data_type() || (math, compute) == (DataType::I32, DataType::F32);
    ensure(
        fits && stored != DataType::I8x4 && stored.packed_bits().is_none(),
        || format!("{key} {stored} does not go with ComputeDataType {compute}"),
    )?;
    on_processor(capabilities, stored)
}

/// Checks that C and D can have the type `output` with rocBLAS's ABI.
fn output_type(
    capabilities: &Capabilities,
    output: DataType,
    compute: DataType,
) -> Result<(), Error> {
    let is_byte = |it| matches!(it, DataType::I8 | DataType::I8x4);
    let fits = Math::of(output) == Math::of(compute);
    ensure(
        fits && !is_byte(output) && !is_byte(compute) && !compute.is_float8(),
        || format!("DestDataType {output} does not go with ComputeDataType {compute}"),
    )?;
    on_processor(capabilities, output)
}

pub fn helper_types(capabilities: &Capabilities, helper: &Helper) -> Result<(), Error> {
    let HelperKind::Sum(input) = helper.kind else {
        return output_type(capabilities, helper.output, helper.compute);
    };
    epilogue_type(capabilities, "DataType", input, helper.compute)?;
    let (output, compute) = (helper.output, helper.compute);
    epilogue_type(capabilities, "BiasDataTypeList", output, compute)
}

/// Checks a solution's types, and that its ABI supports its problem type.
pub fn solution(capabilities: &Capabilities, solution: &KernelParameters) -> Result<(), Error> {
    let problem = &solution.problem;
    let ElementTypes { a, b, .. } = problem.types;
    let (output, compute) = (problem.types.output, problem.types.compute);
    let [x, y] = problem.math_types();
    let converts =
        |from, to| from == to || [from, to].map(Math::of) == [Math::of(DataType::F32); 2];
    let accumulator = Math::of(problem.accumulator());
    let is_small = |x: DataType| x.is_float8() || x.packed_bits().is_some();
    let multiplies = (x == y || is_small(x) && is_small(y)) && Math::of(x) == accumulator;
    let scales = accumulator == Math::of(compute)
        || solution.abi != Abi::Rocblas && compute == DataType::F32;
    ensure(
        converts(a, x) && converts(b, y) && multiplies && scales,
        || format!("no kernel multiplies {a} by {b} with ComputeDataType {compute}"),
    )?;
    match problem.sparse_input() {
        Some(input) => sparsity(capabilities, solution, input)?,
        None => storage(capabilities, solution)?,
    }
    narrowing(problem)?;
    weights(solution)?;
    [a, b, x, y]
        .into_iter()
        .try_for_each(|it| on_processor(capabilities, it))?;

    match solution.abi {
        Abi::Rocblas => {
            rocblas_abi(solution).and_then(|()| output_type(capabilities, output, compute))
        }
        Abi::Native => native_abi(solution).and_then(|()| epilogue(capabilities, problem)),
        Abi::Hipblaslt => (hipblaslt_abi(solution).and_then(|()| native_abi(solution)))
            .and_then(|()| epilogue(capabilities, problem)),
    }
}

/// Checks a solution with a sparse input. Its matrix instruction is checked when it is chosen.
fn sparsity(
    capabilities: &Capabilities,
    solution: &KernelParameters,
    input: Operand,
) -> Result<(), Error> {
    if !capabilities.processor.has_sparse_instructions() {
        return Err(capabilities.unsupported("sparse matrix instructions"));
    }
    let problem = &solution.problem;
    let types = [problem.types.a, problem.types.b];
    #[rustfmt::skip]
    let needs = [
        (solution.matrix.is_some(), "a MatrixInstruction"),
        (solution.abi != Abi::Rocblas, "logic in the TensileLite dialect"),
        (problem.storage == InputStorage::sparse(input), "a dense other input, no block scales and no swizzling"),
        (types.iter().all(|x| x.packed_bits().is_none()), "elements of 8 or 16 bits"),
        (problem.batching == Batching::Strided && !problem.grouped, "strided batches and no GroupedGemm"),
        (!problem.initial_strides_ab, "no UseInitialStridesAB"),
        (problem.epilogue.bias_gradient != Some(input), "another BiasSrc"),
        (solution.size_multiples[2].max(1).is_multiple_of(InputStorage::METADATA_K), "k asserted to be a multiple of 8"),
    ];
    (needs.iter())
        .try_for_each(|&(holds, need)| ensure(holds, || format!("a sparse {input:?} needs {need}")))
}

/// Checks the inputs that have block scales, are swizzled, or have floats of under 8 bits.
fn storage(capabilities: &Capabilities, solution: &KernelParameters) -> Result<(), Error> {
    let (problem, multiples) = (&solution.problem, solution.size_multiples);
    let has_multiple = |axis: usize| multiples[axis].max(1).is_multiple_of(InputStorage::BLOCK);
    for (axis, stored) in [problem.types.a, problem.types.b].into_iter().enumerate() {
        let (storage, k_first) = (problem.storage[axis], !problem.tile_is_fastest()[axis]);
        let (name, math_type) = (["A", "B"][axis], problem.math_types()[axis]);
        let is_packed = stored.packed_bits().or(math_type.packed_bits()).is_some();
        if !is_packed && storage == InputStorage::default() {
            continue;
        }
        // hipBLASLt's own check leaves only swizzled inputs.
        let is_plain = solution.abi != Abi::Rocblas
            && solution.narrow_offsets
            && !problem.initial_strides_ab
            && !problem.grouped
            && problem.batching == Batching::Strided;
        ensure(is_plain && capabilities.has_global_instructions(), || {
            format!(
                "a packed, scaled or swizzled {name} needs a library for tensile-rt, BufferLoad, \
                 strided batches and no GroupedGemm"
            )
        })?;
        if is_packed || storage.block_scales {
            if !capabilities.is_cdna4() {
                return Err(capabilities.unsupported("block scales, or floats of under 8 bits"));
            }
            let shape = solution.matrix.map(|matrix| matrix.shape);
            let is_narrow = stored == math_type && stored.bits() == 8 && stored != DataType::I8;
            ensure(
                is_narrow && matches!(shape, Some([16, 16, 128] | [32, 32, 64])),
                || {
                    "block scales and floats of under 8 bits need a MatrixInstruction of \
                     16x16x128 or 32x32x64, on floats that are not converted"
                        .into()
                },
            )?;
            ensure(
                has_multiple(2) && (k_first || !is_packed || has_multiple(axis)),
                || {
                    format!(
                        "k, and the first dimension of a packed {name}, must be \
                         asserted to be multiples of 32"
                    )
                },
            )?;
            ensure(k_first || stored.packed_bits() != Some(6), || {
                format!("{name} has floats of 6 bits, so its first dimension must be k")
            })?;
        }
        let has_strips = [
            solution.macro_tile[axis],
            solution.depth_u * stored.packed_bits().unwrap_or(stored.bits()) / 8,
        ]
        .iter()
        .all(|x| x.is_multiple_of(InputStorage::STRIP));
        ensure(!storage.swizzled || k_first && has_strips, || {
            format!(
                "a swizzled {name} needs k as its first dimension, and a K tile of whole strips: \
                 a multiple of 16 rows and of 16 bytes"
            )
        })?;
    }
    Ok(())
}

/// Checks that a solution needs nothing that only the native ABI has.
pub fn rocblas_abi(solution: &KernelParameters) -> Result<(), Error> {
    let problem = &solution.problem;
    ensure(problem.epilogue.is_empty() && !problem.grouped, || {
        "epilogues and GroupedGemm need logic in the TensileLite dialect".into()
    })?;
    let is_fixed = !solution.distribution.has_fixup() && !solution.adaptive;
    ensure(
        is_fixed && solution.xcd_mapping == XcdMapping::IDENTITY,
        || "rocBLAS's ABI has no Stream-K, XCD mapping or split-K that the host chooses".into(),
    )
}

fn hipblaslt_abi(solution: &KernelParameters) -> Result<(), Error> {
    let problem = &solution.problem;
    LtLaunch::check(problem).map_err(|lack| Error::Invalid(format!("hipBLASLt has no {lack}")))?;
    let is_whole = solution.distribution == WorkDistribution::DataParallel;
    ensure(
        !solution.adaptive && (is_whole || LtLaunch::can_split(problem)),
        || "hipBLASLt cannot finish the partial sums of this problem type".into(),
    )
}

fn native_abi(solution: &KernelParameters) -> Result<(), Error> {
    let (problem, compute) = (&solution.problem, solution.problem.types.compute);
    let has_epilogues = matches!(compute, DataType::F32 | DataType::F64 | DataType::I32);
    ensure(has_epilogues || problem.epilogue.is_empty(), || {
        format!("ComputeDataType is {compute}, but an epilogue computes in f32, f64 or i32")
    })?;
    let is_plain = solution.language == Language::Assembly
        && !matches!(solution.distribution, WorkDistribution::FixedSplitK { .. })
        && !solution.persistent
        && !solution.preload_arguments;
    ensure(is_plain, || {
        "a kernel with the native ABI must be assembly, with no fixed split-K, \
         persistence or preloading"
            .into()
    })?;
    gate(solution)?;
    let XcdMapping { xcds, chunk } = solution.xcd_mapping;
    let mut counts = chunk.into_iter().chain([xcds]);
    ensure(counts.all(|count| (1..=MAX_XCDS).contains(&count)), || {
        format!("WorkGroupMappingXCC and WorkGroupMappingXCCGroup must be 1 to {MAX_XCDS}")
    })
}

/// Checks that a kernel with the gate has each pair of rows in one thread or in neighbouring lanes.
fn gate(solution: &KernelParameters) -> Result<(), Error> {
    if !solution.has_gate() {
        return Ok(());
    }
    let (problem, [along_m, _, slices]) = (&solution.problem, solution.work_group);
    let activations = &problem.epilogue.activations;
    let is_forward = activations.contains(&ActivationKind::None) && !problem.epilogue.gradient;
    ensure(
        solution.adaptive && is_forward && problem.types.compute == DataType::F32,
        || {
            "the gate needs a default kernel that computes in f32, with an optional activation"
                .into()
        },
    )?;
    let has_pairs = match solution.matrix {
        _ if slices > 1 => solution.threads().is_multiple_of(2),
        // Each lane has four adjacent rows.
        Some(_) if problem.sparse_input().is_some() => true,
        Some(matrix) => matrix.source_swap,
        None => along_m.is_multiple_of(2) || solution.vector_width.is_multiple_of(2),
    };
    ensure(has_pairs && solution.size_multiples[0] <= 1, || {
        "the gate needs any m, and pairs of rows in one thread or in neighbouring lanes".into()
    })
}

fn epilogue(capabilities: &Capabilities, problem: &ProblemType) -> Result<(), Error> {
    let (epilogue, compute) = (&problem.epilogue, problem.types.compute);
    let biases = epilogue.bias_types.iter();
    let biases = biases.map(|&it| ("BiasDataTypeList", it));
    let auxiliary = epilogue.auxiliary.map(|it| ("DataTypeE", it));
    let output = ("DestDataType", problem.types.output);
    for (key, stored) in biases.chain(auxiliary).chain([output]) {
        epilogue_type(capabilities, key, stored, compute)?;
    }
    for kind in &epilogue.activations {
        ensure(kind.exists_for(compute), || {
            format!("the activation {kind} needs ComputeDataType f32, not {compute}")
        })?;
    }
    ensure(epilogue.activations.is_sorted_by(|a, b| a < b), || {
        "activations must be listed once each, in ascending order".into()
    })?;
    let has_bias = !epilogue.bias_axes.is_empty() || epilogue.bias_gradient.is_some();
    ensure(!has_bias || !epilogue.bias_types.is_empty(), || {
        "UseBias needs a type in BiasDataTypeList".into()
    })?;
    ensure(epilogue.bias_gradient != Some(Operand::C), || {
        "BiasSrc must be A, B or D".into()
    })?;
    ensure(
        !epilogue.largest_magnitude || compute == DataType::F32,
        || format!("OutputAmaxD needs ComputeDataType f32, not {compute}"),
    )
}
