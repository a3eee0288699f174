// Card games: shuffle and deal with PCG generators, using streams and jumping ahead.
// needs: libpcg-cpp-dev
#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <pcg_random.hpp>

HD inline std::uint64_t compute(std::uint32_t i) {
  pcg32 dealer(42, i);
  std::array<std::uint8_t, 52> deck;
  std::iota(deck.begin(), deck.end(), 0);
  std::shuffle(deck.begin(), deck.end(), dealer);

  pcg64 player(2024);
  player.advance(std::uint64_t(i) << 40);
  std::uint64_t hand = 0;
  for (int k = 0; k < 7; ++k)
    hand = hand * 52 + deck[player(deck.size())];
  return hand;
}
