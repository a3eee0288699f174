// Finance: settlement dates and ISO weeks with the date library and std::chrono durations.
// needs: libhowardhinnant-date-dev
#include <chrono>
#include <cstdint>
#include <date/date.h>
#include <date/iso_week.h>

HD inline std::int64_t compute(std::uint32_t i) {
  using namespace std::chrono_literals;
  const auto traded = date::sys_days(date::year(1999) / 12 / 1) + i * 37h + 1234567ms;
  const date::sys_days day = date::floor<date::days>(traded);
  const date::year_month_day today(day);
  const date::year_month next_quarter = today.year() / today.month() + date::months(3);
  const date::sys_days expiry(next_quarter / date::Friday[3]);
  const date::hh_mm_ss clock(traded - day);
  const unsigned week = unsigned(iso_week::year_weeknum_weekday(expiry).weeknum());
  return (std::chrono::round<std::chrono::minutes>(expiry - traded).count() * 100 + week) * 100 +
         clock.hours().count();
}
