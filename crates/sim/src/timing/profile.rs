//! Profiles a launch by tracing a few of its waves. The result is independent of the card's constants.

use super::Occupancy;
use super::access::LINE;
use super::steps::{Action, TimingStep, lower};
use super::trace::{Extents, Trace, trace};
use crate::isa::Isa;
use crate::loader::DecodedProgram;
use crate::run::Dispatch;
use crate::{Device, Fault, Launch, LoadedKernel, Options};

/// Below this many tiles along a side, the last wave is traced too: its rows are much of a tensor.
const FEW_TILES: u32 = 16;
/// A work-group with less than this fraction of the first one's instructions counts as short.
const SHORT: f64 = 0.8;
/// The most XCDs of any card. The hardware deals work-groups to them round-robin.
const MOST_XCDS: u32 = 8;

/// A traced launch, from [`Device::profile`]. It can be timed with any constants.
#[derive(Clone, Debug)]
pub struct Profile {
    pub(super) isa: Isa,
    pub(super) compute_units: u32,
    pub(super) occupancy: Occupancy,
    /// Work-groups along each dimension, and the waves of each.
    pub(super) grid: [u32; 3],
    pub(super) group_waves: u32,
    pub(super) first: WavePath,
    /// The work-group in the far corner, if it has more to do than the first.
    pub(super) edge: Option<WavePath>,
    /// The short work-groups that end a grid of one dimension, as under Stream-K, and their number.
    pub(super) tail: Option<(WavePath, u32)>,
    /// The bytes that the tensors span.
    pub(super) footprint: f64,
}

/// The steps of one wave.
#[derive(Clone, Debug)]
pub(super) struct WavePath {
    /// The steps from start to end, with a few iterations of each loop.
    pub steps: Vec<TimingStep>,
    /// One iteration of each loop, and how many iterations `steps` leaves out.
    pub loops: Vec<(Vec<TimingStep>, f64)>,
}

impl WavePath {
    fn new(program: &DecodedProgram, Trace { events, repeats }: &Trace) -> WavePath {
        let lowered = repeats.iter().map(|repeat| {
            let steps = lower(program, &events[repeat.events.clone()]);
            (steps, repeat.times as f64)
        });
        WavePath {
            steps: lower(program, events),
            loops: lowered.collect(),
        }
    }

    /// Returns the bytes that the wave reads from the L2 cache, and the bytes that it writes.
    pub fn traffic(&self) -> (f64, f64) {
        let loops = self.loops.iter().map(|(steps, times)| (steps, *times));
        let (mut read, mut written) = (0.0, 0.0);
        for (steps, times) in loops.chain([(&self.steps, 1.0)]) {
            for step in steps {
                match step.action {
                    Action::Load { lines, .. } => read += times * f64::from(lines),
                    Action::Store { lines, .. } => written += times * f64::from(lines),
                    _ => {}
                }
            }
        }
        (read * LINE as f64, written * LINE as f64)
    }
}

/// Returns the number of instructions that a trace represents, including skipped iterations.
fn length(trace: &Trace) -> f64 {
    let repeated = trace
        .repeats
        .iter()
        .map(|repeat| repeat.events.len() as f64 * repeat.times as f64);
    trace.events.len() as f64 + repeated.sum::<f64>()
}

impl Profile {
    pub(crate) fn new(
        device: &Device,
        kernel: &LoadedKernel,
        launch: &Launch<'_>,
    ) -> Result<Self, Fault> {
        let options = Options::default();
        let dispatch = Dispatch::new(device, kernel, launch, &options)
            .map_err(|cause| cause.in_kernel(kernel.name()))?;
        let (program, grid) = (dispatch.program, dispatch.groups());
        let mut extents = Extents::new();
        let mut follow = |group, wave| {
            let traced = trace(&dispatch, group, wave, &mut extents);
            traced.map_err(|(index, cause)| dispatch.fault(index, cause, group, wave))
        };
        let first = follow([0; 3], 0)?;
        let corner = [grid[0] - 1, grid[1] - 1, 0];
        let edge = (corner != [0; 3]).then(|| follow(corner, 0)).transpose()?;
        let last_wave = dispatch.waves(dispatch.shape(corner)) - 1;
        if last_wave > 0 && grid[0].min(grid[1]) < FEW_TILES {
            follow(corner, last_wave)?;
        }
        let is_linear = grid[1..] == [1, 1];
        // A kernel that gives each XCD a run of tiles has its last tile on the last XCD.
        if is_linear && grid[0] > MOST_XCDS && !grid[0].is_multiple_of(MOST_XCDS) {
            follow([grid[0] / MOST_XCDS * MOST_XCDS - 1, 0, 0], 0)?;
        }
        let is_short = |trace: &Trace| length(trace) < SHORT * length(&first);
        let mut tail = None;
        if is_linear && edge.as_ref().is_some_and(is_short) {
            let (mut long, mut short) = (0, corner[0]);
            while long + 1 < short {
                let middle = long.midpoint(short);
                match is_short(&follow([middle, 0, 0], 0)?) {
                    true => short = middle,
                    false => long = middle,
                }
            }
            // Under split-K only each tile's last split may be short, and then there is no tail.
            let middle = short.midpoint(corner[0]);
            let mut is_tail = true;
            for group in [middle, middle + 1, middle.saturating_add(MOST_XCDS)] {
                is_tail = is_tail && is_short(&follow([group.min(corner[0]), 0, 0], 0)?);
            }
            if is_tail {
                let path = WavePath::new(program, &follow([short, 0, 0], 0)?);
                tail = Some((path, grid[0] - short));
            }
        }
        let edge = edge.filter(|edge| length(edge) > length(&first));
        let spans = extents
            .values()
            .map(|(low, high)| (high - low) as f64 + LINE as f64);
        let mut resources = kernel.resources();
        resources.lds_bytes = dispatch.lds_bytes;
        Ok(Profile {
            isa: program.isa,
            compute_units: device.compute_units().max(1),
            occupancy: Occupancy::new(program.isa, resources, launch.block.iter().product()),
            grid,
            group_waves: dispatch.waves(dispatch.shape([0; 3])) as u32,
            first: WavePath::new(program, &first),
            edge: edge.map(|edge| WavePath::new(program, &edge)),
            tail,
            footprint: spans.sum::<f64>() * f64::from(grid[2]),
        })
    }
}
