//! Uploads a case's tensors, launches a solution, and downloads the outputs.

use tensile_core::Batching;
use tensile_rt::{Batch, Buffer, Device, Error, Hardware, Problem, Solution, Tensors};

use super::Failure;
use super::case::Case;
use super::reference::{CallOutputs, Reference};
use super::tensor::HostTensor;

/// One problem of a launch, with its data.
pub(super) struct PreparedCall<'a> {
    pub case: &'a Case,
    pub problem: Problem,
    pub reference: Reference<'a>,
}

/// Runs one call, or several as a grouped GEMM. Checks that the inputs are unchanged, and returns the
/// outputs.
pub(super) fn run(
    device: &Device,
    solution: &Solution,
    hardware: &Hardware,
    calls: &[PreparedCall<'_>],
) -> Result<Vec<CallOutputs>, Failure> {
    let copies = calls.iter().map(|call| DeviceCopies::new(device, call));
    let copies = copies.collect::<Result<Vec<_>, _>>()?;
    let batching = solution.problem_type().batching;
    let arrays = copies.iter().map(|copies| copies.arrays(device, batching));
    let arrays = arrays.collect::<Result<Vec<_>, _>>()?;
    let tensors = Vec::from_iter(copies.iter().zip(&arrays).map(|(x, y)| x.tensors(y)));

    let stream = device.default_stream();
    if let [call] = calls {
        let plan = solution.plan(hardware, &call.problem)?;
        let workspace = device.allocate(plan.workspace_size())?;
        plan.run(&stream, &tensors[0].workspace(&workspace))?;
    } else {
        let problems = Vec::from_iter(calls.iter().map(|call| call.problem));
        let plan = solution.plan_group(hardware, &problems)?;
        plan.bind(device, &tensors)?.run(&stream)?;
    }
    stream.synchronize()?;
    copies.iter().map(DeviceCopies::outputs).collect()
}

/// A call's tensors on the device, each with a buffer for each of its allocations.
struct DeviceCopies<'a> {
    call: &'a PreparedCall<'a>,
    /// A, B, C and D. In place, C is the last and serves as D.
    operands: Vec<Vec<Buffer>>,
    extras: Vec<Vec<Buffer>>,
}

impl<'a> DeviceCopies<'a> {
    fn new(device: &Device, call: &'a PreparedCall<'a>) -> Result<Self, Error> {
        let upload = |tensor: &HostTensor| -> Result<Vec<_>, Error> {
            let allocations = tensor.allocations.iter();
            allocations.map(|bytes| device.upload(bytes)).collect()
        };
        let extras = &call.reference.extras;
        let operands = call
            .reference
            .on_device()
            .take(4 - usize::from(call.case.in_place));
        Ok(DeviceCopies {
            call,
            operands: operands.map(upload).collect::<Result<_, _>>()?,
            extras: (extras.iter().map(|x| upload(&x.1))).collect::<Result<_, _>>()?,
        })
    }

    fn arrays(&self, device: &Device, batching: Batching) -> Result<Vec<Batch<'_>>, Error> {
        let operands = self.operands.iter();
        (operands.filter(|_| batching == Batching::Pointers))
            .map(|entries| device.batch(&Vec::from_iter(entries.iter().map(Buffer::as_slice))))
            .collect()
    }

    fn tensors<'b>(&'b self, arrays: &'b [Batch<'b>]) -> Tensors<'b> {
        let tensor = |i: usize| match arrays.get(i) {
            Some(array) => tensile_rt::Tensor::Pointers(array, self.call.case.offsets[i] as u64),
            None => (&self.operands[i][0]).into(),
        };
        let tensors = Tensors::new(tensor(self.operands.len() - 1));
        let tensors = tensors.a(tensor(0)).b(tensor(1)).c(tensor(2));
        let extras = self.call.reference.extras.iter().zip(&self.extras);
        extras.fold(tensors, |all, (host, copy)| all.with(host.0, &copy[0]))
    }

    fn outputs(&self) -> Result<CallOutputs, Failure> {
        let (reference, output) = (&self.call.reference, self.operands.len() - 1);
        for (host, buffers) in reference.on_device().zip(&self.operands[..output]) {
            check_unchanged(host, buffers)?;
        }
        let mut extras = Vec::new();
        for ((extra, host), buffers) in reference.extras.iter().zip(&self.extras) {
            match reference.writes(*extra) {
                true => extras.push((*extra, download(host, buffers)?)),
                false => check_unchanged(host, buffers)?,
            }
        }
        let d = download(&reference.tensors[3], &self.operands[output])?;
        Ok(CallOutputs { d, extras })
    }
}

fn download(before: &HostTensor, buffers: &[Buffer]) -> Result<HostTensor, Error> {
    let mut after = before.clone();
    for (bytes, buffer) in after.allocations.iter_mut().zip(buffers) {
        *bytes = buffer.to_vec()?;
    }
    Ok(after)
}

fn check_unchanged(host: &HostTensor, buffers: &[Buffer]) -> Result<(), Failure> {
    for (allocation, (before, buffer)) in host.allocations.iter().zip(buffers).enumerate() {
        let after = buffer.to_vec()?;
        if *before != after {
            let same = before.iter().zip(after).take_while(|(x, y)| *x == y);
            return Err(Failure::StrayWrite {
                tensor: host.name.clone(),
                allocation,
                byte: same.count(),
            });
        }
    }
    Ok(())
}
