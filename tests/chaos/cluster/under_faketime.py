"""manage.py, for a process under libfaketime, whose version 0.9.10 makes `time.sleep` fail."""

import threading
import time

if __name__ == "__main__":
    time.sleep = threading.Event().wait

    from casino.cli import main

    main()
