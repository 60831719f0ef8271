# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Bash completion for spolicy. Commands and options come from its --help, so they cannot go stale.

_spolicy() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
  local command=${COMP_WORDS[1]} choices choice
  COMPREPLY=()
  if [[ $before == = ]]; then
    before=${COMP_WORDS[COMP_CWORD - 2]}
  fi

  if ((COMP_CWORD == 1)); then
    choices=$("$1" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    choices+=$'\n--help\n--version'
  elif [[ $word == -* ]]; then
    local action=()
    [[ $command != usage ]] || ((COMP_CWORD < 3)) || action=("${COMP_WORDS[2]}")
    choices=$("$1" "$command" "${action[@]}" --help 2>/dev/null | grep -oE '^  (-.,)?--[a-z0-9-]+' |
      grep -oE -- '--.*')
  elif [[ $before == usage ]] && ((COMP_CWORD == 2)); then
    choices=$'receipts\nadjust\nrefund\nrebuild\nlog'
  elif [[ $before == --set ]]; then
    compopt -o nospace 2>/dev/null
    choices=$(printf '%s=\n' PriorityWeight{Age,Assoc,Fairshare,JobSize,Partition,QOS,TRES} \
      Priority{Parameters,Flags,DecayHalfLife,MaxAge,CalcPeriod,UsageResetPeriod,FavorSmall} \
      FairShareDampeningFactor PartitionName)
  elif [[ $before == --by && $command == report ]]; then
    choices=$'account\nuser\npartition\nqos'
  elif [[ $before == --tres ]]; then
    choices=$'billing\ncpu\nmem\nnode\ngres/gpu'
  elif [[ $before == --by ]]; then
    choices=$'job\nuser\naccount\nstop'
  elif [[ $before == --scheduler ]]; then
    choices=$'slurm\neasy'
  elif [[ $before == --others ]]; then
    choices=$'steady\nrunning\nidle'
  elif [[ $before == --conf || $before == --policy ]]; then
    return
  elif [[ $before == --user || $before == -u || ($command == forecast && $before != -*) ]]; then
    choices=$(compgen -u)
  elif [[ $command == quote && ($before == -p || $before == --partition) ]]; then
    choices=$(timeout 2 sinfo --noheader --format=%R 2>/dev/null)
  elif [[ $command == explain ]]; then
    choices=$(timeout 2 squeue --noheader --me --states=PENDING --format=%A 2>/dev/null)
  fi

  # Not compgen -W, which would expand whatever the names hold.
  while IFS= read -r choice; do
    [[ -n $choice && $choice == "$word"* ]] && COMPREPLY+=("$choice")
  done <<<"$choices"
  return 0
}

complete -o default -F _spolicy spolicy
