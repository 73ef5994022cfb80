#include "cli/manual.h"

#include <fmt/core.h>

#include "cli/design_options.h"
#include "translator/cpp/pipeline.h"
#include "translator/translate.h"

namespace hdfg {
namespace {

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  for (size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
    text.replace(at, old.size(), with);
  return text;
}

std::string unwrapped(const std::string& help) { return replaced(help, "\n", " "); }

std::string first_sentence(const std::string& help) {
  return unwrapped(help).substr(0, unwrapped(help).find(". "));
}

/// One line that starts no request.
std::string roff(const std::string& text) {
  return "\\&" + replaced(replaced(unwrapped(text), "\\", "\\e"), "-", "\\-");
}

/// The words that a value may be, apart from paths.
std::string choices_of(const OptionText& option) {
  std::string words;
  if (option.value == "TARGET") {
    for (const std::string& target : list_targets()) words += target + ' ';
  }
  if (option.value == "PASS") {
    for (const cpp::Stage& stage : cpp::all_stages()) {
      if (words.find(fmt::format("{} ", stage.name)) == std::string::npos)
        words += fmt::format("{} ", stage.name);
    }
  }
  if (option.value.find('|') != std::string::npos) return replaced(option.value, "|", " ");
  return words.substr(0, words.find_last_not_of(' ') + 1);
}

bool takes_path(const OptionText& option) {
  return option.value.ends_with("FILE") || option.value == "DIR" || option.value == "CONFIG" ||
         option.value == "TARGET" || option.value == "NAME=VALUE";
}

std::string bash_completion(const CommandText& command) {
  std::string names;
  std::string cases;
  for (const OptionText& option : command.options) {
    if (!option.names.starts_with('-')) continue;
    names += replaced(option.names, ",", " ") + ' ';
    if (option.value.empty()) continue;
    cases += fmt::format("    {}) words='{}'{} ;;\n", replaced(option.names, ",", "|"), choices_of(option),
                         takes_path(option) ? "" : "; compopt +o default 2>/dev/null");
  }
  return fmt::format(R"sh({0}() {{
  local words= option=$3
  [[ $option != = ]] || option=${{COMP_WORDS[COMP_CWORD - 2]}}
  case $option in
{2}    *) [[ $2 != -* ]] || words='{3}' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F {0} {1}
)sh",
                     "_" + replaced(command.name, "-", "_"), command.name, cases, names);
}

std::string fish_completion(const CommandText& command) {
  std::string script;
  for (const OptionText& option : command.options) {
    if (!option.names.starts_with('-')) continue;
    script += "complete -c " + command.name;
    for (const std::string& name : split_at_commas(option.names)) {
      script += name.starts_with("--") ? " -l " + name.substr(2)
                                       : (name.size() == 2 ? " -s " : " -o ") + name.substr(1);
    }
    if (!option.value.empty()) script += takes_path(option) ? " -r" : " -x";
    if (const std::string choices = choices_of(option); !choices.empty())
      script += fmt::format(" -a '{}'", choices);
    script += fmt::format(" -d '{}'\n", replaced(first_sentence(option.help), "'", "\\'"));
  }
  return script;
}

std::string zsh_completion(const CommandText& command) {
  std::string script = fmt::format("#compdef {}\n\n_arguments \\\n", command.name);
  for (const OptionText& option : command.options) {
    if (!option.names.starts_with('-')) continue;
    const std::string help = replaced(replaced(first_sentence(option.help), "'", R"('\'')"), "]", "\\]");
    std::string action = takes_path(option) ? "_files" : " ";
    if (const std::string choices = choices_of(option); !choices.empty())
      action = fmt::format("{{compadd {}{}}}", choices, takes_path(option) ? " || _files" : "");
    for (const std::string& name : split_at_commas(option.names)) {
      script += fmt::format("  '*{}[{}]{}' \\\n", name, help,
                            option.value.empty() ? "" : fmt::format(":{}:{}", option.value, action));
    }
  }
  return script + "  ':design:_files'\n";
}

}  // namespace

std::string man_page(const CommandText& command) {
  std::string page =
      fmt::format(".TH {0} 1 \"\" \"hdfg " HDFG_VERSION
                  "\"\n.SH NAME\n{0} \\- {1}\n.SH SYNOPSIS\n.B {0}\n[\\fIOPTIONS\\fR] \\fIDESIGN\\fR\n"
                  ".SH DESCRIPTION\n{2}\n.SH OPTIONS\n",
                  command.name, roff(first_sentence(command.summary)), roff(command.summary));
  std::string group = command.options.front().group;
  for (const CommandText::Option& option : command.options) {
    if (option.group != group) page += fmt::format(".SS {}\n", roff(group = option.group));
    page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(replaced(option.names, ",", ", ")),
                        roff(option.value), roff(option.help));
  }
  page += fmt::format(".SH EXAMPLES\n.nf\n\\&{}\n.fi\n",
                      replaced(replaced(command.examples, "\\", "\\e"), "-", "\\-"));
  return page +
         fmt::format(".SH EXIT STATUS\n{}\n.SH SEE ALSO\nThe manual, in share/doc/hdfg under the prefix.\n",
                     kExitStatuses);
}

std::string completion_script(const CommandText& command, std::string_view shell) {
  if (shell == "bash") return bash_completion(command);
  if (shell == "fish") return fish_completion(command);
  return shell == "zsh" ? zsh_completion(command) : "";
}

}  // namespace hdfg
