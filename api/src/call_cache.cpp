#include "call_cache.h"

#include "footprints.h"
#include "thread_owned.h"

namespace stridewise::detail {
namespace {

constexpr size_t kEntries = 64;
/// A call can be in one of this many entries.
constexpr size_t kWays = 4;
constexpr size_t kMostWords = 64;
constexpr size_t kMostInputs = 4;
constexpr size_t kMostResults = 2;

struct Entry {
  Entry(std::span<const TensorSpec* const> specs, size_t inputs)
      : footprints(specs, inputs, true) {}
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry() {
    if (launch != nullptr) std::destroy_at(launch);
  }

  Launch* launch = nullptr;
  size_t input_count = 0;
  bool has_offsets = false;
  /// The argument that each input is, and each operand's offset.
  std::array<uint8_t, kMostInputs> arguments;
  std::array<int64_t, kMostInputs + kMostResults> offsets;
  std::array<uint64_t, kMostWords> words;
  Footprints footprints;
  SmallVector<TensorSpec, kMostResults> results;
  alignas(std::max_align_t) std::array<std::byte, cpu::kLaunchSize> memory;
};

/// It leaves an entry's memory untouched until that is needed.
class Cache {
 public:
  Cache() {}  // NOLINT(modernize-use-equals-default): the union's members would delete it.
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache() {
    for (size_t i = 0; i < kEntries; ++i) clear(i);
  }

  const Entry* find(const CallKey& key) const {
    for (size_t i = first_way(key), end = i + kWays; i < end; ++i) {
      if (hashes_[i] == key.hash() && key.matches(entries_[i].words.data())) return &entries_[i];
    }
    return nullptr;
  }

  /// Takes a free entry, or else the ways in turn. The caller must `publish` it or never find it.
  Entry& replace(const CallKey& key, std::span<const TensorSpec* const> specs, size_t inputs) {
    const auto* ways = &hashes_[first_way(key)];
    const auto free = static_cast<size_t>(std::find(ways, ways + kWays, 0) - ways);
    const size_t index = first_way(key) + (free < kWays ? free : ++turn_ % kWays);
    clear(index);
    Entry& entry = *std::construct_at(&entries_[index], specs, inputs);
    entry.words[0] = 0;
    hashes_[index] = key.hash();
    return entry;
  }

  static void publish(Entry& entry, const CallKey& key) {
    std::copy(key.words().begin(), key.words().end(), entry.words.begin());
  }

 private:
  static size_t first_way(const CallKey& key) { return (key.hash() >> 56) * kWays % kEntries; }

  void clear(size_t index) {
    if (std::exchange(hashes_[index], 0) != 0) std::destroy_at(&entries_[index]);
  }

  std::array<uint64_t, kEntries> hashes_ = {};
  size_t turn_ = 0;
  union {
    Entry entries_[kEntries];
  };
};

}  // namespace

bool run_remembered(const CallKey& key, std::span<const Argument> arguments,
                    std::span<std::optional<Tensor>> results, const Context& context) {
  const ThreadOwned<Cache> cache;
  const Entry* entry = cache.get() != nullptr && key.hash() != 0 ? cache.get()->find(key) : nullptr;
  if (entry == nullptr) return false;
  std::array<std::byte*, kMostInputs + kMostResults> data;
  size_t count = 0;
  for (; count < entry->input_count; ++count)
    data[count] = as_address(std::get_if<Operand>(&arguments[entry->arguments[count]])->data());
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i]) results[i].emplace(entry->results[i], context.allocator);
    if (results[i]->is_read_only()) return false;
    data[count++] = as_address(results[i]->data_ptr());
  }
  if (!entry->footprints.allows(data.data(), [](size_t, size_t) { return false; })) return false;
  for (size_t i = 0; entry->has_offsets && i < count; ++i) data[i] += entry->offsets[i];
  entry->launch->run(data.data(), context);
  return true;
}

bool remember_and_run(const CallKey& key, const OpRequest& lowered, const Plan& plan,
                      const Computation& computation, std::span<const Tensor* const> outputs,
                      const Context& context) {
  const auto inputs = plan.inputs();
  if (!plan.device.is_cpu() || plan.numel == 0 || key.hash() == 0 ||
      key.words().size() > kMostWords || inputs.size() > kMostInputs ||
      outputs.size() > kMostResults ||
      std::any_of(inputs.begin(), inputs.end(), std::mem_fn(&PlanOperand::must_copy))) {
    return false;
  }
  const ThreadOwned<Cache> cache;
  if (cache.get() == nullptr || cache.get()->find(key) != nullptr) return false;

  const TensorSpec no_elements;
  PerOperand<const TensorSpec*> specs;
  for (const Operand& input : lowered.request().inputs)
    specs.push_back(input.is_scalar() ? &no_elements : &input.spec());
  for (const Tensor* output : outputs) specs.push_back(&output->spec());
  Entry& entry = cache.get()->replace(key, specs, inputs.size());
  entry.input_count = inputs.size();
  for (const Tensor* output : outputs) entry.results.push_back(output->spec());
  std::array<std::byte*, kMostInputs + kMostResults> firsts;
  for (size_t i = 0; i < plan.operands.size(); ++i) {
    if (i < inputs.size()) entry.arguments[i] = lowered.parameter_of(i);
    entry.offsets[i] = plan.operands[i].offset;
    entry.has_offsets = entry.has_offsets || entry.offsets[i] != 0;
    firsts[i] = plan.operands[i].data;
  }
  entry.launch = cpu::prepare_at(entry.memory.data(), plan, computation);
  Cache::publish(entry, key);
  entry.launch->run(firsts.data(), context);
  return true;
}

}  // namespace stridewise::detail
