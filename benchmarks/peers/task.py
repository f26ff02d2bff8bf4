"""The arguments of every peer: SOURCE OUTPUT K RECIPE, then any of its own."""

import sys

source, output, _k, recipe, *extra = sys.argv[1:]
k = int(_k)
components = [f"PC{component + 1}" for component in range(k)]

NETWORK, SLOT = "NUCLEO_CERCANIAS", "TRAMO_HORARIO"
PASSENGERS = ["VIAJEROS_SUBIDOS", "VIAJEROS_BAJADOS"]
