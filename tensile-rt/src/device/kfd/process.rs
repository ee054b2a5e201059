//! What the driver gives a process once, and keeps until that ends.

use std::sync::{Mutex, PoisonError};

use rustix::io::Errno;

use super::events::ProcessEvents;
use super::memory::{AddressSpace, refused};
use super::raw::request::KfdFile;
use super::topology::{self, open_device, unopened};
use crate::Error;

const DEVICE_FILE: &str = "/dev/kfd";
/// This version gave events an age, without which a thread can sleep through an interrupt.
const OLDEST_VERSION: [u32; 2] = [1, 14];

struct KfdProcess {
    kfd: Option<&'static KfdFile>,
    spaces: Vec<&'static AddressSpace>,
    events: Option<&'static ProcessEvents>,
}

static PROCESS: Mutex<KfdProcess> = Mutex::new(KfdProcess {
    kfd: None,
    spaces: Vec::new(),
    events: None,
});

/// Returns the address space of the GPU with this ordinal, and the events, whose page it has mapped.
pub fn attach(ordinal: usize) -> Result<(&'static AddressSpace, &'static ProcessEvents), Error> {
    let mut process = PROCESS.lock().unwrap_or_else(PoisonError::into_inner);
    let space = process.address_space(ordinal)?;
    let (kfd, gpu_id) = (space.kfd, space.node.gpu_id);
    (kfd.set_memory_policy(gpu_id, space.apertures.memory))
        .map_err(refused("AMDKFD_IOC_SET_MEMORY_POLICY"))?;
    let events = match process.events {
        Some(events) => events,
        None => {
            // Without it, a bad packet is reported as a hang.
            let _ = kfd.enable_runtime();
            process
                .events
                .insert(Box::leak(Box::new(ProcessEvents::new(space)?)))
        }
    };
    (kfd.map(gpu_id, events.page.handle)).map_err(refused("AMDKFD_IOC_MAP_MEMORY_TO_GPU"))?;
    Ok((space, events))
}

impl KfdProcess {
    fn address_space(&mut self, ordinal: usize) -> Result<&'static AddressSpace, Error> {
        let kfd = match self.kfd {
            Some(kfd) => kfd,
            None => self.kfd.insert(Box::leak(Box::new(open_driver()?))),
        };
        let (node, render_node) = topology::find(ordinal)?;
        let gpu_id = node.gpu_id;
        if let Some(known) = self.spaces.iter().find(|x| x.node.gpu_id == gpu_id) {
            return Ok(known);
        }
        // A card that cannot be used is left to HIP.
        (node.hardware(false))
            .map_err(|x| Error::unknown_device(format_args!("kfd:{ordinal}"), x))?;
        let all = kfd
            .apertures()
            .map_err(refused("AMDKFD_IOC_GET_PROCESS_APERTURES_NEW"))?;
        let apertures = all.into_iter().find(|x| x.gpu_id == gpu_id);
        let hidden = || {
            Error::NoDevice(format!(
                "the driver does not let this process use kfd:{ordinal}"
            ))
        };
        let apertures = apertures.ok_or_else(hidden)?;
        kfd.acquire(gpu_id, &render_node)
            .map_err(|errno| match errno {
                Errno::BUSY => Error::NoRuntime(format!(
                    "another runtime in this process, such as HIP, already has kfd:{ordinal}; \
                 a process can use either `hip:` or `kfd:`"
                )),
                other => refused("AMDKFD_IOC_ACQUIRE_VM")(other),
            })?;
        let has_stray_queue = false.into();
        let space = Box::leak(Box::new(AddressSpace {
            kfd,
            node,
            render_node,
            apertures,
            has_stray_queue,
        }));
        self.spaces.push(space);
        Ok(space)
    }
}

fn open_driver() -> Result<KfdFile, Error> {
    let kfd = KfdFile(open_device(DEVICE_FILE).map_err(|x| unopened(DEVICE_FILE, &x))?);
    let [major, minor] = kfd.version().map_err(refused("AMDKFD_IOC_GET_VERSION"))?;
    let [wanted, oldest] = OLDEST_VERSION;
    if major != wanted || minor < oldest {
        return Err(Error::NoRuntime(format!(
            "the amdgpu driver's compute interface has version {major}.{minor}, but `kfd:` needs \
             {wanted}.{oldest} or a later {wanted}.x; update to Linux 6.5 or later, or use `hip:`"
        )));
    }
    Ok(kfd)
}
