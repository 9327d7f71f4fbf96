//! Links that carry their own data: a bundle, in URL-safe Base64, under the fragment's `data` key.
//!
//! ```text
//! PAGE#VIEW&data=BASE64Z
//! PAGE#VIEW&compare-data=BASE64Z&data=BASE64Z
//! ```
//!
//! `data` comes last, so that a cut cannot go unnoticed.
//!
//! A link opens in every later release. It has no version but that of the bundle inside, and grows
//! as that does: a viewer passes over sections and keys that it does not know, and says so when the
//! format is newer than its own. Another encoding would need a key other than `data`.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use perfolio_analysis::diff::Comparison;
use perfolio_analysis::{Abridger, Session, View, units};
use perfolio_bundle::{Bundle, Effort};

/// The characters that fit a GitHub comment, which is the default.
pub const COMMENT_CHARS: usize = 60_000;
/// The most characters in any link.
pub const MAX_CHARS: usize = 1_000_000;

/// Keeps a program that finds links in text from dropping a final `-` or `_` as punctuation.
const LAST: char = 'Z';
/// No bundle with more stacks than this many per character can fit, so none is tried.
const STACKS_PER_CHAR: usize = 8;
/// The same for the bytes of names.
const TEXT_BYTES_PER_CHAR: usize = 100;

/// Repeats stay apart if that leaves room for this much detail.
const LEAST_DETAIL_OF_REPEATS: usize = 32;

/// Why a link could not be made or opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(
        "the link needs at least {} characters and may have {}: allow more, leave out source \
         text, or share a file",
        units::count(*needed as u64), units::count(*allowed as u64)
    )]
    TooLong { needed: usize, allowed: usize },
    #[error(
        "this link was cut short, as chat programs do to long ones: ask for a shorter link, or \
         for the file"
    )]
    Cut,
    #[error(
        "`{0}` is not the address of a viewer: it must look like https://example.org/perfolio/"
    )]
    NoViewer(String),
    #[error("this link is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    Bundle(#[from] perfolio_bundle::Error),
}

/// A link, and what had to go to make it fit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// The whole link.
    pub url: String,
    /// What was left out, which the receiver is told too; `None` when nothing was.
    pub left_out: Option<String>,
}

/// Makes a link of at most `max_chars` that opens on the default view. `page` is the viewer's address.
pub fn encode(session: &Session, page: &str, max_chars: usize) -> Result<Link, Error> {
    match whole(&[session.bundle()], page, max_chars) {
        Err(Error::TooLong { .. }) => {}
        link => return link,
    }
    let view = View::default();
    match session.bundle().compared_sides() {
        Some([before, after]) => {
            let comparison =
                Comparison::new(&before, &after).map_err(perfolio_bundle::Error::from)?;
            folded(Subject::Both(&comparison), view, page, max_chars)
        }
        None => folded(Subject::One(session), view, page, max_chars),
    }
}

/// Makes a link that holds all of one bundle, or of the two of a comparison.
///
/// `page` is the viewer's address, with the view's state as its fragment if there is any.
pub fn whole(sides: &[&Bundle], page: &str, max_chars: usize) -> Result<Link, Error> {
    let allowed = max_chars.min(MAX_CHARS);
    let stacks: usize = sides.iter().map(|side| side.tables().stack_count()).sum();
    let text: usize = sides.iter().flat_map(|side| side.tables().strings()).map(str::len).sum();
    let needed = (stacks / STACKS_PER_CHAR).max(text / TEXT_BYTES_PER_CHAR);
    if needed > allowed {
        return Err(Error::TooLong { needed, allowed });
    }
    let mut url = page.to_owned();
    for (key, side) in ["data", "compare-data"].into_iter().zip(sides).rev() {
        url = with_data(&url, key, side)?;
    }
    if url.len() > allowed {
        return Err(Error::TooLong { needed: url.len(), allowed });
    }
    Ok(Link { url, left_out: None })
}

/// What a link is of.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// One bundle.
    One(&'a Session),
    /// Both sides of a comparison.
    Both(&'a Comparison),
}

/// Makes a link that leaves out what it must to fit, and keeps what `view` shows.
pub fn folded(
    subject: Subject,
    mut view: View,
    page: &str,
    max_chars: usize,
) -> Result<Link, Error> {
    let allowed = max_chars.min(MAX_CHARS);
    let fit = |view: &View| {
        let mut abridger = match subject {
            Subject::One(session) => Abridger::new(session, view),
            Subject::Both(comparison) => Abridger::of_comparison(comparison, view),
        };
        if abridger.keep_repeats(true)
            && let Ok((detail, link)) =
                largest_fit(|detail| abridged(page, &abridger, detail), allowed)
            && (detail >= LEAST_DETAIL_OF_REPEATS || abridger.keeps_all_frames(detail))
        {
            return Ok(link);
        }
        abridger.keep_repeats(false);
        Ok(largest_fit(|detail| abridged(page, &abridger, detail), allowed)?.1)
    };
    let is_too_long = |link: &Result<Link, Error>| matches!(link, Err(Error::TooLong { .. }));
    let mut link = fit(&view);
    // Functions that are called from everywhere may not fit with their exact totals.
    if is_too_long(&link) && !std::mem::take(&mut view.pinned).is_empty() {
        link = fit(&view);
    }
    if is_too_long(&link) && !std::mem::take(&mut view.zoom).is_empty() {
        view.span = None;
        let tell = |rest: String| format!("The zoomed frame lies too deep for this size. {rest}");
        link = fit(&view).map(|link| Link { left_out: link.left_out.map(tell), ..link });
    }
    link
}

fn with_data(page: &str, key: &str, bundle: &Bundle) -> Result<String, Error> {
    let joint = match page.split_once('#') {
        None => "#",
        Some((_, "")) => "",
        Some(_) => "&",
    };
    let data = URL_SAFE_NO_PAD.encode(bundle.to_bytes(Effort::Smallest)?);
    Ok(format!("{page}{joint}{key}={data}{LAST}"))
}

fn abridged(page: &str, abridger: &Abridger<'_>, detail: usize) -> Result<Link, Error> {
    let bundle = abridger.bundle(detail).map_err(perfolio_bundle::Error::from)?;
    let last_note = bundle.runs().first().and_then(|run| run.notes.last());
    let left_out = last_note.map(|note| note.text.clone());
    Ok(Link { url: with_data(page, "data", &bundle)?, left_out })
}

/// The most detailed link that fits, with its detail.
///
/// Size grows about in line with detail, so each guess is interpolated between the nearest two tried.
/// Long names make the first rows cost most, and such guesses then stay too high. So after two in a
/// row, a guess goes at most halfway.
fn largest_fit(
    attempt: impl Fn(usize) -> Result<Link, Error>,
    allowed: usize,
) -> Result<(usize, Link), Error> {
    const ATTEMPTS: usize = 10;
    let (mut fits, mut best) = (0, attempt(0)?);
    if best.url.len() > allowed {
        return Err(Error::TooLong { needed: best.url.len(), allowed });
    }
    let mut too_large: Option<(usize, usize)> = None;
    let mut misses = 0;
    for _ in 0..ATTEMPTS {
        let spare = allowed - best.url.len();
        let detail = match too_large {
            None => (fits * 2).max(allowed / 24).max(fits + 1),
            Some((limit, length)) => {
                let longest = if misses < 2 { limit - fits } else { (limit - fits) / 2 };
                let step = (limit - fits) as f64 * spare as f64 / (length - best.url.len()) as f64;
                fits + (step as usize).clamp((limit - fits) / 8, longest)
            }
        };
        if spare < allowed / 50 || detail == fits {
            break;
        }
        match attempt(detail)? {
            link if link.url.len() <= allowed => (fits, best, misses) = (detail, link, 0),
            link => (too_large, misses) = (Some((detail, link.url.len())), misses + 1),
        }
    }
    Ok((fits, best))
}

/// Opens the value of a link's `data` key.
pub fn decode(data: &str) -> Result<Bundle, Error> {
    let is_code = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    // Mail wraps long lines, and a sentence may leave its punctuation on the end.
    let data: String = data.replace("%20", "").split_whitespace().collect();
    let code = data.split(|c| !is_code(c)).next().unwrap_or_default();
    if let Some(bundle) = code
        .strip_suffix(LAST)
        .and_then(|whole| URL_SAFE_NO_PAD.decode(whole).ok())
        .and_then(|bytes| Bundle::from_bytes(&bytes).ok())
    {
        return Ok(bundle);
    }
    let start = URL_SAFE_NO_PAD
        .decode(&code[..code.len() / 4 * 4])
        .map_err(|cause| Error::Damaged(cause.to_string()))?;
    match Bundle::from_bytes(&start) {
        Ok(bundle) => Ok(bundle),
        Err(perfolio_bundle::Error::Cut { .. }) => Err(Error::Cut),
        Err(_) if start.is_empty() => Err(Error::Cut),
        Err(newer @ perfolio_bundle::Error::Newer(_)) => Err(newer.into()),
        Err(cause) => Err(Error::Damaged(cause.to_string())),
    }
}

/// Checks the address of a viewer, and gives the part of it that a link begins with.
pub fn viewer_address(address: &str) -> Result<&str, Error> {
    let page = address.trim().split('#').next().unwrap_or(address);
    let rest =
        ["https://", "http://", "file://"].iter().find_map(|scheme| page.strip_prefix(scheme));
    if rest.is_none_or(|rest| rest.is_empty() || rest.contains(char::is_whitespace)) {
        return Err(Error::NoViewer(address.into()));
    }
    // `perfolio view` keeps its files behind a token of 32 hex digits, which must not travel.
    let is_token =
        |part: &&str| part.len() == 32 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let token = page.split('/').find(is_token).filter(|_| is_local(page));
    Ok(token.and_then(|token| page.split(token).next()).unwrap_or(page))
}

/// Whether an address leads only to the machine that it is opened on.
pub fn is_local(address: &str) -> bool {
    let Some((scheme, rest)) = address.split_once("://") else { return false };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default().to_ascii_lowercase();
    let host = authority.rsplit('@').next().unwrap_or_default();
    let host = host
        .strip_prefix('[')
        .map_or(host.split(':').next(), |bracketed| bracketed.split(']').next())
        .unwrap_or_default();
    let is_local_ip =
        host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified());
    scheme.eq_ignore_ascii_case("file")
        || is_local_ip
        || host == "localhost"
        || host.ends_with(".localhost")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_fills_its_room_though_its_first_rows_cost_most() {
        let length = |detail: usize| 1800 + 200 * detail.min(300) + 2 * detail;
        let attempt = |detail| Ok(Link { url: "x".repeat(length(detail)), left_out: None });
        let (_, link) = largest_fit(attempt, 60_000).unwrap();
        assert!((50_000..=60_000).contains(&link.url.len()), "{}", link.url.len());
    }
}
