//! Chooses how A or B is loaded and laid out in LDS: the parameters of `device/staging.h`.

use tensile_core::arguments::Argument;
use tensile_core::{DataType, InputRounding, KernelParameters, Operand, ProblemType};

use super::packing::{Packing, length};
use super::syntax::{EntryPoint, ParameterStruct, braces, type_name};
use crate::Error;
use crate::capabilities::BANKS_BYTES;

pub struct InputLayout<'a> {
    solution: &'a KernelParameters,
    packing: &'a Packing,
    /// The side of the tile: 0 for its rows, 1 for its columns.
    side: usize,
    operand: Operand,
    summation_fastest: bool,
    load_width: u32,
    pub vector_width: u32,
    /// Whether k is the fastest index in LDS too.
    pub unroll_major: bool,
    /// Elements of LDS padding between the steps of adjacent loads, or else between rows.
    pub skew: u32,
}

impl<'a> InputLayout<'a> {
    pub fn new(solution: &'a KernelParameters, packing: &'a Packing, side: usize) -> Self {
        let (problem, operand) = (&solution.problem, packing.operands[side]);
        let (tile, depth_u) = (solution.macro_tile[side], solution.depth_u);
        let indices = problem.indices(operand);
        let fastest = indices.iter().find(|index| !packing.batch.contains(index));
        let summation_fastest = fastest.is_some_and(|index| packing.summation.contains(index));
        let (group, line) = match summation_fastest {
            true => (&packing.summation, depth_u),
            false => (&packing.edges[side], tile),
        };
        let runs_straight = |index| is_straight(problem, operand, index);
        let (path, copies) = (solution.inputs[operand as usize], solution.copies_to_lds());
        let unroll_major = copies && summation_fastest && path.unroll_major_lds;
        // A copy can transpose elements, but not vectors.
        let transposes = copies && summation_fastest && !unroll_major;
        let has_vectors = group.first() == indices.first() && fastest.is_some_and(runs_straight);
        let load_width = match has_vectors && !transposes {
            true => width_within(path.load_width, line),
            false => 1,
        };
        let vector_width = match unroll_major {
            true => 1,
            false => width_within(solution.vector_width, tile / solution.work_group[side]),
        };

        // A slice must find its steps at the same distances from its first as any other slice.
        let steps = depth_u / solution.work_group[2];
        let slices_agree = steps.is_multiple_of(load_width) || load_width.is_multiple_of(steps);
        let size = staged_type(problem, operand).size();
        let apart = (BANKS_BYTES / size / (depth_u / load_width)).max(4 / size);
        let skew = match summation_fastest && tile > 1 && slices_agree {
            _ if solution.streams() => 0,
            _ if unroll_major => (16 / size).max(1),
            true => apart.next_power_of_two().max(vector_width),
            false => 0,
        };
        InputLayout {
            solution,
            packing,
            side,
            operand,
            summation_fastest,
            load_width,
            vector_width,
            unroll_major,
            skew,
        }
    }

    /// Returns the size of the input's C++ `Stage`.
    pub fn lds_bytes(&self) -> u64 {
        let [tile, depth_u] =
            [self.solution.macro_tile[self.side], self.solution.depth_u].map(u64::from);
        let gaps = match self.unroll_major {
            true => tile,
            false => (depth_u - 1) / u64::from(self.load_width),
        };
        let size = staged_type(&self.solution.problem, self.operand).size();
        ((tile * depth_u + gaps * u64::from(self.skew)) * u64::from(size)).next_multiple_of(16)
    }

    pub fn parameters(&self) -> Result<ParameterStruct, Error> {
        let (problem, input) = (&self.solution.problem, self.operand as usize);
        let is_mirrored = |index| u32::from(problem.mirrored[input].contains(index));
        let summation = self.packing.summation.iter();
        let mirrored = summation.rfold(0, |bits, index| bits << 1 | is_mirrored(index));
        Ok(ParameterStruct::default()
            .alias("Stored", type_name(problem.types.of(self.operand))?)
            .alias("Element", type_name(staged_type(problem, self.operand))?)
            .alias("Change", self.change()?)
            .number("indices", length(&self.packing.edges[self.side]))
            .number("mirrored", mirrored)
            .number("pads", problem.zero_pads[input].len() as u32)
            .flag("summation_fastest", self.summation_fastest)
            .flag("unroll_major", self.unroll_major)
            .number("tile", self.solution.macro_tile[self.side])
            .number("threads", self.solution.work_group[self.side])
            .number("load_width", self.load_width)
            .number("vector_width", self.vector_width)
            .number("skew", self.skew))
    }

    fn change(&self) -> Result<&'static str, Error> {
        let problem = &self.solution.problem;
        let conjugated = problem.conjugate[self.operand as usize];
        match (problem.input_rounding, problem.accumulator()) {
            (InputRounding::Exact, accumulator) if accumulator.is_complex() && conjugated => {
                Ok("Conjugated")
            }
            (InputRounding::Exact, _) => Ok("Unchanged"),
            (InputRounding::Bf16Truncated, DataType::F32) => Ok("Bf16Truncated"),
            (InputRounding::Bf16Rounded, DataType::F32) => Ok("Bf16Rounded"),
            (InputRounding::Xf32, _) => Ok("Xf32"),
            (InputRounding::To(_), _) => Err(Error::Invalid(
                "a DataType other than DataTypeA and DataTypeB needs KernelLanguage: Assembly"
                    .into(),
            )),
            (_, accumulator) => Err(Error::Invalid(format!(
                "Fp16AltImpl needs f32 accumulators, not {accumulator}; set HighPrecisionAccumulate"
            ))),
        }
    }

    /// Returns the initialiser of the C++ `Input`, from the kernel's arguments.
    pub fn value(&self, entry: &EntryPoint) -> String {
        let (problem, operand) = (&self.solution.problem, self.operand);
        let (edge, summation) = (&self.packing.edges[self.side], &self.packing.summation);
        let stride = |index| {
            let dimension = problem.dimension(operand, index)?;
            Some(Argument::Stride(operand, dimension))
        };
        let groups = [edge, summation, &self.packing.batch].map(Vec::as_slice);
        let tensor = entry.tensor(Argument::Pointer(operand), true, groups, stride);
        let pads = problem.zero_pads[operand as usize].iter().zip(0..);
        let windows = pads.map(|(pad, nth)| {
            let own = |index| stride(index).filter(|_| [pad.free, pad.summation].contains(&index));
            braces([
                entry.strides(edge, own),
                entry.strides(summation, own),
                entry.value(Argument::PadStart(operand, nth), "0"),
                entry.value(Argument::PadLength(operand, nth), "0"),
            ])
        });
        braces([tensor, braces(windows)])
    }
}

/// Returns an input's type in LDS. Quantised weights have been unpacked to B's type there.
pub fn staged_type(problem: &ProblemType, operand: Operand) -> DataType {
    let stored = problem.types.of(operand);
    stored.weight_format().map_or(stored, |_| problem.types.b)
}

/// Whether an index is neither mirrored nor padded, so that a vector can lie along it.
fn is_straight(problem: &ProblemType, operand: Operand, index: &u8) -> bool {
    let mut pads = problem.zero_pads[operand as usize].iter();
    !problem.mirrored[operand as usize].contains(index)
        && !pads.any(|pad| [pad.free, pad.summation].contains(index))
}

/// Returns the largest power of two, up to `wanted`, that divides `length`.
fn width_within(wanted: u32, length: u32) -> u32 {
    1 << wanted.max(1).ilog2().min(length.trailing_zeros())
}
