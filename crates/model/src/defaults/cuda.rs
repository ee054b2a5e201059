//! The default kernels of NVIDIA cards, which are HIP source.
//!
//! The shapes for f32 were picked by measurement on an H200. nvcc needs about a second for each
//! kernel, so the other types have only four.

use tensile_core::{
    Abi, DataType, InputPath, KernelParameters, Language, ProblemType, Processor, WorkDistribution,
};

/// How a kernel's inputs reach LDS.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Loading {
    /// Through registers. This is fastest for a large tile, but only if vectors are aligned.
    Registers,
    /// Copied element by element, in a loop without branches.
    Elements,
    /// Copied in vectors where the tile's own index is fastest and they are aligned.
    Vectors,
    /// Copied in vectors along either index. LDS keeps the order that memory has.
    Streamed,
}

/// The shape of a kernel for elements of four bytes.
#[derive(Clone, Copy)]
struct SourceTile {
    extent: [u32; 2],
    /// The threads along m, n and k.
    grid: [u32; 3],
    depth: u32,
    /// The K tiles that are on their way at once.
    ahead: u32,
    loading: Loading,
}

const fn tile(
    extent: [u32; 2],
    grid: [u32; 3],
    depth: u32,
    ahead: u32,
    loading: Loading,
) -> SourceTile {
    SourceTile {
        extent,
        grid,
        depth,
        ahead,
        loading,
    }
}

use Loading::{Elements, Registers, Streamed, Vectors};

/// The largest tile: in general, and if k is fastest in both inputs.
#[rustfmt::skip]
const LARGEST: [SourceTile; 2] = [
    tile([256, 128], [16, 16, 1],   8, 3, Elements),
    tile([256, 128], [16, 16, 1],   8, 1, Registers),
];
#[rustfmt::skip]
const LARGE: [SourceTile; 3] = [
    tile([128, 128], [16, 16, 1],  16, 2, Elements),
    tile([128,  64], [16,  8, 1],  16, 2, Vectors),
    tile([ 64,  64], [ 8, 16, 1],   8, 3, Elements),
];
/// Each of these also comes with m and n exchanged.
#[rustfmt::skip]
const NARROW: [SourceTile; 8] = [
    tile([128,  32], [16,  8, 1],  16, 3, Streamed),
    tile([ 64,  32], [ 8,  8, 2],  32, 2, Streamed),
    tile([128,  16], [16,  4, 2],  32, 2, Streamed),
    tile([ 32,  16], [ 8,  4, 4],  64, 3, Streamed),
    tile([128,   8], [32,  2, 2],  32, 2, Streamed),
    tile([ 64,   4], [16,  2, 4],  64, 2, Streamed),
    tile([ 16,   4], [ 8,  2, 8], 128, 3, Streamed),
    tile([ 16,   1], [ 8,  1, 16], 256, 2, Streamed),
];
/// For a matrix times a vector: if the matrix's rows are fastest, and if k is.
#[rustfmt::skip]
const VECTOR: [SourceTile; 2] = [
    tile([128,   1], [32,  1, 4],  32, 2, Streamed),
    tile([  4,   1], [ 4,  1, 32], 512, 3, Streamed),
];

impl SourceTile {
    fn exchanged(self) -> Self {
        let ([rows, columns], [x, y, slices]) = (self.extent, self.grid);
        SourceTile {
            extent: [columns, rows],
            grid: [y, x, slices],
            ..self
        }
    }

    fn kernel(self, problem: &ProblemType, processor: Processor, abi: Abi) -> KernelParameters {
        let (size, along_tile) = (problem.math_types()[0].size(), problem.tile_is_fastest());
        let widest = (16 / size).max(1);
        // Asynchronous copies came with sm_80, and move at least four bytes.
        let can_copy = abi == Abi::Native && processor != Processor::Sm75 && size >= 4;
        let loading = if can_copy { self.loading } else { Registers };
        let depth_u = (self.depth * 4 / size.max(4)).max(2 * self.grid[2]);
        let mut kernel = KernelParameters::new(problem.clone(), self.grid, self.extent, depth_u);
        kernel.inputs = [0, 1].map(|input| InputPath {
            load_width: match (loading, along_tile[input]) {
                (Elements, _) | (Vectors, false) => 1,
                // One unaligned input would make the loads of both slow.
                (Registers, true) if self.extent[input] <= 16 => 1,
                (_, true) => widest.min(self.extent[input]),
                (_, false) => widest.min(depth_u),
            },
            unroll_major_lds: loading == Streamed && !along_tile[input],
            ..kernel.inputs[input]
        });
        kernel.language = Language::Source;
        (kernel.wave_size, kernel.vector_width, kernel.narrow_offsets) = (32, widest.min(4), false);
        kernel.global_prefetch = if loading == Registers { 1 } else { self.ahead };
        kernel.local_prefetch = u32::from(loading != Streamed);
        kernel.abi = abi;
        match abi {
            Abi::Native => {
                (kernel.adaptive, kernel.distribution) = (true, WorkDistribution::SplitK)
            }
            Abi::Rocblas | Abi::Hipblaslt => kernel.work_group_mapping = 8,
        }
        kernel
    }
}

/// Returns the default kernels of a problem type.
pub(super) fn kernels(
    problem: &ProblemType,
    processor: Processor,
    abi: Abi,
) -> Vec<KernelParameters> {
    let along_k = problem
        .tile_is_fastest()
        .map(|along_tile| usize::from(!along_tile));
    let mut tiles = Vec::new();
    if problem.types.a == DataType::F32 {
        tiles.push(LARGEST[along_k[0] & along_k[1]]);
        tiles.extend(LARGE);
        tiles.extend(NARROW.iter().flat_map(|&tile| [tile, tile.exchanged()]));
        tiles.extend([VECTOR[along_k[0]], VECTOR[along_k[1]].exchanged()]);
    } else {
        // A thread has 64 words of accumulators.
        let extent = match problem.accumulator().size() {
            ..=4 => [128, 128],
            8 => [128, 64],
            _ => [64, 64],
        };
        let narrow = tile([64, 4], [16, 2, 4], 64, 2, Streamed);
        tiles.push(tile(extent, [16, 16, 1], 16, 2, Elements));
        tiles.push(tile([32, 32], [8, 16, 2], 64, 2, Streamed));
        tiles.extend([narrow, narrow.exchanged()]);
    }
    Vec::from_iter(
        tiles
            .iter()
            .map(|tile| tile.kernel(problem, processor, abi)),
    )
}
