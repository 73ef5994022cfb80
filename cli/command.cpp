#include "cli/command.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "cli/supervisor.h"
#include "hdfg/diagnostic.h"

namespace hdfg {
namespace {

enum ExitStatus : int { kDone = 0, kBadInput = 1, kBadUsage = 2, kOurFault = 3 };

template <class T>
std::optional<T> parse_number(std::string_view text) {
  T value{};
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  return parsed.ec == std::errc() && parsed.ptr == text.data() + text.size() ? std::optional(value)
                                                                             : std::nullopt;
}

/// Says whether there is work to do, and not just a question to answer.
bool parse(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::CallForHelp&) {
    print_result(app.help());
  } catch (const CLI::CallForVersion& version) {
    print_result(fmt::format("{}\n", version.what()));
  } catch (const CLI::ExtrasError& error) {
    std::vector<std::string> known;
    for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
    for (const std::string& word : app.remaining()) {
      const std::string name = word.substr(0, word.find('='));
      if (name.starts_with("--"))
        throw UsageError(fmt::format("there is no option {}{}", name, did_you_mean(name, known)));
    }
    throw UsageError(error.what());
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  return false;
}

}  // namespace

Command::Command(const std::string& name, const std::string& summary, const std::string& examples)
    : app_(std::make_unique<CLI::App>(summary + "\n", name)), text_{name, summary, examples} {
  text_.options = {{{"-h,--help", "", "Print this help"}, group_},
                   {{"--version", "", "Print the version"}, group_}};
  app_->set_help_flag(text_.options[0].names, text_.options[0].help);
  app_->set_version_flag(text_.options[1].names, name + " " HDFG_VERSION, text_.options[1].help);
  app_->footer(fmt::format("Examples:\n{}\nExit status: {}", examples, kExitStatuses));
  app_->get_formatter()->column_width(29);
}

Command::~Command() = default;

void Command::flag(const std::string& names, const std::string& help, bool& is_given) {
  text_.options.push_back({{names, "", help}, group_});
  app_->add_flag(names, is_given, help)->group(group_);
}

void Command::add(const OptionText& text, const std::function<void(const std::string&)>& store) {
  text_.options.push_back({text, group_});
  app_->add_option_function<std::string>(text.names, store, text.help)->type_name(text.value)->group(group_);
}

void Command::option(const OptionText& text, std::string& value) {
  add(text, [&value, text](const std::string& given) {
    if (given.empty()) throw UsageError(text.names + " is given an empty value");
    value = given;
  });
}

void Command::option(const OptionText& text, std::vector<std::string>& values) {
  text_.options.push_back({text, group_});
  app_->add_option(text.names, values, text.help)
      ->type_name(text.value)
      ->group(group_)
      ->allow_extra_args(false);
}

void Command::option(const OptionText& text, std::optional<int64_t>& value, int64_t least) {
  add(text,
      [&value, text, least](const std::string& given) { value = parse_integer(given, least, text.names); });
}

void Command::option(const OptionText& text, std::optional<double>& value) {
  add(text, [&value, text](const std::string& given) {
    value = parse_number<double>(given);
    if (!(value >= 0.0))
      throw UsageError(fmt::format("{} takes a number from 0 up, not '{}'", text.names, given));
  });
}

void Command::step(const OptionText& text, const std::function<void(const std::string&)>& take) {
  text_.options.push_back({text, group_});
  CLI::Option* option =
      text.value.empty()
          ? app_->add_flag_callback(
                text.names, [take] { take(""); }, text.help)
          : app_->add_option_function<std::string>(text.names, take, text.help)->type_name(text.value);
  option->trigger_on_parse()->group(group_);
}

int Command::run(int argc, char** argv, const std::function<void()>& action) {
  // A write then fails with a reason, and its temporary files are cleared away.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  int status = kOurFault;
  supervise([&] { status = run_here(argc, argv, action); });
  return status;
}

int Command::run_here(int argc, char** argv, const std::function<void()>& action) {
  const std::string& name = app_->get_name();
  bool wants_manual = false;
  std::string shell;
  group("For installing");
  flag("--man", "Print the man page", wants_manual);
  option({"--completion", "bash|fish|zsh", "Print completion for this shell"}, shell);
  try {
    if (!parse(*app_, argc, argv)) return kDone;
    if (wants_manual) {
      print_result(man_page(text_));
    } else if (!shell.empty()) {
      const std::string script = completion_script(text_, shell);
      if (script.empty())
        throw UsageError(fmt::format("--completion takes bash, fish or zsh, not '{}'", shell));
      print_result(script);
    } else {
      action();
    }
    return kDone;
  } catch (const UsageError& error) {
    print_message(fmt::format("{0}: error: {1}\nSee '{0} --help'.\n", name, error.what()));
    return kBadUsage;
  } catch (const Error& error) {
    print_message(error.diagnostic().main.at.source ? error.what() : name + ": " + error.what());
    return kBadInput;
  } catch (const std::bad_alloc&) {
    print_message(name + ": error: there is not enough memory for this design at these sizes\n");
    return kBadInput;
  } catch (const std::exception& fault) {
    print_message(fmt::format("{}: internal error: {}\nThis is a fault in hdfg, not in your design.\n", name,
                              fault.what()));
    return kOurFault;
  }
}

int64_t parse_integer(std::string_view text, int64_t least, std::string_view what) {
  const std::optional<int64_t> value = parse_number<int64_t>(text);
  if (value && *value >= least) return *value;
  throw UsageError(fmt::format("{} takes a whole number from {} up, not '{}'", what, least, text));
}

void print_result(std::string_view text) {
  const auto terminal = clear_progress();
  if (text.empty() || (std::fwrite(text.data(), text.size(), 1, stdout) == 1 && std::fflush(stdout) == 0))
    return;
  if (errno != EPIPE)
    throw Error({}, "cannot write to standard output: {}", std::generic_category().message(errno));
}

void print_message(std::string_view text) {
  const auto terminal = clear_progress();
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace hdfg
