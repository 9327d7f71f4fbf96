use crate::support::{as_log, assert_refused, import, text};

const TABLE: &str = "seed-tools/cranelift-table.txt";

#[test]
fn tables_far_into_a_log_add_up() {
    let noise = "[DEBUG wasmtime] translating a function\n".repeat(5000);
    let table = text(TABLE);
    let coloured: String =
        table.lines().map(|line| format!("\x1b[32m12.345\x1b[0m {line}\n")).collect();
    let imported = import(format!(
        "$ wasmtime compile\n{noise}{}{noise}{coloured}{}{table}",
        as_log(&table),
        text("seed-tools/cranelift-empty-table.txt")
    ));
    assert_eq!(
        imported.pass("Compilation passes"),
        [None, Some(3 * 1_084_000_000), Some(3 * 64_000_000)]
    );
    assert_eq!(imported.run().passes.len(), 12);
    imported.assert_warnings(&[]);
}

#[test]
fn a_missing_self_time_is_unknown() {
    let imported = import(text(TABLE).replace("0.363    0.257 ", "0.363 "));
    assert_eq!(imported.pass("Egraph based optimizations"), [None, Some(363_000_000), None]);
}

#[test]
fn damage_is_reported() {
    let table = text(TABLE);
    import(&table[..400]).assert_warnings(&["cut short"]);
    import(table.replace("0.009    0.009", "0.0x9    0.009")).assert_warnings(&["line 8"]);
    assert_refused("   Total     Self  Pass\nnonsense\n", &["line 2"]);
}
