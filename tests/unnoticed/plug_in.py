"""Python gets libweft by dlopen, when libc is bound already: plug_in.py LIBRARY"""

import ctypes
import errno
import faulthandler
import os
import signal
import subprocess
import sys
import threading

WORDS = 1 << 17
library = ctypes.CDLL(sys.argv[1])
library.data_new.restype = ctypes.POINTER(ctypes.c_uint32 * WORDS)
library.data_is_on_device.restype = ctypes.c_bool
x = library.data_new(1).contents


def device_has(first: int) -> bool:
    return library.data_is_on_device(x, ctypes.c_int64(0), ctypes.c_int64(WORDS), first)


assert x[WORDS - 1] == WORDS
x[:] = range(2, WORDS + 2)
assert device_has(2)

file = os.memfd_create("data")
library.data_renew(x, 3)
assert os.write(file, x) == 4 * WORDS
library.data_renew(x, 4)
assert os.preadv(file, [x], 0) == 4 * WORDS
assert device_has(3)

# A pointer straight into libc passes every wrapper by.
library.data_renew(x, 5)
assert ctypes.CDLL("libc.so.6", use_errno=True).write(file, x, 4 * WORDS) == -1
assert ctypes.get_errno() == errno.EFAULT

faulthandler.enable()
subprocess.run(["true"], check=True)
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
seen = []
thread = threading.Thread(target=lambda: seen.append(x[7]))
thread.start()
thread.join()
assert seen == [12]
