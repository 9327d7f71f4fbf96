use perfolio_analysis::Selection;
use perfolio_formats::{Export, Request, export};
use serde_json::json;

use crate::support::{Imported, bytes, import, try_import};

const FILES: [&str; 6] = [
    "real/chains.perf.txt",
    "real/clang.trace.json",
    "real/go-heap.pb.gz",
    "real/node.cpuprofile",
    "seed-tools/noir-ledger.beta26.json",
    "everyday/deep.folded",
];

fn written(format: Export, imported: &Imported) -> Vec<u8> {
    let mut out = Vec::new();
    assert!(format.has_data(&imported.session));
    export(format, Request::new(&imported.session, &Selection::default()), &mut out)
        .expect("there is data");
    out
}

fn written_text(format: Export, imported: &Imported) -> String {
    String::from_utf8(written(format, imported)).expect("it is text")
}

fn with_names(names: &[&str]) -> Imported {
    let events: Vec<_> = names
        .iter()
        .zip(0..)
        .map(|(name, time)| json!({"ph": "X", "name": name, "ts": time, "dur": 1}))
        .collect();
    import(json!(events).to_string())
}

#[test]
fn stacks_survive_a_round_trip() {
    for file in FILES {
        let original = import(bytes(file));
        for format in [Export::Folded, Export::Pprof, Export::Speedscope] {
            let again = import(written(format, &original));
            assert_eq!(again.stacks(0), original.stacks(0), "{file} as {format:?}");
            assert!(
                format == Export::Folded || again.totals() == original.totals(),
                "{file} as {format:?}"
            );
            again.assert_warnings(&[]);
        }
    }
}

#[test]
fn spans_survive_a_round_trip_even_from_two_runs() {
    // Without its `Total` rows, since the short calls in them have no spans to export.
    let trace = String::from_utf8(bytes("real/clang.trace.json")).unwrap();
    let trace = trace.replace("\"count\"", "\"calls\"").into_bytes();
    for original in [
        import(bytes("everyday/clang19-async.trace.json")),
        try_import(&[("a", &trace), ("b", &trace)]).unwrap(),
    ] {
        let again = import(written(Export::Chrome, &original));
        assert_eq!(
            (again.stacks(0), again.pass("Frontend")),
            (original.stacks(0), original.pass("Frontend"))
        );
        again.assert_warnings(&[]);
    }
}

#[test]
fn a_profile_with_no_spans_becomes_a_chart() {
    for file in ["real/chains.perf.txt", "seed-tools/cranelift-table.txt"] {
        let original = import(bytes(file));
        assert_eq!(
            import(written(Export::Chrome, &original)).stacks(0),
            original.stacks(0),
            "{file}"
        );
    }
    assert_eq!(
        import(written(Export::Chrome, &import("a;b 2\na 1"))).stacks(0),
        ["a 1000", "a|b 2000"]
    );
}

#[test]
fn folded_text_is_sorted_and_keeps_marks_and_fractions() {
    assert_eq!(
        written_text(Export::Folded, &import("b 1\na;write_[k] 0.25\na 2\n")),
        "a 2\na;write_[k] 0.25\nb 1\n"
    );
}

#[test]
fn awkward_names_stay_one_frame() {
    let original = with_names(&["a; b", "# not a comment", "DAG Combining 1", "two\nlines"]);
    let stacks = import(written(Export::Folded, &original)).stacks(0);
    assert_eq!(
        stacks,
        ["# not a comment 1000", "DAG Combining 1 1000", "a; b 1000", "two lines 1000"]
    );
    assert_eq!(
        import(written(Export::Folded, &with_names(&["pass 1"]))).stacks(0),
        ["pass 1 1000"]
    );
}

#[test]
fn the_flamegraph_holds_names_as_text_and_each_frame_once() {
    let svg = written_text(Export::Svg, &with_names(&["<script>alert(1)</script>\u{1}", "pass 1"]));
    assert!(
        svg.contains("&lt;script&gt;alert(1)")
            && !svg.contains("<script>alert")
            && !svg.contains('\u{1}')
    );
    assert!(svg.contains("pass 1 (1.00 µs, 50.0%)"));
    assert!(
        written_text(Export::Svg, &import("f 1\nf2 1\nf;g 1\n")).contains("<title>f (2 samples")
    );
}

#[test]
fn wyvern_gets_true_counts_and_reads_them_back() {
    let csv = written_text(Export::WyvernCsv, &import(bytes("seed-tools/wyvern-threshold.csv")));
    assert_eq!(
        csv,
        "fun_name,call_id,total_calls,num_args,unique_evals,total_evals\nmain,3,5,2,5,2,5,4,\n"
    );
    let original = import(csv.replace("main", "\"=f(a,b)\""));
    let again = written_text(Export::WyvernCsv, &original);
    assert!(again.contains("\n\"'=f(a,b)\",3,"));
    assert_eq!(import(again).report["callsites"], original.report["callsites"]);
}

#[test]
fn nothing_is_written_when_there_is_no_data() {
    let counters = import(bytes("real/whole.perfstat.csv"));
    for format in Export::ALL {
        let mut out = Vec::new();
        assert!(!format.has_data(&counters.session));
        assert!(
            export(format, Request::new(&counters.session, &Selection::default()), &mut out)
                .is_err()
                && out.is_empty()
        );
    }
}

#[test]
fn pprof_keeps_each_samples_thread_and_innermost_pass() {
    let again = import(written(Export::Pprof, &import(bytes("written/devtools.trace.json"))));
    let (run, tables) = (again.run(), again.session.tables());
    let in_call = run.profiles[0].samples.iter().filter(|sample| {
        sample.pass.is_some_and(|pass| tables.names(pass) == ["FunctionCall"])
            && sample.thread.is_some_and(|id| run.threads[id.index()].name == "CrRendererMain")
    });
    assert_eq!(in_call.map(|sample| sample.weight).sum::<u64>(), 200_000);
}
