//! `tensile verify`, as a user runs it.

use crate::folder::{Folder, assert_has, printed};

/// Returns a folder whose `out` is a library of the project's two f32 NN solutions for gfx1030.
fn library() -> Folder {
    let folder = Folder::new();
    let logic = include_str!("../../../logic/gfx1030/navi21_Cijk_Ailk_Bljk_SB.yaml");
    folder.write("logic.yaml", logic);
    folder.succeeds(
        "create-library --architecture=gfx1030 --lazy-library-loading logic.yaml out HIP",
    );
    folder
}

/// Returns the exit status and the output.
fn verify(folder: &Folder, options: &str) -> (Option<i32>, String) {
    let output = folder
        .tensile(&format!("verify out {options}"))
        .output()
        .unwrap();
    (output.status.code(), printed(&output))
}

#[test]
fn it_checks_all_solutions_or_some_or_the_one_selected() {
    let library = library();
    for (options, last_line) in [
        ("--seed 7", "2 passed, 0 failed\n"),
        ("--sample 1 --plan quick", "1 passed, 0 failed\n"),
        ("--gemm s,NN,100,16,94,2", "1 passed, 0 failed\n"),
    ] {
        let (status, output) = verify(&library, &format!("--device sim:gfx1030 {options}"));
        assert!(status == Some(0) && output.ends_with(last_line), "{output}");
    }
}

#[test]
fn kernels_that_do_not_wait_at_their_barriers_fail() {
    const BARRIER: [u8; 4] = 0xbf8a_0000u32.to_le_bytes();
    const NO_OPERATION: [u8; 4] = 0xbf80_0000u32.to_le_bytes();
    let library = library();
    for entry in library.path("out/library").read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.extension() == Some("co".as_ref()) {
            let mut code = std::fs::read(&path).unwrap();
            let words = code.as_chunks_mut().0.iter_mut();
            words
                .filter(|word| **word == BARRIER)
                .for_each(|word| *word = NO_OPERATION);
            std::fs::write(path, code).unwrap();
        }
    }
    let (status, output) = verify(&library, "--device sim:gfx1030");
    assert!(
        status == Some(1) && output.ends_with("0 passed, 2 failed\n"),
        "{output}"
    );
    assert!(
        output.contains("FAILED solution") && output.contains("ragged: sizes ["),
        "{output}"
    );
}

#[test]
fn bad_input_is_named_and_nothing_run_is_no_success() {
    let library = library();
    for (options, message) in [
        ("sim:gfx1030 --sample 0", "0 passed, 0 failed"),
        ("sim:gfx90a", "has no code for this gfx90a"),
        ("gpu", "unknown device `gpu`"),
        ("sim:gfx1030 --only nonesuch", "no solution matches"),
        ("sim:gfx1030 --gemm d,NN,1,1,1", "has no solution"),
        ("sim:gfx1030 --gemm s,NN,0,1,1", "no kernel runs"),
        ("sim:gfx1030 --gemm s,NN,99999,99999,8", "too large"),
        ("sim:gfx1030 --gemm s,NN,20000,20000,20000", "too large"),
        ("sim:gfx1030 --gemm s,NN,1", "write TYPE,TRANS"),
    ] {
        let (status, output) = verify(&library, &format!("--device {options}"));
        assert!(
            matches!(status, Some(1 | 2)) && output.contains(message),
            "{output}"
        );
    }
}

#[test]
fn a_closed_pipe_causes_no_panic() {
    let library = library();
    for (arguments, status) in [
        ("verify out --device sim:gfx1030 --plan spot --verbose", 1),
        ("inspect out", 1),
        ("check-card --device sim:gfx1030 --plan spot --only c32", 1),
        (
            "create-library --architecture=gfx1030 logic.yaml out HIP",
            0,
        ),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = library.tensile(arguments);
        command.stdout(closed.try_clone().unwrap()).stderr(closed);
        // A test that forks beside this one may hold the pipe open for a moment.
        let code = command.status().unwrap().code();
        assert!(code == Some(status) || code == Some(0), "{arguments}");
    }
    assert!(
        library
            .read("tensile-report.txt")
            .ends_with("1 passed, 0 failed\n")
    );
}

#[test]
fn inspect_does_not_count_the_launches_of_a_product_that_no_card_holds() {
    let arguments = "inspect out --gemm s,NN,4000000000,4000000000,1";
    library().fails(arguments, &["which no card has"]);
}

#[test]
fn weights_choose_the_kernels_of_a_format() {
    let folder = Folder::new();
    folder.succeeds("build out --target gfx1100 --only-types hhs --weights q4_0");
    for (options, status, words) in [
        ("q4_0 --sample 3 --plan spot", 0, "3 passed, 0 failed"),
        ("q4_0 --gemm hhs,TN,33,2,96", 0, "q4_0"),
        ("q4_0 --gemm hhs,TN,33,2,100", 1, "32"),
        (
            "q4_0 --gemm s,NN,33,2,96",
            1,
            "go with hhs, hss, bbs or bss",
        ),
        ("q8_0", 1, "build it with `--weights q8_0`"),
        ("q3", 2, "q6_k"),
    ] {
        let found = verify(
            &folder,
            &format!("--device sim:gfx1100 --weights {options}"),
        );
        assert!(
            found.0 == Some(status) && found.1.contains(words),
            "{options}: {found:?}"
        );
    }
}

#[test]
fn a_gated_product_is_checked_and_explained_but_not_tuned() {
    let folder = Folder::new();
    folder.succeeds("build --target gfx1030 --only-types s blas.tensile");
    let call = "--device sim:gfx1030 --epilogue silu,gate --gemm s,TN";
    let printed = folder.succeeds(&format!("verify blas.tensile {call},38,9,50"));
    assert_has(&printed, "1 passed, 0 failed");
    folder.fails(&format!("verify blas.tensile {call},37,9,50"), &["pairs"]);
    folder.succeeds(&format!("inspect blas.tensile {call},38,9,50"));
    folder.fails(&format!("tune {call},38,9,50 out"), &["cannot be tuned"]);
}

#[test]
fn the_storage_of_inputs_is_one_choice_and_needs_its_product() {
    let folder = Folder::new();
    for command in ["inspect library", "tune config.yaml out"] {
        folder.fails(&format!("{command} --weights int4"), &["--gemm"]);
    }
    let both = "verify library --device sim:gfx942 --weights int4 --sparse A";
    folder.fails(both, &["--weights", "--sparse"]);
}
