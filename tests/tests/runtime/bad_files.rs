//! A damaged library is an error that names the file: never a panic, a hang or a huge allocation.

use std::fs;
use std::path::{Path, PathBuf};

use tensile_core::container::Writer;
use tensile_core::index::{
    Distance, Feature, Forest, Index, IndexNode, Property, Split, Table, TableRow, Tree,
};
use tensile_rt::DataType::F32;
use tensile_rt::{Error, Library, Pointers};

use crate::libraries::{lazy, logic};
use crate::logic::{assert_fails, sim};
use crate::product::TestGemm;

const SUB_LIBRARY: &str = "TensileLibrary_Type_SS_Contraction_l_Ailk_Bljk_Cijk_Dijk_gfx1030.dat";

/// Reads every file, packs every solution's launches, and with `load` loads their kernels.
fn exercise(path: &Path, load: bool) -> Result<(), Error> {
    let (library, device) = (Library::open(path)?, sim("gfx1030"));
    let problem = TestGemm::new(F32, "NN", 9, 5, 70).problem();
    for solution in library.solutions(device.hardware().target)? {
        let plan = solution.plan(device.hardware(), &problem)?;
        plan.for_each_launch(&Pointers::default(), |_| {});
        if load {
            plan.load(&device)?;
        }
    }
    library.plan(device.hardware(), &problem).map(drop)
}

fn files(folder: &Path) -> Vec<(PathBuf, String)> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut files: Vec<_> = entries
        .map(|x| (x.path(), x.file_name().into_string().unwrap()))
        .collect();
    files.retain(|(_, name)| [".dat", ".co", ".hsaco"].iter().any(|x| name.ends_with(x)));
    files.sort();
    files
}

#[test]
fn a_truncated_or_missing_file_is_named() {
    let logic = logic();
    let folder = logic.folder("out", &["gfx1030"], &lazy());
    assert_eq!(files(&folder).len(), 6);
    for (path, name) in files(&folder) {
        let whole = fs::read(&path).unwrap();
        for length in [0, 1, 63, whole.len() / 2, whole.len() - 1] {
            fs::write(&path, &whole[..length]).unwrap();
            assert_fails(exercise(&folder, true), &[&name]);
        }
        fs::remove_file(&path).unwrap();
        let named = if name.contains("lazy") {
            "holds no TensileLibrary"
        } else {
            &name
        };
        assert_fails(exercise(&folder, true), &[named]);
        fs::write(&path, whole).unwrap();
    }
    exercise(&folder, true).unwrap();
    assert_fails(
        Library::open(folder.join("nothing")),
        &["cannot read", "nothing"],
    );
}

#[test]
fn a_restored_sub_library_is_read_again() {
    let logic = logic();
    let part = logic.folder("out", &["gfx1030"], &lazy()).join(SUB_LIBRARY);
    let (library, device) = (
        Library::open(part.parent().unwrap()).unwrap(),
        sim("gfx1030"),
    );
    let (whole, product) = (fs::read(&part).unwrap(), TestGemm::new(F32, "NN", 9, 5, 7));
    fs::write(&part, "").unwrap();
    assert!(library.plan(device.hardware(), &product.problem()).is_err());
    fs::write(&part, whole).unwrap();
    product.check(&library, &device);
}

#[test]
fn no_changed_byte_causes_a_panic() {
    let logic = logic();
    let folder = logic.folder("out", &["gfx1030"], &lazy());
    let mut rng = fastrand::Rng::with_seed(1);
    for (path, name) in files(&folder) {
        let (whole, is_code) = (fs::read(&path).unwrap(), !name.ends_with(".dat"));
        // These include msgpack's markers for 32-bit lengths and 64-bit numbers.
        let bytes = [0, 1, 0x7f, 0xc6, 0xcf, 0xdb, 0xdd, 0xdf, 0xff];
        let mut refused = 0;
        for _ in 0..if is_code { 100 } else { 600 } {
            let mut changed = whole.clone();
            let reach = if is_code && rng.bool() {
                256
            } else {
                whole.len()
            };
            changed[rng.usize(..reach)] = rng.choice(bytes).unwrap();
            fs::write(&path, changed).unwrap();
            refused += usize::from(exercise(&folder, is_code).is_err());
        }
        assert!(refused > 0, "{name}");
        fs::write(&path, whole).unwrap();
    }
}

#[test]
fn an_index_that_contradicts_itself_is_named() {
    let logic = logic();
    let folder = logic.folder("out", &["gfx1030"], &lazy());
    let whole = Index::from_msgpack(&fs::read(folder.join(SUB_LIBRARY)).unwrap()).unwrap();
    let changes: [(fn(&mut Index), _); 8] = [
        (|x| x.solutions.clear(), "which is not in the file"),
        (|x| x.solutions[1].index = x.solutions[0].index, "twice"),
        (
            |x| x.solutions[0].size_mapping.macro_tile[0] = 0,
            "impossible sizeMapping",
        ),
        (
            |x| x.solutions[0].size_mapping.work_group = [u32::MAX; 3],
            "impossible sizeMapping",
        ),
        (
            |x| x.solutions[0].problem_type.operation_identifier.clear(),
            "malformed",
        ),
        (
            |x| {
                x.library = IndexNode::Placeholder {
                    value: SUB_LIBRARY.replace(".dat", ""),
                }
            },
            "only a root",
        ),
        (|x| x.library = table(x.solutions[0].index), "do not match"),
        (|x| x.library = forest(x, 0), "circular"),
    ];
    for (change, cause) in changes {
        let mut index = whole.clone();
        change(&mut index);
        fs::write(folder.join(SUB_LIBRARY), index.to_msgpack()).unwrap();
        assert_fails(exercise(&folder, false), &[SUB_LIBRARY, cause]);
    }
}

#[test]
fn a_valid_decision_tree_selects_a_solution() {
    let logic = logic();
    let folder = logic.folder("out", &["gfx1030"], &lazy());
    let mut index = Index::from_msgpack(&fs::read(folder.join(SUB_LIBRARY)).unwrap()).unwrap();
    index.library = forest(&index, Split::YES);
    fs::write(folder.join(SUB_LIBRARY), index.to_msgpack()).unwrap();
    let (library, device) = (Library::open(folder).unwrap(), sim("gfx1030"));
    // The first solution needs a k of 64.
    for (m, k, position) in [(25, 70, 0), (24, 70, 1), (33, 70, 1), (25, 7, 1)] {
        let plan = TestGemm::new(F32, "NN", m, 5, k).check(&library, &device);
        assert_eq!(
            plan.solution().unwrap().index(),
            index.solutions[position].index
        );
    }
}

/// Returns a table whose key is too long.
fn table(index: u32) -> IndexNode {
    IndexNode::Matching(Table {
        properties: vec![Property::FreeSizeA { index: 0 }],
        table: vec![TableRow {
            batch: None,
            key: vec![1, 2],
            index,
            speed: None,
        }],
        distance: Distance::Euclidean,
    })
}

/// Returns a tree for the first solution that goes to `above` if m fills more than 3/4 of its
/// tiles. The second solution is the fallback.
fn forest(index: &Index, above: i32) -> IndexNode {
    let single = |position: usize| IndexNode::Single {
        index: index.solutions[position].index.into(),
    };
    let split = Split {
        feature: 0,
        above,
        otherwise: Split::NO,
        threshold: 0.75,
    };
    IndexNode::DecisionTree(Forest {
        features: vec![Feature::Tile0Granularity { value: 1.0 / 32.0 }],
        trees: vec![Tree {
            tree: vec![split],
            value: single(0),
        }],
        null_value: Box::new(single(1)),
    })
}

#[test]
fn a_damaged_container_is_named() {
    let logic = logic();
    let (path, _) = logic.container(&["gfx1030"]);
    let whole = fs::read(&path).unwrap();
    for at in (0..whole.len()).step_by(whole.len() / 60) {
        let mut changed = whole.clone();
        changed[at] ^= 1;
        for bytes in [&changed, &whole[..at]] {
            fs::write(&path, bytes).unwrap();
            assert_fails(exercise(&path, true), &["test.tensile"]);
        }
    }
    // An empty zstd frame that claims to fill all memory.
    let mut writer = Writer::default();
    writer.add(
        "TensileLibrary.dat",
        b"\x28\xb5\x2f\xfd\x20\0\x01\0\0",
        usize::MAX,
        [],
    );
    fs::write(&path, writer.finish()).unwrap();
    assert_fails(
        exercise(&path, false),
        &["TensileLibrary.dat", "does not unpack"],
    );
}
