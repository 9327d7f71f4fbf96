//! Serving the viewer while a recording lasts.
//!
//! The page asks for `live.txt` a few times a second, and fetches the bundle when that has changed.
//! The recorder only leaves its latest bundle here. Encoding and sending it is the work of the
//! request's own thread, so no browser can hold the recording up.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use anyhow::{Result, anyhow};
use perfolio_bundle::{Builder, Bundle, Effort, Run};

use crate::output::tell;
use crate::server::Server;
use crate::{browser, site};

/// The latest bundle, and what `live.txt` says of it: its number, or `finished`.
struct Latest {
    bundle: Arc<Bundle>,
    number: u64,
    is_finished: bool,
}

pub(crate) struct LiveView {
    latest: Arc<Mutex<Latest>>,
    /// The server until it is started, and then its thread.
    waiting: Mutex<Option<(Server, site::Files)>>,
    serving: Mutex<Option<JoinHandle<Result<()>>>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl LiveView {
    /// Opens the page. Call it before recording, so that the browser is no part of the job.
    pub(crate) fn open() -> Result<Self> {
        let server = Server::bind(0)?;
        let address = format!("{}#url=0.perfolio&live=1&view=flame", server.address());
        // Standard output belongs to the command.
        tell(format_args!("Live view: {address}"));
        browser::open(&address);
        let mut run = Run::default();
        run.info.label = "Starting…".into();
        let bundle = Arc::new(Builder::new().finish(vec![run])?);
        Ok(Self {
            latest: Arc::new(Mutex::new(Latest { bundle, number: 0, is_finished: false })),
            waiting: Mutex::new(Some((server, site::files()?))),
            serving: Mutex::new(None),
        })
    }

    /// Starts to answer, unless it has. Call it once the recording has begun: the recorder
    /// forks before that, which is safe only with one thread.
    pub(crate) fn start(&self) {
        let Some((server, files)) = locked(&self.waiting).take() else { return };
        let latest = self.latest.clone();
        let find = move |path: &str| match path {
            "live.txt" => {
                let Latest { number, is_finished, .. } = *locked(&latest);
                let state = if is_finished { "finished".into() } else { number.to_string() };
                Some(state.as_bytes().into())
            }
            "0.perfolio" => {
                let bundle = locked(&latest).bundle.clone();
                Some(bundle.to_bytes(Effort::Quick).ok()?.into())
            }
            _ => files.get(path).cloned(),
        };
        *locked(&self.serving) =
            thread::Builder::new().name("server".into()).spawn(|| server.serve(find)).ok();
    }

    pub(crate) fn show(&self, bundle: Bundle) {
        let mut latest = locked(&self.latest);
        (latest.bundle, latest.number) = (Arc::new(bundle), latest.number + 1);
    }

    /// Serves the finished bundle until the process is interrupted.
    pub(crate) fn finish(self, bundle: Bundle) -> Result<()> {
        self.show(bundle);
        locked(&self.latest).is_finished = true;
        tell("The page now has the finished recording. Ctrl-C stops the server.");
        let serving = locked(&self.serving).take().and_then(|thread| thread.join().ok());
        serving.unwrap_or_else(|| Err(anyhow!("the server stopped")))
    }
}
