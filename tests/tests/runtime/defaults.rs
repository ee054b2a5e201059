//! Default kernels serve every size, and the cost model chooses among them and the logic's.

use tensile_build::Builder;
use tensile_rt::DataType::{self, Bf16, F16, F32, F64, I8, I32};
use tensile_rt::Transpose::No;
use tensile_rt::tools::{Estimate, SelectionRule};
use tensile_rt::{Batching, Device, ElementTypes, Library, Problem, Selection, Solution};

use crate::logic::{TestLogic, VECTOR, assert_fails, solutions};
use crate::product::{TestGemm, launch_count};

const SINGLE: ElementTypes = ElementTypes::uniform(F32);

fn only_sgemm(builder: &mut Builder) {
    builder.only_types(SINGLE).only_transposes(false, false);
    builder.only_batching(Batching::Strided);
}

fn sgemm([m, n, k]: [u64; 3]) -> Problem {
    Problem::gemm(SINGLE, No, No, m, n, k)
}

fn choice((library, device): &(Library, Device), problem: &Problem) -> (Solution, SelectionRule) {
    let explanation = library.explain(device.hardware(), problem).unwrap();
    explanation.chosen.unwrap()
}

fn best_estimate((library, device): &(Library, Device), problem: &Problem) -> Estimate {
    let explanation = library.explain(device.hardware(), problem).unwrap();
    explanation.estimates[0].1
}

#[test]
fn random_products_are_right_with_no_logic() {
    let mut rng = fastrand::Rng::with_seed(1);
    let builds: [(&str, DataType, &str); 4] = [
        ("gfx906", F32, "NT"),
        ("gfx90a", F64, "TT"),
        ("gfx942", Bf16, "TN"),
        ("gfx1100", F16, "NN"),
    ];
    for (target, data_type, transposes) in builds {
        let compute = if data_type == F64 { F64 } else { F32 };
        let (library, device) = TestLogic::new().with_defaults(target, |builder| {
            builder.only_types(ElementTypes::new(data_type, data_type, compute));
            builder.only_transposes(transposes.starts_with('T'), transposes.ends_with('T'));
        });
        for _ in 0..8 {
            let [m, n, k] = [(); 3].map(|()| 1 + (rng.u64(..150) >> rng.u32(..7)));
            let mut gemm = TestGemm::new(data_type, transposes, m, n, k);
            (gemm.sizes[2], gemm.pointers) = (rng.u64(1..=3), rng.bool());
            gemm.check(&library, &device);
        }
    }
}

#[test]
fn a_long_sum_is_split_within_the_workspace_and_gives_the_same_bits_in_any_order() {
    let built = TestLogic::new().with_defaults("gfx1100", only_sgemm);
    let (library, device) = &built;
    let mut gemm = TestGemm::new(F32, "NN", 5, 3, 40_000);
    let plan = library.plan(device.hardware(), &gemm.problem()).unwrap();
    assert!(best_estimate(&built, &gemm.problem()).splits > 4);
    assert_eq!(launch_count(&plan), 2);
    let first = gemm.run(&plan, device);
    gemm.seed = 7;
    assert_eq!(gemm.run(&plan, device), first);

    for limit in [plan.workspace_size() / 2, 0] {
        let problem = gemm.problem().workspace_limit(limit);
        let plan = library.plan(device.hardware(), &problem).unwrap();
        assert!(plan.workspace_size() <= limit);
        gemm.run(&plan, device);
    }
}

#[test]
fn the_tile_follows_the_shape_of_the_problem() {
    let built = TestLogic::new().with_defaults("gfx90a", only_sgemm);
    let tile = |sizes| choice(&built, &sgemm(sizes)).0.size_mapping().macro_tile;
    assert!(tile([8192, 8192, 8192])[..2].iter().all(|&edge| edge >= 64));
    assert!(tile([8192, 1, 8192])[1] <= 16 && tile([1, 8192, 8192])[0] <= 16);

    let large = best_estimate(&built, &sgemm([8192, 8192, 8192]));
    assert!(large.math_seconds > 0.7 * large.seconds, "{large:?}");
    let narrow = best_estimate(&built, &sgemm([16_384, 1, 16_384]));
    assert!(narrow.memory_seconds > 0.7 * narrow.seconds, "{narrow:?}");
}

/// The detailed model samples a few work-groups, which splits and XCDs' runs of tiles must not mislead.
#[test]
fn no_launch_is_modelled_to_read_its_inputs_faster_than_the_memory_allows() {
    let (library, device) = TestLogic::new().with_defaults("gfx942", only_sgemm);
    let bandwidth =
        tensile_rt::tools::sim::CardModel::of(device.hardware().target.processor).bandwidth;
    let mut rng = fastrand::Rng::with_seed(1);
    for splits in [1, 2, 3, 4, 5, 7, 16].repeat(3) {
        let [m, n, k] = [rng.u64(2000..20_000), rng.u64(1..16), rng.u64(4000..9000)];
        let problem = sgemm([m, n, k]).workspace_limit(u64::MAX).splits(splits);
        let plan = library.plan(device.hardware(), &problem).unwrap();
        let least = (4 * m * k) as f64 / (bandwidth * 1e9);
        let seconds = plan.model(&device).unwrap().seconds();
        assert!(
            seconds > 0.97 * least,
            "{m} x {n} x {k} in {splits} splits: {seconds} < {least}"
        );
    }
}

/// Planning skips candidates by a lower bound of their time, while an explanation times them all.
#[test]
fn the_plan_has_the_lowest_estimate() {
    let (library, device) = TestLogic::new().with_defaults("gfx942", only_sgemm);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let problem = sgemm([(); 3].map(|()| 1 + (rng.u64(..16_384) >> rng.u32(..14))));
        let plan = library.plan(device.hardware(), &problem).unwrap();
        let explanation = library.explain(device.hardware(), &problem).unwrap();
        let estimates = &explanation.estimates;
        let chosen = estimates.iter().find(|x| Some(&x.0) == plan.solution());
        assert_eq!(
            chosen.unwrap().1.seconds,
            estimates[0].1.seconds,
            "{problem}"
        );
    }
}

#[test]
fn a_row_wins_at_its_own_size_and_the_model_wins_far_from_it() {
    let logic = TestLogic::new().with("gfx1030", "f32 NN", &[VECTOR]);
    let built = logic.with_defaults("gfx1030", only_sgemm);
    let source = |problem: Problem| {
        let (solution, rule) = choice(&built, &problem);
        (solution.size_mapping().adaptive, rule)
    };
    assert_eq!(source(sgemm([64; 3])), (false, SelectionRule::TunedSize));
    let long = || sgemm([32, 32, 1_000_000]);
    assert_eq!(source(long()), (true, SelectionRule::Model));
    let as_rocblas = long().selection(Selection::NearestRow);
    assert_eq!(source(as_rocblas), (false, SelectionRule::NearestRow));
}

#[test]
fn a_build_has_the_types_that_it_asks_for_and_no_others() {
    let scaled = ElementTypes::new(I8, I32, F32);
    let (library, device) = TestLogic::new().with_defaults("gfx90a", |builder| {
        builder.only_types(scaled).only_transposes(false, false);
    });
    for solution in solutions(&library, &device) {
        assert_eq!(solution.problem_type().types, scaled);
    }
    let plan = library.plan(device.hardware(), &sgemm([8; 3]));
    assert_fails(plan, &["no solution", "add_types"]);
}
