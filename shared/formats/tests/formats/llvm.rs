use crate::support::{as_log, import, text};

#[test]
fn only_the_pass_tables_make_the_profile() {
    for name in ["real/opt.time-passes.txt", "real/clang.time-report.txt"] {
        let file = text(name);
        let imported = import(&file);
        let rows = file.lines().filter(|line| line.contains("%)") && !line.ends_with("Total"));
        let wall = |line: &str| {
            line.rsplit("%)")
                .nth(1)
                .unwrap()
                .split('(')
                .next()
                .unwrap()
                .trim()
                .replace('.', "")
                .parse::<u64>()
                .unwrap()
                * 100_000
        };
        assert_eq!(
            imported.run().passes.iter().map(|pass| pass.total_ns).sum::<u64>(),
            rows.map(wall).sum::<u64>()
        );
        assert!(imported.pass("SROAPass")[2].is_some());
        imported.assert_warnings(&[]);
        assert_eq!(import(as_log(&file)).report["passes"], imported.report["passes"]);
    }
    let clang = import(text("real/clang.time-report.txt"));
    for overlapping in ["Clang front-end timer", "DAG Combining 1", "ModuleInlinerWrapperPass"] {
        assert_eq!(clang.pass(overlapping)[2], None);
    }
}

#[test]
fn further_columns_dashes_and_a_name_in_two_tables() {
    let table = |title: &str| {
        format!(
            "===-----===\n  {title}\n===-----===\n   ---User Time---   ---Wall Time---  ---Mem---  ---Instr---  --- Name ---\n\
             \x20       -----        0.0020 (100.0%)       4096      1234  2 Address\n        -----        0.0020 (100.0%)  4096  1234  Total\n"
        )
    };
    let imported = import(table("Pass execution timing report") + &table("Lowering"));
    assert_eq!(imported.pass("2 Address"), [None, Some(2_000_000), Some(2_000_000)]);
    assert_eq!(imported.pass("2 Address (Lowering)"), [None, Some(2_000_000), None]);
}

#[test]
fn a_table_copied_from_a_web_page_reads_the_same() {
    let file = text("real/opt.time-passes.txt");
    assert_eq!(import(file.replace(' ', "\u{a0}")).report["passes"], import(file).report["passes"]);
}

#[test]
fn an_analysis_lies_inside_the_pass_that_asked_for_it() {
    let table = |title: &str, rows: &[(&str, &str)]| {
        let row = |(time, name): &(&str, &str)| format!("   {time} ( 50.0%)  {name}\n");
        let rows: String = rows.iter().chain(&[("1.0000", "Total")]).map(row).collect();
        format!("===-----===\n  {title}\n===-----===\n   ---Wall Time---  --- Name ---\n{rows}")
    };
    let passes = [("0.6000", "RequireAnalysisPass<llvm::GlobalsAA>"), ("0.2000", "Loop Analysis")];
    let analyses = [("0.5000", "GlobalsAA"), ("0.1000", "LoopAnalysis #2")];
    let title = "Pass execution timing report";
    let from_llvm_16 =
        table(title, &passes) + &table("Analysis execution timing report", &analyses);
    for file in [from_llvm_16, table(title, &[passes, analyses].concat())] {
        let imported = import(file);
        assert_eq!(imported.totals(), [("passes", 800_000_000)]);
        assert_eq!(imported.pass("GlobalsAA"), [None, Some(500_000_000), None]);
    }
}
