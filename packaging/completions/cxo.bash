# shellcheck shell=bash
# Completes cxo's command line in Bash. cxo itself knows the candidates.

_cxo() {
  local line=${COMP_LINE:0:COMP_POINT} words candidate
  COMPREPLY=()
  # What follows an open quote is a file's name.
  if [[ $line == *[\'\"]"$2" ]]; then
    compopt -o default 2>/dev/null
    return 0
  fi
  # COMP_WORDS is also split at = and :, which are parts of cxo's words. Without -r, `read` undoes
  # backslashes as the shell would.
  # shellcheck disable=SC2162
  read -a words <<<"$line"
  [[ $line == *[^\\][[:space:]] ]] && words+=("")
  # Bash replaces only the end of such a word, which it passes as $2.
  local kept=${words[-1]%"$2"}
  [[ $2 == *\\* ]] && kept=

  while IFS=$'\t' read -r candidate _; do
    if [[ $candidate != :files ]]; then
      printf -v candidate %q "${candidate#"$kept"}"
      COMPREPLY+=("${candidate//\\,/,}")
    elif ((${#COMPREPLY[@]} == 0)); then
      compopt -o default 2>/dev/null
    else
      while IFS= read -r candidate; do
        [[ -d $candidate ]] && candidate+=/
        printf -v candidate %q "$candidate"
        COMPREPLY+=("$candidate")
      done < <(compgen -f -- "$2")
    fi
  done < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
  return 0
}

complete -F _cxo cxo
