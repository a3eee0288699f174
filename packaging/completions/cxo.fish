# Completes cxo's command line in fish. cxo itself knows the candidates.

function __cxo_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    for line in ($words[1] --complete $words[2..] "$typed" 2>/dev/null)
        if test "$line" = :files
            __fish_complete_path "$typed"
        else
            printf '%s\n' $line
        end
    end
end

complete -c cxo -f -a '(__cxo_complete)'
