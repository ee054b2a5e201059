//! Executes the scalar and vector instructions that access global memory.

use std::sync::Arc;

use super::addressing::{BufferResource, LaneAddresses, SCRATCH_BASE};
use super::counters::CounterQueue;
use super::executor::WaveExecutor;
use super::transfer_data::TransferData;
use crate::alu::{VgprRow, lanes_of};
use crate::fault::{FaultCause, Result};
use crate::isa::register::{M0, Span};
use crate::isa::{
    Addressing, AtomicFn, DecodedInst, GlobalAccess, ScalarLoad, Transfer, TransferKind,
};
use crate::memory::{Allocation, Word};
use crate::{FaultKind, Memory};

const ZERO: Word = Word::defined(0);

/// The allocations that a thread used recently. Finding one here avoids the device's lock.
#[derive(Default)]
pub(super) struct AllocationCache(Vec<Arc<Allocation>>);

impl AllocationCache {
    fn find<'a>(
        &'a mut self,
        memory: &Memory,
        scratch: &'a Allocation,
        address: u64,
        len: u64,
    ) -> Result<&'a Allocation> {
        if scratch.holds(address, len) {
            return Ok(scratch);
        }
        if let Some(index) = self.0.iter().position(|held| held.holds(address, len)) {
            return Ok(&self.0[index]);
        }
        let found = memory
            .find(address, len)
            .map_err(|_| out_of_bounds(memory, address, len))?;
        self.0.truncate(15);
        self.0.insert(0, found);
        Ok(&self.0[0])
    }
}

#[cold]
fn out_of_bounds(memory: &Memory, address: u64, len: u64) -> FaultCause {
    if address.wrapping_sub(SCRATCH_BASE) >> 40 == 0 {
        return FaultKind::BeyondDescriptor
            .because("it reaches beyond the scratch memory that the kernel declares");
    }
    let place = match memory.nearest(address) {
        Some(near) => format!(
            "that is offset {} of the nearest allocation, which has {} bytes at {:#x}",
            address.wrapping_sub(near.start) as i64,
            near.end - near.start,
            near.start
        ),
        None => "nothing is allocated".to_owned(),
    };
    FaultKind::OutOfBounds.because(format_args!(
        "it touches {len} bytes at {address:#x}; {place}"
    ))
}

/// One lane's access to global or scratch memory.
struct LaneAccess<'a> {
    allocation: &'a Allocation,
    lane: usize,
    address: u64,
    words: usize,
    /// The stride between words, in bytes. `len` is the bytes accessed in each word.
    step: u64,
    len: u32,
}

impl LaneAccess<'_> {
    #[inline(always)]
    fn load(&self, data: &mut TransferData) {
        let (allocation, address) = (self.allocation, self.address);
        let take = |word: usize, value| data.set(word % 4, self.lane, value);
        let is_contiguous = self.len == 4 && self.step == 4;
        if is_contiguous && allocation.load_run(address, self.words, take).is_some() {
            return;
        }
        for word in 0..self.words {
            let value = allocation.load(address + word as u64 * self.step, self.len);
            data.set(word, self.lane, value);
        }
    }

    /// Stores the lane's data, and returns whether all of it is defined.
    #[inline(always)]
    fn store(&self, data: &TransferData) -> bool {
        let mut undefined = 0;
        for word in 0..self.words {
            let value = data.get(word, self.lane);
            undefined |= value.undefined << (32 - 8 * self.len);
            self.allocation
                .store(self.address + word as u64 * self.step, self.len, value);
        }
        undefined == 0
    }

    /// Executes an atomic operation, and returns whether the new value in memory is defined.
    fn update(&self, data: &mut TransferData, combine: AtomicFn, operands: u16) -> Result<bool> {
        if !self.address.is_multiple_of(4 * self.words as u64) {
            return Err(FaultKind::OutOfBounds.because(format_args!(
                "the atomic operation at {:#x} is not aligned",
                self.address
            )));
        }
        let words = (0..self.words as u64).map(|word| self.address + 4 * word);
        let undefined = words.clone().rfold(0, |bits, at| {
            bits << 32 | u64::from(self.allocation.load(at, 4).undefined)
        });
        let [(a, a_undefined), (b, b_undefined)] = data.operands(self.lane, self.words, operands);
        let old = self
            .allocation
            .update(self.address, self.words == 2, |old| combine(old, a, b));
        data.set_wide(self.lane, self.words, old, undefined);
        let differing =
            combine(old, a, b) ^ combine(old ^ undefined, a ^ a_undefined, b ^ b_undefined);
        let defined = differing << (64 - 32 * self.words) == 0;
        if defined && undefined != 0 {
            words.for_each(|at| self.allocation.define(at));
        }
        Ok(defined)
    }
}

impl WaveExecutor<'_> {
    pub fn scalar_load(&mut self, inst: &DecodedInst, load: &ScalarLoad) -> Result {
        self.require_defined(&inst.reads, "the address")?;
        let registers = &self.wave.state.real;
        let len = load.transfer.bytes.min(4);
        let aligned = !u64::from(len - 1);
        let offset = registers
            .value(load.register_offset, 1, 0)
            .wrapping_add_signed(load.offset)
            & aligned;
        let (base, size) = match load.base.len {
            2 => (registers.pair(load.base.first) & aligned, None),
            _ => {
                let isa = self.dispatch.program.isa;
                let buffer = BufferResource::read(registers, load.base.first, isa, false);
                (buffer.base & aligned, Some(buffer.records))
            }
        };
        if !matches!(load.transfer.direction, TransferKind::Load) {
            return self.scalar_update(load, base.wrapping_add(offset));
        }
        for (register, word) in load.to.registers().zip(0..) {
            let offset = offset.wrapping_add(4 * word);
            let address = base.wrapping_add(offset);
            let (memory, scratch) = (self.dispatch.memory, &self.wave.scratch);
            let recent = &mut self.shared.recent;
            let loaded = match size {
                Some(size) if offset >= size => ZERO,
                _ => recent
                    .find(memory, scratch, address, len.into())?
                    .load(address, len),
            };
            let extend = |bits| load.transfer.extend(bits);
            let value = Word::new(extend(loaded.value), extend(loaded.undefined));
            self.wave
                .state
                .receive_scalar(register, value, self.wave.pc);
        }
        self.issue(CounterQueue::Scalar, load.to, None);
        Ok(())
    }

    /// Executes a scalar store or atomic operation.
    fn scalar_update(&mut self, access: &ScalarLoad, address: u64) -> Result {
        let (memory, scratch) = (self.dispatch.memory, &self.wave.scratch);
        let allocation = self.shared.recent.find(memory, scratch, address, 4)?;
        let operand = self.wave.state.real.scalar(access.from);
        if let TransferKind::Atomic { combine, .. } = access.transfer.direction {
            let undefined = allocation.load(address, 4).undefined;
            let old = allocation.update(address, false, |old| combine(old, operand.into(), 0));
            for register in access.to.registers() {
                let old = Word::new(old as u32, undefined);
                self.wave.state.receive_scalar(register, old, self.wave.pc);
            }
        } else {
            allocation.store(address, 4, Word::defined(operand));
        }
        self.issue(CounterQueue::Scalar, access.to, None);
        Ok(())
    }

    pub fn global_access(&mut self, inst: &DecodedInst, access: &GlobalAccess) -> Result {
        let (transfer, exec) = (access.transfer, self.wave.state.real.exec());
        self.require_defined(&access.addressing.spans(), "the address")?;
        let targets = LaneAddresses::of(access, &self.wave.state.real, self.dispatch.program.isa);
        self.shared.data.any_undefined = false;
        let (state, shift) = (&self.wave.state, transfer.half.unwrap_or(0));
        state.send(access.data, shift, &mut self.shared.data, 0);
        self.transfer(access, &targets, exec & !targets.in_lds)?;
        if matches!(transfer.direction, TransferKind::Load)
            && let Some(lane) = lanes_of(exec).find(|&lane| targets.words[lane] > 0)
        {
            self.wave.progress.note_load(targets.addresses[lane]);
        }
        if access.to_lds {
            return self.forward_to_lds(access, exec);
        }
        if targets.in_lds == 0 {
            // A flat access takes its place in the order of LDS accesses even if it makes none.
            if matches!(access.addressing, Addressing::Global { flat: true, .. }) {
                self.issue(CounterQueue::Lds, Span::default(), None);
            }
            return self.deliver(inst, transfer, CounterQueue::Vector, None);
        }
        let addresses = VgprRow(targets.addresses.map(|address| address as u32));
        let footprint = self.lds_transfer(transfer, addresses, &[0], targets.in_lds, 0)?;
        self.deliver(inst, transfer, CounterQueue::Lds, Some(footprint))?;
        if targets.in_lds != exec {
            self.issue(CounterQueue::Vector, access.result, None);
        }
        Ok(())
    }

    /// Moves the data of `lanes` to or from global and scratch memory.
    fn transfer(&mut self, access: &GlobalAccess, targets: &LaneAddresses, lanes: u64) -> Result {
        let (transfer, data) = (access.transfer, &mut self.shared.data);
        let (len, mut garbage) = (transfer.bytes.min(4), None);
        let (memory, scratch) = (self.dispatch.memory, &self.wave.scratch);
        let mut allocation = scratch;
        for lane in lanes_of(lanes) {
            let (address, words) = (targets.addresses[lane], usize::from(targets.words[lane]));
            if !matches!(transfer.direction, TransferKind::Store) {
                (words..transfer.words().into()).for_each(|word| data.set(word, lane, ZERO));
            }
            if words == 0 {
                continue;
            }
            let step = if targets.interleaved >> lane & 1 != 0 {
                4 * self.dispatch.program.budget.lanes as u64
            } else {
                4
            };
            let reach = (words as u64 - 1) * step + u64::from(len);
            if !allocation.holds(address, reach) {
                allocation = self.shared.recent.find(memory, scratch, address, reach)?;
            }
            let lane_access = LaneAccess {
                allocation,
                lane,
                address,
                words,
                step,
                len,
            };
            let defined = match transfer.direction {
                TransferKind::Load => {
                    lane_access.load(data);
                    true
                }
                TransferKind::Store => lane_access.store(data),
                TransferKind::Atomic { combine, operands } => {
                    lane_access.update(data, combine, operands)?
                }
            };
            if !defined && allocation.start != SCRATCH_BASE {
                garbage.get_or_insert((lane, address));
            }
        }
        match garbage {
            Some((lane, address)) => self.undefined(
                &[access.data],
                &format!("the value that lane {lane} stores at {address:#x}"),
            ),
            None => Ok(()),
        }
    }

    /// Writes the loaded data to LDS, lane after lane, starting at the address in `m0`.
    fn forward_to_lds(&mut self, access: &GlobalAccess, lanes: u64) -> Result {
        self.require_defined(&[Span::new(M0, 1)], "the LDS address")?;
        let bytes = access.transfer.bytes.max(4);
        let start = (self.wave.state.real.scalar(M0) & 0x3ffff).wrapping_add(access.offset as u32);
        let addresses = VgprRow(std::array::from_fn(|lane| {
            start.wrapping_add(lane as u32 * bytes.next_power_of_two())
        }));
        let store = Transfer {
            direction: TransferKind::Store,
            bytes,
            ..access.transfer
        };
        let footprint = self.lds_transfer(store, addresses, &[0], lanes, 0)?;
        self.shared.lds.count_incoming(&footprint, 1);
        self.issue(CounterQueue::Vector, Span::default(), Some(footprint));
        Ok(())
    }
}
