#!/usr/bin/env bash
# Prints the template of all messages. It has no dates or places, so it changes only when they do.
set -euo pipefail
export LC_ALL=C.UTF-8
cd "$(dirname "$0")/.."

# The prose of the key files, as C. Instead is prose in a measurement, and a name in an event set.
data_as_code() {
  {
    sed -sn '/^\[Query\]/,$d; s/^\(Title\|Description\|Improvement\|Measurement\|Explanation\)=//p' \
      resources/{measurements,rules,event-sets}/*.ini
    sed -n 's/^Instead=//p' resources/measurements/*.ini
    sed -sn '/^\[Titles\]/,/^\[/s/^[^#=]*=//p' resources/event-sets/*.ini
  } | sed '/^$/d; s/[\\"]/\\&/g; s|.*|/* xgettext:no-c-format */ N_ ("&");|'
}

extract() {
  xgettext --from-code=UTF-8 --no-location --package-name=OpenCaliper \
    --add-comments=Translators -o - "$@"
}

marks=(-k_ -kN_ '-kC_:1c,2' '-kNC_:1c,2')
msgcat --use-first --sort-output \
  <(find app core pmu -name '*.[ch]' | sort | extract "${marks[@]}" --files-from=-) \
  <(find resources -name '*.ui' -o -name '*.in' | sort | extract --files-from=- 2> >(sed '/fallback ITS rule/d' >&2)) \
  <(data_as_code | extract "${marks[@]}" --language=C -) |
  grep -v POT-Creation-Date
