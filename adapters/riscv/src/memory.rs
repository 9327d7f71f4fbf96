//! The guest's memory: 4 GiB of addresses, whose pages are made when they are first touched.
//!
//! CKB-VM's own memories end at 4 MiB, below where most guests are linked, and count no accesses.

use std::ops::Range;

use ckb_vm::{Bytes, Error, Memory, Register};

pub(crate) const ADDRESSES: u64 = 1 << 32;
const PAGE_BYTES: usize = 4096;
const MOST_PAGES: usize = (1 << 30) / PAGE_BYTES;

type Page = [u8; PAGE_BYTES];

pub(crate) struct PagedMemory<R> {
    /// The loads and stores of the guest's instructions so far.
    pub(crate) accesses: u64,
    pages: Vec<Option<Box<Page>>>,
    pages_made: usize,
    /// The address that `lr` reserved.
    reservation: R,
}

impl<R> PagedMemory<R> {
    #[inline]
    fn page(&mut self, address: u64) -> Result<&mut Page, Error> {
        let number = usize::try_from(address / PAGE_BYTES as u64).unwrap_or(usize::MAX);
        let Some(slot) = self.pages.get_mut(number) else { return Err(out_of_bounds(address)) };
        match slot {
            Some(page) => Ok(page),
            None if number == 0 => Err(fault(format!("it used the null address {address:#x}"))),
            None if self.pages_made == MOST_PAGES => {
                Err(fault("it used more than 1 GiB of memory".into()))
            }
            None => {
                self.pages_made += 1;
                Ok(slot.insert(Box::new([0; PAGE_BYTES])))
            }
        }
    }

    /// Calls `visit` for each page's part of some bytes, with that part's positions among them.
    fn each_part(
        &mut self,
        address: u64,
        length: usize,
        mut visit: impl FnMut(&mut [u8], Range<usize>),
    ) -> Result<(), Error> {
        let mut done = 0;
        while done < length {
            let at = address.saturating_add(done as u64);
            let rest = &mut self.page(at)?[at as usize % PAGE_BYTES..];
            let count = rest.len().min(length - done);
            visit(&mut rest[..count], done..done + count);
            done += count;
        }
        Ok(())
    }

    #[inline]
    fn read<const N: usize>(&mut self, address: u64) -> Result<[u8; N], Error> {
        if let Some(bytes) = self.page(address)?[address as usize % PAGE_BYTES..].first_chunk() {
            return Ok(*bytes);
        }
        let mut bytes = [0; N];
        self.each_part(address, N, |part, within| bytes[within].copy_from_slice(part))?;
        Ok(bytes)
    }
}

impl<R: Register> PagedMemory<R> {
    #[inline]
    fn load<const N: usize>(&mut self, address: &R) -> Result<R, Error> {
        let mut value = [0; 8];
        value[..N].copy_from_slice(&self.read::<N>(address.to_u64())?);
        self.accesses += 1;
        Ok(R::from_u64(u64::from_le_bytes(value)))
    }

    #[inline]
    fn store<const N: usize>(&mut self, address: &R, value: &R) -> Result<(), Error> {
        let (address, value) = (address.to_u64(), value.to_u64().to_le_bytes());
        match self.page(address)?[address as usize % PAGE_BYTES..].first_chunk_mut::<N>() {
            Some(bytes) => bytes.copy_from_slice(&value[..N]),
            None => self.store_bytes(address, &value[..N])?,
        }
        self.accesses += 1;
        Ok(())
    }
}

#[cold]
pub(crate) fn fault(cause: String) -> Error {
    Error::External(cause)
}

#[cold]
fn out_of_bounds(address: u64) -> Error {
    fault(format!("it used the address {address:#x}, and memory ends at 4 GiB"))
}

impl<R: Register> Memory for PagedMemory<R> {
    type REG = R;

    fn new() -> Self {
        let pages = vec![None; (ADDRESSES / PAGE_BYTES as u64) as usize];
        Self { accesses: 0, pages, pages_made: 0, reservation: R::from_u64(u64::MAX) }
    }

    fn new_with_memory(_size: usize) -> Self {
        Self::new()
    }

    fn memory_size(&self) -> usize {
        self.pages.len() * PAGE_BYTES
    }

    /// Loads a segment. New pages are zero already, so only its bytes from the file are written.
    fn init_pages(
        &mut self,
        address: u64,
        _size: u64,
        _flags: u8,
        source: Option<Bytes>,
        offset: u64,
    ) -> Result<(), Error> {
        // Only a program that is linked there may use the first page.
        if address == 0 {
            self.pages[0].get_or_insert_with(|| Box::new([0; PAGE_BYTES]));
        }
        self.store_bytes(address.saturating_add(offset), &source.unwrap_or_default())
    }

    // Pages have no permissions, so their flags are not kept.
    fn fetch_flag(&mut self, _page: u64) -> Result<u8, Error> {
        Ok(0)
    }

    fn set_flag(&mut self, _page: u64, _flag: u8) -> Result<(), Error> {
        Ok(())
    }

    fn clear_flag(&mut self, _page: u64, _flag: u8) -> Result<(), Error> {
        Ok(())
    }

    fn store_byte(&mut self, address: u64, size: u64, value: u8) -> Result<(), Error> {
        self.each_part(address, size as usize, |part, _| part.fill(value))
    }

    fn store_bytes(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.each_part(address, bytes.len(), |part, within| part.copy_from_slice(&bytes[within]))
    }

    fn load_bytes(&mut self, address: u64, size: u64) -> Result<Bytes, Error> {
        let mut bytes = Vec::new();
        self.each_part(address, size as usize, |part, _| bytes.extend_from_slice(part))?;
        Ok(bytes.into())
    }

    fn execute_load16(&mut self, address: u64) -> Result<u16, Error> {
        self.read(address).map(u16::from_le_bytes)
    }

    fn execute_load32(&mut self, address: u64) -> Result<u32, Error> {
        self.read(address).map(u32::from_le_bytes)
    }

    fn load8(&mut self, address: &R) -> Result<R, Error> {
        self.load::<1>(address)
    }

    fn load16(&mut self, address: &R) -> Result<R, Error> {
        self.load::<2>(address)
    }

    fn load32(&mut self, address: &R) -> Result<R, Error> {
        self.load::<4>(address)
    }

    fn load64(&mut self, address: &R) -> Result<R, Error> {
        self.load::<8>(address)
    }

    fn store8(&mut self, address: &R, value: &R) -> Result<(), Error> {
        self.store::<1>(address, value)
    }

    fn store16(&mut self, address: &R, value: &R) -> Result<(), Error> {
        self.store::<2>(address, value)
    }

    fn store32(&mut self, address: &R, value: &R) -> Result<(), Error> {
        self.store::<4>(address, value)
    }

    fn store64(&mut self, address: &R, value: &R) -> Result<(), Error> {
        self.store::<8>(address, value)
    }

    fn lr(&self) -> &R {
        &self.reservation
    }

    fn set_lr(&mut self, value: &R) {
        self.reservation = value.clone();
    }
}
