// Replaces the CPU device's loop over threads with several, each of which runs a part of every
// thread. Threads that never wait may take turns in any order, so any such schedule is right.
#pragma once

#include "ir/ThreadLoops.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

#include <list>

namespace cxo {

/// Gives each thread its own copy of the local variables that the threads used one after another.
/// Returns false, with nothing changed, if they are too large or not all of their uses are known.
bool separateLocals(ThreadLoop &Row);

/// The old loop serves as a pattern until `finish`. Values that one part computes and another uses
/// are computed again, or kept in arrays with an element for each thread.
class ThreadParts {
public:
  /// Whether the loop carries nothing but its index, and ends only after its last thread or in a
  /// fault.
  static bool canSplit(ThreadLoop &Row);

  explicit ThreadParts(ThreadLoop &Row);

  /// The address of `Thread`'s element of such an array. In the pattern, `Thread` is `index()`.
  static llvm::Value *element(llvm::IRBuilderBase &B, llvm::AllocaInst *Array, llvm::Value *Thread);
  llvm::PHINode *index() const { return Index; }
  llvm::Value *count() const { return Count; }

  /// Says that the pattern itself keeps `V` in `Array`.
  void noteKept(llvm::Value &V, llvm::AllocaInst &Array) { Kept[&V] = &Array; }

  struct Part {
    /// Where the thread starts: at the one block, or else at that whose key `Choice` has, if any.
    /// Each of them but the pattern's header has no phis.
    llvm::SmallVector<std::pair<llvm::BasicBlock *, llvm::ConstantInt *>> Starts;
    llvm::Value *Choice = nullptr;
    /// The blocks after which its turn ends, beside the pattern's latch.
    llvm::SmallPtrSet<llvm::BasicBlock *, 8> Stops;
    /// A load that gives the same value anywhere in the part, and where the pattern has it.
    llvm::Instruction *Unchanged = nullptr;
  };

  /// Ends the changes to the pattern. All that follows needs this first.
  void seal();
  /// Runs the part for one thread, at `B`.
  void emit(const Part &What, llvm::Value *Thread);
  /// Whether `V` follows cheaply from the thread and from `Given`, which it uses.
  bool canPredict(const llvm::Value &V, llvm::Instruction &Given) const;
  /// Computes such a value at `B`, as if `Given` were `Instead`.
  llvm::Value *predict(llvm::Value *V, llvm::Value *Thread, llvm::Instruction &Given,
                       llvm::Value *Instead);
  /// Goes on from `B` to what followed the pattern, and deletes that.
  void finish();

  /// At the end of the new code, in a block with no terminator.
  llvm::IRBuilder<> B;

private:
  struct Copy {
    llvm::ValueToValueMapTy Map;
    llvm::Value *Thread;
    llvm::Instruction *Unchanged;
  };

  llvm::SetVector<llvm::BasicBlock *> blocksOf(const Part &What) const;
  bool isPattern(const llvm::Value &V) const;
  bool isCheap(const llvm::Value &V, const llvm::Instruction *Given, unsigned &Budget) const;
  llvm::Value *import(llvm::Value *V, Copy &Into, llvm::Instruction *Before);

  llvm::BasicBlock *Preheader, *Header, *Latch, *After, *First;
  llvm::PHINode *Index;
  llvm::Value *Count;
  llvm::DenseSet<const llvm::BasicBlock *> Pattern;
  llvm::DenseMap<llvm::Value *, llvm::AllocaInst *> Kept;
  llvm::MapVector<llvm::Value *, llvm::AllocaInst *> Wanted;
  std::list<Copy> Copies;
};

} // namespace cxo
