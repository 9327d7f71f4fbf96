//! A guest procedure whose name has been looked up once.

use perfolio_instrument_layout::v1::instrument::GUEST;

use crate::keys::Key;
use crate::thread;

/// A handle for a guest procedure. Make it when the procedure is loaded or first called, and keep it
/// beside its code: entering it then costs a fraction of [`push`](super::push).
///
/// ```
/// use perfolio_instrument::guest::{self, Procedure};
///
/// let (even, odd) = (Procedure::at("even", "parity.vm", 1), Procedure::at("odd", "parity.vm", 7));
/// even.enter();
/// odd.tail_call();
/// guest::pop();
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Procedure {
    id: u32,
    line: u32,
}

impl Procedure {
    /// A procedure without a source file. The handle serves every thread.
    ///
    /// Cost: a lock and a lookup of the name, even while off. Equal names share their memory.
    pub fn new(name: &str) -> Self {
        Self::look_up(name, None, 0)
    }

    /// A procedure that begins at a line of a source file. Lines count from 1; 0 is "not known".
    ///
    /// Cost: that of [`Procedure::new`].
    pub fn at(name: &str, file: &str, line: u32) -> Self {
        Self::look_up(name, Some(file), line)
    }

    fn look_up(name: &str, file: Option<&str>, line: u32) -> Self {
        if cfg!(feature = "off") {
            return Self { id: 0, line };
        }
        let key = Key::Procedure(name.to_owned(), file.map(str::to_owned));
        Self { id: thread::lock_process(|process| process.ids.of(key)), line }
    }

    /// Enters it. [`pop`](super::pop) leaves it.
    ///
    /// Cost: a few loads and stores, and a hash lookup if another frame came at this point last time.
    #[inline]
    pub fn enter(self) {
        thread::with(GUEST, |thread| thread.guest.enter(self.id, self.line, &mut thread.log));
    }

    /// Enters it in place of the innermost procedure, so that one [`pop`](super::pop) leaves both.
    ///
    /// Cost: that of [`Procedure::enter`].
    #[inline]
    pub fn tail_call(self) {
        thread::with(GUEST, |thread| thread.guest.tail_call(self.id, self.line, &mut thread.log));
    }
}

/// For Perfolio's C library, which is built from the same sources. These are not promised.
#[doc(hidden)]
impl Procedure {
    #[inline]
    pub fn into_raw(self) -> u64 {
        u64::from(self.line) << 32 | u64::from(self.id)
    }

    #[inline]
    pub fn from_raw(raw: u64) -> Self {
        Self { id: raw as u32, line: (raw >> 32) as u32 }
    }
}
