//! From the caller's name and the id that Wyvern passes on each call to a [`Callsite`].

use std::cell::RefCell;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use perfolio_instrument::Callsite;

/// The caller's name, the id and the number of arguments.
type Key<'a> = (&'a [u8], i64, usize);

struct Site {
    caller: Box<[u8]>,
    id: i64,
    arguments: usize,
    callsite: Callsite,
}

impl Site {
    fn new((caller, id, arguments): Key<'_>) -> Self {
        let callsite = Callsite::named(String::from_utf8_lossy(caller), id, arguments);
        Self { caller: caller.into(), id, arguments, callsite }
    }

    fn key(&self) -> Key<'_> {
        (&self.caller, self.id, self.arguments)
    }
}

thread_local! {
    static KNOWN: RefCell<HashTable<Site>> = const { RefCell::new(HashTable::new()) };
}

pub(crate) fn begin(key: Key<'_>) {
    let hash = |key: Key<'_>| FixedState::default().hash_one(key);
    let begun = KNOWN.try_with(|known| {
        // An instrumented allocator may call in while the table grows.
        let Ok(mut known) = known.try_borrow_mut() else { return };
        let entry = known.entry(hash(key), |site| site.key() == key, |site| hash(site.key()));
        entry.or_insert_with(|| Site::new(key)).get().callsite.begin();
    });
    if begun.is_err() {
        // Handlers of `atexit` run after the thread's table is gone.
        Site::new(key).callsite.begin();
    }
}
