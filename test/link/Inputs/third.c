int from_c(int x) {
  static const int offsets[] = {[1] = 10};
  return x + offsets[x % 2];
}
