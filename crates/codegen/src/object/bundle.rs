//! Writes Clang's offload bundle, from which HIP takes the code object for its card.

use tensile_core::Target;

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// HIP maps each code object in place, at a page's start.
const ALIGNMENT: usize = 4096;

/// Returns the bundle of one code object for each target.
pub fn bundle(objects: &[(Target, Vec<u8>)]) -> Vec<u8> {
    let device = (objects.iter()).map(|x| (format!("hipv4-amdgcn-amd-amdhsa--{}", x.0), &x.1[..]));
    let host = ("host-x86_64-unknown-linux-gnu-".to_owned(), &[][..]);
    let entries = Vec::from_iter([host].into_iter().chain(device));
    let mut header = [MAGIC, &(entries.len() as u64).to_le_bytes()].concat();
    let size = header.len() + entries.iter().map(|x| 24 + x.0.len()).sum::<usize>();
    let mut bytes = vec![0; size];
    for (id, code) in entries {
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
        for number in [bytes.len(), code.len(), id.len()] {
            header.extend((number as u64).to_le_bytes());
        }
        header.extend(id.as_bytes());
        bytes.extend(code);
    }
    bytes[..size].copy_from_slice(&header);
    bytes
}
