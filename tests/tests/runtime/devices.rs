//! Which cards a library runs on, and its errors on other cards.

use std::sync::Barrier;
use std::thread;

use tensile_rt::DataType::F32;
use tensile_rt::{Activation, Axis, Device, Epilogue, Error, Library};

use crate::fused;
use crate::logic::{SOURCE, TestLogic, VECTOR, assert_fails, assert_says, message, sim};
use crate::product::TestGemm;

fn product() -> TestGemm {
    TestGemm::new(F32, "NN", 35, 34, 17)
}

fn library(logic: &TestLogic, targets: &[&str]) -> Library {
    Library::open(logic.container(targets).0).unwrap()
}

fn refusal(library: &Library, card: &str) -> String {
    let device = sim(card);
    let plan = library.plan(device.hardware(), &product().problem());
    let result = plan.and_then(|plan| plan.load(&device));
    assert!(
        matches!(result, Err(Error::UnsupportedTarget { .. })),
        "{result:?}"
    );
    message(result)
}

#[test]
fn a_card_without_logic_borrows_a_similar_cards() {
    let wider = VECTOR.replace("[4, 4]", "[8, 4]");
    let logic = TestLogic::new().with("gfx1030", "f32 NN", &[VECTOR]);
    let logic = logic
        .with("gfx1100", "f32 NN", &[wider])
        .with("fallback", "f32 NN", &[SOURCE]);
    for (donor, tile, cards) in [
        (
            "gfx1030",
            32,
            &["gfx1031", "gfx1032", "gfx1034", "gfx1035", "gfx1036"][..],
        ),
        ("gfx1100", 64, &["gfx1103", "gfx1152", "gfx1200", "gfx1201"]),
    ] {
        for card in cards {
            let (path, summary) = logic.container(&[card]);
            assert_says(&summary.notices.join("\n"), &[card, donor]);
            let plan = product().check(&Library::open(path).unwrap(), &sim(card));
            let mapping = plan.solution().unwrap().size_mapping();
            assert_eq!(
                (mapping.source_kernel, mapping.macro_tile[0]),
                (false, tile),
                "{card}"
            );
        }
    }
}

#[test]
fn generic_code_runs_on_its_family_alone() {
    let logic =
        TestLogic::new()
            .with("gfx1100", "f32 NN", &[VECTOR])
            .with("fallback", "f32 NT", &[SOURCE]);
    let library = library(&logic, &["gfx11-generic"]);
    for card in ["gfx1100", "gfx1151"] {
        product().check(&library, &sim(card));
        TestGemm::new(F32, "NT", 5, 6, 7).check(&library, &sim(card));
    }
    assert_says(&refusal(&library, "gfx1030"), &["gfx11-generic"]);
}

#[test]
fn each_generic_target_serves_its_oldest_and_newest_card_and_an_unlisted_one() {
    let logic = TestLogic::new().with("fallback", "f32 NN", &[SOURCE]);
    for (generic, cards) in [
        ("gfx9-generic", ["gfx900", "gfx90c", "gfx90d"]),
        ("gfx9-4-generic", ["gfx942", "gfx950", "gfx943"]),
        ("gfx10-1-generic", ["gfx1010", "gfx1013", "gfx1014"]),
        ("gfx10-3-generic", ["gfx1030", "gfx1036", "gfx1037"]),
        ("gfx11-generic", ["gfx1100", "gfx1154", "gfx1155"]),
        ("gfx12-generic", ["gfx1200", "gfx1201", "gfx1202"]),
    ] {
        let library = library(&logic, &[generic]);
        for card in cards {
            product().check(&library, &sim(card));
        }
    }
    assert_fails(
        Device::open("sim:gfx1250"),
        &["gfx1250 is not supported yet"],
    );
}

#[test]
fn a_card_that_was_not_built_for_is_named_with_the_remedy() {
    let logic = TestLogic::new().with("fallback", "f32 NN", &[SOURCE]);
    let targets = ["gfx1030", "gfx908"];
    let merged = Library::open(logic.folder("merged", &targets, &Default::default())).unwrap();
    for library in [library(&logic, &targets), merged] {
        for card in ["gfx1151", "gfx1031"] {
            let feature = format!("enable the `{card}` feature");
            assert_says(
                &refusal(&library, card),
                &["built for gfx908, gfx1030", &feature],
            );
        }
    }
}

#[test]
fn each_of_two_cards_gets_its_own_code() {
    let logic = TestLogic::new().with("gfx908", "f32 NN", &[VECTOR]);
    let library = library(
        &logic.with("gfx1030", "f32 NN", &[VECTOR]),
        &["gfx908", "gfx1030"],
    );
    let cards = [sim("gfx908"), sim("gfx1030")];
    thread::scope(|threads| {
        for first in 0..3 {
            let (library, cards) = (&library, &cards);
            threads.spawn(move || {
                for card in cards.iter().cycle().skip(first).take(4) {
                    product().check(library, card);
                }
            });
        }
    });
    let plan = library
        .plan(cards[0].hardware(), &product().problem())
        .unwrap();
    assert_fails(plan.load(&cards[1]), &["the plan is for gfx908", "gfx1030"]);
}

/// The threads start together, before anything of the library is read or loaded.
#[test]
fn sixteen_threads_call_one_library_on_two_devices() {
    let targets = ["gfx90a", "gfx1030"];
    let logic = targets.iter().fold(TestLogic::new(), |logic, target| {
        let keys = "DataType: s, UseBias: 1, ActivationType: all";
        let logic = logic.with(target, "f32 NN", &[VECTOR]);
        logic.with_lite(target, keys, &[fused::SPLIT])
    });
    let call = |library: &Library, card: &Device, number: u64| {
        let gelu = Epilogue::new()
            .bias(F32, Axis::M)
            .activation(Activation::Gelu);
        let epilogue = [Epilogue::new(), gelu][number as usize % 2];
        let problem = fused::gemm(8 + number % 5, 9, 20 + number % 3).epilogue(epilogue);
        let plan = library.plan(card.hardware(), &problem).unwrap();
        fused::results(&plan, &problem, card)
    };
    let calls = |library: &Library, cards: &[Device; 2], thread: u64| {
        let card = |number: u64| &cards[number as usize / 2 % 2];
        Vec::from_iter((thread..thread + 8).map(|number| call(library, card(number), number)))
    };

    let (shared, cards, start) = (
        library(&logic, &targets),
        targets.map(sim),
        Barrier::new(16),
    );
    let together = thread::scope(|threads| {
        let (shared, cards, start) = (&shared, &cards, &start);
        let spawn = |number| {
            threads.spawn(move || {
                start.wait();
                calls(shared, cards, number)
            })
        };
        let running = Vec::from_iter((0..16).map(spawn));
        Vec::from_iter(running.into_iter().map(|thread| thread.join().unwrap()))
    });
    let (own, cards) = (library(&logic, &targets), targets.map(sim));
    let one_by_one = Vec::from_iter((0..16).map(|number| calls(&own, &cards, number)));
    assert_eq!(together, one_by_one);
}

#[test]
fn code_runs_where_its_features_agree() {
    let logic = TestLogic::new().with("gfx942", "f32 NN", &[VECTOR]);
    let logic = logic.with("fallback", "f32 NN", &[SOURCE]);
    for built in [
        &["gfx942"][..],
        &["gfx942:xnack-"],
        &["gfx942:xnack+", "gfx942:xnack-"],
    ] {
        let (library, card) = (library(&logic, built), sim("gfx942:sramecc+:xnack-"));
        product().check(&library, &card);
        TestGemm::new(F32, "NN", 1, 1, 3).check(&library, &card);
    }
    for (built, card) in [
        ("gfx942:xnack+", "gfx942:xnack-"),
        ("gfx942:xnack-", "gfx942:sramecc+:xnack+"),
    ] {
        assert_says(
            &refusal(&library(&logic, &[built]), card),
            &["xnack setting", built, card],
        );
    }
}

#[test]
fn an_invalid_device_name_gets_an_example() {
    for (name, advice) in [
        ("gfx90a", "sim:gfx90a"),
        ("hip:first", "as in hip:0"),
        ("sim:gfx9000", "the targets are"),
        ("sim:gfx90a,cus=0", "cus=N"),
    ] {
        assert_fails(Device::open(name), &[advice]);
    }
}
