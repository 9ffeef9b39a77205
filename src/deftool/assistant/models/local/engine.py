"""The process that holds the model. It is run as a script, and lives until its stdin closes.

Given a line of JSON, it starts llama.cpp's server on loopback behind a key, and prints the address.
Given nothing, it only loads llama.cpp, to show that it can.
"""

import json
import os
import signal
import sys
import threading


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C stops a turn, not the model.
    import xllamacpp  # type: ignore[import-untyped]

    xllamacpp.get_system_info()
    if not (options := json.loads(sys.stdin.readline() or "{}")):
        return
    threading.Thread(target=exit_with_parent).start()
    params = xllamacpp.CommonParams()
    params.model.path = options["model"]
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [options["key"]]
    params.ui = params.endpoint_slots = False
    # The weights are rearranged for the CPU as they load, so a mapped file would be in memory twice.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.offline = True
    params.verbosity = 1  # Errors only.
    params.n_parallel = options["slots"]
    params.n_ctx = options["slots"] * options["context"]
    params.slot_save_path = options["prefixes"] + os.sep
    params.cache_ram_mib = 0
    params.cache_idle_slots = params.warmup = False
    # A cancelled request stops between batches.
    params.n_batch = params.n_ubatch = 64
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = options["threads"]
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    threading.Event().wait()


def exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
