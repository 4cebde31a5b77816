#pragma once

#include <stdexcept>
#include <string>

#include "stridewise/config.h"

namespace stridewise {

/// Why a call was refused. The numbers are stable.
enum class ErrorCode {
  InvalidArgument = 1,  ///< A value that means nothing here.
  DType = 2,            ///< No common dtype, a dtype that the op lacks, or a forbidden cast.
  Shape = 3,            ///< Shapes that do not match, or that no tensor can have.
  Index = 4,            ///< A dimension or an index out of range.
  Overflow = 5,         ///< A scalar that does not fit its dtype.
  DivisionByZero = 6,   ///< An integer divisor of 0.
  Overlap = 7,          ///< An output that overlaps itself or another output.
  ReadOnly = 8,         ///< A write to read-only memory.
  Device = 9,           ///< A device or an instruction set that is not available.
  OutOfMemory = 10,     ///< The allocator gave no memory.
  Io = 11,              ///< A file that cannot be read or written.
  Format = 12,          ///< Damaged or unsupported contents.
  UnknownOp = 13,       ///< No op has that name.
  Signature = 14,       ///< Arguments that fit none of an op's schemas.
};

/// Every refusal. A refused call has written nothing.
class STRIDEWISE_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace stridewise
