//! Estimates a plan's run time with the simulator's timing model.

use tensile_sim::{self as sim, CardModel, Profile, Timing};

use crate::plan::stage::LaunchStage;
use crate::{Device, Error, Extra, Plan, Pointers};

/// Placeholder addresses: beyond the simulator's allocations, and far enough apart for its model.
const FIRST_TENSOR: u64 = 0x6000_0000_0000;
const TENSOR_DISTANCE: u64 = 1 << 42;

/// The modelled (not measured) time of a plan's launches, from [`Plan::model`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ModelledPlan {
    /// The distinct launches, in order.
    pub launches: Vec<ModelledLaunch>,
}

/// The modelled launch of one kernel on one grid.
#[derive(Clone, Debug)]
pub struct ModelledLaunch {
    /// The kernel's machine code.
    pub kernel: sim::LoadedKernel,
    /// Whether it runs before or after the main launch.
    is_helper: bool,
    /// The grid, in work-items.
    pub grid: [u32; 3],
    /// Work-items in a work-group.
    pub threads: u32,
    /// How often it is launched: once, unless the problem is cut into pieces.
    pub count: u64,
    /// The time of one launch.
    pub timing: Timing,
    /// The profile behind `timing`, for timing it again with other constants.
    pub profile: Profile,
}

impl ModelledPlan {
    /// Returns the time of all launches, run one after another.
    pub fn seconds(&self) -> f64 {
        let each = |launch: &ModelledLaunch| launch.count as f64 * launch.timing.seconds;
        self.launches.iter().map(each).sum()
    }

    /// Returns the number of launches, with repeats.
    pub fn launch_count(&self) -> u64 {
        self.launches.iter().map(|launch| launch.count).sum()
    }

    /// Returns the first launch of the main kernel.
    pub fn main(&self) -> Option<&ModelledLaunch> {
        self.launches.iter().find(|launch| !launch.is_helper)
    }
}

#[doc(hidden)]
impl Plan {
    /// Models the plan's time on a `sim:` device. It allocates and runs nothing, so any size is
    /// quick.
    pub fn model(&self, device: &Device) -> Result<ModelledPlan, Error> {
        self.model_with(device, sim::LoadedKernel::clone)
    }

    /// As [`Plan::model`], but each kernel is first replaced with `change(kernel)`.
    pub fn model_with(
        &self,
        device: &Device,
        mut change: impl FnMut(&sim::LoadedKernel) -> sim::LoadedKernel,
    ) -> Result<ModelledPlan, Error> {
        self.load(device)?;
        let mut modelled = ModelledPlan::default();
        // Pieces of one kind differ only in their addresses.
        let mut kinds = Vec::new();
        self.pack(&self.placeholder_pointers(), |packed| {
            let (kind, launch) = (std::ptr::from_ref(packed.call), packed.launch);
            if let Some(known) = kinds.iter().position(|&known| known == kind) {
                modelled.launches[known].count += 1;
                return Ok(());
            }
            kinds.push(kind);
            let loaded = device.kernel(&packed.solution.0.location, packed.kernel)?;
            let (simulator, code) = loaded.simulated().ok_or_else(|| {
                let target = device.hardware().target;
                Error::InvalidCall(format!("{device} has no timing model; use sim:{target}").into())
            })?;
            let code = change(code);
            let shape = sim::Launch::new(launch.grid, launch.block, launch.arguments);
            let profile = simulator.profile(&code, &shape);
            let profile = profile.map_err(|fault| Error::Fault(fault.into()))?;
            modelled.launches.push(ModelledLaunch {
                kernel: code,
                is_helper: packed.call.stage != LaunchStage::Main,
                grid: launch.grid,
                threads: launch.block.iter().product(),
                count: 1,
                timing: profile.time(&CardModel::of(simulator.target().processor)),
                profile,
            });
            Ok::<_, Error>(())
        })?;
        Ok(modelled)
    }

    fn placeholder_pointers(&self) -> Pointers {
        let (shape, nth) = (&self.schedule.shape, |n| FIRST_TENSOR + n * TENSOR_DISTANCE);
        let [a, b, c, d, workspace] = [0, 1, 2, 3, 4].map(nth);
        let c = if shape.in_place { d } else { c };
        let pointers = Pointers::new(a, b, c, d).workspace(workspace, self.workspace_size());
        let extras = Extra::ALL.iter().filter(|&&x| shape.extra(x).is_some());
        (extras.zip(5..)).fold(pointers, |pointers, (&x, n)| pointers.with(x, nth(n)))
    }
}
