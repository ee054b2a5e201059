//! Packs kernel arguments according to their [`Layout`].
//!
//! Arguments that depend on sizes and strides are filled in once, during planning. Each launch
//! copies them and adds the pointers and scalars.

use tensile_core::arguments::Argument;

use super::call::{PlannedCall, put};
use super::geometry::GridGeometry;
use super::stage::LaunchStage;
use super::{hipblaslt, values};
use crate::device::KernelLaunch;
use crate::problem::{Query, ScalarCase, ScalarValues};
use crate::solution::KernelRef;
use crate::solution::hipblaslt::LtWork;
use crate::{Extra, Operand, Pointers, Scalar, Solution};

/// Enough for the arguments of the largest contraction, with every part of an epilogue.
const MAX_ARGUMENT_BYTES: usize = 768;

/// The launches of one solution, for a problem (or piece of one) within the launch limits.
pub(super) struct PlannedPiece {
    pub solution: Solution,
    pub workspace_size: u64,
    /// The bytes of the workspace that come before the partial sums.
    gradient_bytes: u64,
    /// `None` unless the solution has hipBLASLt's ABI.
    hipblaslt: Option<Box<LtWork>>,
    has_product: bool,
    /// Whether it adds to the D of an earlier piece along k, instead of to `beta * C`.
    continues: bool,
    calls: [Option<PlannedCall>; 3],
}

/// A launch with all its arguments.
pub(crate) struct PackedLaunch<'a> {
    pub solution: &'a Solution,
    pub call: &'a PlannedCall,
    pub kernel: &'a KernelRef,
    pub launch: KernelLaunch<'a>,
    /// The bytes at the start of the workspace that must be zero before it.
    pub cleared_bytes: u64,
}

impl PackedLaunch<'_> {
    pub fn to_call(&self) -> PlannedCall {
        PlannedCall {
            arguments: self.launch.arguments.to_vec(),
            ..*self.call
        }
    }
}

impl PlannedPiece {
    pub fn new(query: Query<'_>, solution: Solution, continues: bool) -> Self {
        if let Some(work) = LtWork::new(query, &solution) {
            return PlannedPiece {
                calls: hipblaslt::calls(query, &solution, &work),
                workspace_size: work.workspace_size(),
                gradient_bytes: 0,
                hipblaslt: Some(work.into()),
                has_product: query.shape.alpha != ScalarCase::Zero,
                continues,
                solution,
            };
        }
        let (shape, geometry) = (query.shape, GridGeometry::new(query, &solution));
        let call = |stage, groups| {
            let value = |argument| values::planned(argument, stage, shape, &solution, &geometry);
            PlannedCall::new(stage, &solution, groups, value)
        };
        let line = |(stage, groups)| call(stage, [groups, 1, 1]);
        PlannedPiece {
            calls: [
                geometry.before.map(line),
                Some(call(LaunchStage::Main, geometry.groups)),
                geometry.after.map(line),
            ],
            workspace_size: query.workspace_size(&solution),
            gradient_bytes: geometry.split.gradient_bytes,
            hipblaslt: None,
            has_product: shape.alpha != ScalarCase::Zero,
            continues,
            solution,
        }
    }

    /// Wraps one helper launch that takes no scalars.
    pub fn of_helper(solution: Solution, call: PlannedCall) -> Self {
        PlannedPiece {
            solution,
            workspace_size: 0,
            gradient_bytes: 0,
            hipblaslt: None,
            has_product: false,
            continues: false,
            calls: [Some(call), None, None],
        }
    }

    /// Returns the kernels that the piece launches.
    pub fn kernels(&self) -> impl Iterator<Item = &KernelRef> {
        let calls = self.calls.iter().flatten();
        calls.map(|call| call.stage.kernel(&self.solution))
    }

    /// Packs each launch and calls `visit` with it.
    pub fn pack<E>(
        &self,
        pointers: &Pointers,
        scalars: &ScalarValues,
        visit: &mut impl FnMut(PackedLaunch<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        for (call, kernel) in self.calls.iter().flatten().zip(self.kernels()) {
            let arguments = &mut [0; MAX_ARGUMENT_BYTES][..call.arguments.len()];
            arguments.copy_from_slice(&call.arguments);
            for slot in &kernel.late_slots {
                let value = self.late(slot.argument, call.stage, pointers, scalars);
                put(arguments, slot, value);
            }
            visit(PackedLaunch {
                solution: &self.solution,
                call,
                kernel,
                launch: call.launch(kernel, arguments),
                cleared_bytes: match (&self.hipblaslt, call.stage) {
                    (Some(work), LaunchStage::Main) => work.synchronizer_bytes,
                    _ => 0,
                },
            })?;
        }
        Ok(())
    }

    #[inline]
    fn late(
        &self,
        argument: Argument,
        stage: LaunchStage,
        pointers: &Pointers,
        scalars: &ScalarValues,
    ) -> u128 {
        let solution = &self.solution;
        let one = || Scalar::from(1).encode(solution.0.kind.types.compute).1;
        match argument {
            Argument::Alpha if stage.converts(solution) => one(),
            Argument::Alpha if self.has_product => scalars.alpha,
            Argument::Beta if stage.converts(solution) => 0,
            Argument::Beta if self.continues => one(),
            Argument::Beta => scalars.beta,
            Argument::Seed => scalars.seed.into(),
            _ => self.address(argument, stage, pointers).into(),
        }
    }

    #[inline]
    fn address(&self, argument: Argument, stage: LaunchStage, pointers: &Pointers) -> u64 {
        use Argument::*;
        use Operand::{A, B, C, D};
        let extra = |extra: Extra| pointers.extras[extra as usize];
        let place = |operand| match operand {
            C if self.continues => D as usize,
            _ => operand as usize,
        };
        if let Some(work) = &self.hipblaslt {
            // The copy of D lies where partial sums do, if the call has a bias gradient.
            let is_summed = argument == BiasGradientInput && extra(Extra::BiasGradient) != 0;
            let wanted = if is_summed { Workspace } else { argument };
            if let Some(address) = hipblaslt::address(wanted, stage, work, pointers.workspace) {
                return address;
            }
        }
        match (argument, stage) {
            (Pointer(_), LaunchStage::ClearAmax) => extra(Extra::LargestMagnitude),
            (Pointer(D), LaunchStage::Sum(..)) => extra(Extra::BiasGradient),
            (Pointer(_), LaunchStage::Sum(input @ (A | B), _)) => pointers.tensors[input as usize],
            (Pointer(_), LaunchStage::Sum(..)) => pointers.workspace,
            (Pointer(C | D), _) if stage.accumulates(&self.solution) => pointers.workspace,
            (Pointer(operand), _) => pointers.tensors[place(operand)],
            (Offset(operand), _) => pointers.offsets[place(operand)],
            (Workspace, _) => pointers.workspace.wrapping_add(self.gradient_bytes),
            (BiasGradientInput, _) if self.gradient_bytes > 0 => pointers.workspace,
            (Scale(A), _) => extra(Extra::ScaleA),
            (Scale(B), _) => extra(Extra::ScaleB),
            (Scale(C), _) => extra(Extra::ScaleC),
            (Scale(D), _) => extra(Extra::ScaleD),
            (BlockScales(A), _) => extra(Extra::BlockScalesA),
            (BlockScales(_), _) => extra(Extra::BlockScalesB),
            (Metadata, _) => extra(Extra::Metadata),
            (AlphaVector, _) => extra(Extra::AlphaVector),
            (FinalOutput, _) => pointers.tensors[D as usize],
            (BiasGradient, _) => extra(Extra::BiasGradient),
            (Bias, _) => extra(Extra::Bias),
            (Auxiliary, _) => extra(Extra::Auxiliary),
            (ExpertEnds, _) => extra(Extra::ExpertEnds),
            (Amax, _) => extra(Extra::LargestMagnitude),
            _ => 0,
        }
    }
}
