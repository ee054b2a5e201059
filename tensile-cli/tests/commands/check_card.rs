//! `tensile check-card`, on the simulator and through the stand-ins for HIP and the driver.

use crate::folder::{Folder, assert_has, printed, succeeds};

/// Returns the exit status, the report, and what went to stderr.
fn check_card(arguments: &str, sabotage: &str) -> (Option<i32>, String, String) {
    let (folder, card) = (Folder::new(), "gfx942:sramecc+:xnack-,cus=304");
    let mut command = folder.on_gpus(&format!("check-card {arguments}"), card, sabotage);
    let output = command.output().unwrap();
    let report = std::fs::read_to_string(folder.path("tensile-report.txt"));
    let report = report.unwrap_or_default();
    assert_eq!(report, String::from_utf8(output.stdout).unwrap());
    (
        output.status.code(),
        report,
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn a_card_that_has_everything_passes_everything_and_is_timed() {
    let (status, report, _) = check_card("--plan spot --size 32", "");
    assert!(
        status == Some(0) && report.ends_with("\n50 passed, 0 failed\n"),
        "{report}"
    );
    assert!(
        report.contains("device hip:0: gfx942:sramecc+:xnack-,cus=304"),
        "{report}"
    );
    assert!(
        report.contains("rocBLAS was timed at 0 products"),
        "{report}"
    );
    // The stand-in's events give the detailed model's time.
    for [measured, rocblas, detailed, _] in speeds(&report) {
        let [measured, detailed] = [measured, detailed].map(|x| x.parse::<f64>().unwrap());
        assert!(
            rocblas == "-" && (measured / detailed - 1.0).abs() < 0.1,
            "{report}"
        );
    }
}

/// Returns the four times of each product.
fn speeds(report: &str) -> Vec<[&str; 4]> {
    let table = report.split_once("closed form\n").unwrap().1.lines();
    let rows = table.filter(|line| !line.contains("passed")).map(|line| {
        *Vec::from_iter(line.split_whitespace())
            .last_chunk()
            .unwrap()
    });
    let rows = Vec::from_iter(rows);
    assert_eq!(rows.len(), 17, "{report}");
    rows
}

#[test]
fn a_rocblas_that_aborts_costs_only_its_own_times() {
    let folder = Folder::new();
    let source = r#"
        #include <stdio.h>
        #include <stdlib.h>
        int rocblas_create_handle(void **handle) { return 0; }
        int rocblas_gemm_ex(void *handle, int a, int b, int m, int n, int k, void *alpha, void *x, int type) {
            if (type == 151) return 0;
            fputs("\nrocBLAS error: no kernels\n", stderr);
            abort();
        }"#;
    folder.write("rocblas.c", source);
    let (source, library) = (folder.path("rocblas.c"), folder.path("rocblas.so"));
    succeeds(
        std::process::Command::new("cc")
            .args(["-shared", "-fPIC", "-o"])
            .args([&library, &source]),
    );
    let arguments = format!(
        "check-card --only speeds --plan spot --size 16 --rocblas {}",
        library.display()
    );
    let report = succeeds(&mut folder.on_gpus(&arguments, "gfx906", ""));
    assert!(
        report.contains("rocBLAS was timed at 7 products: rocBLAS error: no kernels"),
        "{report}"
    );
    assert_eq!(
        speeds(&report).iter().filter(|row| row[1] != "-").count(),
        7,
        "{report}"
    );
}

#[test]
fn only_the_instructions_that_a_card_does_not_support_are_skipped() {
    for (card, last_line) in [
        ("gfx1100", "5 passed, 0 failed, 5 skipped\n"),
        ("gfx1201", "8 passed, 0 failed, 2 skipped\n"),
    ] {
        let (_, report, _) = check_card(
            &format!("--device sim:{card} --plan spot --only matrix"),
            "",
        );
        assert!(report.ends_with(last_line), "{report}");
    }
}

#[test]
fn a_wrong_result_is_reported_and_a_crash_leaves_the_name_of_its_check() {
    let (status, report, _) = check_card("--only c32", "skip:Cijk");
    assert!(
        status == Some(1) && report.contains("FAILED Cijk"),
        "{report}"
    );
    assert!(report.contains("numbers of D are wrong") && report.ends_with("0 passed, 1 failed\n"));
    let (status, report, _) = check_card("--only c32", "fault:Cijk");
    assert!(
        status != Some(0) && report.trim_end().ends_with("\nc32"),
        "{report}"
    );
}

#[test]
fn bad_input_gives_one_clear_error() {
    for (arguments, advice) in [
        ("--only nothing", "they are f32, f64"),
        ("--report no/such/folder", "choose another --report"),
        ("--device hip:3", "hip:3"),
    ] {
        let (status, report, error) = check_card(arguments, "");
        assert!(
            status == Some(1) && report.is_empty() && error.contains(advice),
            "{error}"
        );
    }
}

#[test]
fn a_report_replaces_only_an_unedited_report() {
    let (folder, check) = (
        Folder::new(),
        "check-card --device sim:gfx90a --plan spot --only c32",
    );
    folder.succeeds(check);
    folder.succeeds(check);
    let edited = folder.read("tensile-report.txt") + "My notes.\n";
    folder.write("tensile-report.txt", &edited);
    folder.fails(check, &["tensile-report.txt would be replaced"]);
    assert_eq!(folder.read("tensile-report.txt"), edited);
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn one_report_covers_hip_and_the_driver_as_far_as_they_open() {
    use tensile_sim_kfd::StandInDriver;

    let (folder, card) = (Folder::new(), tensile_core::Processor::Gfx1201);
    let check = |has_hip: bool, has_driver: bool| {
        let arguments = "check-card --only c32 --plan spot";
        let mut command = match has_hip {
            true => folder.on_gpus(arguments, "gfx1201,cus=32", ""),
            false => folder.tensile(arguments),
        };
        let driver = StandInDriver::new(has_driver.then_some(card));
        let run = driver
            .run(command.env_remove("HIP_VISIBLE_DEVICES"))
            .unwrap();
        assert_eq!(
            run.output.status.success(),
            has_hip || has_driver,
            "{run:?}"
        );
        assert_eq!(run.log.dispatches > 0, has_driver);
        printed(&run.output)
    };
    let [hip, kfd] = ["hip", "kfd"].map(|x| format!("device {x}:0: gfx1201,cus=32\n"));
    check(true, true);
    let report = folder.read("tensile-report.txt");
    assert!(report.contains(&hip) && report.contains(&kfd), "{report}");
    assert!(report.ends_with("\n2 passed, 0 failed\n"), "{report}");
    assert_has(
        &check(true, false),
        "device kfd:0 does not open: cannot open /dev/kfd",
    );
    assert_has(
        &check(false, true),
        &format!("device hip:0 does not open\n{kfd}"),
    );
    assert_has(
        &check(false, false),
        "Without HIP, kfd:0 would do, but cannot open /dev/kfd",
    );
}
