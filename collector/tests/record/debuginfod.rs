//! Debug information from a debuginfod server, and what is said when names are missing.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::thread;

use crate::harness::{Running, Stage, as_root, stderr, succeed, wait_until};

const SERVER: &str = "http://127.0.0.1:8002";

/// Runs a command with these servers, with no proxy, and with the cache in the stage.
fn asking(urls: &str) -> String {
    format!(
        "env -u XDG_CACHE_HOME -u DEBUGINFOD_CACHE_PATH no_proxy='*' NO_PROXY='*' DEBUGINFOD_URLS='{urls}'"
    )
}

/// Answers every request with these bytes, and then says no more.
fn fake_server(answer: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
    let address = listener.local_addr().expect("loopback has a free port");
    thread::spawn(move || {
        let mut open = Vec::new();
        for mut client in listener.incoming().flatten() {
            let _ = client.read(&mut [0; 4096]).and_then(|_| client.write_all(answer.as_bytes()));
            open.push(client);
        }
    });
    format!("http://{address}")
}

/// Serves `split`, which is left stripped. A part of its debug information is in a shared file.
/// The server listens on every interface, so it gets a network of its own that has only loopback.
/// The text is a prefix that runs a command in that network.
fn serve_split(stage: &Stage) -> (Running, String) {
    stage.build("split", "-g -gdwarf-4");
    succeed(&mut stage.shell(
        "mkdir served && cp split served/one && cc -O2 -g -gdwarf-4 -pthread split.c -static -o served/two \
         && dwz -m served/shared -M /nowhere/shared served/one served/two && strip split",
    ));
    let mut server = stage.spawn(
        "unshare -n sh -c 'ip link set lo up && echo up && exec debuginfod -d index -F served'",
    );
    assert_eq!(server.read_line(), "up\n");
    let enter = format!("nsenter -n -t {}", server.pid());
    let is_indexed = |file| {
        let find =
            format!("DEBUGINFOD_CACHE_PATH=$(mktemp -d) debuginfod-find debuginfo served/{file}");
        stage.run(&format!("{enter} {} {find}", asking(SERVER))).status.success()
    };
    wait_until("the server's index", || is_indexed("one") && is_indexed("shared"));
    (server, enter)
}

#[test]
fn a_stripped_program_gets_names_and_lines_from_a_server_and_then_from_the_cache() {
    as_root(|stage| {
        if !stage
            .can("command -v debuginfod && command -v dwz && perf version && unshare -n ip link")
        {
            return;
        }
        let (_server, enter) = serve_split(stage);
        let unasked = stage.record("./split 200");
        unasked.assert_notes("split that has no symbols. To name it, build it without stripping");
        unasked.assert_notes("or set DEBUGINFOD_URLS");
        assert!(!stage.path(".cache/debuginfod_client").exists());

        // Nothing listens at the first address.
        let asking = asking(&format!("http://127.0.0.1:8001 {SERVER}/"));
        let fetched = stage.record_by(&format!("{enter} {asking} perfolio record ./split 200"));
        fetched.assert_notes("127.0.0.1:8001 failed");
        fetched.assert_mostly(&["main", "spin", "churn"]);
        fetched.assert_notes("2 files were downloaded");

        let gone = stage.record_by(&format!(
            "perf record -q -N -o perf.data -e cpu-clock -F 999 --call-graph dwarf ./split 200 && mv split away \
             && {enter} {asking} perfolio import perf.data -o run.perfolio && mv away split"
        ));
        gone.assert_mostly(&["main", "spin", "churn"]);

        let offline = format!("unshare -n {asking}");
        stage
            .record_by(&format!("{offline} perfolio record ./split 200"))
            .assert_mostly(&["main", "spin", "churn"]);
        // Other clients find the file too.
        succeed(&mut stage.shell(&format!("{offline} debuginfod-find debuginfo ./split")));
    });
}

#[test]
fn a_bad_server_costs_a_warning_and_leaves_nothing_in_the_cache() {
    as_root(|stage| {
        stage.build("split", "-s -static");
        let begun = "HTTP/1.1 200 OK\r\nContent-Length: 5000\r\n\r\nELF";
        for (answer, setting, warning) in [
            ("", "DEBUGINFOD_TIMEOUT=2", "it sent nothing for 2 s"),
            (begun, "DEBUGINFOD_MAXTIME=2", "the file took over 2 s"),
            (begun, "DEBUGINFOD_MAXSIZE=100", "the file has over 100 bytes"),
            ("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello", "", "is not the ELF file"),
            ("HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n", "", "503"),
        ] {
            let asking = asking(&fake_server(answer));
            let output = stage.run(&format!("{asking} {setting} perfolio record ./split 100"));
            assert!(
                output.status.success() && stderr(&output).contains(warning),
                "{}",
                stderr(&output)
            );
            stage.bundle().assert_notes(warning);
            assert_eq!(
                succeed(&mut stage.shell("find . -path '*/debuginfod_client/*' -type f")),
                ""
            );
        }
    });
}

#[test]
fn a_server_that_lacks_a_file_is_not_asked_again_at_once() {
    as_root(|stage| {
        stage.build("split", "-s -static");
        let lacking = fake_server("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n");
        for server in [lacking, fake_server("nonsense\r\n\r\n")] {
            let recorded =
                stage.record_by(&format!("{} perfolio record ./split 100", asking(&server)));
            let notes = &recorded.run().notes;
            // The vdso is asked for only in a run that happens to have a sample in it.
            let mut of_program = notes.iter().filter(|note| !note.text.contains("[vdso]"));
            assert!(of_program.all(|note| !note.text.contains("debuginfod")), "{notes:?}");
        }
    });
}

#[test]
fn the_package_that_would_name_an_installed_program_is_told() {
    as_root(|stage| {
        if stage.can("dpkg-query -S /usr/bin/sha256sum") {
            let recorded = stage.record("sh -c 'head -c 100M /dev/zero | sha256sum'");
            recorded.assert_notes("install the package coreutils-dbgsym");
        }
    });
}
