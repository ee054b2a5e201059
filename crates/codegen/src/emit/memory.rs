//! Emits accesses to global memory and LDS, choosing the instruction by size.

use super::{KernelBuilder, RegPlace};
use crate::capabilities::Encoding;
use crate::isa::{CachePolicy, Inst, Op, Reg, RegFile, SourceOperand};

/// Bytes in the widest access of one lane.
pub const MAX_ACCESS: u32 = 16;

/// The address at which each lane accesses global memory.
#[derive(Clone, Copy)]
pub struct Address {
    /// The whole 64-bit address, or a 32-bit offset to add to `base`.
    pub lane: Reg,
    pub base: Option<Reg>,
    /// Constant bytes to add. They need not fit the instruction's offset field.
    pub offset: u32,
}

impl Address {
    pub fn wide(lane: Reg) -> Self {
        Address {
            lane,
            base: None,
            offset: 0,
        }
    }

    pub fn plus(self, bytes: u32) -> Self {
        Address {
            offset: self.offset + bytes,
            ..self
        }
    }
}

fn by_size(operations: [Op; 5], bytes: u32) -> Op {
    operations[bytes.ilog2() as usize]
}

impl KernelBuilder {
    /// Loads 1, 2, 4, 8 or 16 bytes. Less than a register is zero-extended.
    pub fn load(&mut self, dst: Reg, bytes: u32, address: Address, cache: CachePolicy) {
        use Op::*;
        let op = by_size([Load8, Load16, Load32, Load64, Load128], bytes);
        self.access(op, Some(dst), address, SourceOperand::None, cache);
    }

    /// Loads 8 elements of `size` bytes a lane, and transposes them among each 8 lanes.
    pub fn load_transposed(&mut self, dst: Reg, size: u32, address: Address, cache: CachePolicy) {
        let op = if size == 1 {
            Op::LoadTransposed8
        } else {
            Op::LoadTransposed16
        };
        self.access(op, Some(dst), address, SourceOperand::None, cache);
    }

    /// Loads 16 bytes a lane to LDS, lane after lane, at the address that [`Self::aim_at_lds`] set.
    pub fn load_to_lds(&mut self, address: Address, cache: CachePolicy) {
        self.access(Op::LoadToLds, None, address, SourceOperand::None, cache);
    }

    pub fn aim_at_lds(&mut self, base: Reg, offset: u32) {
        self.set(
            Reg::new(RegFile::Scalar, Reg::M0, 1),
            Op::SAdd,
            (base, offset),
        );
    }

    /// Reads 8 bytes a lane, and transposes elements of `size` bytes among each 16 lanes.
    pub fn read_lds_transposed(&mut self, dst: Reg, size: u32, address: Reg, offset: u32) {
        let op = if size == 1 {
            Op::LdsReadTransposed8
        } else {
            Op::LdsReadTransposed16
        };
        self.access_lds(op, Some(dst), address, offset, SourceOperand::None);
    }

    pub fn store(&mut self, data: Reg, bytes: u32, address: Address, mut cache: CachePolicy) {
        use Op::*;
        if self.capabilities.write_through_stores {
            (cache.coherent, cache.system) = (true, true);
        }
        let op = by_size([Store8, Store16, Store32, Store64, Store128], bytes);
        self.access(op, None, address, data.into(), cache);
    }

    /// Emits an atomic operation, which returns the old value in `dst` if there is one.
    pub fn atomic(&mut self, op: Op, dst: Option<Reg>, address: Address, data: Reg) {
        let cache = CachePolicy {
            coherent: dst.is_some(),
            ..CachePolicy::default()
        };
        self.access(op, dst, address, data.into(), cache);
    }

    /// Returns the cache policy that a solution's `NonTemporal` bits ask for.
    pub fn cache_policy(&self, bits: u8) -> CachePolicy {
        let streaming = bits & 4 != 0 && self.capabilities.has_scope_bits();
        CachePolicy {
            coherent: bits & 1 != 0,
            system: bits & 2 != 0,
            streaming,
        }
    }

    /// Returns the same address with its constant offset added into the registers.
    pub fn without_offset(&mut self, address: Address) -> Address {
        let lane = match address {
            Address { offset: 0, .. } => address.lane,
            Address { base: None, .. } => self.wide_sum(address.lane, address.offset),
            Address { base: Some(_), .. } => self.plus(address.lane, address.offset),
        };
        Address {
            lane,
            offset: 0,
            ..address
        }
    }

    fn access(
        &mut self,
        op: Op,
        dst: Option<Reg>,
        mut address: Address,
        data: SourceOperand,
        cache: CachePolicy,
    ) {
        if !self.capabilities.has_global_instructions()
            && let Some(base) = address.base.take()
        {
            address.lane = self.make(Op::Mad64, (address.lane, 1, base));
        }
        if address.offset > self.capabilities.max_global_offset() {
            address = self.without_offset(address);
        }
        let base = address.base.map_or(SourceOperand::None, SourceOperand::Reg);
        let mut inst = Inst::new(op, dst, &[address.lane.into(), data, base]);
        inst.modifiers.offset = address.offset as u16;
        inst.modifiers.cache = cache;
        self.push(inst);
    }

    /// Loads 1, 2 or 4 scalar registers.
    pub fn load_scalars(&mut self, words: u32, pointer: Reg, offset: u32) -> Reg {
        let dst = self.scalar(words);
        self.load_scalars_into(dst, pointer, offset);
        dst
    }

    pub fn load_scalars_into(&mut self, dst: Reg, pointer: Reg, offset: u32) {
        let op = [Op::SLoad32, Op::SLoad64, Op::SLoad128][dst.words().ilog2() as usize];
        let mut inst = Inst::new(op, Some(dst), &[pointer.into()]);
        inst.modifiers.offset = offset as u16;
        self.push(inst);
    }

    pub fn read_lds(&mut self, dst: Reg, bytes: u32, address: Reg, offset: u32) {
        use Op::*;
        let op = by_size(
            [LdsRead8, LdsRead16, LdsRead32, LdsRead64, LdsRead128],
            bytes,
        );
        self.access_lds(op, Some(dst), address, offset, SourceOperand::None);
    }

    pub fn write_lds(&mut self, data: RegPlace, bytes: u32, address: Reg, offset: u32) {
        use Op::*;
        let has_high_writes = self.capabilities.encoding >= Encoding::Gfx9;
        let writes = [LdsWrite8, LdsWrite16, LdsWrite32, LdsWrite64, LdsWrite128];
        let (op, data) = match (data.byte, bytes) {
            (2, 1) if has_high_writes => (LdsWrite8High, data.reg),
            (2, _) if has_high_writes => (LdsWrite16High, data.reg),
            _ => (by_size(writes, bytes), self.shifted_down(data)),
        };
        self.access_lds(op, None, address, offset, data.into());
    }

    fn access_lds(
        &mut self,
        op: Op,
        dst: Option<Reg>,
        address: Reg,
        offset: u32,
        data: SourceOperand,
    ) {
        let address = self.plus(address, offset & !0xffff);
        let mut inst = Inst::new(op, dst, &[address.into(), data]);
        inst.modifiers.offset = offset as u16;
        self.push(inst);
    }
}
