//! Allocates the accumulators, and emits the instructions that add products to them.
//!
//! An iteration's products are numbered by step, then along k within the step, then by column, then
//! by row.

use tensile_core::DataType;

use super::input::Fragments;
use super::output::ThreadResults;
use super::plan::{KernelPlan, MacKind, TensorRole, bf16_for_xf32};
use crate::capabilities::{Capabilities, Encoding};
use crate::emit::{KernelBuilder, RegPlace};
use crate::isa::{Inst, MatrixInput, MatrixOp, Op, Reg, RegFile};
use crate::number::{Math, NumberRegs, Term};

/// The `neg_lo` bits that mark both operands as signed bytes on gfx11 and gfx12.
const SIGNED_BYTES: u8 = 0b011;

/// The block scale that stands for 1.
const UNIT_SCALE: u32 = 127;

/// The selector of `v_perm_b32` that swaps a register's halves.
const SWAP_HALVES: u32 = 0x0100_0302;

/// The number of products at each level of the numbering.
#[derive(Clone, Copy)]
pub struct Products {
    pub rows: u32,
    pub columns: u32,
    pub per_step: u32,
    pub per_iteration: u32,
}

impl Products {
    pub fn of(plan: &KernelPlan) -> Products {
        let taken = plan.mac.fragments_per_product();
        let [rows, columns] = [0, 1].map(|axis| plan.axes[axis].fragments / taken[axis]);
        let per_step = rows * columns * plan.k_layout.products();
        Products {
            rows,
            columns,
            per_step,
            per_iteration: per_step * plan.k_layout.steps,
        }
    }
}

/// The accumulator of each MAC instruction, column by column.
pub struct Accumulators(Vec<NumberRegs>);

impl Accumulators {
    /// Allocates the accumulators without clearing them.
    pub fn new(b: &mut KernelBuilder, plan: &KernelPlan) -> Self {
        let Products { rows, columns, .. } = Products::of(plan);
        let words = plan.mac.result_words(plan.solution);
        let has_banks = plan.capabilities.has_wave32();
        if has_banks && words == 1 && plan.math.words() == 1 && rows.is_multiple_of(2) {
            // Even rows of A are in even registers. With their accumulators in odd ones, no
            // instruction reads all three sources from one register bank.
            let pairs: Vec<Reg> = (0..rows * columns / 2).map(|_| b.vector(2)).collect();
            let swapped = pairs.iter().flat_map(|pair| [pair.word(1), pair.word(0)]);
            return Accumulators(swapped.map(|acc| plan.math.number(acc, 0)).collect());
        }
        let mut taken = 0;
        let mut part = || {
            taken += words;
            let is_full = taken > Capabilities::VECTOR_REGISTERS;
            b.registers(
                if is_full {
                    RegFile::Vector
                } else {
                    plan.accumulator_file()
                },
                words,
            )
        };
        let complex = plan.math.data_type().is_complex();
        let number = |_| NumberRegs {
            real: part(),
            imaginary: complex.then(&mut part),
        };
        Accumulators((0..rows * columns).map(number).collect())
    }

    pub fn clear(&self, b: &mut KernelBuilder) {
        for part in self.0.iter().flat_map(|acc| acc.parts()) {
            b.clear(part);
        }
    }

    pub fn results(&self, plan: &KernelPlan) -> ThreadResults {
        let [(rows, row_sources), (columns, column_sources)] =
            [0, 1].map(|axis| plan.axes[axis].results());
        let [down, across] = plan.mac.fragments_per_product();
        let words = plan.math.part_words();
        let height = Products::of(plan).rows;
        let mut accumulators = Vec::with_capacity(row_sources.len() * column_sources.len());
        for &(column, column_place) in &column_sources {
            accumulators.extend(row_sources.iter().map(|&(row, row_place)| {
                let result = self.0[(column / across * height + row / down) as usize];
                let (place, byte) = match plan.mac {
                    MacKind::PackedF16 => (0, row % 2 * 2),
                    MacKind::Square { .. } => ((row ^ column) % 2 * 2 + column % 2, 0),
                    _ => (row_place + column_place, 0),
                };
                (result.map(|part| part.slice(place * words, words)), byte)
            }));
        }
        ThreadResults {
            axes: [rows, columns],
            accumulators,
            packed_f16: plan.mac == MacKind::PackedF16,
            all_threads: true,
        }
    }
}

/// One fragment, prepared as an operand for the instructions at one position along k.
#[derive(Clone, Copy)]
struct MacOperand {
    value: NumberRegs,
    /// For f16 pairs, the byte at which the element starts.
    byte: u32,
    /// Matrix instructions cannot negate, so complex products need a copy.
    negated_imaginary: Option<Reg>,
    /// For B's split xf32, a copy in which each element's two parts have changed places.
    crossed: Option<Reg>,
    /// The block scale if either input has one, or the metadata of a sparse input.
    side: Option<RegPlace>,
}

/// Emits an iteration's products, one at a time and in order.
pub struct Multiply<'a> {
    plan: &'a KernelPlan<'a>,
    accumulators: &'a Accumulators,
    /// Those of each of the plan's inputs.
    fragments: Vec<&'a Fragments>,
    /// The scale 1, for an input without scales beside one that has them.
    unit_scale: Option<Reg>,
    products: Products,
    operands: [Vec<MacOperand>; 2],
}

impl<'a> Multiply<'a> {
    pub fn new(
        plan: &'a KernelPlan,
        accumulators: &'a Accumulators,
        fragments: Vec<&'a Fragments>,
    ) -> Self {
        Multiply {
            plan,
            accumulators,
            fragments,
            products: Products::of(plan),
            unit_scale: None,
            operands: Default::default(),
        }
    }

    pub fn product(&mut self, b: &mut KernelBuilder, number: u32) {
        let (rows, columns) = (self.products.rows, self.products.columns);
        let per_step = self.products.per_step;
        let (step, along_k) = (number / per_step, number % per_step / (rows * columns));
        let has_one_scale =
            matches!(&self.plan.inputs[2..], [x] if x.role == TensorRole::BlockScales);
        if has_one_scale && self.unit_scale.is_none() {
            self.unit_scale = Some(b.make(Op::Mov, UNIT_SCALE));
        }
        let slots = [number % rows, number / rows % columns];
        if slots == [0, 0] {
            self.operands.iter_mut().for_each(Vec::clear);
        }
        for (input, slot) in slots.into_iter().enumerate() {
            if slot as usize == self.operands[input].len() {
                let operand = self.prepare(b, input, step, along_k, slot);
                self.operands[input].push(operand);
            }
        }
        let operands = [0, 1].map(|input| self.operands[input][slots[input] as usize]);
        let acc = self.accumulators.0[(number % (rows * columns)) as usize];
        for term in self.plan.math.terms(self.plan.solution.problem.conjugate) {
            self.term(b, acc.part(term.part), operands, term);
        }
    }

    fn prepare(
        &self,
        b: &mut KernelBuilder,
        input: usize,
        step: u32,
        along_k: u32,
        slot: u32,
    ) -> MacOperand {
        let (mac, k_layout, math) = (
            self.plan.mac,
            &self.plan.inputs[input].k_layout,
            self.plan.math,
        );
        let data_type = self.plan.inputs[input].data_type;
        let taken = mac.fragments_per_product()[input];
        let ks = along_k * k_layout.per_product..(along_k + 1) * k_layout.per_product;
        let places = self.fragments[input].places(step, slot * taken, ks);
        let value = match mac {
            // The second fragment is in the next register.
            MacKind::Square { .. } => NumberRegs {
                real: Reg::new(RegFile::Vector, places[0].reg.index, 2),
                imaginary: None,
            },
            MacKind::Single => Math::decode(b, places[0], data_type),
            _ if data_type.is_complex() => math.number(places[0].reg, 0),
            _ => NumberRegs {
                real: b.gather(places, data_type.size()).reg,
                imaginary: None,
            },
        };
        let negates = math
            .terms(self.plan.solution.problem.conjugate)
            .any(|term| term.negative && negated_input(term) == input);
        let needs_copy = negates && matches!(mac, MacKind::Matrix { .. });
        let imaginary = value.imaginary.filter(|_| needs_copy);
        let crossed = (mac.splits_xf32() && input == 1).then(|| {
            let (copy, selector) = (b.vector(value.real.words()), b.constant(SWAP_HALVES));
            for (to, from) in copy.each().zip(value.real.each()) {
                b.set(to, Op::Permute, (from, from, selector));
            }
            copy
        });
        let mut tensors = self.plan.inputs.iter().zip(&self.fragments).skip(2);
        let side = tensors
            .find(|x| x.0.axis == input)
            .map(|(tensor, fragments)| {
                let first = along_k * tensor.k_layout.per_product;
                fragments.places(step, slot, first..first + 1)[0]
            });
        MacOperand {
            value,
            byte: places[0].byte,
            crossed,
            side: side.or(self.unit_scale.map(RegPlace::from)),
            negated_imaginary: imaginary.map(|part| negated(b, part)),
        }
    }

    fn term(&self, b: &mut KernelBuilder, acc: Reg, operands: [MacOperand; 2], term: Term) {
        let mut sources = [0, 1].map(|input| operands[input].value.part(term.operand_parts[input]));
        let has_signs = b.capabilities.encoding >= Encoding::Gfx11;
        let (op, signed) = match self.plan.mac {
            MacKind::Single => return self.single(b, acc, sources, term.negative),
            MacKind::Square { op, .. } => return square(b, op, acc, sources),
            MacKind::PackedF16 => (Op::PackedFmaF16, false),
            MacKind::Dot { op, .. } => (op, has_signs && op == Op::DotI8),
            MacKind::Matrix { op, tiling, .. } if self.plan.mac.splits_xf32() => {
                return in_parts(b, op, acc, operands, tiling.source_swap);
            }
            MacKind::Matrix { op, unit, tiling } => {
                let input = negated_input(term);
                sources[input] = operands[input]
                    .negated_imaginary
                    .filter(|_| term.negative)
                    .unwrap_or(sources[input]);
                sources.rotate_left(tiling.source_swap.into());
                let signed = unit.is_wmma() && op.input == MatrixInput::I8;
                (Op::Matrix(op), signed)
            }
        };
        let [x, y] = sources;
        let mut inst = Inst::new(op, Some(acc), &[x.into(), y.into(), acc.into()]);
        if let ([Some(of_a), Some(of_b)], MacKind::Matrix { tiling, .. }) =
            (operands.map(|it| it.side), self.plan.mac)
        {
            let scales = if tiling.source_swap {
                [of_b, of_a]
            } else {
                [of_a, of_b]
            };
            [inst.src[3], inst.src[4]] = scales.map(|scale| scale.reg.into());
            inst.modifiers.scale_bytes = scales.map(|scale| scale.byte as u8);
        }
        if let Some(input) = self.plan.solution.problem.sparse_input()
            && let Some(metadata) = operands[input as usize].side
        {
            inst.src[2] = metadata.reg.into();
            inst.modifiers.index_set =
                (metadata.byte / self.plan.inputs[2].k_layout.per_product) as u8;
        }
        inst.modifiers.negate = if signed { SIGNED_BYTES } else { 0 };
        if op == Op::PackedFmaF16 {
            // Both rows take the same half of B's register.
            let half = if operands[1].byte == 0 {
                &mut inst.modifiers.high_from_low
            } else {
                &mut inst.modifiers.low_from_high
            };
            *half = 0b010;
        }
        b.push(inst);
    }

    fn single(&self, b: &mut KernelBuilder, acc: Reg, [x, y]: [Reg; 2], negative: bool) {
        match self.plan.inputs[0].data_type {
            DataType::I8 => b.set(acc, Op::MadSigned24, (x, y, acc)),
            DataType::I8x4 => {
                for byte in 0..4 {
                    let [x, y] = [x, y]
                        .map(|reg| Math::decode(b, RegPlace { reg, byte }, DataType::I8).real);
                    b.set(acc, Op::MadSigned24, (x, y, acc));
                }
            }
            _ => self.plan.math.multiply_add_part(b, acc, x, y, negative),
        }
    }
}

/// Multiplies xf32 that is split into two bf16: each part of A by each part of B, which is exact.
fn in_parts(
    b: &mut KernelBuilder,
    op: MatrixOp,
    acc: Reg,
    [of_a, of_b]: [MacOperand; 2],
    is_swapped: bool,
) {
    let part = bf16_for_xf32(op);
    let words = u32::from(part.size) * u32::from(part.k) / 128;
    for other in [of_b.value.real].into_iter().chain(of_b.crossed) {
        for start in (0..other.words()).step_by(words as usize) {
            let [x, y] = [of_a.value.real, other].map(|source| source.slice(start, words));
            b.set(
                acc,
                Op::Matrix(part),
                if is_swapped { (y, x, acc) } else { (x, y, acc) },
            );
        }
    }
}

/// Emits a 2 × 2 product: the main diagonal, then the other with A's two fragments swapped.
fn square(b: &mut KernelBuilder, op: Op, acc: Reg, [x, y]: [Reg; 2]) {
    for crossed in [0, 1] {
        let acc = acc.slice(2 * u32::from(crossed), 2);
        let mut inst = Inst::new(op, Some(acc), &[x.into(), y.into(), acc.into()]);
        (inst.modifiers.low_from_high, inst.modifiers.high_from_low) = (crossed, crossed);
        b.push(inst);
    }
}

/// The input whose imaginary part carries a term's sign.
fn negated_input(term: Term) -> usize {
    usize::from(term.operand_parts[0] == 0)
}

fn negated(b: &mut KernelBuilder, part: Reg) -> Reg {
    let copy = b.vector(part.words());
    let top = part.words() - 1;
    b.copy(copy.slice(0, top), part.slice(0, top));
    b.set(copy.word(top), Op::Xor, (1 << 31, part.word(top)));
    copy
}
