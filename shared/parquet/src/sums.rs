//! The tables that hold what the JSON report holds.

use perfolio_analysis::Report;
use perfolio_bundle::RunInfo;

use crate::error::Error;
use crate::table::Type::{Integer, Map, Number, Text, Texts};
use crate::table::{Cell, Folder};

pub(crate) fn write(folder: &Folder, report: &Report, profiles: &[usize]) -> Result<(), Error> {
    write_functions(folder, report, profiles)?;
    write_passes(folder, report)?;
    write_processes(folder, report)?;
    write_ops(folder, report)?;
    write_callsites(folder, report)?;
    write_counters(folder, report)
}

fn texts(all: &[String]) -> Cell {
    Cell::Texts(all.iter().map(|text| text.as_str().into()).collect())
}

/// `restrictions` say which part of the run was exported.
pub(crate) fn write_run(
    folder: &Folder,
    report: &Report,
    info: &RunInfo,
    restrictions: &[String],
) -> Result<(), Error> {
    let columns = [
        ("name", Text),
        ("labels", Map),
        ("command", Texts),
        ("host", Text),
        ("origin", Text),
        ("started_unix_ms", Integer),
        ("duration_ns", Integer),
        ("user_ns", Integer),
        ("system_ns", Integer),
        ("max_rss_bytes", Integer),
        ("exit_code", Integer),
        ("restrictions", Texts),
        ("warnings", Texts),
    ];
    folder.write("runs", columns, |rows| {
        report.runs.iter().try_for_each(|run| {
            let labels =
                run.labels.iter().map(|(key, value)| (key.as_str().into(), value.as_str().into()));
            rows.add([
                run.label.as_str().into(),
                Cell::Map(labels.collect()),
                texts(&run.command),
                run.host.as_deref().into(),
                run.origin.as_str().into(),
                info.started_unix_ms.into(),
                run.duration_ns.into(),
                run.user_ns.into(),
                run.system_ns.into(),
                run.max_rss_bytes.into(),
                run.exit_code.map(i64::from).into(),
                texts(restrictions),
                texts(&report.warnings),
            ])
        })
    })
}

fn write_functions(folder: &Folder, report: &Report, profiles: &[usize]) -> Result<(), Error> {
    let columns = [
        ("profile", Text),
        ("function", Text),
        ("self", Number),
        ("total", Number),
        ("module", Text),
        ("file", Text),
    ];
    folder.write("functions", columns, |rows| {
        for profile in profiles.iter().map(|at| &report.profiles[*at]) {
            for row in profile.functions.iter() {
                rows.add([
                    profile.name.as_str().into(),
                    row.label.as_deref().unwrap_or(&row.name).into(),
                    row.own.value().into(),
                    row.total.value().into(),
                    row.module.as_deref().into(),
                    row.file.as_deref().into(),
                ])?;
            }
        }
        Ok(())
    })
}

fn write_passes(folder: &Folder, report: &Report) -> Result<(), Error> {
    let columns = [
        ("pass", Text),
        ("calls", Integer),
        ("total_ns", Integer),
        ("self_ns", Integer),
        ("cpu_ns", Integer),
        ("waiting_ns", Integer),
        ("allocated_bytes", Integer),
    ];
    folder.write("passes", columns, |rows| {
        report.passes.iter().try_for_each(|pass| {
            rows.add([
                pass.name.as_str().into(),
                pass.calls.into(),
                pass.total_ns.into(),
                pass.self_ns.into(),
                pass.cpu_ns.into(),
                pass.waiting_ns.into(),
                pass.allocated_bytes.into(),
            ])
        })
    })?;
    let columns = [
        ("pass", Text),
        ("subject", Text),
        ("calls", Integer),
        ("total_ns", Integer),
        ("self_ns", Integer),
    ];
    folder.write("subjects", columns, |rows| {
        for pass in report.passes.iter() {
            for row in &pass.subjects {
                let (pass, subject) = (pass.name.as_str().into(), row.subject.as_str().into());
                rows.add([
                    pass,
                    subject,
                    row.calls.into(),
                    row.total_ns.into(),
                    row.self_ns.into(),
                ])?;
            }
        }
        Ok(())
    })
}

fn write_processes(folder: &Folder, report: &Report) -> Result<(), Error> {
    let columns = [
        ("process", Text),
        ("pid", Integer),
        ("parent", Integer),
        ("start_ns", Integer),
        ("duration_ns", Integer),
        ("cpu_ns", Integer),
        ("max_rss_bytes", Integer),
    ];
    folder.write("processes", columns, |rows| {
        report.processes.iter().try_for_each(|row| {
            rows.add([
                row.name.as_str().into(),
                row.pid.into(),
                row.parent.into(),
                row.start_ns.into(),
                row.duration_ns.into(),
                row.cpu_ns.into(),
                row.max_rss_bytes.into(),
            ])
        })
    })
}

fn write_ops(folder: &Folder, report: &Report) -> Result<(), Error> {
    folder.write("ops", [("op", Text), ("count", Integer), ("time_ns", Integer)], |rows| {
        let mut ops = report.ops.iter();
        ops.try_for_each(|op| {
            rows.add([op.name.as_str().into(), op.count.into(), op.time_ns.into()])
        })
    })?;
    let columns = [("procedure", Text), ("op", Text), ("count", Integer), ("time_ns", Integer)];
    folder.write("procedures", columns, |rows| {
        for procedure in &report.procedures {
            for op in &procedure.ops {
                let (procedure, name) = (procedure.name.as_str().into(), op.name.as_str().into());
                rows.add([procedure, name, op.count.into(), op.time_ns.into()])?;
            }
        }
        Ok(())
    })
}

fn write_callsites(folder: &Folder, report: &Report) -> Result<(), Error> {
    let columns = [
        ("caller", Text),
        ("callsite", Integer),
        ("calls", Integer),
        ("argument", Integer),
        ("unique_evals", Integer),
        ("total_evals", Integer),
    ];
    folder.write("callsites", columns, |rows| {
        for site in &report.callsites {
            for at in 0..site.unique_evals.len().max(1) {
                let unique = site.unique_evals.get(at).copied();
                rows.add([
                    site.caller.as_str().into(),
                    site.id.into(),
                    site.calls.into(),
                    unique.map(|_| at as u64).into(),
                    unique.into(),
                    site.total_evals.get(at).copied().into(),
                ])?;
            }
        }
        Ok(())
    })
}

fn write_counters(folder: &Folder, report: &Report) -> Result<(), Error> {
    let columns = [("phase", Text), ("event", Text), ("unit", Text), ("value", Number)];
    folder.write("counters", columns, |rows| {
        for phase in &report.phases {
            for counter in &phase.counters {
                rows.add([
                    phase.name.as_str().into(),
                    counter.event.as_str().into(),
                    counter.unit.name.as_str().into(),
                    counter.total.map(|total| total.value()).into(),
                ])?;
            }
        }
        Ok(())
    })?;
    folder.write("instruments", [("instrument", Text), ("unit", Text), ("total", Number)], |rows| {
        report.instruments.iter().try_for_each(|row| {
            rows.add([
                row.name.as_str().into(),
                row.unit.name.as_str().into(),
                row.total.value().into(),
            ])
        })
    })
}
