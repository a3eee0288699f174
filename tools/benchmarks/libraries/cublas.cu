// cuBLAS with ample workspace, in the layout that it is fastest with. It stores matrices by
// columns, so to it the product is transpose(c) = b * transpose(a).
#include "peer_support.cuh"

#include <cublasLt.h>
#include <cublas_v2.h>

#include <algorithm>

#define CHECK(call) check(call, #call)

namespace {

const float one = 1, zero = 0;
constexpr int most_suggestions = 8;

class lt_plan {
public:
  const int m, n, k;

  lt_plan(cudaStream_t stream, const void *a, const void *b, void *c, int m, int n, int k)
      : m(m), n(n), k(k) {
    CHECK(cublasLtCreate(&handle_));
    CHECK(cublasLtMatmulDescCreate(&product_, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    const cublasOperation_t transposed = CUBLAS_OP_T;
    CHECK(cublasLtMatmulDescSetAttribute(product_, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                         sizeof transposed));
    CHECK(cublasLtMatrixLayoutCreate(&a_, CUDA_R_16BF, k, m, k));
    CHECK(cublasLtMatrixLayoutCreate(&b_, CUDA_R_16BF, k, n, k));
    CHECK(cublasLtMatrixLayoutCreate(&c_, CUDA_R_16BF, n, m, n));

    // The suggestions take turns, since the clocks drift.
    cublasLtMatmulHeuristicResult_t suggested[most_suggestions];
    const int count = suggest(suggested);
    float totals[most_suggestions] = {};
    for (int turn = 0; turn < 4; ++turn)
      for (int i = 0; i < count; ++i) {
        algorithm_ = suggested[i].algo;
        const float took = time(stream, a, b, c);
        totals[i] += turn > 0 ? took : 0;
      }
    algorithm_ = suggested[std::min_element(totals, totals + count) - totals].algo;
  }

  void run(cudaStream_t stream, const void *a, const void *b, void *c) const {
    CHECK(cublasLtMatmul(handle_, product_, &one, b, b_, a, a_, &zero, c, c_, c, c_, &algorithm_,
                         workspace(), workspace_bytes, stream));
  }

private:
  int suggest(cublasLtMatmulHeuristicResult_t *found) const {
    cublasLtMatmulPreference_t preference;
    CHECK(cublasLtMatmulPreferenceCreate(&preference));
    CHECK(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                               &workspace_bytes, sizeof workspace_bytes));
    int count = 0;
    CHECK(cublasLtMatmulAlgoGetHeuristic(handle_, product_, b_, a_, c_, c_, preference,
                                         most_suggestions, found, &count));
    CHECK(cublasLtMatmulPreferenceDestroy(preference));
    check(count == 0, "finding an algorithm");
    return count;
  }

  float time(cudaStream_t stream, const void *a, const void *b, void *c) const {
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaEventRecord(start, stream));
    for (int i = 0; i < 5; ++i)
      run(stream, a, b, c);
    CHECK(cudaEventRecord(stop, stream));
    CHECK(cudaEventSynchronize(stop));
    float milliseconds = 0;
    CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
    return milliseconds;
  }

  cublasLtHandle_t handle_;
  cublasLtMatmulDesc_t product_;
  cublasLtMatrixLayout_t a_, b_, c_;
  cublasLtMatmulAlgo_t algorithm_;
};

} // namespace

void cublas_gemm(void *stream, const void *a, const void *b, void *c, int m, int n, int k) {
  static cublasHandle_t handle = nullptr;
  if (!handle)
    CHECK(cublasCreate(&handle));
  CHECK(cublasSetStream(handle, cudaStream_t(stream)));
  CHECK(cublasSetWorkspace(handle, workspace(), workspace_bytes));
  CHECK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one, b, CUDA_R_16BF, k, a,
                     CUDA_R_16BF, k, &zero, c, CUDA_R_16BF, n, CUBLAS_COMPUTE_32F,
                     CUBLAS_GEMM_DEFAULT));
}

void cublaslt_gemm(void *stream, const void *a, const void *b, void *c, int m, int n, int k) {
  // One is made for each size in turn, and none is freed.
  static const lt_plan *plan = nullptr;
  if (!plan || plan->m != m || plan->n != n || plan->k != k)
    plan = new lt_plan(cudaStream_t(stream), a, b, c, m, n, k);
  plan->run(cudaStream_t(stream), a, b, c);
}
