#include "frontends/graphdef/file.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>

#include "frontends/model/foreign_file.h"
#include "hdfg/io/files.h"
#include "hdfg/io/utf8.h"

namespace hdfg::importing::graphdef {
namespace {

namespace pb = google::protobuf;

constexpr int kMaxTextNesting = 100;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Keeps the text parser's first complaint, which would otherwise go to the library's log.
class SyntaxError : public pb::io::ErrorCollector {
 public:
  explicit SyntaxError(const Location& file) : remark{file, {}} {}
  void AddError(int line, int column, const std::string& message) override {
    if (remark.message.empty()) remark = {{remark.at.source, line + 1, column + 1}, message};
  }
  Remark remark;
};

Error saved_model_error(const Location& file) {
  return {file, "this is a SavedModel, whose weights are in other files; {}", how_to_freeze()};
}

tf::GraphDef parse_text(std::string text, const Location& file) {
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.starts_with("saved_model_schema_version")) throw saved_model_error(file);
  SyntaxError error(file);
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(kMaxTextNesting);
  parser.AllowUnknownField(true);
  tf::GraphDef graph;
  if (parser.ParseFromString(text, &graph)) return graph;
  if (!is_utf8(text) || text.find('\0') != std::string::npos) {
    throw Error(file, "this is not UTF-8 text; save it as UTF-8 or, if it is a binary GraphDef, name it .pb");
  }
  throw Error(error.remark.at, "this is no GraphDef in text format: {:.200}", error.remark.message);
}

/// Other messages are named .pb too, and their outermost fields tell them apart.
void refuse_other_messages(const std::string& bytes, const Location& file) {
  pb::UnknownFieldSet fields;
  if (!fields.ParseFromString(bytes)) return;
  const auto has = [&](int number, pb::UnknownField::Type type) {
    for (int n = 0; n < fields.field_count(); ++n) {
      if (fields.field(n).number() == number && fields.field(n).type() == type) return true;
    }
    return false;
  };
  constexpr auto kNumber = pb::UnknownField::TYPE_VARINT;
  constexpr auto kMessage = pb::UnknownField::TYPE_LENGTH_DELIMITED;
  if (has(1, kNumber) && has(7, kMessage)) throw Error(file, "this is an ONNX model; name it .onnx");
  if (has(1, kNumber) && has(2, kMessage)) throw saved_model_error(file);
  if (has(2, kNumber) && (has(9, kMessage) || has(8, kMessage) || has(4, kMessage))) {
    throw Error(file, "this is an ONNX tensor, not a model");
  }
}

bool is_plausible_node(const tf::Node& node) {
  const auto is_name = [](const std::string& name) {
    return !name.empty() && is_utf8(name) && is_text(name);
  };
  return is_name(node.name()) && is_name(node.op()) && std::ranges::all_of(node.input(), is_name) &&
         std::ranges::all_of(node.attr(), is_name, &tf::Node::Attr::key);
}

/// Many other messages parse as a GraphDef, but then its names are none.
bool is_plausible(const tf::GraphDef& graph) {
  const auto is_plausible_function = [](const tf::Function& function) {
    return std::ranges::all_of(function.node_def(), is_plausible_node);
  };
  return !graph.node().empty() && std::ranges::all_of(graph.node(), is_plausible_node) &&
         std::ranges::all_of(graph.library().function(), is_plausible_function);
}

}  // namespace

tf::GraphDef parse_file(const std::string& path) {
  const Location file = whole_file(path);
  std::string bytes = read_file(path, kProtobufFileLimit);
  if (bytes.empty()) throw Error(file, "this file is empty");
  if (const auto format = foreign_format(bytes))
    throw Error(file, "this is no TensorFlow GraphDef: it is {}", *format);
  tf::GraphDef graph;
  // `tf.io.write_graph` writes text by default, whatever the name.
  if (extension_of(path) == ".pbtxt" || is_text(bytes)) {
    graph = parse_text(std::move(bytes), file);
    if (is_plausible(graph)) return graph;
    throw Error(file, "this is no TensorFlow GraphDef, which has nodes, each with a name and an op");
  }
  if (graph.ParseFromString(bytes) && is_plausible(graph)) return graph;
  refuse_other_messages(bytes, file);
  throw Error(file, "this is no TensorFlow GraphDef, or it is truncated or damaged");
}

std::string how_to_freeze() {
  return "freeze it first:\n"
         "  from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2\n"
         "  model = tf.saved_model.load(folder)\n"
         "  function = model.signatures['serving_default']  # or any concrete "
         "function\n"
         "  frozen = convert_variables_to_constants_v2(function, lower_control_flow=False)\n"
         "  tf.io.write_graph(frozen.graph, '.', 'frozen.pb', as_text=False)";
}

}  // namespace hdfg::importing::graphdef
