// `errno`, which each device thread has to itself.

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

int *__cxo_errno() noexcept;

int *__errno_location() noexcept { return __cxo_errno(); }
}
// NOLINTEND(bugprone-reserved-identifier)
