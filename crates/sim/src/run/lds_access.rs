//! Executes LDS instructions.
//!
//! The hardware drops a write beyond the work-group's LDS and reads zero there. Kernels rely on
//! that with addresses beyond any LDS, which are allowed. Between the declared size and the
//! hardware's, the outcome depends on how the size was rounded: a write faults, a read is undefined.

use tensile_core::Family;

use super::counters::CounterQueue;
use super::executor::WaveExecutor;
use super::lds::{Footprint, LdsAccessKind, for_size, window};
use crate::FaultKind;
use crate::alu::{VgprRow, filter_lanes, lanes_of};
use crate::fault::Result;
use crate::isa::register::{M0, Span};
use crate::isa::{AtomicFn, DecodedInst, Generation, LdsAccess, Transfer, TransferKind};
use crate::memory::{GARBAGE, Word};

impl WaveExecutor<'_> {
    pub fn lds_access(&mut self, inst: &DecodedInst, access: &LdsAccess) -> Result {
        let (transfer, address) = (access.transfer, access.address);
        let state = &self.wave.state;
        let (exec, addresses) = (state.real.exec(), *state.real.row(address));
        let undefined_address = state.undefined_lanes(Span::new(address, 1), exec);
        if undefined_address != 0 && !matches!(transfer.direction, TransferKind::Load) {
            self.undefined(&[Span::new(address, 1)], "the address")?;
        }
        self.shared.data.any_undefined = false;
        let (words, shift) = (transfer.words(), transfer.half.unwrap_or(0));
        let sent = access
            .data
            .iter()
            .take(transfer.operands(access.address_count));
        for (index, &first) in sent.enumerate() {
            let (span, at) = (Span::new(first, words), index * usize::from(words));
            state.send(span, shift, &mut self.shared.data, at);
        }
        let offsets = &access.offsets[..access.address_count];
        let footprint = self.lds_transfer(transfer, addresses, offsets, exec, undefined_address)?;
        if transfer.transposed.is_some() && !footprint.is_aligned(8) {
            return Err(FaultKind::OutOfBounds
                .because("a transposing read needs addresses that are multiples of 8"));
        }
        self.deliver(inst, transfer, CounterQueue::Lds, Some(footprint))
    }

    /// Moves the data of `lanes` to or from LDS. The lanes in `undefined_address` have an undefined address.
    pub fn lds_transfer(
        &mut self,
        transfer: Transfer,
        addresses: VgprRow,
        offsets: &[u32],
        lanes: u64,
        undefined_address: u64,
    ) -> Result<Footprint> {
        let kind = match transfer.direction {
            TransferKind::Load => LdsAccessKind::Read,
            TransferKind::Store => LdsAccessKind::Write,
            TransferKind::Atomic { .. } => LdsAccessKind::Atomic,
        };
        let mut footprint = Footprint {
            addresses,
            parts: [(0, 0); 2],
            bytes: transfer.bytes,
            kind,
        };
        for (part, &offset) in offsets.iter().enumerate() {
            let inside = self.lanes_inside(&footprint, offset, lanes & !undefined_address);
            footprint.parts[part] = (offset, inside);
            for lane in lanes_of(lanes & !inside) {
                self.outside(
                    &mut footprint,
                    part,
                    lane,
                    undefined_address >> lane & 1 != 0,
                )?;
            }
        }
        self.check_lds_alignment(&footprint)?;
        if self.dispatch.options.checks.waits
            && let Some(byte) = self.shared.lds.first_incoming(&footprint)
        {
            return Err(FaultKind::MissingWait.because(format_args!(
                "a load from global memory to LDS byte {byte} has not been waited for"
            )));
        }
        if self.shared.checks_races {
            self.shared.lds.claim(&footprint)?;
        }
        match transfer.direction {
            TransferKind::Load => self.read_lds(&footprint),
            TransferKind::Store => self.write_lds(&footprint),
            TransferKind::Atomic { combine, operands } => {
                self.update_lds(&footprint, combine, operands)
            }
        }
        Ok(footprint)
    }

    /// Checks for LLVM's `lds-misaligned-bug`.
    fn check_lds_alignment(&self, footprint: &Footprint) -> Result {
        let program = self.dispatch.program;
        let applies = program.isa.family == Family::Rdna1 && program.descriptor.is_wgp_mode();
        if !applies || footprint.bytes <= 4 || !self.dispatch.options.checks.hazards {
            return Ok(());
        }
        let alignment = footprint.bytes.next_power_of_two();
        if footprint.is_aligned(alignment) {
            return Ok(());
        }
        Err(FaultKind::Hazard.because(format_args!(
            "in WGP mode, gfx101x needs this LDS access to be aligned to {alignment} bytes"
        )))
    }

    /// Returns the address from which the hardware is certain to ignore an access.
    fn lds_limit(&self) -> u32 {
        let isa = self.dispatch.program.isa;
        match isa.generation {
            Generation::Gfx8 => isa.lds_bytes().min(self.wave.state.real.scalar(M0)),
            _ => isa.lds_bytes(),
        }
    }

    fn lanes_inside(&self, footprint: &Footprint, offset: u32, lanes: u64) -> u64 {
        let size = self.shared.lds.size.min(self.lds_limit());
        let Some(last) = size.checked_sub(footprint.bytes) else {
            return 0;
        };
        let is_inside = |address: u32| address.wrapping_add(offset) <= last;
        let used = &footprint.addresses[..self.wave.state.real.lanes()];
        if used.iter().fold(true, |all, &at| all & is_inside(at)) {
            return lanes;
        }
        filter_lanes(lanes, |lane| is_inside(footprint.addresses[lane]))
    }

    /// Handles one lane's access that does not fit entirely within the declared LDS.
    #[cold]
    fn outside(
        &mut self,
        footprint: &mut Footprint,
        part: usize,
        lane: usize,
        undefined_address: bool,
    ) -> Result {
        let address = footprint.addresses[lane].wrapping_add(footprint.parts[part].0);
        let (ignored, size) = (
            !undefined_address && address >= self.lds_limit(),
            self.shared.lds.size,
        );
        if footprint.kind != LdsAccessKind::Read && !ignored && !undefined_address {
            return Err(FaultKind::BeyondDescriptor.because(format_args!(
                "lane {lane} writes {} bytes of LDS at {address}, but the work-group has {size}",
                footprint.bytes
            )));
        }
        self.shared.read_beyond_lds |= !ignored && !undefined_address;
        let words = footprint.bytes.div_ceil(4) as usize;
        for word in (0..words).filter(|_| footprint.kind != LdsAccessKind::Write) {
            let bits = if ignored { 0 } else { GARBAGE };
            let value = Word::new(bits, bits);
            self.shared.data.set(part * words + word, lane, value);
        }
        Ok(())
    }

    fn read_lds(&mut self, footprint: &Footprint) {
        fn gather<const WORDS: usize>(
            from: &mut [u8],
            footprint: &Footprint,
            mut put: impl FnMut(usize, usize, u32),
        ) {
            footprint.each(|part, lane, address| {
                let words = &window::<16>(from, address).as_chunks::<4>().0[..WORDS];
                for (word, bytes) in words.iter().enumerate() {
                    put((part * WORDS + word) % 4, lane, u32::from_le_bytes(*bytes));
                }
            });
        }
        fn read<const WORDS: usize>(executor: &mut WaveExecutor<'_>, footprint: &Footprint) {
            let (lds, data) = (&mut executor.shared.lds, &mut executor.shared.data);
            let (mask, mut undefined) = (u32::MAX >> (32 - 8 * footprint.bytes.min(4)), 0);
            gather::<WORDS>(&mut lds.bytes, footprint, |word, lane, value| {
                data.values[word][lane] = value & mask
            });
            gather::<WORDS>(&mut lds.undefined, footprint, |_, _, bits| {
                undefined |= bits
            });
            if undefined & mask != 0 {
                gather::<WORDS>(&mut lds.undefined, footprint, |word, lane, bits| {
                    data.set_undefined(word, lane, bits & mask);
                });
            }
        }
        [read::<1>, read::<2>, read::<3>, read::<4>][footprint.bytes.div_ceil(4) as usize - 1](
            self, footprint,
        );
    }

    fn write_lds(&mut self, footprint: &Footprint) {
        fn write<const BYTES: usize>(executor: &mut WaveExecutor<'_>, footprint: &Footprint) {
            let (lds, data, words) = (
                &mut executor.shared.lds,
                &executor.shared.data,
                BYTES.div_ceil(4),
            );
            footprint.each(|part, lane, address| {
                let values = window::<BYTES>(&mut lds.bytes, address);
                let undefined = window::<BYTES>(&mut lds.undefined, address);
                for word in 0..words {
                    let (sent, len) = (data.get((part * words + word) % 4, lane), BYTES.min(4));
                    values[4 * word..][..len].copy_from_slice(&sent.value.to_le_bytes()[..len]);
                    undefined[4 * word..][..len]
                        .copy_from_slice(&sent.undefined.to_le_bytes()[..len]);
                }
            });
        }
        for_size!(footprint.bytes, write)(self, footprint);
    }

    fn update_lds(&mut self, footprint: &Footprint, combine: AtomicFn, operands: u16) {
        let (lds, data) = (&mut self.shared.lds, &mut self.shared.data);
        let len = footprint.bytes as usize;
        let mask = u64::MAX >> (64 - 8 * len);
        footprint.each(|_, lane, address| {
            let held =
                |bytes: &mut [u8]| u128::from_le_bytes(*window(bytes, address)) as u64 & mask;
            let (old, old_undefined) = (held(&mut lds.bytes), held(&mut lds.undefined));
            let [(a, a_undefined), (b, b_undefined)] = data.operands(lane, len / 4, operands);
            let new = combine(old, a, b);
            let twin = combine(old ^ old_undefined, a ^ a_undefined, b ^ b_undefined);
            lds.bytes[address..][..len].copy_from_slice(&new.to_le_bytes()[..len]);
            lds.undefined[address..][..len].copy_from_slice(&(new ^ twin).to_le_bytes()[..len]);
            data.set_wide(lane, len / 4, old, old_undefined);
        });
    }
}
