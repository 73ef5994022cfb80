#include "translator/run/framework_kernel.h"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "hdfg/interpret/interpreter.h"
#include "hdfg/io/files.h"
#include "hdfg/io/tensor_file.h"
#include "hdfg/resources.h"
#include "translator/config/config.h"
#include "translator/config/fields.h"

namespace hdfg {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kPythonAdvice =
    "this target needs Python 3.10 or later: install it, or name one in HDFG_PYTHON";

std::string python_command() {
  const char* const variable = std::getenv("HDFG_PYTHON");
  return variable != nullptr && *variable != '\0' ? variable : "python3";
}

/// What the driver needs of the config.
Json load_request(const TargetConfig& config) {
  Json job = {{"do", "load"},
              {"writer", config.writer},
              {"paths", config.folders},
              {"imports", config.imports},
              {"definitions", config.definitions},
              {"requires", Json::object()},
              {"to_tensor", "x"},
              {"to_numpy", "x"}};
  for (const YamlPtr& section : config.writer_sections) {
    for (const auto& [key, value] : section->entries) {
      if (key.text == "to_tensor" || key.text == "to_numpy")
        job[key.text] = value->scalar.text.empty() ? "x" : value->scalar.text;
      if (key.text != "requires") continue;
      for (const auto& [module, package] : config_entries(*value, "'requires'"))
        job["requires"][module.text] = config_text(*package, "what to install").text;
    }
  }
  return job;
}

class FrameworkKernel : public Runner {
 public:
  FrameworkKernel(Program program, SymbolValues symbols, const TranslateOptions& options,
                  std::shared_ptr<PythonDriver> driver)
      : program_(std::move(program)), symbols_(std::move(symbols)), driver_(std::move(driver)) {
    for (const OutputFile& file : translate(program_, options))
      write_files(std::array{file.in(folder_ / "")});
    const TargetConfig& config = *options.config;
    has_own_config_ = !config.folders.empty();
    list_ports();
    Json job = load_request(config);
    job["folder"] = folder_ / "";
    if (!driver_) driver_ = std::make_shared<PythonDriver>();
    ask(job);
  }

  NamedTensors run(const NamedTensors& inputs) override {
    send(inputs);
    history_.push_back(inputs);
    ask({{"do", "run"}});
    return receive(outputs_);
  }

  [[nodiscard]] NamedTensors state() const override {
    if (history_.empty()) return Interpreter(program_, symbols_).state();
    Json names = Json::array();
    for (const Value& port : states_) names.push_back(port.name);
    ask({{"do", "state"}, {"names", names}});
    return receive(states_);
  }

  [[nodiscard]] std::function<void()> bind(const NamedTensors& inputs) override {
    return [time = stopwatch(inputs)] { time(1); };
  }

  /// The driver holds the clock, so that talking to it is not timed.
  [[nodiscard]] std::function<double(int64_t)> stopwatch(const NamedTensors& inputs) override {
    send(inputs);
    return [this](int64_t count) { return ask({{"do", "time"}, {"count", count}})["seconds"].get<double>(); };
  }

 private:
  void list_ports() {
    const auto add = [&](std::vector<Value>& ports, const std::string& name, DType type, Shape shape) {
      for (Dim& size : shape) size = max(substitute_symbols(size, symbols_), 0);
      ports.push_back({name, type, std::move(shape)});
    };
    for (const Port& port : program_.top->arguments) {
      const Value& value = program_.top->value(port.value());
      if (port.kind == Kind::Input) add(inputs_, port.name, value.type, value.shape);
      if (port.kind == Kind::Output) add(outputs_, port.name, value.type, value.shape);
    }
    for (const Variable& variable : variables_of(*program_.top)) {
      if (variable.port->kind == Kind::State) add(states_, variable.name, variable.type, variable.shape);
    }
  }

  void send(const NamedTensors& inputs) {
    NamedTensors numbered;
    for (const Value& port : inputs_) {
      const auto given = inputs.find(port.name);
      if (given == inputs.end()) throw Error({}, "input '{}' has no value", port.name);
      if (describe(given->second) != describe(port))
        throw Error({}, "input '{}' must be {}, not {}", port.name, describe(port), describe(given->second));
      numbered.emplace(std::to_string(numbered.size()), given->second);
    }
    write_file(folder_ / "inputs.npz", encode_tensors(numbered, "inputs.npz"));
    ask({{"do", "take"}});
  }

  [[nodiscard]] NamedTensors receive(const std::vector<Value>& ports) const {
    if (ports.empty()) return {};
    const NamedTensors numbered = read_tensors(folder_ / "results.npz");
    NamedTensors results;
    for (const Value& port : ports) {
      Tensor tensor = numbered.at(std::to_string(results.size()));
      if (port.type == DType::BF16) tensor = tensor.converted(DType::BF16);
      if (describe(tensor) != describe(port)) {
        fail(fmt::format("the translated code gave {} for '{}', which is {}", describe(tensor), port.name,
                         describe(port)));
      }
      results.emplace(port.name, std::move(tensor));
    }
    return results;
  }

  Json ask(const Json& request) const {  // NOLINT(modernize-use-nodiscard)
    Json reply = Json::parse(driver_->ask(request.dump(-1, ' ', true, Json::error_handler_t::replace)));
    if (reply["status"] == "done") return reply;
    const std::string message = reply["message"];
    if (reply["status"] == "refused") throw Error({}, "{}", message);
    fail("the translated code failed:\n" + message);
  }

  /// Each framework fails a check in its own way. The interpreter says whether the design was at fault, and
  /// where.
  [[noreturn]] void fail(const std::string& message) const {
    if (!history_.empty()) {
      Interpreter reference(program_, symbols_);
      for (const NamedTensors& inputs : history_) reference.run(inputs);
    }
    if (has_own_config_) throw Error({}, "{}", message);
    throw InternalError(message);
  }

  Program program_;
  SymbolValues symbols_;
  std::vector<Value> inputs_;
  std::vector<Value> outputs_;
  std::vector<Value> states_;
  bool has_own_config_ = false;        ///< A failure may then be that of the user's rules or code.
  std::vector<NamedTensors> history_;  ///< The inputs of each run so far.
  TemporaryFolder folder_;
  std::shared_ptr<PythonDriver> driver_;
};

}  // namespace

PythonDriver::PythonDriver() {
  const std::optional<std::string_view> text = find_resource("translator/run/driver.py");
  ensure(text.has_value(), "the driver is a resource");
  write_file(folder_ / "driver.py", *text);
  try {
    child_ = std::make_unique<ChildProcess>(
        std::vector<std::string>{python_command(), "-B", folder_ / "driver.py"});
  } catch (Error& error) {
    error.note({}, std::string(kPythonAdvice));
    throw;
  }
  if (!child_->ask(R"({"do": "start"})"))
    throw Error({}, "'{}' did not run the driver; {}", python_command(), kPythonAdvice);
}

std::string PythonDriver::ask(const std::string& request) {
  std::optional<std::string> reply = child_->ask(request);
  if (!reply) throw InternalError("the Python process ended while it ran the translated code");
  return std::move(*reply);
}

std::unique_ptr<Runner> make_framework_kernel(const Program& program, const SymbolValues& symbols,
                                              TranslateOptions options,
                                              std::shared_ptr<PythonDriver> driver) {
  options.name = "model";
  return std::make_unique<FrameworkKernel>(program, symbols, with_config(options), std::move(driver));
}

}  // namespace hdfg
