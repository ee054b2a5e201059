//! Runs one matrix instruction on random matrices, and checks every register afterwards.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use tensile_core::Processor;
use tensile_sim::Device;

use super::calculator::{Calculator, ElementIndex, RegisterSlot, numbers};
use super::{MatrixCase, shape};
use crate::support::{assembly, simulator};

/// The first register of A, of B, and of C and D, and one past the last.
const FIRST: [usize; 3] = [0, 8, 16];
const REGISTERS: usize = 48;
/// The register with the indices of a sparse A.
const INDICES: usize = 7;

/// Returns the types of A, B and D from a mnemonic.
fn types(name: &str) -> [&str; 3] {
    let rest = name.split_once(shape(name)).map_or("", |(_, rest)| rest);
    let inputs: Vec<_> = rest
        .split('_')
        .filter(|word| word.starts_with(char::is_alphabetic))
        .collect();
    let output = name.split('_').nth(2).unwrap_or_default();
    [inputs[0], inputs[inputs.len() - 1], output]
}

/// Returns the bit width of a type, and the encoding of a small integer in it.
fn encode(case: &MatrixCase, kind: &str, value: i32) -> (usize, u64) {
    let fnuz = u64::from(case.architecture.1 == Processor::Gfx942);
    let (bits, fraction, bias) = match kind {
        "f64" => (64, 52, 1023),
        "f32" | "xf32" => (32, 23, 127),
        "f16" => (16, 10, 15),
        "bf16" => (16, 7, 127),
        "fp8" => (8, 3, 7 + fnuz),
        "bf8" => (8, 2, 15 + fnuz),
        integer => {
            let bits = numbers(integer)[0];
            return (bits, value as u64 & ((1 << bits) - 1));
        }
    };
    let size = u64::from(value.unsigned_abs());
    let magnitude = size.checked_ilog2().map_or(0, |power| {
        ((bias + u64::from(power) - 1) << fraction) + (size << fraction >> power)
    });
    (bits, u64::from(value < 0) << (bits - 1) | magnitude)
}

/// The registers of all lanes, as bytes in memory: lane after lane.
struct LaneRegisters(Vec<u8>);

impl LaneRegisters {
    fn put(&mut self, operand: usize, slot: &RegisterSlot, (bits, value): (usize, u64)) {
        let first = 32 * (slot.lane * REGISTERS + FIRST[operand]) + slot.first_bit;
        for (bit, at) in (first..first + bits).enumerate() {
            self.0[at / 8] =
                self.0[at / 8] & !(1 << (at % 8)) | ((value >> bit & 1) as u8) << (at % 8);
        }
    }
}

pub(super) fn check(case: &MatrixCase, calculator: &Calculator, rng: &mut Rng) -> Result<()> {
    let (types, depth) = (types(&case.name), numbers(shape(&case.name))[2]);
    let wave = if case.is_wmma() {
        format!("--wavefront {}", case.lanes)
    } else {
        String::new()
    };
    let mut registers = LaneRegisters(vec![0; 4 * REGISTERS * case.lanes]);
    let mut matrices: [HashMap<ElementIndex, i32>; 3] = Default::default();
    let (mut slots, mut words) = (Vec::new(), [0; 3]);
    for (operand, letter) in ["-A", "-B", "-D"].into_iter().enumerate() {
        let layout = |letter: &str, options: &str| {
            calculator.layout(&format!(
                "-a {} -i {} {letter} {wave} {options}",
                case.architecture.0, case.name
            ))
        };
        slots = if operand == 0 && case.is_sparse() {
            let (values, indices) = (layout(letter, "")?, layout("-k", &case.options[0])?);
            choose_pairs(
                values,
                &indices,
                encode(case, types[0], 0).0,
                &mut registers,
                rng,
            )?
        } else {
            layout(letter, &case.options[operand])?
        };
        for slot in &slots {
            let drawn = rng.i32(1..=3) * if rng.bool() { 1 } else { -1 };
            let value = *matrices[operand].get(&slot.elements[0]).unwrap_or(&drawn);
            matrices[operand].extend(slot.elements.iter().map(|&element| (element, value)));
            let encoded = encode(case, types[operand], value);
            words[operand] = words[operand].max((slot.first_bit + encoded.0).div_ceil(32));
            registers.put(operand, slot, encoded);
        }
    }
    let found = execute(case, words, &registers.0)?;
    let [a, b, c] = &matrices;
    for slot in &slots {
        let [block, row, column] = slot.elements[0];
        let product: i32 = (0..depth)
            .map(|k| a.get(&[block, row, k]).unwrap_or(&0) * b[&[block, k, column]])
            .sum();
        let sum = product + c[&slot.elements[0]];
        let mut expected = encode(case, types[2], sum);
        // gfx11's adder is inexact even on small integers, by far less than any misplaced term.
        if case.architecture.1 == Processor::Gfx1100 && types[2] == "f32" {
            let at = 4 * (slot.lane * REGISTERS + FIRST[2]) + slot.first_bit / 8;
            let own = f32::from_le_bytes(found[at..at + 4].try_into()?);
            if (own - sum as f32).abs() < 1e-3 {
                expected.1 = own.to_bits().into();
            }
        }
        registers.put(2, slot, expected);
    }
    ensure!(found == registers.0, "the product differs");
    Ok(())
}

/// Chooses two of the four elements of each slot of a sparse A, writes their indices, and returns a slot
/// for each of the two, whose values have `bits`.
fn choose_pairs(
    values: Vec<RegisterSlot>,
    indices: &[RegisterSlot],
    bits: usize,
    registers: &mut LaneRegisters,
    rng: &mut Rng,
) -> Result<Vec<RegisterSlot>> {
    let mut slots = Vec::new();
    for RegisterSlot {
        lane,
        first_bit,
        elements,
    } in values
    {
        let first = rng.usize(..3);
        let pair = [first, rng.usize(first + 1..4)];
        let index = indices
            .iter()
            .find(|slot| slot.elements == elements)
            .context("an element has no index")?;
        let index = RegisterSlot {
            first_bit: 32 * INDICES + index.first_bit,
            lane: index.lane,
            elements: Vec::new(),
        };
        registers.put(0, &index, (4, (pair[0] + 4 * pair[1]) as u64));
        let slot = |nth: usize| RegisterSlot {
            lane,
            first_bit: first_bit + nth * bits,
            elements: vec![elements[pair[nth]]],
        };
        slots.extend([0, 1].map(slot));
    }
    Ok(slots)
}

/// Loads all registers, runs the instruction, and stores them again.
fn execute(case: &MatrixCase, words: [usize; 3], registers: &[u8]) -> Result<Vec<u8>> {
    let is_wmma = case.is_wmma();
    let each = |first: usize, line: &dyn Fn(usize) -> String| {
        (first..REGISTERS).map(line).collect::<String>()
    };
    let operand = |file: char, index: usize| {
        let first = FIRST[index];
        format!("{file}[{first}:{}]", first + words[index] - 1)
    };
    let (a, b) = (operand('v', 0), operand('v', 1));
    let d = operand(if is_wmma { 'v' } else { 'a' }, 2);
    let third = if case.is_sparse() {
        format!("v{INDICES}")
    } else {
        d.clone()
    };
    let moved = if is_wmma { REGISTERS } else { FIRST[2] };
    let signs = if case.name.contains("_iu") {
        "neg_lo:[1,1,0]"
    } else {
        ""
    };
    let body = [
        format!(
            "s_load_dwordx2 s[2:3], s[0:1], 0\nv_mul_u32_u24 v100, {}, v0\ns_waitcnt 0\n",
            4 * REGISTERS
        ),
        each(0, &|n| {
            format!("global_load_dword v{n}, v100, s[2:3] offset:{}\n", 4 * n)
        }),
        "s_waitcnt 0\n".to_owned(),
        each(moved, &|n| format!("v_accvgpr_write_b32 a{n}, v{n}\n")),
        format!(
            "s_nop 7\n{} {d}, {a}, {b}, {third} {} {signs}\ns_nop 15\ns_nop 15\n",
            case.name, case.modifiers
        ),
        each(moved, &|n| format!("v_accvgpr_read_b32 v{n}, a{n}\n")),
        each(0, &|n| {
            format!("global_store_dword v100, v{n}, s[2:3] offset:{}\n", 4 * n)
        }),
    ];
    let (processor, lanes) = (case.architecture.1, case.lanes as u32);
    let device = Device::new(processor.into(), 1);
    let code = assembly::code_object(processor, lanes, &[body.concat()])?;
    let kernel = device.load(&code)?.kernel("k0")?;
    let mut found = registers.to_vec();
    simulator::run_in_place(&device, &kernel, [lanes; 2], &mut found)?;
    Ok(found)
}
