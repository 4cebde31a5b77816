// The kernel that runs the bytecode of bytecode.h. All threads execute the same lines, so dispatch
// does not diverge.
#pragma once

#include "apply.cuh"
#include "registers.cuh"
#include "row_reduction.cuh"

namespace stridewise::ops {

template <int kBytes, class Visit>
__device__ __forceinline__ void dispatch_any(const cuda::Instruction& instruction, Visit visit) {
  constexpr bool kWithComplex = false;
  switch (instruction.op) {
    STRIDEWISE_ELEMENTWISE_OPS(STRIDEWISE_DISPATCH_ROW)
    default: break;
  }
}

}  // namespace stridewise::ops

namespace stridewise::cuda {

/// A NaN keeps its sign, which later steps can see, but not its payload.
template <class Narrow, int kBytes>
__device__ __forceinline__ Bits<kBytes> rounded(Bits<kBytes> value) {
  const auto wide = converted<float, false>(converted<Narrow, false>(value.template get<float>()));
  return Bits<kBytes>::of(__float_as_uint(wide) | (value.words[0] & 0x80000000));
}

/// Runs a line of a section, for the row that this thread leads.
__device__ __forceinline__ void run_row_line(const Job& job, const BlockLayout& layout,
                                             const Bytecode& bytecode, const Line& line) {
  const Slots slots(layout, bytecode, threadIdx.x);
  const auto input = [&](size_t index) {
    const Pack& pack = slots.repeated(line.inputs[index]);
    return Bits<8>{{pack.words.x, pack.words.y}};
  };
  Bits<8> result = {};
  if (line.code == Line::Code::Apply) {
    ops::dispatch_any<8>(line.instruction, [&]<class Typed>(Typed) {
      Bits<8> second = {};
      Typed::compute(bytecode.settings[line.index], input, result, second);
      if constexpr (Typed::kHasSecond) slots.keep(line, 1, second);
    });
  } else if (line.code == Line::Code::Cast) {
    result = cast_scalar(input(0), line.instruction.dtype, line.dtype);
  } else if (line.code == Line::Code::Round) {
    result = line.dtype == DType::BFloat16 ? rounded<BFloat16>(input(0)) : rounded<Half>(input(0));
  } else {
    const uint32_t row = blockIdx.x * layout.rows + threadIdx.x;
    const Access& access = job.operands[line.index];
    const Addresses addresses(access, Item(job, row * layout.items).offset(access.strides));
    visit_size<8>(access.dtype, access.itemsize, [&](auto size, auto alignment) {
      if (row >= layout.job_rows) return;
      line.code == Line::Code::Load ? result.load<size.value, alignment.value>(addresses[0])
                                    : input(0).store<size.value, alignment.value>(addresses[0]);
    });
  }
  if (line.code != Line::Code::Store) slots.keep(line, 0, result);
}

template <int kBytes>
class Interpreter {
 public:
  /// A thread without an item still takes part in reductions. It reads the job's first item, and
  /// writes nothing.
  __device__ __forceinline__ Interpreter(const Job& job, const BlockLayout& layout,
                                         const Bytecode& bytecode)
      : Interpreter(job, layout, bytecode, number_of_item(job, layout)) {}

  __device__ __forceinline__ void run() const {
    const bool has_barriers = job_.walk == Walk::Tiles || bytecode_.has_rows;
    if (count_ <= 0 && !has_barriers) return;
#pragma unroll 1
    for (uint32_t number = 0; number < bytecode_.line_count; ++number) {
      const Line& line = bytecode_.lines[number];
      if (line.uses_registers) {
        run_in_registers(line);
        continue;
      }
      run_in_slots(line);
      if (line.code == Line::Code::Section) number += line.index;
      InRegisters::clear();
    }
  }

 private:
  using BatchWalker = Walker<kBytes, kInterpreterPacks>;
  using InRegisters = Registers<kBytes>;
  using Group = typename InRegisters::Group;

  __device__ __forceinline__ Interpreter(const Job& job, const BlockLayout& layout,
                                         const Bytecode& bytecode, uint32_t number)
      : job_(job),
        layout_(layout),
        bytecode_(bytecode),
        walker_(job, number < job.items ? number : 0),
        count_(number < job.items ? min(walker_.count(), BatchWalker::Values::kLength) : 0),
        slots_(layout, bytecode, Seat(layout).row) {}

  __device__ __forceinline__ static uint32_t number_of_item(const Job& job,
                                                            const BlockLayout& layout) {
    if (job.walk == Walk::Tiles) return blockIdx.x;
    const Seat seat(layout);
    const uint32_t row = blockIdx.x * layout.rows + seat.row;
    return seat.item < layout.items ? row * layout.items + seat.item : job.items;
  }

  __device__ __forceinline__ void run_in_registers(const Line& line) const {
    if (line.inputs[0].kind != Location::Kind::Registers) {
      const Slots::View first = slots_[line.inputs[0]];
      InRegisters::for_each_pack(
          [&](auto pack) { InRegisters::set(pack, first[pack.value].template get<kBytes>()); });
    }
    if (line.code == Line::Code::Apply) {
      apply_in_registers(line);
    } else if (line.code == Line::Code::Load) {
      const Access& access = job_.operands[line.index];
      auto* tile =
          reinterpret_cast<typename BatchWalker::Tile*>(shared_packs() + layout_.scratch_start);
      InRegisters::set(walker_.settle(access, walker_.fetch(access), *tile));
    } else if (line.code == Line::Code::Store) {
      if (count_ > 0) walker_.store(job_.operands[line.index], InRegisters::get());
    } else if (line.dtype == DType::BFloat16 || line.instruction.dtype == DType::BFloat16) {
      cast_in_registers<BFloat16>(line);
    } else {
      cast_in_registers<Half>(line);
    }
    if (line.results[0].kind != Location::Kind::Registers) {
      Pack* result = slots_.batch(line.results[0].slot);
      InRegisters::for_each_pack(
          [&](auto pack) { result[pack.value].set(InRegisters::get(pack)); });
    }
  }

  __device__ __forceinline__ void apply_in_registers(const Line& line) const {
    const Slots::View inputs[] = {{}, slots_[line.inputs[1]]};
    ops::dispatch_any<kBytes>(line.instruction, [&]<class Typed>(Typed) {
      if constexpr (Typed::kIsCheap) {
        InRegisters::for_each_pack([&](auto pack) {
          InRegisters::set(pack,
                           compute<Typed>(line, InRegisters::get(pack), inputs, pack.value).first);
        });
      }
    });
  }

  /// Between float and Narrow.
  template <class Narrow>
  __device__ __forceinline__ static void cast_in_registers(const Line& line) {
    using Value = Bits<kBytes>;
    const auto transform = [](auto function) {
      InRegisters::for_each_pack([&](auto pack) {
        InRegisters::set(pack, transformed(InRegisters::get(pack), function));
      });
    };
    if (line.code == Line::Code::Round) {
      transform([](Value x) { return rounded<Narrow>(x); });
    } else if (line.dtype == DType::Float32) {
      transform([](Value x) { return Value::of(converted<float>(x.template get<Narrow>())); });
    } else {
      transform([](Value x) { return Value::of(converted<Narrow>(x.template get<float>())); });
    }
  }

  __device__ __forceinline__ void run_in_slots(const Line& line) const {
    if (line.code == Line::Code::Section) return run_section(&line + 1, line.index);
    const Slots::View first = slots_[line.inputs[0]];
    if (line.code == Line::Code::Apply) {
      apply_in_slots(line, first);
    } else if (line.code == Line::Code::Reduce) {
      const uint32_t position = walker_.item().offset(layout_.positions);
      RowReduction<kBytes>{job_, layout_, bytecode_, line, first, count_, position}.run();
    } else if (line.code == Line::Code::Cast) {
      Pack* result = slots_.batch(line.results[0].slot);
      visit_cast<kBytes>(line.instruction.dtype, line.dtype, [&](auto function) {
        for_each_used_pack([&](int pack) {
          result[pack].set(transformed(first[pack].template get<kBytes>(), function));
        });
      });
    } else {
      search(line.dtype, first);
    }
  }

  __device__ __forceinline__ void apply_in_slots(const Line& line, Slots::View first) const {
    Slots::View inputs[4] = {first, slots_[line.inputs[1]]};
    Pack* result = slots_.batch(line.results[0].slot);
    ops::dispatch_any<kBytes>(line.instruction, [&]<class Typed>(Typed) {
      if constexpr (!Typed::kIsCheap) {
#pragma unroll
        for (int i = 2; i < Typed::kInputs; ++i) inputs[i] = slots_[line.inputs[i]];
        for_each_used_pack([&](int pack) {
          const auto groups =
              compute<Typed>(line, first[pack].template get<kBytes>(), inputs, pack);
          result[pack].set(groups.first);
          if constexpr (Typed::kHasSecond)
            slots_.batch(line.results[1].slot)[pack].set(groups.second);
        });
      }
    });
  }

  /// The results for one pack. `first` takes the place of `inputs[0]`.
  template <class Typed>
  __device__ __forceinline__ ops::Both<Group, Group> compute(const Line& line, Group first,
                                                             const Slots::View* inputs,
                                                             int pack) const {
    Group groups[Typed::kInputs] = {first};
#pragma unroll
    for (int i = 1; i < Typed::kInputs; ++i) groups[i] = inputs[i][pack].template get<kBytes>();
    ops::Both<Group, Group> results = {};
#pragma unroll
    for (int lane = 0; lane < Group::kLength; ++lane)
      Typed::compute(
          bytecode_.settings[line.index], [&](size_t i) { return groups[i].at[lane]; },
          results.first.at[lane], results.second.at[lane]);
    return results;
  }

  template <class Visit>
  __device__ __forceinline__ void for_each_used_pack(Visit visit) const {
#pragma unroll 1
    for (int pack = 0; pack * Group::kLength < count_; ++pack) visit(pack);
  }

  __device__ __forceinline__ void search(DType dtype, Slots::View input) const {
    using Signed = std::conditional_t<kBytes == 4, int32_t, int64_t>;
    for_each_used_pack([&](int pack) {
      const Group group = input[pack].template get<kBytes>();
#pragma unroll
      for (int lane = 0; lane < Group::kLength; ++lane) {
        const Bits<kBytes>& bits = group.at[lane];
        const Signed value =
            dtype == DType::Int32 ? bits.template get<int32_t>() : bits.template get<Signed>();
        if (pack * Group::kLength + lane < count_ &&
            (bytecode_.seeks_zero ? value == 0 : value < 0))
          *bytecode_.alarm = 1;
      }
    });
  }

  /// It needs no barrier before it overwrites a row's slots. A section is the program's first line,
  /// or follows the barrier of a Reduce, or only stores.
  __device__ __forceinline__ void run_section(const Line* lines, uint32_t length) const {
    if (threadIdx.x < layout_.rows) {
#pragma unroll 1
      for (uint32_t i = 0; i < length; ++i) run_row_line(job_, layout_, bytecode_, lines[i]);
    }
    __syncthreads();
  }

  const Job& job_;
  const BlockLayout& layout_;
  const Bytecode& bytecode_;
  const BatchWalker walker_;
  /// How many elements the thread has.
  const int count_;
  const Slots slots_;
};

/// The launch bounds leave a thread 64 registers.
template <int kBytes>
__global__ __launch_bounds__(kMostInterpreterThreads) void interpreter_kernel(
    const __grid_constant__ Job job, const __grid_constant__ BlockLayout layout,
    const __grid_constant__ Bytecode bytecode) {
  Registers<kBytes>::declare();
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < bytecode.constant_count; i += blockDim.x) {
    const uint64_t half = bytecode.constants[i];
    shared_packs()[i].set(Batch<8, 1>{{Bits<8>::of(half), Bits<8>::of(half)}});
  }
  __syncthreads();
  Interpreter<kBytes>(job, layout, bytecode).run();
}

}  // namespace stridewise::cuda
