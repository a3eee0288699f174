// Configuration: parse durations such as "3h 20m 5s" with a PEGTL grammar and actions.
// needs: tao-pegtl-dev
#include <cstdint>
#include <string>
#include <tao/pegtl.hpp>

namespace durations {
namespace peg = tao::pegtl;
struct amount : peg::plus<peg::digit> {};
struct unit : peg::one<'h', 'm', 's'> {};
struct grammar : peg::must<peg::list<peg::seq<amount, unit>, peg::space>, peg::eof> {};

struct state {
  std::uint64_t pending = 0, seconds = 0;
};

template <class Rule> struct action {};
template <> struct action<amount> {
  template <class Input> HD static void apply(const Input &in, state &s) {
    s.pending = 0;
    for (char c : in.string_view())
      s.pending = s.pending * 10 + (c - '0');
  }
};
template <> struct action<unit> {
  template <class Input> HD static void apply(const Input &in, state &s) {
    s.seconds += s.pending * (in.peek_char() == 'h' ? 3600 : in.peek_char() == 'm' ? 60 : 1);
  }
};
} // namespace durations

HD inline std::uint64_t compute(std::uint32_t i) {
  std::string text = std::to_string(i / 7) + "h " + std::to_string(i % 60) + "m";
  if (i % 3)
    text += " 45s";
  durations::state state;
  tao::pegtl::parse<durations::grammar, durations::action>(
      tao::pegtl::memory_input(text, "setting"), state);
  return state.seconds;
}
