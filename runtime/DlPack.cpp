// The import and export of DLPack tensors.
#include "runtime/DlPack.h"

#include "runtime/Access.h"
#include "runtime/Memory.h"
#include "runtime/Runtime.h"

#include <cxo/dlpack.hpp>

#include <algorithm>
#include <array>
#include <tuple>

namespace cxo {
namespace {

using namespace rt;
using namespace rt::dlpack;
using Extents = std::span<const std::int64_t>;

constexpr std::size_t MostDimensions = 64;

template <class... Types> [[noreturn]] void invalid(const Types &...Parts) {
  fail(error_kind::invalid_argument, Parts...);
}

std::string describe(Extents Numbers) {
  std::string Text;
  for (const std::int64_t Number : Numbers)
    Text += concat(Text.empty() ? "" : ", ", Number);
  return concat("(", Text, ")");
}

std::string describeType(unsigned Code, std::size_t Bits, unsigned Lanes = 1) {
  constexpr std::array<const char *, 7> Names = {"int",    "uint",    "float", "handle",
                                                 "bfloat", "complex", "bool"};
  const std::string Scalar = Code < Names.size() ? concat(Names[Code], Bits)
                                                 : concat("type ", Code, " of ", Bits, " bits");
  return Lanes == 1 ? Scalar : concat(Scalar, "x", Lanes);
}

/// The strides of row-major order, and the number of elements.
std::pair<std::vector<std::int64_t>, std::size_t> layOut(Extents Shape) {
  std::vector<std::int64_t> Strides(Shape.size());
  std::int64_t Count = 1;
  for (std::size_t Axis = Shape.size(); Axis-- > 0;) {
    Strides[Axis] = Count;
    if (Shape[Axis] < 0 ||
        __builtin_mul_overflow(Count, std::max<std::int64_t>(Shape[Axis], 1), &Count))
      invalid("no tensor has the shape ", describe(Shape));
  }
  return {Strides, std::ranges::count(Shape, 0) ? 0 : Count};
}

void checkRank(std::int64_t Rank) {
  if (Rank < 0 || std::cmp_greater(Rank, MostDimensions))
    invalid("a tensor has up to ", MostDimensions, " dimensions, not ", Rank);
}

//===--- Export ---===//

struct Exported {
  Versioned New = {};
  Unversioned Old = {};
  std::vector<std::int64_t> Shape, Strides;
  std::shared_ptr<const Block> Memory;
};

void releaseExported(void *Context) {
  std::unique_ptr<Exported> Dropped(static_cast<Exported *>(Context));
  if (HostCall *Running = HostCall::current())
    return Running->keep(std::move(Dropped->Memory));
  if (!Dropped->Memory || !Dropped->Memory->Owner.Info.IsGpu)
    return;
  // Frameworks drop a tensor while their kernels still use it, most often on the default stream.
  try {
    Dropped->Memory->Owner.borrowStream(nullptr)->close();
  } catch (const error &) { // NOLINT(bugprone-empty-catch): then nothing runs there any more.
  }
}

Place placeOf(const Device &Owner, const Block *Memory) {
  if (!Owner.Info.IsGpu)
    return Place::Cpu;
  if (!Memory || !Memory->onHost())
    return Place::Cuda;
  return Memory->Kind == MemoryKind::Pinned ? Place::CudaHost : Place::CudaManaged;
}

//===--- Import ---===//

struct Imported {
  /// Calls the deleter.
  std::shared_ptr<void> Managed;
  std::vector<std::int64_t> Strides;
};

template <class Managed> std::shared_ptr<void> own(void *Given) {
  return {static_cast<Managed *>(Given), [](Managed *Unused) {
            if (Unused->Deleter)
              Unused->Deleter(Unused);
          }};
}

const Tensor &unwrap(const Versioned &Given, const detail::dlpack_element &Element) {
  if (Given.Major != MajorVersion)
    fail(error_kind::unsupported, "the tensor is of DLPack ", Given.Major, ".", Given.Minor,
         ", and cxo reads DLPack ", MajorVersion);
  if ((Given.Flags & ReadOnlyFlag) && !Element.read_only)
    invalid("the tensor is read-only; make a cxo::dlpack_tensor of const elements");
  return Given.Described;
}

void checkPlace(const Tensor &Given, const Device &User) {
  switch (Given.Where) {
  case Place::CudaHost:
  case Place::CudaManaged:
    return;
  case Place::Cpu:
    if (User.Info.IsGpu)
      invalid("the tensor is in the host's memory, which ", User.Info.Id, " cannot reach");
    return;
  case Place::Cuda:
    for (const Device *Each = newestDevice(); Each; Each = Each->Older)
      if (Each->Info.IsGpu && std::cmp_equal(Each->Info.Ordinal, Given.Ordinal) &&
          (Each == &User || Each->isOpenTo(User)))
        return;
    invalid("the tensor is on cuda:", Given.Ordinal, ", which ", User.Info.Id, " cannot reach");
  }
  fail(error_kind::unsupported, "the tensor is on a device of DLPack's type ",
       static_cast<int>(Given.Where), ", which is neither the CPU nor CUDA");
}

} // namespace

void *detail::export_dlpack(const allocation &memory, std::size_t count,
                            const dlpack_element &element, const std::int64_t *shape,
                            std::size_t rank, bool versioned) {
  checkAllocated(memory);
  checkRank(rank);
  auto Made = std::make_unique<Exported>();
  Made->Shape.assign(shape, shape + rank);
  std::size_t Size = 0;
  std::tie(Made->Strides, Size) = layOut(Made->Shape);
  if (Size != count)
    invalid("the shape ", describe(Made->Shape), " has ", Size, " elements and the buffer ", count);
  Made->Memory = findBlock(memory.data);

  const auto &Owner = *static_cast<const Device *>(memory.device);
  const Place Where = placeOf(Owner, Made->Memory.get());
  const Tensor Described = {
      .Data = count ? memory.data : nullptr,
      .Where = Where,
      .Ordinal = static_cast<std::int32_t>(Where == Place::Cuda ? Owner.Info.Ordinal : 0),
      .Rank = static_cast<std::int32_t>(rank),
      .Code = static_cast<std::uint8_t>(element.code),
      .Bits = static_cast<std::uint8_t>(element.size * 8),
      .Lanes = 1,
      .Shape = Made->Shape.data(),
      .Strides = Made->Strides.data(),
      .ByteOffset = 0};
  Exported *Given = Made.release();
  auto Deleter = [](auto *Self) { releaseExported(Self->Context); };
  if (!versioned)
    return &(Given->Old = {Described, Given, Deleter});
  const std::uint64_t Flags = element.read_only ? ReadOnlyFlag : 0;
  return &(Given->New = {MajorVersion, MinorVersion, Given, Deleter, Flags, Described});
}

detail::dlpack_import detail::import_dlpack(device on, void *managed, const dlpack_element &element,
                                            bool versioned) {
  if (!managed)
    invalid("the tensor is null");
  auto Made = std::make_unique<Imported>();
  Made->Managed = versioned ? own<Versioned>(managed) : own<Unversioned>(managed);
  const Tensor &Given = versioned ? unwrap(*static_cast<Versioned *>(managed), element)
                                  : static_cast<Unversioned *>(managed)->Described;
  checkPlace(Given, access::get(on));
  if (Given.Code != element.code || Given.Bits != element.size * 8 || Given.Lanes != 1)
    invalid("the tensor's elements are ", describeType(Given.Code, Given.Bits, Given.Lanes),
            ", not ", describeType(element.code, element.size * 8));
  checkRank(Given.Rank);
  if (Given.Rank && !Given.Shape)
    invalid("the tensor has no shape");

  const std::size_t Rank = Given.Rank;
  std::size_t Size = 0;
  std::tie(Made->Strides, Size) = layOut({Given.Shape, Rank});
  if (Given.Strides)
    Made->Strides.assign(Given.Strides, Given.Strides + Rank);
  const std::uintptr_t First = reinterpret_cast<std::uintptr_t>(Given.Data) + Given.ByteOffset;
  if (Size && !Given.Data)
    invalid("the tensor has ", Size, " elements and no data");
  if (Size && First % element.alignment != 0)
    invalid("the tensor's elements are not aligned to ", Bytes{element.alignment});
  const std::int64_t *Strides = Made->Strides.data();
  return {reinterpret_cast<void *>(First), Rank, Size, Given.Shape, Strides, Made.release()};
}

void detail::release_dlpack(void *owner) noexcept {
  if (!owner)
    return;
  const std::shared_ptr<void> Managed =
      std::unique_ptr<Imported>(static_cast<Imported *>(owner))->Managed;
  if (HostCall *Running = HostCall::current())
    Running->keep({Managed.get(), [Managed](void *) { keepUntilAllIdle(Managed); }});
  else
    keepUntilAllIdle(Managed);
}

void detail::check_dlpack_contiguous(const dlpack_import &tensor) {
  const Extents Shape(tensor.shape, tensor.rank), Strides(tensor.strides, tensor.rank);
  std::int64_t Dense = 1;
  for (std::size_t Axis = tensor.size ? tensor.rank : 0; Axis-- > 0; Dense *= Shape[Axis])
    if (Shape[Axis] != 1 && Strides[Axis] != Dense)
      invalid("the tensor is not contiguous: its shape is ", describe(Shape), " and its strides ",
              describe(Strides));
}

std::size_t detail::check_dlpack_matrix(const dlpack_import &tensor) {
  const Extents Shape(tensor.shape, tensor.rank), Strides(tensor.strides, tensor.rank);
  if (tensor.rank != 2)
    invalid("a tensor of the shape ", describe(Shape), " is no matrix");
  if (tensor.size == 0)
    return Shape[1];
  const std::int64_t Stride = Shape[0] == 1 ? Shape[1] : Strides[0];
  if ((Shape[1] != 1 && Strides[1] != 1) || Stride < Shape[1])
    invalid("the tensor is not stored row by row: its shape is ", describe(Shape),
            " and its strides ", describe(Strides));
  return Stride;
}

} // namespace cxo
