// The three spellings of a stored message: binary, text and JSON.
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

#include <climits>

#include "hdfg/io/files.h"
#include "hdfg/io/utf8.h"
#include "hdfg/store/messages.h"

namespace hdfg {
namespace {

namespace pb = google::protobuf;

constexpr int kMaxTextNesting = 32;

/// Prints a message on one line, so that a table reads as a table.
class OneLinePrinter : public pb::TextFormat::FastFieldValuePrinter {
 public:
  using Generator = pb::TextFormat::BaseTextGenerator;

  OneLinePrinter() {
    inner_.SetSingleLineMode(true);
    inner_.SetUseShortRepeatedPrimitives(true);
    inner_.SetUseUtf8StringEscaping(true);
  }
  void PrintMessageStart(const pb::Message& /*message*/, int /*index*/, int /*count*/, bool /*single_line*/,
                         Generator* generator) const override {
    generator->PrintLiteral(" { ");
  }
  bool PrintMessageContent(const pb::Message& message, int /*index*/, int /*count*/, bool /*single_line*/,
                           Generator* generator) const override {
    std::string line;
    inner_.PrintToString(message, &line);
    generator->PrintString(line);
    return true;
  }

 private:
  pb::TextFormat::Printer inner_;
};

/// Whether the message is a row of a table, and holds no table itself.
bool is_row(const pb::Descriptor& type) {
  for (int n = 0; n < type.field_count(); ++n) {
    const pb::Descriptor* inner = type.field(n)->message_type();
    const bool is_small =
        inner == nullptr || inner == stored::Dimension::descriptor() || inner == stored::Range::descriptor();
    if (type.field(n)->is_repeated() && !is_small) return false;
  }
  return true;
}

std::string spell_text(const stored::Program& message) {
  pb::TextFormat::Printer printer;
  printer.SetUseShortRepeatedPrimitives(true);
  printer.SetUseUtf8StringEscaping(true);
  const pb::FileDescriptor& file = *stored::Program::descriptor()->file();
  for (int type = 0; type < file.message_type_count(); ++type) {
    for (int n = 0; n < file.message_type(type)->field_count(); ++n) {
      const pb::FieldDescriptor* field = file.message_type(type)->field(n);
      if (field->message_type() == nullptr || !is_row(*field->message_type())) continue;
      printer.RegisterFieldValuePrinter(field, std::make_unique<OneLinePrinter>().release());
    }
  }
  std::string text;
  ensure(printer.PrintToString(message, &text), "a message prints as text");
  return "# proto-file: hdfg/hdfg.proto\n# proto-message: hdfg.stored.Program\n" + text;
}

std::string spell_json(const stored::Program& message) {
  pb::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string text;
  ensure(pb::util::MessageToJsonString(message, &text, options).ok(), "a message prints as JSON");
  return text;
}

/// Keeps the text parser's first complaint, which would otherwise go to the library's log.
class FirstComplaint : public pb::io::ErrorCollector {
 public:
  explicit FirstComplaint(Remark& remark) : remark_(remark) {}
  void AddError(int line, int column, const std::string& message) override {
    if (remark_.message.empty()) remark_ = {{remark_.at.source, line + 1, column + 1}, message};
  }

 private:
  Remark& remark_;
};

/// Gives the parser's complaint, if it has one. `lenient` skips unknown fields.
std::optional<Remark> parse(const std::string& bytes, StoredFormat format, bool lenient,
                            const std::string& path, stored::Program& message) {
  Remark complaint{whole_file(path), {}};
  if (format == StoredFormat::Binary) {
    if (message.ParseFromString(bytes)) return std::nullopt;
    complaint.message = "its bytes are no protobuf message";
  } else if (format == StoredFormat::Text) {
    FirstComplaint collector(complaint);
    pb::TextFormat::Parser parser;
    parser.RecordErrorsTo(&collector);
    parser.SetRecursionLimit(kMaxTextNesting);
    parser.AllowUnknownField(lenient);
    if (parser.ParseFromString(bytes, &message)) return std::nullopt;
  } else {
    pb::util::JsonParseOptions options;
    options.ignore_unknown_fields = lenient;
    const auto status = pb::util::JsonStringToMessage(bytes, &message, options);
    if (status.ok()) return std::nullopt;
    complaint.message = std::string(status.message());
    complaint.message.resize(std::min(complaint.message.find('\n'), complaint.message.size()));
  }
  return complaint;
}

/// The binary parser lets unknown fields, unknown enum values and invalid strings pass.
void check_fields(const pb::Message& message) {
  const pb::Reflection& reflection = *message.GetReflection();
  if (!reflection.GetUnknownFields(message).empty()) {
    throw Error({}, "the stored graph is damaged, or comes from a newer release: a {} has an unknown field",
                message.GetDescriptor()->name());
  }
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    const bool is_list = field->is_repeated();
    for (int n = 0; n < (is_list ? reflection.FieldSize(message, field) : 1); ++n) {
      if (field->type() == pb::FieldDescriptor::TYPE_MESSAGE) {
        check_fields(is_list ? reflection.GetRepeatedMessage(message, field, n)
                             : reflection.GetMessage(message, field));
      } else if (field->type() == pb::FieldDescriptor::TYPE_STRING &&
                 !is_utf8(is_list ? reflection.GetRepeatedString(message, field, n)
                                  : reflection.GetString(message, field))) {
        throw damaged("a name is not valid UTF-8");
      }
    }
  }
}

void check_size(size_t bytes) {
  if (bytes > INT_MAX)
    throw Error({}, "a stored graph is limited to 2 GiB; keep the weights in a file for --params");
}

}  // namespace

std::string spell_message(const stored::Program& message, StoredFormat format) {
  check_size(message.ByteSizeLong());
  if (format == StoredFormat::Binary) return message.SerializeAsString();
  std::string text = format == StoredFormat::Text ? spell_text(message) : spell_json(message);
  check_size(text.size());
  return text;
}

void parse_message(std::string_view bytes, StoredFormat format, const std::string& path,
                   stored::Program& message) {
  check_size(bytes.size());
  const pb::LogSilencer silence;
  const std::string input(bytes);
  const std::optional<Remark> complaint = parse(input, format, /*lenient=*/false, path, message);
  // A newer format has fields that this release lacks, and its version is the better thing to report.
  const bool is_message = !complaint || !parse(input, format, /*lenient=*/true, path, message);
  if (is_message && message.format_version() > kStoredFormatVersion) {
    throw Error({}, "this graph is stored in format {}, which is newer than the {} that this release reads",
                message.format_version(), kStoredFormatVersion);
  }
  if (is_message && message.format_version() == 0)
    throw Error({}, "this is not a stored graph: it has no format_version");
  if (complaint)
    throw Error(complaint->at, "this is not a stored graph, or it is damaged: {}", complaint->message);
  check_fields(message);
}

}  // namespace hdfg
