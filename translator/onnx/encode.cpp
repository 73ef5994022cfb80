#include "translator/onnx/encode.h"

#include <algorithm>
#include <limits>
#include <set>

#include "hdfg/io/onnx_model.pb.h"
#include "hdfg/io/tensor_formats.h"

namespace hdfg::onnx {
namespace {

/// Smaller tensors stay in the model, since shape inference reads shapes and axes only from there.
constexpr size_t kLeastExternalBytes = 1024;
/// A runtime can map a tensor that starts on a page.
constexpr size_t kPageBytes = 4096;

void encode_size(const Dim& size, TensorShapeProto::Dimension& message) {
  const Atom* atom = size.as_atom();
  if (size.is_constant()) {
    message.set_dim_value(size.offset());
  } else {
    message.set_dim_param(atom != nullptr && atom->is_name() ? atom->name : to_string(size));
  }
}

/// What stands on the wire before the `size` bytes of a field that is a message or a string.
std::string field_head(int number, size_t size) {
  constexpr unsigned kHasLength = 2;
  constexpr unsigned kMore = 0x80;
  std::string head(1, static_cast<char>(static_cast<unsigned>(number) << 3U | kHasLength));
  for (; size >= kMore; size >>= 7U) head += static_cast<char>(size | kMore);
  return head + static_cast<char>(size);
}

/// The library would copy each weight twice, so the fields that lead to their elements are written here.
class Encoder {
 public:
  Encoder(const Model& model, const TargetConfig& config, const Settings& settings)
      : model_(model),
        config_(config),
        settings_(settings),
        file_{model.graph.name + ".onnx"},
        data_{file_.name + ".data"} {}

  std::vector<OutputFile> run() && {
    ModelProto message;
    message.set_ir_version(settings_.ir_version);
    message.set_producer_name("hdfg");
    if (!model_.doc.empty()) message.set_doc_string(model_.doc);
    GraphProto graph;
    encode_graph(model_.graph, graph);
    add(graph.SerializeAsString());
    add_initializers();
    for (const std::string& domain : domains_) {
      OperatorSetIdProto& set = *message.add_opset_import();
      const auto version = settings_.versions.find(domain);
      set.set_domain(domain);
      set.set_version(version != settings_.versions.end() ? version->second : 1);
      if (domain.empty()) set.set_version(std::max(set.version(), least_opset_));
    }
    file_.bytes = message.SerializeAsString() + field_head(ModelProto::kGraphFieldNumber, graph_bytes_);
    if (file_.bytes.size() + graph_bytes_ > std::numeric_limits<int32_t>::max()) {
      throw Error(
          {}, "the model is larger than the 2 GiB that an ONNX file can hold; lower 'external_data_above'");
    }
    std::vector<OutputFile> files = {std::move(file_)};
    if (!data_.tail.empty()) files.push_back(std::move(data_));
    return files;
  }

 private:
  [[nodiscard]] int type_code(DType type) const {
    const auto rule = config_.types.find(type);
    if (rule == config_.types.end())
      throw Error(config_.at, "'types' lacks {}, which a rule uses", name_of(type));
    TensorProto::DataType code = {};
    if (!TensorProto::DataType_Parse(rule->second.name, &code)) {
      throw Error(config_.at, "'types' calls {} '{}', which is no element type of ONNX", name_of(type),
                  rule->second.name);
    }
    return code;
  }

  void encode_layout(const Tensor& tensor, TensorProto& message) const {
    message.set_data_type(type_code(tensor.type()));
    message.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
  }

  void store_outside(const Tensor& tensor, TensorProto& message) {
    const auto describe = [&](const char* key, const std::string& value) {
      StringStringEntryProto& entry = *message.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    };
    const size_t offset = (data_bytes_ + kPageBytes - 1) / kPageBytes * kPageBytes;
    data_.append(std::string(offset - data_bytes_, '\0'));
    data_.tail.push_back(tensor);
    data_bytes_ = offset + tensor.bytes().size();
    message.set_data_location(1);
    describe("location", data_.name);
    describe("offset", std::to_string(offset));
    describe("length", std::to_string(tensor.bytes().size()));
  }

  void add(const std::string& bytes) {
    file_.append(bytes);
    graph_bytes_ += bytes.size();
  }

  void add_initializer(const Edge& edge, bool is_outside) {
    TensorProto message;
    message.set_name(edge.name);
    encode_layout(*edge.initializer, message);
    if (is_outside) store_outside(*edge.initializer, message);
    const size_t inside = is_outside ? 0 : edge.initializer->bytes().size();
    const std::string fields = message.SerializeAsString() +
                               (is_outside ? "" : field_head(TensorProto::kRawDataFieldNumber, inside));
    add(field_head(GraphProto::kInitializerFieldNumber, fields.size() + inside) + fields);
    if (!is_outside) file_.tail.push_back(*edge.initializer);
    graph_bytes_ += inside;
  }

  void add_initializers() {
    size_t total = 0;
    for (const Edge& edge : model_.edges) total += edge.initializer ? edge.initializer->bytes().size() : 0;
    const bool is_large = total > static_cast<size_t>(settings_.external_data_above);
    for (const Edge& edge : model_.edges) {
      if (edge.initializer)
        add_initializer(edge, is_large && edge.initializer->bytes().size() >= kLeastExternalBytes);
    }
  }

  void encode_edge(EdgeId id, ValueInfoProto& message) const {
    const Edge& edge = model_.edge(id);
    message.set_name(edge.name);
    TypeProto::Tensor& type = *message.mutable_type()->mutable_tensor_type();
    type.set_elem_type(type_code(edge.type));
    if (!edge.shape) return;
    TensorShapeProto& shape = *type.mutable_shape();
    for (const Dim& size : *edge.shape) encode_size(size, *shape.add_dim());
  }

  void encode_attribute(const Attribute& attribute, AttributeProto& message) const {
    const Attribute::Content* content = &attribute.content;
    message.set_name(attribute.name);
    if (const auto* integer = std::get_if<int64_t>(content)) {
      message.set_type(AttributeProto::INT);
      message.set_i(*integer);
    } else if (const auto* type = std::get_if<DType>(content)) {
      message.set_type(AttributeProto::INT);
      message.set_i(type_code(*type));
    } else if (const auto* real = std::get_if<float>(content)) {
      message.set_type(AttributeProto::FLOAT);
      message.set_f(*real);
    } else if (const auto* text = std::get_if<std::string>(content)) {
      message.set_type(AttributeProto::STRING);
      message.set_s(*text);
    } else if (const auto* tensor = std::get_if<Tensor>(content)) {
      message.set_type(AttributeProto::TENSOR);
      encode_layout(*tensor, *message.mutable_t());
      message.mutable_t()->set_raw_data(std::string(bytes_of(*tensor)));
    } else if (const auto* integers = std::get_if<std::vector<int64_t>>(content)) {
      message.set_type(AttributeProto::INTS);
      message.mutable_ints()->Add(integers->begin(), integers->end());
    } else if (const auto* reals = std::get_if<std::vector<float>>(content)) {
      message.set_type(AttributeProto::FLOATS);
      message.mutable_floats()->Add(reals->begin(), reals->end());
    } else {
      message.set_type(AttributeProto::STRINGS);
      for (const std::string& item : std::get<std::vector<std::string>>(*content)) message.add_strings(item);
    }
  }

  void encode_operator(const Operator& op, NodeProto& message) {
    const OperatorName name = split_domain(op.type);
    message.set_name(op.name);
    message.set_op_type(name.type);
    if (!name.domain.empty()) message.set_domain(name.domain);
    domains_.insert(name.domain);
    if (const auto newer = settings_.newer_operators.find(op.type); newer != settings_.newer_operators.end())
      least_opset_ = std::max(least_opset_, newer->second);
    if (!op.doc.empty()) message.set_doc_string(op.doc);
    for (const EdgeId id : op.inputs) message.add_input(id == kOmitted ? "" : model_.edge(id).name);
    for (const EdgeId id : op.outputs) message.add_output(model_.edge(id).name);
    for (const Attribute& attribute : op.attributes) encode_attribute(attribute, *message.add_attribute());
    for (const Subgraph& graph : op.subgraphs) {
      AttributeProto& attribute = *message.add_attribute();
      attribute.set_name(graph.name);
      attribute.set_type(AttributeProto::GRAPH);
      encode_graph(graph, *attribute.mutable_g());
    }
  }

  void encode_graph(const Subgraph& graph, GraphProto& message) {
    message.set_name(graph.name);
    for (const EdgeId id : graph.inputs) encode_edge(id, *message.add_input());
    for (const EdgeId id : graph.outputs) encode_edge(id, *message.add_output());
    for (const Operator& op : graph.operators) {
      encode_operator(op, *message.add_node());
      for (const EdgeId id : op.outputs) {
        if (model_.edge(id).shape && std::ranges::count(graph.outputs, id) == 0) {
          encode_edge(id, *message.add_value_info());
        }
      }
    }
  }

  const Model& model_;
  const TargetConfig& config_;
  const Settings& settings_;
  OutputFile file_;  ///< Its tail is the graph.
  OutputFile data_;
  int64_t least_opset_ = 0;
  size_t graph_bytes_ = 0;
  size_t data_bytes_ = 0;
  std::set<std::string> domains_ = {""};
};

}  // namespace

std::vector<OutputFile> encode(const Model& model, const TargetConfig& config, const Settings& settings) {
  return Encoder(model, config, settings).run();
}

}  // namespace hdfg::onnx
