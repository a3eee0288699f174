// The parts of libstdc++'s containers whose every step can be compared.

#include "Library.h"

#include <map>
#include <unordered_map>

namespace cxo::test {
namespace {

using Node = std::_Rb_tree_node_base;
using Size = std::size_t;

/// A set of small integers, each with a node of its own.
struct Tree {
  static constexpr int Keys = 64;
  Node Nodes[Keys + 1] = {};
  Node &Header = Nodes[Keys];

  Tree() { Header._M_left = Header._M_right = &Header; }

  /// Inserts the key, or erases it if it is there.
  void toggle(int Key, auto *Insert, auto *Erase) {
    Node *Wanted = Nodes + Key;
    Node *Parent = &Header;
    for (Node *At = Header._M_parent; At; At = Wanted < At ? At->_M_left : At->_M_right) {
      if (At == Wanted) {
        *Erase(Wanted, Header) = {};
        return;
      }
      Parent = At;
    }
    Insert(Wanted < Parent, Wanted, Parent, Header);
  }

  std::vector<long> shape() const {
    std::vector<long> Shape;
    for (const Node &Each : Nodes) {
      Shape.push_back(Each._M_color);
      for (const Node *Link : {Each._M_parent, Each._M_left, Each._M_right})
        Shape.push_back(Link ? Link - Nodes : -1);
    }
    return Shape;
  }
};

TEST(Containers, TreesHaveTheHostsShape) {
  const Both<void(bool, Node *, Node *, Node &)> Insert(
      "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_");
  const Both<Node *(Node *, Node &)> Erase(
      "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_");
  const Both<Node *(Node *)> Next("_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base");
  const Both<Node *(Node *)> Previous("_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base");
  Random R;
  for (const int Keys : {1, 2, 3, 8, Tree::Keys}) {
    Tree Ours;
    Tree Theirs;
    for (int Step = 0; Step < 3000; ++Step) {
      const int Key = R.between(0, Keys - 1);
      Ours.toggle(Key, Insert.Device, Erase.Device);
      Theirs.toggle(Key, Insert.Host, Erase.Host);
      ASSERT_EQ(Ours.shape(), Theirs.shape());
      for (Node *At = Ours.Header._M_left; At != &Ours.Header; At = Next.Host(At)) {
        ASSERT_EQ(Next.Device(At), Next.Host(At));
        ASSERT_EQ(Previous.Device(Next.Host(At)), At);
      }
    }
  }
}

TEST(Containers, Hashes) {
  Random R;
  for (const char *Name : {"_ZSt11_Hash_bytesPKvmm", "_ZSt15_Fnv_hash_bytesPKvmm"}) {
    const Both<Size(const void *, Size, Size)> Hash(Name);
    for (int Trial = 0; Trial < 2000; ++Trial) {
      const std::string Key = R.text("ab\x80\xff", 40);
      const Size Seed = R();
      ASSERT_EQ(Hash.Device(Key.data(), Key.size(), Seed), Hash.Host(Key.data(), Key.size(), Seed));
    }
  }
  const Both<Size(void *, long double)> Hash("_ZNKSt4hashIeEclEe");
  for (int Trial = 0; Trial < 2000; ++Trial)
    if (const auto X = R.real<long double>(); std::isfinite(X))
      ASSERT_EQ(Hash.Device(&R, X), Hash.Host(&R, X)) << show(X);
}

TEST(Containers, HashTablesGrowAsTheHosts) {
  using Policy = std::__detail::_Prime_rehash_policy;
  const Both<Size(Policy *, Size)> Buckets("_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm");
  const Both<std::pair<bool, Size>(Policy *, Size, Size, Size)> Rehash(
      "_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm");
  Random R;
  for (int Trial = 0; Trial < 20000; ++Trial) {
    Policy Ours(R.among({1.0F, 0.3F, 2.5F}));
    Policy Theirs = Ours;
    const Size Wanted = R() >> R.between(4, 63) >> 1;
    const Size Count = Buckets.Device(&Ours, Wanted);
    ASSERT_EQ(Count, Buckets.Host(&Theirs, Wanted));
    ASSERT_EQ(Ours._M_next_resize, Theirs._M_next_resize) << Wanted;
    const Size Held = R() % (Count + 1);
    const Size Added = R() % (Count + 2);
    ASSERT_EQ(Rehash.Device(&Ours, Count, Held, Added), Rehash.Host(&Theirs, Count, Held, Added));
    ASSERT_EQ(Ours._M_next_resize, Theirs._M_next_resize);
  }
}

} // namespace
} // namespace cxo::test
