//! Derives a solution's tile from `WorkGroup`, `ThreadTile` and `MatrixInstruction`.

use tensile_core::{MatrixTiling, Processor};

use super::fields::{MapValues, within};
use super::keys::SolutionKey as Key;
use crate::yaml::{Node, Result};

/// Far above any real extent, and low enough that no multiplication here overflows.
const MAX_EXTENT: i64 = 1024;

pub(super) struct SolutionTiling {
    pub wave_size: u32,
    pub work_group: [u32; 3],
    /// The value of `ThreadTile`. With matrix instructions, the second number counts columns.
    pub thread_tile: [u32; 2],
    pub macro_tile: [u32; 2],
    pub matrix: Option<MatrixTiling>,
}

fn extents(node: Node) -> Result<Vec<u32>> {
    node.items()?
        .map(|item| within(item, 1, MAX_EXTENT))
        .collect()
}

fn exactly<const N: usize>(node: Node) -> Result<[u32; N]> {
    let wrong_length = |_| node.expected(&format!("a list of {N}"));
    extents(node)?.try_into().map_err(wrong_length)
}

pub(super) fn read(fields: &MapValues<Key>) -> Result<SolutionTiling> {
    let wave_size = match fields.auto_or_number(Key::WavefrontSize, [32, 64])? {
        Some(named) => named,
        None if fields.node(Key::WavefrontSize).is_none() && !fields.context.is_current() => 64,
        None => (fields.context.processor.filter(|x| !x.is_cuda()))
            .map_or(64, Processor::native_wave_size),
    };
    if wave_size % 32 != 0 {
        return Err(fields.error(Key::WavefrontSize, "must be 32 or 64"));
    }
    let work_group = fields.read(Key::WorkGroup, exactly)?.unwrap_or([16, 16, 1]);
    let thread_tile = fields.read(Key::ThreadTile, exactly)?.unwrap_or([4, 4]);
    let mut tiling = SolutionTiling {
        wave_size,
        work_group,
        thread_tile,
        macro_tile: [0, 1].map(|axis| work_group[axis] * thread_tile[axis]),
        matrix: None,
    };
    let instruction = fields.read(Key::MatrixInstruction, extents)?;
    let mut instruction = instruction.unwrap_or_default();
    // Upstream takes the rest of such a solution from its kernel's file.
    if instruction.is_empty() && is_custom(fields) {
        let block = fields.node(Key::MIBlock).filter(|x| !x.is_off());
        instruction.extend(
            block
                .map(exactly::<6>)
                .transpose()?
                .iter()
                .flat_map(|x| &x[..4]),
        );
    }
    // TensileLite writes the last five of the nine numbers as separate keys, and no real
    // `ThreadTile`.
    if instruction.len() == 4 && fields.node(Key::MIWaveTile).is_some() {
        let block = fields.read(Key::MIBlock, exactly::<6>)?;
        instruction.push(block.map_or(1, |block| block[4]));
        instruction.extend(fields.require(Key::MIWaveTile, exactly::<2>)?);
        instruction.extend(fields.require(Key::MIWaveGroup, exactly::<2>)?);
    }
    if !instruction.is_empty() {
        let source_swap = fields.flag(Key::SourceSwap, false)?;
        let covered = tiling.cover_with(&instruction, source_swap);
        covered.map_err(|message| fields.error(Key::MatrixInstruction, message))?;
    }
    let keys = [Key::MacroTile0, Key::MacroTile1];
    if is_custom(fields)
        && let [Some(rows), Some(columns)] = keys.map(|key| fields.node(key))
    {
        let named = [
            within(rows, 1, MAX_EXTENT)?,
            within(columns, 1, MAX_EXTENT)?,
        ];
        tiling
            .cover_custom(named, &instruction)
            .map_err(|message| fields.error(Key::MacroTile0, message))?;
    }
    for (key, derived) in keys.into_iter().zip(tiling.macro_tile) {
        if fields.read(key, Node::integer)?.unwrap_or(derived) != derived {
            let message = format!(
                "contradicts the work-group and its tiles, which give {derived}; \
                 correct or remove it"
            );
            return Err(fields.error(key, message));
        }
    }
    Ok(tiling)
}

/// Whether upstream has a kernel written by hand for the solution.
pub(super) fn is_custom(fields: &MapValues<Key>) -> bool {
    let is_generated = |kernel: Node| {
        kernel
            .get("generated")
            .is_ok_and(|x| x.is_some_and(|x| !x.is_off()))
    };

    fields.is_on(Key::CustomKernelName)
        || fields
            .node(Key::CustomKernel)
            .is_some_and(|x| !x.is_off() && !is_generated(x))
}

impl SolutionTiling {
    /// The waves of a custom kernel need not match its macro tile. If they do not, up to four waves
    /// of our choice cover it.
    fn cover_custom(
        &mut self,
        macro_tile: [u32; 2],
        instruction: &[u32],
    ) -> std::result::Result<(), &'static str> {
        let (&[m, n, k, 1, ..], false) = (instruction, macro_tile == self.macro_tile) else {
            return Ok(());
        };
        let [along_m, along_n] = [macro_tile[0].div_ceil(m), macro_tile[1].div_ceil(n)];
        let waves_n = 1 << along_n.trailing_zeros().min(1);
        let waves_m = (1 << along_m.trailing_zeros()).min(4 / waves_n);
        self.work_group[2] = 1;
        self.cover_with(
            &[
                m,
                n,
                k,
                1,
                1,
                along_m / waves_m,
                along_n / waves_n,
                waves_m,
                waves_n,
            ],
            false,
        )
    }

    fn cover_with(
        &mut self,
        instruction: &[u32],
        source_swap: bool,
    ) -> std::result::Result<(), &'static str> {
        let [m, n, k, blocks] = match *instruction {
            [m, n, k, blocks] => [m, n, k, blocks],
            [m, n, k, blocks, blocks_m, tile_m, tile_n, waves_m, waves_n] => {
                self.thread_tile = [tile_m, tile_n * n];
                self.work_group[0] = blocks_m * m * waves_m;
                self.work_group[1] = waves_m * waves_n * self.wave_size / self.work_group[0];
                [m, n, k, blocks]
            }
            _ => return Err("must have 4 or 9 numbers, or none"),
        };
        if m.max(n) > 32 || blocks > 16 {
            return Err("names no matrix instruction; those have up to 32 rows and 16 blocks");
        }
        if !self.thread_tile[1].is_multiple_of(n) {
            return Err("needs a `ThreadTile` whose second number is a multiple of its own");
        }
        let threads = self.work_group[0] * self.work_group[1];
        if threads == 0 || threads > MAX_EXTENT as u32 || !threads.is_multiple_of(self.wave_size) {
            return Err("needs a `WorkGroup` of whole waves, with up to 1024 threads");
        }
        // The work-group's first extent spans blocks of the instruction, then waves.
        let spanned = (self.work_group[0] / m).max(1);
        let blocks_m = spanned.min(blocks);
        let waves = threads / self.wave_size;
        let waves_m = (spanned / blocks_m).min(waves);
        let matrix = MatrixTiling {
            shape: [m, n, k],
            blocks: [blocks_m, blocks / blocks_m],
            waves: [waves_m, waves / waves_m],
            wave_tile: [self.thread_tile[0], self.thread_tile[1] / n],
            source_swap,
        };
        self.macro_tile = [0, 1].map(|axis| {
            matrix.shape[axis] * matrix.blocks[axis] * matrix.waves[axis] * matrix.wave_tile[axis]
        });
        self.matrix = Some(matrix);
        Ok(())
    }
}
