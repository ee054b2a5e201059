//! Runs one product in two ways that must give the same bits.
//!
//! These comparisons find what a bound on the error cannot: a hazard that strikes now and then, an
//! adder that rounds unlike the simulator's, or an atomic operation that is lost in host memory.

use anyhow::{Result, ensure};
use tensile_core::Operand;
use tensile_rt::{Device, Epilogue, Extra, Pointers, Problem, Solution};
use tensile_verify::Number;

use super::hip::{HostBuffer, HostMemory};

/// How often a product is repeated on a card.
const REPEATS: usize = 50;
/// The k of a sum that is long enough to show how an adder rounds, and to fault on many pages.
const LONG_SUM: u64 = 4096;

/// A product with random operands, for one solution.
struct RandomProduct<'a> {
    solution: &'a Solution,
    problem: Problem,
    /// A, B, D, and the word for amax.
    contents: [Vec<u8>; 4],
}

impl<'a> RandomProduct<'a> {
    /// Each element of A and B is `value` of a number that is drawn evenly from -1 to 1.
    fn new(
        solution: &'a Solution,
        [m, n, k]: [u64; 3],
        value: fn(Number, f64) -> f64,
    ) -> Result<Self> {
        let (problem_type, mut rng) = (solution.problem_type(), fastrand::Rng::with_seed(1));
        let mut draw = |operand: Operand, count: u64| {
            let number = Number::require(problem_type.types.of(operand))?;
            let mut bytes = vec![0; count as usize * number.size()];
            for element in bytes.chunks_mut(number.size()) {
                number.write(value(number, 2.0 * rng.f64() - 1.0), element);
            }
            anyhow::Ok(bytes)
        };
        let [a, b, d] = [
            (Operand::A, m * k),
            (Operand::B, k * n),
            (Operand::D, m * n),
        ]
        .map(|(x, count)| draw(x, count));
        let mut problem = Problem::new(problem_type, &[m, n, 1, k])?;
        if problem_type.epilogue.largest_magnitude {
            problem = problem.epilogue(Epilogue::default().largest_magnitude());
        }
        Ok(RandomProduct {
            solution,
            problem,
            contents: [a?, b?, d?, vec![0; 4]],
        })
    }

    /// # Safety
    ///
    /// `device` can reach a copy of each of the contents at these addresses.
    unsafe fn launch(&self, device: &Device, [a, b, d, amax]: [u64; 4]) -> Result<()> {
        let plan = self.solution.plan(device.hardware(), &self.problem)?;
        let mut pointers = Pointers::new(a, b, d, d);
        if self.solution.problem_type().epilogue.largest_magnitude {
            pointers = pointers.with(Extra::LargestMagnitude, amax);
        }
        let stream = device.default_stream();
        // SAFETY: the caller guarantees the addresses, which stay in use only until this returns.
        let launched = unsafe { plan.launch(&stream, &pointers) };
        Ok(stream.synchronize().and(launched)?)
    }

    /// Returns D and amax.
    fn on_device(&self, device: &Device) -> Result<[Vec<u8>; 2]> {
        let [a, b, d, amax] = self.contents.each_ref().map(|bytes| device.upload(bytes));
        let buffers = [a?, b?, d?, amax?];
        // SAFETY: these are the device's own copies.
        unsafe { self.launch(device, buffers.each_ref().map(|x| x.as_slice().address())) }?;
        Ok([buffers[2].to_vec()?, buffers[3].to_vec()?])
    }

    fn expect_same(
        &self,
        found: &[Vec<u8>; 2],
        expected: &[Vec<u8>; 2],
        other: &str,
    ) -> Result<()> {
        let number = Number::require(self.solution.problem_type().types.output)?;
        let pairs = found[0]
            .chunks(number.size())
            .zip(expected[0].chunks(number.size()));
        let wrong = Vec::from_iter(
            pairs
                .filter(|(x, y)| x != y)
                .map(|(x, y)| [x, y].map(|x| number.read(x))),
        );
        let [one, another] = wrong.first().copied().unwrap_or_default();
        ensure!(
            wrong.is_empty(),
            "{} elements of D differ from {other}; the first is {one:e}, not {another:e}",
            wrong.len()
        );
        ensure!(
            found[1] == expected[1],
            "amax has the bytes {:02x?}, and {:02x?} in {other}",
            found[1],
            expected[1]
        );
        Ok(())
    }
}

/// Runs a product many times, on numbers from all of their type's range if that has 8 bits.
pub(super) fn repeat(device: &Device, solution: &Solution, size: u64) -> Result<String> {
    let spread = |number: Number, x: f64| match number.is_float8() {
        true => x.powi(7) * number.largest(),
        false => x,
    };
    // The simulator has no chance in it but the order of work-groups.
    let (size, runs) = if device.simulator().is_some() {
        (size.min(64), 2)
    } else {
        (size, REPEATS)
    };
    let product = RandomProduct::new(solution, [size; 3], spread)?;
    let first = product.on_device(device)?;
    for _ in 1..runs {
        product.expect_same(&product.on_device(device)?, &first, "the first run")?;
    }
    Ok(format!("{runs} runs of {size} cubed have the same bits"))
}

/// Sums small integers, which every adder but gfx11's is taken to do exactly, here and on the simulator.
pub(super) fn sum_as_simulated(device: &Device, solution: &Solution) -> Result<String> {
    let product = RandomProduct::new(solution, [32, 32, LONG_SUM], |_, x| (4.0 * x).round())?;
    let simulated = product.on_device(&Device::open(&format!("sim:{}", device.hardware()))?)?;
    product.expect_same(&product.on_device(device)?, &simulated, "the simulator's")?;
    Ok("a long sum of integers has the simulator's bits".into())
}

/// Runs a product whose tensors all lie in the host's memory, and again in the device's.
pub(super) fn in_host_memory(
    device: &Device,
    solution: &Solution,
    memory: HostMemory,
    size: u64,
) -> Result<String> {
    let product = RandomProduct::new(solution, [size, size, LONG_SUM], |_, x| x)?;
    let [a, b, d, amax] = product
        .contents
        .each_ref()
        .map(|bytes| HostBuffer::new(memory, bytes));
    let buffers = [a?, b?, d?, amax?];
    // SAFETY: every device can reach both kinds of host memory.
    unsafe { product.launch(device, buffers.each_ref().map(HostBuffer::address)) }?;
    let found = [buffers[2].to_vec(), buffers[3].to_vec()];
    product.expect_same(
        &found,
        &product.on_device(device)?,
        "the run in device memory",
    )?;
    Ok("the bits equal those in device memory".into())
}
