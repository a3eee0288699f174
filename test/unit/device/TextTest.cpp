// Numbers to and from text.

#include "Library.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <cwchar>

namespace cxo::test {
namespace {

template <class T, class Char> auto parse(T (*Function)(const Char *, Char **), const Char *Text) {
  Char *End = nullptr;
  errno = 0;
  const T Value = Function(Text, &End);
  return std::tuple(bitsOf(Value), End - Text, errno);
}

std::string format(const char *Format, auto... Args) {
  std::string Text(20000, 0);
  Text.resize(std::size_t(std::snprintf(Text.data(), Text.size(), Format, Args...)));
  return Text;
}

/// Junk, or a number in some notation, or one on or beside a point halfway between two values.
template <class T> std::string numberText(Random &R) {
  const long double X = R.real<T>();
  switch (R.between(0, 5)) {
  case 0:
    return R.text("00119..eExXp+- ", 8);
  case 1:
    return R.among({"", "-", " +"}) +
           std::string(R.among({"inf", "INFINITY", "nan", "NaN(", "0x"})) + R.text("012ax.p)", 5);
  case 2:
    return R.text("0123456789", 45) + "." + R.text("0123456789", 45) + "e" +
           std::to_string(R.between(-50, 50) * R.among({1, 7, 100}));
  case 3:
    return format(R.among({"%.*Le", "%.*Lf", "%.*La"}), R.between(0, 22), X);
  default:
    // Above 2^64, a long double's halfway points are integers.
    if constexpr (std::is_same_v<T, long double>) {
      const U128 Halfway = (U128(R.bits() | 1UL << 63) * 2 + 1) << R.between(0, 40);
      constexpr std::uint64_t Split = 10'000'000'000'000'000'000U;
      return format("%lu%019lu%s", std::uint64_t(Halfway / Split), std::uint64_t(Halfway % Split),
                    R.among({"", ".000000000000000000000000000000001"}));
    }
    const long double Halfway = (X + std::nextafter(T(X), T(0))) / 2;
    std::string Text = format("%.*Le", R.among({30, 40, 60, 800}), R.among({Halfway, Halfway, X}));
    if (std::isfinite(X) && R.between(0, 2) == 0)
      Text.insert(Text.find('e'), "1");
    return Text;
  }
}

template <class T> class Text : public testing::Test {};
TYPED_TEST_SUITE(Text, Reals, );

TYPED_TEST(Text, Strtod) {
  using T = TypeParam;
  const std::string Name = sizeof(T) == 4 ? "tof" : sizeof(T) == 8 ? "tod" : "told";
  const Both<T(const char *, char **)> Narrow("str" + Name);
  const Both<T(const wchar_t *, wchar_t **)> Wide("wcs" + Name);
  Random R;
  for (int Trial = 0; Trial < 20000; ++Trial) {
    const std::string In = numberText<T>(R);
    const std::wstring WideIn(In.begin(), In.end());
    ASSERT_EQ(parse(Narrow.Device, In.c_str()), parse(Narrow.Host, In.c_str())) << In;
    ASSERT_EQ(parse(Wide.Device, WideIn.c_str()), parse(Wide.Host, WideIn.c_str())) << In;
  }
}

template <class T> const std::string Mangled = sizeof(T) == 4 ? "f" : sizeof(T) == 8 ? "d" : "e";
constexpr std::initializer_list<std::chars_format> Forms = {
    std::chars_format::fixed, std::chars_format::scientific, std::chars_format::general,
    std::chars_format::hex};

TYPED_TEST(Text, FromChars) {
  using T = TypeParam;
  const Both<std::from_chars_result(const char *, const char *, T &, std::chars_format)> Read(
      "_ZSt10from_charsPKcS0_R" + Mangled<T> + "St12chars_format");
  Random R;
  for (int Trial = 0; Trial < 20000; ++Trial) {
    std::string In = numberText<T>(R);
    const auto Form = R.among(Forms);
    if (const auto Prefix = In.find("0x"); Prefix != In.npos && R.between(0, 3) != 0)
      In.erase(Prefix, 2);
    const auto Run = [&](auto *Function) {
      T Value = 42;
      const auto [End, Error] = Function(In.data(), In.data() + In.size(), Value, Form);
      // The bits of a NaN are left open, and differ between releases of libstdc++.
      return std::tuple(std::isnan(Value) ? ~U128(0) : bitsOf(Value), End - In.data(), int(Error));
    };
    ASSERT_EQ(Run(Read.Device), Run(Read.Host)) << In << " in form " << int(Form);
  }
}

TYPED_TEST(Text, ToChars) {
  using T = TypeParam;
  using Result = std::to_chars_result;
  const std::string Name = "_ZSt8to_charsPcS_" + Mangled<T>;
  const Both<Result(char *, char *, T)> Plain(Name);
  const Both<Result(char *, char *, T, std::chars_format)> Shortest(Name + "St12chars_format");
  const Both<Result(char *, char *, T, std::chars_format, int)> Rounded(Name + "St12chars_formati");
  Random R;
  for (int Trial = 0; Trial < 10000; ++Trial) {
    const T X = Trial % 4 == 0
                    ? T(std::strtold(format("%de%d", R.between(1, 999), R.between(-25, 25)).c_str(),
                                     nullptr))
                    : R.real<T>();
    const auto Form = R.among(Forms);
    const int Precision = R.between(-1, 25);
    const auto Room = std::size_t(R.among({6000, 6000, R.between(0, 30)}));
    const auto Run = [&](auto *Function, auto... Args) {
      std::string Out(Room, 0);
      const auto [End, Error] = Function(Out.data(), Out.data() + Room, X, Args...);
      return Error == std::errc() ? std::string(Out.data(), End) : "no room";
    };
    ASSERT_EQ(Run(Plain.Device), Run(Plain.Host)) << show(X);
    ASSERT_EQ(Run(Shortest.Device, Form), Run(Shortest.Host, Form)) << show(X);
    ASSERT_EQ(Run(Rounded.Device, Form, Precision), Run(Rounded.Host, Form, Precision))
        << show(X) << " to " << Precision;
  }
}

TEST(Text, Strtol) {
  Random R;
  for (const char *Name : {"strtol", "strtoul", "strtoll", "strtoull", "strtoimax", "strtoumax"}) {
    const Both<long(const char *, char **, int)> Read(Name);
    for (int Trial = 0; Trial < 5000; ++Trial) {
      const std::string In =
          R.text(" +-0x", 3) + R.among({R.text("01789afZ", 24), std::to_string(R.bits()),
                                        "922337203685477580" + R.text("789", 1)});
      const int Base = R.among({0, 10, 16, R.between(1, 37)});
      const auto Run = [&](auto *Function) {
        char *End = nullptr;
        errno = 0;
        const long Value = Function(In.c_str(), &End, Base);
        return std::tuple(Value, End, errno);
      };
      ASSERT_EQ(Run(Read.Device), Run(Read.Host)) << Name << ' ' << In << " in base " << Base;
    }
  }
}

TEST(Text, Snprintf) {
  const Both<int(char *, std::size_t, const char *, ...)> Print("snprintf");
  Random R;
  for (int Trial = 0; Trial < 10000 && !HasFailure(); ++Trial) {
    const auto Check = [&](const std::string &Sizes, const std::string &Letters, auto Value) {
      const std::string Format = "<%" + R.text("-+ #0", 3) + "*" + R.among({"", ".", ".*", ".*"}) +
                                 Sizes + Letters[R() % Letters.size()] + "%%>";
      const int Width = R.between(-30, 30);
      const int Precision = R.among({R.between(-1, 8), R.between(0, 60)});
      const auto Room = std::size_t(R.among({6000, R.between(0, 12)}));
      const auto Run = [&](auto *Function) {
        std::string Out(Room + 1, '?');
        const int Length =
            Format.find(".*") == Format.npos
                ? Function(Out.data(), Room, Format.c_str(), Width, Value)
                : Function(Out.data(), Room, Format.c_str(), Width, Precision, Value);
        return std::pair(Length, Out.substr(0, Out.find('?')));
      };
      EXPECT_EQ(Run(Print.Device), Run(Print.Host)) << Format << ' ' << Width << ' ' << Precision;
    };
    Check(R.among({"", "h", "hh"}), "diuoxX", R.among({0, int(R.bits())}));
    Check(R.among({"l", "ll", "z", "j", "t"}), "diuoxX", R.bits());
    Check(R.among({"", "l"}), "fFeEgGaA", R.real<double>());
    Check("L", "fFeEgGaA", R.real<long double>());
    Check("", "s", R.among<const char *>({"", "some text", nullptr}));
    Check("l", "s", L"wide");
    Check("", "c", 'c');
    Check("", "p", R.among<void *>({&R, nullptr}));
  }
}

TEST(Text, Swprintf) {
  wchar_t Ours[32];
  EXPECT_EQ(DEVICE(swprintf)(Ours, 32, L"%d %s %ls %.2f", 1, "a", L"\u00e9", 0.125), 10);
  EXPECT_STREQ(Ours, L"1 a \u00e9 0.12");
  EXPECT_EQ(DEVICE(swprintf)(Ours, 3, L"%d", 123), -1);
}

TEST(Text, UnsupportedConversionsAreFaults) {
  char Text[8];
  EXPECT_DEATH(DEVICE(snprintf)(Text, 8, "%1$d", 1), "a printf format has a conversion");
  EXPECT_DEATH(function<int(const char *, const char *, ...)>("__isoc99_sscanf")("1", "%ms", Text),
               "a scanf format has a conversion");
}

TEST(Text, StdoutGetsWholeLines) {
  const std::string Long(600, 'x');
  EXPECT_EQ(DEVICE(puts)("line"), 5);
  EXPECT_EQ(DEVICE(putchar)('c'), 'c');
  EXPECT_EQ(function<int(int, const char *, ...)>("__printf_chk")(1, "%s%d", Long.c_str(), 7), 601);
  const std::string Piece(255, 'x');
  EXPECT_EQ(printed(),
            (std::vector<std::string>{"line\n", "c", Piece, Piece, std::string(90, 'x') + "7"}));
}

TEST(Text, Sscanf) {
  const Both<int(const char *, const char *, ...)> Scan("__isoc99_sscanf");
  Random R;
  for (int Trial = 0; Trial < 50000; ++Trial) {
    std::string In;
    std::string Format;
    for (int Field = 0; Field < 3; ++Field) {
      In += R.among<const char *>({"12", "-7", "0x1f", "017", "1.5e3", "-.25", "1e", "2e+", "abc",
                                   "a-c]", "%", "", "99999999999999999999"});
      In += R.among({" ", ",", "  "});
      Format += R.among<const char *>({"%d", "%2d", "%hhi", "%lu", "%x", "%ho", "%f", "%lf", "%Lg",
                                       "%s", "%2s", "%c", "%3c", "%*d", "%n", "%[a-c]", "%[^,]",
                                       "%[]a-]", "%%"});
      Format += R.among({"", "", " ", ","});
    }
    const auto Run = [&](auto *Function) {
      alignas(16) std::array<std::array<char, 80>, 3> Out{};
      const int Count = Function(In.c_str(), Format.c_str(), &Out[0], &Out[1], &Out[2]);
      return std::pair(Count, Out);
    };
    ASSERT_TRUE(Run(Scan.Device) == Run(Scan.Host)) << '"' << In << "\" as \"" << Format << '"';
  }
}

} // namespace
} // namespace cxo::test
