"""How much of the gain is the judge's teaching? Run with and without repair, and compare.

python examples/ablation.py [KEY=VALUE ...]
"""

import sys

import cotloop

overrides = dict(argument.split("=", 1) for argument in sys.argv[1:])
folders = []
for repair in (True, False):
    found = cotloop.run(cotloop.load_settings(overrides=overrides | {"repair.enabled": repair}))
    folders.append(found.folder)
    turns = cotloop.load(found.folder).turns
    print(found.verdict.headline, turns[turns.decisive].groupby("example_match").correct.mean(), sep="\n")

for group in cotloop.compare(folders).groups:
    print(group.settings, group.sentence)
