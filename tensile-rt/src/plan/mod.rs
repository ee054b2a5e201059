//! Plans and enqueues the launches that solve one problem on one model of GPU.

mod call;
mod geometry;
mod group;
mod hipblaslt;
mod limits;
mod pack;
mod pointers;
mod reductions;
mod schedule;
pub(crate) mod stage;
mod tensors;
mod values;

use std::fmt;
use std::sync::Arc;

pub use group::{Group, GroupPlan};
use pack::PackedLaunch;
pub use pointers::Pointers;
pub(crate) use schedule::Schedule;
pub use tensors::{Tensor, Tensors};

use crate::device::KernelLaunch;
use crate::error::require;
use crate::problem::ScalarValues;
use crate::{Device, Error, Hardware, Problem, Solution, Stream};

/// The launches for one problem, independent of its memory. Clones are cheap.
#[derive(Clone)]
pub struct Plan {
    pub(crate) schedule: Arc<Schedule>,
    scalars: ScalarValues,
}

impl Solution {
    /// Plans a problem with this solution, regardless of the tables. Fails with [`Error::Unfit`] if
    /// the solution does not fit.
    pub fn plan(&self, hardware: &Hardware, problem: &Problem) -> Result<Plan, Error> {
        let schedule = Schedule::with(self, hardware, &problem.shape)?;
        Ok(Plan::new(Arc::new(schedule), problem))
    }
}

impl Plan {
    pub(crate) fn new(schedule: Arc<Schedule>, problem: &Problem) -> Self {
        let scalars = problem.scalars;
        Plan { schedule, scalars }
    }

    /// Returns the chosen solution, or `None` if D is empty. If the problem is so large that it is
    /// cut into pieces, this is the first piece's solution.
    pub fn solution(&self) -> Option<&Solution> {
        Some(&self.schedule.step.as_ref()?.first()?.solution)
    }

    /// Returns the bytes of workspace that the plan needs.
    pub fn workspace_size(&self) -> u64 {
        self.schedule.workspace_size
    }

    /// Packs each launch's arguments and calls `visit` with it, in order.
    pub(crate) fn pack<E>(
        &self,
        pointers: &Pointers,
        mut visit: impl FnMut(PackedLaunch<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.schedule.each(pointers, &mut |piece, pointers| {
            piece.pack(pointers, &self.scalars, &mut visit)
        })
    }

    /// Calls `visit` with each launch that these addresses would get, without launching any.
    #[doc(hidden)]
    pub fn for_each_launch(&self, pointers: &Pointers, mut visit: impl FnMut(&KernelLaunch<'_>)) {
        let Ok(()) = self.pack(pointers, |packed| {
            visit(&packed.launch);
            Ok::<_, std::convert::Infallible>(())
        });
    }

    /// Loads the plan's kernels, which otherwise happens in its first run on a device.
    pub fn load(&self, device: &Device) -> Result<(), Error> {
        let (planned, found) = (&self.schedule.hardware, device.hardware());
        require!(
            WrongDevice,
            planned.target.runs_on(found.target),
            "the plan is for {planned}, but {device} is a {found}"
        );
        self.schedule.each_distinct(&mut |piece| {
            let load = |kernel| device.kernel(&piece.solution.0.location, kernel).map(drop);
            piece.kernels().try_for_each(load)
        })
    }

    /// Enqueues the launches on a stream, and returns without waiting. If a tensor is too short or
    /// any other check fails, nothing is launched.
    ///
    /// # Errors
    /// [`Error::BufferTooShort`], [`Error::WorkspaceTooSmall`] or [`Error::InvalidCall`] for the
    /// tensors, [`Error::BadLibrary`] for a kernel that cannot be loaded, and any device error.
    pub fn run(&self, stream: &Stream, tensors: &Tensors<'_>) -> Result<(), Error> {
        let pointers = tensors.pointers(&self.schedule.shape, stream.device())?;
        if self.schedule.swaps_pairs {
            tensors.check_pairs()?;
        }
        // SAFETY: every tensor was just found to lie within its memory on the stream's device, and
        // that memory is not freed before the kernels have ended.
        unsafe { self.launch(stream, &pointers) }
    }

    /// As [`Plan::run`], with the caller's own pointers.
    ///
    /// # Safety
    /// Each tensor that is accessed has [`Problem::bytes`] of the stream's device at its address,
    /// or at each pointer of its array plus the offset. Each epilogue tensor has the length that
    /// [`Problem::extra`] returns, and the workspace has the given size. All of them stay allocated
    /// until the kernels have finished. With [`Problem::atomics`], the pointers in the array of a
    /// 16-bit D are aligned to 4 bytes.
    pub unsafe fn launch(&self, stream: &Stream, pointers: &Pointers) -> Result<(), Error> {
        pointers.check(&self.schedule.shape, self.workspace_size())?;
        if self.schedule.swaps_pairs {
            let mut check =
                |piece: &pack::PlannedPiece, at: &Pointers| match piece.solution.swaps_pairs() {
                    true => at.check_pairs(),
                    false => Ok(()),
                };
            self.schedule.each(pointers, &mut check)?;
        }
        // Load all kernels first, so that a failure cannot leave D partly written.
        let device = stream.device();
        self.load(device)?;
        if let Some(log) = &self.schedule.log {
            log.count();
        }
        self.pack(pointers, |packed| {
            let kernel = device.kernel(&packed.solution.0.location, packed.kernel)?;
            if let bytes @ 1.. = packed.cleared_bytes as usize {
                // SAFETY: those bytes are the start of the workspace, which was checked.
                unsafe {
                    device
                        .backend()
                        .clear(stream.raw, pointers.workspace, bytes)?
                };
            }
            // SAFETY: a `Stream` is alive and its device's. The arguments were packed by the
            // kernel's layout, and the caller vouches for the memory.
            unsafe { kernel.launch(stream.raw, &packed.launch) }
        })
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan")
            .field("problem", &format_args!("{}", self.schedule.shape))
            .field("solution", &self.solution())
            .finish_non_exhaustive()
    }
}
