// Solves a Poisson problem on a square by conjugate gradients. GCC compiles this at every stage.
#include "device.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

constexpr std::size_t side = 24, n = side * side;

template <class T> T *upload(const std::vector<T> &values) {
  return static_cast<T *>(upload(values.data(), values.size() * sizeof(T)));
}

sparse_matrix laplacian() {
  std::vector<unsigned> starts = {0}, columns;
  std::vector<double> values;
  for (std::size_t i = 0; i < n; ++i) {
    for (const std::size_t j : {i - side, i - 1, i, i + 1, i + side})
      if (j < n && (j / side == i / side || j % side == i % side)) {
        columns.push_back(static_cast<unsigned>(j));
        values.push_back(j == i ? 4 : -1);
      }
    starts.push_back(static_cast<unsigned>(columns.size()));
  }
  return {n, values.size(), upload(starts), upload(columns), upload(values)};
}

double dot(const double *x, const double *y) {
  static double *const sum = upload(std::vector{0.0});
  static const double *const zero = upload(std::vector{0.0});
  combine(1, 0, zero, 0, sum);
  dot(n, x, y, sum);
  double result = 0;
  download(&result, sum, sizeof result);
  return result;
}

int main() {
  const sparse_matrix a = laplacian();
  std::vector<double> wanted(n), found(n);
  for (std::size_t i = 0; i < n; ++i)
    wanted[i] = std::sin(static_cast<double>(i));
  double *x = upload(found), *residual = upload(found), *step = upload(found),
         *image = upload(found);
  multiply(a, upload(wanted), residual);
  combine(n, 1, residual, 0, step);

  int iterations = 0;
  for (double error = dot(residual, residual); error > 1e-20 && iterations < 500; ++iterations) {
    multiply(a, step, image);
    const double length = error / dot(step, image);
    combine(n, length, step, 1, x);
    combine(n, -length, image, 1, residual);
    const double next = dot(residual, residual);
    combine(n, 1, residual, next / error, step);
    error = next;
  }

  download(found.data(), x, n * sizeof(double));
  const bool correct = std::equal(found.begin(), found.end(), wanted.begin(),
                                  [](double f, double w) { return std::abs(f - w) < 1e-8; });
  std::printf("porting: %d iterations, %s\n", iterations, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
