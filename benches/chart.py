"""Bars of Weir's gains over the better peer, as SVG."""

from html import escape

ROW, TOP, NAMES, PANEL, LONGEST = 20, 34, 100, 310, 250
PANELS = [("Compiles this many times faster", "#2a6f97", ".0f"), ("Runs this many times faster", "#c8553d", ".2f")]


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def draw(gains: dict[str, tuple[float, float]]) -> str:
    """A row for each program and a panel for each kind of gain. The dashed line is the better peer."""
    width, height = NAMES + PANEL * len(PANELS), TOP + ROW * len(gains) + 8
    shapes = [f'<rect width="{width}" height="{height}" fill="white"/>']
    shapes += [text(NAMES - 8, TOP + ROW * row + 12, name, 'text-anchor="end"') for row, name in enumerate(gains)]
    for panel, (title, colour, digits) in enumerate(PANELS):
        left, column = NAMES + PANEL * panel, [gain[panel] for gain in gains.values()]
        scale = LONGEST / max(column)
        shapes.append(text(left, 20, title, 'font-weight="bold"'))
        for row, gain in enumerate(column):
            top = TOP + ROW * row
            shapes.append(f'<rect x="{left}" y="{top}" width="{gain * scale:.0f}" height="15" fill="{colour}"/>')
            shapes.append(text(left + gain * scale + 5, top + 12, f"{gain:{digits}}x"))
        shapes.append(f'<path d="M{left + scale:.0f} {TOP - 4}V{height - 8}" stroke="black" stroke-dasharray="3"/>')
    size = f'width="{width}" height="{height}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *shapes, "</svg>\n"])
