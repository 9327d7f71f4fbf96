//! clang.

use super::{RECORD, assert_joined, assert_nothing_is_left, checksums, processes_with, write};
use crate::harness::{Stage, as_each_user, as_root, stderr, succeed, wait_until};
use crate::recorded::Recorded;

const TEMPLATES: &str = "#include <algorithm>
#include <map>
#include <string>
#include <vector>
template <class Key> int count(std::vector<Key> &keys) {
    std::map<Key, int> counts;
    for (auto &key : keys) counts[key]++;
    std::sort(keys.begin(), keys.end());
    return counts.size();
}
template int count(std::vector<std::string> &);
template int count(std::vector<double> &);
";

fn assert_clang_is_joined(recorded: &Recorded) {
    assert_joined(recorded, "Backend", "EmitBackendOutput");
    assert_joined(recorded, "InstantiateFunction", "InstantiateFunctionDefinition");
}

fn write_small_sources(stage: &Stage) {
    write(stage, "a.c", "int twice(int x) { return 2 * x; }\n");
    write(stage, "b.c", "int twice(int);\nint main(void) { return twice(0); }\n");
}

#[test]
fn clangs_samples_lie_under_their_passes_with_either_sampler() {
    as_each_user(|stage| {
        if !stage.can("clang++ --version") {
            return;
        }
        write(stage, "a.cpp", TEMPLATES);
        let sampler = if stage.is_root { "perf" } else { "trace -F 499" };
        let recorded =
            stage.record_by(&format!("{RECORD} --sampler {sampler} -- clang++ -O2 -c a.cpp"));
        assert_clang_is_joined(&recorded);
        // Nearly all of its calls are under the 500 microseconds that clang usually leaves out.
        assert_joined(&recorded, "InstCombinePass", "InstCombinePass::run");
        assert_eq!(processes_with(&recorded, "Backend"), ["clang a.cpp"]);
        assert!(!stage.path("a.json").exists());
        assert!(recorded.run().notes.iter().all(|note| !note.text.contains("debugger")));
        assert_nothing_is_left(stage);
    });
}

#[test]
fn a_trace_is_joined_to_its_recording_on_import() {
    as_root(|stage| {
        if !stage.can("clang++ --version") {
            return;
        }
        write(stage, "a.cpp", TEMPLATES);
        let plain = stage.record("-- clang++ -O2 -c -ftime-trace a.cpp");
        let joined = stage
            .record_by("perfolio import run.perfolio a.json -o joined && mv joined run.perfolio");
        assert_eq!(joined.0.runs().len(), 1);
        assert_eq!((&joined.run().info, joined.total()), (&plain.run().info, plain.total()));
        assert_clang_is_joined(&joined);
    });
}

#[test]
fn cmake_with_ninja_or_make_builds_the_same_files() {
    as_root(|stage| {
        if !stage.can("clang --version && cmake --version && ninja --version && make --version") {
            return;
        }
        write_small_sources(stage);
        // These flags store the command line in the output, and fail on any flag that is not used.
        let project = "cmake_minimum_required(VERSION 3.10)\nproject(small C)\n\
            add_compile_options(-g -grecord-command-line -frecord-command-line)\n\
            add_link_options(-Werror)\nadd_executable(small a.c b.c)\n";
        write(stage, "CMakeLists.txt", project);
        for generator in ["Ninja", "Unix Makefiles"] {
            let configure = format!("rm -rf out; CC=/usr/bin/clang cmake -B out -G '{generator}'");
            succeed(&mut stage.shell(&format!("{configure} && cmake --build out")));
            let outputs = "out/small out/CMakeFiles/small.dir";
            let usual = checksums(stage, outputs);
            let recorded =
                stage.record_by(&format!("{RECORD} -- cmake --build out -j2 --clean-first"));
            let of_compiler = |sums: &str| -> Vec<String> {
                let is_output = |line: &&str| {
                    line.ends_with(".o") || line.ends_with("small") || line.ends_with(".json")
                };
                sums.lines().filter(is_output).map(String::from).collect()
            };
            assert_eq!(of_compiler(&checksums(stage, outputs)), of_compiler(&usual));
            assert_eq!(of_compiler(&usual).len(), 3);
            assert_eq!(processes_with(&recorded, "Backend"), ["clang a.c", "clang b.c"]);
        }
        assert_nothing_is_left(stage);
    });
}

#[test]
fn the_users_flags_files_and_errors_stay_as_they_are() {
    as_root(|stage| {
        if !stage.can("clang --version") {
            return;
        }
        write_small_sources(stage);
        write(stage, "a.json", "precious");
        write(stage, "bad.c", "#error MESSAGE\n");
        let script = "clang -c a.c; clang -c -ftime-trace b.c; clang -E b.c; clang -c bad.c";
        let overrides = "CCC_OVERRIDE_OPTIONS='#+-Dtwice=doubled'";
        let output = stage.run(&format!("{overrides} {RECORD} -- sh -c '{script}'"));
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stdout).contains("doubled(0)"));
        assert!(stderr(&output).starts_with("bad.c:1:2: error: MESSAGE"), "{}", stderr(&output));
        assert_eq!(succeed(&mut stage.shell("cat a.json; ls *.json")), "preciousa.json\nb.json\n");
        succeed(&mut stage.shell("grep -q doubled a.o && grep -q traceEvents b.json"));
        let compiled = ["clang a.c", "clang b.c", "clang bad.c"];
        assert_eq!(processes_with(&stage.bundle(), "ExecuteCompiler"), compiled);
    });
}

#[test]
fn a_compiler_that_cannot_be_asked_builds_as_usual_with_one_note() {
    as_root(|stage| {
        // It stands for a clang before version 9, which refuses the flag.
        let old = "#include <stdio.h>\nint main(int count, char **_) { puts(\"built\"); return count != 3; }";
        write(stage, "old.c", old);
        succeed(&mut stage.shell("cc old.c -o old"));
        let printed = succeed(
            &mut stage.shell(&format!("{RECORD} -- sh -c './old -cc1 a.c && ./old -cc1 b.c'")),
        );
        assert_eq!(printed, "built\nbuilt\n");
        let recorded = stage.bundle();
        let notes: Vec<_> =
            recorded.run().notes.iter().filter(|note| note.text.contains("passes")).collect();
        assert!(
            matches!(notes[..], [note] if note.text.contains("has no `-ftime-trace`")),
            "{notes:?}"
        );
    });
}

#[test]
fn killing_the_driver_ends_the_compile() {
    as_root(|stage| {
        if !stage.can("clang --version") {
            return;
        }
        // Opening the pipe for writing returns once the compiler proper has opened it, and writing
        // fails once the compiler has ended.
        let job = "mkfifo slow.h; echo '#include \"slow.h\"' >a.c; clang -c a.c &
            exec 3>slow.h; kill $!; trap '' PIPE; while echo >&3; do sleep 0.05; done; touch ended";
        write(stage, "job.sh", job);
        let mut recording = stage.spawn(&format!("{RECORD} -- bash job.sh"));
        wait_until("the compiler to end", || stage.path("ended").exists());
        assert_eq!(recording.status(), Some(0));
        stage.bundle().assert_notes("are missing: it wrote none");
        assert_nothing_is_left(stage);
    });
}

#[test]
fn a_trace_with_every_call_is_not_said_to_be_thinned() {
    as_root(|stage| {
        if stage.can("clang --version") {
            write_small_sources(stage);
            let recorded = stage.record_by(&format!("{RECORD} -- clang -O2 -c a.c"));
            let spans = &recorded.run().spans;
            assert!(spans.len() > 100 && spans.dropped == 0, "{} dropped", spans.dropped);
        }
    });
}
