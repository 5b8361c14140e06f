#compdef cursorkit
_cursorkit() {
  local -a found
  found=(${(f)"$(cursorkit __complete "${(@)words[2,CURRENT-1]}" ":$PREFIX" 2>/dev/null)"})
  if (($#found)); then
    compadd -- $found
  else
    compset -P '--*='
    _files
  fi
}
if [[ $funcstack[1] == _cursorkit ]]; then
  _cursorkit "$@"
else
  compdef _cursorkit cursorkit
fi
