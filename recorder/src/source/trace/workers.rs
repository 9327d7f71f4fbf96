//! The threads that stop the job's threads.
//!
//! A thread stops only when it next gets a CPU and leaves the kernel, which may take long. So each
//! is waited for by a worker of its own, and holds up no other. Workers are started as needed.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::outbox::Outbox;
use super::request::Request;
use super::sample;
use super::thread::Settings;
use crate::kernel::ptrace::StopError;
use crate::shared::Shared;

/// With this many busy, a thread goes without its sample.
const MAX_WORKERS: usize = 256;
/// How long the end of a run waits for workers that still wait for their threads.
const PATIENCE: Duration = Duration::from_secs(1);

/// The way to each idle worker; `None` once the run has ended.
type Idle = Shared<Option<Vec<SyncSender<Request>>>>;

pub(super) struct Workers {
    settings: Settings,
    outbox: Arc<Outbox>,
    idle: Arc<Idle>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub(super) fn new(settings: Settings, outbox: Arc<Outbox>) -> Self {
        Self {
            settings,
            outbox,
            idle: Arc::new(Shared::new(Some(Vec::new()))),
            threads: Vec::new(),
        }
    }

    pub(super) fn send(&mut self, request: Request) {
        let account = Arc::clone(&request.account);
        account.is_busy.store(true, Ordering::Relaxed);
        let idle = self.idle.lock().as_mut().and_then(Vec::pop);
        let is_taken = match idle {
            Some(worker) => worker.send(request).is_ok(),
            None => self.start_worker(request),
        };
        if !is_taken {
            account.is_busy.store(false, Ordering::Relaxed);
        }
    }

    /// Waits for the workers, so that the collector does not exit in the middle of a repair.
    pub(super) fn finish(&self) {
        *self.idle.lock() = None;
        let began = Instant::now();
        while !self.threads.iter().all(JoinHandle::is_finished) && began.elapsed() < PATIENCE {
            thread::sleep(Duration::from_micros(200));
        }
    }

    fn start_worker(&mut self, first: Request) -> bool {
        self.threads.retain(|worker| !worker.is_finished());
        if self.threads.len() >= MAX_WORKERS {
            return false;
        }
        let (settings, outbox, idle) =
            (self.settings, Arc::clone(&self.outbox), Arc::clone(&self.idle));
        let worker = thread::Builder::new().name("tracer".into());
        let started = worker.spawn(move || work(first, settings, &outbox, &idle));
        started.map(|worker| self.threads.push(worker)).is_ok()
    }
}

fn work(mut request: Request, settings: Settings, outbox: &Outbox, idle: &Idle) {
    loop {
        let result = sample::take(&request, settings, outbox);
        request.account.is_busy.store(false, Ordering::Release);
        if let Err(StopError::EndedWhileTraced) = result {
            // Ending this thread hands the dead one back to its parent.
            return;
        }
        let (sender, receiver) = sync_channel(1);
        match idle.lock().as_mut() {
            Some(idle) => idle.push(sender),
            None => return,
        }
        let Ok(next) = receiver.recv() else { return };
        request = next;
    }
}
