//! The vdso, the library that the kernel puts into every process. It has no file.
#![allow(unsafe_code)]

/// The image in this process. It is not read through `/proc/self/mem`, which belongs to root in a
/// program that was given capabilities.
pub(super) fn own_vdso() -> Option<Vec<u8>> {
    // SAFETY: this only looks up a number that the kernel gave the process.
    let start = unsafe { libc::getauxval(libc::AT_SYSINFO_EHDR) };
    let mappings = crate::procfs::mappings(std::process::id() as i32);
    let mapping = mappings.iter().find(|mapping| mapping.addresses.start == start)?;
    let length = (mapping.addresses.end - start) as usize;
    // SAFETY: the kernel keeps the whole image mapped, readable and unchanged while we live.
    Some(unsafe { std::slice::from_raw_parts(start as *const u8, length) }.into())
}
