//! Plans how a thread reads a *chunk* of quantised weights: 8 to 32 neighbours along k.
//!
//! Both generators unpack by this plan. It splits the position of each of a format's fields into a
//! constant, and a function of the k at which the chunk starts.

use tensile_core::WeightFormat;
use tensile_core::weights::{BitField, BlockLayout, CodeValue};

use crate::emit::MAX_ACCESS;

/// A byte times this is repeated in each byte of a word.
pub const EACH_BYTE: u32 = 0x0101_0101;

/// `(k >> shift & mask) * step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KTerm {
    pub shift: u32,
    /// `u32::MAX` for the term that counts blocks.
    pub mask: u32,
    pub step: u32,
}

/// A sum of terms, each of other bits of k.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct KFunction(pub Vec<KTerm>);

impl KFunction {
    /// Returns the part that depends only on these bits of k.
    pub fn within(&self, bits: u32) -> KFunction {
        let keep = |term: &KTerm| KTerm {
            mask: term.mask & (bits as i32 >> term.shift) as u32,
            ..*term
        };
        KFunction(self.0.iter().map(keep).filter(|x| x.mask != 0).collect())
    }
}

/// One load of a chunk.
#[derive(Clone, Debug)]
pub struct ChunkRead {
    /// Its bytes from the start of the row are `address(k) + offset`.
    pub address: KFunction,
    pub offset: u32,
    /// A power of two, up to 16.
    pub bytes: u32,
    /// The first of the chunk's words that it fills.
    pub word: u32,
    is_code: bool,
}

/// Where a field of one weight lies in a chunk's words: at `bit + shift(k)` of a word.
pub struct FieldPlace {
    pub word: u32,
    pub bit: u32,
    pub shift: KFunction,
}

pub struct ChunkPlan {
    pub format: WeightFormat,
    pub layout: &'static BlockLayout,
    /// The weights of a chunk.
    pub weights: u32,
    /// The widest come first, which keeps their registers aligned.
    pub reads: Vec<ChunkRead>,
    /// The 32-bit words that the reads fill.
    pub words: u32,
}

/// Turns a code into a byte without a sign, for which `value = (byte - zero) * unit`.
pub struct CodeBytes {
    /// The bits of the code to flip.
    pub flip: u8,
    /// The byte of each code, if that is not the code itself.
    pub table: Option<[u8; 16]>,
    /// The zero, unless the block holds it.
    pub zero: u8,
    pub unit: f32,
}

impl ChunkPlan {
    /// `weights` is 8, 16 or 32.
    pub fn new(format: WeightFormat, weights: u32) -> Self {
        let mut plan = ChunkPlan {
            format,
            layout: format.layout(),
            weights,
            reads: Vec::new(),
            words: 0,
        };
        let mut needs = Vec::new();
        for first in (0..weights).step_by(4) {
            for (field, is_code) in plan.fields() {
                let (address, start) = plan.byte(field, is_code, first);
                let bytes = if is_code { 4 } else { field.bits.div_ceil(8) };
                needs.push((is_code, address, start, bytes));
            }
        }
        needs.sort_unstable();
        needs.dedup();
        for run in needs.chunk_by(|a, b| (a.0, &a.1) == (b.0, &b.1)) {
            let spans = Vec::from_iter(run.iter().map(|x| (x.2, x.2 + x.3)));
            plan.add_reads(run[0].0, &run[0].1, &spans);
        }
        plan.reads.sort_by_key(|read| std::cmp::Reverse(read.bytes));
        for read in &mut plan.reads {
            read.word = plan.words;
            plan.words += read.bytes.div_ceil(4);
        }
        plan
    }

    /// Returns every field of the format, and whether it is a part of the code.
    pub fn fields(&self) -> impl Iterator<Item = (&'static BitField, bool)> + use<> {
        let codes = self.layout.code.iter().map(|field| (field, true));
        codes.chain(self.layout.shared_fields().map(|field| (field, false)))
    }

    /// Covers sorted ranges of bytes with few reads, none of which leaves the block.
    fn add_reads(&mut self, is_code: bool, address: &KFunction, mut spans: &[(u32, u32)]) {
        let BlockLayout { bytes, header, .. } = *self.layout;
        let within_block = address.0.iter().filter(|term| term.mask != u32::MAX);
        let room = match header {
            1.. if !is_code => header,
            _ => header + bytes - within_block.map(|x| x.mask * x.step).sum::<u32>(),
        };
        while let Some(&(offset, _)) = spans.first() {
            let length = |count: usize| spans[count - 1].1 - offset;
            let fits = |&count: &usize| match is_code {
                true => {
                    let is_dense = length(count) == 4 * count as u32;
                    is_dense && count.is_power_of_two() && length(count) <= MAX_ACCESS
                }
                false => length(count) <= 4 && offset + length(count).next_power_of_two() <= room,
            };
            let count = (1..=spans.len()).rfind(fits).unwrap_or(1);
            self.reads.push(ChunkRead {
                address: address.clone(),
                offset,
                bytes: length(count).next_power_of_two(),
                word: 0,
                is_code,
            });
            spans = &spans[count..];
        }
    }

    /// Returns how the chunk's place in its block moves one part of a field's position.
    fn steps(&self, field: &BitField, part: fn((u32, u32)) -> u32) -> KFunction {
        let mut terms: Vec<KTerm> = Vec::new();
        for shift in self.weights.ilog2()..self.layout.weights.ilog2() {
            let step = part((field.position)(1 << shift)) - part((field.position)(0));
            match terms.last_mut() {
                Some(last)
                    if (last.mask + 1, step)
                        == (1 << (shift - last.shift), last.step * (last.mask + 1)) =>
                {
                    last.mask = 2 * last.mask + 1
                }
                _ if step > 0 => terms.push(KTerm {
                    shift,
                    mask: 1,
                    step,
                }),
                _ => {}
            }
        }
        KFunction(terms)
    }

    /// Returns the byte of the row that holds a field of the chunk's `weight`th weight.
    fn byte(&self, field: &BitField, is_code: bool, weight: u32) -> (KFunction, u32) {
        let (byte, header) = ((field.position)(weight).0, self.layout.header);
        if header > 0 && !is_code {
            return (KFunction::default(), byte);
        }
        let mut address = self.steps(field, |(byte, _)| byte);
        address.0.push(KTerm {
            shift: self.layout.weights.ilog2(),
            mask: u32::MAX,
            step: self.layout.bytes,
        });
        (address, header + byte)
    }

    /// Locates a part of the code of the chunk's `weight`th weight, or another of its fields.
    pub fn place(&self, field: &BitField, is_code: bool, weight: u32) -> FieldPlace {
        let (address, byte) = self.byte(field, is_code, weight);
        let holds = |read: &&ChunkRead| {
            let end = byte + field.bits.div_ceil(8);
            let is_inside = read.offset <= byte && end <= read.offset + read.bytes;
            is_inside && (read.is_code, &read.address) == (is_code, &address)
        };
        let read = self.reads.iter().find(holds);
        let read = read.unwrap_or_else(|| unreachable!("the reads cover every field"));
        FieldPlace {
            word: read.word + (byte - read.offset) / 4,
            bit: (byte - read.offset) % 4 * 8 + (field.position)(weight).1,
            shift: self.steps(field, |(_, bit)| bit),
        }
    }

    /// Returns the number of the chunk's neighbouring weights that share their scale.
    pub fn scale_span(&self) -> u32 {
        let moves = |weight: &u32| {
            let mut fields = self.layout.shared_fields();
            fields.any(|field| (field.position)(*weight) != (field.position)(0))
        };
        let first = [8, 16].into_iter().find(moves);
        first.unwrap_or(self.weights).min(self.weights)
    }

    /// Returns a number that divides the address of a read.
    pub fn alignment(&self, read: &ChunkRead) -> u32 {
        let steps = read.address.0.iter().map(|term| term.step);
        let all = steps.fold(read.offset | self.format.alignment(), |all, x| all | x);
        1 << all.trailing_zeros()
    }

    pub fn code_bytes(&self) -> CodeBytes {
        let plain = |flip, zero| CodeBytes {
            flip,
            table: None,
            zero,
            unit: 1.0,
        };
        let sign = 1 << (self.layout.code_bits() - 1);
        match self.layout.value {
            CodeValue::Minus(zero) => plain(0, zero),
            CodeValue::MinusZeroPoint(_) => plain(0, 0),
            CodeValue::Signed => plain(sign, sign),
            CodeValue::Table(values) => {
                let mut unit = 1.0;
                while values.iter().any(|value| value % unit != 0.0) {
                    unit /= 2.0;
                }
                let zero = -values.iter().copied().fold(0.0, f32::min) / unit;
                CodeBytes {
                    table: Some(values.map(|value| (value / unit + zero) as u8)),
                    unit,
                    ..plain(0, zero as u8)
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunk_takes_the_widest_reads_that_stay_in_its_block() {
        let sizes = |format, weights| {
            let plan = ChunkPlan::new(format, weights);
            Vec::from_iter(plan.reads.iter().map(|read| read.bytes))
        };
        assert_eq!(sizes(WeightFormat::Q4_0, 32), [16, 2]);
        assert_eq!(sizes(WeightFormat::Int4, 8), [4, 4]);
        assert_eq!(sizes(WeightFormat::Q6K, 32), [16, 16, 16, 16, 2, 2]);
        assert_eq!(sizes(WeightFormat::Q4K, 16), [16, 4, 1, 1, 1, 1]);
    }
}
