//! Answers the requests to a GPU's render node that libdrm makes when it opens one.

use crate::card::{CLOCK_KILOHERTZ, DriverCard};
use crate::layout::number;
use crate::process::DriverProcess;
use crate::refusal::{RefusedRequest, Result};

const VERSION: u8 = 0x00;
const GET_CLIENT: u8 = 0x05;
const AMDGPU_INFO: u8 = 0x45;

const ACCELERATION_WORKS: u64 = 0x00;
const DEVICE_INFO: u64 = 0x16;

impl DriverProcess {
    pub fn serve_render_node(&self, card: DriverCard, request: u8, argument: u64) -> Result {
        let fields = self.program.starting_at(argument);
        let put = |offset, value: u32| fields.put(offset, &value.to_le_bytes());
        match request {
            VERSION => {
                put(0, 3)?;
                put(4, 64)?;
                // The name, the date and the description, each with its length before it.
                for text in self.read_array(argument + 16, 3, 16)?.chunks(16) {
                    let len = number(&text[..8]).min(6) as usize;
                    self.program.put(number(&text[8..]), &b"amdgpu"[..len])?;
                }
                [16, 32, 48]
                    .into_iter()
                    .try_for_each(|offset| put(offset, 6))?;
            }
            // The client is authenticated.
            GET_CLIENT => put(4, 1)?,
            AMDGPU_INFO => {
                let query = self.read_array(argument, 1, 16)?;
                let mut answer = [0u32; 256];
                match number(&query[12..]) {
                    ACCELERATION_WORKS => answer[0] = 1,
                    DEVICE_INFO => answer[..8].copy_from_slice(&device_info(card)),
                    _ => {}
                }
                let answer = answer.map(u32::to_le_bytes);
                let len = (number(&query[8..12]) as usize).min(size_of_val(&answer));
                self.program
                    .put(number(&query[..8]), &answer.as_flattened()[..len])?;
            }
            _ => {
                return Err(RefusedRequest(
                    libc::EINVAL,
                    format!("the request {request:#x} is unknown"),
                ));
            }
        }
        Ok(())
    }
}

/// Returns the start of `drm_amdgpu_info_device`.
fn device_info(card: DriverCard) -> [u32; 8] {
    let family = match card.version() / 100 {
        ..1000 => 141,
        1000..1100 => 143,
        1100 => 145,
        1101..1200 => 150,
        _ => 152,
    };
    [
        0xffff,
        0,
        0,
        0,
        family,
        card.engines() as u32,
        1,
        CLOCK_KILOHERTZ as u32,
    ]
}
