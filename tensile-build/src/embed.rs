//! Builds the container that a program embeds: a lazy library in small compressed pieces.

use tensile_core::Language;
use tensile_core::container::Writer;
use tensile_core::index::Index;

use crate::code::KernelSet;
use crate::context::Build;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::parallel;
use crate::report::BuildSummary;
use crate::{contents, root, targets, winners};

/// The average number of kernels in a piece. More compress better, but unpack slower on first use.
const PIECE_KERNELS: usize = 32;
const LEVEL: i32 = 12;

struct CompressedPiece {
    file: String,
    kernels: Vec<String>,
    /// The unpacked length in 8 bytes, then a zstd frame.
    packed: Vec<u8>,
}

pub(crate) fn container(build: &Build) -> Result<(Vec<u8>, BuildSummary)> {
    let sublibs = build.plan()?;
    let (library, mut pieces) = build.each_sub_library(&sublibs, |sublib, contents| {
        let mut pieces = Vec::new();
        for code in contents.code(build, sublib) {
            pieces.extend(code_pieces(
                build,
                &contents::code_file_name(sublib, code),
                code,
            )?);
        }
        pieces.push(index_piece(build, &sublib.name, contents.index)?);
        Ok(pieces)
    })?;
    let for_processor = |&(processor, ref kernels): &(_, Vec<_>)| {
        let index = Index {
            solutions: Vec::new(),
            library: root::tree(&library.sublibs, Some(processor)),
        };
        let mut pieces = vec![index_piece(
            build,
            &format!("TensileLibrary_lazy_{processor}"),
            index,
        )?];
        for target in build.targets.variants(Some(processor)) {
            let file = format!("Kernels.so-000-{}.hsaco", targets::file_name(target));
            let code = KernelSet::new(target, Language::Source, kernels);
            pieces.extend(code_pieces(build, &file, code)?);
        }
        Ok(pieces)
    };
    pieces.extend(parallel::try_map(&library.helpers, for_processor)?);

    let kernels = pieces.iter().flatten().flat_map(|piece| &piece.kernels);
    let winners = winners::text(build, &library, &kernels.map(String::as_str).collect())?;
    if !winners.is_empty() {
        pieces.push(vec![CompressedPiece {
            file: tensile_core::winners::FILE.into(),
            kernels: Vec::new(),
            packed: pack(winners.as_bytes())?,
        }]);
    }

    let mut writer = Writer::default();
    for piece in pieces.into_iter().flatten() {
        let (length, frame) = piece.packed.split_first_chunk().unwrap_or((&[0; 8], &[]));
        let kernels = piece.kernels.iter().map(String::as_str);
        writer.add(
            &piece.file,
            frame,
            u64::from_le_bytes(*length) as usize,
            kernels,
        );
    }
    let bytes = writer.finish();
    let summary = build.summary(&library, bytes.len() as u64);
    Ok((bytes, summary))
}

pub(crate) fn compress(bytes: &[u8]) -> Result<Vec<u8>> {
    let frame = zstd::bulk::compress(bytes, LEVEL);
    frame.map_err(|error| Error::settings(format!("cannot compress: {error}; ask for fewer jobs")))
}

fn pack(bytes: &[u8]) -> Result<Vec<u8>> {
    Ok([&(bytes.len() as u64).to_le_bytes()[..], &compress(bytes)?].concat())
}

fn index_piece(build: &Build, name: &str, index: Index) -> Result<CompressedPiece> {
    let bytes = index.into_compact();
    Ok(CompressedPiece {
        file: format!("{name}.dat"),
        kernels: Vec::new(),
        packed: build
            .cache
            .get_or(Digest::of(("packed", LEVEL, &bytes)), || pack(&bytes))?,
    })
}

fn code_pieces(build: &Build, file: &str, code: KernelSet) -> Result<Vec<CompressedPiece>> {
    let piece = |&run: &KernelSet| {
        let key = Digest::of((
            "packed code",
            LEVEL,
            build.code_digest(build.compiler_for(run), run),
        ));
        let packed = match build.cache.get(key) {
            Some(packed) => {
                build.count_done(run.kernels.len());
                packed
            }
            None => {
                let packed = pack(&build.code_object(run)?)?;
                build.cache.put(key, &packed);
                packed
            }
        };
        Ok(CompressedPiece {
            file: file.to_owned(),
            kernels: run
                .kernels
                .iter()
                .map(|kernel| kernel.name.clone())
                .collect(),
            packed,
        })
    };
    parallel::try_map(&code.runs(PIECE_KERNELS), piece)
}
