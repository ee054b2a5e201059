//! Finds the fastest kernel for each size of a config, and writes logic and a library.
//!
//! `config` reads the config. For each of its groups, `candidates` derives the kernels to try,
//! `tensile-build` builds them, and `benchmark` validates and times them on a device (`bench`),
//! beside the present choice of the `rivals`. Without a config, one is proposed for the `calls`.
//! Each result goes into the `journal` at once, and `output` writes the files that follow from them.

mod bench;
mod benchmark;
mod calls;
mod candidates;
mod card;
pub mod client_config;
mod config;
mod events;
mod journal;
pub mod link;
mod merge;
mod options;
mod outcome;
mod output;
pub mod probe;
mod progress;
mod reasons;
mod rematch;
mod results;
mod rivals;
mod run;
mod sampling;
mod search_size;
mod summary;
mod tuning;

use card::TuningCard;
use run::TuningRun;

pub use bench::worker::serve_if_called;
pub use config::Config;
pub use events::{TuneEvent, TuneObserver};
pub use merge::merge;
pub use options::{Baseline, DEFAULT_TIMEOUT, RunPacing, SearchOptions, Shard};
pub use reasons::ReasonCounts;
pub use summary::TuningSummary;
pub use tuning::{Tuner, TuningInput};
