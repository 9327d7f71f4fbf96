//! Snapshots.

use std::ffi::{CString, c_char};
use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;

use perfolio_instrument as perfolio;

use crate::Text;

struct Snapshot {
    totals: perfolio::Snapshot,
    text: OnceLock<CString>,
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_snapshot_new(reset: bool) -> Box<Snapshot> {
    let totals = if reset { perfolio::take() } else { perfolio::snapshot() };
    Box::new(Snapshot { totals, text: OnceLock::new() })
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_snapshot_text(snapshot: Option<&Snapshot>) -> *const c_char {
    let Some(Snapshot { totals, text }) = snapshot else { return c"".as_ptr() };
    // The tables hold no control character, so no zero byte.
    text.get_or_init(|| CString::new(totals.to_string()).unwrap_or_default()).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_snapshot_write_bundle(snapshot: Option<&Snapshot>, path: Text) -> bool {
    let written = snapshot.map(|snapshot| snapshot.totals.write_bundle(path_of(&path)));
    if let Some(Err(error)) = &written {
        // There is nowhere else to say it.
        let _ = writeln!(std::io::stderr(), "perfolio: {error}");
    }
    matches!(written, Some(Ok(())))
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_snapshot_free(_snapshot: Option<Box<Snapshot>>) {}

fn path_of(text: &Text) -> PathBuf {
    #[cfg(unix)]
    if let Some(bytes) = text.bytes() {
        return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    }
    text.get().into_owned().into()
}
