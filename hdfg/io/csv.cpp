// Tables of numbers as people and spreadsheets save them. What could be read in two ways is an error.
#include <algorithm>
#include <array>

#include "hdfg/io/csv_number.h"
#include "hdfg/io/source_cursor.h"
#include "hdfg/io/tensor_formats.h"
#include "hdfg/io/utf8.h"
#include "hdfg/names.h"

namespace hdfg {
namespace {

/// A view of the file's text, less quotes and padding, so it also says where it is.
using Cell = std::string_view;
using Row = std::vector<Cell>;

constexpr size_t kRowsToSample = 200;

Cell trim(Cell cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of(" \t"), cell.size()));
  return cell.substr(0, cell.find_last_not_of(" \t") + 1);
}

/// Takes a cell off the front of `text`, up to its separator or line end.
Cell take_cell(std::string_view& text, char separator) {
  text.remove_prefix(std::min(text.find_first_not_of(separator == '\t' ? " " : " \t"), text.size()));
  size_t end = 0;
  while (end < text.size() && text[end] == '"') end = std::min(text.find('"', end + 1), text.size() - 1) + 1;
  while (end < text.size() && text[end] != separator && text[end] != '\n' && text[end] != '\r') ++end;
  const Cell cell = trim(text.substr(0, end));
  text.remove_prefix(end);
  const bool is_quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
  return is_quoted ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

/// The rows that hold something and are no comment, less their last cells where those are empty.
std::vector<Row> split(std::string_view text, char separator, size_t max_rows) {
  std::vector<Row> rows;
  while (!text.empty() && rows.size() < max_rows) {
    Row row;
    for (bool more = true; more;) {
      row.push_back(take_cell(text, separator));
      more = text.starts_with(separator);
      if (!text.empty()) text.remove_prefix(1);
    }
    while (!row.empty() && row.back().empty()) row.pop_back();
    if (!row.empty() && row[0] != "#" && !row[0].starts_with("# ")) rows.push_back(std::move(row));
  }
  return rows;
}

bool is_number(Cell cell) { return parse_csv_number(cell, '.') || parse_csv_number(cell, ','); }

/// The separator under which the most cells are in rows of numbers.
char find_separator(std::string_view text) {
  char best = ',';
  size_t most = 0;
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    size_t cells = 0;
    for (const Row& row : split(text, separator, kRowsToSample)) {
      if (!std::ranges::all_of(row, [](Cell cell) { return cell.empty() || is_number(cell); })) continue;
      cells += row.size() - static_cast<size_t>(std::ranges::count(row, Cell()));
    }
    if (cells > most) best = separator;
    most = std::max(most, cells);
  }
  return best;
}

/// Words, as opposed to a number that is mistyped or missing.
bool is_label(Cell cell) {
  constexpr std::array<std::string_view, 11> kMissing = {
      "na", "n/a", "null", "none", "#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"};
  if (cell.empty() || is_number(cell) || std::ranges::count(kMissing, lower_case(cell)) > 0) return false;
  if (cell >= "\uFF10" && cell < "\uFF1A") return false;  // It starts with a full-width digit.
  const auto is_letter = [](char c) { return (c & 0x80) != 0 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); };
  const auto digits = std::ranges::count_if(cell, [](char c) { return c >= '0' && c <= '9'; });
  const auto letters = std::ranges::count_if(cell, is_letter);
  const bool starts_with_letter = is_letter(cell[0]) && (cell[0] & 0x80) == 0;
  return starts_with_letter || (digits == 0 && letters > 0) || letters > 3;
}

/// Whether the cells are 0, 1, 2 and on, as pandas numbers rows and columns.
bool counts_up(std::span<const Cell> cells) {
  size_t count = 0;
  return std::ranges::all_of(cells, [&](Cell cell) { return cell == std::to_string(count++); });
}

class TableReader {
 public:
  explicit TableReader(const std::shared_ptr<const Source>& source) : source_(source) {
    std::string_view text = source->text;
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.ends_with('\x1A')) text.remove_suffix(1);
    separator_ = find_separator(text);
    rows_ = split(text, separator_, text.size());
    drop_margins(drop_headings());
  }

  [[nodiscard]] Tensor read() const {
    const char decimal_mark = find_decimal_mark();
    const size_t width = rows_.front().size();
    std::vector<Scalar> values;
    for (const Row& row : rows_) {
      for (const Cell cell : row) values.push_back(read_cell(cell, decimal_mark));
      if (row.size() != width) {
        throw Error(place(row.back()), "this row has {} numbers, but the first has {}", row.size(), width);
      }
    }
    Tensor table(common_type(values), {std::ssize(rows_), static_cast<int64_t>(width)});
    for (size_t n = 0; n < values.size(); ++n) table.set(static_cast<int64_t>(n), values[n]);
    return table;
  }

 private:
  [[nodiscard]] Location place(Cell cell) const {
    Location at = SourceCursor(source_).locate(static_cast<size_t>(cell.data() - source_->text.data()));
    if (!is_utf8(source_->text)) at.source = std::make_shared<const Source>(Source{source_->path});
    return at;
  }

  /// Drops titles and the header, and gives the last row that it dropped.
  Row drop_headings() {
    const size_t width = rows_.empty() ? 0 : rows_.back().size();
    const auto is_heading = [width](const Row& row) {
      if (row.size() == width && row.size() > 1 && row[0].empty() && counts_up(std::span(row).subspan(1)))
        return true;
      if (row.size() != width && is_label(row[0])) return true;
      return std::ranges::any_of(row, is_label) && std::ranges::none_of(row, is_number);
    };
    const auto data = std::ranges::find_if_not(rows_, is_heading);
    if (data == rows_.end()) throw Error({}, "this file holds no row of numbers");
    Row header = data == rows_.begin() ? Row() : *(data - 1);
    rows_.erase(rows_.begin(), data);
    return header;
  }

  /// Drops empty columns on the left, and a column of row numbers that the header leaves unnamed.
  void drop_margins(const Row& header) {
    for (size_t column = 0;; ++column) {
      Row first;
      for (const Row& row : rows_) {
        if (row.size() == 1) return;
        first.push_back(row[0]);
      }
      const bool is_unnamed = column < header.size() && header[column].empty();
      const bool is_empty =
          std::ranges::all_of(first, &Cell::empty) && (is_unnamed || header.size() < 2 + column);
      if (!is_empty && !(is_unnamed && counts_up(first))) return;
      for (Row& row : rows_) row.erase(row.begin());
    }
  }

  /// The first cell that can be read in only one way settles it.
  [[nodiscard]] char find_decimal_mark() const {
    std::optional<Cell> unsure;
    for (const Row& row : rows_) {
      for (const Cell cell : row) {
        if (cell.find_first_of(".,") == Cell::npos) continue;
        const bool takes_point = parse_csv_number(cell, '.').has_value();
        if (takes_point != parse_csv_number(cell, ',').has_value()) return takes_point ? '.' : ',';
        // Semicolons come from places where a point sets thousands apart, so only there is a point in doubt.
        if (takes_point && !unsure && (separator_ == ';' || cell.find(',') != Cell::npos)) unsure = cell;
      }
    }
    if (!unsure) return '.';
    throw Error(place(*unsure),
                "the mark in '{}' may set decimals or thousands apart; save the file with commas between "
                "cells, decimal points, and no thousands marks",
                *unsure);
  }

  [[nodiscard]] Scalar read_cell(Cell cell, char decimal_mark) const {
    if (const auto value = parse_csv_number(cell, decimal_mark)) return *value;
    if (cell.empty()) throw Error(place(cell), "this cell is empty; write a number, or nan");
    if (is_number(cell))
      throw Error(place(cell), "'{}' does not fit this file, whose decimal mark is '{}'", cell, decimal_mark);
    const Cell shown = cell.substr(0, std::min<size_t>(cell.find_first_of("\r\n"), 60));
    throw Error(place(cell), "'{}' is not a number; below its header a table holds only numbers",
                shown.substr(0, find_invalid_utf8(shown)));
  }

  static DType common_type(const std::vector<Scalar>& values) {
    const auto has = [&](DType type) { return std::ranges::count(values, type, &Scalar::type) > 0; };
    const auto is_negative = [](const Scalar& value) {
      return value.type == DType::I64 && value.integer < 0;
    };
    if (has(DType::F64)) return DType::F64;
    if (has(DType::U64)) return std::ranges::any_of(values, is_negative) ? DType::F64 : DType::U64;
    return has(DType::I64) ? DType::I64 : DType::Bool;
  }

  std::shared_ptr<const Source> source_;
  char separator_;
  std::vector<Row> rows_;
};

}  // namespace

Tensor decode_csv(const std::shared_ptr<const Source>& source) {
  // Only digits are read, so a header may be in any encoding that keeps ASCII. The others have zero bytes.
  if (source->text.find('\0') != std::string::npos) require_text(source);
  return TableReader(source).read();
}

}  // namespace hdfg
