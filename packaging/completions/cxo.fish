# Completes cxo's command line in fish. cxo itself knows the candidates.

function __cxo_answer
    set -l words (commandline -opc)
    set -l typed (commandline -ct | string unescape)
    $words[1] --complete $words[2..] "$typed" 2>/dev/null
end

complete -c cxo --no-files -a '(__cxo_answer | string match -v :files)'
complete -c cxo --force-files -n 'contains :files (__cxo_answer)'
