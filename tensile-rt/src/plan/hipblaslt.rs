//! Plans the launches of a solution with hipBLASLt's ABI, with the grids and the arguments that its
//! host code would give them.

use tensile_core::arguments::{Argument, Layout};
use tensile_core::hipblaslt::{LtArgumentPlace, LtConversion, LtHelper, LtReduction, names};
use tensile_core::{Family, Product};

use super::call::PlannedCall;
use super::geometry::{GridGeometry, magic};
use super::stage::LaunchStage;
use super::values;
use crate::problem::{Query, Role, Shape};
use crate::solution::hipblaslt::LtWork;
use crate::{DataType, Operand, Solution};

/// Up to this many elements of D, each thread of a conversion kernel takes only one.
const FEW_OUTPUTS: u64 = 2048;

/// Returns the main launch, the conversion of its partial sums, and the sum of the bias gradient.
pub(super) fn calls(
    query: Query<'_>,
    solution: &Solution,
    work: &LtWork,
) -> [Option<PlannedCall>; 3] {
    let (shape, problem) = (query.shape, solution.problem_type());
    let geometry = GridGeometry::new(query, solution);
    let [m, n, batch] = shape.output_sizes();
    let [across, down] = geometry.tiles;
    let grid = [across, down * work.splits as u32, batch as u32];
    let is_flat = query.hardware.target.processor.family() != Family::Rdna4
        || solution.size_mapping().stream_k != 0;
    let planner = LtPlanner {
        query,
        solution,
        work,
        geometry,
        grid: if is_flat {
            [grid.iter().product(), 1, 1]
        } else {
            grid
        },
    };

    let conversion = work.converts().then(|| {
        let widest = u64::from(LtConversion::widest(problem));
        let outputs = m * n * batch;
        let width = if outputs > FEW_OUTPUTS {
            widest.min(1 << m.trailing_zeros())
        } else {
            1
        };
        // Kernels that compute in another type have no conversion that is named for f32.
        let bias = bias_type(shape).unwrap_or(problem.types.compute);
        let splits = work.splits as u32;
        let is_of_d = problem.epilogue.bias_gradient == Some(Operand::D);
        let kernel = match is_of_d && !shape.reduces(Operand::D) {
            true => LtConversion::without_bias(problem, &work.launch, splits, width as u32),
            false => LtConversion::new(problem, &work.launch, bias, splits, width as u32),
        };
        planner.helper(&LtHelper::Conversion(kernel), outputs.div_ceil(256 * width))
    });
    let sum = shape.reduces(Operand::D).then(|| {
        let compute = problem.types.compute;
        let helper = LtHelper::bias_sum(bias_type(shape).unwrap_or(compute), compute, n);
        planner.helper(&helper, m.div_ceil(helper.rows_each().into()))
    });
    [
        Some(planner.call(LaunchStage::Main, planner.grid)),
        conversion,
        sum,
    ]
}

/// Returns the type of a call's bias or bias gradient.
fn bias_type(shape: &Shape) -> Option<DataType> {
    let epilogue = &shape.epilogue;
    (epilogue.bias.map(|x| x.0)).or(epilogue.bias_gradient.map(|x| x.1))
}

struct LtPlanner<'a> {
    query: Query<'a>,
    solution: &'a Solution,
    work: &'a LtWork,
    geometry: GridGeometry,
    /// The work-groups of the main launch.
    grid: [u32; 3],
}

impl LtPlanner<'_> {
    fn helper(&self, helper: &LtHelper, groups: u64) -> PlannedCall {
        let position = self
            .solution
            .kernels()
            .hipblaslt
            .binary_search_by(|x| x.0.cmp(helper));
        let position = position.expect("a solution lists every helper that its host may launch");
        self.call(LaunchStage::Hipblaslt(position), [groups as u32, 1, 1])
    }

    fn call(&self, stage: LaunchStage, groups: [u32; 3]) -> PlannedCall {
        PlannedCall::new(stage, self.solution, groups, |x| self.value(x, stage))
    }

    fn value(&self, argument: Argument, stage: LaunchStage) -> u64 {
        use Argument::*;
        let (shape, mapping, work) = (self.query.shape, self.solution.size_mapping(), self.work);
        let (epilogue, groups) = (&shape.epilogue, u64::from(self.grid[0]));
        let iterations = shape
            .volume(Role::Sum)
            .div_ceil(mapping.depth_u.into())
            .max(1);
        let common =
            |argument| values::planned(argument, stage, shape, self.solution, &self.geometry);
        match argument {
            ProblemsInfo => 1,
            SplitsAndStagger => self.splits_and_stagger(),
            TileMapping => self.tile_mapping(),
            // Stream-K runs as it does in hipBLASLt without a workspace: each work-group has a tile.
            LaunchedGroups | GridWidth | StreamKTiles => groups,
            TileIterations | IterationsPerGroup => iterations,
            TotalIterations => groups * iterations,
            IterationsMagic => magic(iterations as u32).0.into(),
            IterationsShift => magic(iterations as u32).1.into(),
            Splits => work.splits,
            Stride(Operand::C | Operand::D, dimension)
                if stage == LaunchStage::Main && work.converts() =>
            {
                common(WorkspaceStride(dimension))
            }
            BiasTypeCode => names::type_code(bias_type(shape).unwrap_or(DataType::F32)).into(),
            BiasStride if shape.volume(Role::Batch) == 1 => 0,
            BiasStride => epilogue.bias_stride,
            ActivationCode => names::activation_code(epilogue.activation.kind()).into(),
            VectorAxis => epilogue
                .bias
                .map(|x| x.1)
                .or(epilogue.alpha_vector)
                .map_or(0, |x| x as u64),
            other => common(other),
        }
    }

    fn splits_and_stagger(&self) -> u64 {
        let (mapping, launch) = (self.solution.size_mapping(), &self.work.launch);
        let stagger = mapping.stagger_u & 0xff
            | (mapping.stagger_stride_shift & 0x1f) << 8
            | u32::from(launch.stagger_mapping) << 13;
        let flags = launch.split_flags * u16::from(launch.version >= 2);
        u64::from(stagger * u32::from(launch.takes_stagger)) << 16
            | u64::from(flags)
            | self.work.splits
    }

    fn tile_mapping(&self) -> u64 {
        let (band, launch) = (
            self.solution.size_mapping().work_group_mapping,
            &self.work.launch,
        );
        let hardware = self.query.hardware;
        let or_own = |given: i16, own: u32| u32::try_from(given).unwrap_or(own);
        let xcds = or_own(launch.xcds, Product::of(hardware.target.processor).xcds);
        let chunk = or_own(launch.xcd_chunk, hardware.compute_units);
        u64::from(match launch.version {
            _ if !launch.takes_mapping => 0,
            1 => band as u32,
            _ => xcd_bits(xcds, chunk) | u32::from(band as u16),
        })
    }
}

/// Packs the mapping onto XCDs. AMD's kernels lose tiles unless the XCDs divide the chunk, so
/// hipBLASLt would refuse them then. They get no mapping instead.
fn xcd_bits(xcds: u32, chunk: u32) -> u32 {
    let xcds = if chunk.is_multiple_of(xcds) { xcds } else { 1 };
    chunk << 22 | xcds << 16
}

/// Returns where an argument points, if that is the workspace or depends on the splits. `workspace`
/// starts with the synchronizer.
pub(super) fn address(
    argument: Argument,
    stage: LaunchStage,
    work: &LtWork,
    workspace: u64,
) -> Option<u64> {
    use Argument::*;
    let is_split = stage == LaunchStage::Main && work.splits > 1;
    match argument {
        Synchronizer | StreamKFlags if work.synchronizer_bytes > 0 => Some(workspace),
        Pointer(Operand::C) if !is_split || work.launch.reduction == LtReduction::SameKernel => {
            None
        }
        Pointer(Operand::D) if !is_split => None,
        Pointer(Operand::C | Operand::D) | Workspace | AmaxWorkspace => {
            Some(workspace.wrapping_add(work.synchronizer_bytes))
        }
        _ => None,
    }
}

/// Merges the problems' main launches into one. `upload` copies their table to the device.
pub(super) fn join<E>(
    calls: &[PlannedCall],
    upload: impl FnOnce(&[u8], u64) -> Result<u64, E>,
) -> Result<PlannedCall, E> {
    let header = LtArgumentPlace::HEADER_SIZE as usize;
    let (mut table, mut groups) = (Vec::new(), 0u64);
    for call in calls {
        table.extend((groups as u32).to_le_bytes());
        groups += call.grid.map(u64::from).iter().product::<u64>() / u64::from(call.threads);
    }
    table.extend(calls.iter().flat_map(|call| &call.arguments[header..]));
    let (layout, mut call) = (&Layout::hipblaslt_group(), calls[0].clone());
    let width = groups * u64::from(call.threads);
    let address = upload(&table, width)?;
    call.grid = [width as u32, 1, 1];
    call.arguments.truncate(header);
    call.arguments.resize(layout.size() as usize, 0);
    let place = (LtArgumentPlace::Table as u64) << LtArgumentPlace::SHIFT;
    call.set(layout, Argument::ProblemsInfo, place | calls.len() as u64);
    call.set(layout, Argument::LaunchedGroups, groups);
    call.set(layout, Argument::Problems, address);
    Ok(call)
}

#[cfg(test)]
mod tests {
    use super::xcd_bits;

    #[test]
    fn only_whole_chunks_are_mapped_onto_xcds() {
        assert_eq!(xcd_bits(8, 304), 0x4c08_0000);
        assert_eq!(xcd_bits(8, 228), 0x3901_0000);
    }
}
