# shellcheck shell=bash
# Completion for caliper. The words come from its own --help.

_caliper_offer() {
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_caliper() {
  local cur prev words cword
  _init_completion || return

  local names first=2
  names=$(LC_ALL=C.UTF-8 "$1" --help | sed -nE 's/^  ((runs )?[a-z][a-z_0-9-]*).*/\1/p')
  [[ ${words[1]} == runs ]] && first=3
  if ((cword < first)); then
    if ((cword == 1)); then
      _caliper_offer "$(cut -d' ' -f1 <<<"$names" | uniq)"
    else
      _caliper_offer "$(sed -n 's/^runs //p' <<<"$names")"
    fi
    return
  fi

  local help i
  help=$(LC_ALL=C.UTF-8 "$1" "${words[@]:1:first-1}" --help 2>/dev/null)
  _caliper_takes_value() {
    [[ $1 =~ ^--?[a-zA-Z-]+$ ]] && grep -qE -- "^ +(-., )?$1(, --[a-z-]+)? [A-Z]" <<<"$help"
  }

  # From the program on, the words are that program's.
  if [[ $help == *PROGRAM\ \[* ]]; then
    for ((i = first; i <= cword; i++)); do
      if [[ ${words[i]} != -* ]] && ! _caliper_takes_value "${words[i - 1]}"; then
        _command_offset "$i"
        return
      fi
    done
  fi

  if [[ $prev == --host ]]; then
    _known_hosts_real -a -- "$cur"
  elif [[ $cur == -* ]]; then
    _caliper_offer "$(sed -nE 's/^ +(-., )?(--[a-z-]+)( |$).*/\2/p' <<<"$help")"
  else
    _filedir
  fi
}

complete -F _caliper caliper
