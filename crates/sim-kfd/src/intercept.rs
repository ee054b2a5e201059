//! Receives and answers a program's system calls, through seccomp's user notifications.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W};

/// musl opens files by the older call, where there is one.
#[cfg(target_arch = "x86_64")]
const OPEN: libc::c_long = libc::SYS_open;
#[cfg(not(target_arch = "x86_64"))]
const OPEN: libc::c_long = libc::SYS_openat;

/// A call that waits for its answer.
pub(crate) struct SystemCall {
    pub id: u64,
    pub thread: u32,
    pub kind: SystemCallKind,
}

#[derive(Clone, Copy)]
pub(crate) enum SystemCallKind {
    Open {
        path: u64,
    },
    Ioctl {
        fd: u32,
        request: u32,
        argument: u64,
    },
    Map {
        fd: u32,
        len: u64,
        offset: u64,
    },
}

pub(crate) enum CallAnswer {
    /// The real kernel makes the call.
    Proceed,
    Succeed,
    Fail(i32),
    /// The call returns a descriptor of this file.
    Opened(File),
}

pub(crate) struct CallListener(OwnedFd);

impl CallListener {
    /// From now on, the calling thread and the processes that it starts wait for this listener in
    /// each `open`, each shared `mmap`, and each `ioctl` of KFD or DRM.
    pub fn install() -> io::Result<Self> {
        let op = |code: u32, k: u32, jt, jf| {
            let code = code as u16;
            libc::sock_filter { code, jt, jf, k }
        };
        let load = |offset| op(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
        let mask = |bits| op(BPF_ALU | BPF_AND | BPF_K, bits, 0, 0);
        // Skips `equal` or `other` instructions.
        let skip = |value, equal, other| op(BPF_JMP | BPF_JEQ | BPF_K, value, equal, other);
        let argument = |position: u32| load(16 + 8 * position);
        let mut filter = [
            load(0),
            skip(libc::SYS_openat as u32, 11, 0),
            skip(OPEN as u32, 10, 0),
            skip(libc::SYS_ioctl as u32, 0, 4),
            argument(1),
            mask(0xff00),
            skip(u32::from(b'K') << 8, 6, 0),
            skip(u32::from(b'd') << 8, 5, 4),
            skip(libc::SYS_mmap as u32, 0, 3),
            argument(3),
            mask((libc::MAP_SHARED | libc::MAP_ANONYMOUS) as u32),
            skip(libc::MAP_SHARED as u32, 1, 0),
            op(BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0),
            op(BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0, 0),
        ];
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_mut_ptr(),
        };
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        // SAFETY: the kernel copies the program, and on success returns a new descriptor.
        unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            match libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &program,
            ) {
                ..0 => Err(io::Error::last_os_error()),
                fd => Ok(CallListener(OwnedFd::from_raw_fd(fd as i32))),
            }
        }
    }

    /// Returns the next call, unless none comes within a few milliseconds.
    pub fn receive(&self) -> Option<SystemCall> {
        let (fd, events, revents) = (self.0.as_raw_fd(), libc::POLLIN, 0);
        let mut ready = libc::pollfd {
            fd,
            events,
            revents,
        };
        // SAFETY: each call writes the one structure that it gets, and zeros are a notification.
        let call = unsafe {
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            libc::poll(&mut ready, 1, 10);
            let is_ready = ready.revents & libc::POLLIN != 0;
            (is_ready && libc::ioctl(fd, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) == 0)
                .then_some(call)
        }?;
        let [first, second, third, _, fifth, sixth] = call.data.args;
        let kind = match libc::c_long::from(call.data.nr) {
            libc::SYS_openat => SystemCallKind::Open { path: second },
            libc::SYS_ioctl => SystemCallKind::Ioctl {
                fd: first as u32,
                request: second as u32,
                argument: third,
            },
            libc::SYS_mmap => SystemCallKind::Map {
                fd: fifth as u32,
                len: second,
                offset: sixth,
            },
            _ => SystemCallKind::Open { path: first },
        };
        let (id, thread) = (call.id, call.pid);
        Some(SystemCall { id, thread, kind })
    }

    /// Lets a call return. Nothing happens if its thread has ended meanwhile.
    pub fn answer(&self, id: u64, answer: CallAnswer) {
        let listener = self.0.as_raw_fd();
        let (error, flags) = match answer {
            CallAnswer::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            CallAnswer::Succeed => (0, 0),
            CallAnswer::Fail(number) => (-number, 0),
            CallAnswer::Opened(file) => {
                let addition = libc::seccomp_notif_addfd {
                    id,
                    flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
                    srcfd: file.as_raw_fd() as u32,
                    newfd: 0,
                    newfd_flags: libc::O_CLOEXEC as u32,
                };
                // SAFETY: it reads the one structure.
                if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &addition) } >= 0
                {
                    return;
                }
                (-libc::EMFILE, 0)
            }
        };
        let response = libc::seccomp_notif_resp {
            id,
            val: 0,
            error,
            flags,
        };
        // SAFETY: as above.
        unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
    }
}
