// The conventions of the "C" locale, the only one that a device has.

#include <climits>
#include <clocale>

namespace {

consteval lconv plainConventions() {
  lconv C{};
  C.decimal_point = const_cast<char *>(".");
  C.thousands_sep = C.grouping = C.int_curr_symbol = C.currency_symbol = C.mon_decimal_point =
      C.mon_thousands_sep = C.mon_grouping = C.positive_sign = C.negative_sign =
          const_cast<char *>("");
  C.int_frac_digits = C.frac_digits = C.p_cs_precedes = C.p_sep_by_space = C.n_cs_precedes =
      C.n_sep_by_space = C.p_sign_posn = C.n_sign_posn = C.int_p_cs_precedes =
          C.int_p_sep_by_space = C.int_n_cs_precedes = C.int_n_sep_by_space = C.int_p_sign_posn =
              C.int_n_sign_posn = CHAR_MAX;
  return C;
}

constexpr lconv Conventions = plainConventions();

} // namespace

extern "C" lconv *localeconv() noexcept { return const_cast<lconv *>(&Conventions); }
