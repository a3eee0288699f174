#include "support/Trace.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <cstdlib>
#include <memory>

namespace cxo {

static std::unique_ptr<spdlog::logger> makeLogger() {
  const char *Setting = std::getenv("CXO_LOG");
  if (!Setting || !*Setting || llvm::StringRef(Setting) == "0")
    return nullptr;
  auto Logger =
      std::make_unique<spdlog::logger>("cxo", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  Logger->set_pattern("[%T.%e %n %P] %v");
  return Logger;
}

void trace(const llvm::Twine &Message) {
  static const std::unique_ptr<spdlog::logger> Logger = makeLogger();
  if (Logger)
    Logger->log(spdlog::level::info, spdlog::string_view_t(Message.str()));
}

} // namespace cxo
