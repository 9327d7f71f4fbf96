//! C strings.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};

/// A `const char *` argument. Only C can make one, and it promises a null or a string that lasts
/// through the call.
#[repr(transparent)]
pub(crate) struct Text(*const c_char);

impl Text {
    #[inline(always)]
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: this is the caller's promise.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    #[inline(always)]
    pub(crate) fn optional(&self) -> Option<Cow<'_, str>> {
        let bytes = self.bytes()?;
        Some(if bytes.is_ascii() {
            // SAFETY: ASCII is UTF-8. Testing for it is several times cheaper on short names.
            Cow::Borrowed(unsafe { str::from_utf8_unchecked(bytes) })
        } else {
            String::from_utf8_lossy(bytes)
        })
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> Cow<'_, str> {
        self.optional().unwrap_or_default()
    }
}
