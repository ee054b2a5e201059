//! Derives from a memory instruction's mnemonic what it does with each lane's data.

use super::Isa;
use crate::alu::{half_from_f64, half_to_f32};

/// An atomic operation: computes the new value from the old one and one or two operands.
pub(crate) type AtomicFn = fn(u64, u64, u64) -> u64;

#[derive(Clone, Copy, Debug)]
pub(crate) enum TransferKind {
    Load,
    Store,
    Atomic { combine: AtomicFn, operands: u16 },
}

/// The data that a memory instruction moves for each lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub direction: TransferKind,
    pub bytes: u32,
    pub signed: bool,
    /// For a `d16` access, the bit offset of the register half that it uses.
    pub half: Option<u32>,
    /// For a transposing load, the bits of the elements that its lanes exchange.
    pub transposed: Option<u32>,
}

impl Transfer {
    /// Parses a mnemonic, in the spelling of any generation.
    pub fn named(name: &str) -> Option<Transfer> {
        let words: Vec<_> = name.split('_').skip(1).collect();
        let has = |word| words.contains(&word);
        if has("addtid") {
            return None;
        }
        let transposed = match name {
            "ds_read_b64_tr_b16" | "global_load_tr_b128" => Some(16),
            "ds_read_b64_tr_b8" | "global_load_tr_b64" => Some(8),
            _ if has("tr") => return None,
            _ => None,
        };
        let size = words.iter().find_map(|word| size_named(word));
        let starts = |stems: [&str; 2]| {
            let stem =
                |word: &&str| stems.contains(&word.trim_end_matches("2st64").trim_end_matches('2'));
            words.iter().any(stem)
        };
        let (direction, (bytes, signed)) = if starts(["load", "read"]) {
            (TransferKind::Load, size?)
        } else if starts(["store", "write"]) {
            (TransferKind::Store, size?)
        } else {
            let wide = has("x2") || matches!(size, Some((8, _)));
            let bytes = if wide { 8 } else { 4 };
            (atomic_named(&words, wide)?, (bytes, false))
        };
        let half = has("d16").then_some(if has("hi") { 16 } else { 0 });
        Some(Transfer {
            direction,
            bytes,
            signed,
            half,
            transposed,
        })
    }

    /// Returns the bits of its register that a load writes.
    pub fn bits_loaded(self, isa: Isa) -> u32 {
        self.half
            .filter(|_| !isa.half_loads_clear())
            .map_or(u32::MAX, |shift| 0xffff << shift)
    }

    /// Zero- or sign-extends the low bytes of `bits`, as a sub-word load does.
    #[inline(always)]
    pub fn extend(self, bits: u32) -> u32 {
        let spare = 32 - 8 * self.bytes.min(4);
        if self.signed {
            ((bits << spare) as i32 >> spare) as u32
        } else {
            bits << spare >> spare
        }
    }

    pub fn is_atomic(self) -> bool {
        matches!(self.direction, TransferKind::Atomic { .. })
    }

    /// Returns how many values a lane sends to memory, given its number of addresses.
    pub fn operands(self, addresses: usize) -> usize {
        match self.direction {
            TransferKind::Load => 0,
            TransferKind::Store => addresses,
            TransferKind::Atomic { operands, .. } => operands.into(),
        }
    }

    /// Returns how many registers one lane's data takes.
    pub fn words(self) -> u16 {
        self.bytes.div_ceil(4) as u16
    }
}

/// Returns the unit of the offsets of a two-address LDS instruction, in bytes.
pub(crate) fn lds_offset_unit(name: &str, transfer: Transfer) -> u32 {
    let strided = super::contains_any(name, &["st64", "stride64"]);
    transfer.bytes * if strided { 64 } else { 1 }
}

/// Parses a size in a mnemonic into its bytes and whether it is sign-extended.
fn size_named(word: &str) -> Option<(u32, bool)> {
    Some(match word {
        "byte" | "ubyte" => (1, false),
        "sbyte" => (1, true),
        "short" | "ushort" => (2, false),
        "sshort" => (2, true),
        "dword" => (4, false),
        _ => match word.strip_prefix("dwordx") {
            Some(count) => (4 * count.parse::<u32>().ok()?, false),
            None => {
                let bits: u32 = word.strip_prefix(['b', 'u', 'i', 'f'])?.parse().ok()?;
                (bits / 8, word.starts_with('i') && bits < 32)
            }
        },
    })
}

fn atomic_named(words: &[&str], wide: bool) -> Option<TransferKind> {
    fn single(bits: u64) -> f32 {
        f32::from_bits(bits as u32)
    }
    fn add_halves(old: u64, new: u64, shift: u32) -> u64 {
        let half = |bits: u64| f64::from(half_to_f32((bits >> shift) as u32));
        u64::from(half_from_f64(half(old) + half(new))) << shift
    }
    if words.iter().any(|word| word.starts_with('2')) {
        return None;
    }
    let stem = *words.iter().find(|word| !["atomic", "pk"].contains(word))?;
    let (stem, kind) = match stem {
        "fmin" | "fmax" => (&stem[1..], if wide { &"f64" } else { &"f32" }),
        _ => (stem, words.last().filter(|_| words.len() > 1)?),
    };
    let float = kind.starts_with('f') && *kind != stem;
    let signed = kind.starts_with('i') && *kind != stem;
    let combine: AtomicFn = match (stem, *kind) {
        ("add", "f16") => |old, new, _| add_halves(old, new, 0) | add_halves(old, new, 16),
        ("add", "f32") => |old, new, _| (single(old) + single(new)).to_bits().into(),
        ("add", "f64") => |old, new, _| (f64::from_bits(old) + f64::from_bits(new)).to_bits(),
        ("min", "f32") => |old, new, _| single(old).min(single(new)).to_bits().into(),
        ("max", "f32") => |old, new, _| single(old).max(single(new)).to_bits().into(),
        ("min", "f64") => |old, new, _| f64::from_bits(old).min(f64::from_bits(new)).to_bits(),
        ("max", "f64") => |old, new, _| f64::from_bits(old).max(f64::from_bits(new)).to_bits(),
        _ if float || *kind == "bf16" => return None,
        ("sub", _) if words.contains(&"clamp") => |old, new, _| old.saturating_sub(new),
        _ => integer_atomic(stem, signed, wide)?,
    };
    let operands = if stem.starts_with("cmp") { 2 } else { 1 };
    Some(TransferKind::Atomic { combine, operands })
}

fn integer_atomic(stem: &str, signed: bool, wide: bool) -> Option<AtomicFn> {
    let stem = match stem {
        "min" if signed => "smin",
        "max" if signed => "smax",
        other => other,
    };
    Some(match stem {
        "swap" | "wrxchg" | "storexchg" => |_, new, _| new,
        "cmpswap" | "cmpstore" => |old, new, expected| if old == expected { new } else { old },
        "cmpst" => |old, expected, new| if old == expected { new } else { old },
        "add" => |old, new, _| old.wrapping_add(new),
        "sub" => |old, new, _| old.wrapping_sub(new),
        "and" => |old, new, _| old & new,
        "or" => |old, new, _| old | new,
        "xor" => |old, new, _| old ^ new,
        "inc" => |old, limit, _| if old >= limit { 0 } else { old + 1 },
        "dec" => |old, limit, _| {
            if old == 0 || old > limit {
                limit
            } else {
                old - 1
            }
        },
        "min" | "umin" => |old, new, _| old.min(new),
        "max" | "umax" => |old, new, _| old.max(new),
        "smin" if wide => |old, new, _| (old as i64).min(new as i64) as u64,
        "smax" if wide => |old, new, _| (old as i64).max(new as i64) as u64,
        "smin" => |old, new, _| (old as i32).min(new as i32) as u64,
        "smax" => |old, new, _| (old as i32).max(new as i32) as u64,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clamped_subtraction_stops_at_zero() {
        for (name, difference) in [
            ("ds_sub_clamp_rtn_u32", 0),
            ("global_atomic_sub_clamp_u32", 0),
            ("global_atomic_sub_u32", u32::MAX),
        ] {
            let TransferKind::Atomic { combine, .. } = Transfer::named(name).unwrap().direction
            else {
                panic!("{name} is not atomic");
            };
            assert_eq!(
                [combine(5, 2, 0), combine(1, 2, 0)].map(|x| x as u32),
                [3, difference]
            );
        }
    }
}
