//! Assigns the elements of a K tile to the threads that load them.

use tensile_core::{DataType, KernelParameters};

use super::{Grouping, InputTensor, KLayout, TileAxis, common_power_of_two};
use crate::capabilities::BANKS_BYTES;
use crate::emit::MAX_ACCESS;
use crate::gemm::lanes::PerThread;

/// Adjacent lanes should load at least this many contiguous bytes.
const COALESCED_BYTES: u32 = 64;

/// The coordinates of an element in a K tile of A or B. For B, `row` is a column of the macro tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileCoord {
    pub row: u32,
    pub k: u32,
}

impl TileCoord {
    pub const ZERO: TileCoord = TileCoord { row: 0, k: 0 };

    pub fn new(row: u32, k: u32) -> Self {
        Self { row, k }
    }

    /// Returns the bitwise OR of each coordinate.
    pub fn union(self, other: Self) -> Self {
        Self::new(self.row | other.row, self.k | other.k)
    }

    /// Returns the bitwise AND of each coordinate.
    pub fn intersection(self, other: Self) -> Self {
        Self::new(self.row & other.row, self.k & other.k)
    }

    /// Converts from the indices along memory's first and second dimension.
    fn in_memory(k_first: bool, first: u32, second: u32) -> Self {
        match k_first {
            true => Self::new(second, first),
            false => Self::new(first, second),
        }
    }
}

pub struct LoadPlan {
    /// Elements in one load.
    pub width: u32,
    /// Whether a load's elements lie along k.
    pub(super) k_first: bool,
    /// The number of a thread's elements that are contiguous in LDS.
    pub lds_contiguous: u32,
    pub first_row: PerThread,
    pub first_k: PerThread,
    /// The start of each load, relative to the thread's first element.
    pub vectors: Vec<TileCoord>,
    /// Whether each 8 lanes transpose their loads: one loads 8 rows at a k, and gets 8 k of a row.
    pub is_transposed: bool,
    /// Set if the threads do not divide the K tile evenly: the first load that some threads skip,
    /// and the index along memory's second dimension from which a thread's first element makes it
    /// skip.
    pub partial: Option<(usize, u32)>,
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 {
        a
    } else {
        greatest_common_divisor(b, a % b)
    }
}

/// Returns the widest load that the solution allows and that divides `extent`.
fn load_width(solution: &KernelParameters, tensor: &InputTensor, extent: u32) -> u32 {
    let problem = &solution.problem;
    // A vector that overhangs an edge must end within the next column. The library's predicates
    // ensure that by rejecting columns shorter than a vector, except for packed bytes.
    let (stored, asked) = (tensor.stored, tensor.load_width);
    let guaranteed = match stored {
        DataType::Quantised(_) => return asked,
        _ if problem.initial_strides_ab => 1,
        DataType::I8x4 if !tensor.k_first => solution.size_multiples[tensor.axis],
        _ => extent,
    };

    common_power_of_two(&[asked, extent, guaranteed, MAX_ACCESS / stored.size()])
}

/// How threads divide the lines of a K tile. A line runs along memory's first dimension.
#[derive(Clone, Copy)]
struct ThreadGrid {
    /// Threads along a line, and across the lines.
    along: u32,
    across: u32,
    /// Adjacent lines that one thread loads.
    block: u32,
    /// The number of passes that the threads make across the lines.
    rounds: u32,
}

impl ThreadGrid {
    fn new(threads: u32, [vectors, lines]: [u32; 2], k_first: bool, group: u32) -> ThreadGrid {
        let along = match k_first {
            true => common_power_of_two(&[vectors, threads]),
            false => greatest_common_divisor(vectors, threads),
        };
        let across = threads / along;
        let block = match k_first {
            true => 1,
            false if across.is_power_of_two() => {
                common_power_of_two(&[lines.div_ceil(across), group])
            }
            // Otherwise a group would be split differently from one load to the next.
            false => group,
        };
        let rounds = lines.div_ceil(across * block);
        let even = ThreadGrid {
            along,
            across,
            block,
            rounds,
        };
        if k_first || vectors > threads {
            return even;
        }
        // Whole lines leave some threads idle, but may take fewer loads.
        let block = lines.div_ceil(threads / vectors).next_power_of_two();
        if !lines.is_multiple_of(block) || block >= vectors / along * rounds * even.block {
            return even;
        }
        ThreadGrid {
            along: vectors,
            across: threads.div_ceil(vectors),
            block,
            rounds: 1,
        }
    }
}

/// Returns how many lanes should run along memory's first dimension before stepping along the
/// second. Where writes are narrower than reads, only lanes along the second can use the banks in
/// between.
fn lanes_in_a_run(
    tensor: &InputTensor,
    grouping: Grouping,
    [width, block]: [u32; 2],
) -> Option<u32> {
    let (size, k_first) = (tensor.data_type.size(), tensor.k_first);
    let (group, per_read) = (grouping.interleaved(), grouping.per_read);
    let reads = BANKS_BYTES / (per_read * size).max(4);
    let lanes = match k_first {
        true => (per_read > group).then(|| reads * group.div_ceil(width)),
        false => (block < group).then_some(reads),
    };
    lanes.map(|lanes| lanes.max(COALESCED_BYTES / (width * size)))
}

/// Returns a K tile's elements along memory's first and second dimension.
fn extents(solution: &KernelParameters, tensor: &InputTensor) -> [u32; 2] {
    let mut extents = [
        solution.macro_tile[tensor.axis],
        tensor.elements(solution.depth_u),
    ];
    extents.rotate_left(tensor.k_first.into());
    extents
}

impl LoadPlan {
    /// The elements of a transposing load, and the lanes that exchange them.
    pub const TRANSPOSED: u32 = 8;

    /// Returns the last element of each load, relative to the thread's first.
    pub fn ends(&self) -> impl Iterator<Item = TileCoord> {
        let last = TileCoord::in_memory(self.k_first, self.width - 1, 0);
        self.vectors.iter().map(move |start| start.union(last))
    }

    /// Plans a cooperative load of the K tile, with adjacent threads at adjacent addresses. Where
    /// it can, a thread loads a whole `group` along k, which it can then write to LDS at once.
    pub fn shared(
        solution: &KernelParameters,
        tensor: &InputTensor,
        grouping: Grouping,
    ) -> LoadPlan {
        let (group, k_first, threads) =
            (grouping.interleaved(), tensor.k_first, solution.threads());
        let extents = extents(solution, tensor);
        let width = load_width(solution, tensor, extents[0]);
        let vectors = extents[0] / width;
        let grid = ThreadGrid::new(threads, [vectors, extents[1]], k_first, group);
        let ThreadGrid {
            along,
            across,
            block,
            rounds,
        } = grid;
        let mut starts = Vec::new();
        for round in 0..rounds {
            for first in (0..extents[0]).step_by((along * width) as usize) {
                let line = round * across * block;
                starts.extend((0..block).map(|i| TileCoord::in_memory(k_first, first, line + i)));
            }
        }
        let last_round = starts.len() / rounds as usize * (rounds as usize - 1);
        let left = extents[1] - (rounds - 1) * across * block;
        let run = lanes_in_a_run(tensor, grouping, [width, block]);
        let (run, stacked) = match run
            .filter(|&run| run < along && along.is_multiple_of(run) && along * across == threads)
        {
            Some(run) => (run, common_power_of_two(&[across, (32 / run).max(1)])),
            None => (along, 1),
        };
        let mut firsts = [
            PerThread::digit(1, run, width).and(run * stacked, along / run, run * width),
            PerThread::digit(run, stacked, block).and(
                along * stacked,
                across / stacked,
                stacked * block,
            ),
        ];
        firsts.rotate_left(k_first.into());
        let [first_row, first_k] = firsts;
        LoadPlan {
            width,
            k_first,
            lds_contiguous: match k_first {
                true => width.min(group),
                false if block >= group => width * group,
                false => block,
            },
            first_row,
            first_k,
            vectors: starts,
            is_transposed: false,
            partial: (left < across * block).then_some((last_round, left)),
        }
    }

    /// Plans loads of 16 bytes in which the threads take the K tile in memory's order, whole lines
    /// at a time. There is no such plan if that would leave a thread out.
    pub fn linear(solution: &KernelParameters, tensor: &InputTensor) -> Option<LoadPlan> {
        let ([length, lines], k_first) = (extents(solution, tensor), tensor.k_first);
        let width = load_width(solution, tensor, length);
        let (along, threads) = (length / width, solution.threads());
        let across = threads / along;
        let fits = tensor.stored.bytes(width) == MAX_ACCESS
            && along.is_power_of_two()
            && along * across == threads
            && lines.is_multiple_of(across);
        fits.then(|| {
            let mut firsts = [
                PerThread::digit(1, along, width),
                PerThread::digit(along, across, 1),
            ];
            firsts.rotate_left(k_first.into());
            let [first_row, first_k] = firsts;
            let starts = (0..lines).step_by(across as usize);
            LoadPlan {
                width,
                k_first,
                lds_contiguous: width,
                first_row,
                first_k,
                vectors: starts
                    .map(|line| TileCoord::in_memory(k_first, 0, line))
                    .collect(),
                is_transposed: false,
                partial: None,
            }
        })
    }

    /// Plans loads that bypass LDS: each thread loads its own fragments, step by step.
    pub fn direct(
        solution: &KernelParameters,
        tensor: &InputTensor,
        axis: &TileAxis,
        k_layout: &KLayout,
        is_transposed: bool,
    ) -> LoadPlan {
        let k_first = tensor.k_first || is_transposed;
        let extent = if k_first { k_layout.run } else { axis.width };
        let width = if is_transposed {
            Self::TRANSPOSED
        } else {
            load_width(solution, tensor, extent)
        };
        let [row_step, k_step] =
            if k_first { [1, width] } else { [width, 1] }.map(|step| step as usize);
        let mut vectors = Vec::new();
        for step in 0..k_layout.steps {
            for fragment in (0..axis.fragments).step_by(row_step) {
                let (row, ks) = (axis.offset(fragment), (0..k_layout.run).step_by(k_step));
                vectors.extend(ks.map(|k| TileCoord::new(row, k_layout.offset(step, k))));
            }
        }
        LoadPlan {
            width,
            k_first,
            lds_contiguous: 0,
            first_row: axis.first.clone(),
            first_k: k_layout.first.clone(),
            vectors,
            is_transposed,
            partial: None,
        }
    }
}
