//! Caches recent plans. The key holds every input of selection, so a cached plan always fits.

use std::sync::{Arc, Mutex, PoisonError};

use crate::plan::Schedule;
use crate::problem::Shape;
use crate::{Error, Hardware, Operand};

const SETS: usize = 256;
const WAYS: usize = 4;

/// A set-associative cache. Each set has its own lock, and a hit moves to the front of its set.
pub(super) struct PlanCache(Box<[Mutex<CacheSet>]>);

type CacheSet = [Option<(u64, Arc<Schedule>)>; WAYS];

impl PlanCache {
    pub fn new() -> Self {
        PlanCache((0..SETS).map(|_| Mutex::default()).collect())
    }

    pub fn clear(&self) {
        for set in &self.0 {
            *set.lock().unwrap_or_else(PoisonError::into_inner) = CacheSet::default();
        }
    }

    pub fn get_or_try(
        &self,
        hardware: &Hardware,
        shape: &Shape,
        plan: impl FnOnce() -> Result<Schedule, Error>,
    ) -> Result<Arc<Schedule>, Error> {
        let hash = hash(hardware, shape);
        let set = &self.0[hash as usize % SETS];
        let lock = || set.lock().unwrap_or_else(PoisonError::into_inner);

        let mut ways = lock();
        for way in 0..WAYS {
            if let Some((known, schedule)) = &ways[way]
                && *known == hash
                && (&schedule.hardware, &schedule.shape) == (hardware, shape)
            {
                let schedule = schedule.clone();
                ways.swap(0, way);
                return Ok(schedule);
            }
        }
        // Planning may read a file, which other threads should not wait for.
        drop(ways);
        let schedule = Arc::new(plan()?);
        let mut ways = lock();
        ways.rotate_right(1);
        ways[0] = Some((hash, schedule.clone()));
        Ok(schedule)
    }
}

/// SipHash would take longer than the rest of a cache hit, and a collision only causes a miss.
fn hash(hardware: &Hardware, shape: &Shape) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let kind = &shape.kind;
    let small = [
        hardware.target.processor as u8,
        kind.types.a.bits() as u8,
        kind.types.output.bits() as u8,
        kind.operation.indices(Operand::A).first().map_or(0, |&x| x),
        kind.operation.indices(Operand::B).first().map_or(0, |&x| x),
        shape.alpha as u8,
        shape.beta as u8,
        kind.batching as u8,
    ];
    let epilogue = &shape.epilogue;
    let parts = [epilogue.bias.is_some(), epilogue.auxiliary.is_some()]
        .into_iter()
        .chain(epilogue.scales.map(|scale| scale.is_some()))
        .fold(epilogue.activation.kind() as u64, |x, part| {
            2 * x + u64::from(part)
        });
    let strides = shape.strides.iter().map(|strides| strides[1]);
    let words = shape
        .sizes
        .into_iter()
        .chain(strides)
        .chain([u64::from_le_bytes(small), parts]);
    // The high bits depend on all of the input.
    words
        .fold(0u64, |hash, word| hash.wrapping_add(word).wrapping_mul(ODD))
        .swap_bytes()
}
