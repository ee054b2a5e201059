//! Typed instructions: the generator builds them, passes rewrite them, and they are printed or
//! encoded last. An instruction is legal for its target from the moment it is built.

mod instruction;
mod matrix;
mod op;
mod print;
mod register;

pub use instruction::{CachePolicy, Inst, Label, Modifiers, SourceOperand, WaitCounts};
pub use matrix::{MatrixInput, MatrixOp, NarrowFloat};
pub use op::{Op, OpFormat};
pub use print::Printer;
pub use register::{Reg, RegFile};
