"""Everything that differs between operating systems. No code outside this package tests the platform."""
