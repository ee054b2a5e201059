//! The BLAS handle, and GEMM of any types: single, strided or batched.

use tensile_rt::{
    Buffer, Device, DeviceArray, ElementTypes, Error, Handle, Operand, Plan, Problem, Scalar,
    Slice, Solution, Stream, Tensors, Transpose,
};

use crate::{BlasElement, LIBRARY};

/// A device, with a stream and a workspace. Calls on single buffers return before their kernels end.
#[derive(Debug)]
pub struct Blas {
    pub(crate) handle: Handle<'static>,
    /// The workspace of the BLAS routines, whose arguments are those of the lower layer.
    workspace: Buffer,
    pub(crate) last_solution: Option<Solution>,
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

impl<S: BlasElement> Gemm<S> {
    fn problem<I: BlasElement, O: BlasElement>(&self) -> Problem {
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
        let stream = Device::open(device)?.default_stream();
        Ok(Blas {
            handle: Handle::new(&LIBRARY, &stream)?,
            workspace: stream.device().allocate(0)?,
            last_solution: None,
        })
    }

    /// Returns the stream, which makes arrays of any shape.
    pub fn stream(&self) -> &Stream {
        self.handle.stream()
    }

    /// Returns the device.
    pub fn device(&self) -> &Device {
        self.stream().device()
    }

    /// Returns the solution that the last call used, unless its C was empty.
    pub fn last_solution(&self) -> Option<&Solution> {
        self.last_solution.as_ref()
    }

    /// Copies elements to the device.
    pub fn upload<T: BlasElement>(&self, host: &[T]) -> Result<DeviceArray<T>, Error> {
        self.stream().upload(host, [host.len()])
    }

    /// Runs one GEMM, whose input, output and compute types may differ.
    pub fn gemm_ex<I: BlasElement, O: BlasElement, S: BlasElement>(
        &mut self,
        gemm: &Gemm<S>,
        a: &DeviceArray<I>,
        b: &DeviceArray<I>,
        c: &mut DeviceArray<O>,
    ) -> Result<(), Error> {
        let plan = self.plan(&gemm.problem::<I, O>())?;
        self.run(&plan, tensors(a, b, c)?)
    }

    /// Runs `count` GEMMs, whose A, B and C are `strides` elements apart.
    pub fn gemm_strided_batched<I: BlasElement, O: BlasElement, S: BlasElement>(
        &mut self,
        gemm: &Gemm<S>,
        count: usize,
        strides: [usize; 3],
        a: &DeviceArray<I>,
        b: &DeviceArray<I>,
        c: &mut DeviceArray<O>,
    ) -> Result<(), Error> {
        let problem = gemm.problem::<I, O>();
        let plan = self.plan(&problem.strided_batch(count as u64, with_d_as_c(strides)))?;
        self.run(&plan, tensors(a, b, c)?)
    }

    /// Runs one GEMM for each entry of the lists, and waits for the device. It takes one launch if
    /// the logic has kernels for arrays of pointers, and otherwise one launch per entry.
    pub fn gemm_batched<I: BlasElement, O: BlasElement, S: BlasElement>(
        &mut self,
        gemm: &Gemm<S>,
        a: &[DeviceArray<I>],
        b: &[DeviceArray<I>],
        c: &mut [DeviceArray<O>],
    ) -> Result<(), Error> {
        let counts = [a.len(), b.len(), c.len()];
        if counts != [c.len(); 3] {
            let reason = format!("the lists of A, B and C have {counts:?} entries");
            return Err(Error::InvalidCall(reason.into()));
        }
        let problem = gemm.problem::<I, O>();
        let device = self.device().clone();
        let (array_a, array_b) = (device.batch(&slices(a)?)?, device.batch(&slices(b)?)?);
        let array_c = device.batch(&slices(c)?)?;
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

    fn plan(&self, problem: &Problem) -> Result<Plan, Error> {
        LIBRARY.plan(self.device().hardware(), problem)
    }

    fn run(&mut self, plan: &Plan, tensors: Tensors<'_>) -> Result<(), Error> {
        if self.workspace.as_slice().len() < plan.workspace_size() {
            self.workspace = self.device().allocate(plan.workspace_size())?;
        }
        plan.run(self.stream(), &tensors.workspace(&self.workspace))?;
        self.last_solution = plan.solution().cloned();
        Ok(())
    }
}

fn slices<T: BlasElement>(entries: &[DeviceArray<T>]) -> Result<Vec<Slice<'_>>, Error> {
    entries.iter().map(DeviceArray::as_slice).collect()
}

fn tensors<'a, I: BlasElement, O: BlasElement>(
    a: &'a DeviceArray<I>,
    b: &'a DeviceArray<I>,
    c: &'a mut DeviceArray<O>,
) -> Result<Tensors<'a>, Error> {
    Ok(Tensors::new(c.as_slice()?)
        .a(a.as_slice()?)
        .b(b.as_slice()?))
}

fn check_lengths<T: BlasElement>(
    problem: &Problem,
    operand: Operand,
    entries: &[DeviceArray<T>],
) -> Result<(), Error> {
    let needed = problem.bytes(operand);
    match slices(entries)?.iter().map(Slice::len).min() {
        Some(given) if given < needed => Err(Error::BufferTooShort {
            operand,
            needed,
            given,
        }),
        _ => Ok(()),
    }
}
