"""From bytes to blocks of numbers."""
