#include "tests/frontends/sketch.h"

#include <doctest/doctest.h>

#include <sstream>

#include "hdfg/flatten/flatten.h"
#include "hdfg/instantiate/bind.h"
#include "hdfg/instantiate/term.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/syntax/tensor_text.h"
#include "hdfg/verify.h"

namespace hdfg {
namespace {

std::string list(const std::string& key, const std::string& items) {
  std::string yaml = "    " + key + ":\n";
  std::istringstream stream(items);
  for (std::string item; std::getline(stream >> std::ws, item, ';');) {
    yaml += "      - ";
    for (const char c : item) yaml += c == '\n' ? std::string("\n        ") : std::string(1, c);
    yaml += '\n';
  }
  return yaml;
}

std::string run(const Program& program, const Texts& texts, const SymbolValues& symbols) {
  verify(program);
  NamedTensors inputs;
  for (const Port& port : program.top->arguments) {
    if (port.kind != Kind::Input) continue;
    inputs.emplace(port.name, convert_given(parse_tensor_text(texts.at(port.name)),
                                            program.top->value(port.incoming).type, port.name));
  }
  Interpreter interpreter(program, symbols);
  const NamedTensors outputs = interpreter.run(inputs);
  std::string text;
  for (const NamedTensors* tensors : {&outputs, &interpreter.state()}) {
    for (const auto& [name, tensor] : *tensors)
      text += (text.empty() ? "" : " ") + name + "=" + to_string(instantiation::to_list(tensor));
  }
  return text;
}

}  // namespace

std::string component(const std::string& name, const std::string& args, const std::string& body,
                      const Texts& other_lists) {
  std::string yaml = "  " + name + ":\n" + list("args", args) + list("body", body);
  for (const auto& [key, items] : other_lists) yaml += list(key, items);
  return yaml;
}

std::string results(const std::string& yaml, const Texts& inputs, const Bindings& bindings,
                    const SymbolValues& symbols) {
  const Program program = load_yaml(yaml, bindings).program;
  std::string text = run(program, inputs, symbols);
  CHECK(run(flatten(program), inputs, symbols) == text);
  return text;
}

std::string error_of(const std::string& yaml, const Bindings& bindings) {
  try {
    static_cast<void>(load_yaml(yaml, bindings));
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

std::string warnings_of(const std::string& yaml) {
  std::string text;
  for (const Diagnostic& warning : load_yaml(yaml).warnings) text += render(warning, "warning");
  return text;
}

}  // namespace hdfg
