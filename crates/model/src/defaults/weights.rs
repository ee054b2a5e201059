//! The default kernels for quantised weights, and the decoding kernels for plain ones.

use tensile_core::{
    Abi, Family, KernelParameters, Language, ProblemType, Processor, WorkDistribution,
};

use super::tile::DefaultTile;
use crate::card::matrix_depth;

/// A decoding kernel: the rows and the columns of a thread, the weights in its chunk, and the
/// threads along m and the waves along k.
type StreamRow = ([u32; 2], u32, [u32; 2]);

const AMD_STREAMS: &[StreamRow] = &[
    ([4, 1], 32, [4, 1]),
    ([4, 2], 16, [4, 1]),
    ([4, 4], 16, [4, 1]),
    ([4, 8], 8, [4, 1]),
];
const CUDA_STREAMS: &[StreamRow] = &[
    ([8, 1], 32, [1, 4]),
    ([8, 2], 16, [1, 4]),
    ([8, 4], 16, [1, 4]),
];
const CUDA_PLAIN_STREAMS: &[StreamRow] = &[([2, 1], 16, [1, 4]), ([8, 4], 8, [1, 4])];

/// A tiled kernel: the macro tile, the grid, the K tile, and the matrix instruction's rows.
type UnpackingRow = ([u32; 2], [u32; 3], u32, u32);

const MFMA: &[UnpackingRow] = &[
    ([64, 16], [4, 1, 1], 128, 16),
    ([64, 32], [2, 2, 1], 64, 16),
    ([64, 64], [2, 2, 1], 64, 32),
    ([64, 128], [2, 2, 1], 64, 32),
    ([128, 256], [2, 4, 1], 32, 32),
];
const WMMA: &[UnpackingRow] = &[
    ([64, 16], [4, 1, 1], 64, 16),
    ([64, 32], [2, 2, 1], 64, 16),
    ([64, 64], [2, 2, 1], 64, 16),
    ([128, 128], [2, 2, 1], 32, 16),
    ([128, 256], [2, 4, 1], 32, 16),
];
const VECTOR: &[UnpackingRow] = &[
    ([64, 16], [16, 4, 4], 64, 0),
    ([64, 64], [16, 16, 1], 32, 0),
    ([128, 128], [16, 16, 1], 16, 0),
];

/// Returns the kernels that stream A, which only a TN product with 16-bit activations has. On AMD's
/// cards, the tiles of plain weights reach the memory's bandwidth without them.
pub(super) fn streaming(problem: &ProblemType, processor: Processor) -> Vec<KernelParameters> {
    let (types, format) = (problem.types, problem.types.a.weight_format());
    let is_layer = problem.tile_is_fastest() == [false; 2]
        && (types.b.bits(), problem.accumulator().bits()) == (16, 32);
    let rows = match (format, processor.is_cuda()) {
        (Some(_), false) => AMD_STREAMS,
        (Some(_), true) => CUDA_STREAMS,
        (None, true) if is_layer && types.a == types.b => CUDA_PLAIN_STREAMS,
        (None, _) => return Vec::new(),
    };
    let wave_size = processor.native_wave_size();
    let kernel = |&([rows, columns], chunk, [along_m, along_k]): &StreamRow| {
        // NVIDIA's cards were measured to be faster if a chunk has at most 16 bytes of codes.
        let is_wide = processor.is_cuda() && format.is_some_and(|x| x.layout().code_bits() == 8);
        let chunk = if is_wide { chunk.min(16) } else { chunk };
        // With one scale for each row, there is so little to compute that smaller tiles pay.
        let has_header = format.is_some_and(|x| x.layout().header > 0);
        let rows = rows >> u32::from(is_wide && has_header && columns == 1);
        // A wider wave takes smaller chunks, so that a load covers no more lines.
        let (lanes, chunk) = (along_k * wave_size, chunk.min(1024 / wave_size));
        let (work_group, tile) = ([along_m, 1, lanes], [along_m * rows, columns]);
        let mut kernel = KernelParameters::new(problem.clone(), work_group, tile, lanes * chunk);
        (kernel.abi, kernel.adaptive, kernel.wave_size) = (Abi::Native, true, wave_size);
        kernel.distribution = WorkDistribution::SplitK;
        kernel.inputs[0].direct_to_registers = true;
        kernel.inputs[1].load_width = 8;
        finished(kernel, processor, chunk)
    };
    rows.iter().map(kernel).collect()
}

/// Returns the kernels that unpack quantised weights on their way into LDS.
pub(super) fn tiled(problem: &ProblemType, processor: Processor) -> Vec<KernelParameters> {
    let rows = match (matrix_depth(processor, problem.types.b), processor.family()) {
        (None, _) => VECTOR,
        (_, Family::Rdna3 | Family::Rdna4) => WMMA,
        _ => MFMA,
    };
    let kernel = |&(extent, grid, depth, instruction): &UnpackingRow| {
        let tile = DefaultTile {
            extent,
            grid,
            depth_bytes: 2 * depth,
            instruction,
            any_stride: false,
        };
        let mut kernel = tile.kernel(problem, processor, Abi::Native);
        if processor.is_cuda() {
            (kernel.global_prefetch, kernel.vector_width) = (1, 4);
        }
        let chunk = (extent[0] * depth / kernel.threads()).min(32);
        finished(kernel, processor, chunk)
    };
    rows.iter().map(kernel).collect()
}

fn finished(mut kernel: KernelParameters, processor: Processor, chunk: u32) -> KernelParameters {
    kernel.inputs[0].load_width = chunk;
    if let Some(format) = kernel.problem.types.a.weight_format() {
        (kernel.size_multiples[2], kernel.routes) = (format.block(), true);
    }
    if processor.is_cuda() {
        (kernel.language, kernel.narrow_offsets) = (Language::Source, false);
    }
    kernel
}
