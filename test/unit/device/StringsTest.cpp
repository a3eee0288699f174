#include "Library.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace cxo::test {
namespace {

using Size = std::size_t;

/// Two short strings over a small alphabet, with room to grow and other bytes after them.
template <class Char> struct Operands {
  std::array<Char, 64> Memory;
  Size N;
  int C;

  explicit Operands(Random &R) : N(Size(R.between(0, 12))), C(R.among({0, +'a', +'B', -23, 256})) {
    for (Char &Each : Memory)
      Each = Char(R.among({+'a', +'a', +'a', +'b', +'B', +',', -23}));
    a()[R.between(0, 10)] = b()[R.between(0, 4)] = 0;
  }

  Char *a() { return Memory.data(); }
  Char *b() { return Memory.data() + 32; }

  /// A result in a form that does not depend on where the operands are.
  long portable(Char *Result) { return Result ? Result - a() : -1; }
  long portable(Size Result) { return long(Result); }
  long portable(int Result) { return int(Result > 0) - int(Result < 0); }
};

/// Compares results, and what is left in memory. `Pick` gives a tuple of arguments.
template <class Char, class Result, class Picker>
void check(std::initializer_list<std::string> Names, Picker Pick) {
  for (const std::string &Name : Names) {
    Random R;
    const auto Call = [&](void *Function, Operands<Char> &O) {
      return std::apply(
          [&](auto... Args) {
            return O.portable(reinterpret_cast<Result (*)(decltype(Args)...)>(Function)(Args...));
          },
          Pick(O));
    };
    const Both<void> Functions(Name);
    for (int Trial = 0; Trial < 2000; ++Trial) {
      Operands<Char> Ours(R);
      Operands<Char> Theirs = Ours;
      ASSERT_EQ(Call(Functions.Device, Ours), Call(Functions.Host, Theirs)) << Name << Trial;
      ASSERT_EQ(Ours.Memory, Theirs.Memory) << Name << Trial;
    }
  }
}

const auto A = [](auto &O) { return std::tuple(O.a()); };
const auto AN = [](auto &O) { return std::tuple(O.a(), O.N); };
const auto AB = [](auto &O) { return std::tuple(O.a(), O.b()); };
const auto ABN = [](auto &O) { return std::tuple(O.a(), O.b(), O.N); };
const auto AC = [](auto &O) { return std::tuple(O.a(), O.C); };
const auto ACN = [](auto &O) { return std::tuple(O.a(), O.C, O.N); };
const auto ABRoom = [](auto &O) { return std::tuple(O.a(), O.b(), Size(32)); };
const auto ABNRoom = [](auto &O) { return std::tuple(O.a(), O.b(), O.N, Size(32)); };

template <class Char>
void checkFamily(const std::string &Str, const std::string &Stp, const std::string &Mem) {
  check<Char, Size>({Str + "len"}, A);
  check<Char, Size>({Str + "nlen"}, AN);
  check<Char, Size>({Str + "spn", Str + "cspn"}, AB);
  check<Char, Size>({Str + "xfrm"}, ABRoom);
  check<Char, int>({Str + "cmp", Str + "coll", Str + "casecmp"}, AB);
  check<Char, int>({Str + "ncmp", Str + "ncasecmp", Mem + "cmp"}, ABN);
  check<Char, Char *>({Str + "chr", Str + "rchr", Str + "chrnul"}, AC);
  check<Char, Char *>({Mem + "chr"}, ACN);
  check<Char, Char *>({Str + "str", Str + "pbrk", Str + "cpy", Stp + "cpy", Str + "cat"}, AB);
  check<Char, Char *>({Str + "ncpy", Stp + "ncpy", Str + "ncat", Mem + "pcpy"}, ABN);
  const auto Checked = [](const std::string &Name) { return "__" + Name + "_chk"; };
  check<Char, Char *>({Checked(Str + "cpy"), Checked(Stp + "cpy"), Checked(Str + "cat")}, ABRoom);
  check<Char, Char *>({Checked(Str + "ncpy"), Checked(Stp + "ncpy"), Checked(Str + "ncat"),
                       Checked(Mem + "pcpy"), Checked(Mem + "cpy"), Checked(Mem + "move")},
                      ABNRoom);
}

TEST(Strings, Narrow) {
  checkFamily<char>("str", "stp", "mem");
  check<char, int>({"bcmp"}, ABN);
  check<char, char *>({"index", "rindex"}, AC);
  check<char, char *>({"memrchr"}, ACN);
  check<char, char *>({"strcasestr"}, AB);
  check<char, char *>({"rawmemchr"}, [](auto &O) { return std::tuple(O.a(), 0); });
  check<char, char *>({"memccpy"}, [](auto &O) { return std::tuple(O.a(), O.b(), O.C, O.N); });
  check<char, char *>({"memmem"},
                      [](auto &O) { return std::tuple(O.a(), O.N, O.b(), strlen(O.b())); });
}

TEST(Strings, Wide) {
  checkFamily<wchar_t>("wcs", "wcp", "wmem");
  check<wchar_t, wchar_t *>({"wmemcpy"}, ABN);
  check<wchar_t, wchar_t *>({"wmemset"}, ACN);
  check<wchar_t, wchar_t *>({"wmemmove"},
                            [](auto &O) { return std::tuple(O.a() + 2, O.a(), O.N); });
}

TEST(Strings, Tokens) {
  Random R;
  const auto Split = [](std::string Text, auto *Tokenize, auto *Separate) {
    std::vector<std::string> Parts;
    std::string Copy = Text;
    char *Rest = nullptr;
    for (char *First = Text.data(); char *Part = Tokenize(First, ", ", &Rest); First = nullptr)
      Parts.emplace_back(Part);
    for (Rest = Copy.data(); char *Part = Separate(&Rest, ", ");)
      Parts.emplace_back(Part);
    return Parts;
  };
  for (int Trial = 0; Trial < 500; ++Trial) {
    const std::string Text = R.text("ab, ", 10);
    ASSERT_EQ(Split(Text, DEVICE(strtok_r), DEVICE(strsep)), Split(Text, strtok_r, strsep));
  }
}

TEST(Strings, TruncatingCopies) {
  char Buffer[6];
  EXPECT_EQ(function<Size(char *, const char *, Size)>("strlcpy")(Buffer, "abc", 6), 3U);
  EXPECT_EQ(function<Size(char *, const char *, Size)>("strlcat")(Buffer, "defg", 6), 7U);
  EXPECT_STREQ(Buffer, "abcde");
}

TEST(Strings, OverflowIsAFault) {
  char Buffer[8];
  const auto Copy = function<char *(char *, const char *, Size)>("__strcpy_chk");
  EXPECT_STREQ(Copy(Buffer, "abc", 4), "abc");
  EXPECT_DEATH(Copy(Buffer, "abcd", 4), "buffer overflow detected");
}

TEST(Strings, ErrorMessages) {
  for (int Number = 0; Number <= 133; ++Number)
    EXPECT_STREQ(DEVICE(strerror)(Number), strerror(Number));
  EXPECT_STREQ(DEVICE(strerror)(134), "Unknown error");
  EXPECT_STREQ(DEVICE(strerror)(-1), "Unknown error");
}

TEST(Characters, Functions) {
  for (const std::string Class : {"alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower",
                                  "print", "punct", "space", "upper", "xdigit"}) {
    const Both<int(int)> Narrow("is" + Class);
    const Both<int(int)> Wide("isw" + Class);
    for (int C = -128; C < 256; ++C)
      ASSERT_EQ(Narrow.Device(C), Narrow.Host(C)) << Class << C;
    for (int C = -1; C < 1024; ++C)
      ASSERT_EQ(Wide.Device(C) != 0, Wide.Host(C) != 0) << Class << C;
  }
  for (const char *Name :
       {"tolower", "toupper", "towlower", "towupper", "isascii", "toascii", "wctob"}) {
    const Both<int(int)> Map(Name);
    for (int C = -128; C < 256; ++C)
      ASSERT_EQ(Map.Device(C), Map.Host(C)) << Name << C;
  }
}

TEST(Characters, Tables) {
  for (int C = -128; C < 256; ++C) {
    ASSERT_EQ((*DEVICE(__ctype_b_loc)())[C], (*__ctype_b_loc())[C]) << C;
    ASSERT_EQ((*DEVICE(__ctype_tolower_loc)())[C], (*__ctype_tolower_loc())[C]) << C;
    ASSERT_EQ((*DEVICE(__ctype_toupper_loc)())[C], (*__ctype_toupper_loc())[C]) << C;
  }
}

} // namespace
} // namespace cxo::test
