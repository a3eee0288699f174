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

static constexpr StringLiteral AsyncSource = R"(#include <cxo/async.hpp>
#include <cxo/cxo.hpp>

#include <cstdio>
#include <vector>

// Each thread runs this once, and can write only its own element of `out`.
[[cxo::kernel]] void squares(cxo::slice<const int> in, cxo::disjoint_slice<int> out) {
  auto i = cxo::thread::index_1d();
  if (int *result = out.get(i))
    *result = in[i] * in[i];
}

// Calls that take no stream return operations, which only describe their work.
cxo::operation<std::vector<int>> square_all(const std::vector<int> &numbers) {
  return cxo::when_all(cxo::buffer<int>::from_host(numbers),
                       cxo::buffer<int>::uninitialized(numbers.size()))
      .let_value([](const cxo::buffer<int> &in, cxo::buffer<int> &out) {
        return cxo::launch<squares>(cxo::launch_config::for_elements(in.size()), in, out) >>
               out.to_vector();
      });
}

void print(const char *title, const std::vector<int> &numbers) {
  std::printf("%s:", title);
  for (int each : numbers)
    std::printf(" %d", each);
  std::printf("\n");
}

// `co_await` runs an operation. These two run side by side.
cxo::task<> run() {
  const auto [small, large] =
      co_await cxo::when_all(square_all({1, 2, 3, 4, 5}), square_all({10, 20, 30}));
  print("squares", small);
  print("more squares", large);
}

int main() { run().sync(); }
)";

static constexpr StringLiteral TestSource =
    R"(// `cxo test` runs each program in this folder. Status 0 is a pass, and 77 a skip.
#include <cxo/cxo.hpp>

#include <cstdio>
#include <vector>

[[cxo::kernel]] void twice(cxo::disjoint_slice<int> numbers) {
  if (int *each = numbers.get(cxo::thread::index_1d()))
    *each *= 2;
}

int main() {
  cxo::stream stream;
  auto numbers = cxo::buffer<int>::from_host(stream, {1, 2, 3});
  cxo::launch<twice>(stream, cxo::launch_config::for_elements(numbers.size()), numbers);
  if (numbers.to_vector(stream) != std::vector{2, 4, 6}) {
    std::puts("twice gave the wrong numbers");
    return 1;
  }
}
)";

static constexpr StringLiteral Workflow =
    R"(# Tests kernels on the CPU device and compiles them for a GPU, so the runner needs none.
# Set the repository's variable CXO_TARBALL_URL to the address of cxo's tarball.
name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Install cxo
        shell: bash
        env:
          URL: ${{ vars.CXO_TARBALL_URL }}
        run: |
          : "${URL:?set the variable CXO_TARBALL_URL in the settings of this repository}"
          sudo apt-get update && sudo apt-get install -y g++ ninja-build pkg-config python3-pip
          curl --fail --location --output "$RUNNER_TEMP/cxo.tar" "$URL"
          mkdir "$RUNNER_TEMP/cxo"
          tar -xf "$RUNNER_TEMP/cxo.tar" -C "$RUNNER_TEMP/cxo" --strip-components=1
          echo "$RUNNER_TEMP/cxo/bin" >> "$GITHUB_PATH"
      - run: cxo fmt --check
      - run: cxo test --arch cpu --device cpu --junit target/junit.xml
      - run: cxo setup
      - run: cxo build --tests --arch sm_90
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: junit
          path: target/junit.xml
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

Error createProject(StringRef Folder, ProjectKind Kind) {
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
      {"src/main.cpp", (Kind == ProjectKind::Async ? AsyncSource : MainSource).str()},
      {"tests/example.cpp", TestSource.str()},
      {".github/workflows/ci.yml", Workflow.str()},
      {".gitignore", "/target/\n/compile_commands.json\n/.cache/\n*.pipeline.html\n*.trace.json\n"},
      {ManifestName, manifestFor(Name)}};
  for (const auto &[File, Content] : Files) {
    Error Failure = writeFile(joinPath(Folder, File), Content);
    if (!Failure)
      continue;
    for (const auto &Written : Files)
      ::unlink(joinPath(Folder, Written.first).c_str());
    for (const char *Made : {"src", "tests", ".github/workflows", ".github"})
      ::rmdir(joinPath(Folder, Made).c_str());
    if (!Existed)
      ::rmdir(Full.c_str());
    return Failure;
  }
  return Error::success();
}

} // namespace cxo
