//! Wrong results that users of upstream have reported, at sizes that are simulated in full.

use tensile_rt::DataType::{self, F16, F32, F64};
use tensile_rt::{Batching, Device, ElementTypes, Library, Solution};
use tensile_verify::{Case, ScalarKind, TestPlan, Verifier};

use crate::logic::{
    ATOMIC_SPLIT, MFMA, SOURCE, TestLogic, VECTOR, WMMA, WORKSPACE_SPLIT, build_for, solutions,
};
use crate::product::{TestGemm, Unread};

/// Covers the vector ALU, MFMA and WMMA, each form of split-K, and both kinds of batch.
fn each_kind_of_kernel(transposes: &str, mut check: impl FnMut(TestGemm, &Solution, &Device)) {
    let kinds: [(_, DataType, _); 4] = [
        ("gfx1030", F32, VECTOR),
        ("gfx906", F64, SOURCE),
        ("gfx90a", F16, MFMA),
        ("gfx1100", F16, WMMA),
    ];
    for (target, data_type, kernel) in kinds {
        let kernels = ["GlobalSplitU: 1", ATOMIC_SPLIT, WORKSPACE_SPLIT]
            .map(|split| format!("{kernel}, {split}"));
        let problem = format!("{data_type} {transposes}");
        let logic = TestLogic::new().with(target, &problem, &kernels);
        let (library, device) = logic
            .with(target, &(problem + " pointers"), &kernels)
            .on(target);
        for solution in solutions(&library, &device) {
            let mut product = TestGemm::new(data_type, transposes, 35, 16, 94);
            product.pointers = solution.problem_type().batching == Batching::Pointers;
            (product.sizes[2], product.atomics) = (2, true);
            check(product, &solution, &device);
        }
    }
}

#[test]
fn the_error_bound_allows_for_gfx11s_inexact_adder_with_room_to_spare() {
    let types = ElementTypes::new(F16, F32, F32);
    let worst = |target: &str| {
        let (library, device) = TestLogic::new().with_defaults(target, |builder| {
            builder.only_types(types).only_transposes(false, false);
        });
        let solutions = solutions(&library, &device).into_iter();
        let solution = solutions
            .min_by_key(|x| x.size_mapping().macro_tile[0].abs_diff(16))
            .unwrap();
        let mut case = Case::of_gemm(solution.problem_type(), [16, 16, 1, 4096]);
        (case.alpha, case.beta) = (ScalarKind::One, ScalarKind::Zero);
        Verifier::new(&device, TestPlan::Quick, 1)
            .case(&solution, &case)
            .unwrap()
    };
    assert_eq!(worst("gfx1201"), 0.0);
    let error = worst("gfx1100");
    assert!(0.0 < error && error < 0.25, "{error}");
}

#[test]
fn a_sum_may_take_many_times_the_simulators_step_limit() {
    let (library, device) = build_for("gfx1030", "f32 NN", &[VECTOR]);
    let mut options = tensile_sim::Options::default();
    options.step_limit = 2000;
    device.simulator().unwrap().set_options(options);
    TestGemm::new(F32, "NN", 8, 8, 3000).check(&library, &device);
}

#[test]
fn the_tail_of_the_loop_stays_inside_the_inputs() {
    for transposes in ["NT", "TN"] {
        each_kind_of_kernel(transposes, |mut product, solution, device| {
            for k in [94, 65] {
                product.sizes[3] = k;
                product.check_with(solution, device);
            }
        });
    }
    let (library, device) = build_for("gfx90a", "f16 NT", &[MFMA]);
    TestGemm::new(F16, "NT", 4096, 16, 94).check(&library, &device);
}

#[test]
fn beta_0_does_not_read_c() {
    each_kind_of_kernel("NN", |mut product, solution, device| {
        product.beta = 0.0;
        for (unread, in_place) in [
            (Unread::Null, false),
            (Unread::Nan, false),
            (Unread::Nan, true),
        ] {
            (product.unread, product.in_place) = (unread, in_place);
            product.check_with(solution, device);
        }
    });
}

#[test]
fn alpha_0_and_k_0_do_not_read_a_and_b() {
    each_kind_of_kernel("NN", |mut product, solution, device| {
        // A split solution needs a k, so the tables never choose it here.
        if solution.size_mapping().global_split_u > 1 {
            return;
        }
        for (alpha, k) in [(0.0, 94), (2.0, 0)] {
            for (unread, beta) in [
                (Unread::Null, -3.0),
                (Unread::Nan, -3.0),
                (Unread::Null, 0.0),
            ] {
                (product.alpha, product.sizes[3]) = (alpha, k);
                (product.unread, product.beta) = (unread, beta);
                product.check_with(solution, device);
            }
        }
    });
}

#[test]
fn only_atomics_let_the_order_of_work_groups_change_a_bit() {
    let kernels = [ATOMIC_SPLIT, WORKSPACE_SPLIT].map(|split| format!("{VECTOR}, {split}"));
    let (library, device) = build_for("gfx1030", "f32 NN", &kernels);
    let varies = |atomics: bool| {
        let mut product = TestGemm::new(F32, "NN", 33, 20, 70);
        product.atomics = atomics;
        let solution = chosen(&library, &device, &product);
        assert_eq!(solution.size_mapping().global_split_u, 4);
        let mut run = |seed| {
            product.seed = seed;
            product.check_with(&solution, &device)
        };
        let first = run(0);
        (1..5).any(|seed| run(seed) != first)
    };
    assert!(!varies(false));
    assert!(varies(true), "the test cannot see a change of order");
}

#[test]
fn a_cached_plan_is_not_used_for_a_call_that_it_does_not_fit() {
    let special =
        format!("{VECTOR}, AssertBetaValue: 1, AssertAlphaValue: -1, AssertCEqualsD: true");
    let (library, device) = build_for("gfx90a", "f64 NT", &[VECTOR, &special]);
    let mut fit = TestGemm::new(F64, "NT", 2304, 2304, 2304);
    (fit.alpha, fit.beta, fit.in_place) = (-1.0, 1.0, true);
    let changes: [fn(&mut TestGemm); 3] =
        [|x| x.beta = 2.0, |x| x.alpha = 2.0, |x| x.in_place = false];
    let logic_index = |product: &TestGemm| chosen(&library, &device, product).logic_index();
    fit.check(&library, &device);
    for change in changes {
        let mut unfit = fit.clone();
        change(&mut unfit);
        assert_eq!((logic_index(&fit), logic_index(&unfit)), (Some(1), Some(0)));
    }
    TestGemm { beta: 2.0, ..fit }.check(&library, &device);
}

fn chosen(library: &Library, device: &Device, product: &TestGemm) -> Solution {
    let plan = library.plan(device.hardware(), &product.problem()).unwrap();
    plan.solution().unwrap().clone()
}
