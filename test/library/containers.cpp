// What containers and strings need of libstdc++. Unordered containers must be walked in the host's
// order.
//
// RUN: %cxx -O1 -w %s -o %t
// RUN: %run %t

#include "Inputs/agree.hpp"

#include <charconv>
#include <deque>
#include <list>
#include <memory_resource>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <valarray>

void trees_and_tables(auto &t) {
  std::multiset<int> tree;
  std::unordered_set<int> table;
  std::unordered_map<std::string, int> words;
  for (int step = 0; step < 60; ++step) {
    const int key = t.between(0, 50);
    if (step % 3 == 2) {
      tree.erase(key);
      table.erase(key * 37);
    } else {
      tree.insert(key);
      table.insert(key * 37);
      words["a rather long word " + std::to_string(key % 20)] += key;
    }
  }
  SAME(tree);
  SAME(std::deque(tree.rbegin(), tree.rend()));
  SAME(table);
  table.reserve(t.between(0, 200));
  SAME(table);
  SAME(table.bucket_count());
  for (const auto &[word, sum] : words)
    SAME(word + char(sum));
  SAME(std::hash<double>()(t.between(0, 9) / 4.0));
  SAME(std::hash<long double>()(t.between(0, 9) / 4.0L));
}

void lists(auto &t) {
  std::list<int> a;
  std::list<int> b;
  for (int count = t.between(0, 9); count > 0; --count)
    (t.between(0, 1) ? a : b).push_back(t.between(0, 9));
  a.swap(b);
  a.reverse();
  SAME(a);
  a.splice(a.begin(), b);
  a.sort();
  a.unique();
  SAME(a);
  SAME(std::deque(a.rbegin(), a.rend()));
}

void strings(auto &t) {
  const double x = t.between(-100000, 100000) / 7.0;
  std::string text = std::to_string(x);
  text.replace(1, 1, text).insert(0, 3, ' ').append(20, '0');
  SAME(text);
  SAME(text.rfind('.') + text.find_first_not_of(' '));
  SAME(std::stod(std::to_string(x)));
  SAME(std::stoi(std::to_string(x)));
  SAME(std::to_wstring(int(x)) + L" and a long tail");

  char buffer[64];
  const auto written = [&](auto... args) {
    return std::string_view(buffer, std::to_chars(buffer, buffer + 64, args...).ptr);
  };
  SAME(written(float(x)));
  SAME(written(x, std::chars_format::hex));
  SAME(written(x, std::chars_format::scientific, 5));
  const std::string_view shortest = written(x);
  SAME(shortest);
  double back = 0;
  SAME(std::from_chars(shortest.begin(), shortest.end(), back).ec);
  SAME(back);
}

void slices(auto &t) {
  std::valarray<int> grid(24);
  for (int &cell : grid)
    cell = t.between(0, 99);
  SAME(std::valarray<int>(grid[std::gslice(1, {2, 3}, {12, 4})]));
}

struct counting_resource : std::pmr::memory_resource {
  std::size_t held = 0;

  void *do_allocate(std::size_t bytes, std::size_t alignment) override {
    held += bytes;
    return std::pmr::get_default_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void *p, std::size_t bytes, std::size_t alignment) override {
    held -= bytes;
    std::pmr::new_delete_resource()->deallocate(p, bytes, alignment);
  }
  bool do_is_equal(const memory_resource &other) const noexcept override { return this == &other; }
};

void resources(auto &t) {
  counting_resource upstream;
  const auto exercise = [&](std::pmr::memory_resource &resource) {
    std::pmr::vector<int> numbers(&resource);
    std::pmr::list<int> queue(&resource);
    for (int count = t.between(0, 150); count > 0; --count) {
      numbers.push_back(count);
      queue.push_back(count);
      if (count % 3 == 0)
        queue.pop_front();
    }
    SAME(numbers);
    SAME(queue);
  };
  {
    alignas(16) char local[128];
    std::pmr::monotonic_buffer_resource arena(local, sizeof(local), &upstream);
    exercise(arena);
    SAME(upstream.held);
    std::pmr::unsynchronized_pool_resource pool({0, 128}, &upstream);
    exercise(pool);
    pool.release();
    exercise(pool);
  }
  SAME(upstream.held);
  SAME(*std::pmr::null_memory_resource() == upstream);
}

int main() {
  return agree::run(128, [](auto &t) {
    trees_and_tables(t);
    lists(t);
    strings(t);
    slices(t);
    resources(t);
  });
}
