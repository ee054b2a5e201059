//! Takes the code object for a device out of one of Clang's offload bundles.

use std::borrow::Cow;
use std::io::Read;

use tensile_core::Target;
use tensile_core::code_object::{CompressedBundle, ImageFormat, choose_from_bundle};

use super::{LoadError, corrupt};

/// The largest of hipBLASLt's bundles unpacks to 171 MB.
const MAX_UNPACKED_BYTES: u64 = 2 << 30;

/// Returns the code object in `image` that runs on `device`, or `image` itself if it is no bundle.
pub(super) fn code_object(image: &[u8], device: Target) -> Result<Cow<'_, [u8]>, LoadError> {
    match ImageFormat::of(image) {
        Some(ImageFormat::Compressed) => Ok(choose(&unpack(image)?, device)?.to_vec().into()),
        Some(ImageFormat::Bundle) => choose(image, device).map(Cow::from),
        _ => Ok(image.into()),
    }
}

fn unpack(image: &[u8]) -> Result<Vec<u8>, LoadError> {
    let header = CompressedBundle::parse(image)
        .ok_or_else(|| corrupt("the compressed bundle is truncated, or not of version 1 to 3"))?;
    if !header.is_zstd {
        let what = "a bundle compressed with anything but zstd";
        return Err(LoadError::Unsupported(what.into()));
    }
    let size = header.size;
    if size > MAX_UNPACKED_BYTES {
        let what = format!("a bundle that unpacks to {size} bytes; the limit is 2 GiB");
        return Err(LoadError::Unsupported(what));
    }
    let mut bundle = Vec::new();
    let decoder = ruzstd::decoding::StreamingDecoder::new(header.data).map_err(corrupt)?;
    decoder
        .take(size)
        .read_to_end(&mut bundle)
        .map_err(corrupt)?;
    Ok(bundle)
}

fn choose(bundle: &[u8], device: Target) -> Result<&[u8], LoadError> {
    let chosen = choose_from_bundle(bundle, device);
    let chosen = chosen.ok_or_else(|| corrupt("the bundle is truncated"))?;
    chosen.map_err(|code| LoadError::WrongTarget { code, device })
}
