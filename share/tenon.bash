# Completes tenon's commands and options from its --help, so that it always fits the version run.
# shellcheck shell=bash

_tenon() {
    local program=$1 line=${COMP_LINE:0:COMP_POINT} words word previous takes choices
    read -ra words <<<"$line" # COMP_WORDS is cut at : and =
    [[ $line == *' ' ]] && words+=('')
    word=${words[-1]} previous=${words[-2]}
    [[ $word == --*=* ]] && previous=${word%%=*} word=${word#*=}

    if ((${#words[@]} == 2)) || [[ $previous == help ]]; then
        choices=$("$program" --help | awk '/^  [a-z]+  / { print $1 }')
    else
        local options
        options=$("$program" "${words[1]}" --help 2>/dev/null | awk -F '  +' '/^  -/ { print $2 }')
        takes=$(awk -v name="$previous" '$1 == name { print $2 }' <<<"$options")
        case $takes,$word in
        *'|'*,*) choices=${takes//|/ } ;;
        FORMAT,*) choices=$("$program" "${words[1]}" --help |
            awk '/^  -/ { lists = 0 } sub(/One of:/, "") { lists = 1 } lists' | tr -d ,) ;;
        DIR,*) compopt -o dirnames; return ;;
        ,-*) choices="--help $(cut -d ' ' -f 1 <<<"$options")" ;;
        *) compopt -o default; return ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    COMPREPLY=("${COMPREPLY[@]#"${word%"$2"}"}") # bash replaces only what follows a colon
}

complete -F _tenon tenon
