//! The chains of calls that have been seen, as a prefix tree.
//!
//! A *site* is a call instruction, and a *chain* is the sites of the calls that are open, outermost
//! first. Recursion can make a new chain with every call: `fib` calls itself from two sites, so it has
//! 2^n chains of depth n. Call two chains *alike* if they have the same set of sites and end in the
//! same one. A thousand chains that are like an earlier one are kept whole. Later ones are *folded*:
//! the earlier chain stands in for them.
//!
//! ```text
//! main a b a b   folds to   main a b
//! main b b a b   folds to   main a b
//! main a b a     does not fold to `main a`, which lacks b
//! ```
//!
//! Folding neither drops nor adds a site, so the total of every function and every line stays exact.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use hashbrown::HashMap;

use crate::program::{InstructionId, OUTSIDE};

/// A position in [`Chains::list`]. A chain comes after its parent.
pub(crate) type ChainId = u32;

/// No call is open.
pub(crate) const EMPTY: ChainId = 0;
/// Which calls are open is not known.
pub(crate) const CUT: ChainId = 1;

const MOST_ALIKE: u32 = 1000;
/// A longer chain is cut. Only a guest with thousands of sites in one stack has one.
const MOST_SITES: u32 = 4000;

/// Stands for a set of sites: the XOR of their hashes, which is too wide for two sets to share.
type SetOfSites = u128;

#[derive(Clone, Copy)]
pub(crate) struct Chain {
    pub(crate) parent: ChainId,
    /// The innermost call.
    pub(crate) site: InstructionId,
    sites: u32,
    set: SetOfSites,
}

pub(crate) struct Chains {
    pub(crate) list: Vec<Chain>,
    pub(crate) has_folded: bool,
    extended: HashMap<(ChainId, InstructionId), ChainId>,
    /// The first chain with each set of sites and innermost site.
    first_alike: HashMap<(SetOfSites, InstructionId), ChainId>,
    alike_count: u32,
}

impl Chains {
    pub(crate) fn new() -> Self {
        let root = Chain { parent: EMPTY, site: OUTSIDE, sites: 0, set: 0 };
        // A cut chain is like no whole one.
        let cut = Chain { set: hash(InstructionId::MAX), ..root };
        Self {
            list: vec![root, cut],
            has_folded: false,
            extended: HashMap::new(),
            first_alike: HashMap::new(),
            alike_count: 0,
        }
    }

    /// The chain that a call from `site` makes of `chain`, if it has been asked for before.
    pub(crate) fn known(&self, chain: ChainId, site: InstructionId) -> Option<ChainId> {
        self.extended.get(&(chain, site)).copied()
    }

    /// Makes the chain that is not yet [known](Self::known).
    pub(crate) fn extend(&mut self, chain: ChainId, site: InstructionId) -> ChainId {
        let extended = self.fold_or_add(chain, site);
        self.extended.insert((chain, site), extended);
        extended
    }

    fn fold_or_add(&mut self, parent: ChainId, site: InstructionId) -> ChainId {
        let Chain { sites, mut set, .. } = self.list[parent as usize];
        if !self.has_site(parent, site) {
            set ^= hash(site);
        }
        let alike = self.first_alike.get(&(set, site)).copied();
        if let Some(alike) = alike
            && self.alike_count == MOST_ALIKE
        {
            self.has_folded = true;
            return alike;
        }
        if sites == MOST_SITES {
            return CUT;
        }
        let new = self.list.len() as ChainId;
        self.list.push(Chain { parent, site, sites: sites + 1, set });
        if alike.is_some() {
            self.alike_count += 1;
        } else {
            self.first_alike.insert((set, site), new);
        }
        new
    }

    fn has_site(&self, mut chain: ChainId, site: InstructionId) -> bool {
        while chain > CUT && self.list[chain as usize].site != site {
            chain = self.list[chain as usize].parent;
        }
        chain > CUT
    }
}

fn hash(site: InstructionId) -> SetOfSites {
    let half = |seed: u8| BuildHasherDefault::<DefaultHasher>::new().hash_one((seed, site));
    u128::from(half(0)) << 64 | u128::from(half(1))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn sites(chains: &Chains, mut chain: ChainId) -> BTreeSet<InstructionId> {
        let mut sites = BTreeSet::new();
        while chain > CUT {
            sites.insert(chains.list[chain as usize].site);
            chain = chains.list[chain as usize].parent;
        }
        sites
    }

    #[test]
    fn folding_keeps_every_site_and_the_innermost_one_last() {
        let mut chains = Chains::new();
        for path in 0..5_u32.pow(7) {
            let (mut chain, mut open) = (EMPTY, BTreeSet::new());
            for depth in 0..7 {
                let site = 1 + path / 5_u32.pow(depth) % 5;
                chain = chains.known(chain, site).unwrap_or_else(|| chains.extend(chain, site));
                open.insert(site);
                assert_eq!(chains.list[chain as usize].site, site);
                assert_eq!(sites(&chains, chain), open);
            }
        }
        assert!(chains.has_folded);
        assert!(
            chains.list.len() < 3000,
            "{} of the 29,523 that were asked for",
            chains.list.len()
        );
    }
}
