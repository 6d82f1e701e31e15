# shellcheck shell=bash
# Completion for lloyd's programs. It reads their --help, so it knows what they know.

# Prints the words that may follow: commands, options, or an option's choices.
_lloyd_words() {
    local current=$1 previous=$2 word help command=("${COMP_WORDS[0]/#\~/$HOME}")
    help=$("${command[@]}" --help) || return
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $help == *$'\nCommands:\n'* ]] || break
        command+=("$word")
        help=$("${command[@]}" --help) || return
    done
    if [[ $current == -* ]]; then
        sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help"
    elif [[ $help == *$'\nCommands:\n'* ]]; then
        awk -v n="${#command[@]}" '/^$/ { on = 0 } on && !seen[$n]++ { print $n }
            /^Commands:/ { on = 1 }' <<<"$help"
    else
        # An option's choices are on the line after a colon.
        awk -v option="$previous" '/^  -/ { own = $1 == option }
            own && colon { sub(/\(default.*/, ""); gsub(/,| or /, " "); print }
            { colon = own && /^ .*:$/ }' <<<"$help"
    fi
}

_lloyd() {
    mapfile -t COMPREPLY < <(compgen -W "$(_lloyd_words "$2" "$3" 2>/dev/null)" -- "$2")
}

complete -o default -F _lloyd lloyd lloyd-master lloyd-worker
