#include "visualize/look.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "hdfg/names.h"
#include "hdfg/print/notation.h"

namespace hdfg {
namespace {

constexpr size_t kLabelWidth = 64;
constexpr size_t kDetailWidth = 44;
constexpr std::array<std::string_view, 4> kDirectionNames = {"TB", "LR", "BT", "RL"};
constexpr std::array<std::string_view, 5> kHeatFills = {"#fffbe6", "#fee9a0", "#fdbb63", "#ef7c45",
                                                        "#a82a25"};

double amount_of(const report::Work& work, Measure measure) {
  return measure == Measure::Operations ? work.operations : work.bytes;
}

bool is_measured(const Diagram::Vertex& vertex, Measure measure) {
  return vertex.about.work && (!vertex.is_tensor() || measure == Measure::Bytes);
}

void paint(Look& look, size_t colour) {
  look.fill = kHeatFills[colour];
  look.ink = colour + 1 == kHeatFills.size() ? "#ffffff" : kInk;
}

/// The number of the part of a partition, `device2`, that is or holds the scope.
std::optional<size_t> device_part_of(const std::string& scope) {
  constexpr std::string_view kStem = "/device";
  const std::string path = '/' + scope + '/';
  for (size_t at = 0; (at = path.find(kStem, at)) != std::string::npos;) {
    at += kStem.size();
    size_t number = 0;
    const auto [end, error] = std::from_chars(path.data() + at, path.data() + path.size(), number);
    if (error == std::errc() && *end == '/') return number;
  }
  return std::nullopt;
}

/// The host is grey, and the device's parts take turns among three hues.
void paint_by_part(Look& look, const std::string& scope, bool is_frame) {
  constexpr std::array<std::array<std::string_view, 3>, 4> kPaints = {{{"#9fd8c5", "#e4f5ef", "#1d8566"},
                                                                       {"#f6cf86", "#fdf3de", "#b57f0d"},
                                                                       {"#a9d8f4", "#e6f3fc", "#2f7fb0"},
                                                                       {"#e4e6e9", "#f7f8f9", "#8a929b"}}};
  const std::optional<size_t> part = device_part_of(scope);
  const auto& [fill, tint, outline] = kPaints[part ? *part % 3 : 3];
  look.fill = is_frame ? tint : fill;
  look.outline = outline;
}

void append(std::vector<std::string>& rows, const std::vector<std::string>& more) {
  rows.insert(rows.end(), more.begin(), more.end());
}

void add_rows(Look& look, const Diagram::Label& label, size_t detail_width) {
  constexpr size_t kMostRows = 6;
  for (const std::string& line : label) {
    const bool is_title = &line == &label.front();
    append(is_title ? look.title : look.details,
           is_title ? wrapped(line, kLabelWidth, kMostRows) : wrapped(line, detail_width, 2));
  }
}

/// An instance leaves its sizes and types to the tensors around it. A long title gives its component a row.
Diagram::Label short_label(const Diagram::Label& label, const Diagram::About& about) {
  if (about.signature == nullptr || about.name.empty()) return label;
  std::vector<std::string> settings;
  for (const Setting& setting : about.signature->settings) {
    if (setting.role == Setting::Role::Param) settings.push_back(setting.name + " = " + to_string(setting));
  }
  constexpr size_t kLongestTitle = 36;
  const std::string& title = label.front();
  const size_t colon = title.rfind(": " + about.signature->component);
  if (title.size() <= kLongestTitle || colon == std::string::npos)
    return {title, print::comma_list(settings)};
  return {title.substr(0, colon), title.substr(colon + 2), print::comma_list(settings)};
}

/// How much of a full row to keep: in its later part, up to a comma or an operator outside subscripts if it
/// can.
size_t best_break(const std::string& row) {
  size_t best = row.size();
  int least = std::numeric_limits<int>::max();
  int depth = 0;
  for (size_t n = 1; n < row.size(); ++n) {
    depth += row[n] == '[' ? 1 : row[n] == ']' && depth > 0 ? -1 : 0;
    if (n < row.size() / 3 || (row[n] != ' ' && row[n] != '/')) continue;
    const int cost = 4 * depth + (row[n] == '/'                                                     ? 3
                                  : row[n - 1] == ','                                               ? 0
                                  : std::string_view("+-*/=").find(row[n - 1]) != std::string::npos ? 1
                                                                                                    : 2);
    if (cost <= least) best = n + 1;
    least = std::min(least, cost);
  }
  return best;
}

/// The next of 1, 3, 10, 30… below `amount`.
double round_below(double amount) {
  const double power = std::pow(10, std::ceil(std::log10(amount) - 1e-9) - 1);
  return 3 * power < amount ? 3 * power : power;
}

}  // namespace

Look plain_look(Diagram::Vertex::Role role) {
  // Tints of the Okabe-Ito colours; the shapes tell the kinds apart without them.
  switch (role) {
    using enum Diagram::Vertex::Role;
    case Input: return {"input", "invhouse", "#bfe3f7", "#2f7fb0", kInk};
    case Output: return {"output", "house", "#b3e2d5", "#1d8566", kInk};
    case State: return {"state", "cylinder", "#f0d7e5", kFeedbackColour, kInk};
    case Param: return {"param", "note", "#f8e2b3", "#b57f0d", kInk};
    case Constant: return {"constant", "tab", "#fdf4df", "#b57f0d", kInk};
    case Local: return {"local", "rounded", "#eef0f2", "#b4bbc3", kInk};
    case Operation: return {"equation", "box", "#ffffff", "#39424c", kInk};
    case Decision: return {"decision", "octagon", "#fbf7c6", "#8f861c", kInk};
    case Call: return {"closed instance", "block", "#dbe6f4", "#48668c", kInk};
    case Group: return {"folded steps", "box3d", "#e7e2f3", "#6b5b95", kInk};
  }
  throw InternalError("a vertex has no role");
}

std::string_view name_of(Direction direction) { return kDirectionNames[static_cast<size_t>(direction)]; }

std::optional<Direction> direction_named(std::string_view name) {
  for (size_t n = 0; n < kDirectionNames.size(); ++n) {
    if (lower_case(name) == lower_case(kDirectionNames[n])) return static_cast<Direction>(n);
  }
  return std::nullopt;
}

Heat heat_for(const Diagram& diagram, Measure measure) {
  double greatest = 100;  // So that every floor is a whole number.
  for (const Diagram::Vertex& vertex : diagram.vertices) {
    if (is_measured(vertex, measure)) greatest = std::max(greatest, amount_of(*vertex.about.work, measure));
  }
  Heat heat{measure, std::vector<double>(kHeatFills.size() - 1)};
  for (size_t n = heat.floors.size(); n-- > 0;) greatest = heat.floors[n] = round_below(greatest);
  return heat;
}

Look look_of(const Diagram::Vertex& vertex, const Style& style) {
  Look look = plain_look(vertex.role);
  if (vertex.role != Diagram::Vertex::Role::Call) {
    add_rows(look, vertex.label, kLabelWidth);
  } else {
    add_rows(look, short_label(vertex.label, vertex.about), kDetailWidth);
  }
  if (style.colours_parts && !vertex.is_tensor()) paint_by_part(look, vertex.about.scope, false);
  if (style.heat && is_measured(vertex, style.heat->measure)) {
    const double amount = amount_of(*vertex.about.work, style.heat->measure);
    paint(look, static_cast<size_t>(std::ranges::upper_bound(style.heat->floors, amount) -
                                    style.heat->floors.begin()));
    look.details.push_back(amount_text(amount, style.heat->measure));
  } else if (style.heat) {
    look.fill = "#ffffff";
  }
  // Where the graph flows down, a row costs more than its width does.
  const bool is_flat = look.shape == "rounded" || look.shape == "note" || look.shape == "tab";
  if (is_flat && look.title.size() == 1 && look.details.size() == 1 &&
      look.title[0].size() + look.details[0].size() < kDetailWidth && style.direction != Direction::Right &&
      style.direction != Direction::Left) {
    look.title[0].insert(std::min(look.title[0].find(" = "), look.title[0].size()), ": " + look.details[0]);
    look.details.clear();
  }
  return look;
}

Look look_of(const Diagram::Cluster& cluster, size_t level, const Style& style) {
  const bool is_odd = level % 2 == 1;
  Look look;
  switch (cluster.role) {
    using enum Diagram::Cluster::Role;
    case Instance: look = {"instance", "rounded", is_odd ? "#f5f8fc" : "#e9eff7", "#8fa3bd", kInk}; break;
    case Kernel: look = {"kernel", "rounded", "#f1f8f3", "#6aa583", kInk}; break;
    case Control: look = {"loop or branch", "dashed", "none", kLineColour, kInk}; break;
    case Group: look = {"folded steps", "dashed", "#faf9fd", "#9c8fc0", kInk}; break;
  }
  add_rows(look, short_label(cluster.label, cluster.about), kDetailWidth);
  if (style.colours_parts && look.shape != "dashed") paint_by_part(look, cluster.about.scope, true);
  if (style.heat && cluster.about.work)
    look.details.push_back(
        amount_text(amount_of(*cluster.about.work, style.heat->measure), style.heat->measure));
  return look;
}

std::vector<Look> legend_of(const Diagram& diagram, const Style& style) {
  std::map<Diagram::Vertex::Role, Look> kinds;
  for (const Diagram::Vertex& vertex : diagram.vertices)
    kinds.try_emplace(vertex.role, plain_look(vertex.role));
  std::vector<Look> looks;
  for (auto& [role, look] : kinds) {
    look.title = {std::string(look.kind)};
    if (style.heat) look.fill = "#ffffff";
    looks.push_back(look);
  }
  return looks;
}

std::vector<Look> scale_of(const Heat& heat) {
  std::vector<Look> looks;
  for (size_t colour = 0; colour < kHeatFills.size(); ++colour) {
    Look& look = looks.emplace_back(plain_look(Diagram::Vertex::Role::Operation));
    paint(look, colour);
    look.title = {(colour == 0 ? "under " : "from ") +
                  amount_text(heat.floors[colour == 0 ? 0 : colour - 1], heat.measure)};
  }
  return looks;
}

std::vector<Diagram::Port> shown_ports(const Diagram::Vertex& block, bool are_outputs) {
  constexpr size_t kMostPorts = 12;
  constexpr size_t kLongestName = 16;
  std::vector<Diagram::Port> ports;
  for (const Diagram::Port& port : block.about.ports) {
    if (port.is_output != are_outputs) continue;
    const std::vector<std::string> rows = wrapped(port.name, kLongestName, 1);
    ports.push_back({rows.empty() ? "_" : rows.front(), port.tensor, port.is_output});
  }
  if (ports.size() > kMostPorts) ports.clear();
  return ports;
}

std::vector<std::string> wrapped(const std::string& text, size_t width, size_t most_rows) {
  std::vector<std::string> rows;
  for (size_t start = 0; start < text.size();) {
    if (rows.size() == most_rows) {
      rows.back() += " …";
      break;
    }
    std::string row;
    size_t end = start;
    for (size_t count = 0; count < width && end < text.size(); ++count) {
      const size_t first = end;
      // XML allows neither of the last two characters of the first plane.
      const bool is_allowed = (next_character(text, end) | 1U) != 0xffff;
      row += is_allowed ? text.substr(first, end - first) : "\ufffd";
    }
    if (end < text.size()) row.resize(best_break(row));
    start += row.size();
    row = print::one_line(row);
    if (!row.empty()) rows.push_back(row);
  }
  return rows;
}

std::string sizes_text(const SymbolValues& sizes) {
  std::vector<std::string> parts;
  for (const auto& [symbol, size] : sizes) parts.push_back(fmt::format("{} = {}", symbol, size));
  return print::comma_list(parts);
}

std::string amount_text(double amount, Measure measure) {
  constexpr std::string_view kPrefixes = "kMGTPE";
  std::string prefix;
  for (size_t n = 0; n < kPrefixes.size() && amount >= 999.5; ++n) {
    amount /= 1000;
    prefix = kPrefixes[n];
  }
  if (measure == Measure::Bytes) return fmt::format("{:.3g} {}B", amount, prefix);
  return fmt::format("{:.3g}{} ops", amount, prefix.empty() ? "" : " " + prefix);
}

}  // namespace hdfg
