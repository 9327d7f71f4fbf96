//! The command's streams and status, and the output file.

use std::fs;

use perfolio_bundle::Exit;

use crate::harness::{as_each_user, stderr, succeed};

#[test]
fn streams_status_limits_and_signal_dispositions_pass_through() {
    as_each_user(|stage| {
        let output = stage.run("echo in | perfolio record -- sh -c 'cat; echo err >&2; exit 7'");
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"in\n"[..]));
        assert!(
            stderr(&output).starts_with("err\n")
                && stderr(&output).contains("perfolio view run.perfolio")
        );
        assert_eq!(stage.bundle().run().info.exit, Some(Exit::Code(7)));

        let state = "sh -c 'ulimit -n; ls /proc/self/fd; grep -E \"Sig(Ign|Blk)\" /proc/self/status | cut -c 18-'";
        let state_under = |prefix| {
            succeed(&mut stage.shell(&format!("ulimit -Sn 200; trap '' INT; {prefix} {state}")))
        };
        assert_eq!(state_under("perfolio record --repeat 2 --"), state_under("").repeat(2));
    });
}

#[test]
fn a_command_that_cannot_start_gives_a_shells_status_and_no_bundle() {
    as_each_user(|stage| {
        for (program, status) in [("./absent", 127), ("/etc/passwd", 126)] {
            let output = stage.run(&format!("perfolio record -- {program}"));
            assert_eq!(output.status.code(), Some(status));
            assert!(stderr(&output).contains(&format!("cannot run {program}")));
            assert!(!stage.path("run.perfolio").exists());
        }
    });
}

#[test]
fn bad_arguments_are_refused_before_the_command_starts() {
    as_each_user(|stage| {
        for (arguments, message) in [
            ("-o /absent/out.perfolio", "cannot write /absent/out.perfolio"),
            ("-o .", "directory"),
            ("-o -", "standard output"),
            ("-e page-fault", "did you mean page-faults"),
            ("'--phase-tokens=('", "bad pattern"),
            ("--duration 0", "above zero"),
            ("-F 0", "--frequency"),
            ("-a", "cannot be used with"),
        ] {
            let output = stage.run(&format!("perfolio record {arguments} -- touch started"));
            assert_eq!(output.status.code(), Some(2), "{arguments}");
            assert!(stderr(&output).contains(message), "{}", stderr(&output));
            assert!(!stage.path("started").exists());
        }
    });
}

#[test]
fn a_crash_still_gives_a_bundle() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        assert_eq!(
            stage.run("ulimit -c 0; perfolio record ./scenes crash 200").status.code(),
            Some(128 + 11)
        );
        let recorded = stage.bundle();
        assert_eq!(recorded.run().info.exit, Some(Exit::Signal(11)));
        recorded.assert_mostly(&["main", "busy"]);
    });
}

#[test]
fn ctrl_c_on_a_terminal_still_gives_a_bundle() {
    as_each_user(|stage| {
        if !stage.can("script -qec true /dev/null") {
            return;
        }
        stage.build("scenes", "");
        // Tests that run in a shell's background start with SIGINT ignored.
        let command = "exec env --default-signal=INT perfolio record ./scenes busy 90000";
        let mut terminal = stage.spawn(&format!("script -qec '{command}' /dev/null"));
        stage.wait_for_file("run.perfolio");
        terminal.write("\x03");
        assert_eq!(terminal.status(), Some(130));
        let recorded = stage.bundle();
        assert_eq!(recorded.run().info.exit, Some(Exit::Signal(2)));
        recorded.assert_mostly(&["main", "busy"]);
    });
}

#[test]
fn a_duration_ends_the_command() {
    as_each_user(|stage| {
        assert_eq!(
            stage.run("perfolio record --duration 0.3 sleep 90").status.code(),
            Some(128 + 15)
        );
        assert!(stage.bundle().run().info.duration_ns >= Some(300_000_000));
    });
}

#[test]
fn repeats_share_a_bundle_and_stop_at_a_failure() {
    as_each_user(|stage| {
        stage.build("split", "");
        let recorded = stage.record("--repeat 3 ./split 200");
        let runs = recorded.0.runs();
        assert_eq!(runs.iter().map(|run| run.info.repeat).collect::<Vec<_>>(), [0, 1, 2].map(Some));
        assert!(runs.iter().all(|run| run.profiles[0].samples.len() > 100));

        assert_eq!(stage.run("perfolio record --repeat 5 mkdir once").status.code(), Some(1));
        let recorded = stage.bundle();
        assert!(
            recorded.0.runs()[1].notes.iter().any(|note| note.text.contains("Only 2 of 5 runs"))
        );
    });
}

#[test]
fn open_starts_the_users_browser_on_the_new_bundle() {
    as_each_user(|stage| {
        let browser = "#!/bin/sh\\necho \"$1\" > address.new && mv address.new address\\n";
        succeed(&mut stage.shell(&format!("printf '{browser}' > browser && chmod +x browser")));
        let mut recorder = stage.spawn("env BROWSER=./browser perfolio record --open true");
        stage.wait_for_file("address");
        let address = fs::read_to_string(stage.path("address")).unwrap();
        assert!(address.starts_with("http://127.0.0.1:") && address.contains("#url="), "{address}");
        assert_eq!(recorder.read_line(), address);
        assert_eq!(stage.bundle().run().info.label, "true");
    });
}

#[test]
fn sources_are_embedded_on_request_and_the_environment_never() {
    as_each_user(|stage| {
        stage.build("split", "-g");
        let plain = stage.record_by("SECRET=swordfish perfolio record ./split 200");
        assert!(plain.0.sources().is_empty() && !format!("{:?}", plain.0).contains("swordfish"));
        let text = fs::read_to_string(stage.path("split.c")).unwrap();
        assert!(
            stage
                .record("--sources ./split 200")
                .0
                .sources()
                .iter()
                .any(|source| source.text == text)
        );
    });
}
