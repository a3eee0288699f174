// The red-black tree under `std::map` and `std::set`.
//
// The header node is red. Its parent is the root, whose parent it is in turn, and its children are
// the first and last nodes. Each algorithm is written once, for a side and its mirror image.

#include <map>

namespace {

using Node = std::_Rb_tree_node_base;
constexpr auto Red = std::_S_red;
constexpr auto Black = std::_S_black;
constexpr bool Left = false;
constexpr bool Right = true;

Node *&child(Node *N, bool Side) { return Side == Right ? N->_M_right : N->_M_left; }
bool isRed(const Node *N) { return N && N->_M_color == Red; }
bool isRoot(const Node *N, const Node &Header) { return N == Header._M_parent; }
bool sideOf(const Node *N) { return N == N->_M_parent->_M_right; }

Node *outermost(Node *N, bool Side) {
  while (child(N, Side))
    N = child(N, Side);
  return N;
}

Node *neighbour(Node *N, bool Side) {
  if (child(N, Side))
    return outermost(child(N, Side), !Side);
  Node *Above = N->_M_parent;
  for (; N == child(Above, Side); Above = Above->_M_parent)
    N = Above;
  // When the root is the last node, the climb has gone through the header and back to the root.
  return child(N, Side) == Above ? N : Above;
}

void attach(Node *Parent, bool Side, Node *Child) {
  child(Parent, Side) = Child;
  if (Child)
    Child->_M_parent = Parent;
}

/// Hangs `New`, which may be null, where `Old` hangs.
void replace(Node *Old, Node *New, Node &Header) {
  (isRoot(Old, Header) ? Header._M_parent : child(Old->_M_parent, sideOf(Old))) = New;
  if (New)
    New->_M_parent = Old->_M_parent;
}

/// Moves N down to `Side`, under its child from the other side.
void rotate(Node *N, bool Side, Node &Header) {
  Node *Rising = child(N, !Side);
  replace(N, Rising, Header);
  attach(N, !Side, child(Rising, Side));
  attach(Rising, Side, N);
}

/// The paths through `Parent`'s child on `Side` have one black node too few.
void restoreBlackHeight(Node *Parent, bool Side, Node &Header) {
  while (!isRed(child(Parent, Side))) {
    Node *Sibling = child(Parent, !Side);
    if (isRed(Sibling)) {
      std::swap(Sibling->_M_color, Parent->_M_color);
      rotate(Parent, Side, Header);
    } else if (isRed(child(Sibling, !Side))) {
      std::swap(Sibling->_M_color, Parent->_M_color);
      child(Sibling, !Side)->_M_color = Black;
      rotate(Parent, Side, Header);
      return;
    } else if (isRed(child(Sibling, Side))) {
      std::swap(Sibling->_M_color, child(Sibling, Side)->_M_color);
      rotate(Sibling, !Side, Header);
    } else {
      Sibling->_M_color = Red;
      if (isRoot(Parent, Header)) {
        Parent->_M_color = Black;
        return;
      }
      Side = sideOf(Parent);
      Parent = Parent->_M_parent;
    }
  }
  child(Parent, Side)->_M_color = Black;
}

} // namespace

Node *std::_Rb_tree_increment(Node *N) noexcept { return neighbour(N, Right); }

Node *std::_Rb_tree_decrement(Node *N) noexcept {
  const bool IsHeader = isRed(N) && N->_M_parent->_M_parent == N;
  return IsHeader ? N->_M_right : neighbour(N, Left);
}

const Node *std::_Rb_tree_increment(const Node *N) noexcept {
  return _Rb_tree_increment(const_cast<Node *>(N));
}

const Node *std::_Rb_tree_decrement(const Node *N) noexcept {
  return _Rb_tree_decrement(const_cast<Node *>(N));
}

void std::_Rb_tree_insert_and_rebalance(const bool OnLeft, Node *N, Node *Parent,
                                        Node &Header) noexcept {
  *N = {Red, Parent, nullptr, nullptr};
  if (Parent == &Header) {
    Header._M_parent = Header._M_left = Header._M_right = N;
  } else {
    child(Parent, !OnLeft) = N;
    if (child(&Header, !OnLeft) == Parent)
      child(&Header, !OnLeft) = N;
  }

  while (!isRoot(N, Header) && isRed(N->_M_parent)) {
    Parent = N->_M_parent;
    Node *Grandparent = Parent->_M_parent;
    const bool Side = sideOf(Parent);
    if (Node *Uncle = child(Grandparent, !Side); isRed(Uncle)) {
      Parent->_M_color = Uncle->_M_color = Black;
      Grandparent->_M_color = Red;
      N = Grandparent;
    } else if (sideOf(N) != Side) {
      rotate(Parent, Side, Header);
      N = Parent;
    } else {
      std::swap(Parent->_M_color, Grandparent->_M_color);
      rotate(Grandparent, !Side, Header);
    }
  }
  Header._M_parent->_M_color = Black;
}

Node *std::_Rb_tree_rebalance_for_erase(Node *const N, Node &Header) noexcept {
  for (const bool Side : {Left, Right})
    if (child(&Header, Side) == N)
      child(&Header, Side) = child(N, !Side) ? outermost(child(N, !Side), Side) : N->_M_parent;

  // A node with two children gives its place to its successor, which has at most one.
  Node *Unlinked = N->_M_left && N->_M_right ? outermost(N->_M_right, Left) : N;
  Node *Orphan = Unlinked->_M_left ? Unlinked->_M_left : Unlinked->_M_right;
  Node *Parent = Unlinked->_M_parent;
  const bool Side = sideOf(Unlinked);
  const bool WasBlack = !isRed(Unlinked);
  replace(Unlinked, Orphan, Header);
  if (Unlinked != N) {
    replace(N, Unlinked, Header);
    attach(Unlinked, Left, N->_M_left);
    attach(Unlinked, Right, N->_M_right);
    Unlinked->_M_color = N->_M_color;
    if (Parent == N)
      Parent = Unlinked;
  }

  if (Parent != &Header && WasBlack)
    restoreBlackHeight(Parent, Side, Header);
  if (Header._M_parent)
    Header._M_parent->_M_color = Black;
  return N;
}
