use super::*;
use crate::sysfs::Sysfs;

/// Two big cores of which one is offline, two small ones, and RAPL on two packages.
fn hybrid() -> (Catalog, tempfile::TempDir) {
    let pmu = |file: &str| format!("bus/event_source/devices/{file}");
    let files = [
        ("devices/system/cpu/online".into(), "0,2-3"),
        (pmu("cpu_core/type"), "4"),
        (pmu("cpu_core/cpus"), "0-1"),
        (pmu("cpu_core/format/event"), "config:0-7,32-35"),
        (pmu("cpu_core/format/umask"), "config:8-15"),
        (pmu("cpu_core/format/edge"), "config:18"),
        (pmu("cpu_core/format/ldlat"), "config1:0-15"),
        (pmu("cpu_core/events/mem-loads"), "event=0xcd,umask=0x1,ldlat=?"),
        (pmu("cpu_atom/type"), "10"),
        (pmu("cpu_atom/cpus"), "2-3"),
        (pmu("power/type"), "12"),
        (pmu("power/cpumask"), "0,2"),
        (pmu("power/format/event"), "config:0-7"),
        (pmu("power/events/energy-pkg"), "event=0x02"),
        (pmu("power/events/energy-pkg.scale"), "2.3283064365386962890625e-10"),
        (pmu("power/events/energy-pkg.unit"), "Joules"),
        ("class/powercap/intel-rapl:0:0/name".into(), "dram"),
        ("class/powercap/intel-rapl:0:0/max_energy_range_uj".into(), "1000"),
        ("kernel/tracing/events/sched/sched_switch/id".into(), "316"),
    ];
    let (sysfs, directory) = Sysfs::fixture(&files);
    (Catalog::new(&sysfs), directory)
}

fn placed(catalog: &Catalog, name: &str) -> Vec<(u32, u32, u64)> {
    let cpus = catalog.resolve(name).unwrap().cpus.into_iter();
    cpus.map(|(cpu, encoding)| (cpu, encoding.kind, encoding.config[0])).collect()
}

#[test]
fn each_online_cpu_gets_the_event_of_its_own_core_type() {
    let (catalog, _files) = hybrid();
    let (big, small) = (4 << 32 | 1, 10 << 32 | 1);
    assert_eq!(placed(&catalog, "instructions"), [(0, 0, big), (2, 0, small), (3, 0, small)]);
    assert_eq!(placed(&catalog, "r1c2"), [(0, 4, 0x1c2), (2, 10, 0x1c2), (3, 10, 0x1c2)]);
    assert_eq!(placed(&catalog, "LLC-store-misses")[0], (0, 3, 4 << 32 | 0x01_01_02));
    assert_eq!(placed(&catalog, "faults"), [(0, 1, 2), (2, 1, 2), (3, 1, 2)]);
    assert_eq!(placed(&catalog, "sched:sched_switch")[0], (0, 2, 316));
}

#[test]
fn a_generic_event_does_not_name_its_pmu_on_arm() {
    let (sysfs, _files) = Sysfs::fixture(&[
        ("devices/system/cpu/online", "0-1"),
        ("bus/event_source/devices/armv8_cortex_a55/type", "8"),
        ("bus/event_source/devices/armv8_cortex_a55/cpus", "0"),
        ("bus/event_source/devices/armv8_cortex_a76/type", "9"),
        ("bus/event_source/devices/armv8_cortex_a76/cpus", "1"),
    ]);
    let catalog = Catalog::new(&sysfs);
    assert_eq!(placed(&catalog, "instructions"), [(0, 0, 1), (1, 0, 1)]);
    assert_eq!(placed(&catalog, "r8"), [(0, 8, 8), (1, 9, 8)]);
}

#[test]
fn terms_are_spread_over_their_bits() {
    let (catalog, _files) = hybrid();
    let config = 1 << 32 | 1 << 18 | 0x03c2;
    assert_eq!(placed(&catalog, "cpu_core/event=0x1c2,umask=3,edge/"), [(0, 4, config)]);
    let loads = catalog.resolve("cpu_core/mem-loads,ldlat=30/u").unwrap();
    assert_eq!((loads.cpus[0].1.config, loads.modes), ([0x01cd, 30, 0], Modes::User));
}

#[test]
fn energy_is_per_package_in_microjoules_from_the_pmu_or_powercap() {
    let (catalog, _files) = hybrid();
    let counted = EventChoice::new(&catalog, &[]).unwrap().counted;
    let named = |name| counted.iter().find(|spec| spec.name == name).unwrap();
    let package = named("power/energy-pkg/");
    assert_eq!(placed(&catalog, &package.name), [(0, 12, 2), (2, 12, 2)]);
    assert!(package.is_system_wide && package.unit.name == "microjoules");
    assert_eq!(package.factor.unwrap() * 2f64.powi(32), 1e6);
    assert_eq!(named("power/energy-ram/").zones.len(), 1);
}

#[test]
fn a_list_keeps_the_commas_of_terms_and_counts_each_event_once() {
    let (catalog, _files) = hybrid();
    let list = "cpu_core/event=1,umask=2/,cs,cycles:u".to_owned();
    let EventChoice { counted, sampled, .. } = EventChoice::new(&catalog, &[list]).unwrap();
    let added: Vec<_> = counted[8..10].iter().map(|spec| &spec.name).collect();
    assert_eq!(added, ["cpu_core/event=1,umask=2/", "cycles:u"]);
    assert_eq!([&sampled[0].name, &sampled[1].name], [added[0], "cpu-clock"]);
}

#[test]
fn a_wrong_name_says_what_is_wrong() {
    let (catalog, _files) = hybrid();
    for (name, message) in [
        ("cylces", "did you mean cycles?"),
        ("sched:sched_swich", "did you mean sched:sched_switch?"),
        ("power/energy-pgk/", "did you mean power/energy-pkg/"),
        ("cpu_core/event=0x1000/", "does not fit the 12 bits of `event`"),
        ("cpu_core/mask=1/", "no term `mask`, only: edge, event, ldlat, umask"),
        ("cpu_core/mem-loads/", "`ldlat` needs a number"),
        ("cycles:x", "the modifiers are"),
        ("", "doctor --events"),
    ] {
        let error = catalog.resolve(name).unwrap_err().to_string();
        assert!(error.contains(message), "{name}: {error}");
    }
}
