//! Tensors to time a problem on, so that the caller's memory is not touched.
//!
//! There are so many copies that a call finds none of its operands in a cache, as with the weights
//! of a model.

use tensile_core::Product;

use crate::problem::Role;
use crate::{
    Batching, Buffer, Device, Error, Extra, Operand, Plan, Problem, Stream, Tensor, Tensors,
};

/// Each matrix starts on this boundary, as allocations do.
const ALIGNMENT: u64 = 256;
/// The bytes of one upload.
const BLOCK: u64 = 1 << 20;

pub(super) struct ScratchTensors<'a> {
    device: &'a Device,
    problem: &'a Problem,
    operands: Vec<ScratchOperand>,
    copies: u64,
    /// The matrices of a copy that have a pointer each.
    entries: u64,
    extras: Vec<(Extra, Buffer)>,
    workspace: Buffer,
}

struct ScratchOperand {
    operand: Operand,
    buffer: Buffer,
    /// The bytes from one matrix, or one strided batch, to the next.
    pitch: u64,
}

impl<'a> ScratchTensors<'a> {
    pub fn new(device: &'a Device, problem: &'a Problem, workspace: u64) -> Result<Self, Error> {
        let shape = &problem.shape;
        let entries = match shape.kind.batching {
            Batching::Strided => 1,
            Batching::Pointers => shape.volume(Role::Batch),
        };
        let is_own = |&x: &Operand| shape.needs(x) && !(x == Operand::C && shape.in_place);
        let operands = Operand::ALL.into_iter().filter(is_own);
        let pitch = |x| {
            shape
                .bytes(x)
                .checked_next_multiple_of(ALIGNMENT)
                .unwrap_or(u64::MAX)
        };
        let copy = operands.clone().map(pitch).fold(0, u64::saturating_add);
        let flushing = Product::of(device.hardware().target.processor).flushing_bytes();
        let copies = flushing
            .div_ceil(copy.saturating_mul(entries).max(1))
            .max(1);

        // Zeros would draw less power than real data. In every format these are small, finite numbers.
        let scrambled =
            |x: u64| (x.wrapping_mul(x).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8;
        let block = Vec::from_iter((0..1 << 12).map(|x| scrambled(x) & 0x9b | 0x20));
        let block = block.repeat(BLOCK as usize / block.len());
        let filled = |bytes: u64| {
            let buffer = device.allocate(bytes)?;
            for start in (0..bytes).step_by(block.len()) {
                buffer.write(start, &block[..BLOCK.min(bytes - start) as usize])?;
            }
            Ok::<_, Error>(buffer)
        };
        let operand = |operand| {
            let pitch = pitch(operand);
            let buffer = filled(pitch.saturating_mul(entries).saturating_mul(copies))?;
            Ok(ScratchOperand {
                operand,
                buffer,
                pitch,
            })
        };
        let layouts = Extra::ALL
            .iter()
            .filter_map(|&x| Some((x, shape.extra(x)?)));
        let extras = layouts.map(|(extra, layout)| Ok((extra, filled(layout.bytes())?)));
        Ok(ScratchTensors {
            device,
            problem,
            operands: operands.map(operand).collect::<Result<_, Error>>()?,
            copies,
            entries,
            extras: extras.collect::<Result<_, Error>>()?,
            workspace: device.allocate(workspace)?,
        })
    }

    /// Calls `work` with a function that launches a plan, each time on the next copy.
    pub fn with_launcher<T>(
        &self,
        stream: &Stream,
        work: impl FnOnce(&mut dyn FnMut(&Plan) -> Result<(), Error>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let shape = &self.problem.shape;
        let mut arrays = Vec::new();
        for x in (self.operands.iter()).filter(|_| shape.kind.batching == Batching::Pointers) {
            let entries = (0..self.entries).map(|entry| x.buffer.slice(entry * x.pitch..));
            arrays.push(
                self.device
                    .batch(&entries.collect::<Result<Vec<_>, _>>()?)?,
            );
        }
        let mut turns = 0..;
        work(&mut |plan| {
            let copy = turns.next().unwrap_or(0) % self.copies;
            let tensor = |at: usize| {
                let x = &self.operands[at];
                let start = copy * self.entries * x.pitch;
                Ok::<_, Error>(match arrays.get(at) {
                    Some(array) => Tensor::Pointers(array, start / shape.element_size(x.operand)),
                    None => x.buffer.slice(start..)?.into(),
                })
            };
            // The operands are A, B, perhaps C, and D.
            let last = self.operands.len() - 1;
            let tensors = Tensors::new(tensor(last)?).workspace(&self.workspace);
            let tensors = tensors.a(tensor(0)?).b(tensor(1)?).c(tensor(2)?);
            plan.run(
                stream,
                &(self.extras.iter()).fold(tensors, |all, x| all.with(x.0, &x.1)),
            )
        })
    }
}
