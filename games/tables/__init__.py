"""Running tables. Every change is made under the table's lock (`engine.locking`)."""
