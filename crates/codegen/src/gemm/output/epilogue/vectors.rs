//! Applies alpha and the vectors along D's axes: the alpha vector, the scales and the bias.
//!
//! The vectors of one axis are merged into a factor and an addend for each row or column of the
//! block. They are reloaded only when the block has moved along that axis. Indices past the edge of
//! D are clamped, so no lane needs to be disabled.

use tensile_core::arguments::Argument;
use tensile_core::{Axis, DataType, Operand, ScaleShape};

use crate::emit::{Address, Kernargs, KernelBuilder};
use crate::gemm::Context;
use crate::gemm::output::block::StoreBlock;
use crate::gemm::tile::Tile;
use crate::isa::{CachePolicy, Op, Reg};
use crate::number::Math;

/// A vector in memory.
struct EpilogueVector {
    pointer: Reg,
    /// 0 if the launch has no such vector along this axis.
    is_used: Reg,
    /// The types that the vector may have, and the index of the type that it has.
    types: Vec<DataType>,
    type_number: Reg,
}

/// The merged vectors of one axis.
struct AxisVectors {
    axis: usize,
    scales: Vec<EpilogueVector>,
    bias: Option<EpilogueVector>,
    /// The last row or column of D.
    last: Reg,
    /// The block offset for which the registers below were loaded.
    loaded_at: Reg,
    /// Each is empty if there is no such vector.
    factors: Vec<Reg>,
    addends: Vec<Reg>,
}

pub struct EpilogueVectors {
    math: Math,
    /// Alpha, which is merged into the rows' factors if there are any.
    alpha: Reg,
    edges: [AxisVectors; 2],
}

impl EpilogueVectors {
    pub fn new(
        b: &mut KernelBuilder,
        context: &Context,
        arguments: &Kernargs,
        tile: &Tile,
        alpha: Reg,
        shape: [usize; 2],
    ) -> Self {
        let math = context.plan.result_math;
        let edges = [Axis::M, Axis::N].map(|along| {
            let (axis, epilogue) = (along as usize, &context.plan.solution.problem.epilogue);
            let source = |b: &mut KernelBuilder, pointer, chosen_axis: Option<Argument>| {
                let pointer = arguments.get(pointer);
                let is_used = b.pointer_bits(pointer);
                if let Some(chosen_axis) = chosen_axis {
                    b.run(Op::SCmpEq, (arguments.get(chosen_axis), axis as u32));
                    b.set(is_used, Op::SSelect, (is_used, 0));
                }
                EpilogueVector {
                    pointer,
                    is_used,
                    types: vec![math.data_type()],
                    type_number: is_used,
                }
            };
            let mut scales = Vec::new();
            if epilogue.input_scales == Some(ScaleShape::Vector) {
                let scale = Argument::Scale([Operand::A, Operand::B][axis]);
                scales.push(source(b, scale, None));
            }
            if epilogue.alpha_axes.contains(&along) {
                scales.push(source(b, Argument::AlphaVector, Some(Argument::AlphaAxis)));
            }
            let bias = epilogue.bias_axes.contains(&along).then(|| {
                let whole_batch = EpilogueVector {
                    types: epilogue.bias_types.clone(),
                    type_number: arguments.get(Argument::BiasType),
                    ..source(b, Argument::Bias, Some(Argument::BiasAxis))
                };
                whole_batch.batch_entry(b, tile.batch, arguments.get(Argument::BiasStride))
            });
            // These registers are live from step to step, so they must be set before the loop.
            let mut registers = |wanted: bool| {
                let count = if wanted { shape[axis] } else { 0 };
                Vec::from_iter((0..count).map(|_| math.zero(b)))
            };
            AxisVectors {
                axis,
                factors: registers(!scales.is_empty()),
                addends: registers(bias.is_some()),
                last: b.make(Op::SSub, (context.sizes[axis], 1)),
                loaded_at: b.make(Op::SMov, u32::MAX),
                scales,
                bias,
            }
        });
        EpilogueVectors { math, alpha, edges }
    }

    /// Computes `value = value * all factors + all addends` for each value of the block.
    pub fn apply(&self, b: &mut KernelBuilder, block: &StoreBlock) {
        let (math, [rows, columns]) = (self.math, &self.edges);
        rows.refresh(b, block, math, Some(self.alpha));
        columns.refresh(b, block, math, None);
        for (value, [row, column]) in block.elements() {
            if let Some(&factor) = columns.factors.get(column) {
                math.scale(b, value, factor);
            }
            let factor = rows.factors.get(row).copied().unwrap_or(self.alpha);
            match rows.addends.get(row) {
                Some(&addend) => math.scale_and_add(b, value, factor, addend),
                None => math.scale(b, value, factor),
            }
            if let Some(&addend) = columns.addends.get(column) {
                math.add(b, value, value, addend);
            }
        }
    }
}

impl AxisVectors {
    fn refresh(&self, b: &mut KernelBuilder, block: &StoreBlock, math: Math, alpha: Option<Reg>) {
        if self.factors.is_empty() && self.addends.is_empty() {
            return;
        }
        let offset = block.offsets[self.axis];
        b.unless(Op::SCmpEq, (offset, self.loaded_at), |b| {
            b.copy(self.loaded_at, offset);
            let first = block.position.indices[self.axis];
            let index = |&offset: &u32| {
                let unclamped = b.plus(first, offset);
                b.make(Op::Min, (self.last, unclamped))
            };
            let indices = Vec::from_iter(block.results.axes[self.axis].offsets.iter().map(index));

            // Issue all loads before the first is used.
            let mut further = Vec::new();
            for (i, scale) in self.scales.iter().enumerate() {
                let targets = match i {
                    0 => self.factors.clone(),
                    _ => Vec::from_iter(indices.iter().map(|_| b.vector(math.words()))),
                };
                targets
                    .iter()
                    .for_each(|&target| math.set_to_one(b, target));
                scale.load(b, &indices, &targets);
                further.extend((i > 0).then_some(targets));
            }
            if let Some(bias) = &self.bias {
                self.addends.iter().for_each(|&addend| b.clear(addend));
                bias.load(b, &indices, &self.addends);
                bias.widen(b, math, &self.addends);
            }
            for (i, &factor) in self.factors.iter().enumerate() {
                let others = further.iter().map(|targets| targets[i]).chain(alpha);
                others.for_each(|other| math.scale(b, factor, other));
            }
        });
    }
}

impl EpilogueVector {
    /// Returns the vector of one batch entry.
    fn batch_entry(self, b: &mut KernelBuilder, batch: Reg, stride: Reg) -> EpilogueVector {
        let pointer = b.scalar(2);
        self.by_type(b, |b, data_type| {
            let size = data_type.size();
            b.advance_pointer(pointer, self.pointer, batch.into(), stride.into(), size)
        });
        EpilogueVector { pointer, ..self }
    }

    fn by_type(&self, b: &mut KernelBuilder, mut body: impl FnMut(&mut KernelBuilder, DataType)) {
        let numbers = Vec::from_iter(0..self.types.len() as u32);
        b.switch(self.type_number, &numbers, |b, i| body(b, self.types[i]));
    }

    /// Loads the elements at `indices`, or leaves `targets` unchanged if the vector is not used.
    fn load(&self, b: &mut KernelBuilder, indices: &[Reg], targets: &[Reg]) {
        b.unless(Op::SCmpEq, (self.is_used, 0), |b| {
            self.by_type(b, |b, data_type| {
                for (&index, &target) in indices.iter().zip(targets) {
                    let address = b.make(Op::Mad64, (index, data_type.size(), self.pointer));
                    let (bytes, policy) = (data_type.size(), CachePolicy::default());
                    b.load(target, bytes, Address::wide(address), policy);
                }
            })
        });
    }

    /// Widens loaded elements in place. Zeros stay zeros, whatever the type.
    fn widen(&self, b: &mut KernelBuilder, math: Math, elements: &[Reg]) {
        self.by_type(b, |b, data_type| {
            for &element in elements {
                let wide = math.widen(b, element.into(), data_type);
                if wide != element {
                    b.copy(element, wide);
                }
            }
        });
    }
}
