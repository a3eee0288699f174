// The character classes of the "C" locale, the only one that a device has.
#pragma once

namespace cxo::device {

constexpr bool isBetween(int C, int First, int Last) { return C >= First && C <= Last; }
constexpr bool isDigit(int C) { return isBetween(C, '0', '9'); }
constexpr bool isUpper(int C) { return isBetween(C, 'A', 'Z'); }
constexpr bool isLower(int C) { return isBetween(C, 'a', 'z'); }
constexpr bool isSpace(int C) { return C == ' ' || isBetween(C, '\t', '\r'); }
constexpr int toLower(int C) { return isUpper(C) ? C - 'A' + 'a' : C; }
constexpr int toUpper(int C) { return isLower(C) ? C - 'a' + 'A' : C; }

inline constexpr int NotADigit = 36;

/// The value of a digit in any base up to 36.
constexpr int digitValue(int C) {
  if (isDigit(C))
    return C - '0';
  return isLower(toLower(C)) ? toLower(C) - 'a' + 10 : NotADigit;
}

constexpr char digitCharacter(unsigned Value, bool Upper = false) {
  return char(Value < 10 ? '0' + Value : (Upper ? 'A' : 'a') + Value - 10);
}

} // namespace cxo::device
