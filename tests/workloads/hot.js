// Keeps a just-in-time compiler's code busy for half a second of CPU time.
function hotLoop(turns) {
  let state = 1;
  for (let turn = 0; turn < turns; turn++) {
    state = (state * 31 + turn) | 0;
  }
  return state;
}

let total = 0;
while (process.cpuUsage().user < 500000) {
  total += hotLoop(2000000);
}
process.exitCode = Number.isFinite(total) ? 0 : 1;
