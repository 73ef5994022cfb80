// The part of Planner that turns If, Loop and Scan into blocks.
#include <algorithm>
#include <utility>

#include "frontends/import/code.h"
#include "frontends/import/planner.h"

namespace hdfg::importing {
namespace {

/// The limit of a loop that states none.
constexpr int64_t kEndless = int64_t{1} << 62;

const Body& body_named(const Operation& operation, const std::string& name) {
  const auto found = operation.attributes.find(name);
  const auto* body = found == operation.attributes.end()
                         ? nullptr
                         : std::get_if<std::shared_ptr<const Body>>(&found->second);
  if (body == nullptr) throw Unsupported{fmt::format("it lacks its graph '{}'", name)};
  return **body;
}

/// Item `n` of an attribute that is one integer or a list of them; 0 if there is none.
int64_t item_of(const Operation& operation, const std::string& name, size_t n) {
  const auto found = operation.attributes.find(name);
  const Tensor* list = found == operation.attributes.end() ? nullptr : std::get_if<Tensor>(&found->second);
  return list != nullptr && static_cast<int64_t>(n) < list->size() ? list->at(static_cast<int64_t>(n)).integer
                                                                   : 0;
}

void require_fit(bool fits) {
  if (!fits) throw Unsupported{"its graph has another number of inputs or outputs"};
}

Step move_step(const Operation& operation, Syntax target, Syntax value) {
  return {
      .origin = &operation, .targets = {std::move(target)}, .value = std::move(value), .is_plumbing = true};
}

void append(std::vector<Step>& steps, std::vector<Step> more) {
  std::ranges::move(more, std::back_inserter(steps));
}

/// `tensor[:, :, position]`, or from the end `tensor[..., position, :]`.
Syntax along(const Syntax& tensor, int64_t axis, const Syntax& position) {
  constexpr int64_t kMostAxes = 32;
  if (axis < -kMostAxes || axis >= kMostAxes) throw Unsupported{fmt::format("the axis {}", axis)};
  std::string whole;
  for (int64_t n = 0; n < (axis < 0 ? -1 - axis : axis); ++n) whole += axis < 0 ? ", :" : ":, ";
  return code_from(axis < 0 ? "x[..., at" + whole + "]" : "x[" + whole + "at]",
                   {{"x", tensor}, {"at", position}});
}

/// Stores `value` at `position` of a tensor that gains a first axis as long as the loop.
void stack(Step& loop, const std::string& tensor, const Syntax& position, const Syntax& value) {
  const Syntax stacked = tensor_code(tensor);
  if (loop.form == Step::Form::Unrolled) {
    // Only a rolled loop makes the tensor by itself.
    Step fill = move_step(*loop.origin, along(stacked, 0, name_code("k")), value);
    fill.index = "k";
    fill.limit = loop.value;
    loop.body.push_back({.form = Step::Form::If,
                         .origin = loop.origin,
                         .value = code_from("t == 0", {{"t", name_code(loop.index)}}),
                         .body = {std::move(fill)}});
  }
  loop.body.push_back(move_step(*loop.origin, along(stacked, 0, position), value));
  if (loop.decides == Step::Decides::Nothing) loop.decides = Step::Decides::Shape;
}

void rename(Syntax& code, const std::map<std::string, std::string>& names) {
  if (const auto found = is_tensor(code) ? names.find(code.text) : names.end(); found != names.end())
    code.text = found->second;
  for (Syntax& part : code.args) rename(part, names);
  for (RangeSyntax& range : code.ranges) {
    rename(range.low, names);
    rename(range.high, names);
  }
}

void rename(std::vector<Step>& steps, const std::map<std::string, std::string>& names) {
  for (Step& step : steps) {
    for (Syntax& target : step.targets) rename(target, names);
    rename(step.value, names);
    rename(step.limit, names);
    rename(step.body, names);
    rename(step.otherwise, names);
  }
}

}  // namespace

void Planner::plan_if(const Operation& operation, std::vector<Step>& steps) {
  Step branch{.form = Step::Form::If,
              .origin = &operation,
              .value = call_code("any", code_of(operation.inputs.at(0)))};
  if (decides_control_flow_) branch.decides = Step::Decides::Shape;
  for (const bool holds : {true, false}) {
    const Body& body = body_named(operation, holds ? "then_branch" : "else_branch");
    require_fit(body.inputs.empty() && body.outputs.size() == operation.outputs.size());
    std::vector<Step>& side = holds ? branch.body : branch.otherwise;
    side = plan(body);
    for (size_t n = 0; n < body.outputs.size(); ++n)
      side.push_back(move_step(operation, tensor_code(operation.outputs[n]), code_of(body.outputs[n])));
  }
  steps.push_back(std::move(branch));
}

/// Starts each carried tensor before the loop, and gives it its next value at the end of a pass.
void Planner::hand_on(const Operation& operation, const std::vector<Carried>& carried,
                      std::vector<Step>& before, std::vector<Step>& pass) {
  std::vector<Step> updates;
  for (auto own = carried.begin(); own != carried.end(); ++own) {
    before.push_back(move_step(operation, tensor_code(own->variable), own->initial));
    Syntax next = code_of(own->next);
    if (next.text == own->variable) continue;
    if (std::ranges::find(carried.begin(), own, next.text, &Carried::variable) != own) {
      const Syntax saved = tensor_code(new_tensor("previous"));
      pass.push_back(move_step(operation, saved, std::exchange(next, saved)));
    }
    updates.push_back(move_step(operation, tensor_code(own->variable), next));
  }
  append(pass, std::move(updates));
}

/// A pass whose shapes depend on what it is handed has no rolled form.
bool Planner::must_unroll(const std::vector<Step>& pass, const Body& body) const {
  const std::map<std::string, Decision> decisions = find_decisions(pass, map_);
  return decides_control_flow_ ||
         std::ranges::any_of(body.inputs, [&](const std::string& name) { return decisions.contains(name); });
}

bool Planner::is_always_true(const std::string& condition) const {
  const Tensor* constant = model_.constant(source_of(condition));
  return condition.empty() || (constant != nullptr && constant->size() == 1 && constant->at(0).integer != 0);
}

std::vector<Step> Planner::repeat_while(const Operation& operation, const Syntax& limit,
                                        std::vector<Carried> carried, std::vector<Step> pass) {
  const Body& body = body_named(operation, "body");
  const std::string& condition = operation.inputs[1];
  const std::string goes_on = new_tensor("goes_on");
  const std::string next_count = new_tensor("count");
  pass.push_back(move_step(operation, tensor_code(goes_on), call_code("any", code_of(body.outputs[0]))));
  pass.push_back(move_step(operation, tensor_code(next_count),
                           code_from("n + 1", {{"n", tensor_code(body.inputs[0])}})));
  carried.push_back(
      {body.inputs[1], condition.empty() ? truth_code(true) : call_code("any", code_of(condition)), goes_on});
  carried.push_back({body.inputs[0], code_from("i64(0)", {}), next_count});
  std::vector<Step> steps;
  hand_on(operation, carried, steps, pass);
  steps.push_back({.form = Step::Form::While,
                   .origin = &operation,
                   .value = tensor_code(body.inputs[1]),
                   .limit = limit,
                   .body = std::move(pass)});
  return steps;
}

/// Runs a copy of the loop in a component of its own, whose result is known where its arguments are.
std::string Planner::count_passes(const Operation& operation, std::vector<Step> loop,
                                  const std::string& counter, std::vector<Step>& steps) {
  prune(loop, {counter});
  std::map<std::string, std::string> names;
  for_each_step(loop, [&](const Step& step) {
    for (const std::string& name : tensors_written(step)) names.emplace(name, new_tensor(name));
  });
  rename(loop, names);
  steps.push_back({.form = Step::Form::Instance,
                   .origin = &operation,
                   .body = std::move(loop),
                   .scope = {"count_passes"},
                   .is_plumbing = true});
  return names.at(counter);
}

void Planner::plan_loop(const Operation& operation, std::vector<Step>& steps) {
  const Body& body = body_named(operation, "body");
  const std::vector<std::string>& inputs = operation.inputs;
  require_fit(inputs.size() >= 2 && body.inputs.size() == inputs.size() &&
              body.outputs.size() + 1 >= inputs.size() && operation.outputs.size() < body.outputs.size());
  std::vector<Carried> carried;
  for (size_t n = 2; n < inputs.size(); ++n)
    carried.push_back({body.inputs[n], code_of(inputs[n]), body.outputs[n - 1]});
  std::vector<Step> pass = plan(body);
  std::vector<size_t> stacked;
  for (size_t n = 0; n < operation.outputs.size(); ++n) {
    if (n < carried.size()) copies_[operation.outputs[n]] = carried[n].variable;
    if (n >= carried.size() && used_.contains(operation.outputs[n])) stacked.push_back(n);
  }

  const Syntax limit =
      inputs[0].empty() ? number_code(integer_scalar(kEndless)) : call_code("sum", code_of(inputs[0]));
  const std::string goes_on = source_of(body.outputs[0]);
  const bool is_counted = !inputs[0].empty() && (goes_on == body.inputs[1] ||
                                                 goes_on == source_of(inputs[1]) || is_always_true(goes_on));
  const bool unrolls = must_unroll(pass, body);
  if (!is_counted && stacked.empty() && !unrolls)
    return append(steps, repeat_while(operation, limit, carried, std::move(pass)));

  Step loop{.form = unrolls ? Step::Form::Unrolled : Step::Form::For,
            .origin = &operation,
            .index = new_tensor("t")};
  if (is_counted) {
    loop.value = tensor_code(new_tensor("passes"));
    const std::string passes =
        is_always_true(inputs[1]) ? "max(most, 0)" : "max(most, 0) if any(starts) else 0";
    steps.push_back(
        move_step(operation, loop.value,
                  code_from(passes, {{"most", limit}, {"starts", tensor_code(source_of(inputs[1]))}})));
    if (unrolls) loop.decides = Step::Decides::Shape;
  } else {
    loop.value = tensor_code(
        count_passes(operation, repeat_while(operation, limit, carried, pass), body.inputs[0], steps));
    loop.decides = Step::Decides::ShapeByData;
  }
  loop.body = {move_step(operation, tensor_code(body.inputs[0]), call_code("i64", name_code(loop.index))),
               move_step(operation, tensor_code(body.inputs[1]), truth_code(true))};
  append(loop.body, std::move(pass));
  for (const size_t n : stacked)
    stack(loop, operation.outputs[n], name_code(loop.index), code_of(body.outputs[n + 1]));
  hand_on(operation, carried, steps, loop.body);
  steps.push_back(std::move(loop));
}

std::vector<Step> Planner::scan(const Operation& operation, const std::vector<Syntax>& inputs,
                                const std::vector<std::string>& outputs) {
  const Body& body = body_named(operation, "body");
  const auto scanned = static_cast<size_t>(item_of(operation, "num_scan_inputs", 0));
  require_fit(scanned > 0 && scanned <= inputs.size() && body.inputs.size() == inputs.size() &&
              body.outputs.size() + scanned >= inputs.size() && outputs.size() <= body.outputs.size());
  const size_t states = inputs.size() - scanned;
  std::vector<Step> pass = plan(body);
  Step loop{.form = must_unroll(pass, body) ? Step::Form::Unrolled : Step::Form::For,
            .origin = &operation,
            .index = new_tensor("t")};
  const int64_t first_axis = item_of(operation, "scan_input_axes", 0);
  loop.value = code_from(first_axis == 0  ? "len(x)"
                         : first_axis > 0 ? "shape(x)[axis]"
                                          : "shape(x)[len(shape(x)) + axis]",
                         {{"x", inputs[states]}, {"axis", number_code(integer_scalar(first_axis))}});
  const auto position = [&](const std::string& directions, size_t n) {
    return code_from(item_of(operation, directions, n) == 0 ? "t" : "length - 1 - t",
                     {{"t", name_code(loop.index)}, {"length", loop.value}});
  };
  const std::string directions =
      operation.attributes.contains("directions") ? "directions" : "scan_input_directions";
  for (size_t n = 0; n < scanned; ++n) {
    loop.body.push_back(move_step(
        operation, tensor_code(body.inputs[states + n]),
        along(inputs[states + n], item_of(operation, "scan_input_axes", n), position(directions, n))));
  }
  append(loop.body, std::move(pass));

  std::vector<Step> after;
  for (size_t n = states; n < outputs.size(); ++n) {
    const int64_t axis = item_of(operation, "scan_output_axes", n - states);
    const std::string stacked = axis == 0 ? outputs[n] : new_tensor("stacked");
    stack(loop, stacked, position("scan_output_directions", n - states), code_of(body.outputs[n]));
    if (axis == 0) continue;
    const Syntax index = name_code("k");
    after.push_back(move_step(operation, along(tensor_code(outputs[n]), axis, index),
                              along(tensor_code(stacked), 0, index)));
  }
  std::vector<Carried> carried;
  for (size_t n = 0; n < states; ++n) {
    carried.push_back({body.inputs[n], inputs[n], body.outputs[n]});
    if (n < outputs.size()) copies_[outputs[n]] = body.inputs[n];
  }
  std::vector<Step> steps;
  hand_on(operation, carried, steps, loop.body);
  steps.push_back(std::move(loop));
  append(steps, std::move(after));
  return steps;
}

void Planner::plan_scan(const Operation& operation, std::vector<Step>& steps) {
  constexpr int64_t kFirstWithoutBatch = 9;
  if (operation.version < kFirstWithoutBatch) return plan_batched_scan(operation, steps);
  std::vector<Syntax> inputs;
  for (const std::string& input : operation.inputs) inputs.push_back(code_of(input));
  append(steps, scan(operation, inputs, operation.outputs));
}

/// The first form of Scan gives each tensor a batch axis, and takes the sequences' lengths first.
void Planner::plan_batched_scan(const Operation& operation, std::vector<Step>& steps) {
  require_fit(operation.inputs.size() > 1);
  if (!operation.inputs[0].empty()) throw Unsupported{"the input 'sequence_lens'"};
  Step loop{.form = Step::Form::For,
            .origin = &operation,
            .value = call_code("len", code_of(operation.inputs[1])),
            .index = new_tensor("b")};
  std::vector<Syntax> inputs;
  for (size_t n = 1; n < operation.inputs.size(); ++n) {
    inputs.push_back(tensor_code(new_tensor("sample")));
    loop.body.push_back(
        move_step(operation, inputs.back(), along(code_of(operation.inputs[n]), 0, name_code(loop.index))));
  }
  std::vector<std::string> outputs(operation.outputs.size());
  std::ranges::generate(outputs, [this] { return new_tensor("result"); });
  append(loop.body, scan(operation, inputs, outputs));
  for (size_t n = 0; n < outputs.size(); ++n)
    stack(loop, operation.outputs[n], name_code(loop.index), code_of(outputs[n]));
  steps.push_back(std::move(loop));
}

}  // namespace hdfg::importing
