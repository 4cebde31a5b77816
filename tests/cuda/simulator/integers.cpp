// PTX's instructions on integers, bits and predicates.
#include <bit>

#include "opcode.h"

namespace simulator {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

/// Gives a function the exact values of its inputs, and keeps as much of its result as fits.
template <int kInputs, class Function>
Compute exactly(Type type, Function function) {
  const auto widen = [type](uint64_t bits) {
    return type.kind == 's' ? Wide{static_cast<int64_t>(extended(bits, type))}
                            : Wide{extended(bits, type)};
  };
  const auto applied = [=](auto... inputs) {
    return extended(static_cast<uint64_t>(function(widen(inputs)...)), type);
  };
  if constexpr (kInputs == 1) return lanewise<uint64_t, uint64_t>(applied);
  if constexpr (kInputs == 2) return lanewise<uint64_t, uint64_t, uint64_t>(applied);
}

UnsignedWide product(uint64_t a, uint64_t b, Type type) {
  a = extended(a, type);
  b = extended(b, type);
  if (type.kind != 's') return UnsignedWide{a} * b;
  return Wide{static_cast<int64_t>(a)} * static_cast<int64_t>(b);
}

/// `add`, `sub` and `mad`, and their forms that take or give a carry.
Compute sum(Opcode& opcode, Type type) {
  const bool multiplies = opcode.name.starts_with("mad");
  const bool subtracts = opcode.name.starts_with("sub");
  const bool takes_carry = opcode.name.size() == 4;
  const bool gives_carry = opcode.take("cc");
  const int half = multiplies ? opcode.take_one({"lo", "hi", "wide"}) : 0;
  const Type result = {'u', half == 2 ? 2 * type.bits : type.bits};
  return [=](Lanes* const* operands, uint32_t mask) {
    for_lanes(mask, [&](int lane) {
      const auto at = [&](int index) -> uint64_t& { return (*operands[index])[lane]; };
      const int last = multiplies ? 3 : 2;
      const Wide first = extended(
          multiplies ? product(at(1), at(2), type) >> (half == 1 ? type.bits : 0) : at(1), result);
      const Wide rest = Wide{extended(at(last), result)} + (takes_carry ? at(last + 1) : 0);
      const Wide total = subtracts ? first - rest : first + rest;
      at(0) = static_cast<uint64_t>(total);
      if (gives_carry) at(last + 1) = total >> type.bits != 0 ? 1 : 0;
    });
  };
}

Compute comparison(Opcode& opcode, Type type) {
  const int relation =
      opcode.take_one({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"});
  // A bit each for less, equal and greater.
  const int holds = std::array{2, 5, 1, 3, 4, 6, 1, 3, 4, 6}.at(relation);
  return exactly<2>(type, [holds](Wide a, Wide b) { return holds >> ((a > b) + (a >= b)) & 1; });
}

uint32_t permuted(uint32_t low, uint32_t high, uint32_t selectors) {
  uint32_t result = 0;
  for (int place = 0; place < 4; ++place, selectors >>= 4) {
    const auto byte = static_cast<int8_t>((uint64_t{high} << 32 | low) >> 8 * (selectors & 7));
    result |= static_cast<uint32_t>(((selectors & 8) != 0 ? byte >> 7 : byte) & 0xFF) << 8 * place;
  }
  return result;
}

uint64_t low_bits(uint32_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

Compute bit_operation(Opcode& opcode, Type type) {
  using U = uint64_t;
  const std::string_view name = opcode.name;
  if (name == "and") return lanewise<U, U, U>(std::bit_and());
  if (name == "or") return lanewise<U, U, U>(std::bit_or());
  if (name == "xor") return lanewise<U, U, U>(std::bit_xor());
  if (name == "not") return lanewise<U, U>(std::bit_not());
  if (name == "shl")
    return lanewise<U, U, uint32_t>(
        [](U a, uint32_t count) { return count < 64 ? a << count : 0; });
  if (name == "shr") {
    return lanewise<U, U, uint32_t>(
        [=](U a, uint32_t count) { return product(a, 1, type) >> std::min(count, 64U); });
  }
  if (name == "shf") {
    const bool left = opcode.take_one({"l", "r"}) == 0;
    const bool wraps = opcode.take_one({"wrap", "clamp"}) == 0;
    return lanewise<uint32_t, uint32_t, U, uint32_t>([=](uint32_t low, U high, uint32_t count) {
      count = wraps ? count % 32 : std::min(count, 32U);
      return (high << 32 | low) >> (left ? 32 - count : count);
    });
  }
  if (name == "popc") return lanewise<U, U>([=](U a) { return std::popcount(extended(a, type)); });
  if (name == "clz")
    return lanewise<U, U>([=](U a) { return type.bits - std::bit_width(extended(a, type)); });
  if (name == "bfind" && type.kind == 'u') {
    const bool from_top = opcode.take("shiftamt");
    return lanewise<U, U>([=](U a) {
      const int width = static_cast<int>(std::bit_width(extended(a, type)));
      return from_top && width != 0 ? type.bits - width : width - 1;
    });
  }
  if (name == "brev") {
    return lanewise<U, U>([=](U a) {
      U reversed = 0;
      for (int bit = 0; bit < type.bits; ++bit) reversed = reversed << 1 | (a >> bit & 1);
      return reversed;
    });
  }
  if (name == "bfe") {
    return lanewise<U, U, uint8_t, uint8_t>([=](U a, int first, int length) {
      return length == 0 ? 0
                         : extended(product(a, 1, type) >> std::min(first, 64),
                                    {type.kind, std::min(length, 64)});
    });
  }
  if (name == "bfi") {
    return lanewise<U, U, U, uint8_t, uint8_t>([](U field, U base, int first, int length) {
      return first >= 64 ? base : base ^ ((base ^ field << first) & low_bits(length) << first);
    });
  }
  if (name == "bmsk" && opcode.take("clamp")) {
    return lanewise<uint32_t, uint32_t, uint32_t>([](uint32_t first, uint32_t length) {
      return first >= 32 ? 0 : low_bits(length) << first;
    });
  }
  if (name == "prmt") return lanewise<uint32_t, uint32_t, uint32_t, uint32_t>(permuted);
  if (name == "lop3") {
    return lanewise<U, U, U, U, uint8_t>([](U a, U b, U c, int table) {
      U result = 0;
      for (int row = 0; row < 8; ++row) {
        if ((table >> row & 1) != 0)
          result |=
              ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
      }
      return result;
    });
  }
  return {};
}

}  // namespace

Compute integer_operation(Opcode& opcode) {
  using U = uint64_t;
  const std::string_view name = opcode.name;
  const Type type = opcode.types.back();
  if (name == "mov") return lanewise<U, U>(std::identity());
  if (name == "selp")
    return lanewise<U, U, U, U>([](U a, U b, U first) { return (first & 1) != 0 ? a : b; });
  if (name == "isspacep" && opcode.take("global"))
    return lanewise<bool, U>([](U address) { return space_of(address) == Space::Global; });
  if (name == "cvta") {
    // Only addresses in shared memory lack their space.
    const bool to_space = opcode.take("to");
    if (opcode.take_one({"shared", "global", "local", "param", "const"}) != 0)
      return lanewise<U, U>(std::identity());
    return lanewise<U, uint32_t>(
        [=](uint32_t offset) { return to_space ? offset : address_in(Space::Shared, offset); });
  }
  if (std::any_of(opcode.types.begin(), opcode.types.end(),
                  [](Type each) { return each.kind == 'f' || each.kind == 'r'; }))
    return {};
  if (name == "cvt")
    return lanewise<U, U>(
        [type, to = opcode.types[0]](U a) { return extended(extended(a, type), to); });
  if (name == "setp") return comparison(opcode, type);
  if (name == "add" || name == "sub" || name == "mad" || name == "addc" || name == "subc" ||
      name == "madc")
    return sum(opcode, type);
  if (name == "mul") {
    const int shift = opcode.take_one({"lo", "hi", "wide"}) == 1 ? type.bits : 0;
    return lanewise<U, U, U>([=](U a, U b) { return product(a, b, type) >> shift; });
  }
  // A division by 0 has no defined result.
  if (name == "div")
    return exactly<2>(type, [](Wide a, Wide b) { return b == 0 ? kPoison : a / b; });
  if (name == "rem")
    return exactly<2>(type, [](Wide a, Wide b) { return b == 0 ? kPoison : a % b; });
  if (name == "min") return exactly<2>(type, [](Wide a, Wide b) { return std::min(a, b); });
  if (name == "max") return exactly<2>(type, [](Wide a, Wide b) { return std::max(a, b); });
  if (name == "abs") return exactly<1>(type, [](Wide a) { return std::max(a, -a); });
  if (name == "neg") return exactly<1>(type, [](Wide a) { return -a; });
  return bit_operation(opcode, type);
}

}  // namespace simulator
