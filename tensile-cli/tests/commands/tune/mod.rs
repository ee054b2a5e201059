//! `tensile tune` and `tensile merge`, as a user runs them.

#[cfg(unix)]
mod app;
mod calls;
mod earlier_runs;
#[cfg(unix)]
mod first_use;
mod gpu;
#[cfg(unix)]
mod guide;
mod lite;
mod merging;
mod simulated;
mod workdir;
