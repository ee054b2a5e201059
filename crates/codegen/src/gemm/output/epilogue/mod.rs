//! Applies the epilogue to a block of accumulators, and stores the block to D.
//!
//! [`tensile_core::EpilogueType`] says which stages a kernel has. A scalar branch skips each stage
//! that the launch does not use.

mod amax;
mod codes;
mod gate;
mod vectors;

use tensile_core::arguments::Argument;
use tensile_core::{Abi, ActivationKind, Operand};

use super::ThreadResults;
use super::block::{LoadedBlock, StoreBlock};
use super::view::Matrix;
use crate::emit::{Kernargs, KernelBuilder};
use crate::gemm::plan::KernelPlan;
use crate::gemm::tile::Tile;
use crate::gemm::{Context, scales};
use crate::isa::{CachePolicy, Op, Reg, RegFile};
use crate::number::{ActivationEmitter, NumberRegs, Rounding};
use amax::{Amax, AmaxPlace};
use gate::Gate;
use vectors::EpilogueVectors;

/// A tensor that a launch may leave out.
struct OptionalTensor {
    /// 0 if the launch leaves it out.
    is_used: Reg,
    matrix: Matrix,
}

impl OptionalTensor {
    fn load(&self, b: &mut KernelBuilder, block: &StoreBlock, policy: CachePolicy) -> LoadedBlock {
        self.if_used(b, |b| block.load(b, &self.matrix, policy))
    }

    /// Stores a copy of the block's values, so that they survive.
    fn store(&self, b: &mut KernelBuilder, block: &StoreBlock) {
        self.if_used(b, |b| {
            let copy = b.vector(block.values.words());
            b.copy(copy, block.values);
            let policy = CachePolicy::default();
            block.store(b, &self.matrix, copy, Rounding::Nearest, policy);
        });
    }

    fn if_used<T>(&self, b: &mut KernelBuilder, body: impl FnOnce(&mut KernelBuilder) -> T) -> T {
        b.unless(Op::SCmpEq, (self.is_used, 0), body)
    }
}

/// Emits `body`, which is skipped if there is a `flag` and it is 0.
fn if_set<T>(
    b: &mut KernelBuilder,
    flag: Option<Reg>,
    body: impl FnOnce(&mut KernelBuilder) -> T,
) -> T {
    match flag {
        Some(flag) => b.unless(Op::SCmpEq, (flag, 0), body),
        None => body(b),
    }
}

pub struct EpilogueEmitter<'a> {
    plan: &'a KernelPlan<'a>,
    /// 0 if the launch skips every stage but alpha and beta. `None` if no launch says so.
    has_epilogue: Option<Reg>,
    vectors: EpilogueVectors,
    /// Alpha and beta as the launch gave them. They have no scales in them.
    scalars: (NumberRegs, Option<NumberRegs>),
    /// Beta times C's scale, and C.
    addend: Option<(Reg, OptionalTensor)>,
    auxiliary: Option<OptionalTensor>,
    /// The activation's ID and parameters.
    activation: Option<(Reg, [Reg; 2])>,
    gate: Option<Gate>,
    amax: Option<Amax>,
    output_scale: Option<Reg>,
    bias_gradient: Option<OptionalTensor>,
    output: Matrix,
    /// The seed for stochastic rounding, and the batch index.
    seed: Option<[Reg; 2]>,
}

impl<'a> EpilogueEmitter<'a> {
    /// Prepares for blocks of this many rows and columns.
    pub fn new(
        b: &mut KernelBuilder,
        context: &Context<'a>,
        tile: &Tile,
        results: &ThreadResults,
        shape: [usize; 2],
    ) -> Self {
        let plan = context.plan;
        let (problem, math) = (&plan.solution.problem, plan.result_math);
        let has_epilogue = context.arguments.find(Argument::HasEpilogue);
        let has_epilogue = has_epilogue.filter(|_| !problem.epilogue.is_empty());
        let prepare = |b: &mut KernelBuilder| {
            // These arguments are loaded only now, since the K loop needs the registers.
            let mut loaded = Kernargs::load_epilogue(b, context.arguments.layout().clone());
            if plan.solution.abi == Abi::Hipblaslt {
                codes::translate(b, &mut loaded, &problem.epilogue);
            }
            let arguments = &loaded;
            let [of_a, of_b, of_c, of_d] = scales::of_results(b, plan, arguments);
            let mut scaled = |value: Reg, scales: &[Option<Reg>]| {
                let scales = scales.iter().flatten();
                let product = scales.fold(value, |value, &scale| math.product(b, value, scale));
                b.in_file(RegFile::Scalar, product)
            };
            let alpha = scaled(context.alpha.real, &[of_a, of_b]);
            let beta = context.beta.map(|beta| scaled(beta.real, &[of_c]));

            let activation = arguments.find(Argument::Activation).map(|number| {
                let parameter = |index| arguments.get(Argument::ActivationParameter(index));
                (number, [0, 1].map(parameter))
            });
            let auxiliary = problem.epilogue.auxiliary.map(|data_type| OptionalTensor {
                is_used: match activation {
                    Some((number, _)) if problem.epilogue.gradient => number,
                    _ => b.pointer_bits(arguments.get(Argument::Auxiliary)),
                },
                matrix: Matrix::auxiliary(b, arguments, tile, data_type),
            });
            let bias_gradient =
                arguments
                    .find(Argument::BiasGradientInput)
                    .map(|pointer| OptionalTensor {
                        is_used: b.pointer_bits(pointer),
                        matrix: Matrix::dense(
                            b,
                            context,
                            pointer,
                            tile.batch.into(),
                            math.data_type(),
                        ),
                    });
            let vectors = EpilogueVectors::new(b, context, arguments, tile, alpha, shape);
            let amax = arguments.find(Argument::Amax);
            let amax = amax.map(|pointer| AmaxPlace::new(b, context, arguments, pointer));
            (
                vectors,
                beta,
                auxiliary,
                activation,
                amax,
                of_d,
                bias_gradient,
            )
        };
        let (vectors, scaled_beta, auxiliary, activation, amax, output_scale, bias_gradient) =
            if_set(b, has_epilogue, prepare);
        EpilogueEmitter {
            plan,
            has_epilogue,
            scalars: (context.alpha, context.beta),
            vectors,
            addend: context.beta.zip(scaled_beta).map(|(beta, scaled)| {
                let is_used = math.magnitude_bits(b, beta);
                let tensor = |b: &mut KernelBuilder| Matrix::tensor(b, context, tile, Operand::C);
                let matrix = b.unless(Op::SCmpEq, (is_used, 0), tensor);
                (scaled, OptionalTensor { is_used, matrix })
            }),
            auxiliary,
            activation,
            gate: (has_epilogue.filter(|_| plan.solution.has_gate()))
                .map(|mode| Gate::new(mode, results)),
            amax: amax.map(|place| if_set(b, has_epilogue, |b| Amax::new(b, place))),
            output_scale,
            bias_gradient,
            output: Matrix::tensor(b, context, tile, Operand::D),
            seed: context
                .arguments
                .find(Argument::Seed)
                .map(|seed| [seed, tile.batch]),
        }
    }

    /// Starts to load a block of C, if the kernel has beta.
    pub fn load_c(&self, b: &mut KernelBuilder, block: &StoreBlock) -> Option<LoadedBlock> {
        let policy = b.cache_policy(self.plan.solution.non_temporal_output[0]);
        self.addend.as_ref().map(|(_, c)| c.load(b, block, policy))
    }

    /// Applies every stage to a block, and stores it to D. `addends` are from [`Self::load_c`].
    pub fn apply(&self, b: &mut KernelBuilder, block: &StoreBlock, addends: Option<LoadedBlock>) {
        let (plan, math) = (self.plan, self.plan.result_math);
        let store_policy = b.cache_policy(plan.solution.non_temporal_output[1]);
        if math.data_type().is_complex() {
            let values = self.complex_results(b, block, addends);
            return block.store(b, &self.output, values, Rounding::Nearest, store_policy);
        }
        for (value, _) in block.elements() {
            math.convert(b, value, plan.math);
        }
        let all_stages = |b: &mut KernelBuilder| self.all_stages(b, block, addends.as_ref());
        let only_scalars = |b: &mut KernelBuilder| {
            let (alpha, beta) = self.scalars;
            block
                .elements()
                .for_each(|(value, _)| math.scale(b, value, alpha.real));
            self.add_c(b, block, beta.map(|beta| beta.real), addends.as_ref());
        };
        match self.has_epilogue {
            Some(flag) => b.either(Op::SCmpEq, (flag, 0), only_scalars, all_stages),
            None => all_stages(b),
        }

        let store = |b: &mut KernelBuilder, block: &StoreBlock| self.store(b, block, store_policy);
        match &self.gate {
            Some(gate) => gate.store(b, block, store),
            None => store(b, block),
        }
    }

    fn store(&self, b: &mut KernelBuilder, block: &StoreBlock, policy: CachePolicy) {
        let rounding = match self.seed.filter(|_| self.output.data_type.is_float8()) {
            Some([seed, batch]) => {
                let ([row, column], batch) = (block.position.indices, b.make(Op::Mov, batch));
                Rounding::new(b, Some(seed), &[row, column, batch])
            }
            None => Rounding::Nearest,
        };
        block.store(b, &self.output, block.values, rounding, policy);
    }

    /// Applies every stage between the accumulators' conversion and the store of D.
    fn all_stages(&self, b: &mut KernelBuilder, block: &StoreBlock, addends: Option<&LoadedBlock>) {
        let (math, is_gradient) = (
            self.plan.result_math,
            self.plan.solution.problem.epilogue.gradient,
        );
        self.vectors.apply(b, block);
        self.add_c(
            b,
            block,
            self.addend.as_ref().map(|(beta, _)| *beta),
            addends,
        );

        match &self.auxiliary {
            Some(auxiliary) if is_gradient => self.multiply_by_gradient(b, block, auxiliary),
            None if is_gradient => {}
            auxiliary => {
                auxiliary.iter().for_each(|it| it.store(b, block));
                match (&self.gate, self.activation) {
                    (Some(gate), Some((number, _))) => {
                        gate.apply(b, block, number, |b, number, values| {
                            self.activate(b, number, values)
                        })
                    }
                    (None, Some((number, _))) => {
                        let values = block.elements().map(|(value, _)| value);
                        self.activate(b, number, &Vec::from_iter(values))
                    }
                    (_, None) => {}
                }
            }
        }
        self.amax.iter().for_each(|it| it.update(b, block));
        if let Some(scale) = self.output_scale {
            for (value, _) in block.elements() {
                math.scale(b, value, scale);
            }
        }
        self.bias_gradient.iter().for_each(|it| it.store(b, block));
    }

    fn add_c(
        &self,
        b: &mut KernelBuilder,
        block: &StoreBlock,
        beta: Option<Reg>,
        addends: Option<&LoadedBlock>,
    ) {
        if let (Some((_, c)), Some(beta), Some(addends)) = (&self.addend, beta, addends) {
            c.if_used(b, |b| {
                for (i, (value, _)) in block.elements().enumerate() {
                    let addend = addends.element(b, self.plan, i);
                    self.plan
                        .result_math
                        .multiply_add_part(b, value, beta, addend, false);
                }
            });
        }
    }

    /// Returns registers that hold `alpha * value + beta * C` for each value of the block.
    fn complex_results(
        &self,
        b: &mut KernelBuilder,
        block: &StoreBlock,
        addends: Option<LoadedBlock>,
    ) -> Reg {
        let (math, (alpha, beta)) = (self.plan.result_math, self.scalars);
        let results = b.vector(block.values.words());
        let count = block.results.accumulators.len() as u32;
        for i in 0..count {
            math.multiply(
                b,
                math.number(results, i),
                alpha,
                math.number(block.values, i),
            );
        }
        if let (Some((_, c)), Some(beta), Some(addends)) = (&self.addend, beta, addends) {
            c.if_used(b, |b| {
                for i in 0..count {
                    let addend = addends.number(b, i as usize);
                    math.multiply_add(b, math.number(results, i), beta, addend);
                }
            });
        }
        results
    }

    /// Emits what follows the last block.
    pub fn finish(&self, b: &mut KernelBuilder) {
        if let Some(amax) = &self.amax {
            if_set(b, self.has_epilogue, |b| amax.store(b));
        }
    }

    fn multiply_by_gradient(
        &self,
        b: &mut KernelBuilder,
        block: &StoreBlock,
        auxiliary: &OptionalTensor,
    ) {
        let Some((number, _)) = self.activation else {
            return;
        };
        auxiliary.if_used(b, |b| {
            let loaded = block.load(b, &auxiliary.matrix, CachePolicy::default());
            let count = block.results.accumulators.len();
            let factors = Vec::from_iter((0..count).map(|i| loaded.element(b, self.plan, i)));
            self.activate(b, number, &factors);
            for ((value, _), factor) in block.elements().zip(factors) {
                self.plan.result_math.scale(b, value, factor);
            }
        });
    }

    fn activate(&self, b: &mut KernelBuilder, number: Reg, values: &[Reg]) {
        let Some((_, parameters)) = self.activation else {
            return;
        };
        let kinds: &[ActivationKind] = &self.plan.solution.problem.epilogue.activations;
        let numbers = Vec::from_iter(kinds.iter().map(|&kind| kind as u32));
        b.switch(number, &numbers, |b, index| {
            let activation = ActivationEmitter {
                kind: kinds[index],
                math: self.plan.result_math,
                parameters,
                clips_zero: self.plan.solution.abi == Abi::Hipblaslt,
            };
            values.iter().for_each(|&value| activation.apply(b, value));
        });
    }
}
