"""The code blocks of the manual.

`snippets.py OUT.cpp OUT.c` writes a program that runs those in C++ and C, and test_docs.py takes
the others. A comment on the line before a block says if it is to be checked in another way:

    <!-- from PATH -->       it is an excerpt of that file, which has its own test
    <!-- needs a GPU -->     it is only compiled

A text block is what the C++ block before it prints.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- ([^\n]*) -->\n)?^( *)```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


@dataclass
class Snippet:
    page: Path
    line: int
    language: str
    note: str
    code: str
    output: str = ""

    @property
    def name(self):
        return f"{self.page.stem.replace('-', '_')}_{self.line}"

    @property
    def source(self):
        return ROOT / self.note.removeprefix("from ") if self.note.startswith("from ") else None

    @property
    def located(self):
        return f'#line {self.line} "{self.page}"\n{self.code}'


def snippets():
    found = []
    for page in PAGES:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            note, _, language, code = block.groups("")
            if language == "text":
                assert (found[-1].page, found[-1].language, found[-1].note) == (page, "cpp", "")
                found[-1].output = code
            else:
                line = text.count("\n", 0, block.start(4)) + 1
                found.append(Snippet(page, line, language, note, code))
    return found


def write_programs(cpp_path, c_path):
    cpp, c = ['#include "docs/page.h"'], ['#include "docs/page_in_c.h"']
    for snippet in snippets():
        name = snippet.name
        if snippet.language == "c":
            c.append(f"int {name}(void) {{\n{snippet.located}return error.message[0] == 0;\n}}")
            cpp.append(
                f'extern "C" int {name}();\nTEST_F(Docs, {name}) {{ EXPECT_TRUE({name}()); }}'
            )
        elif snippet.language == "cpp" and snippet.source is None:
            skip = "if (sw::cuda_device_count() == 0) return;" if snippet.note else ""
            check = f'EXPECT_EQ(printed_.str(), R"({snippet.output})");' if snippet.output else ""
            cpp.append(f"TEST_F(Docs, {name}) {{\n{skip}\n{snippet.located}{check}\n}}")
    Path(cpp_path).write_text("\n".join(cpp) + "\n")
    Path(c_path).write_text("\n".join(c) + "\n")


if __name__ == "__main__":
    write_programs(*sys.argv[1:])
