//! The files that release 0.1.0 wrote still open, whole.

use std::fs;
use std::path::Path;

use crate::folder::{Folder, assert_has};

const PLAIN: &str = "--device sim:gfx1030";
const FUSED: &str = "--device sim:gfx90a";

fn released() -> Folder {
    let (folder, root) = (
        Folder::new(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/released"),
    );
    for entry in walkdir::WalkDir::new(&root) {
        let entry = entry.unwrap();
        let copy = folder
            .path("")
            .join(entry.path().strip_prefix(&root).unwrap());
        match entry.file_type().is_dir() {
            true => fs::create_dir_all(copy).unwrap(),
            false => drop(fs::copy(entry.path(), copy).unwrap()),
        }
    }
    folder
}

#[test]
fn its_libraries_and_its_container_multiply() {
    let folder = released();
    assert_has(
        &folder.succeeds(&format!("verify rocblas {PLAIN}")),
        "2 passed, 0 failed",
    );
    for library in ["lite", "fused.tensile"] {
        assert_has(
            &folder.succeeds(&format!("verify {library} {FUSED}")),
            "1 passed, 0 failed",
        );
        let call = "--gemm hhs,TN,32,32,2048 --epilogue bias-m=f16,relu";
        folder.succeeds(&format!("verify {library} {FUSED} {call}"));
    }
}

#[test]
fn its_logic_builds_over_its_library_folder() {
    let folder = released();
    folder.succeeds("create-library --architecture gfx1030 logic rocblas HIP");
    assert!(
        !folder
            .path("rocblas/library/TensileLibrary_lazy_gfx1030.dat")
            .exists()
    );
    assert_has(
        &folder.succeeds(&format!("verify rocblas {PLAIN}")),
        "2 passed, 0 failed",
    );
    folder.succeeds(
        "build --target gfx90a --no-default-kernels --logic run/3_LibraryLogic new.tensile",
    );
    assert_has(
        &folder.succeeds(&format!("verify new.tensile {FUSED}")),
        "1 passed, 0 failed",
    );
}

#[test]
fn its_runs_merge_with_the_times_that_they_recorded() {
    let folder = released();
    folder.succeeds("merge shard1 shard2 both");
    let name = "navi21_Cijk_Ailk_Bjlk_SB.yaml";
    let rows = |folder_name: &str| {
        let logic = folder.read(&format!("{folder_name}/{name}"));
        let rows = logic
            .lines()
            .filter(|line| line.contains("[64, 48, 1, 16") || line.contains("[16, 16, 1, 2048"));
        Vec::from_iter(rows.map(|row| row.rsplit(',').next().unwrap().to_owned()))
    };
    assert_eq!(rows("logic").len(), 2);
    // One size also gets a row for the calls that forbid atomics.
    let merged = rows("both/3_LibraryLogic");
    assert!(
        rows("logic").iter().all(|speed| merged.contains(speed)),
        "{merged:?}"
    );
    folder.succeeds("merge run merged");
    assert_has(
        &folder.read("merged/aldebaran_Cijk_Alik_Bljk_HHS_BH_Bias_A.yaml"),
        "[32, 32, 1, 2048",
    );
}
