# shellcheck shell=bash
# Writes logs for the tests of `report` and `compare`.

# frame_records PREFIX <BODIES: prints log lines. gzip computes the checksum, independently of pmuboot's code.
frame_records() {
    local number=0 body line
    while IFS= read -r body; do
        line="$1:$((++number)) $body"
        printf '%s *%s\n' "$line" "$(printf %s "$line" | gzip | tail -c 8 | od -An -tx4 -N4 | tr -d ' ')"
    done
}
