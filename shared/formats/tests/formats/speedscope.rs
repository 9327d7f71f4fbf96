use crate::support::{assert_refused, import, text};

const FILE: &str = "written/two-kinds.speedscope.json";

#[test]
fn both_kinds_are_read_and_the_active_one_comes_first() {
    let imported = import(text(FILE));
    assert_eq!(imported.totals(), [("wall", 8_500_000), ("heap", 70)]);
    assert_eq!(imported.stacks(0), ["main 5250000", "main|check 2250000", "main|unify 1000000"]);
    assert_eq!(imported.stacks(1), ["[no stack] 10", "main|check 40", "main|unify 20"]);
}

#[test]
fn an_open_frame_is_closed_at_the_end() {
    let imported = import(text(FILE).replace(r#",{"type":"C","frame":0,"at":9.5}"#, ""));
    assert_eq!(imported.totals()[0], ("wall", 8_500_000));
    imported.assert_warnings(&["left open"]);
}

#[test]
fn contradictions_are_refused() {
    let file = text(FILE);
    assert_refused(file.replace("[0,2]", "[0,9]"), &["`heap`", "frame 9"]);
    assert_refused(file.replace("10,20,", "10,"), &["4 samples but 3 weights"]);
    assert_refused(file.replace("10,20,", "10,-20,"), &["negative"]);
    assert_refused(file.replace(r#""at":6"#, r#""at":3"#), &["`wall`", "event 3 is earlier"]);
}

#[test]
fn functions_of_one_name_in_two_files_stay_apart() {
    let file = text(FILE)
        .replace(r#""check""#, r#""run","file":"a/x.py""#)
        .replace(r#""unify""#, r#""run","file":"b/y.py""#);
    assert_eq!(import(file).stacks(1), ["[no stack] 10", "main|run x.py 40", "main|run y.py 20"]);
}
