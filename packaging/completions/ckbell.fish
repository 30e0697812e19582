# Completion for ckbell, which lists the candidates itself.
function __ckbell_candidates
    set -l words (commandline --cut-at-cursor --tokenize --current-process)
    set -l candidates (ckbell complete $words[2..])
    if set -q candidates[1]
        printf '%s\n' $candidates
    else
        __fish_complete_path (commandline --current-token)
    end
end
complete --command ckbell --no-files --arguments '(__ckbell_candidates)'
