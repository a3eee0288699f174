// A sum across processes and machines with MPI and NCCL, between two cxo kernels. Start one process
// for each GPU: mpirun -n 8 target/release/nccl-allreduce
#include <cxo/cxo.hpp>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#if __has_include(<mpi.h>) && __has_include(<nccl.h>)
#include <mpi.h>
#include <nccl.h>
#pragma comment(lib, "cudart")
#pragma comment(lib, "mpi")
#pragma comment(lib, "nccl")

constexpr std::size_t count = 1 << 20;

[[cxo::kernel]] void gradient(cxo::disjoint_slice<float> out, int rank) {
  auto i = cxo::thread::index_1d();
  if (float *slot = out.get(i))
    *slot = static_cast<float>(i % 100 + 2 * rank);
}

[[cxo::kernel]] void average(cxo::disjoint_slice<float> sums, int ranks) {
  if (float *slot = sums.get(cxo::thread::index_1d()))
    *slot /= static_cast<float>(ranks);
}

void check(int status, const char *call) {
  if (status == 0)
    return;
  std::fprintf(stderr, "nccl-allreduce: %s failed with status %d\n", call, status);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

// The processes of one machine take its GPUs in turn.
cxo::device choose_gpu() {
  MPI_Comm machine = MPI_COMM_NULL;
  int local_rank = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  return cxo::device::cuda(local_rank % cxo::device::cuda_count());
}

bool all_reduce(int rank, int ranks) {
  const cxo::device gpu = choose_gpu();
  check(cudaSetDevice(gpu.ordinal()), "cudaSetDevice");

  // MPI only introduces the processes. The data goes from GPU to GPU.
  ncclUniqueId id = {};
  if (rank == 0)
    check(ncclGetUniqueId(&id), "ncclGetUniqueId");
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  ncclComm_t all = nullptr;
  check(ncclCommInitRank(&all, ranks, id, rank), "ncclCommInitRank");

  cxo::stream stream(gpu);
  auto values = cxo::buffer<float>::uninitialized(stream, count);
  const auto config = cxo::launch_config::for_elements(count);
  cxo::launch<gradient>(stream, config, values, rank);
  check(ncclAllReduce(values.data(), values.data(), count, ncclFloat, ncclSum, all,
                      stream.native_handle()),
        "ncclAllReduce");
  cxo::launch<average>(stream, config, values, ranks);
  const std::vector<float> means = values.to_vector(stream);
  check(ncclCommDestroy(all), "ncclCommDestroy");

  for (std::size_t i = 0; i < count; ++i)
    if (means[i] != static_cast<float>(i % 100 + ranks - 1))
      return false;
  return true;
}

int main(int argc, char **argv) {
  // Asking for the default device would open the first GPU in every process.
  const char *wanted = std::getenv("CXO_DEVICE");
  if ((wanted && std::strcmp(wanted, "cpu") == 0) || cxo::device::cuda_count() == 0) {
    std::puts("nccl-allreduce: skipped, as it needs a GPU");
    return 77;
  }
  int rank = 0, ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int correct = all_reduce(rank, ranks);
  MPI_Allreduce(MPI_IN_PLACE, &correct, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  if (rank == 0)
    std::printf("nccl-allreduce: the mean of %d ranks %s\n", ranks, correct ? "correct" : "WRONG");
  MPI_Finalize();
  return correct ? 0 : 1;
}

#else
int main() {
  std::puts(
      "nccl-allreduce: skipped, as mpi.h or nccl.h was not found; cxo.toml says where to look");
  return 77;
}
#endif
