// One call with two evaluations, spread over 64 callsites: through Perfolio's header, and through
// runtimes that keep their counts in an ordered map behind a mutex.
#include <perfolio.h>

#include <map>
#include <mutex>
#include <vector>

namespace {

const size_t SITES = 64;
const char *const CALLERS[] = {"main", "parse_expression", "emit", "lower_function"};

// Names are compared by address, as in Wyvern.
using Site = std::pair<const char *, int64_t>;

struct Counts {
  uint64_t calls, unique[2], total[2];
};

// With `AS_WYVERN` it has the two costs that Wyvern's runtime adds to the least such design: its
// mutex is recursive, and a call asks whether its site is known before it looks the site up.
template <bool AS_WYVERN>
class LockedMap {
  using Mutex = std::conditional_t<AS_WYVERN, std::recursive_mutex, std::mutex>;

  Mutex mutex;
  std::map<Site, Counts> sites;
  std::vector<Site> open_calls;

  __attribute__((noinline)) void begin(Site site) {
    std::lock_guard<Mutex> lock(mutex);
    if (AS_WYVERN && sites.count(site) == 0) sites.emplace(site, Counts{});
    sites[site].calls++;
    open_calls.push_back(site);
  }

  __attribute__((noinline)) void evaluate(int argument, uint64_t *evaluated) {
    std::lock_guard<Mutex> lock(mutex);
    Counts &counts = sites[open_calls.back()];
    counts.total[argument]++;
    counts.unique[argument] += ~*evaluated >> argument & 1;
    *evaluated |= uint64_t{1} << argument;
  }

  __attribute__((noinline)) void end() {
    std::lock_guard<Mutex> lock(mutex);
    open_calls.pop_back();
  }

 public:
  void run(size_t count) {
    for (size_t call = 0; call < count; call++) {
      uint64_t evaluated = 0;
      begin({CALLERS[call % 4], call % SITES});
      evaluate(0, &evaluated);
      evaluate(1, &evaluated);
      end();
    }
  }
};

LockedMap<true> wyvern_map;
LockedMap<false> least_map;

}  // namespace

extern "C" void calls_through_perfolio(size_t count) {
  static const perfolio_callsite *handles[SITES];
  for (size_t site = 0; site < SITES && !handles[site]; site++) {
    handles[site] = perfolio_callsite_new(CALLERS[site % 4], site, 2);
  }
  for (size_t call = 0; call < count; call++) {
    perfolio_callsite_begin(handles[call % SITES]);
    perfolio_callsite_evaluate(0);
    perfolio_callsite_evaluate(1);
    perfolio_callsite_end();
  }
}

extern "C" void calls_through_a_map_like_wyverns(size_t count) { wyvern_map.run(count); }

extern "C" void calls_through_the_least_map(size_t count) { least_map.run(count); }
