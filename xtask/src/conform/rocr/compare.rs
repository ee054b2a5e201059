//! Compares what ROCr and a `kfd:` device handed to the driver and to the GPU, field by field.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Context, Result, ensure};
use tensile_core::Processor;
use tensile_sim_kfd::{DriverLog, LoggedStructure};

/// How the flags of our buffers differ from those of ROCr's, and why.
#[rustfmt::skip]
const BUFFER_DIFFERENCES: [(&str, &str, &str); 2] = [
    ("USERPTR", "GTT", "We let the driver allocate the host's memory, as ROCr does with HSA_USERPTR_FOR_PAGED_MEM=0."),
    ("SUBSTITUTE|WRITABLE", "SUBSTITUTE|EXECUTABLE|WRITABLE", "All our buffers are executable, as all of ROCr 6.2's were."),
];

/// The fields in which we may differ otherwise, and why. A name without a field is a request that
/// only ROCr makes.
#[rustfmt::skip]
const DIFFERENCES: &[(&[&str], &str)] = &[
    (&["ACQUIRE_VM.drm_fd", "DESTROY_EVENT.event_id", "DESTROY_QUEUE.queue_id", "FREE_MEMORY_OF_GPU.handle",
       "MAP_MEMORY_TO_GPU.handle", "UNMAP_MEMORY_FROM_GPU.handle", "queue.id", "queue.write_dispatch_id",
       "save area.err_event_id", "signal.event_id"],
     "It is a running number."),
    (&["ALLOC_MEMORY_OF_GPU.flags", "ALLOC_MEMORY_OF_GPU.mmap_offset", "ALLOC_MEMORY_OF_GPU.size"],
     "We allocate in another order. Each buffer's flags are compared where its address is used."),
    (&["GET_PROCESS_APERTURES_NEW.num_of_nodes"], "We ask how many GPUs there are, and ROCr counts the CPU too."),
    (&["WAIT_EVENTS.num_events", "WAIT_EVENTS.timeout", "WAIT_EVENTS.wait_for_all", "SET_EVENT"],
     "ROCr has a thread that waits for faults. Each of our waits looks for them, and for a hang."),
    (&["GET_CLOCK_COUNTERS"], "We need only differences of the GPU's clock, whose rate the render node gives."),
    (&["RUNTIME_ENABLE.r_debug", "queue.doorbell_signal"], "Only a debugger or a kernel that enqueues kernels needs it."),
    (&["SET_TRAP_HANDLER"], "GEMM kernels have no assertions to report, and a wave that has an exception halts without one."),
    (&["CREATE_EVENT 0x8.event_page_offset"], "It is a handle, and so a running number."),
    (&["AVAILABLE_MEMORY", "SET_SCRATCH_BACKING_VA", "queue.caps", "queue.scratch_resource_descriptor"],
     "It concerns scratch memory, and we refuse kernels that need any."),
    (&["commands.header", "commands.completion_signal", "copy.header", "copy.completion_signal"],
     "ROCr waits on the host for these packets. Ours have the barrier bit and fences, and so keep their order."),
    (&["gfx1151 CREATE_QUEUE.ctx_save_restore_size", "gfx1151 save area.debug_offset"],
     "ROCr 6.4 takes that card's vector registers to be fewer than they are, and today's driver refuses its size."),
    (&["commands.range"], "We invalidate the caches for all addresses, as ROCr 6.2 did."),
    (&["copy.arguments", "copy.descriptor", "copy.grid_size_x", "copy.setup", "copy.workgroup_size_x"],
     "Our kernel for copies is another one."),
];

/// Returns the fields that stand for a run, by names such as `queue.size`.
fn fields(log: &DriverLog) -> Result<BTreeMap<String, String>> {
    let all = &log.structures;
    let is_product = |x: &LoggedStructure| {
        x.field("kernel_object")
            .is_some_and(|x| x.starts_with("VRAM"))
    };
    let product = all
        .iter()
        .position(is_product)
        .context("no kernel ran from the GPU's memory")?;
    let (before, after) = all.split_at(product);
    let mut chosen = BTreeMap::new();
    // Of each kind, the last before the product counts, and else the first after it.
    for structure in after.iter().rev().chain(before) {
        let name = match structure.name {
            "dispatch" => "copy".into(),
            "CREATE_EVENT" => format!(
                "CREATE_EVENT {}",
                structure.field("event_type").unwrap_or_default()
            ),
            name => name.to_owned(),
        };
        chosen.insert(name, structure);
    }
    // The marker that follows the product, and its signal.
    for name in ["dispatch", "barrier", "signal"] {
        chosen.insert(
            name.into(),
            after.iter().find(|x| x.name == name).context(name)?,
        );
    }
    let mut fields = BTreeMap::new();
    for (name, structure) in chosen {
        fields.extend(
            (structure.fields.iter())
                .map(|(field, value)| (format!("{name}.{field}"), value.clone())),
        );
    }
    Ok(fields)
}

/// Counts the fields of several runs.
#[derive(Default)]
pub struct LogComparison {
    equal: usize,
    /// The names of the list that were needed.
    explained: BTreeSet<&'static str>,
}

impl LogComparison {
    /// Fails if a field differs for no listed reason.
    pub fn add(
        &mut self,
        amds: &DriverLog,
        ours: &DriverLog,
        card: Processor,
        is_verbose: bool,
    ) -> Result<()> {
        let (amds, ours, mut unexplained) = (fields(amds)?, fields(ours)?, String::new());
        for name in BTreeSet::from_iter(amds.keys().chain(ours.keys())) {
            let [amds, ours] =
                [&amds, &ours].map(|x| x.get(name).map_or("nothing", |x| x.as_str()));
            let (mut expected, mut reasons) = (amds.to_owned(), Vec::new());
            for (from, to, reason) in BUFFER_DIFFERENCES
                .into_iter()
                .filter(|x| amds.contains(x.0))
            {
                expected = expected.replace(from, to);
                reasons.push(reason);
            }
            let request = name.split('.').next().filter(|_| ours == "nothing");
            let mut listed = DIFFERENCES
                .iter()
                .flat_map(|&(names, why)| names.iter().map(move |&x| (x, why)));
            match listed
                .find(|&(x, _)| x == name || Some(x) == request || x == format!("{card} {name}"))
            {
                _ if expected == ours => self.equal += 1,
                Some((listed, reason)) => {
                    self.explained.insert(listed);
                    reasons = vec![reason];
                }
                None => unexplained += &format!("\n{name}: ROCr has {amds}, and we {ours}"),
            }
            if is_verbose {
                println!("{name}: {amds}; ours: {ours}. {}", reasons.join(" "));
            }
        }
        ensure!(unexplained.is_empty(), "fields differ:{unexplained}");
        Ok(())
    }

    /// Fails if a listed difference was not seen.
    pub fn check_list(&self) -> Result<()> {
        let listed = DIFFERENCES.iter().flat_map(|difference| difference.0);
        let unseen = Vec::from_iter(listed.filter(|name| !self.explained.contains(*name)));
        ensure!(unseen.is_empty(), "{unseen:?} never differed");
        Ok(())
    }
}

impl fmt::Display for LogComparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (equal, explained) = (self.equal, self.explained.len());
        write!(
            f,
            "{equal} fields were equal but for the listed flags, and {explained} listed differences were seen"
        )
    }
}
