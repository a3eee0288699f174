// Legacy C: malloc and realloc, <string.h> scanning, strtol and a hand-made union of tokens.
#include <cstdint>
#include <cstdlib>
#include <cstring>

struct token {
  enum { word, number } kind;
  union {
    char text[8];
    long value;
  };
};

HD inline std::uint64_t compute(std::uint32_t i) {
  char line[48];
  std::strcpy(line, i % 2 ? "move  -000, " : "turn 0x000 ,");
  for (std::uint32_t k = 0, digits = i / 2; k < 3; ++k, digits /= 8)
    line[9 - k] = char('0' + digits % 8);
  std::strncat(line, &"quickly left"[i / 512], 9);

  token *tokens = nullptr;
  std::size_t count = 0;
  for (char *at = line; *(at += std::strspn(at, " ,")); ++count) {
    tokens = static_cast<token *>(std::realloc(tokens, (count + 1) * sizeof *tokens));
    token &next = *static_cast<token *>(std::memset(&tokens[count], 0, sizeof *tokens));
    if (std::strchr("-0", *at)) {
      next.kind = token::number;
      next.value = std::strtol(at, &at, 0);
    } else {
      const std::size_t length = std::strcspn(at, " ,");
      std::memcpy(next.text, at, length);
      at += length;
    }
  }
  std::uint64_t hash = std::strstr(line, "ly") != nullptr;
  for (const token *each = tokens; each != tokens + count; ++each) {
    hash *= 100003;
    if (each->kind == token::number)
      hash += each->value;
    else
      hash += std::strlen(each->text) * 2 + (std::strcmp(each->text, "left") > 0);
  }
  std::free(tokens);
  return hash;
}
