//! Dividing amounts among claims, such as a function's cost among its callers.

use perfolio_analysis::OrderByKey;

/// Claims on amounts that are still to come. Each has a weight, and is met once it has got as much.
pub(super) struct Claims {
    weights: Vec<u64>,
    /// What each has yet to get.
    open: Vec<u64>,
    open_total: u128,
    /// The claims before this one are met.
    first_open: usize,
}

impl Claims {
    /// No weight may be zero. Dividing is quickest with the heaviest first.
    pub(super) fn new(weights: Vec<u64>) -> Self {
        let open_total = sum(&weights);
        Self { open: weights.clone(), weights, open_total, first_open: 0 }
    }

    /// Opens all claims again, wide enough for `amount`. A file's figures need not add up.
    fn reopen(&mut self, amount: u64) {
        let times = u128::from(amount).div_ceil(sum(&self.weights)) as u64;
        self.open = self.weights.iter().map(|weight| weight.saturating_mul(times)).collect();
        (self.open_total, self.first_open) = (sum(&self.open), 0);
    }

    fn give(&mut self, claim: usize, amount: u64, parts: &mut Vec<(usize, u64)>) {
        self.open[claim] -= amount;
        self.open_total -= u128::from(amount);
        while self.open.get(self.first_open) == Some(&0) {
            self.first_open += 1;
        }
        parts.push((claim, amount));
    }
}

fn sum(amounts: &[u64]) -> u128 {
    amounts.iter().map(|amount| u128::from(*amount)).sum()
}

/// Divides amounts in proportion, but into few parts.
///
/// A claim whose share is a *grain* or more gets that share. What is left goes whole to one of the
/// others, drawn by lot with chances in proportion. Many small amounts thus add up as if each had
/// been divided. The lots are the same in every import.
pub(super) struct Divider {
    grain: u64,
    /// How many more claims it may look at. After that it fills them in their order.
    work_left: u64,
    last_lot: u64,
}

impl Divider {
    pub(super) fn new(grain: u64, work: u64) -> Self {
        Self { grain: grain.max(1), work_left: work, last_lot: 0 }
    }

    pub(super) fn has_work_left(&self) -> bool {
        self.work_left > 0
    }

    /// Positions of claims with their parts, which add up to `amount`. There must be a claim.
    pub(super) fn divide(&mut self, mut amount: u64, claims: &mut Claims) -> Vec<(usize, u64)> {
        let mut parts = Vec::new();
        while amount > 0 {
            if claims.open_total == 0 {
                claims.reopen(amount);
                self.spend(claims.open.len());
            }
            let fitting = claims.open_total.min(amount.into()) as u64;
            self.divide_fitting(fitting, claims, &mut parts);
            amount -= fitting;
        }
        parts.order_by(Ord::cmp);
        parts.dedup_by(|later, earlier| {
            let is_same_claim = later.0 == earlier.0;
            if is_same_claim {
                earlier.1 += later.1;
            }
            is_same_claim
        });
        parts
    }

    fn divide_fitting(&mut self, amount: u64, claims: &mut Claims, parts: &mut Vec<(usize, u64)>) {
        let (mut left, total) = (amount, claims.open_total);
        // The claims that got their share are in `parts` from here on, in ascending order.
        let (first_served, mut unserved_total) = (parts.len(), total);
        if amount >= self.grain && self.has_work_left() {
            self.spend(claims.open.len() - claims.first_open);
            for claim in claims.first_open..claims.open.len() {
                let open = u128::from(claims.open[claim]);
                let share = (u128::from(amount) * open / total) as u64;
                if share >= self.grain {
                    claims.give(claim, share, parts);
                    left -= share;
                    unserved_total -= open;
                }
            }
        }
        let served = first_served..parts.len();
        while left > 0 {
            let claim = if unserved_total > 0 && self.has_work_left() {
                let claim = self.draw(claims, unserved_total, &parts[served.clone()]);
                unserved_total -= u128::from(claims.open[claim]);
                claim
            } else {
                claims.first_open
            };
            let part = left.min(claims.open[claim]);
            claims.give(claim, part, parts);
            left -= part;
        }
    }

    /// One of the open claims that are not `served`. Those have `total` open.
    fn draw(&mut self, claims: &Claims, total: u128, served: &[(usize, u64)]) -> usize {
        // Steps of the golden ratio spread evenly. The product is the lot's fraction of `total`.
        self.last_lot = self.last_lot.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut lot = (total * u128::from(self.last_lot >> 40)) >> 24;
        for claim in claims.first_open..claims.open.len() {
            self.spend(1);
            if served.binary_search_by_key(&claim, |(served, _)| *served).is_err() {
                match lot.checked_sub(claims.open[claim].into()) {
                    Some(rest) => lot = rest,
                    None => return claim,
                }
            }
        }
        claims.first_open
    }

    pub(super) fn spend(&mut self, work: usize) {
        self.work_left = self.work_left.saturating_sub(work as u64);
    }
}
