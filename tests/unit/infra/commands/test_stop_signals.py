import subprocess
import sys

WAITS = """
import signal, sys, threading
from threadcrew_infra.commands import runtime

def take_the_signal():
    while sys._current_frames()[threading.main_thread().ident].f_code is not runtime._wait.__code__:
        pass
    signal.pthread_kill(threading.get_ident(), signal.SIGTERM)

runtime._stay_up()
threading.Thread(target=take_the_signal, daemon=True).start()
runtime._wait()
"""


def test_a_stack_stops_whichever_of_its_threads_is_given_the_signal():
    assert subprocess.run([sys.executable, "-c", WAITS], timeout=60).returncode == 0
