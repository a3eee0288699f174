// The links of `std::list`: a ring through the list's own node.

#include <list>

using Node = std::__detail::_List_node_base;

namespace {

void link(Node *Before, Node *After) {
  Before->_M_next = After;
  After->_M_prev = Before;
}

/// Makes `Head` the head of the ring that `Old`, a copy of `*OldHead`, was the head of.
void adopt(Node *Head, Node Old, const Node *OldHead) {
  const bool Empty = Old._M_next == OldHead;
  link(Head, Empty ? Head : Old._M_next);
  link(Empty ? Head : Old._M_prev, Head);
}

} // namespace

void Node::swap(Node &A, Node &B) noexcept {
  const Node OldA = A;
  adopt(&A, B, &B);
  adopt(&B, OldA, &A);
}

void Node::_M_transfer(Node *const First, Node *const End) noexcept {
  if (this == End)
    return;
  Node *Last = End->_M_prev;
  link(First->_M_prev, End);
  link(_M_prev, First);
  link(Last, this);
}

void Node::_M_reverse() noexcept {
  Node *At = this;
  do {
    std::swap(At->_M_next, At->_M_prev);
    At = At->_M_next;
  } while (At != this);
}

void Node::_M_hook(Node *const Position) noexcept {
  link(Position->_M_prev, this);
  link(this, Position);
}

void Node::_M_unhook() noexcept { link(_M_prev, _M_next); }
