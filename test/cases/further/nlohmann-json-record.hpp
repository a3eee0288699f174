// Telemetry: parse a JSON record, edit it and serialise it again with nlohmann/json.
// needs: nlohmann-json3-dev
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

HD inline std::uint64_t compute(std::uint32_t i) {
  const std::string text = R"({"id":)" + std::to_string(i) + R"(,"ok":true,"samples":[3,1,4]})";
  nlohmann::json record = nlohmann::json::parse(text);
  record["samples"].push_back(record.at("id").get<int>() % 17);
  record["site"] = i % 2 ? "north" : "south";
  std::uint64_t hash = record.value("retries", 2);
  for (int sample : record["samples"])
    hash = hash * 31 + sample;
  for (char c : record.dump())
    hash = hash * 131 + c;
  return hash;
}
