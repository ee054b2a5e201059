//! The runtime, on libraries that are built here and run on the simulator.

mod arrays;
mod bad_epilogues;
mod bad_files;
mod bounds;
mod calls;
mod contractions;
mod cuts;
mod defaults;
mod devices;
mod distribution;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod driver;
mod epilogues;
mod fused;
mod gates;
mod groups;
mod kernels;
mod large;
mod libraries;
mod logic;
mod matmul;
mod nvidia;
mod product;
mod random_products;
mod random_views;
mod results;
mod sparse;
mod tuning;
mod weights;
