// Scripts that complete floe's commands and flags, from their tables.

#include <string.h>

#include "flags.h"

// For inside double quotes, where `special` are the letters that need a backslash.
static void print_escaped(const char *text, const char *special) {
  for (; *text; text++) {
    printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
  }
}

static void print_shells(void) {
  for (const char *letter = SHELLS; *letter; letter++) {
    putchar(*letter == '|' ? ' ' : *letter);
  }
}

static void complete_bash(void) {
  puts("_floe() {\n  local word=${COMP_WORDS[COMP_CWORD]} words=\n  case ${COMP_WORDS[1]} in");
  for (const cli_command *command = commands; command->name; command++) {
    printf("    %s) %swords='", command->name,
           command->bit == COMPLETION ? "" : "[[ $word == -* ]] && ");
    EACH_FLAG (flag, command) {
      printf("--%s ", flag->name);
    }
    if (command->bit == COMPLETION) {
      print_shells();
    }
    puts("' ;;");
  }
  fputs("  esac\n  ((COMP_CWORD == 1)) && words='", stdout);
  for (const cli_command *command = commands; command->name; command++) {
    printf("%s ", command->name);
  }
  puts("--help --version'\n"
       "  COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n"
       "}\n"
       "complete -o default -F _floe floe");
}

static void print_zsh_flag(const cli_flag *flag, const char *dashes, const char *name) {
  bool repeats = flag->kind == FLAG_LIST || flag->kind == FLAG_EACH;
  printf(" \\\n      \"%s%s%s%s[", repeats ? "*" : "", dashes, name,
         flag->value && dashes[1] ? "=" : "");
  print_escaped(flag->help, "[]:\"");
  printf("]%s\"", flag->value ? ":value:_files" : "");
}

static void complete_zsh(void) {
  puts("#compdef floe\n_floe() {\n  if ((CURRENT == 2)); then\n    local -a names=(");
  for (const cli_command *command = commands; command->name; command++) {
    printf("      \"%s:%s\"\n", command->name, command->summary);
  }
  puts("    )\n    _describe command names\n    return\n  fi\n"
       "  shift words\n  ((CURRENT--))\n  case $words[1] in");
  for (const cli_command *command = commands; command->name; command++) {
    printf("    %s) _arguments", command->name);
    EACH_FLAG (flag, command) {
      print_zsh_flag(flag, "--", flag->name);
      if (flag->letter) {
        print_zsh_flag(flag, "-", (char[]){flag->letter, 0});
      }
    }
    if (command->bit == COMPLETION) {
      fputs(" ':shell:(", stdout);
      print_shells();
      fputs(")'", stdout);
    } else if (command->operand_count) {
      fputs(" '*:model:_files'", stdout);
    }
    puts(" ;;");
  }
  // It is either loaded from $fpath, or sourced.
  puts("  esac\n}\nif [[ $funcstack[1] == _floe ]]; then _floe; else compdef _floe floe; fi");
}

static void complete_fish(void) {
  puts("complete -c floe -n __fish_use_subcommand -l version -d \"Print the version\"");
  for (const cli_command *command = commands; command->name; command++) {
    printf("complete -c floe -f -n __fish_use_subcommand -a %s -d \"%s\"\n", command->name,
           command->summary);
    EACH_FLAG (flag, command) {
      printf("complete -c floe -n '__fish_seen_subcommand_from %s' -l %s%s", command->name,
             flag->name, flag->value ? " -r" : "");
      printf(flag->letter ? " -s %c" : "", flag->letter);
      fputs(" -d \"", stdout);
      print_escaped(flag->help, "\"");
      puts("\"");
    }
  }
  fputs("complete -c floe -f -n '__fish_seen_subcommand_from completion' -a '", stdout);
  print_shells();
  puts("'");
}

int run_completion(const cli_arguments *arguments) {
  const char *shell = arguments->operands[0];
  if (strcmp(shell, "bash") == 0) {
    complete_bash();
  } else if (strcmp(shell, "zsh") == 0) {
    complete_zsh();
  } else if (strcmp(shell, "fish") == 0) {
    complete_fish();
  } else {
    return fail_usage("completion", "the shell is one of " SHELLS ", not '%s'", shell);
  }
  return EXIT_DONE;
}
