//! Runs a program, and hands each of its system calls to the part of the driver that serves it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, Scope};

use crate::backing::ProgramMemory;
use crate::card::render_minor;
use crate::intercept::{CallAnswer, CallListener, SystemCall, SystemCallKind};
use crate::layout::{REQUESTS, Structure};
use crate::log::DriverLog;
use crate::packets::PacketProcessor;
use crate::process::{DriverProcess, lock};
use crate::refusal::{RefusedRequest, Result};
use crate::settings::StandInDriver;
use crate::topology::TOPOLOGY;
use crate::{events, topology};

/// How a program ended.
#[derive(Debug)]
pub struct DriverRun {
    /// Its status, and what it printed.
    pub output: Output,
    /// What the stand-in saw.
    pub log: DriverLog,
}

impl StandInDriver {
    /// Runs a command to its end. It and the processes that it starts find this machine's driver.
    pub fn run(&self, command: &mut Command) -> io::Result<DriverRun> {
        let (sysfs, log) = (tempfile::tempdir()?, Arc::default());
        if !self.cards.is_empty() {
            topology::write(sysfs.path(), self)?;
        }
        let output = thread::scope(|scope| {
            let (send, receive) = mpsc::channel();
            // The filter stays on a thread for good, so it gets a thread of its own.
            let program = scope.spawn(move || {
                let _ = send.send(CallListener::install()?);
                drop(send);
                command.output()
            });
            if let Ok(listener) = receive.recv() {
                let mut session = DriverSession {
                    driver: self,
                    sysfs: sysfs.path(),
                    log: &log,
                    listener: Arc::new(listener),
                    processes: HashMap::new(),
                };
                while !program.is_finished() {
                    if let Some(call) = session.listener.receive() {
                        session.serve(scope, call);
                    }
                }
            }
            program
                .join()
                .unwrap_or_else(|x| std::panic::resume_unwind(x))
        })?;
        let log = std::mem::take(&mut *lock(&log));
        Ok(DriverRun { output, log })
    }
}

struct DriverSession<'a> {
    driver: &'a StandInDriver,
    sysfs: &'a Path,
    log: &'a Arc<Mutex<DriverLog>>,
    listener: Arc<CallListener>,
    /// By process ID.
    processes: HashMap<u32, Arc<Mutex<DriverProcess>>>,
}

impl DriverSession<'_> {
    fn serve<'s>(&mut self, scope: &'s Scope<'s, '_>, SystemCall { id, thread, kind }: SystemCall) {
        let answer = match (kind, self.known_process(thread)) {
            (SystemCallKind::Open { path }, _) => {
                let opened = self.open(scope, thread, path);
                opened.unwrap_or_else(|x| CallAnswer::Fail(x.raw_os_error().unwrap_or(libc::EIO)))
            }
            (SystemCallKind::Map { fd, len, offset }, Some(process)) => {
                let checked = lock(&process).check_mmap(thread, fd, len, offset);
                conclude(self.log, "mmap", checked.map(|()| CallAnswer::Proceed))
            }
            (
                SystemCallKind::Ioctl {
                    fd,
                    request,
                    argument,
                },
                Some(process),
            ) if lock(&process).kfd.is(thread, fd) => {
                let (listener, log) = (self.listener.clone(), self.log.clone());
                let serve = move || {
                    listener.answer(id, serve_request(&process, &log, thread, request, argument))
                };
                let sleeps = REQUESTS
                    .iter()
                    .any(|x| x.0 == request as u8 && x.2.0 == "WAIT_EVENTS");
                return if sleeps {
                    drop(scope.spawn(serve))
                } else {
                    serve()
                };
            }
            (
                SystemCallKind::Ioctl {
                    fd,
                    request,
                    argument,
                },
                Some(process),
            ) => {
                let process = lock(&process);
                let gpu = process
                    .gpus
                    .iter()
                    .find(|gpu| gpu.render_node.is(thread, fd));
                gpu.map_or(CallAnswer::Proceed, |gpu| {
                    let served = process.serve_render_node(gpu.card, request as u8, argument);
                    conclude(
                        self.log,
                        "a render node's ioctl",
                        served.map(|()| CallAnswer::Succeed),
                    )
                })
            }
            (_, None) => CallAnswer::Proceed,
        };
        self.listener.answer(id, answer);
    }

    fn known_process(&self, thread: u32) -> Option<Arc<Mutex<DriverProcess>>> {
        let has_thread = |id: &u32| Path::new(&format!("/proc/{id}/task/{thread}")).exists();
        let found = self.processes.iter().find(|(id, _)| has_thread(id));
        found.map(|(_, process)| process.clone())
    }

    fn open<'s>(
        &mut self,
        scope: &'s Scope<'s, '_>,
        thread: u32,
        path: u64,
    ) -> io::Result<CallAnswer> {
        let Ok(program) = ProgramMemory::of(thread) else {
            return Ok(CallAnswer::Proceed);
        };
        let path = program.text(path);
        let is_device = path == "/dev/kfd" || path.starts_with("/dev/dri/");
        let is_render_node =
            |&gpu: &usize| path == format!("/dev/dri/renderD{}", render_minor(gpu));
        let gpu = (0..self.driver.cards.len()).find(is_render_node);
        if !is_device && !path.starts_with(TOPOLOGY) {
            return Ok(CallAnswer::Proceed);
        } else if self.driver.cards.is_empty() || path.starts_with("/dev/dri/") && gpu.is_none() {
            return Ok(CallAnswer::Fail(libc::ENOENT));
        } else if let Some(rest) = path.strip_prefix(TOPOLOGY) {
            return File::open(self.sysfs.join(rest.trim_start_matches('/')))
                .map(CallAnswer::Opened);
        } else if self
            .driver
            .forbidden
            .is_some_and(|start| path.starts_with(start))
        {
            return Ok(CallAnswer::Fail(libc::EACCES));
        }
        // A process that has ended, or has become another program, gives up its files and its ID.
        self.processes.retain(|_, process| lock(process).is_alive());
        let process = match self.known_process(thread) {
            Some(process) => process,
            None => {
                let process = DriverProcess::new(self.driver, self.log.clone(), program)?;
                let process = Arc::new(Mutex::new(process));
                self.processes.insert(process_of(thread)?, process.clone());
                let served = process.clone();
                scope.spawn(move || PacketProcessor::run(&served));
                process
            }
        };
        let process = lock(&process);
        let file = gpu.map_or(&process.kfd, |gpu| &process.gpus[gpu].render_node);
        file.open().map(CallAnswer::Opened)
    }
}

fn process_of(thread: u32) -> io::Result<u32> {
    let status = fs::read_to_string(format!("/proc/{thread}/status"))?;
    let id = status.lines().find_map(|line| line.strip_prefix("Tgid:"));
    id.unwrap_or_default()
        .trim()
        .parse()
        .map_err(io::Error::other)
}

/// Serves a request to `/dev/kfd`. As in Linux, its number alone says what it is, and its size how
/// many bytes are copied.
fn serve_request(
    process: &Mutex<DriverProcess>,
    log: &Mutex<DriverLog>,
    thread: u32,
    code: u32,
    argument: u64,
) -> CallAnswer {
    let Some(&(_, is_returned, layout)) = REQUESTS.iter().find(|x| x.0 == code as u8) else {
        let reason = format!("the stand-in does not know the request {:#x}", code as u8);
        return conclude(log, "ioctl", Err(RefusedRequest(libc::ENOTTY, reason)));
    };
    let (mut request, program) = (Structure::zeroed(layout), lock(process).program.clone());
    let len = request.bytes.len().min(code as usize >> 16 & 0x3fff);
    let mut serve = || {
        program.get(argument, &mut request.bytes[..len])?;
        lock(process).note(&request, || vec![("code", format!("{code:#x}"))]);
        let served = match layout.0 {
            "WAIT_EVENTS" => events::wait(process, &mut request),
            _ => lock(process).serve(thread, &mut request),
        };
        if is_returned && lock(process).is_alive() {
            program.put(argument, &request.bytes[..len])?;
        }
        served.map(|()| CallAnswer::Succeed)
    };
    conclude(log, layout.0, serve())
}

fn conclude(log: &Mutex<DriverLog>, call: &str, outcome: Result<CallAnswer>) -> CallAnswer {
    outcome.unwrap_or_else(|RefusedRequest(number, reason)| {
        lock(log).complain(format_args!("{call} is refused: {reason}"));
        CallAnswer::Fail(number)
    })
}
