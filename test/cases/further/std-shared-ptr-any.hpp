// Scene graph: shared_ptr children, weak_ptr parents and std::any properties.
#include <any>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

struct scene_node {
  std::weak_ptr<scene_node> parent;
  std::vector<std::shared_ptr<scene_node>> children;
  std::any property;
};

using colour = std::array<int, 4>; // Too large for std::any's own storage.

HD inline std::uint64_t compute(std::uint32_t i) {
  const auto root = std::make_shared<scene_node>();
  root->property = int(i);
  std::shared_ptr<scene_node> leaf = root;
  for (int depth = 0; depth < 4; ++depth) {
    auto child = std::make_shared<scene_node>();
    child->parent = leaf;
    if (i >> depth & 1)
      child->property = colour{depth, int(i % 255), 7, 255};
    else
      child->property = depth * 11;
    leaf = leaf->children.emplace_back(std::move(child));
  }
  std::uint64_t hash = leaf.use_count();
  for (auto node = leaf; node; node = node->parent.lock()) {
    if (node->property.type() == typeid(colour))
      hash = hash * 257 + std::any_cast<const colour &>(node->property)[1];
    else
      hash = hash * 263 + std::any_cast<int>(node->property);
  }
  root->children.clear();
  return hash * 2 + leaf->parent.expired();
}
