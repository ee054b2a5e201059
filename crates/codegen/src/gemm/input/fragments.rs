//! Holds an input's fragments (the MAC instructions' operands), and reads them from LDS.

use std::ops::Range;

use super::{LdsAddress, Staging};
use crate::emit::{KernelBuilder, RegPlace};
use crate::gemm::plan::{Grouping, KernelPlan, LdsOrder, LdsTile, TileCoord};
use crate::isa::Reg;

/// One of the LDS reads that every step performs.
pub struct FragmentRead {
    /// The first element read, relative to the thread's first element in the step.
    start: TileCoord,
    /// The fragments that the read fills.
    pub fragments: Range<u32>,
    /// The index along k of the step's last product that uses the data.
    pub last_product: u32,
}

pub struct Fragments {
    /// 0 for rows, and 1 for columns.
    pub axis: usize,
    /// For each buffer, each element's place: fragment by fragment, and along k within each.
    places: Vec<Vec<RegPlace>>,
    run: u32,
    pub reads: Vec<FragmentRead>,
    read_bytes: u32,
    /// Elements from one step to the next.
    step: u32,
    element_size: u32,
    /// For each buffer, each read's registers.
    targets: Vec<Vec<Reg>>,
}

impl Fragments {
    /// Allocates fragment registers, to be filled from LDS.
    pub fn from_lds(
        b: &mut KernelBuilder,
        plan: &KernelPlan,
        input: usize,
        tile: &LdsTile,
    ) -> Self {
        let input = &plan.inputs[input];
        let (axis, k_layout, size) = (
            &plan.axes[input.axis],
            &input.k_layout,
            input.data_type.size(),
        );
        // A block is a vector of fragments for one span along k. No read crosses blocks.
        let Grouping {
            group, per_read, ..
        } = tile.grouping;
        let span = group.max(k_layout.per_product);
        let read_words = (per_read * size).div_ceil(4);
        let reads_per_block = axis.width * span / per_read;
        let blocks = || {
            (0..k_layout.run).step_by(span as usize).flat_map(|k| {
                (0..axis.fragments)
                    .step_by(axis.width as usize)
                    .map(move |fragment| (fragment, k))
            })
        };
        let element = |(fragment, k): (u32, u32), i: u32| (fragment + i / span, k + i % span);

        let read = |block, i: u32| {
            let (first, k) = element(block, i * per_read);
            let (last, last_k) = element(block, (i + 1) * per_read - 1);
            FragmentRead {
                start: TileCoord::new(axis.offset(first), k_layout.offset(0, k)),
                fragments: first..last + 1,
                last_product: last_k / k_layout.per_product,
            }
        };
        let reads = blocks()
            .flat_map(|block| (0..reads_per_block).map(move |i| read(block, i)))
            .collect();
        let mut fragments = Fragments {
            axis: input.axis,
            step: k_layout.step,
            element_size: size,
            places: Vec::new(),
            run: k_layout.run,
            reads,
            read_bytes: per_read * size,
            targets: Vec::new(),
        };
        for _ in 0..plan.fragment_buffers {
            let mut places =
                vec![RegPlace::from(b.entry.thread); (axis.fragments * k_layout.run) as usize];
            let mut targets = Vec::new();
            for block in blocks() {
                let registers = b.vector(reads_per_block * read_words);
                let target = |read: u32| registers.slice(read * read_words, read_words);
                targets.extend((0..reads_per_block).map(target));
                for i in 0..axis.width * span {
                    let (fragment, k) = element(block, i);
                    places[(fragment * k_layout.run + k) as usize] =
                        RegPlace::within(target(i / per_read), i % per_read * size, size);
                }
            }
            fragments.places.push(places);
            fragments.targets.push(targets);
        }
        fragments
    }

    /// Uses the staging registers of an input that bypasses LDS. Each step has its own.
    pub fn from_staging(plan: &KernelPlan, input: usize, staging: &Staging) -> Self {
        let input = &plan.inputs[input];
        let k_layout = &input.k_layout;
        let mut elements: Vec<_> = (0..staging.vectors.len())
            .flat_map(|vector| staging.elements(vector))
            .collect();
        elements.sort_by_key(|(element, _)| (element.k / k_layout.step, element.row, element.k));
        let steps = elements.chunks((plan.axes[input.axis].fragments * k_layout.run) as usize);
        let places = steps
            .map(|step| step.iter().map(|&(_, place)| place).collect())
            .collect();
        Fragments {
            axis: input.axis,
            step: k_layout.step,
            element_size: input.data_type.size(),
            places,
            run: k_layout.run,
            reads: Vec::new(),
            read_bytes: 0,
            targets: Vec::new(),
        }
    }

    /// Returns the places of the elements `ks` of a fragment's run.
    pub fn places(&self, step: u32, fragment: u32, ks: Range<u32>) -> &[RegPlace] {
        let start = (fragment * self.run) as usize;
        &self.places[step as usize % self.places.len()]
            [start + ks.start as usize..start + ks.end as usize]
    }

    pub fn read(&self, b: &mut KernelBuilder, address: &LdsAddress, step: u32, index: usize) {
        let TileCoord { row, k } = self.reads[index].start;
        let order = address.tile.grouping.order;
        let (address, offset) = address.of(b, TileCoord::new(row, step * self.step + k));
        let target = self.targets[step as usize % self.targets.len()][index];
        match order {
            LdsOrder::Transposed => {
                b.read_lds_transposed(target, self.element_size, address, offset)
            }
            _ => b.read_lds(target, self.read_bytes, address, offset),
        }
    }
}
