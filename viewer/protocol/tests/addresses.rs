//! Addresses are promised for good: these may gain company, but never change.

use perfolio_analysis::view::{ColourBy, digest};
use perfolio_analysis::{Selection, TimeRange, Transform};
use perfolio_viewer_protocol::{Key, Route, Scope, Side, Sort, ViewId};

const EVERY_KEY: &str = "url=a.perfolio&compare=b.perfolio&view=flame&side=before&profile=off-cpu\
    &run=run%202&time=5_9&phase=a%20-%3E%20b&pass=opt%1Fgvn&process=rustc%20syn&thread=7.8&cpu=3\
    &transform=focus:a::b&transform=merge:c&transform=drop:d&transform=collapse:e\
    &transform=hide:libc.so.6&inverted=1&shape=flame&colour=library&zoom=~1a2b3c;~~4;lex\
    &span=0.25_0.5&row=2.50&unfolded=1&q=%5Ealloc&regex=1&window=1_20&scroll=140&mode=tree\
    &item=main&sort=-self&filter=vec&open=1f.-e40c292c&procedure=fib&threshold=0.3&line=42\
    &normalised=1&data=AAAA&compare-data=BBBB";

#[test]
fn every_key_is_read_and_written_as_in_the_first_release() {
    let route = Route::parse(EVERY_KEY);
    assert_eq!(route.fragment(), EVERY_KEY);
    let selection = Selection {
        run: Some("run 2".into()),
        time: Some(TimeRange::lasting(5, 4)),
        phase: Some("a -> b".into()),
        pass: vec!["opt".into(), "gvn".into()],
        subject: None,
        process: Some("rustc syn".into()),
        thread: Some("7.8".into()),
        cpu: Some(3),
    };
    let transforms = vec![
        Transform::Focus("a::b".into()),
        Transform::Merge("c".into()),
        Transform::Drop("d".into()),
        Transform::CollapseRecursion("e".into()),
        Transform::HideLibrary("libc.so.6".into()),
    ];
    let scope = Scope { side: Side::Before, profile: "off-cpu".into(), selection, transforms };
    assert_eq!(route.scope(), scope);
    assert_eq!((route.view(), route.colour_by()), (Some(ViewId::Flame), ColourBy::Library));
    assert!(route.graph(true).inverted && route.search().is_regex);
    assert_eq!(route.toggled(), [(0x1f, true), (digest("a"), false)]);
    let sort = Sort { column: "self".into(), ascending: false };
    assert_eq!(Sort::parse(route.get(Key::Sort)), Some(sort));
}

#[test]
fn a_subject_is_a_part_of_the_selection() {
    let address = "view=flame&pass=Source&subject=List%3C%E2%80%A6%3E&process=cc";
    let route = Route::parse(address);
    assert_eq!(route.scope().selection.subject.as_deref(), Some("List<…>"));
    assert_eq!(route.fragment(), address);
}

#[test]
fn every_view_keeps_its_name() {
    let names = "changes overview flame timeline functions processes passes ops callsites \
                 counters metrics source spread";
    for name in names.split(' ') {
        assert_eq!(Route::parse(&format!("view={name}")).view().map(ViewId::name), Some(name));
    }
}

#[test]
fn the_manual_has_every_key_and_view() {
    let manual = include_str!("../../../docs/viewer.md");
    let keys = Key::ALL.iter().map(|key| key.name());
    for word in keys.chain(ViewId::ALL.iter().map(|view| view.name())) {
        assert!(manual.contains(&format!("`{word}`")), "{word}");
    }
}

#[test]
fn awkward_names_survive_a_fragment() {
    let name = "<T as a&b>::f(x = 100%) #é";
    let mut route = Route::default();
    route.set(Key::Data, "abc");
    route.set(Key::Phase, name);
    route.set_transforms(&[Transform::Merge(name.into()), Transform::Focus("a:b".into())]);
    let fragment = route.fragment();
    assert!(fragment.ends_with("&data=abc"));
    assert!(!fragment.contains([' ', '#', '(', '<']));
    assert_eq!(Route::parse(&fragment), route);
}

#[test]
fn what_cannot_be_read_is_skipped() {
    let address =
        "#future=1&view=future&time=9_3&cpu=x&run=&inverted=0&transform=what:f&q=50%&&row";
    let route = Route::parse(address);
    assert_eq!(route.graph(false), Route::default().graph(false));
    assert_eq!((route.view(), route.get(Key::Search)), (None, "50%"));
}

#[test]
fn a_link_is_known_to_be_cut_wherever_it_ends_before_its_last_data() {
    let link = "#link=1&view=flame&compare-data=BBBB&data=";
    for end in 2..=link.len() {
        assert!(Route::is_cut(&link[..end]), "{}", &link[..end]);
    }
    assert!(Route::is_cut("#data=") && Route::is_cut("#view=flame&data=AAAA&compare-d"));
    for whole in ["", "#", "#view=flame", "#link=1&data=AAAA", "#url=a.perfolio&compare-data=BBBB"]
    {
        assert!(!Route::is_cut(whole), "{whole}");
    }
}
