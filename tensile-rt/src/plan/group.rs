//! Plans and runs grouped GEMM: many problems of different sizes in one launch.
//!
//! Each problem is planned separately. Its packed arguments then go into a table on the device, in
//! which each work-group looks up its problem.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use tensile_core::arguments::Argument;

use super::call::PlannedCall;
use super::schedule::Schedule;
use super::stage::LaunchStage;
use crate::error::require;
use crate::problem::{GroupTileOffsets, Query, Role, Shape};
use crate::solution::distribution::WORKSPACE_ALIGNMENT;
use crate::solution::tiles::tile_count;
use crate::{
    Buffer, Device, Error, Hardware, Mistake, Operand, Plan, Pointers, Problem, Solution, Stream,
    Tensors,
};

/// The launches for a group of problems, from [`Library::plan_group`](crate::Library::plan_group).
#[derive(Clone, Debug)]
pub struct GroupPlan {
    /// `None` if the group is empty.
    solution: Option<Solution>,
    plans: Vec<Plan>,
}

/// A [`GroupPlan`] with its tensors, ready to run any number of times.
///
/// It owns the problems' argument table and workspace. Dropping it waits for its kernels.
pub struct Group<'a> {
    device: Device,
    solution: Option<Solution>,
    /// The launches, with all arguments filled in.
    calls: Vec<PlannedCall>,
    /// The tables and the workspace. The caller cannot alter the checked addresses in them.
    memory: Vec<Buffer>,
    tensors: PhantomData<Tensors<'a>>,
}

impl Solution {
    /// Plans a group with this solution, regardless of the tables. Fails with [`Error::Unfit`]
    /// unless the solution fits every problem.
    #[doc(hidden)]
    pub fn plan_group(&self, hardware: &Hardware, group: &[Problem]) -> Result<GroupPlan, Error> {
        GroupPlan::new(hardware, group, |_, _| Ok(self.clone()))
    }
}

impl GroupPlan {
    /// `choose` receives the largest problem, and all the problems.
    pub(crate) fn new(
        hardware: &Hardware,
        problems: &[Problem],
        choose: impl FnOnce(Query<'_>, &[Shape]) -> Result<Solution, Error>,
    ) -> Result<Self, Error> {
        let shapes = shapes(problems)?;
        let work = |x: &Shape| (x.elements(Operand::D)).saturating_mul(x.volume(Role::Sum).max(1));
        let pairs = problems.iter().zip(&shapes);
        let Some((_, shape)) = pairs.max_by_key(|(problem, _)| work(&problem.shape)) else {
            let (solution, plans) = (None, Vec::new());
            return Ok(GroupPlan { solution, plans });
        };
        let solution = choose(Query { hardware, shape }, &shapes)?;

        let mapping = solution.size_mapping();
        let tiles = |problem: &Problem| tile_count(&problem.shape, mapping);
        let all_tiles = problems.iter().map(tiles).fold(0, u64::saturating_add);
        require!(TooLarge, all_tiles < 1 << 31, "{TOO_LARGE}");
        let (mut plans, mut before) = (Vec::new(), 0);
        for (number, problem) in problems.iter().enumerate() {
            let mut shape = problem.shape;
            shape.group_offsets = Some(GroupTileOffsets {
                tiles_before: before as u32,
                tiles_after: (all_tiles - before - tiles(problem)) as u32,
            });
            before += tiles(problem);

            let schedule =
                Schedule::with(&solution, hardware, &shape).map_err(in_problem(number))?;
            plans.push(Plan::new(Arc::new(schedule), problem));
        }
        let solution = Some(solution);
        Ok(GroupPlan { solution, plans })
    }

    /// Returns the solution that all problems use, or `None` if the group is empty.
    pub fn solution(&self) -> Option<&Solution> {
        self.solution.as_ref()
    }

    /// Checks each problem's tensors as [`Plan::run`] does, loads the kernels, and copies the
    /// argument table to the device. It allocates the workspace, so the tensors need none.
    ///
    /// It waits for the device, so it cannot be called while a stream is being captured.
    pub fn bind<'a>(&self, device: &Device, tensors: &[Tensors<'a>]) -> Result<Group<'a>, Error> {
        self.check_count(tensors.len())?;
        let each = self.plans.iter().zip(tensors).enumerate();
        let pointers = each.map(|(number, (plan, tensors))| {
            (tensors.pointers(&plan.schedule.shape, device)).map_err(in_problem(number))
        });
        // SAFETY: each tensor lies within its memory on the device, which the group borrows.
        unsafe { self.bind_pointers(device, &pointers.collect::<Result<Vec<_>, _>>()?) }
    }

    /// As [`GroupPlan::bind`], with the caller's own pointers.
    ///
    /// # Safety
    /// Each problem's pointers are as [`Plan::launch`] asks, whenever the group runs.
    pub unsafe fn bind_pointers<'a>(
        &self,
        device: &Device,
        pointers: &[Pointers],
    ) -> Result<Group<'a>, Error> {
        self.check_count(pointers.len())?;
        let sizes = self.plans.iter().map(padded_workspace_size);
        let workspace = device.allocate(sizes.fold(0, u64::saturating_add))?;
        let (mut calls, mut address) = (Vec::new(), workspace.as_slice().address());
        for (number, (plan, pointers)) in self.plans.iter().zip(pointers).enumerate() {
            calls.extend(packed(plan, device, pointers, address).map_err(in_problem(number))?);
            address += padded_workspace_size(plan);
        }
        calls.sort_by_key(|call| call.stage);

        let mut group = Group {
            device: device.clone(),
            solution: self.solution.clone(),
            calls: Vec::new(),
            memory: vec![workspace],
            tensors: PhantomData,
        };
        for stage_calls in calls.chunk_by(|a, b| a.stage == b.stage) {
            match (stage_calls[0].stage, &self.solution) {
                (LaunchStage::Main | LaunchStage::Fixup, Some(solution)) => {
                    group.join(solution, stage_calls)?
                }
                _ => group.calls.extend_from_slice(stage_calls),
            }
        }
        Ok(group)
    }

    fn check_count(&self, given: usize) -> Result<(), Error> {
        let needed = self.plans.len();
        require!(
            Shape,
            needed == given,
            "the group has {needed} problems, but got the tensors of {given}"
        );
        Ok(())
    }
}

const TOO_LARGE: &str = "the group has more work-groups than a launch can hold; split it";

/// Validates the problems, and returns their shapes for selection.
fn shapes(problems: &[Problem]) -> Result<Vec<Shape>, Error> {
    let shape = |(number, problem): (usize, &Problem)| {
        let first = &problems[0];
        problem.shape.validate().map_err(in_problem(number))?;
        require!(
            Group,
            problem.shape.kind == first.shape.kind,
            "the problems of a group need the same types and transposes, \
             but problem 0 is {first} and problem {number} is {problem}"
        );
        require!(
            Group,
            !problem.shape.routed,
            "problem {number} has experts, which make a group of their own"
        );
        let mut shape = problem.shape.for_selection();
        shape.group_offsets = Some(GroupTileOffsets::default());
        Ok(shape)
    };
    problems.iter().enumerate().map(shape).collect()
}

fn padded_workspace_size(plan: &Plan) -> u64 {
    (plan.workspace_size().div_ceil(WORKSPACE_ALIGNMENT)).saturating_mul(WORKSPACE_ALIGNMENT)
}

/// Returns the launches that one problem would have on its own.
fn packed(
    plan: &Plan,
    device: &Device,
    pointers: &Pointers,
    workspace: u64,
) -> Result<Vec<PlannedCall>, Error> {
    let (shape, size) = (&plan.schedule.shape, plan.workspace_size());
    let pointers = pointers.workspace(workspace, size);
    pointers.check(shape, size)?;
    plan.load(device)?;
    let mut calls = Vec::new();
    plan.pack(&pointers, |packed| {
        calls.push(packed.to_call());
        Ok::<_, Error>(())
    })?;
    Ok(calls)
}

/// Adds the number of the problem to an error about it.
fn in_problem(number: usize) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::BufferTooShort { .. } => {
            Error::invalid(Mistake::OutOfBounds, format!("problem {number}: {error}"))
        }
        other => other.within(format_args!("problem {number}")),
    }
}

impl Group<'_> {
    /// Merges the problems' launches of one stage into one launch.
    fn join(&mut self, solution: &Solution, calls: &[PlannedCall]) -> Result<(), Error> {
        if solution.size_mapping().hipblaslt.is_some() {
            let call = super::hipblaslt::join(calls, |table, width| {
                require!(TooLarge, width <= u32::MAX.into(), "{TOO_LARGE}");
                let table = self.device.upload(table)?;
                let address = table.as_slice().address();
                self.memory.push(table);
                Ok(address)
            })?;
            self.calls.push(call);
            return Ok(());
        }
        let layout = &solution.kernels().main.layout;
        let (mut table, mut width) = (Vec::new(), 0u64);
        for launch in calls {
            let mut launch = launch.clone();
            let first = width / u64::from(launch.threads);
            launch.set(layout, Argument::FirstWorkGroup, first);
            width += u64::from(launch.grid[0]);
            launch.arguments.resize(layout.problem_stride() as usize, 0);
            table.append(&mut launch.arguments);
        }
        require!(TooLarge, width <= u32::MAX.into(), "{TOO_LARGE}");
        let table = self.device.upload(&table)?;
        let mut call = calls[0].clone();
        call.grid[0] = width as u32;
        call.set(layout, Argument::ProblemCount, calls.len() as u64);
        call.set(layout, Argument::Problems, table.as_slice().address());
        self.calls.push(call);
        self.memory.push(table);
        Ok(())
    }

    /// Enqueues the launches on a stream, and returns without waiting. Nothing is copied.
    ///
    /// All runs share one workspace, so two on different streams must not overlap in time.
    pub fn run(&self, stream: &Stream) -> Result<(), Error> {
        let (device, other) = (&self.device, stream.device());
        require!(
            WrongDevice,
            device == other,
            "the group is on {device}, but the stream is on another device, {other}"
        );
        let Some(solution) = &self.solution else {
            return Ok(());
        };
        for call in &self.calls {
            let kernel = call.stage.kernel(solution);
            let loaded = device.kernel(&solution.0.location, kernel)?;
            // SAFETY: the stream is the device's. `bind` checked every tensor, which `self` borrows,
            // and owns the tables and the workspace. None is freed before the kernels have ended.
            unsafe { loaded.launch(stream.raw, &call.launch(kernel, &call.arguments))? };
        }
        Ok(())
    }
}

impl fmt::Debug for Group<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Group")
            .field("device", &self.device)
            .field("solution", &self.solution)
            .finish_non_exhaustive()
    }
}
