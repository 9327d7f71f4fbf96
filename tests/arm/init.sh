#!/bin/sh
# The first process of the emulated machine. It makes the recordings that check.py judges, and
# prints them as one archive.
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t tracefs tracefs /sys/kernel/tracing
mount -t tmpfs tmpfs /tmp
echo 1 >/proc/sys/kernel/yama/ptrace_scope
echo 'plain:x:1000:1000::/tmp:/bin/sh' >/etc/passwd
cd /tmp || exit
cp /bin/fragile privileged
chmod 4755 privileged
mkdir -m 777 results

# usage: check USER NAME COMMAND
check() {
    echo "check: $2"
    if [ "$1" = root ]; then sh -c "$3"; else su "$1" -c "$3"; fi >"results/$2.log" 2>&1
    echo "status $?" >>"results/$2.log"
}

# usage: record USER NAME ARGUMENTS
record() {
    check "$1" "$2" "perfolio record -o results/$2.perfolio $3"
}

record root counters '--no-sample -e instructions:u,cycles:u known'
# The same two events, spelt in ten ways, are more than the PMU has counters.
record root multiplexed \
    '--no-sample -e r8:u,r08:u,r008:u,r0008:u,r00008:u,r11:u,r011:u,r0011:u,r00011:u,r000011:u known'
record root passes '--pass-counters counted'
record root closing '--pass-counters counted close'
record root unwinding 'split 400'
record root cycles '-e cycles split 400'

check plain doctor 'perfolio doctor'
record plain tracing 'split 800'
record plain heap '--heap heap hold 5'
record plain sleeping 'waits kinds'
for scene in waits transfers signals job_control spawns privilege; do
    record plain "$scene" "-F 5000 /bin/fragile $scene 300"
done

# The remedy for tracepoints, exactly as a plain user is told it.
echo 1 >/proc/sys/kernel/perf_event_paranoid
check root remedy "$(su plain -c 'perfolio doctor' | grep -o 'mount -o .*')"
check plain remedied 'perfolio doctor'

echo 'results begin'
tar -cz -C results . | base64
echo 'results end'
poweroff -f
