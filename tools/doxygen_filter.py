"""Prints a header as Doxygen should read it, with the same line numbers.

The comment at its top becomes the file's documentation, and the `detail` namespaces are left out.
"""

import re
import sys
from pathlib import Path


def filtered(text: str) -> str:
    if (introduction := re.match(r"(//.*\n)+", text)) is not None:
        # Markdown takes only a deeper indentation for code.
        lines = re.sub(r"(?m)^//", "///", introduction[0].replace("//   ", "//     "))
        text = lines.replace("///", r"/// \file \ilinebr", 1) + text[introduction.end() :]
    detail = r"(?ms)^namespace detail \{$.*?^\}  // namespace detail$"
    return re.sub(detail, lambda found: "\n" * found[0].count("\n"), text)


if __name__ == "__main__":
    print(filtered(Path(sys.argv[1]).read_text()), end="")
