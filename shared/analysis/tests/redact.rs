//! Redaction removes each kind of detail, from everywhere, and changes no number.

use perfolio_analysis::{
    Disclosure, Instantiations, Redaction, Redactor, Selection, Session, has_only_known_words,
};
use perfolio_bundle::{
    Builder, Bundle, Counter, Frame, FrameKind, Instance, Metric, MetricValue, PassTimes, Phase,
    Profile, ProfileKind, Run, RunInfo, Sample, SubjectTimes, Thread, Unit,
};

fn revealing() -> Bundle {
    let mut builder = Builder::new();
    let mut profile = Profile::new("cpu-clock", Unit::nanoseconds(), ProfileKind::Sampled);
    for (name, file, weight) in [
        ("(lambda at /home/secret/a.cc:3:1)", "secret/a/mod.rs", 3),
        ("operator/", "secret/b/mod.rs", 4),
    ] {
        let (module, file_id) =
            (Some(builder.string("/opt/secret/cc")), Some(builder.string(file)));
        let frame = Frame {
            module,
            file: file_id,
            line: Some(1),
            ..Frame::new(builder.string(name), FrameKind::Native)
        };
        let frame = builder.frame(frame);
        profile.samples.push(Sample::new(builder.stack([frame]), weight));
        builder.source(file, "confidential text");
    }
    let subject = Some(builder.string(r"C:\Users\secret\b.h"));
    let slowest = vec![Instance { subject, start_ns: None, duration_ns: 1 }];
    let passes = vec![PassTimes {
        slowest,
        ..PassTimes::new(builder.named_stack(["parse"], FrameKind::Pass), 1)
    }];
    let mut run = Run { profiles: vec![profile], passes, ..Run::default() };
    run.info.label = "secret/run.json".into();
    run.info.command = ["cc", "--token=hunter2", "-I/secret/include"].map(String::from).into();
    run.info.origin = RunInfo::RECORDED.into();
    run.threads = ["cc", "cc1 hunter2.c", "cc1 a.c"]
        .map(|process| Thread { process: process.into(), ..Thread::default() })
        .into();
    run.info.host.name = Some("buildbox".into());
    run.warn("On buildbox, `/srv/secret/lib.so` was deleted; see https://secret.example/x/y.js.");
    builder.finish(vec![run]).expect("the run is valid")
}

fn everything(bundle: &Bundle) -> String {
    format!("{bundle:?}")
}

#[test]
fn all_of_it_goes() {
    let text = everything(&Redaction::ALL.apply(&revealing()).unwrap());
    for word in ["secret", "confidential", "hunter2", "buildbox"] {
        assert!(!text.contains(word), "{word} in {text}");
    }
    assert!(
        text.contains("(lambda at a.cc:3:1)")
            && text.contains("operator/")
            && text.contains("`lib.so` was deleted"),
        "{text}"
    );
}

#[test]
fn each_kind_goes_alone() {
    let none = Redaction::default();
    let kinds = [
        (Redaction { host: true, ..none }, "buildbox"),
        (Redaction { command: true, ..none }, "hunter2"),
        (Redaction { paths: true, ..none }, "secret"),
        (Redaction { sources: true, ..none }, "confidential"),
    ];
    for (redaction, gone) in kinds {
        let text = everything(&redaction.apply(&revealing()).unwrap());
        for (_, word) in kinds {
            assert_eq!(text.contains(word), word != gone, "{word} under {redaction:?}");
        }
    }
}

#[test]
fn files_of_one_name_keep_their_own_costs() {
    let session = Session::new(
        Redaction { paths: true, ..Redaction::default() }.apply(&revealing()).unwrap(),
    );
    let files = session.source_files(0, &Selection::default(), &[]);
    assert_eq!(
        files.iter().map(|file| (file.path.as_str(), file.own)).collect::<Vec<_>>(),
        [("mod.rs (2)", 4), ("mod.rs", 3)]
    );
}

#[test]
fn the_disclosure_lists_what_redaction_removes() {
    let disclosure = Disclosure::of(&[&revealing()]);
    assert_eq!(
        (disclosure.hosts.len(), disclosure.commands.len(), disclosure.sources.len()),
        (1, 3, 2)
    );
    for path in ["/opt/secret/cc", "secret/a/mod.rs", "/secret/include", "/srv/secret/lib.so"] {
        assert!(
            disclosure.paths.iter().any(|listed| listed == path),
            "{path} in {:?}",
            disclosure.paths
        );
    }
    assert_eq!(
        Disclosure::of(&[&Redaction::ALL.apply(&revealing()).unwrap()]),
        Disclosure::default()
    );
}

#[test]
fn processes_named_after_an_argument_stay_apart_and_selected() {
    let (bundle, redaction) = (revealing(), Redaction { command: true, ..Redaction::default() });
    let redacted = redaction.apply(&bundle).unwrap();
    let names = redacted.runs()[0].threads.iter().map(|thread| thread.process.as_str());
    assert_eq!(names.collect::<Vec<_>>(), ["cc", "cc1 #2", "cc1 #1"]);
    assert_eq!(Redactor::new(redaction, &[&bundle]).process("cc1 hunter2.c"), "cc1 #2");
}

/// A run with `text` in each field that holds text of its own, other than the host's name. Its
/// label, argument and process, which are paths if they can be, are `path`.
fn with_every_text(text: &str, path: &str) -> Bundle {
    let unit = || Unit::new(text);
    let mut run = Run::default();
    run.info.label = path.into();
    run.info.origin = text.into();
    run.info.command = vec!["cc".into(), path.into()];
    let host = &mut run.info.host;
    for field in [&mut host.kernel, &mut host.architecture, &mut host.processor] {
        *field = Some(text.into());
    }
    run.add_thread(Thread { name: text.into(), process: path.into(), ..Thread::default() });
    run.profiles.push(Profile::new(text, unit(), ProfileKind::Sampled));
    run.metrics.push(Metric { name: text.into(), unit: unit(), value: MetricValue::Counter(1) });
    let counter = Counter { unavailable: Some(text.into()), ..Counter::new(text, unit()) };
    run.counters.events.push(counter);
    let phase =
        Phase { name: text.into(), start_ns: None, duration_ns: None, readings: Vec::new() };
    run.counters.phases.push(phase);
    run.warn(text);
    Builder::new().finish(vec![run]).expect("the run is valid")
}

#[test]
fn folders_go_from_every_field() {
    let paths = Redaction { paths: true, ..Redaction::default() };
    let redacted = paths.apply(&with_every_text("probe of /home/secret/cc", "secret/cc")).unwrap();
    assert_eq!(redacted, with_every_text("probe of cc", "cc"));
    for harmless in ["use power/energy-pkg/", "use cpu/event=0x3c,umask=0/u", "in MB/s"] {
        assert_eq!(
            paths.apply(&with_every_text(harmless, "cc")).unwrap(),
            with_every_text(harmless, "cc")
        );
    }
}

#[test]
fn a_path_in_a_counter_or_a_thread_is_disclosed() {
    let mut run = Run::default();
    run.add_thread(Thread { name: "/a/thread".into(), ..Thread::default() });
    let unavailable = Some("cannot open /a/reason".into());
    let counter = Counter { unavailable, ..Counter::new("uprobe:/a/event", Unit::count()) };
    run.counters.events.push(counter);
    let bundle = Builder::new().finish(vec![run]).unwrap();
    assert_eq!(Disclosure::of(&[&bundle]).paths, ["/a/event", "/a/reason", "/a/thread"]);
}

#[test]
fn the_hosts_name_goes_from_arguments_reasons_and_the_kernel_release() {
    for command in [&["ping", "buildbox"][..], &["ping buildbox"]] {
        let mut run = Run::default();
        run.info.command = command.iter().map(|word| word.to_string()).collect();
        run.info.host.name = Some("buildbox".into());
        run.info.host.kernel = Some("6.1.0-buildbox".into());
        let unavailable = Some("buildbox has no PMU".into());
        run.counters.events.push(Counter { unavailable, ..Counter::new("cycles", Unit::count()) });
        let bundle = Builder::new().finish(vec![run]).unwrap();
        let redacted = Redaction { host: true, ..Redaction::default() }.apply(&bundle).unwrap();
        let run = &redacted.runs()[0];
        assert_eq!(run.info.command.join(" "), "ping host");
        assert_eq!(run.info.host.kernel.as_deref(), Some("6.1.0-host"));
        assert_eq!(run.counters.events[0].unavailable.as_deref(), Some("host has no PMU"));
    }
}

#[test]
fn a_quoted_command_line_goes_even_if_it_names_the_host() {
    let mut run = Run::default();
    run.info.command = ["deploy", "buildbox", "--token=hunter2"].map(String::from).into();
    run.info.host.name = Some("buildbox".into());
    run.warn("`deploy buildbox --token=hunter2` failed on buildbox.");
    let redacted = Redaction::ALL.apply(&Builder::new().finish(vec![run]).unwrap()).unwrap();
    assert_eq!(redacted.runs()[0].notes[0].text, "`deploy` failed on host.");
}

/// A recording of one pass on each subject, whose processes have these names.
fn build(subjects: &[&str], processes: &[&str]) -> Bundle {
    let mut builder = Builder::new();
    let mut run = Run::default();
    run.info.origin = RunInfo::RECORDED.into();
    run.info.label = subjects[0].into();
    run.info.command = ["cc"].iter().chain(subjects).map(|word| word.to_string()).collect();
    run.threads = processes
        .iter()
        .map(|name| Thread { process: name.to_string(), ..Thread::default() })
        .collect();
    let mut pass = PassTimes::new(builder.named_stack(["Source"], FrameKind::Pass), 100);
    for (subject, total_ns) in subjects.iter().zip(1..) {
        let subject = Some(builder.string(subject));
        pass.subjects.push(SubjectTimes {
            subject,
            calls: 1,
            total_ns,
            self_ns: total_ns,
            grouped_ns: total_ns,
        });
    }
    run.passes.push(pass);
    builder.finish(vec![run]).expect("the run is valid")
}

fn subjects(bundle: Bundle) -> Vec<(String, u64)> {
    let session = Session::new(bundle);
    let rows = session.subjects(&Selection::default(), Instantiations::Apart);
    rows.into_iter().rev().map(|row| (row.name.into(), row.total_ns)).collect()
}

#[test]
fn a_path_of_any_shape_loses_its_folders_and_files_of_one_name_stay_apart() {
    let paths = [
        "/Users/Some Body/secret work/b.h",
        "../../vendor/secret/a.h",
        r"C:\Users\Some Body\secret\c.h",
        "secret stuff/a.h",
        "f<(lambda at secret stuff/x.cc:1:2)>",
    ];
    let bundle = build(&paths, &[]);
    assert!(Disclosure::of(&[&bundle]).paths.iter().any(|path| path == paths[0]));
    let redacted = Redaction { paths: true, ..Redaction::default() }.apply(&bundle).unwrap();
    let text = everything(&redacted);
    assert!(
        ["secret", "Body", "vendor", "stuff"].iter().all(|word| !text.contains(word)),
        "{text}"
    );
    assert!(
        !has_only_known_words("vendor/a", &[&redacted])
            && has_only_known_words("A.H", &[&redacted])
    );
    let names = ["b.h", "a.h", "c.h", "a.h (2)", "f<(lambda at x.cc:1:2)>"];
    assert_eq!(
        subjects(redacted),
        names.map(String::from).into_iter().zip(1..).collect::<Vec<_>>()
    );
}

#[test]
fn both_sides_of_a_comparison_get_the_same_numbers() {
    let before = build(&["/old/x/u.h", "/old/y/u.h"], &["cc1 a.c", "cc1 c.c"]);
    let after = build(&["/new/y/u.h", "/new/x/u.h"], &["cc1 b.c", "cc1 c.c"]);
    let redactor = Redactor::new(Redaction::ALL, &[&before, &after]);
    let [before, after] = [&before, &after].map(|side| redactor.apply(side).unwrap());
    let processes = |side: &Bundle| {
        side.runs()[0].threads.iter().map(|it| it.process.clone()).collect::<Vec<_>>()
    };
    assert_eq!(
        [processes(&before), processes(&after)],
        [["cc1 #1", "cc1 #3"], ["cc1 #2", "cc1 #3"]]
    );
    assert_eq!(subjects(before), [("u.h (2)".into(), 1), ("u.h".into(), 2)]);
    assert_eq!(subjects(after), [("u.h".into(), 1), ("u.h (2)".into(), 2)]);
}
