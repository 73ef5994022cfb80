// Between programs and the messages of hdfg/hdfg.proto. Private to this folder, since the header is heavy.
#pragma once

#include <array>
#include <utility>

#include "hdfg/graph.h"
#include "hdfg/hdfg.pb.h"
#include "hdfg/store/store.h"

namespace hdfg {

inline constexpr uint32_t kStoredFormatVersion = 1;

/// `with_text` adds each node as a line of the design language.
void write_graphs(const Program& program, bool with_text, stored::Program& message);
/// Checks only what it needs to build the program; `verify` does the rest.
[[nodiscard]] Program read_graphs(const stored::Program& message);

/// `path` is that of the stored file.
void write_templates(const Module& design, const std::string& path, stored::Program& message);
[[nodiscard]] std::shared_ptr<const Module> read_templates(const stored::Program& message,
                                                           const std::string& path);

[[nodiscard]] std::string spell_message(const stored::Program& message, StoredFormat format);
/// Gives a message of a known version, with no unknown field and no string that is not UTF-8, or throws
/// Error.
void parse_message(std::string_view bytes, StoredFormat format, const std::string& path,
                   stored::Program& message);

/// An error for a message that breaks the rules of hdfg.proto. It has no place yet.
[[nodiscard]] inline Error damaged(std::string_view what) {
  return {{}, "the stored graph is damaged: {}", what};
}

inline constexpr std::array<std::pair<Kind, stored::Argument::Kind>, 6> kStoredKinds = {{
    {Kind::Input, stored::Argument::INPUT},
    {Kind::Output, stored::Argument::OUTPUT},
    {Kind::State, stored::Argument::STATE},
    {Kind::Param, stored::Argument::PARAM},
    {Kind::Const, stored::Argument::CONST},
    {Kind::Local, stored::Argument::LOCAL},
}};

inline constexpr std::array<std::pair<Setting::Role, stored::Setting::Role>, 3> kStoredRoles = {{
    {Setting::Role::Dimension, stored::Setting::DIMENSION},
    {Setting::Role::Type, stored::Setting::TYPE},
    {Setting::Role::Param, stored::Setting::PARAM},
}};

inline constexpr std::array<std::pair<Atom::Kind, stored::CompoundDimension::Operator>, 4> kStoredOperators =
    {{
        {Atom::Kind::FloorDiv, stored::CompoundDimension::FLOOR_DIV},
        {Atom::Kind::Mod, stored::CompoundDimension::MOD},
        {Atom::Kind::Min, stored::CompoundDimension::MIN},
        {Atom::Kind::Max, stored::CompoundDimension::MAX},
    }};

/// These look an enum up in one of the tables above.
auto to_stored(const auto& table, auto value) {
  for (const auto& row : table) {
    if (row.first == value) return row.second;
  }
  throw InternalError("each enum value has a stored form");
}

auto from_stored(const auto& table, auto value) {
  for (const auto& row : table) {
    if (row.second == value) return row.first;
  }
  throw damaged("an enum value is out of place");
}

}  // namespace hdfg
