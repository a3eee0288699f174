#include "runtime/cpu/Workers.h"

#include <utility>

namespace cxo::rt::cpu {

class Workers::SharedJob final : public ThreadPool::Task {
public:
  SharedJob(Workers &Team, Job &Shared) : Team(Team), Shared(Shared) {}

  void work() noexcept override {
    std::unique_ptr<Scheduler> Borrowed = Team.borrow();
    Borrowed->run(Shared);
    Team.giveBack(std::move(Borrowed));
  }

private:
  Workers &Team;
  Job &Shared;
};

void Workers::run(Job &Shared) {
  SharedJob Task(*this, Shared);
  if (Shared.Groups > 1 && size() > 1)
    Pool.run(Task);
  else
    Task.work();
}

std::unique_ptr<Scheduler> Workers::borrow() {
  const std::scoped_lock Guard(Lock);
  if (Spare.empty())
    return std::make_unique<Scheduler>();
  std::unique_ptr<Scheduler> Borrowed = std::move(Spare.back());
  Spare.pop_back();
  return Borrowed;
}

void Workers::giveBack(std::unique_ptr<Scheduler> Borrowed) {
  const std::scoped_lock Guard(Lock);
  Spare.push_back(std::move(Borrowed));
}

} // namespace cxo::rt::cpu
