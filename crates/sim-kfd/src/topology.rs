//! Writes the driver's part of sysfs: one node for the CPU, and one for each GPU.

use std::path::Path;
use std::{fs, io};

use crate::card::{DriverCard, gpu_id, render_minor};
use crate::settings::StandInDriver;

/// Where programs look for it.
pub(crate) const TOPOLOGY: &str = "/sys/devices/virtual/kfd/kfd/topology";

const DOORBELLS_OF_64_BITS: u64 = 2 << 12;
/// The driver and the firmware both support traps.
const REPORTS_EXCEPTIONS: u64 = 1 << 15 | 1 << 29;
const SRAM_ECC: u64 = 1 << 26;
const PRIVATE_FRAME_BUFFER: u64 = 2;
const PCI_EXPRESS: u64 = 2;

pub(crate) fn write(root: &Path, driver: &StandInDriver) -> io::Result<()> {
    let file = |path: String, text: String| {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fs::write(path, text)
    };
    let properties = |path: String, values: &[(&str, u64)]| {
        let line = |(name, value): &(&str, u64)| format!("{name} {value}\n");
        file(path + "properties", values.iter().map(line).collect())
    };
    let memory = |node: usize, kind, bytes| {
        let values = [("heap_type", kind), ("size_in_bytes", bytes), ("width", 64)];
        properties(format!("nodes/{node}/mem_banks/0/"), &values)
    };
    file("generation_id".into(), "1\n".into())?;
    properties("system_".into(), &[("platform_oem", 0)])?;
    file("nodes/0/gpu_id".into(), "0\n".into())?;
    let cpu = [
        ("cpu_cores_count", 1),
        ("simd_count", 0),
        ("mem_banks_count", 1),
        ("io_links_count", 0),
        ("p2p_links_count", 0),
    ];
    properties("nodes/0/".into(), &cpu)?;
    memory(0, 0, 16 << 30)?;
    for (position, card) in driver.cards.iter().map(|&x| DriverCard(x)).enumerate() {
        let node = position + 1;
        file(
            format!("nodes/{node}/gpu_id"),
            format!("{}\n", gpu_id(position)),
        )?;
        properties(
            format!("nodes/{node}/"),
            &gpu(card, position, driver.is_old()),
        )?;
        memory(node, PRIVATE_FRAME_BUFFER, driver.memory_bytes)?;
        // A link leads back from the CPU only if that can map the GPU's memory.
        let link = [
            ("type", PCI_EXPRESS),
            ("node_from", node as u64),
            ("node_to", 0),
            ("weight", 20),
        ];
        properties(format!("nodes/{node}/io_links/0/"), &link)?;
        let cache = [("level", 1), ("size", 16), ("type", 9)];
        properties(format!("nodes/{node}/caches/0/"), &cache)?;
    }
    Ok(())
}

fn gpu(card: DriverCard, position: usize, is_old: bool) -> Vec<(&'static str, u64)> {
    let (simds, arrays, lanes, waves) = match card.is_rdna() {
        true => (2, 2, 32, 16),
        false => (4, 1, 64, 8),
    };
    let all_arrays = card.engines() * arrays * card.xcds();
    let sram_ecc = u64::from(card.0.has_sramecc()) * SRAM_ECC;
    let mut values = vec![
        ("cpu_cores_count", 0),
        ("simd_count", simds * card.compute_units()),
        ("mem_banks_count", 1),
        ("caches_count", 1),
        ("io_links_count", 1),
        ("p2p_links_count", 0),
        ("max_waves_per_simd", waves),
        ("lds_size_in_kb", card.lds_kibibytes()),
        ("wave_front_size", lanes),
        ("array_count", all_arrays),
        ("simd_arrays_per_engine", arrays),
        (
            "cu_per_simd_array",
            card.compute_units().div_ceil(all_arrays),
        ),
        ("simd_per_cu", simds),
        ("max_slots_scratch_cu", 32),
        ("gfx_target_version", card.version()),
        ("vendor_id", 0x1002),
        // No product has this number.
        ("device_id", 0xffff),
        ("drm_render_minor", render_minor(position)),
        ("num_sdma_engines", 0),
        ("num_cp_queues", 8),
        ("max_engine_clk_fcompute", 2000),
        ("fw_version", 500),
        (
            "capability",
            DOORBELLS_OF_64_BITS | REPORTS_EXCEPTIONS | sram_ecc,
        ),
        ("num_xcc", card.xcds()),
    ];
    if !is_old {
        let sizes = card.save_area(false);
        values.push(("cwsr_size", sizes.whole));
        values.push(("ctl_stack_size", sizes.control_stack));
    }
    values
}
