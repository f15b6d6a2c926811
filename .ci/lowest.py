"""Prints the lower bound of each library that users install, as a constraint."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["flower"]:
    if bound := re.match(r"([\w-]+).*>=([\d.]+)", requirement):
        print("==".join(bound.groups()))
