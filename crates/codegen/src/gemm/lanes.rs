//! Computes small values that depend on the thread ID, such as a thread's first row in the tile.

use crate::emit::KernelBuilder;
use crate::isa::{Op, Reg};

/// `(thread / divisor % count) * scale`.
#[derive(Clone, Copy, Debug)]
struct Digit {
    divisor: u32,
    count: u32,
    scale: u32,
}

/// A sum of scaled mixed-radix digits of the thread ID.
#[derive(Clone, Debug, Default)]
pub struct PerThread(Vec<Digit>);

/// Multiplying by `2^20 / divisor` is exact for the 1,024 threads that a work-group may have.
const RECIPROCAL_BITS: u32 = 20;

impl PerThread {
    /// `(thread / divisor % count) * scale`.
    pub fn digit(divisor: u32, count: u32, scale: u32) -> Self {
        PerThread::default().and(divisor, count, scale)
    }

    /// Adds one more digit.
    pub fn and(mut self, divisor: u32, count: u32, scale: u32) -> Self {
        if count > 1 {
            self.0.push(Digit {
                divisor,
                count,
                scale,
            });
        }
        self
    }

    /// Returns the value of the first of each `lanes` threads, which is a power of two.
    pub fn rounded_down(self, lanes: u32) -> Self {
        self.0
            .into_iter()
            .fold(PerThread::default(), |value, digit| {
                let skipped = (lanes / digit.divisor).max(1);
                value.and(
                    digit.divisor * skipped,
                    digit.count / skipped,
                    digit.scale * skipped,
                )
            })
    }

    /// Returns the value for one thread.
    pub fn of(&self, thread: u32) -> u32 {
        let value = |digit: &Digit| thread / digit.divisor % digit.count * digit.scale;
        self.0.iter().map(value).sum()
    }

    /// Returns the bits that may be set in the value of some thread.
    pub fn bits(&self) -> u32 {
        self.0.iter().fold(0, |before, digit| {
            let bits = (0..digit.count).fold(0, |bits, i| bits | (i * digit.scale));
            let both = before & bits;
            // A carry may set any bit above.
            before | bits | both.wrapping_neg()
        })
    }

    /// Emits the value. The result is read-only, since it may be the thread ID's register.
    pub fn emit(&self, b: &mut KernelBuilder) -> Reg {
        let mut sum = None;
        for term in &self.0 {
            let (divisor, count, scale) = (term.divisor, term.count, term.scale);
            let digit = if divisor.is_power_of_two() && count.is_power_of_two() {
                b.make(Op::Field, (b.entry.thread, divisor.ilog2(), count.ilog2()))
            } else {
                let (all, higher) = (quotient(b, divisor), quotient(b, divisor * count));
                let covered = b.small_multiply_add(higher, count, None);
                b.make(Op::Sub, (all, covered))
            };
            sum = Some(b.small_multiply_add(digit, scale, sum));
        }
        sum.unwrap_or_else(|| b.make(Op::Mov, 0))
    }
}

fn quotient(b: &mut KernelBuilder, divisor: u32) -> Reg {
    let magic = (1u32 << RECIPROCAL_BITS).div_ceil(divisor);
    let scaled = b.small_multiply_add(b.entry.thread, magic, None);
    b.make(Op::ShiftRight, (RECIPROCAL_BITS, scaled))
}
