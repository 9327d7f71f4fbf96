//! The scope that lets a sample tell which guest code was running.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::marker::{PhantomData, PhantomPinned};
use std::pin::Pin;

use perfolio_instrument_layout::v1::instrument::GUEST;
use perfolio_instrument_layout::v1::scope;

use crate::recording::{cursor, scopes};
use crate::thread;

/// Put this first in the function that dispatches ops. Until that function returns, each CPU sample of
/// the thread goes into the profile `guest-time`, under the guest stack and the op of its own instant.
///
/// An op is current from its count until the next one, so count each op before doing its work. The
/// function may be entered again from inside itself, and on any number of threads.
///
/// ```
/// use perfolio_instrument::{Op, guest_scope};
///
/// static OPS: [Op; 2] = [Op::new("push"), Op::new("add")];
///
/// fn dispatch(code: &[usize]) {
///     guest_scope!();
///     for &opcode in code {
///         OPS[opcode].count();
///         // Execute it here.
///     }
/// }
/// # dispatch(&[0, 0, 1]);
/// ```
///
/// Cost: a few dozen instructions, and one more store in each count, push and pop.
#[macro_export]
macro_rules! guest_scope {
    () => {
        let scope = ::core::pin::pin!($crate::guest::Scope::default());
        $crate::guest::Scope::open(scope.into_ref());
    };
}

/// What [`guest_scope!`] keeps on the native stack. It is not promised.
#[doc(hidden)]
#[derive(Default)]
pub struct Scope {
    words: UnsafeCell<[u64; scope::WORDS]>,
    /// Its thread keeps a pointer to it.
    stays: PhantomData<(PhantomPinned, *const ())>,
}

impl Scope {
    #[inline(always)]
    pub fn open(self: Pin<&Self>) {
        if crate::switch::may_be_on(GUEST) {
            self.open_at(next_instruction());
        }
    }

    #[inline(never)]
    fn open_at(&self, site: usize) {
        // SAFETY: it is pinned, so it stays until it is dropped, on this thread, which closes it.
        thread::with(GUEST, |_| unsafe { scopes::open(self.words.get().cast(), site, true) });
    }

    /// Opens a scope of C, whose function `site` is a return address in. Gives the thread's cursor.
    ///
    /// # Safety
    ///
    /// `words` must have room for a scope, and [`Scope::drop_dead`] must come before every later
    /// use of the guest stack or an op.
    pub unsafe fn open_raw(words: *mut u64, site: usize) -> Option<*const cursor::Cursor> {
        thread::with(GUEST, |_| {
            // SAFETY: this is the caller's promise, and it is followed only in the thread's own stack.
            unsafe { scopes::open(words, site, scopes::is_in_own_stack(words.addr())) };
            cursor::with(|cursor| Some(std::ptr::from_ref(cursor)))
        })
    }

    /// # Safety
    ///
    /// `words` must be a live scope that [`Scope::open_raw`] has opened.
    pub unsafe fn close_raw(words: *mut u64) {
        // SAFETY: this is the caller's promise.
        unsafe { scopes::close(words) };
    }

    /// Forgets the scopes of C that a `longjmp` has left.
    #[inline(always)]
    pub fn drop_dead() {
        scopes::drop_dead();
    }
}

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        let words = self.words.get().cast::<u64>();
        // SAFETY: the words are this scope's own, and are signed if it was opened.
        unsafe {
            if !cfg!(feature = "off") && words.add(scope::SIGNATURE).read() != 0 {
                scopes::close(words);
            }
        }
    }
}

/// An address just past an instruction of the calling function, or 0 where no collector runs.
#[inline(always)]
fn next_instruction() -> usize {
    let address: usize;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it only reads the program counter.
    unsafe {
        std::arch::asm!("lea {}, [rip]", out(reg) address, options(nomem, nostack, preserves_flags));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: it only reads the program counter.
    unsafe {
        std::arch::asm!("adr {}, .+4", out(reg) address, options(nomem, nostack, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    {
        address = 0;
    }
    address
}
