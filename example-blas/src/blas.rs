//! The BLAS handle, device vectors, and GEMM of any types: single, strided or batched.

use std::marker::PhantomData;

use tensile_rt::{
    Batch, Buffer, Device, ElementTypes, Error, Operand, Plan, Problem, Scalar, Solution, Stream,
    Tensors, Transpose,
};

use crate::{Element, LIBRARY};

/// A device, with a stream and a workspace. Calls on single buffers return before their kernels end.
#[derive(Debug)]
pub struct Blas {
    pub(crate) stream: Stream,
    workspace: Buffer,
    pub(crate) last_solution: Option<Solution>,
}

/// A vector in device memory.
#[derive(Debug)]
pub struct DeviceVec<T> {
    pub(crate) buffer: Buffer,
    element: PhantomData<T>,
}

/// `C = alpha * op(A) * op(B) + beta * C`, computed in `S`. C is m × n, and the sum runs over k.
#[derive(Clone, Copy, Debug)]
pub struct Gemm<S> {
    /// `op` for A and for B.
    pub transposes: [Transpose; 2],
    /// m, n and k.
    pub sizes: [usize; 3],
    /// The leading dimensions of A, B and C.
    pub leading_dimensions: [usize; 3],
    /// If it is 0, A and B are not read.
    pub alpha: S,
    /// If it is 0, C is not read.
    pub beta: S,
}

impl<T: Element> DeviceVec<T> {
    pub(crate) fn len(&self) -> usize {
        self.buffer.as_slice().len() as usize / size_of::<T>()
    }

    /// Waits for the calls so far, and copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let mut host = vec![T::zeroed(); self.len()];
        self.buffer.read(0, bytemuck::cast_slice_mut(&mut host))?;
        Ok(host)
    }
}

impl<S: Element> Gemm<S> {
    fn problem<I: Element, O: Element>(&self) -> Problem {
        let [m, n, k] = self.sizes.map(|size| size as u64);
        let [a, b] = self.transposes;
        let scalar = |x: S| Scalar::from([x.widen().re, x.widen().im]);
        Problem::gemm(ElementTypes::new(I::TYPE, O::TYPE, S::TYPE), a, b, m, n, k)
            .leading_dimensions(with_d_as_c(self.leading_dimensions))
            .alpha(scalar(self.alpha))
            .beta(scalar(self.beta))
            .in_place(true)
    }
}

/// Repeats C's stride for D: the library has a separate output D, whereas BLAS overwrites C.
fn with_d_as_c([a, b, c]: [usize; 3]) -> [u64; 4] {
    [a, b, c, c].map(|stride| stride as u64)
}

impl Blas {
    /// Opens a device, such as `hip:0` or `sim:gfx90a`.
    pub fn open(device: &str) -> Result<Self, Error> {
        let device = Device::open(device)?;
        Ok(Blas {
            stream: device.default_stream(),
            workspace: device.allocate(0)?,
            last_solution: None,
        })
    }

    /// Returns the device.
    pub fn device(&self) -> &Device {
        self.stream.device()
    }

    /// Returns the solution that the last call used, unless its C was empty.
    pub fn last_solution(&self) -> Option<&Solution> {
        self.last_solution.as_ref()
    }

    /// Copies elements to the device.
    pub fn upload<T: Element>(&self, host: &[T]) -> Result<DeviceVec<T>, Error> {
        Ok(DeviceVec {
            buffer: self.device().upload(bytemuck::cast_slice(host))?,
            element: PhantomData,
        })
    }

    /// Runs one GEMM, whose input, output and compute types may differ.
    pub fn gemm_ex<I: Element, O: Element, S: Element>(
        &mut self,
        gemm: &Gemm<S>,
        a: &DeviceVec<I>,
        b: &DeviceVec<I>,
        c: &mut DeviceVec<O>,
    ) -> Result<(), Error> {
        let plan = self.plan(&gemm.problem::<I, O>())?;
        self.run(&plan, Tensors::new(&c.buffer).a(&a.buffer).b(&b.buffer))
    }

    /// Runs `count` GEMMs, whose A, B and C are `strides` elements apart.
    pub fn gemm_strided_batched<I: Element, O: Element, S: Element>(
        &mut self,
        gemm: &Gemm<S>,
        count: usize,
        strides: [usize; 3],
        a: &DeviceVec<I>,
        b: &DeviceVec<I>,
        c: &mut DeviceVec<O>,
    ) -> Result<(), Error> {
        let problem = gemm.problem::<I, O>();
        let plan = self.plan(&problem.strided_batch(count as u64, with_d_as_c(strides)))?;
        self.run(&plan, Tensors::new(&c.buffer).a(&a.buffer).b(&b.buffer))
    }

    /// Runs one GEMM for each entry of the lists, and waits for the device. It takes one launch if
    /// the logic has kernels for arrays of pointers, and otherwise one launch per entry.
    pub fn gemm_batched<I: Element, O: Element, S: Element>(
        &mut self,
        gemm: &Gemm<S>,
        a: &[DeviceVec<I>],
        b: &[DeviceVec<I>],
        c: &mut [DeviceVec<O>],
    ) -> Result<(), Error> {
        let counts = [a.len(), b.len(), c.len()];
        if counts != [c.len(); 3] {
            let reason = format!("the lists of A, B and C have {counts:?} entries");
            return Err(Error::InvalidCall(reason.into()));
        }
        let problem = gemm.problem::<I, O>();
        let device = self.device().clone();
        let (array_a, array_b) = (pointers(&device, a)?, pointers(&device, b)?);
        let array_c = pointers(&device, c)?;
        match self.plan(&problem.pointer_batch(c.len() as u64)) {
            Err(Error::NoSolution(_)) => {}
            plan => return self.run(&plan?, Tensors::new(&array_c).a(&array_a).b(&array_b)),
        }
        // Check every entry first, so that an error cannot leave the batch half done.
        check_lengths(&problem, Operand::A, a)?;
        check_lengths(&problem, Operand::B, b)?;
        check_lengths(&problem, Operand::D, c)?;
        let mut entries = a.iter().zip(b).zip(c);
        entries.try_for_each(|((a, b), c)| self.gemm_ex(gemm, a, b, c))
    }

    pub(crate) fn plan(&self, problem: &Problem) -> Result<Plan, Error> {
        LIBRARY.plan(self.device().hardware(), problem)
    }

    pub(crate) fn run(&mut self, plan: &Plan, tensors: Tensors<'_>) -> Result<(), Error> {
        if self.workspace.as_slice().len() < plan.workspace_size() {
            self.workspace = self.device().allocate(plan.workspace_size())?;
        }
        plan.run(&self.stream, &tensors.workspace(&self.workspace))?;
        self.last_solution = plan.solution().cloned();
        Ok(())
    }
}

fn pointers<'a, T>(device: &Device, entries: &'a [DeviceVec<T>]) -> Result<Batch<'a>, Error> {
    device.batch(&Vec::from_iter(entries.iter().map(|x| x.buffer.as_slice())))
}

fn check_lengths<T>(
    problem: &Problem,
    operand: Operand,
    entries: &[DeviceVec<T>],
) -> Result<(), Error> {
    let needed = problem.bytes(operand);
    match entries.iter().map(|x| x.buffer.as_slice().len()).min() {
        Some(given) if given < needed => Err(Error::BufferTooShort {
            operand,
            needed,
            given,
        }),
        _ => Ok(()),
    }
}
