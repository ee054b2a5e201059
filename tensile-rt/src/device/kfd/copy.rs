//! Copies and clears memory with two small kernels. Bytes cross to and from the host through a buffer
//! that both can reach.

use std::sync::{Arc, Mutex, PoisonError};

use super::memory::{GpuBuffer, MemoryPlace};
use super::packet::AqlPacket;
use super::queue::{KfdQueue, QueueMarker};
use super::raw::mapping::{HostMapping, PAGE};
use super::raw::request::pair;
use crate::Error;
use crate::device::backend::{CopyDirection, RowCopy};

/// The staging buffer has two halves, so that the host fills one while the GPU empties the other.
const HALF: usize = 4 << 20;
/// Clearing copies this many zeros over and over.
const ZEROS: usize = 16 << 10;
/// The room of each kernel, whose code starts 256 bytes after its descriptor.
const KERNEL_BYTES: usize = 1024;
const BLOCK: usize = 256;
/// A kernel's offsets have 32 bits, and gfx12 numbers 65,536 rows of work-groups.
const MAX_SPAN: usize = 1 << 30;
const MAX_ROWS: usize = 65_535;

/// Returns a kernel in which each work-item copies `1 << shift` bytes, 1 or 16, and each row of
/// work-groups one row. Its arguments are the target, the source, and their pitches.
///
/// The runtime has no code generator, so each line has the words for gfx9, 10, 11 and 12. gfx12 has the
/// work-group's numbers in `ttmp9` and `ttmp7`, and not in `s2` and `s3`.
#[rustfmt::skip]
fn copy_kernel(generation: u64, shift: u32) -> Vec<u32> {
    let shift_operand = (0x80 + shift) << 9;
    let (target, source) = (0x0020_0100 | shift_operand, 0x0024_0100 | shift_operand);
    let (load, store): ([&[u32]; 4], [&[u32]; 4]) = match shift {
        0 => ([&[0xdc40_8000, 0x0406_0002], &[0xdc20_8000, 0x0406_0002], &[0xdc42_0000, 0x0406_0002], &[0xee04_0006, 4, 2]],
              [&[0xdc60_8000, 0x0004_0401], &[0xdc60_8000, 0x0004_0401], &[0xdc62_0000, 0x0004_0401], &[0xee06_0004, 2 << 24, 1]]),
        _ => ([&[0xdc5c_8000, 0x0406_0002], &[0xdc38_8000, 0x0406_0002], &[0xdc5e_0000, 0x0406_0002], &[0xee05_c006, 4, 2]],
              [&[0xdc7c_8000, 0x0004_0401], &[0xdc78_8000, 0x0004_0401], &[0xdc76_0000, 0x0004_0401], &[0xee07_4004, 2 << 24, 1]]),
    };
    let lines: [[&[u32]; 4]; 12] = [
        // s_load_dwordx4 s[4:7], s[0:1], 0
        [&[0xc00a_0100, 0], &[0xf408_0100, 0xfa00_0000], &[0xf408_0100, 0xf800_0000], &[0xf400_4100, 0xf800_0000]],
        // s_load_dwordx2 s[8:9], s[0:1], 16
        [&[0xc006_0200, 16], &[0xf404_0200, 0xfa00_0010], &[0xf404_0200, 0xf800_0010], &[0xf400_2200, 0xf800_0010]],
        // s_waitcnt lgkmcnt(0)
        [&[0xbf8c_c07f], &[0xbf8c_c07f], &[0xbf89_fc07], &[0xbfc7_0000]],
        // s_mul_i32 s8, s8, s3
        [&[0x9208_0308], &[0x9308_0308], &[0x9608_0308], &[0x9608_7308]],
        // s_mul_i32 s9, s9, s3
        [&[0x9209_0309], &[0x9309_0309], &[0x9609_0309], &[0x9609_7309]],
        // v_lshl_add_u32 v0, s2, 8, v0
        [&[0xd1fd_0000, 0x0401_1002], &[0xd746_0000, 0x0401_1002], &[0xd646_0000, 0x0401_1002], &[0xd646_0000, 0x0401_1075]],
        // v_lshl_add_u32 v1, v0, shift, s8
        [&[0xd1fd_0001, target], &[0xd746_0001, target], &[0xd646_0001, target], &[0xd646_0001, target]],
        // v_lshl_add_u32 v2, v0, shift, s9
        [&[0xd1fd_0002, source], &[0xd746_0002, source], &[0xd646_0002, source], &[0xd646_0002, source]],
        // global_load_ubyte v4, v2, s[6:7], or global_load_dwordx4 v[4:7]
        load,
        // s_waitcnt vmcnt(0)
        [&[0xbf8c_0f70], &[0xbf8c_3f70], &[0xbf89_03f7], &[0xbfc0_0000]],
        // global_store_byte v1, v4, s[4:5], or global_store_dwordx4
        store,
        // s_endpgm
        [&[0xbf81_0000], &[0xbf81_0000], &[0xbfb0_0000], &[0xbfb0_0000]],
    ];
    lines.map(|line| line[generation as usize - 9]).concat()
}

/// Returns the descriptor of those kernels, which run in waves of 64.
fn copy_descriptor(generation: u64, has_accumulators: bool) -> [u64; 8] {
    // Two blocks of vector registers; then 24 scalar registers, or RDNA's mode for ordered loads.
    let resources = 0xf << 16 | 1 | if generation == 9 { 2 << 6 } else { 1 << 30 };
    // Two user registers for the arguments' address, and the work-group's numbers along x and y.
    let inputs = 2 << 1 | 3 << 7;
    [
        0,
        24,
        256,
        0,
        0,
        pair(0, has_accumulators.into()),
        pair(resources, inputs),
        1 << 3,
    ]
}

pub fn one_row(direction: CopyDirection, addresses: [u64; 2], width: usize) -> RowCopy {
    RowCopy {
        direction,
        addresses,
        pitches: [width; 2],
        width,
        height: 1,
    }
}

/// Cuts a copy into pieces of at most this width and height.
fn pieces(copy: &RowCopy, width: usize, height: usize) -> impl Iterator<Item = RowCopy> {
    let rows = (0..copy.height).step_by(height);
    let corners = rows.flat_map(move |row| {
        (0..copy.width)
            .step_by(width)
            .map(move |column| (row, column))
    });
    corners.map(move |(row, column)| RowCopy {
        addresses: [0, 1].map(|x| copy.addresses[x] + (row * copy.pitches[x] + column) as u64),
        width: width.min(copy.width - column),
        height: height.min(copy.height - row),
        ..*copy
    })
}

struct StagingBuffer {
    memory: GpuBuffer,
    /// The marker after each half's last use. The older comes first, with its half's offset.
    uses: [(usize, QueueMarker); 2],
}

pub struct Copier {
    queue: Arc<KfdQueue>,
    /// The two kernels, and the zeros. Only `drop` takes the buffers.
    buffers: Vec<GpuBuffer>,
    staging: Mutex<Option<StagingBuffer>>,
}

impl Copier {
    pub fn new(queue: &Arc<KfdQueue>) -> Result<Self, Error> {
        let (space, node) = (queue.space, &queue.space.node);
        let mut code = space.allocate(PAGE as u64, MemoryPlace::HostUncached)?;
        let descriptor = copy_descriptor(
            node.generation(),
            matches!(node.version(), 90010 | 90400..=90599),
        );
        for (start, shift) in [(0, 0), (KERNEL_BYTES, 4)] {
            let words = copy_kernel(node.generation(), shift).into_iter();
            code.host.write_words(start, &descriptor);
            code.host.write(
                start + 256,
                &Vec::from_iter(words.flat_map(u32::to_le_bytes)),
            );
        }
        let zeros = queue.allocate(ZEROS as u64)?;
        let address = zeros.address();
        let copier = Copier {
            queue: queue.clone(),
            buffers: vec![code, zeros],
            staging: Mutex::default(),
        };
        queue.invalidate_code_caches()?;
        copier.upload(address, &[0; ZEROS]).map(|()| copier)
    }

    /// Enqueues a copy between addresses that the GPU can reach.
    pub fn copy(&self, copy: &RowCopy) -> Result<(), Error> {
        let pitch = copy.pitches[0].max(copy.pitches[1]).max(1);
        for piece in pieces(copy, MAX_SPAN, (MAX_SPAN / pitch).clamp(1, MAX_ROWS)) {
            let (vectors, bytes) = (piece.width / 16, piece.width % 16);
            for (kernel, skip, count) in [(KERNEL_BYTES, 0, vectors), (0, 16 * vectors, bytes)] {
                let [to, from] = piece.addresses.map(|address| address + skip as u64);
                let arguments = [
                    to,
                    from,
                    pair(piece.pitches[0] as u32, piece.pitches[1] as u32),
                ];
                let packet = AqlPacket::Dispatch {
                    kernel: self.buffers[0].address() + kernel as u64,
                    grid: [count as u32, piece.height as u32, 1],
                    block: [count.min(BLOCK) as u32, 1, 1],
                    lds_bytes: 0,
                };
                if count > 0 {
                    self.queue
                        .submit(&packet, arguments.map(u64::to_le_bytes).as_flattened())?;
                }
            }
        }
        Ok(())
    }

    pub fn clear(&self, address: u64, bytes: usize) -> Result<(), Error> {
        let (zeros, rest) = (self.buffers[1].address(), bytes % ZEROS);
        let last = one_row(
            CopyDirection::WithinDevice,
            [address + (bytes - rest) as u64, zeros],
            rest,
        );
        let (addresses, pitches) = ([address, zeros], [ZEROS, 0]);
        self.copy(&RowCopy {
            addresses,
            pitches,
            width: ZEROS,
            height: bytes / ZEROS,
            ..last
        })?;
        self.copy(&last)
    }

    pub fn upload(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        let row = one_row(CopyDirection::ToDevice, [address, 0], bytes.len());
        self.transfer(&row, |staging, offset, start, len| {
            staging.write(offset, &bytes[start as usize..][..len])
        })
    }

    /// Copies to or from the host, whose side is done with when this returns. `exchange` moves bytes
    /// between an offset in the staging buffer and an address of the host.
    pub fn transfer(
        &self,
        copy: &RowCopy,
        mut exchange: impl FnMut(&mut HostMapping, usize, u64, usize),
    ) -> Result<(), Error> {
        let mut staging = self.staging.lock().unwrap_or_else(PoisonError::into_inner);
        let StagingBuffer { memory, uses } = match &mut *staging {
            Some(staging) => staging,
            none => none.insert(StagingBuffer {
                memory: self
                    .queue
                    .space
                    .allocate(2 * HALF as u64, MemoryPlace::Host)?,
                uses: [0, HALF].map(|offset| (offset, QueueMarker::default())),
            }),
        };
        let host = usize::from(copy.direction == CopyDirection::ToDevice);
        for piece in pieces(copy, HALF, (HALF / copy.width.max(1)).max(1)) {
            let (offset, mut staged) = (uses[0].0, piece);
            (staged.addresses[host], staged.pitches[host]) =
                (memory.address() + offset as u64, piece.width);
            let mut exchange_rows = |marker: &QueueMarker| {
                self.queue.wait(marker)?;
                for row in 0..piece.height {
                    let address = piece.addresses[host] + (row * piece.pitches[host]) as u64;
                    exchange(
                        &mut memory.host,
                        offset + row * piece.width,
                        address,
                        piece.width,
                    );
                }
                Ok::<_, Error>(())
            };
            if copy.direction == CopyDirection::ToDevice {
                exchange_rows(&uses[0].1)?;
            }
            // Even a copy that is submitted only in part uses the half.
            let submitted = self.copy(&staged);
            uses[0].1 = self.queue.end();
            uses.swap(0, 1);
            submitted?;
            if copy.direction == CopyDirection::ToHost {
                exchange_rows(&uses[1].1)?;
            }
        }
        Ok(())
    }
}

impl Drop for Copier {
    fn drop(&mut self) {
        let staging = self
            .staging
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        for buffer in self.buffers.drain(..).chain(staging.map(|x| x.memory)) {
            self.queue.retire(buffer);
        }
    }
}
