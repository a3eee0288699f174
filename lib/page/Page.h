// The page of `cxo pipeline --html`: source, IR and PTX side by side. It loads nothing, and all
// that comes from the user is escaped text in it.
#pragma once

#include "compile/Observer.h"
#include "page/Listing.h"

namespace cxo {

/// The build must keep line tables, with --lineinfo.
class PageWriter : public Observer {
public:
  void stageFinished(const StageReport &Report) override;

  /// Fails if no kernel got as far as IR.
  llvm::Expected<std::string> render(llvm::StringRef Title) const;

private:
  struct Product {
    Artifact::Language Language;
    std::string File, Label;
    /// Shared by the last IR of some kernels and the code that was made of it; otherwise empty.
    std::string Group;
    std::string Text;
  };

  std::vector<Product> Products;
};

} // namespace cxo
