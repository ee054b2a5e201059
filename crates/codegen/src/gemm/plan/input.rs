//! Plans how one tensor is loaded from global memory into operand registers.

use std::ops::Deref;

use tensile_core::{InputStorage, KernelParameters, Language};

use super::{
    Grouping, InputTensor, KLayout, LdsOrder, LoadPlan, MacKind, RegisterSavingLevel, TileAxis,
    TileCoord,
};
use crate::capabilities::{Capabilities, Encoding};
use crate::chunk::ChunkPlan;

/// Keeping this many offsets takes no more registers than recomputing them does.
const FEW_OFFSETS: usize = 3;

pub struct InputPlan {
    pub tensor: InputTensor,
    /// The K tile in this tensor's elements.
    pub k_layout: KLayout,
    /// Whether it is converted element by element.
    pub is_converted: bool,
    /// Whether it bypasses LDS.
    pub direct: bool,
    /// Whether every K tile but the first goes straight to LDS, without staging registers.
    pub is_copied: bool,
    /// How it is read from LDS, unless it bypasses that.
    pub grouping: Option<Grouping>,
    pub loads: LoadPlan,
    /// For quantised weights, the reads that each of those loads consists of.
    pub chunk: Option<ChunkPlan>,
    /// The elements whose offsets stay in registers. Other offsets are computed for each load.
    pub kept_offsets: Vec<TileCoord>,
    /// Whether the stride along k is 1.
    is_dense_along_k: bool,
}

impl Deref for InputPlan {
    type Target = InputTensor;

    fn deref(&self) -> &InputTensor {
        &self.tensor
    }
}

/// How a tensor is loaded, as far as that is decided before its layout.
#[derive(Clone, Copy)]
pub(super) struct InputRoute {
    pub direct: bool,
    /// Whether it should go straight to LDS, if its K tile divides evenly among the threads.
    pub may_copy: bool,
    /// Whether LDS reads, or loads that bypass LDS, should transpose it, if its fragments are not
    /// adjacent rows.
    pub may_transpose: bool,
}

impl InputRoute {
    /// At most one input bypasses LDS, and only with matrix instructions. A lane's share of 6-bit
    /// floats is no whole number of loads.
    pub fn of_each(
        solution: &KernelParameters,
        capabilities: &Capabilities,
        mac: MacKind,
        tensors: &[InputTensor],
        saving: RegisterSavingLevel,
    ) -> Vec<Self> {
        let may_bypass = solution.matrix.is_some() && saving < RegisterSavingLevel::NoDirectInputs;
        let asks = |tensor: &&InputTensor| {
            may_bypass
                && solution.inputs[tensor.axis].direct_to_registers
                && !tensor.is_converted(solution)
                && !tensor.has_packed_rows()
                && tensor.stored.packed_bits() != Some(6)
        };
        let bypassing = tensors[..2].iter().find(asks).map(|tensor| tensor.axis);
        let is_direct = |tensor: &InputTensor| {
            solution.streams() || tensor.has_values() && bypassing == Some(tensor.axis)
        };
        let bytes = |x: &InputTensor| solution.macro_tile[x.axis] * x.bytes(solution.depth_u);
        let buffer: u32 = tensors
            .iter()
            .filter(|x| !is_direct(x))
            .map(|x| bytes(x).next_multiple_of(16))
            .sum();
        let has_two_buffers = !solution.single_lds_buffer && 2 * buffer <= capabilities.lds_bytes;
        let single_block = matches!(mac, MacKind::Matrix { op, .. } if op.blocks == 1);
        let is_new = capabilities.is_cdna4() && single_block;
        // A barrier is what waits for a load to LDS, and a lone wave has none.
        let copies = is_new
            && has_two_buffers
            && saving.global_prefetch(solution) == 2
            && solution.threads() > solution.wave_size
            && solution.narrow_offsets
            && !solution.problem.initial_strides_ab
            && mac.input_rounding(solution).is_none();
        let has_transposing_loads = capabilities.encoding == Encoding::Gfx12
            && solution.wave_size == 32
            && solution.language == Language::Assembly
            && solution.narrow_offsets
            && !solution.problem.initial_strides_ab;
        let route = |tensor: &InputTensor| {
            let (is_staged, size) = (
                !is_direct(tensor) && tensor.has_values(),
                tensor.data_type.size(),
            );
            InputRoute {
                direct: is_direct(tensor),
                may_copy: copies
                    && is_staged
                    && solution.direct_to_lds[tensor.axis]
                    && tensor.stored == tensor.data_type
                    && !tensor.is_swizzled,
                may_transpose: (is_new && is_staged && solution.transposing_reads
                    || has_transposing_loads
                        && is_direct(tensor)
                        && tensor.load_width >= LoadPlan::TRANSPOSED)
                    && !tensor.k_first
                    && size <= 2
                    && tensor.bytes(mac.k_per_lane(solution.wave_size)) >= 8,
            }
        };
        tensors.iter().map(route).collect()
    }
}

impl InputPlan {
    /// Returns a plan that keeps no offsets yet.
    pub(super) fn new(
        solution: &KernelParameters,
        tensor: InputTensor,
        route: InputRoute,
        k_layout: KLayout,
        axis: &TileAxis,
    ) -> Self {
        let is_transposed = route.may_transpose && axis.width == 1;
        let keeps_order = tensor.k_first || is_transposed || k_layout.per_product == 1;
        let linear = LoadPlan::linear(solution, &tensor).filter(|_| route.may_copy && keeps_order);
        let is_copied = linear.is_some();
        let order = match (is_transposed, is_copied && tensor.k_first) {
            (true, _) => LdsOrder::Transposed,
            (_, true) => LdsOrder::AlongK,
            _ => LdsOrder::Grouped,
        };
        let grouping = (!route.direct).then(|| Grouping::new(&tensor, &k_layout, axis, order));
        let loads = linear.unwrap_or_else(|| match grouping {
            Some(grouping) => LoadPlan::shared(solution, &tensor, grouping),
            None => LoadPlan::direct(solution, &tensor, axis, &k_layout, is_transposed),
        });
        let format = tensor.stored.weight_format();
        InputPlan {
            tensor,
            chunk: format.map(|format| ChunkPlan::new(format, tensor.load_width)),
            k_layout,
            is_converted: tensor.is_converted(solution),
            direct: route.direct,
            is_copied,
            grouping,
            loads,
            kept_offsets: Vec::new(),
            is_dense_along_k: tensor.k_first && !solution.problem.initial_strides_ab,
        }
    }

    pub(super) fn keep_offsets(&mut self, saving: RegisterSavingLevel, wide_addresses: bool) {
        let is_late = saving >= RegisterSavingLevel::LateAddresses;
        let vectors = 0..self.loads.vectors.len();
        let mut elements = Vec::from_iter(vectors.map(|vector| self.start(vector).0));
        if is_late && !wide_addresses && !self.is_swizzled {
            // The rest of an offset is then one addition.
            elements.iter_mut().for_each(|element| element.k = 0);
        }
        elements.sort_unstable_by_key(|element| (element.k, element.row));
        elements.dedup();
        if (!is_late || elements.len() <= FEW_OFFSETS) && !self.is_copied && self.chunk.is_none() {
            self.kept_offsets = elements;
        }
    }

    /// Splits a load's start into an element whose offset needs a register, and constant bytes.
    pub fn start(&self, vector: usize) -> (TileCoord, u32) {
        const STRIP: u32 = InputStorage::STRIP;
        let element = self.loads.vectors[vector];
        let (row, bytes) = (TileCoord { k: 0, ..element }, self.stored.bytes(element.k));
        match self.is_dense_along_k {
            true if !self.is_swizzled => (row, bytes),
            true if bytes.is_multiple_of(STRIP) => (row, bytes * STRIP),
            _ => (element, 0),
        }
    }

    pub fn load_bytes(&self) -> u32 {
        let plain = self.stored.bytes(self.loads.width) >> u32::from(self.has_packed_rows());
        self.chunk.as_ref().map_or(plain, |chunk| 4 * chunk.words)
    }

    /// The staging registers of one load.
    pub fn load_words(&self) -> u32 {
        let plain = self.stored.bytes(self.loads.width).div_ceil(4);
        self.chunk.as_ref().map_or(plain, |chunk| chunk.words)
    }
}
