// Device models: a diamond with a virtual base, dynamic_cast and pointers to members.
#include <cstdint>
#include <memory>

struct component {
  std::uint32_t id;
  HD explicit component(std::uint32_t id) : id(id) {}
  HD virtual ~component() = default;
  HD virtual std::uint32_t power() const { return id % 7; }
};
struct sensor : virtual component {
  std::uint32_t gain = 3;
  HD sensor(std::uint32_t id) : component(id) {}
  HD virtual std::uint32_t read() const { return id * gain; }
};
struct radio : virtual component {
  std::uint32_t channel = 11, retries = 2;
  HD radio(std::uint32_t id) : component(id) {}
  HD std::uint32_t power() const override { return channel + retries + id % 5; }
  HD std::uint32_t airtime() const { return channel * retries; }
};
struct beacon final : sensor, radio {
  HD beacon(std::uint32_t id) : component(id), sensor(0), radio(0) {}
  HD std::uint32_t read() const override { return sensor::read() + channel; }
};

HD inline std::uint64_t compute(std::uint32_t i) {
  std::unique_ptr<component> part;
  if (i % 3 == 0)
    part = std::make_unique<sensor>(i);
  else if (i % 3 == 1)
    part = std::make_unique<radio>(i);
  else
    part = std::make_unique<beacon>(i);

  std::uint64_t hash = part->power();
  if (auto *r = dynamic_cast<radio *>(part.get())) {
    std::uint32_t radio::*setting = i & 4 ? &radio::channel : &radio::retries;
    std::uint32_t (radio::*query)() const = i & 8 ? &radio::power : &radio::airtime;
    r->*setting += i;
    hash = hash * 100003 + (r->*query)();
  }
  if (const auto *s = dynamic_cast<const sensor *>(part.get()))
    hash = hash * 100019 + s->read();
  return hash;
}
