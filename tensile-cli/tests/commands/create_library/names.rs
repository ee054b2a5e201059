//! No text of a logic file, nor its name, reaches the output.

use std::fs;

use walkdir::WalkDir;

use super::project::*;

/// Text that would escape a string or a comment in assembly, C++, Rust or the shell, leave a folder,
/// and inject a Cargo directive.
const TEXT: &str =
    r#""../../MARK\"*/ $(MARK) `MARK`;\n.include MARK\n#include <MARK>\ncargo:MARK=1""#;

#[test]
fn the_output_is_the_same_whatever_the_names_in_logic_say() {
    let outputs = [("plain", "plain"), (TEXT, "MARK\ncargo:MARK=1 $(MARK)")].map(|(text, file)| {
        let project = LogicFolder::new();
        let names = format!(
            "SolutionNameMin: {text}, CustomKernelName: {text}, CodeObjectVersion: {text}, ISA: {text}"
        );
        for (folder, architecture, keys) in [
            ("a", "gfx90a", "KernelLanguage: Assembly, GlobalSplitU: 2".to_owned()),
            ("b", "fallback", "KernelLanguage: Source".to_owned()),
            ("c", "gfx90a", format!("KernelNameMin: {text}")),
        ] {
            let logic = logic(architecture, &[format!("{keys}, {names}, {text}: 1")])
                .replace("4.33.0", text)
                .replace("- test\n", &format!("- {text}\n"))
                .replace("- []\n", &format!("- [{text}]\n"));
            // The last is in TensileLite's dialect, and so needs a library of its own.
            let root = if folder == "c" { "lite" } else { "logic" };
            project.write(&format!("{root}/{folder}/{file}.yaml"), &logic);
        }
        let options = "--architecture=gfx90a --keep-build-tmp --embed-library=x \
                       --write-master-solution-index --library-format=yaml --client-config";
        let printed = project.build(options);
        let options = options.replace("--embed-library=x", "");
        project.succeeds(&format!("create-library lite out/lite HIP {options}"));
        assert!(printed.contains("unknown key"), "{printed}");
        let files = WalkDir::new(project.path("out")).sort_by_file_name().into_iter();
        // The one link leads to the program itself.
        let files = files.map(Result::unwrap).filter(|entry| entry.file_type().is_file());
        let files: Vec<_> = files.map(|entry| entry.into_path()).collect();
        assert!(files.iter().any(|path| path.extension().is_some_and(|x| x == "s")));
        for path in &files {
            assert!(!path.to_string_lossy().contains("MARK"), "{path:?}");
            assert!(!holds(&fs::read(path).unwrap(), "MARK"), "{path:?}");
        }
        [project.library(), project.files("out/lite/library")]
    });
    assert!(outputs[0] == outputs[1]);
}

#[test]
fn a_word_that_is_refused_stays_on_its_line() {
    for word in ["gfx1030", "DataType: 0", "Assembly"] {
        let project = LogicFolder::new();
        let text = logic("gfx1030", &assembly(1));
        let key = word.strip_suffix(": 0").map(|key| format!("{key}: "));
        let text = text.replace(word, &(key.unwrap_or_default() + TEXT));
        project.write("logic/navi.yaml", &text);
        let output = project.command(LAZY).output().unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        assert!(
            !output.status.success() && printed.contains("MARK"),
            "{printed}"
        );
        assert_eq!(printed.lines().count(), 1, "{printed}");
    }
}
