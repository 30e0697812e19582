# Completion for ckbell, which lists the candidates itself.
function __ckbell_candidates
    set -l words (commandline --cut-at-cursor --tokenize --current-process)
    set -l token (commandline --current-token)
    # In --option=value, only the value is completed.
    set -l option (string match --regex -- '^--[^=]+(?==)' $token)
    set -l prefix (string match --regex -- '^--[^=]+=' $token)
    set -l candidates (ckbell complete $words[2..] $option)
    set -q candidates[1]
    or set candidates (__fish_complete_path (string replace --regex -- '^--[^=]+=' '' $token))
    printf '%s\n' "$prefix"$candidates
end
complete --command ckbell --no-files --arguments '(__ckbell_candidates)'
