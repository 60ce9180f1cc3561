#!/usr/bin/env bash
# Makes a few small files of a format in the current folder: make-seeds.sh NAME CALIPER
set -euo pipefail

name=$1 caliper=$2
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
program=$scratch/callers
gcc -O1 -g "$(dirname "$0")/../programs/callers.c" -o "$program"

record() {
  perf record -q -N --no-bpf-event --user-callchains -e cpu-clock:u -c 2000000 "$@" "$program" 300000
}

export_as() {
  "$caliper" scgprof -d "$scratch/p" --no-report "$program" 3000000 >&2
  "$caliper" export --format "$1" "$scratch/p"
}

case $name in
perf)
  record -o flat --switch-events
  record -o chains -g -d -W --buildid-mmap
  record -o dwarf --call-graph dwarf,512 -z
  record -o group -e '{task-clock,page-faults}:Su'
  record -o - -g -z >packed-pipe
  record -o - --call-graph dwarf,256 >pipe
  ;;
callgrind)
  export_as callgrind >exported
  for tool in callgrind cachegrind; do
    options=("--$tool-out-file=$scratch/out")
    [[ $tool == cachegrind ]] || options+=(--dump-instr=yes --collect-jumps=yes --toggle-collect=main)
    valgrind -q --tool=$tool "${options[@]}" "$program" 80
    head -n 300 "$scratch/out" >$tool
  done
  ;;
pprof) export_as pprof | gunzip >exported ;;
folded) export_as folded >exported ;;
esac
