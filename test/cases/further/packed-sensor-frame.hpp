// Wire formats: bit-fields in a union, _BitInt arithmetic and _Float16 samples.
#include <bit>
#include <cstdint>

union sensor_frame {
  struct [[gnu::packed]] {
    std::uint32_t kind : 3;
    std::int32_t temperature : 13;
    std::uint64_t ticks : 41;
    std::int32_t trim : 7;
    _Float16 level;
  } fields;
  unsigned char bytes[10];
};

HD inline std::uint64_t compute(std::uint32_t i) {
  sensor_frame frame{};
  frame.fields.kind = i;
  frame.fields.temperature = int(i) - 2000;
  frame.fields.ticks = i * 0x9e3779b97full;
  frame.fields.trim = -int(i % 50);
  frame.fields.level = _Float16(i * 0.37f) / _Float16(3);

  unsigned _BitInt(80) wire = 0;
  for (unsigned char byte : frame.bytes)
    wire = wire << 8 | byte;
  const unsigned _BitInt(160) square = static_cast<unsigned _BitInt(160)>(wire) * wire;
  const auto check = static_cast<std::uint64_t>(square % 0xffffffffffffffc5ull);
  const _BitInt(24) calibrated =
      static_cast<_BitInt(24)>(frame.fields.temperature * frame.fields.trim) /
      static_cast<_BitInt(24)>(7);
  const _Float16 halved = double(frame.fields.level) / 2.1;
  return check + std::int64_t(calibrated) * 65537 + std::bit_cast<std::uint16_t>(halved);
}
