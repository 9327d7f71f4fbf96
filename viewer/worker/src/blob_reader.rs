//! Reading a file a slice at a time, so that it is never in memory whole.

use std::io::{Error, Read, Result};

use js_sys::{Array, Uint8Array};
use perfolio_viewer_protocol::PROGRESS_ID;
use web_sys::{Blob, FileReaderSync};

/// Each slice is a round trip to the browser's main process, so slices are large.
const SLICE_BYTES: f64 = (8 << 20) as f64;

pub(crate) struct BlobReader<'a> {
    blob: &'a Blob,
    /// The bytes of earlier files, which count toward the progress; `None` reports none.
    done_before: Option<f64>,
    fetched: f64,
    slice: Uint8Array,
    used: u32,
}

impl<'a> BlobReader<'a> {
    pub(crate) fn new(blob: &'a Blob, done_before: Option<f64>) -> Self {
        Self { blob, done_before, fetched: 0.0, slice: Uint8Array::new_with_length(0), used: 0 }
    }

    pub(crate) fn read_all(blob: &Blob) -> std::result::Result<Vec<u8>, String> {
        let mut bytes = Vec::with_capacity(blob.size() as usize);
        BlobReader::new(blob, None).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        Ok(bytes)
    }

    fn fetch(&mut self) -> Result<()> {
        if let Some(done) = self.done_before {
            crate::post(&Array::of2(&PROGRESS_ID.into(), &(done + self.fetched).into()));
        }
        let slice = self.blob.slice_with_f64_and_f64(self.fetched, self.fetched + SLICE_BYTES);
        let bytes = slice.and_then(|slice| FileReaderSync::new()?.read_as_array_buffer(&slice));
        let bytes = bytes.map_err(|_| {
            Error::other("the browser cannot read it; it may be a folder, or have changed or moved")
        })?;
        (self.slice, self.used) = (Uint8Array::new(&bytes), 0);
        self.fetched += f64::from(self.slice.length());
        Ok(())
    }
}

impl Read for BlobReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        if self.used == self.slice.length() {
            self.fetch()?;
        }
        let count = buffer.len().min((self.slice.length() - self.used) as usize);
        let end = self.used + count as u32;
        self.slice.subarray(self.used, end).copy_to(&mut buffer[..count]);
        self.used = end;
        Ok(count)
    }
}
