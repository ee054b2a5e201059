//! Tests of TensileLite's dialect.

use tensile_core::index::IndexNode as Tree;
use tensile_core::{
    ActivationKind, Axis, DataType, ElementTypes, EpilogueType, InputRounding, Operand,
    WorkDistribution, XcdMapping,
};

use super::*;

const MATRIX: &str = "MatrixInstruction: [16, 16, 16, 1, 1, 2, 2, 2, 2], DepthU: 32";
const ENDING: &str = "- null\n- null\n- DeviceEfficiency\n- GridBased\n";

/// Logic as TensileLite writes it.
pub const WRITTEN: &str = "\
- {MinimumRequiredVersion: 4.33.0}
- aquavanjaram
- {Architecture: gfx942, CUCount: 80}
- [Device 74a0]
- {Batched: true, DataType: 4, DataTypeA: 11, DestDataType: 4, ComputeDataType: 0, UseBias: 1,
   BiasDataTypeList: [0, 4], Activation: true, ActivationType: hipblaslt_all, UseScaleAB: Scalar}
- - {DepthU: 32, MatrixInstruction: [16, 16, 16, 1], MIBlock: [16, 16, 16, 1, 1, 1], StreamK: 0,
     MIWaveGroup: [2, 2], MIWaveTile: [2, 1], GlobalReadVectorWidthA: 8, GlobalSplitU: 2,
     WorkGroupMappingXCC: 8, WorkGroupMappingXCCGroup: 80, StaggerUStride: 256, NonTemporal: 3}
- [2, 3, 0, 1]
- [[[64, 64, 1, 64], [0, 0.0]]]
- null
- null
- DeviceEfficiency
- Equality
";

fn text(processor: &str, problem: &str, solution: &str, ending: &str) -> String {
    format!(
        "- {{}}\n- x\n- {processor}\n- []\n- {{Batched: true, {problem}}}\n- [{{{solution}}}]\n\
         - [2, 3, 0, 1]\n- [[[64, 64, 1, 64], [0, 1]]]\n{ending}"
    )
}

fn entry(problem: &str, solution: &str) -> Result<LogicSolution> {
    // Merged keys yield to a map's own.
    let problem = format!("<<: {{DataType: h, HighPrecisionAccumulate: true}}, {problem}");
    let solution = format!("<<: {{{MATRIX}}}, {solution}");
    let text = text("gfx942", &problem, &solution, ENDING);
    parse(&text)?.solutions.remove(0)
}

fn epilogue(problem: &str) -> EpilogueType {
    entry(problem, "").unwrap().kernel.problem.epilogue
}

#[test]
fn the_library_type_or_a_key_identifies_the_dialect() {
    use Dialect::{Lite, Tensile};
    for (problem, solution, ending, expected) in [
        ("", "", "", Tensile),
        ("", "StreamK: 0, VectorWidthA: 1", "", Tensile),
        ("", "", ENDING, Lite),
        ("UseBias: 0", "", "", Lite),
        ("", "GlobalReadVectorWidthB: 4", "", Lite),
        ("", "StreamK: 3", "", Lite),
        ("", "GlobalLoadVectorWidthA: 4, CUCount: 8", "", Tensile),
    ] {
        let problem = format!("DataType: s, {problem}");
        let solution = format!("DepthU: 8, {solution}");
        let logic = parse(&text("gfx942", &problem, &solution, ending)).unwrap();
        assert_eq!(logic.variant.abi, expected.abi(), "{problem} {solution}");
        let entry = logic.solutions[0].as_ref().unwrap();
        assert_eq!(entry.record.size_mapping.native_abi, expected == Lite);
    }
}

#[test]
fn a_type_number_means_what_the_dialect_and_the_processor_make_it() {
    use DataType::*;
    for (processor, number, ending, expected) in [
        ("gfx942", 11, "", [Bf8, Bf8]),
        ("gfx942", 11, ENDING, [F8, F8]),
        ("gfx942", 14, ENDING, [Bf8, F8]),
        ("gfx950", 16, ENDING, [Bf8Ocp, Bf8Ocp]),
        ("gfx1201", 17, ENDING, [F8Ocp, Bf8Ocp]),
    ] {
        let problem = format!("DataType: {number}, DestDataType: 0");
        let logic = parse(&text(processor, &problem, "DepthU: 8", ending)).unwrap();
        assert_eq!([logic.problem.types.a, logic.problem.types.b], expected);
    }
    let text = text("gfx942", "DataType: 11, DestDataType: 0", MATRIX, ENDING);
    let borrowed = Logic::parse_for(Path::new("x"), &text, Some(Processor::Gfx950)).unwrap();
    assert_eq!(borrowed.problem.types, ElementTypes::new(F8Ocp, F32, F32));
}

#[test]
fn inputs_are_rounded_only_where_widening_does_not_give_the_math_types() {
    use DataType::*;
    for (keys, stored, rounding) in [
        ("DataTypeA: f8", [F8, F16], InputRounding::Exact),
        ("DataTypeB: s", [F16, F32], InputRounding::To([F16; 2])),
        (
            "DataType: 13, DataTypeA: h, DataTypeB: h, DestDataType: h",
            [F16; 2],
            InputRounding::To([F8, Bf8]),
        ),
        (
            "DataType: s, F32XdlMathOp: 10",
            [F32; 2],
            InputRounding::Xf32,
        ),
    ] {
        let problem = entry(keys, "").unwrap().kernel.problem;
        let found = ([problem.types.a, problem.types.b], problem.input_rounding);
        assert_eq!(found, (stored, rounding), "{keys}");
    }
}

#[test]
fn activations_are_those_of_the_set_that_the_kernel_can_have() {
    use ActivationKind::*;
    let integers = "DataType: i8, DestDataType: i32";
    for (keys, expected) in [
        (
            "ActivationType: hipblaslt_all",
            &[None, Relu, Gelu, Sigmoid, Silu, Clamp][..],
        ),
        (
            "ActivationType: all, Gradient: true",
            &[None, GeluGradient, ReluGradient],
        ),
        ("ActivationType: all, Activation: false", &[]),
        ("ActivationType: none, Activation: true", &[]),
        ("ActivationType: Silu", &[Silu]),
        ("ActivationType: [gelu, relu]", &[None, Relu, Gelu]),
        (
            &format!("ActivationType: all, {integers}"),
            &[None, Abs, Relu, ClippedRelu, LeakyRelu, Clamp],
        ),
    ] {
        assert_eq!(epilogue(keys).activations, expected, "{keys}");
    }
}

#[test]
fn a_bias_is_added_or_under_gradient_is_summed() {
    let added = epilogue("UseBias: 3, UseScaleAlphaVec: 2, UseE: true, BiasSrc: A");
    assert_eq!(added.bias_types, [DataType::F32, DataType::F16]);
    assert_eq!(added.bias_axes, [Axis::M, Axis::N]);
    assert_eq!(added.alpha_axes, [Axis::N]);
    assert_eq!(added.auxiliary, Some(DataType::F16));
    assert_eq!(added.bias_gradient, None);
    let summed = epilogue("UseBias: 1, Gradient: true, BiasSrc: B, BiasDataTypeList: [7]");
    assert_eq!(summed.bias_types, [DataType::Bf16]);
    assert_eq!(summed.bias_gradient, Some(Operand::B));
    assert!(summed.bias_axes.is_empty() && !summed.gradient && summed.auxiliary.is_none());
}

#[test]
fn solutions_that_differ_in_how_they_split_have_one_kernel() {
    let [four, nine] = [
        "GlobalSplitU: 4, GlobalSplitUAlgorithm: SingleBuffer",
        "GlobalSplitU: 9, GlobalSplitUAlgorithm: MultipleBufferSingleKernel",
    ]
    .map(|keys| entry("", keys).unwrap());
    assert_eq!(four.kernel, nine.kernel);
    assert_eq!(nine.record.size_mapping.global_split_u, 9);
    let least = Predicate::GlobalSplitUCheckMinK { value: 9 * 32 };
    assert!(nine.record.problem_predicate.terms().contains(&&least));
}

#[test]
fn the_launch_follows_its_keys() {
    use WorkDistribution::*;
    for (keys, distribution, xcds, chunk) in [
        (
            "GlobalSplitU: 0, WorkGroupMappingXCCGroup: 32",
            DataParallel,
            1,
            None,
        ),
        ("GlobalSplitU: 2, WorkGroupMappingXCC: 8", SplitK, 8, None),
        (
            "WorkGroupMappingXCC: 4, WorkGroupMappingXCCGroup: 304",
            DataParallel,
            4,
            Some(304),
        ),
        (
            "StreamK: 2, GlobalSplitU: 2, StreamKXCCMapping: 6",
            StreamK,
            6,
            None,
        ),
    ] {
        let kernel = entry("", keys).unwrap().kernel;
        assert_eq!(kernel.distribution, distribution, "{keys}");
        assert_eq!(kernel.xcd_mapping, XcdMapping { xcds, chunk }, "{keys}");
    }
}

#[test]
fn a_written_solution_has_its_wave_tile_apart_from_the_instruction() {
    let written = "MatrixInstruction: [16, 16, 4, 4], MIBlock: [16, 16, 4, 4, 4, 1], ThreadTile: [1, 1], \
                   MIWaveTile: [2, 3], MIWaveGroup: [1, 4], WorkGroup: [64, 4, 1]";
    let short = "MatrixInstruction: [16, 16, 4, 4, 4, 2, 3, 1, 4]";
    let [written, short] = [written, short].map(|keys| entry("", keys).unwrap().kernel);
    assert_eq!(written.macro_tile, [128, 192]);
    assert_eq!(written, short);
}

#[test]
fn free_size_logic_needs_no_table() {
    let ending = ENDING.replace("GridBased", "FreeSize");
    let text = text("gfx942", "DataType: s", "", &ending);
    let logic = parse(&text.replace("[[[64, 64, 1, 64], [0, 1]]]", "null")).unwrap();
    assert_eq!(logic.selection[0].library, Tree::Single { index: 0 });
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    for (problem, solution, message) in [
        ("Sparse: 3", "", "`Sparse`"),
        (
            "Sparse: 1, MetadataLayout: 1",
            "",
            "`MetadataLayout` is not supported",
        ),
        ("DataTypeA: 9", "", "but for 9 (i64)"),
        (
            "DataTypeA: d",
            "",
            "`DataTypeA` is f64, which no kernel converts",
        ),
        ("ActivationType: mish", "", "expected one of none, abs"),
        ("ActivationType: dgelu", "", "dgelu needs `Gradient: true`"),
        (
            "ActivationType: relu, Gradient: true",
            "",
            "relu is not a gradient",
        ),
        (
            "ActivationType: gelu, DataType: d",
            "",
            "when computing in f64",
        ),
        (
            "OutputAmaxD: true, DataTypeAmaxD: h",
            "",
            "`DataTypeAmaxD` is not",
        ),
        ("UseBias: 4", "", "from 0 to 3"),
        ("", "KernelLanguage: Source", "set it to Assembly"),
        ("", "PersistentKernel: 1", "use `StreamK`"),
        (
            "",
            "WorkGroupMappingXCC: 8, WorkGroupMappingXCCGroup: 12",
            "multiple of the 8",
        ),
    ] {
        let error = entry(problem, solution).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
