//! Divides a K tile among slices, steps and lanes.

use tensile_core::KernelParameters;

use super::{InputTensor, MacKind, common_power_of_two};
use crate::emit::MAX_ACCESS;
use crate::gemm::lanes::PerThread;

pub struct KLayout {
    /// `LocalSplitU`.
    pub slices: u32,
    pub steps: u32,
    /// Elements in a step, over all lanes.
    pub step: u32,
    /// Elements in a fragment.
    pub run: u32,
    /// Elements that one instruction takes from a fragment.
    pub per_product: u32,
    /// The k at which a thread's first run starts.
    pub first: PerThread,
    /// The elements of a run that are consecutive. The rest follow those of all the other lanes.
    consecutive: u32,
}

impl KLayout {
    /// With `long_runs`, a fragment serves several instructions, so that one wide read fetches it.
    /// With a `tensor`, the layout counts its elements instead of k.
    pub(super) fn new(
        solution: &KernelParameters,
        mac: MacKind,
        wave_size: u32,
        long_runs: bool,
        tensor: Option<&InputTensor>,
    ) -> KLayout {
        let elements = |k| tensor.map_or(k, |tensor| tensor.elements(k));
        let slices = solution.work_group[2];
        let slice_k = solution.depth_u / slices;
        let per_product = mac.k_per_lane(wave_size);
        let lane_groups = mac.k() / per_product;
        let widest = (MAX_ACCESS / (per_product * solution.operand_size())).max(1);
        let products = if long_runs && solution.matrix.is_some() {
            common_power_of_two(&[widest, slice_k / mac.k()])
        } else {
            1
        };
        let run = elements(per_product * products);
        let is_halved = tensor.is_some_and(|tensor| mac.is_halved(tensor));
        let consecutive = run >> u32::from(is_halved);
        let slice = PerThread::digit(solution.threads() / slices, slices, elements(slice_k));
        KLayout {
            slices,
            steps: elements(slice_k) / (run * lane_groups),
            step: run * lane_groups,
            run,
            per_product: elements(per_product),
            first: slice.and(wave_size / lane_groups, lane_groups, consecutive),
            consecutive,
        }
    }

    /// Returns the distance of a fragment's `nth` element in a step from the thread's first.
    pub fn offset(&self, step: u32, nth: u32) -> u32 {
        let others = self.step / self.run * self.consecutive;
        step * self.step + nth / self.consecutive * others + nth % self.consecutive
    }

    /// The number of a fragment's elements that should be contiguous in LDS.
    pub(super) fn contiguous(&self, k_first: bool) -> u32 {
        if k_first { self.run } else { self.per_product }
    }

    /// The number of instructions that one pair of fragments feeds.
    pub fn products(&self) -> u32 {
        self.run / self.per_product
    }
}
