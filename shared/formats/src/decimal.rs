//! Exact decimal numbers, so that no weight or time passes through a float.
//!
//! `rust_decimal` would round a 64-bit sum that has a fraction, and reads no decimal comma.

const PLACES: u32 = 18;
const ONE: i128 = 10i128.pow(PLACES);
/// Places past these are often a float's noise.
pub(crate) const TRUSTED_PLACES: u8 = 9;

/// A number with 18 decimal places and a magnitude below 1.7e20.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Decimal(i128);

impl Decimal {
    pub(crate) const ZERO: Self = Self(0);

    /// Whether the text is written as a number, however large.
    pub(crate) fn is_number(text: &str) -> bool {
        DecimalText::parse(text).is_some()
    }

    /// Reads `-12`, `12.5`, `12,5` or `1.2e-3`. `None` for anything else, or out of range.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if let Ok(whole) = text.parse::<u64>() {
            return Some(whole.into());
        }
        let DecimalText { negative, whole, fraction, exponent } = DecimalText::parse(text)?;
        let kept = whole.len() as i64 + i64::from(exponent) + i64::from(PLACES);
        let mut digits = whole.bytes().chain(fraction.bytes());
        let mut value = 0i128;
        for _ in 0..kept {
            let digit = digits.next().map_or(0, |digit| digit - b'0');
            value = value.checked_mul(10)?.checked_add(digit.into())?;
        }
        Some(Self(if negative { -value } else { value }))
    }

    /// Reads a whole number in any spelling, such as a spreadsheet's `3.0`.
    pub(crate) fn whole<T: TryFrom<i128>>(text: &str) -> Option<T> {
        Self::parse(text).filter(|number| number.decimals() == 0)?.scaled_signed(0).try_into().ok()
    }

    pub(crate) fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    pub(crate) fn checked_sub(self, other: Self) -> Option<Self> {
        self.0.checked_sub(other.0).map(Self)
    }

    /// It times `10^exponent`, for exponents from -18 to 18.
    pub(crate) fn shifted(self, exponent: i8) -> Option<Self> {
        let factor = 10i128.pow(exponent.unsigned_abs().into());
        if exponent < 0 { Some(self.0 / factor) } else { self.0.checked_mul(factor) }.map(Self)
    }

    pub(crate) fn is_negative(self) -> bool {
        self.0 < 0
    }

    /// How many decimal places it takes to write it.
    pub(crate) fn decimals(self) -> u8 {
        let fraction = (self.0 % ONE).unsigned_abs() as u64;
        (0..PLACES)
            .find(|places| fraction.is_multiple_of(10u64.pow(PLACES - places)))
            .unwrap_or(PLACES) as u8
    }

    /// The most of the `wanted` places with which it fits 64 bits. Places that are not trusted are
    /// kept only while it has no more digits than a float.
    pub(crate) fn places_that_fit(self, wanted: u8) -> u8 {
        let fits = |places: &u8| {
            self.scaled(*places)
                .is_some_and(|scaled| *places <= TRUSTED_PLACES || scaled < 10u64.pow(15))
        };
        (0..=wanted).rev().find(fits).unwrap_or(0)
    }

    /// The nearest integer to it times `10^places`, for up to 18 places.
    pub(crate) fn scaled_signed(self, places: u8) -> i128 {
        let divisor = 10i128.pow(PLACES - u32::from(places));
        self.0.saturating_add(divisor / 2).div_euclid(divisor)
    }

    /// Like [`Decimal::scaled_signed`]; `None` when negative or past 64 bits.
    pub(crate) fn scaled(self, places: u8) -> Option<u64> {
        self.scaled_signed(places).try_into().ok()
    }
}

impl From<u64> for Decimal {
    fn from(whole: u64) -> Self {
        Self(i128::from(whole) * ONE)
    }
}

struct DecimalText<'a> {
    negative: bool,
    whole: &'a str,
    fraction: &'a str,
    exponent: i16,
}

impl<'a> DecimalText<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse().ok()?),
            None => (unsigned, 0i16),
        };
        let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
        let digits = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
        (digits && whole.len() + fraction.len() > 0 && exponent.unsigned_abs() <= 400)
            .then(|| Self { negative: text.starts_with('-'), whole, fraction, exponent })
    }
}

#[cfg(test)]
mod tests {
    use super::Decimal;

    #[test]
    fn reads_every_spelling_exactly() {
        for (text, places, value) in [
            ("18446744073709551615", 0, u64::MAX),
            ("1700000000000000.123", 3, 1_700_000_000_000_000_123),
            ("12,5", 1, 125),
            (".5", 1, 5),
            ("1.5E+3", 0, 1500),
            ("25e-4", 4, 25),
            ("0.30000000000000004", 9, 300_000_000),
            ("1e-400", 18, 0),
        ] {
            assert_eq!(Decimal::parse(text).unwrap().scaled(places), Some(value), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_number_or_too_large() {
        for text in ["", ".", "-", "e5", "1e", "1.2.3", "0x10", "NaN", "1e21", "1 000"] {
            assert_eq!(Decimal::parse(text), None, "{text}");
        }
    }
}
