"""Numbers and names, as the plots and the report spell them."""

from pca_cli.wording import printable


def percent(share: float) -> str:
    """Format a share to one decimal, but never rounded to all or nothing."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 - 1e-12 else f"{share:.1%}"


def number(value: float) -> str:
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:.3g}"


def shortened(name: str, longest: int = 60) -> str:
    """Cut a long name in the middle, since long names often differ only at one end."""
    if len(name) > longest:
        tail = longest // 3
        name = f"{name[: longest - tail - 1]}…{name[len(name) - tail :]}"
    # XML forbids these two non-characters, so they would spoil an SVG.
    return printable(name).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
