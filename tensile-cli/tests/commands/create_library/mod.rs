//! `tensile create-library`, run as a user runs it. No test here needs a compiler.

mod compilers;
mod earlier_files;
mod failures;
mod hard_use;
mod names;
mod options;
mod project;
mod recipes;
