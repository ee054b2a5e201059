//! A stand-in for `libamdhip64` whose devices are simulated.
//!
//! The library has what rocBLAS, hipBLASLt, ggml, their test programs and `tensile-rt` import:
//! devices, memory, modules, a program's own kernels, streams, events and captured graphs. Events
//! report the timing model's times. Work completes before the call that queues it returns. A
//! kernel's fault is printed, and its launch fails.
//!
//! Cargo's `libtensile_sim_hip.so` serves a program that opens HIP at run time. One that is linked
//! against HIP needs symbol versions, which rustc cannot write: `cargo xtask stand-in DIR` links
//! the same code with [`version_script`].
//!
//! | variable | meaning | default |
//! |---|---|---|
//! | `TENSILE_SIM_DEVICES` | The devices, with `;` between them, as in `gfx908;gfx90a:xnack-,cus=104`. `,apu` marks an APU. `,program=gfx90a` runs the kernels that are compiled into the program as that target. | none |
//! | `TENSILE_SIM_HIP_VERSION` | The major version that it reports, from 5. | 6 |
//! | `TENSILE_SIM_RUN` | `strict`; `unset-inputs`, without the check for uninitialised values; `lenient`, with only the checks that cannot be turned off; or `dry`, which runs no kernel. | `strict` |
//! | `TENSILE_SIM_THREADS` | Threads for each launch; 0 is one for each core. | 0 |
//! | `TENSILE_SIM_TRACE` | If set, `launch NAME` is printed for each kernel. `arguments` adds the grid, the block and the arguments' bytes. | |
//! | `TENSILE_SIM_SABOTAGE` | `hang:TEXT`, `fault:TEXT` or `skip:TEXT`, with `;` between them: what kernels with that text in their name do. | |

pub mod abi;
mod config;
mod devices;
mod events;
mod exports;
mod fat_binary;
mod launch;
mod managed;
mod memory;
mod modules;
mod registry;
mod sabotage;
mod streams;

pub use exports::{symbols, version_script};
