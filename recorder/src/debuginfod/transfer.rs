//! One file from one server, within the limits.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::Instant;

use ureq::tls::{RootCerts, TlsConfig};

use super::settings::Limits;

const PIECE_BYTES: usize = 64 << 10;
const WAITING_PIECES: usize = 16;

/// Why a file did not arrive, in words that follow a colon.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("it does not have the file")]
    Missing,
    #[error("it sent nothing for {0} s, the limit that DEBUGINFOD_TIMEOUT sets")]
    Silent(u64),
    #[error("the file took over {0} s, the limit that DEBUGINFOD_MAXTIME sets")]
    Slow(u64),
    #[error("the file has over {0} bytes, the limit that DEBUGINFOD_MAXSIZE sets")]
    Large(u64),
    #[error("what it sent is not the ELF file with that build id")]
    WrongFile,
    #[error("{0}")]
    Http(ureq::Error),
    #[error("the cache cannot be written: {0}")]
    Cache(#[from] io::Error),
}

enum Piece {
    /// Comes first, with the file's size if the server states it.
    Start(Option<u64>),
    Bytes(Vec<u8>),
    End,
}

/// The request runs on a thread of its own, so that we can stop waiting for it at any point.
pub(super) struct Transfer {
    pieces: Receiver<Result<Piece, ureq::Error>>,
    limits: Limits,
    began: Instant,
}

impl Transfer {
    pub(super) fn start(url: String, limits: Limits) -> Result<Self, Failure> {
        let (sender, pieces) = sync_channel(WAITING_PIECES);
        let run = move || sender.send(request(&url, limits, &sender).map(|()| Piece::End));
        let started = thread::Builder::new().name("debuginfod".into()).spawn(run);
        started.map_err(|error| Failure::Http(error.into()))?;
        Ok(Self { pieces, limits, began: Instant::now() })
    }

    /// Waits for the server's answer, and gives the size that it states.
    pub(super) fn answer(&self) -> Result<Option<u64>, Failure> {
        let Piece::Start(size) = self.next_piece()? else { return Ok(None) };
        self.check_size(size.unwrap_or(0))?;
        Ok(size)
    }

    /// Writes the file, and tells `progress` how many bytes have come.
    pub(super) fn write_to(
        &self,
        out: &mut dyn Write,
        progress: impl Fn(u64),
    ) -> Result<(), Failure> {
        let mut received = 0;
        while let Piece::Bytes(bytes) = self.next_piece()? {
            received += bytes.len() as u64;
            self.check_size(received)?;
            out.write_all(&bytes)?;
            progress(received);
        }
        Ok(())
    }

    fn check_size(&self, bytes: u64) -> Result<(), Failure> {
        let limit = self.limits.file_bytes;
        if bytes > limit { Err(Failure::Large(limit)) } else { Ok(()) }
    }

    fn next_piece(&self) -> Result<Piece, Failure> {
        let Limits { silence, file_time, .. } = self.limits;
        let piece =
            self.pieces.recv_timeout(silence.min(file_time.saturating_sub(self.began.elapsed())));
        match piece {
            _ if self.began.elapsed() >= file_time => Err(Failure::Slow(file_time.as_secs())),
            Ok(Ok(piece)) => Ok(piece),
            Ok(Err(ureq::Error::StatusCode(404))) => Err(Failure::Missing),
            Ok(Err(error)) => Err(Failure::Http(error)),
            Err(_) => Err(Failure::Silent(silence.as_secs())),
        }
    }
}

/// Ends early when nobody waits for the pieces any more.
fn request(
    url: &str,
    limits: Limits,
    sender: &SyncSender<Result<Piece, ureq::Error>>,
) -> Result<(), ureq::Error> {
    #[allow(deprecated, reason = "the other provider is a large C library, built on every install")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider);
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_global(Some(limits.file_time))
        .user_agent(concat!("perfolio/", env!("CARGO_PKG_VERSION")));
    let body = config.build().new_agent().get(url).call()?.into_body();
    let mut piece = Piece::Start(body.content_length());
    let mut reader = body.into_reader();
    while sender.send(Ok(piece)).is_ok() {
        let mut bytes = vec![0; PIECE_BYTES];
        match reader.read(&mut bytes)? {
            0 => break,
            length => bytes.truncate(length),
        }
        piece = Piece::Bytes(bytes);
    }
    Ok(())
}
