//! The runtime, on libraries that are built here and run on the simulator.

mod bad_epilogues;
mod bad_files;
mod bounds;
mod calls;
mod contractions;
mod cuts;
mod defaults;
mod devices;
mod distribution;
mod epilogues;
mod fused;
mod groups;
mod kernels;
mod large;
mod libraries;
mod logic;
mod nvidia;
mod product;
mod results;
mod tuning;
