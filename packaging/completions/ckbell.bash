# Completion for ckbell, which lists the candidates itself.
_ckbell() {
    local current=${COMP_WORDS[COMP_CWORD]} word candidate words=()
    # Bash makes three words of --option=value.
    [[ $current == = ]] && current=
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == = ]] || words+=("$word")
    done
    COMPREPLY=()
    while IFS= read -r candidate; do
        printf -v word %q "$candidate"
        [[ $word == "$current"* ]] && COMPREPLY+=("$word")
    done < <("${COMP_WORDS[0]}" complete "${words[@]}")
    return 0
}
complete -o default -F _ckbell ckbell
