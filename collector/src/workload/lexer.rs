//! From text to tokens.

use perfolio_instrument::pass;

use super::syntax::Error;

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) line: u32,
}

pub(super) fn lex(source: &str) -> Result<Vec<Token<'_>>, Error> {
    let _pass = pass("lex");
    let mut tokens = Vec::new();
    for (line, text) in (1..).zip(source.lines()) {
        let mut rest = text.trim_ascii_start();
        while !rest.is_empty() && !rest.starts_with('#') {
            let length = token_length(rest.as_bytes())
                .ok_or_else(|| format!("line {line}: no token starts {rest:?}"))?;
            tokens.push(Token { text: &rest[..length], line });
            rest = rest[length..].trim_ascii_start();
        }
    }
    Ok(tokens)
}

fn token_length(text: &[u8]) -> Option<usize> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    match text {
        [b'=', b'=', ..] => Some(2),
        [first, ..] if is_word(first) => Some(text.iter().take_while(|byte| is_word(byte)).count()),
        [first, ..] if b"(){},;=<+-*/%".contains(first) => Some(1),
        _ => None,
    }
}
