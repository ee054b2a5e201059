//! `tensile build`.

use std::collections::BTreeSet;

use tensile_build::folder::{FolderOptions, IndexLayout};
use tensile_core::index::{Index, IndexNode};
use tensile_core::{Batching, DataType, ElementTypes};

use crate::folder::{Folder, assert_has};

const SGEMM: &str = "build --target=gfx1030 --only-types=s";

#[test]
fn a_container_needs_no_logic_and_inspect_gives_the_terms_of_its_choice() {
    let folder = Folder::new();
    folder.succeeds(&format!("{SGEMM} blas.tensile"));
    let printed =
        folder.succeeds("inspect blas.tensile --device=sim:gfx1030 --gemm=s,NT,32,32,1000000");
    for word in ["closed-form estimates", "reduction", "rule: Model"] {
        assert_has(&printed, word);
    }
}

#[test]
fn a_library_for_rocblas_has_rows_that_split_a_long_sum() {
    let folder = Folder::new();
    folder.succeeds(&format!("{SGEMM} --for=rocblas out"));
    assert!(
        folder
            .path("out/library/TensileLibrary_lazy_gfx1030.dat")
            .exists()
    );
    let splits = |sizes: &str| {
        let printed = folder.succeeds(&format!(
            "inspect out --device=sim:gfx1030 --gemm=s,NN,{sizes}"
        ));
        printed.contains("k split")
    };
    assert!(splits("32,32,100000") && !splits("4096,4096,4096"));
}

#[test]
fn rocblas_can_reach_every_default_kernel() {
    let folder = Folder::new();
    folder.succeeds(&format!("{SGEMM} --for=rocblas out"));
    let name = "out/library/TensileLibrary_Type_SS_Contraction_l_Ailk_Bljk_Cijk_Dijk_gfx1030.dat";
    let index = Index::from_msgpack(&std::fs::read(folder.path(name)).unwrap()).unwrap();
    let all = BTreeSet::from_iter(index.solutions.iter().map(|solution| solution.index));
    assert_eq!(in_rows(&index.library), all);
}

#[test]
fn rocblas_gets_the_alternative_f16_on_the_card_that_flushes_subnormals() {
    let folder = Folder::new();
    // The command cannot leave out transposes and kinds of batch, which makes this eight times as quick.
    let options = FolderOptions {
        layout: IndexLayout::Lazy,
        default_kernels: true,
        ..Default::default()
    };
    tensile_build::Builder::new()
        .target("gfx90a")
        .only_types(ElementTypes::new(
            DataType::F16,
            DataType::F16,
            DataType::F32,
        ))
        .only_transposes(false, true)
        .only_batching(Batching::Strided)
        .cache_dir(folder.path("cache"))
        .create_library(&folder.path("out"), &options, &|_| {})
        .unwrap();
    for (types, file) in [
        ("hhs-alt", "HPA_Fp16Alt_"),
        ("hhs-alt-rnz", "HPA_Fp16AltRnz_"),
    ] {
        let printed = folder.succeeds(&format!(
            "verify out --device=sim:gfx90a --gemm={types},NT,33,18,35"
        ));
        assert!(printed.contains(file), "{printed}");
    }
}

fn in_rows(node: &IndexNode) -> BTreeSet<u32> {
    match node {
        IndexNode::Problem { rows } => rows.iter().flat_map(|row| in_rows(&row.library)).collect(),
        IndexNode::Matching(table) => table.table.iter().map(|row| row.index).collect(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_file_that_is_no_container_is_not_replaced() {
    let folder = Folder::new();
    folder.write("notes.txt", "mine");
    folder.fails(&format!("{SGEMM} notes.txt"), &["notes.txt"]);
    assert_eq!(folder.read("notes.txt"), "mine");
}
