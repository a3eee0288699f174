#include "project/TargetFolder.h"

#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <unistd.h>

using namespace llvm;

namespace cxo {

static constexpr StringLiteral Profiles[] = {"release", "debug", "sanitize"};
static constexpr StringLiteral ClaimsHeader = "cxo products 1";

std::string TargetFolder::state() const { return joinPath(Path, ".cxo"); }

std::string TargetFolder::products(StringRef Profile) const { return joinPath(Path, Profile); }

std::string TargetFolder::work(StringRef Profile) const { return joinPath(state(), Profile); }

std::string TargetFolder::objects(StringRef Work, StringRef Target) {
  return joinPath(Work, "objects", Target);
}

Expected<std::vector<std::string>> TargetFolder::readClaims() const {
  const std::string List = joinPath(state(), "products");
  std::vector<std::string> Claims;
  if (!nameExists(List))
    return Claims;
  Expected<std::string> Text = readFile(List);
  if (!Text)
    return Text.takeError();
  auto [Header, Lines] = StringRef(*Text).split('\n');
  if (Header != ClaimsHeader)
    return failure("'" + displayPath(List) + "' is damaged, or from a newer cxo\nhelp: remove '" +
                   displayPath(Path) + "' by hand");
  for (StringRef Line : split(Lines, '\n')) {
    // A folder that came from elsewhere must not be able to name files outside itself.
    auto [Profile, Name] = Line.split('/');
    if (is_contained(Profiles, Profile) && !Name.empty() && !Name.contains('/'))
      Claims.push_back(Line.str());
  }
  return Claims;
}

Error TargetFolder::writeClaims(ArrayRef<std::string> Claims) const {
  return writeIfChanged(joinPath(state(), "products"),
                        (ClaimsHeader + "\n" + join(Claims, "\n") + "\n").str());
}

Error TargetFolder::claim(StringRef Profile, ArrayRef<std::string> FileNames) const {
  Expected<std::vector<std::string>> Claims = readClaims();
  if (!Claims)
    return Claims.takeError();
  for (const std::string &Name : FileNames) {
    const std::string Product = joinPath(Profile, Name);
    if (is_contained(*Claims, Product))
      continue;
    if (nameExists(joinPath(Path, Product)))
      return failure("'" + displayPath(joinPath(Path, Product)) +
                     "' is in the way, and cxo did not make it\nhelp: move it or remove it");
    Claims->push_back(Product);
  }
  return writeClaims(*Claims);
}

/// Never a folder: cxo makes none under a product's name.
static Error removeProduct(const std::string &File) {
  if (::unlink(File.c_str()) == 0 || errno == ENOENT || errno == EISDIR || errno == ENOTDIR)
    return Error::success();
  return fileError("remove", File, errnoAsErrorCode());
}

Error TargetFolder::cleanTarget(StringRef Target, StringRef FileName) const {
  Expected<std::vector<std::string>> Claims = readClaims();
  if (!Claims)
    return Claims.takeError();
  for (StringRef Profile : Profiles) {
    if (Error Failure = removeTree(objects(work(Profile), Target)))
      return Failure;
    if (const std::string Product = joinPath(Profile, FileName); std::erase(*Claims, Product))
      if (Error Failure = removeProduct(joinPath(Path, Product)))
        return Failure;
  }
  return writeClaims(*Claims);
}

Error TargetFolder::cleanAll() const {
  Expected<std::vector<std::string>> Claims = readClaims();
  if (!Claims)
    return Claims.takeError();
  for (const std::string &Product : *Claims)
    if (Error Failure = removeProduct(joinPath(Path, Product)))
      return Failure;
  for (StringRef Profile : Profiles) {
    ::rmdir(products(Profile).c_str());
    if (Error Failure = removeTree(work(Profile)))
      return Failure;
  }

  // The lock goes last of the files: from then on, another build may be at work here.
  for (const char *Name : {"products", "lock"})
    if (Error Failure = removeTree(joinPath(state(), Name)))
      return Failure;
  ::rmdir(state().c_str());
  ::rmdir(Path.c_str());
  return Error::success();
}

} // namespace cxo
