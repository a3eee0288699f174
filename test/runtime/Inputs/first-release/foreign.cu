// CUDA code, on its way to the link step.
extern "C" __device__ int old_cuda(int x) { return x + 271828; }
