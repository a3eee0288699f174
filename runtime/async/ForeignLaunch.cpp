// The lazy launch of a `cxo::cuda_kernel`.
#include "runtime/async/Arguments.h"
#include "runtime/async/Job.h"
#include "runtime/async/Recording.h"

#include <cxo/async.hpp>

namespace cxo {

using namespace rt;
using namespace rt::async;

class cuda_kernel::launch_step final : public detail::step {
public:
  launch_step(const cuda_kernel &Kernel, const launch_config &Config,
              std::span<const detail::foreign_argument> Given)
      : Kernel(Kernel), Config(Config), Arguments(Given.begin(), Given.end()), Saved(Given.size()) {
    for (std::size_t Index = 0; Index < Given.size(); ++Index) {
      detail::foreign_argument &Each = Arguments[Index];
      findBlocksIn({Each.value, Each.size, 1}, Kept);
      const auto *First = static_cast<const std::byte *>(Each.value);
      Saved[Index].Bytes.assign(First, First + Each.size);
      Each.value = Saved[Index].Bytes.data();
      if (Each.owner)
        Each.owner = &(Saved[Index].Owner = *Each.owner);
    }
  }

  void run(detail::strand &On) override {
    std::vector<void *> Addresses(Arguments.size() + 1);
    Kernel.queue(stream_of(On), Config, Arguments.data(), Addresses.data(), Arguments.size());
    if (Recording *Recorder = Strand::of(On).Owner.Recorder.get())
      for (const auto &Each : Kept)
        Recorder->keep(Each->Data);
  }

private:
  struct Copy {
    std::vector<std::byte> Bytes;
    detail::allocation Owner;
  };

  const cuda_kernel Kernel;
  const launch_config Config;
  /// They point into `Saved`.
  std::vector<detail::foreign_argument> Arguments;
  std::vector<Copy> Saved;
  std::vector<std::shared_ptr<const Block>> Kept;
};

operation<> cuda_kernel::defer(const launch_config &config,
                               const detail::foreign_argument *arguments, std::size_t count) const {
  return detail::operations::make<void>(
      detail::chain(new launch_step(*this, config, {arguments, count})));
}

} // namespace cxo
