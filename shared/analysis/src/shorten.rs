//! Names that are too long for a line.

use std::borrow::Cow;

/// The most characters of a name in a printed table or a message.
const LONGEST: usize = 160;

/// A name that fits a line. Its most deeply nested arguments give way first, and then its middle.
pub fn shortened(name: &str) -> Cow<'_, str> {
    shortened_to(name, LONGEST)
}

/// The same, to at most `longest` characters.
pub fn shortened_to(name: &str, longest: usize) -> Cow<'_, str> {
    let fits = |text: &str| text.chars().nth(longest).is_none();
    if fits(name) {
        return name.into();
    }
    let mut short = String::new();
    for levels in (0..4).rev() {
        short = with_levels(name, levels);
        if fits(&short) {
            return short.into();
        }
    }
    let (length, half) = (short.chars().count(), (longest - 1) / 2);
    let (start, end) = (short.chars().take(half), short.chars().skip(length - half));
    start.chain(['…']).chain(end).collect::<String>().into()
}

/// The name with `…` for all that is inside more than `levels` brackets.
fn with_levels(name: &str, levels: usize) -> String {
    let (mut short, mut depth, mut previous) = (String::new(), 0usize, ' ');
    for character in name.chars() {
        if character == ')' || character == '>' && previous != '-' {
            depth = depth.saturating_sub(1);
        }
        if depth <= levels {
            short.push(character);
        } else if !short.ends_with('…') {
            short.push('…');
        }
        depth += usize::from(matches!(character, '<' | '('));
        previous = character;
    }
    short
}
