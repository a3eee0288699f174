// `cxo::event`.
#include "runtime/Access.h"
#include "runtime/Specialize.h"

#include <utility>

namespace cxo {

struct detail::event_state : rt::Stamped {
  std::shared_ptr<rt::Event> Recorded;
  std::atomic<unsigned> Owners = 1;
};

static detail::event_state &own(detail::event_state &State) {
  rt::checkRelease(State, "event");
  return State;
}

std::shared_ptr<rt::Event> detail::access::get(const event &Handle) {
  rt::HostCall::refuseWithin();
  return Handle.state_ ? own(*Handle.state_).Recorded : nullptr;
}

event detail::access::handle(std::shared_ptr<rt::Event> Recorded) {
  event Made;
  Made.state_ = new event_state{{}, std::move(Recorded)};
  return Made;
}

event::event(const event &other) noexcept : state_(other.state_) {
  if (state_)
    ++own(*state_).Owners;
}

event &event::operator=(event other) noexcept {
  std::swap(state_, other.state_);
  return *this;
}

event::~event() {
  if (!state_ || --own(*state_).Owners != 0)
    return;
  if (rt::HostCall *Running = rt::HostCall::current())
    Running->keep(std::move(state_->Recorded));
  delete state_;
}

bool event::ready() const {
  const auto Recorded = detail::access::get(*this);
  return !Recorded || Recorded->ready();
}

void event::sync() const {
  const auto Recorded = detail::access::get(*this);
  if (!Recorded)
    return;
  Recorded->wait();
  if (std::optional<rt::ErrorInfo> Fault = Recorded->fault())
    throw Recorded->Owner.report(std::move(*Fault));
  rt::afterWait(Recorded->Owner);
}

double event::seconds_since(const event &start) const {
  const auto First = detail::access::get(start), Last = detail::access::get(*this);
  if (!First || !Last || !First->Timed || !Last->Timed)
    rt::fail(error_kind::invalid_argument,
             "only events from cxo::stream::record_timed have a time between them");
  if (&First->Owner != &Last->Owner)
    rt::fail(error_kind::invalid_argument, "cannot time from an event on ", First->Owner.Info.Id,
             " to one on ", Last->Owner.Info.Id);
  sync();
  start.sync();
  return Last->secondsSince(*First);
}

} // namespace cxo
