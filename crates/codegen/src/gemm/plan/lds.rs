//! Lays out a K tile in LDS.
//!
//! The layout is `[k / group][row][k % group]`. A group is what a lane reads along k at once, so
//! fragments need no shuffling: any transposition happens once, when LDS is written. There is no
//! padding; [`super::banks`] swizzles the rows instead. Where the card copies to LDS, or transposes
//! as it reads, a K tile keeps the order that it has in memory.

use tensile_core::KernelParameters;

use super::banks::{Accesses, Swizzle};
use super::{InputPlan, InputTensor, KLayout, MacKind, TileAxis, TileCoord, common_power_of_two};
use crate::Error;
use crate::capabilities::{BANKS_BYTES, Capabilities};
use crate::emit::{KernelBuilder, MAX_ACCESS};
use crate::gemm::lanes::PerThread;
use crate::isa::{Op, Reg};

/// The bytes that a lane gets from a transposing read, and the lanes that exchange theirs.
const TRANSPOSED_BYTES: u32 = 8;
const TRANSPOSED_LANES: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LdsOrder {
    /// `[k / group][row][k % group]`.
    Grouped,
    /// `[row][k]`.
    AlongK,
    /// `[k][row]`, for transposing reads.
    Transposed,
}

/// How an input is read from LDS.
#[derive(Clone, Copy)]
pub struct Grouping {
    pub order: LdsOrder,
    /// The most elements along k that one read gives a lane.
    pub group: u32,
    /// Elements in one read.
    pub per_read: u32,
}

impl Grouping {
    pub fn new(tensor: &InputTensor, k_layout: &KLayout, axis: &TileAxis, order: LdsOrder) -> Self {
        let (size, run) = (tensor.data_type.size(), k_layout.contiguous(tensor.k_first));
        let widest = if order == LdsOrder::Transposed {
            TRANSPOSED_BYTES
        } else {
            MAX_ACCESS
        } / size;
        let group = common_power_of_two(&[run, widest]);
        let rows = if order == LdsOrder::Grouped && group == run {
            axis.width
        } else {
            1
        };
        Grouping {
            order,
            group,
            per_read: (rows * group).min(widest),
        }
    }

    /// The elements along k that lie together within a row of the layout.
    pub(super) fn interleaved(self) -> u32 {
        if self.order == LdsOrder::Grouped {
            self.group
        } else {
            1
        }
    }

    /// Returns a row and a k as the layout has them. One that runs along k calls its k the rows.
    fn in_layout<T>(self, [row, k]: [T; 2]) -> [T; 2] {
        if self.order == LdsOrder::AlongK {
            [k, row]
        } else {
            [row, k]
        }
    }

    fn coord(self, TileCoord { row, k }: TileCoord) -> TileCoord {
        let [row, k] = self.in_layout([row, k]);
        TileCoord { row, k }
    }
}

/// One input's region of an LDS buffer.
pub struct LdsTile {
    pub grouping: Grouping,
    /// Bytes in the widest write.
    pub write_bytes: u32,
    element_size: u32,
    start: u32,
    /// Bytes from one group to the next along k.
    pitch: u32,
    swizzle: Swizzle,
    /// The bits of the threads' first elements, by [`LdsDirection`].
    thread_bits: [TileCoord; 2],
    /// The row and the k at which a thread's first read starts.
    pub first_read: [PerThread; 2],
}

#[derive(Clone, Copy)]
pub enum LdsDirection {
    Read,
    Write,
}

pub struct LdsPlan {
    /// `None` for an input that bypasses LDS.
    pub tiles: Vec<Option<LdsTile>>,
    /// Bytes from the first buffer to the second, if there are two.
    pub second_buffer: Option<u32>,
    pub total_bytes: u32,
}

impl LdsTile {
    /// Returns an element's byte offset without the swizzle.
    pub fn plain_offset(&self, element: TileCoord) -> u32 {
        self.offset_in_layout(self.grouping.coord(element))
    }

    fn offset_in_layout(&self, TileCoord { row, k }: TileCoord) -> u32 {
        let group = self.grouping.interleaved();
        self.start + k / group * self.pitch + (row * group + k % group) * self.element_size
    }

    /// Returns the address of a thread's first element, relative to the tile's start.
    pub fn thread_address(
        &self,
        b: &mut KernelBuilder,
        direction: LdsDirection,
        first: [Reg; 2],
    ) -> Reg {
        let (bits, first) = (
            self.thread_bits[direction as usize],
            self.grouping.in_layout(first),
        );
        let row = self.swizzle.emit(b, first, bits);
        let (k, group) = (first[1], self.grouping.interleaved());
        let within = (bits.k & (group - 1) != 0).then(|| b.make(Op::And, (group - 1, k)));
        let bytes = within.map(|within| b.times(within, self.element_size));
        let bytes = b.small_multiply_add(row, group * self.element_size, bytes);
        match group {
            // The address needs a register of its own, since it is advanced in place.
            _ if bits.k < group && bytes != first[0] => bytes,
            1 => b.make(Op::Mad24, (k, self.pitch, bytes)),
            _ => {
                let groups = b.make(Op::ShiftRight, (group.ilog2(), k));
                b.make(Op::Mad24, (groups, self.pitch, bytes))
            }
        }
    }

    /// For an element given relative to the thread's first, returns the bits to flip in
    /// [`LdsTile::thread_address`], and the bytes to add afterwards.
    pub fn place(&self, direction: LdsDirection, element: TileCoord) -> (u32, u32) {
        let thread_bits = self.thread_bits[direction as usize];
        let shared = self.swizzle.shared_bits(thread_bits);
        let TileCoord { row, k } = self.swizzle.apply(self.grouping.coord(element));
        let flips = (row & shared) * self.grouping.interleaved() * self.element_size;
        (
            flips,
            self.offset_in_layout(TileCoord::new(row & !shared, k)),
        )
    }

    /// Returns, for each of a thread's `vectors`, the element that belongs where the vector would
    /// lie without the swizzle. `first` is the thread's first row and k.
    pub fn swizzled_starts(
        &self,
        b: &mut KernelBuilder,
        first: [Reg; 2],
        vectors: &[TileCoord],
    ) -> Vec<[Reg; 2]> {
        let first = self.grouping.in_layout(first);
        let along = self
            .swizzle
            .emit(b, first, self.thread_bits[LdsDirection::Write as usize]);
        // A thread's vectors all start at the same place in their lines.
        let start = |&vector: &TileCoord| {
            let TileCoord {
                row: flips,
                k: line,
            } = self.swizzle.apply(self.grouping.coord(vector));
            let along = if flips == 0 {
                along
            } else {
                b.make(Op::Xor, (flips, along))
            };
            self.grouping.in_layout([along, b.plus(first[1], line)])
        };
        vectors.iter().map(start).collect()
    }

    /// Chooses a swizzle that reorders rows within blocks of at most `span` bytes.
    fn spread_over_banks(&mut self, span: u32, axis: &TileAxis, input: &InputPlan) {
        let (grouping, k_layout, loads) = (self.grouping, &input.k_layout, &input.loads);
        let (group, read_bytes) = (
            grouping.interleaved(),
            grouping.per_read * self.element_size,
        );
        let rows = (0..axis.fragments).map(|fragment| TileCoord::new(axis.offset(fragment), 0));
        // A transposing read starts at a k that depends on the lane, within its group.
        let within = if grouping.order == LdsOrder::Transposed {
            grouping.group
        } else {
            1
        };
        let ks = (0..k_layout.run)
            .step_by(within as usize)
            .map(|nth| k_layout.offset(0, nth));
        let ks = ks.flat_map(|k| (0..k_layout.steps).map(move |step| step * k_layout.step + k));
        let starts = rows
            .chain(ks.map(|k| TileCoord::new(0, k)))
            .map(|it| grouping.coord(it));
        let reads = Accesses::new(
            read_bytes,
            true,
            grouping.in_layout(self.first_read.each_ref()),
            starts,
        );
        let firsts = grouping.in_layout([&loads.first_row, &loads.first_k]);
        let writes = Accesses::new(
            self.write_bytes,
            false,
            firsts,
            loads.ends().map(|it| grouping.coord(it)),
        );
        let row_bytes = group * self.element_size;
        let rows_in = |bytes: u32| bytes.div_ceil(row_bytes) - 1;
        let in_block = rows_in(common_power_of_two(&[span, self.pitch]));
        let sources = TileCoord::new(!in_block, !(group - 1));
        let targets = in_block & !rows_in(read_bytes.max(self.write_bytes));
        self.swizzle = Swizzle::search([&reads, &writes], sources, targets, |element| {
            self.offset_in_layout(element)
        });
        self.thread_bits = [reads.thread_bits, writes.thread_bits];
    }
}

/// Returns the row and the k at which a thread's first read starts.
fn first_read(input: &InputPlan, axis: &TileAxis, grouping: Grouping) -> [PerThread; 2] {
    let own = [axis.first.clone(), input.k_layout.first.clone()];
    if grouping.order != LdsOrder::Transposed {
        return own;
    }
    // The lanes of an exchange read their rows for one k after another.
    let ([row, k], per_line) = (own, TRANSPOSED_LANES / grouping.group);
    let row = row
        .rounded_down(TRANSPOSED_LANES)
        .and(1, per_line, grouping.group);
    [row, k.and(per_line, grouping.group, 1)]
}

impl LdsPlan {
    pub fn new(
        solution: &KernelParameters,
        capabilities: &Capabilities,
        axes: &[TileAxis; 2],
        inputs: &[InputPlan],
        global_prefetch: u32,
        mac: MacKind,
    ) -> Result<LdsPlan, Error> {
        let mut end = 0u32;
        let mut tiles = Vec::from_iter(inputs.iter().map(|input| {
            let (grouping, element_size, start) = (input.grouping?, input.data_type.size(), end);
            let [rows, lines] = grouping.in_layout([
                solution.macro_tile[input.axis],
                input.elements(solution.depth_u),
            ]);
            end = (end + rows * lines * element_size).next_multiple_of(MAX_ACCESS);
            let pitch = rows * grouping.interleaved() * element_size;
            let contiguous = input.loads.lds_contiguous * element_size;
            Some(LdsTile {
                grouping,
                write_bytes: common_power_of_two(&[contiguous, pitch, MAX_ACCESS]),
                element_size,
                start,
                pitch,
                swizzle: Swizzle::default(),
                thread_bits: [TileCoord::ZERO; 2],
                first_read: first_read(input, &axes[input.axis], grouping),
            })
        }));
        let wants_two = global_prefetch > 0 && !solution.single_lds_buffer;
        let second_buffer = (wants_two && 2 * end <= capabilities.lds_bytes).then_some(end);

        let mut total_bytes = end + second_buffer.unwrap_or(0);
        let slices = solution.work_group[2];
        if slices > 1 && !solution.streams() {
            let [rows, columns] = solution.macro_tile;
            let size = mac.accumulator_type(solution).size();
            total_bytes = total_bytes.max(rows * columns * slices * size);
        }
        capabilities.require("bytes of LDS", total_bytes, capabilities.lds_bytes)?;

        let span = common_power_of_two(&[BANKS_BYTES, second_buffer.unwrap_or(0)]);
        for (tile, input) in tiles.iter_mut().zip(inputs) {
            if let Some(tile) = tile {
                tile.spread_over_banks(span, &axes[input.axis], input);
            }
        }
        Ok(LdsPlan {
            tiles,
            second_buffer,
            total_bytes,
        })
    }
}
