//! Counters, events by name, phases and waits.

use perfolio_test_skip::{Missing, skip};

use crate::harness::{ON_ONE_CPU, as_each_user, as_root, stderr};
use crate::recorded::{assert_near, weight};

#[test]
fn task_clock_adds_up_to_rusage_on_the_cpu_that_the_child_is_pinned_to() {
    as_each_user(|stage| {
        stage.build("split", "");
        let last_cpu = "$(taskset -pc $$ | grep -oE '[0-9]+$')";
        let cpu: u32 = String::from_utf8(stage.run(&format!("echo -n {last_cpu}")).stdout)
            .unwrap()
            .parse()
            .unwrap();
        let recorded =
            stage.record(&format!("taskset -c {cpu} sh -c './split 400 & ./split 400; wait'"));
        let usage = recorded.run().info.usage.unwrap();
        let total = recorded.count("task-clock", 0);
        assert_near(total, usage.cpu_ns(), 0.1);

        let readings = recorded.readings("task-clock", 0);
        assert_eq!(
            readings.iter().map(|reading| reading.cpu.unwrap()).collect::<Vec<_>>(),
            recorded.run().info.host.cpus
        );
        let pinned = readings.iter().find(|reading| reading.cpu == Some(cpu)).unwrap();
        assert_near(pinned.value.unwrap(), total, 0.03);
        assert!(recorded.share_of(|sample| sample.cpu == Some(cpu)) > 0.97);

        let series = &recorded.run().counters.events[0].series;
        assert!(series[0].points.len() > 10);
        assert_eq!(
            series
                .iter()
                .flat_map(|series| &series.points)
                .map(|point| point.value.unwrap())
                .sum::<u64>(),
            total
        );
    });
}

#[test]
fn switches_and_migrations_are_never_a_false_zero() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        for flags in ["", "--no-sample"] {
            let recorded = stage.record(&format!("{flags} ./scenes naps 100"));
            let usage = recorded.run().info.usage.unwrap();
            assert_near(
                recorded.count("context-switches", 0),
                usage.voluntary_switches + usage.involuntary_switches,
                0.1,
            );
            assert_eq!(recorded.run().profiles.is_empty(), flags == "--no-sample");
        }
        if stage.has_hardware("test $(nproc) -gt 1") {
            assert_near(stage.record("./scenes hop 100").count("cpu-migrations", 0), 100, 0.05);
        }
    });
}

#[test]
fn hardware_events_count_or_say_why_not_and_sampling_falls_back() {
    as_each_user(|stage| {
        stage.build("split", "");
        let recorded = stage.record("-e cycles,r00c0 ./split 200");
        recorded.assert_mostly(&["main"]);
        if let Some(reason) = recorded.unavailable("cycles") {
            assert_eq!(
                (reason, recorded.profile().name.as_str()),
                ("this machine has no such counter", "cpu-clock")
            );
            assert!(
                recorded.readings("cycles", 0).is_empty()
                    && recorded.unavailable("r00c0").is_some()
            );
            recorded.assert_notes("cycles cannot be sampled");
            skip(Missing::Hardware, "counting cycles needs the processor's performance counters");
        } else {
            assert!(
                recorded.count("cycles", 0) > 10_000_000
                    && recorded.count("instructions", 0) > 10_000_000
            );
        }
    });
}

#[test]
fn page_faults_make_a_flamegraph() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let recorded = stage.record("-e faults ./scenes faults 50000");
        assert_eq!(
            (recorded.profile().name.as_str(), recorded.profile().unit.name.as_str()),
            ("page-faults", "count")
        );
        assert_near(recorded.count("page-faults", 0), 50_000, 0.01);
        assert_near(weight(recorded.profile().samples.iter()), 50_000, 0.25);
        recorded.assert_mostly(&["main", "touch_pages"]);
    });
}

#[test]
fn an_event_from_sysfs_is_counted_where_allowed() {
    as_each_user(|stage| {
        if !stage.has_hardware("test -e /sys/bus/event_source/devices/msr/events/tsc") {
            return;
        }
        stage.build("split", "");
        let recorded = stage.record("-e msr/tsc/,msr/event=0x00/ ./split 200");
        if stage.is_root {
            let ticks = recorded.count("msr/tsc/", 0);
            assert!((0.5..6.0).contains(&(ticks as f64 / recorded.count("task-clock", 0) as f64)));
            assert_near(recorded.count("msr/event=0x00/", 0), ticks, 0.02);
        } else {
            assert!(recorded.unavailable("msr/tsc/").is_some());
        }
        recorded.assert_notes("msr/tsc/ cannot be sampled");
    });
}

#[test]
fn a_tracepoint_is_counted_and_sampled() {
    as_root(|stage| {
        let mounted = "unshare -m sh -c 'mount -t tmpfs none /sys/kernel/tracing && mount -t tracefs none /sys/kernel/tracing && exec \"$@\"' -";
        if !stage.can(&format!("{mounted} test -e /sys/kernel/tracing/events/syscalls")) {
            return;
        }
        stage.build("scenes", "");
        let event = "syscalls:sys_enter_clock_nanosleep";
        let recorded =
            stage.record_by(&format!("{mounted} perfolio record -e {event} ./scenes naps 50"));
        assert_eq!((recorded.count(event, 0), recorded.profile().name.as_str()), (50, event));
        recorded.assert_mostly(&["main", "naps"]);
        let wrong = stage.run(&format!("{mounted} perfolio record -e sched:sched_swich true"));
        assert!(stderr(&wrong).contains("did you mean sched:sched_switch"));
    });
}

#[test]
fn a_frequency_is_honoured_or_lowered_to_the_hosts_limit() {
    as_each_user(|stage| {
        stage.build("split", "");
        assert_near(stage.record("-F 200 ./split 600").profile().samples.len() as u64, 120, 0.15);
        stage.record("-F 99999999 --stack-size 64 true").assert_notes("perf_event_max_sample_rate");
    });
}

#[test]
fn printed_tokens_make_phases_and_the_output_is_unchanged() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let output = stage.run("perfolio record --phase-tokens -- ./scenes phases 20000");
        assert_eq!(output.stdout, b"now __FAULT__ and __IGNORED__\n__REST__\r\n\xff no line end");
        let recorded = stage.bundle();
        assert_eq!(
            recorded.phases(),
            ["START -> __FAULT__", "__FAULT__ -> __REST__", "__REST__ -> END"]
        );
        assert_near(recorded.count("page-faults", 1), 20_000, 0.01);
        assert_near(recorded.count("task-clock", 0), 100_000_000, 0.25);

        let output = stage.run("perfolio record '--phase-tokens=^99999$|end' -- sh -c 'seq 200000; printf end' | tail -c 10");
        assert_eq!(output.stdout, b"200000\nend");
        assert_eq!(stage.bundle().phases(), ["START -> 99999", "99999 -> end", "end -> END"]);

        stage.record("--phase-tokens echo plain").assert_notes("held a phase token");
    });
}

#[test]
fn sleeping_is_told_from_being_preempted() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let napping = stage.record("./scenes naps 100");
        let slept = weight(napping.waits(&["[sleeping]"]));
        assert!((190_000_000..napping.run().info.duration_ns.unwrap()).contains(&slept), "{slept}");
        assert!(napping.waits(&[]).all(|wait| wait.thread.is_some() && wait.time_ns.is_some()));

        let crowded = stage
            .record(&format!("{ON_ONE_CPU} sh -c './scenes busy 200 & ./scenes busy 200; wait'"));
        assert!(weight(crowded.waits(&["[preempted]"])) > 200_000_000);
    });
}
