//! Tests the simulator with small assembly kernels: each check must fire where it should, and only there.

mod bad_input;
mod checks;
mod errata;
mod execution;
mod gfx12;
mod gfx950;
mod kernel;
mod timing;
