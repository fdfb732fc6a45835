import pytest

from tools.check_includes import violations


def check(root, name, line):
    path = root / name
    path.parent.mkdir(parents=True)
    path.write_text(f"// First line.\n{line}\n")
    return list(violations(root))


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("src/chain/a.cpp", '#include "chain/b.hpp"'),
        ("src/chain/a.cpp", '#include "base/b.hpp"'),
        ("src/chain/a.cpp", '#include "markova/text/b.hpp"'),
        ("src/chain/a.cpp", "#include <hwy/highway.h>"),
        ("src/chain/a.cpp", '#include "hwy/highway.h"'),
        ("src/chain/a.cpp", '// #include "cli/b.hpp"'),
        ("include/markova/chain/a.hpp", '#include "markova/base/b.hpp"'),
        ("include/markova/chain/a.hpp", "#include <string_view>"),
    ],
)
def test_allows(tmp_path, name, line):
    assert check(tmp_path, name, line) == []


@pytest.mark.parametrize(
    ("name", "line", "reason"),
    [
        ("src/chain/a.cpp", '#include "optim/b.hpp"', "rows above"),
        ("src/chain/a-inl.h", '#  include "tagger/b.hpp"', "rows above"),
        ("src/base/a.cpp", "#include <markova/text/b.hpp>", "rows above"),
        ("src/base/a.cpp", '#define HWY_TARGET_INCLUDE "chain/b.cpp"', "rows above"),
        ("src/base/a.cpp", '#include "base/../cli/b.hpp"', "in full"),
        ("src/base/a.cpp", '#include "b.hpp"', "in full"),
        ("src/base/a.cpp", '#include "markova/misc/b.hpp"', "ordered folders"),
        ("include/markova/chain/a.hpp", '#include "markova/eval/b.hpp"', "rows above"),
        ("include/markova/chain/a.hpp", '#include "base/b.hpp"', "public header"),
        ("include/markova/chain/a.hpp", "#include <tbb/task_arena.h>", "public header"),
        ("include/markova/chain/a.hpp", "#include <zlib.h>", "public header"),
    ],
)
def test_refuses_and_says_where(tmp_path, name, line, reason):
    [message] = check(tmp_path, name, line)
    assert message.startswith(f"{name}:2: ")
    assert reason in message


def test_refuses_a_folder_that_has_no_row(tmp_path):
    [message] = check(tmp_path, "src/misc/a.cpp", "")
    assert "ordered folders" in message
