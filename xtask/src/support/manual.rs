//! Finds the code blocks of the README and the guide.

use std::fs;

use anyhow::Result;

use super::data;

/// The README, or a page of the guide.
pub struct ManualPage {
    /// The file's name, without `.md`.
    pub name: String,
    text: String,
}

impl ManualPage {
    pub fn readme() -> Result<Self> {
        Ok(ManualPage {
            name: "README".into(),
            text: fs::read_to_string(data::workspace().join("README.md"))?,
        })
    }

    /// Returns the pages of `docs/`, but for that of the figures, whose commands are benchmarks.
    pub fn guide() -> Result<Vec<Self>> {
        let mut pages = Vec::new();
        for entry in fs::read_dir(data::workspace().join("docs"))? {
            let entry = entry?;
            let file = entry.file_name().to_string_lossy().into_owned();
            if let Some(name) = file.strip_suffix(".md").filter(|&name| name != "figures") {
                let (name, text) = (name.into(), fs::read_to_string(entry.path())?);
                pages.push(ManualPage { name, text });
            }
        }
        pages.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(pages)
    }

    /// Returns its blocks in this language, in their order.
    pub fn blocks(&self, language: &str) -> impl Iterator<Item = &str> {
        let fenced = self.text.split("```").skip(1).step_by(2);
        let blocks = fenced.filter_map(|block| block.split_once('\n'));
        blocks.filter_map(move |(label, code)| (label == language).then_some(code))
    }
}
