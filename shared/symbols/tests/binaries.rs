//! The names in binaries that real compilers and linkers made.
#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use perfolio_symbols::{Elf, Function, Location, Symbolizer};
use perfolio_test_skip::{Missing, skip};

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().expect("a folder"));
        for (name, text) in files {
            fs::write(folder.0.path().join(name), text).expect("it is written");
        }
        folder
    }

    fn run(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        let output = shell.args(["-ec", script]).current_dir(&self.0).output().expect("sh runs");
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// Where the symbols of this name are in `a.out`.
    fn addresses(&self, name: &str) -> Vec<u64> {
        let symbols = self.run("nm a.out");
        let lines = symbols.lines().filter(|line| line.ends_with(&format!(" {name}")));
        lines.map(|line| u64::from_str_radix(&line[..16], 16).expect("an address")).collect()
    }

    fn open(&self, name: &str) -> (Elf, Symbolizer) {
        let path = self.0.path().join(name);
        let elf = Elf::open(&path).expect("it is ELF");
        let symbolizer = Symbolizer::new(&elf, &Location { path, ..Location::default() });
        (elf, symbolizer)
    }

    fn function(&self, binary: &str, address: u64) -> Function {
        self.open(binary).1.functions(address).pop().expect("there is always one")
    }

    /// What `binary` calls the code that is `offset` bytes past a symbol of `a.out`.
    fn name(&self, binary: &str, symbol: &str, offset: u64) -> String {
        self.function(binary, self.addresses(symbol)[0] + offset).name.unwrap_or_default()
    }
}

fn has(program: &str) -> bool {
    let is_there = Command::new(program).arg("--version").output().is_ok();
    if !is_there {
        skip(Missing::Setup, &format!("{program} is not installed"));
    }
    is_there
}

const STUBS: &str = r#"
int called(void), also_called(void), taken(void);
static int version(void) { return 1; }
static void *pick(void) { return version; }
__attribute__((visibility("hidden"), ifunc("pick"))) int picked(void);
void *address(void) { return taken; }
int run(void) { return called() + also_called() + taken() + picked(); }
"#;

/// The names of the code that `run` calls, in order, as a disassembler finds the calls.
fn callees_of_run(folder: &Folder, objdump: &str) -> Vec<String> {
    let code = folder.run(&format!("{objdump} --disassemble=run --no-show-raw-insn a.out"));
    let (_, mut symbolizer) = folder.open("a.out");
    let callee = |line: &str| {
        let [_, "call" | "bl", target, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let start = u64::from_str_radix(target, 16).ok()?;
        let [first, later] = [start, start + 7].map(|at| symbolizer.functions(at).pop()?.name);
        assert_eq!(first, later);
        first
    };
    code.lines().filter_map(callee).collect()
}

fn assert_stubs(compiler: &str, objdump: &str, ways: &[&str]) {
    let folder = Folder::with(&[("stubs.c", STUBS)]);
    for way in ways {
        folder.run(&format!("{compiler} -O1 -shared -fPIC -nostdlib {way} stubs.c"));
        let expected = ["called@plt", "also_called@plt", "taken@plt", "picked@plt"];
        assert_eq!(callees_of_run(&folder, objdump), expected, "{way}");
        let (elf, mut symbolizer) = folder.open("a.out");
        for address in elf.addresses(".plt").expect("there are stubs") {
            assert!(symbolizer.functions(address)[0].name.is_some(), "{way}");
        }
    }
}

#[test]
fn the_stubs_of_every_linker_are_named_after_their_functions() {
    if has("ld.lld") && has("mold") {
        let ways = ["", "-Wl,-z,now", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold"];
        assert_stubs("cc", "objdump", &ways);
    }
    if cfg!(target_arch = "x86_64") && has("ld.lld") {
        let ways = ["-Wl,-z,ibtplt", "-fuse-ld=lld -Wl,-z,force-ibt"];
        assert_stubs("cc -fcf-protection", "objdump", &ways);
    }
}

#[test]
fn the_stubs_of_aarch64_are_named_after_their_functions() {
    if has("aarch64-linux-gnu-gcc") {
        let ways = ["", "-Wl,-z,force-bti", "-Wl,-z,force-bti,-z,pac-plt"];
        assert_stubs("aarch64-linux-gnu-gcc", "aarch64-linux-gnu-objdump", &ways);
    }
}

#[test]
fn the_stubs_of_a_static_program_are_named_after_their_ifuncs() {
    let source =
        "#include <string.h>\nint run(char *text) { return strlen(text) + 1; } int main() {}";
    let folder = Folder::with(&[("main.c", source)]);
    for way in ["-static", "-static-pie", "-static -fuse-ld=lld"] {
        folder.run(&format!("cc -O1 {way} main.c"));
        assert_eq!(callees_of_run(&folder, "objdump"), ["strlen@plt"], "{way}");
    }
}

#[test]
fn hand_written_assembly_is_named_by_its_innermost_symbol() {
    let source = r#"
        .text
        .globl outer, untyped, "main.cold", "$s2vm3runyyF", .omp_outlined.
        .type outer, %function; .type nested, %function
        outer: .zero 8
        inner_label: .zero 8
        nested: .zero 8
        .size nested, 8
        .zero 8
        .size outer, 32
        .zero 8
        untyped: .zero 16
        "main.cold": .zero 8
        "$s2vm3runyyF": .zero 8
        .omp_outlined.: .zero 8
        main: .zero 8
    "#;
    let folder = Folder::with(&[("code.s", source)]);
    folder.run("cc -shared -nostdlib code.s");
    let names = [0, 9, 17, 25, 33, 55].map(|offset| folder.name("a.out", "outer", offset));
    assert_eq!(names, ["outer", "outer", "nested", "outer", "", "untyped"]);
    for name in ["main.cold", "$s2vm3runyyF", ".omp_outlined."] {
        assert_eq!(folder.name("a.out", name, 4), name);
    }
}

const LIBRARY: &str = r#"
__attribute__((noinline)) static int hidden_work(int x) { return x * 7; }
int __internal_name(int x) { return hidden_work(x) + 1; }
int exported(int) __attribute__((weak, alias("__internal_name")));
int old_code(int x) { return x - 3; }
__asm__(".symver old_code, api@V1");
"#;

#[test]
fn exported_names_outlast_every_kind_of_stripping() {
    let folder = Folder::with(&[("lib.c", LIBRARY), ("versions", "V1 { global: *; };")]);
    for hash in ["gnu", "sysv"] {
        folder.run(&format!(
            "cc -O1 -shared -fPIC -Wl,--version-script=versions,--hash-style={hash} lib.c
             strip -o stripped a.out; strip -K hidden_work -o partly a.out"
        ));
        // The header no longer says where the section headers are, nor how many.
        let mut bytes = fs::read(folder.0.path().join("stripped")).unwrap();
        bytes[40..48].fill(0);
        bytes[60..64].fill(0);
        fs::write(folder.0.path().join("headless"), bytes).unwrap();
        for binary in ["a.out", "stripped", "partly", "headless"] {
            assert_eq!(folder.name(binary, "__internal_name", 1), "exported", "{binary}");
            assert_eq!(folder.name(binary, "old_code", 1), "api", "{binary}");
        }
        assert_eq!(folder.name("partly", "hidden_work", 1), "hidden_work");
        assert_eq!(folder.name("headless", "hidden_work", 1), "");
    }
}

#[test]
fn lines_are_read_from_zdebug_sections() {
    let folder = Folder::with(&[("lib.c", LIBRARY), ("versions", "V1 { global: *; };")]);
    folder.run(
        "cc -g -shared -fPIC -Wl,--version-script=versions lib.c
         objcopy --compress-debug-sections=zlib-gnu a.out; readelf -SW a.out | grep zdebug_info",
    );
    assert_eq!(folder.function("a.out", folder.addresses("old_code")[0]).line, Some(5));
}

#[test]
fn static_functions_of_one_name_have_their_files_and_clones_follow_their_function() {
    let unit = |linkage: &str, entry: &str| {
        format!(
            "__attribute__((cold)) void {entry}_fails(void);
             __attribute__((noipa)) {linkage} int work(int x) {{
                 if (x < 0) {{ {entry}_fails(); {entry}_fails(); }}
                 return x;
             }}
             int {entry}(int x) {{ return work(x) + 1; }}"
        )
    };
    let (a, b, c) = (unit("static", "a"), unit("static", "b"), unit("", "c"));
    let folder = Folder::with(&[("a.c", &a), ("b.c", &b), ("c.c", &c)]);
    for linker in ["bfd", "gold", "lld"] {
        folder.run(&format!(
            "cc -O2 -freorder-blocks-and-partition -shared -fPIC -fuse-ld={linker} a.c b.c c.c"
        ));
        for symbol in ["work", "work.cold"] {
            let found = folder.addresses(symbol).into_iter().map(|at| folder.function("a.out", at));
            let found: BTreeSet<_> = found.map(|found| (found.name.unwrap(), found.file)).collect();
            let expected = [None, Some("a.c".into()), Some("b.c".into())];
            assert_eq!(found, expected.map(|file| ("work".into(), file)).into(), "{linker}");
        }
    }
}

#[test]
fn a_function_is_defined_in_one_file_wherever_its_lines_are() {
    let unit = |entry: &str| {
        format!(
            "static volatile int state;
             __attribute__((noipa)) static void work(void) {{
                 state++;
             #include \"body.inc\"
             }}
             void {entry}(void) {{ work(); }}"
        )
    };
    let (a, b) = (unit("a"), unit("b"));
    let folder = Folder::with(&[("a.c", &a), ("b.c", &b), ("body.inc", "state *= 3;")]);
    for flags in ["-gdwarf-4", "-gdwarf-5", "-g -flto"] {
        folder.run(&format!("cc -O1 {flags} -shared -fPIC a.c b.c"));
        let (elf, mut symbolizer) = folder.open("a.out");
        let mut found = BTreeSet::new();
        for address in elf.addresses(".text").unwrap() {
            let function = symbolizer.functions(address).pop().unwrap();
            if function.name.as_deref() == Some("work") {
                found.insert([function.defined_in.unwrap(), function.file.unwrap()]);
            }
        }
        let path = |name| folder.0.path().join(name).to_str().unwrap().to_owned();
        let expected = [["a.c", "a.c"], ["a.c", "body.inc"], ["b.c", "b.c"], ["b.c", "body.inc"]];
        assert_eq!(found, expected.map(|pair| pair.map(path)).into(), "{flags}");
    }
}

#[test]
fn a_program_that_is_linked_at_address_0_has_its_lines() {
    let folder = Folder::with(&[("a.c", "void _start(void) {}\nint next(void) { return 1; }\n")]);
    folder.run("gcc -g -static -nostdlib -Wl,-Ttext=0,--build-id=none a.c");
    assert_eq!(folder.function("a.out", folder.addresses("next")[0]).line, Some(2));
}

#[test]
fn what_dwz_moved_is_found_beside_the_debug_file() {
    if !has("dwz") {
        return;
    }
    let source = "static inline int shared_by_two_programs(int x) { return x * x + 7; }
        __attribute__((noinline)) int outer(int x) { return shared_by_two_programs(x); }
        int main(int count, char **words) { return outer(count); }";
    let folder = Folder::with(&[("a.c", source)]);
    folder.run(
        "gcc -O2 -g a.c && cp a.out stripped && strip stripped && mkdir .debug && cd .debug
        objcopy --only-keep-debug ../a.out one && cp one two && dwz -m common one two
        objcopy --add-gnu-debuglink=one ../stripped",
    );
    let functions = folder.open("stripped").1.functions(folder.addresses("outer")[0]);
    let names: BTreeSet<_> = functions.into_iter().filter_map(|function| function.name).collect();
    assert!(names.contains("shared_by_two_programs"), "{names:?}");
}

#[test]
fn a_damaged_binary_never_panics() {
    let folder = Folder::with(&[("stubs.c", STUBS)]);
    folder.run("cc -O1 -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro stubs.c");
    let whole = fs::read(folder.0.path().join("a.out")).unwrap();
    let mut readable = 0;
    for at in (0..whole.len() - 8).step_by(4) {
        let mut damaged = whole.clone();
        damaged[at..at + 8].fill(0xff);
        let Ok(elf) = Elf::parse(damaged) else { continue };
        let mut symbolizer = Symbolizer::new(&elf, &Location::default());
        for address in (0..0x800).step_by(64).chain([u64::MAX]) {
            assert!(!symbolizer.functions(address).is_empty());
        }
        readable += 1;
    }
    assert!(readable > 100);
}
