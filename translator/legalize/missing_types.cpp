#include "translator/legalize/missing_types.h"

#include <algorithm>
#include <filesystem>

#include "translator/legalize/edit.h"

namespace hdfg::legalization {
namespace {

/// `type` itself where the target has it.
std::optional<DType> carrier_of(const TargetConfig& config, DType type) {
  if (config.types.contains(type)) return type;
  if (is_complex(type))
    return config.types.contains(real_type(type)) ? std::optional(real_type(type)) : std::nullopt;
  for (const DType wide : {DType::I32, DType::I64, DType::F32}) {
    const bool fits = holds(wide, type) || (type == DType::U64 && wide == DType::I64);
    if (fits && family_of(wide) == family_of(type) && config.types.contains(wide)) return wide;
  }
  return std::nullopt;
}

Tensor carried_data(const Tensor& data, DType carrier) {
  if (!is_complex(data.type())) return data.converted(carrier);
  Sizes shape = data.shape();
  shape.push_back(2);
  Tensor pairs(carrier, shape);
  std::ranges::copy(data.bytes(), pairs.mutable_bytes().begin());
  return pairs;
}

/// What a cast to `type` leaves of the site's input, still in the carrier.
ValueId narrowed(const Site& site, DType type, Fallbacks& fallbacks) {
  Builder& b = site.b;
  if (is_float(type))
    return fallbacks.open("float_nearest_" + std::string(name_of(type)), site, [](auto&) { return true; });
  if (type == DType::U64) return site.x();
  const ValueId mask = b.integer((int64_t{1} << info(type).bits) - 1, site.type);
  if (!info(type).is_signed) return b.apply(Op::BitAnd, {site.x(), mask});
  const ValueId least = b.integer(lowest(type).integer, site.type);
  return b.apply(Op::Add, {b.apply(Op::BitAnd, {b.apply(Op::Sub, {site.x(), least}), mask}), least});
}

/// The site has its carriers already, and `type` is what its result was.
ValueId carried_operation(const Site& site, DType type, Fallbacks& fallbacks) {
  Builder& b = site.b;
  if (site.is(Primitive::Cast)) return type == site.result.type ? site.x() : narrowed(site, type, fallbacks);
  if (is_move(site.operation.primitive)) {
    Operation operation = site.operation;
    if (operation.value.type == type) operation.value = convert(operation.value, site.result.type);
    return b.add(operation, site.inputs, site.result);
  }
  if (site.operation.op != Op::Complex)
    return b.slice(site.x(), std::ssize(site.result.shape), {site.operation.op == Op::Real ? 0 : 1});
  const Shape shape(site.result.shape.begin(), site.result.shape.end() - 1);
  return b.stack({b.broadcast(site.x(), shape), b.broadcast(site.y(), shape)}, std::ssize(shape));
}

void carry_in_function(const TargetConfig& config, arrays::Function& function, Fallbacks& fallbacks) {
  const arrays::Function before = {.values = function.values};
  for (arrays::Value& value : function.values) {
    if (config.types.contains(value.type)) continue;
    if (is_complex(value.type)) value.shape.emplace_back(2);
    value.type = carrier_of(config, value.type).value_or(value.type);
  }
  std::set<ValueId> affected;
  for_each_node(function.nodes, [&](const arrays::Node& node) {
    const bool is_leaf = node.as<Operation>() != nullptr || node.as<Constant>() != nullptr;
    if (is_leaf && uses_missing_type(config, before, node)) affected.insert(node.outputs[0]);
  });
  Builder b(function);
  replace_nodes(function, [&](const arrays::Node& node, auto) -> std::optional<arrays::Block> {
    if (node.outputs.empty() || !affected.contains(node.outputs[0])) return std::nullopt;
    const arrays::Value result = {b.type(node.outputs[0]), b.shape(node.outputs[0])};
    b.place(node.at, node.name);
    return b.block([&] {
      if (const auto* constant = node.as<Constant>())
        return Values{b.constant(carried_data(constant->data, result.type))};
      const Site site = {b, *node.as<Operation>(), node.inputs, result.type, result};
      return Values{carried_operation(site, before.value(node.outputs[0]).type, fallbacks)};
    });
  });
}

}  // namespace

std::string target_name(const TargetConfig& config) {
  return config.at.source ? std::filesystem::path(config.at.source->path).stem().string() : config.writer;
}

bool uses_missing_type(const TargetConfig& config, const arrays::Function& function,
                       const arrays::Node& node) {
  const auto is_missing = [&](ValueId id) { return !config.types.contains(function.value(id).type); };
  return std::ranges::any_of(node.inputs, is_missing) || std::ranges::any_of(node.outputs, is_missing);
}

bool can_be_carried(const TargetConfig& config, const arrays::Function& function, const arrays::Node& node) {
  const Operation& operation = *node.as<Operation>();
  if (node.outputs.empty()) return false;
  const DType to = function.value(node.outputs[0]).type;
  if (!carrier_of(config, to)) return false;
  if (is_move(operation.primitive)) return !is_complex(to);
  if (operation.op == Op::Real || operation.op == Op::Imag || operation.op == Op::Complex) return true;
  if (operation.primitive != Primitive::Cast) return false;
  const DType from = function.value(node.inputs[0]).type;
  return !is_complex(to) && (carrier_of(config, from) == to || carrier_of(config, to) == from);
}

void check_missing_types(const TargetConfig& config, arrays::Module& module) {
  for_each_function(module, [&](arrays::FunctionId id, const arrays::Function& function) {
    const auto check = [&](ValueId value, bool must_exist, const Location& at, const std::string& what) {
      const DType type = function.value(value).type;
      if (must_exist ? !config.types.contains(type) : !carrier_of(config, type))
        throw Error(at, "{} is {}, a type that the target '{}' lacks", what, name_of(type),
                    target_name(config));
    };
    for (const arrays::Port& port : function.arguments) {
      check(port.incoming != kNone ? port.incoming : port.outgoing, id == module.top, function.signature->at,
            "'" + port.name + "'");
    }
    for (const arrays::Port& port : function.variables)
      check(port.incoming, port.kind == Kind::State, function.signature->at, "'" + port.name + "'");
    for_each_node(function.nodes, [&](const arrays::Node& node) {
      const auto* external = node.as<arrays::External>();
      const std::string what =
          external != nullptr ? "an argument of '" + external->component + "'" : "this value";
      for (const Values* values : {&node.inputs, &node.outputs}) {
        for (const ValueId value : *values) check(value, external != nullptr, node.at, what);
      }
    });
  });
}

bool carry_missing_types(const TargetConfig& config, arrays::Module& module, Fallbacks& fallbacks) {
  if (config.types.size() == all_types().size()) return false;
  for_each_function(module, [&](arrays::FunctionId, arrays::Function& function) {
    carry_in_function(config, function, fallbacks);
  });
  for (auto& [name, data] : module.values) {
    const DType carrier = carrier_of(config, data.type()).value_or(data.type());
    if (carrier != data.type()) data = carried_data(data, carrier);
  }
  return true;
}

}  // namespace hdfg::legalization
