//! What the recorder needs from a processor.

/// framehop needs a value for every register, and gets this for one that is not known. It is below
/// every stack and all code, so a step that relies on it fails. Zero would mean "outermost frame".
const UNKNOWN: u64 = 8;

/// The registers from which a stack is walked.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Registers {
    pub(crate) pc: u64,
    pub(crate) sp: u64,
    /// The frame pointer. A source may be unable to read it; the walk then learns it from the
    /// first frame that has saved it.
    pub(crate) fp: Option<u64>,
    /// The link register, on architectures that have one.
    #[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
    pub(crate) lr: Option<u64>,
}

pub(super) fn to_framehop(register: Option<u64>) -> u64 {
    register.unwrap_or(UNKNOWN)
}

pub(super) fn from_framehop(register: u64) -> Option<u64> {
    (register != UNKNOWN).then_some(register)
}

pub(crate) trait Architecture {
    /// The registers, as framehop wants them.
    type State;
    type Cache: Default;
    type Unwinder: Default
        + framehop::Unwinder<
            UnwindRegs = Self::State,
            Cache = Self::Cache,
            Module = framehop::Module<Vec<u8>>,
        >;

    /// As `uname` has it.
    const NAME: &str;
    /// The registers to ask `perf_event` for.
    const REGISTER_MASK: u64;

    /// `get` gives a register by its number in `perf_event`.
    fn registers(get: impl Fn(u64) -> Option<u64>) -> Option<Registers>;
    /// `address_mask` has the bits of a return address that are not a signature.
    fn start(registers: Registers, address_mask: u64) -> Self::State;
    /// The registers of the caller that one step has reached.
    fn reached(pc: u64, state: &Self::State) -> Registers;

    /// The interrupted code's registers, if the frame at `sp` is a signal handler's caller.
    fn interrupted(_sp: u64, _read: impl FnMut(u64) -> Option<u64>) -> Option<Registers> {
        None
    }
}
