"""Names every instruction of programs built in many ways, and compares with binutils and LLVM."""

import itertools
import os
import random
import re
import shutil
import subprocess
from collections import defaultdict, namedtuple
from pathlib import Path

import pytest
from support import BUILD, PROGRAMS

Location = namedtuple("Location", "name file line function function_file")


def tool(*argv, **options):
    argv = [str(word) for word in argv]
    return subprocess.run(
        argv, capture_output=True, check=True, text=True, errors="replace", timeout=120, **options
    ).stdout


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def build(folder, *flags, compiler="gcc", source="symbols.c", output="program"):
    need(compiler, *(f"ld.{name}" for name in re.findall(r"-fuse-ld=(\w+)", " ".join(flags))))
    for name in [source, "symbols-inline.h"]:
        if not (folder / name).exists():
            shutil.copy(PROGRAMS / name, folder)
    tool(compiler, "-O2", "-g", source, *flags, "-o", output, cwd=folder)
    return folder / output


def instructions(program, prefix=""):
    """objdump's text for each address."""
    listing = tool(prefix + "objdump", "-d", "--no-show-raw-insn", program)
    return {int(at, 16): text for at, text in re.findall(r"^ *(\w+):\t(.*)", listing, re.M)}


def functions(program, pattern=".*", prefix=""):
    """The addresses that each matching symbol covers."""
    found = re.findall(r"^(\w+) (\w+) [tTwW] (.*)", tool(prefix + "nm", "-S", program), re.M)
    return {
        name: range(int(start, 16), int(start, 16) + int(size, 16))
        for start, size, name in found
        if re.fullmatch(pattern, name)
    }


def own_addresses(program, pattern=r"(main|churn|report)\b.*"):
    return [address for span in functions(program, pattern).values() for address in span]


class Named:
    """What the namer makes of some addresses of a file."""

    def __init__(self, program, addresses=None, **options):
        addresses = own_addresses(program) if addresses is None else addresses
        request = "".join(f"{address:x}\n" for address in addresses)
        records = defaultdict(list)
        answer = tool(BUILD / "tests/unit/symbolize", program, input=request, **options)
        for line in answer.split("\n")[:-1]:
            kind, *fields = line.split("\t")
            records[kind].append(fields)
        self.chains = defaultdict(list)
        for address, name, file, line, *function in records["frame"]:
            self.chains[int(address)].append(Location(name, file, int(line), *function))
        self.locations = {location for chain in self.chains.values() for location in chain}
        self.names = {location.name for location in self.locations}
        self.stacks = {tuple(place.name for place in chain) for chain in self.chains.values()}
        self.sources = {Path(path).name: state for path, state in records["source"]}
        self.diagnostics = {code: " ".join(texts) for code, *texts in records["diagnostic"]}
        self.code = {int(address): rest for address, *rest in records["code"]}
        self.instructions = {int(address): rest for address, *rest in records["instruction"]}

    def assert_one_function_a_name(self):
        assert len({location.function for location in self.locations}) == len(self.names)


def oracle_chains(program, addresses):
    need("llvm-addr2line")
    request = "".join(f"{address:x}\n" for address in addresses)
    answer = tool("llvm-addr2line", "-afi", "-e", program, input=request)
    chains = {}
    for address, frames in re.findall(r"^0x(\w+)\n((?:(?!0x).*\n)+)", answer, re.M):
        frames = re.findall(r"([^.\n]*).*\n(.*):(\d+).*\n", frames)
        # It shows the parts of a split function as if that called itself.
        inmost = [next(same) for _, same in itertools.groupby(frames, lambda frame: frame[0])]
        chains[int(address, 16)] = [(os.path.normpath(file), int(line)) for _, file, line in inmost]
    return chains


def assert_lines_match(named, program, only_in=""):
    expected = oracle_chains(program, instructions(program).keys() & named.chains.keys())
    compared = 0
    for address, lines in expected.items():
        chain = named.chains[address]
        if lines[0][1] and chain[-1].name.startswith(only_in):
            assert [(at.file, at.line) for at in chain] == lines, hex(address)
            compared += 1
    assert compared > 50


def assert_fully_named(named, folder):
    assert ("mix", "stir", "churn") in named.stacks
    homes = {location.name: location.function_file for location in named.locations}
    assert homes["mix"] == str(folder / "symbols-inline.h")
    assert homes["churn"] == str(folder / "symbols.c")
    assert named.sources["symbols-inline.h"] == named.sources["symbols.c"] == "kept"
    assert named.diagnostics == {}
    named.assert_one_function_a_name()


@pytest.mark.parametrize(
    "command",
    [
        "gcc -gdwarf-5",
        "gcc -gdwarf-4",
        "gcc -gdwarf-3",
        "gcc -gdwarf64",
        "gcc -gz",
        "gcc -gz=zlib-gnu",
        "gcc -flto",
        "gcc -no-pie",
        "gcc -static",
        "gcc -fuse-ld=gold -ffunction-sections -Wl,--gc-sections",
        "gcc -fuse-ld=lld",
        "gcc -fuse-ld=mold",
        "clang -gdwarf-5",
        "clang -gdwarf-4",
        "clang -flto -fuse-ld=lld",
    ],
)
def test_lines_and_inline_chains(tmp_path, command):
    compiler, *flags = command.split()
    program = build(tmp_path, *flags, compiler=compiler)
    named = Named(program)
    assert_fully_named(named, tmp_path)
    assert_lines_match(named, program)


def test_zstd_sections(tmp_path):
    program = build(tmp_path)
    if "zstd" not in tool("objcopy", "--help"):
        pytest.skip("objcopy is too old")
    tool("objcopy", "--compress-debug-sections=zstd", program)
    assert_fully_named(Named(program), tmp_path)


def test_clones_are_one_function_and_not_recursion(tmp_path):
    program = build(tmp_path)
    symbols = " ".join(functions(program))
    assert "report.part" in symbols and re.search(r"churn\.(constprop|isra)", symbols)
    named = Named(program)
    assert named.names - {"printf", "fprintf"} == {"main", "churn", "stir", "mix", "report"}
    assert all(len(set(stack)) == len(stack) for stack in named.stacks)

    listing = instructions(program)
    main = functions(program)["main"]
    calls = [at for at, text in listing.items() if at in main and "<report.part" in text]
    returns = [min(after for after in listing if after > at) for at in calls]
    assert {named.chains[after - 1][0].name for after in returns} == {"main"}


def test_assembly_functions(tmp_path):
    (tmp_path / "step.s").write_text(
        ".globl main, __main\n.type main, %function\n.type __main, %function\n"
        "main:\n__main:\n nop\n ret\n.size main, .-main\n.size __main, .-main\n"
        "label:\n nop\n ret\n"
    )
    program = build(tmp_path, source="step.s")
    main = functions(program)["main"]
    chains = Named(program, [main.start, main.stop]).chains
    assert chains[main.start][0][:3] == ("main", str(tmp_path / "step.s"), 6)
    assert chains[main.stop][0][:3] == ("label", str(tmp_path / "step.s"), 11)


def test_true_recursion_stays(tmp_path):
    (tmp_path / "fib.c").write_text(
        "static int fib (int n) { return n < 2 ? n : fib (n - 1) + fib (n - 2); }\n"
        "int main (int argc, char **argv) { return fib (argc); }\n"
    )
    program = build(tmp_path, "-O3", source="fib.c")
    assert ("fib", "fib") in Named(program, own_addresses(program, "fib.*")).stacks


@pytest.mark.parametrize("command", ["g++", "g++ -flto", "g++ -gdwarf-4", "clang++"])
def test_cxx_names(tmp_path, command):
    compiler, *flags = command.split()
    program = build(tmp_path, *flags, compiler=compiler, source="symbols.cpp")
    named = Named(program, own_addresses(program, "main.*|_Z.*"))
    private = "(anonymous namespace)::"
    assert {
        f"{private}Grid::at(unsigned long, char const*, {private}Grid&) const",
        f"{private}both_ways(long)",
        "shapes::Box<int>::operator<(shapes::Box<int> const&) const",
        "Nest<0, " + "Wrap<" * 14 + "int>" + " >" * 14 + "::run()",
        "main",
    } <= named.names
    assert (f"{private}both_ways(long)",) in named.stacks
    assert sum("both_ways" in name for name in named.names) == 1
    assert sum(name.startswith("main::") for name in named.names) == 2
    named.assert_one_function_a_name()
    assert named.sources["stl_algo.h"] == "kept"
    assert_lines_match(named, program, only_in="main")


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust(tmp_path, mangling):
    need("rustc")
    program = tmp_path / "program"
    tool("rustc", "-O", "-g", *mangling, PROGRAMS / "symbols.rs", "-o", program)
    named = Named(program, own_addresses(program, ".*churn.*"))
    assert {stack[-1] for stack in named.stacks} == {"symbols::churn"}
    assert "<symbols::Mixer as symbols::Step>::step" in named.names
    assert named.sources["symbols.rs"] == "kept"


def test_go(tmp_path):
    need("go")
    program = tmp_path / "program"
    tool("go", "build", "-o", program, PROGRAMS / "symbols.go")
    named = Named(program, own_addresses(program, r"main\..*"))
    assert ("main.(*mixer).step", "main.churn") in named.stacks
    assert (str(PROGRAMS / "symbols.go"), 8) in {(at.file, at.line) for at in named.locations}


@pytest.mark.parametrize("command", ["gcc -gdwarf-5", "gcc -gdwarf-4", "clang"])
def test_split_dwarf(tmp_path, command):
    compiler, *flags = command.split()
    build(tmp_path, "-c", "-gsplit-dwarf", *flags, compiler=compiler, output="symbols.o")
    program = build(tmp_path, compiler=compiler, source="symbols.o")
    assert_fully_named(Named(program), tmp_path)

    (tmp_path / "symbols.dwo").unlink()
    gone = Named(program)
    assert gone.names - {"report"} == {"main", "churn"}
    assert "symbols.dwo" in gone.diagnostics["missing-split-dwarf"]
    os.mkfifo(tmp_path / "symbols.dwo")
    assert Named(program).diagnostics == gone.diagnostics


def split_off(program, debug):
    debug.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", program, debug)
    tool("strip", program)


@pytest.mark.parametrize("build_id", ["none", "0x1234abcd"])
def test_debug_link_must_match(tmp_path, build_id):
    program = build(tmp_path, f"-Wl,--build-id={build_id}")
    addresses = own_addresses(program)
    debug = tmp_path / ".debug" / "program.debug"
    split_off(program, debug)
    tool("objcopy", f"--add-gnu-debuglink={debug}", program)
    assert_fully_named(Named(program, addresses), tmp_path)

    split_off(build(tmp_path, "-O1", f"-Wl,--build-id={build_id}", output="other"), debug)
    named = Named(program, addresses)
    assert "churn" not in named.names
    assert f"{debug} is from another build" in named.diagnostics["missing-symbols"]


def test_debug_file_by_build_id(tmp_path):
    program = build(tmp_path, "-Wl,--build-id=0x1234abcd")
    addresses = own_addresses(program)
    debug = tmp_path / "store/.build-id/12/34abcd.debug"
    environment = {"DEBUG_FOLDERS": str(tmp_path / "store")}
    split_off(program, debug)
    assert_fully_named(Named(program, addresses, env=environment), tmp_path)

    split_off(build(tmp_path, "-Wl,--build-id=0x99", output="other"), debug)
    assert "churn" not in Named(program, addresses, env=environment).names


def test_libc_has_the_names_that_users_know():
    libc = Path(tool("gcc", "-print-file-name=libc.so.6").strip()).resolve()
    exported = re.findall(r"^(\w+) [TW] (\w+)@@", tool("nm", "-D", libc), re.M)
    wanted = {"malloc", "free", "calloc", "write", "printf", "qsort", "raise", "strtol"}
    starts = {int(at, 16): name for at, name in exported if name in wanted}
    named = Named(libc, starts)
    assert {at: chain[-1].name for at, chain in named.chains.items()} == starts
    if "missing-debug-info" in named.diagnostics:
        assert "libc6-dbg" in named.diagnostics["missing-debug-info"]
    else:
        assert any(at.function_file.endswith("malloc/malloc.c") for at in named.locations)


def test_dwz(tmp_path):
    need("dwz")
    program = build(tmp_path)
    tool("dwz", "-m", "shared", "-r", program, build(tmp_path, output="twin"), cwd=tmp_path)
    assert_fully_named(Named(program), tmp_path)

    (tmp_path / "shared").unlink()
    os.mkfifo(tmp_path / "shared")
    named = Named(program)
    assert {"main", "churn"} <= named.names
    assert "missing-shared-debug-info" in named.diagnostics


def test_mini_debug_info(tmp_path):
    need("xz")
    program = build(tmp_path)
    addresses = own_addresses(program)
    split_off(program, tmp_path / "mini")
    tool("strip", "--strip-debug", tmp_path / "mini")
    tool("xz", tmp_path / "mini")
    tool("objcopy", f"--add-section=.gnu_debugdata={tmp_path}/mini.xz", program)
    named = Named(program, addresses)
    assert named.names == {"main", "churn", "report"}
    assert "with -g" in named.diagnostics["missing-debug-info"]


@pytest.mark.parametrize("flag", ["-rdynamic", "-Wl,--no-eh-frame-hdr"])
def test_stripped_code_has_a_row_for_each_function(tmp_path, flag):
    program = build(tmp_path, flag)
    spans = functions(program, r"(churn|report)\b.*").values()
    tool("strip", program)
    named = Named(program, [address for span in spans for address in span])
    for span in spans:
        names = {named.chains[address][0].name for address in span}
        assert names == {f"program+{span.start:#x}..{span.stop:#x}"}
    assert list(named.diagnostics) == ["missing-symbols"]


@pytest.mark.parametrize(
    "command",
    [
        "gcc",
        "gcc -fcf-protection -Wl,-z,ibtplt,-z,now",
        "gcc -fuse-ld=gold",
        "gcc -fuse-ld=lld",
        "gcc -fuse-ld=mold",
        "aarch64-linux-gnu-gcc",
        "aarch64-linux-gnu-gcc -no-pie -Wl,-z,force-bti",
    ],
)
def test_disassembly_and_stubs(tmp_path, command):
    compiler, *flags = command.split()
    if "ibtplt" in command and os.uname().machine != "x86_64":
        pytest.skip("for x86-64 only")
    program = build(tmp_path, *flags, compiler=compiler)
    prefix = compiler.removesuffix("gcc")
    spans = functions(program, r"(main|churn)\b.*", prefix).values()
    expected = instructions(program, prefix)
    named = Named(program, [at for at in expected if any(at in span for span in spans)])
    assert set(named.instructions) == set(named.chains)

    stubs, jumps = {}, set()
    branch = re.compile(r"(?:call|j\w+|bl?|b\.\w+|[ct]bn?z)\s.*?(\w+) <([\w@$]+)")
    for address, (text, jump, _, *lines) in named.instructions.items():
        target = branch.match(expected[address])
        if jump != "0":
            assert int(jump) == int(target[1], 16)
            jumps.add(int(jump))
        elif target:
            name = target[2].replace("$", "@")
            assert name in text
            if name.endswith("@plt"):
                stubs[int(target[1], 16)] = name
        assert lines == [f"{at.file}:{at.line}" for at in named.chains[address]]
    assert jumps and jumps == {at for at, row in named.instructions.items() if row[2] == "1"}
    assert "abort@plt" in stubs.values()
    assert {at: chain[0].name for at, chain in Named(program, stubs).chains.items()} == stubs


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="reads x86-64 code")
def test_calls_through_the_got_and_bad_bytes(tmp_path):
    (tmp_path / "odd.c").write_text(
        'int puts (const char *);\nint main (void) { puts (""); asm (".byte 6; cpuid"); }\n'
    )
    named = Named(build(tmp_path, "-fno-plt", source="odd.c"))
    texts = [row[0] for row in named.instructions.values()]
    assert texts[texts.index("call [puts@got]") :][1:3] == ["(bad)", "cpuid"]


def test_code_is_the_same_whatever_was_sampled(tmp_path):
    program = build(tmp_path)
    main = functions(program)["main"]
    alone = Named(program, [main[-1]]).code[main.start]
    assert alone == Named(program).code[main.start]
    assert "-O2" in alone[1]


def test_newer_and_missing_source(tmp_path):
    program = build(tmp_path)
    later = program.stat().st_mtime + 5
    os.utime(tmp_path / "symbols-inline.h", (later, later))
    (tmp_path / "symbols.c").unlink()
    named = Named(program)
    assert named.sources["symbols-inline.h"] == "newer"
    assert "symbols-inline.h" in named.diagnostics["newer-source"]
    assert "symbols.c" in named.diagnostics["unreadable-source"]


def test_only_source_text_is_kept(tmp_path):
    (tmp_path / "secret").write_text("key\n")
    (tmp_path / "secret.pem").write_text("key\n")
    (tmp_path / "link.c").symlink_to("secret")
    (tmp_path / "binary.c").write_bytes(b"\0")
    (tmp_path / "folder.c").mkdir()
    (tmp_path / "huge.c").touch()
    os.truncate(tmp_path / "huge.c", 17 << 20)
    refused = ["secret", "secret.pem", "link.c", "binary.c", "folder.c", "fifo.c"]
    body = "".join(f'#line 1 "{name}"\nsink++;\n' for name in [*refused, "huge.c"])
    (tmp_path / "names.c").write_text(f"volatile int sink;\nint main (void) {{\n{body}}}\n")
    program = build(tmp_path, source="names.c")
    os.mkfifo(tmp_path / "fifo.c")
    sources = Named(program).sources
    assert {sources[name] for name in refused} == {"unreadable"}
    assert sources["huge.c"] == "too-large"


def test_a_name_that_is_not_utf8(tmp_path):
    program = build(tmp_path, "-g0")
    addresses = own_addresses(program, "main")
    program.write_bytes(program.read_bytes().replace(b"main\0", b"<\xff>,\0"))
    assert Named(program, addresses).names == {"<\ufffd>,"}


def section_span(program, name):
    headers = tool("readelf", "-SW", program)
    start, size = re.search(rf" {name} +\w+ +\w+ (\w+) (\w+)", headers).groups()
    return range(int(start, 16), int(start, 16) + int(size, 16))


@pytest.mark.parametrize("section, flag", [("info", "-g"), ("line", "-g"), ("info", "-gz")])
def test_damage_is_reported(tmp_path, section, flag):
    program = build(tmp_path, flag)
    addresses, span = own_addresses(program), section_span(program, f".debug_{section}")
    image = bytearray(program.read_bytes())
    image[span.start : span.stop] = b"\xee" * len(span)
    program.write_bytes(image)
    named = Named(program, addresses)
    assert {"main", "churn"} <= named.names
    assert "damaged-debug-info" in named.diagnostics


def test_random_damage_never_crashes(tmp_path):
    program = build(tmp_path, compiler="g++", source="symbols.cpp")
    addresses = list(instructions(program))[::3]
    request = "".join(f"{address:x}\n" for address in addresses)
    original = program.read_bytes()
    sections = [".debug_info", ".debug_abbrev", ".debug_line", ".symtab", ".eh_frame", ".rela.plt"]
    spans = [section_span(program, name) for name in sections]
    spans += [range(800), range(len(original) - 2500, len(original))]
    chance = random.Random(1)
    for attempt in range(int(os.environ.get("CALIPER_DAMAGE_ROUNDS", 80))):
        image = bytearray(original)
        for _ in range(chance.choice([2, 20, 200])):
            image[chance.choice(spans[attempt % len(spans)])] = chance.randrange(256)
        program.write_bytes(image)
        answer = tool(BUILD / "tests/unit/symbolize", program, input=request)
        assert set(map(int, re.findall(r"^frame\t(\d+)", answer, re.M))) == set(addresses)

    program.write_bytes(original[:40])
    assert list(Named(program, addresses).diagnostics) == ["unreadable-module"]
