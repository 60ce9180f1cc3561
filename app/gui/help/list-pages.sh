#!/bin/sh
# Prints a GResource list of the manual in the source tree $1.
cd "$1" || exit
echo '<gresources><gresource prefix="/org/opencaliper/Caliper/help">'
printf '<file>%s</file>\n' README.md docs/*.md
find docs -name '*.png' -printf '<file>%p</file>\n' | sort
echo '</gresource></gresources>'
