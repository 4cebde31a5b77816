#pragma once

#include "stridewise/cpu/run.h"
#include "stridewise/signature.h"

namespace stridewise::detail {

/// All that a call's plan depends on, as words: everything but its addresses.
class CallKey {
 public:
  /// `callee` tells what is called from everything else that is, and `target` is
  /// `cpu::target_key()`. Inlined, most of this falls away where the kinds of the arguments are
  /// known.
  [[gnu::always_inline]] CallKey(uint64_t callee, uint64_t target,
                                 std::span<const Argument> arguments, const TypeOptions& types,
                                 std::span<const std::optional<Tensor>> results) {
    uint64_t* next = words_.data();
    uint64_t hash = 0;
    const auto add = [&](uint64_t word) { hash = std::rotl(hash, 11) + (*next++ = word); };
    const bool may_fill = 3 + (arguments.size() + results.size()) * kLongestValue > kCapacity;
    const auto is_full = [&] {
      return may_fill && next + kLongestValue > words_.data() + kCapacity;
    };
    const auto add_spec = [&](const TensorSpec& spec) {
      if (spec.as_word() != 0) [[likely]]
        return add(spec.as_word());
      for (const uint64_t word : std::span(next, spell_out(spec, next))) add(word);
    };
    add(callee);
    add(target);
    add(pack(types.dtype.has_value(), types.dtype.value_or(DType::Bool), types.strategy,
             types.casting, types.rules));
#pragma GCC unroll 4
    for (const Argument& argument : arguments) {
      if (is_full()) return;
      if (const auto* operand = std::get_if<Operand>(&argument)) {
        if (operand->is_scalar()) {
          const Scalar& scalar = operand->scalar();
          add(pack(Tag::Scalar, scalar.dtype()));
          add(scalar.bits()[0]);
          if (scalar.dtype() == DType::Complex128) add(scalar.bits()[1]);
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
#pragma GCC unroll 8
    for (size_t i = 0; i < size_; ++i) {
      if (words_[i] != other[i]) return false;
    }
    return true;
  }

 private:
  /// The low byte of a word that starts a value. That of a spec in one word is none of these.
  enum class Tag : uint8_t { None, Tensor, Scalar, Text, DType };

  static constexpr size_t kLongestValue = 1 + 2 * kMaxDims;
  static constexpr size_t kCapacity = 256;

  /// Returns the end of the words.
  [[gnu::noinline]] static uint64_t* spell_out(const TensorSpec& spec, uint64_t* next) {
    const Device device = spec.device();
    *next++ =
        pack(Tag::Tensor, spec.dtype(), spec.dim(), device.type, device.index, device.index >> 8);
    next = std::copy(spec.shape().begin(), spec.shape().end(), next);
    return std::copy(spec.strides().begin(), spec.strides().end(), next);
  }

  /// A byte of each.
  [[gnu::always_inline]] static uint64_t pack(auto... fields) {
    uint64_t word = 0;
    int shift = -8;
    ((word |= uint64_t{static_cast<uint8_t>(fields)} << (shift += 8)), ...);
    return word;
  }

  size_t size_ = 0;
  uint64_t hash_ = 0;
  std::array<uint64_t, kCapacity> words_;
};

}  // namespace stridewise::detail
