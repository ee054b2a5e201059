//! Writes a format's unpacking as the struct that `device/weights.h` calls `W`.

use tensile_core::weights::{BitField, CodeValue, ScaleFactor};

use super::syntax::ParameterStruct;
use crate::chunk::{ChunkPlan, EACH_BYTE, FieldPlace, KFunction};

pub fn parameters(plan: &ChunkPlan) -> ParameterStruct {
    let (layout, span) = (plan.layout, plan.scale_span());
    let reads = plan.reads.iter().map(|read| {
        let (bytes, alignment) = (read.bytes, plan.alignment(read));
        let (word, address, offset) = (read.word, of_k(&read.address), read.offset);
        format!("read_bytes<{bytes}, {alignment}>(raw + {word}, row + {address} + {offset});")
    });
    let by_weight = |step: u32, value: fn(&ChunkPlan, u32) -> String| {
        let firsts = (0..plan.weights).step_by(step as usize).rev();
        Vec::from_iter(firsts.map(|first| match first {
            0 => format!("return {};", value(plan, 0)),
            _ => format!("if (first == {first}) return {};", value(plan, first)),
        }))
    };
    let of_chunk = "(const u32* raw, u32 k, u32 first)";
    ParameterStruct::default()
        .number("chunk", plan.weights)
        .number("words", plan.words)
        .number("span", span)
        .flag("has_minimum", !layout.minimum.is_empty())
        .function("void load(u32* raw, const u8* row, u32 k)", reads)
        .function(&format!("u32 bytes{of_chunk}"), by_weight(4, code_bytes))
        .function(
            &format!("WeightScale scale{of_chunk}"),
            by_weight(span, scale),
        )
}

fn of_k(function: &KFunction) -> String {
    let terms = function.0.iter();
    let terms = terms.map(|x| format!("(k >> {} & {:#x}) * {}", x.shift, x.mask, x.step));
    match Vec::from_iter(terms).join(" + ") {
        none if none.is_empty() => "0".into(),
        sum => format!("({sum})"),
    }
}

fn shifted(FieldPlace { word, bit, shift }: &FieldPlace) -> String {
    format!("raw[{word}] >> ({bit} + {})", of_k(shift))
}

fn code_bytes(plan: &ChunkPlan, first: u32) -> String {
    let (bytes, mut low) = (plan.code_bytes(), 0);
    if let (Some(table), [field]) = (bytes.table, plan.layout.code) {
        let FieldPlace { word, bit, shift } = plan.place(field, true, first);
        // `look_up` takes entries below 128, so larger ones are the sum of two.
        let smaller = table.map(|entry| entry.min(127));
        let rest = std::array::from_fn(|code| table[code] - smaller[code]);
        let tables = [smaller, rest].into_iter().filter(|x| *x != [0; 16]);
        let look_up = |table: [u8; 16]| {
            let words = table.as_chunks().0.iter();
            let words = Vec::from_iter(words.map(|&x| format!("{:#x}", u32::from_le_bytes(x))));
            let (words, shift) = (words.join(", "), of_k(&shift));
            format!("look_up<{words}>(raw[{word}], {bit} + {shift})")
        };
        return Vec::from_iter(tables.map(look_up)).join(" + ");
    }
    let parts = plan.layout.code.iter().map(|field| {
        let word = shifted(&plan.place(field, true, first));
        let mask = ((1 << field.bits) - 1) * EACH_BYTE;
        low += field.bits;
        format!("({word} & {mask:#x}) << {}", low - field.bits)
    });
    let (codes, flip) = (Vec::from_iter(parts).join(" | "), u32::from(bytes.flip));
    format!("({codes}) ^ {:#x}", flip * EACH_BYTE)
}

fn scale(plan: &ChunkPlan, first: u32) -> String {
    let (layout, bytes) = (plan.layout, plan.code_bytes());
    let bits = |field: &BitField| {
        let word = shifted(&plan.place(field, false, first));
        format!("({word} & {:#x})", (1 << field.bits) - 1)
    };
    let factor = |factor: &ScaleFactor| match factor {
        ScaleFactor::Half(field) => format!("half_factor{}", bits(field)),
        ScaleFactor::PowerOfTwo(field) => format!("power_factor{}", bits(field)),
        ScaleFactor::Unsigned(fields) => {
            let above =
                |high: String, low: &BitField| format!("({high} << {} | {})", low.bits, bits(low));
            format!("float({})", fields.iter().rfold("0".into(), above))
        }
        ScaleFactor::Signed(field) => {
            let spare = 32 - field.bits;
            format!("float(int({} << {spare}) >> {spare})", bits(field))
        }
    };
    let product = |first: f32, factors: &[ScaleFactor]| {
        let times = |so_far: String, x: &ScaleFactor| format!("{so_far} * {}", factor(x));
        factors.iter().fold(format!("{first:?}f"), times)
    };
    let zero = match &layout.value {
        CodeValue::MinusZeroPoint(field) => bits(field),
        _ => bytes.zero.to_string(),
    };
    let minimum = product(f32::from(!layout.minimum.is_empty()), layout.minimum);
    format!(
        "{{{}, {minimum}, {zero}}}",
        product(bytes.unit, layout.scale)
    )
}
