//! The callsites, by the name and id that Wyvern passes on each call, and by a number.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::{Mutex, PoisonError};

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use perfolio_instrument::Callsite;

/// The caller's name, the id and the number of arguments.
type Key<'a> = (&'a [u8], i64, usize);

pub(crate) struct Site {
    /// From 1.
    pub(crate) number: u32,
    pub(crate) callsite: Callsite,
    caller: Box<[u8]>,
    id: i64,
    arguments: usize,
}

impl Site {
    fn key(&self) -> Key<'_> {
        (&self.caller, self.id, self.arguments)
    }
}

struct Sites {
    by_key: HashTable<&'static Site>,
    by_number: Vec<Option<&'static Site>>,
}

static ALL: Mutex<Sites> = Mutex::new(Sites::new());

thread_local! {
    /// Those that this thread has used, which it then finds without the lock.
    static USED: RefCell<Sites> = const { RefCell::new(Sites::new()) };
}

fn hash(key: Key<'_>) -> u64 {
    FixedState::default().hash_one(key)
}

impl Sites {
    const fn new() -> Self {
        Self { by_key: HashTable::new(), by_number: Vec::new() }
    }

    fn with_key(&self, key: Key<'_>) -> Option<&'static Site> {
        self.by_key.find(hash(key), |site| site.key() == key).copied()
    }

    fn with_number(&self, number: u32) -> Option<&'static Site> {
        *self.by_number.get(number as usize)?
    }

    fn insert(&mut self, site: &'static Site) -> &'static Site {
        let at = site.number as usize;
        self.by_number.resize(self.by_number.len().max(at + 1), None);
        self.by_number[at] = Some(site);
        self.by_key.insert_unique(hash(site.key()), site, |site| hash(site.key()));
        site
    }

    fn create(&mut self, (caller, id, arguments): Key<'_>) -> &'static Site {
        let callsite = Callsite::named(String::from_utf8_lossy(caller), id, arguments);
        let number = self.by_key.len() as u32 + 1;
        self.insert(Box::leak(Box::new(Site {
            number,
            callsite,
            caller: caller.into(),
            id,
            arguments,
        })))
    }
}

/// Makes the site if it is new.
pub(crate) fn with_key(key: Key<'_>) -> Option<&'static Site> {
    used(|sites| sites.with_key(key))
        .or_else(|| from_all(|all| Some(all.with_key(key).unwrap_or_else(|| all.create(key)))))
}

pub(crate) fn with_number(number: u32) -> Option<&'static Site> {
    used(|sites| sites.with_number(number)).or_else(|| from_all(|all| all.with_number(number)))
}

/// Handlers of `atexit` run after the thread's table is gone, and find nothing here.
fn used(find: impl FnOnce(&mut Sites) -> Option<&'static Site>) -> Option<&'static Site> {
    USED.try_with(|used| find(&mut used.borrow_mut())).ok()?
}

fn from_all(find: impl FnOnce(&mut Sites) -> Option<&'static Site>) -> Option<&'static Site> {
    let site = find(&mut ALL.lock().unwrap_or_else(PoisonError::into_inner))?;
    used(|sites| Some(sites.insert(site)));
    Some(site)
}
