#include "project/Template.h"

#include "project/Manifest.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <filesystem>

#include <unistd.h>

using namespace llvm;

namespace cxo {

static constexpr StringLiteral MainSource = R"(#include <cxo/cxo.hpp>

#include <cstdio>
#include <vector>

// An ordinary function: kernels and the host can both call it.
int square(int x) { return x * x; }

// Each thread runs this once, and can write only its own element of `out`.
[[cxo::kernel]] void squares(cxo::slice<const int> in, cxo::disjoint_slice<int> out) {
  auto i = cxo::thread::index_1d();
  if (int *result = out.get(i))
    *result = square(in[i]);
}

int main() {
  const std::vector<int> numbers = {1, 2, 3, 4, 5};

  cxo::stream stream;
  const auto in = cxo::buffer<int>::from_host(stream, numbers);
  auto out = cxo::buffer<int>::zeroed(stream, in.size());
  cxo::launch<squares>(stream, cxo::launch_config::for_elements(in.size()), in, out);

  std::printf("squares:");
  for (int result : out.to_vector(stream))
    std::printf(" %d", result);
  std::printf("\n");
}
)";

static std::string manifestFor(StringRef Name) {
  std::string Text = "[package]\nname = \"";
  for (char C : Name) {
    if (C == '"' || C == '\\')
      Text += '\\';
    Text += C;
  }
  return Text + "\"\nversion = \"0.1.0\"\n\n[build]\nflags = [\"-Wall\", \"-Wextra\"]\n";
}

Error createProject(StringRef Folder) {
  std::string Full = realPath(Folder);
  const StringRef Name = sys::path::filename(StringRef(Full).rtrim('/'));
  if (std::optional<std::string> Problem = nameProblem(Folder.empty() ? "" : Name))
    return usageError(*Problem);
  const bool Existed = nameExists(Folder);
  if (std::error_code Code;
      Existed && !(sys::fs::is_directory(Folder) && std::filesystem::is_empty(Full, Code)))
    return failure("'" + Folder + "' exists already\nhelp: choose another name, or put a " +
                   "cxo.toml in the folder to make it a project");

  const std::pair<StringRef, std::string> Files[] = {
      {"src/main.cpp", MainSource.str()},
      {".gitignore", "/target/\n/compile_commands.json\n/.cache/\n"},
      {ManifestName, manifestFor(Name)}};
  for (const auto &[File, Content] : Files) {
    Error Failure = writeFile(joinPath(Folder, File), Content);
    if (!Failure)
      continue;
    for (const auto &Written : Files)
      ::unlink(joinPath(Folder, Written.first).c_str());
    ::rmdir(joinPath(Folder, "src").c_str());
    if (!Existed)
      ::rmdir(Full.c_str());
    return Failure;
  }
  return Error::success();
}

} // namespace cxo
