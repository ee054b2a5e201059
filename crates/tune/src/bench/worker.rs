//! Runs a GPU's work in a process of its own.
//!
//! A kernel that faults kills its process or leaves the runtime unusable, and one that hangs stops
//! only when its process ends. So the tuner sends requests to a copy of itself, one line of JSON
//! each, and starts a new copy after each failure.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::panic::{catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tensile_rt::Library;

use super::{Bench, Setup};
use crate::config::Size;
use crate::outcome::Outcome;

/// The only argument of a worker.
const FLAG: &str = "--tuning-worker";
/// Marks an answer, since the GPU's runtime may print to stdout too.
const MARK: &str = "tensile-answer ";

#[derive(Serialize, Deserialize)]
enum Request {
    Open(Box<Setup>),
    Check(usize),
    /// Sets up the size of the measurements that follow.
    Prepare(Size),
    Measure(usize),
    /// Times the choice of the library at this path, under one of [`Setup::allowances`].
    MeasureRival(PathBuf, usize),
}

/// Serves a tuner's requests, if this process was started as a worker.
pub fn serve_if_called() -> Option<Result<()>> {
    (std::env::args_os().nth(1)? == FLAG).then(serve)
}

/// Returns as soon as the tuner closes stdin, even if a kernel hangs. The caller then ends the
/// process, which releases the GPU.
fn serve() -> Result<()> {
    let ((send, requests), (finish, finished)) = (mpsc::channel(), mpsc::channel());
    let input_closed = finish.clone();
    std::thread::spawn(move || {
        let lines = std::io::stdin().lines().map_while(Result::ok);
        lines.for_each(|line| drop(send.send(line)));
        // Closing the channel would free GPU memory while the process tears the runtime down.
        std::mem::forget(send);
        input_closed.send(Ok(Ok(())))
    });
    std::thread::spawn(move || finish.send(catch_unwind(|| answer(requests))));
    finished
        .recv()?
        .unwrap_or_else(|panic| resume_unwind(panic))
}

fn answer(requests: Receiver<String>) -> Result<()> {
    let (mut opened, mut prepared) = (None, None);
    let mut rivals = HashMap::new();
    for line in requests {
        let outcome = match (serde_json::from_str(&line)?, &opened, &prepared) {
            (Request::Open(setup), ..) => match Bench::open(&setup) {
                Ok(bench) => {
                    opened = Some(bench);
                    Outcome::Passed
                }
                Err(error) => Outcome::Failed(error.to_string()),
            },
            (Request::Check(candidate), Some(bench), _) => bench.check(candidate),
            (Request::Prepare(size), Some(bench), _) => {
                drop(prepared.take());
                let keep = |data| prepared = Some((size.clone(), data));
                bench
                    .prepare(&size, true)
                    .map(keep)
                    .err()
                    .unwrap_or(Outcome::Passed)
            }
            (Request::Measure(candidate), Some(bench), Some((size, data))) => {
                bench.measure(candidate, size, data)
            }
            (Request::MeasureRival(path, allowance), Some(bench), Some((size, data))) => {
                match rivals.entry(path).or_insert_with_key(|x| Library::open(x)) {
                    Ok(library) => bench.measure_rival(library, allowance, size, data),
                    Err(error) => Outcome::Failed(error.to_string()),
                }
            }
            _ => bail!("only `tensile tune` can use {FLAG}"),
        };
        writeln!(
            std::io::stdout(),
            "\n{MARK}{}",
            serde_json::to_string(&outcome)?
        )?;
    }
    Ok(())
}

/// The tuner's handle to a worker. The process starts when it is first needed.
pub(crate) struct GpuWorker {
    setup: Setup,
    timeout: Duration,
    process: Option<WorkerProcess>,
}

struct WorkerProcess {
    child: Child,
    requests: ChildStdin,
    answers: Receiver<Outcome>,
    /// The size whose data is on the device, and the outcome of setting it up.
    prepared: Option<(Size, Outcome)>,
}

impl GpuWorker {
    pub fn new(setup: Setup, timeout: Duration) -> Self {
        GpuWorker {
            setup,
            timeout,
            process: None,
        }
    }

    /// See [`Bench::check`].
    pub fn check(&mut self, candidate: usize) -> Result<Outcome> {
        let timeout = self.timeout;
        let outcome = self.process()?.ask(&Request::Check(candidate), timeout);
        Ok(self.drop_if_failed(outcome))
    }

    /// Validates and times a candidate at a size.
    pub fn measure(&mut self, candidate: usize, size: &Size) -> Result<Outcome> {
        self.at_size(&Request::Measure(candidate), size)
    }

    /// Times the choice of a library at a size.
    pub fn measure_rival(
        &mut self,
        library: &Path,
        allowance: usize,
        size: &Size,
    ) -> Result<Outcome> {
        self.at_size(&Request::MeasureRival(library.into(), allowance), size)
    }

    fn at_size(&mut self, request: &Request, size: &Size) -> Result<Outcome> {
        let timeout = self.timeout;
        let process = self.process()?;
        let prepared = match process.prepared.take() {
            Some((known, outcome)) if known == *size => outcome,
            _ => process.ask(&Request::Prepare(size.clone()), Duration::MAX),
        };
        process.prepared = Some((size.clone(), prepared.clone()));
        let outcome = match prepared {
            Outcome::Passed => process.ask(request, timeout),
            // No kernel has run, so the size is the cause: the host may have run out of memory.
            Outcome::Failed(reason) => {
                self.process = None;
                Outcome::Unfit(format!("its data cannot be set up: {reason}"))
            }
            other => other,
        };
        Ok(self.drop_if_failed(outcome))
    }

    /// Drops the process after a failure, since the kernel may have corrupted the shared data.
    fn drop_if_failed(&mut self, outcome: Outcome) -> Outcome {
        if outcome.disqualifies() {
            self.process = None;
        }
        outcome
    }

    fn process(&mut self) -> Result<&mut WorkerProcess> {
        if let Some(process) = self.process.take() {
            return Ok(self.process.insert(process));
        }
        let mut process = WorkerProcess::start().context("cannot start a process for the GPU")?;
        match process.ask(&Request::Open(self.setup.clone().into()), Duration::MAX) {
            Outcome::Passed => Ok(self.process.insert(process)),
            lost => bail!(
                "cannot use {}: {lost}; once it works again, the same command resumes here",
                self.setup.device
            ),
        }
    }
}

impl WorkerProcess {
    fn start() -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg(FLAG)
            // Its calls are not the program's, whose log may be the very one that is being tuned.
            .env_remove(tensile_rt::tools::LOG_VARIABLE)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (requests, output) = pipes.context("it has no pipes")?;
        let (send, answers) = mpsc::channel();
        std::thread::spawn(move || {
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            let answer =
                |line: Vec<u8>| serde_json::from_slice(line.strip_prefix(MARK.as_bytes())?).ok();
            lines
                .filter_map(answer)
                .try_for_each(|answer| send.send(answer))
        });
        Ok(WorkerProcess {
            child,
            requests,
            answers,
            prepared: None,
        })
    }

    fn ask(&mut self, request: &Request, timeout: Duration) -> Outcome {
        let line = match serde_json::to_string(request) {
            Ok(line) => line + "\n",
            Err(error) => return Outcome::Failed(error.to_string()),
        };
        // If the process is gone, the missing answer says so.
        let _ = self.requests.write_all(line.as_bytes());
        match self.answers.recv_timeout(timeout) {
            Ok(outcome) => outcome,
            Err(RecvTimeoutError::Timeout) => Outcome::Hung(timeout.as_secs()),
            Err(RecvTimeoutError::Disconnected) => {
                let status = self
                    .child
                    .wait()
                    .map_or_else(|x| x.to_string(), |x| x.to_string());
                Outcome::Failed(format!("its process ended with {status}"))
            }
        }
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
