mod current;
mod lite;
mod slips;

use tensile_core::index::Predicate;
use tensile_core::{Accumulation, Language, MatrixTiling};

use super::keys::{KeyClass, KeySet};
use super::*;

/// Logic as Tensile writes it.
const WRITTEN: &str = "\
- {MinimumRequiredVersion: 4.33.0}
- test
- {Architecture: gfx90a, CUCount: 104}
- [Device 0050]
- Batched: true
  ComputeDataType: 0
  DataType: 4
  HighPrecisionAccumulate: true
  TransposeB: false
- - AssertSizeLessThan: {1: 65}
    DepthU: 32
    GlobalSplitU: 3
    GlobalSplitUAlgorithm: MultipleBuffer
    KernelLanguage: Assembly
    MacroTile0: 128
    MatrixInstruction: [32, 32, 8, 1]
    ThreadTile: &id001 [2, 32]
    WorkGroup: [64, 4, 1]
  - DepthU: 8
    ThreadTile: *id001
- [2, 3, 0, 1]
- - - [128, 64, 1, 256, 128, 128, 128, 256]
    - [0, 12.5]
- null
- null
- DeviceEfficiency
";

const TREES: &str = "\
ArchitectureName: gfx90a
LibraryType: DecisionTree
PerfMetric: ExperimentalDTree
ProblemType: {DataType: 1, Batched: true}
Solutions: [{DepthU: 8, ProblemType: derive}, {DepthU: 4}]
Library:
- fallback: 1
  features: [{index: 0, type: FreeSizeA}, {type: Tile0Granularity, value: 0.5}]
  region: [{index: 0, type: SizeInRange, value: {min: 64}}]
  trees:
  - solution: 0
    tree: [{featureIdx: 1, nextIdxGT: -1, nextIdxLTE: -2, threshold: 1}]
";

fn parse(text: &str) -> Result<Logic> {
    Logic::parse(Path::new("x.yaml"), text)
}

/// Returns the first solution, with these keys added or replaced.
fn solution_with(keys: &str) -> Result<LogicSolution> {
    let mut text = WRITTEN.to_owned();
    for entry in keys.split("; ") {
        let key = format!("    {}:", entry.split(':').next().unwrap());
        let line = format!("    {entry}\n");
        text = match text.split_inclusive('\n').find(|x| x.starts_with(&key)) {
            Some(old) => text.replacen(old, &line, 1),
            None => text.replace("  - DepthU: 8", &format!("{line}  - DepthU: 8")),
        };
    }
    parse(&text)?.solutions.remove(0)
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let meaning = |text: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let logic = Logic::read(file.path()).unwrap();
        let entries = logic.solutions.into_iter().map(Result::unwrap);
        let entries: Vec<_> = entries.map(|entry| (entry.kernel, entry.record)).collect();
        (logic.hardware, logic.variant, entries, logic.selection)
    };
    let expected = meaning(WRITTEN);
    for (from, to) in [
        ("\n", "\r\n"),
        ("\n", "  # a comment\n\n"),
        ("- {Min", "\u{feff}---\n- {Min"),
        ("DeviceEfficiency\n", "DeviceEfficiency\n...\n"),
        ("\n- null\n- null\n- DeviceEfficiency\n", ""),
        ("true", "True"),
        ("true", "1"),
        ("false", "no"),
        ("gfx90a", "GFX90A"),
        ("Assembly", "assembly"),
        (" DataType: 4", " DataType: Half"),
        ("  ComputeDataType: 0\n", ""),
        ("DepthU: 32", "DepthU: \"32\""),
        (
            "DepthU: 32\n    GlobalSplitU: 3",
            "GlobalSplitU: 3.0\n    DepthU: 32",
        ),
        ("[64, 4, 1]", "\n    - 64\n    - 4\n    - 1"),
        ("[32, 32, 8, 1]", "[32, 32, 8, 1, 1, 2, 1, 2, 2]"),
        (", 128, 128, 128, 256]", "]"),
        (
            ", 64, 1, 256, 128, 128, 128, 256]",
            ",64,1,256,128,128,128,256]",
        ),
        ("[128, 64, 1, 256, 128,", "[128,64, 1, 256,128,"),
        ("    DepthU: 32\n", "    DepthU: 32\n    DepthU: 32.0\n"),
    ] {
        assert!(WRITTEN.contains(from));
        assert_eq!(meaning(&WRITTEN.replace(from, to)), expected, "{to}");
    }
}

#[test]
fn what_is_missing_takes_upstreams_default_or_is_derived() {
    let logic = parse(WRITTEN).unwrap();
    let [matrix, plain] = [0, 1].map(|position| logic.solutions[position].clone().unwrap());
    let tiling = MatrixTiling {
        shape: [32, 32, 8],
        blocks: [1, 1],
        waves: [2, 2],
        wave_tile: [2, 1],
        source_swap: false,
    };
    assert_eq!(matrix.kernel.matrix, Some(tiling));
    assert_eq!(matrix.kernel.macro_tile, [128, 64]);
    assert_eq!(matrix.record.size_mapping.workspace_size_per_elem_c, 12);
    let least = Predicate::GlobalSplitUCheckMinK { value: 768 };
    assert!(matrix.record.problem_predicate.terms().contains(&&least));
    let kernel = plain.kernel;
    assert_eq!(kernel.language, Language::Source);
    assert_eq!(kernel.macro_tile, [32, 512]);
    assert_eq!(kernel.work_group_mapping, 8);
    assert_eq!(kernel.inputs.map(|input| input.load_width), [1, 2]);
    assert_eq!(kernel.stagger.map(|x| (x.mapping, x.shift)), Some((0, 4)));
}

#[test]
fn a_stored_workspace_size_is_never_too_small() {
    let entry = solution_with("_GlobalAccumulation: MultipleBuffer; _WorkspaceSizePerElemC: 1");
    let mapping = entry.unwrap().record.size_mapping;
    assert_eq!(mapping.workspace_size_per_elem_c, 12);
}

#[test]
fn a_stored_accumulation_may_neither_lower_the_precision_nor_change_the_algorithm() {
    for (stored, cause) in [
        ("null", "would sum in f16 instead of f32"),
        ("false", "would sum in f16 instead of f32"),
        ("SingleBuffer", "contradicts `GlobalSplitUAlgorithm"),
        ("true", "contradicts `GlobalSplitUAlgorithm"),
    ] {
        let error = solution_with(&format!("_GlobalAccumulation: {stored}")).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    let accumulation = |keys| {
        solution_with(keys)
            .unwrap()
            .kernel
            .distribution
            .accumulation()
    };
    let flag = "_GlobalAccumulation: true; GlobalSplitUAlgorithm: SingleBuffer";
    assert_eq!(accumulation(flag), Accumulation::SingleBuffer);
    let unsplit = "_GlobalAccumulation: null; GlobalSplitU: 1";
    assert_eq!(accumulation(unsplit), Accumulation::Direct);
}

#[test]
fn as_in_rocblas_an_f32_solution_that_stores_no_accumulation_adds_into_d() {
    let text = (WRITTEN.replace(" DataType: 4", " DataType: 0")).replace(
        "    MacroTile0",
        "    _GlobalAccumulation: null\n    MacroTile0",
    );
    let solution = parse(&text).unwrap().solutions.remove(0).unwrap();
    let accumulation = solution.kernel.distribution.accumulation();
    assert_eq!(accumulation, Accumulation::Direct);
}

#[test]
fn a_left_over_shift_or_load_width_yields_to_its_parameter() {
    // A K tile has 64 bytes, or 48.
    for (keys, expected) in [
        ("_staggerStrideShift: 2; StaggerUStride: 1024", 4),
        ("_staggerStrideShift: 2; StaggerUStride: 128", 1),
        ("_staggerStrideShift: 2; StaggerUStride: 256; DepthU: 24", 2),
        ("_staggerStrideShift: 5", 5),
    ] {
        let stagger = solution_with(keys).unwrap().kernel.stagger.unwrap();
        assert_eq!(stagger.shift, expected, "{keys}");
    }
    let keys = "FractionalLoad: 1; GlobalLoadVectorWidthA: 8; GlobalReadVectorWidth: 4";
    assert_eq!(solution_with(keys).unwrap().kernel.inputs[0].load_width, 4);
}

#[test]
fn the_index_gets_the_least_sizes_that_upstream_derives() {
    use Predicate::{GlobalSplitUCheckMinK, LeadingFree0SizesGreaterOrEqual};
    for (keys, term) in [
        (
            "GlobalLoadVectorWidthA: 4",
            LeadingFree0SizesGreaterOrEqual { value: 4 },
        ),
        (
            "GlobalLoadVectorWidthA: 4; GlobalReadVectorWidth: 8",
            LeadingFree0SizesGreaterOrEqual { value: 8 },
        ),
        (
            "GlobalReadVectorWidth: 8; DepthU: 8",
            LeadingFree0SizesGreaterOrEqual { value: 4 },
        ),
        (
            "GlobalLoadVectorWidthA: 1; GlobalReadVectorWidth: 8; FractionalLoad: 1",
            LeadingFree0SizesGreaterOrEqual { value: 2 },
        ),
        (
            "GlobalSplitU: 1; _GlobalAccumulation: false",
            GlobalSplitUCheckMinK { value: 256 },
        ),
    ] {
        let predicate = solution_with(keys).unwrap().record.problem_predicate;
        assert!(predicate.terms().contains(&&term), "{keys}");
    }
}

#[test]
fn an_unknown_key_is_reported_and_one_that_changes_the_result_is_refused() {
    let logic =
        parse(&WRITTEN.replace("    DepthU: 32\n", "    DepthU: 32\n    Novelty: 4\n")).unwrap();
    assert_eq!(logic.unknown_keys, [("`Novelty`".into(), 12)]);
    assert!(solution_with("StreamK: 0; AssertNew: false").is_ok());
    for key in [
        "StreamK: 2; GlobalLoadVectorWidthA: 2",
        "AssertNew: 4",
        "ProblemType: {DataType: 4, UseBias: 1}",
    ] {
        let error = solution_with(key).unwrap_err().to_string();
        assert!(
            error.starts_with("x.yaml:19: solution 0: ") && error.contains("not supported"),
            "{error}"
        );
    }
}

#[test]
fn errors_name_their_line_and_cause() {
    for (from, to, message) in [
        ("gfx90a", "vega", "x.yaml:3: unknown architecture `vega`"),
        (
            " DataType: 4",
            " DataType: 14",
            "x.yaml:7: `DataType`: expected a data type",
        ),
        (
            "ComputeDataType: 0",
            "ComputeDataType: 1",
            "computed in f64, is not a type",
        ),
        (
            "Tile0: 128",
            "Tile0: 64",
            "x.yaml:15: solution 0: `MacroTile0` contradicts",
        ),
        (
            "[64, 4, 1]",
            "[64, 0, 1]",
            "x.yaml:18: solution 0: `WorkGroup`: expected a number from 1",
        ),
        (
            "    DepthU: 32\n",
            "",
            "x.yaml:10: solution 0: `DepthU` is missing",
        ),
        (
            "{1: 65}",
            "{7: 65}",
            "x.yaml:10: solution 0: `AssertSizeLessThan`",
        ),
        (
            "[0, 12.5]",
            "[2, 12.5]",
            "x.yaml:23: expected the position of one of the file's 2",
        ),
        ("DeviceEfficiency", "\"a\\ncargo:x\"", "found `a\\ncargo:x`"),
        (WRITTEN, "name: other\n", "x.yaml:1: expected logic"),
        (WRITTEN, "", "x.yaml:1: expected logic"),
        (
            "nextIdxGT: -1",
            "nextIdxGT: 0",
            "x.yaml:12: each node of a tree",
        ),
        ("FreeSizeA", "Luck", "x.yaml:8: unknown variant `Luck`"),
    ] {
        let text = [TREES, WRITTEN][usize::from(WRITTEN.contains(from))];
        let logic = parse(&text.replace(from, to));
        let solution = logic.and_then(|mut logic| logic.solutions.remove(0));
        let error = solution.unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_gemm_without_a_batch_index_may_have_rocblas_order_of_three() {
    use tensile_core::index::{IndexNode, Property};

    let text = WRITTEN
        .replace("Batched: true", "Batched: false")
        .replace("[2, 3, 0, 1]", "[2, 0, 1]")
        .replace("[128, 64, 1, 256,", "[128, 64, 256,");
    let logic = parse(&text).unwrap();
    assert_eq!(logic.problem.output_rank, 2);
    let IndexNode::Matching(table) = &logic.selection[0].library else {
        panic!("{:?} is no table", logic.selection);
    };
    // The 0 marks n as a batch index, which Euclidean distances leave out.
    let m = Property::FreeSizeA { index: 0 };
    let k = Property::BoundSize { index: 0 };
    assert_eq!(table.properties, [m, k]);
    assert_eq!(table.table[0].key, [128, 256]);
}

#[test]
fn an_index_order_that_repeats_an_index_is_refused() {
    let text = WRITTEN.replace("[2, 3, 0, 1]", "[2, 2, 0, 1]");
    let error = parse(&text).unwrap_err().to_string();
    assert!(
        error.contains("x.yaml:21: expected the index order"),
        "{error}"
    );
}

#[test]
fn no_number_and_no_damage_makes_the_reader_panic() {
    let words = "0,-1,1,3,1024,65536,4294967295,1e99,[],{},null,x,";
    let words = Vec::from_iter(words.split(','));
    let mut random = fastrand::Rng::with_seed(1);
    let mut read = 0;
    for round in 0..10_000 {
        let nine_numbers = WRITTEN.replace("[32, 32, 8, 1]", "[32, 32, 8, 1, 1, 2, 1, 2, 2]");
        let text = [WRITTEN, TREES, &nine_numbers, lite::WRITTEN][round % 4];
        let mut pieces: Vec<_> = text
            .split_inclusive(|c: char| !c.is_alphanumeric())
            .map(String::from)
            .collect();
        for _ in 0..random.usize(1..5) {
            let at = random.usize(..pieces.len());
            if pieces[at].starts_with(|c: char| c.is_ascii_digit()) || random.u8(..8) == 0 {
                let end = pieces[at].pop().unwrap_or(' ');
                pieces[at] = format!("{}{end}", words[random.usize(..words.len())]);
            }
        }
        read += usize::from(parse(&pieces.concat()).is_ok());
    }
    assert!((3000..9500).contains(&read), "{read} were read");
}

#[test]
fn the_first_lines_give_the_target() {
    let mi200 = Some(LogicTarget::Processor(Processor::Gfx90a));
    assert_eq!(LogicTarget::from_start(&WRITTEN[..100]).map(|x| x.0), mi200);
    assert_eq!(LogicTarget::from_start(&TREES[..30]).map(|x| x.0), mi200);
    assert_eq!(LogicTarget::from_start(&TREES[..23]).map(|x| x.0), None);
    let fallback = LogicTarget::from_start(&WRITTEN.replace("gfx90a", "gfx000")).map(|x| x.0);
    assert_eq!(fallback, Some(LogicTarget::Fallback));
}

#[test]
fn the_manual_lists_every_key_in_its_class() {
    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/internals/logic.md");
    let manual = std::fs::read_to_string(manual).unwrap();
    let sections = [SolutionKey::GROUPS, ProblemKey::GROUPS];
    let places = [
        "solution",
        "TensileLite's solution",
        "problem type",
        "TensileLite's problem type",
    ];
    for (place, section) in places.iter().zip(sections.as_flattened()) {
        let keys: Vec<_> = section.keys().collect();
        for run in keys.chunk_by(|a, b| a.1 == b.1) {
            let class = match run[0].1 {
                KeyClass::Honoured => "honoured",
                KeyClass::Hint => "hint, read",
                KeyClass::Overruled => "hint, overruled",
                KeyClass::Ignored => "ignored",
                KeyClass::OnlyOff => "refused unless off",
            };
            let names: Vec<_> = run.iter().map(|(key, _)| *key).collect();
            let row = format!("| {place} | {class} | `{}` |", names.join("`, `"));
            assert!(
                manual.contains(&row),
                "docs/internals/logic.md should have the line\n{row}"
            );
        }
    }
}

#[test]
fn the_writable_form_means_the_same_in_memory_as_when_written() {
    let path = Path::new("x.yaml");
    for text in [WRITTEN, lite::WRITTEN] {
        let (document, logic) = (Document::parse(text).unwrap(), parse(text).unwrap());
        let file = LogicFile::copy(document.root(), &logic).unwrap();
        let [typed, written] = [file.to_logic(path), parse(&file.to_string())].map(Result::unwrap);
        assert_eq!(format!("{typed:?}"), format!("{written:?}"));
    }
}
