"""The main program of an emulator's process."""

import gc
import os
import signal
import sys
import threading
import time
from importlib.util import find_spec, module_from_spec


def ministack() -> None:
    from ministack.app import main

    sys.argv = ["ministack"]
    main()


def moto() -> None:
    # Step Functions takes one enum from this package, whose `__init__` would load all of EC2: half of moto's start.
    if batch := find_spec("moto.batch"):
        sys.modules[batch.name] = module_from_spec(batch)

    from moto.core.config import default_user_config
    from moto.moto_server.threaded_moto_server import ThreadedMotoServer

    default_user_config["stepfunctions"] = {"execute_state_machine": True}
    ThreadedMotoServer("127.0.0.1", int(os.environ["STEP_FUNCTIONS_PORT"]), verbose=False).start()
    threading.Event().wait()


def _end_with_parent() -> None:
    """Ends this process when its parent ends. Standard input is a pipe that closes even if the parent is killed."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(20)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    gc.set_threshold(50_000)  # at the usual 700, their large tables of AWS's services are searched again and again
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        {"ministack": ministack, "moto": moto}[sys.argv[1]]()
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        sys.stderr.flush()
        os.killpg(0, signal.SIGKILL)  # the state is saved by now: end the functions' workers, and wait for none
