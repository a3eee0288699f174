// Clusters: blocks that run at the same time and reach each other's shared memory. Needs sm_90.
//
// A kernel gets its cluster shape from `[[cxo::cluster_dims(x, y, z)]]` or from
// `launch_config::cluster`. With neither, each block is a cluster.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/dim3.hpp>
#include <cxo/fence.hpp>
#include <cxo/slice.hpp>
#include <cxo/thread.hpp>

namespace cxo {
namespace detail {

namespace nvvm {
#define CXO_REGISTER(name, ptx)                                                                    \
  [[gnu::const]] unsigned name() noexcept asm("llvm.nvvm.read.ptx.sreg." ptx)
CXO_REGISTER(cluster_id_x, "clusterid.x");
CXO_REGISTER(cluster_id_y, "clusterid.y");
CXO_REGISTER(cluster_id_z, "clusterid.z");
CXO_REGISTER(clusters_x, "nclusterid.x");
CXO_REGISTER(clusters_y, "nclusterid.y");
CXO_REGISTER(clusters_z, "nclusterid.z");
CXO_REGISTER(cluster_dim_x, "cluster.nctaid.x");
CXO_REGISTER(cluster_dim_y, "cluster.nctaid.y");
CXO_REGISTER(cluster_dim_z, "cluster.nctaid.z");
CXO_REGISTER(cluster_block_x, "cluster.ctaid.x");
CXO_REGISTER(cluster_block_y, "cluster.ctaid.y");
CXO_REGISTER(cluster_block_z, "cluster.ctaid.z");
CXO_REGISTER(cluster_block_rank, "cluster.ctarank");
CXO_REGISTER(cluster_size, "cluster.nctarank");
#undef CXO_REGISTER
} // namespace nvvm

CXO_INLINE bool on_cluster_gpu() noexcept {
  if (!on_gpu())
    return false;
  __cxo_require("a cluster", "90", 80);
  return true;
}

CXO_INLINE void use_cluster() noexcept { __cxo_uses(uses_cluster | traps_on_fault); }

} // namespace detail

namespace cluster {

// The shape of a cluster, in blocks.
CXO_INLINE dim3 dim() noexcept {
  using namespace detail::nvvm;
  if (detail::on_cluster_gpu())
    return {cluster_dim_x(), cluster_dim_y(), cluster_dim_z()};
  return {__cxo_cpu_cluster_dim(0), __cxo_cpu_cluster_dim(1), __cxo_cpu_cluster_dim(2)};
}

// The number of blocks in a cluster.
CXO_INLINE unsigned size() noexcept {
  return detail::on_cluster_gpu() ? detail::nvvm::cluster_size() : dim().x * dim().y * dim().z;
}

// This cluster's place in the grid.
CXO_INLINE dim3 id() noexcept {
  using namespace detail::nvvm;
  if (detail::on_cluster_gpu())
    return {cluster_id_x(), cluster_id_y(), cluster_id_z()};
  return {block::id().x / dim().x, block::id().y / dim().y, block::id().z / dim().z};
}

// The shape of the grid, in clusters.
CXO_INLINE dim3 grid_dim() noexcept {
  using namespace detail::nvvm;
  if (detail::on_cluster_gpu())
    return {clusters_x(), clusters_y(), clusters_z()};
  return {grid::dim().x / dim().x, grid::dim().y / dim().y, grid::dim().z / dim().z};
}

// This block's place in its cluster.
CXO_INLINE dim3 block_id() noexcept {
  using namespace detail::nvvm;
  if (detail::on_cluster_gpu())
    return {cluster_block_x(), cluster_block_y(), cluster_block_z()};
  return {block::id().x % dim().x, block::id().y % dim().y, block::id().z % dim().z};
}

// This block's number in its cluster, counting along x first.
CXO_INLINE unsigned block_rank() noexcept {
  if (detail::on_cluster_gpu())
    return detail::nvvm::cluster_block_rank();
  return (block_id().z * dim().y + block_id().y) * dim().x + block_id().x;
}

// Counts this thread at the cluster's barrier, and releases its earlier writes. It must `wait`
// before it arrives again.
CXO_INLINE void arrive() noexcept {
  detail::use_cluster();
  if (detail::on_cluster_gpu())
    detail::emit<"barrier.cluster.arrive;", detail::ptx_collective>();
  else
    __cxo_cpu_gang_arrive(detail::wait_site(), detail::gang_kind::cluster);
}

// The same, but cheaper: it releases nothing.
CXO_INLINE void arrive_relaxed() noexcept {
  detail::use_cluster();
  if (detail::on_cluster_gpu()) {
    detail::emit<"barrier.cluster.arrive.relaxed;", detail::ptx_collective>();
  } else {
    detail::note_ordering<scope::cluster>(detail::order::relaxed);
    arrive();
  }
}

// Waits until every thread of the cluster has arrived, and acquires what they released.
CXO_INLINE void wait() noexcept {
  detail::use_cluster();
  if (detail::on_cluster_gpu())
    detail::emit<"barrier.cluster.wait;", detail::ptx_collective>();
  else
    __cxo_cpu_gang_wait(detail::wait_site(), detail::gang_kind::cluster);
}

CXO_INLINE void sync() noexcept {
  arrive();
  wait();
}

// The counterpart of `local`, which is in this block's shared memory, in the block of rank `rank`.
// Faults if there is no such block. That block must have started and not yet returned whenever the
// result is used: put a `sync` before the first access and after the last.
template <class T> CXO_INLINE T *map_shared(T *local, unsigned rank) noexcept {
  detail::use_cluster();
  detail::expect_index(rank, size());
  if (detail::on_cluster_gpu())
    return detail::compute<T *, "mapa.u64 %0, %1, %2;">(local, rank);
  return static_cast<T *>(__cxo_cpu_map_shared(detail::wait_site(), local, rank));
}

template <class T> CXO_INLINE slice<T> map_shared(slice<T> local, unsigned rank) noexcept {
  return slice<T>(cluster::map_shared(local.data(), rank), local.size());
}

} // namespace cluster
} // namespace cxo
