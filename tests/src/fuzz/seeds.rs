//! The inputs that a fuzzer starts from: the project's own files, and what is built from them.

use std::fs;
use std::path::{Path, PathBuf};

use tensile_build::folder::{FolderOptions, Goal, IndexFormat};
use tensile_build::{Backend, Builder};
use tensile_core::index::Index;
use tensile_logic::{Dialect, files_in, maps};

use super::{CARD, CODE_FILE, InputFolder};

const PLAIN_LOGIC: &str = "\
[{}, seed, gfx90a, [], {DataType: s, Batched: true},
 [{KernelLanguage: Assembly, WorkGroup: [8, 8, 1], ThreadTile: [1, 1], DepthU: 2}],
 [2, 3, 0, 1], [[[8, 8, 1, 8], [0, 1]]]]";

/// Returns inputs that the reader of this name accepts.
pub fn seeds(reader: &str) -> Vec<Vec<u8>> {
    match reader {
        "logic" => texts(&[
            "tests/fuzz/seeds/logic",
            "logic/gfx90a",
            "logic/gfx1100",
            "example-blas/examples",
        ]),
        "config" => texts(&["tests/fuzz/seeds/config", "xtask/logic-configs"]),
        "index" => {
            let logic = texts(&["tests/fuzz/seeds/logic", "example-blas/examples"]);
            logic.iter().flat_map(|logic| indices(logic)).collect()
        }
        _ => code_objects(),
    }
}

/// Returns libFuzzer's dictionary: the keys of logic and configs, and boundary numbers.
pub fn dictionary() -> String {
    let keys = maps::solution_keys(Dialect::Lite).chain(maps::problem_keys(Dialect::Lite));
    let keys = keys.map(|(key, _)| format!("{key}: "));
    let numbers = [0, -1, 1 << 15, 1 << 16, 1 << 31, (1 << 32) - 1, i64::MAX];
    let words = keys.chain(numbers.map(|number| number.to_string()));
    words.map(|word| format!("{word:?}\n")).collect()
}

fn texts(folders: &[&str]) -> Vec<Vec<u8>> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let files = |folder: &&str| files_in(&workspace.join(folder)).unwrap();
    let files = folders.iter().flat_map(files);
    files.map(|file| fs::read(file).unwrap()).collect()
}

fn builder(scratch: &InputFolder, logic: &[u8]) -> Builder {
    let logic = String::from_utf8_lossy(logic);
    let logic = (logic.replace("gfx942", "gfx90a")).replace("gfx1030", "gfx90a");
    let logic = (logic.replace("CUCount: 80", "CUCount: 104")).replace("Size: 32", "Size: 64");
    let mut builder = Builder::new();
    builder
        .logic_dir(scratch.write("logic.yaml", logic.as_bytes()))
        .target(CARD.name())
        .backend(Backend::Builtin)
        .cache_dir(scratch.0.path().join("cache"));
    builder
}

fn library(scratch: &InputFolder, logic: &[u8], options: &FolderOptions) -> PathBuf {
    let out = scratch.0.path();
    let built = builder(scratch, logic).create_library(out, options, &|_| {});
    built.unwrap();
    out.join("library")
}

/// Returns the index of some logic in every format, and a container of it without its code.
fn indices(logic: &[u8]) -> [Vec<u8>; 4] {
    let scratch = InputFolder::new();
    let [msgpack, yaml] = [IndexFormat::Msgpack, IndexFormat::Yaml].map(|format| {
        let options = FolderOptions {
            format,
            goal: Goal::Index,
            is_for_runtime: true,
            ..FolderOptions::default()
        };
        let root = library(&scratch, logic, &options).join("TensileLibrary");
        fs::read(root.with_extension(format.extension())).unwrap()
    });
    let compact = Index::from_msgpack(&msgpack).unwrap().into_compact();
    let mut container = tensile_core::container::Writer::default();
    let packed = zstd::bulk::compress(&compact, 3).unwrap();
    container.add("TensileLibrary.dat", &packed, compact.len(), ["kernel"]);
    [msgpack, yaml, compact, container.finish()]
}

fn plain_library_file(name: &str) -> Vec<u8> {
    let scratch = InputFolder::new();
    let library = library(&scratch, PLAIN_LOGIC.as_bytes(), &FolderOptions::default());
    fs::read(library.join(name)).unwrap()
}

/// Returns the index that names the kernel in the seed code objects.
pub(super) fn index_of_code() -> Vec<u8> {
    plain_library_file("TensileLibrary.dat")
}

/// Returns an ELF file, an offload bundle of it, and that bundle compressed.
fn code_objects() -> Vec<Vec<u8>> {
    const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
    const ID: &[u8] = b"hipv4-amdgcn-amd-amdhsa--gfx90a";
    let elf = plain_library_file(CODE_FILE);
    let entry = [1, MAGIC.len() + 32 + ID.len(), elf.len(), ID.len()];
    let entry = entry.map(|number| (number as u64).to_le_bytes());
    let bundle = [MAGIC, entry.as_flattened(), ID, &elf].concat();
    let frame = zstd::bulk::compress(&bundle, 3).unwrap();
    let sizes = [24 + frame.len(), bundle.len(), 0, 0].map(|size| (size as u32).to_le_bytes());
    let packed = [b"CCOB\x02\0\x01\0", sizes.as_flattened(), &frame].concat();
    vec![elf, bundle, packed]
}
