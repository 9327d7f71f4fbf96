// One call with two evaluations, spread over 64 callsites: through Perfolio's header, and through a
// runtime that keeps its counts in an ordered map behind a mutex.
#include <perfolio.h>

#include <map>
#include <mutex>
#include <vector>

namespace {

const char *const CALLERS[] = {"main", "parse_expression", "emit", "lower_function"};

struct Counts {
  uint64_t calls, unique[2], total[2];
};
// Names are compared by address, which favours the peer.
using Site = std::pair<const char *, int64_t>;

std::mutex mutex;
std::map<Site, Counts> sites;
std::vector<Site> open_calls;

__attribute__((noinline)) void peer_begin(const char *caller, int64_t id) {
  std::lock_guard<std::mutex> lock(mutex);
  open_calls.emplace_back(caller, id);
  sites[open_calls.back()].calls++;
}

__attribute__((noinline)) void peer_evaluate(int argument, uint64_t *evaluated) {
  std::lock_guard<std::mutex> lock(mutex);
  Counts &counts = sites[open_calls.back()];
  counts.total[argument]++;
  counts.unique[argument] += ~*evaluated >> argument & 1;
  *evaluated |= uint64_t{1} << argument;
}

__attribute__((noinline)) void peer_end() {
  std::lock_guard<std::mutex> lock(mutex);
  open_calls.pop_back();
}

}  // namespace

extern "C" void calls_through_perfolio(size_t count) {
  for (size_t call = 0; call < count; call++) {
    perfolio_callsite_begin(CALLERS[call % 4], call % 64, 2);
    perfolio_callsite_evaluate(0);
    perfolio_callsite_evaluate(1);
    perfolio_callsite_end();
  }
}

extern "C" void calls_through_a_locked_map(size_t count) {
  for (size_t call = 0; call < count; call++) {
    uint64_t evaluated = 0;
    peer_begin(CALLERS[call % 4], call % 64);
    peer_evaluate(0, &evaluated);
    peer_evaluate(1, &evaluated);
    peer_end();
  }
}
