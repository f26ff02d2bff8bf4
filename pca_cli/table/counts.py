"""Counts that travel with a block. The ledger adds up each kind over the blocks, in their order."""

from typing import Self

from msgspec import Struct
from msgspec.structs import astuple


class Count(Struct, frozen=True):
    """The base of every kind of count. Unless a kind says otherwise, its fields are added one by one."""

    def __add__(self, later: Self) -> Self:
        return type(self)(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(later), strict=True)))
