#!/usr/bin/env python3
"""Draws docs/performance.svg from the output of `cargo bench --bench peers`.

    scripts/benchmark-chart.py < output.txt > docs/performance.svg

Each kind of work gets a bar for each back end: our speed over that of the quickest baseline, at the
largest size.
"""

import html
import re
import sys

TITLE = re.compile(r"(\S.*), 2\^(\d+) (\w+)$")
ROW = re.compile(r"  (\S.*?) +([\d.]+) us ")
BACK_ENDS = {"Rust on CUDA": "#2a6fb0", "Rust on Vulkan": "#e08a2e"}
LEFT, SCALE, TOP, PITCH, BAR = 290, 200, 56, 36, 13


def read(lines):
    """Gives the card, and for each kind of work the times at its largest size."""
    card, contests, times = next(lines).split(";")[0], {}, {}
    for line in lines:
        if row := ROW.match(line):
            times[row[1]] = float(row[2])
            continue
        times = {}
        if title := TITLE.match(line.rstrip()):
            contests.setdefault((title[1], title[3]), {})[int(title[2])] = times
    return card, [(f"{work}, 2^{max(sizes)} {element}", sizes[max(sizes)]) for (work, element), sizes in contests.items()]


def text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{html.escape(words)}</text>'


def draw(card, contests):
    shapes, longest = [], 1.0
    for index, (title, times) in enumerate(contests):
        top = TOP + index * PITCH
        peer = min((name for name in times if not name.startswith("Rust")), key=times.get)
        shapes.append(text(LEFT - 10, top + 11, title, 'text-anchor="end"'))
        shapes.append(text(LEFT - 10, top + 25, f"against {peer}", 'text-anchor="end" fill="#666" font-size="11"'))
        for place, (name, colour) in enumerate(BACK_ENDS.items()):
            if name in times:
                speed, y = times[peer] / times[name], top + place * (BAR + 1)
                longest = max(longest, speed)
                shapes.append(f'<rect x="{LEFT}" y="{y}" width="{speed * SCALE:.1f}" height="{BAR}" fill="{colour}"/>')
                shapes.append(text(LEFT + speed * SCALE - 5, y + 11, f"{speed:.2f}", 'text-anchor="end" fill="#fff" font-size="11"'))
    width, bottom = LEFT + longest * SCALE + 20, TOP + len(contests) * PITCH
    shapes.append(f'<path d="M{LEFT + SCALE} {TOP - 6}V{bottom}" stroke="#222" stroke-dasharray="3 3"/>')
    shapes.append(text(LEFT + SCALE, bottom + 14, "the baseline's speed", 'text-anchor="middle"'))
    shapes.append(text(12, 22, f"Speed of safe Rust over its baseline, {card}", 'font-weight="bold"'))
    for place, (name, colour) in enumerate(BACK_ENDS.items()):
        shapes.append(text(LEFT + place * 120, 42, f"■ {name}", f'fill="{colour}"'))
    size = f'width="{width:.0f}" height="{bottom + 26}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *shapes, "</svg>"])


print(draw(*read(sys.stdin)))
