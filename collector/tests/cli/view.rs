use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use perfolio_bundle::Bundle;

use crate::Desk;

/// A running `perfolio view`, with its address in parts.
struct Viewer {
    child: Child,
    host: String,
    token: String,
    fragment: String,
}

impl Viewer {
    fn start(desk: &Desk, files: &str) -> Self {
        let mut child =
            desk.command(&format!("view {files} --no-open")).spawn().expect("perfolio starts");
        let mut line = String::new();
        BufReader::new(child.stdout.take().expect("it is piped"))
            .read_line(&mut line)
            .expect("it prints its address");
        let parts: Vec<&str> =
            line.trim_end().trim_start_matches("http://").splitn(3, '/').collect();
        Self { child, host: parts[0].into(), token: parts[1].into(), fragment: parts[2].into() }
    }

    fn get(&self, path: &str) -> (String, Vec<u8>) {
        let mut stream = TcpStream::connect(&self.host).expect("it listens");
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").expect("it reads");
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).expect("it answers");
        let end = answer.windows(4).position(|bytes| bytes == b"\r\n\r\n").expect("the head ends");
        (String::from_utf8_lossy(&answer[..end]).into(), answer.split_off(end + 4))
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn the_page_and_the_bundle_are_served_on_loopback_behind_a_token() {
    let desk = Desk::new();
    let viewer = Viewer::start(&desk, "a.folded");
    assert!(viewer.host.starts_with("127.0.0.1:"));
    assert_eq!((viewer.token.len(), viewer.fragment.as_str()), (32, "#url=0.perfolio"));
    assert_ne!(viewer.token, Viewer::start(&desk, "a.folded").token);
    let (head, _) = viewer.get(&format!("/{}/", viewer.token));
    assert!(
        head.contains(" 200 ") && head.contains("text/html") && head.contains("no-referrer"),
        "{head}"
    );
    let (_, bundle) = viewer.get(&format!("/{}/0.perfolio", viewer.token));
    assert_eq!(Bundle::from_bytes(&bundle).unwrap().runs()[0].info.label, "a.folded");
    let (wrong, outside) =
        (format!("/{}/0.perfolio", "0".repeat(32)), format!("/{}/../a.folded", viewer.token));
    for path in ["/", "/0.perfolio", "//0.perfolio", &wrong, &outside] {
        assert!(viewer.get(path).0.contains(" 404 "), "{path}");
    }
}

#[test]
fn two_files_are_compared_and_a_port_in_use_is_named() {
    let desk = Desk::new();
    let viewer = Viewer::start(&desk, "a.folded a.folded");
    assert_eq!(viewer.fragment, "#url=0.perfolio&compare=1.perfolio");
    assert_eq!(Viewer::start(&desk, "a.folded a.folded --merge").fragment, "#url=0.perfolio");
    let port = viewer.host.rsplit(':').next().unwrap();
    desk.run(&format!("view a.folded --no-open --port {port}")).refused(&["cannot listen", port]);
}

#[test]
fn the_site_is_written_beside_what_is_there() {
    let desk = Desk::new();
    desk.run("site .").succeeded();
    for file in ["index.html", "perfolio-viewer_bg.wasm", "samples/demo.perfolio", "a.folded"] {
        assert!(desk.path(file).is_file(), "{file}");
    }
}
