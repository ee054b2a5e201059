//! Finds the GPUs in the driver's part of sysfs.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use rustix::io::Errno;

use crate::{Error, Hardware, Target};

const NODES: &str = "/sys/devices/virtual/kfd/kfd/topology/nodes";

/// Bits of the property `capability`.
const SRAM_ECC: u64 = 1 << 26;
const COHERENT_HOST_ACCESS: u64 = 1 << 28;

/// A GPU's properties.
pub struct TopologyNode {
    pub gpu_id: u32,
    properties: HashMap<String, u64>,
}

/// The sizes, for one XCD, of the area to which the hardware saves preempted waves.
pub struct SaveArea {
    pub control_stack: u64,
    /// The control stack and the waves' registers and LDS.
    pub whole: u64,
    pub debugger: u64,
}

/// Opens one of the driver's device files.
pub fn open_device(path: &str) -> io::Result<File> {
    File::options().read(true).write(true).open(path)
}

/// Explains why a device file does not open.
pub fn unopened(path: &str, error: &io::Error) -> Error {
    let remedy = match error.kind() {
        ErrorKind::PermissionDenied => {
            "join the group `render`, as by `sudo usermod -aG render $USER`, and log in again; \
             some distributions use `video`, which `ls -l` shows"
        }
        _ => {
            "load Linux's amdgpu driver, and give a container `--device /dev/kfd --device /dev/dri`"
        }
    };
    Error::NoRuntime(format!("cannot open {path}: {error}; {remedy}"))
}

/// Returns the GPU with this ordinal, and its render node. As in ROCm, the GPUs that a container, a
/// control group or `ROCR_VISIBLE_DEVICES` hides are not counted.
pub fn find(ordinal: usize) -> Result<(TopologyNode, File), Error> {
    let folders = (0..).map(|node| Path::new(NODES).join(node.to_string()));
    let folders = folders.take_while(|folder| File::open(folder).is_ok());
    let open = |node: TopologyNode| {
        let path = format!("/dev/dri/renderD{}", node.get("drm_render_minor"));
        match open_device(&path) {
            Err(x) if matches!(Errno::from_io_error(&x), Some(Errno::NOENT | Errno::PERM)) => None,
            opened => Some((node, opened.map_err(|x| unopened(&path, &x)))),
        }
    };
    let mut gpus = Vec::from_iter(
        folders
            .filter_map(|x| TopologyNode::read(&x))
            .filter_map(open),
    );
    let position = |name: &str| match name.trim().strip_prefix("GPU-") {
        Some(id) => {
            (gpus.iter()).position(|x| Ok(x.0.get("unique_id")) == u64::from_str_radix(id, 16))
        }
        None => name.trim().parse().ok().filter(|&x| x < gpus.len()),
    };
    let (visible, hint) = match std::env::var("ROCR_VISIBLE_DEVICES") {
        Ok(list) => (
            Vec::from_iter(list.split(',').map_while(position)),
            " and that ROCR_VISIBLE_DEVICES names",
        ),
        Err(_) => (Vec::from_iter(0..gpus.len()), ""),
    };
    let count = visible.len();
    let missing = || {
        format!(
            "there is no kfd:{ordinal}; the number of GPUs that have a render node in /dev/dri{hint} is {count}"
        )
    };
    let (node, render_node) = gpus.swap_remove(
        *visible
            .get(ordinal)
            .ok_or_else(|| Error::NoDevice(missing()))?,
    );
    Ok((node, render_node?))
}

impl TopologyNode {
    /// Returns `None` for a CPU, and for a node that may not be read.
    fn read(folder: &Path) -> Option<Self> {
        let read = |name| fs::read_to_string(folder.join(name)).ok();
        let gpu_id = read("gpu_id")?.trim().parse().ok().filter(|&id| id != 0)?;
        let property = |line: &str| {
            let (name, value) = line.split_once(' ')?;
            Some((name.to_owned(), value.parse().ok()?))
        };
        let properties = read("properties")?.lines().filter_map(property).collect();
        Some(TopologyNode { gpu_id, properties })
    }

    /// Returns a property, or 0 if the driver has no such property.
    pub fn get(&self, name: &str) -> u64 {
        self.properties.get(name).copied().unwrap_or(0)
    }

    /// Returns the processor's number in decimal: gfx90a has 90010.
    pub fn version(&self) -> u64 {
        self.get("gfx_target_version")
    }

    /// Returns the number before the last two digits of the processor's name.
    pub fn generation(&self) -> u64 {
        self.version() / 10_000
    }

    /// Returns the compute units. The driver counts both of an RDNA pair.
    pub fn compute_units(&self) -> u64 {
        (self.get("simd_count") / self.get("simd_per_cu").max(1)).max(1)
    }

    pub fn xcds(&self) -> u64 {
        self.get("num_xcc").max(1)
    }

    /// Describes the card as HIP would.
    pub fn hardware(&self, has_xnack: bool) -> Result<Hardware, String> {
        let (generation, version) = (self.generation(), self.version());
        let name = format!(
            "gfx{generation}{:x}{:x}",
            version / 100 % 100,
            version % 100
        );
        let mut target = Target::of_device(&name).map_err(|error| error.to_string())?;
        if generation < 9 {
            return Err(format!(
                "it is a {name}, and `kfd:` needs gfx900 or later; use `hip:`"
            ));
        }
        let has = |bit| self.get("capability") & bit != 0;
        target.sramecc = target.processor.has_sramecc().then(|| has(SRAM_ECC));
        target.xnack = target.processor.has_xnack().then_some(has_xnack);
        let units = self.compute_units() >> u32::from(generation >= 10);
        let mut hardware = Hardware::new(target, units.max(1) as u32);
        hardware.apu = has(COHERENT_HOST_ACCESS);
        Ok(hardware)
    }

    /// Returns the sizes that the driver demands. Only new drivers publish them.
    pub fn save_area(&self) -> SaveArea {
        let units = self.compute_units() / self.xcds();
        let engines =
            self.get("array_count") / self.xcds() / self.get("simd_arrays_per_engine").max(1);
        let (waves, stack_bytes_per_wave) = match self.generation() {
            9 => ((40 * units).min(512 * engines), 8),
            _ => (32 * units, 12),
        };
        let most_stack = if self.generation() == 10 {
            0x7000
        } else {
            u64::MAX
        };
        let stack = (48 + waves * stack_bytes_per_wave)
            .next_multiple_of(4096)
            .min(most_stack);
        // Each unit saves its vector registers, its LDS, and 20 KiB of other registers.
        let kibibytes_per_unit = 20
            + match self.version() {
                90500 => 512 + self.get("lds_size_in_kb"),
                90008 | 90010 | 90400..=90402 => 512 + 64,
                110000 | 110001 | 110501 | 120000 | 120001 => 384 + 64,
                _ => 256 + 64,
            };
        let published = |name, computed| self.properties.get(name).copied().unwrap_or(computed);
        SaveArea {
            control_stack: published("ctl_stack_size", stack),
            whole: published("cwsr_size", stack + units * kibibytes_per_unit * 1024),
            debugger: (32 * waves).next_multiple_of(64),
        }
    }
}
