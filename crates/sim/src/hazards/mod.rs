//! Detects hazards: pairs of instructions that the hardware does not interlock.
//!
//! Hazards depend only on the order in which a wave issues instructions, not on values. So a run of
//! code between two jumps is checked once for each path that reaches it, and the result is cached.

mod errata;
mod gcn;
mod matrix;
mod rdna;
mod scalars;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use tensile_core::Family;

use crate::FaultKind;
use crate::decode::DeclaredRegisters;
use crate::fault::{FaultCause, Result};
use crate::isa::register::{EXEC, Span};
use crate::isa::{Control, DecodedInst, Isa, OpKind};
use crate::loader::DecodedProgram;
use crate::loader::KernelMetadata;

/// No hazard that is counted in wait states lasts longer.
const MAX_WAIT_STATES: u32 = 20;
/// How many instructions and runs the search looks back, for hazards that last until they are resolved.
const LOOKBACK: u32 = 48;
const RUNS: usize = 6;

const EXEC_PAIR: Span = Span::new(EXEC, 2);

/// Which rules a kernel is held to, where LLVM is more careful than AMD's manuals and kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HazardRules {
    /// Everything that LLVM guards against.
    Llvm,
    /// Only what the kernels that AMD ships also keep.
    Shipped,
}

impl HazardRules {
    /// The kernels of clang and of AMD's generators get the shipped rules, and all others the stricter.
    pub fn of(metadata: &KernelMetadata) -> Self {
        match metadata.language.is_some() || metadata.spills.is_some() {
            true => HazardRules::Shipped,
            false => HazardRules::Llvm,
        }
    }
}

/// The last runs of code that a wave executed, newest first, as far back as a hazard can reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct IssueHistory([[u32; 2]; RUNS]);

impl IssueHistory {
    fn followed_by(self, run: &Range<u32>) -> IssueHistory {
        let (mut next, mut room) = (IssueHistory::default(), LOOKBACK);
        next.0[0] = [run.start, run.end];
        for (kept, [start, end]) in next.0[1..].iter_mut().zip(self.0) {
            let len = (end - start).min(room);
            room -= len;
            *kept = if len > 0 { [end - len, end] } else { [0; 2] };
        }
        next
    }
}

/// The issue histories of one kernel that were found free of hazards.
pub(crate) struct HazardCache {
    histories: RwLock<HashSet<IssueHistory>>,
    /// Whether no rule applies to any instruction of the kernel.
    is_exempt: bool,
    rules: HazardRules,
    guards: scalars::Guards,
}

impl HazardCache {
    pub fn new(isa: Isa, code: &[DecodedInst], rules: HazardRules) -> Self {
        let is_exempt =
            isa.family == Family::Rdna2 && !code.iter().any(|inst| inst.name == "s_denorm_mode");
        HazardCache {
            histories: RwLock::default(),
            is_exempt,
            rules,
            guards: scalars::Guards::of(isa, code, rules),
        }
    }
}

/// Adds `run` to a wave's history and checks it. An error comes with the index of its instruction.
pub(crate) fn check(
    program: &DecodedProgram,
    history: &mut IssueHistory,
    run: Range<u32>,
) -> Result<(), (u32, FaultCause)> {
    let HazardCache {
        histories,
        is_exempt: false,
        rules,
        guards,
    } = &program.hazard_cache
    else {
        return Ok(());
    };
    *history = history.followed_by(&run);
    if histories
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .contains(history)
    {
        return Ok(());
    }
    let runs = history.0.iter().rev();
    let issued: Vec<_> = runs
        .flat_map(|&[start, end]| &program.code[start as usize..end as usize])
        .collect();
    for (index, position) in run.clone().zip(issued.len() - run.len()..) {
        let before = &issued[position.saturating_sub(LOOKBACK as usize)..position];
        let window = IssueWindow {
            isa: program.isa,
            rules: *rules,
            budget: program.budget,
            before,
            current: issued[position],
        };
        let pairs = if program.isa.is_rdna() {
            rdna::check
        } else {
            gcn::check
        };
        let result = errata::check(&window)
            .and_then(|()| pairs(&window))
            .and_then(|()| guards.check(&window));
        result.map_err(|cause| (index, cause))?;
    }
    histories
        .write()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(*history);
    Ok(())
}

/// An instruction about to issue, and those before it.
struct IssueWindow<'a> {
    isa: Isa,
    rules: HazardRules,
    budget: DeclaredRegisters,
    before: &'a [&'a DecodedInst],
    current: &'a DecodedInst,
}

impl<'a> IssueWindow<'a> {
    /// Returns the instructions within `reach` wait states, newest first, each with its distance.
    fn recent(&self, reach: u32) -> impl Iterator<Item = (&'a DecodedInst, u32)> {
        let mut passed = 0;
        self.before.iter().rev().map_while(move |&inst| {
            let since = passed;
            passed += match inst.op {
                OpKind::Control(Control::Nop(states)) => states.into(),
                _ => 1,
            };
            (since < reach).then_some((inst, since))
        })
    }

    /// Finds the newest instruction for which `needed` gives a count, and requires that many wait states.
    fn require_distance(
        &self,
        reach: u32,
        why: &str,
        needed: impl Fn(&'a DecodedInst) -> Option<u32>,
    ) -> Result {
        match self.recent(reach).find_map(|(inst, since)| Some((inst, since, needed(inst)?))) {
            Some((inst, since, needed)) if since < needed => Err(FaultKind::Hazard.because(format_args!(
                "{why}: `{inst}` at {:#x} must be followed by {needed} wait states, and has {since}",
                inst.address
            ))),
            _ => Ok(()),
        }
    }

    /// Requires `states` wait states since any instruction that matches `is_cause`.
    fn wait(&self, states: u32, why: &str, is_cause: impl Fn(&DecodedInst) -> bool) -> Result {
        self.require_distance(states, why, |inst| is_cause(inst).then_some(states))
    }

    /// Requires that an instruction that `resolves` the hazard follows any that matches `is_cause`.
    fn require_resolved(
        &self,
        why: &str,
        remedy: &str,
        mut is_cause: impl FnMut(&DecodedInst) -> bool,
        mut resolves: impl FnMut(&DecodedInst) -> bool,
    ) -> Result {
        for inst in self.before.iter().rev() {
            if is_cause(inst) {
                return Err(FaultKind::Hazard.because(format_args!(
                    "{why}: `{inst}` at {:#x} must be followed by {remedy}",
                    inst.address
                )));
            } else if resolves(inst) {
                break;
            }
        }
        Ok(())
    }
}

impl DecodedInst {
    /// Returns whether this instruction writes a span that matches `wanted` and that `later` reads.
    fn feeds(&self, later: &DecodedInst, wanted: impl Fn(Span) -> bool) -> bool {
        self.writes
            .iter()
            .any(|&span| wanted(span) && later.reads.overlap(span))
    }

    fn valu_writes(&self, span: Span) -> bool {
        self.unit.is_valu() && self.writes.overlap(span)
    }
}
