//! The operations of a virtual machine.

use std::borrow::Cow;

use perfolio_instrument_layout::v1::instrument::GUEST;

use crate::id::Id;
use crate::keys::Key;
use crate::recording::cursor;
use crate::{switch, thread};

/// An operation of a virtual machine. Keep it in a `static` or a table; ops of one name add up.
///
/// It is charged to the thread's [`guest`](crate::guest) stack, or to `<unknown>` when that is empty.
///
/// ```
/// use perfolio_instrument::Op;
///
/// static OPS: [Op; 2] = [Op::new("push"), Op::new("add")];
///
/// for opcode in [0, 0, 1] {
///     OPS[opcode].count();
/// }
/// ```
#[derive(Debug)]
pub struct Op {
    name: Cow<'static, str>,
    id: Id,
}

impl Op {
    /// An op for a `static`.
    ///
    /// Cost: none.
    pub const fn new(name: &'static str) -> Self {
        Self { name: Cow::Borrowed(name), id: Id::new() }
    }

    /// An op whose name is made at run time. Make it once: the first count of each `Op` takes a lock.
    ///
    /// Cost: owning the name.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: Cow::Owned(name.into()), id: Id::new() }
    }

    /// Counts one execution.
    ///
    /// Cost: an indexed increment.
    #[inline(always)]
    pub fn count(&self) {
        self.add(1);
    }

    /// Charges a cost, in the unit given to [`guest::set_unit`](crate::guest::set_unit).
    ///
    /// Cost: an indexed addition.
    #[inline(always)]
    pub fn add(&self, weight: u64) {
        if switch::may_be_on(GUEST) && !cursor::with(|at| at.try_count(self.id.get(), weight)) {
            self.add_first(weight);
        }
    }

    #[cold]
    fn add_first(&self, weight: u64) {
        thread::with(GUEST, |thread| {
            let id = self.id.assign(|| Key::Op(self.name.to_string()));
            thread.guest.count_first(id, weight, &mut thread.log);
        });
    }
}

/// For Perfolio's C library, whose handle of an op is its id. These are not promised.
#[doc(hidden)]
impl Op {
    pub fn id_of(name: &str) -> usize {
        let key = Key::Op(name.to_owned());
        thread::lock_process(|process| process.ids.of(key)) as usize
    }

    #[inline(always)]
    pub fn add_by_id(id: usize, weight: u64) {
        #[cold]
        #[inline(never)]
        fn add_first(id: usize, weight: u64) {
            thread::with(GUEST, |thread| thread.guest.count_first(id, weight, &mut thread.log));
        }
        if switch::may_be_on(GUEST) && !cursor::with(|at| at.try_count(id, weight)) {
            add_first(id, weight);
        }
    }
}
