// Man pages and shell completion, written from the options' own definitions when iopro is built.
#include <fmt/format.h>

#include <filesystem>

#include "cli/commands.h"
#include "profiler-core/io/output_file.h"

namespace iopro::cli {
namespace {

using CLI::detail::find_and_replace;

std::vector<const CLI::App*> commands_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* each) { return !each->get_group().empty(); });
}

std::vector<const CLI::Option*> options_of(const CLI::App& command, bool positional) {
  return command.get_options([=](const CLI::Option* each) {
    return each->get_positional() == positional && !each->get_group().empty();
  });
}

std::vector<std::string> names_of(const CLI::Option& option) {
  std::vector<std::string> names;
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  return names;
}

bool takes_value(const CLI::Option& option) { return option.get_items_expected_max() > 0; }

// CLI11 tells of a value as NAME:{first,second}, or NAME:any other check.
std::string value_name(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  return type.substr(0, type.find(':'));
}

std::string choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::size_t open = type.find('{');
  if (open == std::string::npos) return {};
  return find_and_replace(type.substr(open + 1, type.find('}') - open - 1), ",", " ");
}

std::string roff(const std::string& text) {
  std::string safe = find_and_replace(text, "\\", "\\e");
  safe = find_and_replace(find_and_replace(safe, "-", "\\-"), "'", "\\(aq");
  return "\\&" + find_and_replace(safe, "\n", "\n.br\n\\&");
}

std::string man_entry(const CLI::Option& option) {
  const std::string names = option.get_positional()
                                ? option.get_name()
                                : fmt::to_string(fmt::join(names_of(option), ", "));
  const std::string choices = choices_of(option);
  return fmt::format(
      ".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(names),
      roff(takes_value(option) ? value_name(option) : ""),
      roff(option.get_description() + (choices.empty() ? "" : "\nOne of: " + choices)));
}

std::string man_page(const CLI::App& command, const std::string& page) {
  const auto commands = commands_of(command);
  std::string text = fmt::format(".TH {} 1 \"\" \"iopro " IOPRO_RELEASE
                                 "\" \"IOPro\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n",
                                 page, page, roff(command.get_description()));
  text += fmt::format(".SH SYNOPSIS\n.B {}\n{}[OPTIONS]", find_and_replace(page, "-", " "),
                      commands.empty() ? "" : "COMMAND ");
  for (const CLI::Option* option : options_of(command, true)) {
    const std::string name =
        option->get_name() + (option->get_items_expected_max() > 1 ? ".." : "");
    text += " " + roff(option->get_required() ? name : "[" + name + "]");
  }
  text += commands.empty() ? "\n" : "\n.SH COMMANDS\n";
  for (const CLI::App* each : commands) {
    text += fmt::format(".TP\n.BR iopro\\-{} (1)\n{}\n", each->get_name(),
                        roff(each->get_description()));
  }
  text += ".SH OPTIONS\n";
  for (const CLI::Option* option : options_of(command, true)) text += man_entry(*option);
  for (const std::string& group : command.get_groups()) {
    if (!group.empty() && group != "Options") text += fmt::format(".SS {}\n", roff(group));
    for (const CLI::Option* option : options_of(command, false)) {
      if (option->get_group() == group) text += man_entry(*option);
    }
  }
  if (const std::string notes = command.get_footer(); !notes.empty()) {
    text += fmt::format(".SH NOTES\n.nf\n{}\n.fi\n", roff(notes));
  }
  return text + ".SH SEE ALSO\n" + (commands.empty() ? ".BR iopro (1).\n" : "") +
         "The manual is in share/doc/iopro, under the prefix that iopro was installed in.\n";
}

std::string bash_case(const CLI::App& command) {
  std::vector<std::string> flags;
  std::string values;
  for (const CLI::Option* option : options_of(command, false)) {
    const auto names = names_of(*option);
    flags.insert(flags.end(), names.begin(), names.end());
    if (!takes_value(*option)) continue;
    values +=
        fmt::format("        {}) words='{}' ;;\n", fmt::join(names, " | "), choices_of(*option));
  }
  std::string operands;
  for (const CLI::Option* option : options_of(command, true)) operands += choices_of(*option);
  return fmt::format(
      "    {})\n      case $3 in\n{}        *) [[ $2 == -* ]] && words='{}' || words='{}' ;;\n     "
      " esac\n      ;;\n",
      command.get_name(), values, fmt::join(flags, " "), operands);
}

// Where no word fits, bash goes on to the names of files.
std::string bash_completion(const CLI::App& app) {
  std::string names;
  std::string cases;
  for (const CLI::App* command : commands_of(app)) {
    names += command->get_name() + " ";
    cases += bash_case(*command);
  }
  return fmt::format(R"(_iopro() {{
  local words=''
  case ${{COMP_WORDS[1]}} in
{}  esac
  ((COMP_CWORD > 1)) || words='{}--help --version'
  [[ -n $2 || $COMP_CWORD == 1 || $3 == -* ]] || words=''
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _iopro iopro
)",
                     cases, names);
}

std::string zsh_text(const std::string& text) {
  std::string safe = text.substr(0, text.find('\n'));
  for (const std::string special : {"\\", "[", "]", ":"})
    safe = find_and_replace(safe, special, "\\" + special);
  return find_and_replace(safe, "'", "'\\''");
}

std::string zsh_case(const CLI::App& command) {
  std::string text = fmt::format("  {})\n    _arguments -s", command.get_name());
  for (const CLI::Option* option : options_of(command, false)) {
    const std::string choices = choices_of(*option);
    const std::string value = fmt::format(":{}:{}", zsh_text(value_name(*option)),
                                          choices.empty() ? "_files" : "(" + choices + ")");
    for (const std::string& name : names_of(*option)) {
      text += fmt::format(" \\\n      '*{}[{}]{}'", name, zsh_text(option->get_description()),
                          takes_value(*option) ? value : "");
    }
  }
  return text + " \\\n      '*:file:_files'\n    ;;\n";
}

std::string zsh_completion(const CLI::App& app) {
  std::string names;
  std::string cases;
  for (const CLI::App* command : commands_of(app)) {
    names +=
        fmt::format("\n    '{}:{}'", command->get_name(), zsh_text(command->get_description()));
    cases += zsh_case(*command);
  }
  return fmt::format(R"(#compdef iopro
if ((CURRENT == 2)); then
  local -a names=({})
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

void write_manual(const CLI::App& app, const std::filesystem::path& folder) {
  const auto write = [&](const std::string& name, const std::string& text) {
    create_directories((folder / name).parent_path());
    OutputFile file(folder / name);
    file.write(text);
    file.commit();
  };
  write("man1/iopro.1", man_page(app, "iopro"));
  for (const CLI::App* command : commands_of(app)) {
    const std::string page = "iopro-" + command->get_name();
    write("man1/" + page + ".1", man_page(*command, page));
  }
  write("bash/iopro", bash_completion(app));
  write("zsh/_iopro", zsh_completion(app));
}

}  // namespace

void add_manual(CLI::App& app) {
  const auto folder = std::make_shared<std::string>();
  CLI::App& command =
      *app.add_subcommand("manual", "Write the man pages and shell completion")->group("");
  command.add_option("FOLDER", *folder)->required();
  command.callback([&app, folder] { write_manual(app, *folder); });
}

}  // namespace iopro::cli
