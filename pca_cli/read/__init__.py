"""From files and frames to blocks of rows."""
