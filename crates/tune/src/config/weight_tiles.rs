//! Proposes the kernels to try for quantised weights: the default ones, and their neighbours.

use tensile_core::{Abi, KernelParameters, ProblemType, Processor};
use tensile_logic::{LogicMap, LogicValue, logic_map};

/// The weights that a thread can unpack at a time.
const CHUNKS: [u32; 3] = [8, 16, 32];

pub(super) fn around_defaults(problem: &ProblemType, processor: Processor) -> Vec<LogicMap> {
    let defaults = tensile_model::default_kernels(problem, processor, Abi::Native);
    let neighbours = |kernel: &KernelParameters| match kernel.streams() {
        true => decoding(kernel),
        false => tiled(kernel),
    };
    defaults.iter().flat_map(neighbours).collect()
}

/// Varies a thread's rows and its chunk.
fn decoding(kernel: &KernelParameters) -> Vec<LogicMap> {
    let mut tiles = Vec::new();
    for rows in [2, 4, 8] {
        tiles.extend(CHUNKS.map(|chunk| {
            logic_map! {
                "WorkGroup": kernel.work_group,
                "ThreadTile": [rows, kernel.macro_tile[1]],
                "DepthU": kernel.work_group[2] * chunk,
                "DirectToVgprA": true,
                "PrefetchGlobalRead": 0,
                "PrefetchLocalRead": 0,
                "GlobalReadVectorWidthA": chunk,
                "GlobalReadVectorWidthB": kernel.inputs[1].load_width,
            }
        }));
    }
    tiles
}

/// Varies the K tile and the number of LDS buffers.
fn tiled(kernel: &KernelParameters) -> Vec<LogicMap> {
    let shape = match kernel.matrix {
        Some(matrix) => {
            let numbers = [&matrix.shape[..], &[1, 1], &matrix.wave_tile, &matrix.waves];
            logic_map! {"MatrixInstruction": LogicValue::list(numbers.concat()), "SourceSwap": true}
        }
        None => logic_map! {
            "WorkGroup": kernel.work_group,
            "ThreadTile": [0, 1].map(|axis| kernel.macro_tile[axis] / kernel.work_group[axis]),
        },
    };
    let variant = |(depth, buffers): (u32, u32)| {
        let mut tile = shape.clone();
        tile.set("DepthU", kernel.depth_u * depth);
        tile.set("1LDSBuffer", 2 - buffers);
        tile.set("PrefetchGlobalRead", kernel.global_prefetch);
        tile.set("VectorWidthA", kernel.vector_width);
        tile.set("GlobalReadVectorWidthA", CHUNKS[2]);
        tile.set("GlobalReadVectorWidthB", 8);
        tile
    };
    [(1, 2), (1, 1), (2, 2), (2, 1)].map(variant).to_vec()
}

#[cfg(test)]
mod tests {
    use tensile_core::WeightFormat;
    use tensile_verify::gemm_option::GemmOption;

    use crate::calls::GemmRequest;
    use crate::candidates::{CandidateSet, SamplingRules};
    use crate::config::{Config, propose};
    use crate::events::EventSink;

    /// No simulator runs NVIDIA's kernels, so this stops before the compiler.
    #[test]
    fn an_nvidia_card_gets_candidates() {
        let (name, events) = ("cuda:0".into(), EventSink::new(&|_| {}, true));
        let card = crate::TuningCard {
            name,
            hardware: "sm_90".parse().unwrap(),
        };
        let gemm: GemmOption = "bbs,TN,4096,1,4096".parse().unwrap();
        let gemm = gemm.with_weights(Some(WeightFormat::Q4K)).unwrap();
        let text = propose::config(
            &[GemmRequest::new(&gemm, &Default::default())],
            &card,
            events,
        );
        let mut config = Config::parse("proposal", &text.unwrap(), &[]).unwrap();
        config.adapt_to(card.hardware.target.processor).unwrap();
        let rules = SamplingRules {
            target: card.hardware.target,
            abi: config.abi(),
            for_upstream: false,
            most: None,
            seed: 1,
            min_k_for_gsu: None,
        };
        let candidates = CandidateSet::of(&config.groups[0], rules, events);
        assert!(
            candidates.accepted.len() > 25,
            "{}",
            candidates.rejected.lines(9)
        );
    }
}
