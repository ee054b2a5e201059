//! Converts an input's elements to the type that is multiplied, before they are written to LDS.

use tensile_core::DataType;
use tensile_core::arguments::Argument;

use crate::emit::{KernelBuilder, RegPlace};
use crate::gemm::tile::Tile;
use crate::gemm::{Context, scales};
use crate::isa::{Op, Reg};
use crate::number::{self, Math, Rounding};

pub struct Conversion {
    from: DataType,
    to: DataType,
    scale: Option<Reg>,
    rounding: Rounding,
}

impl Conversion {
    /// Returns `None` if the input is multiplied in its stored type.
    pub fn new(
        b: &mut KernelBuilder,
        context: &Context,
        tile: &Tile,
        index: usize,
    ) -> Option<Self> {
        let input = &context.plan.inputs[index];
        if !input.is_converted || input.chunk.is_some() {
            return None;
        }
        let seed = context.arguments.find(Argument::Seed);
        let seed = seed.filter(|_| input.data_type.is_float8());
        // Each thread of each split draws its own random numbers.
        let places = [
            tile.first_k,
            tile.origin[index],
            tile.batch.into(),
            (index as u32).into(),
        ];
        let mut indices = Vec::new();
        if seed.is_some() {
            indices.extend(places.map(|place| b.make(Op::Mov, place)));
            indices.insert(1, b.entry.thread);
        }
        Some(Conversion {
            from: input.stored,
            to: input.data_type,
            scale: scales::of_input(b, context.plan, index),
            rounding: Rounding::new(b, seed, &indices),
        })
    }

    /// Converts and packs elements, whose count is a power of two.
    pub fn gather(&self, b: &mut KernelBuilder, elements: &[RegPlace]) -> RegPlace {
        let (math, size) = (Math::of(self.from), self.to.size());
        let widen = |b: &mut KernelBuilder, place| {
            let value = math.widen(b, place, self.from);
            self.scale.inspect(|&scale| math.scale(b, value, scale));
            value
        };
        let convert = |b: &mut KernelBuilder, elements: &[RegPlace]| {
            let one = |(i, &place): (u32, &RegPlace)| {
                let value = widen(b, place);
                number::narrow(b, value, self.to, self.rounding.skip(i))
            };
            let places = Vec::from_iter((0..).zip(elements).map(one));
            self.rounding.advance(b, places.len() as u32);
            places
        };
        if elements.len() == 1 {
            return convert(b, elements)[0];
        }
        if self.from.is_float8() && size == 2 {
            let result = b.vector(elements.len() as u32 / 2);
            for (word, pair) in result.each().zip(elements.chunks(2)) {
                let bytes = b.gather(pair, 1);
                number::widen_pair_to_halves(b, word, bytes, self.from, self.to);
            }
            return result.into();
        }
        let is_nearest = matches!(self.rounding, Rounding::Nearest);
        // Converting one register at a time keeps few wide values live.
        let result = b.vector((elements.len() as u32 * size).div_ceil(4));
        for (word, elements) in result.each().zip(elements.chunks(4 / size as usize)) {
            if is_nearest && number::narrows_pairs(b, self.to) {
                let values = Vec::from_iter(elements.iter().map(|&place| widen(b, place)));
                number::narrow_pairs(b, word, &values, self.to);
            } else {
                let places = convert(b, elements);
                b.gather_into(word, &places, size);
            }
        }
        result.into()
    }
}
