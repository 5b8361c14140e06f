# shellcheck shell=bash
_cursorkit() {
  local before=() current=${COMP_WORDS[COMP_CWORD]} word i
  # bash makes three words of --flag=value.
  for ((i = 1; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[i]} == = ]] || before+=("${COMP_WORDS[i]}")
  done
  [[ $current != = ]] || current=
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$word")
  done < <(cursorkit __complete "${before[@]}" ":$current" 2>/dev/null)
}
complete -o default -F _cursorkit cursorkit
