#!/usr/bin/env bash
# Prints each include, and each source that a .mk file names, that goes against the order of tests/layers.txt.
{
    grep -rHnoP '^\s*[#%]include "\K[^"]+/[^"]+' lib pmu bench boot tools
    grep -rHnoP --include='*.mk' '(?<![\w/.])(lib|pmu|bench|boot|tools|tests)/[\w/]+\.(c|h|asm)\b' tools
} | awk -F: '
    # The longest listed directory that contains the path.
    function get_layer(path) {
        while (path ~ /\//) {
            sub(/\/[^\/]*$/, "", path)
            if (path in rank) return path
        }
        return ""
    }
    NR == FNR {
        if (/^#/ || NF < 2) next
        chain_count++
        split($1, directories, " ")
        for (i = 1; i in directories; i++) {
            rank[directories[i]] = i
            chain[directories[i]] = chain_count
        }
        dependencies[chain_count] = $2 " "
        next
    }
    {
        from = get_layer($1)
        to = get_layer($3)
        is_allowed = chain[from] == chain[to] ? rank[to] <= rank[from] : 0
        split(dependencies[chain[from]], prefixes, " ")
        for (i in prefixes) is_allowed = is_allowed || index($3, prefixes[i] "/") == 1
        if (from == "" || to == "" || !is_allowed) {
            print $1 ":" $2 ": " $3 " is not in a layer that this file may use: see tests/layers.txt"
            status = 1
        }
    }
    END { exit status }' "$(dirname "$0")/layers.txt" -
