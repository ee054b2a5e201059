//! The crates depend on each other only as `docs/internals/architecture.md` says.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// Each crate's allowed dependencies, without `tensile-`. `?` marks what must be behind a feature.
const MAY_USE: [(&str, &[&str]); 14] = [
    ("tensile-core", &[]),
    ("tensile-codegen", &["core"]),
    ("tensile-logic", &["core"]),
    ("tensile-model", &["core"]),
    ("tensile-build", &["core", "logic", "model", "codegen"]),
    ("tensile-rt", &["core", "model", "sim?"]),
    ("tensile-sim", &["core"]),
    ("tensile-sim-hip", &["core", "sim"]),
    ("tensile-sim-kfd", &["core", "sim"]),
    ("tensile-c", &["rt"]),
    ("tensile-verify", &["core", "rt"]),
    (
        "tensile-tune",
        &["core", "logic", "model", "codegen", "build", "rt", "verify"],
    ),
    (
        "tensile-cli",
        &["core", "logic", "codegen", "build", "rt", "verify", "tune"],
    ),
    ("example-blas", &["build", "rt"]),
];

#[test]
fn crates_use_only_the_layers_below_them() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let metadata: Value = serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
    for package in metadata["packages"].as_array().unwrap() {
        let name = package["name"].as_str().unwrap();
        if matches!(name, "xtask" | "tensile-tests") {
            continue;
        }
        let (_, allowed) = MAY_USE.iter().find(|row| row.0 == name).expect(name);
        let dependencies = package["dependencies"].as_array().unwrap().iter();
        for used in dependencies.filter(|x| x["path"].is_string() && x["kind"] != "dev") {
            let short = used["name"].as_str().unwrap().replace("tensile-", "");
            let short = short + if used["optional"] == true { "?" } else { "" };
            assert!(allowed.contains(&&*short), "{name} uses {short}");
        }
    }
}

/// Calls `check` with the name and the text of each source file of a crate.
fn each_source(folder: &str, mut check: impl FnMut(&str, &str)) {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("..")
        .join(folder);
    for entry in walkdir::WalkDir::new(sources.join("src")) {
        let path = entry.unwrap().into_path();
        if path.extension() == Some("rs".as_ref()) {
            check(&path.to_string_lossy(), &fs::read_to_string(&path).unwrap());
        }
    }
}

/// The names that a text takes from a crate or module: `a` of `from::a::b`, and those of a list.
fn taken<'t>(text: &'t str, from: &'t str) -> impl Iterator<Item = &'t str> {
    let is_gap = |c: char| !c.is_alphanumeric() && c != '_';
    text.split(from).skip(1).flat_map(move |rest| {
        let names = match rest.strip_prefix('{') {
            Some(list) => list.split(';').next(),
            None => rest.split(is_gap).next(),
        };
        names.unwrap().split(is_gap).filter(|name| !name.is_empty())
    })
}

#[test]
fn the_generator_touches_no_file_process_or_environment() {
    each_source("crates/codegen", |file, text| {
        for name in taken(text, "std::") {
            let is_pure = !["fs", "process", "env", "net", "time"].contains(&name);
            assert!(is_pure, "{file} uses std::{name}");
        }
    });
}

#[test]
fn the_simulator_shares_only_names_with_the_generator() {
    each_source("crates/codegen", |file, text| {
        let mut names = taken(text, "tensile_core::");
        assert!(
            !names.any(|name| name == "code_object"),
            "{file} uses the simulator's parser"
        );
    });
    each_source("crates/sim", |file, text| {
        for name in taken(text, "tensile_core::") {
            let allowed = [
                "Target",
                "Processor",
                "Family",
                "Product",
                "DataType",
                "code_object",
            ];
            assert!(allowed.contains(&name), "{file} uses tensile_core::{name}");
        }
    });
}

/// The folders of all crates, test support and xtask included.
fn crate_folders() -> impl Iterator<Item = String> {
    let folder = |name: &str| match name {
        "example-blas" | "tensile-build" | "tensile-rt" | "tensile-c" | "tensile-cli" => {
            name.into()
        }
        _ => name.replace("tensile-", "crates/"),
    };
    let products = MAY_USE.into_iter().map(move |(name, _)| folder(name));
    products.chain(["tests".into(), "xtask".into()])
}

#[test]
fn no_code_exits_the_process() {
    for folder in crate_folders() {
        each_source(&folder, |file, text| {
            let exits = taken(text, "process::").any(|name| name == "exit");
            assert!(!exits, "{file} ends the process");
        });
    }
}

#[test]
fn one_word_names_one_type() {
    // The manual shows both the runtime's `Device` and the simulator's.
    const SHARED: [&str; 3] = ["Error", "Result", "Device"];
    let mut files = HashMap::new();
    for folder in crate_folders() {
        each_source(&folder, |file, text| {
            for line in text.lines().filter(|line| !line.starts_with([' ', '/'])) {
                let words = line.split(|c: char| !c.is_alphanumeric());
                let mut rest =
                    words.skip_while(|x| !["struct", "enum", "trait", "type"].contains(x));
                let name = rest.nth(1).filter(|x| x.starts_with(char::is_uppercase));
                if let Some(name) = name.filter(|name| !SHARED.contains(name)) {
                    let other = files.insert(name.to_owned(), file.to_owned());
                    assert_eq!(other, None, "{file} defines another {name}");
                }
            }
        });
    }
    assert!(files.len() > 500, "too few types were found");
}
