//! Tests how the builder's settings and the logic determine a library.

use std::fs;

use tensile_build::{Batching, Builder, DataType, ElementTypes, ErrorKind};
use tensile_core::index::{Index, IndexNode};

use crate::project::Project;

/// Returns the macro tile's size along m for each row's solution.
fn tiles_of_rows(part: &Index) -> Vec<u32> {
    let IndexNode::Problem { rows } = &part.library else {
        panic!("no rows")
    };
    let IndexNode::Sorted { columns } = &rows[0].library else {
        panic!("no table")
    };
    let solution = |index| part.solutions.iter().find(|x| u64::from(x.index) == index);
    (columns.solutions.0.iter())
        .map(|&index| solution(index).unwrap().size_mapping.macro_tile[0])
        .collect()
}

#[test]
fn filters_choose_by_type_transpose_and_batching() {
    let project = Project::new();
    project.add("s.yaml", "gfx1030", "DataType: s", &[("", 1)]);
    let (transposed, pointers) = (
        "DataType: s, TransposeA: true",
        "DataType: d, StridedBatched: false",
    );
    project.add("s_tt.yml", "gfx1030", transposed, &[("", 1); 2]);
    project.add("d.YAML", "gfx1030", pointers, &[("", 1); 4]);
    let solutions = |builder: &Builder| builder.compile_with_summary("x").map(|x| x.solutions);
    let all = || project.builder("gfx1030");
    assert_eq!(solutions(&all()), Ok(7));
    let f32 = ElementTypes::uniform(DataType::F32);
    assert_eq!(solutions(all().only_types(f32)), Ok(3));
    assert_eq!(solutions(all().only_transposes(false, true)), Ok(5));
    assert_eq!(solutions(all().only_batching(Batching::Pointers)), Ok(4));
    let mut none = all();
    none.only_batching(Batching::Pointers);
    let error = solutions(none.only_transposes(true, true));
    assert!(error.unwrap_err().to_string().contains("widen the filters"));
}

#[test]
fn equal_kernels_are_built_once() {
    let project = Project::new();
    let a = [("", 1), ("LdsPadA: 2", 1), ("DepthU: 8", 1)];
    project.add("a.yaml", "gfx1030", "DataType: s", &a);
    let b = [("AssertSizeEqual: {0: 8}", 1)];
    project.add("b.yaml", "gfx1030", "DataType: s", &b);
    let builder = project.builder("gfx1030");
    let summary = builder.compile_with_summary("x").unwrap();
    assert_eq!((summary.solutions, summary.kernels), (4, 2));
}

#[test]
fn a_budget_keeps_what_serves_the_table_and_every_row() {
    let project = Project::new();
    let solutions = [
        ("ThreadTile: [1, 1]", 2),
        ("ThreadTile: [2, 2]", 1),
        ("ThreadTile: [6, 8]", 1),
        ("ThreadTile: [7, 8], AssertFree0ElementMultiple: 4", 4),
        ("ThreadTile: [8, 8]", 0),
    ];
    project.add("s.yaml", "gfx1030", "DataType: s", &solutions);
    // The winner of most rows cannot replace the others, which accept any m.
    for (budget, tiles) in [
        (2, [8, 8, 8, 48, 48, 48, 48, 48]),
        (9, [8, 8, 16, 48, 56, 56, 56, 56]),
    ] {
        let mut builder = project.builder("gfx1030");
        builder.kernel_budget(budget).compile("x");
        let part = &project.sub_libraries()[0];
        assert_eq!(
            (part.solutions.len(), tiles_of_rows(part)),
            (budget.min(4), tiles.to_vec())
        );
    }
    project.builder("gfx1030").kernel_budget(1).compile("x");
    assert_ne!(tiles_of_rows(&project.sub_libraries()[0])[0], 56);
}

#[test]
fn borrowed_logic_is_used_without_the_types_that_the_target_does_not_support() {
    let project = Project::new();
    let matrix = |k| format!("MatrixInstruction: [16, 16, {k}, 1, 1, 1, 1, 1, 1], DepthU: 16");
    project.add("s.yaml", "gfx942", "DataType: s", &[(&matrix(4), 1)]);
    let float8 =
        "DataType: f8n, DestDataType: s, ComputeDataType: s, HighPrecisionAccumulate: true";
    let deep = matrix(32).replace("DepthU: 16", "DepthU: 32");
    project.add("x.yaml", "gfx942", float8, &[(&deep, 1)]);
    let summary = project.builder("gfx950").compile_with_summary("x").unwrap();
    let notices = summary.notices.join("\n");
    assert!(
        notices.contains("gfx950 has no logic of its own; using gfx942's"),
        "{notices}"
    );
    assert!(notices.contains("that need it are left out"), "{notices}");
    assert_eq!(tiles_of_rows(&project.sub_libraries()[0]), [16]);

    // A card's own logic must build.
    project.add("x.yaml", "gfx950", float8, &[(&deep, 1)]);
    let error = project.builder("gfx950").try_compile("x").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Solution);
}

#[test]
fn each_epilogue_has_a_sub_library_and_the_simplest_is_tried_first() {
    let project = Project::new();
    for (name, keys) in [
        ("a", "UseBias: 1, ActivationType: all"),
        ("b", "UseBias: 1, GroupedGemm: true"),
        ("c", "UseBias: 1, ActivationType: hipblaslt_all"),
        ("d", "UseBias: 1"),
        ("e", "UseBias: 0"),
        ("f", "UseBeta: true"),
    ] {
        let problem = format!("DataType: s, {keys}");
        project.add(&format!("{name}.yaml"), "gfx90a", &problem, &[("", 1)]);
    }
    project.builder("gfx90a").try_compile("x").unwrap();
    let indices = project.indices();
    let mut tried = Vec::new();
    let root = &indices["TensileLibrary_lazy_gfx90a.dat"];
    placeholders(&root.library, &mut tried);
    let features = tried.iter().map(|name| {
        let solution = &indices[&format!("{name}.dat")].solutions[0];
        let stored = &solution.problem_type;
        let counts = [
            stored.epilogue.bias_axes.len(),
            stored.epilogue.activations.len(),
        ];
        (
            solution.size_mapping.native_abi,
            stored.grouped_gemm,
            counts,
        )
    });
    let expected = [
        (false, false, [0, 0]),
        (true, false, [0, 0]),
        (true, false, [1, 0]),
        (true, false, [1, 6]),
        (true, false, [1, 13]),
        (true, true, [1, 0]),
    ];
    assert_eq!(features.collect::<Vec<_>>(), expected);
}

#[test]
fn a_folder_of_both_dialects_is_refused() {
    let project = Project::new();
    let build = || {
        let (out, options) = (project.path("out"), Default::default());
        let built = project
            .builder("gfx90a")
            .create_library(&out, &options, &|_| {});
        built.map(drop).map_err(|error| error.to_string())
    };
    let fused = "DataType: s, UseBias: 1";
    project.add("fused.yaml", "gfx90a", fused, &[("", 1)]);
    assert_eq!(build(), Ok(()));
    project.add("plain.yaml", "gfx90a", "DataType: s", &[("", 1)]);
    let error = build().unwrap_err();
    for part in ["fused.yaml is in TensileLite's dialect", "`tensile build`"] {
        assert!(error.contains(part), "{error}");
    }
}

/// Collects the names of the sub-libraries, in the order in which a root tries them.
fn placeholders(node: &IndexNode, names: &mut Vec<String>) {
    match node {
        IndexNode::Hardware { rows } | IndexNode::Problem { rows } => {
            rows.iter()
                .for_each(|row| placeholders(&row.library, names));
        }
        IndexNode::ProblemMap { map, .. } => {
            map.values().for_each(|node| placeholders(node, names))
        }
        IndexNode::Placeholder { value } => names.push(value.clone()),
        _ => {}
    }
}

#[test]
fn two_helpers_of_one_name_are_refused() {
    let project = Project::new();
    let split = "GlobalSplitU: 2, _GlobalAccumulation: SingleBuffer, DepthU: 8";
    project.add("h.yaml", "gfx1030", "DataType: h", &[(split, 1)]);
    let hhs = "DataType: h, HighPrecisionAccumulate: true";
    project.add("hhs.yaml", "gfx1030", hhs, &[(split, 1)]);
    let error = project.builder("gfx1030").try_compile("x").unwrap_err();
    for word in ["/h.yaml", "/hhs.yaml", "Cijk_H_GA"] {
        assert!(error.to_string().contains(word), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn links_stray_files_and_other_targets_files_change_nothing() {
    let project = Project::new();
    project.add("s.yaml", "gfx1030", "DataType: s", &[("", 1)]);
    project.builder("gfx1030").compile("x");
    let (logic, library) = (project.path("logic"), project.path("out/x.tensile"));
    let written = || library.metadata().unwrap().modified().unwrap();
    let before = written();
    for (link, to) in [
        ("again.yaml", "s.yaml"),
        ("loop", "."),
        ("dangling", "gone"),
        (".#s.yaml", "gone"),
    ] {
        std::os::unix::fs::symlink(to, logic.join(link)).unwrap();
    }
    fs::write(logic.join("README.md"), "[").unwrap();
    fs::write(logic.join("._s.yaml"), [0xff]).unwrap();
    fs::write(logic.join("other.yaml"), "- {}\n- x\n- gfx906\n- [unread\n").unwrap();
    project.builder("gfx1030").compile("x");
    assert_eq!(written(), before);
}
