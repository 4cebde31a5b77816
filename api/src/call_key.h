#pragma once

#include "stridewise/cpu/run.h"
#include "stridewise/signature.h"

namespace stridewise::detail {

/// All that a call's plan depends on, as words: everything but its addresses.
class CallKey {
 public:
  /// `callee` tells what is called from everything else that is.
  CallKey(uint64_t callee, std::span<const Argument> arguments, const TypeOptions& types,
          std::span<const std::optional<Tensor>> results) {
    uint64_t* next = words_.data();
    uint64_t hash = 0;
    const auto add = [&](uint64_t word) { hash = std::rotl(hash, 11) + (*next++ = word); };
    const auto is_full = [&] { return next + 1 + 2 * kMaxDims > words_.data() + words_.size(); };
    const auto add_spec = [&](const TensorSpec& spec) {
      const Device device = spec.device();
      add(pack(Tag::Tensor, spec.dtype(), spec.dim(), device.type, device.index,
               device.index >> 8));
      for (size_t dim = 0; dim < spec.shape().size(); ++dim) {
        add(spec.shape()[dim]);
        add(spec.strides()[dim]);
      }
    };
    add(callee);
    add(cpu::target_key());
    add(pack(types.dtype.has_value(), types.dtype.value_or(DType::Bool), types.strategy,
             types.casting, types.rules));
    for (const Argument& argument : arguments) {
      if (is_full()) return;
      if (const auto* operand = std::get_if<Operand>(&argument)) {
        if (operand->is_scalar()) {
          add(pack(Tag::Scalar, operand->scalar().dtype()));
          for (const uint64_t word : operand->scalar().bits()) add(word);
        } else {
          add_spec(operand->spec());
        }
      } else if (const auto* text = std::get_if<std::string_view>(&argument)) {
        uint64_t letters = 0;
        if (text->size() > sizeof letters) return;
        text->copy(reinterpret_cast<char*>(&letters), sizeof letters);
        add(pack(Tag::Text, text->size()));
        add(letters);
      } else {
        const auto* dtype = std::get_if<DType>(&argument);
        add(dtype != nullptr ? pack(Tag::DType, *dtype) : pack(Tag::None));
      }
    }
    for (const std::optional<Tensor>& out : results) {
      if (is_full()) return;
      out ? add_spec(out->spec()) : add(pack(Tag::None));
    }
    size_ = next - words_.data();
    hash_ = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15 | 1;
  }

  /// Empty for a call that has too many.
  std::span<const uint64_t> words() const { return {words_.data(), size_}; }
  /// Never 0 for a key that has words.
  uint64_t hash() const { return hash_; }

  /// `other` must have as many words as this, or be a whole key: no key is the start of another.
  bool matches(const uint64_t* other) const {
    for (size_t i = 0; i < size_; ++i) {
      if (words_[i] != other[i]) return false;
    }
    return true;
  }

 private:
  enum class Tag : uint8_t { None, Tensor, Scalar, Text, DType };

  /// A byte of each.
  static uint64_t pack(auto... fields) {
    uint64_t word = 0;
    int shift = -8;
    ((word |= uint64_t{static_cast<uint8_t>(fields)} << (shift += 8)), ...);
    return word;
  }

  size_t size_ = 0;
  uint64_t hash_ = 0;
  std::array<uint64_t, 256> words_;
};

}  // namespace stridewise::detail
