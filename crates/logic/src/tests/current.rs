//! Tests of what TensileLite has added since ROCm 6.4.

use tensile_core::index::{IndexNode, SizeRange};
use tensile_core::{DataType, WorkDistribution};

use super::*;

const TILE: &str = "MatrixInstruction: [16, 16, 16, 1, 1, 2, 2, 2, 2]";

/// Returns a file in the form of a map.
fn map_form(
    processor: &str,
    problem: &str,
    defaults: &str,
    solution: &str,
    ending: &str,
) -> String {
    format!(
        "MinimumRequiredVersion: 5.0.0\nScheduleName: x\nArchitectureName: {processor}\n\
         CUCount: null\nDeviceNames: []\nProblemType: {{Batched: true, {problem}}}\n\
         DefaultSolution: {{{defaults}}}\nSolutions: [{{{solution}}}]\nRangeLogic: null\n{ending}"
    )
}

const EQUALITY: &str =
    "IndexOrder: [2, 3, 0, 1]\nExactLogic: [[[64, 64, 1, 64], [0, 1.0]]]\nLibraryType: Equality\n";

fn entry(processor: &str, defaults: &str, solution: &str) -> Result<LogicSolution> {
    let problem = "DataType: 4, HighPrecisionAccumulate: true";
    let solution = format!("<<: {{{TILE}}}, {solution}");
    parse(&map_form(processor, problem, defaults, &solution, EQUALITY))?
        .solutions
        .remove(0)
}

#[test]
fn a_solution_takes_the_files_defaults_in_both_forms_and_keeps_them_when_copied() {
    let list = format!(
        "- {{MinimumRequiredVersion: 5.0.0}}\n- x\n- gfx942\n- []\n- {{Batched: true, DataType: 0}}\n\
         - [{{{TILE}, StaggerU: 0}}]\n- [2, 3, 0, 1]\n- [[[64, 64, 1, 64], [0, 1.0]]]\n- null\n- null\n\
         - DeviceEfficiency\n- Equality\n- {{DepthU: 128, StaggerU: 8}}\n"
    );
    let solution = format!("{TILE}, StaggerU: 0");
    let map = map_form(
        "gfx942",
        "DataType: 0",
        "DepthU: 128, StaggerU: 8",
        &solution,
        EQUALITY,
    );
    for text in [list, map] {
        let (document, logic) = (Document::parse(&text).unwrap(), parse(&text).unwrap());
        let copy = LogicFile::copy(document.root(), &logic).unwrap();
        for logic in [logic, parse(&copy.to_string()).unwrap()] {
            let kernel = &logic.solutions[0].as_ref().unwrap().kernel;
            assert_eq!((kernel.depth_u, kernel.stagger), (128, None), "{text}");
            assert_eq!(logic.selection[0].predicate, Predicate::EqualityMatching);
        }
    }
}

#[test]
fn the_numbers_of_8_bit_floats_follow_the_files_generation() {
    use DataType::{F8, F8Ocp};
    let upstream = "AssignedDerivedParameters: true";
    for (version, processor, number, other_keys, expected) in [
        ("4.33.0", "gfx942", "11", "", Some(F8)),
        ("4.33.0", "gfx1201", "11", upstream, Some(F8Ocp)),
        ("5.0.0", "gfx1201", "11", upstream, Some(F8)),
        ("4.33.0", "gfx1201", "11", "MacDataTypeA: 11", Some(F8)),
        ("4.33.0", "gfx950", "11", upstream, Some(F8)),
        ("4.33.0", "gfx950", "11", "TotalIndices: 4", Some(F8Ocp)),
        ("4.33.0", "gfx950", "15", "", Some(F8Ocp)),
        ("4.33.0", "gfx950", "f8", "", Some(F8Ocp)),
        ("4.33.0", "gfx950", "F8N", "", Some(F8)),
        ("5.0.0", "gfx942", "F8", "", Some(F8Ocp)),
        ("4.33.0", "gfx950", "11", "", None),
        ("4.33.0", "gfx1201", "11", "", None),
    ] {
        let text = format!(
            "- {{MinimumRequiredVersion: {version}}}\n- x\n- {processor}\n- []\n\
             - {{DataType: {number}, DestDataType: 0, {other_keys}}}\n- []\n- null\n- null\n- null\n- null\n- null\n- FreeSize\n"
        );
        match (parse(&text), expected) {
            (Ok(logic), _) => assert_eq!(Some(logic.problem.types.a), expected, "{text}"),
            (Err(error), None) => {
                assert!(error.to_string().contains("write 15 for OCP"), "{error}")
            }
            (Err(error), _) => panic!("{error}"),
        }
    }
}

#[test]
fn a_range_includes_both_its_ends() {
    let ending = "IndexOrder: [0, 1, 2, 3, 4, 5, 6, 7]\nExactLogic: [[[9, -1, 2, 2, -1, -1, 1, 64], [0, 0.0]]]\nLibraryType: Range\n";
    let text = map_form("gfx950", "DataType: 0", "", "", ending);
    let range = |index, min, max| Predicate::SizeInRange {
        index,
        value: SizeRange { min, max },
    };
    let open = SizeRange::default().max;
    let row = &parse(&text).unwrap().selection[0];
    assert_eq!(
        row.predicate,
        Predicate::all([
            range(0, 9, open),
            range(1, 2, 3),
            range(2, 0, open),
            range(3, 1, 65)
        ])
    );
    assert_eq!(row.library, IndexNode::Single { index: 0 });
    let error = parse(&text.replace("2, 2,", "3, 2,")).unwrap_err();
    assert!(error.to_string().contains("above its largest"), "{error}");
}

#[test]
fn prediction_leaves_the_choice_to_the_model() {
    let ending = "IndexOrder: null\nExactLogic: null\nLibraryType: Prediction\n";
    let logic = parse(&map_form("gfx950", "DataType: 0", "", "", ending)).unwrap();
    assert!(logic.selection.is_empty() && logic.solutions[0].is_ok());
}

#[test]
fn an_architecture_may_be_a_map_in_quotes() {
    let text = lite::WRITTEN.replace(
        "{Architecture: gfx942, CUCount: 80}",
        "'{Architecture: gfx942, CUCount: 80}'",
    );
    assert_eq!(
        parse(&text).unwrap().hardware.unwrap().compute_units,
        Some(80)
    );
    let target = LogicTarget::Processor(Processor::Gfx942);
    assert_eq!(LogicTarget::from_start(&text), Some((target, false)));
}

#[test]
fn what_a_file_leaves_open_follows_from_the_card() {
    use WorkDistribution::*;
    for (keys, distribution, xcds, band) in [
        ("GlobalSplitU: -1, WorkGroupMappingXCC: -1", SplitK, 8, 8),
        ("StreamK: 5, WorkGroupMapping: 0", StreamK, 1, 4),
        ("StreamK: 3, StreamKForceDPOnly: true", DataParallel, 1, 8),
        (
            "TileProcessingStrategy: StreamK, WorkAssignment: Hybrid, PersistentXCCMapping: 4",
            StreamK,
            4,
            8,
        ),
        (
            "TileProcessingStrategy: DataParallel, GlobalSplitU: 0",
            DataParallel,
            1,
            8,
        ),
    ] {
        let entry = entry("gfx950", "TileProcessingStrategy: None", keys).unwrap();
        let kernel = entry.kernel;
        let found = (
            kernel.distribution,
            kernel.xcd_mapping.xcds,
            kernel.work_group_mapping,
        );
        assert_eq!(found, (distribution, xcds, band), "{keys}");
        assert_eq!(
            entry.record.size_mapping.automatic_splits,
            distribution == SplitK
        );
    }
    for (processor, wave_size) in [("gfx950", 64), ("gfx1151", 32)] {
        let kernel = entry(
            processor,
            "WavefrontSize: -1, DepthU: -1",
            "PrefetchGlobalRead: 3",
        )
        .unwrap()
        .kernel;
        assert_eq!((kernel.wave_size, kernel.depth_u), (wave_size, 64));
    }
}

#[test]
fn a_custom_kernel_gets_waves_that_cover_its_macro_tile() {
    let keys = "MatrixInstruction: [16, 16, 32, 1], MIWaveGroup: [4, 4], MIWaveTile: [4, 1], \
                MacroTile0: 64, MacroTile1: 16, DepthU: 16, CustomKernel: {name: x}";
    let kernel = entry("gfx950", "", keys).unwrap().kernel;
    assert_eq!(
        (kernel.macro_tile, kernel.threads(), kernel.depth_u),
        ([64, 16], 256, 64)
    );
    assert!(entry("gfx950", "", &keys.replace("name: x", "generated: true")).is_err());
}

#[test]
fn unsupported_features_are_accepted_only_at_their_neutral_values() {
    let read = |keys| {
        parse(&map_form(
            "gfx1151",
            &format!("DataType: 0, {keys}"),
            "",
            "_Any: 1, LVCMXSA: 2",
            EQUALITY,
        ))
    };
    let neutral =
        "Int4EncodingA: Signed, DataTypeMXSA: 22, UseGateResidual: false, ScaleBlockSizesA: []";
    assert_eq!(read(neutral).unwrap().unknown_keys, []);
    for keys in ["Int4EncodingA: UnsignedBias8", "FusedGemmA2A: true"] {
        assert!(
            read(keys)
                .unwrap_err()
                .to_string()
                .contains("is not supported")
        );
    }
}

#[test]
fn swizzled_block_scales_are_refused() {
    let read = |block: u32, format: &str| {
        let problem = format!("DataType: 21, DestDataType: 0, MXBlockB: {block}");
        let defaults = format!("MXScaleFormat: {format}");
        let solution = "MatrixInstruction: [16, 16, 128, 1, 1, 2, 2, 2, 2]";
        let text = map_form("gfx950", &problem, &defaults, solution, EQUALITY);
        parse(&text).unwrap().solutions.remove(0)
    };
    for format in [
        "Auto",
        "HostPreSwizzle",
        "HostPreSwizzle128x4",
        "InMemorySwizzle",
    ] {
        let error = read(32, format).unwrap_err().to_string();
        assert!(error.contains("set it to NoSwizzle"), "{error}");
        // Without scales, the key means nothing.
        assert!(read(0, format).is_ok());
    }
    assert!(read(32, "Shuffled").is_err());
    assert!(read(32, "NoSwizzle").is_ok());
}

#[test]
fn a_stub_of_a_custom_kernel_names_its_instruction_by_its_block() {
    let solution = "CustomKernelName: fast, MIBlock: [16, 16, 32, 1, 1, 1], MIWaveTile: [4, 2], MIWaveGroup: [2, 2]";
    let text = map_form(
        "gfx950",
        "DataType: 7, HighPrecisionAccumulate: true",
        "",
        solution,
        EQUALITY,
    );
    let kernel = parse(&text).unwrap().solutions.remove(0).unwrap().kernel;
    assert_eq!(kernel.matrix.unwrap().shape, [16, 16, 32]);
    assert_eq!(kernel.macro_tile, [128, 64]);
}

#[test]
fn swizzled_floats_of_6_bits_are_refused() {
    let problem = "DataType: 19, DestDataType: 0, SwizzleTensorA: true, SwizzleLayoutA: Default";
    let solution = "MatrixInstruction: [16, 16, 128, 1, 1, 2, 2, 2, 2]";
    let error = parse(&map_form("gfx950", problem, "", solution, EQUALITY)).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("`SwizzleTensorA` is not supported for"),
        "{error}"
    );
}
