//! Computes the addresses of global loads, and loads whole K tiles.
//!
//! A scalar pointer moves from one K tile to the next. Each lane's offset from it is the same in
//! every iteration, and is clamped so that it stays within the tile's rows.

use tensile_core::InputStorage;
use tensile_core::arguments::Argument;

use super::Staging;
use crate::emit::{Address, KernelBuilder};
use crate::gemm::Context;
use crate::gemm::plan::{InputPlan, TensorRole, TileCoord};
use crate::gemm::tile::Tile;
use crate::gemm::weights::ChunkLoader;
use crate::isa::{CachePolicy, Op, Reg, SourceOperand};

pub struct Loader<'a> {
    pub input: &'a InputPlan,
    /// The row and k of the thread's first element.
    pub row: Reg,
    pub k: Reg,
    /// The mask for the loads that only some lanes perform.
    partial_lanes: Option<Reg>,
    pub(super) cache: CachePolicy,
    /// The address of the tile's first row, at k = 0.
    origin: Reg,
    /// The address of that row in the current K tile.
    k_tile: Reg,
    /// The last row that a load may start at.
    last_row: Reg,
    /// Elements between rows, and between neighbours along k.
    strides: [SourceOperand; 2],
    offsets: Offsets,
    /// Offsets that stay in registers, each with the element that it addresses.
    kept: Vec<(TileCoord, Reg)>,
    /// For quantised weights, it takes the place of those addresses.
    pub(super) chunks: Option<ChunkLoader<'a>>,
}

/// The values from which lane offsets are computed.
#[derive(Clone, Copy)]
enum Offsets {
    /// Bytes to the thread's first element, and to the last row that a load may start at.
    Narrow {
        first: Reg,
        limit: Reg,
        byte_strides: [SourceOperand; 2],
    },
    Wide,
    /// The bytes from one strip of a swizzled input to the next.
    Strips(SourceOperand),
}

impl<'a> Loader<'a> {
    pub fn new(b: &mut KernelBuilder, context: &Context<'a>, tile: &Tile, index: usize) -> Self {
        let plan = context.plan;
        let input = &plan.inputs[index];
        let (loads, size) = (&input.loads, input.stored.size());
        let arguments = &context.arguments;
        let side_tensor = match input.role {
            TensorRole::Values => None,
            TensorRole::BlockScales => {
                let stride = |dimension| Argument::BlockScaleStride(input.operand, dimension);
                Some([Argument::BlockScales(input.operand), stride(1), stride(2)])
            }
            TensorRole::Metadata => {
                let stride = Argument::MetadataStride;
                Some([Argument::Metadata, stride(1), stride(2)])
            }
        };
        let mut strides = match side_tensor {
            Some([_, leading, _]) => [1.into(), arguments.stride(leading)],
            None => [0, 1].map(|dim| arguments.stride(Argument::Stride(input.operand, dim))),
        };
        strides.rotate_left(input.k_first.into());
        if input.is_swizzled {
            strides[1] = InputStorage::STRIP.into();
        }
        let origin = match side_tensor {
            Some([pointer, _, batch]) => tile.bytes(b, context, pointer, batch),
            None => tile.matrix(b, context, input.operand, size),
        };
        let in_bytes =
            |b: &mut KernelBuilder, op, rows: SourceOperand| match (input.has_packed_rows(), op) {
                (false, _) => rows,
                (true, Op::SShiftRight) => b.make(op, (rows, 1)).into(),
                (true, _) => b.make(op, (1, rows)).into(),
            };
        let first_row = in_bytes(b, Op::SShiftRight, tile.origin[input.axis]);
        b.advance_pointer(origin, origin, first_row, strides[0], size);
        if tile.first_k != SourceOperand::Imm(0) && input.chunk.is_none() {
            let first_k = input.emit_elements(b, tile.first_k);
            b.advance_pointer(origin, origin, first_k, strides[1], size);
        }

        let (mut row, mut k) = (loads.first_row.emit(b), loads.first_k.emit(b));
        if loads.is_transposed {
            // Of every 16 lanes, 0 to 3 and 8 to 11 address the first block of bytes.
            if size == 1 {
                let [low, high] = [4, 8].map(|bit| b.make(Op::And, (bit, row)));
                let swapped = [
                    b.make(Op::ShiftLeft, (1, low)),
                    b.make(Op::ShiftRight, (1, high)),
                ];
                let rest = b.make(Op::And, (!12u32, row));
                row = swapped.into_iter().fold(rest, |sum, bit| b.plus(sum, bit));
            }
            let lane = b.make(Op::And, (loads.width - 1, row));
            (row, k) = (b.make(Op::Sub, (row, lane)), b.plus(k, lane));
        }
        let last_row = b.make(Op::SSub, (tile.extent[input.axis], 1));
        if !input.k_first && loads.width > 1 {
            b.set(last_row, Op::SAnd, (last_row, !(loads.width - 1)));
        }
        let offsets = if plan.wide_addresses || input.chunk.is_some() {
            Offsets::Wide
        } else if input.is_swizzled {
            Offsets::Strips(b.scalar_product(strides[0], InputStorage::STRIP * size))
        } else {
            let byte_strides = strides.map(|stride| b.scalar_product(stride, size));
            let own = in_bytes(b, Op::ShiftRight, row.into()).reg().unwrap_or(row);
            let (along_k, along_rows) =
                (b.times(k, byte_strides[1]), b.times(own, byte_strides[0]));
            let last = in_bytes(b, Op::SShiftRight, last_row.into());
            let last = b.scalar_product(last, byte_strides[0]);
            Offsets::Narrow {
                first: b.plus(along_k, along_rows),
                limit: b.plus(along_k, last),
                byte_strides,
            }
        };
        let partial_lanes = loads
            .partial
            .map(|(_, end)| b.make(Op::CmpLt, (if input.k_first { row } else { k }, end)));
        let cache = b.cache_policy(plan.solution.inputs[input.axis].non_temporal);
        let chunks = input.chunk.as_ref().map(|chunk| {
            let rows = Vec::from_iter(loads.vectors.iter().map(|start| start.row));
            ChunkLoader::new(b, context, (tile, origin), chunk, (row, &rows), k)
        });
        let mut loader = Loader {
            chunks,
            input,
            row,
            k,
            partial_lanes,
            cache,
            origin,
            k_tile: b.scalar(2),
            last_row,
            strides,
            offsets,
            kept: Vec::new(),
        };
        for &element in &input.kept_offsets {
            let offset = loader.offset(b, element);
            loader.kept.push((element, offset));
        }
        loader
    }

    /// Points the loads at the K tile that starts at `k`.
    pub fn seek(&self, b: &mut KernelBuilder, k: SourceOperand) {
        if let Some(chunks) = &self.chunks {
            return chunks.seek(b, k);
        }
        let (stride, size) = match self.offsets {
            Offsets::Narrow { byte_strides, .. } => (byte_strides[1], 1),
            Offsets::Wide | Offsets::Strips(_) => (self.strides[1], self.input.stored.size()),
        };
        let k = self.input.emit_elements(b, k);
        b.advance_pointer(self.k_tile, self.origin, k, stride, size);
    }

    /// Returns the lane mask of a load, or `None` if all lanes perform it.
    pub fn lanes(&self, vector: usize) -> Option<Reg> {
        let (first, _) = self.input.loads.partial?;
        self.partial_lanes.filter(|_| vector >= first)
    }

    pub fn load(&self, b: &mut KernelBuilder, staging: &Staging, vector: usize) {
        if let Some(chunks) = &self.chunks {
            return chunks.load(b, vector, staging.chunks[vector], self.cache);
        }
        let address = self.address(b, vector);
        let bytes = self.input.load_bytes();
        if self.input.loads.is_transposed {
            return b.load_transposed(
                staging.vectors[vector],
                self.input.stored.size(),
                address,
                self.cache,
            );
        }
        b.masked(self.lanes(vector), |b| {
            b.load(
                staging.vectors[vector].slice(0, bytes.div_ceil(4)),
                bytes,
                address,
                self.cache,
            )
        });
    }

    /// Loads the whole K tile that starts at `k`.
    pub fn load_k_tile(&self, b: &mut KernelBuilder, staging: &Staging, k: Reg) {
        self.seek(b, k.into());
        (0..staging.vectors.len()).for_each(|vector| self.load(b, staging, vector));
    }

    pub(super) fn address(&self, b: &mut KernelBuilder, vector: usize) -> Address {
        let (element, bytes) = self.input.start(vector);
        let offset = self.offset(b, element);
        match self.offsets {
            Offsets::Wide => Address::wide(b.wide_sum(offset, self.k_tile)).plus(bytes),
            _ => self.in_k_tile(offset).plus(bytes),
        }
    }

    pub(super) fn in_k_tile(&self, offset: Reg) -> Address {
        Address {
            lane: offset,
            base: Some(self.k_tile),
            offset: 0,
        }
    }

    /// Returns the bytes between rows, and between neighbours along k, if the offsets are narrow.
    pub(super) fn byte_strides(&self) -> Option<[SourceOperand; 2]> {
        match self.offsets {
            Offsets::Narrow { byte_strides, .. } => Some(byte_strides),
            _ => None,
        }
    }

    /// Returns the narrow offset of each lane's element at a row and a k.
    pub(super) fn offset_of(&self, b: &mut KernelBuilder, [row, k]: [Reg; 2]) -> Reg {
        const STRIP: u32 = InputStorage::STRIP;
        let row = b.make(Op::Min, (self.last_row, row));
        let terms = match self.offsets {
            Offsets::Narrow { byte_strides, .. } => {
                [b.times(row, byte_strides[0]), b.times(k, byte_strides[1])]
            }
            Offsets::Strips(strip_bytes) => {
                let split = |b: &mut KernelBuilder, x| {
                    [
                        b.make(Op::ShiftRight, (STRIP.ilog2(), x)),
                        b.make(Op::And, (STRIP - 1, x)),
                    ]
                };
                let bytes = b.times(k, self.input.stored.size());
                let ([strip, row], [chunk, byte]) = (split(b, row), split(b, bytes));
                let place = b.small_multiply_add(chunk, STRIP, Some(row));
                [
                    b.times(strip, strip_bytes),
                    b.small_multiply_add(place, STRIP, Some(byte)),
                ]
            }
            Offsets::Wide => unreachable!("the plan gives this input narrow offsets"),
        };
        b.plus(terms[0], terms[1])
    }

    fn offset(&self, b: &mut KernelBuilder, element: TileCoord) -> Reg {
        if let Some(&(_, offset)) = self.kept.iter().find(|(kept, _)| *kept == element) {
            return offset;
        }
        match self.offsets {
            Offsets::Narrow { byte_strides, .. } if element.k > 0 => {
                let of_row = self.offset(b, TileCoord { k: 0, ..element });
                let along_k = b.scalar_product(element.k, byte_strides[1]);
                b.plus(of_row, along_k)
            }
            Offsets::Narrow {
                first,
                limit,
                byte_strides,
            } => {
                let rows = element.row >> u32::from(self.input.has_packed_rows());
                let rows = b.scalar_product(rows, byte_strides[0]);
                let unclamped = b.plus(first, rows);
                b.make(Op::Min, (unclamped, limit))
            }
            Offsets::Strips(_) => {
                let start = [b.plus(self.row, element.row), b.plus(self.k, element.k)];
                self.offset_of(b, start)
            }
            Offsets::Wide => {
                let unclamped = b.plus(self.row, element.row);
                let row = b.make(Op::Min, (self.last_row, unclamped));
                let k = b.plus(self.k, element.k);
                let terms = [(row, self.strides[0]), (k, self.strides[1])];
                b.wide_offset(&terms, self.input.stored.size())
            }
        }
    }
}
