//! The AQL packets that a queue takes, each as eight words.

use super::raw::request::pair;

/// A packet waits for all before it, and has fences of the whole system's scope on both sides.
const ORDERED: u64 = 1 << 8 | 2 << 9 | 2 << 11;

/// The header of a slot that holds no packet.
pub const INVALID: u64 = 1;

/// A packet, but for the addresses of its slot's arguments and signal.
pub enum AqlPacket {
    Dispatch {
        /// The address of the kernel's descriptor.
        kernel: u64,
        /// In work-items. The last work-group of a dimension may be partial.
        grid: [u32; 3],
        block: [u32; 3],
        lds_bytes: u32,
    },
    /// Runs this many PM4 words, which stand in place of arguments.
    Commands(u32),
    /// Counts the slot's signal down.
    Marker,
}

impl AqlPacket {
    pub fn words(&self, arguments: u64, signal: u64) -> [u64; 8] {
        match *self {
            AqlPacket::Dispatch {
                kernel,
                grid: [x, y, z],
                block,
                lds_bytes,
            } => {
                let [width, height, depth] = block.map(u64::from);
                let header = 2 | ORDERED | 3 << 16 | width << 32 | height << 48;
                [
                    header,
                    pair(depth as u32, x),
                    pair(y, z),
                    pair(0, lds_bytes),
                    kernel,
                    arguments,
                    0,
                    0,
                ]
            }
            AqlPacket::Commands(count) => {
                const INDIRECT_BUFFER: u32 = 0x3f;
                let header = ORDERED | 1 << 16 | pair(0, command(INDIRECT_BUFFER, 4));
                // The buffer is valid, and ten words of the packet remain.
                [header, arguments, pair(count | 1 << 23, 10), 0, 0, 0, 0, 0]
            }
            AqlPacket::Marker => [3 | ORDERED, 0, 0, 0, 0, 0, 0, signal],
        }
    }
}

/// Returns the first word of a PM4 command of `count` words.
fn command(opcode: u32, count: u32) -> u32 {
    3 << 30 | (count - 2) << 16 | opcode << 8
}

/// Returns the PM4 command after which every cache between memory and the instructions is read anew.
pub fn invalidate_code_caches(generation: u64) -> Vec<u32> {
    const ACQUIRE_MEM: u32 = 0x58;
    // The instruction and scalar caches, and L2, which is written back first.
    const GFX9_CACHES: u32 = 1 << 29 | 1 << 27 | 1 << 23 | 1 << 18;
    // The instruction, scalar and vector caches, L1 and L2.
    const RDNA_CACHES: u32 = 1 | 1 << 7 | 1 << 8 | 1 << 9 | 1 << 14;
    match generation {
        9 => vec![
            command(ACQUIRE_MEM, 7),
            GFX9_CACHES,
            u32::MAX,
            0xff,
            0,
            0,
            0,
        ],
        _ => vec![
            command(ACQUIRE_MEM, 8),
            0,
            u32::MAX,
            0xff,
            0,
            0,
            0,
            RDNA_CACHES,
        ],
    }
}
