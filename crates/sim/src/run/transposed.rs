//! Exchanges what the lanes of a transposing load have read.
//!
//! A group of lanes reads a matrix row by row, and each lane receives one of its columns. The group
//! has 16 lanes in gfx950's LDS reads, where a row takes several lanes, and 8 in gfx12's global loads.

use super::executor::WaveExecutor;
use crate::FaultKind;
use crate::alu::VgprRow;
use crate::fault::Result;

/// Transposes elements of `bits` among each `group` of lanes.
fn transpose(rows: &mut [VgprRow], bits: usize, group: usize, source: fn(usize) -> usize) {
    let (before, per_lane) = (rows.to_vec(), 32 * rows.len() / bits);
    let mask = (1 << bits) - 1;
    for lane in 0..64 {
        let (first, column) = (lane / group * group, lane % group);
        rows.iter_mut().for_each(|row| row[lane] = 0);
        for row in 0..per_lane {
            let position = row * group + column;
            let (from, bit) = (first + position / per_lane, position % per_lane * bits);
            let element = before[bit / 32][source(from)] >> (bit % 32) & mask;
            rows[row * bits / 32][lane] |= element << (row * bits % 32);
        }
    }
}

impl WaveExecutor<'_> {
    /// Transposes the `words` that each lane has just read, in elements of `bits`.
    pub fn transpose_loaded(&mut self, words: u16, bits: u32) -> Result {
        let (registers, is_gfx12) = (&self.wave.state.real, self.dispatch.program.isa.is_gfx12());
        if is_gfx12 && registers.lanes() == 64 {
            return Err(FaultKind::Unsupported
                .because("the simulator transposes loads only in waves of 32 lanes"));
        }
        if registers.exec() != 0 && !registers.all_active() {
            return Err(
                FaultKind::IllegalInstruction.because("a transposing load needs every lane active")
            );
        }
        let (data, words) = (&mut self.shared.data, usize::from(words));
        let group = if is_gfx12 { 8 } else { 16 };
        // gfx12 reads a block of bytes with lanes 0 to 3 and 8 to 11, and the next with those between.
        let source: fn(usize) -> usize = match is_gfx12 && bits == 8 {
            true => |lane| lane & !12 | (lane & 4) << 1 | (lane & 8) >> 1,
            false => |lane| lane,
        };
        transpose(&mut data.values[..words], bits as usize, group, source);
        if data.any_undefined {
            transpose(&mut data.undefined[..words], bits as usize, group, source);
        }
        Ok(())
    }
}
