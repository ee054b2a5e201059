//! Runs the example with the arguments that the guide gives it.

use std::process::Command;

const CARGO_RUN: &str = "cargo run --release --manifest-path example-llm/Cargo.toml --";

#[test]
#[ignore = "it downloads a model of 270 MB"]
fn the_guides_command_names_the_capital() {
    let mut lines = include_str!("../../docs/matmul.md").lines();
    let arguments = lines.find_map(|line| line.strip_prefix(CARGO_RUN)).unwrap();
    let output = Command::new("sh")
        .args(["-c", &format!("\"$0\" {arguments}")])
        .arg(env!("CARGO_BIN_EXE_example-llm"))
        .output()
        .unwrap();
    let [text, errors] = [&output.stdout, &output.stderr].map(|x| String::from_utf8_lossy(x));
    assert!(output.status.success(), "{errors}");
    assert!(text.starts_with(" Paris"), "{text}");
}
