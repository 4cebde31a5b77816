#pragma once

#include "stridewise/backend.h"

namespace stridewise::cpu {

/// A launch that is a part of another, with its memory. It refers to the stage and the plan.
class HeldLaunch {
 public:
  HeldLaunch(const CompiledStage& stage, const Plan& plan)
      : launch_(stage.launch_for(plan, memory_)) {}
  HeldLaunch(const HeldLaunch&) = delete;
  HeldLaunch& operator=(const HeldLaunch&) = delete;
  ~HeldLaunch() { std::destroy_at(launch_); }

  const Launch* operator->() const { return launch_; }

 private:
  Launch::Memory memory_;
  Launch* const launch_;
};

}  // namespace stridewise::cpu
