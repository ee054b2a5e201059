//! Writes the files that hipBLASLt expects beside its sub-libraries: the helper kernels, the
//! kernels of its other operations, and the two small indices that all cards share.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use tensile_codegen::object::bundle;
use tensile_core::hipblaslt::{LtHelper, names};
use tensile_core::{DataType, Language, Processor};

use super::code::CodeWriter;
use super::index::encode;
use super::stage::StagedFolder;
use super::{FolderOptions, IndexLayout, Merging};
use crate::code::KernelSet;
use crate::context::Build;
use crate::error::{Error, Result};
use crate::kernel::{NamedKernel, SolutionOrigin, sort_and_merge};
use crate::parallel;
use crate::pipeline::BuiltLibrary;

/// Returns the options for a library that has turned out to be hipBLASLt's.
pub(super) fn options(given: &FolderOptions) -> Result<FolderOptions> {
    if given.embedding.is_some() {
        return Err(Error::settings(
            "hipBLASLt reads no embedded library; drop --embed-library, or use `tensile build`",
        ));
    }
    let layout = match (given.layout, given.merging) {
        (IndexLayout::Merged, Merging::Never) => IndexLayout::Separate,
        (IndexLayout::Merged, _) => IndexLayout::Lazy,
        (layout, _) => layout,
    };
    Ok(FolderOptions {
        is_for_hipblaslt: true,
        layout,
        ..given.clone()
    })
}

pub(super) fn write(
    build: &Build,
    library: &BuiltLibrary,
    options: &FolderOptions,
    stage: &StagedFolder,
    code: &CodeWriter,
    compiles: bool,
) -> Result<()> {
    let [extensions, transforms] = [LtHelper::extensions(), LtHelper::transforms()].map(named);
    let of_card = |&(processor, ref helpers): &(Processor, Vec<NamedKernel>)| {
        let target = build.targets.common(processor);
        let set = |kernels| KernelSet::new(target, Language::Assembly, kernels);
        (build.report.steps).add(helpers.len() + extensions.len() + transforms.len());
        code.write(&format!("Kernels.so-000-{processor}.hsaco"), set(helpers))?;
        code.write(&extension_file(processor), set(&extensions))?;
        let object = compiles.then(|| build.code_object(set(&transforms)));
        Ok((target, object.transpose()?.unwrap_or_default()))
    };
    let objects = parallel::try_map(&library.helpers, of_card)?;
    match compiles {
        true => stage.write(names::TRANSFORM_FILE, || Ok(bundle(&objects)))?,
        false => stage.note(names::TRANSFORM_FILE, 0),
    }

    let cards = library.processors();
    let index = BTreeMap::from_iter(cards.map(|card| (card.name(), extension_index(card))));
    stage.stream(names::EXTENSION_FILE, |file| encode(&index, file))?;
    if options.layout == IndexLayout::Lazy {
        let sublibs = library.sublibs.iter();
        let mapping = BTreeMap::from_iter(sublibs.map(|(x, _)| (x.first_index, &x.name)));
        stage.stream(names::MAPPING_FILE, |file| encode(&mapping, file))?;
    }
    Ok(())
}

fn named(helpers: Vec<LtHelper>) -> Vec<NamedKernel> {
    let kernel = |(position, helper)| {
        let origin = SolutionOrigin {
            path: Path::new("hipBLASLt's other operations").into(),
            line: 0,
            position,
        };
        NamedKernel::for_hipblaslt(helper, origin)
    };
    let mut kernels = Vec::from_iter(helpers.into_iter().enumerate().map(kernel));
    sort_and_merge(&mut kernels);
    kernels
}

fn extension_file(processor: Processor) -> String {
    format!("extop_{processor}.co")
}

/// A kernel in [`names::EXTENSION_FILE`]. The host reads only the keys of the kernel's operation.
#[derive(Serialize)]
struct ExtensionRecord {
    func_name: String,
    co_path: String,
    num_workitems: u32,
    io_type: &'static str,
    /// Softmax: the rows of a work-group, and the longest.
    num_rows: u32,
    num_cols: u32,
    /// Layer normalisation: the longest row.
    limit: u32,
    /// amax: the type of the result. The host requires the type of a scaled copy too.
    o_type: &'static str,
    is_scale: bool,
    scale_type: &'static str,
}

/// Returns one card's kernels, by operation and type of input.
fn extension_index(
    card: Processor,
) -> BTreeMap<&'static str, BTreeMap<&'static str, Vec<ExtensionRecord>>> {
    let mut index = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for helper in LtHelper::extensions() {
        let (operation, types, columns) = match helper {
            LtHelper::Softmax { columns } => ("Softmax", [DataType::F32; 2], columns),
            LtHelper::Amax { input, output } => ("AMax", [input, output], 1),
            _ => ("LayerNorm", [DataType::F32; 2], 1),
        };
        let [io_type, o_type] = types.map(names::type_letter);
        let kernels = index.entry(operation).or_default().entry(io_type);
        kernels.or_default().push(ExtensionRecord {
            func_name: helper.name(),
            co_path: extension_file(card),
            num_workitems: helper.threads(),
            io_type,
            num_rows: helper.threads() / columns,
            num_cols: columns,
            limit: u32::MAX,
            o_type,
            is_scale: false,
            scale_type: names::type_letter(DataType::F8),
        });
    }
    index
}
