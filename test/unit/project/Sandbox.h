// A temporary folder to lay projects out in.
#pragma once

#include "project/Project.h"
#include "support/File.h"
#include "support/Path.h"

#include "llvm/ADT/StringExtras.h"

#include <gmock/gmock.h>

class Sandbox : public testing::Test {
protected:
  std::string path(llvm::StringRef Name) const { return cxo::joinPath(Folder.path(), Name); }

  void write(llvm::StringRef Name, llvm::StringRef Content = "") const {
    llvm::cantFail(cxo::writeFile(path(Name), Content));
  }

  /// Writes a manifest whose first line names the package after its folder.
  void package(const std::string &Name, const std::string &Rest = "") const {
    write(Name + "/cxo.toml", "package.name = '" + Name + "'\n" + Rest);
  }

  cxo::Project load(llvm::StringRef Name) const {
    return llvm::cantFail(cxo::loadProject(path(Name)));
  }

  /// The error's message, or "" if the project loads.
  std::string errorOf(llvm::StringRef Name) const {
    return toString(cxo::loadProject(path(Name)).takeError());
  }

private:
  cxo::TempFolder Folder = llvm::cantFail(cxo::TempFolder::create());
};
