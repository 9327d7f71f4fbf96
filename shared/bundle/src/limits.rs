//! How much a bundle may hold, and how new it may be.

/// The format that this crate writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;
/// The most frames in one stack.
pub const MAX_STACK_DEPTH: usize = 100_000;
/// The most bytes in one name.
pub const MAX_NAME_BYTES: usize = 1 << 20;
/// The most bytes of machine code in one function.
pub const MAX_CODE_BYTES: usize = 4 << 20;
/// The most bytes that a bundle's sections may hold once decompressed.
pub const MAX_DECOMPRESSED_BYTES: u64 = 2 << 30;
