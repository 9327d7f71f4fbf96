//! What a write leaves in the directory.
#![cfg(target_os = "linux")]

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use perfolio_file::{Destination, write};

#[test]
fn a_failed_write_leaves_the_old_content_and_no_draft() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("file");
    write(&path, b"old").unwrap();
    let destination = Destination::open(&path).unwrap();
    destination.check_writable().unwrap();
    let written = destination.write(|out| {
        out.write_all(&[b'x'; 100_000])?;
        Err(io::Error::other("half way"))
    });
    assert_eq!(written.unwrap_err().to_string(), "half way");
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

#[test]
fn a_new_file_has_the_usual_mode_and_an_old_one_keeps_its_mode_and_links() {
    let directory = tempfile::tempdir().unwrap();
    let [usual, file, link] = ["usual", "file", "link"].map(|name| directory.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&usual, "").unwrap();
    write(&file, b"old").unwrap();
    assert_eq!(mode(&file), mode(&usual));

    fs::set_permissions(&file, Permissions::from_mode(0o604)).unwrap();
    symlink("file", &link).unwrap();
    write(&link, b"new").unwrap();
    assert!(link.is_symlink());
    assert_eq!((fs::read(&file).unwrap(), mode(&file)), (b"new".to_vec(), 0o604));
}

#[test]
fn a_device_is_written_to_and_a_directory_is_refused() {
    assert!(matches!(Destination::open(Path::new("/dev/null")), Ok(Destination::Stream(_))));
    let directory = tempfile::tempdir().unwrap();
    for path in [directory.path(), &directory.path().join("new/")] {
        assert_eq!(write(path, b"").unwrap_err().kind(), ErrorKind::IsADirectory);
    }
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);
}
