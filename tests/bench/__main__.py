import importlib
import pkgutil
import sys
from pathlib import Path

PREFIX = "bench_"


def main() -> int:
    """Runs the named benchmarks, or all. Each is a module with a main() that prints its figures."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [m.name.removeprefix(PREFIX) for m in modules if m.name.startswith(PREFIX)]
    for name in sys.argv[1:]:
        if name not in known:
            print(f"No benchmark {name}; there are: {', '.join(known)}", file=sys.stderr)
            return 2
    for name in sys.argv[1:] or known:
        importlib.import_module(f"bench.{PREFIX}{name}").main()
    return 0


sys.exit(main())
