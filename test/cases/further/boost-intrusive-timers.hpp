// Event simulation: timers on the stack, linked into an intrusive tree and an intrusive list.
// needs: libboost1.81-dev
#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>
#include <cstdint>

struct timer : boost::intrusive::set_base_hook<boost::intrusive::optimize_size<true>> {
  std::uint32_t due = 0;
  boost::intrusive::list_member_hook<> link;
  HD bool operator<(const timer &other) const { return due < other.due; }
};

HD inline std::uint64_t compute(std::uint32_t i) {
  namespace intrusive = boost::intrusive;
  timer timers[12];
  intrusive::multiset<timer> pending;
  intrusive::list<timer, intrusive::member_hook<timer, intrusive::list_member_hook<>, &timer::link>>
      fired;
  std::uint32_t state = i;
  for (timer &each : timers) {
    each.due = (state = state * 1664525u + 1013904223u) >> 26;
    pending.insert(each);
  }
  while (!pending.empty() && pending.begin()->due < 48) {
    fired.push_front(*pending.begin());
    pending.erase(pending.begin());
  }
  std::uint64_t hash = pending.size();
  for (const timer &each : fired)
    hash = hash * 13 + (&each - timers);
  return hash;
}
