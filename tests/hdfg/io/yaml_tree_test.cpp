#include "hdfg/io/yaml_tree.h"

#include <doctest/doctest.h>

#include <random>

namespace hdfg {
namespace {

using Form = YamlNode::Form;

YamlPtr parse(const std::string& text) {
  return parse_yaml(std::make_shared<const Source>(Source{"a.yaml", text}));
}

std::string place(const Location& at) { return fmt::format("{}:{}", at.line, at.column); }

/// Where `word` is, in the value of the document's first key.
std::string place_of(const std::string& word, const std::string& text) {
  const LocatedText scalar = parse(text)->entries.at(0).value->scalar;
  return place(scalar.place(scalar.text.find(word)));
}

void check_refused(const std::string& text, const std::string& where, const std::string& words) {
  CAPTURE(text);
  std::string message = "accepted";
  try {
    parse(text);
  } catch (const Error& error) {
    message = error.what();
  }
  CAPTURE(message);
  CHECK(message.starts_with("a.yaml:" + where));
  CHECK(message.find(words) != std::string::npos);
}

TEST_CASE("each character of a scalar knows its place") {
  CHECK(place_of("x", "a: y = x") == "1:8");
  CHECK(place_of("x", "é: λ = x") == "1:8");
  CHECK(place_of("x", "a: &anchor  y = x") == "1:17");
  CHECK(place_of("x", "a: y =\r\n    1 + x\r\n") == "2:9");
  CHECK(place_of("x", "a: 'it''s x'") == "1:11");
  CHECK(place_of("x", R"(a: "\"\u00e9\t\ x")") == "1:17");
  CHECK(place_of("x", "a: \"y \\\n   x\"") == "2:4");
  CHECK(place_of("x", "a: >-  # x\n  y =\n\n     x\n") == "4:6");
  CHECK(place_of("x", "a: |\n  y\n  x\n") == "3:3");
}

TEST_CASE("the spellings of null are text and an empty value is placed at its key or dash") {
  const YamlPtr root = parse("a:\nnull: NULL\nb:\n  -  # - none\n\n  - ~\n  -\nnullable: [Null, on, 010]\n");
  REQUIRE(root->entries.size() == 4);
  CHECK(root->entries[0].value->form == Form::Empty);
  CHECK(place(root->entries[0].value->at) == "1:1");
  CHECK(root->entries[1].key.text == "null");
  CHECK(root->entries[1].value->scalar.text == "NULL");
  const std::vector<YamlPtr>& items = root->entries[2].value->items;
  CHECK(place(items.at(0)->at) == "4:3");
  CHECK(items.at(1)->scalar.text == "~");
  CHECK(items.at(2)->form == Form::Empty);
  CHECK(place(items.at(2)->at) == "7:3");
  const YamlNode& flow = *root->entries[3].value;
  CHECK(flow.is_flow);
  CHECK(flow.items.at(0)->scalar.text + flow.items.at(1)->scalar.text + flow.items.at(2)->scalar.text ==
        "Nullon010");
  CHECK(parse("# nothing\n")->form == Form::Empty);
}

TEST_CASE("own keys win over merged ones and then the earlier merge") {
  const YamlPtr root = parse("p: &p {a: 1, b: 1}\nq: &q {b: 2, c: 2}\nr: {<<: [*p, *q], a: 3}\n");
  std::string seen;
  for (const YamlEntry& entry : root->entries.at(2).value->entries)
    seen += entry.key.text + entry.value->scalar.text;
  CHECK(seen == "b1c2a3");
}

TEST_CASE("slips get a place and advice") {
  check_refused("a: 1\nb: 2\na: 3\n", "3:1", "'a' is repeated");
  check_refused("a: 1\n---\nb: 2\n", "2:1", "second YAML document");
  check_refused("  a: 1\nb: 2\n", "2:1", "indented less");
  check_refused("[a],\n", "1:4", "outside the YAML document");
  check_refused("a: &x [*x]\n", "1:8", "its own anchor");
  check_refused("a: \"open\nb: 2\n", "1:4", "never closed");
  check_refused("a: 'open", "1:4", "never closed");
  check_refused("do: [y[t] = 2]\n", "1:", "quote it");
  check_refused("a: {x: input f32[4]}\n", "1:", "quote it");
  check_refused("if: \"a\" == m\n", "1:", "quote it");
  check_refused("- y = x[a : b] + x[c : d]\n", "1:", "quote it");
  check_refused("- `a b` = 1\n", "1:3", "quote it");
  check_refused("if: !a\n", "1:5", "'not'");
  check_refused("if: ! a\n", "1:5", "'not'");
  check_refused("a:\n\tb: 1\n", "2:", "tabs");
  check_refused("<<: 3\n", "1:1", "merges a mapping");
}

TEST_CASE("only UTF-8 text is read") {
  check_refused(std::string("\xFF\xFE"
                            "a\0:\0",
                            6),
                " error", "UTF-16");
  check_refused("a: caf\xE9\n", "1:7", "UTF-8");
  check_refused(std::string("a: \0\n", 5), "1:4", "control byte");
  check_refused(R"(a: "\_")", "1:4", "invalid UTF-8");
}

TEST_CASE("depth and the expansion of aliases are limited") {
  check_refused(std::string(2000, '[') + std::string(2000, ']'), "1:401", "nested past the limit");
  std::string bomb = "k0: &k0 [x, x, x, x]\n";
  for (int n = 1; n < 30; ++n) bomb += fmt::format("k{0}: &k{0} [*k{1}, *k{1}, *k{1}, *k{1}]\n", n, n - 1);
  check_refused(bomb, "", "aliases expand past the limit");
}

TEST_CASE("text that starts with a bar on the last line, after a lone carriage return, is read") {
  CHECK(parse("- &a>\r| text")->items.size() == 1);
}

TEST_CASE("a damaged document parses or gives a located error") {
  const std::string good =
      "a: &x\n  - 'it''s'\n  - \"q\\t\\u00e9\"\n  - >\n    é\n  -\nb: {<<: {c: ~}, d: *x}\n";
  constexpr std::string_view kSlips = " \n\"'\\&*!:-[]{},#>|~?";
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = good.substr(0, trial % 2 == 0 ? good.size() : 1 + random() % good.size());
    for (int n = 0; n < 3; ++n) text[random() % text.size()] = kSlips[random() % kSlips.size()];
    CAPTURE(text);
    Location at;
    try {
      at = parse(text)->at;
    } catch (const Error& error) {
      at = error.diagnostic().main.at;
    }
    CHECK(at.line > 0);
  }
}

}  // namespace
}  // namespace hdfg
