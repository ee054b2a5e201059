//! Vector conversions. Rust's casts saturate and turn NaN into 0, as the hardware's do.

use super::VectorAlu;
use super::formats::{
    Float8, Minifloat, bf16_from_f32, bf16_to_f32, block_scale, half_from_f64, half_towards_zero,
};
use super::lanes::{Half, binary, unary};
use crate::isa::Isa;

pub(super) fn named(name: &str, isa: Isa) -> Option<VectorAlu> {
    let name = name.strip_prefix("cvt_")?;
    Some(match name {
        "f32_i32" => unary(|a: i32| a as f32),
        "f32_u32" => unary(|a: u32| a as f32),
        "f32_f64" => unary(|a: f64| a as f32),
        "f32_f16" => unary(|a: Half| a.0 as f32),
        "f32_bf16" => unary(|a: u16| bf16_to_f32(a.into())),
        "f64_i32" => unary(|a: i32| f64::from(a)),
        "f64_u32" => unary(|a: u32| f64::from(a)),
        "f64_f32" => unary(|a: f32| f64::from(a)),
        "f16_f32" => unary(|a: f32| Half(a.into())),
        "f16_u16" => unary(|a: u16| Half(a.into())),
        "f16_i16" => unary(|a: i16| Half(a.into())),
        "i32_f32" => unary(|a: f32| a as i32),
        "u32_f32" => unary(|a: f32| a as u32),
        "i32_f64" => unary(|a: f64| a as i32),
        "u32_f64" => unary(|a: f64| a as u32),
        "i16_f16" => unary(|a: Half| a.0 as i16),
        "u16_f16" => unary(|a: Half| a.0 as u16),
        "i32_i16" => unary(|a: i16| i32::from(a)),
        "u32_u16" => unary(|a: u16| u32::from(a)),
        "flr_i32_f32" | "floor_i32_f32" => unary(|a: f32| a.floor() as i32),
        "rpi_i32_f32" | "nearest_i32_f32" => unary(|a: f32| (f64::from(a) + 0.5).floor() as i32),
        "pkrtz_f16_f32" | "pk_rtz_f16_f32" => pack(half_towards_zero),
        "pk_f16_f32" => pack(super::formats::half_from_f32),
        "pk_bf16_f32" => pack(bf16_from_f32),
        "pk_u16_f32" => pack(|a| (a as u16).into()),
        "pk_i16_f32" => pack(|a| (a as i16 as u16).into()),
        "pk_u16_u32" => binary(|a: u32, b: u32| b.min(0xffff) << 16 | a.min(0xffff)),
        "pk_i16_i32" => binary(|a: i32, b: i32| {
            b.clamp(-0x8000, 0x7fff) << 16 | a.clamp(-0x8000, 0x7fff) & 0xffff
        }),
        _ if name.starts_with("scalef32") => scaled_pair(name, isa)?,
        _ => match name.strip_prefix("f32_ubyte") {
            Some(byte) => {
                let shift = 8 * byte.parse::<u32>().ok()?;
                unary(move |a: u32| f32::from((a >> shift) as u8))
            }
            None => eight_bit(name, isa)?,
        },
    })
}

fn pack(narrow: fn(f32) -> u32) -> VectorAlu {
    binary(move |a: f32, b: f32| narrow(b) << 16 | narrow(a))
}

/// Widens two floats of 8 or 4 bits, and multiplies them by the power of two of a third number.
fn scaled_pair(name: &str, isa: Isa) -> Option<VectorAlu> {
    let (to, from) = name.strip_prefix("scalef32_pk_")?.split_once('_')?;
    let format = match from {
        "fp4" => None,
        _ => Some(Float8::named(from, isa)?),
    };
    let pair = move |codes: u16, scale: f32| {
        [0, 1].map(|at| {
            let value = match format {
                Some(format) => format.decode(u32::from(codes) >> (8 * at)),
                None => Minifloat::FP4.decode(u32::from(codes) >> (4 * at)),
            };
            f64::from(value) * block_scale((scale.to_bits() >> 23) as u8)
        })
    };
    let narrow: fn(f64) -> u32 = match to {
        "f32" => {
            return Some(binary(move |codes, scale| {
                pair(codes, scale).map(|x| x as f32)
            }));
        }
        "f16" => half_from_f64,
        "bf16" => |x| bf16_from_f32(x as f32),
        _ => return None,
    };
    Some(binary(move |codes, scale| {
        let [low, high] = pair(codes, scale).map(narrow);
        high << 16 | low
    }))
}

fn eight_bit(name: &str, isa: Isa) -> Option<VectorAlu> {
    let (word, format) = name
        .split('_')
        .find_map(|word| Some((word, Float8::named(word, isa)?)))?;
    Some(match name.replace(word, "f8").as_str() {
        "f32_f8" => unary(move |a: u32| format.decode(a)),
        "pk_f32_f8" => unary(move |a: u16| a.to_le_bytes().map(|byte| format.decode(byte.into()))),
        "pk_f8_f32" => {
            binary(move |a, b| (format.encode(b, None) << 8 | format.encode(a, None)) as u16)
        }
        "sr_f8_f32" => binary(move |a: f32, random: u32| format.encode(a, Some(random))),
        _ => return None,
    })
}
