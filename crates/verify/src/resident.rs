//! Keeps one problem's tensors on a device, so that many kernels can be checked and timed on them.

use std::borrow::Cow;
use std::cell::Cell;
use std::time::{Duration, Instant};

use tensile_core::{Batching, Operand, ProblemType};
use tensile_rt::{Buffer, Device, Error, Extra, Plan, Tensor, Tensors};

use crate::cost::extra_bytes;
use crate::reference::{OutputSample, Reference};
use crate::{Case, Failure, Fill};

/// Sampled elements that are fewer bytes apart than this are copied in one transfer.
const MAX_GAP: usize = 64 << 10;
const TIMED_RUNS: u32 = 10;
/// Copies of a tensor start on this boundary, as allocations do.
const COPY_ALIGNMENT: u64 = 256;
/// Small copies are uploaded together, in blocks of about this many bytes.
const UPLOAD_BYTES: u64 = 4 << 20;

/// The data of a [`ResidentProblem`].
pub struct DataInit {
    /// The contents of A, B and C.
    pub fills: [Fill; 3],
    /// Alpha and beta.
    pub scalars: [f64; 2],
    /// The elements that precede A, B, C and D in their buffers.
    pub offsets: [u64; 4],
    /// The copies of A, B, C and D. Timed calls take them in turn, and so find none in the cache.
    pub copies: u64,
    /// The number of elements of D to check.
    pub samples: u64,
    /// The seed of random data and of the sample.
    pub seed: u64,
}

impl DataInit {
    /// Returns random operands for `D = A * B`, in this many copies.
    pub fn random(copies: u64) -> Self {
        DataInit {
            fills: [Fill::Random; 3],
            scalars: [1.0, 0.0],
            offsets: [0; 4],
            copies,
            samples: 256,
            seed: 1,
        }
    }
}

/// A problem's tensors on a device, with the expected values of a sample of D.
pub struct ResidentProblem {
    device: Device,
    batching: Batching,
    /// A, B, C and D. In place, C is the last.
    operands: Vec<ResidentTensor>,
    /// The epilogue tensors, which hold zeros, and the block scales.
    extras: Vec<(Extra, Buffer)>,
    copies: u64,
    /// The calls that have been given a copy.
    turns: Cell<u64>,
    sample: OutputSample,
    /// The byte ranges of D that hold the sample, with their contents before each check: poison, or
    /// C if in place. So no kernel passes on the result of another.
    ranges: Vec<(usize, Vec<u8>)>,
}

struct ResidentTensor {
    buffer: Buffer,
    /// The elements that precede the tensor, and their bytes.
    offset: u64,
    start: u64,
    /// The tensor's bytes, from its first element to the end of its last.
    span: u64,
    /// The bytes from one copy to the next, and those of an element.
    pitch: u64,
    element_size: u64,
    /// The extent of its last dimension, and that dimension's stride in bytes.
    batch: (u64, u64),
}

impl ResidentTensor {
    fn new(
        device: &Device,
        dimensions: &[(usize, usize)],
        element_size: u64,
        offset: u64,
        copies: u64,
    ) -> Result<Self, Error> {
        let bytes = |elements: usize| element_size.saturating_mul(elements as u64);
        let span = dimensions
            .iter()
            .try_fold(1usize, |span, &(extent, stride)| {
                Some(span.saturating_add(stride.saturating_mul(extent.checked_sub(1)?)))
            });
        let (start, span) = (offset.saturating_mul(element_size), span.map_or(0, bytes));
        let pitch = span
            .checked_next_multiple_of(COPY_ALIGNMENT)
            .unwrap_or(span);
        let others = pitch.saturating_mul(copies - 1);
        let buffer = device.allocate(start.saturating_add(span).saturating_add(others))?;
        let batch = dimensions
            .last()
            .map_or((1, 0), |x| (x.0 as u64, bytes(x.1)));
        Ok(ResidentTensor {
            buffer,
            offset,
            start,
            span,
            pitch,
            element_size,
            batch,
        })
    }

    /// Writes the same bytes to every copy.
    fn fill(&self, bytes: &[u8], copies: u64) -> Result<(), Error> {
        let together = (UPLOAD_BYTES / self.pitch.max(1)).clamp(1, copies);
        let mut block = Cow::from(bytes);
        for nth in 1..together {
            block.to_mut().resize((nth * self.pitch) as usize, 0);
            block.to_mut().extend_from_slice(bytes);
        }
        (0..copies)
            .step_by(together as usize)
            .try_for_each(|first| {
                let others = together.min(copies - first) - 1;
                let length = (others * self.pitch) as usize + bytes.len();
                (self.buffer).write(self.start + first * self.pitch, &block[..length])
            })
    }
}

impl ResidentProblem {
    /// Allocates on the device first, so that an oversized problem takes no host memory.
    pub fn new(
        device: &Device,
        problem_type: &ProblemType,
        case: &Case,
        init: &DataInit,
    ) -> Result<Self, Failure> {
        let (mut operands, copies) = (Vec::new(), init.copies.max(1));
        for (&operand, offset) in Operand::ALL[..4 - usize::from(case.in_place)]
            .iter()
            .zip(init.offsets)
        {
            let (dimensions, size) = (
                case.dimensions(problem_type, operand),
                problem_type.types.of(operand).size(),
            );
            operands.push(ResidentTensor::new(
                device,
                &dimensions,
                size.into(),
                offset,
                copies,
            )?);
        }
        let mut extras = Vec::new();
        for (extra, bytes) in extra_bytes(&case.problem(problem_type)?) {
            let buffer = device.allocate(bytes)?;
            buffer.write(0, &vec![0; bytes as usize])?;
            extras.push((extra, buffer));
        }

        // The entries of a pointer-array batch share one buffer too.
        let mut strided = problem_type.clone();
        strided.batching = Batching::Strided;
        let (reference, sample) = Reference::sampled(
            &strided,
            case,
            device.hardware().target.processor.family(),
            init,
        )?;
        for (resident, host) in operands.iter().zip(reference.on_device().take(3)) {
            resident.fill(&host.allocations[0], copies)?;
        }
        for (extra, host) in &reference.extras {
            let mut buffers = extras.iter().filter(|x| x.0 == *extra);
            buffers.try_for_each(|x| x.1.write(0, &host.allocations[0]))?;
        }
        let [.., c, d] = &reference.tensors;
        let mut ranges: Vec<(usize, Vec<u8>)> = Vec::new();
        for byte in sample.elements.iter().map(|element| element.byte) {
            let near = ranges.pop_if(|(start, bytes)| byte < *start + bytes.len() + MAX_GAP);
            let (start, mut bytes) = near.unwrap_or((byte, Vec::new()));
            bytes.resize(byte + d.element_size() - start, d.number.poison());
            ranges.push((start, bytes));
        }
        for (start, bytes) in ranges.iter_mut().filter(|_| case.in_place) {
            if let Some(old) = c.allocations[0].get(*start..*start + bytes.len()) {
                bytes.copy_from_slice(old);
            }
        }
        Ok(ResidentProblem {
            device: device.clone(),
            batching: problem_type.batching,
            operands,
            extras,
            copies,
            turns: Cell::new(0),
            sample,
            ranges,
        })
    }

    /// Runs a plan once, and checks the sample of D.
    pub fn check(&self, plan: &Plan) -> Result<(), Failure> {
        let d = &self.operands[self.operands.len() - 1];
        for (start, bytes) in &self.ranges {
            d.buffer.write(d.start + *start as u64, bytes)?;
        }
        self.with_copies(plan, |run| run(0))?;
        let mut ranges = self.ranges.clone();
        for (start, bytes) in &mut ranges {
            d.buffer.read(d.start + *start as u64, bytes)?;
        }
        let mapping = plan.solution().map(|x| x.size_mapping());
        let (splits, streams) = mapping.map_or((1, false), |x| (x.global_split_u, x.streams));
        self.sample.compare(splits as usize, streams, |byte| {
            let (start, bytes) = &ranges[ranges.partition_point(|range| range.0 <= byte) - 1];
            &bytes[byte - start..]
        })
    }

    /// Calls `work` with a function that launches the plan on the default stream, each time on the
    /// next copy of the tensors.
    pub fn with_launcher<T>(
        &self,
        plan: &Plan,
        work: impl FnOnce(&dyn Fn() -> Result<(), Error>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.with_copies(plan, |run| work(&|| run(self.next_copy())))
    }

    /// Returns the addresses of the next copy of A, B, C and D, for another library's call.
    pub fn next_addresses(&self) -> [u64; 4] {
        let copy = self.next_copy();
        let address = |x: &ResidentTensor| x.buffer.as_slice().address() + x.start + copy * x.pitch;
        [0, 1, 2, self.operands.len() - 1].map(|position| address(&self.operands[position]))
    }

    fn next_copy(&self) -> u64 {
        self.turns.set(self.turns.get() + 1);
        self.turns.get() % self.copies
    }

    fn with_copies<T>(
        &self,
        plan: &Plan,
        work: impl FnOnce(&dyn Fn(u64) -> Result<(), Error>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut arrays = Vec::new();
        for x in &self.operands {
            if self.batching == Batching::Pointers {
                let entry = |nth: u64| x.buffer.slice((nth * x.batch.1).min(x.span)..);
                let entries = (0..x.batch.0).map(entry).collect::<Result<Vec<_>, _>>()?;
                arrays.push(self.device.batch(&entries)?);
            }
        }
        let workspace = self.device.allocate(plan.workspace_size())?;
        let stream = self.device.default_stream();
        work(&|copy| {
            let tensor = |i: usize| {
                let x = &self.operands[i];
                Ok::<_, Error>(match arrays.get(i) {
                    Some(array) => {
                        Tensor::Pointers(array, x.offset + copy * x.pitch / x.element_size)
                    }
                    None => x.buffer.slice(x.start + copy * x.pitch..)?.into(),
                })
            };
            let tensors = Tensors::new(tensor(self.operands.len() - 1)?).workspace(&workspace);
            let tensors = (self.extras.iter()).fold(tensors, |all, x| all.with(x.0, &x.1));
            plan.run(&stream, &tensors.a(tensor(0)?).b(tensor(1)?).c(tensor(2)?))
        })
    }
}

/// Returns the best time of a few runs on zeros. The simulator runs once, timed by the host's clock.
pub fn time_on_zeros(
    device: &Device,
    plan: &Plan,
    problem_type: &ProblemType,
    case: &Case,
) -> Result<Duration, Failure> {
    let zeros = DataInit {
        fills: [Fill::Zero; 3],
        scalars: [0.0; 2],
        offsets: [0; 4],
        copies: 1,
        samples: 0,
        seed: 0,
    };
    let (resident, stream) = (
        ResidentProblem::new(device, problem_type, case, &zeros)?,
        device.default_stream(),
    );
    Ok(resident.with_launcher(plan, |run| {
        let start = Instant::now();
        if device.simulator().is_some() {
            return run().map(|()| start.elapsed());
        }
        (0..TIMED_RUNS).try_fold(Duration::MAX, |best, _| Ok(stream.time(run)?.min(best)))
    })?)
}
