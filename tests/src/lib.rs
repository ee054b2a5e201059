//! Code that the whole-system tests in `tests/` share with `xtask`.

pub mod allocations;
pub mod contraction;
pub mod fuzz;

/// Returns one of `choices` at random.
pub fn pick<T: Copy>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
