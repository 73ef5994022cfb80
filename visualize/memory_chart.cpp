#include "visualize/memory_chart.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "hdfg/print/notation.h"
#include "translator/estimate/text_table.h"
#include "visualize/look.h"

namespace hdfg {
namespace {

constexpr double kPlotLeft = 56;
constexpr double kPlotTop = 56;
constexpr double kPlotHeight = 340;
constexpr double kRowHeight = 12;
constexpr double kLineWidth = 0.8;
constexpr double kCharacterWidth = 5;

/// 1, 2 or 5 times a power of ten, which gives at most `most` ticks.
double tick_distance(double extent, double most) {
  const double power = std::pow(10, std::floor(std::log10(std::max(extent / most, 1.0))));
  for (const double factor : {1, 2, 5}) {
    if (extent / (factor * power) <= most) return factor * power;
  }
  return 10 * power;
}

std::string bytes_text(int64_t bytes) { return amount_text(static_cast<double>(bytes), Measure::Bytes); }

/// As much of the end of a flat name as fits, in whole parts.
std::string ending_of(const std::string& name, double width) {
  const std::vector<std::string> rows = wrapped(name, name.size(), 1);
  std::string_view text = rows.empty() ? std::string_view() : rows.front();
  while (static_cast<double>(text.size()) * kCharacterWidth > width - 2) {
    const size_t slash = text.find('/');
    if (slash == std::string_view::npos) return "";
    text.remove_prefix(slash + 1);
  }
  return std::string(text);
}

class MemoryChart {
 public:
  explicit MemoryChart(const report::KernelPlan& plan)
      : plan_(plan),
        steps_(std::max(static_cast<double>(plan.steps.size()), 1.0)),
        width_(std::clamp(56 * steps_, 480.0, 1400.0)),
        bytes_(std::max(static_cast<double>(plan.arena_bytes), 1.0)) {}

  Chart build(const std::string& title, const report::Setting& setting) && {
    add_heading(title, setting);
    add_axes();
    for (const report::BufferRow& buffer : plan_.buffers) add_buffer(buffer);
    if (plan_.buffers.empty()) {
      add_text(kPlotLeft, kPlotTop + kPlotHeight / 2, width_, "no temporaries", Chart::Anchor::Middle);
    } else {
      add_peak();
    }
    return std::move(chart_);
  }

 private:
  [[nodiscard]] double x_of(double step) const { return kPlotLeft + width_ * step / steps_; }
  [[nodiscard]] double y_of(double offset) const { return kPlotTop + kPlotHeight * (1 - offset / bytes_); }

  void add_text(double left, double middle, double width, std::string text, Chart::Anchor anchor) {
    chart_.marks.push_back(
        {left, middle - kRowHeight / 2, width, kRowHeight, {}, {}, std::move(text), anchor});
  }

  void add_heading(const std::string& title, const report::Setting& setting) {
    constexpr size_t kWidest = 80;
    std::vector<std::string> parts = {"arena of " + title};
    if (!setting.sizes.empty()) parts.push_back(sizes_text(setting.sizes));
    if (setting.threads > 1) parts.push_back(fmt::format("{} threads", setting.threads));
    chart_.title = wrapped(print::comma_list(parts), kWidest, 1).front();
    add_text(kPlotLeft, 6, width_, chart_.title, Chart::Anchor::Start);
    chart_.marks.back().is_heading = true;
    add_text(kPlotLeft, 20, width_,
             fmt::format("{} in all, and {} with no reuse; {} of state and weights lie outside it",
                         bytes_text(plan_.arena_bytes), bytes_text(plan_.no_reuse_bytes),
                         bytes_text(plan_.persistent_bytes())),
             Chart::Anchor::Start);
  }

  void add_axes() {
    constexpr std::string_view kGrid = "#e3e6ea";
    const double bottom = y_of(0);
    const double rise = tick_distance(bytes_, 8);
    for (int tick = 0; tick * rise <= static_cast<double>(plan_.arena_bytes); ++tick) {
      chart_.marks.push_back({kPlotLeft, y_of(tick * rise) - kLineWidth / 2, width_, kLineWidth,
                              tick == 0 ? kLineColour : kGrid});
      add_text(0, y_of(tick * rise), kPlotLeft - 6, amount_text(tick * rise, Measure::Bytes),
               Chart::Anchor::End);
    }
    chart_.marks.push_back({kPlotLeft - kLineWidth, kPlotTop, kLineWidth, kPlotHeight, kLineColour});
    add_text(0, kPlotTop - 14, kPlotLeft - 6, "offset", Chart::Anchor::End);
    const auto stride = static_cast<size_t>(tick_distance(steps_, width_ / 36));
    for (size_t step = 0; step < plan_.steps.size(); step += stride)
      add_text(x_of(static_cast<double>(step) + 0.5) - 18, bottom + 10, 36, std::to_string(step),
               Chart::Anchor::Middle);
    add_text(kPlotLeft, bottom + 25, width_, "step of the run, as hdfg-report numbers it",
             Chart::Anchor::Middle);
  }

  [[nodiscard]] std::string step_text(int step) const {
    const report::StepRow& row = plan_.steps[static_cast<size_t>(step)];
    return fmt::format("{}: {} {}", step, row.kind, row.name);
  }

  /// Neighbours in time differ in colour, which means nothing else.
  void add_buffer(const report::BufferRow& buffer) {
    constexpr std::array<std::string_view, 4> kFills = {"#bfe3f7", "#f8e2b3", "#b3e2d5", "#f0d7e5"};
    const double left = x_of(buffer.first_step);
    const double width = x_of(buffer.last_step + 1) - left;
    constexpr double kThinnest = 1.45;  // Graphviz draws no lower box.
    const double height = std::max(kPlotHeight * static_cast<double>(buffer.bytes) / bytes_, kThinnest);
    const double top = y_of(static_cast<double>(buffer.offset)) - height;
    chart_.marks.push_back(
        {.left = left,
         .top = top,
         .width = width,
         .height = height,
         .fill = kFills[static_cast<size_t>(&buffer - plan_.buffers.data()) % kFills.size()],
         .outline = kLineColour,
         .text = height >= kRowHeight ? ending_of(buffer.name, width) : "",
         .name = buffer.name,
         .facts = {{"type", std::string(name_of(buffer.type))},
                   {"size", report::count_text(static_cast<double>(buffer.bytes)) + " bytes, with padding"},
                   {"offset", report::count_text(static_cast<double>(buffer.offset))},
                   {"first step", step_text(buffer.first_step)},
                   {"last step", step_text(buffer.last_step)}}});
  }

  void add_peak() {
    const double y = y_of(static_cast<double>(plan_.peak_bytes));
    chart_.marks.push_back({kPlotLeft, y - kLineWidth, width_, 2 * kLineWidth, kFeedbackColour});
    chart_.marks.push_back(
        {kPlotLeft + width_ - 20, kPlotTop - 14 - kLineWidth, 20, 2 * kLineWidth, kFeedbackColour});
    add_text(kPlotLeft, kPlotTop - 14, width_ - 26, "peak of live bytes, " + bytes_text(plan_.peak_bytes),
             Chart::Anchor::End);
  }

  const report::KernelPlan& plan_;
  double steps_;
  double width_;
  double bytes_;
  Chart chart_;
};

}  // namespace

Chart memory_chart(const report::KernelPlan& plan, const std::string& title, const report::Setting& setting) {
  return MemoryChart(plan).build(title, setting);
}

}  // namespace hdfg
