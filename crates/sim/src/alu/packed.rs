//! Vector operations on several values in one operand: packed arithmetic and dot products.

use super::float::{self, Float};
use super::formats::{bf16_from_f32, bf16_to_f32, half_to_f32};
use super::gfx11_dot::{DotFactor, gfx11_dot2};
use super::integer::top_bits;
use super::lanes::{Half, Halves, Modifier, binary, multiply_add, quaternary, ternary};
use super::{VectorAlu, integer};
use crate::isa::{Generation, Isa};

pub(super) fn named(name: &str, isa: Isa) -> Option<VectorAlu> {
    match name.strip_prefix("pk_") {
        Some(name) => packed(name),
        None => dot(name.strip_prefix("dot")?, isa),
    }
}

#[inline(always)]
fn fused<F: Float>(a: [F; 2], b: [F; 2], c: [F; 2]) -> [F; 2] {
    [a[0].fused(b[0], c[0]), a[1].fused(b[1], c[1])]
}

fn packed(name: &str) -> Option<VectorAlu> {
    Some(match name.rsplit_once('_')? {
        ("fma" | "fmac", "f16") => multiply_add(fused::<Half>),
        ("fma", "f32") => multiply_add(fused::<f32>),
        ("add", "f32") => binary(|a: [f32; 2], b: [f32; 2]| [a[0] + b[0], a[1] + b[1]]),
        ("mul", "f32") => binary(|a: [f32; 2], b: [f32; 2]| [a[0] * b[0], a[1] * b[1]]),
        // `op_sel` selects both words here; elsewhere it applies only to the low result.
        ("mov", "b32") => binary(|a: [u32; 2], b: [u32; 2]| [a[0], b[0]]),
        (stem, "f16") => {
            let (f, sources) = float::function(stem)?;
            let both = move |a: [Half; 2], b: [Half; 2], c: [Half; 2]| {
                [0, 1].map(|i| Half(f(a[i].0, b[i].0, c[i].0)))
            };
            if sources == 2 {
                binary(move |a, b| both(a, b, b))
            } else {
                ternary(both)
            }
        }
        (stem, kind) => {
            let (operation, signed) = (integer::exact(stem)?, kind == "i16");
            integers(operation, signed, false).or_saturating(integers(operation, signed, true))
        }
    })
}

fn integers((f, sources): integer::IntegerFn, signed: bool, saturate: bool) -> VectorAlu {
    let widen = move |x: u16| top_bits(u32::from(x) << 16, 16, signed);
    let lowest = if signed { -0x8000 } else { 0 };
    let narrow = move |x: i64| {
        (if saturate {
            x.clamp(lowest, lowest + 0xffff)
        } else {
            x
        }) as u16
    };
    let both = move |a: [u16; 2], b: [u16; 2], c: [u16; 2]| {
        [0, 1].map(|i| narrow(f(widen(a[i]), widen(b[i]), widen(c[i]))))
    };
    if sources == 2 {
        binary(move |a, b| both(a, b, b))
    } else {
        ternary(both)
    }
}

/// Looks up a dot product. `name` is what follows `v_dot`, such as `4c_i32_i8`.
fn dot(name: &str, isa: Isa) -> Option<VectorAlu> {
    let is_gfx11 = isa.generation == Generation::Gfx11;
    Some(match name.split_once('_')?.1 {
        "f32_f16" if is_gfx11 => multiply_add(inexact_dot2::<true>),
        "f32_bf16" if is_gfx11 => multiply_add(inexact_dot2::<false>),
        "f32_f16" => multiply_add(|a: Halves, b: Halves, c: f32| dot2(half_to_f32, a, b, c)),
        "f32_bf16" => multiply_add(|a: Halves, b: Halves, c: f32| dot2(bf16_to_f32, a, b, c)),
        "f16_f16" => ternary(|a: Halves, b: Halves, c: Half| {
            Half(dot2(half_to_f32, a, b, c.0 as f32).into())
        }),
        "bf16_bf16" => ternary(|a: Halves, b: Halves, c: u16| {
            bf16_from_f32(dot2(bf16_to_f32, a, b, bf16_to_f32(c.into()))) as u16
        }),
        "i32_i8" => multiply_add(|a: u32, b: u32, c: i32| {
            c.wrapping_add(products(a, b, 8, [true; 2]) as i32)
        })
        .or_saturating(integer_dot(8, true, true)),
        "i32_iu8" => mixed_dot(8, false).or_saturating(mixed_dot(8, true)),
        "i32_iu4" => mixed_dot(4, false).or_saturating(mixed_dot(4, true)),
        types => {
            let (signed, bits) = (types.starts_with('i'), types.get(5..)?.parse().ok()?);
            integer_dot(bits, signed, false).or_saturating(integer_dot(bits, signed, true))
        }
    })
}

#[inline(always)]
fn dot2(widen: impl Fn(u32) -> f32, a: Halves, b: Halves, c: f32) -> f32 {
    c + widen(a.0) * widen(b.0) + widen(a.0 >> 16) * widen(b.0 >> 16)
}

#[inline(always)]
fn inexact_dot2<const F16: bool>(a: Halves, b: Halves, c: f32) -> f32 {
    let factor = |bits| {
        DotFactor::new(
            if F16 {
                half_to_f32(bits)
            } else {
                bf16_to_f32(bits)
            },
            F16,
        )
    };
    gfx11_dot2(
        [factor(a.0), factor(a.0 >> 16)],
        [factor(b.0), factor(b.0 >> 16)],
        c,
    )
}

/// Returns the dot product of two words whose fields are `bits` wide.
#[inline(always)]
fn products(a: u32, b: u32, bits: u32, signed: [bool; 2]) -> i64 {
    let mut sum = 0;
    for at in 0..32 / bits {
        sum += top_bits(a << (at * bits), bits, signed[0])
            * top_bits(b << (at * bits), bits, signed[1]);
    }
    sum
}

fn accumulate(sum: i64, c: u32, signed: bool, saturate: bool) -> u32 {
    let lowest = if signed { i32::MIN.into() } else { 0 };
    let total = sum + top_bits(c, 32, signed);
    (if saturate {
        total.clamp(lowest, lowest + 0xffff_ffff)
    } else {
        total
    }) as u32
}

fn integer_dot(bits: u32, signed: bool, saturate: bool) -> VectorAlu {
    ternary(move |a, b, c| accumulate(products(a, b, bits, [signed; 2]), c, signed, saturate))
}

/// Builds a dot product whose `neg` bits say which sources are signed.
fn mixed_dot(bits: u32, saturate: bool) -> VectorAlu {
    quaternary(move |a, b, c, signs: Modifier| {
        let sum = products(a, b, bits, [signs.0 & 1 != 0, signs.0 & 2 != 0]);
        accumulate(sum, c, true, saturate)
    })
}
