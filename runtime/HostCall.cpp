#include "runtime/HostCall.h"

#include "runtime/Access.h"

namespace cxo {

void rt::HostCall::run() noexcept {
  perThread().Call = this;
  Run(Closure.get());
  perThread().Call = nullptr;
}

void rt::HostCall::refuse() {
  fail(error_kind::invalid_argument, "a function that cxo::stream::call runs cannot use devices, ",
       "streams or events; hand that work to another thread");
}

void detail::call_on_host(stream &s, closure_function run, void *closure,
                          closure_function destroy) {
  auto Call = std::make_shared<rt::HostCall>(rt::HostCall(run, closure, destroy));
  access::get(s).call(std::move(Call));
}

} // namespace cxo
