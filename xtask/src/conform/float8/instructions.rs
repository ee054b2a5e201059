//! Checks the simulator's conversion instructions, at each byte position within a register.

use anyhow::{Context, Result};
use tensile_core::{DataType, Processor};
use tensile_sim::Device;

use super::table::Float8Table;
use crate::support::floats::{from_bytes, to_bytes};
use crate::support::{assembly, simulator};

const LANES: usize = 64;

fn mnemonic(table: &Float8Table) -> &'static str {
    match table.data_type {
        DataType::F8 | DataType::F8Ocp => "fp8",
        _ => "bf8",
    }
}

pub fn widen(table: &Float8Table, processor: Processor) -> Result<()> {
    let name = mnemonic(table);
    for byte in 0..4 {
        let (half, word) = (byte / 2, 4 + byte % 2);
        let (single, pair) = match processor {
            Processor::Gfx1201 => (format!("byte_sel:{byte}"), format!("op_sel:[{half},0]")),
            _ => (
                format!("src0_sel:BYTE_{byte}"),
                format!("src0_sel:WORD_{half}"),
            ),
        };
        let words = (0..=u8::MAX)
            .flat_map(|code| [0, 1, 2, 3].map(|at| if at == byte { code } else { !code }));
        let words: Vec<_> = words.collect();
        let mut codes = vec![
            format!("v_cvt_f32_{name} v2, v2 {single}"),
            format!("v_cvt_pk_f32_{name} v[4:5], v2 {pair}\ns_nop 1\nv_mov_b32 v2, v{word}"),
        ];
        if processor == Processor::Gfx950 {
            let sources = format!("v2, 1.0 op_sel:[{half},0,0]\ns_nop 1\n");
            let own = format!("v_lshrrev_b32 v4, {}, v4", 16 * (byte % 2));
            codes.extend([
                format!("v_cvt_scalef32_pk_f32_{name} v[4:5], {sources}v_mov_b32 v2, v{word}"),
                format!("v_cvt_scalef32_pk_f16_{name} v4, {sources}{own}\nv_cvt_f32_f16 v2, v4"),
                format!(
                    "v_cvt_scalef32_pk_bf16_{name} v4, {sources}{own}\nv_lshlrev_b32 v2, 16, v4"
                ),
            ]);
        }
        for code in codes {
            let found = on_each_word(processor, &code, &words)?;
            table.check_values(from_bytes(&found)).context(code)?;
        }
    }
    Ok(())
}

pub fn round(table: &Float8Table, processor: Processor) -> Result<()> {
    for byte in 0..4 {
        let (half, sources) = (byte / 2, ["v2, v0", "v0, v2"][byte % 2]);
        let code = format!(
            "v_cvt_pk_{}_f32 v2, {sources} op_sel:[0,0,{half}]",
            mnemonic(table)
        );
        let found = on_each_word(processor, &code, &to_bytes(&table.probes))?;
        let codes = found.chunks(4).map(|word| word[byte]);
        table.check_codes(codes, &table.nearest).context(code)?;
    }
    Ok(())
}

/// Runs `code` on each word, with its input and output in `v2`, and returns the results.
fn on_each_word(processor: Processor, code: &str, words: &[u8]) -> Result<Vec<u8>> {
    let body = format!(
        "s_load_dwordx2 s[2:3], s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\ns_waitcnt 0\n\
         global_load_dword v2, v1, s[2:3]\ns_waitcnt 0\n{code}\nglobal_store_dword v1, v2, s[2:3]"
    );
    let device = Device::new(processor.into(), 1);
    let module = device.load(&assembly::code_object(processor, LANES as u32, &[body])?)?;
    let (kernel, mut words) = (module.kernel("k0")?, words.to_vec());
    for wave in words.chunks_mut(4 * LANES) {
        simulator::run_in_place(&device, &kernel, [wave.len() as u32 / 4; 2], wave)?;
    }
    Ok(words)
}
