//! After tuning, each tuned problem gets its winner, and every other problem keeps its solution.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use fastrand::Rng;
use tensile_build::folder::{FolderOptions, Goal, IndexLayout};
use tensile_build::{Backend, Builder};
use tensile_rt::tools::SelectionRule;
use tensile_rt::{
    Axis, DataType, Device, ElementTypes, Epilogue, Library, Plan, Problem, Transpose,
};
use tensile_tune::{Baseline, SearchOptions, Tuner, TuningInput};

/// Each card to tune on, with the target whose logic it gets.
const CARDS: [(&str, &str); 4] = [
    ("gfx1031", "gfx1030"),
    ("gfx90a,cus=104", "gfx90a"),
    ("gfx1030,cus=36", "gfx1030"),
    ("gfx906", "gfx906"),
];
const DISTANCES: [&str; 5] = ["Euclidean", "Equality", "GridBased", "Manhattan", "Ratio"];
const F32: ElementTypes = ElementTypes::uniform(DataType::F32);

/// m, n, the batch count and k.
type GemmSize = [u64; 4];

/// The kinds of library that logic can go into.
#[derive(Clone, Copy, Debug, PartialEq)]
enum LibraryKind {
    Rocblas,
    RocblasWithDefaults,
    Runtime,
    RuntimeWithoutDefaults,
}
use LibraryKind::*;

struct TuningFolder {
    folder: tempfile::TempDir,
    device: Device,
}

fn random_size(rng: &mut Rng) -> GemmSize {
    let mut extent = || 1 + (rng.u64(..2048) >> rng.u32(..7));
    [extent(), extent(), 1 + extent() % 3, extent()]
}

fn call([m, n, batch, k]: GemmSize, b: Transpose) -> Problem {
    Problem::gemm(F32, Transpose::No, b, m, n, k).strided_batch(batch, [m * k, n * k, m * n, m * n])
}

fn line([m, n, batch, k]: GemmSize, options: &str) -> String {
    format!("tensile-call --gemm s,NN,{m},{n},{k},{batch} {options}\n")
}

fn with_bias(problem: Problem) -> Problem {
    problem.epilogue(Epilogue::new().bias(DataType::F32, Axis::M))
}

/// Returns a call with and without a bias and atomics, and with no, the usual and any workspace.
fn variants(problem: Problem) -> Vec<Problem> {
    let epilogues = [problem, with_bias(problem)].into_iter();
    let atomics = epilogues.flat_map(|x| [x, x.atomics(true)]);
    let limited = |x: Problem| [x, x.workspace_limit(0), x.workspace_limit(1 << 40)];
    atomics.flat_map(limited).collect()
}

/// Returns a logic file with a few tiles, and a row for each size.
fn logic(
    rng: &mut Rng,
    card: &str,
    transposes_b: bool,
    distance: &str,
    sizes: &[GemmSize],
) -> String {
    let tile = |x| {
        format!(
            "{{KernelLanguage: Assembly, WorkGroup: [16, 16, 1], ThreadTile: [{x}, {x}], VectorWidth: 1, DepthU: 4}}"
        )
    };
    let rows = sizes
        .iter()
        .map(|size| format!("[{size:?}, [{}, 99999]]", rng.usize(..2)));
    format!(
        "- {{}}\n- x\n- {card}\n- []\n- {{DataType: s, Batched: true, TransposeA: false, TransposeB: {transposes_b}}}\n\
         - [{}, {}]\n- [2, 3, 0, 1]\n- [{}]\n- null\n- null\n- DeviceEfficiency\n- null\n- {distance}\n",
        tile(1),
        tile(4),
        Vec::from_iter(rows).join(", ")
    )
}

impl TuningFolder {
    fn new(card: &str) -> Self {
        let device = Device::open(&format!("sim:{card}")).unwrap();
        let folder = tempfile::tempdir().unwrap();
        TuningFolder { folder, device }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Tunes NN at these sizes with hardly any candidates, and returns the text of the winners.
    fn tune(&self, sizes: &[GemmSize], out: &str, baseline: Baseline, seed: u64) -> String {
        let lines = Vec::from_iter(sizes.iter().map(|&size| line(size, "")));
        self.tune_log(&lines, out, baseline, seed, 5)
    }

    /// Does the same for the calls of a log, with this many candidates.
    fn tune_log(
        &self,
        lines: &[String],
        out: &str,
        baseline: Baseline,
        seed: u64,
        candidates: usize,
    ) -> String {
        self.write("calls.log", &lines.concat());
        let tuner = Tuner {
            is_for_hipblaslt: false,
            input: TuningInput::Config(self.path("calls.log")),
            out: self.path(out),
            device: Some(self.device.to_string()),
            limits: SearchOptions {
                budget: NonZeroUsize::new(1),
                max_candidates: NonZeroUsize::new(candidates),
                max_sizes: None,
                max_multiplies: 1 << 14,
                seed,
                all_kernels: true,
                backend: Some("builtin".into()),
                global_parameters: Vec::new(),
                baseline,
                compiler: None,
            },
            shard: None,
            pacing: Default::default(),
            fresh: true,
            verbose: false,
        };
        tuner.run(&|_| {}).unwrap().require_winners().unwrap();
        let mut files = fs::read_dir(self.path(out).join("3_LibraryLogic")).unwrap();
        fs::read_to_string(files.next().unwrap().unwrap().path()).unwrap()
    }

    fn merge(&self, inputs: &[&str], out: &str) {
        let inputs = Vec::from_iter(inputs.iter().map(|name| self.path(name)));
        tensile_tune::merge(&inputs, &self.path(out), false, &|_| {}).unwrap();
    }

    fn build(&self, logic: &[&str], kind: LibraryKind) -> Library {
        let mut builder = Builder::new();
        logic
            .iter()
            .fold(&mut builder, |x, name| x.logic_dir(self.path(name)));
        builder.target(self.device.hardware().target.to_string());
        builder
            .backend(Backend::Builtin)
            .cache_dir(self.path("cache"));
        builder.only_types(F32).only_batching(Default::default());
        builder
            .only_transposes(false, false)
            .only_transposes(false, true);
        let out = self.path(&format!("{}.{kind:?}", logic.join("+")));
        let options = FolderOptions {
            layout: IndexLayout::Lazy,
            default_kernels: kind == RocblasWithDefaults,
            goal: Goal::Library,
            ..FolderOptions::default()
        };
        match kind {
            Rocblas | RocblasWithDefaults => builder.create_library(&out, &options, &|_| {}),
            _ => builder
                .default_kernels(kind == Runtime)
                .create_container(&out, &|_| {}),
        }
        .unwrap();
        Library::open(out).unwrap()
    }

    fn plan(&self, library: &Library, problem: &Problem) -> Option<Plan> {
        library.plan(self.device.hardware(), problem).ok()
    }

    fn kernel(&self, library: &Library, problem: &Problem) -> Option<String> {
        Some(self.plan(library, problem)?.solution()?.name().into())
    }

    fn seconds(&self, library: &Library, problem: &Problem) -> Option<f64> {
        Some(
            self.plan(library, problem)?
                .model(&self.device)
                .unwrap()
                .seconds(),
        )
    }

    #[track_caller]
    fn assert_no_slower(&self, library: &Library, other: &Library, problem: &Problem) {
        let [own, limit] = [library, other].map(|x| self.seconds(x, problem).unwrap());
        assert!(own <= 1.01 * limit, "{problem}: {own} against {limit}");
    }

    /// Writes random logic, in which every file has a row for the size `shared`.
    fn write_logic(&self, rng: &mut Rng, owner: &str, shared: GemmSize, round: usize) {
        let units = self.device.hardware().compute_units;
        let counted = format!("{{Architecture: {owner}, CUCount: {units}}}");
        for (number, card) in [owner, owner, &counted, "fallback", owner]
            .into_iter()
            .enumerate()
        {
            let mut sizes = Vec::from_iter((0..6).map(|_| random_size(rng)));
            sizes.push(shared);
            let distance = DISTANCES[(number + round) % DISTANCES.len()];
            if number == 0 || rng.u8(..4) > 0 {
                let text = logic(rng, card, number == 4, distance, &sizes);
                // In some rounds our tuner wrote all of it.
                let notes = ["{}", "{Timing: modelled}"][usize::from(round % 3 == 2)];
                self.write(
                    &format!("logic/{number}.yaml"),
                    &text.replacen("{}", notes, 1),
                );
            }
        }
    }
}

/// Returns 200 problems that are not tuned, half of them one step from one that is.
fn others(rng: &mut Rng, tuned: &[GemmSize]) -> Vec<Problem> {
    let draw = |number: usize| {
        let mut size = [random_size(rng), tuned[rng.usize(..tuned.len())]][number % 2];
        match rng.usize(..5) {
            4 => return Some(call(size, Transpose::Yes)),
            index => size[index] += 1,
        }
        (!tuned.contains(&size)).then(|| call(size, Transpose::No))
    };
    let plain = Vec::from_iter((0..).filter_map(draw).take(200));
    let vary = |(number, problem): (usize, Problem)| match number % 4 {
        3 => rng.choice(variants(problem)).unwrap(),
        _ => problem,
    };
    plain.into_iter().enumerate().map(vary).collect()
}

fn check_the_rule(round: usize) {
    let (mut rng, (card, owner)) = (Rng::with_seed(round as u64), CARDS[round % CARDS.len()]);
    let shop = TuningFolder::new(card);
    let sizes = [(); 6].map(|()| random_size(&mut rng));
    let (measured, modelled) = sizes.split_at(3);
    shop.write_logic(&mut rng, owner, measured[0], round);

    // These winners stand for measured ones that beat the library, so each must get its size.
    let text = shop.tune(measured, "measured", Baseline::None, 1 + round as u64);
    shop.write(
        "measured.yaml",
        &text.replace("Timing: modelled", "Timing: measured"),
    );
    // These compete. One is for a size that has a measured winner.
    shop.tune(
        &[modelled, &measured[1..2]].concat(),
        "modelled",
        Baseline::Defaults,
        100,
    );
    shop.merge(&["logic", "measured.yaml", "modelled"], "merged");

    let winners = |run: &str| Library::open(shop.path(run).join("4_LibraryClient")).unwrap();
    let (others, mut solved) = (others(&mut rng, &sizes), 0);
    for kind in [
        Rocblas,
        RocblasWithDefaults,
        Runtime,
        RuntimeWithoutDefaults,
    ] {
        let [before, after] = [["logic"], ["merged"]].map(|logic| shop.build(&logic, kind));
        for problem in &others {
            if let Some(old) = shop.kernel(&before, problem) {
                assert_eq!(
                    shop.kernel(&after, problem),
                    Some(old),
                    "{kind:?}: {problem}"
                );
                solved += 1;
            }
        }
        for problem in measured.iter().map(|&size| call(size, Transpose::No)) {
            let winner = shop.kernel(&winners("measured"), &problem);
            assert_eq!(shop.kernel(&after, &problem), winner, "{kind:?}: {problem}");
        }
        for problem in modelled.iter().map(|&size| call(size, Transpose::No)) {
            let [old, new, own] =
                [&before, &after, &winners("modelled")].map(|x| shop.seconds(x, &problem));
            let limit = match kind {
                Rocblas | Runtime => old.into_iter().chain(own).reduce(f64::min),
                RocblasWithDefaults => old,
                // The tuner has not met the model's choice among the logic alone.
                RuntimeWithoutDefaults => old.into_iter().chain(own).reduce(f64::max),
            };
            // A kernel's time depends a little on the kernels that it is built with.
            let holds = limit.is_none_or(|limit| new.is_some_and(|new| new <= 1.01 * limit));
            assert!(
                holds,
                "{kind:?}: {problem}: {old:?} before, {new:?} after, {own:?} the winner"
            );
        }
    }
    assert!(solved >= 400, "{solved}");

    // A later run is in the other dialect, and has other calls of the sizes that are tuned already.
    let [plain, biased, tight] = [0, 1, 2].map(|x| call(modelled[x], Transpose::No));
    let calls = [plain, with_bias(biased), tight.workspace_limit(0)];
    let lines = [
        line(modelled[0], ""),
        line(modelled[1], "--epilogue bias-m=f32"),
        line(measured[0], "--epilogue bias-m=f32"),
        line(modelled[2], "--workspace 0"),
    ];
    shop.tune_log(&lines, "later", Baseline::Defaults, 200, 12);
    shop.merge(&["merged", "later"], "again");
    let [before, after] = [["merged"], ["again"]].map(|logic| shop.build(&logic, Runtime));
    let plain_calls = [
        call(measured[0], Transpose::No),
        call(modelled[1], Transpose::No),
    ];
    for problem in others.iter().chain(&plain_calls) {
        let [old, new] = [&before, &after].map(|x| shop.kernel(x, problem));
        assert_eq!(new, old, "{problem}");
    }
    for problem in sizes.iter().flat_map(|&x| variants(call(x, Transpose::No))) {
        shop.assert_no_slower(&after, &before, &problem);
    }
    for problem in &calls {
        shop.assert_no_slower(&after, &winners("later"), problem);
    }
}

#[test]
fn tuning_changes_only_the_tuned_problems_and_never_for_the_worse() {
    let rounds = std::env::var("TUNING_ROUNDS").map_or(CARDS.len(), |x| x.parse().unwrap());
    (0..rounds).for_each(check_the_rule);
}

/// Returns a tuned file whose rows all have a tile of 32 × 32.
fn tuned(notes: &str, card: &str, sizes: &[GemmSize]) -> String {
    let text = logic(&mut Rng::with_seed(0), card, false, "Euclidean", sizes);
    let text = text
        .replace("[1, 1], Vector", "[2, 2], Vector")
        .replace("[4, 4], Vector", "[2, 2], Vector");
    text.replacen("{}", &format!("{{{notes}}}"), 1)
}

fn has_tuned_tile(shop: &TuningFolder, library: &Library, size: GemmSize) -> bool {
    let kernel = shop.kernel(library, &call(size, Transpose::No));
    kernel.unwrap().contains("_MT32x32x4_")
}

#[test]
fn without_a_merge_a_tuned_row_takes_its_size_on_its_card_unless_that_was_measured() {
    let (shop, [old, new]) = (
        TuningFolder::new("gfx906"),
        [[64, 64, 1, 64], [96, 96, 2, 96]],
    );
    shop.write(
        "base.yaml",
        &logic(&mut Rng::with_seed(1), "gfx906", false, "Euclidean", &[old]),
    );
    for (name, notes, expected) in [
        ("a.yaml", "Timing: modelled", [false, true]),
        ("b.yaml", "Timing: modelled, Replaces: true", [true, true]),
        ("c.yaml", "Timing: measured, ComputeUnits: 60", [true, true]),
        (
            "d.yaml",
            "Timing: measured, ComputeUnits: 64",
            [false, false],
        ),
        (
            "e.yaml",
            "Timing: measured, BeatenByLibrary: [[96, 96, 2, 96]]",
            [true, false],
        ),
    ] {
        shop.write(name, &tuned(notes, "gfx906", &[old, new]));
        for kind in [Rocblas, RuntimeWithoutDefaults] {
            let library = shop.build(&["base.yaml", name], kind);
            assert_eq!(
                [old, new].map(|x| has_tuned_tile(&shop, &library, x)),
                expected,
                "{notes}"
            );
            assert!(!has_tuned_tile(&shop, &library, [96, 96, 1, 96]), "{notes}");
        }
    }
}

#[test]
fn the_listed_rows_of_a_mixed_file_count_only_at_their_sizes() {
    let (shop, [old, new]) = (
        TuningFolder::new("gfx906"),
        [[2048, 2048, 1, 64], [96, 96, 1, 96]],
    );
    let text = logic(&mut Rng::with_seed(0), "gfx906", false, "Euclidean", &[]);
    let text = text.replacen("{}", &format!("{{ModelledSizes: [{new:?}]}}"), 1);
    let text = text.replace("[1, 1], Vector", "[2, 2], Vector");
    shop.write(
        "x.yaml",
        &text.replace(
            "1]\n- []",
            &format!("1]\n- [[{old:?}, [1, 9]], [{new:?}, [0, 9]]]"),
        ),
    );
    for kind in [Rocblas, Runtime] {
        let library = shop.build(&["x.yaml"], kind);
        assert!(has_tuned_tile(&shop, &library, new));
        assert!(!has_tuned_tile(&shop, &library, [97, 96, 1, 96]));
        // AMD's row is for one product, and so is not this batch's own.
        let rule = |batch| {
            let problem = call([2048, 2048, batch, 64], Transpose::No);
            library
                .explain(shop.device.hardware(), &problem)
                .unwrap()
                .chosen
                .unwrap()
                .1
        };
        assert_eq!(rule(1) == SelectionRule::TunedSize, kind == Runtime);
        assert_ne!(rule(2), SelectionRule::TunedSize);
    }
}

#[test]
fn tuned_rows_serve_other_sizes_only_where_nothing_else_does() {
    let (shop, [exact, own]) = (
        TuningFolder::new("gfx1031"),
        [[64, 64, 1, 64], [96, 96, 1, 96]],
    );
    let text = logic(
        &mut Rng::with_seed(1),
        "gfx1031",
        false,
        "Equality",
        &[exact],
    );
    let even = "DepthU: 4, AssertFree0ElementMultiple: 2";
    shop.write("exact.yaml", &text.replace("DepthU: 4", even));
    shop.write("own.yaml", &tuned("Timing: modelled", "gfx1031", &[own]));
    shop.write(
        "relative.yaml",
        &tuned("Timing: modelled", "gfx1030", &[own]),
    );
    for logic in [
        &["own.yaml"][..],
        &["relative.yaml"],
        &["exact.yaml", "own.yaml"],
    ] {
        for kind in [Rocblas, RuntimeWithoutDefaults] {
            let library = shop.build(logic, kind);
            assert!(
                has_tuned_tile(&shop, &library, [65, 64, 1, 64]),
                "{logic:?}"
            );
            assert_eq!(has_tuned_tile(&shop, &library, exact), logic.len() == 1);
            // Only the model can give this size one of the other file's solutions.
            let has_other = logic.len() == 2 && kind != Rocblas;
            assert_eq!(has_tuned_tile(&shop, &library, [98, 96, 1, 96]), !has_other);
        }
    }
}

const LONG: GemmSize = [64, 64, 1, 65536];

/// Returns logic whose nearest row to `LONG` splits k in this way. Its other solution is slow there.
fn splitting(algorithm: &str) -> String {
    let keys = "KernelLanguage: Assembly, WorkGroup: [16, 16, 1]";
    format!(
        "- {{}}\n- x\n- gfx90a\n- []\n- {{DataType: s, Batched: true, TransposeA: false, TransposeB: false}}\n\
         - [{{{keys}, ThreadTile: [4, 4], VectorWidth: 4, DepthU: 16, GlobalSplitU: 128, \
         GlobalSplitUAlgorithm: {algorithm}}}, {{{keys}, ThreadTile: [8, 8], DepthU: 8}}]\n\
         - [2, 3, 0, 1]\n- [[[64, 64, 1, 60000], [0, 9]], [[4096, 4096, 1, 4096], [1, 9]]]\n"
    )
}

#[test]
fn a_winner_leaves_the_calls_that_allow_a_faster_choice_and_gets_the_others() {
    let usual = call(LONG, Transpose::No);
    let (tight, atomic) = (usual.workspace_limit(0), usual.atomics(true));
    for (algorithm, options, tuned, other, kind) in [
        (
            "MultipleBuffer",
            "--workspace 0",
            &tight,
            &usual,
            RuntimeWithoutDefaults,
        ),
        ("SingleBuffer", "", &usual, &atomic, Rocblas),
    ] {
        let shop = TuningFolder::new("gfx90a");
        shop.write("old.yaml", &splitting(algorithm));
        let before = shop.build(&["old.yaml"], Rocblas);
        let baseline = Baseline::Library(shop.path("old.yaml.Rocblas"));
        shop.tune_log(&[line(LONG, options)], "out", baseline, 1, 3);
        shop.merge(&["old.yaml", "out"], "merged");
        let after = shop.build(&["merged"], kind);
        let [old, new] = [&before, &after].map(|x| shop.seconds(x, tuned).unwrap());
        assert!(new < old / 2.0, "{algorithm}: {old} before, {new} after");
        for after in [after, shop.build(&["merged"], Rocblas)] {
            assert_eq!(shop.kernel(&after, other), shop.kernel(&before, other));
        }
    }
}

#[test]
fn a_later_winner_for_less_workspace_joins_the_earlier_one() {
    let (shop, usual) = (TuningFolder::new("gfx90a"), call(LONG, Transpose::No));
    let tight = usual.workspace_limit(0);
    shop.write("logic/old.yaml", &splitting("MultipleBuffer"));
    let earlier = splitting("MultipleBuffer").replacen("{}", "{Timing: modelled}", 1);
    shop.write(
        "logic/tuned.yaml",
        &earlier.replace("60000], [0, 9]", "65536], [0, 7977]"),
    );
    let before = shop.build(&["logic"], Rocblas);
    let baseline = Baseline::Library(shop.path("logic.Rocblas"));
    shop.tune_log(&[line(LONG, "--workspace 0")], "out", baseline, 1, 60);
    shop.merge(&["logic", "out"], "merged");
    let after = shop.build(&["merged"], RuntimeWithoutDefaults);
    let winners = Library::open(shop.path("out/4_LibraryClient")).unwrap();
    shop.assert_no_slower(&after, &winners, &tight);
    assert_eq!(shop.kernel(&after, &usual), shop.kernel(&before, &usual));
}

#[test]
fn a_later_winner_takes_its_size_from_the_other_dialect_and_from_a_row_that_had_lost() {
    let usual = call(LONG, Transpose::No);
    let (plain, biased) = (line(LONG, ""), line([8; 4], "--epilogue bias-m=f32"));
    for (notes, lines) in [
        (String::new(), vec![plain.clone(), biased]),
        (format!(", BeatenByLogic: [{LONG:?}]"), vec![plain]),
    ] {
        let shop = TuningFolder::new("gfx90a");
        let mut rng = Rng::with_seed(0);
        shop.write(
            "logic/old.yaml",
            &logic(&mut rng, "gfx90a", false, "Euclidean", &[[8; 4]]),
        );
        let earlier = tuned(&format!("Timing: modelled{notes}"), "gfx90a", &[LONG]);
        shop.write("logic/tuned.yaml", &earlier.replace("99999", "1"));
        shop.build(&["logic"], Rocblas);
        let baseline = Baseline::Library(shop.path("logic.Rocblas"));
        shop.tune_log(&lines, "out", baseline, 1, 60);
        shop.merge(&["logic", "out"], "merged");
        let after = shop.build(&["merged"], RuntimeWithoutDefaults);
        let winners = Library::open(shop.path("out/4_LibraryClient")).unwrap();
        assert_eq!(
            shop.kernel(&after, &usual),
            shop.kernel(&winners, &usual),
            "{notes}"
        );
    }
}
