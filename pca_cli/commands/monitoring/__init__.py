"""What `check` follows from block to block: frozen columns, the onset of trouble, and the alarm."""
