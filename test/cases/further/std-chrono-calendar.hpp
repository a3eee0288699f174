// Scheduling: C++20 calendar arithmetic, sorted by a defaulted three-way comparison.
#include <algorithm>
#include <array>
#include <chrono>
#include <compare>
#include <cstdint>
#include <string_view>

struct appointment {
  std::chrono::year_month_day day;
  std::string_view room;
  HD auto operator<=>(const appointment &) const = default;
};

HD inline std::int64_t compute(std::uint32_t i) {
  using namespace std::chrono;
  const sys_days start = sys_days(1996y / February / 29) + days(i * 3);
  const year_month month = year_month_day(start).year() / year_month_day(start).month();
  std::array<appointment, 4> diary{{{start + weeks(2), "west"},
                                    {month / last, "north"},
                                    {sys_days(month / Friday[last]), "east"},
                                    {sys_days((month + months(1)) / Monday[1]), "annex"}}};
  std::ranges::sort(diary);
  std::int64_t hash = weekday(start).iso_encoding();
  for (const auto &[day, room] : diary)
    hash = hash * 1021 + sys_days(day).time_since_epoch().count() + room.front();
  return hash;
}
