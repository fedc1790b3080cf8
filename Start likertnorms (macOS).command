#!/bin/sh
# Double-click this in the Finder. It also runs on Linux.
cd "$(dirname "$0")" || exit 1
PATH="$PATH:/usr/local/bin:/opt/homebrew/bin"
for python in python3.14 python3.13 python3.12 python3.11; do
  if "$python" -c "" 2>/dev/null; then
    exec "$python" deploy/start.py "$@"
  fi
done
echo "likertnorms needs Python 3.11 to 3.14, and this computer has none of them."
echo "Install one from https://www.python.org/downloads/ and then double-click this file again."
exit 1
