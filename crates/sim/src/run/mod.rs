//! Runs a launch: shuffles its work-groups and hands them to threads.
//!
//! The waves of a work-group run one at a time, each until its next barrier. Every memory operation
//! takes effect at once; the checks track what hardware might not have finished by then.

mod addressing;
mod barrier;
mod control;
mod counters;
mod dispatch;
mod executor;
mod global;
mod group;
mod lds;
mod lds_access;
mod operands;
mod order;
mod progress;
mod shadow;
mod start;
mod transfer_data;
mod transposed;
mod wave;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::isa::{Alu, OpKind};
use crate::loader::DecodedProgram;
use crate::{Device, Fault, FaultKind, Launch, LoadedKernel, Options, Stats};
pub(crate) use addressing::{BufferResource, LaneAddresses};
pub(crate) use dispatch::Dispatch;
use group::{ExecutionCounts, WorkGroupRunner};
use order::WorkGroupOrder;

pub(crate) fn launch(
    device: &Device,
    kernel: &LoadedKernel,
    launch: &Launch<'_>,
    options: &Options,
) -> Result<Stats, Fault> {
    let dispatch = Dispatch::new(device, kernel, launch, options)
        .map_err(|cause| cause.in_kernel(kernel.name()))?;
    let order = WorkGroupOrder::new(dispatch.groups(), options).ok_or_else(|| {
        let cause = FaultKind::InvalidLaunch.because("the grid has over 2^63 work-groups");
        cause.in_kernel(kernel.name())
    })?;
    let next = AtomicU64::new(0);
    let work = || {
        let mut runner = WorkGroupRunner::new(&dispatch);
        while let Some((position, id)) = order.take(&next) {
            runner.run(id).map_err(|fault| {
                next.store(order.len, Relaxed);
                (position, fault)
            })?;
        }
        Ok(runner.counts)
    };
    let threads = match options.threads {
        0 if order.len > 1 => std::thread::available_parallelism().map_or(1, usize::from),
        chosen => chosen,
    };
    let outcomes: Vec<Result<ExecutionCounts, (u64, Fault)>> = std::thread::scope(|scope| {
        // If the host cannot start more threads, those that did start do all the work.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..order.len.min(threads as u64))
            .map_while(spawn)
            .collect();
        let own = work();
        let joined = helpers.into_iter().map(|helper| {
            helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        joined.chain([own]).collect()
    });
    // Groups are handed out in order, so the earliest fault does not depend on the threads' timing.
    let faults = outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
    match faults.min_by_key(|(position, _)| position) {
        Some((_, fault)) => Err(fault.clone()),
        None => Ok(summarise(
            dispatch.program,
            &outcomes.into_iter().flatten().collect::<Vec<_>>(),
        )),
    }
}

fn summarise(program: &DecodedProgram, per_thread: &[ExecutionCounts]) -> Stats {
    let mut stats = Stats {
        groups: per_thread.iter().map(|counts| counts.groups).sum(),
        waves: per_thread.iter().map(|counts| counts.waves).sum(),
        ..Stats::default()
    };
    let mut running = 0;
    for (index, inst) in program.code.iter().enumerate() {
        let changes = per_thread.iter().map(|counts| counts.changes[index]);
        running += changes.sum::<i64>();
        let count = running as u64;
        if inst.size > 0 {
            stats.by_instruction.push(count);
            let idle = per_thread.iter().map(|counts| counts.idle[index]);
            stats.idle_accesses.push(idle.sum());
        }
        stats.instructions += count;
        if let OpKind::Alu(Alu::Matrix(op)) = &inst.op {
            stats.matrix_flops += count * op.shape.flops();
        }
    }
    stats
}
