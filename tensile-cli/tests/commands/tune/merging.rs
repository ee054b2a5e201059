//! Sharded and resumed runs, and merging winners into older logic.

use std::fs;

use super::workdir::{CONFIG, NAME, Workdir};
use crate::folder::assert_has;

#[test]
fn merged_shards_equal_the_whole_run_with_and_without_a_budget() {
    // Kernels that differ only in their mapping share code if they are built together.
    let config = CONFIG.replace(
        "DepthU: [8, 16]",
        "DepthU: [8]\n    - WorkGroupMapping: [1, 4]",
    );
    for options in ["--seed 2", "--budget 2"] {
        let dir = Workdir::new(&config);
        dir.succeeds(&format!("tune c.yaml whole {options}"));
        for shard in 1..=3 {
            dir.succeeds(&format!("tune c.yaml s{shard} --shard {shard}/3 {options}"));
        }
        dir.succeeds("merge s3 s1 s2 merged");
        assert!(dir.results("merged") == dir.results("whole"), "{options}");

        dir.fails("merge s1 s2 s3", &["[3] are missing"]);
        dir.fails("merge s1 s2 s2 s3 out", &["is shard 2/3 again"]);
        dir.succeeds("tune c.yaml other --shard 3/3 --max-candidates 1");
        dir.fails("merge s1 s2 other out", &["had another choice of options"]);
    }
}

#[test]
fn a_run_that_was_cut_off_anywhere_resumes_to_the_same_result() {
    let dir = Workdir::new(CONFIG);
    dir.succeeds("tune c.yaml whole");
    let journal = dir.read("whole/1_BenchmarkProblems/journal.jsonl");
    let first = journal.find('\n').unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for end in [
        first / 2,
        rng.usize(first..journal.len()),
        journal.len() - 3,
    ] {
        let out = format!("cut{end}");
        dir.write(
            &format!("{out}/1_BenchmarkProblems/journal.jsonl"),
            &journal[..end],
        );
        let said = dir.succeeds(&format!("tune c.yaml {out}"));
        assert_eq!(said.contains("resuming"), end > first, "{said}");
        assert!(dir.results(&out) == dir.results("whole"), "{end}");
    }
}

#[test]
fn a_winner_that_fails_at_its_size_gives_way_to_the_next() {
    let dir = Workdir::new(CONFIG);
    dir.succeeds("tune c.yaml out");
    let path = "out/1_BenchmarkProblems/journal.jsonl";
    let journal = dir.read(path).replace("\n\"Finished\"", "");
    let (before, confirmation) = journal.rsplit_once('\n').unwrap();
    assert_has(confirmation, "Confirm");
    let failure = confirmation.replace("\"Passed\"", r#"{"Failed":"wrong"}"#);
    fs::write(dir.path(path), format!("{before}\n{failure}")).unwrap();

    let said = dir.succeeds("tune c.yaml out");
    let warning = said
        .lines()
        .find_map(|line| line.strip_suffix(" cannot win: wrong"));
    let loser = warning.unwrap().trim_start_matches("warning: ");
    assert!(
        dir.speeds("out")
            .iter()
            .all(|x| x.len() == 5 && !x.contains_key(loser))
    );
    let library = fs::read(dir.path("out/4_LibraryClient/library/TensileLibrary.dat")).unwrap();
    assert!(!String::from_utf8_lossy(&library).contains(loser));
}

#[test]
fn a_journal_of_a_later_version_is_refused_and_stays() {
    let dir = Workdir::new(CONFIG);
    let (path, journal) = ("out/1_BenchmarkProblems/journal.jsonl", r#"{"version":2}"#);
    dir.write(path, journal);
    for arguments in ["tune c.yaml out", "merge out logic"] {
        dir.fails(arguments, &["journal.jsonl", "it has version 2"]);
        assert_eq!(dir.read(path), journal);
    }
}

const OLD: &str = "\
- {MinimumRequiredVersion: 4.33.0}
- old
- gfx1030
- []
- {DataType: f32, Batched: true, TransposeA: false, TransposeB: true}
- - {KernelLanguage: Assembly, WorkGroup: [16, 16, 1], ThreadTile: [3, 3], DepthU: 4}
  - {KernelLanguage: Assembly, WorkGroup: [16, 16, 1], ThreadTile: [5, 5], DepthU: 4}
- [2, 3, 0, 1]
- - [[64, 64, 2, 32, 64, 64, 64, 64], [0, 99999]]
  - [[999, 999, 1, 999], [1, 80]]
";

#[test]
fn new_winners_fold_into_older_logic() {
    let dir = Workdir::new(CONFIG);
    let untouched = format!("# A comment.\n{}", OLD.replace("gfx1030", "gfx906"));
    dir.write("logic/sub/old.yaml", OLD);
    dir.write("logic/other.yaml", &untouched);
    dir.succeeds("tune c.yaml new");

    assert_has(
        &dir.succeeds("merge logic new logic --replace"),
        "2 sizes added, 1 replaced, 0 kept",
    );
    // The older rows stay for the sizes near them.
    let name = format!("navi21_small_{NAME}.yaml");
    let expected = dir.winners(&format!("new/3_LibraryLogic/{name}"));
    assert_eq!(dir.winners(&format!("logic/{name}")), expected);
    assert_has(&dir.read(&format!("logic/{name}")), "Replaces: true");
    assert_eq!(dir.read("logic/sub/old.yaml"), OLD);
    assert_eq!(dir.read("logic/other.yaml"), untouched);

    fs::write(
        dir.path("slow.yaml"),
        CONFIG
            .replace("[8, 16]", "[2]")
            .replace("[2, 2], [4, 4], ", ""),
    )
    .unwrap();
    dir.succeeds("tune slow.yaml slow");
    let said = dir.succeeds("merge logic slow kept");
    assert_has(&said, "0 replaced, 2 kept");
    assert_has(&said, "1 modelled winners are left out");
    assert_has(&said, "the earlier logic's own choice is no slower");
    assert_eq!(dir.winners(&format!("kept/{name}")), expected);
    dir.succeeds("merge logic slow replaced --replace");
    let replaced = dir.winners(&format!("replaced/{name}"));
    assert_eq!((&replaced[..3], replaced[4].1), (&expected[..], [64, 2]));
    dir.succeeds("create-library --architecture gfx1030 replaced library HIP");
    assert_has(
        &dir.succeeds("inspect library --gemm s,NT,64,64,32,2"),
        "_MT64x64x2_",
    );

    // A later row that loses its size again goes, with its solution.
    dir.succeeds("merge replaced new replaced --replace");
    assert!(!dir.read(&format!("replaced/{name}")).contains("DepthU: 2,"));
}

#[test]
fn logic_in_the_output_folder_is_overwritten_only_by_what_was_made_of_it() {
    let dir = Workdir::new("");
    let other = OLD.replace("gfx1030", "gfx906");
    dir.write("old/x.yaml", OLD);
    dir.write("new/x.yaml", &other);
    for arguments in ["merge new old", "merge new old old"] {
        dir.fails(arguments, &["x.yaml would be overwritten"]);
    }
    assert_eq!(dir.read("old/x.yaml"), OLD);
    for _ in 0..2 {
        dir.succeeds("merge old new both");
    }
}

#[test]
fn rows_fold_by_what_their_sizes_mean() {
    let dir = Workdir::new("");
    let file = |problem: &str, order: &str, sizes: &str| {
        format!(
            "- {{}}\n- x\n- gfx1030\n- []\n- {{DataType: s, {problem}}}\n- [{{DepthU: 4}}]\n\
             - {order}\n- [[{sizes}, [0, 1]]]\n"
        )
    };
    let sums = "OperationType: TensorContraction, NumIndicesC: 2, \
                IndexAssignmentsA: [0, 2, 3, 4], IndexAssignmentsB: [1, 2, 3, 4]";
    for (problem, [old, new], expected) in [
        (
            "Batched: true",
            [
                ("[2, 3, 0, 1]", "[5, 6, 1, 7]"),
                ("[1, 0, 2, 3]", "[5, 1, 7, 6]"),
            ],
            [&[5, 6, 7][..], &[7, 6, 5]],
        ),
        (
            "Batched: false",
            [("null", "[5, 6, 7]"), ("null", "[5, 6, 8]")],
            [&[5, 6, 7], &[5, 6, 8]],
        ),
        (
            sums,
            [
                ("[2, 3, 0, 1]", "[5, 6, 2, 2, 7]"),
                ("[2, 3, 0, 1]", "[5, 6, 2, 2, 8]"),
            ],
            [&[5, 6, 2, 2, 7], &[5, 6, 2, 2, 8]],
        ),
    ] {
        dir.write("old/x.yaml", &file(problem, old.0, old.1));
        dir.write("new.yaml", &file(problem, new.0, new.1));
        dir.succeeds("merge old new.yaml old");
        let keys = dir.winners("old/x.yaml").into_iter().map(|row| row.0);
        assert_eq!(Vec::from_iter(keys), expected);
    }
}

#[test]
fn a_modelled_winner_takes_no_size_from_a_measured_one_and_comments_stay() {
    for timing in ["", ", Timing: measured"] {
        let dir = Workdir::new("");
        let old = OLD.replace("4.33.0", &format!("4.33.0, Owner: me{timing}"));
        let old = old
            .replace("- old", "- 'old # name'")
            .replace("80]]", "80]] # Mine.");
        dir.write("logic/old.yaml", &format!("# A licence.\n#\n#\n{old}"));
        let new = OLD.replace("4.33.0", "4.33.0, Timing: modelled");
        let new = new
            .replace("DepthU: 4", "DepthU: 8")
            .replace("99999", "999999");
        dir.write("new.yaml", &new.replace("[999, 999,", "[7, 999,"));
        assert_has(
            &dir.succeeds("merge logic new.yaml logic"),
            "1 modelled winners are left out",
        );
        // Only a file of tuned rows takes more of them.
        let files = &["logic/old.yaml", "logic/new.yaml"][..1 + usize::from(timing.is_empty())];
        let depths = || Vec::from_iter(files.iter().flat_map(|x| dir.winners(x)).map(|x| x.1[1]));
        assert_eq!(depths(), [4, 4, 8]);
        let merged = dir.read("logic/old.yaml");
        assert!(merged.starts_with("# A licence.\n#\n#\n"), "{merged}");
        assert_has(&merged, "# Mine.\n");
        assert_has(&merged, "Owner: me");

        // The rows are still known to be measured, so a slower measurement loses to them.
        let slower = new.replace("modelled", "measured").replace("999999", "1");
        dir.write("new.yaml", &slower);
        dir.succeeds("merge logic new.yaml logic");
        assert_eq!(depths() == [4, 4, 8], !timing.is_empty());
    }
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_an_unknown_cards_logic_is_copied() {
    let dir = Workdir::new("");
    let future = OLD.replace("gfx1030", "gfx1390");
    dir.write("real.yaml", OLD);
    dir.write("logic/future.yaml", &future);
    dir.write("new.yaml", &OLD.replace("[999, 999,", "[7, 999,"));
    std::os::unix::fs::symlink("../real.yaml", dir.path("logic/a.yaml")).unwrap();
    dir.succeeds("merge logic new.yaml logic");
    assert!(dir.path("logic/a.yaml").is_symlink());
    assert_eq!(dir.winners("real.yaml").len(), 3);
    dir.succeeds("merge logic new.yaml copy");
    assert_eq!(dir.read("copy/future.yaml"), future);
}

#[test]
fn only_the_winners_of_a_folders_last_run_are_merged() {
    let dir = Workdir::new("");
    for kind in ["d", "s"] {
        dir.succeeds(&format!(
            "tune --gemm {kind},NN,8,8,8 runs/a -d sim:gfx1030 --max-candidates 1"
        ));
    }
    assert_has(&dir.succeeds("merge runs/a logic"), "_DB.yaml is left out");
    assert_eq!(fs::read_dir(dir.path("logic")).unwrap().count(), 1);
    dir.fails("merge runs all", &["is the output of `tensile tune`"]);
}

#[test]
fn thousands_of_solutions_merge_and_equal_ones_are_kept_once() {
    let dir = Workdir::new("");
    for (name, first) in [("a.yaml", 0), ("b.yaml", 1000)] {
        let solution = |x| {
            format!(
                "  - {{DepthU: 4, AssertSizeLessThan: {{0: {}}}}}\n",
                9000 + first + x
            )
        };
        let row = |x| format!("  - [[{}, 1, 1, 1], [{x}, 1]]\n", 1 + 2 * first + x);
        let (header, _) = OLD.split_once("- - {").unwrap();
        let solutions: String = (0..2000).map(solution).collect();
        let rows: String = (0..2000).map(row).collect();
        dir.write(
            name,
            &format!("{header}-\n{solutions}- [2, 3, 0, 1]\n-\n{rows}"),
        );
    }
    assert_has(&dir.succeeds("merge a.yaml b.yaml out"), "2000 sizes added");
    assert_eq!(dir.read("out/a.yaml").matches("DepthU").count(), 3000);
}
