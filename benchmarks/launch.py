"""Runs a command; prints its exit status, seconds and peak bytes as the last line of stdout.

A child's peak memory starts from that of the process that forked it, and survives exec. So commands are
started from this bare interpreter, and never from the harness, which has held whole tables.
"""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
seconds = time.perf_counter() - start
unit = 1 if sys.platform == "darwin" else 1024
print(f"\n{os.waitstatus_to_exitcode(status)} {seconds} {usage.ru_maxrss * unit}")
