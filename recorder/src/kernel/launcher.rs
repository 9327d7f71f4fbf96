//! The small process from which commands are started.
//!
//! A new process begins as a copy of its parent, and the kernel counts that copy in its peak memory.
//! The collector grows as it records, so later runs of a small program would seem as large as it. The
//! launcher is a copy made while the collector is still small. The processes that it makes are the
//! collector's children all the same.
#![allow(unsafe_code)]

use std::ffi::{CString, OsStr, OsString, c_char};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, Shutdown, SocketFlags, SocketType,
};
use rustix::process::{Pid, WaitOptions, waitpid};

use super::child::Child;

/// A request is a `+`, and then a variable for the environment if there is one.
const REQUEST_BYTES: usize = 8192;
/// With it come the pipe that the child waits on, the one that tells of a failed exec, and perhaps
/// its standard output.
const DESCRIPTOR_SPACE: usize = rustix::cmsg_space!(ScmRights(3));

pub(crate) struct Launcher {
    pid: Option<Pid>,
    /// The launcher exits when this is closed, even by our death.
    socket: OwnedFd,
}

/// All that the launcher knows.
struct Plan {
    arguments: Vec<CString>,
    environment: Vec<CString>,
    /// The signals that were blocked when we started.
    mask: libc::sigset_t,
}

impl Launcher {
    /// Commands get the environment, limits and signal dispositions that this process has now,
    /// and the `variables` in place of those with the same names. With an `output`, they write
    /// both their standard output and their errors there, and their input is empty.
    pub(crate) fn start(
        command: &[OsString],
        variables: &[(OsString, OsString)],
        output: Option<BorrowedFd>,
    ) -> io::Result<Self> {
        let arguments: Vec<_> =
            command.iter().map(|word| CString::new(word.as_bytes())).collect::<Result<_, _>>()?;
        if arguments.is_empty() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let kept = std::env::vars_os().filter(|own| variables.iter().all(|new| new.0 != own.0));
        let variables = kept
            .chain(variables.iter().cloned())
            .map(|(name, value)| CString::new(assignment(&name, &value)));
        let environment = variables.collect::<Result<_, _>>()?;
        let nothing = output.map(|_| std::fs::File::open("/dev/null")).transpose()?;
        let (family, kind) = (AddressFamily::UNIX, SocketType::SEQPACKET);
        let (socket, theirs) = rustix::net::socketpair(family, kind, SocketFlags::CLOEXEC, None)?;
        // SAFETY: the new process takes no lock but the allocator's, which `fork` leaves usable.
        let pid = unsafe { libc::fork() };
        if pid == 0 {
            drop(socket);
            if let (Some(input), Some(output)) = (&nothing, output) {
                // SAFETY: both descriptors are open, and this process has no other use for the three.
                unsafe {
                    libc::dup2(input.as_raw_fd(), libc::STDIN_FILENO);
                    libc::dup2(output.as_raw_fd(), libc::STDOUT_FILENO);
                    libc::dup2(output.as_raw_fd(), libc::STDERR_FILENO);
                }
            }
            let _ = serve(&theirs, &Plan { arguments, environment, mask: block_signals() });
            // SAFETY: it ends this process, whose destructors are the collector's to run.
            unsafe { libc::_exit(0) };
        }
        if pid < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { pid: Pid::from_raw(pid), socket })
    }

    /// Makes a process that will run the command. `added` goes into its environment, and `stdout`
    /// replaces its standard output.
    pub(crate) fn suspended(
        &self,
        added: Option<(&OsStr, &OsStr)>,
        stdout: Option<BorrowedFd>,
    ) -> io::Result<Child> {
        let ((wait, release), (failure, report)) = (io::pipe()?, io::pipe()?);
        let descriptors: Vec<_> =
            [wait.as_fd(), report.as_fd()].into_iter().chain(stdout).collect();
        let mut space = [MaybeUninit::uninit(); DESCRIPTOR_SPACE];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        let variable = added.map(|(name, value)| assignment(name, value)).unwrap_or_default();
        let request = [IoSlice::new(b"+"), IoSlice::new(&variable)];
        rustix::net::sendmsg(&self.socket, &request, &mut control, SendFlags::NOSIGNAL)?;
        // The answer is the process's id, or an error as a negative number.
        let mut answer = (-libc::ECHILD).to_ne_bytes();
        rustix::io::retry_on_intr(|| rustix::io::read(&self.socket, &mut answer))?;
        match i32::from_ne_bytes(answer) {
            pid @ 1.. => Ok(Child::new(pid, release, failure)),
            error => Err(io::Error::from_raw_os_error(-error)),
        }
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        if rustix::net::shutdown(&self.socket, Shutdown::Both).is_ok() {
            let _ = waitpid(self.pid, WaitOptions::empty());
        }
    }
}

fn assignment(name: &OsStr, value: &OsStr) -> Vec<u8> {
    [name.as_bytes(), value.as_bytes()].join(&b'=')
}

/// Ctrl-C is meant for the command and the collector. Gives the signals that were blocked before.
fn block_signals() -> libc::sigset_t {
    // SAFETY: all zeros is a valid `sigset_t`, and the calls write only to these two.
    unsafe {
        let (mut all, mut before) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, &mut before);
        before
    }
}

/// The launcher's whole life.
fn serve(socket: &OwnedFd, plan: &Plan) -> io::Result<()> {
    loop {
        let (mut request, mut space) =
            ([0; REQUEST_BYTES], [MaybeUninit::uninit(); DESCRIPTOR_SPACE]);
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let buffers = &mut [IoSliceMut::new(&mut request)];
        let received =
            rustix::net::recvmsg(socket, buffers, &mut control, RecvFlags::CMSG_CLOEXEC)?;
        let Some(RecvAncillaryMessage::ScmRights(descriptors)) = control.drain().next() else {
            return Ok(());
        };
        let descriptors: Vec<OwnedFd> = descriptors.collect();
        let [wait, report, stdout @ ..] = descriptors.as_slice() else { return Ok(()) };
        let added = CString::new(&request[1..received.bytes])?;
        let answer = spawn(plan, &added, wait, report, stdout.first());
        rustix::io::write(socket, &answer.to_ne_bytes())?;
    }
}

/// Gives the new process's id, or an error as a negative number.
fn spawn(
    plan: &Plan,
    added: &CString,
    wait: &OwnedFd,
    report: &OwnedFd,
    stdout: Option<&OwnedFd>,
) -> i32 {
    let name =
        |variable: &CString| variable.as_bytes().split(|byte| *byte == b'=').next().map(Vec::from);
    let kept = plan.environment.iter().filter(|variable| name(variable) != name(added));
    let envp = pointers(kept.chain([added]).filter(|variable| !variable.is_empty()));
    let argv = pointers(plan.arguments.iter());
    // SAFETY: without `CLONE_VM` this is a `fork`, and the new process runs only the block below.
    let pid =
        unsafe { libc::syscall(libc::SYS_clone, libc::CLONE_PARENT | libc::SIGCHLD, 0, 0, 0, 0) };
    if pid == 0 {
        // SAFETY: the arguments are open descriptors and null-terminated arrays of live strings, and
        // the block never returns.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::sigprocmask(libc::SIG_SETMASK, &plan.mask, std::ptr::null_mut());
            if let Some(stdout) = stdout {
                libc::dup2(stdout.as_raw_fd(), libc::STDOUT_FILENO);
            }
            if libc::read(wait.as_raw_fd(), [0u8].as_mut_ptr().cast(), 1) == 1 {
                libc::execvpe(argv[0], argv.as_ptr(), envp.as_ptr());
                let errno = (*libc::__errno_location()).to_ne_bytes();
                libc::write(report.as_raw_fd(), errno.as_ptr().cast(), errno.len());
            }
            libc::_exit(127);
        }
    }
    if pid > 0 {
        pid as i32
    } else {
        -io::Error::last_os_error().raw_os_error().unwrap_or(libc::ECHILD)
    }
}

fn pointers<'a>(strings: impl Iterator<Item = &'a CString>) -> Vec<*const c_char> {
    strings.map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_that_is_never_released_runs_nothing_and_leaves_no_process() {
        let directory = tempfile::tempdir().unwrap();
        let witness = directory.path().join("ran");
        let launcher =
            Launcher::start(&["touch".into(), witness.clone().into()], &[], None).unwrap();
        let child = launcher.suspended(None, None).unwrap();
        let pid = child.pid();
        assert!(crate::procfs::is_running(pid));
        drop(child);
        assert!(!crate::procfs::path(pid, "").exists() && !witness.exists());
    }
}
