//! Lists the problem types that have default kernels.

use tensile_core::{
    Abi, ActivationKind, Axis, DataType, ElementTypes, EpilogueType, Family, InputRounding,
    ProblemType, Processor, ScaleShape,
};

/// Returns the types that a processor has default kernels for, unless a build asks for others.
fn default_types(processor: Processor, abi: Abi) -> Vec<ElementTypes> {
    use DataType::*;
    let mut types = [F16, F32, F64, C32, C64]
        .map(ElementTypes::uniform)
        .to_vec();
    for input in [F16, Bf16] {
        types.extend([input, F32].map(|output| ElementTypes::new(input, output, F32)));
    }
    types.push(ElementTypes::new(I8, I32, I32));
    let float8 = processor.float8_types().map(|[input, _]| input);
    // rocBLAS has 8-bit floats only in a call of their own, with many more types.
    if let Some(input) = float8.filter(|_| abi == Abi::Native) {
        types.extend([F32, F16, Bf16].map(|output| ElementTypes::new(input, output, F32)));
    }
    types
}

/// Returns the strided problem types that get default kernels: the processor's default types and
/// the `asked` ones, with every transpose. Quantised weights have only TN, and only the native ABI.
pub fn default_problems(
    processor: Processor,
    abi: Abi,
    asked: &[ElementTypes],
) -> Vec<ProblemType> {
    if abi == Abi::Hipblaslt {
        return super::hipblaslt::problems(processor, asked);
    }
    let mut types = default_types(processor, abi);
    types.extend(asked);
    types.sort_unstable();
    types.dedup();
    let mut problems = Vec::new();
    for types in types {
        // An operand is plain, transposed, or transposed and conjugated.
        let forms = [(false, false), (true, false), (true, true)];
        let forms = &forms[..2 + usize::from(types.a.is_complex())];
        for (a, b) in forms.iter().flat_map(|a| forms.iter().map(move |b| (a, b))) {
            if types.a.weight_format().is_some() && (a.0, b.0, abi) != (true, false, Abi::Native) {
                continue;
            }
            let mut problem = ProblemType::gemm(types, a.0, b.0);
            problem.conjugate = [a.1, b.1];
            if abi == Abi::Native && !processor.is_cuda() {
                problem.epilogue = epilogue(types);
                problem.grouped = true;
            } else if abi == Abi::Native && problem.accumulator() == DataType::F32 {
                // HIP source has no groups, and only the elementwise features, in f32.
                problem.epilogue = epilogue(types);
                problem.epilogue.largest_magnitude = false;
            }
            let rounded = |&input_rounding| {
                let mut problem = problem.clone();
                problem.input_rounding = input_rounding;
                problem
            };
            problems.extend(roundings(processor, abi, types).iter().map(rounded));
        }
    }
    problems
}

/// Returns the roundings of the inputs that get kernels. gfx90a's f16 matrix instructions flush
/// subnormals, and rocBLAS would run them even for a caller who asks for the alternative.
fn roundings(processor: Processor, abi: Abi, types: ElementTypes) -> &'static [InputRounding] {
    use InputRounding::*;
    match (processor.family(), abi, types.a, types.compute) {
        (Family::Cdna2, Abi::Rocblas, DataType::F16, DataType::F32) => {
            &[Exact, Bf16Truncated, Bf16Rounded]
        }
        _ => &[Exact],
    }
}

/// Returns every feature of a forward pass that kernels of these types can have.
pub(super) fn epilogue(types: ElementTypes) -> EpilogueType {
    let mut epilogue = EpilogueType::default();
    let compute = types.compute;
    if !matches!(compute, DataType::F32 | DataType::F64 | DataType::I32) {
        return epilogue;
    }
    let kinds = ActivationKind::ALL.iter().copied();
    let forward = kinds.filter(|kind| !kind.is_gradient());
    epilogue.activations = forward.filter(|kind| kind.exists_for(compute)).collect();
    let halves = [types.a, types.b, types.output]
        .into_iter()
        .filter(|x| x.bits() == 16);
    epilogue.bias_types = halves.chain([compute]).collect();
    epilogue.bias_types.sort_unstable();
    epilogue.bias_types.dedup();
    epilogue.bias_axes = vec![Axis::M, Axis::N];
    epilogue.alpha_axes = vec![Axis::M];
    if compute == DataType::F32 {
        epilogue.input_scales = Some(ScaleShape::Scalar);
        epilogue.output_scales = true;
        epilogue.auxiliary = Some(types.output);
        epilogue.largest_magnitude = true;
        epilogue.gate = true;
    }
    epilogue
}
