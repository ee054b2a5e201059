//! Reads a model's files from a folder or from the Hugging Face hub.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hf_hub::Cache;
use hf_hub::api::sync::{ApiBuilder, ApiError};

/// Reads one of the model's files. One from the hub is downloaded once, into the hub's usual cache.
pub fn read(model: &str, file: &str) -> Result<Vec<u8>> {
    let path = match Path::new(model).is_dir() {
        true => Path::new(model).join(file),
        false => fetch(model, file).with_context(|| {
            format!("{model} is no folder, and the hub does not give its {file}")
        })?,
    };
    fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
}

fn fetch(model: &str, file: &str) -> Result<PathBuf> {
    let folder = Cache::from_env()
        .path()
        .join(format!("example-llm--{}", model.replace('/', "--")));
    let path = folder.join(file);
    if path.exists() {
        return Ok(path);
    }
    let repository = ApiBuilder::from_env().build()?.model(model.into());
    match repository.get(file) {
        // Some mirrors leave out the headers by which the client names a file in its cache.
        Err(ApiError::MissingHeader(_)) => {}
        found => return Ok(found?),
    }
    fs::create_dir_all(&folder)?;
    let partial = folder.join(format!("{file}.{}", std::process::id()));
    let mut body = ureq::get(&repository.url(file)).call()?.into_reader();
    let copied = File::create(&partial).and_then(|mut to| std::io::copy(&mut body, &mut to));
    let kept = copied.and_then(|_| fs::rename(&partial, &path));
    kept.inspect_err(|_| drop(fs::remove_file(&partial)))?;
    Ok(path)
}
