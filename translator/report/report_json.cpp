// A report as JSON.
#include <cmath>
#include <nlohmann/json.hpp>

#include "translator/report/report.h"

namespace hdfg::report {
namespace {

using Json = nlohmann::ordered_json;

Json count_json(double count) { return count < 0x1p63 ? Json(std::llround(count)) : Json(count); }

Json with_work_json(Json row, const Work& work) {
  row.update({{"operations", count_json(work.operations)},
              {"bytes", count_json(work.bytes)},
              {"intensity", work.intensity()}});
  return row;
}

Json tensor_json(const TensorRow& row) {
  Json shape = Json::array();
  for (const Dim& size : row.shape)
    shape.push_back(size.is_constant() ? Json(size.offset()) : Json(to_string(size)));
  return {{"name", row.name},
          {"kind", name_of(row.kind)},
          {"type", info(row.type).name},
          {"shape", shape},
          {"bytes", count_json(row.bytes)}};
}

void add_plan(Json& json, const KernelPlan& plan) {
  json["schedule"] = json["temporaries"] = Json::array();
  for (const StepRow& row : plan.steps) {
    json["schedule"].push_back(with_work_json({{"kind", row.kind},
                                               {"depth", row.depth},
                                               {"name", row.name},
                                               {"scope", row.scope},
                                               {"schedules", row.schedules}},
                                              row.work));
  }
  for (const BufferRow& row : plan.buffers) {
    json["temporaries"].push_back({{"name", row.name},
                                   {"type", info(row.type).name},
                                   {"offset", row.offset},
                                   {"bytes", row.bytes},
                                   {"first_step", row.first_step},
                                   {"last_step", row.last_step}});
  }
  json["memory"] = {{"arena", plan.arena_bytes},
                    {"peak", plan.peak_bytes},
                    {"no_reuse", plan.no_reuse_bytes},
                    {"efficiency", plan.efficiency()},
                    {"persistent", plan.persistent_bytes()},
                    {"state", plan.state_bytes},
                    {"constants", plan.constant_bytes},
                    {"prepared", plan.prepared_bytes}};
}

}  // namespace

std::string to_json(const Report& report) {
  Json json = {{"sizes", report.setting.sizes},
               {"threads", report.setting.threads},
               {"tensors", Json::array()},
               {"instances", Json::array()},
               {"schedule", nullptr},
               {"temporaries", nullptr},
               {"memory", nullptr}};
  for (const TensorRow& row : report.tensors) json["tensors"].push_back(tensor_json(row));
  for (const InstanceRow& row : report.instances)
    json["instances"].push_back(
        with_work_json({{"scope", row.scope}, {"component", row.component}}, row.work));
  if (report.plan) add_plan(json, *report.plan);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace hdfg::report
