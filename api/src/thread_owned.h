#pragma once

#include <new>
#include <utility>

namespace stridewise::detail {

/// A `T` for each thread, made at its first use. There is none if memory is short, once the
/// thread's destructors have run, and while that thread has it in use.
template <class T>
class ThreadOwned {
 public:
  ThreadOwned() : home_(home()), owned_(std::exchange(home_.idle, nullptr)) {
    if (!home_.was_made) make();
  }
  ThreadOwned(const ThreadOwned&) = delete;
  ThreadOwned& operator=(const ThreadOwned&) = delete;
  ~ThreadOwned() { home_.idle = owned_; }

  T* get() const { return owned_; }

 private:
  struct Home {
    T* idle;
    bool was_made;
  };

  static Home& home() {
    static constinit thread_local Home home = {};
    return home;
  }

  [[gnu::noinline]] void make() {
    struct Cleaner {
      ~Cleaner() { delete std::exchange(home().idle, nullptr); }
    };
    owned_ = new (std::nothrow) T;
    if (owned_ == nullptr) return;
    home_.was_made = true;
    // Only now, since the C library aborts if it has no memory to register a destructor in.
    static thread_local const Cleaner kCleaner;
  }

  Home& home_;
  T* owned_;
};

}  // namespace stridewise::detail
