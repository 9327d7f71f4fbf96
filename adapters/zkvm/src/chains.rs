//! The chains of calls that have been seen, as a prefix tree.
//!
//! A *site* is a call instruction, and a *chain* is the sites of the calls that are open, outermost
//! first. Recursion can make a new chain with every call: `fib` calls itself from two sites, so it has
//! 2^n chains of depth n. The first thousand recursive chains are therefore kept whole, and later ones
//! are *folded*: a call goes back to an earlier point of its chain that ends in the same site.
//!
//! ```text
//! main a b a  +  b   becomes   main a b      it has the same sites
//! main a b    +  a   becomes   main a b a    folding to `main a` would lose b
//! ```
//!
//! Folding never drops a site, so the total of every function and every line stays exact.

use hashbrown::HashMap;

use crate::program::{InstructionId, OUTSIDE};

/// A position in [`Chains::list`]. A chain comes after its parent.
pub(crate) type ChainId = u32;

/// No call is open.
pub(crate) const EMPTY: ChainId = 0;
/// Which calls are open is not known.
pub(crate) const CUT: ChainId = 1;

const WHOLE_RECURSIVE_CHAINS: u32 = 1000;
/// A longer chain is cut. Only a guest with thousands of sites in one stack has one.
const MOST_SITES: u32 = 4000;

#[derive(Clone, Copy)]
pub(crate) struct Chain {
    pub(crate) parent: ChainId,
    /// The innermost call.
    pub(crate) site: InstructionId,
    sites: u32,
    distinct_sites: u32,
}

pub(crate) struct Chains {
    pub(crate) list: Vec<Chain>,
    pub(crate) has_folded: bool,
    extended: HashMap<(ChainId, InstructionId), ChainId>,
    recursive_chains: u32,
}

impl Chains {
    pub(crate) fn new() -> Self {
        let root = Chain { parent: EMPTY, site: OUTSIDE, sites: 0, distinct_sites: 0 };
        Self {
            list: vec![root; 2],
            has_folded: false,
            extended: HashMap::new(),
            recursive_chains: 0,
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
        let Chain { sites, distinct_sites, .. } = self.list[parent as usize];
        let (mut is_recursive, mut folded) = (false, None);
        let mut earlier = parent;
        while earlier > CUT {
            let chain = self.list[earlier as usize];
            if chain.site == site {
                is_recursive = true;
                if chain.distinct_sites == distinct_sites {
                    folded = Some(earlier);
                }
            }
            earlier = chain.parent;
        }
        if let Some(folded) = folded
            && self.recursive_chains >= WHOLE_RECURSIVE_CHAINS
        {
            self.has_folded = true;
            return folded;
        }
        if sites == MOST_SITES {
            return CUT;
        }
        self.recursive_chains += u32::from(is_recursive);
        let distinct_sites = distinct_sites + u32::from(!is_recursive);
        self.list.push(Chain { parent, site, sites: sites + 1, distinct_sites });
        self.list.len() as ChainId - 1
    }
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
        for path in 0..3_u32.pow(9) {
            let (mut chain, mut open) = (EMPTY, BTreeSet::new());
            for depth in 0..9 {
                let site = 1 + path / 3_u32.pow(depth) % 3;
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
