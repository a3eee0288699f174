// What the solver needs of a device. It is the same at every stage of the port.
#pragma once

#include <cstddef>

struct CUstream_st;

// The stream on which everything runs, or null on the CPU device.
CUstream_st *shared_stream();

// Device memory that starts as a copy of `values`, and lasts as long as the program.
void *upload(const void *values, std::size_t bytes);
void download(void *values, const void *memory, std::size_t bytes);

// In compressed rows.
struct sparse_matrix {
  std::size_t rows, entries;
  const unsigned *starts, *columns;
  const double *values;
};

// y = A x
void multiply(const sparse_matrix &a, const double *x, double *y);
// Adds x . y to *sum.
void dot(std::size_t n, const double *x, const double *y, double *sum);
// y = a x + b y
void combine(std::size_t n, double a, const double *x, double b, double *y);
