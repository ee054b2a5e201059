//! The commands, as a user runs them. No test here needs a compiler or a GPU.

mod build;
mod check_card;
#[cfg(unix)]
mod create_library;
mod folder;
mod hipblaslt;
mod inspect;
#[cfg(unix)]
mod limits;
mod released;
mod tune;
mod verify;
