//! Multiplies random matrices on a device, and compares the result with the CPU's.

mod linear;

pub use linear::{has_linear, linear};
use tensile_rt::{Batching, ElementTypes, Target};

use crate::{
    Blas, BlasElement, Complex32, Complex64, DeviceArray, Error, Gemm, LIBRARY, Transpose, bf16,
    f16,
};

/// One combination of types.
pub struct Routine {
    /// BLAS's name for it.
    pub name: &'static str,
    /// The input, output and compute types.
    pub types: ElementTypes,
    /// Runs a trial in these types.
    pub check: fn(&mut Blas, GemmTrial) -> Result<Accuracy, Error>,
}

/// Every routine that can be checked. A library need not hold them all.
pub const ROUTINES: [Routine; 10] = [
    routine::<f32, f32, f32>("sgemm"),
    routine::<f64, f64, f64>("dgemm"),
    routine::<f16, f16, f16>("hgemm"),
    routine::<Complex32, Complex32, Complex32>("cgemm"),
    routine::<Complex64, Complex64, Complex64>("zgemm"),
    routine::<f16, f16, f32>("gemm_ex hhs"),
    routine::<f16, f32, f32>("gemm_ex hss"),
    routine::<bf16, bf16, f32>("gemm_ex bbs"),
    routine::<bf16, f32, f32>("gemm_ex bss"),
    routine::<i8, i32, i32>("gemm_ex i8"),
];

const fn routine<I: BlasElement, O: BlasElement, S: BlasElement>(name: &'static str) -> Routine {
    let types = ElementTypes::new(I::TYPE, O::TYPE, S::TYPE);
    Routine {
        name,
        types,
        check: check::<I, O, S>,
    }
}

/// The shape of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GemmTrial {
    /// `op` for A and for B.
    pub transposes: [Transpose; 2],
    /// m, n and k.
    pub sizes: [usize; 3],
    /// The batch count.
    pub count: usize,
    /// How the batch's matrices are passed.
    pub batching: Batching,
}

/// The error of the device's result, relative to the sum of the magnitudes of its terms.
#[derive(Clone, Copy, Debug)]
pub struct Accuracy {
    /// The largest error. It is infinite if a result is NaN, or if the padding in C changed.
    pub error: f64,
    /// The error that rounding explains: `sqrt(k + 4)` ulps of the compute type, and one of C's.
    pub bound: f64,
}

impl Accuracy {
    /// Whether rounding explains the error.
    pub fn is_within_bound(self) -> bool {
        self.error <= self.bound
    }
}

impl Routine {
    /// Returns a trial of these sizes for each pair of transposes and batching in the library.
    pub fn trials(
        &self,
        target: Target,
        sizes: [usize; 3],
        count: usize,
    ) -> Result<Vec<GemmTrial>, Error> {
        let mut trials = Vec::new();
        for solution in LIBRARY.solutions(target)? {
            let problem = solution.problem_type();
            let shape = problem
                .as_gemm()
                .filter(|shape| shape.batched && problem.types == self.types);
            let Some(shape) = shape else { continue };
            let transposes = [0, 1].map(|input| match shape.transposed[input] {
                false => Transpose::No,
                true if problem.conjugate[input] => Transpose::Conjugate,
                true => Transpose::Yes,
            });
            let trial = GemmTrial {
                transposes,
                sizes,
                count,
                batching: problem.batching,
            };
            if !trials.contains(&trial) {
                trials.push(trial);
            }
        }
        trials.sort_by_key(|trial| (trial.batching, trial.transposes.map(|how| how as u8)));
        Ok(trials)
    }
}

/// A batch of matrices on the host, with a gap after each column.
struct Matrices<T> {
    elements: Vec<T>,
    leading: usize,
    stride: usize,
    transpose: Transpose,
}

impl<T: BlasElement> Matrices<T> {
    /// Draws `count` matrices, for which `op` gives the rows and columns in `shape`.
    fn random(
        rng: &mut fastrand::Rng,
        mut shape: [usize; 2],
        transpose: Transpose,
        count: usize,
    ) -> Self {
        if transpose != Transpose::No {
            shape.reverse();
        }
        let leading = shape[0] + 8;
        let stride = leading * shape[1].max(1);
        let range = if T::EPSILON == 0.0 { 128.0 } else { 1.0 };
        let mut part = || range * (2.0 * rng.f64() - 1.0);
        let elements = (0..stride * count).map(|_| T::narrow(Complex64::new(part(), part())));
        Matrices {
            elements: elements.collect(),
            leading,
            stride,
            transpose,
        }
    }

    fn entries(&self, blas: &Blas) -> Result<Vec<DeviceArray<T>>, Error> {
        let entries = self.elements.chunks(self.stride);
        entries.map(|entry| blas.upload(entry)).collect()
    }

    /// Returns `count` rows (or columns) of length `len` from `op` of each batch entry.
    fn lines(&self, rows: bool, count: usize, len: usize) -> Vec<Vec<Complex64>> {
        let stored_as_rows = rows == (self.transpose == Transpose::No);
        let [between, within] = if stored_as_rows {
            [1, self.leading]
        } else {
            [self.leading, 1]
        };
        let element = |x: T| match self.transpose {
            Transpose::Conjugate => x.widen().conj(),
            _ => x.widen(),
        };
        let mut lines = Vec::new();
        for entry in self.elements.chunks(self.stride) {
            let line = |line| {
                (0..len)
                    .map(|at| element(entry[line * between + at * within]))
                    .collect()
            };
            lines.extend((0..count).map(line));
        }
        lines
    }
}

fn check<I: BlasElement, O: BlasElement, S: BlasElement>(
    blas: &mut Blas,
    trial: GemmTrial,
) -> Result<Accuracy, Error> {
    let (transposes, sizes, count) = (trial.transposes, trial.sizes, trial.count);
    let [m, n, k] = sizes;
    let rng = &mut fastrand::Rng::with_seed(1);
    let a = Matrices::<I>::random(rng, [m, k], transposes[0], count);
    let b = Matrices::<I>::random(rng, [k, n], transposes[1], count);
    let c = Matrices::<O>::random(rng, [m, n], Transpose::No, count);
    let gemm = Gemm {
        transposes,
        sizes,
        leading_dimensions: [a.leading, b.leading, c.leading],
        alpha: S::narrow(Complex64::new(2.25, -0.5)),
        beta: S::narrow(Complex64::new(-1.5, 0.75)),
    };
    let result = multiply(blas, trial, &gemm, [&a, &b], &c)?;

    let (rows, columns) = (a.lines(true, m, k), b.lines(false, n, k));
    let (alpha, beta) = (gemm.alpha.widen(), gemm.beta.widen());
    let mut error = 0f64;
    for (index, (got, old)) in result.iter().zip(&c.elements).enumerate() {
        let (entry, within) = (index / c.stride, index % c.stride);
        let (i, j) = (within % c.leading, within / c.leading);
        let (mut exact, mut magnitude) = (old.widen(), 0.0);
        if i < m && j < n {
            exact *= beta;
            magnitude = exact.l1_norm();
            for (a, b) in rows[entry * m + i].iter().zip(&columns[entry * n + j]) {
                let term = alpha * a * b;
                exact += term;
                magnitude += term.l1_norm();
            }
        }
        if got.widen() != exact {
            let relative = (got.widen() - exact).norm() / magnitude;
            // `min` turns NaN into infinity.
            error = error.max(relative.min(f64::INFINITY));
        }
    }
    let bound = (k as f64 + 4.0).sqrt() * S::EPSILON + O::EPSILON;
    Ok(Accuracy { error, bound })
}

/// Runs the GEMM, and returns all elements of C.
fn multiply<I: BlasElement, O: BlasElement, S: BlasElement>(
    blas: &mut Blas,
    trial: GemmTrial,
    gemm: &Gemm<S>,
    [a, b]: [&Matrices<I>; 2],
    c: &Matrices<O>,
) -> Result<Vec<O>, Error> {
    if trial.batching == Batching::Strided {
        let strides = [a.stride, b.stride, c.stride];
        let (a, b) = (blas.upload(&a.elements)?, blas.upload(&b.elements)?);
        let mut c = blas.upload(&c.elements)?;
        blas.gemm_strided_batched(gemm, trial.count, strides, &a, &b, &mut c)?;
        return c.to_vec();
    }
    let (a, b, mut c) = (a.entries(blas)?, b.entries(blas)?, c.entries(blas)?);
    blas.gemm_batched(gemm, &a, &b, &mut c)?;
    let entries: Result<Vec<_>, _> = c.iter().map(DeviceArray::to_vec).collect();
    Ok(entries?.concat())
}
