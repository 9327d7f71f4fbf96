//! One HTML file that holds the viewer and its data, and opens from disk with the network off.
//!
//! Each file is `<div data-file="NAME">` around its gzipped content in Base64: the [`SITE_FILES`],
//! then `0.perfolio` and for a comparison `1.perfolio`, then `view`. Only the viewer that is in the
//! page reads them, so the page needs no version and no later release can break it.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use perfolio_bundle::{Bundle, Effort};

/// The files of the viewer's site that [`single_file`] needs.
pub const SITE_FILES: [&str; 6] = [
    "index.html",
    "perfolio-viewer.js",
    "perfolio-viewer_bg.wasm",
    "perfolio-viewer-worker.js",
    "perfolio-viewer-worker_bg.wasm",
    "viewer-url.txt",
];

/// Where `www/boot.js` looks for files before it asks the network.
const OPENING: &str = r#"<template id="embedded">"#;

/// Why the file could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("the viewer's {0} is missing or damaged")]
    Site(&'static str),
    #[error(transparent)]
    Bundle(#[from] perfolio_bundle::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Makes the file.
///
/// `site` gives the content of each of [`SITE_FILES`]. `bundles` is one bundle, or the two sides of
/// a comparison, before first. `view` is the address fragment to open on, and may be empty.
pub fn single_file<'a>(
    site: impl Fn(&str) -> Option<&'a [u8]>,
    bundles: &[&Bundle],
    view: &str,
) -> Result<String, Error> {
    let index = site(SITE_FILES[0]).and_then(|bytes| str::from_utf8(bytes).ok());
    let (head, tail) =
        index.and_then(|index| index.split_once(OPENING)).ok_or(Error::Site(SITE_FILES[0]))?;
    let mut page = [head, OPENING].concat();
    // The page itself goes in too, so that an export can be exported again.
    for name in SITE_FILES {
        embed(&mut page, name, site(name).ok_or(Error::Site(name))?)?;
    }
    for (index, bundle) in bundles.iter().enumerate() {
        embed(&mut page, &format!("{index}.perfolio"), &bundle.to_bytes(Effort::Quick)?)?;
    }
    embed(&mut page, "view", view.as_bytes())?;
    Ok(page + tail)
}

/// Base64 holds nothing that HTML gives a meaning to, so no content can leave its element.
fn embed(page: &mut String, name: &str, content: &[u8]) -> std::io::Result<()> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content)?;
    page.extend([r#"<div data-file=""#, name, r#"">"#]);
    STANDARD.encode_string(encoder.finish()?, page);
    page.push_str("</div>\n");
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    const INDEX: &str = r#"<body><template id="embedded"></template></body>"#;

    fn embedded(page: &str, name: &str) -> Vec<u8> {
        let (_, rest) =
            page.split_once(&format!(r#"data-file="{name}">"#)).expect("it is embedded");
        let packed =
            STANDARD.decode(rest.split('<').next().expect("it ends")).expect("it is Base64");
        let mut content = Vec::new();
        flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut content).expect("it is gzip");
        content
    }

    #[test]
    fn everything_comes_back_and_nothing_becomes_markup() {
        let view = "q=</template><script>";
        let page = single_file(|_| Some(INDEX.as_bytes()), &[&Bundle::default()], view).unwrap();
        assert!(!page.contains("<script>") && page.ends_with("</template></body>"));
        assert_eq!(embedded(&page, "view"), view.as_bytes());
        assert_eq!(embedded(&page, "index.html"), INDEX.as_bytes());
        assert_eq!(Bundle::from_bytes(&embedded(&page, "0.perfolio")).unwrap(), Bundle::default());
    }

    #[test]
    fn a_missing_file_is_named() {
        let site = |name: &str| (name == "index.html").then_some(INDEX.as_bytes());
        let error = single_file(site, &[], "").unwrap_err();
        assert_eq!(error.to_string(), "the viewer's perfolio-viewer.js is missing or damaged");
    }
}
