//! Numbers as people read them.

use perfolio_bundle::Unit;

/// What stands for a value that was not measured.
pub const NOT_MEASURED: &str = "–";

/// An integer with thousands separators: `1,234,567`.
pub fn count(value: u64) -> String {
    let digits = value.to_string();
    let mut text = String::with_capacity(digits.len() + digits.len() / 3);
    for (at, digit) in digits.chars().enumerate() {
        if at > 0 && (digits.len() - at).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A count and its noun: `1 sample`, `2,000 samples`, `3 passes`.
pub fn counted(value: u64, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{} {noun}{}", count(value), if value == 1 { "" } else { ending })
}

/// A time to three digits: `12.3 ms`.
pub fn duration(nanoseconds: u64) -> String {
    measure(nanoseconds as f64, &Unit::nanoseconds())
}

/// A size to three digits: `1.20 MB`.
pub fn bytes(value: u64) -> String {
    measure(value as f64, &Unit::new("bytes"))
}

/// A stored value for a table cell: times, sizes and energies scaled, other units exact and bare.
pub fn amount(value: u64, unit: &Unit) -> String {
    if scale(unit).is_some() {
        return measure(value as f64, unit);
    }
    let (whole, fraction) = split(value, unit);
    count(whole) + &fraction
}

/// [`amount`] for a sentence, with the unit's name where it is bare: `4,087 cycles`.
pub fn amount_with_unit(value: u64, unit: &Unit) -> String {
    match scale(unit).is_some() || unit.name == "count" || unit.name.is_empty() {
        true => amount(value, unit),
        false => format!("{} {}", amount(value, unit), unit.name),
    }
}

/// A stored value with every digit and no separator, for other programs to read.
pub fn exact(value: u64, unit: &Unit) -> String {
    let (whole, fraction) = split(value, unit);
    format!("{whole}{fraction}")
}

/// Like [`amount`], for a mean or a difference of stored values.
pub fn measure(stored: f64, unit: &Unit) -> String {
    let sign = if stored < 0.0 { "-" } else { "" };
    let mut value = unit.real(stored.abs());
    let Some(names) = scale(unit) else {
        let whole = value >= 100.0 || value.fract() == 0.0;
        return format!(
            "{sign}{}",
            if whole { count(value.round() as u64) } else { three_digits(value) }
        );
    };
    let mut step = 0;
    while value >= 999.5 && step + 1 < names.len() {
        value /= 1000.0;
        step += 1;
    }
    let digits =
        if step == 0 && value.fract() == 0.0 { count(value as u64) } else { three_digits(value) };
    format!("{sign}{digits} {}", names[step])
}

/// [`measure`] with its sign: `+1.20 ms`.
pub fn difference(stored: f64, unit: &Unit) -> String {
    format!("{}{}", if stored > 0.0 { "+" } else { "" }, measure(stored, unit))
}

/// A number to three digits, or whole when it has more.
pub fn three_digits(value: f64) -> String {
    match value.abs() {
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}

/// A part of a whole, from 0 to 1; 0 when there is no whole.
pub fn share(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// A share as a percentage, in which something is never shown as nothing: `12.3%`, `<0.1%`.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0%".into(),
        100.0 => "100%".into(),
        0.0..0.05 => "<0.1%".into(),
        value => format!("{value:.1}%"),
    }
}

/// A relative change with its sign: `+12.3%`.
pub fn change(relative: f64) -> String {
    if relative == 0.0 { "0%".into() } else { format!("{:+.1}%", relative * 100.0) }
}

/// The name of a callsite.
pub fn callsite(caller: &str, id: i64) -> String {
    format!("{caller}, call {id}")
}

/// A value, with `≥` before it if it is only a part of the true one.
pub fn at_least(is_partial: bool, value: String) -> String {
    if is_partial { format!("≥ {value}") } else { value }
}

/// The last part of a path or address.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

/// A command line, with quotes where a shell would need them.
pub fn command_line(words: &[String]) -> String {
    let quoted = |word: &String| {
        let plain = !word.is_empty()
            && word.chars().all(|c| c.is_alphanumeric() || "+,-./:=@_%".contains(c));
        // Imported files give the whole line as one word.
        if plain || words.len() == 1 {
            word.clone()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

fn scale(unit: &Unit) -> Option<&'static [&'static str]> {
    match unit.name.as_str() {
        "nanoseconds" => Some(&["ns", "µs", "ms", "s"]),
        "bytes" => Some(&["B", "kB", "MB", "GB", "TB"]),
        "microjoules" => Some(&["µJ", "mJ", "J", "kJ"]),
        _ => None,
    }
}

/// The whole part, and the decimals with their point and without trailing zeros.
fn split(value: u64, unit: &Unit) -> (u64, String) {
    let decimals = unit.decimals.min(Unit::MAX_DECIMALS);
    let one = 10u64.pow(decimals.into());
    let fraction = format!(".{:0width$}", value % one, width = decimals.into());
    (value / one, fraction.trim_end_matches('0').trim_end_matches('.').into())
}
