//! `--compiler-passes` with the real clang, GCC and rustc, under real build systems.

mod clang;
mod gcc;
mod rustc;

use crate::harness::{Stage, as_each_user, succeed};
use crate::recorded::{Recorded, weight};

const RECORD: &str = "perfolio record --compiler-passes -o run.perfolio";

fn write(stage: &Stage, name: &str, text: &str) {
    let path = stage.path(name);
    std::fs::create_dir_all(path.parent().expect("a folder")).expect("the folder is made");
    std::fs::write(path, text).expect("the file is written");
}

/// The name and the checksum of every file under a folder.
fn checksums(stage: &Stage, folder: &str) -> String {
    succeed(&mut stage.shell(&format!("find {folder} -type f | sort | xargs cksum")))
}

fn assert_nothing_is_left(stage: &Stage) {
    let script = "find . -name 'perfolio-*' -o -name '*.mm_profdata'";
    assert_eq!(succeed(&mut stage.shell(script)), "");
}

/// The names of the processes in which a pass ran, in order.
fn processes_with<'a>(recorded: &'a Recorded, pass: &str) -> Vec<&'a str> {
    let (run, tables) = (recorded.run(), recorded.0.tables());
    let rows = run.passes.iter().filter(|row| tables.names(row.path).last() == Some(&pass));
    let mut threads: Vec<_> =
        rows.map(|row| &run.threads[row.thread.expect("a thread").index()]).collect();
    threads.sort_by_key(|thread| (&thread.process, thread.pid));
    threads.dedup_by_key(|thread| thread.pid);
    threads.into_iter().map(|thread| thread.process.as_str()).collect()
}

/// At least 90% of a pass's samples must lie under a function whose name holds `function`.
#[track_caller]
fn assert_joined(recorded: &Recorded, pass: &str, function: &str) {
    let is_in_pass = |path| recorded.0.tables().names(path).contains(&pass);
    let in_pass =
        || recorded.profile().samples.iter().filter(|sample| sample.pass.is_some_and(is_in_pass));
    let under = in_pass()
        .filter(|sample| recorded.names(sample).iter().any(|name| name.contains(function)));
    let (count, share) = (in_pass().count(), weight(under) as f64 / weight(in_pass()) as f64);
    println!("{pass}: {share:.3} of {count} samples are under {function}");
    assert!(count >= 5 && share >= 0.9, "{pass}: {share} of {count} samples are under {function}");
}

#[test]
fn a_command_without_compilers_runs_as_usual_with_one_note() {
    as_each_user(|stage| {
        if !stage
            .can("echo 'int main(){}' | cc -fsanitize=address -xc - -o sanitized && ./sanitized")
        {
            return;
        }
        let output = stage.run(&format!("{RECORD} -- sh -c './sanitized && echo done; exit 3'"));
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(3), &b"done\n"[..]));
        stage.bundle().assert_notes("No compiler timed its passes");
        assert_nothing_is_left(stage);
    });
}
