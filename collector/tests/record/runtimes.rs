//! Real runtimes, with `--jit` and without.

use std::path::Path;

use crate::harness::{Stage, as_each_user, as_root, succeed, wait_until};
use crate::recorded::Recorded;

/// The Python that `scripts/setup` installs, with wasmtime.
fn new_python() -> String {
    let home = std::env::var("HOME").unwrap_or_default();
    let caches = std::env::var("XDG_CACHE_HOME").unwrap_or(format!("{home}/.cache"));
    let cache = std::env::var("PERFOLIO_CACHE").unwrap_or(format!("{caches}/perfolio"));
    format!("{cache}/python-3.13/bin/python")
}

/// The kinds of file that the recorded runtimes have left, which are then deleted.
fn take_files(stage: &Stage, recorded: &Recorded) -> Vec<&'static str> {
    let mut found = Vec::new();
    for (kind, pattern) in [("dump", "jit-*.dump"), ("log", "isolate-*"), ("folder", "perfolio-*")]
    {
        let script = format!("find . -name '{pattern}' -print -prune -exec rm -r {{}} +");
        if !succeed(&mut stage.shell(&script)).is_empty() {
            found.push(kind);
        }
    }
    for pid in recorded.run().threads.iter().filter_map(|thread| thread.pid) {
        if std::fs::remove_file(format!("/tmp/perf-{pid}.map")).is_ok() {
            found.push("map");
        }
    }
    found
}

/// The share of the stacks that hold a name with each of these parts, in this order.
fn share_with(recorded: &Recorded, parts: &[&str]) -> f64 {
    recorded.share_of(|sample| {
        let mut names = recorded.names(sample).into_iter();
        parts.iter().all(|part| names.any(|name| name.contains(part)))
    })
}

/// The share of the samples whose innermost frame is on one of these lines of a file.
fn share_on_lines(recorded: &Recorded, file: &str, lines: &[u32]) -> f64 {
    let tables = recorded.0.tables();
    recorded.share_of(|sample| {
        let leaf = tables.frame(tables.walk(sample.stack).next().expect("a sample has a frame"));
        leaf.file.is_some_and(|path| tables.string(path).ends_with(file))
            && leaf.line.is_some_and(|line| lines.contains(&line))
    })
}

#[test]
fn node_gives_names_callers_lines_and_code_and_leaves_no_file() {
    as_each_user(|stage| {
        if !stage.can("node --version") {
            return;
        }
        stage.workload("hot.js");
        let recorded = stage.record("--jit --assembly -- sh -c 'mkdir in; cd in; node ../hot.js'");
        let named = share_with(&recorded, &["node::Start", "Module._compile", "hotLoop"]);
        assert!(named > 0.5, "{named}: {:?}", recorded.heaviest());
        assert!(share_on_lines(&recorded, "/hot.js", &[4, 5]) > 0.4);
        assert!(recorded.share_of(|sample| sample.position.is_some()) > 0.7);
        let listing = succeed(&mut stage.shell("perfolio report run.perfolio --annotate hotLoop"));
        for words in ["optimized · ", "Hottest loop", "Builtins_"] {
            assert!(listing.contains(words), "{words}: {listing}");
        }
        assert_eq!(take_files(stage, &recorded), [""; 0]);
    });
}

#[test]
fn the_users_settings_and_the_files_that_they_ask_for_are_kept() {
    as_root(|stage| {
        if !stage.can("node --version") {
            return;
        }
        stage.build("publish", "");
        stage.workload("hot.js");
        let script = "NODE_OPTIONS=--title=mine perfolio record --jit node -p process.title";
        assert_eq!(succeed(&mut stage.shell(script)), "mine\n");
        let own_jit = "child_process.execFileSync(`./publish`, [`add=a`, `load=a`, `run`])";
        for (job, kept) in [
            ("node --prof hot.js", &["log"][..]),
            ("node --perf-basic-prof hot.js", &["log", "map"]),
            ("NODE_OPTIONS=\"$NODE_OPTIONS --perf-prof\" node hot.js", &["dump", "log"]),
            (&format!("node -e '{own_jit}'"), &["dump", "map"]),
        ] {
            std::fs::write(stage.path("job.sh"), job).unwrap();
            assert_eq!(take_files(stage, &stage.record("--jit sh job.sh")), kept, "{job}");
        }
    });
}

#[test]
fn an_interrupted_node_has_its_names_and_leaves_no_file() {
    as_root(|stage| {
        if !stage.can("node --version") {
            return;
        }
        stage.workload("hot.js");
        let job = "require(`./hot.js`); fs.writeFileSync(`ready`, ``); setInterval(() => {}, 99)";
        let mut recorder = stage.spawn(&format!("perfolio record --jit -- node -e '{job}'"));
        wait_until("node", || Path::exists(&stage.path("ready")));
        recorder.signal("INT");
        assert_eq!(recorder.status(), Some(130));
        assert!(share_with(&stage.bundle(), &["hotLoop"]) > 0.5);
        assert_eq!(take_files(stage, &stage.bundle()), [""; 0]);
    });
}

#[test]
fn a_node_that_refuses_a_flag_does_not_get_it() {
    as_root(|stage| {
        let old = "case $NODE_OPTIONS in *interpreted*) exit 9; esac; echo $NODE_OPTIONS";
        succeed(&mut stage.shell(&format!("printf '#!/bin/sh\n%s' '{old}' > node; chmod +x node")));
        let given = succeed(&mut stage.shell("perfolio record --jit ./node"));
        assert_eq!(given, "--perf-prof --perf-basic-prof\n");
    });
}

#[test]
fn python_names_its_functions_across_a_fork() {
    as_root(|stage| {
        let python = new_python();
        if !stage.can(&format!("{python} --version")) {
            return;
        }
        stage.workload("hot.py");
        for (flags, kept) in [("", &[][..]), ("-X perf", &["map", "map"])] {
            let recorded = stage.record(&format!("--jit -- {python} {flags} hot.py"));
            let named =
                share_with(&recorded, &["_start", "py::<module>", "py::outer", "py::inner"]);
            assert!(named > 0.7, "{named}: {:?}", recorded.heaviest());
            assert_eq!(take_files(stage, &recorded), kept);
        }
    });
}

#[test]
fn wasmtime_in_python_is_named_from_a_jitdump_that_stays() {
    as_root(|stage| {
        let python = new_python();
        if !stage.can(&format!("{python} -c 'import wasmtime'")) {
            return;
        }
        let program = r#"
from wasmtime import *
config = Config()
config.profiler = "jitdump"
store = Store(Engine(config))
module = Module(store.engine, """(module (func $countdown (export "run") (param i32)
    (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))))""")
Instance(store, module, []).exports(store)["run"](store, 2000000000)
"#;
        std::fs::write(stage.path("job.py"), program).unwrap();
        let recorded = stage.record(&format!("--jit -- {python} job.py"));
        let named = share_with(&recorded, &["py::<module>", "wasmtime_func_call", "countdown"]);
        assert!(named > 0.4, "{named}: {:?}", recorded.heaviest());
        assert_eq!(take_files(stage, &recorded), ["dump"]);
    });
}

#[test]
fn lli_gives_names_lines_and_callers_without_frame_pointers() {
    as_root(|stage| {
        if !stage.can("lli --version") {
            return;
        }
        stage.workload("spin.ll");
        let recorded = stage.record("--jit -- lli --jit-kind=mcjit spin.ll");
        assert!(recorded.share(&["_start", "main", "spin"]) > 0.6, "{:?}", recorded.heaviest());
        assert!(share_on_lines(&recorded, "spin.c", &[2]) > 0.6);
        assert_eq!(take_files(stage, &recorded), [""; 0]);
    });
}

#[test]
fn without_names_the_summary_says_what_to_type() {
    as_root(|stage| {
        let python = new_python();
        if !stage.can(&format!("node --version && {python} --version")) {
            return;
        }
        stage.workload("hot.js");
        stage.workload("hot.py");
        let advice =
            "functions that have no names. To name them, record with `perfolio record --jit";
        stage.record("node hot.js").assert_notes(&format!("JavaScript {advice}"));
        stage.record(&format!("{python} hot.py")).assert_notes(&format!("Python {advice}"));
        stage.record(&format!("--jit {python} -I hot.py")).assert_notes("`python -X perf`");
        succeed(&mut stage.shell(&format!("cp -L {python} python3.11")));
        let home = python.trim_end_matches("/bin/python");
        let script = format!(
            "PYTHONHOME={home} LD_LIBRARY_PATH={home}/lib perfolio record ./python3.11 hot.py"
        );
        stage.record_by(&script).assert_notes("Python 3.11 is too old");
    });
}

#[test]
fn node_has_its_names_when_the_tracer_and_the_heap_both_tell_of_its_jitdump() {
    as_each_user(|stage| {
        if stage.can("node --version") {
            stage.workload("hot.js");
            let recorded = stage.record("--jit --heap --sampler trace node hot.js");
            let notes = &recorded.run().notes;
            assert!(notes.iter().all(|note| !note.text.contains("could not be read")), "{notes:?}");
            assert!(share_on_lines(&recorded, "/hot.js", &[4, 5]) > 0.3);
        }
    });
}
