//! Links fit their budget, open again, and say when they were cut.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use perfolio_analysis::{Selection, Session};
use perfolio_bundle::{
    Builder, Effort, FORMAT_VERSION, FrameKind, MAGIC, Profile, ProfileKind, Run, Sample, Unit,
};
use perfolio_formats::link::{self, Error, Link};

const PAGE: &str = "https://example.org/perfolio/";

fn session(stacks: usize) -> Session {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut builder = Builder::new();
    let mut profile = Profile::new("samples", Unit::count(), ProfileKind::Sampled);
    for _ in 0..stacks {
        let names: Vec<String> =
            (0..rng.u32(1..12)).map(|depth| format!("crate::f{}", rng.u32(..1 << depth))).collect();
        let stack = builder.named_stack(names.iter().map(String::as_str), FrameKind::Native);
        profile.samples.push(Sample::new(stack, rng.u64(1..1 << 40)));
    }
    Session::new(
        builder
            .finish(vec![Run { profiles: vec![profile], ..Run::default() }])
            .expect("the profile is valid"),
    )
}

fn encode(session: &Session, page: &str, chars: usize) -> Result<Link, Error> {
    link::encode(session, page, chars)
}

fn data(link: &Link) -> &str {
    link.url.rsplit_once("data=").expect("the link has data").1
}

#[test]
fn what_fits_is_sent_whole() {
    let session = session(20);
    let link = encode(&session, &format!("{PAGE}#view=flame"), 3_000).unwrap();
    assert!(link.url.starts_with(&format!("{PAGE}#view=flame&data=")));
    assert_eq!((&link::decode(data(&link)).unwrap(), &link.left_out), (session.bundle(), &None));
}

#[test]
fn a_large_profile_fills_each_budget_with_its_total_intact() {
    let session = session(20_000);
    for chars in [3_000, link::COMMENT_CHARS] {
        let link = encode(&session, PAGE, chars).unwrap();
        assert!(
            (chars * 9 / 10..=chars).contains(&link.url.len()),
            "{} of {chars}",
            link.url.len()
        );
        let opened = Session::new(link::decode(data(&link)).unwrap());
        assert_eq!(opened.profiles()[0].total, session.profiles()[0].total);
        assert_eq!(Some(&opened.bundle().runs()[0].notes[0].text), link.left_out.as_ref());
    }
}

#[test]
fn a_budget_that_nothing_fits_is_refused_with_the_least_size() {
    let session = session(2_000);
    let Err(Error::TooLong { needed, allowed: 100 }) = encode(&session, PAGE, 100) else {
        panic!("it cannot fit")
    };
    assert!(encode(&session, PAGE, needed).unwrap().url.len() <= needed);
}

#[test]
fn a_link_cut_anywhere_says_so_or_is_whole() {
    let session = session(5);
    let link = encode(&session, PAGE, 3_000).unwrap();
    let data = data(&link);
    for length in 0..data.len() {
        for ending in ["", "…", "..."] {
            match link::decode(&format!("{}{ending}", &data[..length])) {
                Ok(bundle) => assert_eq!(&bundle, session.bundle()),
                Err(error) => assert!(matches!(error, Error::Cut), "{length}: {error}"),
            }
        }
    }
    assert_eq!(
        &link::decode(&format!("{}\r\n{}).", &data[..70], &data[70..])).unwrap(),
        session.bundle()
    );
    assert!(matches!(
        link::decode(&format!("{}AAAA{}", &data[..40], &data[44..])),
        Err(Error::Damaged(_))
    ));
}

#[test]
fn local_addresses_are_told_from_public_ones() {
    for address in [
        "http://127.0.0.1:80/x",
        "http://localhost/",
        "http://[::1]:8/",
        "http://0.0.0.0/",
        "file:///a.html",
    ] {
        assert!(link::is_local(address), "{address}");
    }
    for address in [PAGE, "https://localhost.example.org/", "https://example.org/localhost"] {
        assert!(!link::is_local(address), "{address}");
    }
}

/// The file is never written again: if this fails, the code is wrong.
#[test]
fn a_link_of_the_first_release_opens() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/format-1.link");
    let url = std::fs::read_to_string(file).unwrap();
    let session = Session::new(link::decode(url.split_once("data=").unwrap().1).unwrap());
    let mut stacks = Vec::new();
    session.samples(0, &Selection::default(), &mut |_, sample| {
        stacks.push(format!(
            "{} {}",
            session.tables().names(sample.stack).join(";"),
            sample.weight
        ));
    });
    assert_eq!(
        stacks,
        [
            "cc;parse 10",
            "cc;parse;lex 30",
            "cc;opt;walk 5",
            "cc;opt;walk;walk;walk;gvn 40",
            "cc;emit;lex 15"
        ]
    );
}

#[test]
fn a_link_of_a_later_format_asks_for_a_newer_viewer() {
    let mut bytes = session(5).bundle().to_bytes(Effort::Smallest).unwrap();
    bytes[MAGIC.len()..][..4].copy_from_slice(&(FORMAT_VERSION + 1).to_le_bytes());
    let error = link::decode(&format!("{}Z", URL_SAFE_NO_PAD.encode(bytes))).unwrap_err();
    assert!(error.to_string().contains("needs a newer Perfolio"), "{error}");
}
