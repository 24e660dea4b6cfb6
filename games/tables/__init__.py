"""Running tables. Every change goes through `engine.inputs` or `engine.locking`."""
