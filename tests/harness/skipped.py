"""Says how many tests were skipped, and why: skipped.py RESULTS.xml, from ctest --output-junit.

A test that skips all or part of itself prints a line with "skipped: REASON" for each part.
"""

import re
import sys
from collections import Counter
from xml.etree import ElementTree


def report(title: str, reasons: Counter[str]) -> None:
    print(title)
    for reason, count in reasons.most_common():
        print(f"{count:6}  {reason}")


def main() -> None:
    tests = list(ElementTree.parse(sys.argv[1]).iter("testcase"))
    whole: Counter[str] = Counter()
    parts: Counter[str] = Counter()
    for test in tests:
        output = test.findtext("system-out", "")
        reasons = re.findall(r"\bskipped: (.*)", output)
        if test.find("skipped") is None:
            parts.update(reasons)
        else:
            last_words = reasons or output.splitlines() or [f"{test.get('name')} gave no reason"]
            whole[last_words[-1]] += 1
    report(f"\n{whole.total()} of {len(tests)} tests were skipped", whole)
    if parts:
        report(f"Within the others, {parts.total()} cases were skipped", parts)


if __name__ == "__main__":
    main()
