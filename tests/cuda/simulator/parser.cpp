// From the text of a module to the Program of one kernel.
#include <cstring>
#include <optional>
#include <unordered_map>
#include <utility>

#include "program.h"
#include "tokens.h"

namespace simulator {
namespace {

using Kind = Instruction::Kind;
template <class Value>
using Names = std::unordered_map<std::string_view, Value>;

std::optional<Type> type_named(std::string_view name) {
  if (name == "pred") return Type{'p', 1};
  if (name == "bf16") return Type{'r', 16};
  for (const int bits : {8, 16, 32, 64}) {
    if (name.find_first_of("busf") == 0 && name.substr(1) == std::to_string(bits))
      return Type{name[0], bits};
  }
  return std::nullopt;
}

/// Where a module defines each of its functions and variables.
Names<std::string_view> index_of(std::string_view module) {
  Names<std::string_view> definitions;
  for (size_t line = module.find("\n."); line != std::string_view::npos;
       line = module.find("\n.", line + 1)) {
    Tokens tokens(module.substr(line));
    while (tokens.take(".visible") || tokens.take(".weak") || tokens.take(".extern")) {
    }
    const std::string_view kind = tokens.peek();
    const bool is_function = kind == ".entry" || kind == ".func";
    if (!is_function && kind != ".global" && kind != ".const" && kind != ".shared") continue;
    if (is_function && module[module.find_first_of(";{", line)] == ';') continue;
    while (tokens.peek()[0] == '.' || tokens.is_at_number()) tokens.next();
    if (tokens.take("(")) tokens.skip_past(")");
    definitions[tokens.peek()] = module.substr(kind.data() - module.data());
  }
  return definitions;
}

class Parser {
 public:
  Parser(const Names<std::string_view>& definitions, std::string_view kernel)
      : definitions_(definitions) {
    program_.constants.emplace_back().fill(1);
    function_number(kernel);
    for (size_t number = 0; number < function_names_.size(); ++number) read_function(number);
    // Dynamic shared memory follows the static variables.
    size_t& end = program_.sizes[static_cast<int>(Space::Shared)];
    if (program_.dynamic_shared)
      program_.constants[*program_.dynamic_shared].fill(end = (end + 15) / 16 * 16);
  }

  Program take() { return std::move(program_); }

 private:
  std::string_view definition(std::string_view name) const {
    const auto found = definitions_.find(name);
    return found != definitions_.end() ? found->second : (unknown(name), "");
  }

  size_t function_number(std::string_view name) {
    const size_t number =
        std::find(function_names_.begin(), function_names_.end(), name) - function_names_.begin();
    if (number == function_names_.size()) function_names_.push_back(name);
    return number;
  }

  Variable declare(Tokens& tokens, Space space) {
    size_t alignment = 1;
    size_t width = 0;
    while (tokens.peek()[0] == '.') {
      if (tokens.take(".align")) alignment = tokens.number();
      if (tokens.peek()[0] != '.') break;
      if (const std::optional<Type> type = type_named(tokens.next().substr(1)))
        width = type->bits / 8;
    }
    const std::string_view name = tokens.next();
    size_t size = width;
    for (; tokens.take("["); tokens.expect("]")) size *= tokens.number();
    size_t& end = program_.sizes[static_cast<int>(space)];
    alignment = std::max(alignment, width);
    const size_t offset = (end + alignment - 1) / alignment * alignment;
    end = offset + size;
    if (space == Space::Constant) program_.constant_memory.resize(end);
    if (tokens.take("=")) {
      tokens.take("{");
      for (size_t at = offset; tokens.is_at_number(); at += width, tokens.take(",")) {
        const uint64_t value = tokens.number();
        std::memcpy(&program_.constant_memory.at(at), &value, width);
      }
    }
    return variables_[name] = {space == Space::Shared ? offset : address_in(space, offset), size};
  }

  Variable variable(std::string_view name) {
    if (const auto found = variables_.find(name); found != variables_.end()) return found->second;
    Tokens tokens(definition(name));
    return declare(tokens, tokens.next() == ".shared" ? Space::Shared : Space::Constant);
  }

  void read_function(size_t number) {
    tokens_ = Tokens(definition(function_names_[number]));
    registers_ = {{"%tid.x", kThread},          {"%ntid.x", kThreads},
                  {"%ctaid.x", kBlock},         {"%nctaid.x", kBlocks},
                  {"%laneid", kLane},           {"%lanemask_lt", kLanesBelow},
                  {"%lanemask_le", kLanesUpTo}, {"%lanemask_gt", kLanesAbove},
                  {"%lanemask_ge", kLanesFrom}, {"_", kSink}};
    for (const char* name : {"%tid.y", "%tid.z", "%ctaid.y", "%ctaid.z"})
      registers_[name] = constant(0);
    for (const char* name : {"%ntid.y", "%ntid.z", "%nctaid.y", "%nctaid.z"})
      registers_[name] = constant(1);
    registers_["WARP_SZ"] = constant(kWarp);
    ranges_.clear();
    Function& function = program_.functions.emplace_back(
        Function{.entry = program_.instructions.size(), .parameters = {}});
    tokens_.next();
    function.has_result = tokens_.peek() == "(";
    while (!tokens_.take("{")) {
      if (tokens_.take(".param")) {
        function.parameters.push_back(
            declare(tokens_, number == 0 ? Space::Parameter : Space::Local));
      } else if (tokens_.next() == ".maxntid") {
        program_.most_threads = tokens_.number();
      }
    }
    for (scopes_.resize(1); !scopes_.empty();) {
      if (tokens_.take("{")) {
        scopes_.emplace_back();
      } else if (tokens_.take("}")) {
        scopes_.pop_back();
      } else {
        read_statement();
      }
    }
    program_.instructions.emplace_back().kind = Kind::Return;
    for (const auto& [place, label] : std::exchange(branches_, {})) {
      const std::vector<std::string_view> choices =
          tables_.contains(label) ? tables_[label] : std::vector{label};
      for (const std::string_view choice : choices)
        program_.instructions[place].targets.push_back(labels_.at(choice));
    }
  }

  void read_statement() {
    const std::string_view word = tokens_.next();
    if (tokens_.take(":")) {
      labels_[word] = program_.instructions.size();
      for (bool more = tokens_.take(".branchtargets"); more; more = tokens_.next() == ",")
        tables_[word].push_back(tokens_.next());
      return;
    }
    if (word == ".pragma") return tokens_.skip_past(";");
    if (word.starts_with(".reg")) {
      if (word == ".reg") tokens_.next();
      do {
        const std::string_view name = tokens_.next();
        if (tokens_.take("<")) {
          ranges_.push_back(name);
          tokens_.skip_past(">");
        } else {
          scopes_.back()[name] = program_.registers++;
        }
      } while (tokens_.take(","));
    } else if (word == ".local" || word == ".param" || word == ".shared") {
      declare(tokens_, word == ".shared" ? Space::Shared : Space::Local);
    } else {
      read_instruction(word);
    }
    tokens_.expect(";");
  }

  int constant(uint64_t value) {
    const auto [found, is_new] =
        constants_.try_emplace(value, ~static_cast<int>(program_.constants.size()));
    if (is_new) program_.constants.emplace_back().fill(value);
    return found->second;
  }

  int read_operand() {
    if (tokens_.is_at_number()) return constant(tokens_.number());
    const std::string_view name = tokens_.next();
    const auto scope = std::find_if(scopes_.rbegin(), scopes_.rend(),
                                    [&](const Names<int>& names) { return names.contains(name); });
    if (scope != scopes_.rend()) return scope->at(name);
    if (const auto found = registers_.find(name); found != registers_.end()) return found->second;
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    if (std::count(ranges_.begin(), ranges_.end(), stem) != 0)
      return registers_[name] = program_.registers++;
    return is_dynamic_shared(name) ? dynamic_shared() : constant(variable(name).address);
  }

  bool is_dynamic_shared(std::string_view name) const {
    if (variables_.contains(name)) return false;
    const std::string_view text = definition(name);
    return text.starts_with(".shared") && text.substr(0, text.find(';')).ends_with("[]");
  }

  int dynamic_shared() {
    if (!program_.dynamic_shared) {
      program_.dynamic_shared = program_.constants.size();
      program_.constants.emplace_back();
    }
    return ~static_cast<int>(*program_.dynamic_shared);
  }

  /// Returns the place of the first operand in braces, or -1.
  int read_operands(Instruction& instruction, bool has_flag) {
    int vector = -1;
    std::optional<int> address;
    for (; tokens_.peek() != ";"; tokens_.take(",")) {
      if (tokens_.take("[")) {
        address = read_operand();
        if (tokens_.take("+")) instruction.offset = static_cast<int64_t>(tokens_.number());
        tokens_.expect("]");
        continue;
      }
      if (tokens_.take("{")) vector = static_cast<int>(instruction.operands.size());
      instruction.operands.push_back(read_operand());
      tokens_.take("}");
      if (std::exchange(has_flag, false))
        instruction.operands.push_back(tokens_.take("|") ? read_operand() : kSink);
    }
    if (address) instruction.operands.push_back(*address);
    return vector;
  }

  void read_call(Instruction& call) {
    call.kind = Kind::Call;
    while (tokens_.peek() != ";") {
      if (tokens_.take("(")) {
        for (; !tokens_.take(")"); tokens_.take(","))
          call.arguments.push_back(variable(tokens_.next()));
      } else if (!tokens_.take(",")) {
        call.targets.push_back(function_number(tokens_.next()));
      }
    }
  }

  static bool decode_access(Opcode& opcode, Instruction& instruction) {
    // One thread runs at a time, so no order of memory needs enforcing.
    opcode.ignore(
        {"v2", "v4", "volatile", "relaxed", "acquire", "release", "gpu", "nc", "ca", "cg", "wb"});
    instruction.is_shared = opcode.take_one({"shared", "global", "local", "param", "const"}) == 0;
    instruction.kind =
        opcode.name == "ld" ? Kind::Load : (opcode.name == "st" ? Kind::Store : Kind::Atomic);
    if (instruction.kind != Kind::Atomic) return true;
    if (opcode.name == "red") instruction.operands.insert(instruction.operands.begin(), kSink);

    return opcode.take("add") && instruction.type.kind != 'f';
  }

  bool decode(Opcode& opcode, Instruction& instruction) {
    const std::string_view name = opcode.name;
    opcode.ignore({"uni", "sync", "aligned"});
    if (name == "call") return read_call(instruction), true;
    if (name == "bra" || (name == "brx" && opcode.take("idx"))) {
      instruction.kind = Kind::Branch;
      instruction.operands.push_back(name == "bra" ? constant(0) : read_operand());
      tokens_.take(",");
      branches_.emplace_back(program_.instructions.size(), tokens_.next());
      return true;
    }
    const int vector = read_operands(instruction, name == "shfl");
    if (name == "ld" || name == "st" || name == "atom" || name == "red")
      return decode_access(opcode, instruction);
    const bool ends = name == "ret" || (name == "exit" && program_.functions.size() == 1);
    if (ends || name == "trap") return instruction.kind = ends ? Kind::Return : Kind::Trap, true;
    if (name == "mov" && vector >= 0)
      return instruction.kind = vector == 0 ? Kind::Unpack : Kind::Pack, true;
    if ((instruction.compute = exchange_operation(opcode)))
      return instruction.kind = Kind::Exchange, true;
    if (name == "bar" || name == "barrier") {
      instruction.kind = Kind::Barrier;
      return instruction.operands.size() == (opcode.take("red") && opcode.take("or") ? 3 : 1);
    }
    if (name == "membar" || name == "fence" || name == "nanosleep" || name == "griddepcontrol") {
      opcode.ignore({"gl", "cta", "gpu", "sc", "acq_rel", "wait", "launch_dependents"});
      instruction.compute = [](Lanes* const* /*operands*/, uint32_t /*mask*/) {};
      return true;
    }
    if (opcode.types.empty()) opcode.types.emplace_back();
    instruction.operands.push_back(kCarry);
    return (instruction.compute = integer_operation(opcode)) ||
           (instruction.compute = float_operation(opcode));
  }

  void read_instruction(std::string_view word) {
    Instruction instruction;
    if (word == "@") {
      instruction.wanted = tokens_.take("!") ? 0 : 1;
      instruction.guard = read_operand();
      word = tokens_.next();
    }
    Opcode opcode(word);
    if (!opcode.types.empty()) instruction.type = opcode.types.back();
    if (!decode(opcode, instruction) || !opcode.is_understood()) unknown(word);
    program_.instructions.push_back(std::move(instruction));
  }

  const Names<std::string_view>& definitions_;
  Program program_;
  Tokens tokens_{""};
  std::vector<std::string_view> function_names_;
  Names<Variable> variables_;
  std::unordered_map<uint64_t, int> constants_;
  /// These are the current function's.
  Names<int> registers_;
  std::vector<Names<int>> scopes_;
  std::vector<std::string_view> ranges_;
  Names<size_t> labels_;
  Names<std::vector<std::string_view>> tables_;
  std::vector<std::pair<size_t, std::string_view>> branches_;
};

}  // namespace

Opcode::Opcode(std::string_view text) : name(text.substr(0, text.find('.'))) {
  for (text.remove_prefix(name.size()); !text.empty();) {
    const std::string_view part = text.substr(1, text.find('.', 1) - 1);
    const std::optional<Type> type = type_named(part);
    type ? types.push_back(*type) : modifiers_.push_back(part);
    text.remove_prefix(part.size() + 1);
  }
}

Program parse(std::string_view module, std::string_view kernel) {
  static auto& indexes = *new std::unordered_map<const char*, Names<std::string_view>>;
  if (!indexes.contains(module.data())) indexes[module.data()] = index_of(module);
  return Parser(indexes[module.data()], kernel).take();
}

}  // namespace simulator
